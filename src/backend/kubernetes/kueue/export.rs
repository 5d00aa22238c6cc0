//! Kueue's objects as manifests, for those who would rather commit them.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::ensure;

use super::goal::Goal;
use super::objects::{Change, Owned, manifest};
use super::{State, names, render};
use crate::backend::{Target, abridge};
use crate::engine::Namespace;
use crate::formats::yarn::Exported;
use crate::manifest::to_document;
use crate::units::Resources;

/// What `Enforce` would create in a cluster that has only these namespaces.
pub fn export(target: &Target<'_>, namespaces: &[Arc<Namespace>]) -> anyhow::Result<Exported> {
    let (tree, sub_cluster) = (target.tree, &target.tree.sub_clusters[target.sub_cluster]);
    ensure!(
        !sub_cluster.is_unobserved() && !sub_cluster.capacity.values().all(Resources::is_empty),
        "Kueue's quotas are amounts, and the capacity of SubCluster {:?} is not known; pass --capacity or --facts",
        sub_cluster.name()
    );
    let namespaces = namespaces.iter().map(|namespace| (namespace.name.clone(), Arc::clone(namespace)));
    let state = State { namespaces: Arc::new(namespaces.collect()), ..State::default() };
    let goal = Goal::new(target, &state);
    let blockers: Vec<String> = goal.blockers.iter().map(|blocker| blocker.message.clone()).collect();
    ensure!(blockers.is_empty(), "{}", abridge(&blockers));

    let owner = &goal.owner;
    let text = [
        documents(&goal.flavors, owner)?,
        documents(&goal.holders, owner)?,
        documents(&goal.local_queues, owner)?,
    ]
    .concat();
    let mut unexpressed: Vec<String> =
        render::advice(tree).map(|field| format!("Kueue does not enforce {field}")).collect();
    let served: BTreeSet<&str> = goal
        .local_queues
        .iter()
        .flat_map(|change| &change.then)
        .map(|queue| queue.cluster_queue.as_str())
        .collect();
    let leaves = goal.leaves.iter().map(|&id| &tree.nodes[id]);
    let unserved: Vec<String> =
        leaves.filter(|node| !served.contains(names::holder(node))).map(|node| node.path.clone()).collect();
    if !unserved.is_empty() {
        let unserved = abridge(&unserved);
        unexpressed.push(format!("no LocalQueue leads to {unserved}: set namespaceSelector, and pass the Namespaces with -f or --facts"));
    }
    Ok(Exported { text, unexpressed })
}

fn documents<T: Owned>(changes: &[Change<'_, T>], owner: &str) -> anyhow::Result<String> {
    let objects =
        changes.iter().filter_map(|change| Some(manifest(&change.key, change.then.as_ref()?, owner)));
    Ok(objects.map(|object| to_document(&object)).collect::<Result<_, _>>()?)
}
