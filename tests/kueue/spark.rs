//! `kueue.drivers`, with Pods that have Spark's owner references and the labels of `docs/spark.md`.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::manager::KUEUE;
use crate::recorder::Recorder;
use crate::site::{Site, Tenant};
use crate::support::guide::blocks;
use crate::support::{documents, equal, eventually, queue_path, within};

const GUIDE: &str = "docs/spark.md";
const RECLAIMING: &str = "kueue: {reclaim: Any}";

impl Tenant<'_> {
    fn pods_path(&self) -> String {
        format!("/api/v1/namespaces/{}/pods", self.name)
    }

    /// One CPU, and Spark's default memory.
    fn start_spark_pod(&self, role: &str, name: &str, driver: Option<&Value>) {
        let mut metadata = json!({"name": name, "labels": {"spark-role": role}});
        for line in blocks(GUIDE, "spark-defaults.conf", "properties")[0].lines() {
            let (key, value) = line.split_once(' ').unwrap();
            if let Some((field, key)) =
                key.strip_prefix(&format!("spark.kubernetes.{role}.")).and_then(|it| it.split_once('.'))
            {
                metadata[format!("{field}s")][key] = value.trim().into();
            }
        }
        if let Some(driver) = driver.map(|driver| &driver["metadata"]) {
            let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": driver["name"], "uid": driver["uid"], "controller": true});
            metadata["ownerReferences"] = json!([owner]);
        }
        let container = json!({"name": "spark", "image": "spark", "resources": {"requests": {"cpu": "1", "memory": "1408Mi"}}});
        let pod =
            json!({"metadata": metadata, "spec": {"restartPolicy": "Never", "containers": [container]}});
        self.cluster.create(&self.pods_path(), &pod);
    }

    /// Those that Kueue has let go, and that have not ended.
    fn running_pods(&self, role: &str) -> Vec<Value> {
        let mut pods = self.cluster.list(&format!("{}?labelSelector=spark-role={role}", self.pods_path()));
        pods.retain(|pod| {
            pod["spec"]["schedulingGates"].is_null()
                && pod["status"]["phase"] == "Pending"
                && pod["metadata"]["deletionTimestamp"].is_null()
        });
        pods
    }

    #[track_caller]
    fn await_running_pods(&self, role: &str, count: usize) -> Vec<Value> {
        eventually(&format!("{count} {role}s run"), || {
            let pods = self.running_pods(role);
            equal(pods.len(), count).map(|()| pods)
        })
    }

    /// Submits applications of two executors each, and plays Spark until all have finished. Returns the most drivers
    /// that ran at once.
    fn run_applications(&self, prefix: &str, count: usize) -> usize {
        (0..count).for_each(|index| self.start_spark_pod("driver", &format!("{prefix}{index}"), None));
        let mut started = BTreeSet::new();
        let mut finished = 0;
        let mut peak = 0;
        within(std::time::Duration::from_secs(300), "all applications have finished", || {
            let drivers = self.running_pods("driver");
            let executors = self.running_pods("executor");
            peak = peak.max(drivers.len());
            for driver in &drivers {
                let name = driver["metadata"]["name"].as_str().unwrap();
                let own = [1, 2].map(|number| format!("{name}-exec-{number}"));
                if started.insert(name.to_owned()) {
                    own.iter().for_each(|executor| self.start_spark_pod("executor", executor, Some(driver)));
                } else if own.iter().all(|own| executors.iter().any(|it| it["metadata"]["name"] == *own)) {
                    own.iter().for_each(|executor| {
                        self.cluster.delete(&format!("{}/{executor}", self.pods_path()))
                    });
                    let ended = json!({"status": {"phase": "Succeeded"}});
                    self.cluster.patch(&format!("{}/{name}/status", self.pods_path()), &ended);
                    finished += 1;
                }
            }
            equal(finished, count)
        });
        peak
    }
}

#[test]
fn thirty_applications_all_finish_with_no_more_drivers_than_the_limit() {
    let site = Site::shared();
    let tenant = site.tenant("spark");
    tenant.add_node("node", json!({}), json!({"cpu": "40", "memory": "160Gi"}));
    tenant.start("", "");
    let mut etl = documents(&blocks(GUIDE, "The Queue", "yaml")[0]).remove(0);
    etl["spec"]["parent"] = tenant.name.into();
    site.cluster.apply(&etl.to_string());
    site.cluster.await_status(&queue_path("etl"), "/partitions/default/guaranteed/cpu", "20");
    eventually("the LocalQueue is there", || {
        equal(
            site.cluster
                .request(Method::GET, &format!("{KUEUE}/namespaces/spark/localqueues/etl-drivers"), None)
                .0,
            200,
        )
    });
    assert!(!tenant.await_enforced("InSync").contains("Not enforced"));
    assert_eq!(tenant.run_applications("app", 30), 4);

    site.cluster.patch(&queue_path("etl"), &json!({"spec": {"limits": {"maxRunningApplications": 2}}}));
    eventually("the limit is written", || {
        let drivers = site.cluster.get(&format!("{KUEUE}/clusterqueues/etl-drivers"));
        equal(drivers["spec"].to_string().contains(r#""name":"pods","nominalQuota":"2""#), true)
    });
    tenant.await_enforced("InSync");
    assert_eq!(tenant.run_applications("limited", 6), 2);
}

#[test]
fn a_driver_of_the_minimum_size_starts_with_a_tiny_guarantee_or_none() {
    let site = Site::shared();
    let tenant = site.tenant("minimum");
    tenant.add_cpus("node", 20);
    tenant.start("kueue: {drivers: {}}", "");
    tenant.queues(&[
        ("tiny", "root", "capacity: 1%"),
        ("none", "root", "capacity: 0%"),
        ("rest", "root", ""),
    ]);
    for queue in ["tiny-drivers", "none-drivers"] {
        (0..2).for_each(|_| tenant.submit_pod(queue, json!({"cpu": "1", "memory": "2Gi"}), json!({})));
        tenant.await_jobs(queue, 1, 1);
    }
}

#[test]
fn executors_count_against_the_max_and_a_sibling_reclaims_only_those() {
    let site = Site::shared();
    let tenant = site.tenant("reclaimed");
    tenant.add_cpus("node", 12);
    tenant.start(RECLAIMING, "");
    let etl = "capacity: 50%, maxCapacity: 75%, maxAMShare: 40%, kueue: {drivers: {}}";
    tenant.queues(&[("etl", "root", etl), ("sibling", "root", "")]);
    tenant.await_quota("etl-drivers", "2400m");
    tenant.await_enforced("InSync");
    tenant.start_spark_pod("driver", "first", None);
    let first = tenant.await_running_pods("driver", 1).remove(0);
    (0..7).for_each(|index| tenant.start_spark_pod("executor", &format!("early-{index}"), Some(&first)));
    tenant.await_running_pods("executor", 7);
    // Kueue evicts the newest first, which is now a driver.
    tenant.start_spark_pod("driver", "second", None);
    tenant.await_running_pods("driver", 2);
    (0..2).for_each(|index| tenant.start_spark_pod("executor", &format!("late-{index}"), Some(&first)));
    let load = |field: &str, cpus: &str| {
        let pointer = format!("/partitions/default/load/{field}/cpu");
        site.cluster.await_status(&queue_path(&tenant.object("etl")), &pointer, cpus);
    };
    load("pending", "2");
    load("used", "9");
    assert_eq!(tenant.running_pods("executor").len(), 7);

    tenant.submit("sibling", 6);
    tenant.await_jobs("sibling", 6, 0);
    tenant.await_running_pods("executor", 4);
    assert_eq!(tenant.running_pods("driver").len(), 2);
}

#[test]
fn turning_drivers_on_or_off_in_a_busy_queue_evicts_nothing() {
    let site = Site::shared();
    let tenant = site.tenant("toggled");
    tenant.add_cpus("node", 12);
    tenant.start(RECLAIMING, "");
    let declare = |kueue: &str| {
        let etl = format!("capacity: 50%, maxAMShare: 50%, kueue: {{{kueue}}}");
        tenant.queues(&[("etl", "root", &etl), ("sibling", "root", "")]);
    };
    declare("");
    tenant.await_quota("etl", "6");
    let mut recorder = Recorder::start(&tenant);
    for (queue, waiting) in [("sibling", 0), ("etl", 2)] {
        tenant.submit(queue, 6 + waiting);
        tenant.await_jobs(queue, 6, waiting);
    }
    tenant.submit("sibling", 2);

    declare("drivers: {}");
    tenant.await_quota("etl-drivers", "3");
    tenant.await_enforced("InSync");
    tenant.withdraw("etl");
    tenant.withdraw("sibling");
    tenant.finish("etl", 2);
    site.cluster.await_status(&queue_path(tenant.name), "/partitions/default/load/used/cpu", "10");
    tenant.submit("etl-drivers", 2);
    tenant.await_jobs("etl-drivers", 2, 0);
    tenant.submit("etl", 2);
    tenant.await_jobs("etl", 4, 2);

    declare("drivers: {enabled: false}");
    tenant.await_quota("etl-drivers", "2");
    tenant.await_quota("etl", "4");
    tenant.await_enforced("InSync");
    tenant.start(RECLAIMING, "prune: true");
    tenant.finish("etl-drivers", 2);
    for plural in [
        "clusterqueues/toggled.etl-drivers",
        "cohorts/toggled.etl",
        "namespaces/toggled/localqueues/etl-drivers",
    ] {
        site.cluster.await_gone(&format!("{KUEUE}/{plural}"));
    }
    tenant.await_jobs("etl", 6, 0);
    assert_eq!(recorder.peak_and_evictions(), (12, 0));
}
