use crate::support::{Outcome, apportion};

fn route(arguments: &[&str]) -> Outcome {
    apportion(&[&["route", "-f", "examples/federation"], arguments].concat(), "")
}

#[test]
fn it_prints_a_name_for_an_object_or_a_path() {
    assert_eq!([route(&["batch"]).ok(), route(&["global.serving"]).ok()], ["europe\n", "east\n"]);
    assert_eq!(route(&["serving", "--request", "cpu=40,memory=16Gi"]).ok(), "west\n");
}

#[test]
fn json_says_why_each_other_sub_cluster_lost() {
    let answer = route(&["serving", "--request", "cpu=40", "-o", "json"]).json();
    let reasons = answer["candidates"]
        .as_array()
        .unwrap()
        .iter()
        .map(|other| format!("{} {}", other["name"], other["reason"]));
    assert_eq!(
        reasons.collect::<Vec<_>>(),
        [r#""east" "Full""#, r#""europe" "NotAllowed""#, r#""west" "Chosen""#]
    );
    assert_eq!(answer["subCluster"], "west");
}

#[test]
fn it_says_so_when_no_sub_cluster_could_ever_hold_the_request() {
    let outcome = route(&["batch", "--request", "nvidia.com/gpu=1"]);
    assert!(
        outcome.code == 1 && outcome.stdout.is_empty() && outcome.stderr.contains("no sub-cluster can take"),
        "{outcome:?}"
    );
}

#[test]
fn a_mistyped_queue_or_partition_is_named() {
    for (arguments, meant) in [(&["bacth"][..], "batch"), (&["batch", "--partition", "defualt"], "default")] {
        let outcome = route(arguments);
        assert!(
            outcome.code == 2 && outcome.stderr.contains(&format!("did you mean {meant:?}?")),
            "{outcome:?}"
        );
    }
}

#[test]
fn the_usual_request_leaves_out_what_the_partition_does_not_count() {
    for capacity in ["cpu=100", "nvidia.com/gpu=8"] {
        assert_eq!(route(&["batch", "--capacity", capacity]).ok(), "global\n");
    }
}
