//! Prometheus metrics, and the state that the probes report.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::sync::watch;

use super::plan_series::PlanSeries;
use crate::backend::{BackendMetrics, LatestPlan, Leadership};

/// A loop that has been silent for this long is stuck.
const STUCK: Duration = Duration::from_secs(120);

pub struct Metrics {
    pub backend: BackendMetrics,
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
    pub fn new(latest: watch::Receiver<LatestPlan>, leadership: Leadership, depth: usize) -> Self {
        let seconds = || Histogram::new(exponential_buckets(0.001, 2.0, 15));
        let mut registry = Registry::with_prefix("apportion");
        let mut metrics = Self {
            backend: BackendMetrics::new(&mut registry),
            registry,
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
        registry.register_collector(Box::new(PlanSeries { latest, leadership, depth }));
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
