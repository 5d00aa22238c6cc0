//! The objects of a leaf with `kueue.drivers`.

use super::*;

const SPLIT: &str =
    "a: parent: root, maxCapacity: 75%, maxAMShare: 20%, kueue: {drivers: {}}\nb: parent: root";

fn settled(sub_cluster: &str, queues: &str) -> (Store, Remarks) {
    let mut store = Store::default();
    let remarks = store.settle(&plan(sub_cluster, queues));
    (store, remarks)
}

#[test]
fn the_pair_shares_the_guarantee_and_the_max() {
    let (store, remarks) = settled(TWENTY, SPLIT);
    assert_eq!(store.outline(), "A<root 0+5, ROOT 0, a<a 8+7, a-drivers<a 2+0, b<root 10");
    assert_eq!(remarks.unexpressed, [""; 0]);
}

#[test]
fn the_minimum_is_borrowed_and_stays_within_the_max() {
    let queues = "root: kueue: {drivers: {minCapacity: {cpu: 4}}}\n\
                  a: parent: root, capacity: 5%\nb: parent: root, capacity: 0%, maxCapacity: 10%\n\
                  c: parent: root, kueue: {drivers: {enabled: false}}";
    assert_eq!(
        settled(TWENTY, queues).0.outline(),
        "A<root 0, B<root 0+2, ROOT 0, a<a 0, a-drivers<a 1+3, b<b 0+2, b-drivers<b 0+2, c<root 19"
    );
}

#[test]
fn a_root_that_is_a_leaf_has_drivers_too() {
    assert_eq!(
        settled(TWENTY, "root: kueue: {drivers: {}}").0.outline(),
        "ROOT 0, root<root 18, root-drivers<root 2+0"
    );
}

#[test]
fn each_partition_has_its_limit_and_the_number_of_pods_holds_over_all() {
    let queues = "a: parent: root, maxAMShare: 20%, partitions: {fast: {maxAMShare: 50%}}, \
                  limits: {maxRunningApplications: 3}, kueue: {drivers: {}}";
    let (store, _) = settled("capacity: {cpu: 20}, partitions: {fast: {capacity: {cpu: 8}}}", queues);
    let drivers = &store.state().cluster_queues["a-drivers"].fields;
    assert_eq!(["east-default", "east-fast"].map(|flavor| drivers.nominal(&cpu(flavor))), [4000, 4000]);
    let pods = &drivers.cells[&Column::new(&"east.uncounted".into(), &"pods".into())];
    assert_eq!((pods.nominal, pods.borrowing_limit), (3, Some(0)));
}

#[test]
fn retired_drivers_keep_what_they_use_until_prune_has_drained_them() {
    let (mut store, _) = settled(TWENTY, SPLIT);
    store.run("a-drivers", "east-default", 1000);
    let plain = SPLIT.replace("kueue: {drivers: {}}", "");
    let remarks = store.settle(&plan(TWENTY, &plain));
    assert_eq!(store.outline(), "A<root 0+5, ROOT 0, a<a 9+6, a-drivers<a 1+1, b<root 10");
    assert_eq!(
        Vec::from_iter(remarks.leftovers.iter().map(ToString::to_string)),
        ["root.a (ClusterQueue a-drivers)"]
    );
    assert_eq!(remarks.unexpressed, ["maxAMShare"]);
    store.run("a-drivers", "east-default", 0);
    store.settle(&plan(&format!("{TWENTY}, prune: true"), &plain));
    assert_eq!(store.outline(), "ROOT 0, a<root 10+5, b<root 10");
}

#[test]
fn of_a_queue_and_drivers_that_ask_for_one_name_the_holder_keeps_it() {
    let both = format!("{SPLIT}\na-drivers: parent: root, capacity: 0%");
    for (first, path) in [(SPLIT, "root.a"), (both.as_str(), "root.a-drivers")] {
        let (mut store, _) = settled(TWENTY, first);
        assert!(blocker(store.settle(&plan(TWENTY, &both))).contains("both ask for ClusterQueue a-drivers"));
        assert_eq!(store.state().cluster_queues["a-drivers"].fields.path, path);
    }
}

#[test]
fn a_renamed_leaf_keeps_both_cluster_queues() {
    let (mut store, _) = settled(TWENTY, SPLIT);
    let before = store.outline();
    store.settle(&plan(TWENTY, &SPLIT.replace("a: parent", "renamed: queueName: a, parent")));
    assert_eq!(store.outline(), before);
}

#[test]
fn executors_do_not_evict_drivers_when_the_limit_falls_below_what_those_use() {
    let queues = format!("root: kueue: {{reclaim: Any}}\n{SPLIT}");
    let (mut store, _) = settled(TWENTY, &queues);
    store.run("a-drivers", "east-default", 2000);
    store.run("a", "east-default", 5000);
    let shrunk = plan("capacity: {cpu: 15}", &queues);
    let preempting =
        |store: &Store| ["a", "b"].map(|name| store.state().cluster_queues[name].fields.preempts());
    store.settle(&shrunk);
    assert_eq!(preempting(&store), [false, true]);
    store.run("a-drivers", "east-default", 1000);
    store.settle(&shrunk);
    assert_eq!(preempting(&store), [true, true]);
}

#[test]
fn a_max_that_drivers_can_fill_is_reported() {
    let (_, remarks) = settled(TWENTY, &SPLIT.replace("75%", "5%"));
    assert!(remarks.unexpressed.concat().contains("drivers may take all of its max"), "{remarks:?}");
}

#[test]
fn drivers_that_can_take_every_pod_are_reported() {
    for (most, is_reported) in [(9, false), (10, true)] {
        let queues =
            format!("a: parent: root, limits: {{maxRunningApplications: {most}}}, kueue: {{drivers: {{}}}}");
        let (_, remarks) = settled("capacity: {cpu: 20, pods: 10}", &queues);
        assert_eq!(remarks.unexpressed.concat().contains("drivers may take all"), is_reported, "{remarks:?}");
    }
}
