//! A tree's figures in one partition.

use std::collections::{BTreeMap, BTreeSet};

use super::{NodeId, TemplateKind, Tree};
use crate::api::{DEFAULT_PARTITION, MAX_PARTITIONS};
use crate::units::{Percent, ResourceName, Resources};

/// An amount for each queue and resource. Resources are numbered as in [`Partition::resources`].
#[derive(Debug, Clone, Default)]
pub struct Table {
    columns: Vec<Vec<u64>>,
}

impl Table {
    pub(super) fn zeros(nodes: usize, resources: usize) -> Self {
        Self { columns: (0..resources).map(|_| vec![0; nodes]).collect() }
    }

    /// Makes room in a table that was never filled.
    pub(super) fn allocate(&mut self, nodes: usize, resources: usize) {
        if self.columns.is_empty() {
            *self = Self::zeros(nodes, resources);
        }
    }

    pub(super) fn from_columns(columns: Vec<Vec<u64>>) -> Self {
        Self { columns }
    }

    /// A table that was never filled, such as the load of an idle tree, holds zeros.
    pub fn get(&self, node: NodeId, resource: usize) -> u64 {
        self.columns.get(resource).map_or(0, |column| column[node])
    }

    pub fn is_zero(&self, node: NodeId) -> bool {
        self.columns.iter().all(|column| column[node] == 0)
    }

    /// A queue's amount less its children's.
    pub fn own(&self, tree: &Tree, node: NodeId, resource: usize) -> u64 {
        let children = tree.nodes[node].children.clone();
        children.fold(self.get(node, resource), |rest, child| rest.saturating_sub(self.get(child, resource)))
    }

    pub(super) fn add(&mut self, node: NodeId, resource: usize, amount: u64) {
        let cell = &mut self.columns[resource][node];
        *cell = cell.saturating_add(amount);
    }

    /// Turns each queue's own amount into that of its subtree.
    pub(super) fn sum_upwards(&mut self, parents: &[NodeId]) {
        for column in &mut self.columns {
            for node in (1..column.len()).rev() {
                column[parents[node]] = column[parents[node]].saturating_add(column[node]);
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Partition {
    pub name: String,
    /// Those that some sub-cluster lists here, ordered by name.
    pub resources: Vec<ResourceName>,
    /// The sum of the sub-clusters, for each resource.
    pub capacity: Vec<u64>,
    pub guaranteed: Table,
    pub max: Table,
    /// Each queue's guarantee and maximum before rounding, in [`Partition::WHOLE`]ths of the partition.
    pub fractions: Vec<(u64, u64)>,
    /// Auto-created queues for whose whole template there was no room.
    pub left_out: BTreeSet<NodeId>,
    /// For each queue with `autoCreate`, what its next child would get.
    pub next_child: BTreeMap<NodeId, NextChild>,
    pub max_am_share: Vec<Percent>,
    /// Whether each queue's subtree has load here.
    pub busy: Vec<bool>,
    pub used: Table,
    pub pending: Table,
    pub fair_share: Table,
    pub active_users: BTreeMap<NodeId, u32>,
    /// The sub-clusters that have this partition, in the order of [`Tree::sub_clusters`].
    pub sub_partitions: Vec<SubClusterPartition>,
}

/// One sub-cluster's part of a partition.
#[derive(Debug, Default)]
pub struct SubClusterPartition {
    /// A position in [`Tree::sub_clusters`].
    pub sub_cluster: usize,
    pub capacity: Vec<u64>,
    pub guaranteed: Table,
    pub max: Table,
    pub used: Table,
    pub pending: Table,
}

#[derive(Debug, Default)]
pub struct NextChild {
    pub guaranteed: Resources,
    pub max: Resources,
    pub fractions: (u64, u64),
}

impl Partition {
    /// The fraction that stands for all of the partition.
    pub const WHOLE: u64 = 1_000_000_000_000;

    pub fn is_default(&self) -> bool {
        self.name == DEFAULT_PARTITION
    }

    pub fn has_capacity(&self) -> bool {
        self.capacity.iter().any(|&amount| amount > 0)
    }

    pub fn resource(&self, name: &ResourceName) -> Option<usize> {
        self.resources.iter().position(|other| other == name)
    }

    pub fn sub_partition(&self, sub_cluster: usize) -> Option<&SubClusterPartition> {
        self.sub_partitions.iter().find(|sub_partition| sub_partition.sub_cluster == sub_cluster)
    }

    /// A queue's row of one of this partition's tables.
    pub fn vector(&self, table: &Table, node: NodeId) -> Resources {
        self.collect(|resource| table.get(node, resource))
    }

    pub fn collect(&self, amount: impl Fn(usize) -> u64) -> Resources {
        Resources::of_sorted(&self.resources, amount)
    }

    /// Whether a maximum of 0, its own or an ancestor's, keeps the queue out.
    pub fn keeps_out(&self, node: NodeId) -> bool {
        self.fractions[node].1 == 0
    }

    pub fn absolute_capacity(&self, node: NodeId) -> Percent {
        Self::percent(self.fractions[node].0)
    }

    pub fn absolute_max_capacity(&self, node: NodeId) -> Percent {
        Self::percent(self.fractions[node].1)
    }

    pub fn percent(fraction: u64) -> Percent {
        let step = Self::WHOLE / u64::from(Percent::SCALE);
        Percent::from_millionths(((fraction + step / 2) / step) as u32)
    }
}

/// Gives the tree its partitions, each with its resources, capacity and sites.
pub(super) fn create(tree: &mut Tree) {
    let mut names: BTreeSet<&str> = tree
        .sub_clusters
        .iter()
        .flat_map(|sub_cluster| sub_cluster.capacity.keys().map(String::as_str))
        .collect();
    if tree.sub_clusters.iter().all(|sub_cluster| sub_cluster.capacity.values().all(Resources::is_zero)) {
        // Percentages can be read before there is capacity, so the specs name the partitions.
        for node in tree.nodes.iter().filter(|node| node.auto.is_none()) {
            let templates = TemplateKind::ALL.map(|kind| kind.resolve(node.auto_create()).1);
            let settings = templates.into_iter().chain([node.settings()]);
            names.extend(settings.flat_map(|settings| settings.partitions.keys().map(String::as_str)));
        }
    }
    names.remove(DEFAULT_PARTITION);
    let names = std::iter::once(DEFAULT_PARTITION).chain(names).take(MAX_PARTITIONS);
    tree.partitions = names.map(|name| empty_partition(tree, name)).collect();
}

fn empty_partition(tree: &Tree, name: &str) -> Partition {
    let mut total = Resources::default();
    tree.sub_clusters
        .iter()
        .filter_map(|sub_cluster| sub_cluster.capacity.get(name))
        .for_each(|capacity| total.add(capacity));
    let sub_partitions = tree.sub_clusters.iter().enumerate().filter_map(|(index, sub_cluster)| {
        let capacity = sub_cluster.capacity.get(name)?;
        let capacity = total.names().map(|resource| capacity.get(resource)).collect();
        Some(SubClusterPartition { sub_cluster: index, capacity, ..SubClusterPartition::default() })
    });
    Partition {
        name: name.to_owned(),
        resources: total.names().cloned().collect(),
        capacity: total.iter().map(|(_, amount)| amount).collect(),
        busy: vec![false; tree.nodes.len()],
        sub_partitions: sub_partitions.collect(),
        ..Partition::default()
    }
}

impl Tree {
    /// Each node's parent, with the root as its own.
    pub(super) fn parents(&self) -> Vec<NodeId> {
        self.nodes.iter().map(|node| node.parent.unwrap_or(super::ROOT)).collect()
    }
}
