//! How a wanted status differs from the stored one. Figures that follow load have a dead band.

use crate::api::{LoadStatus, PartitionStatus, QueueStatus, SliceStatus, SubClusterStatus};
use crate::engine::{Partition, ROOT, Tree};
use crate::units::Resources;

/// A figure that follows load is rewritten once it is off by more than one part in this many.
const DEAD_BAND: u64 = 20;
/// Jitter in a large queue's load can move a small queue's figures by far more than the dead band, though by
/// less than one part in this many of the partition's whole demand.
const JITTER: u64 = 40;

/// From the least urgent to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// None, or only inside the dead band.
    Nothing,
    /// Its fair share, slices, AM limit or route has moved, but no more than jitter elsewhere could cause.
    Jitter,
    /// Figures that follow load have left the dead band.
    Load,
    /// Guarantees, conditions, or anything else that does not follow load.
    Figures,
    /// The spec is newer than the status.
    Edited,
    /// It says Ready, and an edit elsewhere has given it an error. Whoever waits for that edit must see this first.
    Broken,
}

fn is_off(stored: u64, wanted: u64) -> bool {
    stored.abs_diff(wanted) > stored.max(wanted) / DEAD_BAND
}

fn has_moved(stored: &Resources, wanted: &Resources) -> bool {
    stored.names().chain(wanted.names()).any(|name| is_off(stored.get(name), wanted.get(name)))
}

/// For a figure that follows everyone's load.
fn derived_change(stored: &Resources, wanted: &Resources, partition: &Partition) -> Change {
    let of_resource = |(index, name)| {
        let demand = partition.used.get(ROOT, index).saturating_add(partition.pending.get(ROOT, index));
        let (stored, wanted) = (stored.get(name), wanted.get(name));
        let change = if stored.abs_diff(wanted) > demand / JITTER { Change::Load } else { Change::Jitter };
        when(is_off(stored, wanted), change)
    };
    partition.resources.iter().enumerate().map(of_resource).fold(Change::Nothing, Change::max)
}

fn when(has_changed: bool, change: Change) -> Change {
    if has_changed { change } else { Change::Nothing }
}

/// A detached queue has no tree.
pub fn queue_change(stored: Option<&QueueStatus>, wanted: &QueueStatus, tree: Option<&Tree>) -> Change {
    let Some(stored) = stored.filter(|stored| stored.observed_generation == wanted.observed_generation)
    else {
        return Change::Edited;
    };
    // Named in full, so that a new field cannot be forgotten here.
    let QueueStatus {
        observed_generation: _,
        path,
        root,
        parent,
        scheduling_policy,
        state,
        limits,
        summary,
        partitions,
        template,
        route,
        idle_since,
        conditions,
    } = wanted;
    let is_same = (path, root, parent, summary)
        == (&stored.path, &stored.root, &stored.parent, &stored.summary)
        && (scheduling_policy, state, limits) == (&stored.scheduling_policy, &stored.state, &stored.limits)
        && (template, idle_since, conditions) == (&stored.template, &stored.idle_since, &stored.conditions)
        && partitions.len() == stored.partitions.len();
    if !is_same {
        return Change::Figures;
    }
    let of_partition = |(name, wanted)| {
        let known = stored.partitions.get(name).zip(tree.and_then(|tree| tree.partition(name)));
        known.map_or(Change::Figures, |(stored, partition)| partition_change(stored, wanted, partition))
    };
    partitions.iter().map(of_partition).fold(when(*route != stored.route, Change::Jitter), Change::max)
}

fn partition_change(stored: &PartitionStatus, wanted: &PartitionStatus, partition: &Partition) -> Change {
    fn fixed(figures: &PartitionStatus) -> impl PartialEq {
        let am_limit = figures.am_limit.as_ref().map(|limit| (&limit.min, &limit.max));
        // With active users, the limit for one user follows load.
        let per_user =
            figures.am_limit.as_ref().filter(|_| figures.load.is_none()).map(|limit| &limit.per_user);
        (
            figures.absolute_capacity,
            figures.absolute_max_capacity,
            &figures.guaranteed,
            &figures.max,
            am_limit,
            per_user,
        )
    }
    if stored == wanted {
        return Change::Nothing;
    }
    let load = match (&stored.load, &wanted.load) {
        (Some(stored), Some(wanted)) => load_change(stored, wanted, partition),
        (None, None) => Change::Nothing,
        _ if (&stored.guaranteed, &stored.max) == (&wanted.guaranteed, &wanted.max) => Change::Load,
        _ => Change::Figures,
    };
    let figures = when(
        stored.load.is_some() == wanted.load.is_some() && fixed(stored) != fixed(wanted),
        Change::Figures,
    );
    let limits = stored.am_limit.as_ref().zip(wanted.am_limit.as_ref());
    let per_user =
        limits.map(|(stored, wanted)| derived_change(&stored.per_user, &wanted.per_user, partition));
    let slices = slice_pairs(stored, wanted).map(|(stored, wanted)| slice_change(stored, wanted, partition));
    slices.chain(per_user).fold(load.max(figures), Change::max)
}

fn load_change(stored: &LoadStatus, wanted: &LoadStatus, partition: &Partition) -> Change {
    let users_moved =
        is_off(stored.active_users.unwrap_or(0).into(), wanted.active_users.unwrap_or(0).into());
    let own =
        users_moved || has_moved(&stored.used, &wanted.used) || has_moved(&stored.pending, &wanted.pending);
    let am_limits = stored.am_limit.as_ref().zip(wanted.am_limit.as_ref());
    let derived = am_limits.into_iter().chain([(&stored.fair_share, &wanted.fair_share)]);
    derived
        .map(|(stored, wanted)| derived_change(stored, wanted, partition))
        .fold(when(own, Change::Load), Change::max)
}

fn slice_pairs<'a>(
    stored: &'a PartitionStatus,
    wanted: &'a PartitionStatus,
) -> impl Iterator<Item = (&'a SliceStatus, &'a SliceStatus)> {
    static EMPTY: std::sync::LazyLock<SliceStatus> = std::sync::LazyLock::new(SliceStatus::default);
    let kept = wanted
        .sub_clusters
        .iter()
        .map(|(name, wanted)| (stored.sub_clusters.get(name).unwrap_or(&EMPTY), wanted));
    let gone = stored.sub_clusters.iter().filter(|(name, _)| wanted.sub_clusters.get(name).is_none());
    kept.chain(gone.map(|(_, stored)| (stored, &*EMPTY)))
}

fn slice_change(stored: &SliceStatus, wanted: &SliceStatus, partition: &Partition) -> Change {
    let own = has_moved(&stored.used, &wanted.used) || has_moved(&stored.pending, &wanted.pending);
    when(own, Change::Load)
        .max(derived_change(&stored.guaranteed, &wanted.guaranteed, partition))
        .max(derived_change(&stored.max, &wanted.max, partition))
}

/// Whether any slice of a guarantee differs at all. When one queue's are rewritten so must the others' be,
/// or the stored slices would no longer fit their sub-clusters.
pub fn slices_differ(stored: &QueueStatus, wanted: &QueueStatus) -> bool {
    let pairs =
        wanted.partitions.iter().filter_map(|(name, wanted)| Some((stored.partitions.get(name)?, wanted)));
    pairs
        .flat_map(|(stored, wanted)| slice_pairs(stored, wanted))
        .any(|(stored, wanted)| stored.guaranteed != wanted.guaranteed)
}

pub fn sub_cluster_change(stored: Option<&SubClusterStatus>, wanted: &SubClusterStatus) -> Change {
    fn fixed(status: &SubClusterStatus) -> impl PartialEq {
        let capacity: Vec<_> = status.partitions.iter().map(|(name, pool)| (name, &pool.capacity)).collect();
        (
            capacity,
            &status.summary,
            &status.unreachable_since,
            &status.pending_changes,
            &status.leftovers,
            &status.conditions,
        )
    }
    let Some(stored) = stored.filter(|stored| stored.observed_generation == wanted.observed_generation)
    else {
        return Change::Edited;
    };
    if fixed(stored) != fixed(wanted) {
        return Change::Figures;
    }
    let mut partition_specs = stored.partitions.iter().zip(wanted.partitions.iter());
    when(
        partition_specs
            .any(|((_, a), (_, b))| has_moved(&a.used, &b.used) || has_moved(&a.pending, &b.pending)),
        Change::Load,
    )
}
