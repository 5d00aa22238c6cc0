//! Rebuilds a sub-cluster's last answer from the stored statuses, which are the controller's only memory.

use std::collections::BTreeMap;

use crate::api::{Kind, Load, PartitionStatus, SubCluster};
use crate::engine::{Reading, Snapshot};
use crate::units::Resources;

/// Parents and children are written at different moments, so a parent's load is its own only where it passes
/// its children's by more than one part in this many.
const NOISE: u64 = 10;

pub fn reading(object: &SubCluster, snapshot: &Snapshot) -> Reading {
    let partition_specs = object.status.iter().flat_map(|status| status.partitions.iter());
    let capacity: BTreeMap<_, _> =
        partition_specs.map(|(name, pool)| (name.to_owned(), pool.capacity.clone())).collect();
    let has_answered = capacity.values().any(|capacity| !capacity.is_empty());
    Reading {
        capacity,
        load: if has_answered { own_loads(subtree_loads(object, snapshot)) } else { Vec::new() },
    }
}

/// By path and partition.
type Loads<'a> = BTreeMap<(&'a str, &'a str), Load>;

fn subtree_loads<'a>(object: &SubCluster, snapshot: &'a Snapshot) -> Loads<'a> {
    let statuses = snapshot.queues.iter().filter_map(|queue| queue.status.as_ref());
    let mut loads = Loads::new();
    for status in statuses.filter(|status| status.root.as_ref() == Some(&object.spec.root)) {
        let Some(path) = status.path.as_deref() else { continue };
        for (partition, figures) in status.partitions.iter() {
            if let Some(load) = load_at(object.name(), figures) {
                let load = Load { queue: path.to_owned(), partition: Some(partition.to_owned()), ..load };
                loads.insert((path, partition), load);
            }
        }
    }
    loads
}

fn load_at(sub_cluster: &str, figures: &PartitionStatus) -> Option<Load> {
    let total = figures.load.as_ref()?;
    let mut busy_slices =
        figures.sub_clusters.iter().filter(|(_, slice)| !slice.used.is_zero() || !slice.pending.is_zero());
    let (used, pending) = match figures.sub_clusters.get(sub_cluster) {
        Some(slice) => (&slice.used, &slice.pending),
        None if figures.sub_clusters.is_empty() => (&total.used, &total.pending),
        None => return None,
    };
    // Status has only the sum of active users, so it counts once, at the first busy sub-cluster.
    let counts_users = busy_slices.next().is_none_or(|(first, _)| first == sub_cluster);
    let active_users = total.active_users.filter(|_| counts_users);
    Some(Load { used: used.clone(), pending: pending.clone(), active_users, ..Load::default() })
}

fn own_loads(subtrees: Loads<'_>) -> Vec<Load> {
    let mut own = subtrees.clone();
    for (&(path, partition), child) in &subtrees {
        if let Some(parent) = path.rsplit_once('.').and_then(|(parent, _)| own.get_mut(&(parent, partition)))
        {
            parent.used.subtract(&child.used);
            parent.pending.subtract(&child.pending);
        }
    }
    let stands_out =
        |own: &Resources, all: &Resources| own.iter().any(|(name, amount)| amount > all.get(name) / NOISE);
    own.into_values()
        .zip(subtrees.values())
        .filter(|(own, all)| {
            stands_out(&own.used, &all.used)
                || stands_out(&own.pending, &all.pending)
                || own.active_users.is_some()
        })
        .map(|(own, _)| own)
        .collect()
}
