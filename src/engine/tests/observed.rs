//! What is observed counts once, and never detaches anything.

use std::sync::Arc;

use jiff::Timestamp;

use super::Fixture;
use crate::api::Reason;
use crate::engine::{Identity, NodeCapacity, Observation, Reading};
use crate::units::Resources;

const KUBERNETES: &str = "kubernetes: {}";

fn yarn(host: &str) -> String {
    format!("yarn: {{urls: ['http://{host}:8088']}}")
}

impl Fixture {
    fn reading(&mut self, name: &str) -> &mut Reading {
        let observation: &mut Observation = self.snapshot.observations.get_mut(name).unwrap();
        Arc::make_mut(observation.reading.as_mut().unwrap())
    }

    fn started_at(mut self, name: &str, second: i64) -> Self {
        self = self.answer(name, "cpu=40", &[]);
        let started_at = Timestamp::from_second(second).unwrap();
        self.reading(name).identity = Identity::ResourceManager { started_at };
        self
    }

    /// Nodes of 10 CPUs.
    fn nodes(mut self, name: &str, uids: &[&str]) -> Self {
        self = self.answer(name, &format!("cpu={}", 10 * uids.len()), &[]);
        let node = NodeCapacity { partition: "default".into(), capacity: "cpu=10".parse().unwrap() };
        self.reading(name).identity =
            Identity::Nodes(uids.iter().map(|&uid| (uid.into(), node.clone())).collect());
        self
    }
}

fn devices(vendor: &str, count: usize, amount: u32) -> String {
    (0..count).map(|index| format!(",{vendor}.io/d{index}={amount}")).collect()
}

#[test]
fn surplus_resources_are_left_out_and_what_was_counted_stays() {
    let both = Fixture::bare().sub_cluster("east", KUBERNETES).sub_cluster("west", KUBERNETES);
    let both = both
        .answer("east", "cpu=10,memory=1Gi", &[])
        .answer("west", "cpu=10,memory=1Gi,z.io/gpu=2", &[])
        .settle();
    for (count, amount) in [(14, 0), (15, 0), (15, 1), (500, 1)] {
        let crowded = both
            .clone()
            .answer("east", &format!("cpu=10,memory=1Gi{}", devices("a", count, amount)), &[])
            .settle();
        for plan in [crowded.plan(), crowded.restart().plan()] {
            let total: Resources = plan.guaranteed("root").parse().unwrap();
            assert_eq!(["cpu", "z.io/gpu"].map(|name| total.get(&name.into())), [20_000, 2]);
            assert!(total.names().count() <= 16);
            assert_eq!((plan.reasons("east"), plan.reasons("west")), (vec![Reason::NotCounted], vec![]));
        }
    }
}

#[test]
fn a_resource_of_which_there_is_none_gives_way_to_a_real_one() {
    let nodes = format!("cpu=10,memory=1Gi{}", devices("a", 14, 0));
    let full = Fixture::bare().sub_cluster("east", KUBERNETES).answer("east", &nodes, &[]).settle();
    let with_gpus = full.answer("east", &format!("{nodes},z.io/gpu=8"), &[]).settle();
    let total: Resources = with_gpus.plan().guaranteed("root").parse().unwrap();
    assert_eq!(["cpu", "z.io/gpu"].map(|name| total.get(&name.into())), [10_000, 8]);
}

#[test]
fn surplus_labels_are_left_out_and_those_that_a_queue_names_count() {
    let fixture =
        Fixture::bare().sub_cluster("main", &yarn("rm")).child("a", "partitions: {label39: {capacity: 50%}}");
    let mut fixture = fixture.answer("main", "cpu=10", &[]);
    fixture
        .reading("main")
        .capacity
        .extend((0..40).map(|index| (format!("label{index}"), "cpu=2".parse().unwrap())));
    let plan = fixture.plan();
    assert_eq!((plan.trees[0].partitions.len(), plan.reasons("main")), (32, vec![Reason::NotCounted]));
    assert_eq!(plan.row("a", "label39", |partition| &partition.guaranteed), "cpu=1");
    assert_eq!(plan.guaranteed("root"), "cpu=10");
}

#[test]
fn a_resource_manager_counts_once_whatever_its_address() {
    for address in ["RM", "10.0.0.1"] {
        let fixture =
            Fixture::bare().sub_cluster("older", &yarn("rm")).sub_cluster("a-younger", &yarn(address));
        let fixture = fixture.started_at("older", 5).started_at("a-younger", 5).settle();
        let now = fixture.snapshot.now.as_second();
        let failed_over = fixture.clone().started_at("a-younger", now);
        for plan in [fixture.plan(), fixture.restart().plan(), failed_over.plan()] {
            assert_eq!(plan.guaranteed("root"), "cpu=40");
            assert_eq!((plan.reasons("older"), plan.reasons("a-younger")), (vec![], vec![Reason::Duplicate]));
        }
    }
    let two = Fixture::bare().sub_cluster("east", &yarn("east")).sub_cluster("west", &yarn("west"));
    assert_eq!(two.started_at("east", 5).started_at("west", 6).plan().guaranteed("root"), "cpu=80");
}

#[test]
fn a_node_counts_once() {
    let older = "kubernetes: {nodeSelector: {matchLabels: {zone: east}}}";
    let fixture = Fixture::bare().sub_cluster("older", older).sub_cluster("a-younger", KUBERNETES);
    for (nodes, total, reasons) in [
        (&["a", "b"][..], "cpu=20", vec![Reason::Duplicate]),
        (&["b", "c"], "cpu=30", vec![Reason::Duplicate]),
        (&["c"], "cpu=30", vec![]),
    ] {
        let fixture = fixture.clone().nodes("older", &["a", "b"]).nodes("a-younger", nodes).settle();
        let only_the_younger = fixture.clone().restart().nodes("a-younger", nodes);
        for plan in [fixture.plan(), fixture.restart().plan(), only_the_younger.plan()] {
            assert_eq!((plan.guaranteed("root").as_str(), &plan.reasons("a-younger")), (total, &reasons));
        }
    }
}

#[test]
fn a_duplicate_that_sees_a_new_node_first_stays_out() {
    let fixture = Fixture::bare().sub_cluster("older", KUBERNETES).sub_cluster("younger", KUBERNETES);
    let fixture = fixture.nodes("older", &["a"]).nodes("younger", &["a"]).settle();
    for nodes in [&["a", "b"][..], &["b"]] {
        assert_eq!(fixture.clone().nodes("younger", nodes).plan().trees[0].sub_clusters.len(), 1);
    }
}

#[test]
fn a_duplicate_that_should_enforce_is_told_on_the_root_and_takes_over_from_a_lost_twin() {
    let fixture = Fixture::bare().sub_cluster("older", &format!("{}, lostAfter: 1h", yarn("old")));
    let fixture = fixture.sub_cluster("younger", &format!("{}, mode: Enforce", yarn("new")));
    let fixture = fixture.started_at("older", 5).started_at("younger", 5).settle();
    assert_eq!(fixture.plan().reasons("root"), [Reason::NotEnforced]);
    let plan = fixture.silence("older").after(3600).plan();
    assert_eq!((plan.guaranteed("root").as_str(), plan.reasons("younger")), ("cpu=40", vec![]));
}

#[test]
fn a_setting_for_a_resource_that_nothing_has_is_a_warning_with_the_name_that_was_meant() {
    for (name, meant) in
        [("requests.cpu", "cpu"), ("vcores", "cpu"), ("gpu", "nvidia.com/gpu"), ("memroy", "memory")]
    {
        let fixture = Fixture::with("cpu: 10, memory: 1Gi, nvidia.com/gpu: 1");
        let plan = fixture.child("a", &format!("resources: {{{name}: {{maxCapacity: 1}}}}")).plan();
        assert_eq!(plan.reasons("a"), [Reason::UnknownResource]);
        assert!(plan.message("a").contains(&format!("Did you mean {meant:?}?")), "{}", plan.message("a"));
    }
}
