//! The manual's backup and restore, under a running controller.

use serde_json::json;

use crate::support::guide::{blocks, shell};
use crate::support::*;

#[test]
fn a_backup_restores_over_edited_objects_and_over_none() {
    let cluster = Cluster::lease();
    cluster.add_cpus("node", 8);
    cluster.add_namespace("web", &json!({"team": "web"}));
    let controller = Controller::start(&cluster);
    let teams =
        "parent: root, capacity: 50%, autoCreate: {namespaces: {selector: {matchLabels: {team: web}}}}";
    let main = sub_cluster("main", "root: root, mode: Enforce, prune: true, kubernetes: {resourceQuota: {}}");
    cluster.apply_with_kubectl(&[queue("root", ""), queue("teams", teams), main].concat());
    cluster.await_limits(&[("web", 4)]);
    let [back_up, restore] = &blocks("docs/operations.md", "Backup and restore", "sh")[..] else { panic!() };
    shell(&cluster, cluster.dir(), back_up);

    cluster.patch(&queue_path("teams"), &json!({"spec": {"capacity": "30%", "maxCapacity": "25%"}}));
    cluster.await_limits(&[("web", 2)]);
    shell(&cluster, cluster.dir(), restore);
    cluster.await_limits(&[("web", 4)]);

    let quota = || {
        cluster.get("/api/v1/namespaces/web/resourcequotas/apportion")["metadata"]["resourceVersion"].take()
    };
    let before = quota();
    shell(&cluster, cluster.dir(), "kubectl delete asc,aq --all");
    shell(&cluster, cluster.dir(), restore);
    cluster.await_words(&sub_cluster_path("main"), "Enforced", "InSync", "");
    controller.await_rest();
    assert_eq!(cluster.list(QUEUES).len(), 3);
    assert_eq!(quota(), before);
}
