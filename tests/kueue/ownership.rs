//! Whose objects and fields are whose.

use serde_json::{Value, json};

use crate::manager::KUEUE;
use crate::proxy::Proxy;
use crate::site::Site;
use crate::support::kueue::{cluster_queue, flavor, groups};
use crate::support::{equal, eventually, sub_cluster_path};

const LEGACY: &str = "
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: legacy-flavor}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: adopt.legacy, labels: {team: data}}
spec:
  namespaceSelector: {}
  preemption: {withinClusterQueue: LowerPriority}
  fairSharing: {weight: 3}
  resourceGroups:
  - coveredResources: [cpu]
    flavors: [{name: legacy-flavor, resources: [{name: cpu, nominalQuota: 3}]}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: old, namespace: adopt}
spec: {clusterQueue: adopt.legacy}
";

#[test]
fn a_busy_cluster_queue_is_adopted_on_request_and_keeps_its_work_and_its_other_fields() {
    let site = Site::shared();
    let (cluster, tenant) = (&site.cluster, site.tenant("adopt"));
    let (path, legacy) = (sub_cluster_path("adopt"), format!("{KUEUE}/clusterqueues/adopt.legacy"));
    tenant.add_cpus("node", 4);
    cluster.apply_with_kubectl(LEGACY);
    tenant.submit("old", 3);
    tenant.await_jobs("old", 3, 0);
    let (jobs, before) = (tenant.running("old"), cluster.get(&legacy));

    tenant.start("", "");
    cluster.patch(&path, &json!({"spec": {"mode": "Observe"}}));
    tenant.queues(&[("data", "root", "kueue: {name: adopt.legacy}"), ("b", "root", "")]);
    cluster.await_status(&path, "/partitions/default/used/cpu", "3");
    assert!(tenant.await_enforced("Observing").contains("ClusterQueue adopt.legacy is in the way"));
    assert_eq!(tenant.cluster_queue("b")["code"], 404);

    cluster.patch(&path, &json!({"spec": {"mode": "Enforce"}}));
    assert!(tenant.await_enforced("Conflict").contains("Set spec.adopt"));
    tenant.await_quota("b", "1");
    assert_eq!(cluster.get(&legacy)["spec"], before["spec"]);

    cluster.patch(&path, &json!({"spec": {"adopt": true}}));
    tenant.await_enforced("InSync");
    tenant.await_quota("legacy", "2");
    tenant.await_quota("b", "2");
    tenant.submit("b", 2);
    tenant.await_jobs("b", 1, 1);
    assert_eq!(tenant.running("old"), jobs);

    // An edit to a field of apportion's is undone, and one to any other stays.
    cluster.patch(&legacy, &json!({"spec": {"stopPolicy": "Hold", "queueingStrategy": "StrictFIFO"}}));
    eventually("the edit is undone", || equal(&cluster.get(&legacy)["spec"]["stopPolicy"], "None"));
    let after = cluster.get(&legacy);
    for pointer in ["/metadata/uid", "/metadata/labels/team", "/spec/fairSharing", "/spec/preemption"] {
        assert_eq!(after.pointer(pointer), before.pointer(pointer), "{pointer}");
    }
    assert_eq!(after["spec"]["queueingStrategy"], Value::from("StrictFIFO"));
}

#[test]
fn an_edit_in_the_middle_of_a_rollout_is_not_overwritten() {
    let site = Site::shared();
    let (cluster, tenant) = (&site.cluster, site.tenant("race"));
    let quota = |cpus: u32, builders: u32| format!("race-any cpu={cpus} example.com/builder={builders}");
    let objects =
        ["race.giver", "race.taker"].map(|name| cluster_queue(name, &quota(2, 1), "cohortName: race"));
    cluster.apply_with_kubectl(&(flavor("race-any", "") + &objects.concat()));
    let proxy = Proxy::start(cluster, &cluster.token);
    let kubeconfig = std::fs::read_to_string(&proxy.kubeconfig).unwrap();
    let secret = json!({"metadata": {"name": "race"}, "stringData": {"kubeconfig": kubeconfig}});
    cluster.create("/api/v1/namespaces/apportion/secrets", &secret);
    tenant.queues(&[("giver", "root", ""), ("taker", "root", "")]);
    tenant.start("", "adopt: true, capacity: {cpu: 4}");
    let through_proxy = json!({"kubernetes": {"kubeconfigSecretRef": {"name": "race"}, "resources": []}});
    cluster.patch(&sub_cluster_path("race"), &json!({"spec": through_proxy}));
    tenant.await_enforced("InSync");

    proxy.hold_writes();
    proxy.faults().attempts.clear();
    tenant.queues(&[("taker", "root", "capacity: 3w")]);
    eventually("the rollout has begun", || equal(proxy.faults().attempts.is_empty(), false));
    let edit = json!({"spec": {"resourceGroups": groups(&quota(2, 3))}});
    cluster.patch(&format!("{KUEUE}/clusterqueues/race.taker"), &edit);
    proxy.release_writes();
    tenant.await_quota("taker", "3");
    assert_eq!(tenant.cluster_queue("taker")["spec"]["resourceGroups"], groups(&quota(3, 3)));
}
