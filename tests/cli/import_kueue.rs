//! `apportion import`, on Kueue's objects. `tests/kueue` enforces what it prints.

use serde_json::{Value, json};

use crate::support::kueue::{RandomSetup, cluster_queue, flavor, object};
use crate::support::{Outcome, apportion, documents};

fn import(text: &str, arguments: &[&str]) -> Outcome {
    apportion(&[&["import", "-"], arguments].concat(), text)
}

#[track_caller]
fn spec(tree: &str, name: &str) -> Value {
    let object = documents(tree).into_iter().find(|object| object["metadata"]["name"] == name);
    object.unwrap_or_else(|| panic!("no {name} in {tree}"))["spec"].take()
}

/// A queue's guarantee and max of CPUs in the default partition.
#[track_caller]
fn cpus(tree: &str, name: &str) -> [Value; 2] {
    let plan = apportion(&["plan", "-f", "-", "-o", "json"], tree).json();
    let queue =
        plan["items"].as_array().unwrap().iter().find(|item| item["metadata"]["name"] == name).unwrap();
    ["guaranteed", "max"].map(|field| queue["status"]["partitions"]["default"][field]["cpu"].clone())
}

fn pair() -> String {
    flavor("general", "")
        + &cluster_queue("serving", "general cpu=6+1^2 memory=6Gi", "cohortName: all")
        + &cluster_queue("batch", "general cpu=4 memory=4Gi", "cohortName: all, queueingStrategy: StrictFIFO")
}

fn node(name: &str, cpus: u32) -> String {
    let status = json!({"allocatable": {"cpu": cpus, "memory": "10Gi"}, "conditions": [{"type": "Ready", "status": "True"}]});
    format!(
        "---\n{}\n",
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status})
    )
}

/// Import enforces its own tree on paper, and warns of every change.
#[test]
fn random_set_ups_give_trees_that_would_change_nothing() {
    for seed in 0..60 {
        let outcome = import(&RandomSetup::new(seed, "x").manifests(), &[]);
        assert_eq!(outcome.code, 0, "seed {seed}: {}", outcome.stderr);
        let mut warnings = outcome.stderr.lines().filter(|line| line.starts_with("warning"));
        assert!(
            warnings.all(|line| line.contains("a tree counts up to 16")),
            "seed {seed}: {}",
            outcome.stderr
        );
        let plan = apportion(&["plan", "--strict", "-f", "-"], &outcome.stdout);
        assert_eq!(plan.code, 0, "seed {seed}: {}", plan.stderr);
    }
}

#[test]
fn random_set_ups_give_valid_shares() {
    for seed in 0..20 {
        let outcome = import(&(RandomSetup::new(seed, "x").manifests() + &node("one", 50)), &["--shares"]);
        assert_eq!(outcome.code, 0, "seed {seed}: {}", outcome.stderr);
    }
}

#[test]
fn no_field_is_printed_that_an_edit_would_not_reach() {
    assert!(spec(&import(&pair(), &[]).ok(), "batch")["capacity"].is_null());
    let uneven = spec(&import(&pair().replace("4Gi", "5Gi"), &["--shares"]).ok(), "batch");
    assert!(uneven["capacity"].is_null(), "{uneven}");
    assert_eq!(uneven["resources"], json!({"cpu": {"capacity": "2w"}, "memory": {"capacity": "5w"}}));
}

#[test]
fn shares_leave_amounts_where_the_capacity_stays_declared() {
    let tokens =
        |name: &str, amount: &str| cluster_queue(name, &format!("general cpu=5 a.io/token={amount}"), "");
    let text = flavor("general", "") + &tokens("few", "3") + &tokens("many", "1T") + &node("one", 10);
    let outcome = import(&text, &["--shares"]);
    assert!(!outcome.stderr.contains("Enforce would change"), "{}", outcome.stderr);
}

#[test]
fn objects_that_apportion_manages_keep_their_queues_names() {
    let managed = |name: &str, record: Value| {
        let mut object = documents(&cluster_queue(name, "general cpu=4", "cohortName: all")).remove(0);
        object["metadata"]["labels"] = json!({"apportion.dev/sub-cluster": "main"});
        object["metadata"]["annotations"] = json!({"apportion.dev/managed": record.to_string()});
        format!("---\n{object}\n")
    };
    let text = flavor("general", "")
        + &managed("etl", json!({"queue": "batch", "adopted": true}))
        + &managed("gone", json!({"queue": "gone", "leftover": true}));
    let outcome = import(&text, &[]);
    assert_eq!(spec(&outcome.stdout, "batch")["kueue"]["name"], "etl");
    assert!(!outcome.stdout.contains("gone"), "{}", outcome.stdout);
    assert!(outcome.stderr.contains("apportion manages these objects already"), "{}", outcome.stderr);
}

#[test]
fn amounts_give_todays_numbers() {
    let tree = import(&pair(), &["--strict"]).ok();
    assert_eq!(cpus(&tree, "serving"), ["6", "7"]);
    assert_eq!(cpus(&tree, "batch"), ["4", "6"]);
    assert_eq!(
        spec(&tree, "batch")["kueue"],
        json!({"name": "batch", "spec": {"queueingStrategy": "StrictFIFO"}})
    );
    let main = spec(&tree, "main");
    assert_eq!(main["capacity"], json!({"cpu": "10", "memory": "10Gi"}));
    assert!(main["mode"].is_null() || main["mode"] == "Observe", "{main}");
}

#[test]
fn separate_cohorts_lend_each_other_nothing() {
    let tree =
        import(&(pair() + &cluster_queue("alone", "general cpu=5 memory=5Gi", "")), &["--strict"]).ok();
    for top in ["all", "alone"] {
        assert_eq!(spec(&tree, top)["lendingLimit"], "0%");
    }
    assert_eq!(cpus(&tree, "alone"), ["5", "5"]);
    assert_eq!(cpus(&tree, "all"), ["10", "10"]);
}

#[test]
fn shares_follow_the_nodes_and_say_what_that_changes() {
    let same = import(&(pair() + &node("one", 10)), &["--shares"]);
    assert!(!same.stderr.contains("of cpu"), "{}", same.stderr);
    assert_eq!(spec(&same.stdout, "serving")["capacity"], "3w");
    assert!(spec(&same.stdout, "main")["capacity"].is_null());

    let larger = import(&(pair() + &node("one", 20)), &["--shares", "--strict"]);
    assert_eq!(larger.code, 1);
    for words in ["is 10 today, and the nodes have 20", "ClusterQueue batch: cpu in general from 4 to 8"] {
        assert!(larger.stderr.contains(words), "{}", larger.stderr);
    }
    assert!(import(&pair(), &["--shares"]).stderr.contains("no Node was given"));
}

#[test]
fn a_list_json_and_the_older_version_give_the_same_tree() {
    let tree = import(&pair(), &[]).ok();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": documents(&pair())});
    let older = pair().replace("v1beta2", "v1beta1").replace("cohortName", "cohort");
    let others = pair() + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: notes}}\n";
    let windows = format!("\u{feff}{}", pair().replace('\n', "\r\n"));
    for text in [list.to_string(), older, others, windows] {
        assert_eq!(import(&text, &[]).ok(), tree, "{text}");
    }
}

#[test]
fn what_kueue_would_refuse_is_named() {
    let in_loop =
        object("Cohort", "all", "parentName: other") + &object("Cohort", "other", "parentName: all");
    for (text, cause) in [
        (pair().replace("nominalQuota", "nominalquota"), "did you mean nominalQuota?"),
        (pair().replace("6Gi", "6 GB"), "nominalQuota must be an amount"),
        (pair().replace("kind: ClusterQueue", "kind: Clusterqueue"), "did you mean ClusterQueue?"),
        (pair() + &pair(), "is given twice"),
        (pair() + &in_loop, "a loop of Cohorts"),
        (flavor("general", ""), "there is no ClusterQueue or Cohort"),
    ] {
        let outcome = import(&text, &[]);
        assert!(
            outcome.code == 2 && outcome.stdout.is_empty() && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
    }
}
