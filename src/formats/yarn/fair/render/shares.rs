//! Guarantees as weights and minimums.
//!
//! Weights and their floors stay as they are written. Any other family gets its guarantees as minimums at weight 0,
//! which YARN grants exactly.

use super::{Writer, resolve};
use crate::engine::{NodeId, ROOT};
use crate::formats::yarn::fair::resources::write_pairs;
use crate::formats::yarn::numbers;
use crate::formats::yarn::outline::Figures;
use crate::units::{Bound, Percent, ResourceName, Share, Weight};

/// How a family's shares are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Weights,
    /// Percentages that fill their parent are weights.
    Percentages,
    Minimums,
}

impl Writer<'_> {
    pub(super) fn encoding(&self, parent: NodeId) -> Encoding {
        let share = |child: NodeId| {
            let mut shares =
                self.resources.iter().map(|it| resolve(self.tree.nodes[child].settings(), it).capacity.value);
            shares.next().filter(|first| shares.all(|other| other == *first))
        };
        let children = || self.outline.children(parent);
        let percent =
            |child: NodeId| if let Some(Share::Percent(it)) = share(child) { Some(it) } else { None };
        let all_resources = |holds: &dyn Fn(Figures<'_>, &ResourceName) -> bool| {
            self.figures.is_none_or(|figures| self.resources.iter().all(|resource| holds(figures, resource)))
        };
        let floors_fit = |figures: Figures<'_>, resource: &ResourceName| {
            let floors = children().map(|child| self.floor(child, resource).unwrap_or(0));
            floors.fold(0, u64::saturating_add) <= figures.guaranteed(parent, resource)
        };
        let none_is_capped = |figures: Figures<'_>, resource: &ResourceName| {
            let asked = |child| {
                percent(child).map_or(0, |it| it.of_rounded_down(figures.guaranteed(parent, resource)))
            };
            children().all(|child| asked(child) <= figures.guaranteed(child, resource))
        };
        // YARN's root always divides the whole cluster.
        let has_cluster = |figures: Figures<'_>, resource: &ResourceName| {
            figures
                .partition
                .resource(resource)
                .is_none_or(|it| figures.partition.capacity[it] == figures.guaranteed(ROOT, resource))
        };
        let sum: Option<u64> =
            children().map(|child| percent(child).map(|it| u64::from(it.millionths()))).sum();
        if self.outline.needs_amounts || parent == ROOT && !all_resources(&has_cluster) {
            Encoding::Minimums
        } else if children().all(|child| matches!(share(child), Some(Share::Weight(_))))
            && all_resources(&floors_fit)
        {
            Encoding::Weights
        } else if sum == Some(Percent::SCALE.into()) && all_resources(&none_is_capped) {
            Encoding::Percentages
        } else {
            Encoding::Minimums
        }
    }

    /// Held to the queue's maximum, which YARN would raise instead.
    fn floor(&self, node: NodeId, resource: &ResourceName) -> Result<u64, String> {
        let queue = &self.tree.nodes[node];
        let floor = match resolve(queue.settings(), resource).min.value {
            Bound::Amount(amount) => amount.amount(resource.unit()),
            Bound::Percent(Percent::ZERO) => 0,
            Bound::Percent(it) => {
                it.of_rounded_down(self.figures(node)?.guaranteed(queue.parent.unwrap_or(ROOT), resource))
            }
        };
        Ok(self.figures.map_or(floor, |figures| floor.min(figures.max(node, resource))))
    }

    pub(super) fn shares(&mut self, node: NodeId, encoding: Encoding) -> Result<(), String> {
        let minimum = |resource: &ResourceName| match encoding {
            Encoding::Weights => self.floor(node, resource),
            Encoding::Percentages => Ok(0),
            Encoding::Minimums => Ok(self.figures(node)?.guaranteed(node, resource)),
        };
        let minimums = self.resources.iter().map(|it| Ok((it, minimum(it)? / numbers::step(it))));
        let minimums: Vec<(&ResourceName, u64)> = minimums.collect::<Result<_, String>>()?;
        let minimums = minimums.iter().any(|(_, amount)| *amount > 0).then(|| write_pairs(minimums));
        match (encoding, resolve(self.tree.nodes[node].settings(), &ResourceName::MEMORY).capacity.value) {
            (Encoding::Weights, Share::Weight(Weight::ONE)) => {}
            (Encoding::Weights, Share::Weight(weight)) => {
                self.element("weight", numbers::weight_number(weight))
            }
            (Encoding::Percentages, Share::Percent(percent)) => {
                self.element("weight", numbers::bare(percent))
            }
            _ => self.element("weight", 0),
        }
        minimums.into_iter().for_each(|minimums| self.element("minResources", minimums));
        Ok(())
    }
}
