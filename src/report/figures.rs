//! Figures as people read them.

use std::fmt;

use serde::{Serialize, Serializer};
use smol_str::ToSmolStr;

use super::document::{Text, Tone};
use crate::engine::{NodeId, Partition, Tree};
use crate::units::{Percent, ResourceName, Unit};

/// The partition's resources with their numbers, in the order in which they are shown.
pub fn resources(partition: &Partition) -> Vec<(usize, &ResourceName)> {
    let mut resources: Vec<_> = partition.resources.iter().enumerate().collect();
    resources.sort_by_key(|(_, name)| name.rank());
    resources
}

/// To two decimals, unless that would make it 0.
pub fn percent(percent: Percent) -> String {
    match percent.millionths() {
        ..100 => percent.to_string(),
        millionths => Percent::from_millionths((millionths + 50) / 100 * 100).to_string(),
    }
}

/// What a figure counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure<'a> {
    Resource(&'a ResourceName),
    /// Millionths of the partition, which is all that a tree without capacity has.
    Share,
}

impl<'a> Measure<'a> {
    /// All that are shown of a partition.
    pub fn all(tree: &Tree, partition: &'a Partition) -> Vec<Self> {
        if !tree.has_capacity() {
            return vec![Self::Share];
        }
        resources(partition).into_iter().map(|(_, name)| Self::Resource(name)).collect()
    }

    pub fn resource(self) -> Option<&'a ResourceName> {
        if let Self::Resource(name) = self { Some(name) } else { None }
    }

    pub fn name(self) -> &'a str {
        self.resource().map_or("share", ResourceName::as_str)
    }

    /// A queue's guarantee and max.
    pub fn read(self, partition: &Partition, id: NodeId) -> (u64, u64) {
        let millionths = |percent: Percent| percent.millionths().into();
        match self.resource().map(|name| partition.resource(name)) {
            Some(Some(resource)) => (partition.guaranteed.get(id, resource), partition.max.get(id, resource)),
            Some(None) => (0, 0),
            None => {
                (millionths(partition.absolute_capacity(id)), millionths(partition.absolute_max_capacity(id)))
            }
        }
    }

    pub fn figure(self, amount: u64) -> Figure {
        Figure { unit: self.resource().map(ResourceName::unit), amount }
    }
}

/// It is displayed rounded, as in every table, and serialized exactly, as in a status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Figure {
    /// Without one it is a share.
    unit: Option<Unit>,
    pub amount: u64,
}

impl Figure {
    fn exact(self) -> String {
        self.unit
            .map_or_else(|| Percent::display_sum(self.amount), |unit| unit.quantity(self.amount).to_string())
    }

    /// The rounded figure, and the exact one too if that is another number.
    pub fn in_full(self) -> String {
        let rounded = self.to_string();
        let is_exact = match self.unit {
            Some(unit) => rounded.parse() == Ok(unit.quantity(self.amount)),
            None => rounded == self.exact(),
        };
        if is_exact { rounded } else { format!("{rounded} (exactly {})", self.exact()) }
    }

    /// The distance to another figure of the same measure.
    pub fn distance(self, other: Self) -> Self {
        Self { amount: self.amount.abs_diff(other.amount), ..self }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit {
            Some(unit) => unit.rounded(self.amount).fmt(formatter),
            None => formatter.write_str(&percent(Percent::from_millionths(self.amount as u32))),
        }
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.exact())
    }
}

impl From<Figure> for Text {
    fn from(figure: Figure) -> Self {
        if figure.amount == 0 { Tone::Faint } else { Tone::Plain }.text(figure.to_smolstr())
    }
}
