//! The loop for one sub-cluster: when to look, when to write, and what to report.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::setbacks::{LONGEST_RETRY, Setbacks};
use super::verdict::Verdict;
use super::{Backend, Difference, Link, News, Target, View};
use crate::api::{Kind, Mode, SubCluster};
use crate::engine::{Contact, Failure, Observation, Plan};
use crate::status::{Enforcement, EnforcementState};

/// Writes wait until no spec has changed for this long, since GitOps applies one commit as many writes.
const QUIET: Duration = Duration::from_secs(2);
/// They never wait longer than this.
const LONGEST_DELAY: Duration = Duration::from_secs(20);
/// A write is based on an observation no older than this.
const FRESH: Duration = Duration::from_secs(2);
/// Plans are compared with the scheduler at most this often.
const PACE: Duration = Duration::from_millis(200);
/// A slow scheduler rests this many times as long as it took to answer.
const REST: u32 = 4;
/// One task does all the looking and writing in turn, so no two requests to a scheduler overlap.
pub async fn drive(backend: impl Backend, link: Link) {
    let (now, setbacks) = (Instant::now(), Setbacks::new(link.object.borrow().name()));
    let mut driver = Driver {
        backend,
        link,
        observation: Observation::default(),
        polled_at: None,
        observed_at: now,
        rested_at: now,
        has_written: false,
        is_poll: false,
        served_edit: None,
        is_midway: false,
        report: None,
        wanted_since: None,
        unconfirmed: None,
        setbacks,
        agreed: None,
    };
    loop {
        driver.observe().await;
        while !driver.act().await {}
    }
}

struct Driver<B> {
    backend: B,
    link: Link,
    /// As last published.
    observation: Observation,
    /// When the last observation that counted for the interval began.
    polled_at: Option<Instant>,
    /// When the last observation of any kind ended, and was taken in.
    observed_at: Instant,
    /// No observation is due before this.
    rested_at: Instant,
    /// Since the last observation.
    has_written: bool,
    /// Whether the last observation came in its own time, and not for the sake of a write.
    is_poll: bool,
    /// The last edit that has had its write, or needed none.
    served_edit: Option<Instant>,
    /// Whether the last write was one step of several.
    is_midway: bool,
    report: Option<(Option<i64>, Enforcement)>,
    /// Since when there have been changes to make.
    wanted_since: Option<Instant>,
    /// The last write, until it has been read back.
    unconfirmed: Option<Write>,
    setbacks: Setbacks,
    /// The last plan that the scheduler matched. If it stops matching that, somebody changed it by hand.
    agreed: Option<Arc<Plan>>,
}

struct Write {
    plan: Arc<Plan>,
    changes: Vec<String>,
    undid_drift: bool,
}

impl<B: Backend> Driver<B> {
    fn object(&self) -> Arc<SubCluster> {
        Arc::clone(&self.link.object.borrow())
    }

    fn send(&self, news: News) {
        // Fails only while the controller shuts down.
        _ = self.link.news.send((self.object().name().to_owned(), news));
    }

    /// It reads the spec, so a shorter interval takes effect at once.
    fn next_poll(&self) -> Instant {
        let interval = self.object().spec.interval();
        self.polled_at.map_or(self.rested_at, |polled_at| self.rested_at.max(polled_at + interval))
    }

    /// A look before or after a write is published only once the interval has passed.
    async fn observe(&mut self) {
        let (object, started) = (self.object(), Instant::now());
        let is_due = self.polled_at.is_none_or(|polled_at| started >= polled_at + object.spec.interval());
        self.is_poll = !std::mem::take(&mut self.has_written) && started >= self.next_poll();
        let outcome = self.backend.observe(&object).await;
        self.observed_at = Instant::now();
        // A failure took as long as its time limit, which says little of what the scheduler spent.
        let rest = started.elapsed() * if outcome.is_ok() { REST } else { 1 };
        self.rested_at = self.rested_at.max(self.observed_at + rest.min(LONGEST_RETRY));
        if is_due {
            self.polled_at = Some(started);
        }
        let observation = match outcome {
            Ok(reading) if is_due => Observation { reading: Some(Arc::new(reading)), failure: None },
            Ok(_) => return,
            Err(error) => self.failure(format!("{error:#}")),
        };
        if observation != self.observation {
            if observation.failure.is_none() && self.observation.failure.is_some() {
                tracing::info!(sub_cluster = object.name(), "the sub-cluster answers again");
            }
            self.observation = observation.clone();
            self.link.view.mark_unchanged();
            self.send(News::Observed(observation));
            // The plan that takes this in is the one to compare with.
            _ = tokio::time::timeout(QUIET, self.link.view.changed()).await;
            // Another look would be followed by the same wait, so it would be no fresher.
            self.observed_at = Instant::now();
        }
    }

    fn failure(&self, cause: String) -> Observation {
        let since = self.observation.failure.as_ref().map(|failure| failure.since).unwrap_or_else(|| {
            tracing::warn!(sub_cluster = self.object().name(), cause, "the sub-cluster does not answer");
            jiff::Timestamp::now()
        });
        Observation { reading: self.observation.reading.clone(), failure: Some(Failure { since, cause }) }
    }

    /// Compares, reports, and writes or waits. Returns true when it is time to observe again.
    async fn act(&mut self) -> bool {
        // Taken first: however long comparing takes, looking again would not make the observation any fresher.
        let is_fresh = self.observed_at.elapsed() <= FRESH;
        let view = self.link.view.borrow_and_update().clone();
        let object = Arc::clone(&self.link.object.borrow_and_update());
        self.link.leadership.0.mark_unchanged();
        let is_leading = self.link.leadership.is_valid();
        // A plan from an older spec may be meant for another cluster, or may not know of a pause.
        let is_current = |target: &Target<'_>| {
            target.object().spec == object.spec && target.object().is_paused() == object.is_paused()
        };
        let target =
            Target::new(&view.plan, object.name()).filter(is_current).filter(|_| object.spec.has_scheduler());
        let due = target.as_ref().and_then(|target| self.assess(target, &view, is_fresh));
        let wake = match (target, due) {
            (Some(target), Some((at, changes))) if at <= Instant::now() => {
                if is_fresh {
                    self.write(&target, &view, changes).await;
                }
                return true;
            }
            (_, Some((at, _))) => at.min(self.next_poll()),
            (_, None) => self.next_poll(),
        };
        drop(view);
        tokio::select! {
            () = sleep_until(wake) => {}
            Ok(()) = self.link.view.changed() => sleep(PACE).await,
            Ok(()) = self.link.leadership.0.changed(), if !is_leading => {}
            Ok(()) = self.link.object.changed() => sleep(PACE).await,
        }
        Instant::now() >= self.next_poll()
    }

    /// Reports how things stand. Returns the changes to make, and when.
    fn assess(&mut self, target: &Target<'_>, view: &View, is_fresh: bool) -> Option<(Instant, Vec<String>)> {
        let generation = target.object().metadata.generation;
        if self.observation.failure.is_some() {
            let (changes, leftovers) =
                self.report.clone().map(|(_, last)| (last.changes, last.leftovers)).unwrap_or_default();
            let message = "Nothing is written while the sub-cluster does not answer.".to_owned();
            let state = EnforcementState::Unreachable;
            self.publish(generation, Enforcement { state, message, changes, leftovers });
            self.wanted_since = None;
            return None;
        }
        if target.tree.sub_clusters[target.sub_cluster].contact != Contact::Current {
            return None;
        }
        let difference = self.backend.compare(target);
        self.confirm(target, &difference.changes);
        self.setbacks.review(&difference.changes);
        let refusal = self.setbacks.refusal().map(|refusal| refusal.message.as_str());
        let Verdict { state, message, may_write } = Verdict::new(target, view.is_stale, &difference, refusal);
        let Difference { changes, waiting, leftovers, .. } = difference;
        if may_write && changes.is_empty() {
            // What follows a wait is a further step, and no drift.
            self.agreed = waiting.is_empty().then(|| Arc::clone(&view.plan));
            (self.served_edit, self.is_midway) = (Some(view.edited_at), false);
        }
        self.publish(generation, Enforcement { state, message, changes: changes.clone(), leftovers });

        if !may_write || changes.is_empty() || !self.link.leadership.is_valid() {
            self.wanted_since = None;
            return None;
        }
        let wanted_since = *self.wanted_since.get_or_insert_with(Instant::now);
        let quiet_at = (view.edited_at + QUIET).min(wanted_since + LONGEST_DELAY);
        let is_urgent = self.is_midway || self.served_edit != Some(view.edited_at);
        let at = match self.setbacks.refusal() {
            Some(refusal) => refusal.retry_at,
            None if is_urgent || self.is_poll && is_fresh => quiet_at,
            // Load elsewhere can change the plan without end, so that is followed at the pace of the polls.
            None => self.next_poll().min(wanted_since + LONGEST_RETRY),
        };
        Some((at.max(quiet_at), changes))
    }

    /// Judges the last write by what is left to change after it.
    fn confirm(&mut self, target: &Target<'_>, remaining: &[String]) {
        if let Some(Write { plan, changes, undid_drift }) = self.unconfirmed.take() {
            // What only a later plan asks for is no step of this write.
            self.is_midway = !remaining.is_empty()
                && Target::new(&plan, target.object().name())
                    .is_some_and(|written| !self.backend.compare(&written).changes.is_empty());
            if !self.is_midway {
                self.wanted_since = None;
            }
            if changes != remaining {
                self.agreed = None;
                self.send(News::Applied { changes: changes.clone(), undid_drift });
            }
            self.setbacks.read_back(changes, remaining, undid_drift);
        }
    }

    fn publish(&mut self, generation: Option<i64>, enforcement: Enforcement) {
        let report = Some((generation, enforcement.clone()));
        if self.report != report {
            self.report = report;
            self.send(News::Enforcement(generation, enforcement));
        }
    }

    async fn write(&mut self, target: &Target<'_>, view: &View, changes: Vec<String>) {
        let before = self.agreed.as_ref().and_then(|plan| Target::new(plan, target.object().name()));
        let undid_drift = before.is_some_and(|before| self.backend.compare(&before).changes == changes)
            && !self.backend.is_routine(target);
        (self.has_written, self.served_edit, self.is_midway) = (true, Some(view.edited_at), false);
        let mut object = self.link.object.clone();
        let forbids =
            |object: &Arc<SubCluster>| object.is_paused() || object.spec.mode != Some(Mode::Enforce);
        let outcome = tokio::select! {
            biased;
            // Every single write leaves the scheduler valid, so the rest can be dropped.
            true = async { object.wait_for(forbids).await.is_ok() } => return,
            outcome = self.backend.apply(target, &self.link.leadership) => outcome,
        };
        match outcome {
            Ok(()) => self.unconfirmed = Some(Write { plan: Arc::clone(&view.plan), changes, undid_drift }),
            // Losing the lease is no fault of the scheduler's.
            Err(_) if !self.link.leadership.is_valid() => {}
            Err(error) => self.setbacks.refuse(format!("{error:#}"), changes),
        }
    }
}
