//! Fair shares: what each queue should hold now, given everyone's demand.
//!
//! A leaf starts with what it wants inside its guarantee. Then each parent, deepest first, is filled up to
//! its own guarantee. Floats do the filling, and one rounding from the root down makes whole units of it.

mod filling;
mod tournament;

use super::load::Demand;
use super::{Divided, NodeId, ROOT, Table, Tree};
use crate::api::{MAX_RESOURCES, SchedulingPolicy};
use crate::units::{ResourceName, round_together, split};
use filling::{Branch, Filling};

/// A zero guarantee counts as this part of the partition.
const INFINITESIMAL: f64 = 1e-30;
/// Under `Fair`, queues that want no memory all have level 0. This much of their other shares breaks the tie.
const TIE_BREAK: f64 = 1e-9;

pub fn fair_shares(tree: &Tree, partition: Divided<'_>) -> Table {
    // Most trees count few resources, and short vectors are much faster.
    match partition.supply.resources.len() {
        _ if !partition.usage.busy[ROOT] => Table::default(),
        0..=4 => fill::<4>(tree, partition),
        _ => fill::<MAX_RESOURCES>(tree, partition),
    }
}

/// What a branch stands for: a busy queue, or the load that sits on a parent itself, which acts as one more
/// child with the guarantee that the real ones leave.
#[derive(Clone, Copy)]
struct Subject {
    node: NodeId,
    is_own_load: bool,
}

impl Subject {
    fn read(self, tree: &Tree, table: &Table, resource: usize) -> u64 {
        if self.is_own_load { table.own(tree, self.node, resource) } else { table.get(self.node, resource) }
    }

    fn ceiling(self, tree: &Tree, partition: Divided<'_>, resource: usize) -> u64 {
        let demand = self.read(tree, &partition.usage.total.used, resource).saturating_add(self.read(
            tree,
            &partition.usage.total.pending,
            resource,
        ));
        demand.min(partition.guarantees.max.get(self.node, resource))
    }
}

/// For each parent, what its children keep back and have no demand for. Nobody may have it.
fn idle_kept_back(tree: &Tree, partition: Divided<'_>) -> Table {
    let Some(lending) = &partition.guarantees.lending else { return Table::default() };
    let Demand { used, pending } = &partition.usage.total;
    let mut idle = Table::zeros(tree.nodes.len(), partition.supply.resources.len());
    for resource in 0..partition.supply.resources.len() {
        for (id, node) in tree.nodes.iter().enumerate().skip(1).rev() {
            let demand = used.get(id, resource).saturating_add(pending.get(id, resource));
            let own = lending.kept_back.get(id, resource).saturating_sub(demand).max(idle.get(id, resource));
            idle.add(node.parent.unwrap_or(ROOT), resource, own);
        }
    }
    idle
}

fn fill<const N: usize>(tree: &Tree, partition: Divided<'_>) -> Table {
    let idle = idle_kept_back(tree, partition);
    let resources = 0..partition.supply.resources.len();
    let mut subjects = vec![Subject { node: ROOT, is_own_load: false }];
    let mut branches: Vec<Branch<N>> = Vec::new();
    while let Some(&subject) = subjects.get(branches.len()) {
        let first_child = subjects.len();
        let children = tree.nodes[subject.node].children.clone();
        if !subject.is_own_load && !children.is_empty() {
            subjects.extend(
                children
                    .filter(|&child| partition.usage.busy[child])
                    .map(|node| Subject { node, is_own_load: false }),
            );
            let own = Subject { is_own_load: true, ..subject };
            subjects.extend(
                resources.clone().any(|resource| own.ceiling(tree, partition, resource) > 0).then_some(own),
            );
        }
        branches.push(branch(tree, partition, &idle, subject, first_child..subjects.len()));
    }
    let branches = Filling::run(branches);

    let mut table = Table::zeros(tree.nodes.len(), resources.len());
    for resource in resources {
        let ceiling = |index: usize| subjects[index].ceiling(tree, partition, resource);
        let mut amounts = vec![(branches[ROOT].share[resource].round() as u64).min(ceiling(ROOT))];
        for (index, branch) in branches.iter().enumerate() {
            if branch.children.is_empty() {
                table.add(subjects[index].node, resource, amounts[index]);
            } else {
                let children =
                    branch.children.clone().map(|child| (branches[child].share[resource], ceiling(child)));
                amounts.extend(round(amounts[index], children));
            }
        }
    }
    table.sum_upwards(&tree.parents());
    table
}

fn branch<const N: usize>(
    tree: &Tree,
    partition: Divided<'_>,
    idle: &Table,
    subject: Subject,
    children: std::ops::Range<usize>,
) -> Branch<N> {
    let vector = |amount: &dyn Fn(usize) -> u64| {
        std::array::from_fn(|resource| {
            if resource < partition.supply.resources.len() { amount(resource) as f64 } else { 0.0 }
        })
    };
    let read = |table: &Table| vector(&|resource| subject.read(tree, table, resource));
    let guarantee: [f64; N] = read(&partition.guarantees.guaranteed);
    let capacity: [f64; N] = vector(&|resource| partition.supply.capacity[resource]);
    let mut per_share = std::array::from_fn(|resource| {
        1.0 / guarantee[resource].max(capacity[resource].max(1.0) * INFINITESIMAL)
    });

    let parent = if subject.is_own_load { Some(subject.node) } else { tree.nodes[subject.node].parent };
    let is_fair = parent.is_some_and(|parent| tree.nodes[parent].policy == SchedulingPolicy::Fair);
    let mut sole_resource =
        partition.supply.resources.iter().position(|name| *name == ResourceName::MEMORY).filter(|_| is_fair);
    if sole_resource.take_if(|&mut memory| subject.ceiling(tree, partition, memory) == 0).is_some() {
        per_share = per_share.map(|level: f64| level * TIE_BREAK);
    }
    let less_idle = |table: &Table| {
        vector(&|resource| table.get(subject.node, resource).saturating_sub(idle.get(subject.node, resource)))
    };
    let first_goal =
        if subject.is_own_load { guarantee } else { less_idle(&partition.guarantees.guaranteed) };
    let mut branch =
        Branch::new(children, first_goal, less_idle(&partition.guarantees.max), per_share, sole_resource);
    if branch.children.is_empty() {
        branch.start(read(&partition.usage.total.used), read(&partition.usage.total.pending));
    }
    branch
}

/// Whole parts of `total` that stay nearest to the shares, each under its ceiling.
fn round(total: u64, shares: impl Iterator<Item = (f64, u64)>) -> Vec<u64> {
    let (mut amounts, remainders): (Vec<u64>, Vec<u64>) = shares
        .map(|(share, ceiling)| match share as u64 {
            whole if whole >= ceiling => (ceiling, 0),
            whole => (whole, (share.fract() * 1e6).round() as u64),
        })
        .unzip();
    let Some(missing) = amounts.iter().try_fold(total, |rest, &amount| rest.checked_sub(amount)) else {
        return split(total, &amounts);
    };
    let open = remainders.iter().filter(|&&remainder| remainder > 0).count();
    round_together(&mut amounts, &remainders, open.min(missing as usize));
    amounts
}
