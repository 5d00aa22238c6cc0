//! The objects of auto-created queues: what they are called, and how to know one.
//!
//! A name is `<parent>.<slug>-<hash>`. It is stored in clusters, so the recipe must never change.

use std::hash::Hasher;
use std::sync::Arc;

use foldhash::HashMap;
use kube::ResourceExt;
use kube::core::ObjectMeta;

use crate::api::{AUTO_CREATED_LABEL, Kind, Queue, QueueSpec, last_segment, queue_slug};

/// Marks a child that load created, and that therefore expires.
const ON_DEMAND_ANNOTATION: &str = "apportion.dev/on-demand";
const MAX_SLUG: usize = 40;
const MAX_PARENT: usize = 200;

/// An auto-created queue that exists.
#[derive(Clone, Copy)]
pub struct StoredChild<'a> {
    pub object: &'a Arc<Queue>,
    pub parent: &'a str,
    pub queue_name: &'a str,
}

/// By object name.
pub type StoredChildren<'a> = HashMap<&'a str, StoredChild<'a>>;

impl StoredChild<'_> {
    pub fn is_on_demand(&self) -> bool {
        is_on_demand(self.object)
    }

    pub fn is_terminating(&self) -> bool {
        self.object.metadata.deletion_timestamp.is_some()
    }
}

/// Whether load created the queue.
pub fn is_on_demand(queue: &Queue) -> bool {
    queue.annotations().contains_key(ON_DEMAND_ANNOTATION)
}

pub fn object_name(parent: &str, queue_name: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(parent.as_bytes());
    hasher.write_u8(b'/');
    hasher.write(queue_name.as_bytes());
    let hash = hasher.finish();
    let hash = (hash ^ (hash >> 32)) as u32;

    let parent = parent.get(..MAX_PARENT).unwrap_or(parent).trim_end_matches(['.', '-']);
    format!("{parent}.{}-{hash:08x}", queue_slug(queue_name, MAX_SLUG))
}

/// The object to create. The controller adds the owner reference, which needs the parent's UID.
pub fn new_object(name: String, parent: &str, queue_name: &str, is_on_demand: bool) -> Queue {
    let flag = |key: &str| [(key.to_owned(), "true".to_owned())].into();
    let metadata = ObjectMeta {
        name: Some(name),
        labels: Some(flag(AUTO_CREATED_LABEL)),
        annotations: is_on_demand.then(|| flag(ON_DEMAND_ANNOTATION)),
        ..ObjectMeta::default()
    };
    Queue { metadata, spec: spec(parent, queue_name), status: None }
}

pub fn spec(parent: &str, queue_name: &str) -> QueueSpec {
    QueueSpec {
        parent: Some(parent.to_owned()),
        queue_name: Some(queue_name.to_owned()),
        ..QueueSpec::default()
    }
}

/// The parent and queue name that an auto-created object was made for, even if its spec was edited since.
///
/// The label alone is not enough: a declared Queue that began as a copy of a child must never be deleted.
fn identity(queue: &Queue) -> Option<(&str, &str)> {
    if !queue.labels().contains_key(AUTO_CREATED_LABEL) {
        return None;
    }
    let owner = queue.owner_references().first().map(|owner| owner.name.as_str());
    let parents = [queue.spec.parent.as_deref(), owner].into_iter().flatten();
    let names =
        [queue.spec.queue_name.as_deref(), queue.stored_path().map(last_segment)].into_iter().flatten();
    parents
        .flat_map(|parent| names.clone().map(move |name| (parent, name)))
        .find(|(parent, name)| object_name(parent, name) == queue.name())
}

pub fn is_auto_created(queue: &Queue) -> bool {
    identity(queue).is_some()
}

/// Parts the auto-created queues from the declared ones.
pub fn sort_out(queues: &[Arc<Queue>]) -> (StoredChildren<'_>, Vec<&Arc<Queue>>) {
    let mut children = StoredChildren::default();
    let mut declared = Vec::with_capacity(queues.len());
    for object in queues {
        match identity(object) {
            Some((parent, queue_name)) => {
                _ = children.insert(object.name(), StoredChild { object, parent, queue_name })
            }
            None => declared.push(object),
        }
    }
    (children, declared)
}
