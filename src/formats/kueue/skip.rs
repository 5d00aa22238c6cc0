//! ClusterQueues that cannot be written now. Each is skipped and keeps its quota, so that the rest of the tree goes on.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{LiveQuota, QuotaChange, QuotaObject, Scope, flavors, names};
use crate::api::EnforcementState;
use crate::formats::{Blocker, Remarks};

/// By ClusterQueue.
pub type Refusals = BTreeMap<String, Refusal>;

/// It stands until the object or what is wanted of it changes.
#[derive(Debug, Clone)]
pub struct Refusal {
    /// `None` for one that is yet to be created.
    revision: Option<Revision>,
    wanted: QuotaObject,
    words: String,
}

#[derive(Debug, Clone, PartialEq)]
struct Revision {
    uid: String,
    generation: Option<i64>,
}

fn revision(change: &QuotaChange) -> Option<Revision> {
    change.current.as_ref().map(|live| Revision { uid: live.uid.clone(), generation: live.generation })
}

impl Refusal {
    pub fn new(change: &QuotaChange, wanted: &QuotaObject, words: &str) -> Self {
        Self { revision: revision(change), wanted: wanted.clone(), words: words.to_owned() }
    }
}

#[derive(Default)]
pub struct Sorted {
    pub writable: Vec<QuotaChange>,
    /// The names of the others.
    pub skipped: HashSet<String>,
    /// Those of the others that exist.
    pub in_the_way: Vec<LiveQuota>,
}

pub fn unwritable(
    scope: &Scope<'_>,
    changes: impl Iterator<Item = QuotaChange>,
    remarks: &mut Remarks,
) -> Sorted {
    let mut sorted = Sorted::default();
    for change in changes {
        let Some(blocker) = stray_work(scope, &change).or_else(|| standing_refusal(scope, &change)) else {
            sorted.writable.push(change);
            continue;
        };
        if let Some(desired) = change.desired.filter(|desired| scope.view.tree.find(&desired.path).is_some())
        {
            remarks.skip(&desired.path, &blocker.message);
        }
        remarks.blockers.push(blocker);
        sorted.in_the_way.extend(change.current);
        sorted.skipped.insert(change.key);
    }
    sorted
}

fn standing_refusal(scope: &Scope<'_>, change: &QuotaChange) -> Option<Blocker> {
    let refusal = scope.state.refusals.get(&change.key)?;
    (refusal.revision == revision(change) && change.desired.as_ref() == Some(&refusal.wanted)).then(|| {
        Blocker {
            state: EnforcementState::Refused,
            message: format!(
                "ClusterQueue {} stays as it is until it or its queue changes, as the write was refused: {}.",
                change.key,
                refusal.words.trim_end_matches('.')
            ),
            stops_everything: false,
        }
    })
}

/// Work that is charged to a flavor outside the tree would no longer count against any quota.
fn stray_work(scope: &Scope<'_>, change: &QuotaChange) -> Option<Blocker> {
    let Scope { state, choices, .. } = scope;
    let live = change.current.as_ref()?;
    let mut busy = live.status.reserved.iter().map(|(flavor, _)| flavor);
    let flavor = busy.find(|flavor| {
        !names::is_uncounted(flavor) && choices.iter().all(|choice| choice.name != **flavor)
    })?;
    let labels = state.flavors.get(flavor.as_str()).map(|live| &live.fields.node_labels);
    let rival = flavors::charged_to(choices, state, flavor)
        .filter(|choice| Some(&choice.flavor.node_labels) == labels);
    let is_own = live.belongs_to(&scope.owner);
    let wait = if is_own { "let that work end" } else { "set its stopPolicy: Hold until its work ends" };
    let rest = match rival {
        Some(choice) => format!("and the tree uses {} for the same nodes; {wait}", choice.name),
        None => {
            format!("which stands for no partition; give a partition that flavor's nodeLabels, or {wait}")
        }
    };
    Some(Blocker {
        state: EnforcementState::Conflict,
        message: format!("ClusterQueue {} runs work in ResourceFlavor {flavor}, {rest}.", change.key),
        // One of the tree's own borrows from its Cohorts, so its quota is no bound on that work.
        stops_everything: is_own,
    })
}
