//! Splits each guarantee and maximum over the sub-clusters that the queue may use.
//!
//! For each partition and resource the guarantees form one flat table, with a row for each leaf and for each
//! parent's unassigned guarantee. A parent's slice is the sum below it.

mod transport;

use super::{Contact, NodeId, Partition, SubClusterPartition, Table, Tree};
use crate::api::Reason;
use crate::units::split;
use transport::{Column, Row, Wishes, bits};

/// Each aim outweighs any gain in the next: a chain of moves passes at most 64 sub-clusters.
const RANK: i64 = 256;
/// What a unit is worth that covers use, covers demand, stays where it was, and follows size.
const WORTHS: [i64; 4] = [RANK.pow(3), RANK.pow(2), RANK, 1];
/// In a sub-cluster that does not answer, staying comes before all else.
const FROZEN_WORTHS: [i64; 4] = [0, 0, RANK.pow(4), 1];

pub fn place(tree: &mut Tree) {
    let mut partitions = std::mem::take(&mut tree.partitions);
    for partition in &mut partitions {
        let slicer = Slicer::new(tree, partition);
        let slices = if partition.sub_partitions.len() == 1
            && slicer.allowed.iter().all(|&sub_partitions| sub_partitions == 1)
        {
            vec![(partition.guaranteed.clone(), partition.max.clone())]
        } else {
            slicer.slices()
        };
        for (sub_partition, (guaranteed, max)) in partition.sub_partitions.iter_mut().zip(slices) {
            (sub_partition.guaranteed, sub_partition.max) = (guaranteed, max);
        }
        report_unplaced(tree, partition);
    }
    tree.partitions = partitions;
}

struct Slicer<'a> {
    tree: &'a Tree,
    partition: &'a Partition,
    /// For each queue, a bit for each site that it may use.
    allowed: Vec<u64>,
    /// A bit for each site that does not answer.
    frozen: u64,
}

fn mask(sub_partitions: &[SubClusterPartition], is_in: impl Fn(&SubClusterPartition) -> bool) -> u64 {
    sub_partitions
        .iter()
        .enumerate()
        .fold(0, |mask, (index, sub_partition)| mask | u64::from(is_in(sub_partition)) << index)
}

impl<'a> Slicer<'a> {
    fn new(tree: &'a Tree, partition: &'a Partition) -> Self {
        let mut allowed: Vec<u64> = Vec::with_capacity(tree.nodes.len());
        for (id, node) in tree.nodes.iter().enumerate() {
            allowed.push(match node.parent.filter(|_| node.choices_from != Some(id)) {
                Some(parent) => allowed[parent],
                None => mask(&partition.sub_partitions, |sub_partition| {
                    tree.weight(id, sub_partition.sub_cluster).is_some()
                }),
            });
        }
        let frozen = mask(&partition.sub_partitions, |sub_partition| {
            matches!(tree.sub_clusters[sub_partition.sub_cluster].contact, Contact::Unreachable { .. })
        });
        Self { tree, partition, allowed, frozen }
    }

    fn tables(&self) -> Vec<Table> {
        self.partition
            .sub_partitions
            .iter()
            .map(|_| Table::zeros(self.tree.nodes.len(), self.partition.resources.len()))
            .collect()
    }

    /// For each site, its slices of guarantee and of max.
    fn slices(&self) -> Vec<(Table, Table)> {
        let (stored_guaranteed, stored_max) = self.stored();
        let (mut guaranteed, mut max) = (self.tables(), self.tables());
        let resources = 0..self.partition.resources.len();
        resources
            .clone()
            .for_each(|resource| self.place_guarantees(resource, &stored_guaranteed, &mut guaranteed));
        let parents = self.tree.parents();
        guaranteed.iter_mut().for_each(|table| table.sum_upwards(&parents));

        // A parent must reach wherever its children may run.
        let mut reach = self.allowed.clone();
        (1..parents.len()).rev().for_each(|node| reach[parents[node]] |= reach[node]);
        for resource in resources {
            for (node, &reach) in reach.iter().enumerate() {
                let slices = self.max_slices(node, resource, reach, &guaranteed, &max, &stored_max);
                max.iter_mut().zip(slices).for_each(|(table, slice)| table.add(node, resource, slice));
            }
        }
        guaranteed.into_iter().zip(max).collect()
    }

    /// The slices in the stored statuses.
    fn stored(&self) -> (Vec<Table>, Vec<Table>) {
        let (mut guaranteed, mut max) = (self.tables(), self.tables());
        let names: Vec<&str> = self
            .partition
            .sub_partitions
            .iter()
            .map(|sub_partition| self.tree.sub_clusters[sub_partition.sub_cluster].name())
            .collect();
        for (id, node) in self.tree.nodes.iter().enumerate() {
            let figures =
                node.object.status.as_ref().and_then(|status| status.partitions.get(&self.partition.name));
            for (name, slice) in figures.iter().flat_map(|figures| figures.sub_clusters.iter()) {
                let Ok(sub_partition) = names.binary_search(&name) else { continue };
                for (index, resource) in self.partition.resources.iter().enumerate() {
                    guaranteed[sub_partition].add(id, index, slice.guaranteed.get(resource));
                    if self.frozen & 1 << sub_partition != 0 {
                        max[sub_partition].add(id, index, slice.max.get(resource));
                    }
                }
            }
        }
        (guaranteed, max)
    }

    fn place_guarantees(&self, resource: usize, stored: &[Table], slices: &mut [Table]) {
        let (tree, sub_partitions) = (self.tree, &self.partition.sub_partitions);
        let (mut nodes, mut rows, mut wishes) = (Vec::new(), Vec::new(), Vec::<Wishes>::new());
        for (node, &allowed) in self.allowed.iter().enumerate() {
            let amount = self.partition.guaranteed.own(tree, node, resource);
            if amount == 0 {
                continue;
            }
            let first = wishes.len();
            wishes.extend(sub_partitions.iter().zip(stored).map(|(sub_partition, stored)| {
                let used = sub_partition.used.own(tree, node, resource);
                [
                    used,
                    used.saturating_add(sub_partition.pending.own(tree, node, resource)),
                    stored.own(tree, node, resource),
                    0,
                ]
            }));
            // Size decides only for a guarantee that is new or has changed.
            if bits(allowed)
                .fold(0u64, |sum, sub_partition| sum.saturating_add(wishes[first + sub_partition][2]))
                != amount
            {
                let sizes: Vec<u64> = (0..sub_partitions.len())
                    .map(|sub_partition| {
                        sub_partitions[sub_partition].capacity[resource] * (allowed >> sub_partition & 1)
                    })
                    .collect();
                wishes[first..]
                    .iter_mut()
                    .zip(split(amount, &sizes))
                    .for_each(|(wishes, by_size)| wishes[3] = by_size);
            }
            nodes.push(node);
            rows.push(Row { amount, allowed });
        }
        let column = |(index, sub_partition): (usize, &SubClusterPartition)| Column {
            capacity: sub_partition.capacity[resource],
            worths: if self.frozen & 1 << index == 0 { WORTHS } else { FROZEN_WORTHS },
        };
        let placed = transport::solve(
            &rows,
            &sub_partitions.iter().enumerate().map(column).collect::<Vec<_>>(),
            &wishes,
        );
        for (&node, row) in nodes.iter().zip(placed.chunks(sub_partitions.len().max(1))) {
            slices.iter_mut().zip(row).for_each(|(table, &amount)| table.add(node, resource, amount));
        }
    }

    /// The guarantee slice, plus headroom by uncovered demand, plus the rest by room under the parent's slice.
    fn max_slices(
        &self,
        node: NodeId,
        resource: usize,
        reach: u64,
        guaranteed: &[Table],
        max: &[Table],
        stored: &[Table],
    ) -> Vec<u64> {
        let sub_partitions = &self.partition.sub_partitions;
        let ceiling = |sub_partition: usize| {
            self.tree.nodes[node].parent.map_or(sub_partitions[sub_partition].capacity[resource], |parent| {
                max[sub_partition].get(parent, resource)
            })
        };
        let demand = |sub_partition: usize| {
            sub_partitions[sub_partition]
                .used
                .get(node, resource)
                .saturating_add(sub_partitions[sub_partition].pending.get(node, resource))
        };
        let stored_status = self.tree.nodes[node].object.status.as_ref();
        let was_sliced = stored_status
            .and_then(|status| status.partitions.get(&self.partition.name))
            .is_some_and(|figures| !figures.sub_clusters.is_empty());
        let frozen = if was_sliced { self.frozen } else { 0 };

        let mut slices: Vec<u64> = guaranteed.iter().map(|table| table.get(node, resource)).collect();
        let mut headroom = self.partition.max.get(node, resource).saturating_sub(slices.iter().sum());
        let mut raise = |among: u64, target: &dyn Fn(usize) -> u64| {
            if among == 0 || headroom == 0 {
                return;
            }
            let mut gaps = vec![0; sub_partitions.len()];
            bits(among).for_each(|sub_partition| {
                gaps[sub_partition] =
                    target(sub_partition).min(ceiling(sub_partition)).saturating_sub(slices[sub_partition])
            });
            let parts = if gaps.iter().sum::<u64>() <= headroom { gaps } else { split(headroom, &gaps) };
            headroom -= parts.iter().sum::<u64>();
            slices.iter_mut().zip(parts).for_each(|(slice, part)| *slice += part);
        };
        raise(reach & frozen, &|sub_partition| stored[sub_partition].get(node, resource));
        raise(reach & !frozen, &demand);
        raise(reach & !frozen, &|_| u64::MAX);
        slices
    }
}

fn report_unplaced(tree: &mut Tree, partition: &Partition) {
    for node in 0..tree.nodes.len() {
        if tree.nodes[node].choices_from.is_none() {
            continue;
        }
        for (resource, name) in partition.resources.iter().enumerate() {
            let wanted = partition.guaranteed.own(tree, node, resource);
            let placed: u64 = partition
                .sub_partitions
                .iter()
                .map(|sub_partition| sub_partition.guaranteed.own(tree, node, resource))
                .sum();
            if placed < wanted {
                tree.nodes[node].report(Reason::NotPlaced, || {
                    format!(
                        "Its subClusters hold only {} of the {} that it is guaranteed in partition {:?}. Allow more \
                         sub-clusters, or lower the guarantees that depend on these.",
                        name.unit().quantity(placed),
                        name.describe(wanted),
                        partition.name
                    )
                });
            }
        }
    }
}
