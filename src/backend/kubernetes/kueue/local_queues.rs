//! A LocalQueue in each namespace that a leaf selects.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::super::cache::key;
use super::goal::Goal;
use super::objects::{Change, Live, LocalQueue, split_key};
use super::{State, names, render};
use crate::api::{Operator, Selector};
use crate::engine::{Namespace, Node, NodeId};

impl<'a> Goal<'a> {
    pub fn want_local_queues(&mut self) {
        let state = self.state;
        let wanted = self.claims();
        let tree = self.target.tree;
        let leaves: HashMap<&str, _> =
            self.leaves.iter().map(|&id| (names::holder(&tree.nodes[id]), id)).collect();
        for (key, node) in &wanted {
            let then = LocalQueue { cluster_queue: names::holder(node).to_owned() };
            let now = state.local_queues.get(key).map(AsRef::as_ref);
            // One that leads to the right place serves, whoever wrote it.
            if now.is_none_or(|live| {
                live.fields != then && !live.is_deleting && self.may_redirect(live, &leaves)
            }) {
                self.local_queues.push(Change { key: key.clone(), now, then: Some(then) });
            }
        }

        for live in state.local_queues.values() {
            if !live.belongs_to(&self.owner) || live.is_deleting || wanted.contains_key(&live.key) {
                continue;
            }
            let target = live.fields.cluster_queue.as_str();
            let namespace = split_key(&live.key).0.and_then(|name| state.namespaces.get(name));
            let is_removed = match leaves.get(target) {
                // The leaf's LocalQueues have a new name, and Jobs may still use the old one.
                Some(&id)
                    if render::selector(tree, id)
                        .zip(namespace)
                        .is_some_and(|(selector, namespace)| selector.matches(&namespace.labels)) =>
                {
                    self.leftovers.insert(format!("{} (LocalQueue {})", tree.nodes[id].path, live.key));
                    self.target.object().spec.prune
                }
                Some(_) => true,
                None => !state.cluster_queues.contains_key(target) && tree.held.is_empty(),
            };
            if is_removed {
                self.local_queues.push(Change::delete(live));
            }
        }
    }

    /// Adoption never takes a LocalQueue away from a ClusterQueue outside the tree.
    fn may_redirect(&mut self, live: &Live<LocalQueue>, leaves: &HashMap<&str, NodeId>) -> bool {
        let target = live.fields.cluster_queue.as_str();
        let is_in_tree = leaves.contains_key(target)
            || self.state.cluster_queues.get(target).is_some_and(|queue| queue.belongs_to(&self.owner));
        if live.owner.is_some() || is_in_tree {
            return self.may_take(live, false);
        }
        let message = format!(
            "LocalQueue {} is in the way: it leads to ClusterQueue {target}, which is outside the tree. Delete it, or \
             set kueue.localQueue to another name.",
            live.key
        );
        self.conflict(false, message);
        false
    }

    /// The leaf that gets each LocalQueue. Of several, the one that has it keeps it.
    fn claims(&mut self) -> BTreeMap<String, &'a Node> {
        let (tree, state, mut claims) = (self.target.tree, self.state, BTreeMap::new());
        let index = Index::new(state);
        for id in self.leaves.clone() {
            let (node, Some(selector)) = (&tree.nodes[id], render::selector(tree, id)) else { continue };
            let name = names::local_queue(node);
            for namespace in index.select(&selector) {
                match claims.entry(key(Some(&namespace.name), &name)) {
                    Entry::Vacant(entry) => _ = entry.insert(node),
                    Entry::Occupied(mut entry) => {
                        let (first, second, key) = (&entry.get().path, &node.path, entry.key());
                        self.conflict(false, format!("{first} and {second} both ask for LocalQueue {key}. Set kueue.localQueue on one."));
                        if state
                            .local_queues
                            .get(key)
                            .is_some_and(|live| live.fields.cluster_queue == names::holder(node))
                        {
                            entry.insert(node);
                        }
                    }
                }
            }
        }
        claims
    }
}

/// Namespaces by label, so that a leaf for each of them does not search them all.
struct Index<'a> {
    all: Vec<&'a Namespace>,
    by_label: HashMap<(&'a str, &'a str), Vec<&'a Namespace>>,
}

impl<'a> Index<'a> {
    fn new(state: &'a State) -> Self {
        let all: Vec<&Namespace> = state.namespaces.values().map(AsRef::as_ref).collect();
        let mut by_label = HashMap::<_, Vec<_>>::default();
        for &namespace in &all {
            for (key, value) in &namespace.labels {
                by_label.entry((key.as_str(), value.as_str())).or_default().push(namespace);
            }
        }
        Self { all, by_label }
    }

    fn select<'s>(&'s self, selector: &'s Selector) -> Vec<&'a Namespace> {
        let labels = selector.match_labels.iter().map(|(key, value)| (key, std::slice::from_ref(value)));
        let lists =
            selector.match_expressions.iter().filter(|requirement| requirement.operator == Operator::In);
        let having = |(key, values): (&'s String, &'s [String])| -> Vec<&'s [&'a Namespace]> {
            let values: BTreeSet<&str> = values.iter().map(String::as_str).collect();
            let by_label: &'s HashMap<(&'s str, &'s str), _> = &self.by_label;
            values
                .into_iter()
                .filter_map(|value| by_label.get(&(key.as_str(), value)))
                .map(Vec::as_slice)
                .collect()
        };
        let groups = labels.chain(lists.map(|list| (&list.key, list.values.as_slice()))).map(having);
        let fewest = groups.min_by_key(|groups| groups.iter().map(|group| group.len()).sum::<usize>());
        let mut candidates = fewest.map_or_else(|| self.all.clone(), |groups| groups.concat());
        candidates.retain(|namespace| selector.matches(&namespace.labels));
        candidates
    }
}
