//! The warning `NotEnforced`, on the top Queue of each subtree that a scheduler has not followed for some time.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{DetachedQueue, Finding, NodeId, Plan, ROOT, Snapshot, Tree, UnenforcedSubtree};
use crate::api::{Kind, Queue, Reason};

/// A shorter interruption is part of an ordinary change.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn warn(plan: &mut Plan, snapshot: &Snapshot) {
    if snapshot.is_proposal {
        return;
    }
    warn_of_duplicates(plan);
    let mut by_root = HashMap::<String, Vec<&mut DetachedQueue>>::default();
    for detached in &mut plan.detached {
        if let Some(root) = detached.object.status.as_ref().and_then(|status| status.root.clone()) {
            by_root.entry(root).or_default().push(detached);
        }
    }
    for tree in &mut plan.trees {
        let detached = by_root.remove(tree.name()).unwrap_or_default();
        let next = Warner { tree, detached, now: snapshot.now }.warn(snapshot);
        plan.recheck_at = plan.recheck_at.into_iter().chain(next).min();
    }
}

/// A duplicate writes nothing, which matters where the SubCluster that counts in its place does not either.
fn warn_of_duplicates(plan: &mut Plan) {
    for duplicate in plan.detached_sub_clusters.iter().filter(|it| it.object.spec.is_enforcing()) {
        let Some(tree) = plan.trees.iter_mut().find(|tree| tree.name() == duplicate.object.spec.root) else {
            continue;
        };
        let mut twins = duplicate.overlaps.iter().filter_map(|name| tree.sub_cluster(name));
        if duplicate.finding.reason == Reason::Duplicate
            && !twins.any(|it| tree.sub_clusters[it].object.spec.is_enforcing())
        {
            tree.nodes[ROOT].report(Reason::NotEnforced, || {
                format!(
                    "SubCluster {:?} does not enforce it. {}",
                    duplicate.object.name(),
                    duplicate.finding.message
                )
            });
        }
    }
}

struct Warner<'a> {
    tree: &'a mut Tree,
    /// The Queues that were last in this tree.
    detached: Vec<&'a mut DetachedQueue>,
    now: Timestamp,
}

fn stored(queue: &Queue) -> Option<Finding> {
    Finding::stored(queue, Reason::NotEnforced)
}

impl Warner<'_> {
    /// Returns when the next warning is due.
    fn warn(mut self, snapshot: &Snapshot) -> Option<Timestamp> {
        let enforcing = self.tree.sub_clusters.iter().filter(|it| it.object.spec.is_enforcing());
        let reports: Vec<_> =
            enforcing.map(|it| (it.name().to_owned(), snapshot.unenforced.get(it.name()))).collect();
        let orphans = self.orphans();
        let mut due = BTreeMap::<NodeId, String>::new();
        let mut next = None;
        for (name, subtrees) in &reports {
            for UnenforcedSubtree { path, cause, since } in subtrees.iter().copied().flatten() {
                let top = self.tree.nearest(path);
                let due_at = since.checked_add(PATIENCE).unwrap_or(*since);
                // After a restart the time starts again, and a warning that is stored stays meanwhile.
                let mut tellers =
                    orphans.get(&top).into_iter().flatten().map(|&it| &self.detached[it].object);
                let is_stored =
                    stored(&self.tree.nodes[top].object).is_some() || tellers.any(|it| stored(it).is_some());
                if due_at <= self.now || is_stored {
                    due.entry(top)
                        .or_insert_with(|| format!("SubCluster {name:?} does not enforce it. {cause}"));
                } else {
                    next = next.into_iter().chain([due_at]).min();
                }
            }
        }
        for (&top, message) in &due {
            if self.tree.lineage(top).skip(1).any(|above| due.contains_key(&above)) {
                continue;
            }
            if self.tree.nodes[top].missing().is_none() {
                self.tree.nodes[top].report(Reason::NotEnforced, || message.clone());
            }
            for &orphan in orphans.get(&top).into_iter().flatten() {
                self.detached[orphan].warning =
                    Some(Finding { reason: Reason::NotEnforced, message: message.clone() });
            }
        }
        if reports.iter().any(|(_, subtrees)| subtrees.is_none()) {
            self.keep_stored_warnings();
        }
        next
    }

    /// A placeholder has no status, so its children speak for it. These are their positions in `detached`.
    fn orphans(&self) -> HashMap<NodeId, Vec<usize>> {
        let mut orphans = HashMap::<NodeId, Vec<usize>>::default();
        for (index, detached) in self.detached.iter().enumerate() {
            let Some(path) = detached.object.stored_path() else { continue };
            let top = self.tree.nearest(path);
            let node = &self.tree.nodes[top];
            if node.missing().is_some() && path.matches('.').count() <= node.path.matches('.').count() + 1 {
                orphans.entry(top).or_default().push(index);
            }
        }
        orphans
    }

    fn keep_stored_warnings(&mut self) {
        for node in &mut self.tree.nodes {
            if let Some(finding) = stored(&node.object) {
                node.report(finding.reason, || finding.message);
            }
        }
        for detached in self.detached.iter_mut().filter(|detached| detached.warning.is_none()) {
            detached.warning = stored(&detached.object);
        }
    }
}
