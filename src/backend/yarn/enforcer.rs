//! Sends a mutation. YARN takes a request whole or not at all, so a refused one is sent again in parts, to find the
//! settings that it objects to.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Connection;
use super::client::HttpError;
use crate::api::Load;
use crate::backend::backoff::Backoff;
use crate::backend::{ApplyError, ApplyErrorKind, Leadership, Outcome, PollError};
use crate::engine::SubClusterView;
use crate::formats::Diff;
use crate::formats::yarn::live::{self, ClusterState, Mutation, Recollection, Refusal, Updates};

const RETRY: Backoff = Backoff { first: Duration::from_secs(5), limit: Duration::from_secs(300) };
/// For one rollout. Each makes YARN load all its queues, so whatever is left waits for the next.
const MAX_REQUESTS: usize = 32;

#[derive(Default)]
pub struct Enforcer {
    /// By key.
    refused: BTreeMap<String, Refused>,
    /// What was sent that the store's version does not count.
    uncounted_bytes: u64,
    /// What it does count of each request in the present rollout.
    counted_bytes: u64,
}

struct Refused {
    value: String,
    words: String,
    in_a_row: u32,
    retry_at: Instant,
}

#[derive(Clone)]
pub struct State {
    cluster: Arc<ClusterState>,
    recollection: Arc<Recollection>,
}

impl crate::backend::Enforcer<Connection> for Enforcer {
    type State = State;
    type Rollout = Option<Mutation>;

    async fn read(&mut self, connection: &Connection) -> Result<State, PollError> {
        let now = Instant::now();
        // One that was due for so long, and was not tried, is no longer wanted.
        self.refused.retain(|_, refused| now < refused.retry_at + 12 * RETRY.limit);
        let refusal = |(key, Refused { value, words, retry_at, .. }): (&String, &Refused)| Refusal {
            key: key.clone(),
            value: value.clone(),
            words: words.clone(),
            is_due: *retry_at <= now,
        };
        let recollection = Recollection {
            refusals: self.refused.iter().map(refusal).collect(),
            uncounted_bytes: self.uncounted_bytes,
        };
        Ok(State { cluster: Arc::clone(&connection.cluster), recollection: Arc::new(recollection) })
    }

    fn load(state: &State, _: Option<SubClusterView<'_>>) -> Option<Vec<Load>> {
        Some(state.cluster.scheduler.load())
    }

    fn diff(state: &State, view: SubClusterView<'_>) -> (Diff, Option<Mutation>) {
        live::diff(&state.cluster, &state.recollection, view)
    }

    async fn apply(
        &mut self,
        connection: &Connection,
        rollout: Option<Mutation>,
        leadership: &Leadership,
        _: &CancellationToken,
    ) -> Result<Outcome, ApplyError> {
        let Some(mutation) = rollout else { return Ok(Outcome::Finished) };
        self.counted_bytes = live::store::share_bytes(&mutation);
        let Err(words) = self.send(connection, &mutation.updates(), leadership).await? else {
            return Ok(Outcome::Finished);
        };
        let rejected =
            ApplyError::new(ApplyErrorKind::Rejected, format!("YARN did not take the change: {words}"));
        let (structure, settings) = mutation.separated();
        if settings.is_empty()
            || !structure.is_empty() && self.send(connection, &structure, leadership).await?.is_err()
        {
            return Err(rejected);
        }
        // Each part with YARN's words, if it is known to be refused.
        let mut open = vec![(settings.as_slice(), Some(words).filter(|_| structure.is_empty()))];
        let mut unmade: Vec<&Updates> = Vec::new();
        for _ in 0..MAX_REQUESTS {
            let Some((part, known)) = open.pop() else { break };
            let outcome = match known {
                Some(words) => Err(words),
                None => self.send(connection, &part.iter().cloned().collect(), leadership).await?,
            };
            match (outcome, part) {
                (Ok(()), _) => {}
                (Err(words), [only]) => {
                    self.remember(only, &words);
                    unmade.push(only);
                }
                (Err(_), _) => {
                    let (first, second) = part.split_at(part.len() / 2);
                    open.extend([(second, None), (first, None)]);
                }
            }
        }
        unmade.extend(open.into_iter().flat_map(|(part, _)| part));
        let objects = unmade.into_iter().flat_map(Updates::settings).map(|(key, _)| key.clone()).collect();
        Err(ApplyError { kind: ApplyErrorKind::Isolated, objects, ..rejected })
    }
}

impl Enforcer {
    /// The inner error is YARN's refusal.
    async fn send(
        &mut self,
        connection: &Connection,
        updates: &Updates,
        leadership: &Leadership,
    ) -> Result<Result<(), String>, ApplyError> {
        let transient = |message: String| ApplyError::new(ApplyErrorKind::Transient, message);
        leadership.check().map_err(transient)?;
        let outcome = connection.client.put("scheduler-conf", updates.request()).await;
        let store = &connection.cluster.store;
        let uncounted = match outcome {
            Ok(()) if store.version.is_some() => updates.logged_bytes().saturating_sub(self.counted_bytes),
            Ok(()) | Err(HttpError::Refused(_)) => updates.logged_bytes(),
            Err(_) => 0,
        };
        if store.may_keep_logs() {
            self.uncounted_bytes = self.uncounted_bytes.saturating_add(uncounted);
        }
        match outcome {
            Ok(()) => {
                updates.settings().for_each(|(key, _)| _ = self.refused.remove(key));
                Ok(Ok(()))
            }
            Err(HttpError::Refused(words)) => Ok(Err(words)),
            // New credentials fix this without any change to the request.
            Err(error) => Err(transient(format!("YARN did not take the change: {error}"))),
        }
    }

    fn remember(&mut self, updates: &Updates, words: &str) {
        for (key, value) in updates.settings() {
            let earlier = self.refused.get(key).filter(|earlier| earlier.value == *value);
            let in_a_row = earlier.map_or(1, |earlier| earlier.in_a_row.saturating_add(1));
            let retry_at = Instant::now() + RETRY.after(in_a_row);
            self.refused.insert(
                key.clone(),
                Refused { value: value.clone(), words: words.to_owned(), in_a_row, retry_at },
            );
        }
    }
}
