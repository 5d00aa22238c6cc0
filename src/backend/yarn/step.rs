//! The next configuration on the way from the live one to the wanted one.
//!
//! YARN accepts a request that stops a queue and also removes it or changes its kind, and so loses the queue's
//! applications. Each step therefore goes only as far as the observed states allow, and remembers nothing.

use std::collections::BTreeSet;

use super::layout::{Keys, Layout, ROOT, ancestors, below, lineage, parent};
use super::observe::ClusterState;
use super::scheduler::{RunState, Scheduler};
use crate::backend::Target;
use crate::formats::yarn::capacity::{
    AUTO_CREATE_V1, AUTO_CREATE_V2, CAPACITY, Config, LABELS, MAX_CAPACITY, QUEUES, QueueMode, STATE,
    ZERO_SUM, keep_equivalent_values, without_label,
};

pub struct Step {
    pub next: Layout,
    pub waiting: Vec<String>,
    pub leftovers: Vec<String>,
    pub unenforced: Vec<String>,
}

pub struct NextStep<'a> {
    pub target: &'a Target<'a>,
    pub scheduler: &'a Scheduler,
    pub has_weights: bool,
    pub live: &'a Layout,
    /// That of the wanted configuration.
    pub mode: QueueMode,
    pub next: Layout,
    pub waiting: Vec<String>,
    pub leftovers: BTreeSet<String>,
    pub unenforced: Vec<String>,
}

impl Step {
    /// The error says why YARN cannot get there, and the way out.
    pub fn new(
        target: &Target<'_>,
        wanted: &Config,
        live: &Layout,
        cluster: &ClusterState,
    ) -> Result<Self, String> {
        let mut draft = NextStep {
            target,
            scheduler: &cluster.scheduler,
            has_weights: !cluster.is_before_3_4(),
            live,
            mode: QueueMode::set_in(wanted).unwrap_or(QueueMode::Legacy),
            next: Layout::new(wanted),
            waiting: Vec::new(),
            leftovers: BTreeSet::new(),
            unenforced: Vec::new(),
        };
        draft.hold_families();
        draft.retire_leftovers();
        draft.change_kinds()?;
        draft.next = Layout::new(&keep_equivalent_values(&draft.next.config(), &live.config()));
        draft.settle_states();
        draft.guard_additions();
        let NextStep { next, waiting, leftovers, unenforced, .. } = draft;
        Ok(Self { next, waiting, leftovers: leftovers.into_iter().collect(), unenforced })
    }
}

/// Whether a key is part of what a queue gets from its parent, which must agree with its siblings.
fn is_share(key: &str) -> bool {
    [CAPACITY, MAX_CAPACITY, LABELS].contains(&without_label(key))
}

impl NextStep<'_> {
    /// Whether YARN has stopped a subtree, as it was told to, and no application is left in it.
    pub fn is_drained(&self, path: &str) -> bool {
        let is_empty = below(&self.scheduler.queues, path).all(|(_, queue)| queue.applications == 0);
        let is_stopped = |path: &str| self.scheduler.queues.get(path).is_some_and(|queue| queue.is_drained());
        let are_listed_stopped = below(&self.live.queues, path).all(|(path, _)| is_stopped(path));
        self.live.queues.contains_key(path) && is_empty && is_stopped(path) && are_listed_stopped
    }

    fn hold_families(&mut self) {
        let tree = self.target.tree;
        if tree.held.is_empty() {
            return;
        }
        // Another spelling is no change, and must hold nothing more.
        let wanted = Layout::new(&keep_equivalent_values(&self.next.config(), &self.live.config()));
        let held: BTreeSet<String> =
            tree.held.keys().map(|&node| self.widen(&tree.nodes[node].path, &wanted)).collect();
        for path in held.iter().filter(|path| !ancestors(path).any(|above| held.contains(above))) {
            self.next.drop_below(path);
            let Some(keys) = self.next.queues.get_mut(path) else { continue };
            match self.live.queues.get(path) {
                Some(live) => keys.take_from(live, |key| !is_share(key) && key != STATE || path == ROOT),
                // It waits for its children, as a leaf that nothing can enter.
                None => {
                    keys.0.retain(|key, _| is_share(key));
                    keys.set(STATE, "STOPPED");
                }
            }
            self.next
                .queues
                .extend(below(&self.live.queues, path).map(|(path, keys)| (path.clone(), keys.clone())));
            let is_left = |path: &&String| tree.find(path).is_none();
            self.leftovers
                .extend(below(&self.live.queues, path).map(|(path, _)| path).filter(is_left).cloned());
        }
    }

    /// The nearest queue, from a held one up, whose own change leaves its children valid as they stand. YARN checks
    /// amounts and labels against the parent's, and percentages against whether the parent has any capacity.
    fn widen(&self, held: &str, wanted: &Layout) -> String {
        let outline = |keys: &Keys| -> Config {
            let shares = keys.0.iter().filter(|(key, _)| is_share(key));
            let matters = |key: &str, value: &str| {
                value.trim().starts_with('[')
                    || key == LABELS
                    || value.trim().parse() == Ok(0.0) && key == CAPACITY
            };
            shares
                .filter(|(key, value)| matters(key, value))
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect()
        };
        let is_safe = |path: &&str| match (self.live.queues.get(*path), wanted.queues.get(*path)) {
            (Some(live), Some(next)) => live.is_leaf() || outline(live) == outline(next),
            (None, next) => next.is_some(),
            (Some(_), None) => false,
        };
        lineage(held).find(is_safe).unwrap_or(ROOT).to_owned()
    }

    /// A leaf becomes a parent, or a parent of dynamic queues a leaf, only once it has drained.
    fn change_kinds(&mut self) -> Result<(), String> {
        for (path, running) in self.scheduler.queues.iter().filter(|(path, _)| *path != ROOT) {
            let (Some(next), live) = (self.next.queues.get(path), self.live.queues.get(path)) else {
                continue;
            };
            let was_leaf = live.map_or(running.is_leaf, Keys::is_leaf);
            if !was_leaf
                && live.is_some_and(|live| {
                    live.says(AUTO_CREATE_V1, "true") != next.says(AUTO_CREATE_V1, "true")
                })
            {
                return Err(format!(
                    "YARN cannot turn {AUTO_CREATE_V1} on or off for the parent {path}. Give the queue another name, or \
                     change its autoCreate back."
                ));
            }
            let can_gain_children = live.is_none_or(Keys::creates_children)
                || below(&self.scheduler.queues, path).any(|(_, child)| child.is_dynamic);
            let must_drain = if was_leaf { !next.is_leaf() } else { next.is_leaf() && can_gain_children };
            if !must_drain || self.is_drained(path) {
                continue;
            }
            let mut keys = live.cloned().unwrap_or_default();
            keys.take_from(next, is_share);
            keys.0.retain(|key, _| key != QUEUES && key != ZERO_SUM);
            keys.set(STATE, "STOPPED");
            if !was_leaf && keys.is_leaf() {
                keys.set(AUTO_CREATE_V2, "true");
            }
            self.next.drop_below(path);
            self.next.queues.insert(path.clone(), keys);
            self.waiting.push(format!(
                "{path} drains, and then becomes a {}",
                if was_leaf { "parent" } else { "leaf" }
            ));
        }
        Ok(())
    }

    /// YARN refuses `RUNNING` below a stopped queue, and restarts only a queue that says `RUNNING` itself.
    /// That goes for dynamic queues too.
    fn settle_states(&mut self) {
        for (path, running) in &self.scheduler.queues {
            let Some(owner) = lineage(path).find(|path| self.next.queues.contains_key(*path)) else {
                continue;
            };
            if owner != path && self.live.queues.contains_key(path) {
                continue;
            }
            let key = format!("{path}.{STATE}").split_off(owner.len() + 1);
            let (is_stopped, is_above_stopped) =
                (self.next.is_stopped(path), parent(path).is_some_and(|parent| self.next.is_stopped(parent)));
            let Some(keys) = self.next.queues.get_mut(owner) else { continue };
            if is_above_stopped && keys.says(&key, "RUNNING") {
                keys.0.remove(&key);
            } else if !is_stopped && running.state != RunState::Running && keys.get(&key).is_none() {
                keys.set(&key, "RUNNING");
            }
        }
    }

    /// If a request fails halfway, YARN undoes it, which fails in turn if that removes a running queue. From then
    /// on it refuses everything. So a queue is added stopped, and started by the next step. A dynamic queue is
    /// running already, so beside it the change that is known to fail halfway has to wait.
    fn guard_additions(&mut self) {
        let is_new = |path: &&String| !self.live.queues.contains_key(*path);
        let added: Vec<String> = self.next.queues.keys().filter(is_new).cloned().collect();
        for (path, keys) in self.next.queues.iter_mut().filter(|_| !added.is_empty()) {
            match self.live.queues.get(path) {
                Some(live) => keys.take_from(live, |key| key.starts_with("maximum-allocation")),
                None if self.scheduler.queues.contains_key(path) => {}
                None => keys.set(STATE, "STOPPED"),
            }
        }
    }
}
