//! Answers submission gateways. It counts its own recent answers as load, so that a burst spreads out.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio::sync::watch;

use crate::api::DEFAULT_PARTITION;
use crate::backend::View;
use crate::engine::{Promised, Request};
use crate::report::route::Answer;
use crate::units::Resources;

/// An answer counts for the sub-cluster's interval, after which load shows it, and for at least this long.
const SHORTEST_MEMORY: Duration = Duration::from_secs(10);
const MAX_REMEMBERED: usize = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    queue: String,
    request: Option<String>,
    partition: Option<String>,
}

pub enum RouteError {
    BadRequest(String),
    NotFound(String),
    NotReady,
}

pub struct Router {
    view: watch::Receiver<View>,
    recent: Mutex<VecDeque<Promise>>,
}

struct Promise {
    sub_cluster: String,
    partition: String,
    path: String,
    resources: Resources,
    made_at: Instant,
    lasts: Duration,
}

impl Router {
    pub fn new(view: watch::Receiver<View>) -> Self {
        Self { view, recent: Mutex::default() }
    }

    pub fn answer(&self, question: &Question) -> Result<Answer, RouteError> {
        let plan = self.view.borrow().plan.clone();
        if plan.now == jiff::Timestamp::default() {
            return Err(RouteError::NotReady);
        }
        let resources = question.request.as_deref().map(str::parse::<Resources>).transpose();
        let resources = resources.map_err(|error| RouteError::BadRequest(format!("request: {error}")))?;
        let (tree, node) = plan.locate(&question.queue).map_err(RouteError::NotFound)?;
        let (path, partition) =
            (&tree.nodes[node].path, question.partition.as_deref().unwrap_or(DEFAULT_PARTITION));

        let request = tree.request(partition, resources).map_err(RouteError::NotFound)?;

        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.retain(|promise| promise.made_at.elapsed() < promise.lasts);
        let mut promised: Vec<Promised> = tree.sub_clusters.iter().map(|_| Promised::default()).collect();
        for promise in recent.iter().filter(|promise| promise.partition == partition) {
            let Some(sub_cluster) = tree.sub_cluster(&promise.sub_cluster) else { continue };
            promised[sub_cluster].total.add(&promise.resources);
            if promise.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')) {
                promised[sub_cluster].to_queue.add(&promise.resources);
            }
        }
        let request = Request { seed: Some(fastrand::u64(..)), promised: &promised, ..request };
        let routing = tree.route(node, &request);
        if let Some(sub_cluster) = routing.choice().map(|sub_cluster| &tree.sub_clusters[sub_cluster]) {
            if recent.len() == MAX_REMEMBERED {
                recent.pop_front();
            }
            recent.push_back(Promise {
                sub_cluster: sub_cluster.name().to_owned(),
                partition: partition.to_owned(),
                path: path.clone(),
                resources: request.resources.clone(),
                made_at: Instant::now(),
                lasts: sub_cluster.object.spec.interval().max(SHORTEST_MEMORY),
            });
        }
        Ok(Answer::new(tree, node, &request, &routing))
    }
}
