//! Adds auto-created children to the declared trees.

mod builder;
mod sources;

use std::sync::Arc;

use foldhash::HashSet;

use super::auto_name::{StoredChild, StoredChildren};
use super::{Detached, Finding, Node, Plan, Snapshot, Tree, TreeSubCluster};
use crate::api::{Kind, MAX_LEVELS, Reason};
use builder::TreeBuilder;

pub fn expand(
    trees: Vec<Vec<Node>>,
    sub_clusters: Vec<Vec<TreeSubCluster>>,
    stored: &StoredChildren<'_>,
    snapshot: &Snapshot,
) -> Vec<Tree> {
    let may_have_children =
        !stored.is_empty() || trees.iter().flatten().any(|node| node.auto_create().is_some());
    let names = snapshot.queues.iter().filter(|_| may_have_children).map(|queue| queue.name());
    let declared_names: HashSet<&str> = names.filter(|name| !stored.contains_key(name)).collect();
    let by_parent = sources::by_parent(stored);
    let expand_one = |(mut nodes, sub_clusters): (Vec<Node>, Vec<TreeSubCluster>)| {
        let mut next_expiry = None;
        if may_have_children {
            let mut builder = TreeBuilder::new(nodes, stored, &declared_names);
            next_expiry = sources::add_children(&mut builder, &by_parent, &sub_clusters, snapshot);
            nodes = builder.finish();
        }
        Tree { nodes, sub_clusters, partitions: Vec::new(), held: [].into(), next_expiry }
    };
    trees.into_iter().zip(sub_clusters).map(expand_one).collect()
}

/// A stored child that is in no tree is obsolete, unless it only waits for its owner to be mended, or has
/// lost its owner while it has load.
pub fn sort_unused(plan: &mut Plan, stored: &StoredChildren<'_>) {
    if stored.is_empty() {
        return;
    }
    let attached: HashSet<&str> =
        plan.trees.iter().flat_map(|tree| &tree.nodes).map(|node| node.name()).collect();
    let broken: HashSet<&str> = plan.detached.iter().map(|queue| queue.object.name()).collect();
    let sub_clusters = plan.trees.iter().flat_map(|tree| &tree.sub_clusters);
    let busy_paths: HashSet<&str> =
        sources::loaded_paths(sub_clusters).into_iter().flat_map(path_prefixes).collect();
    let mut unused: Vec<&StoredChild<'_>> =
        stored.values().filter(|child| !attached.contains(child.object.name())).collect();
    unused.sort_by_key(|child| child.object.name());

    let mut waiting = Vec::new();
    for child in unused {
        let ancestors = std::iter::successors(Some(child.parent), |name| Some(stored.get(name)?.parent));
        let owner = ancestors.take(MAX_LEVELS).last().unwrap_or(child.parent);
        let is_busy = || child.object.stored_path().is_some_and(|path| busy_paths.contains(path));
        if broken.contains(owner) || (!attached.contains(owner) && is_busy()) {
            let message = format!("Its owner {owner:?} is missing or in no tree. Mend that Queue.");
            let finding = Finding { reason: Reason::ParentNotFound, message };
            waiting.push(Detached { object: Arc::clone(child.object), finding });
        } else {
            plan.obsolete.push(Arc::clone(child.object));
        }
    }
    plan.detached.extend(waiting);
}

fn path_prefixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('.').map(|(end, _)| &path[..end]).chain([path])
}
