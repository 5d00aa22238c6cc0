//! Topologies, and what Kueue charges that no Pod names.

use serde_json::{Value, json};

use crate::site::{Site, Tenant};
use crate::support::kueue::{cluster_queue, flavor, local_queue, object};
use crate::support::{queue, queue_path, sub_cluster_path};

impl Tenant<'_> {
    /// A leaf beside those that were imported, with LocalQueues, and with what the cohort `all` has idle.
    fn add_newcomer(&self) {
        let name = self.name;
        let selector = format!("namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {name}}}}}");
        let spec = format!(
            "parent: {name}-{name}-all, queueName: new, {selector}, kueue: {{createLocalQueues: true}}"
        );
        self.cluster.apply(&queue(&format!("{name}-new"), &spec));
    }
}

#[test]
fn jobs_without_an_annotation_run_on_flavors_with_a_topology() {
    let site = Site::shared();
    let tenant = site.tenant("racks");
    let allocatable = json!({"cpu": "8", "memory": "8Gi", "pods": "20", "ephemeral-storage": "9Gi"});
    tenant.add_node("node", json!({"kubernetes.io/hostname": "racks.node"}), allocatable);
    // The API server gives a new node this taint, and no node controller runs that would take it off.
    site.cluster.patch("/api/v1/nodes/racks.node", &json!({"spec": {"taints": null}}));
    site.cluster.apply_with_kubectl(
        &[
            object("Topology", "racks", "levels: [{nodeLabel: kubernetes.io/hostname}]"),
            flavor("racks-hosts", "nodeLabels: {tenant: racks}, topologyName: racks"),
            cluster_queue("racks-old", "racks-hosts cpu=8 memory=8Gi", "cohortName: racks-all"),
            local_queue("racks/old", "racks-old"),
        ]
        .concat(),
    );
    tenant.submit("old", 1);
    tenant.await_jobs("old", 1, 0);

    assert!(tenant.take_over().contains("the topology of ResourceFlavor racks-hosts"));
    tenant.submit("old", 1);
    tenant.await_jobs("old", 2, 0);

    tenant.add_newcomer();
    tenant.submit_pod("new", json!({"cpu": "1", "ephemeral-storage": "1Gi"}), json!({}));
    tenant.await_jobs("new", 1, 0);
    let is_placed =
        |it: &Value| it["status"]["admission"]["podSetAssignments"][0]["topologyAssignment"].is_object();
    assert!(site.cluster.list(&tenant.workloads_path()).iter().all(is_placed));
}

const CLAIM: &str = "
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: card, namespace: NAMESPACE}
spec: {spec: {devices: {requests: [{name: card, exactly: {deviceClassName: card.example.com}}]}}}
";

/// The test's Kueue charges one `example.com/card` for the claim, and two `example.com/credit` for the other Job.
fn submit_both(tenant: &Tenant<'_>, queue: &str) {
    let claim = json!({"resourceClaims": [{"name": "card", "resourceClaimTemplateName": "card"}]});
    tenant.submit_pod(queue, json!({"cpu": "1"}), claim);
    tenant.submit_pod(queue, json!({"cpu": "1", "example.com/half": "1"}), json!({}));
}

#[test]
fn quota_on_device_classes_and_transformed_resources_stays_and_is_divided() {
    let site = Site::shared();
    let tenant = site.tenant("charged");
    let quota = "charged-any cpu=20 example.com/card=2 example.com/credit=4";
    site.cluster.apply_with_kubectl(
        &[
            CLAIM.replace("NAMESPACE", tenant.name),
            flavor("charged-any", ""),
            cluster_queue("charged-old", quota, "cohortName: charged-all"),
            local_queue("charged/old", "charged-old"),
        ]
        .concat(),
    );
    tenant.take_over();
    submit_both(&tenant, "old");
    tenant.await_jobs("old", 2, 0);

    tenant.add_newcomer();
    (0..2).for_each(|_| submit_both(&tenant, "new"));
    tenant.await_jobs("new", 2, 2);
}

#[test]
fn device_classes_and_transformed_resources_work_in_a_new_tree() {
    let site = Site::shared();
    let tenant = site.tenant("fresh");
    tenant.add_cpus("node", 20);
    site.cluster.apply_with_kubectl(&CLAIM.replace("NAMESPACE", tenant.name));
    tenant.queues(&[("a", "root", "maxCapacity: 50%"), ("b", "root", "")]);
    tenant.start("", "");
    submit_both(&tenant, "b");
    tenant.await_jobs("b", 2, 0);

    let capacity = json!({"example.com/card": 2, "example.com/credit": 4});
    site.cluster.patch(&sub_cluster_path("fresh"), &json!({"spec": {"capacity": capacity}}));
    site.cluster.await_status(&queue_path("fresh.a"), "/partitions/default/max/example.com~1card", "1");
    tenant.await_enforced("InSync");
    (0..2).for_each(|_| submit_both(&tenant, "a"));
    tenant.await_jobs("a", 2, 2);
}

#[test]
fn pending_load_is_what_kueue_would_charge_and_a_malformed_request_stops_nothing() {
    let site = Site::shared();
    let tenant = site.tenant("pending");
    tenant.add_cpus("first", 2);
    let range = json!({"metadata": {"name": "defaults"}, "spec": {"limits": [{"type": "Container", "defaultRequest": {"cpu": "50"}}]}});
    site.cluster.create("/api/v1/namespaces/pending/limitranges", &range);
    tenant.queues(&[("a", "root", ""), ("b", "root", "")]);
    tenant.start("", "");
    (0..2).for_each(|_| tenant.submit_pod("a", json!({}), json!({})));
    site.cluster.await_status(&queue_path("pending.a"), "/partitions/default/load/pending/cpu", "100");

    let container = json!({"name": "work", "image": "work", "resources": {"requests": {"cpu": "1", "nvidia.com/gpu ": "1"}}});
    let pod_set = json!({"name": "main", "count": 1, "template": {"spec": {"containers": [container]}}});
    let spec = json!({"queueName": "b", "podSets": [pod_set]});
    let workload = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload", "metadata": {"name": "slip"}, "spec": spec});
    site.cluster.create(&tenant.workloads_path(), &workload);
    site.cluster.await_status(&queue_path("pending.b"), "/partitions/default/load/pending/cpu", "1");
    tenant.add_cpus("second", 2);
    tenant.await_quota("b", "2");
    tenant.await_enforced("InSync");
}
