//! The conformance suite, on Kueue.
//!
//! The tests share one Kueue. Each has a controller of its own, which reaches it as another cluster, through a proxy.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::conformance::{NODE_CPUS, Scheduler, Tap};
use crate::proxy::Proxy;
use crate::site::{Site, Tenant, cpu_quota};
use crate::support::kueue::{cluster_queue, flavor};
use crate::support::{Cluster, apportion, condition};
use crate::takeover::specs;

crate::conformance::tests!(Kueue);

struct Kueue {
    proxy: Proxy,
    site: Arc<Site>,
    name: String,
    nodes: usize,
}

/// A field of a ClusterQueue's or Cohort's CPU quota.
fn cpus(object: &Value, field: &str) -> Option<u64> {
    cpu_quota(object)[field].as_str().map(|amount| amount.parse().unwrap())
}

impl Kueue {
    fn tenant(&self) -> Tenant<'_> {
        Tenant { cluster: &self.site.cluster, name: &self.name }
    }

    fn cluster_queue(&self, path: &str) -> Option<Value> {
        let path = format!("root.{path}");
        let mut queues = self.tenant().written("clusterqueues").into_iter();
        queues.find(|queue| queue["metadata"]["annotations"]["apportion.dev/path"] == path)
    }
}

impl Scheduler for Kueue {
    fn start(cluster: &Cluster, name: &str, tap: Tap) -> Self {
        let site = Site::shared();
        Tenant::new(&site.cluster, name);
        let proxy = Proxy::start(&site.cluster, &site.cluster.token);
        proxy.faults().rule = Some(Box::new(move |write| (!tap.admit(write)).then_some(500)));
        proxy.store_kubeconfig(cluster, name);
        let mut kueue = Self { proxy, site, name: name.to_owned(), nodes: 0 };
        kueue.add_node();
        kueue
    }

    fn sub_cluster_fields(&self) -> String {
        let kubernetes = json!({
            "kubeconfigSecretRef": {"name": self.name},
            "nodeSelector": {"matchLabels": {"tenant": self.name}},
            "kueue": {},
        });
        format!("kubernetes: {kubernetes}")
    }

    fn root_fields(&self) -> String {
        let selector = format!("{{matchLabels: {{kubernetes.io/metadata.name: {}}}}}", self.name);
        format!("namespaceSelector: {selector}, kueue: {{reclaim: Any}}")
    }

    fn add_node(&mut self) {
        self.nodes += 1;
        // Kueue respells parts of these amounts, such as 1000 as 1k, which must not count as drift.
        let allocatable =
            json!({"cpu": NODE_CPUS.to_string(), "memory": "8192Mi", "example.com/slot": "8000"});
        self.tenant().add_node(&format!("node{}", self.nodes), json!({}), allocatable);
    }

    fn run_work(&mut self, path: &str) {
        let local_queue = path.rsplit('.').next().unwrap();
        self.tenant().submit(local_queue, 1);
        self.tenant().await_jobs(local_queue, 1, 0);
    }

    fn still_runs_work(&self, path: &str) -> bool {
        let workloads = self.site.cluster.list(&self.tenant().workloads_path());
        self.tenant().running(path.rsplit('.').next().unwrap()).len() == 1
            && workloads.iter().all(|workload| condition(workload, "Evicted").is_null())
    }

    fn import(&mut self, name: &str) -> String {
        let quota = format!("{name}-any cpu=1500m memory=4G");
        let objects = flavor(&format!("{name}-any"), "")
            + &cluster_queue(&format!("{name}-shared"), &quota, &format!("cohortName: {name}-implicit"))
            + &cluster_queue(&format!("{name}-alone"), &quota, "queueingStrategy: StrictFIFO");
        self.site.cluster.apply_with_kubectl(&objects);
        apportion(&["import", "-", "--prefix", name], &objects).ok()
    }

    fn imported_settings(&self) -> BTreeMap<String, Value> {
        specs(&self.site.cluster, &format!("{}-", self.name))
    }

    fn guarantee(&self, path: &str) -> Option<u64> {
        cpus(&self.cluster_queue(path)?, "nominalQuota")
    }

    fn max(&self, path: &str) -> Option<u64> {
        let queue = self.cluster_queue(path)?;
        Some(cpus(&queue, "nominalQuota")? + cpus(&queue, "borrowingLimit")?)
    }

    fn settings(&self) -> BTreeMap<String, Value> {
        let mut settings = BTreeMap::new();
        for plural in ["resourceflavors", "cohorts", "clusterqueues", "localqueues"] {
            for object in self.tenant().written(plural) {
                let metadata = &object["metadata"];
                let name = object["spec"].get("clusterQueue").unwrap_or(&metadata["name"]);
                let kept = ["uid", "generation", "labels", "annotations"].map(|field| &metadata[field]);
                settings.insert(format!("{plural} {name}"), json!([kept, object["spec"]]));
            }
        }
        settings
    }

    /// Kueue admits up to the sum of all nominal quota.
    fn totals(&self) -> Vec<u64> {
        self.proxy.totals(|object| cpus(object, "nominalQuota"))
    }
}
