//! Control planes from a pool, and how one is cleaned for the next test.

use std::ops::{Deref, DerefMut};

use reqwest::Method;
use serde_json::{Value, json};

use super::{Cluster, Lease, Pool, QUEUES, Reusable, SUB_CLUSTERS, equal, eventually};

const NAMESPACES: &str = "/api/v1/namespaces";
const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

/// These are deleted between tests, as are all namespaces that a test made.
const EMPTIED: [&str; 8] = [
    SUB_CLUSTERS,
    QUEUES,
    "/api/v1/nodes",
    "/api/v1/namespaces/default/configmaps",
    "/api/v1/namespaces/default/secrets",
    "/api/v1/namespaces/kube-system/secrets",
    "/apis/coordination.k8s.io/v1/namespaces/default/leases",
    "/api/v1/namespaces/default/events",
];

/// The API server follows these with a delay that it does not report, so a change to one is not undone.
const RULES: [&str; 6] = [
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies",
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles",
];

pub type LeasedCluster = Lease<PooledCluster>;

impl Cluster {
    /// An empty cluster for this test alone, with apportion's CRDs and kube-controller-manager.
    /// A test may also change CRDs, admission or RBAC, or stop the API server. The next then starts a new one.
    pub fn lease() -> LeasedCluster {
        static POOL: Pool<PooledCluster> = Pool::new();
        POOL.lease()
    }
}

pub struct PooledCluster {
    cluster: Cluster,
    rules: Vec<Value>,
}

impl Reusable for PooledCluster {
    fn start() -> Self {
        let mut cluster = Cluster::start();
        cluster.start_controllers();
        Self { rules: rules(&cluster), cluster }
    }

    fn reset(&mut self) -> bool {
        if !self.is_up() || rules(self) != self.rules {
            return false;
        }
        std::fs::remove_dir_all(self.dir()).unwrap();
        std::fs::create_dir(self.dir()).unwrap();
        eventually("the namespaces are gone", || equal(delete_namespaces(self), Vec::<String>::new()));
        eventually("the cluster is empty", || {
            let left = EMPTIED.into_iter().flat_map(|collection| delete_all(self, collection));
            equal(left.collect::<Vec<_>>(), Vec::<String>::new())
        });
        true
    }
}

fn rules(cluster: &Cluster) -> Vec<Value> {
    let objects = RULES.into_iter().flat_map(|collection| cluster.list_metadata(collection));
    objects.map(|object| json!([object["metadata"]["uid"], object["metadata"]["generation"]])).collect()
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// Returns the paths of those that it found.
fn delete_namespaces(cluster: &Cluster) -> Vec<String> {
    let mut namespaces = cluster.list(NAMESPACES);
    namespaces.retain(|namespace| !SYSTEM_NAMESPACES.contains(&name(namespace)));
    let mut paths = Vec::new();
    for namespace in &namespaces {
        let path = format!("{NAMESPACES}/{}", name(namespace));
        if namespace["metadata"]["deletionTimestamp"].is_null() {
            cluster.delete(&path);
        }
        paths.push(path);
    }
    paths
}

/// Returns the paths of those that finalizers kept.
fn delete_all(cluster: &Cluster, collection: &str) -> Vec<String> {
    cluster.request(Method::DELETE, collection, None);
    let kept = cluster.list(collection);
    let paths: Vec<String> = kept.iter().map(|object| format!("{collection}/{}", name(object))).collect();
    for path in &paths {
        cluster.request(Method::PATCH, path, Some(&json!({"metadata": {"finalizers": null}})));
    }
    paths
}

impl Deref for PooledCluster {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl DerefMut for PooledCluster {
    fn deref_mut(&mut self) -> &mut Cluster {
        &mut self.cluster
    }
}
