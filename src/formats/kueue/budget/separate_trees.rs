//! Without a root Cohort, Kueue checks each top by itself. So while one of them holds more than its quota, as after a
//! node is lost, the others' idle quota is cut by the excess.

use foldhash::HashMap;

use crate::formats::Remarks;
use crate::formats::kueue::hierarchy::Member;
use crate::formats::kueue::quota_object::Column;
use crate::formats::kueue::{Kind, QuotaChange, Scope};
use crate::units::mul_div;

pub fn clamp(scope: &Scope<'_>, changes: &mut [QuotaChange], remarks: &mut Remarks) {
    let capacity = super::capacity(scope);
    for column in scope.busy_columns() {
        // Taking over a cluster that is over its quota already changes nothing.
        let is_changed = changes.iter().any(|change| match (change.current_fields(), &change.desired) {
            (Some(current), Some(desired)) => {
                current.nominal(column) != desired.nominal(column) || current.parent != desired.parent
            }
            (_, desired) => desired.as_ref().is_some_and(|desired| desired.nominal(column) > 0),
        });
        let Some(&capacity) = capacity.get(column).filter(|_| is_changed) else { continue };
        let cuts = cuts(scope, changes, column, capacity);
        for (index, most) in &cuts {
            changes[*index].desired.iter_mut().for_each(|desired| desired.cut(column, *most));
        }
        if !cuts.is_empty() {
            remarks
                .waiting
                .push(format!("idle quota of {column} is withheld until work that is over quota has ended"));
        }
    }
}

/// The new nominal quota, by position among the changes.
fn cuts(scope: &Scope<'_>, changes: &[QuotaChange], column: &Column, capacity: u64) -> Vec<(usize, u64)> {
    let hierarchy = scope.after(changes);
    let tops = scope.own_tops(&hierarchy);
    let members = || hierarchy.members.iter().filter(|member| tops.contains(&member.top));
    let used =
        |kind: Kind, name: &str| if kind == Kind::Cohort { 0 } else { scope.state.reserved(name, column) };
    let mut quota = HashMap::<usize, u64>::default();
    let mut held = HashMap::<usize, u64>::default();
    for member in members() {
        let nominal = member.object.map_or(0, |object| object.nominal(column));
        quota.entry(member.top).and_modify(|sum| *sum = sum.saturating_add(nominal)).or_insert(nominal);
        let used = used(member.kind, member.name);
        held.entry(member.top).and_modify(|sum| *sum = sum.saturating_add(used)).or_insert(used);
    }
    let mut idle = quota;
    idle.iter_mut().for_each(|(top, idle)| *idle = idle.saturating_sub(held.get(top).copied().unwrap_or(0)));
    let all_idle = idle.values().copied().fold(0, u64::saturating_add);
    let room = held.values().copied().fold(capacity, u64::saturating_sub);
    if all_idle <= room {
        return Vec::new();
    }
    let mut to_cut = idle;
    to_cut
        .values_mut()
        .for_each(|idle| *idle -= mul_div((*idle).into(), room.into(), all_idle.into()).0 as u64);

    let desired = changes.iter().enumerate();
    let positions: HashMap<(Kind, &str), usize> = desired
        .filter_map(|(index, it)| Some(((it.desired.as_ref()?.kind, it.key.as_str()), index)))
        .collect();
    let cut = |member: &Member<'_>| {
        let index = *positions.get(&(member.kind, member.name))?;
        let nominal = member.object?.nominal(column);
        let left = to_cut.get_mut(&member.top)?;
        let cut = nominal.saturating_sub(used(member.kind, member.name)).min(*left);
        *left -= cut;
        (cut > 0).then_some((index, nominal - cut))
    };
    members().filter_map(cut).collect()
}
