//! What a plan still needs written, the most urgent first.
//!
//! A job only points into the plan, and its status is rendered when its turn comes. Each pass replaces the
//! whole backlog, so only the newest wanted status of an object is ever sent.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use kube::core::ObjectMeta;
use tokio::time::Instant;

use super::cache::version;
use crate::api::{Kind, Queue, QueueStatus, READY, SubCluster, SubClusterStatus};
use crate::engine::{Node, NodeId, Plan, Tree};
use crate::status::{self, Change, Clock, Enforcement};

/// A child must be obsolete for this long before it goes, so that it survives its owner's being replaced.
const GRACE: Duration = Duration::from_secs(2);

/// By SubCluster name, with the generation that each report is about.
pub type Reports = BTreeMap<String, (Option<i64>, Enforcement)>;

/// Numbers are positions in the plan's lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Queue { tree: usize, node: NodeId },
    DetachedQueue(usize),
    SubCluster { tree: usize, sub_cluster: usize },
    DetachedSubCluster(usize),
    Create { tree: usize, node: NodeId },
    Delete(usize),
}

pub enum Write {
    Queue(Arc<Queue>, Box<QueueStatus>),
    SubCluster(Arc<SubCluster>, Box<SubClusterStatus>),
    Create { child: Arc<Queue>, parent: Arc<Queue> },
    Delete(Arc<Queue>),
}

#[derive(Default)]
pub struct Backlog {
    plan: Arc<Plan>,
    reports: Reports,
    /// The most urgent is last.
    jobs: Vec<(Change, i128, Job)>,
    /// By root name.
    moods: HashMap<String, Mood>,
    obsolete_since: HashMap<String, Instant>,
    /// When a `Reconciling` error in a stored status becomes `Stalled`.
    next_stall: Option<Timestamp>,
}

/// What could be mere jitter is written only while something else stirs the tree.
struct Mood {
    is_stirred: bool,
    /// What derived figures depend on, though no queue's status need show it.
    setting: (usize, Vec<(String, bool, bool)>),
}

/// The changes that somebody waits for. They show without rendering a status.
fn awaited_change(node: &Node) -> Change {
    let queue = &node.object;
    let says_ready =
        || queue.conditions().iter().any(|stored| stored.type_ == READY && stored.status == "True");
    if queue.status.as_ref().and_then(|status| status.observed_generation) != queue.metadata.generation {
        Change::Edited
    } else if node.findings.iter().any(|finding| finding.reason.is_error()) && says_ready() {
        Change::Broken
    } else {
        Change::Nothing
    }
}

impl Backlog {
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    pub fn next_stall(&self) -> Option<Timestamp> {
        self.next_stall
    }

    /// When the grace of the next obsolete child ends.
    pub fn next_deletion(&self) -> Option<Instant> {
        self.obsolete_since.values().map(|&since| since + GRACE).filter(|&due| due > Instant::now()).min()
    }

    /// A change that no pass has seen may have made a deletion wrong, so deletions wait for the next one.
    pub fn postpone_deletions(&mut self) {
        if !self.plan.obsolete.is_empty() {
            self.jobs.retain(|(.., job)| !matches!(job, Job::Delete(_)));
        }
    }

    /// Takes the most urgent job that `is_free` allows, if it is at least as urgent as `least`.
    pub fn take(&mut self, least: Change, is_free: impl Fn(&ObjectMeta) -> bool) -> Option<(Write, Change)> {
        let mut allowed = self.jobs.iter().enumerate().rev().take_while(|(_, (change, ..))| *change >= least);
        let (index, _) = allowed.find(|(_, (.., job))| is_free(self.metadata(*job)))?;
        let (change, _, job) = self.jobs.remove(index);
        Some((self.render(job), change))
    }

    /// Starts anew with those of a plan's writes that somebody waits for.
    pub fn restart(&mut self, plan: &Arc<Plan>) {
        (self.plan, self.next_stall) = (Arc::clone(plan), None);
        self.jobs.clear();
        for (tree, nodes) in plan.trees.iter().map(|tree| &tree.nodes).enumerate() {
            for (node, change) in nodes.iter().map(awaited_change).enumerate() {
                self.add(change, Job::Queue { tree, node });
            }
        }
        self.sort();
    }

    fn sort(&mut self) {
        self.jobs.sort_unstable_by_key(|&(change, turn, _)| (change, turn));
    }

    /// Adds all else that the plan needs written.
    pub fn complete(&mut self, reports: &Reports) {
        let plan = Arc::clone(&self.plan);
        self.reports.clone_from(reports);
        let mut moods = std::mem::take(&mut self.moods);
        for (index, tree) in plan.trees.iter().enumerate() {
            let mood = self.add_tree(index, tree, moods.remove(tree.name()));
            self.moods.insert(tree.name().to_owned(), mood);
        }
        let detached = (0..plan.detached.len()).map(Job::DetachedQueue);
        for job in detached.chain((0..plan.detached_sub_clusters.len()).map(Job::DetachedSubCluster)) {
            let (change, _) = self.assess(job);
            self.add(change, job);
        }

        let (now, known) = (Instant::now(), std::mem::take(&mut self.obsolete_since));
        for (index, child) in plan.obsolete.iter().enumerate() {
            let since = known.get(child.name()).copied().unwrap_or(now);
            self.obsolete_since.insert(child.name().to_owned(), since);
            if since + GRACE <= now {
                self.add(Change::Figures, Job::Delete(index));
            }
        }
        self.sort();
    }

    fn add_tree(&mut self, index: usize, tree: &Tree, mood: Option<Mood>) -> Mood {
        let sub_clusters = tree.sub_clusters.iter();
        let sub_clusters = sub_clusters.map(|sub_cluster| {
            (
                sub_cluster.name().to_owned(),
                sub_cluster.object.spec.unschedulable,
                sub_cluster.unreachable_since().is_some(),
            )
        });
        let setting = (tree.nodes.len(), sub_clusters.collect());
        let mut is_stirred = mood.as_ref().is_some_and(|mood| mood.is_stirred || mood.setting != setting);
        for job in
            (0..tree.sub_clusters.len()).map(|sub_cluster| Job::SubCluster { tree: index, sub_cluster })
        {
            let (change, _) = self.assess(job);
            self.add(change, job);
            // The setting may have changed while no controller ran.
            is_stirred |= mood.is_none() && change > Change::Load;
        }
        let (first, mut followers, mut is_awaited) = (self.jobs.len(), Vec::new(), false);
        for (id, node) in tree.nodes.iter().enumerate() {
            let job = Job::Queue { tree: index, node: id };
            if node.object.metadata.uid.is_none() {
                let parent = node.parent.map(|parent| &tree.nodes[parent].object.metadata);
                if parent.is_some_and(|parent| parent.uid.is_some() && parent.deletion_timestamp.is_none()) {
                    self.add(Change::Figures, Job::Create { tree: index, node: id });
                }
                continue;
            }
            if awaited_change(node) > Change::Nothing {
                is_awaited = true;
                continue;
            }
            match self.assess(job) {
                (Change::Nothing, false) => {}
                (Change::Nothing | Change::Jitter, _) => followers.push(job),
                (change, _) => self.add(change, job),
            }
        }
        is_stirred |= is_awaited || self.jobs.len() > first;
        followers.into_iter().filter(|_| is_stirred).for_each(|job| self.add(Change::Load, job));
        Mood { is_stirred: is_awaited || self.jobs.len() > first, setting }
    }

    /// How far the stored status is off, and whether its slices differ at all.
    fn assess(&mut self, job: Job) -> (Change, bool) {
        let (change, slices_differ, stalls_at) = match self.render(job) {
            Write::Queue(object, wanted) => {
                let stored = object.status.as_ref();
                let slices_differ = stored.is_some_and(|stored| status::slices_differ(stored, &wanted));
                let tree = if let Job::Queue { tree, .. } = job { self.plan.trees.get(tree) } else { None };
                (
                    status::queue_change(stored, &wanted, tree),
                    slices_differ,
                    status::stalls_at(&wanted.conditions),
                )
            }
            Write::SubCluster(object, wanted) => (
                status::sub_cluster_change(object.status.as_ref(), &wanted),
                false,
                status::stalls_at(&wanted.conditions),
            ),
            Write::Create { .. } | Write::Delete(_) => (Change::Figures, false, None),
        };
        self.next_stall = self.next_stall.into_iter().chain(stalls_at).min();
        (change, slices_differ)
    }

    /// The latest edit goes first, as somebody waits for it. Otherwise the longest unwritten does, so none starves.
    fn add(&mut self, change: Change, job: Job) {
        if change > Change::Nothing {
            let version = version(self.metadata(job)).unwrap_or(0) as i128;
            self.jobs.push((change, if change == Change::Edited { version } else { -version }, job));
        }
    }

    fn metadata(&self, job: Job) -> &ObjectMeta {
        let plan = &self.plan;
        match job {
            Job::Queue { tree, node } | Job::Create { tree, node } => {
                &plan.trees[tree].nodes[node].object.metadata
            }
            Job::DetachedQueue(index) => &plan.detached[index].object.metadata,
            Job::SubCluster { tree, sub_cluster } => {
                &plan.trees[tree].sub_clusters[sub_cluster].object.metadata
            }
            Job::DetachedSubCluster(index) => &plan.detached_sub_clusters[index].object.metadata,
            Job::Delete(index) => &plan.obsolete[index].metadata,
        }
    }

    fn render(&self, job: Job) -> Write {
        let (plan, clock) = (&self.plan, Clock::live(self.plan.now));
        match job {
            Job::Queue { tree, node } => {
                let tree = &plan.trees[tree];
                Write::Queue(Arc::clone(&tree.nodes[node].object), status::queue(tree, node, clock).into())
            }
            Job::DetachedQueue(index) => {
                let detached = &plan.detached[index];
                Write::Queue(Arc::clone(&detached.object), status::detached_queue(detached, clock).into())
            }
            Job::SubCluster { tree, sub_cluster } => {
                let (tree, object) = (&plan.trees[tree], &plan.trees[tree].sub_clusters[sub_cluster].object);
                let report = self
                    .reports
                    .get(object.name())
                    .filter(|(generation, _)| *generation == object.metadata.generation);
                Write::SubCluster(
                    Arc::clone(object),
                    status::sub_cluster(tree, sub_cluster, report.map(|(_, report)| report), clock).into(),
                )
            }
            Job::DetachedSubCluster(index) => {
                let detached = &plan.detached_sub_clusters[index];
                Write::SubCluster(
                    Arc::clone(&detached.object),
                    status::detached_sub_cluster(detached, clock).into(),
                )
            }
            Job::Create { tree, node } => {
                let nodes = &plan.trees[tree].nodes;
                let parent = Arc::clone(&nodes[nodes[node].parent.unwrap_or(node)].object);
                Write::Create { child: Arc::clone(&nodes[node].object), parent }
            }
            Job::Delete(index) => Write::Delete(Arc::clone(&plan.obsolete[index])),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::engine::{self, Snapshot};

    #[test]
    fn a_parent_shows_its_error_before_the_edited_child_is_ready_and_each_is_written_once() {
        let queue = |name: &str, generation: i64, spec: Value| {
            let ready = json!({"type": READY, "status": "True", "reason": "Computed", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
            let metadata = json!({"name": name, "uid": name, "generation": generation});
            let status = json!({"observedGeneration": 1, "conditions": [ready]});
            Arc::new(from_value(json!({"metadata": metadata, "spec": spec, "status": status})).unwrap())
        };
        let child = |name, generation| queue(name, generation, json!({"parent": "root", "capacity": "60%"}));
        let queues = vec![queue("root", 1, json!({})), child("sibling", 1), child("edited", 2)];
        let mut backlog = Backlog::default();
        let drain = |backlog: &mut Backlog| -> Vec<String> {
            let writes = std::iter::from_fn(|| backlog.take(Change::Jitter, |_| true));
            let name =
                |write| if let Write::Queue(queue, _) = write { queue.name().to_owned() } else { panic!() };
            writes.map(|(write, change)| format!("{} {change:?}", name(write))).collect()
        };
        backlog.restart(&Arc::new(engine::plan(&Snapshot { queues, ..Snapshot::default() })));
        assert_eq!(drain(&mut backlog), ["root Broken", "edited Edited"]);
        backlog.complete(&Reports::new());
        assert_eq!(drain(&mut backlog), ["sibling Figures"]);
    }
}
