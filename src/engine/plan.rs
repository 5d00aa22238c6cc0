//! What a pass produces: trees of nodes, and the objects that are in none.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Member, Partition};
use crate::api::{
    AutoCreate, Kind, Queue, Reason, RoutingPolicy, SchedulingPolicy, Settings, State, SubCluster,
    SubClusterChoice, closest_spelling, last_segment,
};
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
    pub members: Vec<Member>,
    /// The default partition, then the others by name.
    pub partitions: Vec<Partition>,
    /// Parents whose families must not be enforced now, each with the cause.
    pub held: BTreeMap<NodeId, String>,
    /// When the next idle on-demand child expires.
    pub next_expiry: Option<Timestamp>,
}

#[derive(Debug)]
pub struct Node {
    /// For an auto-created queue that does not exist yet, the object to create. That one has no UID.
    pub object: Arc<Queue>,
    pub path: String,
    pub parent: Option<NodeId>,
    pub children: Range<NodeId>,
    pub auto: Option<Box<AutoCreated>>,
    /// The namespace whose source asked for this path, also where a declared queue has taken over.
    pub namespace: Option<String>,
    pub policy: SchedulingPolicy,
    pub state: State,
    pub routing_policy: RoutingPolicy,
    /// The queue whose `subClusters` apply: itself or an ancestor. With none, all sub-clusters do.
    pub choices_from: Option<NodeId>,
    /// At most one for each reason, the gravest first.
    pub findings: Vec<Finding>,
    /// Whether its spec has `autoCreate`. Most steps ask, and the object lies far off in memory.
    has_auto_create: bool,
    /// The same for settings that name a partition, a resource or a sub-cluster.
    has_names: bool,
}

#[derive(Debug)]
pub struct AutoCreated {
    /// The nearest declared ancestor with `autoCreate`, whose templates apply.
    pub owner: Arc<Queue>,
    pub template: TemplateKind,
    /// Set while only its expiry time keeps it.
    pub idle_since: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TemplateKind {
    Leaf,
    Parent,
    Nested,
}

static NO_SETTINGS: std::sync::LazyLock<Settings> = std::sync::LazyLock::new(Settings::default);

impl TemplateKind {
    pub const ALL: [Self; 3] = [Self::Leaf, Self::Parent, Self::Nested];

    /// The field of `autoCreate` that applies, and its settings.
    pub fn resolve(self, auto_create: Option<&AutoCreate>) -> (&'static str, &Settings) {
        let (field, settings) = match (self, auto_create) {
            (Self::Nested, Some(AutoCreate { nested_template: Some(nested), .. })) => {
                ("nestedTemplate", Some(nested))
            }
            (Self::Parent, _) => {
                ("parentTemplate", auto_create.and_then(|spec| spec.parent_template.as_ref()))
            }
            _ => ("template", auto_create.and_then(|spec| spec.template.as_ref())),
        };
        (field, settings.unwrap_or(&NO_SETTINGS))
    }
}

impl Node {
    /// One without children, and with nothing inherited yet.
    pub(super) fn new(object: Arc<Queue>, queue_name: &str, parent: Option<NodeId>, nodes: &[Self]) -> Self {
        let Settings { shares, partitions, sub_clusters, .. } = &object.spec.settings;
        Self {
            has_auto_create: object.spec.auto_create.is_some(),
            has_names: !(shares.resources.is_empty() && partitions.is_empty() && sub_clusters.is_empty()),
            object,
            path: parent.map_or_else(
                || queue_name.to_owned(),
                |parent| [&nodes[parent].path, ".", queue_name].concat(),
            ),
            parent,
            children: 0..0,
            auto: None,
            namespace: None,
            policy: SchedulingPolicy::default(),
            state: State::default(),
            routing_policy: RoutingPolicy::default(),
            choices_from: None,
            findings: Vec::new(),
        }
    }

    /// The object's name.
    pub fn name(&self) -> &str {
        self.object.name()
    }

    pub fn queue_name(&self) -> &str {
        last_segment(&self.path)
    }

    pub(super) fn child(&self, queue_name: &str, nodes: &[Self]) -> Option<NodeId> {
        let index = nodes[self.children.clone()].binary_search_by(|child| child.queue_name().cmp(queue_name));
        Some(self.children.start + index.ok()?)
    }

    /// Its own settings, or its template.
    pub fn settings(&self) -> &Settings {
        match &self.auto {
            Some(auto) => auto.template.resolve(auto.owner.spec.auto_create.as_deref()).1,
            None => &self.object.spec.settings,
        }
    }

    pub fn auto_create(&self) -> Option<&AutoCreate> {
        if self.has_auto_create && self.auto.is_none() {
            self.object.spec.auto_create.as_deref()
        } else {
            None
        }
    }

    /// False only if neither its settings nor its templates name a partition, a resource or a sub-cluster.
    pub(super) fn may_have_names(&self) -> bool {
        self.has_names || self.has_auto_create || self.auto.is_some()
    }

    /// A queue that may get auto-created children is no leaf, even while it has none.
    pub fn is_leaf(&self) -> bool {
        self.children.is_empty() && self.auto_create().is_none()
    }

    /// Keeps the first message for each reason, so that a status stays small.
    pub(super) fn report(&mut self, reason: Reason, message: impl FnOnce() -> String) {
        if let Err(index) = self.findings.binary_search_by_key(&reason, |finding| finding.reason) {
            self.findings.insert(index, Finding { reason, message: message() });
        }
    }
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

    pub fn member(&self, name: &str) -> Option<usize> {
        self.members.binary_search_by(|member| member.name().cmp(name)).ok()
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
    pub fn weight(&self, node: NodeId, member: usize) -> Option<u32> {
        let Some(chooser) = self.nodes[node].choices_from else { return Some(1) };
        let is_member = |choice: &&SubClusterChoice| choice.name == self.members[member].name();
        let choice = self.nodes[chooser].settings().sub_clusters.iter().find(is_member)?;
        Some(choice.weight.unwrap_or(1))
    }
}

impl Plan {
    /// The tree that a SubCluster serves, and its position among the members.
    pub fn member(&self, name: &str) -> Option<(&Tree, usize)> {
        self.trees.iter().find_map(|tree| Some((tree, tree.member(name)?)))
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
        let members = self.trees.iter().flat_map(|tree| &tree.members);
        let attached = nodes.map(|node| ("Queue", node.name(), &node.findings));
        let attached = attached.chain(members.map(|member| ("SubCluster", member.name(), &member.findings)));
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
        let members = self.trees.iter().flat_map(|tree| &tree.members);
        self.trees.iter().filter_map(|tree| tree.next_expiry).chain(members.filter_map(Member::lost_at)).min()
    }
}
