//! Sends what the write queue hands out to the API server.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use kube::Client;
use kube::core::ObjectMeta;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::cache::Cache;
use super::events::Events;
use super::jobs::{self, JobMemory, Request, Target, Wanted};
use super::metrics::Metrics;
use super::requests;
use super::watches::{AnyUpdate, Update};
use super::write_queue::{Job, Outcome, WriteQueue};
use crate::api::{Kind, Queue, QueueStatus, SubCluster};
use crate::backend::Leadership;
use crate::backend::kubernetes::request::{RequestError, answer};
use crate::status::{self, Clock};

pub struct Writer {
    statuses: WriteQueue<Target>,
    /// Creations and deletions pass other admission webhooks than statuses do, so they get places of their own.
    children: WriteQueue<Target>,
    wanted: Wanted,
    memory: JobMemory,
    /// A change that no pass has seen may have made a deletion wrong.
    may_delete: bool,
    /// By name, why the API server does not create or delete an auto-created Queue.
    refused_children: BTreeMap<String, Refusal>,
    client: Client,
    leadership: Leadership,
    events: Events,
    metrics: Arc<Metrics>,
    /// Tasks, so that they go on during a pass.
    in_flight: JoinSet<Attempt>,
}

struct Refusal {
    key: String,
    cause: String,
}

struct Attempt {
    key: String,
    name: String,
    verb: &'static str,
    result: Result<AnyUpdate, RequestError>,
}

pub enum Finished {
    Wrote(AnyUpdate),
    /// The next plan has something new to say of it.
    ChildRefused,
    Failed,
}

impl Writer {
    pub fn new(client: Client, leadership: Leadership, events: Events, metrics: Arc<Metrics>) -> Self {
        Self {
            statuses: WriteQueue::new(),
            children: WriteQueue::new(),
            wanted: Wanted::default(),
            memory: JobMemory::default(),
            may_delete: false,
            refused_children: BTreeMap::new(),
            client,
            leadership,
            events,
            metrics,
            in_flight: JoinSet::new(),
        }
    }

    /// Writes that wait, back off or are in flight.
    pub fn outstanding(&self) -> usize {
        self.statuses.len() + self.children.len()
    }

    pub fn is_idle(&self) -> bool {
        self.statuses.is_idle() && self.children.is_idle()
    }

    pub fn is_writing(&self, metadata: &ObjectMeta) -> bool {
        let mut keys = metadata.uid.iter().chain(&metadata.name);
        keys.any(|key| self.statuses.is_in_flight(key) || self.children.is_in_flight(key))
    }

    pub fn refused_children(&self) -> BTreeMap<String, String> {
        self.refused_children.iter().map(|(name, refusal)| (name.clone(), refusal.cause.clone())).collect()
    }

    /// Returns when a `Reconciling` error becomes `Stalled`.
    pub fn replace(&mut self, wanted: Wanted) -> Option<Timestamp> {
        let jobs = jobs::find(&wanted, &self.memory, Instant::now());
        let (children, statuses) = jobs.list.into_iter().partition(|job| job.target.is_child());
        self.children.replace(children);
        self.statuses.replace(statuses);
        self.wanted = wanted;
        self.memory = jobs.memory;
        self.may_delete = true;
        self.refused_children.retain(|_, refusal| self.children.failures(&refusal.key) > 0);
        jobs.next_stall
    }

    /// Until the next plan.
    pub fn postpone_deletions(&mut self) {
        self.may_delete = false;
    }

    /// Forgets the writes in flight. Their answers could be older than the list that follows a failed watch.
    pub fn abandon(&mut self) {
        self.in_flight = JoinSet::new();
        self.statuses.clear();
        self.children.clear();
    }

    /// Starts as many writes as are allowed now, and returns when to try again.
    pub fn dispatch(&mut self, queues: &Cache<Queue>, sub_clusters: &Cache<SubCluster>) -> Option<Instant> {
        let now = Instant::now();
        while self.leadership.is_valid() {
            let Some(Job { key, target, .. }) = self.statuses.next(now).or_else(|| self.children.next(now))
            else {
                return self.statuses.wake_at(now).into_iter().chain(self.children.wake_at(now)).min();
            };
            if self.start(self.wanted.request(target), queues, sub_clusters).is_none() {
                self.queue(target.is_child()).finished(&key, Outcome::Needless, now);
            }
        }
        None
    }

    fn queue(&mut self, is_child: bool) -> &mut WriteQueue<Target> {
        if is_child { &mut self.children } else { &mut self.statuses }
    }

    /// `None` if the cache shows that it is no longer needed.
    fn start(
        &mut self,
        request: Request,
        queues: &Cache<Queue>,
        sub_clusters: &Cache<SubCluster>,
    ) -> Option<()> {
        let client = self.client.clone();
        let events = self.events.clone();
        match request {
            Request::QueueStatus(planned, status) => {
                let current = current(queues, &planned, &status)?;
                self.send("status", &planned.metadata, async move {
                    let written = put_queue_status(&client, &current, *status).await?;
                    events.transitions(&*current, &written);
                    Ok(AnyUpdate::Queue(Update::Applied(Arc::new(written))))
                });
            }
            Request::SubClusterStatus(planned, status) => {
                let current = current(sub_clusters, &planned, &status)?;
                self.send("status", &planned.metadata, async move {
                    let written = put_status(&client, &*current, *status).await?;
                    events.transitions(&*current, &written);
                    Ok(AnyUpdate::SubCluster(Update::Applied(Arc::new(written))))
                });
            }
            Request::Create { child, .. } if queues.get(child.name()).is_some() => return None,
            Request::Create { child, parent } => self.send("create", &child.metadata.clone(), async move {
                let created = answer(requests::create_child(&client, &child, &parent)).await?;
                events.note(&*parent, "ChildCreated", format!("Created the child {:?}.", created.name()));
                Ok(AnyUpdate::Queue(Update::Applied(Arc::new(created))))
            }),
            Request::Delete(planned) => {
                let is_planned = |child: &&Arc<Queue>| child.metadata.uid == planned.metadata.uid;
                let child =
                    Arc::clone(queues.get(planned.name()).filter(is_planned).filter(|_| self.may_delete)?);
                self.send("delete", &planned.metadata, async move {
                    let terminating = answer(requests::delete_child(&client, &child)).await?;
                    let note = "Its source is gone and it has no load, or a declared Queue has its path.";
                    events.note(&*child, "ChildDeleted", note.to_owned());
                    Ok(AnyUpdate::Queue(
                        terminating.map_or(Update::Deleted(child), |it| Update::Applied(Arc::new(it))),
                    ))
                });
            }
        }
        Some(())
    }

    fn send(
        &mut self,
        verb: &'static str,
        metadata: &ObjectMeta,
        request: impl Future<Output = Result<AnyUpdate, RequestError>> + Send + 'static,
    ) {
        let key = jobs::key(metadata).to_owned();
        let name = metadata.name.clone().unwrap_or_default();
        let leadership = self.leadership.clone();
        let attempt = async move {
            leadership.check().map_err(RequestError::unanswered)?;
            request.await
        };
        self.in_flight.spawn(async move { Attempt { key, name, verb, result: attempt.await } });
    }

    /// The next write to end.
    pub async fn finished(&mut self) -> Finished {
        let Some(ended) = self.in_flight.join_next().await else { return std::future::pending().await };
        // No task is cancelled while it is in the set.
        let Attempt { key, name, verb, result } =
            ended.unwrap_or_else(|bug| std::panic::resume_unwind(bug.into_panic()));
        let is_child = verb != "status";
        let error = match result {
            Ok(update) => {
                tracing::debug!(name, verb, "wrote");
                self.metrics.count_write(verb);
                self.queue(is_child).finished(&key, Outcome::Done, Instant::now());
                return Finished::Wrote(update);
            }
            Err(error) => error,
        };
        self.metrics.count_error(verb, error.code);
        let outcome =
            if error.concerns_every_request() { Outcome::ServerUnavailable } else { Outcome::Refused };
        self.queue(is_child).finished(&key, outcome, Instant::now());
        let failures = self.queue(is_child).failures(&key);
        let is_race = matches!(error.code, Some(404 | 409));
        if is_race || failures > 0 && !failures.is_power_of_two() {
            tracing::debug!(name, verb, cause = error.cause, "a write failed, and will be tried again");
        } else {
            tracing::warn!(name, verb, cause = error.cause, "a write failed, and will be tried again");
        }
        let is_known = self.refused_children.get(&name).is_some_and(|known| known.cause == error.cause);
        if is_child && !is_race && failures > 1 && !is_known {
            self.refused_children.insert(name, Refusal { key, cause: error.cause });
            return Finished::ChildRefused;
        }
        Finished::Failed
    }
}

/// The object to write to, unless it has changed or has that status. An earlier write of ours may have landed since
/// the plan was made, so the cache has the version to use.
fn current<K: Kind>(cache: &Cache<K>, planned: &K, status: &K::Status) -> Option<Arc<K>> {
    let current = cache.get(planned.name())?;
    let is_planned =
        current.meta().uid == planned.meta().uid && current.meta().generation == planned.meta().generation;
    (is_planned && current.status() != Some(status)).then(|| Arc::clone(current))
}

/// A write that changes nothing has had fields pruned. To count it as done would repeat it without a pause.
async fn put_status<K: Kind>(client: &Client, object: &K, status: K::Status) -> Result<K, RequestError> {
    let written = answer(requests::put_status(client, object, status)).await?;
    if written.meta().resource_version == object.meta().resource_version {
        let cause = "the API server drops some fields of the status; apply this version's CRDs";
        return Err(RequestError::answered(422, cause.to_owned()));
    }
    Ok(written)
}

async fn put_queue_status(
    client: &Client,
    queue: &Queue,
    status: QueueStatus,
) -> Result<Queue, RequestError> {
    let fallback = status::too_large(queue, &status, Clock::live(Timestamp::now()));
    match put_status(client, queue, status).await {
        Err(error) if error.is_too_large() && queue.status.as_ref() != Some(&fallback) => {
            put_status(client, queue, fallback).await
        }
        outcome => outcome,
    }
}
