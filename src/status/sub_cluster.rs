//! A SubCluster's status.

use super::conditions::{Clock, Conditions, stored_time};
use super::queue::unless_zero;
use crate::api::{
    ENFORCED, Kind, PendingChanges, READY, SubCluster, SubClusterPartitionStatus, SubClusterStatus,
};
use crate::engine::{Detached, ROOT, Tree};
use crate::units::Resources;

const MAX_CHANGES_SHOWN: usize = 10;
const MAX_LEFTOVERS_SHOWN: usize = 100;

/// How far a scheduler obeys the tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Enforcement {
    pub state: EnforcementState,
    pub message: String,
    pub changes: Vec<String>,
    pub leftovers: Vec<String>,
}

/// The reasons of the condition `Enforced`. They are API.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EnforcementState {
    /// The scheduler has all that it can express. The only state in which the condition is true.
    InSync,
    /// The mode is `Observe`.
    Observing,
    /// Changes are on their way, or wait for work to drain.
    Progressing,
    /// Some or all of the tree is held as it stands.
    Held,
    /// Something that apportion did not write is in the way, and `adopt` is not set.
    Conflict,
    /// The scheduler cannot be driven as it is set up.
    Unsupported,
    /// The scheduler refused a change, or accepted it without effect.
    Refused,
    Unreachable,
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
    sub_cluster.capacity.values().for_each(|capacity| total.add(capacity));
    let partition_specs = tree.partitions.iter().filter_map(|partition| {
        let sub_partition = partition.sub_partition(index)?;
        let pool = SubClusterPartitionStatus {
            capacity: sub_cluster.capacity.get(&partition.name)?.clone(),
            used: unless_zero(partition, &sub_partition.used, ROOT),
            pending: unless_zero(partition, &sub_partition.pending, ROOT),
        };
        Some((&partition.name, pool))
    });

    let (mut conditions, generation) = conditions(&sub_cluster.object, clock);
    match sub_cluster.findings.first().filter(|_| sub_cluster.unreachable_since().is_some()) {
        Some(silence) => conditions.set(READY, "Unknown", &silence.reason.to_string(), &silence.message),
        None if sub_cluster.is_unobserved() => {
            conditions.set(READY, "Unknown", "NotObserved", "It has not answered yet.")
        }
        None => conditions.set_readiness(&sub_cluster.findings),
    }
    conditions.set_warnings(&sub_cluster.findings);
    let mut status = SubClusterStatus {
        observed_generation: Some(generation),
        summary: Some(total.summary()),
        partitions: partition_specs.collect(),
        unreachable_since: sub_cluster.unreachable_since().map(stored_time),
        ..SubClusterStatus::default()
    };
    if sub_cluster.object.spec.has_scheduler() {
        report_enforcement(&mut status, &mut conditions, &sub_cluster.object, enforcement);
    }
    SubClusterStatus { conditions: conditions.finish(), ..status }
}

pub fn detached_sub_cluster(detached: &Detached<SubCluster>, clock: Clock) -> SubClusterStatus {
    let (mut conditions, generation) = conditions(&detached.object, clock);
    conditions.set_readiness(std::slice::from_ref(&detached.finding));
    if detached.object.spec.has_scheduler() {
        conditions.set(ENFORCED, "False", "Held", "It is in no tree, so the scheduler is left as it stands.");
    }
    SubClusterStatus {
        observed_generation: Some(generation),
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
    if let Some(Enforcement { state, message, changes, leftovers }) = enforcement {
        let is_done = if *state == EnforcementState::InSync { "True" } else { "False" };
        conditions.set(ENFORCED, is_done, &format!("{state:?}"), message);
        let first = changes.iter().take(MAX_CHANGES_SHOWN).cloned().collect();
        status.pending_changes = Some(PendingChanges { count: changes.len() as u32, first });
        status.leftovers = leftovers.iter().take(MAX_LEFTOVERS_SHOWN).cloned().collect();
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
