//! Attaches declared queues to their parents, and says why the rest are in no tree.

mod faults;
mod links;

use std::sync::Arc;

pub use faults::nearest;
use faults::{Explainer, Fault};
use links::Links;

use super::{Detached, Finding};
use crate::api::{Kind, Queue, last_segment};

/// Each round returns edited queues to their old places, which can displace other edited queues.
const MAX_ROUNDS: usize = 16;

pub struct Forest<'a> {
    /// Ordered by the root's name. Each is breadth first, with siblings in order of queue name.
    pub trees: Vec<Vec<Attached<'a>>>,
    pub detached: Vec<Detached<Queue>>,
}

pub struct Attached<'a> {
    pub object: &'a Arc<Queue>,
    pub queue_name: &'a str,
    /// A position in the same tree.
    pub parent: Option<usize>,
    /// Why it is not where its spec says.
    pub finding: Option<Finding>,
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

pub fn attach<'a>(queues: &[&'a Arc<Queue>]) -> Forest<'a> {
    let by_name = queues.iter().enumerate().map(|(index, queue)| (queue.name(), index)).collect();
    let mut places: Vec<Place<'a>> = queues.iter().map(|queue| Place::wanted(queue)).collect();
    let mut links = Links::new(queues, &by_name, &places);
    let mut findings: Vec<Option<Finding>> = vec![None; queues.len()];
    for _ in 0..MAX_ROUNDS {
        let returning = returning(queues, &places, &links);
        if returning.is_empty() {
            break;
        }
        let explainer = Explainer::new(queues, &places, &links);
        let in_loop = (0..queues.len()).filter(|&index| matches!(links.faults[index], Some(Fault::Cycle)));
        for index in in_loop.chain(returning.iter().map(|(index, _)| *index)) {
            findings[index] = findings[index].take().or_else(|| explainer.finding(index));
        }
        for (index, held) in returning {
            places[index] = held;
        }
        links = Links::new(queues, &by_name, &places);
    }

    let explainer = Explainer::new(queues, &places, &links);
    let mut detached: Vec<_> = (0..queues.len())
        .filter(|&index| links.faults[index].is_some())
        .filter_map(|index| {
            let finding = findings[index].take().or_else(|| explainer.finding(index))?;
            Some(Detached { object: Arc::clone(queues[index]), finding })
        })
        .collect();
    detached.sort_by(|a, b| a.object.name().cmp(b.object.name()));

    let mut positions = vec![0; queues.len()];
    let mut to_attached = |(position, &index): (usize, &usize)| {
        positions[index] = position;
        let mut finding = findings[index].take();
        if let (Some(finding), Some(path)) = (&mut finding, queues[index].stored_path()) {
            finding.message += &format!(" Until then this queue stays at {path}.");
        }
        Attached {
            object: queues[index],
            queue_name: places[index].queue_name,
            parent: links.parents[index].map(|parent| positions[parent]),
            finding,
        }
    };
    let trees =
        links.trees.iter().map(|tree| tree.iter().enumerate().map(&mut to_attached).collect()).collect();
    Forest { trees, detached }
}

/// Queues that an edit has detached, each with the place where it last was. Those with a fault of their own
/// go first, as their return may mend the queues below them.
fn returning<'a>(queues: &[&'a Arc<Queue>], places: &[Place<'a>], links: &Links) -> Vec<(usize, Place<'a>)> {
    let (below, at_fault): (Vec<_>, Vec<_>) = (0..queues.len())
        .filter(|&index| !matches!(links.faults[index], None | Some(Fault::Unreadable)))
        .filter_map(|index| Some((index, Place::held(queues[index]).filter(|held| *held != places[index])?)))
        .partition(|(index, _)| matches!(links.faults[*index], Some(Fault::Below { .. })));
    if at_fault.is_empty() { below } else { at_fault }
}
