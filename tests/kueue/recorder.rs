//! A watch on Workloads.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::site::Tenant;
use crate::support::{condition, tool};

/// Records every change to a tenant's Workloads, so that no moment is missed.
pub struct Recorder {
    kubectl: Child,
    events: std::path::PathBuf,
}

impl Recorder {
    pub fn start(tenant: &Tenant<'_>) -> Self {
        let (cluster, path) = (tenant.cluster, tenant.workloads_path());
        let version = cluster.get(&path)["metadata"]["resourceVersion"].take();
        let events = cluster.dir().join(format!("{}.events", tenant.name));
        let mut command = Command::new(tool("kubectl"));
        command.env("KUBECONFIG", cluster.kubeconfig()).stdin(Stdio::null());
        command.args([
            "get",
            "--raw",
            &format!("{path}?watch=true&resourceVersion={}", version.as_str().unwrap()),
        ]);
        Self { kubectl: command.stdout(std::fs::File::create(&events).unwrap()).spawn().unwrap(), events }
    }

    /// The most Workloads that ever held quota at once, and how many were evicted.
    pub fn peak_and_evictions(&mut self) -> (usize, usize) {
        assert_eq!(self.kubectl.try_wait().unwrap(), None, "the watch has ended");
        let (mut admitted, mut evicted, mut peak) = (BTreeSet::new(), BTreeSet::new(), 0);
        let lines = BufReader::new(std::fs::File::open(&self.events).unwrap()).lines();
        for event in lines.map_while(|line| serde_json::from_str::<Value>(&line.unwrap()).ok()) {
            let (workload, name) = (&event["object"], event["object"]["metadata"]["name"].to_string());
            let is = |kind: &str| condition(workload, kind)["status"] == "True";
            evicted.extend(is("Evicted").then(|| name.clone()));
            if event["type"] != "DELETED" && is("QuotaReserved") && !is("Finished") {
                admitted.insert(name);
            } else {
                admitted.remove(&name);
            }
            peak = peak.max(admitted.len());
        }
        (peak, evicted.len())
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        _ = self.kubectl.kill();
        _ = self.kubectl.wait();
    }
}
