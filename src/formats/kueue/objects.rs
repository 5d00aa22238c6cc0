//! Kueue's objects, cut down to the fields that apportion owns or reads.

use std::collections::BTreeMap;

use kube::core::{ApiResource, GroupVersionKind};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use smol_str::SmolStr;

use crate::formats::kubernetes::{Live, ObjectKind, Owned, Unused, Wire};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    ResourceFlavor,
    Cohort,
    ClusterQueue,
    LocalQueue,
    Workload,
}

impl ObjectKind for Kind {
    fn resource(self) -> ApiResource {
        ApiResource::from_gvk(&GroupVersionKind::gvk("kueue.x-k8s.io", "v1beta2", &self.to_string()))
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, formatter)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Flavor {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub node_labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub node_taints: Vec<Taint>,
}

#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: SmolStr,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub value: SmolStr,
    pub effect: SmolStr,
}

impl Flavor {
    pub fn read(object: Wire<Self, Unused>) -> Option<Live<Self>> {
        Some(Live::new(object.metadata, object.spec.unwrap_or_default(), ()))
    }

    /// The taints that keep work out.
    pub fn barriers(&self) -> impl Iterator<Item = &Taint> {
        self.node_taints.iter().filter(|taint| taint.effect != "PreferNoSchedule")
    }
}

impl Owned for Flavor {
    type Kind = Kind;
    type Status = ();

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

#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LocalQueue {
    pub cluster_queue: String,
}

impl LocalQueue {
    pub fn read(object: Wire<Self, Unused>) -> Option<Live<Self>> {
        Some(Live::new(object.metadata, object.spec.unwrap_or_default(), ()))
    }
}

impl Owned for LocalQueue {
    type Kind = Kind;
    type Status = ();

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
