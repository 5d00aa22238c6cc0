//! A fault in one tree, or on one object, delays no other, and the objects that it concerns say so.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::proxy::Proxy;
use crate::support::*;

const CPU: &str = "/partitions/default/guaranteed/cpu";
const LEAVES: usize = 30;

fn numbered(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn add_bystander(cluster: &Cluster) {
    let leaves = numbered(LEAVES, |index| queue(&format!("leaf{index}"), "parent: bystander"));
    cluster.apply(
        &(queue("bystander", "")
            + &sub_cluster("bystander", "root: bystander, capacity: {cpu: 30}")
            + &leaves),
    );
    cluster.await_status(&queue_path("leaf0"), CPU, "1");
}

/// Behind a pause of seconds after each failed write, this would take minutes.
#[track_caller]
fn assert_bystander_follows(cluster: &Cluster) {
    cluster.patch(&sub_cluster_path("bystander"), &json!({"spec": {"capacity": {"cpu": 2 * LEAVES}}}));
    within(Duration::from_secs(20), "the other tree has its new figures", || {
        let leaves = cluster.list(&format!("{QUEUES}?fieldSelector=spec.parent=bystander"));
        let is_current = |leaf: &&Value| leaf["status"].pointer(CPU) == Some(&json!("2"));
        equal(leaves.iter().filter(is_current).count(), LEAVES)
    });
}

fn children(cluster: &Cluster) -> Vec<Value> {
    cluster.list(&format!("{QUEUES}?labelSelector=apportion.dev/auto-created=true"))
}

const POLICY: &str = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-children}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apportion.dev], apiVersions: ['*'], operations: [CREATE], resources: [queues]}]
  validations: [{expression: \"!object.metadata.name.startsWith('people.')\", message: not on Fridays, reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-children}
spec: {policyName: no-children, validationActions: [Deny]}
";

#[test]
fn children_that_a_policy_forbids_delay_nothing_and_their_owner_says_why() {
    let cluster = Cluster::lease();
    cluster.apply_with_kubectl(POLICY);
    let probe = &documents(&queue("people.probe", ""))[0];
    eventually("the policy is in force", || {
        equal(cluster.request(Method::POST, &format!("{QUEUES}?dryRun=All"), Some(probe)).0, 403)
    });
    let controller = Controller::start(&cluster);
    add_bystander(&cluster);
    let names = numbered(100, |index| format!("n{index},"));
    cluster.apply(&(queue("root", "") + &sub_cluster("main", "root: root, capacity: {cpu: 100}")));
    cluster.apply(&queue("people", &format!("parent: root, autoCreate: {{names: [{names}]}}")));
    let warning = cluster.await_words(&queue_path("people"), "Degraded", "ChildRefused", "not on Fridays");
    assert!(warning["message"].as_str().unwrap().contains("100 are missing"), "{warning}");
    assert_bystander_follows(&cluster);

    cluster.delete("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/no-children");
    cluster.await_plan();
    controller.await_rest();
    assert_eq!(
        (children(&cluster).len(), condition(&cluster.queue("people"), "Degraded")),
        (100, Value::Null)
    );
}

#[test]
fn statuses_that_etcd_would_refuse_delay_nothing_and_say_so_as_plan_does() {
    let cluster = Cluster::lease();
    let capacity =
        format!("capacity: {{{}}}", numbered(16, |index| format!("devices.example.com/kind-{index}: 1000,")));
    let partitions = numbered(31, |index| format!("p{index}: {{{capacity}}},"));
    for index in 0..50 {
        let spec = format!("root: root, {capacity}, partitions: {{{partitions}}}");
        cluster.create(SUB_CLUSTERS, &documents(&sub_cluster(&format!("c{index}"), &spec))[0]);
    }
    let controller = Controller::start(&cluster);
    add_bystander(&cluster);
    cluster.apply(&(queue("root", "") + &queue("a", "parent: root")));
    for name in ["root", "a"] {
        cluster.await_words(&queue_path(name), "Ready", "LimitExceeded", "etcd");
    }
    assert_bystander_follows(&cluster);
    assert_eq!(controller.metric("apportion_api_errors_total{verb=\"status\",code=\"500\""), None);
    let plan = run(binary().arg("plan").args(["--depth", "0"]).env("KUBECONFIG", cluster.kubeconfig()), "");
    assert!(plan.code == 1 && plan.stderr.contains("fit in etcd"), "{}", plan.stderr);
}

#[test]
fn a_status_that_the_server_finds_too_large_loses_its_old_figures() {
    let cluster = Cluster::lease();
    let proxy = Proxy::start(&cluster, &cluster.token);
    let _controller = Controller::start_with(&cluster, &proxy.kubeconfig, &[]);
    add_bystander(&cluster);
    let is_large = |write: &str| write.contains("/bystander/status") && write.contains("guaranteed");
    proxy.faults().rule = Some(Box::new(move |write| is_large(write).then_some(413)));
    assert_bystander_follows(&cluster);
    cluster.await_reason(&queue_path("bystander"), "Ready", "LimitExceeded");
    assert_eq!(cluster.queue("bystander")["status"]["partitions"], Value::Null);
    proxy.faults().rule = None;
    cluster.await_plan();
}

#[test]
fn a_status_that_is_refused_for_good_causes_no_passes() {
    for code in [400, 422] {
        let cluster = Cluster::lease();
        let proxy = Proxy::start(&cluster, &cluster.token);
        proxy.faults().rule = Some(Box::new(move |write| write.contains("/refused/").then_some(code)));
        let controller = Controller::start_with(&cluster, &proxy.kubeconfig, &[]);
        cluster.apply(&(queue("root", "") + &queue("refused", "parent: root")));
        let passes_at_attempt = |attempt: f64| {
            let errors = format!("apportion_api_errors_total{{verb=\"status\",code=\"{code}\"");
            eventually("it is retried", || equal(controller.metric(&errors) >= Some(attempt), true));
            controller.metric("apportion_pass_duration_seconds_count")
        };
        cluster.await_reason(&queue_path("root"), "Ready", "Computed");
        assert_eq!(passes_at_attempt(6.0), passes_at_attempt(7.0));
        assert_eq!(controller.metric("apportion_settled "), Some(0.0));
    }
}

#[test]
fn a_child_that_is_stuck_on_a_finalizer_has_no_figures_and_is_made_again_when_it_has_gone() {
    let cluster = Cluster::lease();
    let controller = Controller::start(&cluster);
    let people = |names: &str| queue("people", &format!("parent: root, autoCreate: {{names: [{names}]}}"));
    cluster.apply(
        &(queue("root", "") + &sub_cluster("main", "root: root, capacity: {cpu: 10}") + &people("ann")),
    );
    cluster.await_plan();
    let child = children(&cluster).remove(0);
    let path = queue_path(child["metadata"]["name"].as_str().unwrap());
    cluster.patch(&path, &json!({"metadata": {"finalizers": ["example.com/backup"]}}));

    for names in ["", "ann"] {
        cluster.apply(&people(names));
        cluster.await_reason(&queue_path("people"), "Ready", "Computed");
        cluster.await_words(&path, "Ready", "Terminating", "example.com/backup");
        controller.await_rest();
        assert_eq!(cluster.get(&path)["status"]["partitions"], Value::Null);
    }
    cluster.patch(&path, &json!({"metadata": {"finalizers": null}}));
    cluster.await_status(&path, CPU, "10");
    assert_ne!(cluster.get(&path)["metadata"]["uid"], child["metadata"]["uid"]);
    assert_eq!(controller.metric("apportion_api_errors_total{verb=\"create\""), None);
}

fn follow_nodes(cluster: &Cluster, name: &str, selector: &str) {
    cluster.apply(&sub_cluster(name, &format!("root: root, interval: 1s, kubernetes: {{{selector}}}")));
    cluster.await_reason(&sub_cluster_path(name), "Ready", "Computed");
}

#[test]
fn a_node_with_many_resources_takes_no_capacity_from_the_tree() {
    let cluster = Cluster::lease();
    let _controller = Controller::start(&cluster);
    cluster.add_ready_node("sound", &json!({}), &json!({"cpu": "10", "z.io/gpu": "2"}));
    cluster.apply(&queue("root", ""));
    follow_nodes(&cluster, "main", "");
    let mut crowded: Value = (0..15).map(|index| (format!("a.io/d{index}"), json!("0"))).collect();
    crowded["cpu"] = "5".into();
    cluster.add_ready_node("crowded", &json!({}), &crowded);
    cluster.await_words(&sub_cluster_path("main"), "Degraded", "NotCounted", "a.io/d0");
    cluster.await_status(
        &queue_path("root"),
        "/partitions/default/guaranteed",
        json!({"cpu": "15", "memory": "0", "z.io/gpu": "2"}),
    );
    cluster.await_plan();
}

#[test]
fn a_node_that_two_sub_clusters_select_counts_once_also_after_a_restart() {
    let cluster = Cluster::lease();
    let controller = Controller::start(&cluster);
    cluster.add_ready_node("east", &json!({"zone": "east"}), &json!({"cpu": "10"}));
    cluster.add_ready_node("west", &json!({"zone": "west"}), &json!({"cpu": "5"}));
    cluster.apply(&queue("root", ""));
    follow_nodes(&cluster, "first", "nodeSelector: {matchLabels: {zone: east}}");
    for name in ["second", "third"] {
        follow_nodes(&cluster, name, "");
        cluster.await_words(&sub_cluster_path(name), "Degraded", "Duplicate", "\"first\"");
    }
    cluster.await_status(&queue_path("root"), CPU, "15");
    cluster.await_plan();
    controller.await_rest();

    drop(controller);
    let controller = Controller::start(&cluster);
    eventually("all have been polled again", || {
        equal(controller.metric("apportion_backend_polls_total") >= Some(9.0), true)
    });
    controller.await_rest();
    assert_eq!(controller.metric("apportion_writes_total"), Some(0.0));

    cluster.delete(&sub_cluster_path("first"));
    cluster.await_status(&sub_cluster_path("second"), "/partitions/default/capacity/cpu", "15");
    cluster.await_status(&queue_path("root"), CPU, "15");
}

#[test]
fn an_outage_of_the_controllers_own_server_makes_no_sub_cluster_unreachable() {
    let cluster = Cluster::lease();
    cluster.add_ready_node("node", &json!({}), &json!({"cpu": "10"}));
    let kubeconfig = std::fs::read_to_string(cluster.kubeconfig()).unwrap();
    let secret = json!({"metadata": {"name": "far"}, "stringData": {"kubeconfig": kubeconfig}});
    cluster.create("/api/v1/namespaces/default/secrets", &secret);
    for (name, fields) in [("far", "kubeconfigSecretRef: {name: far}"), ("own", "")] {
        let spec = format!("root: {name}, interval: 1s, lostAfter: 1s, kubernetes: {{{fields}}}");
        cluster.apply(&(queue(name, "") + &sub_cluster(name, &spec)));
    }
    let proxy = Proxy::start(&cluster, &cluster.token);
    let controller = Controller::start_with(&cluster, &proxy.kubeconfig, &[]);
    for name in ["far", "own"] {
        cluster.await_status(&queue_path(name), CPU, "10");
    }
    controller.await_rest();
    let writes = proxy.faults().writes;

    // The controller's own watches stay up, so any verdict on a sub-cluster would be written at once.
    for path in ["/secrets/", "/version"] {
        proxy.faults().broken_path = Some(path);
        let polls = || controller.metric("apportion_backend_polls_total").unwrap_or_default();
        let goal = polls() + 8.0;
        eventually("lostAfter has passed", || equal(polls() >= goal || proxy.faults().writes > writes, true));
    }
    assert_eq!(proxy.faults().writes, writes);
    proxy.faults().broken_path = Some("/secrets/");
    cluster.add_ready_node("more", &json!({}), &json!({"cpu": "5"}));
    for name in ["far", "own"] {
        cluster.await_status(&queue_path(name), CPU, "15");
    }
}

#[test]
fn crds_that_prune_a_status_field_cause_no_loop_and_are_named() {
    let cluster = Cluster::lease();
    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/summary";
    let patch = json!([{"op": "remove", "path": field}]).to_string();
    cluster.kubectl(&["patch", "crd", "queues.apportion.dev", "--type=json", "-p", &patch], "").ok();
    cluster.apply(&queue("root", ""));
    eventually("the field is pruned", || {
        cluster.patch(&format!("{}/status", queue_path("root")), &json!({"status": {"summary": "probe"}}));
        equal(&cluster.queue("root")["status"]["summary"], &Value::Null)
    });
    let first = Controller::start(&cluster);
    cluster.await_status(&queue_path("root"), "/path", "root");
    drop(first);

    let controller = Controller::start(&cluster);
    let errors = || controller.metric("apportion_api_errors_total{verb=\"status\"");
    eventually("it backs off", || equal(errors() >= Some(6.0), true));
    assert!(controller.metric("apportion_pass_duration_seconds_count") < Some(4.0));
    assert!(controller.log().contains("apply this version's CRDs"));
}

#[test]
fn a_webhook_that_hangs_on_new_children_delays_no_figure_of_their_tree() {
    let cluster = Cluster::lease();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    cluster.apply_with_kubectl(&format!(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: hangs}}
webhooks:
  - name: hangs.example.com
    clientConfig: {{url: 'https://{}'}}
    rules: [{{apiGroups: [apportion.dev], apiVersions: ['*'], operations: [CREATE], resources: [queues]}}]
    objectSelector: {{matchLabels: {{apportion.dev/auto-created: 'true'}}}}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
",
        silent.local_addr().unwrap()
    ));
    let _controller = Controller::start(&cluster);
    add_bystander(&cluster);
    let names = numbered(100, |index| format!("n{index},"));
    cluster.apply(&queue("people", &format!("parent: leaf0, autoCreate: {{names: [{names}]}}")));
    cluster.await_status(&queue_path("people"), CPU, "1");
    assert_bystander_follows(&cluster);
    cluster.await_words(&queue_path("people"), "Degraded", "ChildRefused", "are missing");
}

#[test]
fn a_child_that_may_not_be_deleted_has_no_figures_and_names_the_latest_cause() {
    let cluster = Cluster::lease();
    let policy = |message: &str| {
        let policy = POLICY.replace("CREATE", "DELETE").replace("!object.", "!oldObject.");
        cluster.apply_with_kubectl(&policy.replace("not on Fridays", message));
    };
    let people = |names: &str| queue("people", &format!("parent: root, autoCreate: {{names: [{names}]}}"));
    policy("not on Fridays");
    let _controller = Controller::start(&cluster);
    cluster.apply(
        &(queue("root", "") + &sub_cluster("main", "root: root, capacity: {cpu: 100}") + &people("x")),
    );
    let name = eventually("the child exists", || children(&cluster).pop().ok_or(String::new()));
    let child = queue_path(name["metadata"]["name"].as_str().unwrap());
    cluster.await_status(&child, CPU, "100");
    eventually("the policy is in force", || {
        equal(cluster.request(Method::DELETE, &format!("{child}?dryRun=All"), None).0, 403)
    });

    cluster.apply(&people("z"));
    cluster.await_words(&child, "Ready", "Terminating", "not on Fridays");
    assert_eq!(cluster.request(Method::GET, &child, None).1["status"].pointer(CPU), None);
    policy("nor on Mondays");
    cluster.await_words(&child, "Ready", "Terminating", "nor on Mondays");
    cluster.delete("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/no-children");
    eventually("it has gone", || equal(cluster.request(Method::GET, &child, None).0, 404));
}
