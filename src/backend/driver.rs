//! The loop for one sub-cluster: when to look, when to write, and what to report.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::verdict::Verdict;
use super::{Backend, Difference, Permit, Target};
use crate::api::{Kind, SubCluster};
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
const LONGEST_RETRY: Duration = Duration::from_secs(300);
/// How many writes are remembered, to notice that they go round in a circle.
const REMEMBERED: usize = 4;

/// What the controller knows, as a driver sees it.
#[derive(Clone)]
pub struct View {
    pub plan: Arc<Plan>,
    /// When any spec last changed.
    pub edited_at: Instant,
    /// While a watch fails the plan may be out of date, so nothing is written.
    pub is_stale: bool,
}

pub enum News {
    Observed(Observation),
    /// For the SubCluster's spec at this generation.
    Enforcement(Option<i64>, Enforcement),
    /// For an Event: these changes were made.
    Applied {
        changes: Vec<String>,
        undid_drift: bool,
    },
}

/// A driver's ties to the controller.
pub struct Link {
    pub object: watch::Receiver<Arc<SubCluster>>,
    pub view: watch::Receiver<View>,
    pub permit: Permit,
    /// News, by SubCluster name.
    pub news: mpsc::UnboundedSender<(String, News)>,
}

/// One task does all the looking and writing in turn, so no two requests to a scheduler overlap.
pub async fn drive(backend: impl Backend, link: Link) {
    let now = Instant::now();
    let mut driver = Driver {
        backend,
        link,
        observation: Observation::default(),
        polled_at: None,
        observed_at: now,
        rested_at: now,
        report: None,
        wanted_since: None,
        unconfirmed: None,
        written: VecDeque::new(),
        refusal: None,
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
    /// When the last observation that was due began.
    polled_at: Option<Instant>,
    /// When the last observation of any kind ended.
    observed_at: Instant,
    /// No observation is due before this.
    rested_at: Instant,
    report: Option<(Option<i64>, Enforcement)>,
    /// Since when there have been changes to make.
    wanted_since: Option<Instant>,
    /// The last write, until it has been read back.
    unconfirmed: Option<Write>,
    /// The changes of the last few writes since there was nothing to change.
    written: VecDeque<Vec<String>>,
    refusal: Option<Refusal>,
    /// The last plan that the scheduler matched. If it stops matching that, somebody changed it by hand.
    agreed: Option<Arc<Plan>>,
}

struct Write {
    changes: Vec<String>,
    undid_drift: bool,
}

struct Refusal {
    message: String,
    /// Other changes are tried at once; the same ones only after `retry_at`.
    changes: Vec<String>,
    delay: Duration,
    retry_at: Instant,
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

    /// A look before or after a write is not published unless one is due, so that the interval holds.
    async fn observe(&mut self) {
        let (object, started) = (self.object(), Instant::now());
        let is_due = started >= self.next_poll();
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
        self.link.permit.0.mark_unchanged();
        let is_leading = self.link.permit.is_valid();
        // A plan from an older spec may be meant for another cluster, or may not know of a pause.
        let is_current = |target: &Target<'_>| {
            target.object().spec == object.spec && target.object().is_paused() == object.is_paused()
        };
        let target =
            Target::new(&view.plan, object.name()).filter(is_current).filter(|_| object.spec.has_scheduler());
        let due = target.as_ref().and_then(|target| self.assess(target, &view));
        let wake = match (target, due) {
            (Some(target), Some((at, changes))) if at <= Instant::now() => {
                if is_fresh {
                    self.write(&target, changes).await;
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
            Ok(()) = self.link.permit.0.changed(), if !is_leading => {}
            Ok(()) = self.link.object.changed() => sleep(PACE).await,
        }
        Instant::now() >= self.next_poll()
    }

    /// Reports how things stand. Returns the changes to make, and when.
    fn assess(&mut self, target: &Target<'_>, view: &View) -> Option<(Instant, Vec<String>)> {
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
        if target.tree.members[target.member].contact != Contact::Current {
            return None;
        }
        let difference = self.backend.compare(target);
        self.confirm(&difference.changes);
        let refusal = self.refusal.as_ref().map(|refusal| refusal.message.as_str());
        let Verdict { state, message, may_write } = Verdict::new(target, view.is_stale, &difference, refusal);
        let Difference { changes, waiting, leftovers, .. } = difference;
        if may_write && changes.is_empty() {
            // What follows a wait is a further step, and no drift.
            self.agreed = waiting.is_empty().then(|| Arc::clone(&view.plan));
        }
        self.publish(generation, Enforcement { state, message, changes: changes.clone(), leftovers });

        if !may_write || changes.is_empty() || !self.link.permit.is_valid() {
            self.wanted_since = None;
            return None;
        }
        let wanted_since = *self.wanted_since.get_or_insert_with(Instant::now);
        let quiet_at = (view.edited_at + QUIET).min(wanted_since + LONGEST_DELAY);
        Some((self.refusal.as_ref().map_or(quiet_at, |refusal| refusal.retry_at.max(quiet_at)), changes))
    }

    /// Judges the last write by what is left to change after it.
    fn confirm(&mut self, remaining: &[String]) {
        if let Some(Write { changes, undid_drift }) = self.unconfirmed.take() {
            if changes != remaining {
                self.agreed = None;
                self.send(News::Applied { changes: changes.clone(), undid_drift });
            }
            self.written.truncate(REMEMBERED - 1);
            self.written.push_front(changes);
            if self.written.iter().any(|written| written == remaining) {
                let message = "The scheduler accepted the change, but reading back shows no effect.";
                self.refuse(message.to_owned(), remaining.to_vec());
            }
        }
        if remaining.is_empty() {
            self.written.clear();
        }
        self.refusal.take_if(|refusal| refusal.changes != remaining);
    }

    fn publish(&mut self, generation: Option<i64>, enforcement: Enforcement) {
        let report = Some((generation, enforcement.clone()));
        if self.report != report {
            self.report = report;
            self.send(News::Enforcement(generation, enforcement));
        }
    }

    async fn write(&mut self, target: &Target<'_>, changes: Vec<String>) {
        let before = self.agreed.as_ref().and_then(|plan| Target::new(plan, target.object().name()));
        let undid_drift = before.is_some_and(|before| self.backend.compare(&before).changes == changes)
            && !self.backend.is_routine(target);
        match self.backend.apply(target, &self.link.permit).await {
            Ok(()) => self.unconfirmed = Some(Write { changes, undid_drift }),
            // Losing the lease is no fault of the scheduler's.
            Err(_) if !self.link.permit.is_valid() => {}
            Err(error) => self.refuse(format!("{error:#}"), changes),
        }
    }

    fn refuse(&mut self, message: String, changes: Vec<String>) {
        tracing::warn!(sub_cluster = self.object().name(), cause = message, "a change was refused");
        let delay =
            self.refusal.as_ref().map_or(Duration::from_secs(1), |last| (last.delay * 2).min(LONGEST_RETRY));
        self.refusal = Some(Refusal { message, changes, delay, retry_at: Instant::now() + delay });
    }
}
