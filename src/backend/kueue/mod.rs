//! The enforcer for Kueue: it watches Kueue's objects, and sends a rollout's waves.

mod acknowledgements;
mod mirrors;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use mirrors::{Mirrors, Progress};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::kubernetes::Connection;
use super::kubernetes::request::{self, RequestError};
use super::{ApplyError, ApplyErrorKind, Leadership, Outcome, PollError};
use crate::api::Load;
use crate::engine::SubClusterView;
use crate::formats::Diff;
use crate::formats::kubernetes::Write;
use crate::formats::kueue::{self, Kind, Refusals, Rollout, State, Wave};

/// Refused writes are tried again as dry runs this often, so that they go ahead once the cause has gone.
const RECHECK: Duration = Duration::from_secs(30);
/// A read spends no longer than this on those.
const RECHECK_LIMIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Enforcer {
    mirrors: Option<Mirrors>,
    refusals: SharedRefusals,
    rechecked_at: Option<Instant>,
    /// Where the last failure was, until a rollout gets past that or does without it.
    failed_step: Option<Step>,
}

#[derive(PartialEq)]
enum Step {
    Barrier,
    Write(Kind, String),
}

impl Step {
    fn is_write(&self, write: &Write<Kind>) -> bool {
        matches!(self, Self::Write(kind, key) if *kind == write.kind && *key == write.key)
    }

    fn is_in(&self, wave: &Wave) -> bool {
        *self == Self::Barrier && wave.follows_barrier || wave.writes.iter().any(|write| self.is_write(write))
    }
}

/// A comparison shows which refusals no longer stand, and it may be followed by no rollout.
#[derive(Clone, Default)]
struct SharedRefusals(Arc<Mutex<Refusals>>);

impl SharedRefusals {
    fn lock(&self) -> MutexGuard<'_, Refusals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn recheck(&self, connection: &Connection) {
        let refusals = self.lock().clone();
        let checks = futures::stream::iter(refusals).for_each_concurrent(4, |(id, refusal)| async move {
            if request::dry_run(&connection.client, &refusal.write).await.is_ok() {
                self.lock().remove(&id);
            }
        });
        _ = tokio::time::timeout(RECHECK_LIMIT, checks).await;
    }
}

pub struct Reading {
    state: State,
    refusals: SharedRefusals,
}

impl super::Enforcer<Arc<Connection>> for Enforcer {
    type State = Arc<Reading>;
    type Rollout = Rollout;

    async fn read(&mut self, connection: &Arc<Connection>) -> Result<Arc<Reading>, PollError> {
        if self.rechecked_at.is_none_or(|then| then.elapsed() >= RECHECK) {
            self.rechecked_at = Some(Instant::now());
            self.refusals.recheck(connection).await;
        }
        let state = Mirrors::of(&mut self.mirrors, connection).state().await?;
        let state = State { refusals: self.refusals.lock().clone(), ..state };
        Ok(Arc::new(Reading { state, refusals: self.refusals.clone() }))
    }

    fn lends_growth(view: SubClusterView<'_>) -> bool {
        kueue::lends_growth(view)
    }

    fn load(reading: &Arc<Reading>, view: Option<SubClusterView<'_>>) -> Option<Vec<Load>> {
        Some(kueue::load(view?, &reading.state))
    }

    fn diff(reading: &Arc<Reading>, view: SubClusterView<'_>) -> (Diff, Rollout) {
        let (diff, rollout) = kueue::diff(&reading.state, view);
        let has_lapsed = |id: &_| reading.state.refusals.contains_key(id) && !rollout.refused.contains(id);
        reading.refusals.lock().retain(|id, _| !has_lapsed(id));
        (diff, rollout)
    }

    /// A failure ends it before the next wave of quota. LocalQueues still go, so that one refused ClusterQueue does
    /// not cost all others theirs.
    async fn apply(
        &mut self,
        connection: &Arc<Connection>,
        rollout: Rollout,
        leadership: &Leadership,
        hurry: &CancellationToken,
    ) -> Result<Outcome, ApplyError> {
        let mirrors = Mirrors::of(&mut self.mirrors, connection);
        let mut has_progressed = false;
        let mut has_ended_early = false;
        // `None` once anything but a LocalQueue has failed.
        let mut paths = Some(Vec::new());
        let mut failure: Option<RequestError> = None;
        let mut bases = rollout.bases();
        let changes_only_figures = rollout.changes_only_figures();
        let waves = rollout.waves();
        self.failed_step.take_if(|step| !waves.iter().any(|wave| step.is_in(wave)));
        for wave in waves {
            if failure.is_some() && wave.writes.iter().any(|write| write.kind != Kind::LocalQueue) {
                break;
            }
            // Kueue takes in the changes to one kind in order, and long before it has written their statuses.
            if changes_only_figures && wave.writes.iter().all(|write| write.kind == Kind::ClusterQueue) {
                if wave.follows_barrier {
                    mirrors.await_cohorts().await;
                }
            } else if wave.follows_barrier {
                match mirrors.await_kueue(&rollout.owner).await {
                    Ok(progress) => {
                        self.failed_step.take_if(|step| *step == Step::Barrier);
                        // Waiting on would hold up edits and polls. The next rollout goes on from here.
                        if progress == Progress::CatchingUp {
                            has_ended_early = true;
                            break;
                        }
                    }
                    Err(error) => {
                        self.failed_step = Some(Step::Barrier);
                        failure = Some(error);
                        paths = None;
                        break;
                    }
                }
            }
            let outcomes = mirrors.send_wave(&wave.writes, &mut bases, leadership, hurry).await;
            let is_cut_short = outcomes.len() < wave.writes.len();
            for (write, outcome) in outcomes {
                let Err(error) = outcome else {
                    self.failed_step.take_if(|step| step.is_write(write));
                    has_progressed = true;
                    continue;
                };
                paths = paths.zip(rollout.served_path(write)).map(|(mut paths, path)| {
                    paths.push(path.to_owned());
                    paths
                });
                if error.is_invalid()
                    && let Some((id, refusal)) = rollout.refusal(write, &error.cause)
                {
                    // The next rollout goes on without it.
                    self.refusals.lock().insert(id, refusal);
                    has_progressed = true;
                }
                if failure.as_ref().is_none_or(|first| first.is_invalid() && !error.is_invalid()) {
                    let cause = format!("cannot write {} {}: {error}", write.kind, write.key);
                    self.failed_step = Some(Step::Write(write.kind, write.key.clone()));
                    failure = Some(RequestError { cause, ..error });
                }
            }
            if is_cut_short && failure.is_none() {
                has_ended_early = true;
                break;
            }
        }
        let Some(error) = failure else {
            if has_ended_early {
                return Ok(Outcome::EndedEarly { is_past_failure: self.failed_step.is_none() });
            }
            self.failed_step = None;
            mirrors.overdue.clear();
            if !changes_only_figures {
                hurry.run_until_cancelled(mirrors.glance(&rollout.owner)).await;
            }
            return Ok(Outcome::Finished);
        };
        let kind = match (has_progressed, error.is_invalid()) {
            (true, _) => ApplyErrorKind::PartlyApplied,
            (false, true) => ApplyErrorKind::Rejected,
            (false, false) => ApplyErrorKind::Transient,
        };
        Err(ApplyError { paths: paths.unwrap_or_default(), ..ApplyError::new(kind, error.cause) })
    }
}
