//! Numbers as Java reads them, and YARN's names and units for resources.

use std::collections::BTreeSet;

use crate::api::{MAX_RESOURCES, Shares};
use crate::engine::Partition;
use crate::units::{MAX_AMOUNT, Percent, Quantity, ResourceName, Unit, Weight};

/// Java's parsers also take a suffix, as in `0.5f`.
pub fn float(text: &str) -> Option<f64> {
    let text = text.trim();
    text.strip_suffix(['f', 'F', 'd', 'D'])
        .unwrap_or(text)
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

/// The nearest percentage to a fraction, held between 0% and 100%.
pub fn percent(fraction: f64) -> Percent {
    Percent::from_millionths((fraction * f64::from(Percent::SCALE)).round() as u32)
}

pub fn fraction(percent: Percent) -> f64 {
    f64::from(percent.millionths()) / f64::from(Percent::SCALE)
}

/// `40` for 40%.
pub fn bare(percent: Percent) -> String {
    percent.to_string().replace('%', "")
}

/// The nearest weight. One above 0 stays above 0.
pub fn weight(number: f64) -> Option<Weight> {
    let number = if number > 0.0 { number.max(0.001) } else { number + 0.0 };
    format!("{number:.3}w").parse().ok()
}

pub fn weight_number(weight: Weight) -> f64 {
    f64::from(weight.thousandths()) / 1000.0
}

pub fn resource_name(in_yarn: &str) -> ResourceName {
    match in_yarn {
        "memory" | "memory-mb" => ResourceName::MEMORY,
        "vcores" => ResourceName::CPU,
        other => other.into(),
    }
}

pub fn yarn_name(resource: &ResourceName) -> &str {
    if *resource == ResourceName::CPU { "vcores" } else { resource.as_str() }
}

/// How many of a resource's own units make one of YARN's: a vcore is 1000 millicores.
pub fn step(resource: &ResourceName) -> u64 {
    if resource.unit() == Unit::Millicore { 1000 } else { 1 }
}

/// From vcores, MiB or whole things. A fraction is cut off, as YARN does.
pub fn quantity(resource: &ResourceName, in_yarn: f64) -> Option<Quantity> {
    let amount = (in_yarn as u64).saturating_mul(step(resource));
    (in_yarn >= 0.0 && amount <= MAX_AMOUNT).then(|| resource.unit().quantity(amount))
}

/// In vcores, MiB or whole things, rounded down.
pub fn in_yarn(resource: &ResourceName, quantity: Quantity) -> u64 {
    quantity.amount(resource.unit()) / step(resource)
}

/// Memory, vcores, then the others that the partition has or, while that is unknown, that the shares name.
pub fn resources<'a>(
    partition: Option<&Partition>,
    shares: impl Iterator<Item = &'a Shares>,
) -> Vec<ResourceName> {
    let others: BTreeSet<&ResourceName> = match partition {
        Some(partition) => partition.resources.iter().collect(),
        None => shares.flat_map(|shares| shares.resources.keys()).collect(),
    };
    [ResourceName::MEMORY, ResourceName::CPU]
        .into_iter()
        .chain(others.into_iter().filter(|name| is_extra(name)).cloned())
        .collect()
}

/// Whether it is neither cpu nor memory.
pub fn is_extra(resource: &ResourceName) -> bool {
    *resource != ResourceName::CPU && *resource != ResourceName::MEMORY
}

/// The end of a message about a setting, if with it a file names more resources than a tree may have.
pub fn too_many_resources(extra: &BTreeSet<ResourceName>) -> Option<String> {
    (extra.len() + 2 > MAX_RESOURCES).then(|| format!("goes past the limit of {MAX_RESOURCES} resources"))
}
