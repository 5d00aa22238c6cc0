use std::sync::Arc;

use super::*;
use crate::api::QueueStatus;
use crate::engine::tests::Fixture;

fn status_of(fixture: &Fixture, name: &str) -> QueueStatus {
    let plan = fixture.plan();
    let (tree, node) = plan.at(name);
    queue(tree, node, Clock::live(plan.now))
}

fn store(mut fixture: Fixture, name: &str) -> Fixture {
    let status = status_of(&fixture, name);
    let object = fixture.snapshot.queues.iter_mut().find(|queue| queue.name() == name).unwrap();
    Arc::make_mut(object).status = Some(status);
    fixture
}

fn conditions(fixture: &Fixture) -> Vec<String> {
    status_of(fixture, "root")
        .conditions
        .iter()
        .map(|condition| format!("{}={} {}", condition.type_, condition.status, condition.reason))
        .collect()
}

fn oversubscribed() -> Fixture {
    store(Fixture::with("cpu: 10").child("a", "capacity: 60%").child("b", "capacity: 60%"), "root")
}

#[test]
fn an_error_is_reconciling_for_30_seconds_and_then_stalled() {
    assert_eq!(
        conditions(&oversubscribed().after(29)),
        ["Ready=False Oversubscribed", "Reconciling=True Oversubscribed"]
    );
    let stalled = store(oversubscribed().after(30), "root");
    assert_eq!(
        conditions(&stalled.clone().after(1)),
        ["Ready=False Oversubscribed", "Stalled=True Oversubscribed"]
    );
    assert_eq!(
        conditions(&stalled.clone().queue("root", "state: Running"))[1],
        "Reconciling=True Oversubscribed"
    );
    assert_eq!(conditions(&stalled.child("b", "")), ["Ready=True Computed"]);
}

#[test]
fn a_new_message_does_not_move_the_transition_time() {
    let (before, after) = (
        status_of(&oversubscribed(), "root"),
        status_of(&oversubscribed().after(5).child("b", "capacity: 70%"), "root"),
    );
    assert_ne!(before.conditions[0].message, after.conditions[0].message);
    assert_eq!(before.conditions[0].last_transition_time, after.conditions[0].last_transition_time);
}

#[test]
fn a_warning_leaves_a_queue_ready() {
    assert_eq!(conditions(&Fixture::bare()), ["Ready=True Computed", "Degraded=True NoCapacity"]);
}

#[test]
fn partitions_that_a_queue_is_kept_out_of_are_left_out() {
    let fixture =
        Fixture::bare().sub_cluster("main", "capacity: {cpu: 1}, partitions: {gpu: {capacity: {cpu: 1}}}");
    let status =
        status_of(&fixture.child("a", "partitions: {gpu: {maxCapacity: 0%}}").child("a.b", ""), "a.b");
    assert_eq!(status.partitions.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["default"]);
}

#[test]
fn changes_are_ranked_and_load_has_a_dead_band() {
    let load =
        |fixture: Fixture, a: &str, b: &str| fixture.load("main", &[("a", a, "cpu: 100"), ("b", b, "")]);
    let stored = load(Fixture::with("cpu: 100").child("a", "").child("b", ""), "cpu: 50", "cpu: 10").settle();
    let change = |fixture: Fixture| {
        queue_staleness(
            stored.plan().node("a").object.status.as_ref(),
            &status_of(&fixture, "a"),
            fixture.plan().trees.first(),
        )
    };
    assert_eq!(change(stored.clone().after(999)), Staleness::Current);
    assert_eq!(change(load(stored.clone(), "cpu: 51", "cpu: 10100m")), Staleness::Current);
    assert_eq!(change(load(stored.clone(), "cpu: 50", "cpu: 40")), Staleness::Load);
    assert_eq!(change(load(stored.clone(), "cpu: 60", "cpu: 10")), Staleness::Load);
    assert_eq!(change(stored.clone().load("main", &[])), Staleness::Load);
    assert_eq!(change(stored.clone().child("b", "capacity: 1.001w")), Staleness::Figures);
    assert_eq!(change(stored.clone().child("a", "capacity: 1w")), Staleness::Edited);
}

#[test]
fn a_small_queues_share_follows_a_large_queues_drift_but_not_its_jitter() {
    let load =
        |fixture: Fixture, used: &str| fixture.load("main", &[("big", used, ""), ("small", "", "cpu: 500")]);
    let stored =
        load(Fixture::with("cpu: 1000").child("big", "capacity: 90%").child("small", ""), "cpu: 850")
            .settle();
    let change = |used: &str| {
        let (fixture, before) = (load(stored.clone(), used), stored.plan());
        queue_staleness(
            before.node("small").object.status.as_ref(),
            &status_of(&fixture, "small"),
            fixture.plan().trees.first(),
        )
    };
    assert_eq!([change("cpu: 859"), change("cpu: 890")], [Staleness::Jitter, Staleness::Load]);
}
