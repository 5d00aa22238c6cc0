use std::sync::Arc;

use super::Fixture;
use crate::api::Reason::*;
use crate::api::SchedulingPolicy::{Drf, Fair, Fifo};
use crate::api::{Kind, MAX_QUEUES, Queue, QueueSpec, State};
use crate::engine::{Snapshot, plan};

fn tree() -> Fixture {
    Fixture::with("cpu: 12").child("a", "").child("a.b", "").child("a.b.c", "").child("z", "")
}

#[test]
fn no_queues_at_all_is_valid() {
    assert_eq!(plan(&Snapshot::default()).findings().count(), 0);
}

#[test]
fn policy_and_state_are_inherited() {
    let plan = tree()
        .child("a", "schedulingPolicy: fair, state: Stopped")
        .child("a.b.c", "schedulingPolicy: FIFO, state: Running")
        .plan();
    assert_eq!(["z", "a.b", "a.b.c"].map(|name| plan.node(name).policy), [Drf, Fair, Fifo]);
    assert_eq!(["z", "a.b.c"].map(|name| plan.node(name).state), [State::Running, State::Stopped]);
    assert_eq!(plan.findings().count(), 0);
}

#[test]
fn drf_under_fair_keeps_its_capacity_and_runs_fair_and_both_say_so() {
    let plan = tree().child("a", "schedulingPolicy: Fair").child("a.b", "schedulingPolicy: DRF").plan();
    assert_eq!([plan.reasons("a"), plan.reasons("a.b")], [[PolicyNotAllowed]; 2]);
    assert_eq!((plan.node("a.b").policy, plan.guaranteed("a.b").as_str()), (Fair, "cpu=6"));
    assert_eq!(plan.reasons("a.b.c"), []);
}

#[test]
fn a_fifo_parent_runs_with_its_own_parents_policy() {
    let plan = tree().child("a", "schedulingPolicy: FIFO").plan();
    assert_eq!([plan.reasons("a"), plan.reasons("a.b")], [[PolicyNotAllowed]; 2]);
    assert_eq!([plan.node("a").policy, plan.node("a.b").policy], [Drf, Drf]);
}

#[test]
fn a_templates_policy_is_its_owners_mistake() {
    let plan = tree()
        .child("z", "schedulingPolicy: Fair, autoCreate: {names: [x], template: {schedulingPolicy: DRF}}")
        .plan();
    assert_eq!((plan.reasons("z"), plan.reasons("root.z.x")), (vec![PolicyNotAllowed], vec![]));
    assert_eq!(plan.node("root.z.x").policy, Fair);
}

#[test]
fn a_missing_parent_detaches_the_subtree_and_suggests_a_name() {
    let plan = tree().queue("a", "parent: rot").plan();
    assert_eq!([plan.reasons("a"), plan.reasons("a.b.c")], [[ParentNotFound]; 2]);
    assert!(plan.message("a").contains("Did you mean \"root\"?"), "{}", plan.message("a"));
    assert_eq!(plan.guaranteed("z"), "cpu=12");
}

#[test]
fn a_sub_cluster_needs_a_root_that_is_one() {
    let plan = tree().sub_cluster("lost", "root: nowhere").sub_cluster("inner", "root: a").plan();
    assert_eq!([plan.reasons("lost"), plan.reasons("inner")], [[RootNotFound]; 2]);
}

#[test]
fn a_queue_that_is_its_own_parent_is_a_cycle() {
    assert_eq!(tree().queue("me", "parent: me").plan().reasons("me"), [Cycle]);
}

#[test]
fn each_member_of_a_loop_is_detached_and_breaking_it_anywhere_heals_all() {
    let looped = tree()
        .queue("p", "parent: q")
        .queue("q", "parent: r")
        .queue("r", "parent: p")
        .queue("tail", "parent: p")
        .settle();
    let plan = looped.plan();
    assert_eq!(
        ["p", "q", "r", "tail"].map(|name| plan.reasons(name)),
        [[Cycle], [Cycle], [Cycle], [ParentNotFound]]
    );
    assert!(plan.message("p").contains("p -> q -> r -> p"));
    for sub_cluster in ["p", "q", "r"] {
        assert_eq!(looped.clone().child(sub_cluster, "").plan().findings().count(), 0);
    }
}

#[test]
fn a_queue_moved_under_its_own_descendant_stays_where_it_was() {
    let moved = tree().settle().queue("a", "parent: a.b.c").settle();
    let plan = moved.plan();
    assert_eq!((plan.reasons("a"), plan.node("a.b.c").path.as_str()), (vec![Cycle], "root.a.b.c"));
    assert_eq!(plan.guaranteed("a.b.c"), "cpu=6");
    let healed = moved.queue("a.b.c", "parent: root").plan();
    assert_eq!((healed.findings().count(), healed.node("a").path.as_str()), (0, "root.c.a"));
}

#[test]
fn every_kind_of_bad_edit_leaves_a_queue_where_it_was() {
    let settled = tree().queue("orphan", "parent: nobody").child("z.b", "").settle();
    for (edit, reason) in [
        ("parent: typo", ParentNotFound),
        ("parent: orphan", ParentNotFound),
        ("parent: z", DuplicatePath),
        ("parent: root, queueName: z", DuplicatePath),
    ] {
        let plan = settled.clone().queue("a.b", edit).settle().plan();
        assert_eq!(
            (plan.reasons("a.b"), plan.node("a.b.c").path.as_str()),
            (vec![reason], "root.a.b.c"),
            "{edit}"
        );
        assert!(plan.message("a.b").ends_with("stays at root.a.b."));
    }
}

#[test]
fn a_root_that_gains_a_mistyped_parent_stays_a_root() {
    let plan = tree().settle().queue("root", "parent: typo").settle().plan();
    assert_eq!((plan.reasons("root"), plan.guaranteed("z").as_str()), (vec![ParentNotFound], "cpu=6"));
}

#[test]
fn a_renamed_leaf_takes_no_share_until_the_old_one_has_gone() {
    let both = Fixture::with("cpu: 12")
        .child("a", "")
        .child("b", "")
        .settle()
        .child("alpha", "kueue: {name: a}")
        .settle();
    assert_eq!(
        (both.plan().reasons("alpha"), both.plan().guaranteed("b").as_str()),
        (vec![DuplicateName], "cpu=6")
    );
    let plan = both.without("a").settle().plan();
    assert_eq!((plan.reasons("alpha"), plan.guaranteed("alpha").as_str()), (vec![], "cpu=6"));
}

#[test]
fn children_stay_with_a_renamed_parent_until_the_old_one_has_gone() {
    let before = Fixture::with("cpu: 12").child("one", "").child("one.a", "").child("two", "").settle();
    // The controller may see the new parent before any child names it.
    let mut both = before.child("uno", "kueue: {name: one}").settle();
    both.snapshot.now = jiff::Timestamp::from_second(10).unwrap();
    let both = both.queue("one.a", "parent: uno").settle();
    let plan = both.plan();
    assert_eq!((plan.reasons("uno"), plan.node("one.a").path.as_str()), (vec![DuplicateName], "root.one.a"));
    assert_eq!(plan.guaranteed("two"), "cpu=6");
    let plan = both.without("one").settle().plan();
    assert_eq!(
        (plan.node("one.a").path.as_str(), plan.guaranteed("one.a").as_str()),
        ("root.uno.a", "cpu=6")
    );
}

#[test]
fn a_name_in_kueue_detaches_no_established_queue_and_none_of_another_kind_or_tree() {
    let named = "kueue: {name: one}";
    let plan = Fixture::with("cpu: 12")
        .child("one", "")
        .child("one.a", "")
        .queue("elsewhere", "")
        .settle()
        .child("leaf", named)
        .queue("far", &format!("parent: elsewhere, {named}"))
        .child("far.a", "")
        .settle()
        .child("leaf.first", "")
        .settle()
        .plan();
    assert!(plan.detached.is_empty());
}

#[test]
fn a_contested_path_goes_to_its_holder_then_the_older() {
    let both = |fixture: Fixture| fixture.child("old", "queueName: x").child("new", "queueName: x").plan();
    let plan = both(Fixture::with("cpu: 1"));
    assert_eq!((plan.reasons("old"), plan.reasons("new")), (vec![], vec![DuplicatePath]));
    let plan =
        both(Fixture::with("cpu: 1").queue("old", "parent: nobody").child("new", "queueName: x").settle());
    assert_eq!((plan.reasons("old"), plan.reasons("new")), (vec![DuplicatePath], vec![]));
}

#[test]
fn deleting_or_moving_an_inner_queue_equals_a_fresh_computation() {
    let edit = |fixture: Fixture| fixture.without("a").queue("a.b", "parent: z").plan();
    let (edited, fresh) = (edit(tree().settle()), edit(tree()));
    assert_eq!(edited.paths_below("root"), ["z", "z.b", "z.b.c"]);
    assert_eq!([edited.guaranteed("a.b.c"), fresh.guaranteed("a.b.c")], ["cpu=12"; 2]);
}

#[test]
fn a_family_that_has_lost_a_member_with_children_is_held() {
    let plan = tree().settle().without("a.b").settle().plan();
    assert_eq!(plan.detached[0].object.stored_path(), Some("root.a.b.c"));
    assert_eq!(plan.trees[0].held.keys().collect::<Vec<_>>(), [&plan.at("a").1]);
    assert!(tree().settle().without("a.b.c").plan().trees[0].held.is_empty());
}

#[test]
fn an_unreadable_queue_holds_its_family_and_the_others_carry_on() {
    let mut fixture = tree().settle();
    let broken = fixture.snapshot.queues.iter_mut().find(|queue| queue.name() == "a.b.c").unwrap();
    Arc::make_mut(broken).spec = Queue::unreadable_spec("bad capacity".to_owned());
    let plan = fixture.settle().plan();
    assert_eq!((plan.reasons("a.b.c"), plan.trees.len()), (vec![Unreadable], 1));
    assert!(plan.trees[0].held.contains_key(&plan.at("a.b").1));
}

fn many(count: usize, parent: impl Fn(usize) -> String) -> Snapshot {
    let queue = |index| {
        Arc::new(Queue::new(
            &format!("q{index}"),
            QueueSpec { parent: Some(parent(index)), ..QueueSpec::default() },
        ))
    };
    let mut snapshot = Fixture::with("cpu: 1000").snapshot;
    snapshot.queues.extend((0..count).map(queue));
    snapshot
}

#[test]
fn levels_past_64_are_detached() {
    let plan =
        plan(&many(70, |index| index.checked_sub(1).map_or("root".to_owned(), |above| format!("q{above}"))));
    assert_eq!(plan.trees[0].nodes.len(), 64);
    assert_eq!([plan.reasons("q63"), plan.reasons("q69")], [[LimitExceeded]; 2]);
}

#[test]
fn queues_past_100000_are_detached_the_newest_first() {
    let mut snapshot = many(MAX_QUEUES, |_| "root".to_owned());
    snapshot.queues.extend(Fixture::bare().child("zz-old", "").without("root").snapshot.queues);
    let plan = plan(&snapshot);
    assert_eq!((plan.trees[0].nodes.len(), plan.detached.len()), (MAX_QUEUES, 2));
    assert_eq!(plan.reasons("zz-old"), []);
}

#[test]
fn one_loop_through_very_many_queues_needs_no_stack() {
    let plan = plan(&many(50_000, |index| format!("q{}", (index + 1) % 50_000)));
    assert_eq!(
        plan.findings()
            .filter(|(.., finding)| finding.reason == Cycle && finding.message.len() < 200)
            .count(),
        50_000
    );
}

#[test]
fn the_newest_sub_cluster_past_a_limit_is_detached() {
    let crowded = (0..64).fold(Fixture::with("cpu: 1"), |fixture, index| {
        fixture.sub_cluster(&format!("a{index}"), "capacity: {cpu: 1}")
    });
    let plan = crowded.child("q", "").plan();
    assert_eq!((plan.reasons("a63"), plan.guaranteed("q").as_str()), (vec![LimitExceeded], "cpu=64"));

    let resources: String = (0..16).map(|index| format!("r{index}: 1, ")).collect();
    let partitions: String = (0..31).map(|index| format!("p{index}: {{}}, ")).collect();
    let full = Fixture::bare()
        .sub_cluster("full", &format!("capacity: {{{resources}}}, partitions: {{{partitions}}}"));
    for spec in ["capacity: {cpu: 1}", "partitions: {more: {}}"] {
        assert_eq!(full.clone().sub_cluster("extra", spec).plan().reasons("extra"), [LimitExceeded]);
    }
}
