//! Guarantees and maximums: capacity flows from the root down, one family at a time.

mod checks;
mod divide;
mod lane;
mod scarce;

use std::collections::BTreeSet;

pub use divide::{Ask, Binding, Claim, Part, Steps};
use lane::{Holding, Lane, Measure};

use super::{NextChild, NodeId, Partition, Resolved, Table, TemplateKind, Tree};
use crate::units::{Percent, ResourceName};
use checks::Checks;

const DEFAULT_AM_SHARE: Percent = Percent::from_millionths(100_000);

/// How one guarantee came about.
#[derive(Debug, Clone, Copy)]
pub struct Derivation {
    pub settings: Resolved,
    pub claim: Claim,
    pub steps: Steps,
    pub part: Part,
}

pub fn distribute(tree: &mut Tree) {
    let mut partitions = std::mem::take(&mut tree.partitions);
    let mut checks = Checks::default();
    let named = named_resources(tree);
    for partition in &mut partitions {
        distribute_partition(tree, partition, &named, &mut checks);
    }
    tree.partitions = partitions;
    checks.report(tree);
}

fn named_resources(tree: &Tree) -> BTreeSet<&ResourceName> {
    let templates = tree.nodes.iter().filter_map(|node| node.auto_create());
    let templates = templates.map(|spec| TemplateKind::Leaf.resolve(Some(spec)).1);
    let settings = tree.nodes.iter().map(|node| node.settings()).chain(templates);
    let shares = settings.flat_map(|settings| settings.partitions.values().chain([&settings.shares]));
    shares.flat_map(|shares| shares.resources.keys()).collect()
}

fn distribute_partition(
    tree: &Tree,
    partition: &mut Partition,
    named: &BTreeSet<&ResourceName>,
    checks: &mut Checks,
) {
    let real = (0..partition.resources.len()).map(|resource| Measure::real(partition, resource));
    let lanes = real.chain(Measure::fine(partition, named)).map(|measure| Lane::new(measure, tree)).collect();
    let mut flow = Flow { tree, partition, lanes };
    let mut left_out = BTreeSet::new();
    let mut next_child = std::collections::BTreeMap::new();
    for (parent, node) in tree.nodes.iter().enumerate() {
        if !node.children.is_empty() {
            left_out.extend(flow.serve_children(parent, checks));
        }
        if node.auto_create().is_some() {
            next_child.insert(parent, flow.next_child(parent));
        }
    }
    let fractions =
        (0..tree.nodes.len()).map(|node| flow.fractions(|lane| flow.lanes[lane].get(node))).collect();
    let real = flow.lanes.into_iter().take(partition.resources.len());
    let (guaranteed, max) = real.map(|lane| (lane.guaranteed, lane.max)).unzip();

    partition.guaranteed = Table::from_columns(guaranteed);
    partition.max = Table::from_columns(max);
    partition.fractions = fractions;
    partition.left_out = left_out;
    partition.next_child = next_child;
    for node in &tree.nodes {
        let settings = node.settings();
        let own = settings.partitions.get(&partition.name).and_then(|shares| shares.max_am_share);
        let inherited = node.parent.map_or(DEFAULT_AM_SHARE, |parent| partition.max_am_share[parent]);
        partition.max_am_share.push(own.or(settings.shares.max_am_share).unwrap_or(inherited));
    }
}

/// A partition on its way down the tree: its real lanes, then its fine ones.
struct Flow<'a> {
    tree: &'a Tree,
    partition: &'a Partition,
    lanes: Vec<Lane<'a>>,
}

impl Flow<'_> {
    /// Each lane's claims, after scarce templates have been handed out.
    fn claims(&self, parent: NodeId, with_next: bool) -> (Vec<Vec<Claim>>, Vec<usize>) {
        let claims_in = |lane: &Lane<'_>| lane.measure.claims(self.tree, parent, lane.get(parent), with_next);
        let mut claims: Vec<Vec<Claim>> = self.lanes.iter().map(claims_in).collect();
        let real = self.partition.resources.len();
        let deciding = if self.partition.has_capacity() { 0..real } else { real..self.lanes.len() };
        let offer = |lane: usize| scarce::Offer {
            available: self.lanes[lane].guaranteed[parent],
            claims: &claims[lane],
        };
        let left_out =
            scarce::left_out(self.tree, self.partition, parent, &deciding.map(offer).collect::<Vec<_>>());
        for claims in &mut claims {
            left_out.iter().for_each(|&position| claims[position].ask = Ask::Nothing);
        }
        (claims, left_out)
    }

    /// Returns the children that were left out.
    fn serve_children(&mut self, parent: NodeId, checks: &mut Checks) -> Vec<NodeId> {
        let children = self.tree.nodes[parent].children.clone();
        let (claims, left_out) = self.claims(parent, false);
        for (index, (lane, claims)) in self.lanes.iter_mut().zip(&claims).enumerate() {
            let (parts, _) = divide::divide(lane.guaranteed[parent], claims);
            for ((child, claim), part) in children.clone().zip(claims).zip(&parts) {
                lane.set(child, Holding { guaranteed: part.amount, max: claim.max });
            }
            if index < self.partition.resources.len() {
                checks.amounts(self.tree, lane, parent, claims, &parts);
            } else {
                checks.percentages(self.tree, lane, parent, claims);
            }
        }
        left_out.into_iter().map(|position| children.start + position).collect()
    }

    fn next_child(&self, parent: NodeId) -> NextChild {
        let (claims, _) = self.claims(parent, true);
        let last = |(lane, claims): (&Lane<'_>, &Vec<Claim>)| {
            let guaranteed =
                divide::divide(lane.guaranteed[parent], claims).0.last().map_or(0, |part| part.amount);
            Holding { guaranteed, max: claims.last().map_or(0, |claim| claim.max) }
        };
        let holdings: Vec<Holding> = self.lanes.iter().zip(&claims).map(last).collect();
        NextChild {
            guaranteed: self.partition.collect(|resource| holdings[resource].guaranteed),
            max: self.partition.collect(|resource| holdings[resource].max),
            fractions: self.fractions(|lane| holdings[lane]),
        }
    }

    /// The largest over the fine lanes. A resource of which there is none counts only if all are so.
    fn fractions(&self, holding: impl Fn(usize) -> Holding) -> (u64, u64) {
        let fine = self.lanes.iter().enumerate().skip(self.partition.resources.len());
        fine.filter(|(_, lane)| lane.measure.scale > 0 || !self.partition.has_capacity())
            .map(|(index, lane)| lane.measure.fractions(holding(index)))
            .fold((0, 0), |largest, next| (largest.0.max(next.0), largest.1.max(next.1)))
    }
}

impl Tree {
    /// The arithmetic behind a guarantee, from the same division that produced it. The root has none.
    pub fn derivation(&self, node: NodeId, partition: &Partition, resource: usize) -> Option<Derivation> {
        let parent = self.nodes[node].parent?;
        let [guaranteed, max] =
            [&partition.guaranteed, &partition.max].map(|table| table.get(parent, resource));
        self.derive(node, partition, Measure::real(partition, resource), Holding { guaranteed, max })
    }

    /// The same for a tree without capacity, in [`Partition::WHOLE`]ths of a resource that no queue names.
    pub fn share_derivation(&self, node: NodeId, partition: &Partition) -> Option<Derivation> {
        let (guaranteed, max) = partition.fractions[self.nodes[node].parent?];
        let measure =
            Measure { partition: &partition.name, resource: None, total: Partition::WHOLE, scale: 0 };
        self.derive(node, partition, measure, Holding { guaranteed, max })
    }

    fn derive(
        &self,
        node: NodeId,
        partition: &Partition,
        measure: Measure<'_>,
        of_parent: Holding,
    ) -> Option<Derivation> {
        let parent = self.nodes[node].parent?;
        let first = self.nodes[parent].children.start;
        let mut claims = measure.claims(self, parent, of_parent, false);
        for &child in partition.left_out.range(self.nodes[parent].children.clone()) {
            claims[child - first].ask = Ask::Nothing;
        }
        let (parts, steps) = divide::divide(of_parent.guaranteed, &claims);
        let settings = measure.resolve(self.nodes[node].settings());
        Some(Derivation { settings, claim: claims[node - first], steps, part: parts[node - first] })
    }
}
