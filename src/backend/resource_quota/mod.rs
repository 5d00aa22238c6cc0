//! The enforcer for ResourceQuotas. Each namespace is written, fails and is tried again by itself.

mod failures;
mod mirrors;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use failures::Failures;
use mirrors::Mirrors;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::kubernetes::Connection;
use super::{ApplyError, ApplyErrorKind, Context, Leadership, Outcome, PollError};
use crate::api::Load;
use crate::engine::SubClusterView;
use crate::formats::Diff;
use crate::formats::kubernetes::{Write, split_key};
use crate::formats::resource_quota::{self, Kind, Recollection, State};

/// Every Pod changes a quota's status, so changes are looked at no more often than this.
const GLANCES: Duration = Duration::from_millis(200);

pub struct Enforcer {
    context: Context,
    mirrors: Option<Mirrors>,
    memory: SharedMemory,
    last_read: Option<Arc<Reading>>,
}

/// What comparisons and writes leave for the next ones. Nothing is unsafe without it.
#[derive(Default)]
struct Memory {
    recollection: Arc<Recollection>,
    shared_namespaces: BTreeSet<String>,
    failures: Failures,
}

#[derive(Clone, Default)]
struct SharedMemory(Arc<Mutex<Memory>>);

impl SharedMemory {
    fn lock(&self) -> MutexGuard<'_, Memory> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Reading {
    state: State,
    read_at: Instant,
    memory: SharedMemory,
}

impl Enforcer {
    pub fn new(context: &Context) -> Self {
        Self { context: context.clone(), mirrors: None, memory: SharedMemory::default(), last_read: None }
    }
}

impl super::Enforcer<Arc<Connection>> for Enforcer {
    type State = Arc<Reading>;
    type Rollout = Vec<Write<Kind>>;

    async fn read(&mut self, connection: &Arc<Connection>) -> Result<Arc<Reading>, PollError> {
        let state = Mirrors::of(&mut self.mirrors, connection, &self.context).await?.state().await?;
        let read_at = Instant::now();
        let memory = self.memory.lock();
        let state = State {
            recollection: Arc::clone(&memory.recollection),
            failures: memory.failures.at(read_at),
            ..state
        };
        let reading = Arc::new(Reading { state, read_at, memory: self.memory.clone() });
        self.last_read = Some(Arc::clone(&reading));
        Ok(reading)
    }

    async fn urgent_change(&mut self) {
        let (Some(mirrors), Some(last)) = (&mut self.mirrors, &self.last_read) else {
            return std::future::pending().await;
        };
        let retry_at = self.memory.lock().failures.next_retry_after(last.read_at);
        let is_urgent = |now: State| now.is_urgent_since(&last.state, &self.memory.lock().shared_namespaces);
        let change = async {
            while !mirrors.current().is_some_and(is_urgent) {
                sleep(GLANCES).await;
                mirrors.changed().await;
            }
        };
        tokio::select! {
            () = change => {}
            () = sleep_until(retry_at.unwrap_or(last.read_at)), if retry_at.is_some() => {}
        }
    }

    fn load(reading: &Arc<Reading>, view: Option<SubClusterView<'_>>) -> Option<Vec<Load>> {
        Some(resource_quota::load(view?, &reading.state))
    }

    fn diff(reading: &Arc<Reading>, view: SubClusterView<'_>) -> (Diff, Vec<Write<Kind>>) {
        let (diff, rollout) = resource_quota::diff(&reading.state, view);
        let mut memory = reading.memory.lock();
        memory.recollection = Arc::new(rollout.recollection);
        memory.shared_namespaces = rollout.shared;
        memory.failures.keep_only(&rollout.failing);
        (diff, rollout.writes)
    }

    async fn apply(
        &mut self,
        connection: &Arc<Connection>,
        writes: Vec<Write<Kind>>,
        leadership: &Leadership,
        _: &CancellationToken,
    ) -> Result<Outcome, ApplyError> {
        let Some(mirrors) = &self.mirrors else { return Ok(Outcome::Finished) };
        let outcomes = mirrors.send(connection, &writes, leadership).await;
        let has_progressed = outcomes.iter().any(|(_, outcome)| outcome.is_ok());
        let is_cut_short = outcomes.len() < writes.len();
        let mut error: Option<ApplyError> = None;
        let mut objects: Vec<String> = Vec::new();
        let mut memory = self.memory.lock();
        for (write, outcome) in outcomes {
            let namespace = split_key(&write.key).0.unwrap_or_default();
            let Err(cause) = outcome else {
                memory.failures.forget(namespace);
                continue;
            };
            objects.push(namespace.to_owned());
            let message = format!("cannot write {} {}: {cause}", write.kind, write.key);
            if !cause.concerns_every_request() {
                memory.failures.record(namespace, &message, cause.has_timed_out, Instant::now());
            }
            let kind = match (is_cut_short || cause.concerns_every_request(), has_progressed) {
                (false, _) => ApplyErrorKind::Isolated,
                (true, true) => ApplyErrorKind::PartlyApplied,
                (true, false) => ApplyErrorKind::Transient,
            };
            if error.as_ref().is_none_or(|first| first.kind == ApplyErrorKind::Isolated && kind != first.kind)
            {
                error = Some(ApplyError::new(kind, message));
            }
        }
        error.map_or(Ok(Outcome::Finished), |error| Err(ApplyError { objects, ..error }))
    }
}
