//! One tree over several sub-clusters, under declared load.

use serde_json::{Value, json};

use crate::proxy::Proxy;
use crate::support::*;

/// The most writes that the controller sends at once.
const IN_FLIGHT: usize = 8;

/// Each entry is a queue's path, and its used and pending CPUs.
fn declare_load(cluster: &Cluster, name: &str, entries: &[(&str, f64, f64)]) {
    let amounts = |cpu: f64| json!({"cpu": format!("{cpu:.3}"), "memory": format!("{:.0}Mi", cpu * 4096.0)});
    let entry = |&(queue, used, pending): &(&str, f64, f64)| json!({"queue": queue, "used": amounts(used), "pending": amounts(pending)});
    let load: Vec<Value> = entries.iter().map(entry).collect();
    cluster.patch(&sub_cluster_path(name), &json!({"spec": {"load": load}}));
}

fn set_load(cluster: &Cluster, name: &str, entries: &[(&str, f64, f64)]) {
    declare_load(cluster, name, entries);
    cluster.await_reason(&sub_cluster_path(name), "Ready", "Computed");
}

fn versions(cluster: &Cluster) -> Vec<Value> {
    cluster.list(QUEUES).iter().map(|queue| queue["metadata"]["resourceVersion"].clone()).collect()
}

fn serve_routes(cluster: &Cluster) -> Controller {
    Controller::start_with(cluster, &cluster.kubeconfig(), &["--serve-routes"])
}

fn settle_the_example(cluster: &Cluster) -> Controller {
    cluster.kubectl(&["apply", "-f", "examples/federation"], "").ok();
    let controller = serve_routes(cluster);
    cluster.await_plan();
    controller
}

fn move_demand_west(cluster: &Cluster) {
    set_load(cluster, "europe", &[("global.regulated", 60.0, 0.0)]);
    set_load(cluster, "east", &[]);
    set_load(cluster, "west", &[("global.batch", 110.0, 50.0), ("global.users.ada", 1.0, 0.0)]);
    let batch = queue_path("batch");
    cluster.await_status(&batch, "/partitions/default/subClusters/west/guaranteed/cpu", "119");
    cluster.await_status(&batch, "/route", "east");
}

#[test]
fn slices_and_routes_follow_demand_and_ignore_jitter_and_restarts() {
    let cluster = Cluster::lease();
    let controller = settle_the_example(&cluster);
    let batch = queue_path("batch");
    cluster.await_status(&batch, "/partitions/default/subClusters/east/guaranteed/cpu", "160");
    cluster.await_status(&batch, "/route", "europe");
    move_demand_west(&cluster);
    controller.await_rest();

    let before = versions(&cluster);
    drop(controller);
    let controller = serve_routes(&cluster);
    controller.await_rest();
    assert_eq!(versions(&cluster), before, "a restart moved something");
    for jitter in [1.01, 0.99, 1.005, 0.995, 1.0] {
        set_load(
            &cluster,
            "west",
            &[("global.batch", 110.0 * jitter, 50.0 / jitter), ("global.users.ada", jitter, 0.0)],
        );
        controller.await_rest();
        assert_eq!(versions(&cluster), before, "jitter of {jitter} caused a write");
    }
}

#[test]
fn a_burst_of_requests_spreads_out() {
    let cluster = Cluster::lease();
    let controller = settle_the_example(&cluster);
    move_demand_west(&cluster);
    let ask = |query: &str| {
        let (code, body) = controller.get(&format!("/route?{query}"));
        (code, serde_json::from_str::<Value>(&body).unwrap())
    };
    let answers: Vec<Value> =
        (0..40).map(|_| ask("queue=global&request=cpu=5,memory=20Gi").1["subCluster"].take()).collect();
    assert!(answers[0] == "east" && answers.contains(&json!("europe")), "{answers:?}");
    assert_eq!(
        ["queue=nobody", "queue=batch&request=memory=4", "", "queue=batch&request=cpu=999"]
            .map(|query| ask(query).0),
        [404, 400, 400, 422]
    );
}

#[test]
fn on_demand_children_come_and_expire() {
    let cluster = Cluster::lease();
    let controller = settle_the_example(&cluster);
    move_demand_west(&cluster);
    let paths = || -> Vec<Value> {
        let children = cluster.list(&format!("{QUEUES}?fieldSelector=spec.parent=users"));
        children.iter().map(|child| child["status"]["path"].clone()).collect()
    };
    cluster.patch(&queue_path("users"), &json!({"spec": {"autoCreate": {"expireAfter": "2s"}}}));
    set_load(&cluster, "west", &[("global.users.Ad_Hoc", 1.0, 0.0), ("global.users.J \"Müller\\", 0.0, 1.0)]);
    eventually("the children follow load", || {
        equal(paths(), ["global.users.Ad_Hoc", "global.users.J \"Müller\\"])
    });
    let (_, metrics) = controller.get("/metrics");
    assert!(
        metrics.contains(r#"path="global.users.J \"Müller\\",partition="default",resource="cpu"} 1.0"#),
        "{metrics}"
    );
    set_load(&cluster, "west", &[]);
    eventually("they have expired", || equal(paths().len(), 0));
}

#[test]
fn an_edit_overtakes_a_flood_of_load() {
    let cluster = Cluster::lease();
    let names: Vec<String> = (0..400).map(|index| format!("q{index}")).collect();
    let queues: String = names.iter().map(|name| queue(name, "parent: root")).collect();
    let tree = queue("root", "")
        + &queue("edited", "parent: root, capacity: 0%")
        + &sub_cluster("main", "root: root, capacity: {cpu: 4000}");
    cluster.kubectl(&["create", "-f", "-"], &(tree + &queues)).ok();
    let proxy = Proxy::start(&cluster, &cluster.token);
    let controller = Controller::start_with(&cluster, &proxy.kubeconfig, &[]);
    controller.await_rest();

    // The proxy holds the flood, so that all of it is still to be written when the edit comes.
    proxy.hold_writes();
    proxy.faults().attempts.clear();
    let await_write = |start: &str| {
        eventually(&format!("{start} is written"), || {
            equal(proxy.faults().attempts.iter().any(|path| path.starts_with(start)), true)
        });
    };
    let paths: Vec<String> = names.iter().map(|name| format!("root.{name}")).collect();
    declare_load(&cluster, "main", &paths.iter().map(|path| (path.as_str(), 5.0, 0.0)).collect::<Vec<_>>());
    await_write(&queue_path("q"));
    cluster.patch(&queue_path("edited"), &json!({"spec": {"maxCapacity": "1%"}}));
    await_write(&queue_path("edited"));
    proxy.release_writes();
    cluster.await_plan();

    let attempts = proxy.faults().attempts.clone();
    let ahead = attempts.iter().position(|path| path.starts_with(&queue_path("edited"))).unwrap();
    assert!(attempts.len() > names.len(), "there was no flood");
    assert!(ahead <= IN_FLIGHT, "the edit waited for {:?}", &attempts[..ahead]);
}
