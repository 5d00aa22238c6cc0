//! apportion's controller on a real API server.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::{Value, json};

use crate::Settled;
use crate::measure::{Start, in_parallel, median, peak_mib, seconds};
use crate::support::{
    Cluster, Controller, QUEUES, SUB_CLUSTERS, equal, eventually, queue_path, sub_cluster_path,
};
use crate::trees::{self, Shape};
use crate::watch::Watch;

pub const SAMPLES: usize = 21;

/// A control plane of its own, with a tree that no controller has seen.
pub struct Tree {
    cluster: Cluster,
    size: usize,
}

/// The engine's time in seconds.
pub struct LoadedPasses {
    pub first: f64,
    pub later: f64,
    pub peak_mib: f64,
}

/// The controller's start, and the seconds that a bare client needs for the same statuses.
pub fn cold_start(size: usize) -> (Start, f64) {
    let tree = Tree::create(size);
    let (start, statuses) = (tree.start().1, tree.statuses());
    drop(tree);
    (start, Tree::create(size).bare_client(&statuses))
}

impl Tree {
    pub fn create(size: usize) -> Self {
        let cluster = Cluster::start();
        cluster.create(SUB_CLUSTERS, &trees::sub_cluster(size * 10));
        in_parallel(&(0..size).collect::<Vec<_>>(), |&index| {
            cluster.create(QUEUES, &Shape::FanOutTen.queue(index, size))
        });
        Self { cluster, size }
    }

    pub fn start(&self) -> (Controller, Start) {
        let (mut watch, began) = (Watch::start(&self.cluster, QUEUES, "Ready"), Instant::now());
        let controller = Controller::start(&self.cluster);
        watch.until(|ready| ready.len() == self.size);
        let start = Start::of(controller.id(), began);
        (controller, start)
    }

    fn statuses(&self) -> HashMap<Value, Value> {
        self.cluster
            .list(QUEUES)
            .into_iter()
            .map(|mut queue| (queue["metadata"]["name"].take(), queue["status"].take()))
            .collect()
    }

    /// The floor: the seconds to PUT finished statuses, with no time for listing or computing.
    fn bare_client(&self, statuses: &HashMap<Value, Value>) -> f64 {
        let mut queues = self.cluster.list(QUEUES);
        for queue in &mut queues {
            queue["status"] = statuses[&queue["metadata"]["name"]].clone();
            queue["metadata"].as_object_mut().unwrap().remove("managedFields");
            queue.as_object_mut().unwrap().remove("spec");
        }
        let mut watch = Watch::start(&self.cluster, QUEUES, "Ready");
        let put = |queue: &Value| {
            let path = queue_path(queue["metadata"]["name"].as_str().unwrap()) + "/status";
            assert_eq!(self.cluster.request(Method::PUT, &path, Some(queue)).0, 200);
        };
        seconds(|| {
            std::thread::scope(|scope| {
                scope.spawn(|| watch.until(|ready| ready.len() == self.size));
                in_parallel(&queues, put);
            });
        })
    }

    /// Also the milliseconds for one more queue while a backlog is being written.
    pub fn settled(self) -> (Settled, f64) {
        let (controller, _) = self.start();
        let one_more_ms = self.one_more(&controller, false);
        let restart_writes = self.restart_writes(controller) as f64;
        (Settled { one_more_ms, restart_writes }, self.one_more(&Controller::start(&self.cluster), true))
    }

    fn add_capacity(&self, extra: usize) {
        self.cluster.patch(&sub_cluster_path("main"), &trees::sub_cluster(self.size * (10 + extra)));
    }

    /// The median milliseconds from creating a leaf to seeing it Ready.
    fn one_more(&self, controller: &Controller, during_backlog: bool) -> f64 {
        controller.await_rest();
        let backlog = || controller.metric("apportion_write_backlog").unwrap();
        median((0..SAMPLES).map(|sample| {
            if !during_backlog {
                controller.await_rest();
            } else if backlog() < 200.0 {
                self.add_capacity(sample + 1);
                eventually("there is a backlog", || equal(backlog() >= 200.0, true));
            }
            let name = format!("more-{during_backlog}-{sample}");
            let parent = trees::name(trees::leaves(self.size).start - 1 - sample);
            let mut watch = Watch::start(&self.cluster, QUEUES, "Ready");
            1000.0
                * seconds(|| {
                    self.cluster.create(QUEUES, &trees::object("Queue", &name, json!({"parent": parent})));
                    watch.until(|ready| ready.contains(&name));
                })
        }))
    }

    fn restart_writes(&self, controller: Controller) -> u64 {
        controller.await_rest();
        drop(controller);
        let before = self.cluster.writes("apportion.dev");
        let _controller = Controller::start(&self.cluster);
        writes_in_30_seconds(&self.cluster, "apportion.dev", before)
    }

    /// The engine's median seconds after capacity has grown: on a standby, where the cores are idle as they are for
    /// YARN; and on a leader, while the API server takes the statuses of the changes before.
    pub fn recompute(&self) -> [f64; 2] {
        drop(self.start());
        let lease = json!({"metadata": {"name": "apportion"}, "spec": {"holderIdentity": "another", "leaseDurationSeconds": 3600}});
        self.cluster.create("/apis/coordination.k8s.io/v1/namespaces/default/leases", &lease);
        [&["--leader-elect", "--lease-duration", "1h"][..], &[]].map(|flags| {
            let controller = Controller::start_with(&self.cluster, &self.cluster.kubeconfig(), flags);
            eventually("it has a plan", || equal(controller.get("/readyz").0, 200));
            median((1..=SAMPLES).map(|extra| engine_seconds(&controller, || self.add_capacity(extra))))
        })
    }

    pub fn under_load(&self) -> LoadedPasses {
        self.cluster.delete(&sub_cluster_path("main"));
        trees::loaded_sub_clusters(self.size, 20, 0)
            .iter()
            .for_each(|object| self.cluster.create(SUB_CLUSTERS, object));
        let mut watch = Watch::for_text(&self.cluster, QUEUES, r#""subClusters":{"#.to_owned());
        let controller = Controller::start(&self.cluster);
        let first = engine_seconds(&controller, || {});
        watch.until(|sliced| sliced.len() == self.size);
        let fresh = trees::loaded_sub_clusters(self.size, 20, 1);
        let later = median(fresh.iter().take(9).map(|object| {
            engine_seconds(&controller, || {
                self.cluster.patch(&sub_cluster_path(object["metadata"]["name"].as_str().unwrap()), object)
            })
        }));
        LoadedPasses { first, later, peak_mib: peak_mib(controller.id()).unwrap() }
    }
}

/// A window of time is the measurement here, so it sleeps.
pub fn writes_in_30_seconds(cluster: &Cluster, group: &str, before: u64) -> u64 {
    std::thread::sleep(Duration::from_secs(30));
    cluster.writes(group) - before
}

/// The mean over the passes that `change` causes, from the controller's own metric.
fn engine_seconds(controller: &Controller, change: impl FnOnce()) -> f64 {
    let read = || {
        let (_, metrics) = controller.get("/metrics");
        ["count", "sum"].map(|part| {
            let start = format!("apportion_engine_duration_seconds_{part} ");
            metrics.lines().find_map(|line| line.strip_prefix(&start)?.parse::<f64>().ok()).unwrap_or(0.0)
        })
    };
    let [count, sum] = read();
    change();
    // A scrape of every queue's series would compete with the pass for the two cores.
    std::thread::sleep(Duration::from_secs(1));
    eventually("there has been a pass", || match read() {
        [later, total] if later > count => Ok((total - sum) / (later - count)),
        _ => Err("none yet".to_owned()),
    })
}
