//! Prometheus metrics of the drivers.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;

#[derive(Clone)]
pub struct BackendMetrics {
    polls: Family<Labels, Counter>,
    writes: Family<Labels, Counter>,
    errors: Family<Labels, Counter>,
    durations: Family<Labels, Histogram>,
    task_failures: Family<Labels, Counter>,
}

#[derive(Debug, Clone, Copy)]
pub enum Operation {
    Poll,
    Diff,
    Write,
}

#[derive(Debug, Clone, Copy)]
pub enum ErrorKind {
    Unreachable,
    Postponed,
    Transient,
    Rejected,
    PartlyApplied,
}

const OPERATIONS: [&str; 3] = ["poll", "diff", "write"];
const ERROR_KINDS: [&str; 5] = ["unreachable", "postponed", "transient", "rejected", "partly_applied"];

fn labels(sub_cluster: &str, more: Option<(&'static str, &str)>) -> Labels {
    [("sub_cluster", sub_cluster)]
        .into_iter()
        .chain(more)
        .map(|(name, value)| (name, value.to_owned()))
        .collect()
}

impl BackendMetrics {
    pub fn new(registry: &mut Registry) -> Self {
        let metrics = Self {
            polls: Family::default(),
            writes: Family::default(),
            errors: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.004, 4.0, 9))),
            task_failures: Family::default(),
        };
        registry.register("backend_polls", "Reads of a sub-cluster", metrics.polls.clone());
        registry.register(
            "backend_writes",
            "Rollouts that were begun on a scheduler",
            metrics.writes.clone(),
        );
        registry.register("backend_errors", "Polls and rollouts that failed", metrics.errors.clone());
        registry.register(
            "backend_duration_seconds",
            "Time to poll, to diff or to write",
            metrics.durations.clone(),
        );
        registry.register(
            "task_failures",
            "Tasks that failed and were restarted",
            metrics.task_failures.clone(),
        );
        for task in ["driver", "watch"] {
            drop(metrics.task_failures.get_or_create(&vec![("task", task.to_owned())]));
        }
        metrics
    }

    /// A counter that starts at 0 shows its first rise.
    pub fn add_sub_cluster(&self, name: &str) {
        drop(self.writes.get_or_create(&labels(name, None)));
        for kind in ERROR_KINDS {
            drop(self.errors.get_or_create(&labels(name, Some(("kind", kind)))));
        }
    }

    pub fn remove_sub_cluster(&self, name: &str) {
        self.polls.remove(&labels(name, None));
        self.writes.remove(&labels(name, None));
        for kind in ERROR_KINDS {
            self.errors.remove(&labels(name, Some(("kind", kind))));
        }
        for operation in OPERATIONS {
            self.durations.remove(&labels(name, Some(("operation", operation))));
        }
    }

    pub(super) fn record(&self, sub_cluster: &str, operation: Operation, took: Duration) {
        match operation {
            Operation::Poll => _ = self.polls.get_or_create(&labels(sub_cluster, None)).inc(),
            Operation::Write => _ = self.writes.get_or_create(&labels(sub_cluster, None)).inc(),
            Operation::Diff => {}
        }
        let labels = labels(sub_cluster, Some(("operation", OPERATIONS[operation as usize])));
        self.durations.get_or_create(&labels).observe(took.as_secs_f64());
    }

    pub(super) fn count_error(&self, sub_cluster: &str, kind: ErrorKind) {
        self.errors.get_or_create(&labels(sub_cluster, Some(("kind", ERROR_KINDS[kind as usize])))).inc();
    }

    pub(super) fn count_task_failure(&self, task: &str) {
        self.task_failures.get_or_create(&vec![("task", task.to_owned())]).inc();
    }
}
