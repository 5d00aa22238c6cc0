//! A tree that can still grow.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use crate::api::{AutoCreate, Kind, MAX_LEVELS, MAX_QUEUES, Reason, rules};
use crate::engine::auto_name::{self, StoredChild, StoredChildren};
use crate::engine::{AutoCreated, Node, ROOT, TemplateKind};

pub struct TreeBuilder<'a> {
    /// The declared tree, and after it the auto-created queues, which are not among `children` yet.
    pub nodes: Vec<Node>,
    /// One for each node.
    pub entries: Vec<Entry>,
    declared: usize,
    stored: &'a StoredChildren<'a>,
    declared_names: &'a HashSet<&'a str>,
    /// Auto-created entries, by object name.
    added: HashMap<String, usize>,
}

#[derive(Default)]
pub struct Entry {
    pub idle_since: Option<Timestamp>,
    /// The nearest declared queue with `autoCreate`, itself included.
    owner: Option<usize>,
    /// The root's is 1.
    depth: usize,
    auto_children: Vec<usize>,
    /// On an owner, its auto-created descendants.
    created: usize,
}

impl Entry {
    fn below(parent: Option<&Self>) -> Self {
        let (owner, depth) = parent.map_or((None, 0), |parent| (parent.owner, parent.depth));
        Self { owner, depth: depth + 1, ..Self::default() }
    }
}

impl<'a> TreeBuilder<'a> {
    pub fn new(
        nodes: Vec<Node>,
        stored: &'a StoredChildren<'a>,
        declared_names: &'a HashSet<&'a str>,
    ) -> Self {
        let mut entries: Vec<Entry> = Vec::with_capacity(nodes.len());
        for (id, node) in nodes.iter().enumerate() {
            let entry = Entry::below(node.parent.map(|parent| &entries[parent]));
            entries.push(Entry { owner: node.auto_create().map(|_| id).or(entry.owner), ..entry });
        }
        Self { declared: nodes.len(), nodes, entries, stored, declared_names, added: HashMap::default() }
    }

    pub fn is_auto(&self, entry: usize) -> bool {
        entry >= self.declared
    }

    /// Follows `path` through declared queues. Returns the last one, and the part of the path beyond it.
    pub fn descend<'p, S: AsRef<str>>(&self, mut entry: usize, mut path: &'p [S]) -> (usize, &'p [S]) {
        while let Some((segment, rest)) = path.split_first() {
            let Some(child) = self.nodes[entry].child(segment.as_ref(), &self.nodes) else { break };
            (entry, path) = (child, rest);
        }
        (entry, path)
    }

    /// The owner's spec, if load below this queue makes children. That holds below a declared queue too, as it may
    /// have taken over an auto-created parent.
    pub fn on_demand(&self, entry: usize) -> Option<&AutoCreate> {
        self.nodes[self.entries[entry].owner?].auto_create().filter(|spec| spec.on_demand)
    }

    /// The stored children along a path below a declared queue, as far as they go.
    pub fn stored_along<S: AsRef<str>>(&self, from: usize, path: &[S]) -> Vec<&'a StoredChild<'a>> {
        let mut parent = self.nodes[from].name();
        let step = |segment: &S| {
            let child = self.stored.get(auto_name::object_name(parent, segment.as_ref()).as_str())?;
            parent = child.object.name();
            Some(child)
        };
        path.iter().map_while(step).collect()
    }

    /// Makes sure that a path below a declared queue exists, if the limits allow all of it.
    pub fn request<S: AsRef<str>>(&mut self, from: usize, path: &[S], is_on_demand: bool) -> Option<usize> {
        let (mut entry, mut missing) = (from, path);
        while let Some(child) = missing.first().and_then(|segment| self.auto_child(entry, segment.as_ref())) {
            (entry, missing) = (child, &missing[1..]);
        }
        let owner = self.entries[entry].owner?;
        let (spec, owner) = (self.nodes[owner].auto_create()?, &self.entries[owner]);
        let depth = self.entries[entry].depth + missing.len();
        let fits =
            owner.created + missing.len() <= spec.max_queues() && depth - owner.depth <= spec.max_depth();
        if !missing.is_empty()
            && (!fits || !missing.iter().all(|segment| rules::is_queue_name(segment.as_ref())))
        {
            return None;
        }
        missing.iter().try_fold(entry, |parent, segment| self.add(parent, segment.as_ref(), is_on_demand))
    }

    /// Adds one child whatever its owner's limits are, though not past the limits of a tree.
    pub fn add(&mut self, parent: usize, queue_name: &str, is_on_demand: bool) -> Option<usize> {
        let parent_name = self.nodes[parent].name();
        let name = auto_name::object_name(parent_name, queue_name);
        if let Some(&existing) = self.added.get(&name) {
            return (self.nodes[existing].queue_name() == queue_name).then_some(existing);
        }
        let is_full = self.entries.len() >= MAX_QUEUES || self.entries[parent].depth >= MAX_LEVELS;
        if is_full || self.declared_names.contains(name.as_str()) {
            return None;
        }
        let object = match self.stored.get(name.as_str()) {
            Some(stored) => Arc::clone(stored.object),
            None => Arc::new(auto_name::new_object(name.clone(), parent_name, queue_name, is_on_demand)),
        };
        let mut node = Node::new(object, queue_name, Some(parent), &self.nodes);
        if node.object.spec != auto_name::spec(parent_name, queue_name) {
            node.report(Reason::EditIgnored, || format!(
                "This queue is auto-created, so edits to its spec are ignored. Change the template, or declare a Queue \
                 with parent {parent_name:?} and queueName {queue_name:?} to take over."
            ));
        }
        let (index, entry) = (self.nodes.len(), Entry::below(Some(&self.entries[parent])));
        if let Some(owner) = entry.owner {
            self.entries[owner].created += 1;
        }
        self.nodes.push(node);
        self.entries.push(entry);
        self.entries[parent].auto_children.push(index);
        self.added.insert(name, index);
        Some(index)
    }

    fn auto_child(&self, parent: usize, queue_name: &str) -> Option<usize> {
        let name = auto_name::object_name(self.nodes[parent].name(), queue_name);
        self.added.get(&name).copied().filter(|&child| self.nodes[child].queue_name() == queue_name)
    }

    /// Lays the nodes out as [`Tree::nodes`](crate::engine::Tree::nodes).
    pub fn finish(mut self) -> Vec<Node> {
        (0..self.nodes.len()).for_each(|index| self.complete(index));
        let mut order = vec![ROOT];
        for position in 0..self.nodes.len() {
            let (index, first_child) = (order[position], order.len());
            let added = &self.entries[index].auto_children;
            order.extend(self.nodes[index].children.clone().chain(added.iter().copied()));
            if !added.is_empty() {
                order[first_child..].sort_unstable_by_key(|&child| &self.nodes[child].path);
            }
            self.nodes[index].children = first_child..order.len();
            order[first_child..].iter().for_each(|&child| self.nodes[child].parent = Some(position));
        }
        let mut nodes: Vec<Option<Node>> = self.nodes.into_iter().map(Some).collect();
        order.into_iter().filter_map(|index| nodes[index].take()).collect()
    }

    /// Sets what is known only once all children have been added.
    fn complete(&mut self, index: usize) {
        let entry = &self.entries[index];
        if self.is_auto(index) {
            let template = match entry {
                _ if !entry.auto_children.is_empty() => TemplateKind::Parent,
                _ if self.nodes[index].parent == entry.owner => TemplateKind::Leaf,
                _ => TemplateKind::Nested,
            };
            // A busy child outlives its owner's `autoCreate`. The root then has none either, so defaults apply.
            let owner = Arc::clone(&self.nodes[entry.owner.unwrap_or(ROOT)].object);
            self.nodes[index].auto =
                Some(Box::new(AutoCreated { owner, template, idle_since: entry.idle_since }));
        }
        let node = &mut self.nodes[index];
        if let Some(limit) =
            node.auto_create().map(AutoCreate::max_queues).filter(|&limit| entry.created >= limit)
        {
            node.report(Reason::NoRoomForTemplate, || {
                format!("It has reached autoCreate.maxQueues ({limit}), so no more children are made. Raise the limit.")
            });
        }
    }
}
