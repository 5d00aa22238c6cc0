//! Series that are made from the latest plan at each scrape, so that a deleted queue's go with it.

use std::collections::BTreeMap;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use tokio::sync::watch;

use crate::api::{ENFORCED, Kind};
use crate::backend::{LatestPlan, Leadership};
use crate::engine::{NodeId, Partition, Plan, Table, Tree};
use crate::units::Unit;

pub struct PlanSeries {
    pub latest: watch::Receiver<LatestPlan>,
    pub leadership: Leadership,
    /// How many levels of each tree have series of their own.
    pub depth: usize,
}

impl std::fmt::Debug for PlanSeries {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("PlanSeries")
    }
}

type Figure = (&'static str, &'static str, fn(&Partition) -> &Table, bool);

/// A name, its help, its table, and whether it exists only under load.
const FIGURES: [Figure; 5] = [
    (
        "queue_guaranteed",
        "A queue's guarantee, in cores, bytes or whole units.",
        |partition| &partition.guaranteed,
        false,
    ),
    ("queue_max", "The most that a queue may use.", |partition| &partition.max, false),
    ("queue_used", "What a queue's subtree uses.", |partition| &partition.used, true),
    ("queue_pending", "What a queue's subtree waits for.", |partition| &partition.pending, true),
    ("queue_fair_share", "What a queue should hold now.", |partition| &partition.fair_share, true),
];

impl Collector for PlanSeries {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> std::fmt::Result {
        let plan = self.latest.borrow().plan.clone();
        let is_leading = self.leadership.is_valid();
        gauges(&mut encoder, "leader", "1 on the replica that writes.", [([], f64::from(is_leading))])?;
        let sizes = plan.trees.iter().map(|tree| ([("root", tree.name())], tree.nodes.len() as f64));
        gauges(&mut encoder, "queues", "Queues in a tree.", sizes)?;
        // Only the leader has the rest, so that a sum over replicas counts nothing twice.
        if is_leading {
            health_series(&mut encoder, &plan)?;
            queue_series(&mut encoder, &plan, self.depth)?;
        }
        Ok(())
    }
}

fn health_series(encoder: &mut DescriptorEncoder<'_>, plan: &Plan) -> std::fmt::Result {
    let mut counts: BTreeMap<(bool, &str, String), f64> = BTreeMap::new();
    for (kind, _, finding) in plan.findings() {
        *counts.entry((finding.reason.is_error(), kind, finding.reason.to_string())).or_default() += 1.0;
    }
    for (name, help, errors) in
        [("errors", "Objects with an error.", true), ("warnings", "Objects with a warning.", false)]
    {
        let chosen = counts.iter().filter(|((is_error, ..), _)| *is_error == errors);
        gauges(
            encoder,
            name,
            help,
            chosen.map(|((_, kind, reason), count)| ([("kind", *kind), ("reason", reason)], *count)),
        )?;
    }

    let sub_clusters = || plan.trees.iter().flat_map(|tree| &tree.sub_clusters);
    let observed = sub_clusters().filter(|sub_cluster| sub_cluster.object.spec.backend().is_some());
    let reachable = observed.map(|sub_cluster| {
        (
            [("sub_cluster", sub_cluster.name())],
            f64::from(sub_cluster.unreachable_since().is_none() && !sub_cluster.is_unobserved()),
        )
    });
    gauges(encoder, "sub_cluster_reachable", "1 if a real sub-cluster answers.", reachable)?;
    let enforced = sub_clusters().filter_map(|sub_cluster| {
        let condition =
            sub_cluster.object.conditions().iter().find(|condition| condition.type_ == ENFORCED)?;
        Some((
            [("sub_cluster", sub_cluster.name()), ("reason", &condition.reason)],
            f64::from(condition.status == "True"),
        ))
    });
    gauges(encoder, "sub_cluster_enforced", "1 if a scheduler matches its tree.", enforced)
}

fn queue_series(encoder: &mut DescriptorEncoder<'_>, plan: &Plan, depth: usize) -> std::fmt::Result {
    let is_shown = |(tree, node): &(&Tree, NodeId)| {
        tree.lineage(*node).nth(depth).is_none() && tree.nodes[*node].stand_in.is_none()
    };
    let shown: Vec<(&Tree, NodeId)> = plan.nodes().filter(is_shown).collect();
    FIGURES.into_iter().try_for_each(|(name, help, table, needs_load)| {
        let rows = shown
            .iter()
            .flat_map(|&(tree, node)| tree.partitions.iter().map(move |partition| (tree, node, partition)));
        let rows = rows.filter(
            |(_, node, partition)| {
                if needs_load { partition.busy[*node] } else { !partition.keeps_out(*node) }
            },
        );
        let series = rows.flat_map(|(tree, node, partition)| {
            partition.resources.iter().enumerate().map(move |(index, resource)| {
                let queue = &tree.nodes[node];
                let labels = [
                    ("root", tree.name()),
                    ("queue", queue.name()),
                    ("path", &queue.path),
                    ("partition", &partition.name),
                    ("resource", resource.as_str()),
                ];
                (labels, in_base_units(table(partition).get(node, index), resource.unit()))
            })
        });
        gauges(encoder, name, help, series)
    })
}

fn in_base_units(amount: u64, unit: Unit) -> f64 {
    match unit {
        Unit::Millicore => amount as f64 / 1000.0,
        Unit::Mebibyte => amount as f64 * f64::from(1 << 20),
        Unit::Whole => amount as f64,
    }
}

fn gauges<'a, const LABELS: usize>(
    encoder: &mut DescriptorEncoder<'_>,
    name: &str,
    help: &str,
    series: impl IntoIterator<Item = ([(&'a str, &'a str); LABELS], f64)>,
) -> std::fmt::Result {
    let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
    series.into_iter().try_for_each(|(labels, value)| match LABELS {
        0 => family.encode_gauge(&value),
        _ => family.encode_family(&labels)?.encode_gauge(&value),
    })
}
