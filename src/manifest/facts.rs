//! What manifests cannot know, taken from the output of `kubectl get aq,asc,ns -o yaml`.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::budget::Budget;
use super::objects::{Sort, each_object, namespace, sort};
use super::{Problem, Problems, Source};
use crate::api::{Kind, Stored, rules};
use crate::engine::{Snapshot, is_auto_created};

/// Facts are not checked against the schemas: they are what a cluster holds, right or wrong.
///
/// `None` is a file without a document. For a cluster without objects, kubectl prints an empty `List`.
pub fn read_facts(source: &Arc<Source>) -> Result<Option<Snapshot>, Vec<Problem>> {
    let mut facts = Snapshot::default();
    let mut problems = Problems::default();
    let has_document =
        each_object(source, &mut Budget::new([source]), &mut problems, |document, problems| {
            let object = &document.value;
            let text = |error: serde_json::Error| error.to_string();
            let added = match sort(object) {
                Ok(Sort::Ours("Queue")) => Stored::deserialize(object)
                    .map(|Stored(queue)| facts.queues.push(Arc::new(queue)))
                    .map_err(text),
                Ok(Sort::Ours(_)) => Stored::deserialize(object)
                    .map(|Stored(other)| facts.sub_clusters.push(Arc::new(other)))
                    .map_err(text),
                Ok(Sort::Namespace) => {
                    namespace(object).map(|namespace| facts.namespaces.extend(namespace.map(Arc::new)))
                }
                Ok(Sort::Foreign) => Ok(()),
                Err((field, message)) => {
                    return problems.push(document.places.error(source, &[field], &message));
                }
            };
            if let Err(message) = added {
                problems.push(Problem::error(source, document.places.span.clone(), message));
            }
        });
    if problems.has_error() { Err(problems.into_report()) } else { Ok(has_document.then_some(facts)) }
}

/// Makes `snapshot` what the cluster of `facts` would hold once the manifests had replaced its declared objects.
///
/// Manifests without any SubCluster leave the cluster's in place. The error is an edit that the API server refuses.
pub fn apply_facts(snapshot: &mut Snapshot, facts: &Snapshot) -> Result<(), String> {
    let parents: HashSet<&str> =
        facts.queues.iter().filter(|queue| queue.spec.parent.is_some()).map(|queue| queue.name()).collect();
    if let Some(root) =
        snapshot.queues.iter().find(|queue| queue.spec.parent.is_none() && parents.contains(queue.name()))
    {
        return Err(format!("Queue {:?}: {}", root.name(), rules::parent_stays().message));
    }
    snapshot.is_proposal = true;
    snapshot.queues.retain(|queue| !is_auto_created(queue));
    add_history(&mut snapshot.queues, &facts.queues, |_, _| {});
    let declared: HashSet<String> = snapshot.queues.iter().map(|queue| queue.name().to_owned()).collect();
    let children =
        facts.queues.iter().filter(|queue| is_auto_created(queue) && !declared.contains(queue.name()));
    snapshot.queues.extend(children.cloned());

    if snapshot.sub_clusters.is_empty() {
        snapshot.sub_clusters.clone_from(&facts.sub_clusters);
    } else {
        add_history(&mut snapshot.sub_clusters, &facts.sub_clusters, |object, stored| {
            if object.spec.load.is_empty() {
                object.spec.load.clone_from(&stored.spec.load);
            }
        });
    }

    let written: HashSet<String> =
        snapshot.namespaces.iter().map(|namespace| namespace.name.clone()).collect();
    snapshot
        .namespaces
        .extend(facts.namespaces.iter().filter(|namespace| !written.contains(&namespace.name)).cloned());
    Ok(())
}

fn add_history<K: Kind>(objects: &mut [Arc<K>], stored: &[Arc<K>], also: impl Fn(&mut K, &K)) {
    let stored: HashMap<&str, &K> = stored.iter().map(|object| (object.name(), &**object)).collect();
    for object in objects {
        let Some(&stored) = stored.get(object.name()) else { continue };
        let object = Arc::make_mut(object);
        also(object, stored);
        let edits = i64::from(object.spec() != stored.spec());
        *object.status_mut() = stored.status().cloned();
        let metadata = object.meta_mut();
        metadata.creation_timestamp.clone_from(&stored.meta().creation_timestamp);
        metadata.generation = stored.meta().generation.map(|generation| generation.saturating_add(edits));
    }
}
