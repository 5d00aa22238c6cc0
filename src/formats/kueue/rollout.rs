//! The order of writes, such that Kueue can admit no more than the cluster has after any one of them.
//!
//! 1. Lower what shrinks, and create Cohorts without quota.
//! 2. Move what has a new parent, from the top down.
//! 3. Raise what grows, and create ClusterQueues.
//! 4. Write LocalQueues, and delete.
//!
//! The writes of one wave may reach Kueue in any order.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::budget::Clamped;
use super::quota_object::NEVER;
use super::skip::Refusal;
use super::{Flavor, Kind, LocalQueue, QuotaChange, QuotaObject, Scope, names};
use crate::formats::Change;
use crate::formats::kubernetes::{Live, ObjectChange, Owned, Owner, Write};

/// Every object that differs.
pub struct Rollout {
    pub owner: Owner,
    /// The ClusterQueues that are left alone.
    pub skipped: HashSet<String>,
    pub(super) flavors: Vec<ObjectChange<Flavor>>,
    /// The tree's, parents first, and then the leftovers.
    pub(super) quota_objects: Vec<QuotaChange>,
    pub(super) local_queues: Vec<ObjectChange<LocalQueue>>,
    unclamped: HashMap<String, QuotaObject>,
    /// The name of the root's Cohort.
    root: String,
    /// Of the tree's Cohorts, by name.
    depths: HashMap<String, usize>,
    /// By the key of a LocalQueue that is to be made, the path of its leaf.
    served_paths: HashMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Wave {
    /// It is safe only once Kueue has taken in all earlier writes.
    pub follows_barrier: bool,
    pub writes: Vec<Write<Kind>>,
}

/// Where among the moves an object's comes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// An old root goes under the new one before its members do, or for a while there would be two trees.
    OldRoot,
    Cohort {
        depth: usize,
    },
    Rest,
    /// If it was below the old root, the two form a loop until now. Kueue admits nothing in a loop.
    NewRoot,
}

impl Rollout {
    pub(super) fn new(
        scope: &Scope<'_>,
        mut flavors: Vec<ObjectChange<Flavor>>,
        Clamped { changes: mut quota_objects, unclamped }: Clamped,
        local_queues: Vec<ObjectChange<LocalQueue>>,
        skipped: HashSet<String>,
    ) -> Self {
        let owner = scope.owner.clone();
        flavors.retain(|change| change.is_needed(&owner));
        quota_objects.retain(|change| change.is_needed(&owner));
        let parents = scope.view.tree.nodes.iter().filter(|node| !node.is_leaf());
        let depths =
            parents.map(|node| (names::quota_object(node).to_owned(), node.path.matches('.').count()));
        let root = scope.root().to_owned();
        let leaves = scope.view.tree.nodes.iter().filter(|node| node.is_leaf() && !local_queues.is_empty());
        let paths: HashMap<&str, &String> =
            leaves.map(|node| (names::quota_object(node), &node.path)).collect();
        let served_path = |change: &ObjectChange<LocalQueue>| {
            Some((change.key.clone(), (*paths.get(change.desired.as_ref()?.cluster_queue.as_str())?).clone()))
        };
        let served_paths = local_queues.iter().filter_map(served_path).collect();
        Self {
            owner,
            skipped,
            flavors,
            quota_objects,
            local_queues,
            unclamped,
            root,
            served_paths,
            depths: depths.collect(),
        }
    }

    pub(super) fn changes(&self) -> Vec<Change> {
        let flavors = self.flavors.iter().filter_map(|change| change.change(&self.owner));
        let quota_objects = self.quota_objects.iter().filter_map(|change| change.change(&self.owner));
        let local_queues = self.local_queues.iter().filter_map(|change| change.change(&self.owner));
        flavors.chain(quota_objects).chain(local_queues).collect()
    }

    /// What to remember when Kueue has refused a write to this ClusterQueue.
    pub fn refusal(&self, name: &str, words: &str) -> Option<Refusal> {
        self.quota_objects.iter().filter(|change| change.key == name).find_map(|change| {
            let desired = change.desired.as_ref().filter(|desired| desired.kind() == Kind::ClusterQueue)?;
            // What the budget grants depends on what is skipped, so it cannot decide that.
            Some(Refusal::new(change, self.unclamped.get(name).unwrap_or(desired), words))
        })
    }

    /// For a write that gives a leaf a LocalQueue, that leaf's path.
    pub fn served_path(&self, write: &Write<Kind>) -> Option<&str> {
        self.served_paths.get(&write.key).filter(|_| write.kind == Kind::LocalQueue).map(String::as_str)
    }

    pub fn waves(&self) -> Vec<Wave> {
        let [mut flavors, mut lower, mut unlink, mut link] = <[Wave; 4]>::default();
        let [mut raise, mut delete] = [(); 2].map(|()| Wave { follows_barrier: true, writes: Vec::new() });
        let mut moves = BTreeMap::<Turn, Vec<Write<Kind>>>::new();

        for change in &self.flavors {
            let wave = if change.desired.is_some() { &mut flavors } else { &mut delete };
            wave.writes.extend(change.write(&self.owner));
        }
        for change in &self.quota_objects {
            let Some(desired) = &change.desired else {
                delete.writes.extend(change.write(&self.owner));
                continue;
            };
            let current = change.current_fields();
            let mut steps = Steps { owner: &self.owner, change, at: current.cloned() };
            let low = lowered(current, desired);
            if current.map_or(desired.kind() == Kind::Cohort, |current| shrinks(current, desired)) {
                lower.writes.extend(steps.go(low.clone().under(current.unwrap_or(desired).parent.clone())));
            }
            if let Some(current) = current.filter(|current| current.parent != desired.parent) {
                if desired.kind() == Kind::Cohort && current.parent.is_none() {
                    let joined = low.clone().under(Some(self.root.clone()));
                    moves.entry(Turn::OldRoot).or_default().extend(steps.go(joined));
                }
                let moved = low.under(desired.parent.clone());
                moves.entry(self.turn(&change.key, desired)).or_default().extend(steps.go(moved));
            }
            raise.writes.extend(steps.go(desired.clone()));
        }
        for change in &self.local_queues {
            // A LocalQueue cannot be edited to lead elsewhere.
            unlink.writes.extend(change.current.as_deref().map(Live::deletion));
            link.writes.extend(change.desired.iter().map(|desired| change.step(&self.owner, None, desired)));
        }

        let moves = moves.into_values().map(|writes| Wave { follows_barrier: true, writes });
        let waves = [flavors, lower].into_iter().chain(moves).chain([raise, unlink, link, delete]);
        waves.filter(|wave| !wave.writes.is_empty()).collect()
    }

    fn turn(&self, name: &str, desired: &QuotaObject) -> Turn {
        match self.depths.get(name).filter(|_| desired.kind() == Kind::Cohort) {
            _ if desired.parent.is_none() => Turn::NewRoot,
            Some(&depth) => Turn::Cohort { depth },
            None => Turn::Rest,
        }
    }
}

/// One object's way through the waves.
struct Steps<'a> {
    owner: &'a Owner,
    change: &'a QuotaChange,
    at: Option<QuotaObject>,
}

impl Steps<'_> {
    fn go(&mut self, to: QuotaObject) -> Option<Write<Kind>> {
        let is_unwritten = self.change.current_fields() == self.at.as_ref();
        let is_unlabelled =
            is_unwritten && self.change.current.as_ref().is_some_and(|live| live.owner.is_none());
        let is_needed = is_unlabelled || self.at.as_ref() != Some(&to);
        let write = is_needed.then(|| self.change.step(self.owner, self.at.as_ref(), &to));
        self.at = Some(to);
        write
    }
}

/// Whether it must give something up before others may grow.
fn shrinks(current: &QuotaObject, desired: &QuotaObject) -> bool {
    let limit = |object: &QuotaObject, like| {
        object.quota(like).and_then(|quota| quota.borrowing_limit).unwrap_or(u64::MAX)
    };
    let reclaims =
        |object: &QuotaObject| object.admission.as_ref().is_some_and(|admission| admission.reclaim != NEVER);
    (desired.is_stopped() && !current.is_stopped())
        || (reclaims(current) && !reclaims(desired))
        || current
            .quotas
            .iter()
            .any(|quota| desired.nominal(quota) < quota.nominal || quota.lending_limit.is_some())
        || (desired.admission.is_none()
            && desired.quotas.iter().any(|quota| limit(desired, quota) < limit(current, quota)))
}

/// `desired`, but allowing nothing that `current` does not.
fn lowered(current: Option<&QuotaObject>, desired: &QuotaObject) -> QuotaObject {
    let mut low = desired.clone();
    for (index, quota) in desired.quotas.iter().enumerate() {
        let old = current.and_then(|current| current.quota(quota));
        low.cut(index, old.map_or(0, |old| old.nominal));
        // A Cohort's limit adds to its members' quota, which may not have shrunk yet.
        if let (None, Some(old)) = (&desired.admission, old.and_then(|old| old.borrowing_limit)) {
            low.quotas[index].borrowing_limit =
                Some(quota.borrowing_limit.map_or(old, |limit| limit.min(old)));
        }
    }
    if let (Some(admission), Some(old)) =
        (&mut low.admission, current.and_then(|current| current.admission.as_ref()))
    {
        admission.is_stopped |= old.is_stopped;
        if old.reclaim == NEVER {
            admission.reclaim = NEVER;
        }
    }
    low
}
