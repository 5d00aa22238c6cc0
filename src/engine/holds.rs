//! Which families are in no state to be enforced. A scheduler keeps those as they stand.

use super::Plan;
use crate::api::{Kind, Reason};

pub fn mark(plan: &mut Plan) {
    for tree in &mut plan.trees {
        for (id, node) in tree.nodes.iter().enumerate() {
            if node.has(Reason::Oversubscribed) {
                tree.held.insert(id, format!("{} is Oversubscribed", node.path));
            } else if node.missing().is_some() {
                tree.held.insert(id, format!("its Queue {:?} is deleted or unreadable", node.name()));
            }
        }
    }
    // A detached queue keeps its path, which leads to the family that has lost a member.
    for detached in &plan.detached {
        let object = &detached.object;
        let reason = detached.finding.reason;
        let root = object.status.as_ref().and_then(|status| status.root.as_deref());
        let tree = root.and_then(|root| plan.trees.binary_search_by(|tree| tree.name().cmp(root)).ok());
        let (Some(tree), Some(path)) = (tree.map(|index| &mut plan.trees[index]), object.stored_path())
        else {
            continue;
        };
        if matches!(reason, Reason::Unreadable | Reason::ParentNotFound | Reason::Cycle)
            && tree.find(path).is_none()
        {
            let cause = || format!("Queue {:?}, last at {path}, is detached ({reason})", object.name());
            tree.held.entry(tree.nearest(path)).or_insert_with(cause);
        }
    }
}
