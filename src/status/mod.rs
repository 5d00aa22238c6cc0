//! A plan as statuses and conditions, and whether a stored status is worth rewriting.

mod conditions;
mod hysteresis;
mod queue;
mod staleness;
mod sub_cluster;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use conditions::{Clock, stalls_at};
pub use hysteresis::TreeWriteState;
pub use queue::{detached_queue, queue, too_large};
pub use staleness::{Staleness, queue_staleness, slices_differ, sub_cluster_staleness};
pub use sub_cluster::{Enforcement, detached_sub_cluster, sub_cluster};

use crate::api::{Kind, Queue, SubCluster};
use crate::engine::{Plan, ROOT};

/// Every Queue, each tree depth first, with the status that the controller would settle on.
pub fn settled_queues(plan: &Plan) -> impl Iterator<Item = Queue> {
    let clock = Clock::settled(plan.now);
    let attached = plan.trees.iter().flat_map(move |tree| {
        let with = move |node: usize| with_status(&tree.nodes[node].object, queue(tree, node, clock));
        tree.depth_first(ROOT).filter(|&node| tree.nodes[node].stand_in.is_none()).map(with)
    });
    attached.chain(
        plan.detached.iter().map(move |other| with_status(&other.object, detached_queue(other, clock))),
    )
}

/// Every SubCluster, with the status that the controller would settle on.
pub fn settled_sub_clusters(plan: &Plan) -> impl Iterator<Item = SubCluster> {
    let clock = Clock::settled(plan.now);
    let attached = plan.trees.iter().flat_map(move |tree| {
        let with = move |index: usize| {
            with_status(&tree.sub_clusters[index].object, sub_cluster(tree, index, None, clock))
        };
        (0..tree.sub_clusters.len()).map(with)
    });
    let detached = plan.detached_sub_clusters.iter();
    attached.chain(detached.map(move |other| with_status(&other.object, detached_sub_cluster(other, clock))))
}

fn with_status<K: Kind>(object: &Arc<K>, status: K::Status) -> K {
    K::from_parts(object.meta().clone(), object.spec().clone(), Some(status))
}
