//! Comparisons that need no ResourceManager.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{from_value, json};

use super::compare::{Comparison, compare};
use super::observe::ClusterState;
use crate::api::{Queue, SubCluster};
use crate::backend::Target;
use crate::engine::{self, Snapshot};
use crate::status::EnforcementState;

fn sub_cluster(name: &str, urls: &[&str], created: i64) -> Arc<SubCluster> {
    let capacity = json!({"cpu": "10", "memory": "10Gi"});
    let spec = json!({"root": "root", "yarn": {"urls": urls}, "mode": "Enforce", "adopt": true, "capacity": capacity});
    let mut object = SubCluster::new(name, from_value(spec).unwrap());
    object.metadata.creation_timestamp = Some(Time(jiff::Timestamp::from_second(created).unwrap()));
    Arc::new(object)
}

/// The tree is `root.p.a`.
fn compared(name: &str, sub_clusters: &[Arc<SubCluster>], live: &[(&str, &str)]) -> Comparison {
    let queues = [("root", json!({})), ("p", json!({"parent": "root"})), ("a", json!({"parent": "p"}))];
    let queues = queues.map(|(name, spec)| Arc::new(Queue::new(name, from_value(spec).unwrap())));
    let snapshot =
        Snapshot { queues: queues.into(), sub_clusters: sub_clusters.into(), ..Snapshot::default() };
    let config = live.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
    compare(&ClusterState::with(config), &Target::new(&engine::plan(&snapshot), name).unwrap())
}

#[test]
fn only_the_older_of_two_with_one_url_writes() {
    let all = [
        sub_cluster("east", &["http://other", "http://RM:80/cluster/"], 2),
        sub_cluster("north", &["http://rm:8088"], 3),
        sub_cluster("west", &["http://rm"], 1),
    ];
    let Comparison { difference, write } = compared("east", &all, &[]);
    let blocker = difference.blocker.unwrap();
    assert_eq!((blocker.state, blocker.stops_everything, write), (EnforcementState::Conflict, true, None));
    assert!(blocker.message.contains("\"west\""), "{}", blocker.message);
    for name in ["north", "west"] {
        let Comparison { difference, write } = compared(name, &all, &[]);
        assert!(write.is_some(), "{difference:?}");
    }
}

#[test]
fn a_leftover_that_shadows_a_name_or_stays_stopped_is_told() {
    let told = |live: &[(&str, &str)]| {
        let all = compared("east", &[sub_cluster("east", &["http://rm"], 1)], live).difference.unenforced;
        all.into_iter().filter(|text| text.contains("leftover")).collect::<Vec<_>>()
    };
    assert_eq!(told(&[("root.queues", "b")]), [""; 0]);
    assert_eq!(
        told(&[("root.queues", "a")]),
        ["the name a is ambiguous until the leftover root.a is pruned, so submit to root.p.a"]
    );
    assert_eq!(
        told(&[("root.queues", "b"), ("root.b.state", "STOPPED")]),
        ["the leftover root.b stays stopped until its Queue is back or it is pruned"]
    );
}
