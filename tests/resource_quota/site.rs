//! A cluster of one node, and a controller whose writes to it pass a proxy.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::proxy::Proxy;
use crate::support::quota::{QUOTAS, millicores};
use crate::support::{
    Cluster, Controller, LeasedCluster, equal, eventually, queue, sub_cluster, sub_cluster_path,
};

/// Fields drop in this order, so the control plane goes last.
pub struct Site {
    pub controller: Controller,
    pub proxy: Proxy,
    cluster: LeasedCluster,
}

impl Deref for Site {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Site {
    /// Each namespace is given as its name and its label `team`.
    pub fn start(cpus: u64, namespaces: &[(&str, &str)]) -> Self {
        let cluster = Cluster::lease();
        cluster.add_cpus("node", cpus);
        namespaces.iter().for_each(|(name, team)| cluster.add_namespace(name, &json!({"team": team})));
        let proxy = Proxy::start(&cluster, &cluster.token);
        proxy.store_kubeconfig(&cluster, "proxy");
        Self { controller: Controller::start(&cluster), proxy, cluster }
    }

    /// Applies the root, the SubCluster `main` with more fields, and some teams.
    pub fn enforce(&self, fields: &str, teams: &[(&str, &str)]) {
        let kubernetes =
            "kubernetes: {kubeconfigSecretRef: {name: proxy}, shrinkAfter: 0s, resourceQuota: {}}";
        let main = sub_cluster("main", &format!("root: root, mode: Enforce, {kubernetes}, {fields}"));
        self.apply(&(queue("root", "") + &leaves(teams) + &main));
    }

    /// Applies leaves of the root, each as its team and its capacity.
    pub fn declare(&self, teams: &[(&str, &str)]) {
        self.apply(&leaves(teams));
    }

    pub fn edit(&self, spec: Value) {
        self.patch(&sub_cluster_path("main"), &json!({"spec": spec}));
    }

    #[track_caller]
    pub fn await_enforced(&self, reason: &str, words: &str) {
        self.await_words(&sub_cluster_path("main"), "Enforced", reason, words);
    }

    pub fn writes(&self) -> usize {
        self.proxy.faults().attempts.len()
    }

    /// Waits until a poll has seen this use.
    #[track_caller]
    pub fn await_use(&self, cpus: u64) {
        eventually("a poll has seen the use", || equal(self.polled_millicores(), cpus * 1000));
    }

    /// Waits until a poll has seen what the quotas count. After an edit of a quota, Kubernetes may miss a new Pod.
    #[track_caller]
    pub fn await_poll(&self) {
        eventually("a poll has seen what the quotas count", || {
            let quotas = self.list(QUOTAS);
            let counted: u64 = quotas.iter().filter_map(|quota| millicores(&quota["status"]["used"])).sum();
            equal(self.polled_millicores(), counted)
        });
    }

    /// The metric is exact, where status may stay 5% off.
    fn polled_millicores(&self) -> u64 {
        let series = r#"apportion_queue_used{root="root",queue="root",path="root",partition="default",resource="cpu"}"#;
        (self.controller.metric(series).unwrap_or(0.0) * 1000.0).round() as u64
    }

    #[track_caller]
    pub fn await_event(&self, reason: &str, words: &str) {
        eventually(&format!("there is an Event {reason} with {words:?}"), || {
            let events = self.list(&format!("/api/v1/events?fieldSelector=reason={reason}"));
            equal(events.iter().any(|event| event["message"].as_str().unwrap().contains(words)), true)
                .map_err(|_| json!(events).to_string())
        });
    }
}

fn leaves(teams: &[(&str, &str)]) -> String {
    let leaf = |(team, capacity): &(&str, &str)| {
        queue(
            team,
            &format!(
                "parent: root, capacity: {capacity}, namespaceSelector: {{matchLabels: {{team: {team}}}}}"
            ),
        )
    };
    teams.iter().map(leaf).collect()
}
