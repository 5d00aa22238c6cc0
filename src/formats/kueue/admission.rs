//! What one waiting Workload needs of the tree, and what in Kueue's objects keeps it from asking at all.

use std::collections::BTreeMap;

use serde::Deserialize;
use smol_str::SmolStr;

use super::assignment::Part;
use super::columns::Role;
use super::objects::Taint;
use super::quota_object::Column;
use super::workload::{PodSet, Requests};
use super::{Kind, LiveQuota, Scope, State, Waiting, drivers, growth, local_queues, names};
use crate::api::Selector;
use crate::engine::{Namespace, NodeId, SubClusterView};
use crate::formats::kubernetes::{key, split_key};
use crate::units::{ResourceName, Resources, saturating_sum};

/// Where a LocalQueue leads.
pub enum Destination {
    NoLocalQueue,
    OutsideTree {
        cluster_queue: String,
        /// Set if it is a leftover.
        former_path: Option<String>,
    },
    Leaf {
        leaf: NodeId,
        cluster_queue: String,
    },
}

pub enum Obstacle {
    LocalQueueStopped,
    ClusterQueueStopped,
    /// With Kueue's words.
    Inactive(String),
    NamespaceNotSelected,
    /// An adopted ClusterQueue has no quota for it.
    NotCovered(ResourceName),
}

/// Resources that come from one partition, and the partitions in the order in which Kueue tries them.
pub struct Need<'a> {
    /// By set of Pods. Kueue chooses a partition for each.
    pub requests: BTreeMap<usize, Resources>,
    pub offers: Vec<Offer<'a>>,
}

#[derive(PartialEq)]
pub struct Offer<'a> {
    pub partition: &'a str,
    pub barrier: Option<Barrier>,
    /// Those of the tree's resources that its nodes do not have.
    pub lacking: Vec<ResourceName>,
    flavor: SmolStr,
}

#[derive(PartialEq)]
pub enum Barrier {
    Taint(Taint),
    /// The Pods select other nodes than those with these labels.
    NodeLabels(String),
}

/// A request that one limit has no room for.
pub struct Shortage {
    pub resource: ResourceName,
    pub request: u64,
    pub used: u64,
    pub limit: u64,
}

impl Shortage {
    fn is_short(&self) -> bool {
        self.used.saturating_add(self.request) > self.limit
    }
}

pub struct Admission<'a>(Scope<'a>);

impl<'a> Admission<'a> {
    pub fn new(view: SubClusterView<'a>, state: &'a State) -> Self {
        Self(Scope::new(view, state))
    }

    /// The queue that a ClusterQueue or a Cohort serves.
    pub fn served(&self, name: &str) -> Option<NodeId> {
        self.leaf(name).or(self.0.assignment.served(Kind::Cohort, name))
    }

    pub fn leaf(&self, cluster_queue: &str) -> Option<NodeId> {
        self.0.assignment.served(Kind::ClusterQueue, cluster_queue)
    }

    /// By name, the LocalQueues that the tree gives a namespace, each with its ClusterQueue.
    fn planned_local_queues(&self, namespace: &Namespace) -> Vec<(String, String)> {
        let Scope { view, assignment, .. } = &self.0;
        let mut planned = Vec::new();
        for leaf in view.tree.leaves_selecting(namespace) {
            let node = &view.tree.nodes[leaf];
            for part in assignment.parts(leaf).filter(|_| local_queues::are_created(&self.0, leaf)) {
                let name = match part {
                    Part::Cohort => continue,
                    Part::Queue => names::local_queue(node),
                    Part::Drivers => names::drivers_local_queue(node),
                };
                planned.push((name, assignment.name_of(leaf, part).to_owned()));
            }
        }
        planned
    }

    /// The same for those that exist. Where they could not be read, the tree's own stand in.
    pub fn local_queues(&self, namespace: &Namespace, were_read: bool) -> Vec<(String, String)> {
        if !were_read {
            return self.planned_local_queues(namespace);
        }
        let all = self.0.state.local_queues.values().map(|live| (split_key(&live.key), &live.fields));
        let here = all.filter(|((own, _), _)| *own == Some(namespace.name.as_str()));
        here.map(|((_, name), fields)| (name.to_owned(), fields.cluster_queue.clone())).collect()
    }

    pub fn destination(&self, local_queues: &[(String, String)], local_queue: &str) -> Destination {
        let Some((_, name)) = local_queues.iter().find(|(name, _)| name == local_queue) else {
            return Destination::NoLocalQueue;
        };
        let cluster_queue = name.clone();
        match self.leaf(name) {
            Some(leaf) => Destination::Leaf { leaf, cluster_queue },
            None => {
                let own = self.live(name).filter(|live| live.belongs_to(&self.0.owner));
                Destination::OutsideTree { cluster_queue, former_path: own.map(|it| it.fields.path.clone()) }
            }
        }
    }

    fn live(&self, cluster_queue: &str) -> Option<&'a LiveQuota> {
        self.0.state.cluster_queues.get(cluster_queue)
    }

    pub fn obstacle(
        &self,
        namespace: &Namespace,
        cluster_queue: &str,
        workload: &Waiting,
    ) -> Option<Obstacle> {
        let local_queue = key(Some(&namespace.name), split_key(&workload.local_queue).1);
        if self.0.state.local_queues.get(&local_queue).is_some_and(|live| live.status.is_stopped) {
            return Some(Obstacle::LocalQueueStopped);
        }
        let live = self.live(cluster_queue)?;
        let selector = Selector::deserialize(live.fields.field(&["namespaceSelector"])).ok();
        let is_covered =
            |name: &ResourceName| live.fields.groups.iter().any(|it| it.resources.contains(name));
        let requests = Requests::new(self.0.state);
        let mut asked = Resources::default();
        workload.pod_sets.iter().for_each(|pods| asked.add(&requests.of(workload, pods)));
        let uncovered = asked
            .iter()
            .find(|&(name, amount)| amount > 0 && *name != ResourceName::PODS && !is_covered(name));
        if live.fields.is_stopped() {
            Some(Obstacle::ClusterQueueStopped)
        } else if let Some(condition) = &live.status.inactive {
            Some(Obstacle::Inactive(condition.message.clone()))
        } else if !selector.is_some_and(|selector| selector.matches(&namespace.labels)) {
            Some(Obstacle::NamespaceNotSelected)
        } else {
            let uncovered = uncovered.filter(|(name, _)| !self.0.columns.counted.contains(name));
            uncovered
                .filter(|_| live.fields.record.is_adopted)
                .map(|(name, _)| Obstacle::NotCovered(name.clone()))
        }
    }

    /// Whether Kueue admits nothing there while earlier work waits.
    pub fn is_strictly_in_order(&self, cluster_queue: &str) -> bool {
        self.live(cluster_queue).is_some_and(|live| live.fields.field(&["queueingStrategy"]) == "StrictFIFO")
    }

    /// In a resource that the tree does not count, whatever the ClusterQueue might borrow. One that can never fit is first.
    pub fn uncounted_shortage(&self, cluster_queue: &str, workload: &Waiting) -> Option<Shortage> {
        let state = self.0.state;
        let live = self.live(cluster_queue)?;
        let requests = Requests::new(state);
        let mut asked = Resources::default();
        workload.pod_sets.iter().for_each(|pods| asked.add(&requests.at_least(workload, pods)));
        let uncounted = asked.iter().filter(|(name, it)| *it > 0 && !self.0.columns.counted.contains(name));
        let in_best_flavor = |(name, request): (&ResourceName, u64)| {
            let cells = live.fields.cells.iter().filter(|(column, _)| column.resource == *name);
            let shortages = cells.map(|(column, cell)| {
                let others = state.quota_objects().filter(|other| other.fields.path != live.fields.path);
                let lent = saturating_sum(others.map(|other| other.fields.nominal(column)));
                let may_borrow =
                    live.fields.parent.as_ref().map_or(0, |_| cell.borrowing_limit.unwrap_or(lent));
                let limit = cell.nominal.saturating_add(lent.min(may_borrow));
                Shortage {
                    resource: name.clone(),
                    request,
                    used: state.reserved(cluster_queue, column),
                    limit,
                }
            });
            shortages.max_by_key(|it| (!it.is_short(), it.limit))
        };
        uncounted
            .filter_map(in_best_flavor)
            .filter(Shortage::is_short)
            .min_by_key(|it| it.request <= it.limit)
    }

    /// The names of those in a namespace that hold their work back.
    pub fn stopped_local_queues(&self, namespace: &str) -> Vec<&'a str> {
        let stopped = self.0.state.local_queues.values().filter(|live| live.status.is_stopped);
        let keys = stopped.map(|live| split_key(&live.key));
        keys.filter(|(own, _)| *own == Some(namespace)).map(|(_, name)| name).collect()
    }

    pub fn needs(&self, cluster_queue: &str, workload: &Waiting) -> Vec<Need<'a>> {
        let requests = Requests::new(self.0.state);
        let mut needs: Vec<Need<'a>> = Vec::new();
        for (index, pods) in workload.pod_sets.iter().enumerate() {
            let request = requests.at_least(workload, pods);
            let counted =
                request.iter().filter(|(name, it)| *it > 0 && self.0.columns.counted.contains(name));
            for (resource, amount) in counted {
                let offers = self.offers(cluster_queue, pods, resource);
                let part = Resources::from_iter([(resource.clone(), amount)]);
                match needs.iter_mut().find(|need| need.offers == offers) {
                    Some(need) => need.requests.entry(index).or_default().add(&part),
                    None => needs.push(Need { requests: [(index, part)].into(), offers }),
                }
            }
        }
        needs
    }

    /// The ClusterQueue's own flavors come first. The others are those where the tree gives it nothing.
    fn offers(&self, cluster_queue: &str, pods: &PodSet, resource: &ResourceName) -> Vec<Offer<'a>> {
        let columns = &self.0.columns;
        let listed = Vec::from_iter(self.live(cluster_queue).into_iter().flat_map(|it| it.fields.flavors()));
        let mut choices = Vec::from_iter(columns.choices.iter().filter(|it| it.nodes.allows(resource)));
        choices.sort_by_key(|choice| listed.iter().position(|it| **it == choice.name).unwrap_or(usize::MAX));
        let offers = choices.into_iter().map(|choice| {
            let taint = pods.untolerated(&choice.flavor, &choice.extras).cloned().map(Barrier::Taint);
            let labels = choice.flavor.node_labels.iter().map(|(key, value)| format!("{key}={value}"));
            let labels = Barrier::NodeLabels(Vec::from_iter(labels).join(","));
            let lacking = columns.row(&choice.name).filter(|(_, role)| matches!(role, Role::Lacking));
            Offer {
                partition: choice.partition,
                barrier: if pods.selects(&choice.flavor) { taint } else { Some(labels) },
                lacking: lacking.map(|(column, _)| column.resource).collect(),
                flavor: choice.name.clone(),
            }
        });
        offers.collect()
    }

    /// What new nodes have added, which queues can borrow and the tree's figures leave out.
    pub fn lent(&self, offer: &Offer<'_>, resource: &ResourceName) -> u64 {
        growth::lent(&self.0, &Column::new(&offer.flavor, resource))
    }

    /// `None` also for a ClusterQueue that is not that of the leaf's drivers.
    pub fn driver_shortage(
        &self,
        leaf: NodeId,
        cluster_queue: &str,
        offer: &Offer<'_>,
        request: &Resources,
    ) -> Option<Shortage> {
        let scope = &self.0;
        if !scope.assignment.is_split(leaf) || scope.assignment.name_of(leaf, Part::Drivers) != cluster_queue
        {
            return None;
        }
        let running = self.live(cluster_queue).map_or(0, |live| live.status.workloads.into());
        let by_count = scope.view.tree.most_drivers(leaf).map(|limit| Shortage {
            resource: ResourceName::PODS,
            request: 1,
            used: running,
            limit,
        });
        let by_amount = request.iter().filter_map(|(name, request)| {
            let column = Column::new(&offer.flavor, name);
            let Role::Counted(partition, resource) = scope.columns.role(&column) else { return None };
            let limit = drivers::slice(scope, leaf, Part::Drivers, &column, partition, resource).max;
            let used = scope.state.reserved(cluster_queue, &column);
            Some(Shortage { resource: name.clone(), request, used, limit })
        });
        let short = by_amount.chain(by_count).filter(Shortage::is_short);
        short.min_by_key(|it| it.request <= it.limit)
    }
}
