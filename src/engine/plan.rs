//! What a pass produces: trees of nodes, and the objects that are in none.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Node, Partition, TreeSubCluster};
use crate::api::{Kind, Queue, Reason, SubCluster, SubClusterChoice, closest_spelling};
use crate::units::Resources;

#[derive(Debug, Default)]
pub struct Plan {
    /// Ordered by the root object's name.
    pub trees: Vec<Tree>,
    pub detached: Vec<Detached<Queue>>,
    pub detached_sub_clusters: Vec<Detached<SubCluster>>,
    /// Auto-created queues that are to be deleted.
    pub obsolete: Vec<Arc<Queue>>,
    pub now: Timestamp,
}

/// An object that is in no tree, and why.
#[derive(Debug)]
pub struct Detached<K> {
    pub object: Arc<K>,
    pub finding: Finding,
}

/// An error or a warning. Its message names the objects, the values and the way out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub reason: Reason,
    pub message: String,
}

impl Finding {
    pub(super) fn unreadable(cause: &str) -> Self {
        let message = format!("The stored spec cannot be decoded: {cause}. Apply a valid one.");
        Self { reason: Reason::Unreadable, message }
    }
}

/// A position in [`Tree::nodes`].
pub type NodeId = usize;

pub const ROOT: NodeId = 0;

#[derive(Debug)]
pub struct Tree {
    /// Breadth first: a parent comes before its children, which stand together in order of queue name.
    pub nodes: Vec<Node>,
    /// The tree's sub-clusters, ordered by name.
    pub sub_clusters: Vec<TreeSubCluster>,
    /// The default partition, then the others by name.
    pub partitions: Vec<Partition>,
    /// Parents whose families must not be enforced now, each with the cause.
    pub held: BTreeMap<NodeId, String>,
    /// When the next idle on-demand child expires.
    pub next_expiry: Option<Timestamp>,
}

impl Tree {
    /// The root object's name.
    pub fn name(&self) -> &str {
        self.nodes[ROOT].name()
    }

    /// The queue at `path`, or else its nearest ancestor, which is the root if there is no other.
    pub fn nearest(&self, path: &str) -> NodeId {
        let mut segments = path.split('.');
        if segments.next() != Some(&self.nodes[ROOT].path) {
            return ROOT;
        }
        let mut node = ROOT;
        while let Some(child) =
            segments.next().and_then(|segment| self.nodes[node].child(segment, &self.nodes))
        {
            node = child;
        }
        node
    }

    pub fn find(&self, path: &str) -> Option<NodeId> {
        Some(self.nearest(path)).filter(|&node| self.nodes[node].path == path)
    }

    /// The queue itself, then each ancestor up to the root.
    pub fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    /// A subtree in the order in which it is printed.
    pub fn depth_first(&self, top: NodeId) -> impl Iterator<Item = NodeId> {
        let mut stack = vec![top];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(self.nodes[node].children.clone().rev());
            Some(node)
        })
    }

    pub fn partition(&self, name: &str) -> Option<&Partition> {
        self.partitions.iter().find(|partition| partition.name == name)
    }

    pub fn sub_cluster(&self, name: &str) -> Option<usize> {
        self.sub_clusters.binary_search_by(|sub_cluster| sub_cluster.name().cmp(name)).ok()
    }

    /// Whether the queue's own family is held, or one above it.
    pub fn is_held(&self, node: NodeId) -> bool {
        !self.held.is_empty() && self.lineage(node).any(|above| self.held.contains_key(&above))
    }

    pub fn has_capacity(&self) -> bool {
        self.partitions.iter().any(Partition::has_capacity)
    }

    /// The queue's guarantee, summed over all partitions.
    pub fn total_guarantee(&self, node: NodeId) -> Resources {
        let mut guarantees =
            self.partitions.iter().map(|partition| partition.vector(&partition.guaranteed, node));
        let mut total = guarantees.next().unwrap_or_default();
        guarantees.for_each(|guarantee| total.add(&guarantee));
        total
    }

    /// The queue's routing weight for a sub-cluster, or `None` if it may not run there.
    pub fn weight(&self, node: NodeId, sub_cluster: usize) -> Option<u32> {
        let Some(chooser) = self.nodes[node].choices_from else { return Some(1) };
        let is_chosen = |choice: &&SubClusterChoice| choice.name == self.sub_clusters[sub_cluster].name();
        let choice = self.nodes[chooser].settings().sub_clusters.iter().find(is_chosen)?;
        Some(choice.weight.unwrap_or(1))
    }
}

impl Plan {
    /// The tree that a SubCluster serves, and its position among the members.
    pub fn sub_cluster(&self, name: &str) -> Option<(&Tree, usize)> {
        self.trees.iter().find_map(|tree| Some((tree, tree.sub_cluster(name)?)))
    }

    /// Every attached queue.
    pub fn nodes(&self) -> impl Iterator<Item = (&Tree, NodeId)> {
        self.trees.iter().flat_map(|tree| (0..tree.nodes.len()).map(move |node| (tree, node)))
    }

    /// The attached queue with this object name or path. The error is a message for the user.
    pub fn locate(&self, queue: &str) -> Result<(&Tree, NodeId), String> {
        if let Some(found) = self.nodes().find(|(tree, node)| tree.nodes[*node].name() == queue) {
            return Ok(found);
        }
        let by_path: Vec<_> = self.trees.iter().filter_map(|tree| Some((tree, tree.find(queue)?))).collect();
        let is_asked = |other: &&Detached<Queue>| {
            other.object.name() == queue || other.object.stored_path() == Some(queue)
        };
        match (by_path.as_slice(), self.detached.iter().find(is_asked)) {
            ([found], _) => Ok(*found),
            ([], Some(detached)) => {
                Err(format!("Queue {queue:?} is in no tree: {}", detached.finding.message))
            }
            ([], None) => {
                let known =
                    self.nodes().flat_map(|(tree, node)| [&tree.nodes[node].path, tree.nodes[node].name()]);
                let hint = closest_spelling(queue, known).map(|name| format!("; did you mean {name:?}?"));
                Err(format!("no Queue has the name or path {queue:?}{}", hint.unwrap_or_default()))
            }
            (several, _) => {
                let names: Vec<&str> = several.iter().map(|(tree, node)| tree.nodes[*node].name()).collect();
                Err(format!(
                    "several trees have the path {queue:?}; use an object's name: {}",
                    names.join(", ")
                ))
            }
        }
    }

    /// Every error and warning, with the kind and name of its object.
    pub fn findings(&self) -> impl Iterator<Item = (&'static str, &str, &Finding)> {
        let nodes = self.trees.iter().flat_map(|tree| &tree.nodes);
        let sub_clusters = self.trees.iter().flat_map(|tree| &tree.sub_clusters);
        let attached = nodes.map(|node| ("Queue", node.name(), &node.findings));
        let attached = attached
            .chain(sub_clusters.map(|sub_cluster| ("SubCluster", sub_cluster.name(), &sub_cluster.findings)));
        attached
            .flat_map(|(kind, name, findings)| findings.iter().map(move |finding| (kind, name, finding)))
            .chain(self.detached_findings())
    }

    /// The same for the objects that are in no tree.
    pub fn detached_findings(&self) -> impl Iterator<Item = (&'static str, &str, &Finding)> {
        let queues = self.detached.iter().map(|queue| ("Queue", queue.object.name(), &queue.finding));
        let others = self.detached_sub_clusters.iter();
        queues.chain(others.map(|other| ("SubCluster", other.object.name(), &other.finding)))
    }

    /// When the passing of time alone would next change this plan.
    pub fn next_change(&self) -> Option<Timestamp> {
        let sub_clusters = self.trees.iter().flat_map(|tree| &tree.sub_clusters);
        self.trees
            .iter()
            .filter_map(|tree| tree.next_expiry)
            .chain(sub_clusters.filter_map(TreeSubCluster::lost_at))
            .min()
    }
}
