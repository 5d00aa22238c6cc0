//! Kueue's own sums over Cohorts, for any state that its objects may be in.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::quota_object::Column;
use super::{Kind, QuotaObject, State};
use crate::api::abridge;

pub struct Hierarchy<'a> {
    /// Parents first. Members of a loop, in which Kueue admits nothing, are left out.
    pub members: Vec<Member<'a>>,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// `None` for a Cohort that exists only as the parent of others.
    pub object: Option<&'a QuotaObject>,
    /// Positions among the members.
    pub parent: Option<usize>,
    pub top: usize,
}

/// One member's figures in one column. Both leave out what those below it keep from being lent.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    pub quota: u64,
    pub used: u64,
    /// The most that `used` may be, if the member itself bounds it.
    pub limit: Option<u64>,
    /// Whether it or anything below it has nominal quota, lent or not.
    has_quota: bool,
    /// The most that rounding can have taken off `limit`.
    rounding: u64,
}

impl Sums {
    /// Where no request can fit, none makes Kueue evict.
    pub fn is_over(self) -> bool {
        self.exceeds_limit() && (self.limit != Some(0) || self.has_quota)
    }

    pub fn exceeds_limit(self) -> bool {
        self.limit.is_some_and(|limit| self.used > limit.saturating_add(self.rounding))
    }
}

impl<'a> Hierarchy<'a> {
    /// The cluster's objects, with some replaced. `None` deletes one.
    pub fn new(
        state: &'a State,
        replaced: impl IntoIterator<Item = (Kind, &'a str, Option<&'a QuotaObject>)>,
    ) -> Self {
        let live =
            state.quota_objects().map(|live| (live.fields.kind, live.key.as_str(), Some(&live.fields)));
        let mut objects: BTreeMap<(Kind, &str), Option<&QuotaObject>> =
            live.chain(replaced).map(|(kind, name, object)| ((kind, name), object)).collect();
        objects.retain(|_, object| object.is_some());
        let parents: Vec<&str> = objects.values().filter_map(|object| (*object)?.parent.as_deref()).collect();
        for parent in parents {
            objects.entry((Kind::Cohort, parent)).or_default();
        }
        let mut children = HashMap::<Option<&str>, Vec<Member<'a>>>::default();
        for ((kind, name), object) in objects {
            let parent = object.and_then(|object| object.parent.as_deref());
            children.entry(parent).or_default().push(Member { kind, name, object, parent: None, top: 0 });
        }
        let tops = children.remove(&None).unwrap_or_default().into_iter().enumerate();
        let mut members: Vec<Member<'a>> = tops.map(|(top, member)| Member { top, ..member }).collect();
        let mut next = 0;
        while let Some(&Member { kind, name, top, .. }) = members.get(next) {
            let below = if kind == Kind::Cohort { children.remove(&Some(name)) } else { None };
            members.extend(below.into_iter().flatten().map(|member| Member {
                parent: Some(next),
                top,
                ..member
            }));
            next += 1;
        }
        Self { members }
    }

    /// The objects that were left out, in words.
    pub fn in_loops(&self, state: &State) -> Option<String> {
        let known: HashSet<(Kind, &str)> =
            self.members.iter().map(|member| (member.kind, member.name)).collect();
        let lost =
            state.quota_objects().filter(|live| !known.contains(&(live.fields.kind, live.key.as_str())));
        let names: Vec<String> = lost.map(|live| format!("{} {}", live.fields.kind, live.key)).collect();
        (!names.is_empty()).then(|| abridge(&names))
    }

    /// By member. `used` gives a ClusterQueue's use, from its name.
    pub fn sums(&self, column: &Column, used: impl Fn(&str) -> u64) -> Vec<Sums> {
        let mut sums = vec![Sums::default(); self.members.len()];
        for (index, member) in self.members.iter().enumerate().rev() {
            let cell = member.object.and_then(|object| object.cells.get(column));
            let mut own = sums[index];
            own.quota = own.quota.saturating_add(cell.map_or(0, |cell| cell.nominal));
            own.has_quota |= own.quota > 0;
            own.rounding += cell.map_or(0, |cell| cell.rounding(column));
            if member.kind == Kind::ClusterQueue {
                own.used = used(member.name);
            }
            let is_uncovered = cell.is_none() && member.kind == Kind::ClusterQueue;
            own.limit = match cell.and_then(|cell| cell.borrowing_limit) {
                _ if member.parent.is_none() || is_uncovered => Some(own.quota),
                limit => limit.map(|limit| limit.saturating_add(own.quota)),
            };
            sums[index] = own;
            if let Some(parent) = member.parent {
                let kept =
                    cell.and_then(|cell| cell.lending_limit).map_or(0, |most| own.quota.saturating_sub(most));
                sums[parent].quota = sums[parent].quota.saturating_add(own.quota - kept);
                sums[parent].used = sums[parent].used.saturating_add(own.used.saturating_sub(kept));
                sums[parent].has_quota |= own.has_quota;
                sums[parent].rounding += own.rounding;
            }
        }
        sums
    }

    /// The names of the ClusterQueues at or below the members that are marked.
    pub fn queues_below(&self, mut is_marked: Vec<bool>) -> impl Iterator<Item = &'a str> {
        self.members.iter().enumerate().filter_map(move |(index, member)| {
            is_marked[index] |= member.parent.is_some_and(|parent| is_marked[parent]);
            (is_marked[index] && member.kind == Kind::ClusterQueue).then_some(member.name)
        })
    }
}

#[cfg(test)]
impl Hierarchy<'_> {
    /// What one ClusterQueue could be given, with the others' use as it is.
    pub fn available(&self, name: &str, column: &Column, used: impl Fn(&str) -> u64) -> i128 {
        let sums = self.sums(column, used);
        let is_it = |member: &Member<'_>| member.kind == Kind::ClusterQueue && member.name == name;
        let index = self.members.iter().position(is_it).unwrap();
        if !self.members[index].object.unwrap().cells.contains_key(column) {
            return 0;
        }
        self.available_at(index, column, &sums)
    }

    fn available_at(&self, index: usize, column: &Column, sums: &[Sums]) -> i128 {
        let Sums { quota, used, limit, .. } = sums[index];
        let Some(parent) = self.members[index].parent else { return i128::from(quota) - i128::from(used) };
        let cell = self.members[index].object.and_then(|object| object.cells.get(column));
        let kept = cell.and_then(|cell| cell.lending_limit).map_or(0, |most| quota.saturating_sub(most));
        let from_above = i128::from(kept.saturating_sub(used)) + self.available_at(parent, column, sums);
        limit.map_or(from_above, |limit| from_above.min(i128::from(limit) - i128::from(used)))
    }
}
