//! A tree as Kueue's objects.
//!
//! With G for a queue's guarantee here and M for its maximum:
//!
//! | queue | object | `nominalQuota` | `borrowingLimit` |
//! |---|---|---|---|
//! | leaf | ClusterQueue | G | M - G |
//! | inner | Cohort | G less its children's | M - G |
//! | root | Cohort | M less its children's G | none |
//!
//! Kueue admits up to the sum of all nominal quota below one root Cohort. So two things must hold after every
//! single write: that sum is at most the capacity, and all work is charged below that one root.
//!
//! ```text
//! State -> flavors -> render -> claim, retire -> skip -> budget -> local_queues -> Rollout
//! ```

mod budget;
mod claim;
mod export;
mod flavors;
mod load;
mod local_queues;
mod names;
mod objects;
mod quota_object;
mod render;
mod retire;
mod rollout;
mod skip;
#[cfg(test)]
mod tests;
mod workload;

use std::sync::Arc;

pub use export::export;
pub use load::read as load;
pub use objects::{Flavor, Kind, LocalQueue};
pub use quota_object::QuotaObject;
pub use rollout::Rollout;
pub use skip::Refusals;
pub use workload::Waiting;

use super::kubernetes::{Items, Live, ObjectChange, Owner};
use super::{Diff, Remarks, digest};
use crate::engine::{Namespace, ROOT, SubClusterView};
use flavors::Choice;
use render::Renderer;

type LiveQuota = Arc<Live<QuotaObject>>;
type QuotaChange = ObjectChange<QuotaObject>;

/// What the cluster held at one moment.
#[derive(Debug, Clone, Default)]
pub struct State {
    pub flavors: Items<Live<Flavor>>,
    pub cohorts: Items<Live<QuotaObject>>,
    pub cluster_queues: Items<Live<QuotaObject>>,
    pub local_queues: Items<Live<LocalQueue>>,
    pub waiting: Items<Waiting>,
    pub namespaces: Items<Namespace>,
    pub refusals: Refusals,
}

impl State {
    fn quota_object(&self, kind: Kind, name: &str) -> Option<&LiveQuota> {
        if kind == Kind::Cohort { self.cohorts.get(name) } else { self.cluster_queues.get(name) }
    }

    fn quota_objects(&self) -> impl Iterator<Item = &LiveQuota> {
        self.cohorts.values().chain(self.cluster_queues.values())
    }

    /// Each waiting Workload that leads to a ClusterQueue, with that one's name.
    fn waiting_by_queue(&self) -> impl Iterator<Item = (&str, &Waiting)> {
        self.waiting.values().filter_map(|workload| {
            let local_queue = self.local_queues.get(&workload.local_queue)?;
            Some((local_queue.fields.cluster_queue.as_str(), workload.as_ref()))
        })
    }

    /// LocalQueues are left out, as they go with their namespaces.
    fn managed(&self, owner: &Owner) -> u64 {
        let flavors = self.flavors.values().filter(|live| live.belongs_to(owner));
        let quota_objects = self.quota_objects().filter(|live| live.belongs_to(owner));
        let flavors: Vec<_> = flavors.map(|live| (&live.key, &live.fields)).collect();
        let quota_objects: Vec<_> = quota_objects.map(|live| (&live.key, &live.fields)).collect();
        digest(&(flavors, quota_objects))
    }
}

/// What every step of a comparison reads.
struct Scope<'a> {
    view: SubClusterView<'a>,
    state: &'a State,
    owner: Owner,
    choices: Vec<Choice<'a>>,
    renderer: Renderer<'a>,
}

impl<'a> Scope<'a> {
    /// The name of the root's Cohort.
    fn root(&self) -> &'a str {
        names::quota_object(&self.view.tree.nodes[ROOT])
    }
}

pub fn diff(state: &State, view: SubClusterView<'_>) -> (Diff, Rollout) {
    let choices = flavors::choose(view, state);
    let renderer = Renderer::new(view, state, &choices);
    let scope = Scope { view, state, owner: names::owner(view.object()), choices, renderer };
    let mut remarks = Remarks::default();
    remarks.unexpressed.extend(render::advice(view.tree).map(str::to_owned));

    let claimed = claim::quota_objects(&scope, &mut remarks);
    let retired = retire::leftovers(&scope, &claimed.claims, &mut remarks);
    let flavors = flavors::changes(&scope, &mut remarks);
    let sorted = skip::unwritable(&scope, claimed.changes.into_iter().chain(retired), &mut remarks);
    let in_the_way: Vec<LiveQuota> = claimed.in_the_way.into_iter().chain(sorted.in_the_way).collect();
    let clamped = budget::clamp(&scope, sorted.writable, &in_the_way, &mut remarks);
    let mut leaves = claimed.leaves;
    leaves.retain(|&leaf| !sorted.skipped.contains(names::quota_object(&view.tree.nodes[leaf])));
    let local_queues = local_queues::changes(&scope, &leaves, &mut remarks);

    let rollout = Rollout::new(&scope, flavors, clamped, local_queues, sorted.skipped);
    (Diff::new(rollout.changes(), state.managed(&scope.owner), remarks), rollout)
}
