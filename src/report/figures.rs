//! Figures as people read them.

use crate::engine::Partition;
use crate::units::{Percent, ResourceName};

/// Puts cpu and memory before the other resources.
pub fn rank(name: &ResourceName) -> (bool, bool) {
    (*name != ResourceName::CPU, *name != ResourceName::MEMORY)
}

/// The partition's resources with their numbers, in the order in which they are shown.
pub fn resources(partition: &Partition) -> Vec<(usize, &ResourceName)> {
    let mut resources: Vec<_> = partition.resources.iter().enumerate().collect();
    resources.sort_by_key(|(_, name)| rank(name));
    resources
}

/// To two decimals, unless that would make it 0.
pub fn percent(percent: Percent) -> String {
    match percent.millionths() {
        ..100 => percent.to_string(),
        millionths => Percent::from_millionths((millionths + 50) / 100 * 100).to_string(),
    }
}
