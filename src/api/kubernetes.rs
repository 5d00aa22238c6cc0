//! The fields that only Kubernetes sub-clusters and Kueue read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{SecretRef, Selector};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct KubernetesBackend {
    /// The Secret that holds the cluster's kubeconfig. Default: the controller's own cluster.
    pub kubeconfig_secret_ref: Option<SecretRef>,
    /// The nodes that count.
    pub node_selector: Option<Selector>,
    /// Set to {} to read load from Kueue, and to enforce through it.
    pub kueue: Option<KueueBackend>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KueueBackend {}
