//! `docs/multikueue.md`, on a manager and two workers that each run the real Kueue.

use serde_json::{Value, json};

use crate::manager::{KUEUE, Manager};
use crate::site::{Site, Tenant, cpu_quota};
use crate::support::guide::blocks;
use crate::support::{Cluster, condition, equal, eventually, queue_path, sub_cluster_path};

/// Fields drop in this order, so the control plane goes last.
struct Worker {
    _kueue: Manager,
    cluster: Cluster,
}

impl Worker {
    fn start(manager: &Cluster, name: &str, cpus: u32) -> Self {
        // With an old etcd a watch ends after three seconds, and the manager would take the worker for lost.
        assert!(
            std::env::var_os("APPORTION_BUILD_ETCD").is_some(),
            "set APPORTION_BUILD_ETCD=1, as make does"
        );
        let mut cluster = Cluster::start_bare();
        let kueue = Manager::start(&cluster);
        cluster.start_garbage_collector();
        Tenant::new(&cluster, "work").add_cpus("node", cpus);
        let kubeconfig = std::fs::read_to_string(cluster.kubeconfig()).unwrap();
        for namespace in ["apportion", "kueue-system"] {
            let secret = json!({"metadata": {"name": name}, "stringData": {"kubeconfig": kubeconfig}});
            manager.create(&format!("/api/v1/namespaces/{namespace}/secrets"), &secret);
        }
        let source = json!({"kubeConfig": {"locationType": "Secret", "location": name}});
        create(manager, "MultiKueueCluster", name, &json!({"clusterSource": source}));
        Self { _kueue: kueue, cluster }
    }

    fn running(&self, queue: &str) -> usize {
        let jobs = self.cluster.list("/apis/batch/v1/namespaces/work/jobs");
        jobs.iter().filter(|job| job["metadata"]["name"].as_str().unwrap().starts_with(queue)).count()
    }
}

fn create(cluster: &Cluster, kind: &str, name: &str, spec: &Value) {
    let object = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec});
    cluster.create(&format!("{KUEUE}/{}s", kind.to_lowercase()), &object);
}

#[track_caller]
fn await_quota(cluster: &Cluster, queue: &str, cpus: &str) {
    eventually(&format!("{queue} has {cpus} CPUs"), || {
        equal(&cpu_quota(&cluster.get(&format!("{KUEUE}/clusterqueues/{queue}")))["nominalQuota"], cpus)
    });
}

#[test]
fn a_job_is_submitted_once_and_runs_where_its_queue_has_room() {
    let site = Site::start();
    let manager = &site.cluster;
    let tenant = Tenant::new(manager, "work");
    tenant.add_cpus("ignored", 100);
    let mut east = Worker::start(manager, "east", 6);
    let west = Worker::start(manager, "west", 10);
    create(manager, "MultiKueueConfig", "workers", &json!({"clusters": ["east", "west"]}));
    let parameters = json!({"apiGroup": "kueue.x-k8s.io", "kind": "MultiKueueConfig", "name": "workers"});
    create(
        manager,
        "AdmissionCheck",
        "workers",
        &json!({"controllerName": "kueue.x-k8s.io/multikueue", "parameters": parameters}),
    );
    let tree = blocks("docs/multikueue.md", "Setting it up", "yaml").concat();
    manager.apply(&tree.replace("mode: Enforce", "mode: Enforce, interval: 1s"));
    await_quota(manager, "train", "8");
    for name in ["manager", "east", "west"] {
        manager.await_reason(&sub_cluster_path(name), "Enforced", "InSync");
    }
    assert!(
        west.cluster.get(&format!("{KUEUE}/clusterqueues/train"))["spec"]["admissionChecksStrategy"]
            .is_null()
    );
    let await_load = |queue: &str, used: &str, pending: &str| {
        eventually(&format!("{queue} uses {used} CPUs and waits for {pending}"), || {
            let load = manager.get(&queue_path(queue))["status"]["partitions"]["default"]["load"].take();
            equal(
                ["used", "pending"].map(|field| load[field]["cpu"].as_str().unwrap_or("0")),
                [used, pending],
            )
        });
    };
    let end_all = |workers: &[&Worker]| {
        manager.request(
            reqwest::Method::DELETE,
            "/apis/batch/v1/namespaces/work/jobs?propagationPolicy=Background",
            None,
        );
        eventually("all work has ended", || equal(workers.iter().map(|it| it.running("")).sum::<usize>(), 0));
        await_load("root", "0", "0");
    };

    // One Job is as large as the max, and the guarantee follows it.
    tenant.submit_pod("train", json!({"cpu": "10"}), json!({}));
    eventually("the large Job runs", || equal(west.running("train"), 1));
    tenant.submit("train", 1);
    await_load("train", "10", "1");
    await_quota(&west.cluster, "train", "8");
    await_quota(&east.cluster, "train", "0");
    assert_eq!(east.running("train"), 0);
    end_all(&[&east, &west]);

    // The manager has room for this one and no worker has, so each of them holds a copy.
    tenant.submit_pod("batch", json!({"cpu": "12"}), json!({}));
    eventually("both workers hold a copy", || {
        equal([&east, &west].map(|it| it.cluster.list(&tenant.workloads_path()).len()), [1, 1])
    });
    tenant.submit("batch", 1);
    await_load("batch", "1", "12");
    end_all(&[&east, &west]);

    tenant.submit("train", 12);
    await_load("train", "10", "2");
    tenant.submit("batch", 8);
    await_load("root", "16", "4");
    eventually("both workers are full", || equal([east.running(""), west.running("")], [6, 10]));
    assert_eq!(east.running("train") + west.running("train"), 10);
    end_all(&[&east, &west]);

    let edit_east = |spec: Value| manager.patch(&sub_cluster_path("east"), &json!({"spec": spec}));
    edit_east(json!({"unschedulable": true}));
    manager.await_reason(&sub_cluster_path("east"), "Enforced", "InSync");
    tenant.submit("batch", 12);
    await_load("batch", "10", "2");
    assert_eq!([east.running(""), west.running("")], [0, 10]);
    end_all(&[&east, &west]);

    edit_east(json!({"unschedulable": false, "lostAfter": "2s"}));
    east.cluster.stop_api_server();
    manager.await_reason(&sub_cluster_path("east"), "Ready", "Lost");
    await_quota(manager, "train", "5");
    tenant.submit("train", 8);
    await_load("train", "6", "2");
    let workloads = manager.list(&tenant.workloads_path());
    assert!(workloads.iter().all(|workload| condition(workload, "Evicted").is_null()));
}
