//! Keeps the sum of all nominal quota within the capacity, where some of it cannot be written.

use foldhash::{HashMap, HashSet};

use super::goal::Goal;
use super::holder::{Holder, Quota};
use super::objects::{Kind, Live, Owned};
use super::render::Renderer;

impl<'a> Goal<'a> {
    /// Objects that are held, being deleted or not ours keep their quota, so others may grow only by what is left.
    pub fn keep_to_budget(&mut self, renderer: &Renderer<'_>) {
        let fixed = self.fixed_holders();
        if fixed.is_empty() {
            return;
        }
        let mut room = renderer.budget();
        let mut take = |quota: &Quota, amount: u64| {
            room.get_mut(&(quota.flavor.clone(), quota.resource.clone())).map_or(amount, |room| {
                let taken = amount.min(*room);
                *room -= taken;
                taken
            })
        };
        let kept = |now: Option<&Live<Holder>>, quota: &Quota| {
            now.map_or(0, |live| live.fields.nominal(quota)).min(quota.nominal)
        };
        fixed.iter().flat_map(|live| &live.fields.quotas).for_each(|quota| _ = take(quota, quota.nominal));
        for change in &self.holders {
            change
                .then
                .iter()
                .flat_map(|then| &then.quotas)
                .for_each(|quota| _ = take(quota, kept(change.now, quota)));
        }
        for change in &mut self.holders {
            let Some(then) = &mut change.then else { continue };
            let mut is_short = false;
            for index in 0..then.quotas.len() {
                let quota = &then.quotas[index];
                let kept = kept(change.now, quota);
                let granted = kept + take(quota, quota.nominal - kept);
                is_short |= granted < quota.nominal;
                then.cut(index, granted);
            }
            if is_short {
                self.waiting.push(format!("{} lacks quota that others still hold", then.path));
            }
        }
    }

    /// What the tree names or has below its root, and does not write. A stranger among them is reported.
    fn fixed_holders(&mut self) -> Vec<&'a Live<Holder>> {
        let known: HashSet<(Kind, &str)> = self
            .holders
            .iter()
            .filter_map(|change| change.now)
            .chain(self.in_the_way.iter().copied())
            .map(|live| (live.fields.kind(), live.key.as_str()))
            .collect();
        let mut members = HashMap::<&str, Vec<&'a Live<Holder>>>::default();
        let mut fixed = self.in_the_way.clone();
        for live in
            self.state.holders().filter(|live| !known.contains(&(live.fields.kind(), live.key.as_str())))
        {
            match &live.fields.parent {
                _ if live.belongs_to(&self.owner) => fixed.push(live),
                Some(parent) => members.entry(parent).or_default().push(live),
                None => {}
            }
        }
        let planned =
            self.holders.iter().filter(|change| change.then.as_ref().is_some_and(|then| then.gate.is_none()));
        let cohort_name = |live: &&'a Live<Holder>| live.fields.gate.is_none().then(|| live.key.clone());
        let mut cohorts: Vec<String> =
            planned.map(|change| change.key.clone()).chain(fixed.iter().filter_map(cohort_name)).collect();
        while let Some(cohort) = cohorts.pop() {
            for live in members.remove(cohort.as_str()).unwrap_or_default() {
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
