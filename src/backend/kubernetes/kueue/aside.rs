//! ClusterQueues that cannot be written now. Each is set aside with its quota, so that the rest of the tree goes on.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use super::flavors::{self, Choice};
use super::goal::Goal;
use super::holder::QuotaObject;
use super::names;
use super::objects::{Change, Kind, Live, Owned};
use crate::backend::Blocker;
use crate::status::EnforcementState;

/// By ClusterQueue.
pub type Refusals = BTreeMap<String, Refusal>;

/// It stands until the object or what is wanted of it changes.
#[derive(Debug, Clone)]
pub struct Refusal {
    revision: Option<(String, Option<i64>)>,
    wanted: QuotaObject,
    words: String,
}

/// `None` for one that is yet to be created.
fn revision(change: &Change<'_, QuotaObject>) -> Option<(String, Option<i64>)> {
    change.now.map(|live| (live.uid.clone(), live.generation))
}

fn is_cluster_queue(change: &Change<'_, QuotaObject>) -> bool {
    change.then.as_ref().is_some_and(|then| then.kind() == Kind::ClusterQueue)
}

/// Work that is charged to a flavor outside the tree would no longer count against any quota.
fn stray_flavor<'l>(live: &'l Live<QuotaObject>, choices: &[Choice<'_>]) -> Option<&'l SmolStr> {
    let mut busy = live.activity.reserved.iter().map(|(flavor, _)| flavor);
    busy.find(|flavor| !names::is_uncounted(flavor) && choices.iter().all(|choice| choice.name != **flavor))
}

impl Goal<'_> {
    /// What to remember when Kueue has refused a write to this ClusterQueue.
    pub fn refusal(&self, name: &str, words: &str) -> Option<Refusal> {
        let change = self.holders.iter().find(|change| change.key == name && is_cluster_queue(change))?;
        // What the budget grants depends on who is set aside, so it cannot decide that.
        let wanted = self.uncut.get(&(Kind::ClusterQueue, name.to_owned())).or(change.then.as_ref())?;
        Some(Refusal { revision: revision(change), wanted: wanted.clone(), words: words.to_owned() })
    }

    pub fn set_aside(&mut self, choices: &[Choice<'_>]) {
        for change in std::mem::take(&mut self.holders) {
            match self.stray_work(&change, choices).or_else(|| self.standing_refusal(&change)) {
                Some(blocker) => {
                    self.blockers.push(blocker);
                    self.in_the_way.extend(change.now);
                    self.aside.insert(change.key);
                }
                None => self.holders.push(change),
            }
        }
        let nodes = &self.target.tree.nodes;
        self.leaves.retain(|&id| !self.aside.contains(names::holder(&nodes[id])));
    }

    fn standing_refusal(&self, change: &Change<'_, QuotaObject>) -> Option<Blocker> {
        let refusal = self.state.refusals.get(&change.key)?;
        (refusal.revision == revision(change) && change.then.as_ref() == Some(&refusal.wanted)).then(|| Blocker {
            state: EnforcementState::Refused,
            message: format!(
                "ClusterQueue {} stays as it is until it or its queue changes, as the write was refused: {}.",
                change.key,
                refusal.words.trim_end_matches('.')
            ),
            stops_everything: false,
        })
    }

    fn stray_work(&self, change: &Change<'_, QuotaObject>, choices: &[Choice<'_>]) -> Option<Blocker> {
        let (name, live) = (&change.key, change.now?);
        let flavor = stray_flavor(live, choices)?;
        let labels = self.state.flavors.get(flavor.as_str()).map(|live| &live.fields.node_labels);
        let rival = flavors::charged_to(choices, self.state, flavor)
            .filter(|choice| Some(&choice.flavor.node_labels) == labels);
        let is_own = live.belongs_to(&self.owner);
        let wait = if is_own { "let that work end" } else { "set its stopPolicy: Hold until its work ends" };
        let rest = match rival {
            Some(choice) => format!("and the tree uses {} for the same nodes; {wait}", choice.name),
            None => {
                format!("which stands for no partition; give a partition that flavor's nodeLabels, or {wait}")
            }
        };
        Some(Blocker {
            state: EnforcementState::Conflict,
            message: format!("ClusterQueue {name} runs work in ResourceFlavor {flavor}, {rest}."),
            // One of the tree's own borrows from its Cohorts, so its quota is no bound on that work.
            stops_everything: is_own,
        })
    }
}
