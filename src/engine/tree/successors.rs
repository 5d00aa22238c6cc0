//! A Queue is renamed by applying a new one with the same name in Kueue, and then deleting the old one. In between, the
//! new one must take no share, or its siblings' guarantees would fall and their work could be evicted.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};

use super::Place;
use crate::api::{Kind, MAX_LEVELS, Queue};

/// A new parent is attached as a leaf if it is applied before its children. It still counts as new for this long.
const TIME_TO_GET_CHILDREN: SignedDuration = SignedDuration::from_secs(60);

/// By position, each new Queue that asks for the name of an established one of its tree, and that one.
/// A leaf and a parent may share a name, as a ClusterQueue and a Cohort may.
pub fn find(queues: &[&Arc<Queue>], now: Timestamp) -> HashMap<usize, usize> {
    if queues.iter().all(|queue| queue.spec.settings.kueue.as_ref().is_none_or(|kueue| kueue.name.is_none()))
    {
        return HashMap::default();
    }
    let had_children: HashSet<&str> = queues.iter().filter_map(|queue| Place::held(queue)?.parent).collect();
    let has_children: HashSet<&str> =
        queues.iter().filter_map(|queue| queue.spec.parent.as_deref()).collect();
    let was_parent = |queue: &Queue| queue.spec.auto_create.is_some() || had_children.contains(queue.name());
    let is_parent = |queue: &Queue| was_parent(queue) || has_children.contains(queue.name());
    let is_new = |queue: &Queue| {
        let is_young = now.duration_since(queue.seniority().0) < TIME_TO_GET_CHILDREN;
        Place::held(queue).is_none() || (is_young && is_parent(queue) && !was_parent(queue))
    };
    let by_name: HashMap<&str, &Queue> = queues.iter().map(|queue| (queue.name(), queue.as_ref())).collect();
    let key = |index: usize| {
        let queue: &Queue = queues[index];
        let lineage =
            std::iter::successors(Some(queue), |it| by_name.get(it.spec.parent.as_deref()?).copied());
        let root = lineage
            .take(MAX_LEVELS)
            .find_map(|it| Place::held(it).and(it.status.as_ref()?.root.as_deref()))?;
        Some((root, queue.kueue_name(), is_parent(queue)))
    };
    let (new, established): (Vec<usize>, Vec<usize>) =
        (0..queues.len()).partition(|&index| is_new(queues[index]));
    if new.is_empty() {
        return HashMap::default();
    }
    let holders: HashMap<_, usize> =
        established.into_iter().filter_map(|index| Some((key(index)?, index))).collect();
    new.into_iter().filter_map(|index| Some((index, *holders.get(&key(index)?)?))).collect()
}
