//! Quantities in other people's objects. They always decode, so that one odd value cannot fail a whole list.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::units::{Quantity, ResourceName, Resources};

/// What is negative or no quantity counts as 0.
#[derive(Debug, Clone, Copy, Default)]
pub struct AnyQuantity(Quantity);

impl AnyQuantity {
    pub fn amount(self, resource: &ResourceName) -> u64 {
        self.0.amount(resource.unit())
    }
}

impl<'de> Deserialize<'de> for AnyQuantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = match Value::deserialize(deserializer)? {
            Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        };
        Ok(Self(parsed.unwrap_or_default()))
    }
}

pub type Quantities = BTreeMap<ResourceName, AnyQuantity>;

pub fn amounts(quantities: &Quantities) -> impl Iterator<Item = (ResourceName, u64)> {
    quantities.iter().map(|(name, quantity)| (name.clone(), quantity.amount(name)))
}

/// Raises each amount to the other's.
pub fn raise(amounts: &mut Resources, floor: &Resources) {
    floor.iter().for_each(|(name, amount)| amounts.set(name, amount.max(amounts.get(name))));
}

/// Whether a device plugin or an administrator advertises it, as `nvidia.com/gpu`.
pub fn is_extended(resource: &ResourceName) -> bool {
    let domain = resource.as_str().split_once('/').map(|(domain, _)| domain);
    domain.is_some_and(|domain| domain != "kubernetes.io" && !domain.ends_with(".kubernetes.io"))
}
