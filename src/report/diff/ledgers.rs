//! The figures that differ. There can be millions, so one ledger is made at a time.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::{Serialize, Serializer};
use serde_with::skip_serializing_none;

use super::pairs::{Column, Fate, Pair};
use crate::api::DEFAULT_PARTITION;
use crate::report::figures::{Figure, Measure};
use crate::units::{Percent, ResourceName};

/// Serialized, a list with one ledger for each partition and resource in which something changes.
pub struct Ledgers<'a> {
    groups: Vec<Group<'a>>,
    max_loss: Option<Percent>,
}

/// The queues that are in the same trees before and after.
struct Group<'a> {
    columns: Vec<Column<'a>>,
    members: Vec<Member<'a>>,
}

/// A queue with its names, which every ledger needs, and which lie far apart in memory.
struct Member<'a> {
    /// In the order of roots and paths.
    position: usize,
    name: &'a str,
    path: &'a str,
    root: &'a str,
    pair: Pair<'a>,
}

#[skip_serializing_none]
#[derive(Serialize)]
pub struct Ledger<'a> {
    pub partition: Cow<'a, str>,
    /// Unset for trees without capacity, whose figures are shares.
    pub resource: Option<ResourceName>,
    /// The largest loss first, then the largest gain, then those whose max alone changes.
    pub queues: Vec<QueueChange<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueChange<'a> {
    pub name: Cow<'a, str>,
    pub path: Cow<'a, str>,
    pub root: Cow<'a, str>,
    pub change: Fate,
    /// False if its own spec, or the template that it is made from, is as it was.
    pub edited: bool,
    pub guaranteed: Shift,
    pub max: Shift,
    pub over_max_loss: bool,
}

#[derive(Clone, Copy, Serialize)]
pub struct Shift {
    pub before: Figure,
    pub after: Figure,
}

impl Shift {
    pub fn gain(self) -> i128 {
        i128::from(self.after.amount) - i128::from(self.before.amount)
    }

    fn loses_more_than(self, limit: Percent) -> bool {
        -self.gain() * i128::from(Percent::SCALE)
            > i128::from(self.before.amount) * i128::from(limit.millionths())
    }
}

impl<'a> Ledgers<'a> {
    pub fn new(pairs: &[Pair<'a>], max_loss: Option<Percent>) -> Self {
        let mut placed = Vec::from_iter(pairs.iter().filter_map(|pair| Some((pair, pair.place()?))));
        placed.sort_by_cached_key(|&(_, (tree, id))| (tree.name(), &tree.nodes[id].path));
        let mut groups = HashMap::default();
        for (position, (&pair, (tree, id))) in placed.into_iter().enumerate() {
            let group = groups
                .entry(pair.trees())
                .or_insert_with(|| Group { columns: pair.columns(), members: Vec::new() });
            let node = &tree.nodes[id];
            group.members.push(Member {
                position,
                name: node.name(),
                path: &node.path,
                root: tree.name(),
                pair,
            });
        }
        Self { groups: groups.into_values().collect(), max_loss }
    }

    pub fn iter(&self) -> impl Iterator<Item = Ledger<'a>> {
        let columns = self.groups.iter().flat_map(|group| &group.columns);
        let mut subjects = Vec::from_iter(BTreeSet::from_iter(columns.map(|it| (it.partition, it.measure))));
        subjects.sort_by_key(|&(partition, measure)| {
            (partition != DEFAULT_PARTITION, partition, measure.resource().map(ResourceName::rank))
        });
        let ledgers = subjects.into_iter().map(|(partition, measure)| self.ledger(partition, measure));
        ledgers.filter(|ledger| !ledger.queues.is_empty())
    }

    /// The changes of all ledgers, queue by queue, which saves sorting them.
    pub fn changes(&self) -> impl Iterator<Item = QueueChange<'a>> {
        self.groups.iter().flat_map(move |Group { columns, members }| {
            members
                .iter()
                .flat_map(move |member| columns.iter().filter_map(move |it| member.change(it, self.max_loss)))
        })
    }

    fn ledger(&self, partition: &'a str, measure: Measure<'a>) -> Ledger<'a> {
        let mut changes = Vec::new();
        for Group { columns, members } in &self.groups {
            let Some(column) = columns.iter().find(|it| it.partition == partition && it.measure == measure)
            else {
                continue;
            };
            changes.extend(
                members.iter().filter_map(|it| Some((it.position, it.change(column, self.max_loss)?))),
            );
        }
        changes.sort_by_cached_key(|(position, change)| {
            let before = change.guaranteed.before.amount;
            let after = change.guaranteed.after.amount;
            (after == before, after > before, Reverse(after.abs_diff(before)), *position)
        });
        Ledger {
            partition: partition.into(),
            resource: measure.resource().cloned(),
            queues: changes.into_iter().map(|(_, change)| change).collect(),
        }
    }
}

impl<'a> Member<'a> {
    fn change(&self, column: &Column<'_>, max_loss: Option<Percent>) -> Option<QueueChange<'a>> {
        let [before, after] = self.pair.read(column);
        let measure = column.measure;
        let shift = |before, after| Shift { before: measure.figure(before), after: measure.figure(after) };
        let guaranteed = shift(before.0, after.0);
        (before != after).then(|| QueueChange {
            name: self.name.into(),
            path: self.path.into(),
            root: self.root.into(),
            change: self.pair.fate,
            edited: self.pair.is_edited,
            guaranteed,
            max: shift(before.1, after.1),
            over_max_loss: !self.pair.is_edited
                && max_loss.is_some_and(|limit| guaranteed.loses_more_than(limit)),
        })
    }
}

impl Serialize for Ledgers<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
