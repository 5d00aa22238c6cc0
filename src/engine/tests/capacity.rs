use super::Fixture;
use crate::api::Reason::{self, *};
use crate::engine::Plan;

/// A family under `total` things. An amount in a spec is of things.
fn family(total: u64, specs: &[&str]) -> Plan {
    let fixture = Fixture::with(&format!("things: {total}"));
    specs
        .iter()
        .enumerate()
        .fold(fixture, |fixture, (index, spec)| fixture.child(&format!("q{index}"), spec))
        .plan()
}

#[track_caller]
fn assert_family(total: u64, specs: &[&str], expected: &[u64], reasons: &[Reason]) {
    let plan = family(total, specs);
    let actual: Vec<u64> =
        (1..=specs.len()).map(|node| plan.trees[0].partitions[0].guaranteed.get(node, 0)).collect();
    assert_eq!(actual, expected);
    assert_eq!(plan.findings().map(|(.., finding)| finding.reason).collect::<Vec<_>>(), reasons);
}

fn amount(things: u64) -> String {
    format!("resources: {{things: {{capacity: {things}}}}}")
}

#[test]
fn amounts_come_first_then_percentages_of_what_is_left_then_weights() {
    assert_family(32768, &[&amount(16384), "capacity: 75%", "capacity: 1w"], &[16384, 12288, 4096], &[]);
}

#[test]
fn what_a_maximum_cuts_stays_available() {
    assert_family(100, &[&format!("maxCapacity: 10%, {}", amount(200)), &amount(50), ""], &[10, 50, 40], &[]);
    assert_family(100, &["capacity: 60%, maxCapacity: 30%", ""], &[30, 70], &[]);
    assert_family(
        40,
        &["", "", "resources: {things: {maxCapacity: 11}}", "resources: {things: {maxCapacity: 3}}"],
        &[13, 13, 11, 3],
        &[],
    );
}

#[test]
fn percentages_over_100_shrink_and_the_parent_says_so() {
    let specs = ["capacity: 100%, maxCapacity: 30%", "capacity: 100%"];
    assert_family(100, &specs, &[23, 77], &[Oversubscribed]);
    assert!(family(100, &specs).message("root").contains("200% (q0 100%, q1 100%)"));
}

#[test]
fn a_queue_that_is_kept_out_does_not_oversubscribe() {
    assert_family(100, &["capacity: 100%, maxCapacity: 0%", "capacity: 100%"], &[0, 100], &[]);
}

#[test]
fn a_floor_holds_a_weight_up() {
    assert_family(100, &["capacity: 50%", "minCapacity: 40%", "capacity: 9w"], &[50, 40, 10], &[]);
    assert_family(100, &["minCapacity: 40%", ""], &[50, 50], &[]);
}

#[test]
fn max_beats_min() {
    assert_family(100, &["maxCapacity: 20%, resources: {things: {minCapacity: 60}}", ""], &[20, 80], &[]);
}

#[test]
fn weight_zero_gets_only_its_floor() {
    assert_family(100, &["capacity: 0w, minCapacity: 10%", "capacity: 0w"], &[10, 0], &[]);
    assert_family(100, &["capacity: 0w", "capacity: 0w"], &[0, 0], &[]);
    assert_family(101, &["capacity: 1000000w", "capacity: 1000000w"], &[51, 50], &[]);
}

#[test]
fn amounts_and_floors_that_do_not_fit_shrink_in_proportion() {
    assert_family(32, &[&amount(24), &amount(12), &amount(12)], &[16, 8, 8], &[ScaledDown; 3]);
    assert_family(100, &["minCapacity: 80%", "minCapacity: 60%", ""], &[57, 43, 0], &[ScaledDown; 2]);
}

#[test]
fn an_amount_above_the_whole_parent_is_scaled_down() {
    assert_family(10, &[&amount(11)], &[10], &[ScaledDown]);
}

#[test]
fn one_gpu_goes_to_the_first_name_and_either_may_use_it() {
    let plan = family(1, &["capacity: 50%, maxCapacity: 50%"; 2]);
    assert_eq!([plan.guaranteed("q0"), plan.guaranteed("q1")], ["things=1", "things=0"]);
    assert_eq!([plan.max("q0"), plan.max("q1")], ["things=1", "things=1"]);
    assert_eq!(plan.reasons("q1"), [RoundedToZero]);
}

#[test]
fn the_total_is_rounded_once_with_halves_up() {
    assert_family(10, &["capacity: 12.5%", "capacity: 12.5%"], &[2, 1], &[]);
    assert_family(100, &["capacity: 29%", "capacity: 70%"], &[29, 70], &[]);
    assert_family(100, &["capacity: 60%", "capacity: 70%"], &[46, 54], &[Oversubscribed]);
}

#[test]
fn rounding_to_zero_matters_only_for_a_resource_that_the_queue_names() {
    let plan = Fixture::with("cpu: 10, gpu: 1")
        .child("big", "capacity: 8w")
        .child("plain", "")
        .child("keen", "resources: {gpu: {capacity: 1w}}")
        .plan();
    assert_eq!((plan.reasons("plain"), plan.reasons("keen")), (vec![], vec![RoundedToZero]));
}

#[test]
fn cpu_is_counted_in_millicores() {
    let plan = Fixture::with("cpu: 1").child("a", "resources: {cpu: {capacity: 100m}}").child("b", "").plan();
    assert_eq!([plan.guaranteed("a"), plan.guaranteed("b")], ["cpu=100m", "cpu=900m"]);
}

#[test]
fn a_maximum_is_of_the_parents_maximum() {
    let plan = Fixture::with("cpu: 100")
        .queue("root", "maxCapacity: 90%")
        .child("a", "capacity: 10%, maxCapacity: 50%")
        .child("a.b", "maxCapacity: 50%")
        .child("a.c", "resources: {cpu: {maxCapacity: 1000}}")
        .plan();
    assert_eq!(
        [plan.guaranteed("root"), plan.max("a"), plan.max("a.b"), plan.max("a.c")],
        ["cpu=90", "cpu=45", "cpu=22500m", "cpu=45"]
    );
}

#[test]
fn the_most_specific_setting_wins_and_a_top_level_amount_stays_in_the_default_partition() {
    let pool = "{capacity: {cpu: 100, gpu: 100}}";
    let plan = Fixture::bare()
        .sub_cluster(
            "main",
            &format!("capacity: {{cpu: 100, gpu: 100}}, partitions: {{a: {pool}, b: {pool}}}"),
        )
        .child(
            "q",
            "capacity: 10%, resources: {cpu: {capacity: 7}, gpu: {capacity: 20%}}, \
             partitions: {b: {capacity: 30%, resources: {cpu: {capacity: 40%}}}}",
        )
        .plan();
    let rows =
        ["default", "a", "b"].map(|partition| plan.row("q", partition, |partition| &partition.guaranteed));
    assert_eq!(rows, ["cpu=7,gpu=20", "cpu=10,gpu=20", "cpu=40,gpu=30"]);
}

#[test]
fn a_root_gets_the_sum_of_its_own_sub_clusters() {
    let plan = Fixture::with("cpu: 10")
        .sub_cluster("second", "capacity: {cpu: 5, memory: 1Gi}")
        .queue("other", "")
        .sub_cluster("third", "root: other, capacity: {cpu: 3}")
        .plan();
    assert_eq!([plan.guaranteed("root"), plan.guaranteed("other")], ["cpu=15,memory=1Gi", "cpu=3"]);
}

#[track_caller]
fn absolute(plan: &Plan, queue: &str, partition: &str) -> String {
    let (tree, node) = plan.at(queue);
    tree.partition(partition).unwrap().absolute_capacity(node).to_string()
}

#[test]
fn absolute_capacity_is_before_rounding_and_the_largest_of_the_resources() {
    let plan = Fixture::with("cpu: 10, gpu: 1")
        .child("a", "")
        .child("b", "capacity: 2w")
        .child("b.c", "capacity: 10%, resources: {cpu: {capacity: 5}}")
        .plan();
    assert_eq!([absolute(&plan, "a", "default"), absolute(&plan, "b.c", "default")], ["33.3333%", "50%"]);
}

#[test]
fn a_tree_can_be_read_and_checked_before_it_has_capacity() {
    let plan = Fixture::bare()
        .child("a", "capacity: 40%, partitions: {gpu: {capacity: 90%}}")
        .child("a.b", "capacity: 3w")
        .child("a.c", "")
        .child("d", "capacity: 20%")
        .plan();
    assert_eq!([absolute(&plan, "a.b", "default"), absolute(&plan, "d", "gpu")], ["30%", "18.1818%"]);
    assert_eq!((plan.reasons("root"), plan.reasons("a")), (vec![Oversubscribed, NoCapacity], vec![]));
}

#[test]
fn a_name_that_the_tree_lacks_is_a_warning_with_a_suggestion() {
    let plan = Fixture::bare()
        .sub_cluster("east", "capacity: {cpu: 1}, partitions: {gpu: {capacity: {nvidia.com/gpu: 8}}}")
        .child("a", "partitions: {gpus: {capacity: 1w}}")
        .child("b", "subClusters: [{name: east}, {name: eats}]")
        .child("c", "resources: {nvidia.com/gpu: {capacity: 2}}")
        .plan();
    assert_eq!(
        [plan.reasons("a"), plan.reasons("b"), plan.reasons("c")],
        [[UnknownPartition], [UnknownPartition], [ScaledDown]]
    );
    assert!(plan.message("a").contains("Did you mean \"gpu\"?"));
    assert!(plan.message("c").contains("move it under partitions"));
}

#[test]
fn a_claim_in_a_partition_that_the_parent_is_kept_out_of_is_a_warning() {
    let plan = Fixture::bare()
        .sub_cluster("main", "capacity: {cpu: 1}, partitions: {gpu: {capacity: {cpu: 8}}}")
        .child("a", "partitions: {gpu: {maxCapacity: 0%}}")
        .child("a.keen", "partitions: {gpu: {capacity: 50%}}")
        .child("a.plain", "")
        .plan();
    assert_eq!((plan.reasons("a.keen"), plan.reasons("a.plain")), (vec![PartitionNotInParent], vec![]));
}
