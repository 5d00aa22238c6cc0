//! Prometheus metrics. Series about queues are made from the latest plan at each scrape, so a deleted queue's go with it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::sync::watch;

use crate::api::ENFORCED;
use crate::api::Kind;
use crate::backend::{Leadership, View};
use crate::engine::{Partition, Plan, Table};
use crate::units::Unit;

/// A loop that has been silent for this long is stuck.
const STUCK: Duration = Duration::from_secs(120);

pub struct Metrics {
    registry: Registry,
    writes: Family<[(&'static str, &'static str); 1], Counter>,
    errors: Family<[(&'static str, String); 2], Counter>,
    engine_time: Histogram,
    pass_time: Histogram,
    backlog: Gauge,
    watching: Gauge,
    settled: Gauge,
    has_planned: AtomicBool,
    heartbeat: Mutex<Instant>,
}

impl Metrics {
    pub fn new(view: watch::Receiver<View>, leadership: Leadership) -> Self {
        let seconds = || Histogram::new(exponential_buckets(0.001, 2.0, 15));
        let mut metrics = Self {
            registry: Registry::with_prefix("apportion"),
            writes: Family::default(),
            errors: Family::default(),
            engine_time: seconds(),
            pass_time: seconds(),
            backlog: Gauge::default(),
            watching: Gauge::default(),
            settled: Gauge::default(),
            has_planned: AtomicBool::new(false),
            heartbeat: Mutex::new(Instant::now()),
        };
        // A counter that starts at 0 shows its first rise.
        for verb in ["status", "create", "delete"] {
            drop(metrics.writes.get_or_create(&[("verb", verb)]));
        }
        drop(metrics.errors.get_or_create(&[("verb", "watch".to_owned()), ("code", "none".to_owned())]));
        let registry = &mut metrics.registry;
        registry.register(
            "writes",
            "Writes to Queues and SubClusters that succeeded",
            metrics.writes.clone(),
        );
        registry.register("api_errors", "Requests to the API server that failed", metrics.errors.clone());
        registry.register("engine_duration_seconds", "Time to compute a plan", metrics.engine_time.clone());
        registry.register(
            "pass_duration_seconds",
            "Time to compute a plan and compare every status",
            metrics.pass_time.clone(),
        );
        registry.register("write_backlog", "Writes that wait or are in flight", metrics.backlog.clone());
        registry.register(
            "watches_current",
            "1 if every watch has listed and none is failing",
            metrics.watching.clone(),
        );
        registry.register(
            "settled",
            "1 if every known change has been planned and written",
            metrics.settled.clone(),
        );
        registry.register_collector(Box::new(PlanSeries { view, leadership }));
        metrics
    }

    pub fn count_write(&self, verb: &'static str) {
        self.writes.get_or_create(&[("verb", verb)]).inc();
    }

    /// `code` is the HTTP status, where there is one.
    pub fn count_error(&self, verb: &'static str, code: Option<u16>) {
        let code = code.map_or_else(|| "none".to_owned(), |code| code.to_string());
        self.errors.get_or_create(&[("verb", verb.to_owned()), ("code", code)]).inc();
    }

    pub fn time_pass(&self, engine: Duration, whole: Duration) {
        self.engine_time.observe(engine.as_secs_f64());
        self.pass_time.observe(whole.as_secs_f64());
        self.has_planned.store(true, Ordering::Relaxed);
    }

    pub fn show_loop(&self, backlog: usize, is_watching: bool, is_settled: bool) {
        self.backlog.set(backlog as i64);
        self.watching.set(is_watching.into());
        self.settled.set(is_settled.into());
        *self.heartbeat.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    pub fn is_alive(&self) -> bool {
        self.heartbeat.lock().unwrap_or_else(PoisonError::into_inner).elapsed() < STUCK
    }

    pub fn has_planned(&self) -> bool {
        self.has_planned.load(Ordering::Relaxed)
    }

    pub fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut body = String::new();
        text::encode(&mut body, &self.registry).map(|()| body)
    }
}

struct PlanSeries {
    view: watch::Receiver<View>,
    leadership: Leadership,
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
        let (plan, is_leading) = (self.view.borrow().plan.clone(), self.leadership.is_valid());
        gauges(&mut encoder, "leader", "1 on the replica that writes.", [([], f64::from(is_leading))])?;
        let sizes = plan.trees.iter().map(|tree| ([("root", tree.name())], tree.nodes.len() as f64));
        gauges(&mut encoder, "queues", "Queues in a tree.", sizes)?;
        // Only the leader has the rest, so that a sum over replicas counts nothing twice.
        if is_leading { leader_series(&mut encoder, &plan) } else { Ok(()) }
    }
}

fn leader_series(encoder: &mut DescriptorEncoder<'_>, plan: &Plan) -> std::fmt::Result {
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
    let observed = sub_clusters().filter(|sub_cluster| sub_cluster.object.spec.has_backend());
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
    gauges(encoder, "sub_cluster_enforced", "1 if a scheduler matches its tree.", enforced)?;

    FIGURES.into_iter().try_for_each(|(name, help, table, needs_load)| {
        let rows = plan
            .nodes()
            .flat_map(|(tree, node)| tree.partitions.iter().map(move |partition| (tree, node, partition)));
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
