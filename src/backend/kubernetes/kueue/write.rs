//! Sends the waves of writes, and waits between them.

use std::sync::PoisonError;
use std::time::Duration;

use anyhow::{Context, anyhow};
use futures::StreamExt;
use kube::Api;
use kube::api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions};
use tokio::time::{Instant, sleep_until};

use super::super::cache::{Cache, version};
use super::super::{Invalid, answer};
use super::Kueue;
use super::goal::Goal;
use super::objects::{Kind, Live, split_key};
use super::steps::{Action, Wave, Write};
use crate::backend::{Leadership, Target};

const FIELD_MANAGER: &str = "apportion";
const IN_FLIGHT: usize = 4;
/// A wave is given up after this many failures, as then Kueue is most likely down.
const MOST_FAILURES: usize = 8;
/// Kueue does not say when it has taken in a Cohort, so it is given this long after the last.
const COHORT_DELAY: Duration = Duration::from_secs(2);

impl Kueue {
    /// A failure ends it before the next barrier. Waves that need no barrier still go, so that one refused
    /// ClusterQueue does not cost all others their LocalQueues.
    pub async fn apply(&self, target: &Target<'_>, leadership: &Leadership) -> anyhow::Result<()> {
        let goal = Goal::new(target, &self.state);
        self.refusals().retain(|name, _| goal.aside.contains(name));
        let mut outcome = Ok(());
        for wave in goal.waves() {
            if outcome.is_err() && wave.writes.iter().any(|write| write.kind != Kind::LocalQueue) {
                break;
            }
            if wave.follows_barrier {
                self.await_kueue(&goal.owner).await?;
            }
            let sent = self.send_wave(&goal, &wave, leadership).await;
            outcome = outcome.and(sent);
        }
        outcome
    }

    /// Kueue watches each kind by itself, so it may see a later write before an earlier one.
    async fn await_kueue(&self, owner: &str) -> anyhow::Result<()> {
        let is_behind =
            |live: &Live<_>| live.belongs_to(owner) && live.activity.is_behind && !live.is_deleting;
        let caught_up = self.cluster_queues.when(|queues| !queues.values().any(|live| is_behind(live))).await;
        caught_up.map_err(|_| {
            anyhow!("Kueue has not taken in the last change to a ClusterQueue; check that its manager runs")
        })?;
        let written_at = *self.cohort_written_at.lock().unwrap_or_else(PoisonError::into_inner);
        sleep_until(written_at + COHORT_DELAY).await;
        Ok(())
    }

    async fn send_wave(&self, goal: &Goal<'_>, wave: &Wave, leadership: &Leadership) -> anyhow::Result<()> {
        let sends: Vec<_> = wave.writes.iter().map(|write| self.send(goal, write, leadership)).collect();
        let outcomes = futures::stream::iter(sends).buffered(IN_FLIGHT);
        let failures: Vec<_> = outcomes
            .filter_map(|outcome| std::future::ready(outcome.err()))
            .take(MOST_FAILURES)
            .collect()
            .await;
        failures.into_iter().next().map_or(Ok(()), Err)
    }

    /// Returns once the cache shows the write, so that the next comparison does not repeat it.
    async fn send(&self, goal: &Goal<'_>, write: &Write, leadership: &Leadership) -> anyhow::Result<()> {
        leadership.check()?;
        let version = self.request(write).await;
        if write.kind == Kind::Cohort {
            *self.cohort_written_at.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        }
        if write.kind == Kind::ClusterQueue
            && let Some(Invalid(words)) =
                version.as_ref().err().and_then(|error| error.downcast_ref::<Invalid>())
            && let Some(refusal) = goal.refusal(&write.key, words)
        {
            self.refusals().insert(write.key.clone(), refusal);
        }
        let version = version.with_context(|| format!("cannot write {} {}", write.kind, write.key))?;
        match write.kind {
            Kind::ResourceFlavor => read_back(&self.flavors, write, version).await,
            Kind::Cohort => read_back(&self.cohorts, write, version).await,
            Kind::ClusterQueue => read_back(&self.cluster_queues, write, version).await,
            Kind::LocalQueue => read_back(&self.local_queues, write, version).await,
            Kind::Workload => Ok(()),
        }
    }

    /// Returns the object's new version, or 0 for a deletion.
    async fn request(&self, write: &Write) -> anyhow::Result<u64> {
        let ((namespace, name), resource) = (split_key(&write.key), write.kind.resource());
        let api: Api<DynamicObject> = match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource),
            None => Api::all_with(self.client.clone(), &resource),
        };
        let field_manager = Some(FIELD_MANAGER.to_owned());
        Ok(match &write.action {
            Action::Create(object) => {
                let object = serde::Deserialize::deserialize(object)?;
                version(&answer(api.create(&PostParams { field_manager, dry_run: false }, &object)).await?)
            }
            Action::Patch(patch) => {
                let parameters = PatchParams { field_manager, ..PatchParams::default() };
                version(&answer(api.patch(name, &parameters, &Patch::Merge(patch))).await?)
            }
            Action::Delete { uid } => {
                let preconditions = Preconditions { uid: Some(uid.clone()), resource_version: None };
                answer(api.delete_opt(name, &DeleteParams::default().preconditions(preconditions))).await?;
                0
            }
        })
    }
}

async fn read_back<T: Send + Sync + 'static>(
    cache: &Cache<Live<T>>,
    write: &Write,
    version: u64,
) -> anyhow::Result<()> {
    match &write.action {
        Action::Delete { uid } => {
            cache
                .when(|items| items.get(&write.key).is_none_or(|live| live.is_deleting || live.uid != *uid))
                .await?
        }
        Action::Create(_) | Action::Patch(_) => cache.since(version).await?,
    };
    Ok(())
}
