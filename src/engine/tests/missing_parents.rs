//! A parent that is deleted, in a tree that is enforced.

use std::sync::Arc;

use super::Fixture;
use crate::api::{Kind, Reason};
use crate::engine::{Retirement, UnenforcedSubtree, is_auto_created};

fn enforced(cpus: u32) -> String {
    format!("capacity: {{cpu: {cpus}}}, yarn: {{urls: ['http://127.0.0.1:1']}}, mode: Enforce, prune: true")
}

fn tree() -> Fixture {
    let fixture = Fixture::bare().sub_cluster("main", &enforced(40));
    let fixture = fixture.child("team", "capacity: 2w").child("team.etl", "").child("other", "");
    fixture.child("people", "autoCreate: {names: [ann, bob]}").settle()
}

impl Fixture {
    fn held(&self) -> Vec<String> {
        let plan = self.plan();
        plan.trees[0].held.keys().map(|&node| plan.trees[0].nodes[node].path.clone()).collect()
    }

    fn collect_garbage(mut self) -> Self {
        self.snapshot.queues.retain(|queue| !is_auto_created(queue));
        self
    }

    /// The driver says that this subtree is not enforced, from now on.
    fn unenforced(mut self, path: &str) -> Self {
        let subtree = UnenforcedSubtree {
            path: path.to_owned(),
            cause: "It is held.".to_owned(),
            since: self.snapshot.now,
        };
        self.snapshot.unenforced.insert("main".to_owned(), vec![subtree]);
        self
    }
}

#[test]
fn only_its_subtree_is_held_and_it_keeps_its_share() {
    let fixture = tree().without("team").settle().sub_cluster("main", &enforced(80)).after(86_400).settle();
    assert_eq!(fixture.held(), ["root.team"]);
    assert_eq!(fixture.plan().guaranteed("other"), "cpu=20");
    assert!(fixture.snapshot.queues.iter().all(|queue| queue.name() != "team"));

    let gone = fixture.without("team.etl").settle();
    assert_eq!((gone.held(), gone.plan().guaranteed("other")), (vec![], "cpu=40".to_owned()));
}

#[test]
fn the_queues_that_garbage_collection_took_are_held_for_ten_minutes() {
    let retirement =
        |fixture: &Fixture| fixture.plan().view("main").unwrap().retirement("root.people.ann", true);
    let deleted = tree().without("people").collect_garbage().settle();
    assert_eq!(deleted.plan().next_change(), Some(deleted.clone().after(600).snapshot.now));
    let waiting = deleted.after(599).settle();
    assert_eq!(
        (retirement(&waiting), waiting.plan().guaranteed("other")),
        (Retirement::Hold, "cpu=10".to_owned())
    );

    let restored = waiting.clone().child("people", "autoCreate: {names: [ann, bob]}").settle();
    assert_eq!(
        (restored.held(), restored.plan().guaranteed("root.people.ann")),
        (vec![], "cpu=5".to_owned())
    );
    assert_eq!(retirement(&waiting.after(1).settle()), Retirement::Remove);
}

#[test]
fn a_parent_that_is_renamed_or_whose_share_is_given_away_is_not_waited_for() {
    let deleted = tree().child("people", "capacity: 50%, autoCreate: {names: [ann]}").settle();
    let deleted = deleted.without("people").collect_garbage();
    assert_eq!(deleted.held(), ["root.people"]);
    assert_eq!(deleted.clone().child("staff", "queueName: people, autoCreate: {}").held(), [""; 0]);
    let given_away = deleted.child("other", "capacity: 80%");
    assert_eq!((given_away.held(), given_away.plan().reasons("root")), (vec![], vec![]));
}

#[test]
fn a_tree_that_nothing_enforces_keeps_no_share() {
    let fixture =
        Fixture::with("cpu: 40").child("team", "").child("team.etl", "").child("other", "").settle();
    assert_eq!(fixture.without("team").plan().guaranteed("other"), "cpu=40");
}

#[test]
fn after_30_seconds_the_top_queue_or_else_its_children_say_that_they_are_not_enforced() {
    let says = |fixture: &Fixture| {
        let plan = fixture.plan();
        let warnings = plan.findings().filter(|(.., finding)| finding.reason == Reason::NotEnforced);
        Vec::from_iter(warnings.map(|(_, name, _)| name.to_owned()))
    };
    let held = tree().unenforced("root.team");
    assert_eq!(says(&held.clone().after(29)), [""; 0]);
    assert_eq!(held.plan().next_change(), Some(held.clone().after(30).snapshot.now));
    assert_eq!(says(&held.clone().after(30)), ["team"]);

    let mut deleted = held.child("team.etl.daily", "").settle().without("team").after(30).settle();
    assert_eq!(says(&deleted), ["team.etl"]);
    assert_eq!(
        says(&deleted.clone().unenforced("root.team")),
        ["team.etl"],
        "the time starts again at a restart"
    );
    deleted.snapshot.unenforced.clear();
    assert_eq!(says(&deleted), ["team.etl"], "nothing has been reported yet");
    deleted.snapshot.unenforced.insert("main".to_owned(), Vec::new());
    assert_eq!(says(&deleted), [""; 0]);
}

#[test]
fn a_child_that_is_stuck_on_a_finalizer_has_no_figures_and_is_made_again_when_it_has_gone() {
    let mut fixture = tree();
    let name = fixture.plan().node("root.people.ann").name().to_owned();
    let child = fixture.snapshot.queues.iter_mut().find(|queue| queue.name() == name).unwrap();
    Arc::make_mut(child).metadata.deletion_timestamp = child.metadata.creation_timestamp.clone();
    let fixture = fixture.settle();
    let status =
        fixture.snapshot.queues.iter().find(|queue| queue.name() == name).unwrap().status.clone().unwrap();
    assert_eq!((status.partitions.len(), status.conditions[0].reason.as_str()), (0, "Terminating"));
    let plan = fixture.plan();
    assert!(plan.obsolete.is_empty() && plan.trees[0].held.is_empty());
    assert!(plan.locate("root.people.ann").unwrap_err().contains("finalizers"));
    assert!(!plan.trees[0].nodes.iter().any(|node| node.is_to_be_created()));
    assert_eq!(plan.guaranteed("root.people.bob"), "cpu=5");
    assert!(fixture.without(&name).plan().node("root.people.ann").is_to_be_created());
}

#[test]
fn a_passing_oversubscription_loses_no_deleted_parents_share() {
    for children in ["autoCreate: {names: [ann]}", ""] {
        let fixture = Fixture::bare()
            .sub_cluster("main", &enforced(100))
            .child("a", "capacity: 30%")
            .child("b", "capacity: 30%");
        let fixture = fixture.child("people", &format!("capacity: 40%, {children}"));
        let fixture = if children.is_empty() { fixture.child("people.ann", "") } else { fixture };
        let deleted = fixture.settle().without("people").collect_garbage().settle();
        let moved = deleted.child("a", "capacity: 40%").settle().child("b", "capacity: 20%").settle();
        assert_eq!(moved.held(), ["root.people"]);
        let plan = moved.plan();
        let tree = &plan.trees[0];
        assert_eq!(tree.total_guarantee(tree.find("root.people").unwrap()).to_string(), "cpu=40");
    }
}

#[test]
fn two_deleted_levels_hold_only_the_upper_ones_subtree() {
    for lower in ["autoCreate: {names: [etl]}", ""] {
        let fixture = Fixture::bare()
            .sub_cluster("main", &enforced(40))
            .child("other", "")
            .child("org", "")
            .child("org.team", lower);
        let fixture = if lower.is_empty() { fixture.child("org.team.etl", "") } else { fixture };
        let deleted = fixture.settle().without("org").without("org.team").collect_garbage().settle();
        assert_eq!(
            (deleted.held(), deleted.plan().guaranteed("other")),
            (vec!["root.org".to_owned()], "cpu=20".to_owned())
        );
    }
}

#[test]
fn a_subtree_that_is_restored_from_the_top_down_stays_held_between_the_steps() {
    let retirement =
        |fixture: &Fixture| fixture.plan().view("main").unwrap().retirement("root.org.dept.team.x", true);
    let fixture = Fixture::bare().sub_cluster("main", &enforced(40)).child("org", "").child("org.dept", "");
    let fixture =
        fixture.child("org.dept.ops", "").child("org.dept.team", "autoCreate: {names: [x]}").settle();
    let deleted =
        fixture.without("org").without("org.dept").without("org.dept.team").collect_garbage().settle();
    let one_level = deleted.clone().child("org", "").settle();
    assert_eq!(one_level.held(), ["root.org.dept"]);
    for two_levels in [one_level.child("org.dept", ""), deleted.child("org", "").child("org.dept", "")] {
        assert_eq!(two_levels.held(), ["root.org.dept.team"]);
        let two_levels = two_levels.settle().after(599).settle();
        assert_eq!(retirement(&two_levels), Retirement::Hold);
        assert_eq!(two_levels.plan().guaranteed("org.dept.ops"), "cpu=20");
        assert_eq!(retirement(&two_levels.after(1).settle()), Retirement::Remove);
    }
}
