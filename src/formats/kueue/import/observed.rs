//! For `--shares`: the quota that can follow the nodes, and the quota that must stay declared.

use std::collections::BTreeSet;

use serde_json::Value;

use super::partitions::{Partition, Partitions, is_accelerator};
use crate::api::DEFAULT_PARTITION;
use crate::formats::kueue::State;
use crate::formats::kueue::quota_object::Column;
use crate::units::ResourceName;

#[derive(Default)]
pub struct Declared {
    pub columns: BTreeSet<Column>,
    pub warnings: Vec<String>,
}

pub fn declared(state: &State, partitions: &Partitions, nodes: &[&Value]) -> Declared {
    let is_on_nodes = |name: &ResourceName| match nodes {
        [] => !name.is_extended() || is_accelerator(name),
        _ => nodes.iter().any(|node| !node["status"]["allocatable"][name.as_str()].is_null()),
    };
    let labels = |partition: &Partition| {
        let flavor = state.flavors.get(partition.flavor.as_str());
        flavor.map(|live| &live.fields.node_labels).filter(|labels| !labels.is_empty())
    };
    let mut declared = Declared::default();
    for partition in &partitions.list {
        let twins =
            partitions.list.iter().filter(|it| it.name != partition.name && labels(it) == labels(partition));
        let has_own_nodes = match labels(partition) {
            Some(_) => twins.clone().next().is_none(),
            None => partition.name == DEFAULT_PARTITION,
        };
        let is_shared = |name: &ResourceName| twins.clone().any(|twin| twin.totals.contains_key(name));
        let mut keep = |cause: &str, is_kept: &dyn Fn(&ResourceName) -> bool| {
            let kept = partition.columns().filter(|column| is_kept(&column.resource));
            let kept: Vec<Column> = kept.filter(|column| !declared.columns.contains(column)).collect();
            if !kept.is_empty() {
                let names: Vec<&str> = kept.iter().map(|column| column.resource.as_str()).collect();
                let cells = format!("{} in {}", names.join(", "), partition.flavor);
                declared.warnings.push(format!("the capacity of {cells} stays declared, as {cause}"));
                declared.columns.extend(kept);
            }
        };
        keep("that flavor's nodeLabels do not tell its nodes from another's", &|name| {
            !has_own_nodes || is_shared(name)
        });
        keep("no node is known to have it", &|name| !is_on_nodes(name));
    }
    declared
}
