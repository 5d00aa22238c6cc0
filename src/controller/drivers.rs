//! One task for each real sub-cluster, so that a slow one delays no other, and the latest news of each.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::backlog::Reports;
use super::cache::Cache;
use super::events::Events;
use crate::api::{Kind, SubCluster};
use crate::backend::{self, Context, Leadership, Link, News, View, abridge};
use crate::engine::Observation;

pub struct Drivers {
    pub observations: BTreeMap<String, Observation>,
    pub reports: Reports,
    running: BTreeMap<String, Running>,
    quarters: DriverRuntime,
    view: watch::Receiver<View>,
    leadership: Leadership,
    events: Events,
    sender: mpsc::UnboundedSender<(String, News)>,
    receiver: mpsc::UnboundedReceiver<(String, News)>,
}

/// Comparing a large tree with its scheduler takes long, so drivers have threads and connections of their own,
/// and cannot hold up the Lease, the watches or the probes.
pub struct DriverRuntime {
    runtime: Handle,
    context: Context,
}

impl DriverRuntime {
    pub fn new(runtime: Handle, config: kube::Config, namespace: String) -> kube::Result<Self> {
        let _inside = runtime.enter();
        let context = Context { client: config.try_into()?, namespace };
        Ok(Self { runtime: runtime.clone(), context })
    }
}

struct Running {
    object: watch::Sender<Arc<SubCluster>>,
    task: AbortOnDropHandle<()>,
}

fn has_same_connection(a: &SubCluster, b: &SubCluster) -> bool {
    let [yarn_a, yarn_b] =
        [a, b].map(|object| object.spec.yarn.as_ref().map(|yarn| (&yarn.urls, &yarn.secret_ref)));
    a.metadata.uid == b.metadata.uid && yarn_a == yarn_b && a.spec.kubernetes == b.spec.kubernetes
}

impl Drivers {
    pub fn new(
        quarters: DriverRuntime,
        view: watch::Receiver<View>,
        leadership: Leadership,
        events: Events,
    ) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self {
            observations: BTreeMap::new(),
            reports: Reports::new(),
            running: BTreeMap::new(),
            quarters,
            view,
            leadership,
            events,
            sender,
            receiver,
        }
    }

    /// Starts, updates and stops tasks to match the SubClusters.
    pub fn follow(&mut self, sub_clusters: &Cache<SubCluster>) {
        self.running.retain(|name, running| {
            let is_same = |object: &Arc<SubCluster>| has_same_connection(object, &running.object.borrow());
            sub_clusters.get(name).is_some_and(is_same) && !running.task.is_finished()
        });
        self.observations.retain(|name, _| self.running.contains_key(name));
        self.reports.retain(|name, _| self.running.contains_key(name));
        for object in sub_clusters.values().filter(|object| object.spec.has_backend()) {
            match self.running.get(object.name()) {
                Some(running) if Arc::ptr_eq(&running.object.borrow(), object) => {}
                Some(running) => _ = running.object.send_replace(Arc::clone(object)),
                None => _ = self.running.insert(object.name().to_owned(), self.start(object)),
            }
        }
    }

    fn start(&self, object: &Arc<SubCluster>) -> Running {
        let (sender, receiver) = watch::channel(Arc::clone(object));
        let link = Link {
            object: receiver,
            view: self.view.clone(),
            leadership: self.leadership.clone(),
            news: self.sender.clone(),
        };
        let (object, context) = (Arc::clone(object), self.quarters.context.clone());
        let task = self.quarters.runtime.spawn(async move { backend::follow(&object, context, link).await });
        Running { object: sender, task: AbortOnDropHandle::new(task) }
    }

    /// Waits for news that calls for a pass.
    pub async fn changed(&mut self) {
        while let Some((name, news)) = self.receiver.recv().await {
            let Some(running) = self.running.get(&name) else { continue };
            match news {
                News::Observed(observation) => _ = self.observations.insert(name, observation),
                News::Enforcement(generation, report) => _ = self.reports.insert(name, (generation, report)),
                News::Applied { changes, undid_drift } => {
                    let (object, changes) = (&**running.object.borrow(), abridge(&changes));
                    if undid_drift {
                        self.events.warn(
                            object,
                            "DriftCorrected",
                            format!("Put back what was changed by hand: {changes}."),
                        );
                    } else {
                        self.events.note(object, "Applied", format!("Changed the scheduler: {changes}."));
                    }
                    continue;
                }
            }
            return;
        }
    }
}
