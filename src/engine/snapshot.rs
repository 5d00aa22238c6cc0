//! Everything that a plan depends on.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use kube::core::ObjectMeta;

use crate::api::{Load, Queue, SubCluster};
use crate::units::Resources;

/// The specs, the stored statuses, namespaces, observations and the time. The order of objects is irrelevant.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub queues: Vec<Arc<Queue>>,
    pub sub_clusters: Vec<Arc<SubCluster>>,
    pub namespaces: Vec<Arc<Namespace>>,
    /// By SubCluster name. For one that is absent, the stored statuses stand in.
    pub observations: BTreeMap<String, Observation>,
    pub now: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Namespace {
    pub name: String,
    pub labels: BTreeMap<String, String>,
}

impl Namespace {
    /// `None` for one that is being deleted. The labels include the one that the API server adds.
    pub fn from_metadata(metadata: ObjectMeta) -> Option<Self> {
        let name = metadata.name.filter(|_| metadata.deletion_timestamp.is_none())?;
        let mut labels = metadata.labels.unwrap_or_default();
        labels.insert("kubernetes.io/metadata.name".to_owned(), name.clone());
        Some(Self { name, labels })
    }
}

/// What is known of a real sub-cluster.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observation {
    /// Its last answer.
    pub reading: Option<Arc<Reading>>,
    /// Set while it does not answer.
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    /// By partition, before `reserved` and `minCapacity`.
    pub capacity: BTreeMap<String, Resources>,
    /// Each queue's own load, without that of its children.
    pub load: Vec<Load>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub since: Timestamp,
    pub cause: String,
}
