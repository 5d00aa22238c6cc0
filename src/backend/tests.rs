//! The driver against a scheduler that holds one number, on a clock that only the test moves.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep};

use super::*;
use crate::api::Queue;
use crate::engine::{self, Snapshot};
use crate::status::Enforcement;

const SECOND: Duration = Duration::from_secs(1);

type HttpError = fn(usize) -> anyhow::Result<usize>;
/// Turns something that forbids writing on or off.
type Ban = fn(&mut Bench, bool);

#[derive(Default)]
struct Scheduler {
    /// It should be the number of queues.
    value: usize,
    latency: Duration,
    write_latency: Duration,
    is_down: bool,
    /// Whether each look finds other load.
    is_busy: bool,
    /// What a write of the wanted value really does.
    fault: Option<HttpError>,
    looks: usize,
    writes: usize,
}

struct Fake {
    scheduler: Arc<Mutex<Scheduler>>,
    seen: usize,
}

impl Backend for Fake {
    async fn observe(&mut self, _: &SubCluster) -> anyhow::Result<Reading> {
        let latency = self.scheduler.lock().unwrap().latency;
        sleep(latency).await;
        let mut scheduler = self.scheduler.lock().unwrap();
        scheduler.looks += 1;
        anyhow::ensure!(!scheduler.is_down, "connection refused");
        self.seen = scheduler.value;
        let load = scheduler.is_busy.then(|| crate::api::Load {
            queue: "root".to_owned(),
            active_users: scheduler.looks.try_into().ok(),
            ..Default::default()
        });
        Ok(Reading { load: load.into_iter().collect(), ..Reading::default() })
    }

    fn compare(&self, target: &Target<'_>) -> Difference {
        let wanted = target.tree.nodes.len();
        let change = (self.seen != wanted).then(|| format!("{} to {wanted}", self.seen));
        Difference { changes: change.into_iter().collect(), ..Difference::default() }
    }

    async fn apply(&mut self, target: &Target<'_>, leadership: &Leadership) -> anyhow::Result<()> {
        leadership.check()?;
        let latency = self.scheduler.lock().unwrap().write_latency;
        sleep(latency).await;
        let mut scheduler = self.scheduler.lock().unwrap();
        scheduler.writes += 1;
        scheduler.value =
            scheduler.fault.map_or(Ok(target.tree.nodes.len()), |fault| fault(scheduler.value))?;
        Ok(())
    }
}

/// Plays the controller.
struct Bench {
    scheduler: Arc<Mutex<Scheduler>>,
    snapshot: Snapshot,
    object: watch::Sender<Arc<SubCluster>>,
    view: watch::Sender<View>,
    term: watch::Sender<Term>,
    news: mpsc::UnboundedReceiver<(String, News)>,
    report: Option<Enforcement>,
    /// For each Event, whether it was about drift.
    events: Vec<bool>,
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
        let view =
            View { plan: Arc::new(engine::plan(&snapshot)), edited_at: Instant::now(), is_stale: false };
        let (object, view, term) =
            (watch::Sender::new(east), watch::Sender::new(view), watch::Sender::new(Term::Always));
        let (sender, news) = mpsc::unbounded_channel();
        let link = Link {
            object: object.subscribe(),
            view: view.subscribe(),
            leadership: Leadership(term.subscribe()),
            news: sender,
        };
        tokio::spawn(driver::drive(Fake { scheduler: scheduler.clone(), seen: 0 }, link));
        let mut bench = Self {
            scheduler,
            snapshot,
            object,
            view,
            term,
            news,
            report: None,
            events: Vec::new(),
            readings: 0,
        };
        bench.run(5).await;
        assert_eq!(bench.state(), EnforcementState::InSync);
        bench
    }

    async fn run(&mut self, seconds: u32) {
        let end = Instant::now() + SECOND * seconds;
        while let Ok(Some((name, news))) = tokio::time::timeout_at(end, self.news.recv()).await {
            match news {
                News::Observed(observation) => {
                    self.readings += 1;
                    self.snapshot.observations.insert(name, observation);
                    self.view.send_modify(|view| view.plan = Arc::new(engine::plan(&self.snapshot)));
                }
                News::Enforcement(_, report) => self.report = Some(report),
                News::Applied { undid_drift, .. } => self.events.push(undid_drift),
            }
        }
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Snapshot)) {
        edit(&mut self.snapshot);
        self.object.send_replace(self.snapshot.sub_clusters[0].clone());
        let plan = Arc::new(engine::plan(&self.snapshot));
        self.view.send_modify(|view| (view.plan, view.edited_at) = (plan, Instant::now()));
    }

    fn add_queue(&mut self) {
        self.edit(|all| all.queues.push(queue(&format!("q{}", all.queues.len()), json!({"parent": "root"}))));
    }

    /// The plan changes and no spec does, as with another member's load.
    fn shift_plan(&mut self) {
        let edited_at = self.view.borrow().edited_at;
        self.add_queue();
        self.view.send_modify(|view| view.edited_at = edited_at);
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
        self.report.as_ref().unwrap().state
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
async fn a_change_by_hand_is_put_back_and_called_drift() {
    let mut bench = Bench::start().await;
    bench.scheduler().value = 7;
    bench.run(11).await;
    assert_eq!((bench.scheduler().value, bench.events.as_slice()), (1, &[true][..]));
}

#[tokio::test(start_paused = true)]
async fn writes_that_get_nowhere_are_reported_and_tried_ever_more_rarely() {
    let refuses = |_| anyhow::bail!("no way");
    let circles = |value| Ok(if value == 1 { 9 } else { 1 });
    let faults: [(HttpError, &str); 3] = [(refuses, "no way"), (Ok, "no effect"), (circles, "no effect")];
    for (fault, words) in faults {
        let mut bench = Bench::start().await;
        bench.scheduler().fault = Some(fault);
        bench.add_queue();
        bench.run(600).await;
        assert_eq!(bench.state(), EnforcementState::Refused);
        assert!(bench.report.as_ref().unwrap().message.contains(words));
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
        (|bench, is_on| bench.view.send_modify(|view| view.is_stale = is_on), EnforcementState::Held),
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
        let mut spec = json!(east("Enforce", false).spec);
        spec["interval"] = json!(interval);
        bench
            .edit(|all| Arc::make_mut(&mut all.sub_clusters[0]).spec = serde_json::from_value(spec).unwrap());
        bench.run(1).await;
        bench.scheduler().fault = Some(|value| Ok(value + 1));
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
async fn drift_that_keeps_coming_back_is_reported_and_put_back_ever_more_rarely() {
    let mut bench = Bench::start().await;
    for _ in 0..90 {
        bench.scheduler().value = 7;
        bench.run(10).await;
    }
    assert_eq!(bench.state(), EnforcementState::Refused);
    assert!(bench.report.as_ref().unwrap().message.contains("else keeps changing"));
    assert!((10..=14).contains(&bench.writes()), "{}", bench.writes());

    // Once it has stayed away, it is forgotten.
    bench.run(700).await;
    bench.scheduler().value = 7;
    bench.run(11).await;
    assert_eq!((bench.scheduler().value, bench.state()), (1, EnforcementState::InSync));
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
        let target = Target::new(&plan, "east").unwrap();
        assert_eq!(
            [false, true].map(|is_drained| target.retirement("root.old", is_drained)),
            [busy, drained]
        );
        assert_eq!(target.retirement("root.full.old.older", true), Retirement::Hold);
        assert_eq!(
            ["root", "root.full", "root.full.a"].map(|path| target.is_held(path)),
            [false, false, true]
        );
    }
}
