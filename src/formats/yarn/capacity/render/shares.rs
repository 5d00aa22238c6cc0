//! Decides where shares can stay as they were written: where YARN takes them, and gets the plan's figures.

use super::super::capacities::{Capacities, EVERYTHING, Sums};
use super::super::{QueueMode, SUM_TOLERANCE};
use super::Renderer;
use super::node_label::NodeLabel;
use crate::engine::{NodeId, ROOT, Resolved};
use crate::formats::yarn::numbers;
use crate::units::{Bound, Percent, ResourceName, Share};

/// The plan rounds an amount by up to one unit, and floating point adds a little.
const ROUNDING: f64 = 1.001;
/// The same where there is no capacity, in the far smaller units of a fraction.
const FRACTION_ROUNDING: f64 = 1e4;

/// How a family's written shares would fare in YARN.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    OtherFigures,
    Refused,
}

impl Renderer<'_> {
    pub(super) fn choose_shares(&mut self) -> Result<(), String> {
        let is_capped = |label: &NodeLabel<'_>| {
            label.claims[ROOT].as_ref().is_some_and(|it| it.max.uniform() != Some(EVERYTHING))
        };
        if self.node_labels.iter().any(is_capped) {
            self.cannot(ROOT, "YARN has no maximum on its root, so it is only put on each queue below");
            self.outline.needs_amounts = true;
        }
        let parents: Vec<NodeId> =
            self.outline.queues().into_iter().filter(|&it| !self.outline.is_leaf(it)).collect();
        if self.mode == QueueMode::Legacy {
            return self.choose_for_legacy(&parents);
        }
        for index in 0..self.node_labels.len() {
            for &parent in &parents {
                let fit = self.fit(&self.node_labels[index], parent);
                let is_pinned = self.outline.needs_amounts && self.tree.has_capacity();
                if is_pinned || fit != Fit::Exact && self.node_labels[index].figures.is_some() {
                    self.make_exact(index, parent);
                } else {
                    self.do_without_amounts(parent, fit)?;
                }
            }
        }
        Ok(())
    }

    fn choose_for_legacy(&mut self, parents: &[NodeId]) -> Result<(), String> {
        let listed = self.outline.queues();
        let mut claims = self
            .node_labels
            .iter()
            .flat_map(|label| listed.iter().filter_map(|&node| label.claims[node].as_ref()));
        self.is_absolute = claims.any(Capacities::is_absolute);
        let fit = |parent: NodeId| {
            let fits = self.node_labels.iter().map(|label| self.fit(label, parent));
            fits.chain([self.legacy_fit(parent)]).max().unwrap_or(Fit::Exact)
        };
        let written = parents.iter().filter(|&&parent| self.live.is_none() || !self.tree.is_held(parent));
        let fits: Vec<(NodeId, Fit)> = written.map(|&parent| (parent, fit(parent))).collect();
        // Amounts would stop YARN from creating queues, which is worse than a guarantee that is a little off.
        let must_change = |&(parent, fit): &(NodeId, Fit)| {
            fit == Fit::Refused || fit == Fit::OtherFigures && !self.outline.creates_on_demand(parent)
        };
        if self.tree.has_capacity() && (self.outline.needs_amounts || fits.iter().any(must_change)) {
            self.is_absolute = true;
            (0..self.node_labels.len())
                .for_each(|index| parents.iter().for_each(|&parent| self.make_exact(index, parent)));
            return Ok(());
        }
        fits.into_iter().try_for_each(|(parent, fit)| self.do_without_amounts(parent, fit))
    }

    fn do_without_amounts(&mut self, parent: NodeId, fit: Fit) -> Result<(), String> {
        let path = &self.tree.nodes[parent].path;
        if !self.tree.has_capacity() && (fit == Fit::Refused || self.outline.needs_amounts) {
            return Err(format!(
                "YARN needs exact amounts for the children of {path}, and no capacity is known"
            ));
        }
        if fit != Fit::Exact {
            self.cannot(parent, "YARN has no floors, and does not pass on what a maximum cuts off, so its children's guarantees differ there");
        }
        Ok(())
    }

    fn family<'s>(
        &'s self,
        label: &'s NodeLabel<'_>,
        parent: NodeId,
    ) -> impl Iterator<Item = (NodeId, &'s Capacities)> {
        self.outline.children(parent).filter_map(|child| Some((child, label.claims[child].as_ref()?)))
    }

    /// Legacy mode takes one kind of capacity in a family, across all partitions.
    fn legacy_fit(&self, parent: NodeId) -> Fit {
        let (mut has_percent, mut has_weight) = (false, false);
        for label in &self.node_labels {
            let mut millionths = 0;
            for (_, claim) in self.family(label, parent) {
                match claim.capacity.uniform().filter(|share| !share.is_zero()) {
                    _ if !self.is_legacy_spelling(label, claim) => return Fit::Refused,
                    Some(Share::Percent(percent)) => millionths += u64::from(percent.millionths()),
                    Some(Share::Weight(_)) => has_weight = true,
                    _ => {}
                }
            }
            has_percent |= millionths > 0;
            if millionths > 0 && millionths.abs_diff(Percent::SCALE.into()) > SUM_TOLERANCE {
                return Fit::Refused;
            }
        }
        if has_percent && has_weight || self.template_needs_amounts(parent) {
            Fit::Refused
        } else {
            Fit::Exact
        }
    }

    pub(super) fn is_legacy_spelling(&self, label: &NodeLabel<'_>, claim: &Capacities) -> bool {
        if !self.is_absolute {
            return claim.is_uniform();
        }
        let is_amount = |resource: &ResourceName| {
            let share = claim.capacity.get(resource);
            share.is_zero() || matches!(share, Share::Amount(_))
        };
        // A resource that a maximum leaves out is 0 to YARN, so it gets what the partition has.
        let has_max = |resource: &ResourceName| match claim.max.get(resource) {
            EVERYTHING => label.figures.is_some() || self.is_memory_only && *resource != ResourceName::MEMORY,
            bound => bound.is_zero() || matches!(bound, Bound::Amount(_)),
        };
        label.resources.iter().all(is_amount)
            && (claim.max.uniform() == Some(EVERYTHING) || label.resources.iter().all(has_max))
    }

    fn fit(&self, label: &NodeLabel<'_>, parent: NodeId) -> Fit {
        if label.resources.iter().any(|resource| self.has_refused_amounts(label, parent, resource)) {
            return Fit::Refused;
        }
        let agrees = match label.figures {
            Some(figures) => {
                let is_short = |resource: &ResourceName| {
                    self.sums(label, parent, resource).amount > figures.guaranteed(parent, resource)
                };
                let scales_all = self.mode == QueueMode::Legacy && label.resources.iter().any(is_short);
                self.family(label, parent).all(|(child, claim)| self.is_taken_whole(label, child, claim))
                    && figures.partition.resources.iter().all(|resource| {
                        let plan =
                            |node: NodeId| (figures.guaranteed(node, resource), figures.max(node, resource));
                        self.agrees(label, parent, resource, plan, scales_all, ROUNDING)
                    })
            }
            None => self.agrees_without_capacity(label, parent),
        };
        if agrees { Fit::Exact } else { Fit::OtherFigures }
    }

    fn agrees_without_capacity(&self, label: &NodeLabel<'_>, parent: NodeId) -> bool {
        let has_floor = |child: NodeId| {
            let floor = |resource| {
                Resolved::new(self.tree.nodes[child].settings(), label.name, Some(resource)).min.value
            };
            label
                .resources
                .iter()
                .map(floor)
                .any(|floor| matches!(floor, Bound::Amount(_)) && !floor.is_zero())
        };
        let partition =
            label.partition.filter(|_| self.family(label, parent).all(|(_, claim)| claim.is_uniform()));
        !self.outline.children(parent).any(has_floor)
            && partition.is_none_or(|partition| {
                self.agrees(
                    label,
                    parent,
                    &ResourceName::MEMORY,
                    |node| partition.fractions[node],
                    false,
                    FRACTION_ROUNDING,
                )
            })
    }

    /// YARN drops a guarantee that has no memory, and in legacy mode takes the whole of a maximum or none of it.
    fn is_taken_whole(&self, label: &NodeLabel<'_>, child: NodeId, claim: &Capacities) -> bool {
        let (Some(figures), Some(parent)) = (label.figures, self.tree.nodes[child].parent) else {
            return true;
        };
        let has = |node: NodeId, resource: &ResourceName| {
            figures.guaranteed(node, resource) >= numbers::step(resource)
        };
        let lacks_memory = has(ROOT, &ResourceName::MEMORY) && !has(child, &ResourceName::MEMORY);
        let compared = label.resources.iter().filter_map(|resource| match claim.max.get(resource) {
            Bound::Amount(max) => Some(max.amount(resource.unit()).cmp(&figures.max(parent, resource))),
            Bound::Percent(_) => None,
        });
        let is_lopsided = compared.clone().any(|it| it.is_lt()) && compared.clone().any(|it| it.is_gt());
        !(lacks_memory && label.resources.iter().any(|resource| has(child, resource))
            || is_lopsided && self.mode == QueueMode::Legacy)
    }

    /// In either mode an amount must be within the queue's maximum, and that within its parent's.
    fn has_refused_amounts(&self, label: &NodeLabel<'_>, parent: NodeId, resource: &ResourceName) -> bool {
        let amount = |share: Share| {
            if let Share::Amount(it) = share { Some(numbers::in_yarn(resource, it)) } else { None }
        };
        let exceeds = |a: Option<u64>, b: Option<u64>| a.zip(b).is_some_and(|(a, b)| a > b);
        let above = label.claims[parent].as_ref().filter(|_| parent != ROOT);
        let parent_max = above.and_then(|claim| amount(claim.max.get(resource).into()));
        let mut sum = 0u64;
        for (_, claim) in self.family(label, parent) {
            let (own, max) = (amount(claim.capacity.get(resource)), amount(claim.max.get(resource).into()));
            if exceeds(own, max) || exceeds(max, parent_max) {
                return true;
            }
            sum = sum.saturating_add(own.unwrap_or(0));
        }
        let limit = above.map(|claim| amount(claim.capacity.get(resource)).unwrap_or(0));
        self.mode == QueueMode::Legacy && exceeds(Some(sum), limit)
    }

    /// The children that claim something, those that YARN created on demand among them.
    fn claimants<'s>(
        &self,
        label: &'s NodeLabel<'_>,
        parent: NodeId,
    ) -> impl Iterator<Item = (NodeId, &'s Capacities)> {
        let is_served =
            |child: &NodeId| label.partition.is_none_or(|partition| !partition.left_out.contains(child));
        let children = self.tree.nodes[parent].children.clone().filter(is_served);
        children.filter_map(|child| Some((child, label.claims[child].as_ref()?)))
    }

    fn sums(&self, label: &NodeLabel<'_>, parent: NodeId, resource: &ResourceName) -> Sums {
        Sums::new(self.claimants(label, parent).map(|(_, claim)| claim), resource)
    }

    /// Divides one resource as YARN does, and compares with the plan's guarantee and maximum of each queue.
    fn agrees(
        &self,
        label: &NodeLabel<'_>,
        parent: NodeId,
        resource: &ResourceName,
        plan: impl Fn(NodeId) -> (u64, u64),
        scales_all: bool,
        tolerance: f64,
    ) -> bool {
        let (sums, mut left) = (self.sums(label, parent, resource), plan(parent).0 as f64);
        let ratio = left / sums.amount.max(1) as f64;
        let ratio = if scales_all { ratio } else { ratio.min(1.0) };
        // Amounts, then percentages, then weights, each of what the earlier ones left.
        for phase in 0..3 {
            let base = left;
            for (child, claim) in self.claimants(label, parent) {
                let asked = match (phase, claim.capacity.get(resource)) {
                    (0, Share::Amount(amount)) => amount.amount(resource.unit()) as f64 * ratio,
                    (1, Share::Percent(percent)) => base * numbers::fraction(percent),
                    (2, Share::Weight(weight)) => {
                        base * numbers::weight_number(weight) / sums.weight.max(1e-9)
                    }
                    _ => continue,
                };
                let (guarantee, max) = plan(child);
                let granted = if self.mode == QueueMode::Vector { asked.min(max as f64) } else { asked };
                if self.outline.is_listed(child) && (granted - guarantee as f64).abs() > tolerance {
                    return false;
                }
                left = (left - granted).max(0.0);
            }
        }
        true
    }
}
