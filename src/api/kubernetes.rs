//! The fields that only Kubernetes sub-clusters and Kueue read.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Period, SecretRef, Selector, is_default, rules, schema};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct KubernetesBackend {
    /// The Secret that holds the cluster's kubeconfig, under the key kubeconfig or as its only key. The
    /// kubeconfig may not run a command or name a file. Default: the controller's own cluster.
    pub kubeconfig_secret_ref: Option<SecretRef>,
    /// The nodes that count, while they are Ready and schedulable. Default: all.
    pub node_selector: Option<Selector>,
    /// If true, control-plane nodes count too. Default: false.
    #[serde(skip_serializing_if = "is_default")]
    pub include_control_plane: bool,
    /// The resources to count besides cpu and memory, such as pods or ephemeral-storage. Default: every
    /// extended resource, such as nvidia.com/gpu.
    #[schemars(length(max = 14), inner(length(max = 317), pattern(rules::QUALIFIED_NAME)))]
    pub resources: Option<Vec<String>>,
    /// How long a drop in the nodes' capacity must last before it counts. A rise counts at once. Default: 2m.
    pub shrink_after: Option<Period>,
    /// Set to {} to read load from Kueue, and to enforce through it.
    pub kueue: Option<KueueBackend>,
}

impl KubernetesBackend {
    pub fn shrink_after(&self) -> Duration {
        self.shrink_after.map_or(Duration::from_secs(120), |period| period.0)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KueueBackend {}

/// The nodes of one partition.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PartitionNodes {
    /// On Kubernetes, the labels of the partition's nodes. A node that matches several partitions is in the
    /// one with the most labels, then the first by name. Default: no node is in a named partition, and all
    /// that are left are in the default one.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(schema_with = "node_labels")]
    pub node_labels: BTreeMap<String, String>,
    /// On Kueue, what work must tolerate to use the partition. Default: none in the default partition, and
    /// apportion.dev/partition=<name>:NoSchedule in a named one.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(min = 1, max = 8))]
    pub node_taints: Vec<NodeTaint>,
}

/// A ResourceFlavor holds eight labels at most.
fn node_labels(generator: &mut SchemaGenerator) -> Schema {
    let mut labels = schema::labels(generator);
    labels.insert("maxProperties".to_owned(), 8.into());
    labels
}

/// A taint, as on a Node.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeTaint {
    /// The taint's key.
    #[schemars(schema_with = "schema::label_key")]
    pub key: String,
    /// The taint's value. Default: none.
    #[schemars(length(max = 63), pattern(rules::LABEL_VALUE))]
    pub value: Option<String>,
    /// NoSchedule or NoExecute.
    pub effect: TaintEffect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum TaintEffect {
    NoSchedule,
    NoExecute,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct QueueKueue {
    /// The name of the queue's ClusterQueue or Cohort. Not for templates. Default: metadata.name.
    #[schemars(schema_with = "schema::object_name")]
    pub name: Option<String>,
    /// The name of a leaf's LocalQueues. One named default also takes the Jobs and Pods that name no queue.
    /// Default: queueName in lower case, but default-queue in place of default.
    #[schemars(length(max = 63), extend("x-kubernetes-validations" = [rules::object_name()]))]
    pub local_queue: Option<String>,
    /// Whether Kueue may evict borrowers to give the queue its guarantee back: Never or Any. Default: the
    /// parent's, and Never at the root.
    pub reclaim: Option<Reclaim>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Reclaim {
    #[default]
    Never,
    Any,
}
