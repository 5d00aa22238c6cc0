//! A rise in capacity counts at once, and a drop only when it has lasted: Kueue may evict on a drop.
//!
//! What counts is the most that each partition had during the last `shrinkAfter`. So a node that flaps changes
//! nothing, and one that replaces another is not counted beside it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::nodes::Census;
use crate::api::SubCluster;
use crate::engine::{Capacity, Identity, NodeCapacity, observed_before};

#[derive(Default)]
pub struct Damper {
    last: Option<Census>,
    /// Earlier censuses, each with the time at which it was first seen to have ended.
    earlier: Vec<(Census, Instant)>,
}

impl Damper {
    pub fn follow(&mut self, object: &SubCluster, census: Census, delay: Duration, now: Instant) -> Capacity {
        let last = self
            .last
            .take()
            .unwrap_or_else(|| Census { capacity: stored(object), nodes: Arc::clone(&census.nodes) });
        let has_changed = !Arc::ptr_eq(&last.nodes, &census.nodes);
        if last.capacity != census.capacity {
            self.earlier.push((last, now));
        }
        self.earlier.retain(|(_, ended)| now.duration_since(*ended) < delay);
        if has_changed {
            for (earlier, _) in &mut self.earlier {
                forget_moved(earlier, &census);
            }
        }
        let mut counted = census.capacity.clone();
        for (partition, total) in &mut counted {
            for earlier in self.earlier.iter().filter_map(|(earlier, _)| earlier.capacity.get(partition)) {
                total.raise(earlier);
            }
        }
        self.last = Some(census);
        counted
    }

    /// Each node with the most that it had, so that a drop is delayed also where only some of the nodes count.
    pub fn identity(&self) -> Identity {
        let censuses = self.last.iter().chain(self.earlier.iter().map(|(earlier, _)| earlier));
        let mut nodes = BTreeMap::new();
        for node in censuses.flat_map(|census| census.nodes.values()) {
            let new = || NodeCapacity { partition: node.partition.clone(), capacity: node.capacity.clone() };
            nodes.entry(node.uid.clone()).or_insert_with(new).capacity.raise(&node.capacity);
        }
        Identity::Nodes(nodes)
    }
}

/// A node that went to another partition would count in both, so what it gave to the earlier one is taken out.
fn forget_moved(earlier: &mut Census, present: &Census) {
    for (name, node) in Arc::clone(&earlier.nodes).iter() {
        if present.nodes.get(name).is_some_and(|moved| moved.partition != node.partition) {
            Arc::make_mut(&mut earlier.nodes).remove(name);
            if let Some(total) = earlier.capacity.get_mut(node.partition.as_str()) {
                total.subtract(&node.capacity);
            }
        }
    }
}

/// What the nodes had before a restart, as far as the status tells. A new spec is followed at once.
fn stored(object: &SubCluster) -> Capacity {
    let is_current =
        object.status.as_ref().is_some_and(|it| it.observed_generation == object.metadata.generation);
    if is_current { observed_before(object) } else { Capacity::new() }
}

#[cfg(test)]
mod tests {
    use super::super::nodes::Node;
    use super::*;
    use crate::units::{ResourceName, Resources};

    /// Each step is a time in seconds, and nodes of 10 CPUs as `name:partition`, with `!` in front if
    /// cordoned. Returns the CPUs of `default`.
    fn follow(object: &str, steps: &[(u64, &str)]) -> Vec<u64> {
        let object: SubCluster = serde_saphyr::from_str(object).unwrap();
        let (mut damper, start) = (Damper::default(), Instant::now());
        let step = |&(seconds, nodes): &(u64, &str)| {
            let mut census = Census {
                capacity: [("default".to_owned(), Resources::default())].into(),
                ..Census::default()
            };
            for (name, partition) in
                nodes.split(' ').map(|node| node.split_once(':').unwrap_or((node, "default")))
            {
                let (name, cpus) = name.strip_prefix('!').map_or((name, "cpu=10"), |name| (name, "cpu=0"));
                let node = Node {
                    uid: name.into(),
                    partition: partition.into(),
                    fallbacks: Vec::new(),
                    capacity: cpus.parse().unwrap(),
                };
                census.capacity.entry(partition.to_owned()).or_default().add(&node.capacity);
                Arc::make_mut(&mut census.nodes).insert(name.to_owned(), Arc::new(node));
            }
            let now = start + Duration::from_secs(seconds);
            damper.follow(&object, census, Duration::from_secs(60), now)["default"].get(&ResourceName::CPU)
                / 1000
        };
        steps.iter().map(step).collect()
    }

    const NEW: &str = "{metadata: {}, spec: {root: root}}";

    #[test]
    fn a_rise_counts_at_once_and_a_drop_when_it_has_lasted() {
        assert_eq!(
            follow(NEW, &[(0, "a"), (1, "a b"), (500, "a"), (559, "a"), (560, "a")]),
            [10, 20, 20, 20, 10]
        );
    }

    #[test]
    fn a_flapping_node_changes_nothing() {
        assert_eq!(follow(NEW, &[(0, "a b"), (50, "a"), (100, "a b"), (150, "a"), (200, "a b")]), [20; 5]);
    }

    #[test]
    fn no_node_counts_twice() {
        assert_eq!(follow(NEW, &[(0, "a b"), (1, "a"), (2, "a c")]), [20; 3]);
        assert_eq!(follow(NEW, &[(0, "a b"), (1, "a b:gpu")]), [20, 10]);
    }

    #[test]
    fn a_moved_node_takes_along_what_it_gave_and_no_more() {
        let cordoned = [(0, "a b"), (1, "a !b"), (2, "a !b:gpu"), (3, "a b:gpu"), (4, "a")];
        assert_eq!(follow(NEW, &cordoned), [20, 20, 10, 10, 10]);
        assert_eq!(follow(NEW, &[(0, "a b"), (1, "a"), (2, "a b:gpu")]), [20, 20, 10]);
        assert_eq!(follow(NEW, &[(0, "a b"), (1, "a c"), (2, "a b"), (3, "a b:gpu")]), [20, 20, 20, 10]);
        assert_eq!(follow(NEW, &[(0, "a b"), (1, "a"), (2, "a c"), (3, "a c:gpu")]), [20; 4]);
    }

    #[test]
    fn a_restart_does_not_hurry_a_drop() {
        for (reserved, left) in [("0", 20), ("5", 15), ("10%", 18)] {
            let object = format!(
                "{{metadata: {{generation: 1}}, spec: {{root: root, reserved: {{cpu: '{reserved}'}}}}, \
                 status: {{observedGeneration: 1, partitions: {{default: {{capacity: {{cpu: {left}}}}}}}}}}}"
            );
            assert_eq!(follow(&object, &[(0, "a"), (60, "a")]), [20, 10]);
        }
    }
}
