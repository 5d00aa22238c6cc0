//! Which of a queue's settings applies to one resource in one partition.

use crate::api::{DEFAULT_PARTITION, ResourceShares, Settings, Shares};
use crate::units::{Bound, Percent, ResourceName, Share, Weight};

/// Where a value is set, from the most specific, which wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    PartitionResource,
    Partition,
    Resource,
    Top,
    Default,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Setting<T> {
    pub value: T,
    pub level: Level,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Resolved {
    pub capacity: Setting<Share>,
    pub min: Setting<Bound>,
    pub max: Setting<Bound>,
    pub lending: Setting<Bound>,
}

impl Level {
    /// The path of a field at this level, from the top of a spec or template.
    pub fn field(self, name: &str, partition: &str, resource: &ResourceName) -> String {
        match self {
            Self::PartitionResource => format!("partitions.{partition}.resources.{resource}.{name}"),
            Self::Partition => format!("partitions.{partition}.{name}"),
            Self::Resource => format!("resources.{resource}.{name}"),
            Self::Top | Self::Default => name.to_owned(),
        }
    }

    pub fn names_resource(self) -> bool {
        matches!(self, Self::PartitionResource | Self::Resource)
    }
}

impl Resolved {
    const DEFAULT: Self = Self {
        capacity: Setting { value: Share::Weight(Weight::ONE), level: Level::Default },
        min: Setting { value: Bound::Percent(Percent::ZERO), level: Level::Default },
        max: Setting { value: Bound::Percent(Percent::ALL), level: Level::Default },
        lending: Setting { value: Bound::Percent(Percent::ALL), level: Level::Default },
    };

    /// With no resource, the settings for one that the queue does not name.
    pub fn new(settings: &Settings, partition: &str, resource: Option<&ResourceName>) -> Self {
        let of_resource = |shares: &Shares| shares.resources.get(resource?).copied();
        let mut resolved = Self::DEFAULT;
        resolved.overlay_general(&settings.shares, Level::Top);
        if let Some(shares) = of_resource(&settings.shares) {
            let shares = if partition == DEFAULT_PARTITION { shares } else { without_amounts(shares) };
            resolved.overlay(&shares, Level::Resource);
        }
        if let Some(in_partition) = settings.partitions.get(partition) {
            resolved.overlay_general(in_partition, Level::Partition);
            resolved.overlay(&of_resource(in_partition).unwrap_or_default(), Level::PartitionResource);
        }
        resolved
    }

    fn overlay_general(&mut self, shares: &Shares, level: Level) {
        self.capacity.set(shares.capacity, level);
        self.min.set(shares.min_capacity.map(Bound::Percent), level);
        self.max.set(shares.max_capacity.map(Bound::Percent), level);
        self.lending.set(shares.lending_limit.map(Bound::Percent), level);
    }

    fn overlay(&mut self, shares: &ResourceShares, level: Level) {
        self.capacity.set(shares.capacity, level);
        self.min.set(shares.min_capacity, level);
        self.max.set(shares.max_capacity, level);
        self.lending.set(shares.lending_limit, level);
    }
}

impl<T> Setting<T> {
    fn set(&mut self, value: Option<T>, level: Level) {
        if let Some(value) = value {
            *self = Self { value, level };
        }
    }
}

fn without_amounts(shares: ResourceShares) -> ResourceShares {
    let is_relative = |bound: &Bound| matches!(bound, Bound::Percent(_));
    ResourceShares {
        capacity: shares.capacity.filter(|share| !matches!(share, Share::Amount(_))),
        min_capacity: shares.min_capacity.filter(is_relative),
        max_capacity: shares.max_capacity.filter(is_relative),
        lending_limit: shares.lending_limit.filter(is_relative),
    }
}
