//! A rise in capacity counts at once, and a drop only when it has lasted: Kueue may evict on a drop.
//!
//! What counts is the most that each partition had during the last `shrinkAfter`. So a node that flaps changes
//! nothing, and one that replaces another is not counted beside it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::amounts::raise;
use super::nodes::Census;
use crate::api::{PartitionSpec, SubCluster};
use crate::units::{Bound, MAX_AMOUNT, ResourceName, Resources};

type Capacity = BTreeMap<String, Resources>;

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
            self.earlier.iter_mut().for_each(|(earlier, _)| forget_moved(earlier, &census));
        }
        let mut counted = census.capacity.clone();
        for (partition, total) in &mut counted {
            self.earlier
                .iter()
                .filter_map(|(earlier, _)| earlier.capacity.get(partition))
                .for_each(|earlier| raise(total, earlier));
        }
        self.last = Some(census);
        counted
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
    let status =
        object.status.as_ref().filter(|status| status.observed_generation == object.metadata.generation);
    let recall = |(partition, pool): (&str, &PartitionSpec)| {
        let counted = status?.partitions.get(partition)?.capacity.iter();
        let observed = counted
            .filter(|(name, amount)| pool.was_observed(name, *amount))
            .map(|(name, amount)| (name.clone(), before_reserving(pool, name, amount)));
        Some((partition.to_owned(), observed.collect()))
    };
    object.spec.partition_specs().filter_map(recall).collect()
}

/// The least capacity of which `reserved` leaves this much.
fn before_reserving(pool: &PartitionSpec, resource: &ResourceName, left: u64) -> u64 {
    match pool.reserved.get(resource) {
        None => left,
        Some(Bound::Amount(quantity)) => left.saturating_add(quantity.amount(resource.unit())),
        Some(Bound::Percent(percent)) => {
            let whole = u128::from(crate::units::Percent::SCALE);
            let kept = whole.saturating_sub(percent.millionths().into()).max(1);
            (u128::from(left) * whole).div_ceil(kept).min(MAX_AMOUNT.into()) as u64
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::nodes::Node;
    use super::*;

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
                let node = Node { partition: partition.into(), capacity: cpus.parse().unwrap() };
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
