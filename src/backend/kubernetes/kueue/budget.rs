//! Keeps the sum of all nominal quota within the capacity, where some of it cannot be written.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::flavors::{self, Choice};
use super::goal::Goal;
use super::holder::{Quota, QuotaObject};
use super::objects::{Kind, Live, Owned};
use super::render::Renderer;
use crate::units::ResourceName;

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

/// The part of a wanted quota that its holder has already.
fn present(now: Option<&Live<QuotaObject>>, quota: &Quota) -> u64 {
    now.map_or(0, |live| live.fields.nominal(quota)).min(quota.nominal)
}

impl<'a> Goal<'a> {
    /// Objects that are held, being deleted or not ours keep their quota, so others may grow only by what is left.
    /// For those in the way and for strangers, others also shrink, each by the same proportion.
    pub fn keep_to_budget(&mut self, renderer: &Renderer<'_>, choices: &[Choice<'_>]) {
        let fixed = self.fixed_holders();
        if fixed.is_empty() && self.in_the_way.is_empty() {
            return;
        }
        let (own, strangers): (Vec<_>, Vec<_>) =
            fixed.into_iter().partition(|live| live.belongs_to(&self.owner));
        let state = self.state;
        let withhold = |room: &mut Amounts, holders: &[&Live<QuotaObject>]| {
            for quota in holders.iter().flat_map(|live| &live.fields.quotas) {
                if let Some(choice) = flavors::charged_to(choices, state, &quota.flavor) {
                    take(room, &(choice.name.clone(), quota.resource.clone()), quota.nominal);
                }
            }
        };
        let mut room = renderer.budget();
        withhold(&mut room, &self.in_the_way);
        withhold(&mut room, &strangers);
        let available = room.clone();
        withhold(&mut room, &own);

        let wanted = || {
            self.holders.iter().flat_map(|change| {
                change.then.iter().flat_map(|then| &then.quotas).map(move |quota| (change.now, quota))
            })
        };
        let mut totals = Amounts::new();
        for (now, quota) in wanted() {
            let total = totals.entry(column(quota)).or_default();
            *total = total.saturating_add(present(now, quota));
        }
        let kept = |now: Option<&Live<QuotaObject>>, quota: &Quota| match (
            available.get(&column(quota)),
            totals.get(&column(quota)),
        ) {
            (Some(&most), Some(&total)) if total > most => {
                (u128::from(present(now, quota)) * u128::from(most) / u128::from(total)) as u64
            }
            _ => present(now, quota),
        };
        wanted().for_each(|(now, quota)| _ = take(&mut room, &column(quota), kept(now, quota)));
        for change in &mut self.holders {
            let Some(then) = &mut change.then else { continue };
            let uncut = then.clone();
            for (index, quota) in uncut.quotas.iter().enumerate() {
                let kept = kept(change.now, quota);
                then.cut(index, kept + take(&mut room, &column(quota), quota.nominal - kept));
            }
            if *then != uncut {
                self.waiting.push(format!("{} lacks quota that others still hold", then.path));
                self.uncut.insert((then.kind(), change.key.clone()), uncut);
            }
        }
    }

    /// What else the tree has below its root, and does not write. A stranger among them is reported.
    fn fixed_holders(&mut self) -> Vec<&'a Live<QuotaObject>> {
        let known: HashSet<(Kind, &str)> = self
            .holders
            .iter()
            .filter_map(|change| change.now)
            .chain(self.in_the_way.iter().copied())
            .map(|live| (live.fields.kind(), live.key.as_str()))
            .collect();
        let mut children = HashMap::<&str, Vec<&'a Live<QuotaObject>>>::default();
        let mut fixed = Vec::new();
        for live in
            self.state.holders().filter(|live| !known.contains(&(live.fields.kind(), live.key.as_str())))
        {
            match &live.fields.parent {
                _ if live.belongs_to(&self.owner) => fixed.push(live),
                Some(parent) => children.entry(parent).or_default().push(live),
                None => {}
            }
        }
        let planned = self
            .holders
            .iter()
            .filter(|change| change.then.as_ref().is_some_and(|then| then.admission.is_none()));
        let cohort_name =
            |live: &&'a Live<QuotaObject>| live.fields.admission.is_none().then(|| live.key.clone());
        let mut cohorts: Vec<String> = planned
            .map(|change| change.key.clone())
            .chain(self.in_the_way.iter().chain(&fixed).filter_map(cohort_name))
            .collect();
        while let Some(cohort) = cohorts.pop() {
            for live in children.remove(cohort.as_str()).unwrap_or_default() {
                let message = format!(
                    "{} {} is a member of Cohort {cohort}, and apportion does not manage it, so its quota is withheld from the \
                     tree. Adopt it by a Queue's kueue.name, or take it out of the Cohort.",
                    live.fields.kind(),
                    live.key
                );
                self.conflict(false, message);
                cohorts.extend(cohort_name(&live));
                fixed.push(live);
            }
        }
        fixed
    }
}
