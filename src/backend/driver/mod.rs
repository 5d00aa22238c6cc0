//! The loop for one sub-cluster. [`phase`] decides what to do next, and this carries it out.
//!
//! One task does all the reading and writing in turn, so no two requests to a scheduler overlap.

mod channels;
mod gathering;
mod phase;
mod polls;
mod report;
mod retry;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

pub use channels::{DriverChannels, DriverEvent, LatestPlan};
pub use report::Report;

use super::metrics::{ErrorKind, Operation};
use super::{
    ApplyError, ApplyErrorKind, BackendMetrics, CapacitySource, Enforcer, Outcome, PollError, Polled,
};
use crate::api::{Kind, SubCluster, abridge};
use crate::engine::{Contact, Failure, Observation, Plan, Reading, SubClusterView};
use crate::formats::{Change, ChangeId, Diff, Managed};
use gathering::Gathering;
use phase::{Action, Event, Phase};
use polls::Polls;
use retry::RetryState;

/// Plans are compared with the scheduler at most this often.
const PACE: Duration = Duration::from_millis(200);
/// After an urgent change, the plan and the other watches get this long to catch up.
const CATCHING_UP: Duration = Duration::from_millis(500);
/// The longest wait for the plan that takes in a new observation.
const PLANNING: Duration = Duration::from_secs(2);

pub async fn drive<S: CapacitySource, E: Enforcer<S::Connection>>(
    source: S,
    enforcer: E,
    channels: &DriverChannels,
    metrics: &BackendMetrics,
) {
    let mut driver = Driver {
        name: channels.object().name().to_owned(),
        source,
        enforcer,
        channels: channels.clone(),
        metrics: metrics.clone(),
        phase: Phase::Suspended,
        polls: Polls::new(Instant::now()),
        gathering: Gathering::default(),
        retry: RetryState::default(),
        observation: Observation::default(),
        report: None,
        scheduler: None,
        was_leading: false,
        edited_at: None,
        in_sync_with: None,
        next_write: None,
        unverified: None,
    };
    let mut action = Action::Read;
    loop {
        action = match action {
            Action::Read => driver.read().await,
            Action::Compare => driver.compare().await,
            Action::Apply => driver.apply().await,
            Action::Wait { deadline } => driver.wait(deadline).await,
        };
    }
}

struct Driver<S: CapacitySource, E: Enforcer<S::Connection>> {
    name: String,
    source: S,
    enforcer: E,
    channels: DriverChannels,
    metrics: BackendMetrics,
    phase: Phase,
    polls: Polls,
    gathering: Gathering,
    retry: RetryState,
    /// These two are as last published.
    observation: Observation,
    report: Option<Report>,
    /// `None` after a read has failed.
    scheduler: Option<Scheduler<S::Connection, E::State>>,
    /// At the last comparison.
    was_leading: bool,
    /// The last edit that the phase has seen.
    edited_at: Option<Instant>,
    /// [`Diff::managed`] when nothing differed, until the next write. If that changes, somebody else changed it.
    in_sync_with: Option<Managed>,
    next_write: Option<(Write, E::Rollout)>,
    unverified: Option<Write>,
}

struct Scheduler<Connection, State> {
    connection: Connection,
    state: State,
}

struct Write {
    plan: Arc<Plan>,
    changes: Vec<Change>,
    undoes_drift: bool,
    outcome: Outcome,
    failed_objects: BTreeSet<String>,
}

impl Write {
    fn ids(&self) -> BTreeSet<ChangeId> {
        self.changes.iter().map(|change| change.id.clone()).collect()
    }
}

impl<S: CapacitySource, E: Enforcer<S::Connection>> Driver<S, E> {
    fn handle(&mut self, event: Event) -> Action {
        let (phase, action) = self.phase.next(event, Instant::now());
        self.phase = phase;
        action
    }

    async fn read(&mut self) -> Action {
        let object = self.channels.object();
        let started = Instant::now();
        let follows_write = matches!(self.phase, Phase::Verifying | Phase::BackingOff);
        let is_due = self.polls.begin(object.spec.interval(), follows_write, started);
        self.scheduler = None;
        let outcome = self.poll(&object, is_due).await;
        self.metrics.record(&self.name, Operation::Poll, started.elapsed());
        self.polls.rest(started.elapsed(), outcome.is_ok(), Instant::now());
        match outcome {
            Ok(Some(reading)) => {
                self.observe(Observation { reading: Some(Arc::new(reading)), failure: None }).await
            }
            Ok(None) => {}
            Err(PollError::Unreachable(error)) => {
                self.metrics.count_error(&self.name, ErrorKind::Unreachable);
                let since =
                    self.observation.failure.as_ref().map_or_else(jiff::Timestamp::now, |it| it.since);
                let failure = Some(Failure { since, cause: format!("{error:#}") });
                self.observe(Observation { reading: self.observation.reading.clone(), failure }).await;
            }
            Err(PollError::Postponed(error)) => {
                tracing::warn!(sub_cluster = self.name, cause = format!("{error:#}"), "a poll is postponed");
                self.metrics.count_error(&self.name, ErrorKind::Postponed);
                self.polls.postpone(object.spec.interval(), Instant::now());
            }
        }
        // After the wait for a plan, as another read would be followed by the same wait.
        self.polls.taken_in(Instant::now());
        Action::Compare
    }

    /// Returns a reading if one is due.
    async fn poll(&mut self, object: &SubCluster, is_due: bool) -> Result<Option<Reading>, PollError> {
        let Polled { capacity, identity, connection } = self.source.poll(object).await?;
        let state = self.enforcer.read(&connection).await?;
        self.scheduler = Some(Scheduler { connection, state: state.clone() });
        if !is_due {
            return Ok(None);
        }
        let plan = Arc::clone(&self.channels.plan.borrow().plan);
        // A standby follows the nodes exactly, so that it never takes over with a capacity of its own.
        let may_gather = self.was_leading && plan.view(&self.name).is_some_and(E::lends_growth);
        let divided = self.gathering.follow(&capacity, &identity, may_gather, Instant::now());
        let newer_capacity = Some(capacity).filter(|capacity| *capacity != divided);
        let name = self.name.clone();
        let load = compute(move || E::load(&state, plan.view(&name))).await;
        Ok(Some(Reading { capacity: divided, newer_capacity, load, identity }))
    }

    async fn observe(&mut self, observation: Observation) {
        match (&self.observation.failure, &observation.failure) {
            (None, Some(Failure { cause, .. })) => {
                tracing::warn!(sub_cluster = self.name, cause, "the sub-cluster does not answer")
            }
            (Some(_), None) => tracing::info!(sub_cluster = self.name, "the sub-cluster answers again"),
            _ => {}
        }
        if observation != self.observation {
            self.observation = observation.clone();
            self.channels.plan.mark_unchanged();
            self.channels.send(DriverEvent::Observed(observation));
            _ = timeout(PLANNING, self.channels.plan.changed()).await;
        }
    }

    async fn compare(&mut self) -> Action {
        // Taken first: however long comparing takes, reading again would not make the state any fresher.
        let reading = self.polls.freshness(Instant::now());
        let latest = self.channels.plan.borrow_and_update().clone();
        let object = Arc::clone(&self.channels.object.borrow_and_update());
        self.channels.leadership.0.mark_unchanged();
        self.was_leading = self.channels.leadership.is_valid();
        // A plan from an older spec may be meant for another cluster, or may not know of a pause.
        let is_current = |view: &SubClusterView<'_>| {
            view.object().spec == object.spec && view.object().is_paused() == object.is_paused()
        };
        let view = latest.plan.view(&self.name).filter(is_current).filter(|_| object.spec.has_scheduler());
        let Some(view) = view else { return self.handle(Event::Forbidden) };
        if self.observation.failure.is_some() {
            self.publish(Report::unreachable(view, self.report.as_ref()));
            return self.handle(Event::Forbidden);
        }
        if self.scheduler.is_some() && self.observation.reading.as_ref().is_some_and(|it| it.load.is_none()) {
            self.polls.repeat();
        }
        if view.sub_cluster().contact != Contact::Current {
            return self.handle(Event::Forbidden);
        }
        let Some((diff, rollout)) = self.diff(&latest.plan).await else {
            return self.handle(Event::Forbidden);
        };
        if let Some(write) = self.unverified.take() {
            self.verify(write, &latest.plan, &diff).await;
        }
        let edited_at = latest.edited_at.get(view.tree.name()).copied();
        if let Some(at) = edited_at.filter(|_| edited_at != self.edited_at) {
            self.edited_at = edited_at;
            self.handle(Event::Edited { at });
        }
        self.retry.review(&diff, Instant::now());
        let retry_at = self.retry.failure().map(|failure| failure.retry_at);
        let report = Report::new(view, latest.is_stale, &diff, &self.retry);
        let may_write = report.may_write;
        self.publish(report);

        if diff.changes.is_empty() {
            self.in_sync_with = diff.is_at_rest().then(|| diff.managed.clone());
        }
        let action = self.handle(match (may_write && self.was_leading, diff.changes.is_empty()) {
            (false, _) => Event::Forbidden,
            (true, true) => Event::NothingDiffers,
            (true, false) => Event::Differs { reading, retry_at },
        });
        if action == Action::Apply {
            let undoes_drift = self.in_sync_with.as_ref().is_some_and(|then| diff.undoes_drift_since(then));
            let write = Write {
                plan: latest.plan,
                changes: diff.changes,
                undoes_drift,
                outcome: Outcome::Finished,
                failed_objects: BTreeSet::new(),
            };
            self.next_write = Some((write, rollout));
        }
        action
    }

    async fn diff(&mut self, plan: &Arc<Plan>) -> Option<(Diff, E::Rollout)> {
        let state = self.scheduler.as_ref()?.state.clone();
        let plan = Arc::clone(plan);
        let name = self.name.clone();
        let started = Instant::now();
        let outcome = compute(move || Some(E::diff(&state, plan.view(&name)?))).await;
        self.metrics.record(&self.name, Operation::Diff, started.elapsed());
        outcome
    }

    /// Judges a write by what is left of its own plan. What only a later plan asks for is no step of it.
    async fn verify(&mut self, write: Write, latest: &Arc<Plan>, latest_diff: &Diff) {
        let remaining = if latest_diff.changes.is_empty() || Arc::ptr_eq(&write.plan, latest) {
            latest_diff.ids()
        } else {
            self.diff(&write.plan).await.map(|(diff, _)| diff.ids()).unwrap_or_default()
        };
        let written = write.ids();
        let is_missing = |change: &Change| {
            write.failed_objects.contains(&change.id.object)
                || write.outcome != Outcome::Finished && remaining.contains(&change.id)
        };
        let made: Vec<&Change> = write.changes.iter().filter(|change| !is_missing(change)).collect();
        if remaining != written && !made.is_empty() {
            self.channels
                .send(DriverEvent::Applied { changes: abridge(&made), undid_drift: write.undoes_drift });
        }
        self.handle(Event::Verified { is_complete: remaining.is_empty() });
        // One that ended early may have completed no change, which is no sign that it had no effect.
        match write.outcome {
            Outcome::Finished => self.retry.read_back(written, remaining, write.undoes_drift, Instant::now()),
            Outcome::EndedEarly { is_past_failure: true } => self.retry.progressed(),
            Outcome::EndedEarly { is_past_failure: false } => {}
        }
    }

    fn publish(&mut self, mut report: Report) {
        if let Some(last) = &self.report {
            report.keep_times(last);
        }
        if self.report.as_ref() != Some(&report) {
            self.channels.send(DriverEvent::Reported(self.report.insert(report).clone()));
        }
    }

    async fn apply(&mut self) -> Action {
        let (Some((mut write, rollout)), Some(scheduler)) = (self.next_write.take(), &self.scheduler) else {
            return Action::Read;
        };
        self.in_sync_with = None;
        let mut object = self.channels.object.clone();
        let forbids = |object: &Arc<SubCluster>| object.is_paused() || !object.spec.is_enforcing();
        let started = Instant::now();
        let hurry = CancellationToken::new();
        // Elsewhere growth changes every figure, so each rollout would start again from the top.
        let lends_growth = write.plan.view(&self.name).is_some_and(E::lends_growth);
        let growth = async {
            if lends_growth {
                self.source.growth(self.gathering.latest()).await;
                hurry.cancel();
            }
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            true = async { object.wait_for(forbids).await.is_ok() } => return Action::Read,
            outcome = self.enforcer.apply(&scheduler.connection, rollout, &self.channels.leadership, &hurry) => outcome,
            never = growth => never,
        };
        if hurry.is_cancelled() || matches!(outcome, Ok(Outcome::EndedEarly { .. })) {
            self.polls.repeat_for_write();
        }
        self.metrics.record(&self.name, Operation::Write, started.elapsed());
        match outcome {
            // Losing the Lease is no fault of the scheduler's.
            Err(_) if !self.channels.leadership.is_valid() => Action::Read,
            Err(error) if error.kind != ApplyErrorKind::Isolated => {
                self.record(&error);
                self.retry.failed(error, write.ids(), started.elapsed(), Instant::now());
                self.handle(Event::Failed)
            }
            outcome => {
                match outcome {
                    Ok(outcome) => write.outcome = outcome,
                    Err(error) => {
                        self.record(&error);
                        write.failed_objects.extend(error.objects);
                    }
                }
                self.unverified = Some(write);
                self.handle(Event::Applied)
            }
        }
    }

    fn record(&self, error: &ApplyError) {
        tracing::warn!(sub_cluster = self.name, kind = ?error.kind, cause = error.message, "a rollout failed");
        let kind = match error.kind {
            ApplyErrorKind::Transient => ErrorKind::Transient,
            ApplyErrorKind::Rejected => ErrorKind::Rejected,
            ApplyErrorKind::PartlyApplied | ApplyErrorKind::Isolated => ErrorKind::PartlyApplied,
        };
        self.metrics.count_error(&self.name, kind);
    }

    async fn wait(&mut self, deadline: Option<Instant>) -> Action {
        // The spec is read each time, so that a shorter interval takes effect at once.
        let next_poll = |driver: &Self| driver.polls.next(driver.channels.object().spec.interval());
        // After a failed read, the polls keep their own pace.
        let divide_at = self.gathering.due_at().filter(|_| self.scheduler.is_some());
        let wake = deadline.into_iter().chain(divide_at).fold(next_poll(self), Instant::min);
        let was_leading = self.was_leading;
        let urgent_change = async {
            sleep_until(self.polls.rested_at()).await;
            self.enforcer.urgent_change().await;
        };
        let growth = async {
            sleep_until(self.polls.rested_at()).await;
            self.source.growth(self.gathering.latest()).await;
        };
        let mut is_urgent = false;
        let mut has_grown = false;
        tokio::select! {
            () = sleep_until(wake) => {}
            () = urgent_change, if self.scheduler.is_some() => is_urgent = true,
            () = growth, if self.scheduler.is_some() => has_grown = true,
            Ok(()) = self.channels.plan.changed() => sleep(PACE).await,
            Ok(()) = self.channels.object.changed() => sleep(PACE).await,
            Ok(()) = self.channels.leadership.0.changed(), if !was_leading => {}
        }
        if has_grown || divide_at.is_some_and(|at| at <= Instant::now()) {
            self.polls.repeat_for_write();
            return Action::Read;
        }
        if is_urgent {
            sleep(CATCHING_UP).await;
            self.polls.bring_forward();
        }
        if is_urgent || Instant::now() >= next_poll(self) { Action::Read } else { Action::Compare }
    }
}

/// Keeps long computations off the threads that other drivers and their watches need. A panic is passed on.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down.
        Err(Err(_)) => std::future::pending().await,
    }
}
