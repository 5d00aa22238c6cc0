//! The limit on the Spark drivers of a leaf with `kueue.drivers`.

use super::{NodeId, Partition, Scheduler, SubClusterView, Tree};
use crate::units::{ResourceName, Resources, saturating_sum};

impl Tree {
    /// For a leaf with `kueue.drivers`, what its drivers may use at least.
    pub fn driver_minimum(&self, node: NodeId) -> Option<Resources> {
        let settings =
            || self.lineage(node).filter_map(|it| self.nodes[it].settings().kueue.as_ref()?.drivers.as_ref());
        settings().next().filter(|nearest| nearest.enabled != Some(false) && self.nodes[node].is_leaf())?;
        let given = settings().flat_map(|drivers| drivers.min_capacity.iter());
        let defaults = [(ResourceName::CPU, 1000), (ResourceName::MEMORY, 2048)];
        Some(given.map(|(name, amount)| (name.clone(), amount)).chain(defaults).collect())
    }

    pub fn most_drivers(&self, node: NodeId) -> Option<u64> {
        self.nodes[node].settings().limits?.max_running_applications.map(u64::from)
    }

    /// What such a leaf's drivers may use over all sub-clusters. `None` if none of those limits drivers.
    pub fn driver_limit(&self, node: NodeId, partition: &Partition) -> Option<Resources> {
        self.driver_minimum(node)?;
        let views: Vec<SubClusterView<'_>> = self.views().filter(SubClusterView::limits_drivers).collect();
        if views.is_empty() {
            return None;
        }
        Some(partition.collect(|resource| {
            let sum =
                saturating_sum(views.iter().filter_map(|view| view.driver_limit(node, partition, resource)));
            sum.min(partition.max.get(node, resource))
        }))
    }
}

impl SubClusterView<'_> {
    /// What they may use of one resource here. `None` for any other queue.
    pub fn driver_limit(&self, node: NodeId, partition: &Partition, resource: usize) -> Option<u64> {
        let name = &partition.resources[resource];
        let minimum = self.tree.driver_minimum(node)?.get(name);
        // A worker takes whatever driver its manager admits.
        let guaranteed =
            self.enforcing_manager().unwrap_or(*self).slice(node, partition, resource).guaranteed;
        let mut limit = partition.max_am_share[node].of_rounded_up(guaranteed).max(minimum);
        if *name == ResourceName::PODS {
            limit = self.tree.most_drivers(node).unwrap_or(limit.max(1));
        }
        Some(limit.min(self.slice(node, partition, resource).max))
    }

    /// An enforcing manager does so for its workers. A sub-cluster without a scheduler counts as if it had Kueue.
    fn limits_drivers(&self) -> bool {
        let spec = &self.object().spec;
        if spec.is_manager() {
            return spec.is_enforcing();
        }
        self.enforcing_manager().is_none() && matches!(self.scheduler(), None | Some(Scheduler::Kueue))
    }
}
