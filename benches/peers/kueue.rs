//! The same tree as Cohorts and ClusterQueues, under the real Kueue manager.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::Settled;
use crate::cluster::{SAMPLES, writes_in_30_seconds};
use crate::manager::{KUEUE, KUEUE_GROUP, Manager};
use crate::measure::{Start, in_parallel, median, seconds};
use crate::support::Cluster;
use crate::trees::{self, Shape};
use crate::watch::Watch;

pub struct Tree {
    manager: Manager,
    cluster: Cluster,
    size: usize,
}

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn cluster_queue(name: &str, parent: usize) -> Value {
    let quotas = json!([{"name": "cpu", "nominalQuota": "10"}, {"name": "memory", "nominalQuota": "40Gi"}]);
    let group =
        json!({"coveredResources": ["cpu", "memory"], "flavors": [{"name": "default", "resources": quotas}]});
    let mut queue = object(
        "ClusterQueue",
        name,
        json!({"cohortName": trees::name(parent), "namespaceSelector": {}, "resourceGroups": [group]}),
    );
    // What its webhook would add.
    queue["metadata"]["finalizers"] = json!(["kueue.x-k8s.io/resource-in-use"]);
    queue
}

/// Objects must exist before the start, when there is no webhook to ask.
fn set_failure_policy(cluster: &Cluster, from: &str, to: &str) {
    let hooks = cluster
        .kubectl(&["get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "-o", "json"], "")
        .ok();
    let policy = |policy: &str| format!("\"failurePolicy\": \"{policy}\"");
    cluster.kubectl(&["replace", "-f", "-"], &hooks.replace(&policy(from), &policy(to))).ok();
}

impl Tree {
    pub fn create(size: usize) -> Self {
        let cluster = Cluster::start_bare();
        let mut manager = Manager::start(&cluster);
        cluster.create(&format!("{KUEUE}/resourceflavors"), &object("ResourceFlavor", "default", json!({})));
        manager.stop();
        set_failure_policy(&cluster, "Fail", "Ignore");
        in_parallel(&(0..size).collect::<Vec<_>>(), |&index| match Shape::FanOutTen.parent(index, size) {
            Some(parent) if trees::leaves(size).contains(&index) => {
                cluster
                    .create(&format!("{KUEUE}/clusterqueues"), &cluster_queue(&trees::name(index), parent));
            }
            parent => {
                let cohort =
                    object("Cohort", &trees::name(index), json!({"parentName": parent.map(trees::name)}));
                cluster.create(&format!("{KUEUE}/cohorts"), &cohort);
            }
        });
        set_failure_policy(&cluster, "Ignore", "Fail");
        Self { manager, cluster, size }
    }

    fn watch(&self) -> Watch {
        Watch::start(&self.cluster, &format!("{KUEUE}/clusterqueues"), "Active")
    }

    pub fn start(&mut self) -> Start {
        let (mut watch, began) = (self.watch(), Instant::now());
        self.manager.spawn(&self.cluster);
        watch.until(|ready| ready.len() == trees::leaves(self.size).len());
        Start::of(self.manager.id(), began)
    }

    pub fn settled(mut self) -> Settled {
        self.start();
        Settled { one_more_ms: self.one_more(), restart_writes: self.restart_writes() as f64 }
    }

    /// Until three seconds pass without a write.
    fn await_rest(&self) {
        let mut last = None;
        while last.replace(self.cluster.writes(KUEUE_GROUP)) != last {
            std::thread::sleep(Duration::from_secs(3));
        }
    }

    /// The median milliseconds from creating a ClusterQueue to seeing it Active.
    fn one_more(&self) -> f64 {
        self.await_rest();
        median((0..SAMPLES).map(|sample| {
            std::thread::sleep(Duration::from_millis(500));
            let (name, mut watch) = (format!("more-{sample}"), self.watch());
            let queue = cluster_queue(&name, trees::leaves(self.size).start - 1 - sample);
            1000.0
                * seconds(|| {
                    self.cluster.create(&format!("{KUEUE}/clusterqueues"), &queue);
                    watch.until(|ready| ready.contains(&name));
                })
        }))
    }

    fn restart_writes(&mut self) -> u64 {
        self.await_rest();
        self.manager.stop();
        let before = self.cluster.writes(KUEUE_GROUP);
        self.manager.spawn(&self.cluster);
        writes_in_30_seconds(&self.cluster, KUEUE_GROUP, before)
    }
}
