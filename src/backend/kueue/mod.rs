//! The enforcer for Kueue: it watches Kueue's objects, and sends a rollout's waves.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1;
use kube::core::ApiResource;
use tokio::time::{Instant, sleep_until};

use super::kubernetes::request::{self, RequestError};
use super::kubernetes::{Connection, Mirror};
use super::{ApplyError, ApplyErrorKind, Leadership, PollError};
use crate::api::Load;
use crate::engine::{Namespace, SubClusterView};
use crate::formats::Diff;
use crate::formats::kubernetes::{Live, ObjectKind, Owner, Unused, Wire, Write};
use crate::formats::kueue::{self, Flavor, Kind, LocalQueue, QuotaObject, Refusals, Rollout, State, Waiting};

const IN_FLIGHT: usize = 4;
/// A wave is given up after this many failures that may pass, as then Kueue is most likely down.
const MOST_FAILURES: usize = 8;
/// Kueue does not say when it has taken in a Cohort, so it is given this long after the last.
const COHORT_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Enforcer {
    mirrors: Option<Mirrors>,
    refusals: Refusals,
}

impl super::Enforcer<Arc<Connection>> for Enforcer {
    type State = Arc<State>;
    type Rollout = Rollout;

    async fn read(&mut self, connection: &Arc<Connection>) -> Result<Arc<State>, PollError> {
        let mirrors = Mirrors::of(&mut self.mirrors, connection);
        Ok(Arc::new(State {
            cluster_queues: mirrors.cluster_queues.items().await?,
            cohorts: mirrors.cohorts.items().await?,
            flavors: mirrors.flavors.items().await?,
            local_queues: mirrors.local_queues.items().await?,
            waiting: mirrors.waiting.items().await?,
            namespaces: mirrors.namespaces.items().await?,
            refusals: self.refusals.clone(),
        }))
    }

    fn load(state: &Arc<State>, view: Option<SubClusterView<'_>>) -> Option<Vec<Load>> {
        Some(kueue::load(view?, state))
    }

    fn diff(state: &Arc<State>, view: SubClusterView<'_>) -> (Diff, Rollout) {
        kueue::diff(state, view)
    }

    /// A failure ends it before the next wave of quota. LocalQueues still go, so that one refused ClusterQueue does
    /// not cost all others theirs.
    async fn apply(
        &mut self,
        connection: &Arc<Connection>,
        rollout: Rollout,
        leadership: &Leadership,
    ) -> Result<(), ApplyError> {
        let mirrors = Mirrors::of(&mut self.mirrors, connection);
        self.refusals.retain(|name, _| rollout.skipped.contains(name));
        let mut has_progressed = false;
        // `None` once anything but a LocalQueue has failed.
        let mut paths = Some(Vec::new());
        let mut failure: Option<RequestError> = None;
        for wave in rollout.waves() {
            if failure.is_some() && wave.writes.iter().any(|write| write.kind != Kind::LocalQueue) {
                break;
            }
            if wave.follows_barrier
                && let Err(error) = mirrors.await_kueue(&rollout.owner).await
            {
                failure = Some(error);
                paths = None;
                break;
            }
            for (write, outcome) in mirrors.send_wave(&wave.writes, leadership).await {
                let Err(error) = outcome else {
                    has_progressed = true;
                    continue;
                };
                paths = paths.zip(rollout.served_path(write)).map(|(mut paths, path)| {
                    paths.push(path.to_owned());
                    paths
                });
                if write.kind == Kind::ClusterQueue
                    && error.is_invalid()
                    && let Some(refusal) = rollout.refusal(&write.key, &error.cause)
                {
                    // The next rollout goes on without it.
                    self.refusals.insert(write.key.clone(), refusal);
                    has_progressed = true;
                }
                if failure.as_ref().is_none_or(|first| first.is_invalid() && !error.is_invalid()) {
                    let cause = format!("cannot write {} {}: {error}", write.kind, write.key);
                    failure = Some(RequestError { cause, ..error });
                }
            }
        }
        let Some(error) = failure else { return Ok(()) };
        let kind = match (has_progressed, error.is_invalid()) {
            (true, _) => ApplyErrorKind::PartlyApplied,
            (false, true) => ApplyErrorKind::Rejected,
            (false, false) => ApplyErrorKind::Transient,
        };
        Err(ApplyError { kind, message: error.cause, paths: paths.unwrap_or_default() })
    }
}

struct Mirrors {
    connection: Arc<Connection>,
    flavors: Mirror<Live<Flavor>>,
    cohorts: Mirror<Live<QuotaObject>>,
    cluster_queues: Mirror<Live<QuotaObject>>,
    local_queues: Mirror<Live<LocalQueue>>,
    waiting: Mirror<Waiting>,
    namespaces: Mirror<Namespace>,
    /// When a Cohort was last written, by this process or perhaps by the one before.
    cohort_written_at: Instant,
}

impl Mirrors {
    fn of<'a>(known: &'a mut Option<Self>, connection: &Arc<Connection>) -> &'a mut Self {
        const FIX: &str = "install Kueue, or remove spec.kubernetes.kueue";
        let quota_objects = |kind: Kind| {
            Mirror::watch(connection, kind.resource(), FIX, move |it| QuotaObject::read(kind, it))
        };
        let namespace = |object: Wire<Unused, Unused>| Namespace::from_metadata(object.metadata);
        known.take_if(|known| !Arc::ptr_eq(&known.connection, connection));
        known.get_or_insert_with(|| Self {
            connection: Arc::clone(connection),
            flavors: Mirror::watch(connection, Kind::ResourceFlavor.resource(), FIX, Flavor::read),
            cohorts: quota_objects(Kind::Cohort),
            cluster_queues: quota_objects(Kind::ClusterQueue),
            local_queues: Mirror::watch(connection, Kind::LocalQueue.resource(), FIX, LocalQueue::read),
            waiting: Mirror::watch(connection, Kind::Workload.resource(), FIX, Waiting::read),
            namespaces: Mirror::watch(connection, ApiResource::erase::<v1::Namespace>(&()), FIX, namespace),
            cohort_written_at: Instant::now(),
        })
    }

    /// Kueue watches each kind by itself, so it may see a later write before an earlier one.
    async fn await_kueue(&self, owner: &Owner) -> Result<(), RequestError> {
        let is_behind =
            |live: &Live<QuotaObject>| live.belongs_to(owner) && live.status.is_behind && !live.is_deleting;
        if self.cluster_queues.when(|queues| !queues.values().any(|live| is_behind(live))).await.is_err() {
            let cause =
                "Kueue has not taken in the last change to a ClusterQueue; check that its manager runs";
            return Err(RequestError::unanswered(cause.to_owned()));
        }
        sleep_until(self.cohort_written_at + COHORT_DELAY).await;
        Ok(())
    }

    /// Writes in flight are always awaited, so that the next read shows all that has landed.
    async fn send_wave<'w>(
        &mut self,
        writes: &'w [Write<Kind>],
        leadership: &Leadership,
    ) -> Vec<(&'w Write<Kind>, Result<(), RequestError>)> {
        let mut outcomes = Vec::new();
        let mut failures = 0;
        let mut unsent = writes.iter();
        let mut in_flight = futures::stream::FuturesOrdered::new();
        let mirrors = &*self;
        loop {
            while failures < MOST_FAILURES
                && in_flight.len() < IN_FLIGHT
                && let Some(write) = unsent.next()
            {
                in_flight.push_back(async move { (write, mirrors.send(write, leadership).await) });
            }
            let Some((write, outcome)) = in_flight.next().await else { break };
            failures += usize::from(outcome.as_ref().is_err_and(|error| !error.is_invalid()));
            outcomes.push((write, outcome));
        }
        drop(in_flight);
        if writes.iter().any(|write| write.kind == Kind::Cohort) {
            self.cohort_written_at = Instant::now();
        }
        outcomes
    }

    async fn send(&self, write: &Write<Kind>, leadership: &Leadership) -> Result<(), RequestError> {
        leadership.check().map_err(RequestError::unanswered)?;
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
