//! `apportion export --to kueue`. `tests/kueue` checks that these are the objects that the controller writes.

use serde_json::{Value, json};

use crate::support::{Outcome, apportion, documents, queue, sub_cluster};

fn export(manifests: &str, arguments: &[&str]) -> Outcome {
    apportion(&[&["export", "--to", "kueue", "-f", "-"], arguments].concat(), manifests)
}

fn tree() -> String {
    queue("root", "") + &queue("a", "parent: root, capacity: 40%, maxCapacity: 50%, namespaceSelector: {}")
}

#[test]
fn it_prints_flavors_cohorts_cluster_queues_and_local_queues() {
    let cluster = sub_cluster(
        "east",
        "root: root, capacity: {cpu: 10}, partitions: {GPU: {capacity: {cpu: 5, a.io/gpu: 5}}}",
    );
    let namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: team}}\n";
    let objects = documents(&export(&(tree() + &cluster + namespace), &["--strict"]).ok());
    let kinds: Vec<&Value> = objects.iter().map(|object| &object["kind"]).collect();
    assert_eq!(
        kinds,
        ["ResourceFlavor", "ResourceFlavor", "ResourceFlavor", "Cohort", "ClusterQueue", "LocalQueue"]
    );
    assert_eq!(
        objects[0]["spec"]["nodeTaints"],
        json!([{"key": "apportion.dev/partition", "value": "GPU", "effect": "NoSchedule"}])
    );
    let quota = |name: &str, nominal: &str, limit: &str| json!({"name": name, "nominalQuota": nominal, "borrowingLimit": limit});
    assert_eq!(
        objects[4]["spec"]["resourceGroups"][0]["flavors"],
        json!([
            {"name": objects[0]["metadata"]["name"], "resources": [quota("a.io/gpu", "2", "1"), quota("cpu", "2", "500m")]},
            {"name": "east-default", "resources": [{"name": "a.io/gpu", "nominalQuota": "0"}, quota("cpu", "4", "1")]},
        ])
    );
    assert_eq!(objects[4]["spec"]["preemption"]["reclaimWithinCohort"], "Never");
    assert_eq!(objects[5]["metadata"]["namespace"], "team");
}

#[test]
fn it_warns_of_what_kueue_will_lack() {
    let outcome = export(
        &(tree() + &queue("b", "parent: root, maxAMShare: 20%")),
        &["--capacity", "cpu=10", "--strict"],
    );
    assert_eq!((outcome.code, documents(&outcome.stdout).len()), (1, 5));
    for warning in ["Kueue does not enforce maxAMShare", "no LocalQueue leads to root.a; root.b"] {
        assert!(outcome.stderr.contains(warning), "{}", outcome.stderr);
    }
}

#[test]
fn it_refuses_to_guess() {
    for (more, cause) in [
        (String::new(), "add a SubCluster"),
        (sub_cluster("east", "root: root, kubernetes: {}"), "pass --capacity or --facts"),
        (
            sub_cluster("east", "root: root, capacity: {cpu: 1}")
                + &queue("b", "parent: root, kueue: {name: a}"),
            "both ask for ClusterQueue a",
        ),
        (
            queue("b", "parent: root, autoCreate: {template: {kueue: {name: x}}}"),
            "a template cannot set kueue.name",
        ),
    ] {
        let outcome = export(&(tree() + &more), &[]);
        assert!(
            outcome.code == 2 && outcome.stdout.is_empty() && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_stand_in_capacity_keeps_the_name_of_the_only_sub_cluster() {
    let manifests = tree() + &sub_cluster("main", "root: root, kubernetes: {kueue: {}}");
    let flavor = &documents(&export(&manifests, &["--capacity", "cpu=10"]).ok())[0]["metadata"];
    assert_eq!(
        (&flavor["name"], &flavor["labels"]["apportion.dev/sub-cluster"]),
        (&json!("main-default"), &json!("main"))
    );
}

#[test]
fn it_prints_nothing_while_a_deleted_parent_is_held() {
    let claim = json!({"autoCreate": {}}).to_string();
    let record = json!({"name": "people", "claim": claim, "missingSince": jiff::Timestamp::now()});
    let stored = queue("root", "") + &format!("status: {}\n", json!({"subtrees": [record]}));
    let facts = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&facts, stored).unwrap();
    let cluster =
        sub_cluster("east", "root: root, capacity: {cpu: 10}, kubernetes: {kueue: {}}, mode: Enforce");
    let outcome = export(&(tree() + &cluster), &["--facts", facts.path().to_str().unwrap()]);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (1, ""), "{}", outcome.stderr);
    assert!(outcome.stderr.contains("the queues below root.people are held"), "{}", outcome.stderr);
}
