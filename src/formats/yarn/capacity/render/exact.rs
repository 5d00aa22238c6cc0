//! The plan's figures as amounts, in whole vcores.
//!
//! All are rounded down, so children never sum to more than their parent, which legacy mode would refuse.

use super::super::capacities::{Capacities, EVERYTHING, NOTHING, PerResource};
use super::Renderer;
use super::node_label::{CLOSED, NodeLabel};
use crate::engine::{NodeId, ROOT};
use crate::formats::yarn::numbers;
use crate::units::{Bound, ResourceName, Share};

const MEMORY: &ResourceName = &ResourceName::MEMORY;

impl Renderer<'_> {
    pub(super) fn make_exact(&mut self, index: usize, parent: NodeId) {
        let label = &self.node_labels[index];
        let is_open = |child: &NodeId| label.claims[*child].is_some();
        let children: Vec<NodeId> = self.outline.children(parent).filter(is_open).collect();
        let guarantee = |child: &NodeId| -> Vec<u64> {
            let of = |resource| {
                label.figures.map_or(0, |it| it.guaranteed(*child, resource) / numbers::step(resource))
            };
            label.resources.iter().map(of).collect()
        };
        let mut guarantees: Vec<Vec<u64>> = children.iter().map(guarantee).collect();
        let planned = label.figures.map_or(0, |figures| figures.guaranteed(parent, MEMORY));
        let room = match label.claims[parent].as_ref().map(|claim| claim.capacity.get(MEMORY)) {
            Some(Share::Amount(written)) if self.is_absolute => written.amount(MEMORY.unit()),
            Some(Share::Amount(written)) => {
                written.amount(MEMORY.unit()).min(planned.max(label.least_memory[parent]))
            }
            _ => planned,
        };
        let least: Vec<u64> = children.iter().map(|&child| label.least_memory[child]).collect();
        let emptied = lend_memory(&mut guarantees, &least, room);
        let claims: Vec<Option<Capacities>> = children
            .iter()
            .zip(&guarantees)
            .map(|(&child, amounts)| self.exact_claim(label, child, amounts))
            .collect();
        let name = label.name;
        for (&child, claim) in children.iter().zip(claims) {
            self.node_labels[index].claims[child] = claim;
        }
        for position in emptied {
            self.cannot(
                children[position],
                format!("in partition {name} it has no memory, so YARN guarantees it nothing"),
            );
        }
    }

    fn exact_claim(&self, label: &NodeLabel<'_>, child: NodeId, guarantee: &[u64]) -> Option<Capacities> {
        let parent = self.tree.nodes[child].parent.unwrap_or(ROOT);
        label.claims[parent].as_ref()?;
        let quantity =
            |resource: &ResourceName, amount: u64| resource.unit().quantity(amount * numbers::step(resource));
        let amounts = label.resources.iter().zip(guarantee);
        let named =
            amounts.clone().map(|(it, amount)| (it.clone(), Share::Amount(quantity(it, *amount)))).collect();
        let capacity = PerResource { named, rest: NOTHING };
        let Some(figures) = label.figures else {
            return Some(Capacities { capacity, max: PerResource::all(EVERYTHING) });
        };

        // What is above 0 stays so, as YARN takes 0 for no limit.
        let max = |node: NodeId, resource: &ResourceName| {
            let amount = figures.max(node, resource);
            (amount / numbers::step(resource)).max(u64::from(amount > 0))
        };
        if label.resources.iter().all(|resource| max(child, resource) == 0) {
            return label.is_default().then_some(Capacities { capacity, max: PerResource::all(CLOSED) });
        }
        let inherits = !(parent == ROOT && self.outline.needs_amounts)
            && label.resources.iter().all(|resource| max(child, resource) >= max(parent, resource));
        let own = amounts.filter(|_| !inherits).map(|(resource, guarantee)| {
            let amount = max(child, resource).min(max(parent, resource)).max(*guarantee);
            (resource.clone(), Bound::Amount(quantity(resource, amount)))
        });
        Some(Capacities { capacity, max: PerResource { named: own.collect(), rest: EVERYTHING } })
    }
}

/// Raises each memory to its `least`, from the largest if `room` has none to spare. Memory is the first amount.
/// Returns the positions of the guarantees that are left without any, and so are dropped.
fn lend_memory(guarantees: &mut [Vec<u64>], least: &[u64], room: u64) -> Vec<usize> {
    let Some(largest) = (0..guarantees.len()).max_by_key(|&position| guarantees[position][0]) else {
        return Vec::new();
    };
    let raised: Vec<u64> =
        guarantees.iter().zip(least).map(|(amounts, least)| amounts[0].max(*least)).collect();
    let short = raised.iter().sum::<u64>().saturating_sub(room);
    if short + least[largest] <= raised[largest] {
        guarantees.iter_mut().zip(raised).for_each(|(amounts, memory)| amounts[0] = memory);
        guarantees[largest][0] -= short;
        return Vec::new();
    }
    let sum: u64 = guarantees.iter().map(|amounts| amounts[0]).sum();
    guarantees[largest][0] = guarantees[largest][0].saturating_sub(sum.saturating_sub(room));
    let is_dropped = |position: &usize| guarantees[*position][0] == 0 && least[*position] > 0;
    let dropped: Vec<usize> = (0..guarantees.len()).filter(is_dropped).collect();
    dropped.iter().for_each(|&position| guarantees[position].fill(0));
    dropped
}
