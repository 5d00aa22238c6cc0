//! Where each setting came from.

use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::api::{self, Kind, State};
use crate::engine::{Node, NodeId, Partition, Tree};
use crate::manifest::Manifests;

#[skip_serializing_none]
#[derive(Clone, PartialEq, Serialize)]
pub struct Setting<'a> {
    /// The Queue object that has the field, or that would have it.
    pub queue: &'a str,
    /// Below `spec`.
    pub field: String,
    pub value: String,
    pub origin: Origin,
    /// The file and line.
    pub location: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Origin {
    Spec,
    Template,
    Inherited,
    Default,
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub tree: &'a Tree,
    pub manifests: &'a Manifests,
}

impl<'a> Settings<'a> {
    /// A field of the queue's spec or, if it was auto-created, of its template.
    pub fn own(self, id: NodeId, field: &str, value: impl ToString, is_set: bool) -> Setting<'a> {
        let node = &self.tree.nodes[id];
        let (queue, field, origin) = match &node.auto {
            Some(auto) => {
                let (template, _) = auto.template.resolve(auto.owner.spec.auto_create.as_deref());
                (auto.owner.name(), format!("autoCreate.{template}.{field}"), Origin::Template)
            }
            None => (node.name(), field.to_owned(), Origin::Spec),
        };
        let location = self.manifests.locate_field(queue, &field).map(|location| location.to_string());
        let origin = if is_set { origin } else { Origin::Default };
        Setting { queue, field, value: value.to_string(), origin, location }
    }

    /// `set_in` gives the field in which a queue sets it, if it does.
    fn inherited(
        self,
        id: NodeId,
        name: &str,
        value: impl ToString,
        set_in: impl Fn(&Node) -> Option<String>,
    ) -> Setting<'a> {
        match self.tree.lineage(id).find_map(|above| Some((above, set_in(&self.tree.nodes[above])?))) {
            Some((above, field)) if above == id => self.own(id, &field, value, true),
            Some((above, field)) => {
                Setting { origin: Origin::Inherited, ..self.own(above, &field, value, true) }
            }
            None => self.own(id, name, value, false),
        }
    }

    pub fn general(self, id: NodeId) -> Vec<Setting<'a>> {
        let node = &self.tree.nodes[id];
        let setting = |name: &str, value: String, is_set: &dyn Fn(&Node) -> bool| {
            self.inherited(id, name, value, |above| is_set(above).then(|| name.to_owned()))
        };
        let choices = node.choices_from.map_or_else(
            || "all".to_owned(),
            |chooser| {
                let choices = self.tree.nodes[chooser].settings().sub_clusters.iter();
                choices.map(|choice| choice.name.as_str()).collect::<Vec<_>>().join(", ")
            },
        );
        // A policy that is not allowed, and Running below a stopped queue, have no effect.
        let holds_state =
            |above: &Node| above.settings().state == Some(node.state) && above.state == node.state;
        let state = if node.state == State::Stopped { "Stopped" } else { "Running" };
        vec![
            setting("schedulingPolicy", node.policy.to_string(), &|above| {
                above.settings().scheduling_policy == Some(above.policy)
            }),
            setting("state", state.to_owned(), &holds_state),
            setting("subClusters", choices, &|above| !above.settings().sub_clusters.is_empty()),
            setting("routingPolicy", format!("{:?}", node.routing_policy), &|above| {
                above.settings().routing_policy.is_some()
            }),
        ]
    }

    pub fn max_am_share(self, id: NodeId, partition: &Partition) -> Setting<'a> {
        self.inherited(id, "maxAMShare", partition.max_am_share[id], |above| {
            let api::Settings { shares, partitions, .. } = above.settings();
            let specific = partitions.get(&partition.name).and_then(|shares| shares.max_am_share);
            let specific = specific.map(|_| format!("partitions.{}.maxAMShare", partition.name));
            specific.or(shares.max_am_share.map(|_| "maxAMShare".to_owned()))
        })
    }
}
