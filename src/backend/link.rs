//! What passes between the controller and a driver.

use super::Leadership;
use crate::api::SubCluster;
use crate::engine::{Observation, Plan};
use crate::status::Enforcement;
use std::sync::Arc;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

/// What the controller knows, as a driver sees it.
#[derive(Clone)]
pub struct View {
    pub plan: Arc<Plan>,
    /// When any spec last changed.
    pub edited_at: Instant,
    /// While a watch fails the plan may be out of date, so nothing is written.
    pub is_stale: bool,
}

pub enum News {
    Observed(Observation),
    /// For the SubCluster's spec at this generation.
    Enforcement(Option<i64>, Enforcement),
    /// For an Event: these changes were made.
    Applied {
        changes: Vec<String>,
        undid_drift: bool,
    },
}

/// A driver's ties to the controller.
pub struct Link {
    pub object: watch::Receiver<Arc<SubCluster>>,
    pub view: watch::Receiver<View>,
    pub leadership: Leadership,
    /// News, by SubCluster name.
    pub news: mpsc::UnboundedSender<(String, News)>,
}
