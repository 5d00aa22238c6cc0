//! With `kueue.drivers`, a leaf is a Cohort over two ClusterQueues. Drivers that wait for executors then cannot fill it.
//!
//! | object | `nominalQuota` | may reach |
//! |---|---|---|
//! | the Cohort | 0 | M |
//! | the drivers | D, or G if that is less | D |
//! | the executors, and all other work | the rest of G | M |
//!
//! D is the AM limit. Executors borrow within the Cohort, where no other queue can reclaim from them.

use super::assignment::Part;
use super::columns::Role;
use super::quota_object::Column;
use super::{LiveQuota, Scope};
use crate::engine::{Lends, NodeId, Partition, Slice};
use crate::units::{ResourceName, Unit};

/// The figures that one of a queue's objects has in a cell.
pub fn slice(
    scope: &Scope<'_>,
    id: NodeId,
    part: Part,
    column: &Column,
    partition: &Partition,
    resource: usize,
) -> Slice {
    let whole = scope.view.slice(id, partition, resource);
    if part == Part::Cohort || !scope.assignment.is_split(id) {
        return whole;
    }
    let limit = scope.view.driver_limit(id, partition, resource);
    let nominal = match limit {
        Some(limit) => limit.min(whole.guaranteed),
        None => {
            scope.assignment.retired_drivers(scope.state, id).map_or(0, |live| kept(scope, id, live, column))
        }
    };
    // The Cohort has the lending limit.
    let lends = if whole.lends == Lends::Unset { Lends::Unset } else { Lends::Everything };
    match (part, limit) {
        (Part::Drivers, Some(max)) => Slice { guaranteed: nominal, max, own_max: Some(max), lends, ..whole },
        _ => Slice { guaranteed: whole.guaranteed - nominal, lends, ..whole },
    }
}

/// Drivers that take a leaf's whole max leave no room for their executors.
pub fn unbounded(scope: &Scope<'_>) -> Vec<String> {
    let tree = scope.view.tree;
    let can_fill = |id: NodeId, partition: &Partition| {
        let resources = [ResourceName::CPU, ResourceName::MEMORY, ResourceName::PODS];
        resources.iter().filter_map(|name| partition.resource(name)).any(|resource| {
            let max = scope.view.slice(id, partition, resource).max;
            max > 0 && scope.view.driver_limit(id, partition, resource) == Some(max)
        })
    };
    let split = (0..tree.nodes.len()).filter(|&id| scope.assignment.is_split(id));
    let filled = split.filter(|&id| tree.partitions.iter().any(|partition| can_fill(id, partition)));
    let words = |id: NodeId| {
        format!("the limit on the drivers of {}, as drivers may take all of its max", tree.nodes[id].path)
    };
    filled.map(words).collect()
}

/// The nominal quota that stays with the drivers of a leaf that no longer asks for them. It is what they use, or the
/// leaf's other ClusterQueue would evict them as borrowers.
pub fn kept(scope: &Scope<'_>, id: NodeId, live: &LiveQuota, column: &Column) -> u64 {
    let Role::Counted(partition, resource) = scope.columns.role(column) else { return 0 };
    let used = scope.state.reserved(&live.key, column);
    // Use is read in whole MiB, rounded down.
    let used = used.saturating_add(u64::from(used > 0 && column.resource.unit() == Unit::Mebibyte));
    used.min(live.fields.nominal(column)).min(scope.view.slice(id, partition, resource).guaranteed)
}
