//! What a write does to a Cohort or ClusterQueue, in words.

use serde_json::Value;

use super::{Cell, Column, QuotaObject};
use crate::formats::kubernetes::{Edits, merge_patch};

pub fn between(before: &QuotaObject, after: &QuotaObject) -> Edits {
    let mut edits = Edits::default();
    match (before.is_suspended(), after.is_suspended()) {
        (false, true) => edits.others.push("suspend preemption".to_owned()),
        (true, false) => edits.others.push("resume preemption".to_owned()),
        _ => {}
    }
    fields(&before.resumed(), &after.resumed(), &mut edits);
    match (&before.parent, &after.parent) {
        (Some(old), None) => edits.removals.push(format!("leave Cohort {old}")),
        (old, Some(new)) if old.as_ref() != Some(new) => edits.others.push(format!("move under {new}")),
        _ => {}
    }
    for column in before.columns().filter(|column| !after.cells.contains_key(column)) {
        edits.removals.push(format!("remove {column}"));
    }
    for column in after.columns() {
        match (before.cells.get(&column), after.cells.get(&column)) {
            (Some(old), Some(new)) => figures(&column, old, new, &mut edits),
            _ => edits.others.push(format!("add {column} with {}", column.quantity(after.nominal(&column)))),
        }
    }
    for group in &after.groups {
        let order = |object: &QuotaObject, other: &QuotaObject| -> Vec<String> {
            let stays =
                |flavor: &&_| group.flavors.contains(flavor) && other.flavors().any(|it| it == *flavor);
            object.flavors().filter(stays).map(ToString::to_string).collect()
        };
        if order(before, after) != order(after, before) {
            edits.others.push(format!("reorder flavors to {}", group.flavors.join(" then ")));
        }
    }
    edits
}

fn fields(before: &QuotaObject, after: &QuotaObject, edits: &mut Edits) {
    let patch = merge_patch::between(&before.rest, Value::clone(&after.rest));
    let mut has_named_selector = false;
    for (keys, value) in patch.as_object().map(merge_patch::leaves).unwrap_or_default() {
        let name = keys.join(".");
        let show = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match (keys.as_slice(), before.field(&keys)) {
            ([_], _) if value.is_null() => edits.removals.push(format!("remove {name}")),
            (["stopPolicy"], _) => {
                edits.others.push(if after.is_stopped() { "stop" } else { "resume" }.to_owned())
            }
            (["namespaceSelector", ..], _) if has_named_selector => {}
            (["namespaceSelector", ..], _) => {
                has_named_selector = true;
                edits.others.push("namespaceSelector".to_owned());
            }
            (["preemption", "reclaimWithinCohort"], _) => {
                edits.others.push(format!(
                    "reclaim from {} to {}",
                    before.policy(&keys),
                    after.policy(&keys)
                ));
            }
            _ if value.is_null() => edits.removals.push(format!("remove {name}")),
            _ if value.is_array() || value.is_object() => edits.others.push(name),
            (_, Value::Null) => edits.others.push(format!("set {name} to {}", show(value))),
            (_, old) => edits.others.push(format!("{name} from {} to {}", show(old), show(value))),
        }
    }
}

fn figures(column: &Column, old: &Cell, new: &Cell, edits: &mut Edits) {
    let show = |amount| column.quantity(amount);
    if old.nominal != new.nominal {
        edits.others.push(format!("{column} from {} to {}", show(old.nominal), show(new.nominal)));
    }
    let limits = [
        ("borrowingLimit", old.borrowing_limit, new.borrowing_limit),
        ("lendingLimit", old.lending_limit, new.lending_limit),
    ];
    for (field, old, new) in limits.into_iter().filter(|(_, old, new)| old != new) {
        let old = old.map_or_else(|| "none".to_owned(), show);
        match new {
            Some(new) => edits.others.push(format!("{field} of {column} from {old} to {}", show(new))),
            None => edits.removals.push(format!("remove {field} {old} of {column}")),
        }
    }
}
