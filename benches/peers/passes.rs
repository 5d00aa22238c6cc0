//! The time of the controller's passes.

use std::time::Duration;

use serde_json::json;

use crate::cluster::{SAMPLES, Tree};
use crate::measure::{median, peak_mib};
use crate::support::{Controller, QUEUES, SUB_CLUSTERS, equal, eventually, sub_cluster_path};
use crate::trees;
use crate::watch::Watch;

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
/// A standby makes the same passes as a leader, and writes nothing.
const STANDBY: &[&str] = &["--leader-elect", "--lease-duration", "1h"];

/// In seconds. A whole pass also renders every status, and compares it with the stored one.
#[derive(Clone, Copy)]
pub struct Pass {
    pub engine: f64,
    pub whole: f64,
}

impl Tree {
    /// Passes after capacity has grown: on a standby, where the cores are idle as they are for YARN; and on a
    /// leader, while the API server takes the statuses of the changes before.
    pub fn recompute(&self) -> [Pass; 2] {
        drop(self.start());
        let spec = json!({"holderIdentity": "another", "leaseDurationSeconds": 3600});
        self.cluster.create(LEASES, &json!({"metadata": {"name": "apportion"}, "spec": spec}));
        [STANDBY, &[]].map(|flags| {
            let controller = self.with_plan(flags);
            Pass::median((1..=SAMPLES).map(|extra| Pass::after(&controller, || self.add_capacity(extra))))
        })
    }

    /// After [`Self::recompute`]: passes of a standby after one sub-cluster's load has changed, before any slices are
    /// stored and after all are; and the peak MiB of the leader that stores them.
    pub fn under_load(&self) -> ([Pass; 2], f64) {
        self.cluster.delete(&sub_cluster_path("main"));
        let loaded = |seed: u64| trees::loaded_sub_clusters(self.size, 20, seed);
        loaded(0).iter().for_each(|object| self.cluster.create(SUB_CLUSTERS, object));
        let passes = |seed: u64| {
            let standby = self.with_plan(STANDBY);
            Pass::median(loaded(seed).iter().take(9).map(|object| {
                let path = sub_cluster_path(object["metadata"]["name"].as_str().unwrap());
                Pass::after(&standby, || self.cluster.patch(&path, object))
            }))
        };
        let from_nothing = passes(1);
        let mut watch = Watch::for_text(&self.cluster, QUEUES, r#""subClusters":{"#.to_owned());
        let leader = Controller::start(&self.cluster);
        watch.until(|sliced| sliced.len() == self.size);
        let peak_mib = peak_mib(leader.id()).unwrap();
        drop((leader, watch));
        ([from_nothing, passes(2)], peak_mib)
    }

    fn with_plan(&self, flags: &[&str]) -> Controller {
        let controller = Controller::start_with(&self.cluster, &self.cluster.kubeconfig(), flags);
        eventually("it has a plan", || equal(controller.get("/readyz").0, 200));
        controller
    }
}

impl Pass {
    /// The mean over the passes that `change` causes, from the controller's own metrics.
    fn after(controller: &Controller, change: impl FnOnce()) -> Self {
        let read = || {
            let (_, metrics) = controller.get("/metrics");
            ["pass_duration_seconds_count", "engine_duration_seconds_sum", "pass_duration_seconds_sum"].map(
                |name| {
                    let start = format!("apportion_{name} ");
                    metrics.lines().find_map(|line| line.strip_prefix(&start)?.parse::<f64>().ok()).unwrap()
                },
            )
        };
        let before = read();
        change();
        // A scrape of every queue's series would compete with the pass for the two cores.
        std::thread::sleep(Duration::from_secs(1));
        eventually("there has been a pass", || {
            let after = read();
            let [count, engine, whole] = std::array::from_fn(|index| after[index] - before[index]);
            equal(count > 0.0, true).map(|()| Self { engine: engine / count, whole: whole / count })
        })
    }

    fn median(passes: impl Iterator<Item = Self>) -> Self {
        let (engine, whole): (Vec<f64>, Vec<f64>) = passes.map(|pass| (pass.engine, pass.whole)).unzip();
        Self { engine: median(engine), whole: median(whole) }
    }
}
