//! A parent that is deleted or unreadable leaves a placeholder, which keeps its share while its subtree is held.
//!
//! So its siblings' figures stay as they were, the rest of the tree is still enforced, and restoring the parent changes
//! nothing. Its claim comes from its own parent's `status.subtrees`, which only enforced trees have.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use jiff::Timestamp;

use super::tree::Forest;
use super::{Node, NodeId, Plan, ROOT, Snapshot, Tree};
use crate::api::{Kind, Queue, QueueKueue, QueueSpec, Reason, Settings, Shares, Subtree};
use crate::units::{Percent, Share};

/// The garbage collector deletes auto-created children with their owner, so nothing is left to show that it should
/// come back. Its placeholder stays this long.
const TIME_TO_RESTORE: Duration = Duration::from_secs(600);
/// `status.subtrees` lists no more than this, so that the status fits in etcd.
const MAX_RECORDED_BYTES: usize = 256 << 10;

pub struct Placeholder {
    pub parent: NodeId,
    pub object: Arc<Queue>,
    pub missing: Missing,
    /// `None` while Queues wait for the missing one.
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Missing {
    pub since: Timestamp,
    has_auto_children: bool,
}

/// For each of the forest's trees.
pub fn find(snapshot: &Snapshot, forest: &Forest, displaced: &BTreeSet<String>) -> Vec<Vec<Placeholder>> {
    let enforcing = snapshot.sub_clusters.iter().filter(|object| object.spec.is_enforcing());
    let enforced_roots: HashSet<&str> = enforcing.map(|object| object.spec.root.as_str()).collect();
    if enforced_roots.is_empty() {
        return forest.trees.iter().map(|_| Vec::new()).collect();
    }
    let readable = snapshot.queues.iter().filter(|queue| queue.spec.unreadable.is_none());
    let detached = forest.detached.iter().map(|detached| &detached.object);
    let awaited = detached.filter_map(|queue| match queue.spec.unreadable {
        Some(_) => Some(queue.name()),
        None => queue.spec.parent.as_deref(),
    });
    let finder = Finder {
        snapshot,
        present: readable.map(|queue| queue.name()).collect(),
        awaited: awaited.collect(),
        displaced,
    };
    let in_tree = |nodes: &Vec<Node>| {
        if enforced_roots.contains(nodes[ROOT].name()) { finder.in_tree(nodes) } else { Vec::new() }
    };
    forest.trees.iter().map(in_tree).collect()
}

struct Finder<'a> {
    snapshot: &'a Snapshot,
    present: HashSet<&'a str>,
    /// The names that detached Queues wait for.
    awaited: HashSet<&'a str>,
    displaced: &'a BTreeSet<String>,
}

impl Finder<'_> {
    fn in_tree(&self, nodes: &[Node]) -> Vec<Placeholder> {
        let mut placeholders = Vec::new();
        for (parent, node) in nodes.iter().enumerate() {
            let records = node.object.status.iter().flat_map(|status| &status.subtrees);
            let missing = records.filter(|record| !self.present.contains(record.name.as_str()));
            placeholders.extend(missing.filter_map(|record| self.placeholder(parent, record)));
        }
        if !placeholders.is_empty() {
            // A Queue that has the missing one's path, or its name in Kueue, is the same queue under a new name.
            let kueue_names: HashSet<&str> = nodes.iter().map(|node| node.object.kueue_name()).collect();
            placeholders.retain(|Placeholder { parent, object, .. }| {
                nodes[*parent].child(object.queue_name(), nodes).is_none()
                    && !kueue_names.contains(object.kueue_name())
            });
        }
        placeholders
    }

    fn placeholder(&self, parent: NodeId, record: &Subtree) -> Option<Placeholder> {
        let mut spec: QueueSpec = serde_json::from_str(&record.claim).ok()?;
        let since = record.missing_since.as_ref().map_or(self.snapshot.now, |time| time.0);
        let missing = Missing { since, has_auto_children: spec.auto_create.take().is_some() };
        let is_displaced = self.displaced.contains(&record.name);
        let mut expires_at = None;
        if !self.awaited.contains(record.name.as_str()) {
            let expiry = since.checked_add(TIME_TO_RESTORE).ok()?;
            // A review shows where a deletion ends.
            let is_proposed = self.snapshot.is_proposal && record.missing_since.is_none();
            if !missing.has_auto_children || is_displaced || is_proposed || expiry <= self.snapshot.now {
                return None;
            }
            expires_at = Some(expiry);
        }
        if is_displaced {
            spec.settings.shares =
                Shares { capacity: Some(Share::Percent(Percent::ZERO)), ..Shares::default() };
            spec.settings.partitions.clear();
        }
        Some(Placeholder { parent, object: Arc::new(Queue::new(&record.name, spec)), missing, expires_at })
    }
}

/// The names of the placeholders whose siblings have claimed their percentages.
pub fn displaced(plan: &Plan) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for tree in &plan.trees {
        for node in tree.held.keys().map(|&id| &tree.nodes[id]).filter(|node| node.missing().is_some()) {
            if tree.nodes[node.parent.unwrap_or(ROOT)].has(Reason::Oversubscribed) {
                names.insert(node.name().to_owned());
            }
        }
    }
    names
}

impl Tree {
    /// What a queue's status keeps of its declared children that are parents.
    pub fn subtrees(&self, parent: NodeId) -> Vec<Subtree> {
        if !self.sub_clusters.iter().any(|sub_cluster| sub_cluster.object.spec.is_enforcing()) {
            return Vec::new();
        }
        let children = self.nodes[self.nodes[parent].children.clone()].iter();
        let records =
            children.filter(|child| child.auto.is_none() && !child.is_leaf()).map(|it| self.record(it));
        let mut bytes = 0;
        let fitting = records.take_while(|record| {
            bytes += record.name.len() + record.claim.len();
            bytes <= MAX_RECORDED_BYTES
        });
        fitting.collect()
    }

    fn record(&self, node: &Node) -> Subtree {
        let own = node.settings();
        let kueue_name = own.kueue.as_ref().and_then(|kueue| kueue.name.clone());
        let has_auto_children = node.auto_create().is_some()
            || node.missing().is_some_and(|missing| missing.has_auto_children)
            || self.nodes[node.children.clone()].iter().any(|child| child.auto.is_some());
        let claim = QueueSpec {
            queue_name: Some(node.queue_name().to_owned()),
            settings: Settings {
                shares: own.shares.clone(),
                partitions: own.partitions.clone(),
                state: own.state,
                sub_clusters: own.sub_clusters.clone(),
                kueue: kueue_name
                    .map(|name| Box::new(QueueKueue { name: Some(name), ..QueueKueue::default() })),
                ..Settings::default()
            },
            auto_create: has_auto_children.then(Box::default),
            ..QueueSpec::default()
        };
        Subtree {
            name: node.name().to_owned(),
            claim: serde_json::to_string(&claim).unwrap_or_default(),
            missing_since: node.missing().map(|missing| crate::api::stored_time(missing.since)),
        }
    }
}
