//! What lending limits keep back in each sub-cluster. It lies where the guarantee does, in the same proportions.

use crate::engine::{Divided, NodeId, ROOT, Table, Tree};
use crate::units::split;

/// In one sub-cluster.
#[derive(Default)]
pub struct KeptBack {
    pub by_queue: Table,
    by_children: Table,
}

impl KeptBack {
    /// One for each of the tables of guarantee slices.
    pub fn place(tree: &Tree, partition: Divided<'_>, guaranteed: &[Table]) -> Vec<Self> {
        let Some(lending) = &partition.guarantees.lending else {
            return guaranteed.iter().map(|_| Self::default()).collect();
        };
        let resources = partition.supply.resources.len();
        let zeros = || Table::zeros(tree.nodes.len(), resources);
        let mut placed: Vec<Self> =
            guaranteed.iter().map(|_| Self { by_queue: zeros(), by_children: zeros() }).collect();
        for resource in 0..resources {
            for (id, node) in tree.nodes.iter().enumerate().skip(1).rev() {
                let free = |(here, slices): (&Self, &Table)| {
                    slices.get(id, resource).saturating_sub(here.by_children.get(id, resource))
                };
                let free: Vec<u64> = placed.iter().zip(guaranteed).map(free).collect();
                let own = lending.kept_back.own(tree, id, resource).min(free.iter().sum());
                for (here, own) in placed.iter_mut().zip(split(own, &free)) {
                    let kept = own + here.by_children.get(id, resource);
                    here.by_queue.add(id, resource, kept);
                    here.by_children.add(node.parent.unwrap_or(ROOT), resource, kept);
                }
            }
        }
        placed
    }

    pub fn by_siblings(&self, node: NodeId, parent: NodeId, resource: usize) -> u64 {
        self.by_children.get(parent, resource).saturating_sub(self.by_queue.get(node, resource))
    }
}
