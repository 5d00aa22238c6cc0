//! One sub-cluster's part of a plan: its queues, figures, namespaces and holds. An enforcer sees nothing else.

use super::{NodeId, Plan, Tree, TreeSubCluster};
use crate::api::{Selector, Settings, SubCluster};

const NAMESPACE_NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Copy)]
pub struct SubClusterView<'a> {
    pub tree: &'a Tree,
    /// A position in [`Tree::sub_clusters`].
    pub index: usize,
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

impl Plan {
    /// `None` for a SubCluster that is in no tree.
    pub fn view(&self, sub_cluster: &str) -> Option<SubClusterView<'_>> {
        self.trees
            .iter()
            .find_map(|tree| Some(SubClusterView { tree, index: tree.sub_cluster(sub_cluster)? }))
    }
}

impl<'a> SubClusterView<'a> {
    pub fn sub_cluster(&self) -> &'a TreeSubCluster {
        &self.tree.sub_clusters[self.index]
    }

    pub fn object(&self) -> &'a SubCluster {
        &self.sub_cluster().object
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

    /// The namespaces that may submit to a leaf.
    pub fn namespaces(&self, id: NodeId) -> Option<Selector> {
        let node = &self.tree.nodes[id];
        match &node.namespace {
            Some(namespace) if node.auto.is_some() || node.settings().namespace_selector.is_none() => {
                let match_labels = [(NAMESPACE_NAME_LABEL.to_owned(), namespace.clone())].into();
                Some(Selector { match_labels, ..Selector::default() })
            }
            _ => self.inherited(id, |settings| settings.namespace_selector.as_deref().cloned()),
        }
    }

    /// A setting of the queue, or else of its nearest ancestor that has it.
    pub fn inherited<T>(&self, id: NodeId, field: impl Fn(&Settings) -> Option<T>) -> Option<T> {
        self.tree.lineage(id).find_map(|node| field(self.tree.nodes[node].settings()))
    }
}
