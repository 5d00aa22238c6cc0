//! Generated trees. Queue 0 is the root, and queue `i` is named `q<i>`.

use std::fmt::Write;

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    FanOutTen,
    OneParent,
    /// A chain of 63 parents, with all other queues at its end.
    SixtyFourLevels,
    OneLoop,
    ThirtyTwoPartitions,
    /// Fan-out ten, over three sub-clusters.
    EveryLeafLoaded,
}

pub fn name(index: usize) -> String {
    if index == 0 { "root".to_owned() } else { format!("q{index}") }
}

pub fn weight(index: usize) -> usize {
    index % 5 + 1
}

impl Shape {
    pub fn title(self) -> &'static str {
        match self {
            Self::FanOutTen => "fan-out 10",
            Self::OneParent => "one parent",
            Self::SixtyFourLevels => "64 levels",
            Self::OneLoop => "one loop",
            Self::ThirtyTwoPartitions => "32 partitions",
            Self::EveryLeafLoaded => "every leaf loaded",
        }
    }

    pub fn parent(self, index: usize, size: usize) -> Option<usize> {
        let above = index.checked_sub(1)?;
        Some(match self {
            Self::OneParent => 0,
            Self::SixtyFourLevels => above.min(62),
            Self::OneLoop => index % (size - 1) + 1,
            _ => above / 10,
        })
    }

    pub fn path(self, index: usize, size: usize) -> String {
        self.parent(index, size)
            .map_or_else(|| name(index), |parent| format!("{}.{}", self.path(parent, size), name(index)))
    }

    pub fn queue(self, index: usize, size: usize) -> Value {
        let spec = self.parent(index, size).map_or(
            json!({}),
            |parent| json!({"parent": name(parent), "capacity": format!("{}w", weight(index))}),
        );
        object("Queue", &name(index), spec)
    }

    /// Block YAML, as people write it.
    pub fn manifests(self, size: usize) -> String {
        let mut text = String::new();
        for index in 0..size {
            _ = writeln!(
                text,
                "---\napiVersion: apportion.dev/v1alpha1\nkind: Queue\nmetadata:\n  name: {}",
                name(index)
            );
            if let Some(parent) = self.parent(index, size) {
                _ = writeln!(text, "spec:\n  parent: {}\n  capacity: {}w", name(parent), weight(index));
            }
        }
        let mut main = sub_cluster(size * 10);
        if self == Self::ThirtyTwoPartitions {
            let pool = json!({"capacity": main["spec"]["capacity"]});
            (1..32).for_each(|index| main["spec"]["partitions"][format!("p{index}")] = pool.clone());
        }
        let sub_clusters =
            if self == Self::EveryLeafLoaded { loaded_sub_clusters(size, 3, 0) } else { vec![main] };
        sub_clusters.iter().for_each(|object| _ = writeln!(text, "---\n{object}"));
        text
    }

    /// The same tree as `capacity-scheduler.xml`.
    pub fn capacity_scheduler(self, size: usize) -> String {
        let mut children = vec![Vec::new(); size];
        (1..size).for_each(|index| children[self.parent(index, size).unwrap()].push(name(index)));
        let mut lines = crate::resource_manager::DOMINANT.to_owned();
        for (index, children) in children.iter().enumerate() {
            let path = self.path(index, size);
            if !children.is_empty() {
                _ = write!(lines, "\n{path}.queues={}", children.join(","));
            }
            if index > 0 {
                _ = write!(lines, "\n{path}.capacity={}w", weight(index));
            }
        }
        crate::resource_manager::capacity_scheduler(&lines)
    }
}

pub fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "apportion.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// With fan-out ten.
pub fn leaves(size: usize) -> std::ops::Range<usize> {
    (size + 8) / 10..size
}

pub fn sub_cluster(cpus: usize) -> Value {
    object(
        "SubCluster",
        "main",
        json!({"root": "root", "capacity": {"cpu": cpus, "memory": format!("{}Gi", cpus * 4)}}),
    )
}

/// Sub-clusters of different sizes, with three resources. Every leaf has load in up to three of them, drawn evenly,
/// so the small ones are short. Demand is about 1.3 times capacity.
pub fn loaded_sub_clusters(size: usize, count: usize, seed: u64) -> Vec<Value> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut load = vec![Vec::new(); count];
    for leaf in leaves(size) {
        let path = Shape::FanOutTen.path(leaf, size);
        let wanted = rng.usize(1..=3);
        for site in rng.choose_multiple(0..count, wanted) {
            let mut amounts = || json!({"cpu": rng.u8(1..14), "memory": format!("{}Gi", rng.u8(1..56)), "nvidia.com/gpu": rng.u8(..3)});
            load[site].push(json!({"queue": path, "used": amounts(), "pending": amounts()}));
        }
    }
    let sub_cluster = |(site, load): (usize, Vec<Value>)| {
        let cpus = size * (10 + 20 * site / (count - 1)) / count;
        let capacity = json!({"cpu": cpus, "memory": format!("{}Gi", cpus * 4), "nvidia.com/gpu": cpus / 7});
        object("SubCluster", &format!("s{site}"), json!({"root": "root", "capacity": capacity, "load": load}))
    };
    load.into_iter().enumerate().map(sub_cluster).collect()
}
