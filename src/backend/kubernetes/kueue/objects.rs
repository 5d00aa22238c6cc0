//! Kueue's objects, cut down to the fields that apportion owns or reads.

use std::collections::BTreeMap;

use kube::core::{ApiResource, GroupVersionKind, ObjectMeta};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use smol_str::SmolStr;

use super::super::cache::{Unused, Wire};
use crate::units::Resources;

/// On every object that apportion wrote. Its value names the SubCluster.
pub const OWNER_LABEL: &str = "apportion.dev/sub-cluster";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    ResourceFlavor,
    Cohort,
    ClusterQueue,
    LocalQueue,
    Workload,
}

impl Kind {
    pub fn resource(self) -> ApiResource {
        ApiResource::from_gvk(&GroupVersionKind::gvk("kueue.x-k8s.io", "v1beta2", &self.to_string()))
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, formatter)
    }
}

/// The part of an object that apportion owns.
pub trait Owned: Clone + PartialEq {
    fn kind(&self) -> Kind;

    /// As part of a manifest.
    fn json(&self) -> Value;

    /// What differs from an earlier state, in words.
    fn changes_from(&self, before: &Self) -> Vec<String>;

    /// A new object, in a few words.
    fn summary(&self) -> String;
}

/// An object that exists.
#[derive(Debug, Clone)]
pub struct Live<T> {
    /// As in the cache: with the namespace, if it has one.
    pub key: String,
    pub uid: String,
    pub generation: Option<i64>,
    /// The value of [`OWNER_LABEL`].
    pub owner: Option<SmolStr>,
    pub is_deleting: bool,
    pub fields: T,
    pub activity: Activity,
}

/// What a ClusterQueue's status says.
#[derive(Debug, Clone, Default)]
pub struct Activity {
    /// What its work holds, by flavor, without the zeros.
    pub reserved: Vec<(SmolStr, Resources)>,
    pub workloads: u32,
    /// Kueue has not yet taken in its last edit.
    pub is_behind: bool,
}

impl<T> Live<T> {
    pub fn new(metadata: ObjectMeta, fields: T) -> Self {
        Self {
            key: super::super::cache::key(metadata.namespace.as_deref(), &metadata.name.unwrap_or_default()),
            uid: metadata.uid.unwrap_or_default(),
            generation: metadata.generation,
            owner: metadata.labels.unwrap_or_default().get(OWNER_LABEL).map(SmolStr::new),
            is_deleting: metadata.deletion_timestamp.is_some(),
            fields,
            activity: Activity::default(),
        }
    }

    pub fn belongs_to(&self, owner: &str) -> bool {
        self.owner.as_deref() == Some(owner)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Flavor {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub node_labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub node_taints: Vec<Taint>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: SmolStr,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub value: SmolStr,
    pub effect: SmolStr,
}

impl Flavor {
    pub fn read(object: Wire<Self, Unused>) -> Option<Live<Self>> {
        Some(Live::new(object.metadata, object.spec.unwrap_or_default()))
    }

    /// The taints that keep work out.
    pub fn barriers(&self) -> impl Iterator<Item = &Taint> {
        self.node_taints.iter().filter(|taint| taint.effect != "PreferNoSchedule")
    }
}

impl Owned for Flavor {
    fn kind(&self) -> Kind {
        Kind::ResourceFlavor
    }

    fn json(&self) -> Value {
        json!({"spec": self})
    }

    fn changes_from(&self, before: &Self) -> Vec<String> {
        let fields = [
            ("nodeLabels", self.node_labels != before.node_labels),
            ("nodeTaints", self.node_taints != before.node_taints),
        ];
        fields.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name.to_owned()).collect()
    }

    fn summary(&self) -> String {
        let labels: Vec<String> =
            self.node_labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        if labels.is_empty() {
            "for any node".to_owned()
        } else {
            format!("for nodes with {}", labels.join(","))
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LocalQueue {
    pub cluster_queue: String,
}

impl LocalQueue {
    pub fn read(object: Wire<Self, Unused>) -> Option<Live<Self>> {
        Some(Live::new(object.metadata, object.spec.unwrap_or_default()))
    }
}

impl Owned for LocalQueue {
    fn kind(&self) -> Kind {
        Kind::LocalQueue
    }

    fn json(&self) -> Value {
        json!({"spec": self})
    }

    fn changes_from(&self, before: &Self) -> Vec<String> {
        vec![format!("ClusterQueue from {} to {}", before.cluster_queue, self.cluster_queue)]
    }

    fn summary(&self) -> String {
        format!("for ClusterQueue {}", self.cluster_queue)
    }
}

/// One object, as it is and as it should be. What is `None` does not exist.
#[derive(Debug)]
pub struct Change<'a, T> {
    pub key: String,
    pub now: Option<&'a Live<T>>,
    pub then: Option<T>,
}

impl<'a, T: Owned> Change<'a, T> {
    pub fn delete(now: &'a Live<T>) -> Self {
        Self { key: now.key.clone(), now: Some(now), then: None }
    }

    pub fn is_needed(&self, owner: &str) -> bool {
        self.now.is_none_or(|now| !now.belongs_to(owner) || Some(&now.fields) != self.then.as_ref())
    }

    pub fn describe(&self, owner: &str) -> String {
        let key = &self.key;
        match (self.now, &self.then) {
            (None, Some(then)) => format!("create {} {key} {}", then.kind(), then.summary()),
            (Some(now), Some(then)) => {
                let verb = if now.belongs_to(owner) { "update" } else { "adopt" };
                let words = then.changes_from(&now.fields).join(", ");
                format!("{verb} {} {key}{}{words}", then.kind(), if words.is_empty() { "" } else { ": " })
            }
            (Some(now), None) => format!("delete {} {key}", now.fields.kind()),
            (None, None) => String::new(),
        }
    }
}

/// A whole object, with apportion's label.
pub fn manifest(key: &str, fields: &impl Owned, owner: &str) -> Value {
    let (mut object, resource) = (fields.json(), fields.kind().resource());
    object["apiVersion"] = resource.api_version.into();
    object["kind"] = resource.kind.into();
    object["metadata"]["labels"] = json!({OWNER_LABEL: owner});
    let (namespace, name) = split_key(key);
    object["metadata"]["name"] = name.into();
    if let Some(namespace) = namespace {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}

pub fn split_key(key: &str) -> (Option<&str>, &str) {
    key.split_once('/').map_or((None, key), |(namespace, name)| (Some(namespace), name))
}
