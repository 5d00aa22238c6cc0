//! The Cohort or ClusterQueue that each queue asks for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use smol_str::SmolStr;

use super::flavors::Choice;
use super::objects::Kind;
use super::quota_object::{Admission, Quota, QuotaObject};
use super::{State, names};
use crate::api::{self, Kind as _, Reclaim, Settings};
use crate::engine::SubClusterView;
use crate::engine::{NodeId, ROOT, SubClusterPartition, Tree};
use crate::units::{ResourceName, Unit};

/// Kueue's limit for one resource group.
const MAX_COVERED: usize = 64;
/// What any Pod may ask for. Other uncounted resources are covered once work asks for them.
const COMMON_RESOURCES: [&str; 3] = ["ephemeral-storage", "hugepages-1Gi", "hugepages-2Mi"];

pub struct Renderer<'a> {
    view: SubClusterView<'a>,
    state: &'a State,
    /// The first resource group: every counted resource in every partition's flavor.
    columns: Vec<Column<'a>>,
    /// The flavor of the second group, which covers what the first does not.
    pub uncounted_flavor: SmolStr,
    /// Whether a device counts even before a node has it.
    counts_every_device: bool,
    /// By ClusterQueue, the resources that its waiting work asks for.
    asked: BTreeMap<&'a str, BTreeSet<&'a ResourceName>>,
}

struct Column<'a> {
    flavor: SmolStr,
    resource: ResourceName,
    source: Source<'a>,
}

enum Source<'a> {
    /// With the resource's number.
    Counted(&'a SubClusterPartition, usize),
    /// The partition's nodes lack it.
    Absent,
    /// Every node has it, and only other partitions count it.
    Unlimited,
}

impl<'a> Renderer<'a> {
    pub fn new(view: SubClusterView<'a>, state: &'a State, flavors: &[Choice<'_>]) -> Self {
        let tree = view.tree;
        let resources = counted(view, state);
        let column = |choice: &Choice<'_>, resource: &ResourceName| {
            let partition =
                tree.partition(choice.partition).filter(|partition| !partition.resources.is_empty());
            let source = match partition.and_then(|partition| {
                Some((partition.sub_partition(view.index)?, partition.resource(resource)))
            }) {
                Some((sub_partition, Some(index))) => Source::Counted(sub_partition, index),
                Some((_, None)) if !resource.is_extended() => Source::Unlimited,
                _ => Source::Absent,
            };
            Column { flavor: choice.name.clone(), resource: resource.clone(), source }
        };
        let columns = flavors
            .iter()
            .flat_map(|choice| resources.iter().map(|resource| column(choice, resource)))
            .collect();
        let mut asked = BTreeMap::<_, BTreeSet<_>>::new();
        for (queue, workload) in state.waiting_by_queue() {
            asked
                .entry(queue)
                .or_default()
                .extend(workload.pod_sets.iter().flat_map(|pods| pods.request.names()));
        }
        Self {
            view,
            state,
            columns,
            uncounted_flavor: names::uncounted_flavor(view.object().name()).into(),
            counts_every_device: counts_every_device(view),
            asked,
        }
    }

    /// The most that all nominal quota may add up to, by flavor and resource.
    pub fn budget(&self) -> BTreeMap<(SmolStr, ResourceName), u64> {
        let entry = |column: &Column<'_>| match column.source {
            Source::Counted(sub_partition, resource) => Some((
                (column.flavor.clone(), column.resource.clone()),
                sub_partition.max.get(ROOT, resource),
            )),
            Source::Absent | Source::Unlimited => None,
        };
        self.columns.iter().filter_map(entry).collect()
    }

    /// The root is a Cohort even if it is a leaf. It then has a ClusterQueue too.
    pub fn quota_objects(&self, id: NodeId) -> impl Iterator<Item = QuotaObject> {
        let is_leaf = self.view.tree.nodes[id].is_leaf();
        (id == ROOT || !is_leaf)
            .then(|| self.cohort(id))
            .into_iter()
            .chain(is_leaf.then(|| self.cluster_queue(id)))
    }

    fn cohort(&self, id: NodeId) -> QuotaObject {
        let node = &self.view.tree.nodes[id];
        let quotas = self.quotas(id, false, |sub_partition, resource| {
            let own =
                if node.is_leaf() { 0 } else { sub_partition.guaranteed.own(self.view.tree, id, resource) };
            let unplaced = sub_partition
                .max
                .get(id, resource)
                .saturating_sub(sub_partition.guaranteed.get(id, resource));
            if id == ROOT { own + unplaced } else { own }
        });
        let parent = node.parent.map(|parent| names::quota_object(&self.view.tree.nodes[parent]).to_owned());
        QuotaObject { path: node.path.clone(), parent: None, quotas, admission: None }.under(parent)
    }

    fn cluster_queue(&self, id: NodeId) -> QuotaObject {
        let node = &self.view.tree.nodes[id];
        let mut quotas =
            self.quotas(id, true, |sub_partition, resource| sub_partition.guaranteed.get(id, resource));
        quotas.extend(self.uncounted(names::quota_object(node)).into_iter().map(|resource| {
            // Work admitted here would not count against the quota that the device gets with its first node.
            let must_wait = self.counts_every_device && resource.is_extended();
            Quota {
                group: usize::from(!self.columns.is_empty()),
                flavor: self.uncounted_flavor.clone(),
                nominal: if must_wait { 0 } else { plenty(&resource) },
                resource,
                borrowing_limit: must_wait.then_some(0),
                lending_limit: None,
            }
        }));
        let reclaim: Reclaim =
            self.view.inherited(id, |settings| settings.kueue.as_ref()?.reclaim).unwrap_or_default();
        let admission = Admission {
            selector: self.view.namespaces(id).map_or(Value::Null, |selector| json!(selector)),
            keeps_selector: false,
            reclaim: format!("{reclaim:?}").into(),
            is_stopped: node.state == api::State::Stopped,
        };
        let parent = names::quota_object(&self.view.tree.nodes[node.parent.unwrap_or(ROOT)]).to_owned();
        QuotaObject { path: node.path.clone(), parent: Some(parent), quotas, admission: Some(admission) }
    }

    fn quotas(
        &self,
        id: NodeId,
        is_leaf: bool,
        nominal: impl Fn(&SubClusterPartition, usize) -> u64,
    ) -> Vec<Quota> {
        let quota = |column: &Column<'_>| {
            let (nominal, limit) = match column.source {
                Source::Counted(sub_partition, resource) => (
                    nominal(sub_partition, resource),
                    sub_partition
                        .max
                        .get(id, resource)
                        .saturating_sub(sub_partition.guaranteed.get(id, resource)),
                ),
                Source::Unlimited if is_leaf => (plenty(&column.resource), 0),
                Source::Unlimited | Source::Absent => (0, 0),
            };
            let flavor = column.flavor.clone();
            let resource = column.resource.clone();
            Quota { group: 0, flavor, resource, nominal, borrowing_limit: Some(limit), lending_limit: None }
        };
        self.columns.iter().map(quota).collect()
    }

    /// Kueue never admits a request for a resource that a ClusterQueue does not cover. What was covered stays so,
    /// or the work that asked for it would take it away by being admitted.
    fn uncounted(&self, name: &str) -> BTreeSet<ResourceName> {
        let quotas = self
            .state
            .quota_object(Kind::ClusterQueue, name)
            .into_iter()
            .flat_map(|live| &live.fields.quotas);
        let covered =
            quotas.filter(|quota| quota.flavor == self.uncounted_flavor).map(|quota| &quota.resource);
        let asked = self
            .asked
            .get(name)
            .into_iter()
            .flatten()
            .copied()
            .filter(|resource| resource.as_str() != "pods");
        let basic = [ResourceName::CPU, ResourceName::MEMORY]
            .into_iter()
            .chain(COMMON_RESOURCES.map(ResourceName::from));
        let mut resources = BTreeSet::new();
        for resource in basic.chain(covered.chain(asked).cloned()) {
            if resources.len() < MAX_COVERED && self.columns.iter().all(|column| column.resource != resource)
            {
                resources.insert(resource);
            }
        }
        resources
    }
}

fn counts_every_device(view: SubClusterView<'_>) -> bool {
    view.object().spec.kubernetes.as_ref().is_none_or(|spec| spec.resources.is_none())
}

/// The resources that have quota. A device stays among them, at 0, when its last node goes, so that the work that
/// holds it is still charged when a node returns.
fn counted(view: SubClusterView<'_>, state: &State) -> BTreeSet<ResourceName> {
    let tree = view.tree;
    let here = tree.partitions.iter().filter(|partition| partition.sub_partition(view.index).is_some());
    let everywhere =
        tree.partitions.iter().flat_map(|partition| &partition.resources).filter(|name| name.is_extended());
    let root = state
        .quota_object(Kind::Cohort, names::quota_object(&tree.nodes[ROOT]))
        .filter(|_| counts_every_device(view));
    let earlier = root.into_iter().flat_map(|live| &live.fields.quotas).map(|quota| &quota.resource);
    let mut resources: BTreeSet<_> =
        here.flat_map(|partition| &partition.resources).chain(everywhere).cloned().collect();
    let gone: BTreeSet<_> = earlier.filter(|name| name.is_extended() && !resources.contains(name)).collect();
    resources.extend(gone.into_iter().take(api::MAX_RESOURCES.saturating_sub(resources.len())).cloned());
    resources
}

/// More than any cluster has.
fn plenty(resource: &ResourceName) -> u64 {
    if resource.unit() == Unit::Mebibyte { 1 << 40 } else { 1_000_000_000_000 }
}

/// The fields that the tree sets and Kueue cannot enforce.
pub fn advice(tree: &Tree) -> impl Iterator<Item = &'static str> {
    type IsSet = fn(&Settings) -> bool;
    let fields: [(&str, IsSet); 3] = [
        ("schedulingPolicy", |settings| settings.scheduling_policy.is_some()),
        ("maxAMShare", |settings| {
            settings.partitions.values().chain([&settings.shares]).any(|shares| shares.max_am_share.is_some())
        }),
        ("limits", |settings| settings.limits.is_some()),
    ];
    fields
        .into_iter()
        .filter(|(_, is_set)| tree.nodes.iter().any(|node| is_set(node.settings())))
        .map(|(name, _)| name)
}
