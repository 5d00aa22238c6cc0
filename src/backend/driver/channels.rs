//! What passes between the controller and a driver.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use super::report::Report;
use crate::api::{Kind, SubCluster};
use crate::backend::Leadership;
use crate::engine::{Observation, Plan};

#[derive(Clone)]
pub struct LatestPlan {
    pub plan: Arc<Plan>,
    /// By root name, when somebody last edited that tree.
    pub edited_at: Arc<BTreeMap<String, Instant>>,
    /// While a watch fails the plan may be out of date, so nothing is written.
    pub is_stale: bool,
}

impl Default for LatestPlan {
    fn default() -> Self {
        Self { plan: Arc::default(), edited_at: Arc::default(), is_stale: true }
    }
}

pub enum DriverEvent {
    Observed(Observation),
    Reported(Report),
    /// These changes were made, in a few words.
    Applied {
        changes: String,
        undid_drift: bool,
    },
}

#[derive(Clone)]
pub struct DriverChannels {
    pub object: watch::Receiver<Arc<SubCluster>>,
    pub plan: watch::Receiver<LatestPlan>,
    pub leadership: Leadership,
    /// With the SubCluster's name.
    pub events: mpsc::UnboundedSender<(String, DriverEvent)>,
}

impl DriverChannels {
    pub(super) fn object(&self) -> Arc<SubCluster> {
        Arc::clone(&self.object.borrow())
    }

    pub(super) fn send(&self, event: DriverEvent) {
        // Fails only while the controller shuts down.
        _ = self.events.send((self.object().name().to_owned(), event));
    }

    /// So that a stored `InSync` does not outlive its driver.
    pub fn report_failure(&self) {
        let plan = Arc::clone(&self.plan.borrow().plan);
        if let Some(view) = plan.view(self.object().name()) {
            self.send(DriverEvent::Reported(Report::driver_failed(view)));
        }
    }
}
