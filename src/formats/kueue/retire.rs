//! Cohorts and ClusterQueues whose queues have left the tree.

use foldhash::HashSet;

use super::claim::Claims;
use super::{Kind, QuotaChange, QuotaObject, Scope, names};
use crate::engine::{ROOT, Retirement};
use crate::formats::kubernetes::Owned;
use crate::formats::{Leftover, Remarks};

pub fn leftovers<'a>(scope: &Scope<'a>, claims: &Claims<'a>, remarks: &mut Remarks) -> Vec<QuotaChange> {
    let state = scope.state;
    let parents: HashSet<&str> =
        state.quota_objects().filter_map(|live| live.fields.parent.as_deref()).collect();
    let mut changes = Vec::new();
    for live in state.quota_objects().filter(|live| live.belongs_to(&scope.owner)) {
        let kind = live.fields.kind();
        let name = live.key.as_str();
        if claims.contains_key(&(kind, name)) {
            continue;
        }
        remarks
            .leftovers
            .insert(Leftover { path: live.fields.path.clone(), object: Some(format!("{kind} {name}")) });
        let cohort = |name: &'a str| claims.get(&(Kind::Cohort, name)).map(|&node| (name, node));
        // A leaf that became a parent drains under its own Cohort, and so under its maximum.
        let home = cohort(name).or_else(|| cohort(live.fields.parent.as_deref()?));
        let is_drained = match kind {
            Kind::Cohort => !parents.contains(name),
            _ => live.fields.is_stopped() && live.status.workloads == 0 && !live.status.is_behind,
        };
        let retirement = scope.view.retirement(&live.fields.path, is_drained);
        if retirement == Retirement::Hold || scope.view.tree.is_held(home.map_or(ROOT, |(_, node)| node)) {
            continue;
        }
        if live.is_deleting || (retirement == Retirement::Drain && kind == Kind::ClusterQueue) {
            remarks.waiting.push(format!("{kind} {name} is draining"));
        }
        if live.is_deleting {
            continue;
        }
        let stays = live.fields.parent.as_deref().filter(|parent| state.cohorts.contains_key(*parent));
        let parent = home.map(|(name, _)| name).or(stays).unwrap_or(scope.root());
        let retired = retire(&live.fields, retirement != Retirement::Keep).under(Some(parent.to_owned()));
        // Kueue ignores edits to what is being deleted, so its quota goes first.
        let is_removed = retirement == Retirement::Remove && retired == live.fields;
        changes.push(if is_removed {
            QuotaChange::delete(live)
        } else {
            QuotaChange {
                is_draining: retirement != Retirement::Keep,
                ..QuotaChange::new(name, Some(live), retired)
            }
        });
    }
    changes
}

/// Without a guarantee. A ClusterQueue can still borrow up to its last maximum, and a Cohort limits nothing.
fn retire(current: &QuotaObject, is_stopped: bool) -> QuotaObject {
    let mut retired = current.clone();
    match &mut retired.admission {
        Some(admission) => admission.is_stopped |= is_stopped,
        None => retired.quotas.clear(),
    }
    for index in 0..retired.quotas.len() {
        if !names::is_uncounted(&retired.quotas[index].flavor) {
            retired.cut(index, 0);
            retired.quotas[index].lending_limit = None;
        }
    }
    retired
}
