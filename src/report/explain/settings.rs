//! Where each setting came from.

use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::api::{Kind, Override};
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
    /// The name of the active override that has the field.
    #[serde(rename = "override")]
    pub in_override: Option<&'a str>,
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

/// A field of a queue's settings, or of the override at a position in them.
pub struct Field {
    pub source: Option<usize>,
    pub path: String,
}

impl Field {
    fn of_spec(path: &str) -> Self {
        Self { source: None, path: path.to_owned() }
    }

    /// In the first active override that sets it, or else in the spec.
    fn in_force(node: &Node, path: &str, sets_it: impl Fn(&Override) -> bool) -> Self {
        let source = node.settings().overrides.iter().position(|it| it.phase.is_active() && sets_it(it));
        Self { source, path: path.to_owned() }
    }
}

impl<'a> Settings<'a> {
    /// A field of the queue's spec or, if it was auto-created, of its template.
    pub fn own(self, id: NodeId, field: &Field, value: impl ToString, is_set: bool) -> Setting<'a> {
        let node = &self.tree.nodes[id];
        let (queue, template, origin) = match &node.auto {
            Some(auto) => {
                let (template, _) = auto.template.resolve(auto.owner.spec.auto_create.as_deref());
                (auto.owner.name(), format!("autoCreate.{template}."), Origin::Template)
            }
            None => (node.name(), String::new(), Origin::Spec),
        };
        let item = field.source.map(|position| format!("overrides.{position}.")).unwrap_or_default();
        let location = self.manifests.locate_field(queue, &format!("{template}{item}{}", field.path));
        Setting {
            queue,
            field: template + &node.settings().field_in(field.source, &field.path),
            value: value.to_string(),
            origin: if is_set { origin } else { Origin::Default },
            in_override: field.source.map(|position| node.settings().overrides[position].name.as_str()),
            location: location.map(|location| location.to_string()),
        }
    }

    /// `set_in` gives the field in which a queue sets it, if it does.
    fn inherited(
        self,
        id: NodeId,
        name: &str,
        value: impl ToString,
        set_in: impl Fn(&Node) -> Option<Field>,
    ) -> Setting<'a> {
        match self.tree.lineage(id).find_map(|above| Some((above, set_in(&self.tree.nodes[above])?))) {
            Some((above, field)) if above == id => self.own(id, &field, value, true),
            Some((above, field)) => {
                Setting { origin: Origin::Inherited, ..self.own(above, &field, value, true) }
            }
            None => self.own(id, &Field::of_spec(name), value, false),
        }
    }

    pub fn general(self, id: NodeId) -> Vec<Setting<'a>> {
        let node = &self.tree.nodes[id];
        let setting = |name: &str, value: String, is_set: &dyn Fn(&Node) -> bool| {
            self.inherited(id, name, value, |above| is_set(above).then(|| Field::of_spec(name)))
        };
        let choices = node.choices_from.map_or_else(
            || "all".to_owned(),
            |chooser| {
                let choices = self.tree.nodes[chooser].settings().sub_clusters.iter();
                choices.map(|choice| choice.name.as_str()).collect::<Vec<_>>().join(", ")
            },
        );
        // A policy that is not allowed has no effect.
        let mut settings = vec![
            setting("schedulingPolicy", node.policy.to_string(), &|above| {
                above.settings().scheduling_policy == Some(above.policy)
            }),
            self.state(id),
            setting("subClusters", choices, &|above| !above.settings().sub_clusters.is_empty()),
            setting("routingPolicy", format!("{:?}", node.routing_policy), &|above| {
                above.settings().routing_policy.is_some()
            }),
        ];
        settings.extend(self.of_drivers(id));
        settings
    }

    /// Beside `maxAMShare`, these limit a leaf's application masters or Spark drivers.
    fn of_drivers(self, id: NodeId) -> Vec<Setting<'a>> {
        let sets_count =
            |it: &Override| it.limits.is_some_and(|limits| limits.max_running_applications.is_some());
        let count = Field::in_force(&self.tree.nodes[id], "limits.maxRunningApplications", sets_count);
        let mut settings =
            Vec::from_iter(self.tree.most_drivers(id).map(|most| self.own(id, &count, most, true)));
        for (resource, amount) in self.tree.driver_minimum(id).unwrap_or_default().iter() {
            let path = format!("kueue.drivers.minCapacity.{resource}");
            settings.push(self.inherited(id, &path, resource.unit().quantity(amount), |above| {
                let drivers = above.settings().kueue.as_ref()?.drivers.as_ref()?;
                drivers.min_capacity.names().any(|name| name == resource).then(|| Field::of_spec(&path))
            }));
        }
        settings
    }

    pub fn state(self, id: NodeId) -> Setting<'a> {
        let state = self.tree.nodes[id].state;
        self.inherited(id, "state", format!("{state:?}"), |above| {
            // Running below a stopped queue has no effect.
            let holds = above.settings().state == Some(state) && above.state == state;
            holds.then(|| Field::in_force(above, "state", |it| it.state.is_some()))
        })
    }

    pub fn max_am_share(self, id: NodeId, partition: &Partition) -> Setting<'a> {
        self.inherited(id, "maxAMShare", partition.max_am_share[id], |above| {
            above.settings().layers().find_map(|layer| {
                let specific = layer.partitions.get(&partition.name).and_then(|shares| shares.max_am_share);
                let specific = specific.map(|_| format!("partitions.{}.maxAMShare", partition.name));
                let path = specific.or(layer.shares.max_am_share.map(|_| "maxAMShare".to_owned()))?;
                Some(Field { source: layer.source, path })
            })
        })
    }
}
