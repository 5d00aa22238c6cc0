//! The part of a plan that a report shows.

use crate::engine::{Finding, NodeId, Plan, ROOT, Tree};

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub plan: &'a Plan,
    /// One queue with its subtree. Without it, every tree, and the objects that are in none.
    pub top: Option<(&'a Tree, NodeId)>,
    /// How many levels below the top are shown.
    pub depth: Option<usize>,
}

/// A queue that is shown.
#[derive(Clone, Copy)]
pub struct Entry {
    pub id: NodeId,
    /// Levels below the top.
    pub level: usize,
    /// Whether the depth hides children of it.
    pub is_folded: bool,
}

impl<'a> Scope<'a> {
    pub fn whole(plan: &'a Plan) -> Self {
        Self { plan, top: None, depth: None }
    }

    /// Each tree that is shown, with its queues depth first.
    pub fn trees(self) -> impl Iterator<Item = (&'a Tree, Vec<Entry>)> {
        let roots = self.plan.trees.iter().filter(move |_| self.top.is_none()).map(|tree| (tree, ROOT));
        roots.chain(self.top).map(move |(tree, top)| {
            let (mut entries, mut stack) = (Vec::new(), vec![(top, 0)]);
            while let Some((id, level)) = stack.pop() {
                let children = tree.nodes[id].children.clone();
                let is_folded = self.depth == Some(level) && !children.is_empty();
                if !is_folded {
                    stack.extend(children.rev().map(|child| (child, level + 1)));
                }
                entries.push(Entry { id, level, is_folded });
            }
            (tree, entries)
        })
    }

    /// The kind, name and finding of each object that is in no tree.
    pub fn detached(self) -> impl Iterator<Item = (&'static str, &'a str, &'a Finding)> {
        self.plan.detached_findings().filter(move |_| self.top.is_none())
    }
}
