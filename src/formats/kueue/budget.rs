//! Keeps the sum of all nominal quota within the capacity, where some of it cannot be written.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::quota_object::Quota;
use super::{Kind, LiveQuota, QuotaChange, QuotaObject, Scope, flavors};
use crate::formats::Remarks;
use crate::formats::kubernetes::Owned;
use crate::units::{ResourceName, mul_div};

/// By flavor and resource.
type Amounts = BTreeMap<(SmolStr, ResourceName), u64>;

fn column(quota: &Quota) -> (SmolStr, ResourceName) {
    (quota.flavor.clone(), quota.resource.clone())
}

/// Returns how much of the amount there was room for.
fn take(room: &mut Amounts, column: &(SmolStr, ResourceName), amount: u64) -> u64 {
    room.get_mut(column).map_or(amount, |room| {
        let taken = amount.min(*room);
        *room -= taken;
        taken
    })
}

/// The part of a desired quota that its object has already.
fn present(current: Option<&QuotaObject>, quota: &Quota) -> u64 {
    current.map_or(0, |current| current.nominal(quota)).min(quota.nominal)
}

pub struct Clamped {
    pub changes: Vec<QuotaChange>,
    /// By name, the ClusterQueues that were cut short, as they were wanted.
    pub unclamped: HashMap<String, QuotaObject>,
}

/// Objects that are held, being deleted or not ours keep their quota, so others may grow only by what is left.
/// For those in the way and for strangers, others also shrink, each by the same proportion.
pub fn clamp(
    scope: &Scope<'_>,
    mut changes: Vec<QuotaChange>,
    in_the_way: &[LiveQuota],
    remarks: &mut Remarks,
) -> Clamped {
    let mut unclamped = HashMap::default();
    let fixed = fixed_objects(scope, &changes, in_the_way, remarks);
    if fixed.is_empty() && in_the_way.is_empty() {
        return Clamped { changes, unclamped };
    }
    let (own, strangers): (Vec<_>, Vec<_>) =
        fixed.into_iter().partition(|live| live.belongs_to(&scope.owner));
    let mut room = scope.renderer.budget();
    withhold(scope, &mut room, in_the_way.iter().chain(strangers));
    let available = room.clone();
    withhold(scope, &mut room, own.into_iter());

    let wanted = || {
        changes.iter().flat_map(|change| {
            let quotas = change.desired.iter().flat_map(|desired| &desired.quotas);
            quotas.map(|quota| (change.current_fields(), quota))
        })
    };
    let mut totals = Amounts::new();
    for (current, quota) in wanted() {
        let total = totals.entry(column(quota)).or_default();
        *total = total.saturating_add(present(current, quota));
    }
    let kept = |current: Option<&QuotaObject>, quota: &Quota| match (
        available.get(&column(quota)),
        totals.get(&column(quota)),
    ) {
        (Some(&most), Some(&total)) if total > most => {
            mul_div(present(current, quota).into(), most.into(), total.into()).0 as u64
        }
        _ => present(current, quota),
    };
    for (current, quota) in wanted() {
        take(&mut room, &column(quota), kept(current, quota));
    }
    for QuotaChange { key, current, desired, .. } in &mut changes {
        let Some(desired) = desired else { continue };
        let whole = desired.clone();
        for (index, quota) in whole.quotas.iter().enumerate() {
            let kept = kept(current.as_ref().map(|live| &live.fields), quota);
            desired.cut(index, kept + take(&mut room, &column(quota), quota.nominal - kept));
        }
        if *desired != whole {
            remarks.waiting.push(format!("{} lacks quota that others still hold", whole.path));
            if whole.kind() == Kind::ClusterQueue {
                remarks.skip(&whole.path, "Its ClusterQueue lacks quota that others still hold.");
                unclamped.insert(key.clone(), whole);
            }
        }
    }
    Clamped { changes, unclamped }
}

fn withhold<'a>(scope: &Scope<'_>, room: &mut Amounts, objects: impl Iterator<Item = &'a LiveQuota>) {
    for quota in objects.flat_map(|live| &live.fields.quotas) {
        if let Some(choice) = flavors::charged_to(&scope.choices, scope.state, &quota.flavor) {
            take(room, &(choice.name.clone(), quota.resource.clone()), quota.nominal);
        }
    }
}

/// What else the tree has below its root, and does not write. A stranger among them is reported.
fn fixed_objects<'a>(
    scope: &Scope<'a>,
    changes: &[QuotaChange],
    in_the_way: &[LiveQuota],
    remarks: &mut Remarks,
) -> Vec<&'a LiveQuota> {
    let known = changes.iter().flat_map(|change| &change.current).chain(in_the_way);
    let known: HashSet<(Kind, &str)> = known.map(|live| (live.fields.kind(), live.key.as_str())).collect();
    let mut children = HashMap::<&str, Vec<&'a LiveQuota>>::default();
    let mut fixed = Vec::new();
    for live in
        scope.state.quota_objects().filter(|live| !known.contains(&(live.fields.kind(), live.key.as_str())))
    {
        match &live.fields.parent {
            _ if live.belongs_to(&scope.owner) => fixed.push(live),
            Some(parent) => children.entry(parent).or_default().push(live),
            None => {}
        }
    }
    let planned =
        changes.iter().filter(|change| change.desired.as_ref().is_some_and(|it| it.kind() == Kind::Cohort));
    let cohort_name = |live: &LiveQuota| (live.fields.kind() == Kind::Cohort).then(|| live.key.clone());
    let mut cohorts: Vec<String> = planned.map(|change| change.key.clone()).collect();
    cohorts.extend(in_the_way.iter().chain(fixed.iter().copied()).filter_map(cohort_name));
    while let Some(cohort) = cohorts.pop() {
        for live in children.remove(cohort.as_str()).unwrap_or_default() {
            let message = format!(
                "{} {} is a member of Cohort {cohort}, and apportion does not manage it, so its quota is withheld from the \
                 tree. Adopt it by a Queue's kueue.name, or take it out of the Cohort.",
                live.fields.kind(),
                live.key
            );
            remarks.conflict(false, message);
            cohorts.extend(cohort_name(live));
            fixed.push(live);
        }
    }
    fixed
}
