//! After a restart or a failover a ResourceManager answers before its nodes are back. To believe it would take
//! capacity from the whole tree, so it stays unreachable until it has what it had, or has had its time.

use jiff::{SignedDuration, Timestamp};

use crate::api::SubCluster;
use crate::engine::{Capacity, observed_before};
use crate::formats::yarn::live::ClusterState;

/// NodeManagers try to reach a new ResourceManager every 30 seconds.
const WARM_UP: SignedDuration = SignedDuration::from_mins(2);

#[derive(Default)]
pub struct WarmUp {
    /// These two are of the last cluster that was believed.
    started_at: Option<Timestamp>,
    capacity: Option<Capacity>,
}

impl WarmUp {
    pub fn check(
        &mut self,
        cluster: &ClusterState,
        object: &SubCluster,
        now: Timestamp,
    ) -> anyhow::Result<()> {
        let expected = self.capacity.clone().unwrap_or_else(|| observed_before(object));
        let is_short = expected.iter().any(|(partition, expected)| {
            let present = cluster.capacity.get(partition);
            expected.iter().any(|(name, amount)| present.map_or(0, |present| present.get(name)) < amount)
        });
        let is_young =
            cluster.started_at.is_some_and(|started_at| now.duration_since(started_at).abs() < WARM_UP);
        anyhow::ensure!(
            self.started_at == cluster.started_at || !is_short || !is_young,
            "the ResourceManager has just started, and has {WARM_UP:#} for its nodes to come back"
        );
        self.started_at = cluster.started_at;
        self.capacity = Some(cluster.capacity.clone());
        Ok(())
    }
}
