//! The CapacityScheduler.
//!
//! [`read`] works out what a configuration means to YARN. `import` turns that into specs, [`render`] goes the
//! other way, and [`keep_equivalent_values`] uses it to tell a change of meaning from a change of spelling.

mod capacities;
mod equivalence;
mod import;
mod mismatches;
mod read;
mod render;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use capacities::exceeds;
pub use equivalence::keep_equivalent_values;
pub(super) use import::import;
pub use render::{Rendered, RunningScheduler, render};

use super::{Exported, xml};
// apportion took these defaults from this scheduler.
use crate::api::{DEFAULT_AM_SHARE, DEFAULT_MAX_APPLICATIONS};
use crate::engine::{ROOT, Tree};

pub const PREFIX: &str = "yarn.scheduler.capacity.";
pub const LEGACY_MODE: &str = "legacy-queue-mode.enabled";

const CALCULATOR: &str = "resource-calculator";
const DOMINANT_CALCULATOR: &str = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";
const MEMORY_CALCULATOR: &str = "org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator";

pub const QUEUES: &str = "queues";
pub const CAPACITY: &str = "capacity";
pub const MAX_CAPACITY: &str = "maximum-capacity";
pub const ZERO_SUM: &str = "allow-zero-capacity-sum";
pub const LABELS: &str = "accessible-node-labels";
const LABEL_EXPRESSION: &str = "default-node-label-expression";
const AM_SHARE: &str = "maximum-am-resource-percent";
const USER_FACTOR: &str = "user-limit-factor";
const USER_SHARE: &str = "minimum-user-limit-percent";
pub const MAX_APPLICATIONS: &str = "maximum-applications";
const LEAF_APPLICATIONS: &str = "global-queue-max-application";
const MAX_RUNNING: &str = "max-parallel-apps";
pub const STATE: &str = "state";
pub const ORDERING: &str = "ordering-policy";

pub const AUTO_CREATE_V2: &str = "auto-queue-creation-v2.enabled";
const AUTO_CREATE_V2_QUEUES: &str = "auto-queue-creation-v2.max-queues";
const AUTO_CREATE_V2_DEPTH: &str = "auto-queue-creation-v2.maximum-queue-depth";
pub const TEMPLATE: &str = "auto-queue-creation-v2.template.";
const LEAF_TEMPLATE: &str = "auto-queue-creation-v2.leaf-template.";
const PARENT_TEMPLATE: &str = "auto-queue-creation-v2.parent-template.";
pub const AUTO_CREATE_V1: &str = "auto-create-child-queue.enabled";
const AUTO_CREATE_V1_QUEUES: &str = "auto-create-child-queue.max-queues";
const AUTO_CREATE_V1_TEMPLATE: &str = "leaf-queue-template.";

/// How far from 100% legacy mode lets a sum be, in millionths.
const SUM_TOLERANCE: u64 = 500;

/// Keys without [`PREFIX`], and their values.
pub type Config = BTreeMap<String, String>;

/// Which of its two ways to divide capacity the scheduler uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QueueMode {
    /// Siblings are all percentages, all weights or all amounts.
    Legacy,
    /// Any mix, for each resource.
    Vector,
}

impl QueueMode {
    /// The mode that these keys set, if they set one.
    pub fn set_in(config: &Config) -> Option<Self> {
        let is_off = config.get(LEGACY_MODE)?.trim().eq_ignore_ascii_case("false");
        Some(if is_off { Self::Vector } else { Self::Legacy })
    }
}

/// The root's `yarn.globalProperties`, under the SubCluster's `yarn.properties`.
pub fn global_properties(tree: &Tree, sub_cluster: Option<usize>) -> Config {
    let of_root = tree.nodes[ROOT].settings().yarn.iter().flat_map(|yarn| &yarn.global_properties);
    let backend =
        sub_cluster.and_then(|sub_cluster| tree.sub_clusters[sub_cluster].object.spec.yarn.as_ref());
    let of_sub_cluster = backend.into_iter().flat_map(|yarn| &yarn.properties);
    of_root.chain(of_sub_cluster).map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// `capacity-scheduler.xml`, in the tree's own queue mode. The error is a message for the user.
pub fn export(tree: &Tree, sub_cluster: Option<usize>) -> Result<Exported, String> {
    let mode = QueueMode::set_in(&global_properties(tree, sub_cluster)).unwrap_or(QueueMode::Legacy);
    let Rendered { config, unexpressed, .. } = render(tree, sub_cluster, mode, None)?;
    Ok(Exported { text: to_xml(&config), unexpressed })
}

pub fn to_xml(config: &Config) -> String {
    let mut text = format!("{}<configuration>\n", xml::DECLARATION);
    for (key, value) in config {
        let (key, value) = (xml::escape(key), xml::escape(value));
        text += &format!(
            "  <property>\n    <name>{PREFIX}{key}</name>\n    <value>{value}</value>\n  </property>\n"
        );
    }
    text + "</configuration>\n"
}

/// A queue's key in a partition.
fn in_partition(partition: &str, key: &str) -> String {
    if partition == crate::api::DEFAULT_PARTITION {
        key.to_owned()
    } else {
        format!("{LABELS}.{partition}.{key}")
    }
}

/// The label and the rest of a key such as `accessible-node-labels.gpu.capacity`.
pub fn split_label(key: &str) -> Option<(&str, &str)> {
    key.strip_prefix(LABELS)?.strip_prefix('.')?.split_once('.')
}

pub fn without_label(key: &str) -> &str {
    split_label(key).map_or(key, |(_, rest)| rest)
}

/// Whether the scheduler compares memory alone.
pub fn is_memory_only(config: &Config) -> bool {
    config.get(CALCULATOR).is_none_or(|class| class.trim() != DOMINANT_CALCULATOR)
}

pub fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Whether a value of `ordering-policy` is one of those for leaves, which YARN refuses on a parent.
pub fn orders_applications(policy: &str) -> bool {
    policy == "fair" || policy.starts_with("fifo")
}
