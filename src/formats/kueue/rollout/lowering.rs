//! The state between two others that allows nothing that either forbids.

use crate::formats::kueue::quota_object::Cell;
use crate::formats::kueue::{Kind, QuotaObject};

fn least(first: Option<u64>, second: Option<u64>) -> Option<u64> {
    first.into_iter().chain(second).min()
}

/// What a cell lets its object have. A Cohort's limit adds to its members' quota, which changes by itself.
fn reach(kind: Kind, cell: &Cell) -> Option<u64> {
    let own = if kind == Kind::ClusterQueue { cell.nominal } else { 0 };
    cell.borrowing_limit.map(|limit| limit.saturating_add(own))
}

/// Whether it must give something up before others may grow.
pub fn shrinks(current: &QuotaObject, desired: &QuotaObject) -> bool {
    let is_lower = |new: Option<u64>, old: Option<u64>| least(new, old) != old;
    let tightens = desired.cells.iter().any(|(column, new)| match current.cells.get(column) {
        Some(old) => {
            is_lower(reach(desired.kind, new), reach(desired.kind, old))
                || is_lower(new.lending_limit, old.lending_limit)
        }
        None => desired.kind == Kind::Cohort && new.borrowing_limit.or(new.lending_limit).is_some(),
    });
    tightens
        || (desired.is_stopped() && !current.is_stopped())
        || current.cells.iter().any(|(column, cell)| desired.nominal(column) < cell.nominal)
}

/// `desired`, but allowing nothing that `current` does not. A ClusterQueue may still borrow up to its new max.
pub fn lowered(current: Option<&QuotaObject>, desired: &QuotaObject) -> QuotaObject {
    let mut low = desired.clone();
    for column in desired.cells.keys() {
        let old = current.and_then(|current| current.cells.get(column));
        low.cut(column, old.map_or(0, |old| old.nominal));
        if let (Some(old), Some(cell)) = (old, low.cells.get_mut(column)) {
            if desired.kind == Kind::Cohort {
                cell.borrowing_limit = least(cell.borrowing_limit, old.borrowing_limit);
            }
            // If the rollout ends here, the next one must still know whose limit it is.
            cell.sets_lending |= old.sets_lending;
            cell.lending_limit = least(cell.lending_limit, old.lending_limit);
        }
    }
    if let Some(current) = current.filter(|current| current.kind == Kind::ClusterQueue) {
        low.set_stopped(current.is_stopped() || desired.is_stopped());
        if desired.preempts_unlike(current) {
            low.suspend();
        }
    }
    low
}
