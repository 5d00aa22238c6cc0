//! Rebuilds a sub-cluster's last answer from the stored statuses, for the time after a restart.

use std::collections::BTreeMap;

use crate::api::{Kind, Load, PartitionSpec, PartitionStatus, QueueStatus, Reason, SubCluster};
use crate::engine::{Capacity, Snapshot};
use crate::units::{Bound, MAX_AMOUNT, Percent, ResourceName, Resources};

/// Parents and children are written at different moments, so a parent's load is its own only where it passes
/// its children's by more than one part in this many.
const NOISE: u64 = 10;

/// What counted, so after `reserved`.
pub fn capacity(object: &SubCluster) -> Capacity {
    let partitions = object.status.iter().flat_map(|status| status.partitions.iter());
    partitions.map(|(name, stored)| (name.to_owned(), stored.capacity.clone())).collect()
}

/// The least that the backend must have reported, for what counted and is neither declared nor a floor.
pub fn observed_before(object: &SubCluster) -> Capacity {
    let mut partitions = capacity(object);
    for (partition, spec) in object.spec.partition_specs() {
        let Some(counted) = partitions.get_mut(partition) else { continue };
        let observed = counted.iter().filter(|&(name, amount)| {
            spec.capacity.find(name).is_none() && amount > spec.min_capacity.get(name)
        });
        *counted =
            observed.map(|(name, amount)| (name.clone(), before_reserving(spec, name, amount))).collect();
    }
    partitions
}

/// The least capacity of which `reserved` leaves this much.
fn before_reserving(spec: &PartitionSpec, resource: &ResourceName, left: u64) -> u64 {
    match spec.reserved.get(resource) {
        None => left,
        Some(Bound::Amount(quantity)) => left.saturating_add(quantity.amount(resource.unit())),
        Some(Bound::Percent(percent)) => {
            let whole = u128::from(Percent::SCALE);
            let kept = whole.saturating_sub(percent.millionths().into()).max(1);
            (u128::from(left) * whole).div_ceil(kept).min(MAX_AMOUNT.into()) as u64
        }
    }
}

pub fn load(object: &SubCluster, snapshot: &Snapshot) -> Vec<Load> {
    let has_answered = capacity(object).values().any(|capacity| !capacity.is_empty());
    if has_answered { own_loads(subtree_loads(object, snapshot)) } else { Vec::new() }
}

/// By path and partition.
type Loads<'a> = BTreeMap<(&'a str, &'a str), Load>;

fn subtree_loads<'a>(object: &SubCluster, snapshot: &'a Snapshot) -> Loads<'a> {
    let statuses = snapshot.queues.iter().filter_map(|queue| queue.status.as_ref());
    let mut loads = Loads::new();
    for status in statuses.filter(|status| status.root.as_ref() == Some(&object.spec.root)) {
        let Some(path) = status.path.as_deref().filter(|_| shows_slices(status)) else { continue };
        for (partition, figures) in status.partitions.iter() {
            if let Some(load) = load_at(object.name(), figures) {
                let load = Load { queue: path.to_owned(), partition: Some(partition.to_owned()), ..load };
                loads.insert((path, partition), load);
            }
        }
    }
    loads
}

/// Without its slices, a status does not say where its load is.
fn shows_slices(status: &QueueStatus) -> bool {
    status.conditions.first().is_none_or(|ready| ready.reason != Reason::LimitExceeded.to_string())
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
