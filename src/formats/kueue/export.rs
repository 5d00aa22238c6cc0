//! Kueue's objects as manifests: to commit them, or to see with `kubectl diff` what `Enforce` would write.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::ensure;
use serde_json::{Value, json};

use super::state::object_key;
use super::{Kind, Scope, State, diff, local_queues};
use crate::api::abridge;
use crate::engine::{Namespace, SubClusterView};
use crate::formats::Exported;
use crate::formats::kubernetes::{Action, ObjectChange, Owned, Owner};
use crate::manifest::to_document;
use crate::units::Resources;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Each object of the tree as `Enforce` would leave it, in a cluster that has these objects and namespaces.
pub fn export(
    view: SubClusterView<'_>,
    live: &[Value],
    namespaces: &[Arc<Namespace>],
) -> anyhow::Result<Exported> {
    let sub_cluster = view.sub_cluster();
    ensure!(
        !sub_cluster.is_unobserved() && !sub_cluster.capacity.values().all(Resources::is_empty),
        "Kueue's quotas are amounts, and the capacity of SubCluster {:?} is not known; pass --capacity or --facts",
        sub_cluster.name()
    );
    let state = State::from_objects(live)?.with_namespaces(namespaces);
    let (diff, rollout) = diff(&state, view);
    let blockers: Vec<String> = diff.remarks.blockers.iter().map(|blocker| blocker.message.clone()).collect();
    // On a live cluster, what is in the way is only skipped. Without one, it is a mistake in the tree.
    ensure!(
        blockers.is_empty() || !(live.is_empty() || diff.remarks.stops_everything()),
        "{}",
        abridge(&blockers)
    );

    let by_id = |object| ((kind_of(object), object_key(object)), object);
    let mut printer = Printer {
        owner: &rollout.owner,
        live: live.iter().map(by_id).collect(),
        printed: Printed::default(),
    };
    printer.changes(&rollout.wanted.flavors)?;
    printer.changes(&rollout.wanted.quota_objects)?;
    printer.changes(&rollout.wanted.local_queues)?;
    let Printed { text, deletions } = printer.finish()?;

    let advice = diff.remarks.unexpressed.iter().map(|field| format!("Kueue does not enforce {field}"));
    let blockers = blockers.iter().map(|message| message.trim_end_matches('.').to_owned());
    let deletions = deletions
        .into_iter()
        .map(|object| format!("Enforce would delete {object}, which a manifest cannot say"));
    let unserved = unserved(&Scope::new(view, &state), &rollout.wanted.local_queues);
    Ok(Exported { text, unexpressed: advice.chain(blockers).chain(deletions).chain(unserved).collect() })
}

fn kind_of(object: &Value) -> String {
    object["kind"].as_str().unwrap_or_default().to_owned()
}

fn unserved(scope: &Scope<'_>, changes: &[ObjectChange<super::LocalQueue>]) -> Option<String> {
    let planned = changes.iter().flat_map(|change| &change.desired);
    let all = planned.chain(scope.state.local_queues.values().map(|live| &live.fields));
    let served: foldhash::HashSet<&str> = all.map(|queue| queue.cluster_queue.as_str()).collect();
    let leaves = scope.view.tree.nodes.iter().enumerate().filter(|(_, node)| node.is_leaf());
    let unserved: Vec<&str> = leaves
        .filter(|&(id, _)| {
            local_queues::are_created(scope, id) && !served.contains(scope.assignment.name(id))
        })
        .map(|(_, node)| node.path.as_str())
        .collect();
    (!unserved.is_empty()).then(|| {
        let unserved = abridge(&unserved);
        format!("no LocalQueue leads to {unserved}: set namespaceSelector, and pass the Namespaces with -f or --facts")
    })
}

struct Printer<'a> {
    owner: &'a Owner,
    /// By kind and key, the objects that have not come up yet.
    live: BTreeMap<(String, String), &'a Value>,
    printed: Printed,
}

#[derive(Default)]
struct Printed {
    text: String,
    deletions: Vec<String>,
}

impl Printer<'_> {
    fn changes<T: Owned<Kind = Kind>>(&mut self, changes: &[ObjectChange<T>]) -> anyhow::Result<()> {
        for change in changes {
            let Some(write) = change.write(self.owner) else { continue };
            let live = self.live.remove(&(write.kind.to_string(), write.key));
            let object = match (write.action, live) {
                (Action::Create(object), _) => object,
                (Action::Patch(patch), Some(live)) => overlaid(manifest(live), patch),
                _ => {
                    self.printed.deletions.push(format!("{} {}", write.kind, change.key));
                    continue;
                }
            };
            self.printed.text += &to_document(&manifest(&object))?;
        }
        Ok(())
    }

    /// Adds the tree's other objects as they are, so that a tool that prunes does not delete them.
    fn finish(mut self) -> anyhow::Result<Printed> {
        for object in self.live.values().filter(|object| self.owner.has_labelled(object)) {
            self.printed.text += &to_document(&manifest(object))?;
        }
        Ok(self.printed)
    }
}

/// An object without what the API server and Kueue keep in it.
fn manifest(object: &Value) -> Value {
    let mut metadata = object["metadata"].as_object().cloned().unwrap_or_default();
    metadata.retain(|field, _| ["name", "namespace", "labels", "annotations"].contains(&field.as_str()));
    metadata.get_mut("annotations").and_then(Value::as_object_mut).map(|it| it.remove(LAST_APPLIED));
    let spec = object.get("spec").cloned().unwrap_or(json!({}));
    json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata, "spec": spec})
}

/// A merge patch, but for its nulls, which stay: `kubectl apply` removes a field only if it is told to.
fn overlaid(base: Value, patch: Value) -> Value {
    match (base, patch) {
        (Value::Object(mut base), Value::Object(patch)) => {
            for (key, value) in patch {
                let merged = overlaid(base.remove(&key).unwrap_or_default(), value);
                base.insert(key, merged);
            }
            base.into()
        }
        (_, patch) => patch,
    }
}
