//! The difference between two configurations, as a request and in words.

use std::collections::BTreeSet;

use super::layout::{Layout, lineage};
use crate::formats::Change;
use crate::formats::yarn::capacity::{CAPACITY, Config, PREFIX, QUEUES};
use crate::formats::yarn::xml::escape;

/// Characters of a value that are shown in status.
const SHOWN: usize = 80;

/// Each key that differs, with its old and its new value.
fn differences<'a>(
    old: &'a Config,
    new: &'a Config,
) -> impl Iterator<Item = (&'a String, Option<&'a String>, Option<&'a String>)> {
    let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key, old.get(key), new.get(key))).filter(|(_, old, new)| old != new)
}

/// One request to the mutation API.
#[derive(Debug)]
pub struct Mutation {
    pub(super) live: Layout,
    pub(super) next: Layout,
}

impl Mutation {
    /// Every key is named in full, under `global-updates`. `remove-queue` takes a path for a regular expression, so
    /// that removing `root.a.b` would erase the keys of `root.a-b`.
    pub fn request(&self) -> String {
        let entry = |(key, _, new): (&String, _, Option<&String>)| {
            // Before Hadoop 3.5 an empty value does not unset a key.
            let value = new.map(|value| format!("<value>{}</value>", escape(value))).unwrap_or_default();
            format!("<entry><key>{PREFIX}{}</key>{value}</entry>", escape(key))
        };
        let entries: String = differences(&self.live.config(), &self.next.config()).map(entry).collect();
        format!("<sched-conf><global-updates>{entries}</global-updates></sched-conf>")
    }

    /// A queue that comes or goes is one change, whatever its keys.
    pub(super) fn changes(&self, is_draining: impl Fn(&str) -> bool) -> Vec<Change> {
        let Self { live, next } = self;
        let is_in = |layout: &Layout, path: &str| layout.queues.contains_key(path);
        let mut changes = Vec::new();
        for path in live.queues.keys().filter(|path| !is_in(next, path)) {
            changes.push(Change::new(format!("queue {path}"), None::<&Config>, format!("remove {path}")));
        }
        for (path, keys) in next.queues.iter().filter(|(path, _)| !is_in(live, path)) {
            let words = format!("add {path} with capacity {}", keys.get(CAPACITY).unwrap_or("0"));
            changes.push(Change::new(format!("queue {path}"), Some(&keys.0), words));
        }
        let has_membership_changed = !changes.is_empty();
        for (path, keys) in next.queues.iter().filter(|(path, _)| is_draining(path)) {
            if live.queues.get(path).is_some_and(|before| before != keys) {
                changes.push(Change::before_removal(
                    format!("queue {path}"),
                    &keys.0,
                    &format!("remove {path}"),
                ));
            }
        }

        for (key, old, new) in differences(&live.config(), &next.config()) {
            let owner = lineage(key).skip(1).find(|path| is_in(live, path) || is_in(next, path));
            let is_told = owner.is_some_and(|path| {
                is_in(live, path) != is_in(next, path)
                    || is_draining(path)
                    || has_membership_changed && key[path.len() + 1..] == *QUEUES
            });
            if !is_told {
                changes.push(Change::new(
                    key.clone(),
                    new,
                    format!("{key}: {} -> {}", shown(old), shown(new)),
                ));
            }
        }
        changes
    }
}

fn shown(value: Option<&String>) -> String {
    let is_plain = |value: &str| !value.contains(|c: char| c.is_whitespace() || c.is_control());
    match value {
        None => "unset".to_owned(),
        Some(value) if value.chars().count() > SHOWN => {
            format!("{:?}...", value.chars().take(SHOWN).collect::<String>())
        }
        Some(value) if is_plain(value) => value.clone(),
        Some(value) => format!("{value:?}"),
    }
}
