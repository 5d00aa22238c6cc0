//! The limits that a tree's dimensions have together.

use super::Fixture;
use crate::api::{Kind, Reason};

/// Each has 16 partitions of 16 resources.
fn wide(sub_clusters: usize) -> Fixture {
    let capacity =
        format!("capacity: {{{}}}", (0..16).map(|index| format!("a.io/r{index}: 1000,")).collect::<String>());
    let partitions: String = (1..16).map(|index| format!("p{index}: {{{capacity}}},")).collect();
    let spec = format!("{capacity}, partitions: {{{partitions}}}");
    (0..sub_clusters).fold(Fixture::bare(), |fixture, index| fixture.sub_cluster(&format!("c{index}"), &spec))
}

#[test]
fn a_status_that_would_not_fit_in_etcd_says_so_and_has_no_slices() {
    for (sub_clusters, reasons) in [(31, vec![]), (32, vec![Reason::LimitExceeded])] {
        let fixture = wide(sub_clusters).child("narrow", "subClusters: [{name: c0}], capacity: 1%").settle();
        assert_eq!(
            (fixture.plan().reasons("root"), fixture.plan().reasons("narrow")),
            (reasons.clone(), vec![])
        );
        let root = fixture.snapshot.queues.iter().find(|queue| queue.name() == "root").unwrap();
        let status = root.status.as_ref().unwrap();
        assert_eq!(status.partitions.get("default").unwrap().sub_clusters.is_empty(), !reasons.is_empty());
        assert!(serde_json::to_vec(status).unwrap().len() < 1 << 20);
    }
}

#[test]
fn every_owner_that_lost_children_says_so() {
    let owner = "autoCreate: {maxQueues: 100000}";
    let mut fixture = Fixture::with("cpu: 10").child("a", owner).child("b", owner).child("c", owner);
    for queue in fixture.snapshot.queues.iter_mut().skip(1) {
        let auto_create = std::sync::Arc::make_mut(queue).spec.auto_create.as_mut().unwrap();
        auto_create.names = (0..60_000).map(|index| format!("n{index}")).collect();
    }
    let plan = fixture.plan();
    assert_eq!(plan.trees[0].nodes.len(), 100_000);
    let has_lost = |name| plan.node(name).has(Reason::LimitExceeded);
    assert_eq!(["a", "b", "c"].map(has_lost), [false, true, true]);
}
