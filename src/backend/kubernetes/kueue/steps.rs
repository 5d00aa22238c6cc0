//! The order of writes, such that Kueue can admit no more than the cluster has after any one of them.
//!
//! 1. Lower what shrinks, and create Cohorts without quota.
//! 2. Move what has a new parent, from the top down.
//! 3. Raise what grows, and create ClusterQueues.
//! 4. Write LocalQueues, and delete.
//!
//! The writes of one wave may reach Kueue in any order.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::goal::Goal;
use super::holder::{NEVER, QuotaObject};
use super::names;
use super::objects::{Change, Kind, Live, OWNER_LABEL, Owned, manifest};

#[derive(Debug, Default)]
pub struct Wave {
    /// It is safe only once Kueue has taken in all earlier writes.
    pub follows_barrier: bool,
    pub writes: Vec<Write>,
}

#[derive(Debug)]
pub struct Write {
    pub kind: Kind,
    pub key: String,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    Create(Value),
    /// A merge patch of the fields that differ.
    Patch(Value),
    Delete {
        uid: String,
    },
}

/// Where among the moves a holder's comes.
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

impl Goal<'_> {
    pub fn waves(&self) -> Vec<Wave> {
        let [mut flavors, mut lower, mut unlink, mut link] = <[Wave; 4]>::default();
        let [mut raise, mut delete] = [(); 2].map(|()| Wave { follows_barrier: true, writes: Vec::new() });
        let mut moves = BTreeMap::<Turn, Vec<Write>>::new();

        for change in &self.flavors {
            if change.then.is_some() { &mut flavors } else { &mut delete }.writes.extend(self.write(change));
        }
        for change in &self.holders {
            let Some(then) = &change.then else {
                delete.writes.extend(self.write(change));
                continue;
            };
            let mut route = Route { goal: self, change, at: change.now.map(|live| live.fields.clone()) };
            let low = lowered(route.at.as_ref(), then);
            let is_moving = change.now.is_some_and(|live| live.fields.parent != then.parent);
            if route.at.as_ref().map_or(then.admission.is_none(), |now| shrinks(now, then)) {
                let parent = route.at.as_ref().unwrap_or(then).parent.clone();
                lower.writes.extend(route.go(low.clone().under(parent)));
            }
            if is_moving {
                if then.admission.is_none() && route.at.as_ref().is_some_and(|now| now.parent.is_none()) {
                    let joined = low.clone().under(Some(self.root().to_owned()));
                    moves.entry(Turn::OldRoot).or_default().extend(route.go(joined));
                }
                moves
                    .entry(self.turn(&change.key, then))
                    .or_default()
                    .extend(route.go(low.under(then.parent.clone())));
            }
            raise.writes.extend(route.go(then.clone()));
        }
        for change in &self.local_queues {
            // A LocalQueue cannot be edited to lead elsewhere.
            unlink.writes.extend(change.now.map(deletion));
            link.writes.extend(self.write(&Change {
                key: change.key.clone(),
                now: None,
                then: change.then.clone(),
            }));
        }

        let moves = moves.into_values().map(|writes| Wave { follows_barrier: true, writes });
        let waves = [flavors, lower].into_iter().chain(moves).chain([raise, unlink, link, delete]);
        waves.filter(|wave| !wave.writes.is_empty()).collect()
    }

    fn turn(&self, name: &str, then: &QuotaObject) -> Turn {
        let tree = self.target.tree;
        let node = tree.find(&then.path).filter(|&id| names::holder(&tree.nodes[id]) == name);
        match node.filter(|&id| !tree.nodes[id].is_leaf() && then.admission.is_none()) {
            _ if then.parent.is_none() => Turn::NewRoot,
            Some(id) => Turn::Cohort { depth: tree.lineage(id).count() },
            None => Turn::Rest,
        }
    }

    fn write<T: Owned>(&self, change: &Change<'_, T>) -> Option<Write> {
        match &change.then {
            Some(then) => Some(self.step(change, change.now.map(|live| &live.fields), then)),
            None => change.now.map(deletion),
        }
    }

    fn step<T: Owned>(&self, change: &Change<'_, T>, from: Option<&T>, to: &T) -> Write {
        let action = from.map_or_else(
            || Action::Create(manifest(&change.key, to, &self.owner)),
            |from| {
                let mut patch = merge_patch(&from.json(), to.json());
                patch["metadata"]["labels"][OWNER_LABEL] = self.owner.as_str().into();
                // The server refuses to change a UID, so the patch cannot reach another object of the same name.
                if let Some(live) = change.now {
                    patch["metadata"]["uid"] = live.uid.as_str().into();
                }
                Action::Patch(patch)
            },
        );
        Write { kind: to.kind(), key: change.key.clone(), action }
    }
}

/// One holder's way through the waves.
struct Route<'a> {
    goal: &'a Goal<'a>,
    change: &'a Change<'a, QuotaObject>,
    at: Option<QuotaObject>,
}

impl Route<'_> {
    fn go(&mut self, to: QuotaObject) -> Option<Write> {
        let is_unlabelled = self
            .change
            .now
            .is_some_and(|live| live.owner.is_none() && Some(&live.fields) == self.at.as_ref());
        let write = (is_unlabelled || self.at.as_ref() != Some(&to))
            .then(|| self.goal.step(self.change, self.at.as_ref(), &to));
        self.at = Some(to);
        write
    }
}

fn deletion<T: Owned>(live: &Live<T>) -> Write {
    Write {
        kind: live.fields.kind(),
        key: live.key.clone(),
        action: Action::Delete { uid: live.uid.clone() },
    }
}

/// Whether it must give something up before others may grow.
fn shrinks(now: &QuotaObject, then: &QuotaObject) -> bool {
    let limit = |holder: &QuotaObject, like| {
        holder.quota(like).and_then(|quota| quota.borrowing_limit).unwrap_or(u64::MAX)
    };
    let reclaims =
        |holder: &QuotaObject| holder.admission.as_ref().is_some_and(|admission| admission.reclaim != NEVER);
    (then.is_stopped() && !now.is_stopped())
        || (reclaims(now) && !reclaims(then))
        || now.quotas.iter().any(|quota| then.nominal(quota) < quota.nominal || quota.lending_limit.is_some())
        || (then.admission.is_none()
            && then.quotas.iter().any(|quota| limit(then, quota) < limit(now, quota)))
}

/// `then`, but allowing nothing that `now` does not.
fn lowered(now: Option<&QuotaObject>, then: &QuotaObject) -> QuotaObject {
    let mut low = then.clone();
    for (index, quota) in then.quotas.iter().enumerate() {
        let old = now.and_then(|now| now.quota(quota));
        low.cut(index, old.map_or(0, |old| old.nominal));
        // A Cohort's limit adds to its members' quota, which may not have shrunk yet.
        if let (None, Some(old)) = (&then.admission, old.and_then(|old| old.borrowing_limit)) {
            low.quotas[index].borrowing_limit =
                Some(quota.borrowing_limit.map_or(old, |limit| limit.min(old)));
        }
    }
    if let (Some(admission), Some(old)) = (&mut low.admission, now.and_then(|now| now.admission.as_ref())) {
        admission.is_stopped |= old.is_stopped;
        if old.reclaim == NEVER {
            admission.reclaim = NEVER;
        }
    }
    low
}

/// What turns one JSON value into another (RFC 7386). It is as deep as our own objects are.
fn merge_patch(from: &Value, to: Value) -> Value {
    let (Value::Object(from), Value::Object(fields)) = (from, &to) else { return to };
    let removed = from.keys().filter(|key| !fields.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = fields.iter().filter(|(key, value)| from.get(*key) != Some(value));
    let changed = changed
        .map(|(key, value)| (key.clone(), merge_patch(from.get(key).unwrap_or(&Value::Null), value.clone())));
    Value::Object(removed.chain(changed).collect::<Map<_, _>>())
}
