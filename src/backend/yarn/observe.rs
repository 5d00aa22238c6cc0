//! One look at a cluster: its capacity, its queues and its configuration.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::client::{Client, HttpError, Limits};
use super::replies::{Applications, Info, Labels, Properties, json};
use super::scheduler::Scheduler;
use crate::api::{DEFAULT_PARTITION, SubCluster};
use crate::engine::Reading;
use crate::formats::yarn::capacity::Config;
use crate::units::{ResourceName, Resources};

/// NodeManagers try to reach a new ResourceManager every 30 seconds.
const WARM_UP: SignedDuration = SignedDuration::from_mins(2);

type Capacity = BTreeMap<String, Resources>;

pub struct ClusterState {
    started_at: Timestamp,
    version: String,
    pub capacity: Capacity,
    pub scheduler: Scheduler,
    /// The stored keys, or why the mutation API cannot be used.
    pub config: Result<Config, ConfigUnavailable>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigUnavailable {
    #[error("it runs the FairScheduler, which has no API for its configuration")]
    Fair,
    #[error("it reads its queues from a file, and has no API for them")]
    File,
    #[error("{0}")]
    Denied(String),
}

impl ClusterState {
    #[cfg(test)]
    pub fn with(config: Config) -> Self {
        Self {
            started_at: Timestamp::default(),
            version: "3.5.0".to_owned(),
            capacity: Capacity::new(),
            scheduler: Scheduler::default(),
            config: Ok(config),
        }
    }

    /// The queues are read last, so that their states are the freshest thing that a write relies on.
    pub async fn read(client: &mut Client) -> Result<Self, HttpError> {
        let labels = find_active(client).await?;
        let info = client.get("info", Limits::SMALL, json::<Info>).await?.cluster_info;
        let config = config(client).await?;
        let mut scheduler = client.get("scheduler", Limits::LARGE, Scheduler::parse).await?;
        let mut capacity = Capacity::new();
        if scheduler.is_fair {
            count_users(client, &mut scheduler).await?;
        } else {
            let labels = labels.node_label_info.0.into_iter();
            // Where the reply has no total, the root's guarantee is one, for a label that the root is configured for.
            let of_root = |label: &str| {
                Some(
                    scheduler.queues.get("root")?.capacity(label)?.effective_min_resource.as_ref()?.0.clone(),
                )
            };
            capacity.extend(labels.map(|label| {
                let total = label.partition_info.map(|info| info.resource_available.0);
                let total = total.or_else(|| of_root(&label.name)).unwrap_or_default();
                (label.name, total)
            }));
        }
        capacity.insert(DEFAULT_PARTITION.to_owned(), scheduler.capacity.clone());
        for total in capacity.values_mut() {
            total.add(&[(ResourceName::CPU, 0), (ResourceName::MEMORY, 0)].into_iter().collect());
        }
        let started_at =
            i64::try_from(info.started_on.0).ok().and_then(|at| Timestamp::from_millisecond(at).ok());
        Ok(Self {
            started_at: started_at.unwrap_or_default(),
            version: info.resource_manager_version,
            capacity,
            config: if scheduler.is_fair { Err(ConfigUnavailable::Fair) } else { config },
            scheduler,
        })
    }

    /// Hadoop 3.4 brought weights, flexible auto-creation and vector mode.
    pub fn is_before_3_4(&self) -> bool {
        ["2.", "3.0.", "3.1.", "3.2.", "3.3."].iter().any(|old| self.version.starts_with(old))
    }

    pub fn reading(&self) -> Reading {
        Reading { capacity: self.capacity.clone(), load: self.scheduler.load() }
    }
}

/// The labels are the cheapest thing that only the active ResourceManager serves.
pub async fn find_active(client: &mut Client) -> Result<Labels, HttpError> {
    Ok(client.get_from_any("get-node-labels", json::<Option<Labels>>).await?.unwrap_or_default())
}

pub async fn config(client: &Client) -> Result<Result<Config, ConfigUnavailable>, HttpError> {
    match client.get("scheduler-conf", Limits::LARGE, json::<Properties>).await {
        Ok(properties) => Ok(Ok(properties.into_config())),
        Err(HttpError::Refused(words)) if words.contains("Mutable") => Ok(Err(ConfigUnavailable::File)),
        Err(HttpError::Denied(words)) => Ok(Err(ConfigUnavailable::Denied(words))),
        Err(fault) => Err(fault),
    }
}

/// The FairScheduler does not list a queue's users.
async fn count_users(client: &Client, scheduler: &mut Scheduler) -> Result<(), HttpError> {
    let path = "apps?states=ACCEPTED,RUNNING&deSelects=resourceRequests";
    let applications = client.get(path, Limits::LARGE, json::<Applications>).await?.apps.unwrap_or_default();
    let users: BTreeSet<_> = applications.app.0.iter().map(|one| (&one.queue, &one.user)).collect();
    for (path, _) in users {
        if let Some(queue) = scheduler.queues.get_mut(path) {
            queue.users += 1;
        }
    }
    Ok(())
}

/// After a restart or a failover a ResourceManager answers before its nodes are back. To believe it would take
/// capacity from the whole tree, so it stays unknown until it has what it had, or has had its time.
#[derive(Default)]
pub struct WarmUp {
    /// The start and the capacity of the last cluster that was believed.
    believed: Option<(Timestamp, Capacity)>,
}

impl WarmUp {
    pub fn check(
        &mut self,
        cluster: &ClusterState,
        object: &SubCluster,
        now: Timestamp,
    ) -> anyhow::Result<()> {
        let (is_known, expected) = match self.believed.clone() {
            Some((started_at, capacity)) => (started_at == cluster.started_at, capacity),
            None => (false, stored_capacity(object)),
        };
        let is_short = expected.iter().any(|(partition, expected)| {
            let present = cluster.capacity.get(partition);
            expected.iter().any(|(name, amount)| present.map_or(0, |present| present.get(name)) < amount)
        });
        let is_young = now.duration_since(cluster.started_at).abs() < WARM_UP;
        anyhow::ensure!(
            is_known || !is_short || !is_young,
            "the ResourceManager has just started, and has {WARM_UP:#} for its nodes to come back"
        );
        self.believed = Some((cluster.started_at, cluster.capacity.clone()));
        Ok(())
    }
}

/// What status shows and the spec does not account for, and so was observed.
fn stored_capacity(object: &SubCluster) -> Capacity {
    let partitions = object.status.iter().flat_map(|status| status.partitions.iter());
    partitions
        .map(|(partition, stored)| {
            let pool =
                object.spec.partition_specs().find(|(name, _)| *name == partition).map(|(_, pool)| pool);
            let is_observed = |(name, amount): &(&ResourceName, u64)| {
                pool.is_none_or(|pool| pool.was_observed(name, *amount))
            };
            let observed = stored.capacity.iter().filter(is_observed);
            (partition.to_owned(), observed.map(|(name, amount)| (name.clone(), amount)).collect())
        })
        .collect()
}
