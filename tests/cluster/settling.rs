//! From `kubectl apply` to status.

use serde_json::{Value, json};

use crate::support::*;

fn example(folder: &str) -> Vec<String> {
    let files = std::fs::read_dir(repository(folder))
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let mut documents: Vec<String> =
        files.flat_map(|text| text.split("---\n").map(str::to_owned).collect::<Vec<_>>()).collect();
    documents.sort();
    documents
}

fn child(cluster: &Cluster, path: &str) -> Option<Value> {
    cluster.list(QUEUES).into_iter().find(|queue| queue["status"]["path"] == path)
}

fn await_event(cluster: &Cluster, name: &str, reason: &str) {
    eventually(&format!("{name} has the Event {reason}"), || {
        let events = cluster.list("/apis/events.k8s.io/v1/events");
        equal(
            events.iter().any(|event| event["regarding"]["name"] == name && event["reason"] == reason),
            true,
        )
    });
}

fn settle_the_company(cluster: &Cluster) -> Controller {
    cluster.kubectl(&["apply", "-f", "examples/company"], "").ok();
    let controller = Controller::start(cluster);
    cluster.await_plan();
    controller
}

#[test]
fn the_company_tree_settles_to_its_plan_in_any_order() {
    let cluster = Cluster::lease();
    let _controller = Controller::start(&cluster);
    let mut documents = example("examples/company");
    fastrand::Rng::with_seed(7).shuffle(&mut documents);
    for document in &documents {
        match document.contains("kind: Namespace") {
            true => cluster.apply_with_kubectl(document),
            false => cluster.apply(document),
        }
    }
    let plan = apportion(&["plan", "-f", "examples/company", "-o", "json"], "").json();
    cluster.await_statuses(|| plan.clone());
    let from_cluster =
        run(binary().args(["plan", "-o", "json"]).env("KUBECONFIG", cluster.kubeconfig()), "").json();
    assert_eq!(
        statuses(from_cluster["items"].as_array().unwrap()),
        statuses(plan["items"].as_array().unwrap())
    );

    let table = cluster.kubectl(&["get", "aq", "analytics"], "").ok();
    let words = table.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.starts_with("NAME PATH CAPACITY GUARANTEED READY REASON WARNING AGE analytics root.analytics 36% 144 cpu, 576Gi True Computed"), "{table}");
}

#[test]
fn a_restart_and_an_idle_pass_write_nothing() {
    let cluster = Cluster::lease();
    let mut controller = settle_the_company(&cluster);
    controller.await_rest();
    let writes = cluster.writes("apportion.dev");
    controller.signal("TERM");
    assert_eq!(controller.await_exit(), Some(0));
    let controller = Controller::start(&cluster);
    controller.await_rest();
    // A namespace that no queue selects causes one more pass.
    let passes = controller.metric("apportion_pass_duration_seconds_count");
    cluster.kubectl(&["create", "namespace", "unrelated"], "").ok();
    eventually("there is another pass", || {
        equal(controller.metric("apportion_pass_duration_seconds_count") > passes, true)
    });
    controller.await_rest();
    assert_eq!(cluster.writes("apportion.dev"), writes);
}

#[test]
fn children_follow_their_sources() {
    let cluster = Cluster::lease();
    let controller = settle_the_company(&cluster);
    let alice = child(&cluster, "root.research.notebooks.alice").unwrap();
    assert_eq!(alice["spec"], json!({"parent": "research.notebooks", "queueName": "alice"}));
    assert_eq!(alice["metadata"]["labels"], json!({"apportion.dev/auto-created": "true"}));
    assert_eq!(
        alice["metadata"]["ownerReferences"][0]["uid"],
        cluster.queue("research.notebooks")["metadata"]["uid"]
    );
    let alice = queue_path(alice["metadata"]["name"].as_str().unwrap());

    cluster.patch(
        &queue_path("research.notebooks"),
        &json!({"spec": {"autoCreate": {"template": {"maxCapacity": "5%"}}}}),
    );
    cluster.await_status(&alice, "/partitions/default/guaranteed/cpu", "20");
    cluster.patch(&sub_cluster_path("main"), &json!({"spec": {"capacity": {"cpu": 800}}}));
    cluster.await_status(&alice, "/partitions/default/guaranteed/cpu", "40");
    cluster.patch(&alice, &json!({"spec": {"capacity": "9w"}}));
    cluster.await_reason(&alice, "Degraded", "EditIgnored");

    cluster.apply(&queue("alice", "parent: research.notebooks"));
    cluster.await_gone(&alice);

    let series = "apportion_queue_guaranteed{root=\"company\",queue=\"tenants.unrelated-";
    cluster.kubectl(&["create", "namespace", "unrelated"], "").ok();
    cluster.kubectl(&["label", "namespace", "unrelated", "tenant=true"], "").ok();
    eventually("the namespace has a queue", || {
        child(&cluster, "root.tenants.unrelated").ok_or(String::new())
    });
    assert!(controller.metric(series).is_some());
    cluster.kubectl(&["delete", "namespace", "unrelated", "--wait=false"], "").ok();
    eventually("its queue has gone", || equal(child(&cluster, "root.tenants.unrelated").is_none(), true));
    assert_eq!(controller.metric(series), None);
    cluster.await_plan();
}

#[test]
fn an_error_is_reconciling_then_stalled_then_mended() {
    let cluster = Cluster::lease();
    let controller = settle_the_company(&cluster);
    let etl = queue_path("analytics.etl");
    cluster.patch(&etl, &json!({"spec": {"schedulingPolicy": "DRF"}}));
    cluster.await_reason(&etl, "Reconciling", "PolicyNotAllowed");
    await_event(&cluster, "analytics.etl", "PolicyNotAllowed");
    assert_eq!(controller.metric("apportion_errors{kind=\"Queue\",reason=\"PolicyNotAllowed\"}"), Some(2.0));
    cluster.await_reason(&queue_path("analytics"), "Stalled", "PolicyNotAllowed");
    cluster.patch(&etl, &json!({"spec": {"schedulingPolicy": null}}));
    cluster
        .kubectl(&["wait", "--for=condition=Ready", "--timeout=60s", "aq/analytics", "aq/analytics.etl"], "")
        .ok();
    await_event(&cluster, "analytics.etl", "Recovered");
    cluster.await_plan();
}

#[test]
fn the_controller_gives_the_figures_of_a_real_resource_manager() {
    let cluster = Cluster::lease();
    let _controller = Controller::start(&cluster);
    cluster.kubectl(&["apply", "-f", "examples/yarn-labels"], "").ok();
    cluster.await_statuses(|| apportion(&["plan", "-f", "examples/yarn-labels", "-o", "json"], "").json());

    let recorded =
        std::fs::read_to_string(repository("tests/data/yarn/capacity/labels-am-percent/expected.json"))
            .unwrap();
    let recorded: Value = serde_json::from_str(&recorded).unwrap();
    for (path, expected) in recorded["queues"].as_object().unwrap() {
        let queue = child(&cluster, path).unwrap();
        let factor = queue["spec"]["limits"]["userLimitFactor"].as_f64().unwrap_or(1.0).max(0.0);
        let levels = path.matches('.').count() as f64;
        if let Some(limit) = expected["maxApplications"].as_i64() {
            assert!(
                (queue["status"]["limits"]["maxApplications"].as_i64().unwrap() - limit).abs() <= 1,
                "{path}"
            );
        }
        for (partition, figures) in
            expected.as_object().unwrap().iter().filter(|(_, figures)| figures.is_object())
        {
            let ours = &queue["status"]["partitions"][partition];
            // YARN loses up to a unit at each level, and rounds AM limits to its minimum allocation.
            for (resource, key, step) in [("cpu", "cpu", 1.0), ("memory", "memoryMi", 1024.0)] {
                let compared = [
                    ("guaranteed", &ours["guaranteed"], levels),
                    ("max", &ours["max"], levels),
                    ("amLimit", &ours["amLimit"]["max"], step),
                    ("userAMLimit", &ours["amLimit"]["perUser"], step * (1.0 + factor)),
                ];
                for (figure, ours, tolerance) in
                    compared.into_iter().filter(|(figure, ..)| figures[figure].is_object())
                {
                    let (ours, theirs) =
                        (in_yarn_units(ours, resource), figures[figure][key].as_f64().unwrap());
                    assert!(
                        (ours - theirs).abs() <= tolerance,
                        "{path} {partition} {figure} {resource}: {ours}, and YARN has {theirs}"
                    );
                }
            }
        }
    }
}

#[test]
fn without_a_cluster_or_its_crds_run_says_what_to_do() {
    let outcome = apportion(&["run"], "");
    assert!(outcome.code == 2 && outcome.stderr.contains("set KUBECONFIG"), "{outcome:?}");

    let mut cluster = Cluster::start_bare();
    let run_there = |cluster: &Cluster| run(binary().arg("run").env("KUBECONFIG", cluster.kubeconfig()), "");
    let outcome = run_there(&cluster);
    assert!(outcome.code == 2 && outcome.stderr.contains("apportion crds | kubectl apply"), "{outcome:?}");
    cluster.stop_api_server();
    let outcome = run_there(&cluster);
    assert!(outcome.code == 2 && outcome.stderr.contains("that it is up (Connection refused"), "{outcome:?}");
}
