//! Changing a tree that is full of work.

use serde_json::json;

use crate::manager::KUEUE;
use crate::recorder::Recorder;
use crate::site::{Site, Tenant};
use crate::support::{equal, eventually, queue_path, sub_cluster_path};

#[test]
fn admitted_work_never_exceeds_capacity_while_a_tree_changes() {
    let site = Site::shared();
    let (cluster, tenant) = (&site.cluster, site.tenant("change"));
    tenant.add_cpus("node", 10);
    tenant.queues(&[
        ("p", "root", "capacity: 80%"),
        ("a", "p", "capacity: 50%"),
        ("b", "root", "capacity: 20%"),
    ]);
    tenant.start("", "prune: true");
    tenant.await_enforced("InSync");
    let mut recorder = Recorder::start(&tenant);
    // Both always have work waiting, so any quota too many would be taken.
    tenant.submit("a", 7);
    tenant.await_jobs("a", 7, 0);
    tenant.submit("b", 9);
    tenant.submit("a", 3);
    tenant.await_jobs("b", 3, 6);
    let uid = tenant.cluster_queue("a")["metadata"]["uid"].take();

    // Swapped, which also shrinks what the Cohort holds itself.
    tenant.queues(&[("p", "root", "capacity: 20%"), ("b", "root", "capacity: 80%")]);
    tenant.await_quota("b", "8");

    // Moved, under a Cohort that does not exist yet.
    tenant.queues(&[("q", "p", ""), ("a", "q", "")]);
    tenant.await_quota("a", "2");
    let moved = tenant.cluster_queue("a");
    assert_eq!((&moved["metadata"]["uid"], &moved["spec"]["cohortName"]), (&uid, &json!("change.q")));

    // Split.
    tenant.queues(&[("a1", "a", ""), ("a2", "a", "")]);
    tenant.await_quota("a1", "1");
    let old = tenant.cluster_queue("a");
    assert_eq!(
        (&old["spec"]["stopPolicy"], &old["spec"]["cohortName"]),
        (&json!("Hold"), &json!("change.a"))
    );
    tenant.submit("a1", 9);
    tenant.await_jobs("a1", 0, 9);

    // Pruned.
    cluster.delete(&queue_path("change.b"));
    tenant.queues(&[("p", "root", "capacity: 100%")]);
    tenant.await_quota("a1", "5");
    let leftovers = json!(["change.b (ClusterQueue change.b)", "change.p.q.a (ClusterQueue change.a)"]);
    cluster.await_status(&sub_cluster_path("change"), "/leftovers", leftovers);
    assert_eq!((tenant.running("a").len(), tenant.running("b").len()), (7, 3));
    tenant.finish("b", 3);
    tenant.await_jobs("a1", 3, 6);
    tenant.finish("a", 7);
    tenant.await_jobs("a1", 9, 0);
    eventually("the drained queues are gone", || {
        let local_queues = cluster.list(&format!("{KUEUE}/namespaces/change/localqueues"));
        equal(
            (local_queues.len(), ["a", "b"].map(|name| tenant.cluster_queue(name)["code"] == 404)),
            (2, [true; 2]),
        )
    });
    tenant.await_enforced("InSync");
    assert_eq!(recorder.peak_and_evictions(), (10, 0));
}

/// It has a site of its own, since it stops Kueue.
#[test]
fn an_outage_of_kueue_is_outlasted() {
    let mut site = Site::start();
    let tenant = Tenant::new(&site.cluster, "outage");
    // Kueue respells these amounts when a ClusterQueue is created.
    tenant.add_node(
        "node",
        json!({}),
        json!({"cpu": "4000", "memory": "4096Mi", "example.com/slot": "4000"}),
    );
    tenant.queues(&[("p", "root", ""), ("a", "p", ""), ("b", "root", "state: Stopped")]);
    tenant.start("", "");
    tenant.await_enforced("InSync");

    site.kueue.stop();
    tenant.queues(&[("b", "root", "capacity: 3w")]);
    assert!(tenant.await_enforced("Refused").contains("failed calling webhook"));
    site.kueue.spawn(&site.cluster);
    tenant.await_quota("b", "3000");
}
