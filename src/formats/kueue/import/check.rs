//! What an imported tree would change, and what it leaves behind. Both are found by enforcing it, on paper.

use std::collections::BTreeSet;

use super::partitions::Partitions;
use crate::api::abridge;
use crate::engine::SubClusterView;
use crate::formats::kubernetes::Owned;
use crate::formats::kueue::{Kind, QuotaObject, State, diff};
use crate::units::ResourceName;

/// Everything beside apportion's own label and annotations, and objects for implicit Cohorts.
pub fn changes(state: &State, view: SubClusterView<'_>) -> Vec<String> {
    let (diff, rollout) = diff(state, view);
    let mut found: Vec<String> = diff.remarks.blockers.into_iter().map(|blocker| blocker.message).collect();
    let listed: BTreeSet<_> = state.quota_objects().flat_map(|live| live.fields.flavors()).collect();
    for flavor in listed.into_iter().filter(|flavor| !state.flavors.contains_key(flavor.as_str())) {
        found.push(format!("ResourceFlavor {flavor} is missing, so its partition has no nodeLabels"));
    }
    for change in &rollout.wanted.quota_objects {
        let Some(desired) = &change.desired else { continue };
        let implicit = QuotaObject::new(Kind::Cohort);
        let edits = desired.changes_from(change.current_fields().unwrap_or(&implicit)).to_string();
        if !edits.is_empty() {
            found.push(format!("Enforce would change {} {}: {edits}", desired.kind, change.key));
        }
    }
    found
}

/// What stays in this cluster's objects, and would be lacking if the tree were applied to an empty one.
pub fn left_behind(state: &State, view: SubClusterView<'_>, partitions: &Partitions) -> Vec<String> {
    let mut notes = Vec::new();
    let mut note = |what: &str, names: Vec<&String>| {
        if !names.is_empty() {
            notes
                .push(format!("not in the tree, so a new cluster would lack it: {what} {}", abridge(&names)));
        }
    };
    let flavors = || state.flavors.values().filter(|live| partitions.of_flavor(&live.key).is_some());
    let tolerating = flavors().filter(|live| !live.status.tolerations.is_empty());
    note("the tolerations of ResourceFlavor", tolerating.map(|live| &live.key).collect());
    let by_topology = flavors().filter(|live| live.status.topology_name.is_some());
    note("the topology of ResourceFlavor", by_topology.map(|live| &live.key).collect());
    let checked =
        state.cluster_queues.values().filter(|it| !it.fields.field(&["admissionChecksStrategy"]).is_null());
    note("the AdmissionChecks of ClusterQueue", checked.map(|live| &live.key).collect());
    note("LocalQueue", state.local_queues.keys().collect());

    let (_, rollout) = diff(&State::default(), view);
    let regrouped = rollout.wanted.quota_objects.iter().filter(|change| {
        let created = change.desired.as_ref().filter(|desired| desired.kind == Kind::ClusterQueue);
        created.zip(state.cluster_queues.get(&change.key)).is_some_and(|(created, live)| {
            let covered = live.fields.groups.iter().flat_map(|group| &group.resources);
            let covered: BTreeSet<_> = covered.filter(|name| partitions.counted.contains(name)).collect();
            grouping(created, &covered) != grouping(&live.fields, &covered)
        })
    });
    note("the division into resource groups of ClusterQueue", regrouped.map(|change| &change.key).collect());
    notes
}

/// Which of these resources must come from one flavor together.
fn grouping<'a>(
    object: &'a QuotaObject,
    among: &BTreeSet<&ResourceName>,
) -> BTreeSet<BTreeSet<&'a ResourceName>> {
    let groups = object
        .groups
        .iter()
        .map(|group| group.resources.iter().filter(|name| among.contains(name)).collect());
    groups.filter(|group: &BTreeSet<_>| !group.is_empty()).collect()
}
