//! A tree as Kueue's objects.
//!
//! apportion owns cells, each one resource in one flavor, and keeps the rest of an object. With G for a queue's
//! guarantee here and M for a maximum of its own:
//!
//! | queue | object | `nominalQuota` | `borrowingLimit` |
//! |---|---|---|---|
//! | leaf | ClusterQueue | G | M - G, or none |
//! | inner | Cohort | G less its children's | M - G, or none |
//! | root | Cohort | the capacity, with what is not yet divided, less its children's G | none |
//!
//! Kueue admits up to the sum of all nominal quota below a Cohort. So after every single write that sum must be at
//! most the capacity, and no preemption may be on below a limit that running work exceeds.
//!
//! ```text
//! State -> Scope -> flavors -> claim (render) -> retire -> budget -> over_quota -> local_queues -> Rollout
//! ```

pub mod admission;
mod assignment;
mod budget;
mod claim;
mod columns;
mod departures;
mod drivers;
mod export;
mod flavors;
mod growth;
mod health;
mod hierarchy;
pub mod import;
mod load;
mod local_queues;
mod multi_kueue;
mod names;
mod objects;
mod over_quota;
mod quota_object;
mod refusals;
mod render;
mod retire;
mod rollout;
mod scope;
mod state;
#[cfg(test)]
mod tests;
mod workload;

use std::sync::Arc;

pub use export::export;
use foldhash::{HashMap, HashSet};
pub use growth::lends_growth;
pub use load::read as load;
pub use objects::{Flavor, Kind, LocalQueue, Taint};
pub use quota_object::QuotaObject;
pub use refusals::Refusals;
use refusals::{Attempt, ObjectId, Refusable};
use rollout::Changes;
pub use rollout::{Rollout, Wave};
use scope::Scope;
pub use state::State;
pub use workload::Waiting;

use super::kubernetes::{Live, ObjectChange};
use super::{Diff, Remarks};
use crate::engine::SubClusterView;

type LiveQuota = Arc<Live<QuotaObject>>;
type QuotaChange = ObjectChange<QuotaObject>;

pub fn diff(state: &State, view: SubClusterView<'_>) -> (Diff, Rollout) {
    let claim = |scope: &Scope<'_>| {
        let mut remarks = Remarks { unexpressed: render::unexpressed(view), ..Remarks::default() };
        let flavors = flavors::sort(scope, &mut remarks);
        let claimed = claim::quota_objects(scope, &flavors.unusable, &mut remarks);
        (flavors, retire::leftovers(scope, claimed, &mut remarks), remarks)
    };
    let mut scope = Scope::new(view, state);
    let (mut flavors, mut claimed, mut remarks) = claim(&scope);
    if over_quota::needs_root_cohort(&scope, &claimed.changes) {
        scope = Scope::with_root_cohort(view, state);
        (flavors, claimed, remarks) = claim(&scope);
    }
    let mut quota_objects = claimed.changes;
    let mut attempts: HashMap<ObjectId, Attempt> = attempted(&quota_objects).collect();
    let mut refused: HashSet<ObjectId> = claimed.refused.into_iter().chain(flavors.refused.clone()).collect();

    health::check(&scope, &quota_objects, &mut remarks);
    remarks.unexpressed.extend(drivers::unbounded(&scope));
    multi_kueue::check(&scope, &quota_objects, &mut remarks);
    budget::clamp(&scope, &mut quota_objects, &claimed.in_the_way, &mut remarks);
    let suspension = over_quota::suspend(&scope, &mut quota_objects, &mut remarks);
    attempts.extend(suspension.attempts);
    refused.extend(suspension.refused);
    let flavors = flavors::changes(&scope, flavors, &quota_objects);
    attempts.extend(attempted(&flavors));
    let local_queues = local_queues::changes(&scope, &claimed.leaves, &mut remarks);

    let rollout = Rollout::new(&scope, Changes { flavors, quota_objects, local_queues }, attempts, refused);
    (Diff::new(rollout.changes(), state.managed(&scope.owner), remarks), rollout)
}

fn attempted<T: Refusable>(changes: &[ObjectChange<T>]) -> impl Iterator<Item = (ObjectId, Attempt)> {
    changes.iter().filter_map(|change| Some((refusals::id(change)?, Attempt::new(change))))
}
