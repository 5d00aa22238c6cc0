//! Holds the guarantees that YARN reports against the plan's.

use super::ClusterState;
use super::layout::{Layout, ancestors};
use crate::engine::SubClusterView;
use crate::formats::yarn::{capacity, numbers};

/// Queues that have the right keys, and still not the plan's guarantee.
pub fn mismatches(cluster: &ClusterState, live: &Layout, view: SubClusterView<'_>) -> Vec<String> {
    let tree = view.tree;
    let mut found = Vec::new();
    let is_memory_only = capacity::is_memory_only(&live.globals);
    for partition in &tree.partitions {
        let is_current =
            cluster.capacity.get(&partition.name) == view.sub_cluster().capacity.get(&partition.name);
        let Some(sub_partition) = partition.sub_partition(view.index).filter(|_| is_current) else {
            continue;
        };
        let label = if partition.is_default() { "" } else { &partition.name };
        for (id, node) in
            tree.nodes.iter().enumerate().filter(|(_, node)| live.queues.contains_key(&node.path))
        {
            // Dynamic queues come and go in YARN's own time, and dilute their siblings meanwhile.
            if ancestors(&node.path)
                .any(|above| live.queues.get(above).is_some_and(|keys| keys.creates_children()))
            {
                continue;
            }
            let capacity = cluster.scheduler.queues.get(&node.path).and_then(|queue| queue.capacity(label));
            let theirs = capacity.and_then(|it| it.effective_min_resource.clone()).unwrap_or_default().0;
            let is_off = partition.resources.iter().enumerate().any(|(index, name)| {
                // YARN cuts off a fraction at each level, and computes in 32-bit floats.
                let tolerance = numbers::step(name) * tree.lineage(id).count() as u64
                    + sub_partition.capacity[index] / 1000;
                let counts = !is_memory_only || name.as_str() == "memory";
                counts && theirs.get(name).abs_diff(sub_partition.guaranteed.get(id, index)) > tolerance
            });
            if is_off {
                let ours = partition.vector(&sub_partition.guaranteed, id).summary();
                found.push(format!(
                    "{}: in partition {} YARN guarantees {}, not {ours}",
                    node.path,
                    partition.name,
                    theirs.summary()
                ));
            }
        }
    }
    found
}
