//! The values of `capacity` and `maximum-capacity`.

use std::collections::BTreeMap;

use crate::formats::yarn::numbers;
use crate::units::{Bound, Percent, ResourceName, Share};

pub const NOTHING: Share = Share::Percent(Percent::ZERO);
pub const EVERYTHING: Bound = Bound::Percent(Percent::ALL);

/// A value for some resources, and one for all others.
#[derive(Debug, Clone, PartialEq)]
pub struct PerResource<T> {
    pub named: BTreeMap<ResourceName, T>,
    pub rest: T,
}

impl<T: Copy + PartialEq> PerResource<T> {
    pub fn all(rest: T) -> Self {
        Self { named: BTreeMap::new(), rest }
    }

    pub fn get(&self, resource: &ResourceName) -> T {
        self.named.get(resource).copied().unwrap_or(self.rest)
    }

    pub fn uniform(&self) -> Option<T> {
        self.named.is_empty().then_some(self.rest)
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.named.values().copied().chain([self.rest])
    }
}

/// What a queue asks of its parent in one partition.
#[derive(Debug, Clone, PartialEq)]
pub struct Capacities {
    pub capacity: PerResource<Share>,
    pub max: PerResource<Bound>,
}

impl Capacities {
    pub fn is_absolute(&self) -> bool {
        self.capacity.values().any(|share| matches!(share, Share::Amount(_)))
    }

    /// Whether it is the same for every resource.
    pub fn is_uniform(&self) -> bool {
        self.capacity.uniform().is_some() && self.max.uniform().is_some()
    }

    pub fn is_zero(&self) -> bool {
        self.capacity.values().all(Share::is_zero)
    }
}

/// What a family claims of one resource.
#[derive(Default)]
pub struct Sums {
    pub amount: u64,
    pub millionths: u64,
    pub weight: f64,
}

impl Sums {
    pub fn new<'a>(claims: impl Iterator<Item = &'a Capacities>, resource: &ResourceName) -> Self {
        let mut sums = Self::default();
        for claim in claims {
            match claim.capacity.get(resource) {
                Share::Amount(amount) => {
                    sums.amount = sums.amount.saturating_add(amount.amount(resource.unit()))
                }
                Share::Percent(percent) => sums.millionths += u64::from(percent.millionths()),
                Share::Weight(weight) => sums.weight += numbers::weight_number(weight),
            }
        }
        sums
    }
}

/// A value as it is written.
#[derive(Debug, Clone, PartialEq)]
pub enum Written {
    /// A percentage, not yet known to be in range.
    Number(f64),
    Weight(f64),
    Vector(BTreeMap<ResourceName, Share>),
}

impl Written {
    /// The error says what was expected.
    pub fn parse(text: &str) -> Result<Self, String> {
        if let Some(inside) = text.trim().strip_prefix('[') {
            let inside = inside.strip_suffix(']').ok_or("it needs a closing ]")?;
            return super::list(inside).map(entry).collect::<Result<_, _>>().map(Self::Vector);
        }
        let number = match text.trim().strip_suffix('w') {
            Some(weight) => numbers::float(weight).map(Self::Weight),
            None => numbers::float(text.trim().trim_end_matches('%')).map(Self::Number),
        };
        number.ok_or_else(|| {
            "it must be a percentage such as 40, a weight such as 2w, or [memory=4096,vcores=4]".into()
        })
    }
}

/// Whether both values are vectors, and the first has more of some resource.
pub fn exceeds(value: &str, limit: &str) -> bool {
    let (Ok(Written::Vector(value)), Ok(Written::Vector(limit))) =
        (Written::parse(value), Written::parse(limit))
    else {
        return false;
    };
    value.iter().any(|(resource, own)| match (own, limit.get(resource)) {
        (Share::Amount(own), Some(Share::Amount(limit))) => {
            own.amount(resource.unit()) > limit.amount(resource.unit())
        }
        _ => false,
    })
}

fn entry(text: &str) -> Result<(ResourceName, Share), String> {
    let refuse = || format!("{text:?} must be like memory=4096, memory=4Gi, vcores=50% or vcores=2w");
    let (name, value) = text.split_once('=').ok_or_else(refuse)?;
    let resource = numbers::resource_name(name.trim());
    let value = value.trim();
    let (number, suffix) =
        value.split_at(value.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(value.len()));
    let number = numbers::float(number).ok_or_else(refuse)?;
    let share = match suffix.trim() {
        "%" => (number <= 100.0).then(|| Share::Percent(numbers::percent(number / 100.0))),
        "w" => numbers::weight(number).map(Share::Weight),
        "" => numbers::quantity(&resource, number).map(Share::Amount),
        unit => mebibytes(unit)
            .and_then(|factor| numbers::quantity(&resource, number * factor))
            .map(Share::Amount),
    };
    Ok((resource, share.ok_or_else(refuse)?))
}

fn mebibytes(unit: &str) -> Option<f64> {
    let power =
        |units: [&str; 5]| units.iter().position(|other| *other == unit).map(|index| index as i32 + 1);
    let binary = power(["Ki", "Mi", "Gi", "Ti", "Pi"]).map(|power| 1024f64.powi(power));
    let bytes = binary.or_else(|| power(["k", "M", "G", "T", "P"]).map(|power| 1000f64.powi(power)))?;
    Some(bytes / f64::from(1 << 20))
}

/// `[memory=4096,vcores=4]`
pub fn vector<'a>(entries: impl IntoIterator<Item = (&'a ResourceName, String)>) -> String {
    let entries: Vec<String> = entries
        .into_iter()
        .map(|(resource, value)| format!("{}={value}", numbers::yarn_name(resource)))
        .collect();
    format!("[{}]", entries.join(","))
}
