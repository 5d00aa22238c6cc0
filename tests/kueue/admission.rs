//! What Kueue admits under a tree.

use serde_json::{Value, json};

use crate::site::{Site, Tenant};
use crate::support::{QUEUES, equal, eventually, queue_path, sub_cluster_path};

#[test]
fn maximums_bind_and_a_guarantee_comes_back_on_request() {
    let site = Site::shared();
    let tenant = site.tenant("limits");
    tenant.add_cpus("node", 10);
    tenant.queues(&[
        ("a", "root", "capacity: 40%, maxCapacity: 60%"),
        ("a1", "a", "resources: {cpu: {maxCapacity: 4}}"),
        ("a2", "a", ""),
        ("b", "root", "capacity: 60%"),
    ]);
    tenant.start("", "");
    tenant.await_enforced("InSync");

    tenant.submit("a1", 5);
    tenant.await_jobs("a1", 4, 1);
    tenant.submit("a2", 3);
    tenant.await_jobs("a2", 2, 1);
    let load = "/partitions/default/load";
    site.cluster.await_status(&queue_path("limits.a"), &format!("{load}/used/cpu"), "6");
    site.cluster.await_status(&queue_path("limits.a"), &format!("{load}/pending/cpu"), "2");

    tenant.submit("b", 6);
    tenant.await_jobs("b", 4, 2);
    tenant.await_jobs("a1", 4, 1);
    site.cluster.patch(&queue_path("limits"), &json!({"spec": {"kueue": {"reclaim": "Any"}}}));
    tenant.await_jobs("b", 6, 0);
    tenant.await_jobs("a1", 2, 3);
    tenant.await_jobs("a2", 2, 1);
}

#[test]
fn kueue_admits_exactly_the_max_that_lending_limits_leave() {
    let site = Site::shared();
    let tenant = site.tenant("lending");
    tenant.add_cpus("node", 12);
    tenant.queues(&[
        ("p", "root", "capacity: 2w, lendingLimit: 75%"),
        ("kept", "p", "lendingLimit: 25%"),
        ("inside", "p", ""),
        ("outside", "root", ""),
    ]);
    tenant.start("", "");
    for (name, max) in [("outside", 9), ("inside", 9), ("kept", 12)] {
        site.cluster.await_status(
            &queue_path(&tenant.object(name)),
            "/partitions/default/max/cpu",
            max.to_string(),
        );
        tenant.submit_pod(name, json!({"cpu": format!("{max}001m")}), json!({}));
        tenant.submit_pod(name, json!({"cpu": max.to_string()}), json!({}));
        tenant.await_jobs(name, 1, 1);
        tenant.withdraw(name);
        tenant.finish(name, 1);
    }
}

#[test]
fn quota_follows_nodes_and_namespaces() {
    let site = Site::shared();
    let (cluster, tenant) = (&site.cluster, site.tenant("growth"));
    tenant.add_cpus("first", 2);
    tenant.add_node("master", json!({"node-role.kubernetes.io/control-plane": ""}), json!({"cpu": "64"}));
    tenant.queues(&[("a", "root", "")]);
    tenant.start(
        "kueue: {reclaim: Any}, autoCreate: {namespaces: {selector: {matchLabels: {joins: growth}}}}",
        "",
    );
    tenant.await_enforced("InSync");
    tenant.submit("a", 4);
    tenant.await_jobs("a", 2, 2);
    tenant.add_cpus("second", 2);
    tenant.await_jobs("a", 4, 0);

    cluster.create(
        "/api/v1/namespaces",
        &json!({"metadata": {"name": "newcomer", "labels": {"joins": "growth"}}}),
    );
    let newcomer = Tenant { cluster, name: "newcomer" };
    newcomer.submit("newcomer", 3);
    newcomer.await_jobs("newcomer", 2, 1);
    tenant.await_jobs("a", 2, 2);
    eventually("the namespace's own queue shows its load", || {
        let queue =
            cluster.list(QUEUES).into_iter().find(|queue| queue["status"]["path"] == "growth.newcomer");
        equal(&queue.unwrap_or_default()["status"]["partitions"]["default"]["load"]["used"]["cpu"], "2")
    });

    tenant.cordon("second", true);
    tenant.await_quota("a", "1");
}

#[test]
fn a_gpu_pool_takes_only_its_own_work_and_uncounted_requests_pass() {
    let site = Site::shared();
    let tenant = site.tenant("pools");
    tenant.add_cpus("plain", 2);
    tenant.add_node(
        "gpu",
        json!({"gpu": "h100"}),
        json!({"cpu": "8", "memory": "64Gi", "nvidia.com/gpu": "2"}),
    );
    tenant.queues(&[("web", "root", "partitions: {h100: {maxCapacity: 0%}}"), ("ml", "root", "")]);
    tenant.start("", "partitions: {h100: {nodeLabels: {gpu: h100}}}");
    tenant.await_enforced("InSync");

    tenant.submit("ml", 3);
    tenant.await_jobs("ml", 2, 1);
    let train = |queue: &str| {
        let pod = json!({"tolerations": [{"key": "apportion.dev/partition", "value": "h100"}]});
        tenant.submit_pod(queue, json!({"cpu": "1", "nvidia.com/gpu": "1"}), pod);
    };
    train("web");
    tenant.await_jobs("web", 0, 1);
    (0..3).for_each(|_| train("ml"));
    tenant.await_jobs("ml", 4, 2);
    let is_on_gpus = |job: &Value| job["spec"]["template"]["spec"]["nodeSelector"]["gpu"] == "h100";
    assert_eq!(tenant.running("ml").into_iter().filter(is_on_gpus).count(), 2);
    for (pointer, amount) in [
        ("h100/load/used/nvidia.com~1gpu", "2"),
        ("h100/load/pending/nvidia.com~1gpu", "1"),
        ("default/load/pending/cpu", "1"),
    ] {
        site.cluster.await_status(&queue_path("pools.ml"), &format!("/partitions/{pointer}"), amount);
    }

    tenant.submit_pod("web", json!({"memory": "1Gi", "ephemeral-storage": "1Gi"}), json!({}));
    tenant.submit_pod("web", json!({"memory": "1Gi", "example.com/licence": "1"}), json!({}));
    eventually("a device that no node has is at a quota of 0", || {
        let queue = tenant.cluster_queue("web");
        let covered = queue["spec"]["resourceGroups"][1]["flavors"][0]["resources"].as_array();
        let licence = covered.into_iter().flatten().find(|quota| quota["name"] == "example.com/licence");
        equal(&licence.cloned().unwrap_or_default()["nominalQuota"], "0")
    });
    tenant.await_jobs("web", 1, 2);
    let only_gpus = json!({"spec": {"kubernetes": {"resources": ["nvidia.com/gpu"]}}});
    site.cluster.patch(&sub_cluster_path("pools"), &only_gpus);
    tenant.await_jobs("web", 2, 1);
    tenant.await_enforced("InSync");
}
