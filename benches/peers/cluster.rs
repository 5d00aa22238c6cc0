//! apportion's controller on a real API server.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Settled;
use crate::measure::{Start, in_parallel, median, seconds};
use crate::support::{
    Cluster, Controller, QUEUES, SUB_CLUSTERS, equal, eventually, http_client, queue_path, sub_cluster_path,
};
use crate::trees::{self, Shape};
use crate::watch::Watch;

pub const SAMPLES: usize = 21;
/// The shortest answer, which the controller asks for too.
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

/// A control plane of its own, with a tree that no controller has seen.
pub struct Tree {
    pub cluster: Cluster,
    pub size: usize,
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
        let request = |mut queue: Value| {
            queue["status"] = statuses[&queue["metadata"]["name"]].clone();
            queue["metadata"].as_object_mut().unwrap().remove("managedFields");
            queue.as_object_mut().unwrap().remove("spec");
            let path = queue_path(queue["metadata"]["name"].as_str().unwrap());
            (format!("{}{path}/status", self.cluster.server), queue.to_string())
        };
        let queues: Vec<(String, String)> = self.cluster.list(QUEUES).into_iter().map(request).collect();
        let client = http_client().tls_certs_only(self.cluster.certificates()).build().unwrap();
        let put = |(url, body): &(String, String)| {
            let request = client.put(url).bearer_auth(&self.cluster.token).body(body.clone());
            let request = request.header("content-type", "application/json").header("accept", METADATA_ONLY);
            request.send().unwrap().error_for_status().unwrap().bytes().unwrap();
        };
        let mut watch = Watch::start(&self.cluster, QUEUES, "Ready");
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

    pub fn add_capacity(&self, extra: usize) {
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
}

/// A window of time is the measurement here, so it sleeps.
pub fn writes_in_30_seconds(cluster: &Cluster, group: &str, before: u64) -> u64 {
    std::thread::sleep(Duration::from_secs(30));
    cluster.writes(group) - before
}
