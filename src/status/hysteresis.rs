//! Small load-driven changes are written only along with another change in the same tree.

use crate::engine::Tree;

/// What one pass over a tree leaves for the next.
pub struct TreeWriteState {
    /// Whether that pass had anything to write.
    is_writing: bool,
    /// Derived figures depend on these two, though no queue's status need show them.
    queues: usize,
    sub_clusters: Vec<Availability>,
}

#[derive(PartialEq)]
struct Availability {
    name: String,
    is_unschedulable: bool,
    is_unreachable: bool,
}

impl TreeWriteState {
    pub fn new(tree: &Tree, is_writing: bool) -> Self {
        let sub_clusters = tree.sub_clusters.iter().map(|sub_cluster| Availability {
            name: sub_cluster.name().to_owned(),
            is_unschedulable: sub_cluster.object.spec.unschedulable,
            is_unreachable: sub_cluster.unreachable_since().is_some(),
        });
        Self { is_writing, queues: tree.nodes.len(), sub_clusters: sub_clusters.collect() }
    }

    /// Whether small changes are due in a pass that has no large one. A round of writes goes on until none is left.
    pub fn flushes_small_changes(&self, tree: &Tree) -> bool {
        self.is_writing
            || self.queues != tree.nodes.len()
            || self.sub_clusters != Self::new(tree, false).sub_clusters
    }
}
