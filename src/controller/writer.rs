//! Sends the backlog to the API server, a few writes at a time.

use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use kube::core::ObjectMeta;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::backlog::{Backlog, Write};
use super::cache::Cache;
use super::events::Events;
use super::metrics::Metrics;
use super::pacing::Backoff;
use super::requests;
use super::watches::{AnyUpdate, Update};
use crate::api::{Kind, Queue, SubCluster};
use crate::backend::{Leadership, describe};
use crate::status::Change;

/// More at once only queue up inside the API server.
const MAX_IN_FLIGHT: usize = 8;
/// Writes that nobody waits for take fewer places, so that they do not slow everyone's requests.
const MAX_IN_BACKGROUND: usize = 4;
/// They also give way to an edited object's write until it ends, but for no longer than this.
const RIGHT_OF_WAY: Duration = Duration::from_millis(100);
/// Figures that only follow load are written at most once in this time.
const LOAD_SPACING: Duration = Duration::from_millis(20);
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Writer {
    pub backlog: Backlog,
    client: Client,
    leadership: Leadership,
    events: Events,
    metrics: Arc<Metrics>,
    /// Tasks, so that they go on during a pass.
    in_flight: JoinSet<Outcome>,
    /// The objects of the writes in flight.
    busy: Vec<Key>,
    /// Those of them that gain an error. No edit is answered before they have.
    breaking: Vec<Key>,
    paused_until: Instant,
    next_load_write: Instant,
    /// The edited object that last had right of way, and until when. Later edits do not prolong it.
    last_edit: Option<(Key, Instant)>,
    backoff: Backoff,
}

/// An object's UID; or its name, until it has one.
type Key = String;

fn key(metadata: &ObjectMeta) -> &str {
    metadata.uid.as_deref().or(metadata.name.as_deref()).unwrap_or_default()
}

struct Outcome {
    key: Key,
    name: String,
    verb: &'static str,
    result: Result<AnyUpdate, Failure>,
}

struct Failure {
    /// The HTTP status, if the server answered.
    code: Option<u16>,
    cause: String,
}

impl Writer {
    pub fn new(client: Client, leadership: Leadership, events: Events, metrics: Arc<Metrics>) -> Self {
        Self {
            backlog: Backlog::default(),
            client,
            leadership,
            events,
            metrics,
            in_flight: JoinSet::new(),
            busy: Vec::new(),
            breaking: Vec::new(),
            paused_until: Instant::now(),
            next_load_write: Instant::now(),
            last_edit: None,
            backoff: Backoff::new(Duration::from_millis(50), Duration::from_secs(5)),
        }
    }

    /// Writes that wait or are in flight.
    pub fn outstanding(&self) -> usize {
        self.backlog.len() + self.busy.len()
    }

    pub fn is_writing(&self, metadata: &ObjectMeta) -> bool {
        self.busy.iter().any(|busy| busy == key(metadata) || Some(busy) == metadata.name.as_ref())
    }

    /// When what holds a write back ends: a pause, the rate limit, or a right of way.
    pub fn resumes_at(&self) -> Option<Instant> {
        let now = Instant::now();
        let held = [self.paused_until, self.next_load_write].into_iter().chain(self.right_of_way(now));
        held.filter(|&at| at > now).min().filter(|_| self.backlog.len() > 0)
    }

    /// When the one that is in force ends.
    fn right_of_way(&self, now: Instant) -> Option<Instant> {
        let (key, until) = self.last_edit.as_ref()?;
        (now < *until && self.busy.contains(key)).then_some(*until)
    }

    /// The least urgent write that may start now.
    fn least_allowed(&self, now: Instant) -> Change {
        if !self.breaking.is_empty() {
            Change::Broken
        } else if self.busy.len() >= MAX_IN_BACKGROUND || self.right_of_way(now).is_some() {
            Change::Edited
        } else if now < self.next_load_write {
            Change::Figures
        } else {
            Change::Jitter
        }
    }

    /// Forgets the writes in flight. Their answers could be older than the list that follows a failed watch.
    pub fn abandon(&mut self) {
        self.in_flight = JoinSet::new();
        self.busy.clear();
        self.breaking.clear();
    }

    /// Starts as many writes as are allowed now.
    pub fn dispatch(&mut self, queues: &Cache<Queue>, sub_clusters: &Cache<SubCluster>) {
        let now = Instant::now();
        while self.busy.len() < MAX_IN_FLIGHT && now >= self.paused_until && self.leadership.is_valid() {
            let (least, busy) = (self.least_allowed(now), &self.busy);
            let is_free = |metadata: &ObjectMeta| !busy.iter().any(|busy| busy == key(metadata));
            let Some((write, change)) = self.backlog.take(least, is_free) else { return };
            let position = self.busy.len();
            self.start(write, queues, sub_clusters);
            let Some(key) = self.busy.get(position) else { continue };
            if change <= Change::Load {
                self.next_load_write = now + LOAD_SPACING;
            } else if change == Change::Broken {
                self.breaking.push(key.clone());
            } else if change == Change::Edited && self.right_of_way(now).is_none() {
                self.last_edit = Some((key.clone(), now + RIGHT_OF_WAY));
            }
        }
    }

    /// Unless the cache shows that it is no longer needed.
    fn start(&mut self, write: Write, queues: &Cache<Queue>, sub_clusters: &Cache<SubCluster>) {
        let (client, events) = (self.client.clone(), self.events.clone());
        match write {
            Write::Queue(planned, status) => self.put(queues, &planned, *status, AnyUpdate::Queue),
            Write::SubCluster(planned, status) => {
                self.put(sub_clusters, &planned, *status, AnyUpdate::SubCluster)
            }
            Write::Create { child, .. } if queues.get(child.name()).is_some() => {}
            Write::Create { child, parent } => self.send("create", &child.metadata.clone(), async move {
                let created = requests::create_child(&client, &child, &parent).await?;
                events.note(&*parent, "ChildCreated", format!("Created the child {:?}.", created.name()));
                Ok(AnyUpdate::Queue(Update::Applied(Arc::new(created))))
            }),
            Write::Delete(child) if queues.get(child.name()).is_none() => {}
            Write::Delete(child) => self.send("delete", &child.metadata.clone(), async move {
                requests::delete_child(&client, &child).await?;
                events.note(
                    &*child,
                    "ChildDeleted",
                    "Its source is gone and it has no load, or a declared Queue has its path.".to_owned(),
                );
                Ok(AnyUpdate::Queue(Update::Deleted(child)))
            }),
        }
    }

    /// An earlier write of ours may have landed since the plan was made, so the cache has the version to use.
    fn put<K: Kind>(
        &mut self,
        cache: &Cache<K>,
        planned: &K,
        status: K::Status,
        wrap: fn(Update<K>) -> AnyUpdate,
    ) {
        let is_planned = |current: &&Arc<K>| {
            (&current.meta().uid, current.meta().generation)
                == (&planned.meta().uid, planned.meta().generation)
        };
        let current =
            cache.get(planned.name()).filter(is_planned).filter(|current| current.status() != Some(&status));
        let Some(current) = current.cloned() else { return };
        let (client, events) = (self.client.clone(), self.events.clone());
        self.send("status", planned.meta(), async move {
            let written = requests::put_status(&client, &*current, status).await?;
            events.transitions(&*current, &written);
            Ok(wrap(Update::Applied(Arc::new(written))))
        });
    }

    fn send(
        &mut self,
        verb: &'static str,
        metadata: &ObjectMeta,
        request: impl Future<Output = kube::Result<AnyUpdate>> + Send + 'static,
    ) {
        let (key, name, leadership) =
            (key(metadata).to_owned(), metadata.name.clone().unwrap_or_default(), self.leadership.clone());
        self.busy.push(key.clone());
        let attempt = async move {
            let failure = |cause: String| Failure { code: None, cause };
            leadership.check().map_err(|error| failure(error.to_string()))?;
            let answer = tokio::time::timeout(TIMEOUT, request)
                .await
                .map_err(|_| failure("no answer in time".to_owned()))?;
            answer.map_err(|error| Failure {
                code: if let kube::Error::Api(status) = &error { Some(status.code) } else { None },
                cause: describe(&error),
            })
        };
        self.in_flight.spawn(async move { Outcome { key, name, verb, result: attempt.await } });
    }

    /// The next write to end: what it did to the cluster, or `None` if it failed. The next pass makes up for that.
    pub async fn finished(&mut self) -> Option<AnyUpdate> {
        let Some(ended) = self.in_flight.join_next().await else { return std::future::pending().await };
        // No task is cancelled while it is in the set.
        let Outcome { key, name, verb, result } =
            ended.unwrap_or_else(|bug| std::panic::resume_unwind(bug.into_panic()));
        self.busy.retain(|busy| *busy != key);
        self.breaking.retain(|breaking| *breaking != key);
        let Failure { code, cause } = match result {
            Ok(update) => {
                tracing::debug!(name, verb, "wrote");
                self.metrics.count_write(verb);
                self.backoff.reset();
                return Some(update);
            }
            Err(failure) => failure,
        };
        self.metrics.count_error(verb, code);
        if matches!(code, Some(404 | 409)) {
            tracing::debug!(name, verb, cause, "the object changed before our write");
        } else {
            tracing::warn!(name, verb, cause, "a write failed, and will be tried again");
        }
        // One object that the server refuses must not slow the others. Anything else concerns them all.
        if !matches!(code, Some(400 | 404 | 409 | 413 | 422)) && self.paused_until <= Instant::now() {
            self.paused_until = Instant::now() + self.backoff.next();
        }
        None
    }
}
