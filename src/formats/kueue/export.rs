//! Kueue's objects as manifests, for those who would rather commit them.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::ensure;

use super::{State, diff, names};
use crate::api::abridge;
use crate::engine::{Namespace, SubClusterView};
use crate::formats::Exported;
use crate::formats::kubernetes::{ObjectChange, Owned, Owner};
use crate::manifest::to_document;
use crate::units::Resources;

/// What `Enforce` would create in a cluster that has only these namespaces.
pub fn export(view: SubClusterView<'_>, namespaces: &[Arc<Namespace>]) -> anyhow::Result<Exported> {
    let sub_cluster = view.sub_cluster();
    ensure!(
        !sub_cluster.is_unobserved() && !sub_cluster.capacity.values().all(Resources::is_empty),
        "Kueue's quotas are amounts, and the capacity of SubCluster {:?} is not known; pass --capacity or --facts",
        sub_cluster.name()
    );
    let namespaces = namespaces.iter().map(|namespace| (namespace.name.clone(), Arc::clone(namespace)));
    let state = State { namespaces: Arc::new(namespaces.collect()), ..State::default() };
    let (diff, rollout) = diff(&state, view);
    let blockers: Vec<&str> = diff.remarks.blockers.iter().map(|blocker| blocker.message.as_str()).collect();
    ensure!(blockers.is_empty(), "{}", abridge(&blockers));

    let text = [
        documents(&rollout.flavors, &rollout.owner)?,
        documents(&rollout.quota_objects, &rollout.owner)?,
        documents(&rollout.local_queues, &rollout.owner)?,
    ]
    .concat();
    let mut unexpressed: Vec<String> =
        super::render::advice(view.tree).map(|field| format!("Kueue does not enforce {field}")).collect();
    let local_queues = rollout.local_queues.iter().flat_map(|change| &change.desired);
    let served: BTreeSet<&str> = local_queues.map(|queue| queue.cluster_queue.as_str()).collect();
    let leaves = view.tree.nodes.iter().filter(|node| node.is_leaf());
    let unserved: Vec<&str> = leaves
        .filter(|node| !served.contains(names::quota_object(node)))
        .map(|node| node.path.as_str())
        .collect();
    if !unserved.is_empty() {
        let unserved = abridge(&unserved);
        unexpressed.push(format!("no LocalQueue leads to {unserved}: set namespaceSelector, and pass the Namespaces with -f or --facts"));
    }
    Ok(Exported { text, unexpressed })
}

fn documents<T: Owned>(changes: &[ObjectChange<T>], owner: &Owner) -> anyhow::Result<String> {
    let objects =
        changes.iter().filter_map(|change| Some(owner.manifest(&change.key, change.desired.as_ref()?)));
    Ok(objects.map(|object| to_document(&object)).collect::<Result<_, _>>()?)
}
