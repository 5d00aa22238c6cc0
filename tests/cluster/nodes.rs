//! A Kubernetes sub-cluster without Kueue: its nodes, and the way to reach it.

use serde_json::{Value, json};

use crate::chart::{helm, install, start_as_deployed};
use crate::support::*;

const CAPACITY: &str = "/partitions/default/capacity/cpu";

fn add_node(cluster: &Cluster, name: &str, labels: &Value, cpus: &str) {
    cluster.add_ready_node(name, labels, &json!({"cpu": cpus, "memory": "8Gi", "pods": "110"}));
}

fn report(cluster: &Cluster, node: &str, ready: &str) {
    let condition = json!({"type": "Ready", "status": ready, "lastHeartbeatTime": jiff::Timestamp::now()});
    cluster.patch(&format!("/api/v1/nodes/{node}/status"), &json!({"status": {"conditions": [condition]}}));
}

fn store_kubeconfig(cluster: &Cluster, name: &str, text: &str) {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"value": text}});
    cluster.apply_with_kubectl(&secret.to_string());
}

fn follow(cluster: &Cluster, name: &str, fields: &str) {
    cluster.apply(&(queue(name, "") + &sub_cluster(name, &format!("root: {name}, interval: 1s, {fields}"))));
}

/// The controller reads the Secret once in each observation.
fn await_observations(cluster: &Cluster, count: u64) {
    let asked = || {
        let metrics = cluster.get("/metrics");
        let series = metrics.as_str().unwrap().lines();
        let series = series.filter(|line| {
            line.starts_with("apiserver_request_total{")
                && line.contains(r#"resource="secrets""#)
                && line.contains(r#"verb="GET""#)
        });
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum::<u64>()
    };
    let goal = asked() + count;
    eventually("the nodes are observed again", || equal(asked() >= goal, true));
}

#[test]
fn capacity_follows_the_nodes_but_not_their_heartbeats_or_flapping() {
    let cluster = Cluster::lease();
    let (controller, path) = (Controller::start(&cluster), sub_cluster_path("here"));
    add_node(&cluster, "steady", &json!({}), "10");
    add_node(&cluster, "flaky", &json!({}), "10");
    add_node(&cluster, "gpu", &json!({"gpu": "h100"}), "4");
    add_node(&cluster, "master", &json!({"node-role.kubernetes.io/control-plane": ""}), "64");
    let pools = "reserved: {cpu: 10%}, partitions: {h100: {nodeLabels: {gpu: h100}, minCapacity: {nvidia.com/gpu: 8}}}";
    store_kubeconfig(&cluster, "here", &std::fs::read_to_string(cluster.kubeconfig()).unwrap());
    follow(
        &cluster,
        "here",
        &format!("kubernetes: {{kubeconfigSecretRef: {{name: here}}, shrinkAfter: 1h}}, {pools}"),
    );
    let h100 = json!({"cpu": "4", "memory": "8Gi", "nvidia.com/gpu": "8"});
    let partitions =
        json!({"default": {"capacity": {"cpu": "18", "memory": "16Gi"}}, "h100": {"capacity": h100}});
    cluster.await_status(&path, "/partitions", partitions.clone());
    cluster.await_plan();
    await_observations(&cluster, 2);
    controller.await_rest();

    let passes =
        |controller: &Controller| controller.metric("apportion_engine_duration_seconds_count").unwrap();
    let before = (passes(&controller), cluster.writes("apportion.dev"));
    for ready in ["False", "True", "Unknown"] {
        report(&cluster, "steady", "True");
        report(&cluster, "flaky", ready);
        await_observations(&cluster, 2);
    }
    assert_eq!((passes(&controller), cluster.writes("apportion.dev")), before);

    drop(controller);
    let controller = Controller::start(&cluster);
    await_observations(&cluster, 3);
    controller.await_rest();
    assert_eq!(cluster.get(&path)["status"]["partitions"], partitions, "a restart does not hurry the drop");

    cluster.patch(&path, &json!({"spec": {"kubernetes": {"shrinkAfter": "2s"}}}));
    cluster.await_status(&path, CAPACITY, "9");
    report(&cluster, "flaky", "True");
    cluster.await_status(&path, CAPACITY, "18");
    cluster.delete("/api/v1/nodes/flaky");
    cluster.await_status(&path, CAPACITY, "9");
}

#[test]
fn a_cluster_that_cannot_be_used_says_why_and_delays_no_other() {
    let cluster = Cluster::lease();
    let _controller = Controller::start(&cluster);
    add_node(&cluster, "node", &json!({}), "10");
    let good = std::fs::read_to_string(cluster.kubeconfig()).unwrap();
    let store = |name: &str, text: &str| store_kubeconfig(&cluster, name, text);
    let (token, marker, token_file) =
        (format!("token: {}", cluster.token), cluster.dir().join("ran"), cluster.dir().join("token"));
    std::fs::write(&token_file, &cluster.token).unwrap();
    // It takes connections, and never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    store("silent", &good.replace(&cluster.server, &format!("https://{}", silent.local_addr().unwrap())));
    store(
        "command",
        &good.replace(&token, &format!("exec: {{command: touch, args: [{}]}}", marker.display())),
    );
    store("file", &good.replace(&token, &format!("tokenFile: {}", token_file.display())));
    store("stale", &good.replace(&token, "token: expired"));
    store("good", &good);
    for name in ["silent", "command", "file", "stale", "missing", "good"] {
        follow(&cluster, name, &format!("kubernetes: {{kubeconfigSecretRef: {{name: {name}}}}}"));
    }
    follow(&cluster, "bare", "kubernetes: {kueue: {}}");

    cluster.await_status(&sub_cluster_path("good"), CAPACITY, "10");
    for (name, cause) in [
        ("command", "exec, which may run a command"),
        ("file", "tokenFile, which names a local file"),
        ("stale", "Unauthorized"),
        ("missing", "cannot read the Secret \"missing\""),
        ("bare", "install Kueue 0.15 or later, or remove spec.kubernetes.kueue"),
        ("silent", "no answer within 10 seconds"),
    ] {
        let message =
            cluster.await_reason(&sub_cluster_path(name), "Ready", "Unreachable")["message"].to_string();
        assert!(message.replace('\\', "").contains(cause), "{message}");
    }
    assert!(!marker.exists());

    store("stale", &good);
    cluster.await_status(&sub_cluster_path("stale"), CAPACITY, "10");
}

#[test]
fn the_chart_grants_nodes_and_kueue_only_when_asked() {
    let cluster = install("");
    let _controller = start_as_deployed(&cluster);
    let await_refusal = |name: &str, resource: &str| {
        eventually(&format!("{name} may not list {resource}"), || {
            let message = condition(&cluster.sub_cluster(name), "Ready")["message"].to_string();
            (message.contains(resource) && message.contains("rbac.nodes, rbac.kueue and rbac.resourceQuota"))
                .then_some(())
                .ok_or(message)
        });
    };
    add_node(&cluster, "node", &json!({}), "10");
    follow(&cluster, "plain", "kubernetes: {}");
    await_refusal("plain", "nodes is forbidden");

    helm(&cluster, "upgrade apportion charts/apportion --set rbac.nodes=true").ok();
    follow(&cluster, "queued", "kubernetes: {kueue: {}}");
    cluster.await_status(&sub_cluster_path("plain"), CAPACITY, "10");
    await_refusal("queued", "clusterqueues.kueue.x-k8s.io is forbidden");
}
