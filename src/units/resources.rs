//! Resource names, and vectors of amounts.

use std::fmt;
use std::str::FromStr;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smol_str::SmolStr;

use super::{MAX_AMOUNT, ParseError, Quantity, Unit};

/// A Kubernetes resource name, such as `cpu` or `nvidia.com/gpu`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ResourceName(SmolStr);

impl ResourceName {
    pub const CPU: Self = Self(SmolStr::new_inline("cpu"));
    pub const MEMORY: Self = Self(SmolStr::new_inline("memory"));
    pub const PODS: Self = Self(SmolStr::new_inline("pods"));

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a device plugin or an administrator advertises it, as `nvidia.com/gpu`.
    pub fn is_extended(&self) -> bool {
        let domain = self.as_str().split_once('/').map(|(domain, _)| domain);
        domain.is_some_and(|domain| domain != "kubernetes.io" && !domain.ends_with(".kubernetes.io"))
    }

    pub fn unit(&self) -> Unit {
        match self.as_str() {
            "cpu" => Unit::Millicore,
            "memory" | "storage" | "ephemeral-storage" => Unit::Mebibyte,
            name if name.starts_with("hugepages-") => Unit::Mebibyte,
            _ => Unit::Whole,
        }
    }

    /// The name without its domain: `gpu` for `nvidia.com/gpu`.
    pub fn short(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Orders cpu and memory before the other resources.
    pub fn rank(&self) -> (bool, bool) {
        (*self != Self::CPU, *self != Self::MEMORY)
    }

    /// An exact amount for a message: `1500m cpu`, `16Gi memory`.
    pub fn describe(&self, amount: u64) -> String {
        format!("{} {self}", self.unit().quantity(amount))
    }
}

impl From<&str> for ResourceName {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for ResourceName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// An amount of each of several resources, ordered by name. A resource that is absent counts as 0.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Resources(Vec<(ResourceName, u64)>);

impl Resources {
    /// From names that are in order already, and each there once.
    pub fn of_sorted(names: &[ResourceName], amount: impl Fn(usize) -> u64) -> Self {
        #[cfg(test)]
        assert!(names.is_sorted_by(|a, b| a < b));
        Self(names.iter().enumerate().map(|(index, name)| (name.clone(), amount(index))).collect())
    }

    pub fn get(&self, name: &ResourceName) -> u64 {
        self.find(name).unwrap_or(0)
    }

    pub fn find(&self, name: &ResourceName) -> Option<u64> {
        self.0.iter().find(|(other, _)| other == name).map(|(_, amount)| *amount)
    }

    pub fn set(&mut self, name: &ResourceName, amount: u64) {
        *self.entry(name) = amount;
    }

    /// Saturates at the largest `u64`.
    pub fn add(&mut self, other: &Self) {
        for (name, amount) in other.iter() {
            let sum = self.entry(name);
            *sum = sum.saturating_add(amount);
        }
    }

    /// Stops at 0.
    pub fn subtract(&mut self, other: &Self) {
        for (name, amount) in &mut self.0 {
            *amount = amount.saturating_sub(other.get(name));
        }
    }

    /// Raises each amount to the other's.
    pub fn raise(&mut self, floor: &Self) {
        for (name, amount) in floor.iter() {
            self.set(name, amount.max(self.get(name)));
        }
    }

    /// Whether it has more of any resource.
    pub fn exceeds(&self, other: &Self) -> bool {
        self.iter().any(|(name, amount)| amount > other.get(name))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&ResourceName, u64)> {
        self.0.iter().map(|(name, amount)| (name, *amount))
    }

    pub fn names(&self) -> impl Iterator<Item = &ResourceName> {
        self.0.iter().map(|(name, _)| name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_zero(&self) -> bool {
        self.0.iter().all(|(_, amount)| *amount == 0)
    }

    /// One rounded line for people, without the zeros: `160 cpu, 512Gi, 8 gpu`.
    pub fn summary(&self) -> String {
        self.summary_of(&Self::default())
    }

    /// The same, each with its percentage of a whole that has any: `40 cpu (25%), 64Gi (12%)`.
    pub fn summary_of(&self, whole: &Self) -> String {
        let mut present: Vec<_> = self.iter().filter(|(_, amount)| *amount > 0).collect();
        present.sort_by_key(|(name, _)| name.rank());
        let describe = |(name, amount): (&ResourceName, u64)| {
            let text = match name.unit().rounded(amount).to_string() {
                rounded if *name == ResourceName::MEMORY => rounded,
                rounded => format!("{rounded} {}", name.short()),
            };
            match (u128::from(amount) * 100).checked_div(whole.get(name).into()) {
                Some(percent) => format!("{text} ({percent}%)"),
                None => text,
            }
        };
        let parts: Vec<String> = present.into_iter().map(describe).collect();
        if parts.is_empty() { "none".to_owned() } else { parts.join(", ") }
    }

    fn entry(&mut self, name: &ResourceName) -> &mut u64 {
        let index = self.0.binary_search_by(|(other, _)| other.cmp(name)).unwrap_or_else(|index| {
            self.0.reserve_exact(1);
            self.0.insert(index, (name.clone(), 0));
            index
        });
        &mut self.0[index].1
    }
}

impl FromIterator<(ResourceName, u64)> for Resources {
    /// Of two amounts for one resource, the first is kept.
    fn from_iter<I: IntoIterator<Item = (ResourceName, u64)>>(amounts: I) -> Self {
        let mut amounts: Vec<_> = amounts.into_iter().collect();
        amounts.sort_by(|a, b| a.0.cmp(&b.0));
        amounts.dedup_by(|a, b| a.0 == b.0);
        amounts.shrink_to_fit();
        Self(amounts)
    }
}

impl FromStr for Resources {
    type Err = ParseError;

    /// Reads `cpu=4,memory=16Gi`, and refuses an amount that its resource's unit cannot hold.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut resources = Self::default();
        for part in text.split(',') {
            let refuse = |expected: &'static str| Err(ParseError::new(part, expected));
            let Some((name, value)) = part.split_once('=').filter(|(name, _)| !name.trim().is_empty()) else {
                return refuse("a resource and its amount, as in cpu=4,memory=16Gi");
            };
            let (name, quantity) = (ResourceName::from(name.trim()), value.trim().parse::<Quantity>()?);
            let amount = quantity.amount(name.unit());
            match name.unit() {
                _ if resources.find(&name).is_some() => return refuse("the only amount of that resource"),
                _ if amount > MAX_AMOUNT => {
                    return refuse("within the limit of 10^15 millicores, MiB or units");
                }
                Unit::Mebibyte if amount == 0 && !quantity.is_zero() => {
                    return refuse("at least 1Mi: a bare number is bytes, so add a unit such as Mi or Gi");
                }
                Unit::Whole if Unit::Whole.quantity(amount) != quantity => return refuse("a whole number"),
                _ => resources.set(&name, amount),
            }
        }
        Ok(resources)
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (name, amount)) in self.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            write!(formatter, "{comma}{name}={}", name.unit().quantity(amount))?;
        }
        Ok(())
    }
}

impl Serialize for Resources {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, amount)| (name, name.unit().quantity(amount))))
    }
}

impl<'de> Deserialize<'de> for Resources {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Amounts;

        impl<'de> Visitor<'de> for Amounts {
            type Value = Resources;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a map from resource names to amounts")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Resources, A::Error> {
                let mut amounts = Vec::new();
                while let Some((name, quantity)) = map.next_entry::<ResourceName, Quantity>()? {
                    let amount = quantity.amount(name.unit());
                    amounts.push((name, amount));
                }
                Ok(amounts.into_iter().collect())
            }
        }

        deserializer.deserialize_map(Amounts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summarises_with_cpu_and_memory_first() {
        let resources: Resources = "amd.com/gpu=8, memory=512Gi, cpu=160, pods=0".parse().unwrap();
        assert_eq!(resources.summary(), "160 cpu, 512Gi, 8 gpu");
    }

    #[test]
    fn a_refused_list_names_the_way_out() {
        for (text, hint) in [
            ("memory=4096", "add a unit"),
            ("cpu=1E", "10^15"),
            ("cpu", "cpu=4,memory=16Gi"),
            ("cpu=1,cpu=2", "the only amount"),
            ("nvidia.com/gpu=500m", "whole number"),
        ] {
            let message = text.parse::<Resources>().unwrap_err().to_string();
            assert!(message.contains(hint), "{message}");
        }
    }
}
