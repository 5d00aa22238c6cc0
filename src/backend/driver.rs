//! The loop for one sub-cluster: when to look, when to write, and what to report.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::{Backend, Difference, Permit, Target};
use crate::api::{Kind, Mode, PAUSED_KEY, SubCluster};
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
/// A slow scheduler spends at most one part in this many of its time answering us.
const DUTY: u32 = 5;
const LONGEST_RETRY: Duration = Duration::from_secs(300);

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

pub async fn drive(backend: impl Backend, link: Link) {
    let now = Instant::now();
    let mut driver = Driver {
        backend,
        link,
        observation: Observation::default(),
        observed_at: now,
        next_poll: now,
        report: None,
        wanted_since: None,
        written: None,
        refusal: None,
        agreed: None,
    };
    loop {
        let is_due = Instant::now() >= driver.next_poll;
        driver.observe(is_due).await;
        while !driver.act().await {}
    }
}

struct Driver<B> {
    backend: B,
    link: Link,
    /// As last published.
    observation: Observation,
    observed_at: Instant,
    next_poll: Instant,
    report: Option<(Option<i64>, Enforcement)>,
    /// Since when there have been changes to make.
    wanted_since: Option<Instant>,
    /// The changes of the last write, until they have been read back.
    written: Option<Vec<String>>,
    refusal: Option<Refusal>,
    /// The last plan that the scheduler matched. If it stops matching that, somebody changed it by hand.
    agreed: Option<Arc<Plan>>,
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

    /// A look before or after a write is not published unless one is due, so that the interval holds.
    async fn observe(&mut self, is_due: bool) {
        let (object, started) = (self.object(), Instant::now());
        let mut observation = self.observation.clone();
        match self.backend.observe(&object).await {
            Ok(reading) if is_due => {
                observation = Observation { reading: Some(Arc::new(reading)), failure: None }
            }
            Ok(_) => {}
            Err(error) => {
                let since = observation.failure.map_or_else(jiff::Timestamp::now, |failure| failure.since);
                observation.failure = Some(Failure { since, cause: format!("{error:#}") });
            }
        }
        self.observed_at = Instant::now();
        if is_due {
            self.next_poll = started + object.spec.interval().max(started.elapsed() * DUTY);
        }
        if observation != self.observation {
            if let Some(failure) = observation.failure.as_ref().filter(|_| self.observation.failure.is_none())
            {
                tracing::warn!(
                    sub_cluster = object.name(),
                    cause = failure.cause,
                    "the sub-cluster does not answer"
                );
            }
            self.observation = observation.clone();
            self.link.view.mark_unchanged();
            self.send(News::Observed(observation));
            // The plan that takes this in is the one to compare with.
            _ = tokio::time::timeout(QUIET, self.link.view.changed()).await;
        }
    }

    /// Compares, reports, and writes or waits. Returns true when it is time to observe again.
    async fn act(&mut self) -> bool {
        let view = self.link.view.borrow_and_update().clone();
        let object = self.object();
        let target = Target::new(&view.plan, object.name()).filter(|_| object.spec.has_scheduler());
        let write_at = target.as_ref().and_then(|target| self.assess(target, &view));
        if let (Some(target), Some((at, changes))) = (&target, &write_at)
            && *at <= Instant::now()
        {
            if self.observed_at.elapsed() <= FRESH {
                self.write(target, changes.clone()).await;
            }
            return true;
        }
        let wake = write_at.map_or(self.next_poll, |(at, _)| at.min(self.next_poll));
        let mut permit = self.link.permit.0.clone();
        permit.mark_unchanged();
        let is_leading = self.link.permit.is_valid();
        tokio::select! {
            () = sleep_until(wake) => {}
            Ok(()) = self.link.view.changed() => sleep(PACE).await,
            Ok(()) = permit.changed(), if !is_leading => {}
            // A shorter interval takes effect at once.
            Ok(()) = self.link.object.changed() => {
                self.next_poll = self.next_poll.min(self.observed_at + self.object().spec.interval());
            }
        }
        Instant::now() >= self.next_poll
    }

    /// Reports how things stand. Returns the changes to make, and when.
    fn assess(&mut self, target: &Target<'_>, view: &View) -> Option<(Instant, Vec<String>)> {
        let generation = target.object().metadata.generation;
        if self.observation.failure.is_some() {
            let (changes, leftovers) =
                self.report.clone().map(|(_, last)| (last.changes, last.leftovers)).unwrap_or_default();
            let message = "Nothing is written while the sub-cluster does not answer.".to_owned();
            self.publish(
                generation,
                Enforcement { state: EnforcementState::Unreachable, message, changes, leftovers },
            );
            return None;
        }
        if target.tree.members[target.member].contact != Contact::Current {
            return None;
        }
        let difference = self.backend.compare(target);
        if self.written.take().is_some_and(|written| written == difference.changes) {
            self.refuse(
                "The scheduler accepted the change, but reading back shows no effect.".to_owned(),
                difference.changes.clone(),
            );
        }
        self.refusal.take_if(|refusal| refusal.changes != difference.changes);
        let (state, message, may_write) = self.verdict(target, view, &difference);
        if state == EnforcementState::InSync {
            self.agreed = Some(Arc::clone(&view.plan));
        }
        let Difference { changes, leftovers, .. } = difference;
        self.publish(generation, Enforcement { state, message, changes: changes.clone(), leftovers });

        if !may_write || changes.is_empty() || !self.link.permit.is_valid() {
            self.wanted_since = None;
            return None;
        }
        let wanted_since = *self.wanted_since.get_or_insert_with(Instant::now);
        let quiet_at = (view.edited_at + QUIET).min(wanted_since + LONGEST_DELAY);
        Some((self.refusal.as_ref().map_or(quiet_at, |refusal| refusal.retry_at.max(quiet_at)), changes))
    }

    /// The state of `Enforced`, its message, and whether changes may be made.
    fn verdict(
        &self,
        target: &Target<'_>,
        view: &View,
        difference: &Difference,
    ) -> (EnforcementState, String, bool) {
        use EnforcementState::{Held, InSync, Observing, Progressing, Refused};
        let (object, count) = (target.object(), difference.changes.len());
        let (state, message, may_write) =
            match (&difference.obstacle, &self.refusal, target.tree.held.values().next()) {
                (obstacle, ..) if object.spec.mode != Some(Mode::Enforce) => {
                    let obstacle = obstacle
                        .as_ref()
                        .map(|obstacle| format!(" {}", obstacle.message))
                        .unwrap_or_default();
                    (
                        Observing,
                        format!("The mode is Observe. Enforce would make {count} change(s).{obstacle}"),
                        false,
                    )
                }
                _ if object.is_paused() => {
                    (Held, format!("It is paused. Remove {PAUSED_KEY} to go on."), false)
                }
                _ if view.is_stale => {
                    (Held, "A watch on the controller's own cluster is failing.".to_owned(), false)
                }
                (Some(obstacle), ..) if obstacle.stops_everything => {
                    (obstacle.state, obstacle.message.clone(), false)
                }
                (_, Some(refusal), _) => (Refused, refusal.message.clone(), true),
                (Some(obstacle), ..) => (obstacle.state, obstacle.message.clone(), true),
                (_, _, Some(cause)) => {
                    (Held, format!("A family is held as it stands, because {cause}."), true)
                }
                _ if count > 0 => (Progressing, format!("{count} change(s) are on their way."), true),
                _ if !difference.waiting.is_empty() => {
                    (Progressing, format!("Waiting: {}.", abridge(&difference.waiting)), true)
                }
                _ => (InSync, "The scheduler matches the tree.".to_owned(), true),
            };
        match difference.unenforced.as_slice() {
            [] => (state, message, may_write),
            unenforced => {
                (state, format!("{message} Not enforced here: {}.", abridge(unenforced)), may_write)
            }
        }
    }

    fn publish(&mut self, generation: Option<i64>, enforcement: Enforcement) {
        let report = Some((generation, enforcement.clone()));
        if self.report != report {
            self.report = report;
            self.send(News::Enforcement(generation, enforcement));
        }
    }

    async fn write(&mut self, target: &Target<'_>, changes: Vec<String>) {
        let name = target.object().name();
        let agreed = self.agreed.take();
        let before = agreed.as_ref().and_then(|plan| Target::new(plan, name));
        let undid_drift = before.is_some_and(|before| self.backend.compare(&before).changes == changes);
        self.wanted_since = None;
        match self.backend.apply(target, &self.link.permit).await {
            Ok(()) => {
                self.send(News::Applied { changes: changes.clone(), undid_drift });
                self.written = Some(changes);
            }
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

/// The first few of a list, for a message.
pub fn abridge(items: &[String]) -> String {
    const SHOWN: usize = 3;
    let shown = items[..items.len().min(SHOWN)].join("; ");
    if items.len() > SHOWN { format!("{shown}; and {} more", items.len() - SHOWN) } else { shown }
}
