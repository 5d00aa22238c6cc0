//! A snapshot in, a plan out. No I/O, clock or async.
//!
//! ```text
//! tree -> members -> templates -> inherit -> load -> capacity -> shares -> slices
//! ```
//!
//! Each step reads what the earlier ones left in the [`Tree`]. Limits and routes are worked out on request.
//! Mistakes never fail a pass: they become [`Finding`]s on the objects that they concern.

mod auto_name;
mod capacity;
mod holds;
mod inherit;
mod limits;
mod load;
mod node;
mod partition;
mod plan;
mod routing;
mod setting;
mod shares;
mod slices;
mod snapshot;
mod sub_clusters;
mod templates;
#[cfg(test)]
pub mod tests;
mod tree;

pub use auto_name::{is_auto_created, is_on_demand};
pub use capacity::{Ask, Binding, Derivation, Steps};
pub use node::{AutoCreated, Node, TemplateKind};
pub use partition::{NextChild, Partition, SubClusterPartition, Table};
pub use plan::{Detached, Finding, NodeId, Plan, ROOT, Tree};
pub use routing::{Candidate, Promised, Request, Routing, Verdict};
pub use setting::{Level, Resolved, Setting};
pub use snapshot::{Failure, Namespace, Observation, Reading, Snapshot};
pub use sub_clusters::{Contact, TreeSubCluster};

pub fn plan(snapshot: &Snapshot) -> Plan {
    let (stored_children, declared) = auto_name::sort_out(&snapshot.queues);
    let forest = tree::attach(&declared);
    let (sub_clusters, detached_sub_clusters) = sub_clusters::join(snapshot, &forest);
    let mut plan = Plan {
        trees: Vec::new(),
        detached: forest.detached,
        detached_sub_clusters,
        obsolete: Vec::new(),
        now: snapshot.now,
    };
    plan.trees = templates::expand(forest.trees, sub_clusters, &stored_children, snapshot);
    templates::sort_unused(&mut plan, &stored_children);
    for tree in &mut plan.trees {
        inherit::inherit(tree);
        partition::create(tree);
        load::sum(tree);
        capacity::distribute(tree);
        shares::fill(tree);
        slices::place(tree);
    }
    holds::mark(&mut plan);
    plan
}
