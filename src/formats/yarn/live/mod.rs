//! A running ResourceManager: its replies, how it differs from its tree, and the next request that it can take.
//!
//! ```text
//! reader -> replies, scheduler -> ClusterState -> render -> step -> mutation
//! ```

mod diff;
mod layout;
mod leftovers;
mod mismatches;
mod mutation;
pub mod reader;
mod render;
pub mod replies;
mod scheduler;
mod step;
#[cfg(test)]
mod tests;

use jiff::Timestamp;

pub use diff::diff;
pub use mutation::Mutation;
pub use scheduler::Scheduler;

use super::capacity::Config;
use crate::api::DEFAULT_PARTITION;
use crate::engine::Capacity;
use crate::units::{ResourceName, Resources};
use replies::{ClusterInfo, Labels};

pub struct ClusterState {
    /// When the ResourceManager last became active.
    pub started_at: Option<Timestamp>,
    version: String,
    pub capacity: Capacity,
    pub scheduler: Scheduler,
    /// The stored keys, or why the mutation API cannot be used.
    config: Result<Config, ConfigUnavailable>,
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
    pub fn new(
        info: ClusterInfo,
        labels: Labels,
        config: Result<Config, ConfigUnavailable>,
        scheduler: Scheduler,
    ) -> Self {
        let mut capacity = Capacity::new();
        for label in labels.node_label_info.0.into_iter().filter(|_| !scheduler.is_fair) {
            // Where the reply has no total, the root's guarantee is one, for a label that the root is configured for.
            let of_root =
                || scheduler.queues.get("root")?.capacity(&label.name)?.effective_min_resource.clone();
            let total = label.partition_info.map(|info| info.resource_available).or_else(of_root);
            capacity.insert(label.name, total.unwrap_or_default().0);
        }
        capacity.insert(DEFAULT_PARTITION.to_owned(), scheduler.capacity.clone());
        let basics: Resources = [(ResourceName::CPU, 0), (ResourceName::MEMORY, 0)].into_iter().collect();
        for total in capacity.values_mut() {
            total.add(&basics);
        }
        let started_on = i64::try_from(info.started_on.0).ok().filter(|&milliseconds| milliseconds > 0);
        Self {
            started_at: started_on.and_then(|milliseconds| Timestamp::from_millisecond(milliseconds).ok()),
            version: info.resource_manager_version,
            capacity,
            config: if scheduler.is_fair { Err(ConfigUnavailable::Fair) } else { config },
            scheduler,
        }
    }

    /// Hadoop 3.4 brought weights, flexible auto-creation and vector mode.
    fn is_before_3_4(&self) -> bool {
        ["2.", "3.0.", "3.1.", "3.2.", "3.3."].iter().any(|old| self.version.starts_with(old))
    }
}
