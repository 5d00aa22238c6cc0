//! One attempt to join queues into trees. Nothing here recurses, whatever the shape.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Fault, Place};
use crate::api::{Kind, MAX_LEVELS, MAX_QUEUES, Queue};

/// Queues are named by their positions in the input. Each is in one tree or has a fault.
pub struct Links {
    pub parents: Vec<Option<usize>>,
    pub faults: Vec<Option<Fault>>,
    /// Ordered by the root's name; each is breadth first.
    pub trees: Vec<Vec<usize>>,
}

impl Links {
    pub fn new(queues: &[&Arc<Queue>], by_name: &HashMap<&str, usize>, places: &[Place<'_>]) -> Self {
        let parents: Vec<_> = places.iter().map(|place| by_name.get(place.parent?).copied()).collect();
        let mut links = Self { parents, faults: vec![None; queues.len()], trees: Vec::new() };
        let mut children = vec![Vec::new(); queues.len()];
        let mut roots = Vec::new();
        for (index, queue) in queues.iter().enumerate() {
            match (places[index].parent, links.parents[index]) {
                _ if queue.spec.unreadable.is_some() => links.faults[index] = Some(Fault::Unreadable),
                (None, _) => roots.push(index),
                (Some(_), None) => links.faults[index] = Some(Fault::NoParent),
                (Some(_), Some(parent)) => children[parent].push(index),
            }
        }
        for siblings in &mut children {
            links.settle_names(siblings, queues, places);
        }
        roots.sort_by_key(|&root| queues[root].name());
        links.trees = roots.into_iter().map(|root| links.grow(root, &children, queues)).collect();
        links.explain_the_unreached();
        links
    }

    /// Sorts siblings by name. A contested name goes to its holder in status, then the older, then by name.
    fn settle_names(&mut self, siblings: &mut Vec<usize>, queues: &[&Arc<Queue>], places: &[Place<'_>]) {
        let rank =
            |index: usize| (Place::held(queues[index]) != Some(places[index]), queues[index].seniority());
        let name = |index: usize| places[index].queue_name;
        siblings.sort_unstable_by(|&a, &b| name(a).cmp(name(b)).then_with(|| rank(a).cmp(&rank(b))));
        siblings.dedup_by(|&mut loser, &mut holder| {
            let is_contested = name(loser) == name(holder);
            if is_contested {
                self.faults[loser] = Some(Fault::NameTaken { holder });
            }
            is_contested
        });
    }

    fn grow(&mut self, root: usize, children: &[Vec<usize>], queues: &[&Arc<Queue>]) -> Vec<usize> {
        let mut tree = vec![root];
        let mut level = 0..1;
        for depth in 1..=MAX_LEVELS {
            for position in level.clone() {
                let below = &children[tree[position]];
                if depth < MAX_LEVELS {
                    tree.extend(below);
                } else {
                    below.iter().for_each(|&child| self.faults[child] = Some(Fault::TooDeep));
                }
            }
            level = level.end..tree.len();
        }
        if tree.len() > MAX_QUEUES {
            self.drop_the_newest(&mut tree, queues);
        }
        tree
    }

    fn drop_the_newest(&mut self, tree: &mut Vec<usize>, queues: &[&Arc<Queue>]) {
        // A queue counts as no older than its parent, so that a parent outlasts its children.
        let mut created: HashMap<usize, jiff::Timestamp> = HashMap::default();
        for &index in tree.iter() {
            let parent = self.parents[index].and_then(|parent| created.get(&parent).copied());
            created.insert(index, queues[index].seniority().0.max(parent.unwrap_or(jiff::Timestamp::MIN)));
        }
        let mut oldest_first = tree.clone();
        oldest_first.sort_by_key(|index| created.get(index).copied());
        oldest_first[MAX_QUEUES..].iter().for_each(|&index| self.faults[index] = Some(Fault::TooMany));
        tree.retain(|&index| self.faults[index].is_none());
    }

    /// A queue that no root reached is in a loop, or below a queue with a fault.
    fn explain_the_unreached(&mut self) {
        let mut is_seen = vec![false; self.parents.len()];
        self.trees.iter().flatten().for_each(|&index| is_seen[index] = true);
        for start in 0..self.parents.len() {
            let mut trail = Vec::new();
            let mut top = start;
            while let (false, None, Some(parent)) = (is_seen[top], self.faults[top], self.parents[top]) {
                is_seen[top] = true;
                trail.push(top);
                top = parent;
            }
            if let Some(entry) = trail.iter().position(|&index| index == top) {
                trail.drain(entry..).for_each(|index| self.faults[index] = Some(Fault::Cycle));
            }
            let cause = if let Some(Fault::Below { cause }) = self.faults[top] { cause } else { top };
            trail.into_iter().for_each(|index| self.faults[index] = Some(Fault::Below { cause }));
        }
    }
}
