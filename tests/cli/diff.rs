//! `diff`

use serde_json::{Value, json};

use crate::support::{Cluster, Outcome, apportion, binary, queue, run, sub_cluster};

fn diff(base: &str, new: &str, arguments: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, base).unwrap();
    apportion(&[&["diff", "--base", file.path().to_str().unwrap(), "-f", "-"], arguments].concat(), new)
}

fn queues() -> String {
    let children = [("a", "1w"), ("b", "3w"), ("c", "6w")];
    let children = children.map(|(name, weight)| queue(name, &format!("parent: root, capacity: {weight}")));
    queue("root", "") + &children.concat()
}

fn base() -> String {
    queues() + &sub_cluster("main", "root: root, capacity: {cpu: 100}")
}

/// For one partition and resource: `path before>after change edited`.
fn changes(figures: &Value) -> Vec<String> {
    let line = |change: &Value| {
        let Value::Object(guaranteed) = &change["guaranteed"] else { panic!("{change}") };
        let (path, before, after) = (&change["path"], &guaranteed["before"], &guaranteed["after"]);
        format!("{path} {before}>{after} {} {}", change["change"], change["edited"]).replace('"', "")
    };
    figures["queues"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn one_edit_moves_its_siblings_and_the_largest_loss_comes_first() {
    let expected = "\
Guarantees fall for 2 queues (2 not edited), and rise for 1.

Objects
OBJECT   CHANGE  DETAILS
queue/a  edited  capacity: 1w → 11w

Guaranteed cpu in partition default
QUEUE   BEFORE  AFTER  CHANGE      %  NOTE
root.c      60     30     -30   -50%  not edited
root.b      30     15     -15   -50%  not edited
root.a      10     55     +45  +450%  edited
";
    assert_eq!(diff(&base(), &base().replace("1w", "11w"), &[]).ok(), expected);
}

#[test]
fn the_same_tree_written_otherwise_has_no_changes() {
    let new = format!(
        "\u{feff}# Reworded.\n{}",
        base().replace("3w", "3.0w").replace("100", "100000m").replace('\n', "\r\n")
    );
    assert_eq!(diff(&base(), &new, &["--max-loss", "0%"]).ok(), "No guarantee or max changes.\n");
    let empty = json!({"figures": [], "objects": [], "newFindings": [], "resolvedFindings": [], "comparesShares": false});
    assert_eq!(diff(&base(), &new, &["-o", "json"]).json(), empty);
}

#[test]
fn max_loss_is_exact_and_spares_the_edited() {
    let new = base().replace("1w", "11w");
    assert_eq!(diff(&base(), &new, &["--max-loss", "50%"]).code, 0);
    let over = diff(&base(), &new, &["--max-loss", "49.9999%", "-o", "json"]);
    assert_eq!((over.code, &over.json()["figures"][0]["queues"][0]["overMaxLoss"]), (1, &json!(true)));
    assert!(over.stderr.contains("root.c goes from 60 to 30"), "{}", over.stderr);
    assert_eq!(diff(&base(), &base().replace("6w", "0w"), &["--max-loss", "0%"]).code, 0);
    let mistyped = diff(&base(), &new, &["--max-loss", "10"]);
    assert!(mistyped.code == 2 && mistyped.stderr.contains("a percentage from 0% to 100%"));
}

#[test]
fn tells_what_is_added_removed_moved_and_detached_and_which_faults_come_and_go() {
    let old = base() + &queue("b.x", "parent: b") + &queue("lost", "parent: d");
    let new = old.replace("name: b}", "name: d}").replace("root, capacity: 1w", "c, capacity: 1w");
    let outcome = diff(&old, &new, &["-o", "json", "--max-loss", "99%"]);
    let report = outcome.json();
    let expected = [
        "root.b 30>0 Removed true",
        "root.b.x 30>0 Detached false",
        "root.c.a 10>66667m Moved true",
        "root.d 0>33333m Added true",
        "root.d.lost 0>33333m Attached false",
        "root.c 60>66667m Kept false",
    ];
    assert_eq!(changes(&report["figures"][0]), expected);
    let fields = json!([{"field": "parent", "before": "root", "after": "c"}]);
    let moved = json!({"kind": "Queue", "name": "a", "change": "Moved", "pathBefore": "root.a", "pathAfter": "root.c.a", "fields": fields});
    assert_eq!(report["objects"][0], moved);
    assert_eq!(
        (&report["newFindings"][0]["name"], &report["resolvedFindings"][0]["name"]),
        (&json!("b.x"), &json!("lost"))
    );
    assert!(outcome.code == 1 && outcome.stderr.contains("root.b.x goes from 30 to 0"), "{}", outcome.stderr);
}

#[test]
fn an_auto_created_queue_is_edited_through_its_template_and_keeps_its_place_when_declared() {
    let old = base().replace("6w", "6w, autoCreate: {names: [x, z], template: {capacity: 25%}}");
    let changed = |new: &str| changes(&diff(&old, new, &["-o", "json"]).json()["figures"][0]);
    assert_eq!(changed(&old.replace("25%", "20%")), ["root.c.x 15>12 Kept true", "root.c.z 15>12 Kept true"]);
    assert!(changed(&old.replace("1w", "11w")).contains(&"root.c.x 15>7500m Kept false".to_owned()));
    assert_eq!(
        changed(&(old.clone() + &queue("c.x", "parent: c, capacity: 50%"))),
        ["root.c.x 15>30 Kept true"]
    );
}

#[test]
fn a_lost_sub_cluster_and_a_halved_pool_are_changes_like_any_other() {
    let pool = |gpus| {
        sub_cluster(
            "west",
            &format!(
                "root: root, capacity: {{cpu: 100}}, partitions: {{gpu: {{capacity: {{x.io/gpu: {gpus}}}}}}}"
            ),
        )
    };
    let halved = diff(&(base() + &pool(20)), &(base() + &pool(10)), &["-o", "json"]).json();
    let [figures] = halved["figures"].as_array().unwrap().as_slice() else { panic!("{halved}") };
    assert_eq!((&figures["partition"], &figures["resource"]), (&json!("gpu"), &json!("x.io/gpu")));
    assert_eq!(changes(figures)[..2], ["root 20>10 Kept false", "root.c 12>6 Kept false"]);
    assert_eq!(halved["objects"][0]["fields"][0]["field"], "partitions.gpu.capacity.x.io/gpu");

    let lost = diff(&(base() + &pool(20)), &base(), &["-o", "json"]).json();
    assert_eq!(
        lost["objects"],
        json!([{"kind": "SubCluster", "name": "west", "change": "Removed", "fields": []}])
    );
    assert_eq!(changes(&lost["figures"][0])[0], "root 200>100 Kept false");
    assert_eq!(changes(&lost["figures"][1])[0], "root 20>0 Kept false");
}

#[test]
fn trees_without_capacity_compare_shares() {
    let new = queues().replace("1w", "1w, partitions: {gpu: {capacity: 11w}}");
    let outcome = diff(&queues(), &new, &["-o", "json", "--max-loss", "10%"]);
    let figures = &outcome.json()["figures"][0];
    assert_eq!((outcome.code, &figures["partition"], &figures["resource"]), (1, &json!("gpu"), &Value::Null));
    assert_eq!(
        changes(figures),
        ["root.c 60%>30% Kept false", "root.b 30%>15% Kept false", "root.a 10%>55% Kept true"]
    );
}

#[test]
fn a_comment_on_five_thousand_changes_is_short_and_starts_with_the_worst() {
    let names: Vec<String> = (0..5000).map(|number| format!("user-{number}")).collect();
    let old = base()
        .replace("6w", &format!("6w, autoCreate: {{maxQueues: 5000, names: {names:?}}}"))
        .replace("cpu: 100", "cpu: 50000, memory: 50Ti");
    let comment = diff(&old, &old.replace("1w", "11w"), &["-o", "markdown"]).ok();
    assert!(
        comment.starts_with("Guarantees fall for 5002 queues (5002 not edited), and rise for 1."),
        "{comment}"
    );
    assert!(
        comment.contains("--- |\n| `root.c` | 30000 | 15000 | -15000 | -50% | **not edited** |\n"),
        "{comment}"
    );
    assert!(
        comment.contains("| `queue/a` | edited |") && comment.contains("and 4973 more rows"),
        "{comment}"
    );
    assert!(comment.lines().count() < 100);
}

#[test]
fn an_edited_value_stays_text() {
    let new = base().replace("1w", r#"1w, yarn: {properties: {note: "\e[2J<b>@all"}}"#);
    for (format, escaped) in [
        ("table", r"\u{1b}[2J<b>@all"),
        ("markdown", r"\[2J\<b\>@&#8288;all"),
        ("html", "[2J&#60;b&#62;@all"),
    ] {
        let text = diff(&base(), &new, &["-o", format]).ok();
        assert!(text.contains(escaped), "{text}");
    }
}

#[test]
fn says_what_is_missing() {
    for (arguments, hint) in [
        (&["diff"][..], "--base"),
        (&["diff", "-f", "examples/company"], "pass --base PATH"),
        (&["diff", "--base", "examples/company"], "pass -f PATH"),
        (&["diff", "--base", "-", "-f", "-"], "only one side"),
    ] {
        let outcome = apportion(arguments, "");
        assert!(outcome.code == 2 && outcome.stderr.contains(hint), "{outcome:?}");
    }
}

#[test]
fn the_cluster_stands_in_for_a_side_that_is_not_given() {
    let cluster = Cluster::start();
    cluster.apply_with_kubectl(&base());
    let against_cluster = |arguments: &[&str], stdin: &str| {
        run(binary().args(arguments).env("KUBECONFIG", cluster.kubeconfig()), stdin)
    };
    // These manifests have no SubCluster, so the cluster's gives the capacity.
    let edited = queues().replace("1w", "11w");
    let forward = against_cluster(&["diff", "-f", "-", "-o", "json"], &edited).json();
    assert_eq!(changes(&forward["figures"][0])[0], "root.c 60>30 Kept false");
    let backward = against_cluster(&["diff", "--base", "-", "-o", "json"], &edited).json();
    assert_eq!(changes(&backward["figures"][0])[0], "root.a 55>10 Kept true");
    assert!(against_cluster(&["explain", "root.b"], "").ok().contains("3w/10w of 100 = 30."));
    assert!(against_cluster(&["plan"], "").ok().contains("(100 cpu)"));

    let facts = cluster.dir().join("facts.yaml");
    std::fs::write(&facts, cluster.kubectl(&["get", "aq,asc,ns", "-o", "yaml"], "").ok()).unwrap();
    assert_eq!(
        apportion(&["diff", "-f", "-", "--facts", facts.to_str().unwrap(), "-o", "json"], &edited).json(),
        forward
    );
}

#[test]
fn a_comment_says_when_amounts_were_not_counted() {
    let asking = |cpu: &str| queues().replace("1w", &format!("1w, resources: {{cpu: {{capacity: {cpu}}}}}"));
    let comment =
        |more: &[&str]| diff(&asking("4"), &asking("90"), &[&["-o", "markdown"], more].concat()).ok();
    assert!(comment(&[]).contains("changes to its amounts and sub-clusters are not counted"));
    assert!(!comment(&["--capacity", "cpu=100"]).contains("not counted"));
}

#[test]
fn a_comment_names_an_old_error_that_fails_the_command() {
    let broken = base() + &queue("lost", "parent: nobody");
    let outcome = diff(&broken, &broken, &["-o", "markdown"]);
    let expected = "No guarantee or max changes. Still there: 1 error, ParentNotFound at queue/lost.";
    assert_eq!((outcome.code, outcome.stdout.trim()), (1, expected));
}
