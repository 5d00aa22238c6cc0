//! A snapshot in, a plan out. No I/O, clock or async.
//!
//! ```text
//! tree -> sub_clusters -> templates -> overrides -> inherit -> load -> capacity -> shares -> slices -> holds
//! '-------------- the queues and sub-clusters --------------'  '------- each partition's figures ---'
//! ```
//!
//! Limits and routes are worked out on request. Mistakes never fail a pass: they become [`Finding`]s on the objects
//! that they concern.

mod auto_name;
mod capacity;
mod drivers;
mod enforcement;
mod finding;
mod headroom;
mod holds;
mod inherit;
mod limits;
mod load;
mod multi_kueue;
mod node;
mod not_enforced;
mod overrides;
mod partition;
mod placeholders;
mod plan;
mod resource_names;
mod review;
mod routing;
mod setting;
mod shares;
mod size;
mod slices;
mod snapshot;
mod sub_clusters;
mod supply;
mod taken_namespaces;
mod templates;
#[cfg(test)]
pub mod tests;
mod tree;
mod view;

pub use auto_name::{is_auto_created, is_on_demand};
pub use capacity::{Ask, Binding, Derivation, Lending, Steps};
pub use enforcement::{Enforceable, Scheduler};
pub use finding::{Finding, FindingPlace};
pub use headroom::{Headroom, Room};
pub use node::{AutoCreated, Node, StandIn, TemplateKind};
pub use overrides::{LookAhead, Phases};
pub use partition::{NextChild, Partition, SubClusterPartition, Table};
pub use plan::{DetachedQueue, DetachedSubCluster, NodeId, Plan, ROOT, Tree};
pub use routing::{Candidate, Promised, Request, Routing, Verdict};
pub use setting::{Level, Resolved, Setting};
pub use snapshot::{
    Capacity, Failure, Identity, Namespace, NodeCapacity, Observation, Reading, Snapshot, TakenNamespaces,
    UnenforcedSubtree,
};
pub use sub_clusters::{Contact, TreeSubCluster, observed_before};
pub use templates::escape_dots;
pub use view::{Lends, Namespaces, Retirement, Slice, SubClusterView};

use std::collections::BTreeSet;
use std::sync::Arc;

use capacity::Guarantees;
use load::Usage;
use supply::Supply;

pub fn plan(snapshot: &Snapshot) -> Plan {
    let plan = plan_with(snapshot, &BTreeSet::new());
    let displaced = placeholders::displaced(&plan);
    if displaced.is_empty() { plan } else { plan_with(snapshot, &displaced) }
}

/// `displaced` names the missing parents whose shares their siblings have claimed.
fn plan_with(snapshot: &Snapshot, displaced: &BTreeSet<String>) -> Plan {
    let (stored_children, declared) = auto_name::sort_out(&snapshot.queues);
    let mut forest = tree::attach(&declared, &size::QueueLimits::default(), snapshot.now);
    let joined = sub_clusters::join(snapshot, &forest);
    let limits = size::QueueLimits::new(&forest, &joined.by_tree);
    if limits.are_exceeded_by(&forest) {
        forest = tree::attach(&declared, &limits, snapshot.now);
    }
    let placeholders = placeholders::find(snapshot, &forest, displaced);
    let expander = templates::Expander::new(&forest, &stored_children, &limits, snapshot);
    let declared_trees = forest.trees.into_iter().zip(placeholders).zip(joined.by_tree);
    let trees = declared_trees
        .map(|((nodes, placeholders), sub_clusters)| expander.expand(nodes, placeholders, sub_clusters))
        .collect();
    let mut plan = Plan {
        trees,
        detached: forest.detached,
        detached_sub_clusters: joined.detached,
        obsolete: Vec::new(),
        phases: Arc::default(),
        later_findings: Vec::new(),
        recheck_at: joined.recheck_at,
        now: snapshot.now,
    };
    templates::sort_unused(&mut plan, &stored_children, snapshot);
    let mut clock = overrides::Clock::new(snapshot);
    for tree in &mut plan.trees {
        clock.apply(tree);
        inherit::inherit(tree);
        add_figures(tree);
        taken_namespaces::warn(tree, snapshot);
    }
    plan.phases = Arc::new(clock.phases);
    holds::mark(&mut plan);
    not_enforced::warn(&mut plan, snapshot);
    plan
}

/// What the steps before fair shares and slices found for one partition.
#[derive(Clone, Copy)]
struct Divided<'a> {
    supply: &'a Supply,
    usage: &'a Usage,
    guarantees: &'a Guarantees,
}

fn add_figures(tree: &mut Tree) {
    let supplies = supply::of_tree(tree);
    let usages = load::sum(tree, &supplies);
    let (guarantees, checks) = capacity::distribute(tree, &supplies, &usages);
    let steps = supplies.into_iter().zip(usages).zip(guarantees);
    let partitions = steps.map(|((supply, mut usage), guarantees)| {
        multi_kueue::place_pending(tree, &supply, &guarantees, &mut usage);
        let divided = Divided { supply: &supply, usage: &usage, guarantees: &guarantees };
        let fair_share = shares::fair_shares(tree, divided);
        let slices = slices::place(tree, divided);
        Partition::new(supply, usage, guarantees, fair_share, slices)
    });
    tree.partitions = partitions.collect();

    checks.report(tree);
    load::report_strays(tree);
    resource_names::report_unknown(tree);
    slices::report_unplaced(tree);
    size::report_large_statuses(tree);
}
