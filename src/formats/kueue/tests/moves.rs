//! Objects that go from one tree of Cohorts to another.

use super::*;
use crate::formats::kueue::hierarchy::Hierarchy;

/// The units that a ClusterQueue could be given now.
fn available(store: &Store, name: &str, column: &Column) -> i128 {
    let state = store.state();
    Hierarchy::new(&state, []).available(name, column, |name| state.reserved(name, column))
}

#[test]
fn quota_that_the_tree_does_not_count_is_not_pooled() {
    let mut store = Store::default();
    store.add_queue("alone", "", "plain cpu=5 pods=5");
    store.add_queue("a", "cohortName: implicit", "plain cpu=5 pods=10 | tokens a.io/builder=1");
    store.add_queue("b", "cohortName: implicit", "plain cpu=5 pods=20");
    store.add_queue("c", "cohortName: explicit", "plain cpu=5 pods=100 | tokens a.io/builder=7");
    store.edit(Kind::Cohort, "explicit", "spec: {}");
    let tree = plan(
        "capacity: {cpu: 20}, adopt: true, kubernetes: {resources: []}",
        "alone: parent: root
         implicit: parent: root
         explicit: parent: root
         a: parent: implicit
         b: parent: implicit
         c: parent: explicit",
    );
    assert_eq!(blocker(store.settle(&tree)), "");
    let pods = Column::new(&"plain".into(), &"pods".into());
    let builders = Column::new(&"tokens".into(), &"a.io/builder".into());
    assert_eq!(["alone", "a", "c"].map(|name| available(&store, name, &pods)), [5, 30, 100]);
    assert_eq!(["a", "c"].map(|name| available(&store, name, &builders)), [1, 7]);
    assert_eq!(available(&store, "alone", &cpu("plain")), 20_000);
}

fn with_borrower(borrower: &str) -> Store {
    let mut store = Store::default();
    store.add_queue("a", "cohortName: old", "plain cpu=10");
    store.add_queue("b", "cohortName: old", "plain cpu=10");
    store.run(borrower, "plain", 20_000);
    store
}

#[test]
fn a_queue_stays_in_its_old_cohort_while_it_lends_or_borrows_there() {
    let tree = plan("capacity: {cpu: 10}, adopt: true", "a: parent: root");
    for borrower in ["a", "b"] {
        let mut store = with_borrower(borrower);
        assert!(blocker(store.settle(&tree)).contains("Cohort old"), "{borrower}");
        assert_eq!(store.outline(), "ROOT 0, a<old 10, b<old 10");

        store.run(borrower, "plain", 10_000);
        assert_eq!(blocker(store.settle(&tree)), "");
        assert_eq!(store.outline(), "ROOT 0, a<root 10, b<old 10");
    }
}

#[test]
fn nothing_is_admitted_while_a_lender_and_its_borrower_move() {
    let mut store = with_borrower("b");
    for write in store.writes(&plan(ADOPTING, PAIR)).concat() {
        store.write(write);
        assert!(available(&store, "a", &cpu("plain")) <= 0, "{}", store.outline());
    }
    assert_eq!(store.outline(), "ROOT 0, a<root 10, b<root 10");
}

#[test]
fn separate_cohorts_admit_and_evict_nothing_while_one_is_over_its_new_quota() {
    let tree = "root: kueue: {reclaim: Any}
                a: parent: root, lendingLimit: 0%
                b: parent: root, lendingLimit: 0%";
    let mut store = Store::default();
    store.settle(&plan(TWENTY, tree));
    assert_eq!(store.outline(), "a 10, b 10");
    ["a", "b"].iter().for_each(|name| store.run(name, "east-default", 10_000));
    let halved = plan("capacity: {cpu: 10}", tree);
    store.settle(&halved);

    // Kueue hands on what is freed before apportion hears of it.
    store.run("b", "east-default", 0);
    assert_eq!(available(&store, "b", &cpu("east-default")), 0);
    assert!(store.state().cluster_queues.values().all(|live| !live.fields.preempts()));

    store.run("a", "east-default", 0);
    store.settle(&halved);
    assert_eq!(["a", "b"].map(|name| available(&store, name, &cpu("east-default"))), [5000; 2]);
}

const LICENSED: &str = "capacity: {cpu: 15}, adopt: true, kubernetes: {resources: []}";

/// `a` and `b` have 1 and 2 licences in the cohort `one`, and `c` has 10 in `two`.
fn with_licences() -> Store {
    let mut store = Store::default();
    for (name, cohort, licences) in [("a", "one", 1), ("b", "one", 2), ("c", "two", 10)] {
        store.add_queue(
            name,
            &format!("cohortName: {cohort}"),
            &format!("plain cpu=5 a.io/licence={licences}"),
        );
    }
    store.settle(&licensed(["one", "two"], "one"));
    store
}

fn licensed([first, second]: [&str; 2], parent_of_b: &str) -> Plan {
    let queues = format!(
        "root: kueue: {{reclaim: Any}}
         {first}: parent: root
         {second}: parent: root
         a: parent: {first}
         b: parent: {parent_of_b}
         c: parent: {second}"
    );
    plan(LICENSED, &queues)
}

#[test]
fn an_excess_of_what_the_tree_does_not_count_suspends_preemption_too() {
    let mut store = with_licences();
    let reservation = "[{name: plain, resources: [{name: a.io/licence, total: 3}]}]";
    store.edit(Kind::ClusterQueue, "a", &format!("status: {{flavorsReservation: {reservation}}}"));
    store.settle(&licensed(["one", "two"], "two"));
    assert!(store.state().cluster_queues.values().all(|live| !live.fields.preempts()));
}

#[test]
fn a_renamed_parent_keeps_a_cohort_that_has_more_than_the_tree_says() {
    let mut store = with_licences();
    store.settle(&licensed(["uno", "due"], "uno"));
    assert_eq!(available(&store, "a", &Column::new(&"plain".into(), &"a.io/licence".into())), 3);
}
