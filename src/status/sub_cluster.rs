//! A SubCluster's status.

use super::conditions::{Clock, Conditions};
use super::queue::unless_zero;
use crate::api::{
    ENFORCED, EnforcementState, Kind, NOT_OBSERVED, PendingChanges, READY, Reason, SubCluster,
    SubClusterPartitionStatus, SubClusterStatus, stored_time,
};
use crate::engine::{DetachedSubCluster, ROOT, Tree};
use crate::units::Resources;

/// How far a scheduler obeys the tree.
#[derive(Debug, Clone, PartialEq)]
pub struct Enforcement {
    pub state: EnforcementState,
    pub message: String,
    pub pending_changes: PendingChanges,
    pub leftovers: Vec<String>,
}

/// Without `enforcement`, as before the first look at the scheduler, the stored report stands.
pub fn sub_cluster(
    tree: &Tree,
    index: usize,
    enforcement: Option<&Enforcement>,
    clock: Clock,
) -> SubClusterStatus {
    let sub_cluster = &tree.sub_clusters[index];
    let mut total = Resources::default();
    for capacity in sub_cluster.capacity.values() {
        total.add(capacity);
    }
    let partitions = tree.partitions.iter().filter_map(|partition| {
        let sub_partition = partition.sub_partition(index)?;
        let status = SubClusterPartitionStatus {
            capacity: sub_cluster.capacity.get(&partition.name)?.clone(),
            used: unless_zero(partition, &sub_partition.used, ROOT),
            pending: unless_zero(partition, &sub_partition.pending, ROOT),
        };
        Some((&partition.name, status))
    });

    let (mut conditions, generation) = conditions(&sub_cluster.object, clock);
    match sub_cluster.findings.first().filter(|_| sub_cluster.unreachable_since().is_some()) {
        Some(silence) => conditions.set(READY, "Unknown", &silence.reason.to_string(), &silence.message),
        None if sub_cluster.is_unobserved() => {
            conditions.set(READY, "Unknown", NOT_OBSERVED, "It has not answered yet.")
        }
        None => conditions.set_readiness(&sub_cluster.findings),
    }
    conditions.set_warnings(&sub_cluster.findings);
    let mut status = SubClusterStatus {
        observed_generation: Some(generation),
        summary: Some(total.summary()),
        partitions: partitions.collect(),
        unreachable_since: sub_cluster.unreachable_since().map(stored_time),
        overlaps: sub_cluster.overlaps.clone(),
        ..SubClusterStatus::default()
    };
    if sub_cluster.object.spec.has_scheduler() {
        report_enforcement(&mut status, &mut conditions, &sub_cluster.object, enforcement);
    }
    SubClusterStatus { conditions: conditions.finish(), ..status }
}

pub fn detached_sub_cluster(detached: &DetachedSubCluster, clock: Clock) -> SubClusterStatus {
    let DetachedSubCluster { object, finding, overlaps } = detached;
    let (mut conditions, generation) = conditions(object, clock);
    conditions.set_readiness([finding]);
    conditions.set_warnings([finding]);
    if object.spec.has_scheduler() {
        let (state, message) = match finding.reason {
            Reason::Duplicate => (EnforcementState::Conflict, finding.message.as_str()),
            _ => (EnforcementState::Held, "It is in no tree, so nothing is written to its scheduler."),
        };
        conditions.set(ENFORCED, "False", &state.to_string(), message);
    }
    SubClusterStatus {
        observed_generation: Some(generation),
        overlaps: overlaps.clone(),
        conditions: conditions.finish(),
        ..SubClusterStatus::default()
    }
}

fn conditions(object: &SubCluster, clock: Clock) -> (Conditions<'_>, i64) {
    let generation = object.metadata.generation.unwrap_or(1);
    (Conditions::new(object.conditions(), generation, clock), generation)
}

fn report_enforcement(
    status: &mut SubClusterStatus,
    conditions: &mut Conditions<'_>,
    object: &SubCluster,
    enforcement: Option<&Enforcement>,
) {
    if let Some(Enforcement { state, message, pending_changes, leftovers }) = enforcement {
        let is_done = if *state == EnforcementState::InSync { "True" } else { "False" };
        conditions.set(ENFORCED, is_done, &state.to_string(), message);
        status.pending_changes = Some(pending_changes.clone());
        status.leftovers.clone_from(leftovers);
        return;
    }
    // A report on an older spec must not pass for one on this spec.
    let Some(stored) =
        object.status.as_ref().filter(|stored| stored.observed_generation == status.observed_generation)
    else {
        return;
    };
    if let Some(enforced) = stored.conditions.iter().find(|condition| condition.type_ == ENFORCED) {
        conditions.set(ENFORCED, &enforced.status, &enforced.reason, &enforced.message);
    }
    status.pending_changes.clone_from(&stored.pending_changes);
    status.leftovers.clone_from(&stored.leftovers);
}
