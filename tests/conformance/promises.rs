//! The tests. [`Trial`] shows the tree that each starts from.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::trial::Children::{self, AutoCreated, Declared};
use super::trial::Trial;
use super::{INJECTED, NODE_CPUS, Scheduler, Tap};
use crate::support::{
    Cluster, Controller, QUEUES, apportion, condition, equal, eventually, queue, statuses, sub_cluster_path,
    within,
};

/// A retry is due after 1 s. One that takes longer than this has waited for the next poll.
const RETRY_LIMIT: Duration = Duration::from_secs(15);
const NOTHING: [&str; 0] = [];

/// Whether any of these previews, writes or keys is about a queue, or about one below it.
fn mentions(texts: &[String], path: &str) -> bool {
    texts.iter().any(|text| text.contains(&format!(".{path}")))
}

fn start_observing<S: Scheduler>() -> Trial<S> {
    let trial = Trial::start(Declared);
    trial.edit_sub_cluster(json!({"mode": "Observe"}));
    trial.await_enforced("Observing");
    trial
}

// The preview is complete.

pub fn observe_writes_nothing_and_previews_what_enforce_does<S: Scheduler>() {
    let mut trial = start_observing::<S>();
    let before = trial.scheduler.settings();
    trial.cluster.delete(&trial.queue("team.ben"));
    trial.declare(&[("team.ann", "100%"), ("other.giver", "25%"), ("other.newcomer", "25%")]);
    let (preview, count) = trial.await_preview(|first| mentions(first, "other.newcomer"));
    assert_eq!(count, preview.len());

    // The debounce and a poll pass.
    trial.scheduler.run_work("steady");
    trial.await_load(1);
    assert_eq!(trial.tap.take_passed(), NOTHING);
    assert_eq!(trial.changed_since(&before), NOTHING);

    trial.edit_sub_cluster(json!({"mode": "Enforce"}));
    trial.await_enforced("InSync");
    trial.has_guarantees(&[("team.ann", 32), ("other.giver", 16), ("other.newcomer", 16)]).unwrap();
    assert_eq!(trial.scheduler.guarantee("team.ben"), None);
    let changed = trial.changed_since(&before);
    for path in ["steady", "team.ann", "team.ben", "other.giver", "other.taker", "other.newcomer"] {
        assert_eq!(mentions(&preview, path), mentions(&changed, path), "{path}: {preview:#?}\n{changed:#?}");
    }
}

pub fn the_preview_has_the_first_ten_changes_and_removals_first<S: Scheduler>() {
    let trial = start_observing::<S>();
    // By path, the additions would come before the removal.
    let added: Vec<String> = (0..12).map(|index| format!("other.added{index}")).collect();
    trial.cluster.delete(&trial.queue("team.ben"));
    trial.declare(&[("team.ann", "100%")]);
    trial.declare(&added.iter().map(|path| (path.as_str(), "0%")).collect::<Vec<_>>());
    eventually("all are counted", || {
        let count = trial.cluster.get(&trial.sub_cluster())["status"]["pendingChanges"]["count"].as_u64();
        equal(count >= Some(14), true)
    });
    let (preview, _) = trial.await_preview(|first| first.len() >= 10);
    assert_eq!(preview.len(), 10);

    let is_removal = |change: &String| change.starts_with("remove ") || change.starts_with("delete ");
    let (removals, rest) = preview.split_at(preview.iter().take_while(|change| is_removal(change)).count());
    assert!(mentions(removals, "team.ben"), "{preview:#?}");
    assert!(!rest.iter().any(is_removal), "{preview:#?}");
}

// Import changes nothing.

pub fn import_and_then_enforce_changes_nothing<S: Scheduler>() {
    let cluster = Cluster::lease();
    let mut scheduler = S::start(&cluster, "imported", Tap::default());
    cluster.apply(&scheduler.import("imported"));
    let before = scheduler.imported_settings();
    assert!(!before.is_empty());

    let _controller = Controller::start(&cluster);
    let path = sub_cluster_path("imported-main");
    let patch = format!("spec: {{mode: Enforce, {}}}", scheduler.sub_cluster_fields());
    cluster.patch(&path, &serde_saphyr::from_str(&patch).unwrap());
    cluster.await_reason(&path, "Enforced", "InSync");
    assert_eq!(scheduler.imported_settings(), before);
}

// Nothing is overcommitted.

#[track_caller]
fn assert_no_overcommit(trial: &Trial<impl Scheduler>) {
    let totals = trial.scheduler.totals();
    assert_eq!(totals.iter().max(), Some(&NODE_CPUS), "{totals:?}");
}

pub fn no_step_of_a_rollout_overcommits<S: Scheduler>() {
    let trial = Trial::<S>::start(Declared);
    // By name, the queue that grows comes first in one of these and last in the other.
    trial.declare(&[("other", "25%"), ("team", "50%")]);
    trial.await_guarantees(&[("other.giver", 16), ("other.taker", 16), ("team.ann", 32), ("team.ben", 32)]);
    trial.declare(&[("team", "25%"), ("other", "50%")]);
    trial.await_guarantees(&[("other.giver", 32), ("other.taker", 32), ("team.ann", 16), ("team.ben", 16)]);

    // One queue moves, one goes and one comes.
    trial.cluster.delete(&trial.queue("other.giver"));
    trial.cluster.patch(&trial.queue("team.ben"), &json!({"spec": {"parent": trial.object("other")}}));
    trial.declare(&[("team.newcomer", "50%")]);
    trial.await_guarantees(&[("other.ben", 32), ("team.newcomer", 16)]);
    trial.await_enforced("InSync");
    assert_no_overcommit(&trial);
}

// Nothing is evicted that nobody asked for.

pub fn work_outlasts_a_renamed_parent_a_lost_guarantee_and_a_restart<S: Scheduler>() {
    let mut trial = Trial::<S>::start(Declared);
    trial.scheduler.run_work("team.ann");
    let renamed = trial.object("renamed");
    let spec = format!("parent: {}, queueName: team, capacity: 25%", trial.object(""));
    trial.cluster.delete(&trial.queue("team"));
    trial.cluster.apply(&queue(&renamed, &spec));
    for (child, capacity) in [("team.ann", "0%"), ("team.ben", "100%")] {
        trial.cluster.patch(&trial.queue(child), &json!({"spec": {"parent": renamed, "capacity": capacity}}));
    }
    trial.restart_controller();
    trial.await_guarantees(&[("team.ann", 0), ("team.ben", if S::LENDS { 32 } else { 31 })]);
    trial.await_enforced(if S::LENDS { "InSync" } else { "Progressing" });
    assert!(trial.scheduler.still_runs_work("team.ann"));
}

// Faults stay local.

fn oversubscribe_team(trial: &Trial<impl Scheduler>) {
    trial.declare(&[("team.ann", "75%")]);
    trial.cluster.await_reason(&trial.queue("team"), "Ready", "Oversubscribed");
}

/// Nothing but the two leaves of `other` has changed, and no write has even touched `team` for a moment.
#[track_caller]
fn assert_only_other_changed(trial: &Trial<impl Scheduler>, before: &BTreeMap<String, Value>) {
    let mut changed = trial.changed_since(before);
    changed.retain(|key| !key.contains(".other.giver") && !key.contains(".other.taker"));
    assert_eq!(changed, NOTHING);
    let writes = trial.tap.take_passed();
    assert!(!mentions(&writes, "team"), "{writes:#?}");
    assert_no_overcommit(trial);
}

pub fn an_oversubscribed_subtree_stops_no_other<S: Scheduler>() {
    let trial = Trial::<S>::start(Declared);
    let before = trial.scheduler.settings();
    oversubscribe_team(&trial);
    trial.shift_capacity();
    trial.await_enforced("Held");
    assert_only_other_changed(&trial, &before);
}

pub fn a_detached_subtree_stops_no_other<S: Scheduler>() {
    let mut trial = Trial::<S>::start(Declared);
    trial.delete_team();
    trial.shift_capacity();
    trial.scheduler.add_node();
    trial.await_guarantees(&[("steady", 64), ("other.giver", 32), ("other.taker", 96)]);
    trial.await_enforced("Held");
}

// Status tells the truth.

pub fn in_sync_means_that_the_scheduler_has_the_figures<S: Scheduler>() {
    let trial = Trial::<S>::start(Declared);
    // The refusals keep the old figures in the scheduler until status has given up its old `InSync`.
    trial.tap.refuse_after(0);
    trial.cluster.patch(&trial.queue("steady"), &json!({"spec": {"maxCapacity": "50%"}}));
    trial.declare(&[("other.giver", "25%"), ("other.taker", "75%")]);
    trial.await_preview(|first| mentions(first, "other.taker"));
    assert_eq!(trial.enforced()["status"], "False");

    trial.tap.stop_refusing();
    trial.await_enforced("InSync");
    trial.has_guarantees(&[("steady", 32), ("other.giver", 16), ("other.taker", 48)]).unwrap();
    assert_eq!(trial.scheduler.max("steady"), Some(if S::LENDS { 64 } else { 32 }));
    let status = trial.cluster.get(&trial.sub_cluster())["status"].take();
    assert_eq!(status["pendingChanges"]["count"].as_u64().unwrap_or(0), 0, "{status}");
}

fn says_not_enforced(trial: &Trial<impl Scheduler>, path: &str) -> bool {
    let degraded = condition(&trial.cluster.get(&trial.queue(path)), "Degraded");
    degraded["status"] == "True" && degraded["reason"] == "NotEnforced"
}

#[track_caller]
fn await_not_enforced(trial: &Trial<impl Scheduler>, paths: &[&str], is_expected: bool) {
    for path in paths {
        eventually(&format!("NotEnforced is {is_expected} on {path}"), || {
            equal(says_not_enforced(trial, path), is_expected)
                .map_err(|_| trial.cluster.get(&trial.queue(path))["status"]["conditions"].to_string())
        });
    }
}

#[track_caller]
fn assert_the_rest_is_enforced(trial: &Trial<impl Scheduler>) {
    for path in ["", "steady", "other", "other.giver", "other.taker"] {
        assert!(!says_not_enforced(trial, path), "{} says NotEnforced", trial.object(path));
    }
}

pub fn the_top_of_a_held_subtree_says_not_enforced<S: Scheduler>() {
    let trial = Trial::<S>::start(Declared);
    oversubscribe_team(&trial);
    await_not_enforced(&trial, &["team"], true);
    assert_the_rest_is_enforced(&trial);

    trial.declare(&[("team.ann", "50%")]);
    await_not_enforced(&trial, &["team"], false);
}

pub fn the_children_of_a_deleted_parent_say_not_enforced<S: Scheduler>() {
    let trial = Trial::<S>::start(Declared);
    trial.delete_team();
    await_not_enforced(&trial, &["team.ann", "team.ben"], true);
    assert_the_rest_is_enforced(&trial);

    trial.restore_team();
    await_not_enforced(&trial, &["team", "team.ann", "team.ben"], false);
}

// Mistakes can be undone.

/// Each change elsewhere also shows that the enforcer has acted on the tree as it then was.
fn delete_and_restore<S: Scheduler>(children: Children) {
    let trial = Trial::<S>::start(children);
    let before = trial.scheduler.settings();
    trial.delete_team();
    trial.shift_capacity();
    assert_only_other_changed(&trial, &before);

    trial.restore_team();
    trial.declare(&[("other.taker", "50%"), ("other.giver", "50%")]);
    trial.await_guarantees(&[("other.giver", 32), ("other.taker", 32)]);
    trial.await_enforced("InSync");
    assert_only_other_changed(&trial, &before);
}

pub fn deleting_and_restoring_a_parent_of_declared_children_changes_nothing<S: Scheduler>() {
    delete_and_restore::<S>(Declared);
}

pub fn deleting_and_restoring_a_parent_of_auto_created_children_changes_nothing<S: Scheduler>() {
    delete_and_restore::<S>(AutoCreated);
}

// It survives faults.

/// Writes are refused until status has shown that, as a single failure might be over before the test looks.
fn fail_after<S: Scheduler>(writes: usize) {
    let trial = Trial::<S>::start(Declared);
    trial.tap.refuse_after(writes);
    // A new queue that takes from an old one needs several writes on every scheduler.
    trial.declare(&[("other.giver", "25%"), ("other.newcomer", "25%")]);
    let target = |write: &str| write.split(' ').take(2).collect::<Vec<_>>().join(" ");
    eventually("a write is refused", || equal(trial.tap.refused().is_empty(), false));
    within(RETRY_LIMIT, "status has the error, and a write is retried", || {
        let enforced = trial.enforced();
        let has_error = enforced["message"].as_str().is_some_and(|message| message.contains(INJECTED));
        // The first write may get another body, where one that passed has made room.
        let refused = trial.tap.refused();
        let is_one_repeated = BTreeSet::from_iter(&refused).len() < refused.len();
        let is_retried = is_one_repeated && refused[1..].iter().any(|it| target(it) == target(&refused[0]));
        let is_done = enforced["reason"] == "Refused" && has_error && is_retried;
        is_done.then_some(()).ok_or(format!("{refused:#?} were refused; {enforced}"))
    });

    trial.tap.stop_refusing();
    trial.await_enforced("InSync");
    trial.has_guarantees(&[("other.giver", 16), ("other.newcomer", 16)]).unwrap();
    assert_no_overcommit(&trial);
}

pub fn a_rollout_that_fails_at_once_says_why_and_is_retried<S: Scheduler>() {
    fail_after::<S>(0);
}

pub fn a_rollout_that_fails_halfway_says_why_and_is_retried<S: Scheduler>() {
    fail_after::<S>(1);
}

pub fn a_settled_tree_writes_nothing_even_after_a_restart<S: Scheduler>() {
    let mut trial = Trial::<S>::start(AutoCreated);
    trial.scheduler.run_work("steady");
    trial.restart_controller();
    trial.await_load(1);
    // A whole interval passes.
    trial.scheduler.run_work("other.giver");
    trial.await_load(2);
    // A new generation is answered only after the last poll has been compared.
    trial.edit_sub_cluster(json!({"lostAfter": "1h"}));
    trial.await_enforced("InSync");
    assert_eq!(trial.tap.take_passed(), NOTHING);
}

pub fn a_window_opens_and_closes_across_a_restart_and_a_change_of_leader<S: Scheduler>() {
    const CLOSED: [(&str, u64); 2] = [("other.giver", 32), ("other.taker", 32)];
    let mut trial = Trial::<S>::start(Children::Declared);
    trial.stop_controller();
    let cluster = &trial.cluster;
    let start = || {
        Controller::start_with(cluster, &cluster.kubeconfig(), &["--leader-elect", "--lease-duration", "6s"])
    };
    let await_leading =
        |it: &Controller| eventually("it leads", || equal(it.metric("apportion_leader "), Some(1.0)));
    let first = start();
    await_leading(&first);

    // The shortest window that a schedule can have, at a time of day in a zone that is 5:45 ahead.
    let opens = Timestamp::from_second((Timestamp::now().as_second() + 20) / 60 * 60 + 60).unwrap();
    let closes = opens + SignedDuration::from_mins(1);
    let schedule = (opens + SignedDuration::from_mins(345)).strftime("%M %H * * *").to_string();
    let window = json!({"name": "now", "schedule": schedule, "duration": "1m", "timeZone": "Asia/Kathmandu", "capacity": "75%"});
    let taker = trial.queue("other.taker");
    cluster.patch(&taker, &json!({"spec": {"overrides": [window]}}));
    cluster.await_status(&taker, "/nextChange", opens.to_string());
    let facts = cluster.dir().join("before.json");
    std::fs::write(&facts, cluster.facts()).unwrap();
    let await_prediction = |at: Timestamp| {
        let facts = facts.to_str().unwrap();
        let plan =
            apportion(&["plan", "-f", facts, "--facts", facts, "--at", &at.to_string(), "-o", "json"], "")
                .json();
        let mut predicted = statuses(plan["items"].as_array().unwrap());
        predicted.retain(|name, _| name.starts_with("Queue/"));
        eventually("the statuses are as predicted", || equal(&statuses(&cluster.list(QUEUES)), &predicted));
    };
    trial.has_guarantees(&CLOSED).unwrap();

    drop(first);
    let restarted = start();
    await_leading(&restarted);
    let standby = start();
    trial.await_guarantees(&[("other.giver", 16), ("other.taker", 48)]);
    assert!(Timestamp::now() >= opens);
    await_prediction(opens);
    assert_eq!(cluster.get(&taker)["status"]["activeOverrides"], json!(["now"]));

    drop(restarted);
    await_leading(&standby);
    trial.await_guarantees(&CLOSED);
    assert!(Timestamp::now() >= closes);
    await_prediction(closes);
    assert_eq!(cluster.get(&taker)["metadata"]["generation"], 2);
    assert!(trial.scheduler.totals().into_iter().all(|total| total <= NODE_CPUS));
}
