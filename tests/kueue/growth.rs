//! New nodes, with the default `interval`.

use serde_json::json;

use crate::site::{Site, Tenant, cpu_quota};
use crate::support::explain::await_answer;
use crate::support::{queue, sub_cluster};

#[test]
fn a_large_tree_lends_a_new_node_at_once_and_divides_it_later_without_evicting() {
    // Kueue copies every ClusterQueue for each decision, so this many would slow down the other tests.
    let site = Site::start();
    let tenant = Tenant::new(&site.cluster, "grow");
    tenant.add_cpus("first", 100);
    let idle = Vec::from_iter((0..99).map(|index| format!("idle-{index}")));
    tenant.queues(&[
        ("busy", "root", "capacity: 50%, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: grow}}, kueue: {reclaim: Any}"),
        ("rest", "root", &format!("autoCreate: {{names: {idle:?}}}")),
    ]);
    let kubernetes = "kubernetes: {nodeSelector: {matchLabels: {tenant: grow}}, kueue: {}}";
    site.cluster.apply(
        &(queue("grow", "") + &sub_cluster("grow", &format!("root: grow, mode: Enforce, {kubernetes}"))),
    );
    tenant.await_quota("busy", "50");
    tenant.await_enforced("InSync");
    tenant.submit_pod("busy", json!({"cpu": "102"}), json!({}));
    tenant.await_jobs("busy", 0, 1);

    tenant.add_cpus("small", 2);
    tenant.await_jobs("busy", 1, 0);
    // Growth is divided once no node has come or gone for two minutes, which these steps together may take.
    let add_empty_node = |name: &str| tenant.add_node(name, json!({}), json!({"cpu": "0"}));
    add_empty_node("empty");
    tenant.await_words("InSync", "queues can borrow new capacity");
    assert_eq!(cpu_quota(&tenant.cluster_queue("busy"))["nominalQuota"], "50");
    let running = tenant.running("busy");
    for (name, cpus, cause, words) in [
        ("next", "101", "Queued", "New nodes have added 2 cpu"),
        ("huge", "103", "NeverFits", "can never start"),
    ] {
        add_empty_node(name);
        tenant.submit_job(json!({"name": name}), "busy", json!({"cpu": cpus}), json!({}));
        await_answer(&site.cluster.kubeconfig(), &format!("-n grow job/{name}"), cause, &[words]);
    }

    tenant.add_cpus("large", 18);
    tenant.await_quota("busy", "60");
    tenant.await_enforced("InSync");
    assert_eq!(tenant.running("busy")[0]["metadata"]["generation"], running[0]["metadata"]["generation"]);
}
