//! One tree over several schedulers.

use serde_json::json;

use crate::manager::Manager;
use crate::resource_manager::{DOMINANT, ResourceManager, Size, capacity_scheduler, effective};
use crate::site::{Site, Tenant};
use crate::support::{Cluster, equal, eventually, queue, queue_path, sub_cluster, sub_cluster_path};

const FOLLOW: &str = "interval: 1s, mode: Enforce";

#[test]
fn one_tree_spans_two_api_servers() {
    let mut remote = Cluster::start_bare();
    let _kueue = Manager::start(&remote);
    remote.start_garbage_collector();
    let site = Site::shared();
    let (cluster, here, there) = (&site.cluster, site.tenant("span"), Tenant::new(&remote, "span"));
    here.add_cpus("node", 4);
    there.add_cpus("node", 6);
    let kubeconfig = std::fs::read_to_string(remote.kubeconfig()).unwrap();
    cluster.create(
        "/api/v1/namespaces/apportion/secrets",
        &json!({"metadata": {"name": "far"}, "stringData": {"kubeconfig": kubeconfig}}),
    );
    here.start("", "");
    here.queues(&[("a", "root", "capacity: 50%, maxCapacity: 50%"), ("b", "root", "")]);
    cluster.apply(&sub_cluster(
        "far",
        &format!("root: span, {FOLLOW}, kubernetes: {{kubeconfigSecretRef: {{name: far}}, kueue: {{}}}}"),
    ));
    cluster.await_status(&queue_path("span.a"), "/partitions/default/guaranteed/cpu", "5");
    cluster.await_reason(&sub_cluster_path("far"), "Enforced", "InSync");

    // The guarantee goes where the demand is, and the maximum holds across both.
    there.submit("a", 6);
    there.await_jobs("a", 5, 1);
    here.await_quota("a", "0");
    here.submit("a", 1);
    here.await_jobs("a", 0, 1);

    remote.stop_api_server();
    cluster.await_reason(&sub_cluster_path("far"), "Enforced", "Unreachable");
    here.add_cpus("second", 2);
    cluster.await_status(&queue_path("span.a"), "/partitions/default/guaranteed/cpu", "6");
    here.await_jobs("a", 1, 0);

    remote.start_api_server();
    cluster.await_reason(&sub_cluster_path("far"), "Enforced", "InSync");
    assert_eq!(Tenant { cluster: &remote, name: "span" }.running("a").len(), 5);
}

#[test]
fn one_tree_spans_kueue_yarn_and_resource_quotas() {
    let file = capacity_scheduler(&format!("{DOMINANT}\nroot.queues=default\nroot.default.capacity=100"));
    let mut yarn = ResourceManager::start(&file, &[]);
    yarn.add_node("", Size(6, 65536, 0));
    let site = Site::shared();
    let (cluster, tenant) = (&site.cluster, site.tenant("mixed"));
    tenant.add_cpus("node", 4);
    tenant.start("queueName: root", "");
    cluster.apply(&queue("mixed.a", "parent: mixed, capacity: 40%, maxCapacity: 40%"));
    cluster.apply(&queue("mixed.default", "parent: mixed, capacity: 60%"));
    cluster.apply(&sub_cluster(
        "hadoop",
        &format!("root: mixed, {FOLLOW}, adopt: true, yarn: {{urls: ['{}']}}", yarn.url()),
    ));
    cluster.await_status(&queue_path("mixed.a"), "/partitions/default/guaranteed/cpu", "4");
    let await_vcores = |yarn: &ResourceManager, path: &str, vcores: u64| {
        eventually(&format!("YARN guarantees {path} {vcores} vcores"), || {
            let guarantee = yarn.queues().get(path).map(|queue| effective(queue, "").0.0);
            equal(guarantee, Some(vcores))
                .map_err(|error| format!("{error}; {}", cluster.sub_cluster("hadoop")["status"]))
        });
    };

    // Demand on Kueue draws all of one queue's guarantee there, which leaves YARN to the other.
    tenant.submit("a", 5);
    tenant.await_jobs("a", 4, 1);
    await_vcores(&yarn, "root.a", 0);
    await_vcores(&yarn, "root.default", 6);
    yarn.submit("ann", "root.default", "", 6, Size(1, 1024, 0)).unwrap();
    yarn.await_used("root.default", "", Size(6, 6144, 0));
    cluster.await_status(&queue_path("mixed"), "/partitions/default/load/used/cpu", "10");

    // A node that joins Kubernetes makes room for the last Job, and one that joins YARN makes its quota.
    tenant.add_cpus("second", 1);
    cluster.await_status(&queue_path("mixed.a"), "/partitions/default/guaranteed/cpu", "4400m");
    yarn.add_node("", Size(4, 65536, 0));
    tenant.await_jobs("a", 5, 0);

    // A plain cluster joins, and its namespace gets what the others leave of the queue's 40% of 25 CPUs.
    let plain = Cluster::lease();
    plain.add_cpus("node", 10);
    plain.add_namespace("mixed", &json!({}));
    let kubeconfig = std::fs::read_to_string(plain.kubeconfig()).unwrap();
    let secret = json!({"metadata": {"name": "plain"}, "stringData": {"kubeconfig": kubeconfig}});
    cluster.create("/api/v1/namespaces/apportion/secrets", &secret);
    let kubernetes = "kubernetes: {kubeconfigSecretRef: {name: plain}, resourceQuota: {}}";
    cluster.apply(&sub_cluster("plain", &format!("root: mixed, {FOLLOW}, {kubernetes}")));
    cluster.await_status(&queue_path("mixed.a"), "/partitions/default/guaranteed/cpu", "10");
    cluster.await_reason(&sub_cluster_path("plain"), "Enforced", "InSync");
    plain.submit_job("mixed", "work", 6, 1);
    plain.await_pods("mixed", 5);
    cluster.await_status(&queue_path("mixed.a"), "/partitions/default/load/used/cpu", "10");
    plain.await_limits(&[("mixed", 5)]);
    assert_eq!(tenant.running("a").len(), 5);
}
