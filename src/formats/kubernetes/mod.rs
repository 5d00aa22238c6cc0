//! Other programs' Kubernetes objects: how they are decoded, and how apportion comes to own and write them.

pub mod conditions;
pub mod merge_patch;
mod owned;
pub mod quantities;

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::core::Object;

pub use owned::{Action, Edits, Live, ObjectChange, ObjectKind, Owned, Owner, Write};

/// By [`key`].
pub type Items<T> = Arc<BTreeMap<String, Arc<T>>>;

/// An object as it is decoded. Fields that `Spec` and `Status` lack are skipped.
pub type Wire<Spec, Status> = Object<Option<Spec>, Status>;

#[derive(Debug, Clone, Default, serde::Deserialize)]
pub struct Unused {}

pub fn key(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

/// The namespace, if there is one, and the name.
pub fn split_key(key: &str) -> (Option<&str>, &str) {
    key.split_once('/').map_or((None, key), |(namespace, name)| (Some(namespace), name))
}
