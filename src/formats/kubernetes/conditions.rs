//! As much of a condition as is read of Nodes, Workloads and ClusterQueues.

use serde::Deserialize;
use smol_str::SmolStr;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: SmolStr,
    pub status: SmolStr,
    pub reason: SmolStr,
    pub message: String,
    #[serde(rename = "observedGeneration")]
    pub generation: Option<i64>,
}

pub fn is_true(conditions: &[Condition], kind: &str) -> bool {
    conditions.iter().any(|condition| condition.kind == kind && condition.status == "True")
}
