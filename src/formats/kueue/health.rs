//! Why Kueue may not admit by the tree's figures, although its objects have them.

use super::columns::Role;
use super::{Kind, LiveQuota, QuotaChange, Scope};
use crate::api::{EnforcementState, abridge};
use crate::formats::{Blocker, Remarks};

pub fn check(scope: &Scope<'_>, changes: &[QuotaChange], remarks: &mut Remarks) {
    let mut keeping_back = Vec::new();
    for change in changes {
        let Some((live, desired)) = change.current.as_ref().zip(change.desired.as_ref()) else { continue };
        let kind = desired.kind;
        let name = &change.key;
        let mut cells = desired
            .cells
            .iter()
            .filter(|(column, _)| matches!(scope.columns.role(column), Role::Counted(..)));
        let is_binding = |limit: u64, nominal: u64| kind == Kind::Cohort || limit < nominal;
        if cells.any(|(_, cell)| {
            !cell.sets_lending && cell.lending_limit.is_some_and(|it| is_binding(it, cell.nominal))
        }) {
            keeping_back.push(format!("{kind} {name}"));
        }
        if desired.record.is_leftover {
            continue;
        }
        let overridden = live.status.is_overridden.then(|| {
            let cause = "Kueue admits by its status.effectiveQuotas, which another controller sets, and not by its spec";
            (EnforcementState::Conflict, format!("{kind} {name} does not follow the tree: {cause}."))
        });
        let inactive = inactivity(scope, live).map(|cause| {
            (EnforcementState::Refused, format!("{kind} {name} is not active in Kueue: {cause}."))
        });
        if let Some((state, message)) = overridden.or(inactive) {
            remarks.skip(&desired.path, &message);
            remarks.blockers.push(Blocker { state, message, stops_everything: false });
        }
    }
    if !keeping_back.is_empty() {
        remarks.notices.push(format!(
            "A lendingLimit that the tree does not set stays on {}, so other queues may reach less than their max. \
             Set lendingLimit on the Queue to have it counted.",
            abridge(&keeping_back)
        ));
    }
}

fn inactivity<'a>(scope: &Scope<'_>, live: &'a LiveQuota) -> Option<&'a str> {
    let condition = live.status.inactive.as_ref().filter(|_| !live.status.is_behind)?;
    let is_there_or_coming = |flavor: &smol_str::SmolStr| {
        scope.state.flavors.contains_key(flavor.as_str())
            || scope.columns.choice(flavor).is_some_and(|choice| !choice.is_borrowed)
            || *flavor == scope.columns.uncounted_flavor
    };
    match condition.reason.as_str() {
        "Stopped" => None,
        "FlavorNotFound" if live.fields.flavors().all(is_there_or_coming) => None,
        _ => Some(condition.message.trim_end_matches('.')),
    }
}
