//! Changing a tree that is full of work.

use reqwest::Method;
use serde_json::{Value, json};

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

/// A policy keeps Kueue from acknowledging the ClusterQueues that have a label, which makes it as slow as the test likes.
#[test]
fn a_kueue_that_acknowledges_nothing_is_reported_and_a_slow_one_is_waited_for() {
    let site = Site::shared();
    let (cluster, tenant) = (&site.cluster, site.tenant("slow"));
    tenant.add_cpus("node", 12);
    tenant.queues(&[("a", "root", ""), ("b", "root", "")]);
    tenant.start("", "");
    tenant.await_quota("a", "6");
    tenant.await_enforced("InSync");
    cluster.apply_with_kubectl(
        r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slow}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {slow: "true"}}
    resourceRules:
    - {apiGroups: [kueue.x-k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [clusterqueues/status]}
  validations: [{expression: "!has(object.metadata.labels.slow)", message: not yet}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slow}
spec: {policyName: slow, validationActions: [Deny]}
"#,
    );
    let path = |name: &str| format!("{KUEUE}/clusterqueues/{}", tenant.object(name));
    let label = |name: &str, value: Value| {
        cluster.patch(&path(name), &json!({"metadata": {"labels": {"slow": value}}}))
    };
    label("a", json!("true"));
    label("b", json!("true"));
    eventually("the policy applies", || {
        let probe = json!({"status": {"pendingWorkloads": 1}});
        equal(
            cluster.request(Method::PATCH, &format!("{}/status?dryRun=All", path("a")), Some(&probe)).0,
            422,
        )
    });

    tenant.queues(&[("new", "root", "")]);
    tenant.await_words("Refused", "Kueue has not taken in the last change");
    label("a", Value::Null);
    tenant.await_enforced("Progressing");
    // What only takes away need not wait for Kueue.
    tenant.queues(&[("a", "root", "state: Stopped")]);
    eventually("a is stopped", || equal(&tenant.cluster_queue("a")["spec"]["stopPolicy"], "Hold"));
    tenant.await_words("Refused", "Kueue has not taken in the last change");
    assert_eq!(tenant.cluster_queue("new")["code"], 404);
    label("b", Value::Null);
    tenant.await_quota("new", "4");
    tenant.await_enforced("InSync");
}
