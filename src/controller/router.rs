//! Answers submission gateways. It counts its own recent answers as load, so that a burst spreads out.
//!
//! An answer costs the same however many queues there are, and however many answers are remembered.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde::Deserialize;
use smol_str::SmolStr;
use tokio::sync::{Mutex, watch};

use crate::api::DEFAULT_PARTITION;
use crate::backend::LatestPlan;
use crate::engine::{NodeId, Plan, Promised, ROOT, Request, Tree};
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

#[derive(Debug)]
pub enum RouteError {
    BadRequest(String),
    NotFound(String),
    NotReady,
}

pub struct Router {
    latest: watch::Receiver<LatestPlan>,
    memory: Arc<Mutex<Memory>>,
}

impl Router {
    pub fn new(latest: watch::Receiver<LatestPlan>) -> Self {
        Self { latest, memory: Arc::default() }
    }

    /// One at a time, and off the threads that renew the Lease, since a new plan must be indexed first.
    pub async fn answer(&self, question: Question) -> Result<Answer, RouteError> {
        let mut memory = Arc::clone(&self.memory).lock_owned().await;
        let plan = Arc::clone(&self.latest.borrow().plan);
        let answer = tokio::task::spawn_blocking(move || memory.answer(&plan, &question, Instant::now()));
        answer.await.unwrap_or(Err(RouteError::NotReady))
    }
}

#[derive(Default)]
struct Memory {
    /// The plan that `by_name` is of.
    indexed: Weak<Plan>,
    by_name: HashMap<SmolStr, (usize, NodeId)>,
    /// By expiry, and then by serial number.
    promises: BTreeMap<(Instant, u64), Promise>,
    answers: u64,
    /// What is promised in each subtree.
    sums: HashMap<Place, Sum>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    sub_cluster: SmolStr,
    partition: SmolStr,
    path: SmolStr,
}

struct Promise {
    /// Its queue's, and each ancestor's.
    places: Vec<Place>,
    resources: Resources,
}

#[derive(Default)]
struct Sum {
    promises: usize,
    resources: Resources,
}

impl Memory {
    fn answer(&mut self, plan: &Arc<Plan>, question: &Question, now: Instant) -> Result<Answer, RouteError> {
        if plan.now == jiff::Timestamp::default() {
            return Err(RouteError::NotReady);
        }
        let resources = question.request.as_deref().map(str::parse::<Resources>).transpose();
        let resources = resources.map_err(|error| RouteError::BadRequest(format!("request: {error}")))?;
        let (tree, node) = self.locate(plan, &question.queue).map_err(RouteError::NotFound)?;
        let partition = question.partition.as_deref().unwrap_or(DEFAULT_PARTITION);
        let request = tree.request(partition, resources).map_err(RouteError::NotFound)?;

        self.forget(now);
        let place = |sub_cluster: usize, node: NodeId| Place {
            sub_cluster: tree.sub_clusters[sub_cluster].name().into(),
            partition: partition.into(),
            path: tree.nodes[node].path.as_str().into(),
        };
        let sum = |place: Place| self.sums.get(&place).map(|sum| sum.resources.clone()).unwrap_or_default();
        let promised = |sub_cluster| Promised {
            total: sum(place(sub_cluster, ROOT)),
            to_queue: sum(place(sub_cluster, node)),
        };
        let promised: Vec<Promised> = (0..tree.sub_clusters.len()).map(promised).collect();
        let request = Request { seed: Some(fastrand::u64(..)), promised: &promised, ..request };
        let routing = tree.route(node, &request);
        if let Some(chosen) = routing.choice() {
            let places = tree.lineage(node).map(|above| place(chosen, above)).collect();
            let lasts = tree.sub_clusters[chosen].object.spec.interval().max(SHORTEST_MEMORY);
            let asked = request.resources.iter().filter(|(_, amount)| *amount > 0);
            let resources = asked.map(|(name, amount)| (name.clone(), amount)).collect();
            self.remember(Promise { places, resources }, now.checked_add(lasts).unwrap_or(now));
        }
        Ok(Answer::new(tree, node, &request, &routing))
    }

    /// A miss is normal for a queue that is made on demand, so no other spelling is looked for.
    fn locate<'a>(&mut self, plan: &'a Arc<Plan>, queue: &str) -> Result<(&'a Tree, NodeId), String> {
        if !Weak::ptr_eq(&self.indexed, &Arc::downgrade(plan)) {
            self.indexed = Arc::downgrade(plan);
            self.by_name.clear();
            for (index, tree) in plan.trees.iter().enumerate() {
                let present = tree.nodes.iter().enumerate().filter(|(_, node)| node.stand_in.is_none());
                self.by_name.extend(present.map(|(id, node)| (node.name().into(), (index, id))));
            }
        }
        match self.by_name.get(queue) {
            Some(&(tree, node)) => Ok((&plan.trees[tree], node)),
            None => {
                plan.locate_by_path(queue)?.ok_or_else(|| format!("no Queue has the name or path {queue:?}"))
            }
        }
    }

    fn remember(&mut self, promise: Promise, until: Instant) {
        for place in &promise.places {
            let sum = self.sums.entry(place.clone()).or_default();
            sum.promises += 1;
            sum.resources.add(&promise.resources);
        }
        self.answers += 1;
        self.promises.insert((until, self.answers), promise);
    }

    fn forget(&mut self, now: Instant) {
        loop {
            let is_full = self.promises.len() >= MAX_REMEMBERED;
            let Some(first) = self.promises.first_entry().filter(|first| is_full || first.key().0 <= now)
            else {
                return;
            };
            let promise = first.remove();
            for place in promise.places {
                let Some(sum) = self.sums.get_mut(&place) else { continue };
                sum.promises -= 1;
                sum.resources.subtract(&promise.resources);
                if sum.promises == 0 {
                    self.sums.remove(&place);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::tests::Fixture;

    #[test]
    fn answers_count_as_load_until_they_expire_and_are_kept_as_sums() {
        let fixture = Fixture::bare()
            .sub_cluster("east", "capacity: {memory: 100Gi}")
            .sub_cluster("west", "capacity: {memory: 98Gi}");
        let plan = Arc::new(fixture.child("a", "").plan());
        let question =
            Question { queue: "a".to_owned(), request: Some("memory=4Gi".to_owned()), partition: None };
        let mut memory = Memory::default();
        let start = Instant::now();
        let mut ask = |now| memory.answer(&plan, &question, now).unwrap().sub_cluster.unwrap();
        assert_eq!([ask(start), ask(start), ask(start)], ["east", "west", "east"]);
        assert_eq!(ask(start + Duration::from_secs(31)), "east");
        for _ in 0..2 * MAX_REMEMBERED {
            ask(start + Duration::from_secs(31));
        }
        assert_eq!((memory.promises.len(), memory.sums.len() <= 4), (MAX_REMEMBERED, true));
        memory.forget(start + Duration::from_secs(100));
        assert!(memory.promises.is_empty() && memory.sums.is_empty());
    }
}
