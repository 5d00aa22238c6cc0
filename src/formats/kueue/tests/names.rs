//! An object belongs to what it serves.

use super::*;

fn names(store: &Store) -> Vec<String> {
    store.state().quota_objects().map(|live| live.key.clone()).collect()
}

const PRUNING: &str = "capacity: {cpu: 20}, prune: true";
const PEOPLE: &str = "people: parent: root, autoCreate: {namespaces: {selector: {}}}";

#[test]
fn auto_created_queues_keep_their_objects_when_their_parent_is_renamed() {
    let mut store = Store::default();
    store.settle(&plan(PRUNING, PEOPLE));
    let before = store.state();
    assert_eq!(before.cluster_queues.len(), 2);
    for renamed in [
        "staff: parent: root, queueName: people, kueue: {name: people}, autoCreate: {namespaces: {selector: {}}}",
        "staff: parent: root, autoCreate: {namespaces: {selector: {}}}",
        "crew: parent: root, autoCreate: {namespaces: {selector: {}}}",
    ] {
        store.settle(&plan(PRUNING, renamed));
        let after = store.state();
        assert!(after.cluster_queues.keys().eq(before.cluster_queues.keys()), "{renamed}");
        assert!(after.local_queues.keys().eq(before.local_queues.keys()), "{renamed}");
    }
}

#[test]
fn named_children_keep_their_objects_below_a_cohort_that_keeps_its_name() {
    let mut store = Store::default();
    store.settle(&plan(PRUNING, "people: parent: root, autoCreate: {names: [ann, bob]}"));
    let before = names(&store);
    store.settle(&plan(
        PRUNING,
        "staff: parent: root, kueue: {name: people}, autoCreate: {names: [ann, bob]}",
    ));
    assert_eq!(names(&store), before);
}

#[test]
fn a_declared_queue_that_takes_over_changes_only_the_quota() {
    let mut store = Store::default();
    store.settle(&plan(PRUNING, PEOPLE));
    let declared = plan(PRUNING, &format!("{PEOPLE}\nteam: parent: people, queueName: one, capacity: 3w"));
    let preview = store.preview(&declared);
    assert!(
        preview.len() == 2 && preview.iter().all(|it| it.contains(": cpu in east-default from 10 to")),
        "{preview:?}"
    );
    let before = names(&store);
    store.settle(&declared);
    store.settle(&plan(PRUNING, PEOPLE));
    assert_eq!(names(&store), before);
}

#[test]
fn of_two_queues_that_ask_for_one_name_only_the_newcomer_waits() {
    let mut store = Store::default();
    store.settle(&plan(PRUNING, "x: parent: root\nb: parent: root"));
    let rivals = plan(
        "capacity: {cpu: 30}, prune: true",
        "a: parent: root, kueue: {name: x}\nx: parent: root\nb: parent: root",
    );
    let remarks = store.settle(&rivals);
    assert_eq!(Vec::from_iter(remarks.skipped.iter().map(|skipped| &skipped.path)), ["root.a"]);
    assert!(blocker(remarks).starts_with("root.x and root.a both ask for ClusterQueue x"));
    assert_eq!(store.outline(), "ROOT 0, b<root 10, x<root 10");
}

#[test]
fn a_queue_that_asks_for_a_taken_name_keeps_the_object_that_it_has() {
    let mut store = Store::default();
    store.settle(&plan(PRUNING, PAIR));
    store.settle(&plan(PRUNING, "a: parent: root\nb: parent: root, kueue: {name: a}"));
    assert_eq!(store.outline(), "ROOT 0, a<root 10, b<root 10");
}
