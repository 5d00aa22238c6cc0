//! The watches on Kueue's objects, and writes that wait until those show them.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures::StreamExt;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::acknowledgements::Overdue;
use crate::backend::kubernetes::request::{self, RequestError};
use crate::backend::kubernetes::{Connection, Mirror};
use crate::backend::{Leadership, PollError};
use crate::engine::Namespace;
use crate::formats::kubernetes::{DefaultRequests, Items, Live, ObjectKind, Owner, Write};
use crate::formats::kueue::{Flavor, Kind, LocalQueue, QuotaObject, State, Waiting};

const IF_MISSING: &str = "install Kueue 0.15 or later, or remove spec.kubernetes.kueue";
const IN_FLIGHT: usize = 8;
/// A wave gets this far however it is hurried, so that a small one ends, and a large one moves on.
const FEWEST_WRITES: usize = 50;
/// A wave is given up after this many failures that may pass, as then Kueue is most likely down.
const MOST_FAILURES: usize = 8;
/// Kueue does not say when it has taken in a Cohort, so it is given this long after the last.
const COHORT_DELAY: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_secs(5);

/// Each Cohort and ClusterQueue as a rollout last saw or wrote it.
pub type Bases = HashMap<(Kind, String), Arc<Live<QuotaObject>>>;

pub struct Mirrors {
    connection: Arc<Connection>,
    flavors: Mirror<Live<Flavor>>,
    cohorts: Mirror<Live<QuotaObject>>,
    cluster_queues: Mirror<Live<QuotaObject>>,
    local_queues: Mirror<Live<LocalQueue>>,
    waiting: Mirror<Waiting>,
    default_requests: Mirror<DefaultRequests>,
    namespaces: Mirror<Namespace>,
    /// When a Cohort was last written, by this process or perhaps by the one before.
    cohort_written_at: Instant,
    pub overdue: Overdue,
}

/// How far Kueue has got with the writes so far.
#[derive(PartialEq)]
pub enum Progress {
    CaughtUp,
    /// It has acknowledged some of them. A large tree can take minutes.
    CatchingUp,
}

impl Mirrors {
    pub fn of<'a>(known: &'a mut Option<Self>, connection: &Arc<Connection>) -> &'a mut Self {
        let quota_objects = |kind: Kind| {
            Mirror::watch(connection, kind.resource(), IF_MISSING, move |it| QuotaObject::read(kind, it))
        };
        known.take_if(|known| !Arc::ptr_eq(&known.connection, connection));
        known.get_or_insert_with(|| Self {
            connection: Arc::clone(connection),
            flavors: Mirror::watch(connection, Kind::ResourceFlavor.resource(), IF_MISSING, Flavor::read),
            cohorts: quota_objects(Kind::Cohort),
            cluster_queues: quota_objects(Kind::ClusterQueue),
            local_queues: Mirror::watch(
                connection,
                Kind::LocalQueue.resource(),
                IF_MISSING,
                LocalQueue::read,
            ),
            waiting: Mirror::watch(connection, Kind::Workload.resource(), IF_MISSING, Waiting::read),
            default_requests: Mirror::default_requests(connection),
            namespaces: Mirror::namespaces(connection),
            cohort_written_at: Instant::now(),
            overdue: Overdue::default(),
        })
    }

    pub async fn state(&self) -> Result<State, PollError> {
        Ok(State {
            cluster_queues: self.cluster_queues.items().await?,
            cohorts: self.cohorts.items().await?,
            flavors: self.flavors.items().await?,
            local_queues: self.local_queues.items().await?,
            waiting: self.waiting.items().await?,
            // A Role that was written for the first release does not grant them.
            default_requests: self.default_requests.items_if_allowed().await,
            namespaces: self.namespaces.items().await?,
            ..State::default()
        })
    }

    /// Gives Kueue a moment to say what it makes of the last writes, so that the next comparison sees that.
    pub async fn glance(&self, owner: &Owner) {
        _ = timeout(GLANCE, self.cluster_queues.when(|queues| has_caught_up(queues, owner))).await;
    }

    /// Kueue watches each kind by itself, so it may see a later write before an earlier one.
    pub async fn await_kueue(&mut self, owner: &Owner) -> Result<Progress, RequestError> {
        let before =
            unacknowledged(&self.cluster_queues.current().unwrap_or_default(), owner).cloned().collect();
        let Err(error) = self.cluster_queues.when(|queues| has_caught_up(queues, owner)).await else {
            self.overdue.clear();
            self.await_cohorts().await;
            return Ok(Progress::CaughtUp);
        };
        let queues =
            self.cluster_queues.current().ok_or_else(|| RequestError::unanswered(error.to_string()))?;
        if !self.overdue.has_shrunk(before, unacknowledged(&queues, owner).cloned().collect()) {
            let cause =
                "Kueue has not taken in the last change to a ClusterQueue; check that its manager runs";
            return Err(RequestError::unanswered(cause.to_owned()));
        }
        Ok(Progress::CatchingUp)
    }

    pub async fn await_cohorts(&self) {
        sleep_until(self.cohort_written_at + COHORT_DELAY).await;
    }

    /// Writes in flight are always awaited, so that the next read shows all that has landed.
    pub async fn send_wave<'w>(
        &mut self,
        writes: &'w [Write<Kind>],
        bases: &mut Bases,
        leadership: &Leadership,
        hurry: &CancellationToken,
    ) -> Vec<(&'w Write<Kind>, Result<(), RequestError>)> {
        let mut outcomes = Vec::new();
        let mut failures = 0;
        let mut unsent = writes.iter();
        let mut in_flight = futures::stream::FuturesOrdered::new();
        let mirrors = &*self;
        loop {
            while failures < MOST_FAILURES
                && in_flight.len() < IN_FLIGHT
                && (!hurry.is_cancelled() || outcomes.len() < FEWEST_WRITES)
                && let Some(write) = unsent.next()
            {
                let base = bases.get(&(write.kind, write.key.clone())).cloned();
                in_flight.push_back(async move { (write, mirrors.send(write, base, leadership).await) });
            }
            let Some((write, outcome)) = in_flight.next().await else { break };
            if outcome.is_ok() {
                bases.extend(
                    mirrors.quota_object(write).await.map(|live| ((write.kind, write.key.clone()), live)),
                );
            }
            failures += usize::from(outcome.as_ref().is_err_and(|error| !error.is_invalid()));
            outcomes.push((write, outcome));
        }
        drop(in_flight);
        if writes.iter().any(|write| write.kind == Kind::Cohort) {
            self.cohort_written_at = Instant::now();
        }
        outcomes
    }

    async fn quota_object(&self, write: &Write<Kind>) -> Option<Arc<Live<QuotaObject>>> {
        let mirror = match write.kind {
            Kind::Cohort => &self.cohorts,
            Kind::ClusterQueue => &self.cluster_queues,
            _ => return None,
        };
        mirror.items().await.ok()?.get(&write.key).cloned()
    }

    /// A patch replaces `resourceGroups` whole, so it would undo an edit that was made since `base`. A resourceVersion
    /// would not do as a guard, as Kueue changes it with every admission.
    async fn send(
        &self,
        write: &Write<Kind>,
        base: Option<Arc<Live<QuotaObject>>>,
        leadership: &Leadership,
    ) -> Result<(), RequestError> {
        leadership.check().map_err(RequestError::unanswered)?;
        if base.zip(self.quota_object(write).await).is_some_and(|(base, now)| base.fields != now.fields) {
            return Err(RequestError::unanswered("somebody else has just edited it".to_owned()));
        }
        let version = request::send(&self.connection.client, write).await?;
        let shown = match write.kind {
            Kind::ResourceFlavor => self.flavors.read_back(write, version).await,
            Kind::Cohort => self.cohorts.read_back(write, version).await,
            Kind::ClusterQueue => self.cluster_queues.read_back(write, version).await,
            Kind::LocalQueue => self.local_queues.read_back(write, version).await,
            Kind::Workload => Ok(()),
        };
        shown.map_err(|error| RequestError::unanswered(error.to_string()))
    }
}

fn has_caught_up(queues: &Items<Live<QuotaObject>>, owner: &Owner) -> bool {
    unacknowledged(queues, owner).next().is_none()
}

fn unacknowledged<'a>(
    queues: &'a Items<Live<QuotaObject>>,
    owner: &Owner,
) -> impl Iterator<Item = &'a String> {
    let own = queues.values().filter(|live| live.belongs_to(owner) && !live.is_deleting);
    own.filter(|live| live.status.is_behind).map(|live| &live.key)
}
