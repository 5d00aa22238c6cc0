//! Used from ClusterQueues, and pending from Workloads.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::flavors::{self, Choice};
use super::workload::PodSet;
use super::{State, names};
use crate::api::{DEFAULT_PARTITION, Load};
use crate::engine::SubClusterView;

pub fn read(view: SubClusterView<'_>, state: &State) -> Vec<Load> {
    let (flavors, paths) = (flavors::choose(view, state), paths(view, state));
    let mut loads = BTreeMap::<(&str, &str), Load>::new();
    for (name, live) in state.cluster_queues.iter() {
        let Some(&path) = paths.get(name.as_str()) else { continue };
        for (flavor, amounts) in
            live.status.reserved.iter().filter(|(flavor, _)| !names::is_uncounted(flavor))
        {
            let partition = flavors
                .iter()
                .find(|choice| choice.name == *flavor)
                .map_or(DEFAULT_PARTITION, |choice| choice.partition);
            loads.entry((path, partition)).or_default().used.add(amounts);
        }
    }
    for (name, workload) in state.waiting_by_queue() {
        let Some(&path) = paths.get(name) else { continue };
        for pods in &workload.pod_sets {
            loads
                .entry((path, likely_partition(view, &flavors, pods)))
                .or_default()
                .pending
                .add(&pods.request);
        }
    }
    let locate = |((path, partition), load): ((&str, &str), Load)| Load {
        queue: path.to_owned(),
        partition: Some(partition.to_owned()),
        ..load
    };
    loads.into_iter().map(locate).collect()
}

/// By ClusterQueue. Those that the tree names count before they are adopted, so that `Observe` shows their load.
fn paths<'a>(view: SubClusterView<'a>, state: &'a State) -> HashMap<&'a str, &'a str> {
    let owner = names::owner(view.object());
    let written = state.cluster_queues.values().filter(|live| live.belongs_to(&owner));
    let is_free = |name: &str| {
        state.cluster_queues.get(name).is_some_and(|live| live.owner.is_none() || live.belongs_to(&owner))
    };
    let named = view
        .tree
        .nodes
        .iter()
        .map(|node| (names::quota_object(node), node.path.as_str()))
        .filter(|(name, _)| is_free(name));
    written.map(|live| (live.key.as_str(), live.fields.path.as_str())).chain(named).collect()
}

/// Waiting work has no flavor yet. This is the first that it may use and that has its devices.
fn likely_partition<'a>(view: SubClusterView<'_>, flavors: &[Choice<'a>], pods: &PodSet) -> &'a str {
    let capacity = &view.sub_cluster().capacity;
    let has_devices = |choice: &&Choice<'_>| {
        let mut devices = pods.request.iter().filter(|(name, amount)| name.is_extended() && *amount > 0);
        devices.all(|(name, _)| {
            capacity.get(choice.partition).is_some_and(|capacity| capacity.find(name).is_some())
        })
    };
    let mut allowed = flavors.iter().filter(|choice| pods.may_use(&choice.flavor));
    allowed
        .clone()
        .find(has_devices)
        .or_else(|| allowed.next())
        .map_or(DEFAULT_PARTITION, |choice| choice.partition)
}
