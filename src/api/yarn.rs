//! The fields that only YARN reads.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{SecretRef, is_default, schema};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct QueueYarn {
    /// Keys of this queue that are passed on as they are, without the scheduler's prefix and the queue's
    /// path. Keys that apportion computes are refused.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(schema_with = "schema::yarn_queue_keys")]
    pub properties: BTreeMap<String, String>,
    /// On a root: the scheduler's cluster-wide keys, without its prefix. Keys that apportion computes are
    /// refused.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(schema_with = "schema::yarn_global_keys")]
    pub global_properties: BTreeMap<String, String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct YarnBackend {
    /// The ResourceManager's web address, such as http://rm1:8088, or one for each member of an HA group. No
    /// other address is ever asked.
    #[schemars(schema_with = "schema::resource_manager_urls")]
    pub urls: Vec<String>,
    /// A Secret in the controller's namespace, with any of the keys user.name, username and password, token,
    /// and ca.crt.
    pub secret_ref: Option<SecretRef>,
    /// Cluster-wide keys for this cluster alone. They override the root's yarn.globalProperties.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(schema_with = "schema::yarn_global_keys")]
    pub properties: BTreeMap<String, String>,
}
