//! A tree that can still grow.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use crate::api::{AutoCreate, Kind, MAX_LEVELS, MAX_QUEUES, Queue, Reason, rules};
use crate::engine::auto_name::{self, StoredChild, StoredChildren};
use crate::engine::tree::Attached;
use crate::engine::{AutoCreated, Finding, Node, ROOT, TemplateKind};

pub struct Draft<'a> {
    /// The declared queues come first.
    pub entries: Vec<Entry<'a>>,
    stored: &'a StoredChildren<'a>,
    declared_names: &'a HashSet<&'a str>,
    /// Auto-created entries, by object name.
    added: HashMap<String, usize>,
}

pub struct Entry<'a> {
    pub object: Arc<Queue>,
    pub queue_name: Cow<'a, str>,
    pub is_auto: bool,
    /// The nearest declared queue with `autoCreate`, itself included.
    pub owner: Option<usize>,
    /// The root's is 1.
    pub depth: usize,
    pub namespace: Option<&'a str>,
    pub idle_since: Option<Timestamp>,
    parent: Option<usize>,
    /// In order of queue name.
    declared_children: Vec<usize>,
    auto_children: Vec<usize>,
    /// On an owner, its auto-created descendants.
    created: usize,
    finding: Option<Finding>,
}

impl<'a> Entry<'a> {
    fn new(object: Arc<Queue>, queue_name: Cow<'a, str>, parent: Option<usize>, entries: &[Self]) -> Self {
        Self {
            object,
            queue_name,
            is_auto: false,
            owner: parent.and_then(|parent| entries[parent].owner),
            depth: parent.map_or(1, |parent| entries[parent].depth + 1),
            namespace: None,
            idle_since: None,
            parent,
            declared_children: Vec::new(),
            auto_children: Vec::new(),
            created: 0,
            finding: None,
        }
    }

    pub fn auto_create(&self) -> Option<&AutoCreate> {
        self.object.spec.auto_create.as_deref().filter(|_| !self.is_auto)
    }
}

impl<'a> Draft<'a> {
    pub fn new(
        declared: Vec<Attached<'a>>,
        stored: &'a StoredChildren<'a>,
        declared_names: &'a HashSet<&'a str>,
    ) -> Self {
        let mut entries: Vec<Entry<'a>> = Vec::with_capacity(declared.len());
        for (index, Attached { object, queue_name, parent, finding }) in declared.into_iter().enumerate() {
            let mut entry = Entry::new(Arc::clone(object), queue_name.into(), parent, &entries);
            entry.finding = finding;
            if entry.auto_create().is_some() {
                entry.owner = Some(index);
            }
            entries.push(entry);
            if let Some(parent) = parent {
                entries[parent].declared_children.push(index);
            }
        }
        Self { entries, stored, declared_names, added: HashMap::default() }
    }

    /// Follows `path` through declared queues. Returns the last one, and the part of the path beyond it.
    pub fn descend<'p, S: AsRef<str>>(&self, mut entry: usize, mut path: &'p [S]) -> (usize, &'p [S]) {
        while let Some((segment, rest)) = path.split_first() {
            let children = &self.entries[entry].declared_children;
            let found =
                children.binary_search_by(|&child| (*self.entries[child].queue_name).cmp(segment.as_ref()));
            let Ok(found) = found else { break };
            (entry, path) = (children[found], rest);
        }
        (entry, path)
    }

    /// The owner's spec, if load below this queue makes children. That holds below a declared queue too, as it may
    /// have taken over an auto-created parent.
    pub fn on_demand(&self, entry: usize) -> Option<&AutoCreate> {
        self.entries[self.entries[entry].owner?].auto_create().filter(|spec| spec.on_demand)
    }

    /// The stored children along a path below a declared queue, as far as they go.
    pub fn stored_along<S: AsRef<str>>(&self, from: usize, path: &[S]) -> Vec<&'a StoredChild<'a>> {
        let mut parent = self.entries[from].object.name();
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
        let owner = &self.entries[self.entries[entry].owner?];
        let (spec, depth) = (owner.auto_create()?, self.entries[entry].depth + missing.len());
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
        let parent_name = self.entries[parent].object.name();
        let name = auto_name::object_name(parent_name, queue_name);
        if let Some(&existing) = self.added.get(&name) {
            return (self.entries[existing].queue_name == queue_name).then_some(existing);
        }
        let is_full = self.entries.len() >= MAX_QUEUES || self.entries[parent].depth >= MAX_LEVELS;
        if is_full || self.declared_names.contains(name.as_str()) {
            return None;
        }
        let object = match self.stored.get(name.as_str()) {
            Some(stored) => Arc::clone(stored.object),
            None => Arc::new(auto_name::new_object(name.clone(), parent_name, queue_name, is_on_demand)),
        };
        let finding = (object.spec != auto_name::spec(parent_name, queue_name)).then(|| Finding {
            reason: Reason::EditIgnored,
            message: format!(
                "This queue is auto-created, so edits to its spec are ignored. Change the template, or declare a Queue \
                 with parent {parent_name:?} and queueName {queue_name:?} to take over."
            ),
        });
        let entry = Entry::new(object, queue_name.to_owned().into(), Some(parent), &self.entries);
        let index = self.entries.len();
        if let Some(owner) = entry.owner {
            self.entries[owner].created += 1;
        }
        self.entries.push(Entry { is_auto: true, finding, ..entry });
        self.entries[parent].auto_children.push(index);
        self.added.insert(name, index);
        Some(index)
    }

    fn auto_child(&self, parent: usize, queue_name: &str) -> Option<usize> {
        let name = auto_name::object_name(self.entries[parent].object.name(), queue_name);
        self.added.get(&name).copied().filter(|&child| self.entries[child].queue_name == queue_name)
    }

    /// Lays the entries out as [`Tree::nodes`](crate::engine::Tree::nodes).
    pub fn finish(mut self) -> Vec<Node> {
        let mut nodes: Vec<Node> = Vec::with_capacity(self.entries.len());
        let mut order = vec![(ROOT, None)];
        while let Some(&(index, parent)) = order.get(nodes.len()) {
            let entry = &self.entries[index];
            let first_child = order.len();
            order.extend(
                entry
                    .declared_children
                    .iter()
                    .chain(&entry.auto_children)
                    .map(|&child| (child, Some(nodes.len()))),
            );
            if !entry.auto_children.is_empty() {
                order[first_child..].sort_unstable_by_key(|&(child, _)| &self.entries[child].queue_name);
            }
            let mut node = Node {
                object: Arc::clone(&entry.object),
                path: match parent {
                    Some(parent) => [&nodes[parent].path, ".", &entry.queue_name].concat(),
                    None => entry.queue_name.to_string(),
                },
                parent,
                children: first_child..order.len(),
                auto: entry.is_auto.then(|| Box::new(self.auto_created(entry))),
                namespace: entry.namespace.map(str::to_owned),
                policy: Default::default(),
                state: Default::default(),
                routing_policy: Default::default(),
                choices_from: None,
                findings: self.entries[index].finding.take().into_iter().collect(),
            };
            let entry = &self.entries[index];
            if let Some(limit) =
                entry.auto_create().map(AutoCreate::max_queues).filter(|&limit| entry.created >= limit)
            {
                node.report(Reason::NoRoomForTemplate, || {
                    format!("It has reached autoCreate.maxQueues ({limit}), so no more children are made. Raise the limit.")
                });
            }
            nodes.push(node);
        }
        nodes
    }

    fn auto_created(&self, entry: &Entry<'a>) -> AutoCreated {
        let template = match entry {
            _ if !entry.auto_children.is_empty() => TemplateKind::Parent,
            _ if entry.parent == entry.owner => TemplateKind::Leaf,
            _ => TemplateKind::Nested,
        };
        // A busy child outlives its owner's `autoCreate`. The root then has none either, so defaults apply.
        let owner = Arc::clone(&self.entries[entry.owner.unwrap_or(ROOT)].object);
        AutoCreated { owner, template, idle_since: entry.idle_since }
    }
}
