//! Attaches declared queues to their parents, and says why the rest are in no tree.

mod faults;
mod links;
mod successors;

use std::sync::Arc;

use faults::{Explainer, Fault};
use foldhash::HashMap;
use jiff::Timestamp;
use links::Links;

use super::size::QueueLimits;
use super::{DetachedQueue, Finding, Node};
use crate::api::{Kind, Queue, last_segment};

/// Each round returns edited queues to their old places, which can displace other edited queues.
const MAX_ROUNDS: usize = 16;

pub struct Forest {
    /// Ordered by the root's name. Each is laid out as [`Tree::nodes`](super::Tree::nodes).
    pub trees: Vec<Vec<Node>>,
    pub detached: Vec<DetachedQueue>,
}

/// Where a queue hangs: under which object, and by which name.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place<'a> {
    parent: Option<&'a str>,
    queue_name: &'a str,
}

impl<'a> Place<'a> {
    fn wanted(queue: &'a Queue) -> Self {
        Self { parent: queue.spec.parent.as_deref(), queue_name: queue.queue_name() }
    }

    /// Where its status says that it is attached.
    fn held(queue: &'a Queue) -> Option<Self> {
        let status = queue.status.as_ref()?;
        let is_attached = status.parent.is_some() || status.root.as_deref() == Some(queue.name());
        let queue_name = last_segment(status.path.as_deref()?);
        is_attached.then_some(Self { parent: status.parent.as_deref(), queue_name })
    }
}

pub fn attach(queues: &[&Arc<Queue>], limits: &QueueLimits, now: Timestamp) -> Forest {
    let successors = successors::find(queues, now);
    let mut places: Vec<Place<'_>> = queues.iter().map(|queue| Place::wanted(queue)).collect();
    let mut links = Links::new(queues, &places, &successors, limits);
    // Why a queue is not where its spec says.
    let mut findings: HashMap<usize, Finding> = HashMap::default();
    for _ in 0..MAX_ROUNDS {
        let returning = returning(queues, &places, &links);
        if returning.is_empty() {
            break;
        }
        let explainer = Explainer::new(queues, &places, &links);
        let in_loop = (0..queues.len()).filter(|&index| matches!(links.faults[index], Some(Fault::Cycle)));
        for index in in_loop.chain(returning.iter().map(|(index, _)| *index)) {
            let first = findings.remove(&index).or_else(|| explainer.finding(index));
            findings.extend(first.map(|finding| (index, finding)));
        }
        for (index, held) in returning {
            places[index] = held;
        }
        links = Links::new(queues, &places, &successors, limits);
    }

    let explainer = Explainer::new(queues, &places, &links);
    let detached = (0..queues.len()).filter(|&index| links.faults[index].is_some()).filter_map(|index| {
        let finding = findings.remove(&index).or_else(|| explainer.finding(index))?;
        // Causes come first, so that they are not lost among all the queues below them.
        let is_below = matches!(links.faults[index], Some(Fault::Below { .. }));
        Some(((is_below, SortKey::new(queues[index].name())), DetachedQueue::new(queues[index], finding)))
    });
    let mut detached: Vec<_> = detached.collect();
    detached.sort_unstable_by_key(|(rank, _)| *rank);
    let detached = detached.into_iter().map(|(_, detached)| detached).collect();

    let mut waiting_for: HashMap<usize, &Arc<Queue>> = HashMap::default();
    for (fault, queue) in links.faults.iter().zip(queues) {
        if let Some(Fault::KueueNameTaken { holder }) = fault {
            waiting_for.insert(*holder, queue);
        }
    }
    let lay_out = |tree: &Vec<usize>| {
        let mut nodes: Vec<Node> = Vec::with_capacity(tree.len());
        let (mut parent, mut first_child) = (0, 1);
        for &index in tree {
            // Children stand in the order of their parents.
            while links.parents[index].is_some_and(|wanted| tree[parent] != wanted) {
                parent += 1;
            }
            let parent = links.parents[index].map(|_| parent);
            let mut node = Node::new(Arc::clone(queues[index]), places[index].queue_name, parent, &nodes);
            node.children = first_child..first_child + links.attached_children[index];
            first_child = node.children.end;
            node.findings.extend(findings.remove(&index).map(|finding| staying(finding, queues[index])));
            node.successor = waiting_for.get(&index).map(|&queue| Arc::clone(queue));
            nodes.push(node);
        }
        nodes
    };
    Forest { trees: links.trees.iter().map(lay_out).collect(), detached }
}

fn staying(mut finding: Finding, queue: &Queue) -> Finding {
    if let Some(path) = queue.stored_path() {
        finding.message += &format!(" Until then this queue stays at {path}.");
    }
    finding
}

/// Orders as its text does. Most comparisons end at the head, without a visit to the text, which lies far off in memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey<'a> {
    head: u64,
    text: &'a str,
}

impl<'a> SortKey<'a> {
    fn new(text: &'a str) -> Self {
        let head = std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0));
        Self { head: u64::from_be_bytes(head), text }
    }
}

/// Queues that an edit has detached, each with the place where it last was. Those with a fault of their own
/// go first, as their return may fix the queues below them.
fn returning<'a>(queues: &[&'a Arc<Queue>], places: &[Place<'a>], links: &Links) -> Vec<(usize, Place<'a>)> {
    let (below, at_fault): (Vec<_>, Vec<_>) = (0..queues.len())
        .filter(|&index| !matches!(links.faults[index], None | Some(Fault::Unreadable)))
        .filter_map(|index| Some((index, Place::held(queues[index]).filter(|held| *held != places[index])?)))
        .partition(|(index, _)| matches!(links.faults[*index], Some(Fault::Below { .. })));
    if at_fault.is_empty() { below } else { at_fault }
}
