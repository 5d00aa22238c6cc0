//! What one sub-cluster should look like, and how far it may be changed.

use crate::api::SubCluster;
use crate::engine::{Plan, Tree};

pub struct Target<'a> {
    pub plan: &'a Plan,
    pub tree: &'a Tree,
    /// A position in [`Tree::sub_clusters`].
    pub sub_cluster: usize,
}

/// The next step for a queue that the scheduler has and the tree does not. In all but `Hold` it loses its guarantee.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retirement {
    /// Its family is held, so it stays exactly as it stands.
    Hold,
    /// It keeps running.
    Keep,
    /// It refuses new work, while what runs there ends.
    Drain,
    Remove,
}

impl<'a> Target<'a> {
    pub fn new(plan: &'a Plan, sub_cluster: &str) -> Option<Self> {
        plan.sub_cluster(sub_cluster).map(|(tree, sub_cluster)| Self { plan, tree, sub_cluster })
    }

    pub fn object(&self) -> &'a SubCluster {
        &self.tree.sub_clusters[self.sub_cluster].object
    }

    /// Whether the queue at a path, in the tree or not, is below a parent whose family is held.
    pub fn is_held(&self, path: &str) -> bool {
        let nearest = self.tree.nearest(path);
        let above = self.tree.lineage(nearest).find(|&node| self.tree.nodes[node].path != path);
        above.is_some_and(|parent| self.tree.is_held(parent))
    }

    /// Nothing is remembered between steps, so a queue that comes back to the tree is simply no leftover any more.
    /// `is_drained` means that the scheduler has stopped it and that it holds no work.
    pub fn retirement(&self, path: &str, is_drained: bool) -> Retirement {
        match (self.object().spec.prune, is_drained) {
            _ if self.is_held(path) => Retirement::Hold,
            (false, _) => Retirement::Keep,
            (true, false) => Retirement::Drain,
            (true, true) => Retirement::Remove,
        }
    }
}
