//! The Cohorts and ClusterQueues that the tree asks for, and which of them it may write now.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Kind, LiveQuota, QuotaChange, QuotaObject, Scope, names};
use crate::engine::NodeId;
use crate::formats::Remarks;
use crate::formats::kubernetes::{Live, Owned};

/// The queue that asks for each object.
pub type Claims<'a> = HashMap<(Kind, &'a str), NodeId>;

#[derive(Default)]
pub struct Claimed<'a> {
    pub claims: Claims<'a>,
    /// Parents first, whether or not they differ.
    pub changes: Vec<QuotaChange>,
    /// The leaves that have one of those.
    pub leaves: Vec<NodeId>,
    /// What the tree names and may not take.
    pub in_the_way: Vec<LiveQuota>,
}

pub fn quota_objects<'a>(scope: &Scope<'a>, remarks: &mut Remarks) -> Claimed<'a> {
    let tree = scope.view.tree;
    let mut claimed = Claimed::default();
    for (id, node) in tree.nodes.iter().enumerate() {
        let name = names::quota_object(node);
        for mut desired in scope.renderer.quota_objects(id) {
            let kind = desired.kind();
            if let Some(other) = claimed.claims.insert((kind, name), id) {
                let rivals = format!("{} and {}", tree.nodes[other].path, node.path);
                remarks.conflict(
                    true,
                    format!("{rivals} both ask for {kind} {name}. Change kueue.name on one."),
                );
                continue;
            }
            let current = scope.state.quota_object(kind, name);
            if let Some(live) = current
                && let Err(message) = scope.owner.may_take(live)
            {
                remarks.skip(&node.path, &message);
                // Members of a Cohort that is in the way would share its quota.
                remarks.conflict(kind == Kind::Cohort, message);
                claimed.in_the_way.push(Arc::clone(live));
                continue;
            }
            // A held family's parent has the quota that its children leave, so it is held with them.
            if tree.is_held(id) {
                continue;
            }
            if current.is_some_and(|live| live.is_deleting) {
                let wait =
                    format!("{kind} {name} is being deleted, and is made anew when its work has ended");
                remarks.skip(&node.path, &format!("{wait}."));
                remarks.waiting.push(wait);
                continue;
            }
            if let Some(live) = current {
                keep_adopted_selector(&mut desired, live);
            }
            claimed.leaves.extend((kind == Kind::ClusterQueue).then_some(id));
            claimed.changes.push(QuotaChange::new(name, current, desired));
        }
    }
    claimed
}

/// Those who could submit to a ClusterQueue before it was adopted still can, until the tree says who may.
fn keep_adopted_selector(wanted: &mut QuotaObject, live: &Live<QuotaObject>) {
    if let (Some(admission), Some(old)) = (&mut wanted.admission, &live.fields.admission)
        && admission.selector.is_null()
        && !old.selector.is_null()
        && (old.keeps_selector || live.owner.is_none())
    {
        admission.selector = old.selector.clone();
        admission.keeps_selector = true;
    }
}
