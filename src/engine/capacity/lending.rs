//! `lendingLimit`: what each queue keeps back, and the maximums that this leaves the others.
//!
//! A queue keeps back the larger of its guarantee less its limit, and what its children keep back. Its max is then
//! cut to its parent's less what its siblings keep back, which is never less than its guarantee.
//!
//! For example, the root has 20, and a, b and c are guaranteed 8, 8 and 4. If a lends at most 2, it keeps back 6, so
//! b and c may use 14.

use super::column::ResourceColumn;
use crate::engine::{NodeId, ROOT, Table, Tree};

/// Of a partition in a tree that has a `lendingLimit`.
#[derive(Debug)]
pub struct Lending {
    pub kept_back: Table,
    /// These two are as the queues' own settings give them.
    pub max_before: Table,
    pub fractions_before: Vec<(u64, u64)>,
}

impl ResourceColumn<'_> {
    pub fn kept_back(&self, tree: &Tree) -> Vec<u64> {
        let mut kept = vec![0; tree.nodes.len()];
        for (id, node) in tree.nodes.iter().enumerate().skip(1).rev() {
            if node.limits_lending() {
                let guaranteed = self.guaranteed[id];
                kept[id] =
                    kept[id].max(guaranteed.saturating_sub(self.measure.lent(node.settings(), guaranteed)));
            }
            kept[node.parent.unwrap_or(ROOT)] += kept[id];
        }
        kept
    }

    pub fn cut_maximums(&mut self, tree: &Tree, kept: &[u64]) {
        for (parent, node) in tree.nodes.iter().enumerate() {
            let open = self.open_to_children(tree, parent, kept);
            for child in node.children.clone() {
                self.max[child] = self.max[child].min(open + kept[child]);
            }
        }
    }

    /// The part of a parent's max that none of its children keeps back.
    pub fn open_to_children(&self, tree: &Tree, parent: NodeId, kept: &[u64]) -> u64 {
        self.max[parent].saturating_sub(kept[tree.nodes[parent].children.clone()].iter().sum())
    }
}
