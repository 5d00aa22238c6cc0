//! Joins each SubCluster to its tree, with the capacity and load that count for it.

mod recall;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::tree::Forest;
use super::{Detached, Finding, Reading, Snapshot};
use crate::api::{
    DEFAULT_PARTITION, DEGRADED, Kind, Load, MAX_PARTITIONS, MAX_RESOURCES, MAX_SUB_CLUSTERS, PartitionSpec,
    Reason, SubCluster, closest_spelling,
};
use crate::units::{Bound, MAX_AMOUNT, Resources};

#[derive(Debug)]
pub struct TreeSubCluster {
    pub object: Arc<SubCluster>,
    pub contact: Contact,
    /// By partition. The default one is always there.
    pub capacity: BTreeMap<String, Resources>,
    pub findings: Vec<Finding>,
    reading: Arc<Reading>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contact {
    /// It answers, or has no backend to ask.
    Current,
    /// It has not been asked yet, so the stored statuses stand in.
    Recalled,
    /// It does not answer. Its last capacity and load still count.
    Unreachable { since: Timestamp },
    /// It has not answered for `lostAfter`, and counts for nothing.
    Lost { since: Timestamp },
}

impl TreeSubCluster {
    pub fn name(&self) -> &str {
        self.object.name()
    }

    pub fn load(&self) -> &[Load] {
        match self.contact {
            Contact::Lost { .. } => &[],
            _ if self.object.spec.load.is_empty() => &self.reading.load,
            _ => &self.object.spec.load,
        }
    }

    pub fn unreachable_since(&self) -> Option<Timestamp> {
        match self.contact {
            Contact::Unreachable { since } | Contact::Lost { since } => Some(since),
            Contact::Current | Contact::Recalled => None,
        }
    }

    /// Whether nothing is known of a backend: it has not been asked, and its status holds no earlier answer.
    pub fn is_unobserved(&self) -> bool {
        self.contact == Contact::Recalled && self.capacity.values().all(Resources::is_empty)
    }

    pub(super) fn lost_at(&self) -> Option<Timestamp> {
        let Contact::Unreachable { since } = self.contact else { return None };
        since.checked_add(self.object.spec.lost_after?.0).ok()
    }

    fn new(object: &Arc<SubCluster>, snapshot: &Snapshot) -> Self {
        let mut sub_cluster = Self {
            object: Arc::clone(object),
            contact: Contact::Current,
            capacity: [(DEFAULT_PARTITION.to_owned(), Resources::default())].into(),
            findings: Vec::new(),
            reading: Arc::default(),
        };
        if object.spec.has_backend() {
            sub_cluster.observe(snapshot);
        }
        if !matches!(sub_cluster.contact, Contact::Lost { .. }) {
            for (partition, pool) in object.spec.partition_specs() {
                let capacity = sub_cluster.capacity.entry(partition.to_owned()).or_default();
                pool.min_capacity
                    .iter()
                    .for_each(|(name, floor)| capacity.set(name, floor.max(capacity.get(name))));
                pool.capacity.iter().for_each(|(name, amount)| capacity.set(name, amount));
            }
        }
        for capacity in sub_cluster.capacity.values_mut() {
            *capacity =
                capacity.iter().map(|(name, amount)| (name.clone(), amount.min(MAX_AMOUNT))).collect();
        }
        sub_cluster
    }

    fn observe(&mut self, snapshot: &Snapshot) {
        let observation = snapshot.observations.get(self.name());
        let failure = observation.and_then(|observation| observation.failure.as_ref());
        let stored_since =
            self.object.status.as_ref().and_then(|status| Some(status.unreachable_since.as_ref()?.0));
        self.contact = match (observation, failure, stored_since) {
            (Some(_), None, _) => Contact::Current,
            (_, _, Some(since)) => Contact::Unreachable { since },
            (_, Some(failure), None) => Contact::Unreachable { since: failure.since },
            (None, None, None) => Contact::Recalled,
        };
        if let Contact::Unreachable { since } = self.contact {
            let is_lost = self.lost_at().is_some_and(|lost_at| lost_at <= snapshot.now);
            self.findings.push(self.silence(failure.map(|failure| failure.cause.as_str()), is_lost));
            if is_lost {
                self.contact = Contact::Lost { since };
                return;
            }
        }
        if let Some(reading) = observation.and_then(|observation| observation.reading.as_ref()) {
            self.reading = Arc::clone(reading);
            self.capacity.extend(reading.capacity.clone());
            for (partition, pool) in self.object.spec.partition_specs() {
                self.capacity.entry(partition.to_owned()).and_modify(|capacity| reserve(capacity, pool));
            }
        } else {
            self.reading = Arc::new(recall::reading(&self.object, snapshot));
            self.capacity.extend(self.reading.capacity.clone());
        }
    }

    /// Without a cause, as after a restart, the stored message stands.
    fn silence(&self, cause: Option<&str>, is_lost: bool) -> Finding {
        let (reason, effect) = if is_lost {
            (Reason::Lost, "It has not answered for spec.lostAfter, so its capacity and load no longer count")
        } else {
            (
                Reason::Unreachable,
                "It does not answer, so it gets no new work, and its last capacity and load still count",
            )
        };
        let mut conditions = self.object.conditions().iter();
        let stored =
            conditions.find(|stored| stored.type_ == DEGRADED && stored.reason == reason.to_string());
        let message = match (cause, stored) {
            (Some(cause), _) => format!("{effect}: {cause}"),
            (None, Some(stored)) => stored.message.clone(),
            (None, None) => format!("{effect}."),
        };
        Finding { reason, message }
    }
}

fn reserve(capacity: &mut Resources, pool: &PartitionSpec) {
    let reserved = pool.reserved.iter().map(|(name, bound)| match bound {
        Bound::Percent(percent) => (name.clone(), percent.of_rounded_up(capacity.get(name))),
        Bound::Amount(quantity) => (name.clone(), quantity.amount(name.unit())),
    });
    capacity.subtract(&reserved.collect());
}

/// The members of each of the forest's trees, and the SubClusters that are in none.
pub(super) fn join(
    snapshot: &Snapshot,
    forest: &Forest,
) -> (Vec<Vec<TreeSubCluster>>, Vec<Detached<SubCluster>>) {
    let roots: Vec<&str> = forest.trees.iter().filter_map(|tree| Some(tree.first()?.name())).collect();
    let mut sub_clusters: Vec<Vec<TreeSubCluster>> = roots.iter().map(|_| Vec::new()).collect();
    let mut detached = Vec::new();
    let mut oldest_first: Vec<_> = snapshot.sub_clusters.iter().collect();
    oldest_first.sort_by_key(|object| object.seniority());
    for object in oldest_first {
        let joined = find_root(object, &roots).and_then(|tree| {
            let sub_cluster = TreeSubCluster::new(object, snapshot);
            check_limits(&sub_clusters[tree], &sub_cluster)?;
            sub_clusters[tree].push(sub_cluster);
            Ok(())
        });
        if let Err(finding) = joined {
            detached.push(Detached { object: Arc::clone(object), finding });
        }
    }
    sub_clusters.iter_mut().for_each(|sub_clusters| sub_clusters.sort_by(|a, b| a.name().cmp(b.name())));
    detached.sort_by(|a, b| a.object.name().cmp(b.object.name()));
    (sub_clusters, detached)
}

fn find_root(object: &SubCluster, roots: &[&str]) -> Result<usize, Finding> {
    if let Some(cause) = &object.spec.unreadable {
        return Err(Finding::unreadable(cause));
    }
    let root = object.spec.root.as_str();
    roots.binary_search(&root).map_err(|_| {
        let hint =
            closest_spelling(root, roots.iter().copied()).map(|name| format!(" Did you mean {name:?}?"));
        let message = format!(
            "No Queue without a parent is named {root:?}.{} Create it, or correct spec.root.",
            hint.unwrap_or_default()
        );
        Finding { reason: Reason::RootNotFound, message }
    })
}

fn check_limits(sub_clusters: &[TreeSubCluster], newcomer: &TreeSubCluster) -> Result<(), Finding> {
    let partition_specs =
        || sub_clusters.iter().chain([newcomer]).flat_map(|sub_cluster| &sub_cluster.capacity);
    let partitions: BTreeSet<_> = partition_specs().map(|(partition, _)| partition).collect();
    let resources: BTreeSet<_> = partition_specs().flat_map(|(_, capacity)| capacity.names()).collect();
    let counts = [
        (sub_clusters.len() + 1, MAX_SUB_CLUSTERS, "sub-clusters"),
        (partitions.len(), MAX_PARTITIONS, "partitions"),
        (resources.len(), MAX_RESOURCES, "resources"),
    ];
    counts.into_iter().find(|(count, limit, _)| count > limit).map_or(Ok(()), |(count, limit, what)| {
        let message = format!(
            "With this sub-cluster the tree would have {count} {what}, and the limit is {limit}. Remove some, or give \
             it a tree of its own."
        );
        Err(Finding { reason: Reason::LimitExceeded, message })
    })
}
