//! What the page's script reads. Each list has one value for each queue, depth first, which keeps a large tree small.

use foldhash::HashMap;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::api::State;
use crate::engine::{self, Node, NodeId, ROOT, Table};
use crate::report::diff::{Diff, Pair};
use crate::report::document::severity;
use crate::report::figures::Measure;
use crate::report::printable;
use crate::report::scope::{Entry, Scope};
use crate::units::Unit;

#[derive(Serialize)]
pub struct Tree<'a> {
    name: &'a str,
    objects: Vec<&'a str>,
    /// The first queue's path, and the last segment of each other's.
    names: Vec<String>,
    levels: Vec<usize>,
    tags: Vec<Vec<&'static str>>,
    partitions: Vec<Partition<'a>>,
}

#[derive(Serialize)]
struct Partition<'a> {
    name: &'a str,
    lanes: Vec<Lane<'a>>,
}

/// One resource of a partition, or of one sub-cluster's part of it.
#[skip_serializing_none]
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Lane<'a> {
    name: &'a str,
    unit: Option<&'static str>,
    total: u64,
    guaranteed: Vec<u64>,
    max: Vec<u64>,
    used: Option<Vec<u64>>,
    pending: Option<Vec<u64>>,
    fair_share: Option<Vec<u64>>,
    /// The guarantees on the other side of a diff.
    before: Option<Vec<u64>>,
    slices: Option<Vec<Lane<'a>>>,
}

pub fn trees<'a>(scope: Scope<'a>, diff: Option<&Diff<'_>>) -> Vec<Tree<'a>> {
    let pairs: Option<HashMap<&str, &Pair<'_>>> =
        diff.map(|diff| diff.pairs.iter().filter_map(|pair| Some((pair.name_after()?, pair))).collect());
    let trees = scope.trees().map(|(tree, entries)| {
        let pair = |entry: &Entry| pairs.as_ref()?.get(tree.nodes[entry.id].name()).copied();
        Shown { tree, pairs: entries.iter().map(pair).collect(), entries }.data()
    });
    trees.collect()
}

struct Shown<'a, 'd> {
    tree: &'a engine::Tree,
    entries: Vec<Entry>,
    /// In a diff, one for each entry.
    pairs: Option<Vec<&'d Pair<'d>>>,
}

impl<'a> Shown<'a, '_> {
    fn data(&self) -> Tree<'a> {
        let tree = self.tree;
        let nodes = || self.entries.iter().map(|entry| &tree.nodes[entry.id]).enumerate();
        let name = |(index, node): (usize, &Node)| {
            printable(if index == 0 { &node.path } else { node.queue_name() }).into_owned()
        };
        let partitions = tree.partitions.iter().map(|partition| Partition {
            name: &partition.name,
            lanes: Measure::all(tree, partition)
                .into_iter()
                .map(|measure| self.lane(partition, measure))
                .collect(),
        });
        Tree {
            name: tree.name(),
            objects: nodes().map(|(_, node)| node.name()).collect(),
            names: nodes().map(name).collect(),
            levels: self.entries.iter().map(|entry| entry.level).collect(),
            tags: nodes().map(|(index, node)| self.tags(index, node)).collect(),
            partitions: partitions.filter(|partition| !partition.lanes.is_empty()).collect(),
        }
    }

    fn tags(&self, index: usize, node: &Node) -> Vec<&'static str> {
        let tags = [
            node.findings.first().map(|finding| severity(finding.reason)),
            (node.state == State::Stopped).then_some("stopped"),
            node.auto.as_ref().map(|_| "auto-created"),
            self.pairs
                .as_ref()
                .map(|pairs| pairs[index])
                .filter(|pair| pair.is_edited)
                .map(|pair| pair.fate.word()),
        ];
        tags.into_iter().flatten().collect()
    }

    fn lane(&self, partition: &'a engine::Partition, measure: Measure<'a>) -> Lane<'a> {
        let before = |pair: &&Pair<'_>| pair.read(&pair.column(&partition.name, measure))[0].0;
        let lane = Lane {
            name: measure.name(),
            total: crate::units::Percent::SCALE.into(),
            guaranteed: self.list(|id| measure.read(partition, id).0),
            max: self.list(|id| measure.read(partition, id).1),
            before: self.pairs.as_ref().map(|pairs| pairs.iter().map(before).collect()),
            ..Lane::default()
        };
        let Some(resource) = measure.resource().and_then(|name| partition.resource(name)) else {
            return lane;
        };
        let column = |table: &Table| self.list(|id| table.get(id, resource));
        let load = |table: &Table| partition.busy[ROOT].then(|| column(table));
        let slices = partition.sub_partitions.iter().map(|sub_partition| Lane {
            name: self.tree.sub_clusters[sub_partition.sub_cluster].name(),
            total: sub_partition.capacity[resource],
            guaranteed: column(&sub_partition.guaranteed),
            max: column(&sub_partition.max),
            used: load(&sub_partition.used),
            ..Lane::default()
        });
        Lane {
            unit: Some(match partition.resources[resource].unit() {
                Unit::Millicore => "millicore",
                Unit::Mebibyte => "mebibyte",
                Unit::Whole => "whole",
            }),
            total: partition.capacity[resource],
            used: load(&partition.used),
            pending: load(&partition.pending),
            fair_share: load(&partition.fair_share),
            slices: (self.tree.sub_clusters.len() > 1).then(|| slices.collect()),
            ..lane
        }
    }

    fn list(&self, value: impl Fn(NodeId) -> u64) -> Vec<u64> {
        self.entries.iter().map(|entry| value(entry.id)).collect()
    }
}
