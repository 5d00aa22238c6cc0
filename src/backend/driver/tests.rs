//! The driver against a scheduler that holds one number, on a clock that only the test moves.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use prometheus_client::registry::Registry;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep};

use super::*;
use crate::api::{EnforcementState, Load, Queue};
use crate::backend::{ApplyError, Leadership, Outcome, Term, supervisor};
use crate::engine::{self, Capacity, Identity, Retirement, Snapshot};
use crate::formats::{Change, Remarks};

const SECOND: Duration = Duration::from_secs(1);

/// What a write of the wanted value does to the present one.
type Fault = fn(&mut usize, usize) -> Result<(), ApplyErrorKind>;
/// Turns something that forbids writing on or off.
type Ban = fn(&mut Bench, bool);

#[derive(Clone, Default)]
struct Scheduler {
    /// It should be the number of queues.
    value: usize,
    /// Whether it takes one step of 1 at a time.
    is_stepwise: bool,
    latency: Duration,
    write_latency: Duration,
    is_down: bool,
    is_own_server_down: bool,
    has_bug: bool,
    is_blocked: bool,
    /// Whether each look finds other load.
    is_busy: bool,
    fault: Option<Fault>,
    /// Whether a second object differs. It is written last.
    has_late_change: bool,
    /// How each rollout ends, if it ends before its last write.
    early_end: Option<Outcome>,
    looks: usize,
    writes: usize,
}

struct Fake(Arc<Mutex<Scheduler>>);

impl CapacitySource for Fake {
    type Connection = ();

    async fn poll(&mut self, _: &SubCluster) -> Result<Polled<()>, PollError> {
        let latency = self.0.lock().unwrap().latency;
        sleep(latency).await;
        let mut scheduler = self.0.lock().unwrap();
        scheduler.looks += 1;
        match (scheduler.is_down, scheduler.is_own_server_down) {
            (_, true) => Err(PollError::Postponed(anyhow::anyhow!("no Secret"))),
            (true, _) => Err(PollError::Unreachable(anyhow::anyhow!("connection refused"))),
            _ => Ok(Polled { capacity: Capacity::new(), identity: Identity::Unknown, connection: () }),
        }
    }
}

impl Enforcer<()> for Fake {
    type State = Scheduler;
    type Rollout = usize;

    async fn read(&mut self, (): &()) -> Result<Scheduler, PollError> {
        Ok(self.0.lock().unwrap().clone())
    }

    fn load(state: &Scheduler, view: Option<SubClusterView<'_>>) -> Option<Vec<Load>> {
        let load =
            Load { queue: "root".to_owned(), active_users: state.looks.try_into().ok(), ..Load::default() };
        view.map(|_| Vec::from_iter(state.is_busy.then_some(load)))
    }

    fn diff(state: &Scheduler, view: SubClusterView<'_>) -> (Diff, usize) {
        assert!(!state.has_bug, "an injected bug");
        if state.is_blocked {
            let mut remarks = Remarks::default();
            remarks.conflict(true, "blocked".to_owned());
            return (Diff::new(Vec::new(), 0, remarks), 0);
        }
        let queues = view.tree.nodes.len();
        let wanted = if state.is_stepwise { queues.min(state.value + 1) } else { queues };
        let change = (state.value != wanted)
            .then(|| Change::new("value".to_owned(), Some(&wanted), "set it".to_owned()));
        let late_change = state
            .has_late_change
            .then(|| Change::new("late".to_owned(), Some(&0), "set the rest".to_owned()));
        let changes = change.into_iter().chain(late_change).collect();
        (Diff::new(changes, state.value as u64, Remarks::default()), wanted)
    }

    async fn apply(
        &mut self,
        (): &(),
        wanted: usize,
        leadership: &Leadership,
        _: &CancellationToken,
    ) -> Result<Outcome, ApplyError> {
        assert!(leadership.is_valid());
        let latency = self.0.lock().unwrap().write_latency;
        sleep(latency).await;
        let mut scheduler = self.0.lock().unwrap();
        scheduler.writes += 1;
        if let Some(end) = scheduler.early_end {
            scheduler.value = wanted;
            return Ok(end);
        }
        let fault = scheduler.fault.unwrap_or(|value, wanted| {
            *value = wanted;
            Ok(())
        });
        fault(&mut scheduler.value, wanted).map_err(|kind| ApplyError::new(kind, "no way".to_owned()))?;
        scheduler.has_late_change = false;
        Ok(Outcome::Finished)
    }
}

/// Plays the controller.
struct Bench {
    scheduler: Arc<Mutex<Scheduler>>,
    snapshot: Snapshot,
    object: watch::Sender<Arc<SubCluster>>,
    latest: watch::Sender<LatestPlan>,
    term: watch::Sender<Term>,
    receiver: mpsc::UnboundedReceiver<(String, DriverEvent)>,
    registry: Registry,
    report: Option<Report>,
    /// For each Event, whether it was about drift.
    events: Vec<bool>,
    /// The changes that the Events have named.
    applied: Vec<String>,
    readings: usize,
}

fn queue(name: &str, spec: Value) -> Arc<Queue> {
    Arc::new(Queue::new(name, serde_json::from_value(spec).unwrap()))
}

fn east(mode: &str, prune: bool) -> Arc<SubCluster> {
    let spec = json!({"root": "root", "yarn": {"urls": ["http://rm"]}, "mode": mode, "prune": prune, "interval": "10s"});
    Arc::new(SubCluster::new("east", serde_json::from_value(spec).unwrap()))
}

impl Bench {
    /// In agreement, with one queue.
    async fn start() -> Self {
        let scheduler = Arc::new(Mutex::new(Scheduler { value: 1, ..Scheduler::default() }));
        let east = east("Enforce", false);
        let snapshot = Snapshot {
            queues: vec![queue("root", json!({}))],
            sub_clusters: vec![east.clone()],
            ..Snapshot::default()
        };
        let (events, receiver) = mpsc::unbounded_channel();
        let mut bench = Self {
            scheduler: scheduler.clone(),
            snapshot,
            object: watch::Sender::new(east),
            latest: watch::Sender::new(LatestPlan { is_stale: false, ..LatestPlan::default() }),
            term: watch::Sender::new(Term::Always),
            receiver,
            registry: Registry::default(),
            report: None,
            events: Vec::new(),
            applied: Vec::new(),
            readings: 0,
        };
        bench.edit(|_| {});
        let channels = DriverChannels {
            object: bench.object.subscribe(),
            plan: bench.latest.subscribe(),
            leadership: Leadership(bench.term.subscribe()),
            events,
        };
        let metrics = BackendMetrics::new(&mut bench.registry);
        tokio::spawn(async move {
            let attempt = || drive(Fake(scheduler.clone()), Fake(scheduler.clone()), &channels, &metrics);
            supervisor::keep_running("driver", &metrics, attempt, || channels.report_failure()).await;
        });
        bench.run(5).await;
        assert_eq!(bench.state(), EnforcementState::InSync);
        bench
    }

    async fn run(&mut self, seconds: u32) {
        let end = Instant::now() + SECOND * seconds;
        while let Ok(Some((name, event))) = tokio::time::timeout_at(end, self.receiver.recv()).await {
            match event {
                DriverEvent::Observed(observation) => {
                    self.readings += 1;
                    self.snapshot.observations.insert(name, observation);
                    self.plan();
                }
                DriverEvent::Reported(report) => self.report = Some(report),
                DriverEvent::Applied { changes, undid_drift } => {
                    self.events.push(undid_drift);
                    self.applied.push(changes);
                }
            }
        }
    }

    fn plan(&self) {
        self.latest.send_modify(|latest| latest.plan = Arc::new(engine::plan(&self.snapshot)));
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Snapshot)) {
        edit(&mut self.snapshot);
        self.object.send_replace(self.snapshot.sub_clusters[0].clone());
        self.plan();
        self.latest
            .send_modify(|latest| latest.edited_at = Arc::new([("root".to_owned(), Instant::now())].into()));
    }

    fn set_interval(&mut self, interval: &str) {
        let mut spec = json!(east("Enforce", false).spec);
        spec["interval"] = json!(interval);
        self.edit(|all| Arc::make_mut(&mut all.sub_clusters[0]).spec = serde_json::from_value(spec).unwrap());
    }

    fn message(&self) -> &str {
        &self.report.as_ref().unwrap().enforcement.message
    }

    fn has_metric(&self, line: &str) -> bool {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).unwrap();
        text.lines().any(|other| other == line)
    }

    fn add_queue(&mut self) {
        self.edit(|all| all.queues.push(queue(&format!("q{}", all.queues.len()), json!({"parent": "root"}))));
    }

    /// The plan changes and no spec does, as with another sub-cluster's load.
    fn shift_plan(&mut self) {
        let edited_at = self.latest.borrow().edited_at.clone();
        self.add_queue();
        self.latest.send_modify(|latest| latest.edited_at = edited_at);
    }

    fn pause(&mut self, is_on: bool) {
        let annotations = is_on.then(|| [(crate::api::PAUSED_KEY.to_owned(), "true".to_owned())].into());
        self.edit(|all| Arc::make_mut(&mut all.sub_clusters[0]).metadata.annotations = annotations);
    }

    fn only_observe(&mut self, is_on: bool) {
        self.edit(|all| all.sub_clusters[0] = east(if is_on { "Observe" } else { "Enforce" }, false));
    }

    fn scheduler(&self) -> MutexGuard<'_, Scheduler> {
        self.scheduler.lock().unwrap()
    }

    fn writes(&self) -> usize {
        self.scheduler().writes
    }

    fn state(&self) -> EnforcementState {
        self.report.as_ref().unwrap().enforcement.state
    }
}

#[tokio::test(start_paused = true)]
async fn a_burst_of_edits_is_one_write_and_then_there_is_none() {
    let mut bench = Bench::start().await;
    for _ in 0..5 {
        bench.add_queue();
        bench.run(1).await;
    }
    assert_eq!((bench.writes(), bench.state()), (0, EnforcementState::Progressing));
    bench.run(600).await;
    assert_eq!((bench.writes(), bench.state()), (1, EnforcementState::InSync));
    assert_eq!(bench.events, [false]);
}

#[tokio::test(start_paused = true)]
async fn edits_without_end_delay_a_write_only_so_long() {
    let mut bench = Bench::start().await;
    for _ in 0..25 {
        bench.add_queue();
        bench.run(1).await;
    }
    assert_eq!(bench.writes(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_change_by_hand_is_reverted_and_called_drift() {
    let mut bench = Bench::start().await;
    bench.scheduler().value = 7;
    bench.run(11).await;
    assert_eq!((bench.scheduler().value, bench.events.as_slice()), (1, &[true][..]));
}

#[tokio::test(start_paused = true)]
async fn writes_that_get_nowhere_are_reported_and_back_off() {
    let circles: Fault = |value, _| {
        *value = if *value == 1 { 9 } else { 1 };
        Ok(())
    };
    let faults: [(Fault, &str); 3] = [
        (|_, _| Err(ApplyErrorKind::Rejected), "no way"),
        (|_, _| Ok(()), "no effect"),
        (circles, "no effect"),
    ];
    for (fault, words) in faults {
        let mut bench = Bench::start().await;
        bench.scheduler().fault = Some(fault);
        bench.add_queue();
        bench.run(600).await;
        assert_eq!(bench.state(), EnforcementState::Refused);
        assert!(bench.message().contains(words));
        assert!((5..=12).contains(&bench.writes()), "{}", bench.writes());

        bench.scheduler().fault = None;
        bench.add_queue();
        bench.run(3).await;
        assert_eq!(bench.state(), EnforcementState::InSync);
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_written_while_anything_forbids_it() {
    let bans: [(Ban, EnforcementState); 5] = [
        (Bench::pause, EnforcementState::Held),
        (|bench, is_on| bench.latest.send_modify(|latest| latest.is_stale = is_on), EnforcementState::Held),
        (|bench, is_on| bench.scheduler().is_down = is_on, EnforcementState::Unreachable),
        (Bench::only_observe, EnforcementState::Observing),
        (
            |bench, is_on| {
                _ = bench.term.send_replace(if is_on { Term::Until(Instant::now()) } else { Term::Always })
            },
            EnforcementState::Progressing,
        ),
    ];
    for (ban, state) in bans {
        let mut bench = Bench::start().await;
        ban(&mut bench, true);
        bench.add_queue();
        bench.run(60).await;
        assert_eq!((bench.writes(), bench.state()), (0, state));
        ban(&mut bench, false);
        bench.run(15).await;
        assert_eq!((bench.writes(), bench.state()), (1, EnforcementState::InSync));
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_from_an_older_spec_is_not_enforced() {
    let mut bench = Bench::start().await;
    bench.add_queue();
    bench.object.send_replace(east("Observe", false));
    bench.run(60).await;
    assert_eq!(bench.writes(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_slow_scheduler_is_asked_less_often_and_still_obeys() {
    let mut bench = Bench::start().await;
    bench.run(100).await;
    assert_eq!(bench.scheduler().looks, 11);
    *bench.scheduler() = Scheduler { value: 1, latency: SECOND * 20, ..Scheduler::default() };
    bench.run(1000).await;
    assert_eq!(bench.scheduler().looks, 10);
    bench.add_queue();
    bench.run(70).await;
    assert_eq!((bench.writes(), bench.state()), (1, EnforcementState::InSync));
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_never_rests_leaves_a_slow_scheduler_heard_and_rested() {
    for write_latency in [SECOND, SECOND * 30] {
        let mut bench = Bench::start().await;
        *bench.scheduler() =
            Scheduler { value: 1, latency: SECOND * 5, write_latency, is_busy: true, ..Scheduler::default() };
        let before = bench.readings;
        for _ in 0..300 {
            bench.shift_plan();
            bench.run(1).await;
        }
        // A round is a look, a write, a look and a rest of 20 seconds.
        let rounds = (300 / (30 + write_latency.as_secs())) as usize;
        assert!(bench.writes().abs_diff(rounds) <= 1, "{} writes in {rounds} rounds", bench.writes());
        assert!(bench.readings - before >= rounds, "{} readings", bench.readings - before);
    }
}

#[tokio::test(start_paused = true)]
async fn readings_are_published_while_edits_keep_a_slow_scheduler_busy() {
    let mut bench = Bench::start().await;
    *bench.scheduler() = Scheduler { value: 1, latency: SECOND * 5, is_busy: true, ..Scheduler::default() };
    for _ in 0..300 {
        bench.add_queue();
        bench.run(1).await;
    }
    assert!(bench.readings >= 10 && bench.writes() >= 5, "{} and {}", bench.readings, bench.writes());
}

#[tokio::test(start_paused = true)]
async fn a_change_without_an_edit_waits_for_a_poll_but_not_for_ever_and_its_steps_do_not() {
    for (interval, seconds) in [("10s", 3), ("1h", 300)] {
        let mut bench = Bench::start().await;
        bench.set_interval(interval);
        bench.run(1).await;
        bench.scheduler().is_stepwise = true;
        (0..3).for_each(|_| bench.shift_plan());
        bench.run(3).await;
        assert_eq!(bench.writes(), 0);
        bench.run(seconds).await;
        assert_eq!((bench.writes(), bench.state()), (3, EnforcementState::InSync));
    }
}

#[tokio::test(start_paused = true)]
async fn a_pause_or_leaving_enforce_stops_a_write_in_progress() {
    for ban in [Bench::pause, Bench::only_observe] {
        let mut bench = Bench::start().await;
        bench.scheduler().write_latency = SECOND * 30;
        bench.add_queue();
        bench.run(10).await;
        ban(&mut bench, true);
        bench.run(60).await;
        assert_eq!(bench.writes(), 0);
        ban(&mut bench, false);
        bench.run(35).await;
        assert_eq!((bench.writes(), bench.state()), (1, EnforcementState::InSync));
    }
}

#[tokio::test(start_paused = true)]
async fn drift_that_keeps_coming_back_is_reported_and_reverted_with_back_off() {
    let mut bench = Bench::start().await;
    for _ in 0..90 {
        bench.scheduler().value = 7;
        bench.run(10).await;
    }
    assert_eq!(bench.state(), EnforcementState::Refused);
    assert!(bench.message().contains("else keeps changing"));
    assert!((10..=14).contains(&bench.writes()), "{}", bench.writes());

    // Once it has stayed away, it is forgotten.
    bench.run(700).await;
    bench.scheduler().value = 7;
    bench.run(11).await;
    assert_eq!((bench.scheduler().value, bench.state()), (1, EnforcementState::InSync));
}

#[tokio::test(start_paused = true)]
async fn a_rollout_that_fails_halfway_shows_its_error_and_goes_on_within_seconds() {
    let halfway: Fault = |value, wanted| {
        *value = wanted;
        Err(ApplyErrorKind::PartlyApplied)
    };
    for fault in [halfway, |_, _| Err(ApplyErrorKind::Transient)] {
        let mut bench = Bench::start().await;
        bench.set_interval("5m");
        *bench.scheduler() =
            Scheduler { value: 1, is_stepwise: true, fault: Some(fault), ..Scheduler::default() };
        (0..100).for_each(|_| bench.add_queue());
        bench.run(120).await;
        assert_eq!((bench.state(), bench.message()), (EnforcementState::Refused, "no way"));
        assert_eq!(bench.report.as_ref().unwrap().unenforced[0].path, "root");
        assert!((13..=16).contains(&bench.writes()), "{}", bench.writes());
        bench.scheduler().fault = None;
        bench.run(11).await;
        assert_eq!(bench.state(), EnforcementState::InSync);
        assert_eq!(bench.report.as_ref().unwrap().unenforced, []);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_stands_until_a_rollout_gets_past_it() {
    for (is_past_failure, state) in
        [(false, EnforcementState::Refused), (true, EnforcementState::Progressing)]
    {
        let mut bench = Bench::start().await;
        *bench.scheduler() = Scheduler {
            value: 1,
            write_latency: SECOND,
            fault: Some(|_, _| Err(ApplyErrorKind::Transient)),
            has_late_change: true,
            ..Scheduler::default()
        };
        bench.run(60).await;
        assert_eq!(bench.state(), EnforcementState::Refused);
        let failed_writes = bench.writes();
        bench.scheduler().early_end = Some(Outcome::EndedEarly { is_past_failure });
        bench.run(30).await;
        assert!(bench.writes() > failed_writes);
        assert_eq!(bench.state(), state);
        *bench.scheduler() = Scheduler { value: 1, has_late_change: true, ..Scheduler::default() };
        bench.run(5).await;
        assert_eq!(bench.state(), EnforcementState::InSync);
    }
}

#[tokio::test(start_paused = true)]
async fn the_event_of_a_rollout_that_ends_early_names_only_what_was_written() {
    let mut bench = Bench::start().await;
    *bench.scheduler() = Scheduler {
        value: 1,
        write_latency: SECOND,
        has_late_change: true,
        early_end: Some(Outcome::EndedEarly { is_past_failure: true }),
        ..Scheduler::default()
    };
    bench.add_queue();
    bench.run(30).await;
    assert_eq!(bench.state(), EnforcementState::Progressing);
    assert_eq!(bench.applied, ["set it"]);
    bench.scheduler().early_end = None;
    bench.run(5).await;
    assert_eq!(bench.applied, ["set it", "set the rest"]);
}

#[tokio::test(start_paused = true)]
async fn a_commit_is_debounced_however_long_other_changes_have_waited() {
    let awaiting_a_poll = |bench: &mut Bench| bench.shift_plan();
    let refused = |bench: &mut Bench| {
        bench.scheduler().fault = Some(|_, _| Err(ApplyErrorKind::Rejected));
        bench.add_queue();
    };
    for pending in [awaiting_a_poll, refused] {
        let mut bench = Bench::start().await;
        bench.set_interval("5m");
        bench.run(5).await;
        pending(&mut bench);
        bench.run(100).await;
        let before = bench.writes();
        bench.scheduler().fault = None;
        for _ in 0..5 {
            bench.add_queue();
            bench.run(1).await;
        }
        assert_eq!(bench.writes(), before);
        bench.run(2).await;
        assert_eq!((bench.writes(), bench.state()), (before + 1, EnforcementState::InSync));
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_of_the_controllers_own_server_is_not_the_sub_clusters() {
    let mut bench = Bench::start().await;
    bench.set_interval("5m");
    bench.scheduler().is_own_server_down = true;
    bench.add_queue();
    bench.run(600).await;
    assert_eq!((&bench.snapshot.observations["east"].failure, bench.writes()), (&None, 0));
    bench.scheduler().is_own_server_down = false;
    bench.run(6).await;
    assert_eq!((bench.writes(), bench.state()), (1, EnforcementState::InSync));
}

#[tokio::test(start_paused = true)]
async fn load_is_unknown_without_a_tree_and_is_read_as_soon_as_there_is_one() {
    let mut bench = Bench::start().await;
    let load = |bench: &Bench| {
        bench.snapshot.observations["east"].reading.as_ref().unwrap().load.as_ref().map(Vec::len)
    };
    bench.scheduler().is_busy = true;
    bench.edit(|all| all.queues.clear());
    bench.run(6).await;
    assert_eq!(load(&bench), None);
    bench.edit(|all| all.queues.push(queue("root", json!({}))));
    bench.run(1).await;
    assert_eq!(load(&bench), Some(1));
}

#[tokio::test(start_paused = true)]
async fn a_driver_that_dies_says_so_is_counted_and_restarts() {
    let mut bench = Bench::start().await;
    bench.scheduler().has_bug = true;
    bench.run(10).await;
    assert!(bench.state() == EnforcementState::Held && bench.message().contains("driver failed"));
    assert!(!bench.has_metric(r#"task_failures_total{task="driver"} 0"#));
    bench.scheduler().has_bug = false;
    bench.add_queue();
    bench.run(20).await;
    assert_eq!((bench.writes(), bench.state()), (1, EnforcementState::InSync));
    assert!(bench.has_metric(r#"backend_writes_total{sub_cluster="east"} 1"#));
}

#[tokio::test(start_paused = true)]
async fn the_first_write_after_a_blocker_is_no_drift() {
    let mut bench = Bench::start().await;
    bench.scheduler().is_blocked = true;
    bench.add_queue();
    bench.run(30).await;
    bench.scheduler().is_blocked = false;
    bench.run(11).await;
    assert_eq!(bench.events, [false]);
}

#[tokio::test(start_paused = true)]
async fn a_tree_stays_unenforced_while_each_new_plan_is_rejected_in_turn() {
    let mut bench = Bench::start().await;
    bench.scheduler().fault = Some(|_, _| Err(ApplyErrorKind::Rejected));
    bench.add_queue();
    bench.run(5).await;
    let unenforced = bench.report.as_ref().unwrap().unenforced.clone();
    assert_eq!(unenforced.len(), 1);
    for _ in 0..20 {
        bench.shift_plan();
        bench.run(3).await;
        assert_eq!(bench.report.as_ref().unwrap().unenforced, unenforced);
    }
}

#[test]
fn leftovers_retire_step_by_step_unless_their_family_is_held() {
    let queues = vec![
        queue("root", json!({})),
        queue("full", json!({"parent": "root"})),
        queue("a", json!({"parent": "full", "capacity": "80%"})),
        queue("b", json!({"parent": "full", "capacity": "80%"})),
    ];
    for (prune, busy, drained) in
        [(false, Retirement::Keep, Retirement::Keep), (true, Retirement::Drain, Retirement::Remove)]
    {
        let snapshot = Snapshot {
            queues: queues.clone(),
            sub_clusters: vec![east("Enforce", prune)],
            ..Snapshot::default()
        };
        let plan = engine::plan(&snapshot);
        let view = plan.view("east").unwrap();
        assert_eq!([false, true].map(|is_drained| view.retirement("root.old", is_drained)), [busy, drained]);
        assert_eq!(view.retirement("root.full.old.older", true), Retirement::Hold);
        assert_eq!(["root", "root.full", "root.full.a"].map(|path| view.is_held(path)), [false, false, true]);
    }
}
