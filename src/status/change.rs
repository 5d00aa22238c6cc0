//! How a wanted status differs from the stored one. Figures that follow load have a dead band.

use crate::api::{LoadStatus, PartitionStatus, QueueStatus, SliceStatus, SubClusterStatus};
use crate::units::Resources;

/// A figure that follows load is rewritten once it is off by more than one part in this many.
const DEAD_BAND: u64 = 20;

/// From the least urgent to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// None, or only inside the dead band.
    Nothing,
    /// Figures that follow anyone's load have moved: fair share, slices, the AM limit or the route.
    Derived,
    /// Its own used or pending has left the dead band.
    Load,
    /// Guarantees, conditions, or anything else that does not follow load.
    Figures,
    /// The spec is newer than the status.
    Edited,
}

fn has_moved(stored: &Resources, wanted: &Resources) -> bool {
    stored.names().chain(wanted.names()).any(|name| {
        let (stored, wanted) = (stored.get(name), wanted.get(name));
        stored.abs_diff(wanted) > stored.max(wanted) / DEAD_BAND
    })
}

fn when(has_changed: bool, change: Change) -> Change {
    if has_changed { change } else { Change::Nothing }
}

pub fn queue_change(stored: Option<&QueueStatus>, wanted: &QueueStatus) -> Change {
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
        stored.partitions.get(name).map_or(Change::Figures, |stored| partition_change(stored, wanted))
    };
    partitions.iter().map(of_partition).fold(when(*route != stored.route, Change::Derived), Change::max)
}

fn partition_change(stored: &PartitionStatus, wanted: &PartitionStatus) -> Change {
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
        (Some(stored), Some(wanted)) => load_change(stored, wanted),
        (None, None) => Change::Nothing,
        _ if (&stored.guaranteed, &stored.max) == (&wanted.guaranteed, &wanted.max) => Change::Load,
        _ => Change::Figures,
    };
    let figures = when(
        stored.load.is_some() == wanted.load.is_some() && fixed(stored) != fixed(wanted),
        Change::Figures,
    );
    let limits = stored.am_limit.as_ref().zip(wanted.am_limit.as_ref());
    let per_user = when(
        limits.is_some_and(|(stored, wanted)| has_moved(&stored.per_user, &wanted.per_user)),
        Change::Derived,
    );
    slice_pairs(stored, wanted).map(slice_change).chain([load, figures, per_user]).max().unwrap_or(load)
}

fn load_change(stored: &LoadStatus, wanted: &LoadStatus) -> Change {
    let users = |load: &LoadStatus| u64::from(load.active_users.unwrap_or(0));
    let users_moved = users(stored).abs_diff(users(wanted)) > users(stored).max(users(wanted)) / DEAD_BAND;
    if users_moved || has_moved(&stored.used, &wanted.used) || has_moved(&stored.pending, &wanted.pending) {
        return Change::Load;
    }
    let am_limits = stored.am_limit.as_ref().zip(wanted.am_limit.as_ref());
    let am_limit_moved = am_limits.is_some_and(|(stored, wanted)| has_moved(stored, wanted));
    when(am_limit_moved || has_moved(&stored.fair_share, &wanted.fair_share), Change::Derived)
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

fn slice_change((stored, wanted): (&SliceStatus, &SliceStatus)) -> Change {
    let load = when(
        has_moved(&stored.used, &wanted.used) || has_moved(&stored.pending, &wanted.pending),
        Change::Load,
    );
    load.max(when(
        has_moved(&stored.guaranteed, &wanted.guaranteed) || has_moved(&stored.max, &wanted.max),
        Change::Derived,
    ))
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
    let mut pools = stored.partitions.iter().zip(wanted.partitions.iter());
    when(
        pools.any(|((_, a), (_, b))| has_moved(&a.used, &b.used) || has_moved(&a.pending, &b.pending)),
        Change::Load,
    )
}
