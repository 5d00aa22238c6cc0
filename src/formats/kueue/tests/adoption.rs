//! Objects that somebody else wrote keep all that the tree does not decide.

use super::*;

const GPUS: &str = "capacity: {cpu: 20}, adopt: true, partitions: {gpu: {nodeLabels: {gpu: 'yes'}";

fn with_two_groups() -> Store {
    let mut store = Store::default();
    store.add_queue("a", "cohortName: root", "plain cpu=20 | cards a.io/gpu=4");
    store.edit(Kind::ResourceFlavor, "cards", "spec: {nodeLabels: {gpu: 'yes'}}");
    store
}

#[test]
fn groups_stay_apart_or_the_queue_is_left_alone() {
    let mut store = with_two_groups();
    let before = store.spec("a").clone();
    let whole_nodes = plan(&format!("{GPUS}, capacity: {{cpu: 8, a.io/gpu: 4}}}}}}"), "a: parent: root");
    assert!(blocker(store.settle(&whole_nodes)).contains("Set onlyResources"));
    assert_eq!(
        (store.spec("a"), &store.get(Kind::ClusterQueue, "a")["metadata"]["labels"]),
        (&before, &Value::Null)
    );

    let cards =
        plan(&format!("{GPUS}, capacity: {{a.io/gpu: 4}}, onlyResources: [a.io/gpu]}}}}"), "a: parent: root");
    assert_eq!(blocker(store.settle(&cards)), "");
    assert_eq!(store.spec("a"), &before);
}

#[test]
fn quota_on_other_resources_and_its_spelling_stay() {
    let mut store = Store::default();
    let quota = |cpus: &str| format!("plain cpu={cpus} memory=1G | tokens example.com/builder=1000m+1^0");
    store.add_queue("a", "cohortName: root", &quota("20000m"));
    store.settle(&plan("capacity: {cpu: 20, memory: 953Mi}, adopt: true", "a: parent: root"));
    assert_eq!(store.spec("a")["resourceGroups"], groups(&quota("20000m")));
    store.settle(&plan("capacity: {cpu: 30, memory: 953Mi}, adopt: true", "a: parent: root"));
    assert_eq!(store.spec("a")["resourceGroups"], groups(&quota("30")));
}

#[test]
fn a_resource_that_the_tree_stops_counting_keeps_its_last_quota() {
    let mut store = Store::default();
    store.add_queue("a", "", "plain cpu=20");
    store.settle(&plan("capacity: {cpu: 20, pods: 50}, adopt: true", "a: parent: root"));
    store.settle(&plan(ADOPTING, "a: parent: root"));
    assert_eq!(store.spec("a")["resourceGroups"], groups("plain cpu=20 pods=50"));
}

#[test]
fn two_flavors_for_one_partition_leave_each_queue_alone() {
    let mut store = Store::default();
    store.add_queue("a", "", "new cpu=10");
    store.add_queue("b", "", "old cpu=10");
    let message = blocker(store.settle(&plan(ADOPTING, PAIR)));
    assert!(message.contains("resourceFlavor: new") && message.contains("resourceFlavor: old"), "{message}");
    assert_eq!(store.outline(), "ROOT 0, a 10, b 10");
}

#[test]
fn the_order_of_flavors_stays_until_the_tree_sets_one() {
    let mut store = Store::default();
    store.add_queue("a", "", "reserved cpu=8; burst cpu=80");
    let pools = "adopt: true, partitions: {reserved: {resourceFlavor: reserved, capacity: {cpu: 8}}, \
                 burst: {resourceFlavor: burst, capacity: {cpu: 80}}, any: {nodeTaints: [], capacity: {cpu: 1}}}";
    store.settle(&plan(pools, "a: parent: root"));
    assert_eq!(store.quota("a"), groups("reserved cpu=8; burst cpu=80; east-any cpu=1"));
    let ordered = plan(pools, "root: kueue: {flavorOrder: [burst]}\na: parent: root");
    assert_eq!(
        store.preview(&ordered),
        ["update ClusterQueue a: reorder flavors to burst then reserved then east-any"]
    );
    store.settle(&ordered);
    assert_eq!(store.quota("a"), groups("burst cpu=80; reserved cpu=8; east-any cpu=1"));
}

#[test]
fn a_cell_is_added_only_where_the_max_is_above_zero() {
    let mut store = Store::default();
    store.add_queue("a", "", "plain cpu=20");
    let pools = format!("{GPUS}, capacity: {{cpu: 8, a.io/gpu: 4}}}}}}");
    store.settle(&plan(&pools, "a: parent: root, partitions: {gpu: {maxCapacity: 0%}}"));
    assert_eq!(store.spec("a")["resourceGroups"], groups("plain cpu=20"));
    store.settle(&plan(&pools, "a: parent: root"));
    assert_eq!(
        store.spec("a")["resourceGroups"],
        groups("east-gpu cpu=8 a.io/gpu=4; plain cpu=20 a.io/gpu=0")
    );
}

#[test]
fn a_lending_limit_stays_and_is_cut_only_for_as_long_as_it_must_be() {
    let mut store = Store::default();
    store.add_queue("a", "cohortName: root", "plain cpu=10+4^6");
    let preview = store.preview(&plan(ADOPTING, PAIR));
    assert_eq!(
        preview[0],
        "adopt ClusterQueue a: remove borrowingLimit 4 of cpu in plain, namespaceSelector"
    );
    assert!(store.settle(&plan(ADOPTING, PAIR)).notices[0].contains("stays on ClusterQueue a"));
    assert_eq!(store.quota("a"), groups("plain cpu=10^6"));
    store.settle(&plan("capacity: {cpu: 8}", PAIR));
    assert_eq!(store.quota("a"), groups("plain cpu=4^4"));
    store.settle(&plan(TWENTY, PAIR));
    assert_eq!(store.quota("a"), groups("plain cpu=10^6"));

    store.settle(&plan(TWENTY, "a: parent: root, lendingLimit: 10%\nb: parent: root"));
    assert_eq!(store.quota("a"), groups("plain cpu=10^1"));
    store.settle(&plan(TWENTY, PAIR));
    assert_eq!(store.quota("a"), groups("plain cpu=10"));
}

#[test]
fn flavors_with_a_topology_get_no_flavor_beside_them_that_has_none() {
    let mut store = Store::default();
    store.add_queue("a", "", "racks cpu=20");
    store.edit(Kind::ResourceFlavor, "racks", "spec: {topologyName: racks}");
    store.settle(&plan(ADOPTING, PAIR));
    assert_eq!(store.spec("a")["resourceGroups"], groups("racks cpu=10"));
    let state = store.state();
    let created = &state.cluster_queues["b"].fields;
    assert_eq!(Vec::from_iter(created.flavors()), ["racks"]);
    assert!(created.groups[0].resources.contains(&"ephemeral-storage".into()));

    let more = plan(&format!("{GPUS}, capacity: {{cpu: 8}}}}}}"), PAIR);
    assert!(
        blocker(store.settle(&more))
            .starts_with("ClusterQueue a is left alone: it schedules all work by topology")
    );
}

#[test]
fn a_queue_that_is_held_and_drains_stays_so() {
    let mut store = Store::default();
    store.add_queue("a", "stopPolicy: HoldAndDrain", "plain cpu=20");
    store.settle(&plan(ADOPTING, "a: parent: root, state: Stopped"));
    assert_eq!(store.spec("a")["stopPolicy"], "HoldAndDrain");
}

#[test]
fn a_missing_flavor_that_an_adopted_queue_lists_is_not_invented() {
    let mut store = Store::default();
    store.edit(Kind::ClusterQueue, "a", &format!("spec: {{resourceGroups: {}}}", groups("late cpu=20")));
    let inactive = "{type: Active, status: 'False', reason: FlavorNotFound, message: it lacks late}";
    store.edit(Kind::ClusterQueue, "a", &format!("status: {{conditions: [{inactive}]}}"));
    let remarks = store.settle(&plan(&format!("{ADOPTING}, resourceFlavor: late"), "a: parent: root"));
    assert!(store.get(Kind::ResourceFlavor, "late").is_null());
    assert!(blocker(remarks).contains("is not active in Kueue: it lacks late"));
}
