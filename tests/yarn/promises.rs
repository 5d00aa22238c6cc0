//! The conformance suite, on the CapacityScheduler.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::conformance::{INJECTED, NODE_CPUS, Scheduler, Tap};
use crate::gateway::{Answer, Gateway};
use crate::resource_manager::*;
use crate::support::{Cluster, Lease, apportion, sub_cluster};
use crate::world::TASK;

crate::conformance::tests!(Yarn);

struct Yarn {
    manager: Lease<ResourceManager>,
    gateway: Gateway,
    /// The total before each write.
    totals: Arc<Mutex<Vec<u64>>>,
}

/// The vcores that all leaves are guaranteed.
fn total(api: &RestApi) -> u64 {
    let queues = api.queues();
    let leaves = queues.values().filter(|queue| queue["type"] == "capacitySchedulerLeafQueueInfo");
    leaves.map(|queue| effective(queue, "").0.0).sum()
}

impl Yarn {
    fn figures(&self, path: &str) -> Option<(Size, Size)> {
        self.manager.queues().get(&format!("root.{path}")).map(|queue| effective(queue, ""))
    }
}

impl Scheduler for Yarn {
    fn start(_: &Cluster, _: &str, tap: Tap) -> Self {
        let mut manager = ResourceManager::lease();
        let file = capacity_scheduler(&format!("{DOMINANT}\nroot.queues=steady\nroot.steady.capacity=100"));
        manager.load(&file, &[]).unwrap();
        let mut yarn = Self { gateway: Gateway::start(&manager.url()), manager, totals: Arc::default() };
        yarn.add_node();

        let api = RestApi::clone(&yarn.manager);
        let totals = Arc::clone(&yarn.totals);
        yarn.gateway.set_rule(move |request| {
            if request.method == "GET" {
                return Answer::Forward;
            }
            totals.lock().unwrap().push(total(&api));
            if tap.admit(&format!("{} {} {}", request.method, request.path, request.body)) {
                Answer::Forward
            } else {
                Answer::new("500 Internal Server Error", INJECTED)
            }
        });
        yarn
    }

    fn sub_cluster_fields(&self) -> String {
        format!("adopt: true, yarn: {{urls: ['{}']}}", self.gateway.url)
    }

    fn root_fields(&self) -> String {
        String::new()
    }

    fn add_node(&mut self) {
        self.manager.add_node("", Size(NODE_CPUS, NODE_CPUS * 1024, 0));
    }

    fn run_work(&mut self, path: &str) {
        let path = format!("root.{path}");
        self.manager.submit(&path.replace('.', "-"), &path, "", 1, TASK).unwrap();
        self.manager.await_used(&path, "", TASK);
    }

    fn still_runs_work(&self, path: &str) -> bool {
        self.manager.used(&format!("root.{path}"), "") == Some(TASK)
    }

    fn import(&mut self, name: &str) -> String {
        let queues = "root.queues=steady,labs\nroot.steady.capacity=33.3\nroot.labs.capacity=66.70";
        self.manager.load(&capacity_scheduler(&format!("{DOMINANT}\n{queues}")), &[]).unwrap();
        self.add_node();
        apportion(&["import", &self.manager.url()], "").ok()
            + &sub_cluster(&format!("{name}-main"), "root: root")
    }

    fn imported_settings(&self) -> BTreeMap<String, Value> {
        self.settings()
    }

    fn guarantee(&self, path: &str) -> Option<u64> {
        self.figures(path).map(|(guarantee, _)| guarantee.0)
    }

    fn max(&self, path: &str) -> Option<u64> {
        self.figures(path).map(|(_, max)| max.0)
    }

    fn settings(&self) -> BTreeMap<String, Value> {
        self.manager.configuration().into_iter().map(|(key, value)| (key, value.into())).collect()
    }

    fn totals(&self) -> Vec<u64> {
        // The first is that of the file with which it started.
        let mut totals = self.totals.lock().unwrap()[1..].to_vec();
        totals.push(total(&self.manager));
        totals
    }
}
