//! The global view: load summed from the leaves up, and across sub-clusters.

use foldhash::HashMap;

use super::{Finding, NodeId, Partition, Table, Tree};
use crate::api::{Load, Reason};
use crate::units::{MAX_AMOUNT, Resources};

pub fn sum(tree: &mut Tree) {
    if tree.sub_clusters.iter().all(|sub_cluster| sub_cluster.load().is_empty()) {
        return;
    }
    let mut partitions = std::mem::take(&mut tree.partitions);
    let by_path: HashMap<&str, NodeId> =
        tree.nodes.iter().enumerate().map(|(id, node)| (node.path.as_str(), id)).collect();
    let mut strays = Vec::new();
    for (index, sub_cluster) in tree.sub_clusters.iter().enumerate() {
        for load in sub_cluster.load().iter().filter(|load| !load.is_idle()) {
            let node = by_path.get(load.queue.as_str()).copied().unwrap_or_else(|| tree.nearest(&load.queue));
            let partition = partitions.iter_mut().find(|partition| partition.name == load.partition());
            if partition.and_then(|partition| record(partition, index, node, load)).is_none() {
                strays.push((index, load.partition().to_owned()));
            }
        }
    }

    let parents = tree.parents();
    for partition in &mut partitions {
        let sub_partitions = partition
            .sub_partitions
            .iter_mut()
            .flat_map(|sub_partition| [&mut sub_partition.used, &mut sub_partition.pending]);
        sub_partitions
            .chain([&mut partition.used, &mut partition.pending])
            .for_each(|table| table.sum_upwards(&parents));
        for node in (1..parents.len()).rev() {
            partition.busy[parents[node]] |= partition.busy[node];
        }
    }
    tree.partitions = partitions;

    strays.dedup_by_key(|(sub_cluster, _)| *sub_cluster);
    for (sub_cluster, partition) in strays {
        let message = format!(
            "It has load in the partition {partition:?}, which it lacks, so that load counts nowhere. Add the partition \
             to spec.partitions, or correct the load."
        );
        tree.sub_clusters[sub_cluster].findings.push(Finding { reason: Reason::UnknownPartition, message });
    }
}

/// Resources that the partition does not count are passed over. `None` if the member lacks the partition.
fn record(partition: &mut Partition, sub_cluster: usize, node: NodeId, load: &Load) -> Option<()> {
    let sub_partition =
        partition.sub_partitions.iter_mut().find(|sub_partition| sub_partition.sub_cluster == sub_cluster)?;
    let (nodes, resources) = (partition.busy.len(), &partition.resources);
    let add = |table: &mut Table, amounts: &Resources| {
        table.allocate(nodes, resources.len());
        for (index, name) in resources.iter().enumerate() {
            table.add(node, index, amounts.get(name).min(MAX_AMOUNT));
        }
    };
    add(&mut sub_partition.used, &load.used);
    add(&mut sub_partition.pending, &load.pending);
    add(&mut partition.used, &load.used);
    add(&mut partition.pending, &load.pending);
    partition.busy[node] = true;
    if let Some(users) = load.active_users.filter(|&users| users > 0) {
        let total = partition.active_users.entry(node).or_default();
        *total = total.saturating_add(users);
    }
    Some(())
}
