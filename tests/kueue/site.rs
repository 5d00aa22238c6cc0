//! A cluster with Kueue and the controller, which the tests that run at one time share.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use reqwest::Method;
use serde_json::{Value, json};

use crate::guide::blocks;
use crate::manager::{KUEUE, Manager};
use crate::support::guide::shell;
use crate::support::{
    Cluster, Controller, QUEUES, SUB_CLUSTERS, condition, equal, eventually, queue, repository, sub_cluster,
    sub_cluster_path,
};

/// Fields drop in this order, so the control plane goes last.
pub struct Site {
    controller: Option<Controller>,
    pub kueue: Manager,
    pub cluster: Cluster,
}

impl Site {
    /// As the guide says, so the controller has only the rights that the chart gives it.
    pub fn start() -> Self {
        let mut cluster = Cluster::start_bare();
        shell(&cluster, &repository(""), &blocks("Installing", "sh")[0]);
        cluster.await_crds();
        let kueue = Manager::start(&cluster);
        cluster.start_garbage_collector();
        Self { kueue, controller: Some(Controller::start_as_installed(&cluster)), cluster }
    }

    /// As by `kill -9`.
    pub fn restart_controller(&mut self) {
        self.controller = None;
        self.controller = Some(Controller::start_as_installed(&self.cluster));
    }

    /// It stops with the last test that uses it.
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Site>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let site = shared.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *shared = Arc::downgrade(&site);
        site
    }

    /// For a test on the shared site.
    pub fn tenant<'a>(&'a self, name: &'a str) -> Tenancy<'a> {
        Tenancy(Tenant::new(&self.cluster, name))
    }
}

/// Dropping it deletes the tenant's trees. Each SubCluster has watches of its own, which would slow down all later
/// tests. The objects in Kueue and their work stay.
pub struct Tenancy<'a>(Tenant<'a>);

impl<'a> Deref for Tenancy<'a> {
    type Target = Tenant<'a>;

    fn deref(&self) -> &Tenant<'a> {
        &self.0
    }
}

impl Drop for Tenancy<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        for (collection, root) in [(SUB_CLUSTERS, "/spec/root"), (QUEUES, "/status/root")] {
            for object in self.cluster.list(collection) {
                let root = object.pointer(root).and_then(Value::as_str).unwrap_or_default();
                if root == self.name || root == format!("{}-root", self.name) {
                    let path = format!("{collection}/{}", object["metadata"]["name"].as_str().unwrap());
                    let (code, answer) = self.cluster.request(Method::DELETE, &path, None);
                    // An auto-created Queue may have gone with its parent.
                    assert!([200, 404].contains(&code), "{answer}");
                }
            }
        }
    }
}

/// One test's part of a cluster: a root, a SubCluster, a namespace and nodes, all known by one name.
pub struct Tenant<'a> {
    pub cluster: &'a Cluster,
    pub name: &'a str,
}

impl<'a> Tenant<'a> {
    pub fn new(cluster: &'a Cluster, name: &'a str) -> Self {
        cluster.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        Self { cluster, name }
    }

    /// A Ready node.
    pub fn add_node(&self, name: &str, mut labels: Value, allocatable: Value) {
        labels["tenant"] = self.name.into();
        self.cluster.add_ready_node(&self.object(name), &labels, &allocatable);
    }

    pub fn add_cpus(&self, name: &str, cpus: u32) {
        self.add_node(name, json!({}), json!({"cpu": cpus.to_string(), "memory": "64Gi"}));
    }

    /// The name of an object of this tenant's.
    pub fn object(&self, name: &str) -> String {
        if name == "root" { self.name.to_owned() } else { format!("{}.{name}", self.name) }
    }

    /// Applies the root and its SubCluster, each with more fields. The tenant's namespace may use every queue.
    pub fn start(&self, root: &str, fields: &str) {
        let name = self.name;
        let root =
            format!("namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {name}}}}}, {root}");
        let kubernetes = format!(
            "kubernetes: {{nodeSelector: {{matchLabels: {{tenant: {name}}}}}, shrinkAfter: 0s, kueue: {{}}}}"
        );
        let spec = format!("root: {name}, interval: 1s, mode: Enforce, {kubernetes}, {fields}");
        self.cluster.apply(&(queue(name, &root) + &sub_cluster(name, &spec)));
    }

    /// Applies queues, each as its name, its parent and more fields.
    pub fn queues(&self, queues: &[(&str, &str, &str)]) {
        let manifest = |(name, parent, fields): &(&str, &str, &str)| {
            queue(&self.object(name), &format!("parent: {}, {fields}", self.object(parent)))
        };
        self.cluster.apply(&queues.iter().map(manifest).collect::<String>());
    }

    #[track_caller]
    pub fn await_words(&self, reason: &str, words: &str) {
        self.cluster.await_words(&sub_cluster_path(self.name), "Enforced", reason, words);
    }

    #[track_caller]
    pub fn await_enforced(&self, reason: &str) -> String {
        let condition = self.cluster.await_reason(&sub_cluster_path(self.name), "Enforced", reason);
        condition["message"].as_str().unwrap().to_owned()
    }

    /// The objects of one kind that have the label of the tenant's SubCluster.
    pub fn written(&self, plural: &str) -> Vec<Value> {
        self.cluster.list(&format!("{KUEUE}/{plural}?labelSelector=apportion.dev/sub-cluster={}", self.name))
    }

    pub fn cluster_queue(&self, name: &str) -> Value {
        self.cluster.get(&format!("{KUEUE}/clusterqueues/{}", self.object(name)))
    }

    /// Waits for a ClusterQueue's nominal CPUs in the default partition.
    #[track_caller]
    pub fn await_quota(&self, name: &str, cpus: &str) {
        eventually(&format!("{name} has {cpus} CPUs"), || {
            let enforced = condition(&self.cluster.sub_cluster(self.name), "Enforced");
            equal(&cpu_quota(&self.cluster_queue(name))["nominalQuota"], cpus)
                .map_err(|error| format!("{error}; {enforced}"))
        });
    }

    pub fn cordon(&self, node: &str, is_cordoned: bool) {
        let path = format!("/api/v1/nodes/{}", self.object(node));
        self.cluster.patch(&path, &json!({"spec": {"unschedulable": is_cordoned}}));
    }

    /// Jobs of one CPU each, in a LocalQueue.
    pub fn submit(&self, queue: &str, count: usize) {
        (0..count).for_each(|_| self.submit_pod(queue, json!({"cpu": "1"}), json!({})));
    }

    pub fn submit_pod(&self, queue: &str, limits: Value, pod: Value) {
        self.submit_job(json!({"generateName": format!("{queue}-")}), queue, limits, pod);
    }

    pub fn submit_job(&self, mut metadata: Value, queue: &str, limits: Value, mut pod: Value) {
        pod["restartPolicy"] = "Never".into();
        pod["containers"] = json!([{"name": "work", "image": "work", "resources": {"limits": limits}}]);
        metadata["labels"] = json!({"kueue.x-k8s.io/queue-name": queue});
        self.cluster
            .create(&self.jobs_path(), &json!({"metadata": metadata, "spec": {"template": {"spec": pod}}}));
    }

    fn jobs_path(&self) -> String {
        format!("/apis/batch/v1/namespaces/{}/jobs", self.name)
    }

    pub fn workloads_path(&self) -> String {
        format!("{KUEUE}/namespaces/{}/workloads", self.name)
    }

    fn jobs(&self, queue: &str) -> Vec<Value> {
        self.cluster.list(&format!("{}?labelSelector=kueue.x-k8s.io/queue-name={queue}", self.jobs_path()))
    }

    /// The Jobs of a LocalQueue that Kueue has let go.
    pub fn running(&self, queue: &str) -> Vec<Value> {
        let mut jobs = self.jobs(queue);
        jobs.retain(|job| job["spec"]["suspend"] == false);
        jobs
    }

    /// Waits until this many Jobs run, and this many more have been turned away. Of Workloads that are alike,
    /// Kueue tries and marks only the first.
    #[track_caller]
    pub fn await_jobs(&self, queue: &str, running: usize, refused: usize) {
        eventually(&format!("{queue} runs {running} Job(s) and has refused {refused}"), || {
            let mut workloads = self.cluster.list(&self.workloads_path());
            workloads.retain(|workload| workload["spec"]["queueName"] == queue);
            let mut waiting: Vec<_> =
                workloads.iter().map(|workload| condition(workload, "QuotaReserved")).collect();
            waiting.retain(|reserved| reserved["status"] != "True");
            let was_tried = waiting.iter().any(|reserved| reserved["status"] == "False");
            equal((self.running(queue).len(), waiting.len(), was_tried), (running, refused, refused > 0))
                .map_err(|error| format!("{error}; {:?}", waiting.first()))
        });
    }

    /// Deletes running Jobs. The garbage collector deletes their Workloads.
    pub fn finish(&self, queue: &str, count: usize) {
        self.running(queue)[..count].iter().for_each(|job| self.delete_job(job));
    }

    /// Deletes the Jobs that wait, and returns once their Workloads are gone.
    pub fn withdraw(&self, queue: &str) {
        let mut waiting = self.jobs(queue);
        waiting.retain(|job| job["spec"]["suspend"] == true);
        waiting.iter().for_each(|job| self.delete_job(job));
        self.await_jobs(queue, self.running(queue).len(), 0);
    }

    fn delete_job(&self, job: &Value) {
        let name = job["metadata"]["name"].as_str().unwrap();
        self.cluster.delete(&format!("{}/{name}?propagationPolicy=Background", self.jobs_path()));
    }
}

/// The CPU entry of the last flavor, which is the default partition's.
pub fn cpu_quota(holder: &Value) -> Value {
    let flavor = holder["spec"]["resourceGroups"][0]["flavors"].as_array().and_then(|flavors| flavors.last());
    let mut resources = flavor.and_then(|flavor| flavor["resources"].as_array()).into_iter().flatten();
    resources.find(|resource| resource["name"] == "cpu").cloned().unwrap_or_default()
}
