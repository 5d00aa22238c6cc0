//! Preemption is suspended wherever it would evict more than a guarantee asks for.

use super::*;

const RECLAIMING: &str = "root: kueue: {reclaim: Any}\na: parent: root\nb: parent: root";

fn busy(cpus: u64) -> Store {
    let mut store = Store::default();
    store.settle(&plan(TWENTY, RECLAIMING));
    store.run("a", "east-default", cpus * 1000);
    store
}

fn reclaims(store: &Store, name: &str) -> bool {
    store.spec(name)["preemption"]["reclaimWithinCohort"] == "Any"
}

#[test]
fn all_three_policies_are_suspended_first_and_restored_once_use_fits() {
    let mut store = busy(15);
    let policies = "{withinClusterQueue: LowerPriority, borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: 5}}";
    store.edit(Kind::ClusterQueue, "b", &format!("spec: {{preemption: {policies}}}"));
    let before = store.spec("b")["preemption"].clone();
    let halved = plan("capacity: {cpu: 10}", RECLAIMING);
    store.writes(&halved).remove(0).into_iter().for_each(|write| store.write(write));
    assert_eq!(store.outline(), "ROOT 0, a<root 10, b<root 10");
    assert!(store.state().cluster_queues.values().all(|live| !live.fields.preempts()));

    let notice = store.settle(&halved).notices.concat();
    assert!(
        notice.contains("Cohort root by 5 cpu in east-default") && notice.contains("suspended"),
        "{notice}"
    );
    store.run("a", "east-default", 10_000);
    assert_eq!(store.settle(&halved).notices, [""; 0]);
    assert_eq!(store.spec("b")["preemption"], before);
}

#[test]
fn only_the_subtree_that_is_over_its_limit_is_suspended() {
    let tree = |max: &str| {
        plan(
            TWENTY,
            &format!("{RECLAIMING}\np: parent: root, maxCapacity: {max}\np1: parent: p\np2: parent: p"),
        )
    };
    let mut store = Store::default();
    store.settle(&tree("60%"));
    store.run("p1", "east-default", 12_000);
    store.settle(&tree("30%"));
    assert_eq!(["a", "p1", "p2"].map(|name| reclaims(&store, name)), [true, false, false]);
}

#[test]
fn over_quota_reclaim_suspends_nothing_for_long() {
    let mut store = busy(15);
    store.settle(&plan("capacity: {cpu: 10}", RECLAIMING));
    store.settle(&plan("capacity: {cpu: 10}, kubernetes: {kueue: {overQuota: Reclaim}}", RECLAIMING));
    assert!(reclaims(&store, "a") && reclaims(&store, "b"));
}

#[test]
fn a_shift_of_shares_suspends_preemption_only_where_idle_quota_does_not_cover_the_gap() {
    let shifted = plan(TWENTY, &RECLAIMING.replace("b: parent: root", "b: parent: root, capacity: 3w"));
    for (cpus, is_suspended) in [(14, false), (20, true)] {
        let mut store = busy(cpus);
        assert!(!store.preview(&shifted).concat().contains("suspend"));
        store.writes(&shifted).into_iter().flatten().for_each(|write| store.write(write));
        assert_eq!(
            (store.outline().as_str(), reclaims(&store, "b")),
            ("ROOT 0, a<root 5, b<root 15", !is_suspended)
        );
        store.settle(&shifted);
        assert!(reclaims(&store, "a") && reclaims(&store, "b"));
    }
}

#[test]
fn a_held_queue_is_suspended_too() {
    let mut store = Store::default();
    let tree = |cpus: u32, shares: &str| {
        let family =
            format!("p: parent: root\np1: parent: p, capacity: {shares}\np2: parent: p, capacity: {shares}");
        plan(&format!("capacity: {{cpu: {cpus}}}"), &format!("{RECLAIMING}\n{family}"))
    };
    store.settle(&tree(30, "50%"));
    store.run("a", "east-default", 30_000);
    store.settle(&tree(15, "70%"));
    assert!(!reclaims(&store, "p1"));
    store.run("a", "east-default", 0);
    store.settle(&tree(15, "70%"));
    assert!(reclaims(&store, "p1"));
}

#[test]
fn a_queue_whose_suspension_is_refused_does_not_stop_the_rest() {
    let mut store = busy(15);
    let halved = plan("capacity: {cpu: 10}", RECLAIMING);
    store.refuse(&halved, Kind::ClusterQueue, "b");
    store.run("a", "east-default", 30_000);
    store.refuse(&halved, Kind::ClusterQueue, "b");
    assert!(blocker(store.settle(&halved)).starts_with("ClusterQueue b stays as it is"));
    assert!(reclaims(&store, "b") && !reclaims(&store, "a"));
}

#[test]
fn children_that_lend_nothing_are_suspended_too() {
    let tree = "root: kueue: {name: root, reclaim: Any}
                p: parent: root, lendingLimit: 0%
                a: parent: p
                b: parent: p";
    let mut store = Store::default();
    store.settle(&plan(TWENTY, tree));
    store.run("a", "east-default", 20_000);
    store.settle(&plan("capacity: {cpu: 10}", tree));
    assert!(!reclaims(&store, "a") && !reclaims(&store, "b"));
}

#[test]
fn rounding_does_not_put_a_full_cluster_over_quota() {
    let mut store = Store::default();
    for name in ["a", "b", "c"] {
        store.add_queue(
            name,
            "cohortName: root, preemption: {reclaimWithinCohort: Any}",
            "plain memory=100G",
        );
    }
    let tree = plan("capacity: {memory: 286101Mi}, adopt: true", &format!("{RECLAIMING}\nc: parent: root"));
    for (used, fits) in [("300G", true), ("301G", false)] {
        let reservation = format!("[{{name: plain, resources: [{{name: memory, total: {used}}}]}}]");
        store.edit(Kind::ClusterQueue, "a", &format!("status: {{flavorsReservation: {reservation}}}"));
        store.settle(&tree);
        assert_eq!(reclaims(&store, "b"), fits, "{used}");
    }
}

#[test]
fn a_stranger_that_can_still_preempt_is_named() {
    let mut store = busy(15);
    store.add_queue(
        "guest",
        "cohortName: root, preemption: {reclaimWithinCohort: Any}",
        "east-default cpu=2",
    );
    let notice = store.settle(&plan("capacity: {cpu: 10}", RECLAIMING)).notices.concat();
    assert!(notice.contains("ClusterQueue guest can still make Kueue evict"), "{notice}");
}

#[test]
fn observe_says_that_it_resumes_nothing() {
    let mut store = busy(15);
    store.settle(&plan("capacity: {cpu: 10}", RECLAIMING));
    store.run("a", "east-default", 0);
    let observing = plan("capacity: {cpu: 10}, mode: Observe", RECLAIMING);
    let notice = diff(&store.state(), observing.view("east").unwrap()).0.remarks.notices.concat();
    assert!(notice.contains("stays suspended on ClusterQueue a; b until the mode is Enforce"), "{notice}");
}
