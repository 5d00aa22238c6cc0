//! Objects that leave one tree of Cohorts for another. Kueue sums each tree by itself, so quota that is borrowed across
//! the divide could be given out a second time.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::hierarchy::{Hierarchy, Member};
use super::quota_object::Column;
use super::refusals::{self, ObjectId};
use super::{Kind, QuotaChange, Scope, State};

#[derive(Default)]
pub struct Departures {
    /// Those that must stay for now, each with the name of the Cohort at their top.
    pub held: HashMap<ObjectId, String>,
    /// The others, each with the cells in which it must have no quota until all have moved.
    pub emptied: HashMap<ObjectId, BTreeSet<Column>>,
}

/// The members of one tree.
#[derive(Default)]
struct Parting<'a> {
    leaving: Vec<Member<'a>>,
    staying: Vec<Member<'a>>,
}

impl Departures {
    pub fn new(scope: &Scope<'_>, changes: &[QuotaChange]) -> Self {
        let mut departures = Self::default();
        if !changes.iter().any(is_moved) {
            return departures;
        }
        let written: HashSet<ObjectId> = changes.iter().filter_map(refusals::id).collect();
        let id = |member: &Member<'_>| (member.kind, member.name.to_owned());
        let before = Hierarchy::new(scope.state, []);
        for (top, parting) in partings(&before, &scope.after(changes)) {
            let top = &before.members[top];
            let borrowed: BTreeSet<Column> =
                parting.leaving.iter().flat_map(|member| overdrawn(scope.state, &[*member])).collect();
            let lent = overdrawn(scope.state, &parting.staying);
            let has_lent = |member: &Member<'_>| lent.iter().any(|column| nominal(member, column) > 0);
            let is_entangled = !borrowed.is_empty() || parting.leaving.iter().any(has_lent);
            // Trees that apportion writes get a common root if a move leaves one of them over quota.
            let is_own = written.contains(&id(top))
                || scope
                    .state
                    .quota_object(top.kind, top.name)
                    .is_some_and(|live| live.belongs_to(&scope.owner));
            let leaves_others_behind =
                !is_own && parting.staying.iter().any(|it| it.kind == Kind::ClusterQueue);
            if is_entangled && leaves_others_behind {
                departures
                    .held
                    .extend(parting.leaving.iter().map(|member| (id(member), top.name.to_owned())));
            } else if !borrowed.is_empty() {
                departures
                    .emptied
                    .extend(parting.leaving.iter().map(|member| (id(member), borrowed.clone())));
            }
        }
        departures
    }
}

pub fn is_moved(change: &QuotaChange) -> bool {
    let both = change.current_fields().zip(change.desired.as_ref());
    both.is_some_and(|(current, desired)| current.parent != desired.parent)
}

/// By the position of their top, the trees that some members leave.
fn partings<'a>(before: &Hierarchy<'a>, after: &Hierarchy<'_>) -> BTreeMap<usize, Parting<'a>> {
    let tops: HashMap<(Kind, &str), usize> =
        after.members.iter().map(|it| ((it.kind, it.name), it.top)).collect();
    let new_top = |member: &Member<'_>| tops.get(&(member.kind, member.name)).copied();
    let mut partings = BTreeMap::<usize, Parting<'a>>::new();
    for member in &before.members {
        let parting = partings.entry(member.top).or_default();
        let leaves = new_top(member).is_some() && new_top(member) != new_top(&before.members[member.top]);
        if leaves { &mut parting.leaving } else { &mut parting.staying }.push(*member);
    }
    partings.retain(|_, parting| !parting.leaving.is_empty());
    partings
}

fn nominal(member: &Member<'_>, column: &Column) -> u64 {
    member.object.map_or(0, |object| object.nominal(column))
}

/// The cells in which these members together use more than their own quota.
fn overdrawn(state: &State, members: &[Member<'_>]) -> Vec<Column> {
    let queues = members.iter().filter(|member| member.kind == Kind::ClusterQueue);
    let mut used = BTreeMap::<&Column, u64>::new();
    for (column, amount) in
        queues.flat_map(|it| state.cluster_queues.get(it.name)).flat_map(|it| &it.status.reserved)
    {
        let sum = used.entry(column).or_default();
        *sum = sum.saturating_add(*amount);
    }
    let quota = |column: &Column| members.iter().map(|it| nominal(it, column)).fold(0, u64::saturating_add);
    used.into_iter()
        .filter(|(column, used)| *used > quota(column))
        .map(|(column, _)| column.clone())
        .collect()
}
