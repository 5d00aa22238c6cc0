//! A configuration sorted by queue, so that whole queues can be kept, dropped or moved between two.

use std::collections::BTreeMap;

use crate::formats::yarn::capacity::{AUTO_CREATE_V1, AUTO_CREATE_V2, CAPACITY, Config, QUEUES, STATE, list};

pub const ROOT: &str = "root";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layout {
    pub globals: Config,
    /// Every listed queue by path, and so before its children, with its keys less that path.
    pub queues: BTreeMap<String, Keys>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Keys(pub Config);

impl Layout {
    pub fn new(config: &Config) -> Self {
        let mut layout = Self::default();
        let mut open = vec![ROOT.to_owned()];
        while let Some(path) = open.pop() {
            let names = config.get(&format!("{path}.{QUEUES}")).into_iter().flat_map(|names| list(names));
            let children: Vec<String> = names.map(|name| format!("{path}.{name}")).collect();
            if layout.queues.insert(path, Keys::default()).is_none() {
                open.extend(children);
            }
        }
        for (key, value) in config.iter().filter(|(_, value)| !value.is_empty()) {
            let owner = ancestors(key).find(|path| layout.queues.contains_key(*path));
            match owner.and_then(|path| Some((layout.queues.get_mut(path)?, &key[path.len() + 1..]))) {
                Some((keys, own)) => keys.set(own, value),
                None => _ = layout.globals.insert(key.clone(), value.clone()),
            }
        }
        layout
    }

    pub fn config(&self) -> Config {
        let of_queues = self.queues.iter().flat_map(|(path, keys)| {
            keys.0.iter().map(move |(key, value)| (format!("{path}.{key}"), value.clone()))
        });
        self.globals.clone().into_iter().chain(of_queues).collect()
    }

    pub fn get(&self, path: &str, key: &str) -> Option<&str> {
        self.queues.get(path)?.get(key)
    }

    /// The value that a queue has, or inherits.
    pub fn inherited(&self, path: &str, key: &str) -> Option<&str> {
        lineage(path).find_map(|path| self.get(path, key))
    }

    pub fn is_stopped(&self, path: &str) -> bool {
        lineage(path).any(|path| self.queues.get(path).is_some_and(|keys| keys.says(STATE, "STOPPED")))
    }

    pub fn drop_below(&mut self, path: &str) {
        let paths: Vec<String> = below(&self.queues, path).map(|(path, _)| path.clone()).collect();
        paths.iter().for_each(|path| _ = self.queues.remove(path));
    }
}

impl Keys {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.0.insert(key.to_owned(), value.to_owned());
    }

    pub fn says(&self, key: &str, word: &str) -> bool {
        self.get(key).is_some_and(|value| value.trim().eq_ignore_ascii_case(word))
    }

    pub fn children(&self) -> impl Iterator<Item = &str> {
        list(self.get(QUEUES).unwrap_or_default())
    }

    pub fn creates_children(&self) -> bool {
        self.says(AUTO_CREATE_V2, "true") || self.says(AUTO_CREATE_V1, "true")
    }

    pub fn is_leaf(&self) -> bool {
        self.children().next().is_none() && !self.creates_children()
    }

    pub fn is_absolute(&self) -> bool {
        self.get(CAPACITY).is_some_and(|capacity| capacity.trim().starts_with('['))
    }

    /// Replaces the keys that pass the test with those of `other`.
    pub fn take_from(&mut self, other: &Self, is_taken: impl Fn(&str) -> bool) {
        self.0.retain(|key, _| !is_taken(key));
        self.0.extend(other.0.clone().into_iter().filter(|(key, _)| is_taken(key)));
    }
}

pub fn parent(path: &str) -> Option<&str> {
    ancestors(path).next()
}

/// The nearest first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('.').map(|(dot, _)| &path[..dot])
}

pub fn lineage(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(ancestors(path))
}

/// A queue's descendants. `/` follows `.`, so `root.a-b` is not taken for one of `root.a`.
pub fn below<'a, T>(
    by_path: &'a BTreeMap<String, T>,
    path: &str,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    by_path.range(format!("{path}.")..format!("{path}/"))
}
