//! A tree as Kueue's objects.
//!
//! With G for a queue's guarantee here and M for its maximum:
//!
//! | queue | object | `nominalQuota` | `borrowingLimit` |
//! |---|---|---|---|
//! | leaf | ClusterQueue | G | M - G |
//! | inner | Cohort | G less its children's | M - G |
//! | root | Cohort | M less its children's G | none |
//!
//! Kueue admits up to the sum of all nominal quota below one root Cohort. So two things must hold after every
//! single write: that sum is at most the capacity, and all work is charged below that one root.
//!
//! ```text
//! watches -> State -> flavors -> render -> goal -> steps -> write
//! ```

mod aside;
mod budget;
mod export;
mod flavors;
mod goal;
mod holder;
mod load;
mod local_queues;
mod names;
mod objects;
mod render;
mod steps;
#[cfg(test)]
mod tests;
mod workload;
mod write;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use k8s_openapi::api::core::v1;
use kube::Client;
use kube::core::ApiResource;

use tokio::time::Instant;

use super::cache::{Cache, Items, Unused, Wire};
use crate::api::Load;
use crate::backend::{Difference, Target};
use crate::engine::Namespace;
use aside::Refusals;
pub use export::export;
use goal::Goal;
use holder::QuotaObject;
use objects::{Flavor, Kind, Live, LocalQueue};
use workload::Waiting;

/// What the cluster held at one moment.
#[derive(Debug, Clone, Default)]
struct State {
    flavors: Items<Live<Flavor>>,
    cohorts: Items<Live<QuotaObject>>,
    cluster_queues: Items<Live<QuotaObject>>,
    local_queues: Items<Live<LocalQueue>>,
    waiting: Items<Waiting>,
    namespaces: Items<Namespace>,
    refusals: Refusals,
}

impl State {
    fn holder(&self, kind: Kind, name: &str) -> Option<&Live<QuotaObject>> {
        let holders = if kind == Kind::Cohort { &self.cohorts } else { &self.cluster_queues };
        holders.get(name).map(Arc::as_ref)
    }

    fn holders(&self) -> impl Iterator<Item = &Live<QuotaObject>> {
        self.cohorts.values().chain(self.cluster_queues.values()).map(Arc::as_ref)
    }

    /// Each waiting Workload that leads to a ClusterQueue, with that one's name.
    fn waiting_by_queue(&self) -> impl Iterator<Item = (&str, &Waiting)> {
        self.waiting.values().filter_map(|workload| {
            Some((
                self.local_queues.get(&workload.local_queue)?.fields.cluster_queue.as_str(),
                workload.as_ref(),
            ))
        })
    }
}

pub struct Kueue {
    client: Client,
    flavors: Cache<Live<Flavor>>,
    cohorts: Cache<Live<QuotaObject>>,
    cluster_queues: Cache<Live<QuotaObject>>,
    local_queues: Cache<Live<LocalQueue>>,
    waiting: Cache<Waiting>,
    namespaces: Cache<Namespace>,
    state: State,
    refusals: Mutex<Refusals>,
    /// When a Cohort was last written, by this process or perhaps by the one before.
    cohort_written_at: Mutex<Instant>,
}

impl Kueue {
    pub fn watch(client: &Client) -> Self {
        let namespace = |object: Wire<Unused, Unused>| Namespace::from_metadata(object.metadata);
        Self {
            client: client.clone(),
            flavors: Cache::watch(client, &Kind::ResourceFlavor.resource(), Flavor::read),
            cohorts: Cache::watch(client, &Kind::Cohort.resource(), |object| {
                QuotaObject::read(Kind::Cohort, object)
            }),
            cluster_queues: Cache::watch(client, &Kind::ClusterQueue.resource(), |object| {
                QuotaObject::read(Kind::ClusterQueue, object)
            }),
            local_queues: Cache::watch(client, &Kind::LocalQueue.resource(), LocalQueue::read),
            waiting: Cache::watch(client, &Kind::Workload.resource(), Waiting::read),
            namespaces: Cache::watch(client, &ApiResource::erase::<v1::Namespace>(&()), namespace),
            state: State::default(),
            refusals: Mutex::default(),
            cohort_written_at: Mutex::new(Instant::now()),
        }
    }

    pub async fn refresh(&mut self) -> anyhow::Result<()> {
        let refusals = self.refusals().clone();
        self.state = State {
            cluster_queues: self.cluster_queues.items().await?,
            cohorts: self.cohorts.items().await?,
            flavors: self.flavors.items().await?,
            local_queues: self.local_queues.items().await?,
            waiting: self.waiting.items().await?,
            namespaces: self.namespaces.items().await?,
            refusals,
        };
        Ok(())
    }

    fn refusals(&self) -> MutexGuard<'_, Refusals> {
        self.refusals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn load(&self, target: &Target<'_>) -> Vec<Load> {
        load::read(target, &self.state)
    }

    pub fn compare(&self, target: &Target<'_>) -> Difference {
        Goal::new(target, &self.state).difference()
    }

    pub fn is_routine(&self, target: &Target<'_>) -> bool {
        Goal::new(target, &self.state).is_routine()
    }
}
