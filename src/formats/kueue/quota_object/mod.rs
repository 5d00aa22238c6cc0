//! A Cohort or a ClusterQueue, whole: what apportion sets in it, and what it only keeps.

mod cell;
mod edits;
pub mod preemption;
mod read;
mod record;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use cell::{Cell, Column};
pub use read::Activity;
pub use record::Record;
use serde_json::{Map, Value, json};
use smol_str::SmolStr;

use super::names;
use super::objects::Kind;
use crate::formats::kubernetes::{Edits, Owned};
use crate::units::ResourceName;

#[derive(Debug, Clone, PartialEq, Hash)]
pub struct QuotaObject {
    pub kind: Kind,
    /// The queue's path, by which it is known after it has left the tree.
    pub path: String,
    /// The name of a Cohort.
    pub parent: Option<String>,
    pub groups: Vec<Group>,
    /// One for each resource and flavor of each group.
    pub cells: BTreeMap<Column, Cell>,
    /// The other fields of its spec, as a map.
    pub rest: Arc<Value>,
    pub record: Record,
    /// Its `namespaceSelector` is the one that it was adopted with.
    pub keeps_selector: bool,
    /// The preemption policies to restore, by name.
    pub suspended: BTreeMap<String, String>,
}

/// Work takes all of a group's resources from the first of its flavors that fits. No resource or flavor is in two.
#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct Group {
    pub resources: Vec<ResourceName>,
    pub flavors: Vec<SmolStr>,
}

impl Group {
    /// Whether it has no flavor but that for uncounted resources.
    pub fn is_uncounted(&self) -> bool {
        self.flavors.iter().all(|flavor| names::is_uncounted(flavor))
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        self.flavors
            .iter()
            .flat_map(|flavor| self.resources.iter().map(|resource| Column::new(flavor, resource)))
    }
}

impl QuotaObject {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            path: String::new(),
            parent: None,
            groups: Vec::new(),
            cells: BTreeMap::new(),
            rest: Arc::new(json!({})),
            record: Record::default(),
            keeps_selector: false,
            suspended: BTreeMap::new(),
        }
    }

    /// In the order of `resourceGroups`.
    pub fn columns(&self) -> impl Iterator<Item = Column> {
        self.groups.iter().flat_map(Group::columns)
    }

    pub fn flavors(&self) -> impl Iterator<Item = &SmolStr> {
        self.groups.iter().flat_map(|group| &group.flavors)
    }

    pub fn nominal(&self, column: &Column) -> u64 {
        self.cells.get(column).map_or(0, |cell| cell.nominal)
    }

    /// Kueue refuses limits where there is nobody to borrow from or lend to.
    pub fn under(mut self, parent: Option<String>) -> Self {
        for cell in self.cells.values_mut().filter(|_| parent.is_none()) {
            cell.borrowing_limit = None;
            cell.lending_limit = None;
            cell.sets_lending = false;
        }
        Self { parent, ..self }
    }

    /// Lowers a nominal quota. A ClusterQueue keeps its maximum, by borrowing the difference.
    pub fn cut(&mut self, column: &Column, most: u64) {
        let Some(cell) = self.cells.get_mut(column) else { return };
        let cut = cell.nominal.saturating_sub(most);
        cell.nominal -= cut;
        if self.kind == Kind::ClusterQueue {
            cell.borrowing_limit = cell.borrowing_limit.map(|limit| limit.saturating_add(cut));
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.rest["stopPolicy"].as_str().is_some_and(|policy| policy != "None")
    }

    /// `HoldAndDrain` stays what it is.
    pub fn set_stopped(&mut self, is_stopped: bool) {
        if is_stopped != self.is_stopped() {
            self.set(&["stopPolicy"], if is_stopped { "Hold" } else { "None" }.into());
        }
    }

    /// One of the other fields, or null.
    pub fn field(&self, keys: &[&str]) -> &Value {
        keys.iter().fold(&self.rest, |value, key| &value[key])
    }

    /// Null removes the field, and each map that this leaves empty.
    pub fn set(&mut self, keys: &[&str], value: Value) {
        if *self.field(keys) != value {
            set(Arc::make_mut(&mut self.rest), keys, value);
        }
    }

    fn resource_groups(&self) -> Value {
        let cell =
            |column: Column| Some(self.cells.get(&column)?.json(&column, self.kind == Kind::ClusterQueue));
        let group = |group: &Group| {
            let flavor = |flavor| {
                let cells = group.resources.iter().filter_map(|resource| cell(Column::new(flavor, resource)));
                json!({"name": flavor, "resources": Value::from_iter(cells)})
            };
            json!({"coveredResources": group.resources, "flavors": Value::from_iter(group.flavors.iter().map(flavor))})
        };
        self.groups.iter().map(group).collect()
    }
}

fn set(target: &mut Value, keys: &[&str], value: Value) {
    let Some((&key, deeper)) = keys.split_first() else { return *target = value };
    let mut map = match target.take() {
        Value::Object(map) => map,
        _ => Map::new(),
    };
    let is_removal = value.is_null();
    let inner = map.entry(key).or_insert(Value::Null);
    set(inner, deeper, value);
    if is_removal && (inner.is_null() || inner.as_object().is_some_and(Map::is_empty)) {
        map.remove(key);
    }
    *target = map.into();
}

fn parent_field(kind: Kind) -> &'static str {
    if kind == Kind::Cohort { "parentName" } else { "cohortName" }
}

impl Owned for QuotaObject {
    type Kind = Kind;
    type Status = Activity;

    fn kind(&self) -> Kind {
        self.kind
    }

    fn json(&self) -> Value {
        let mut spec = self.rest.as_object().cloned().unwrap_or_default();
        if let Some(parent) = &self.parent {
            spec.insert(parent_field(self.kind).to_owned(), parent.as_str().into());
        }
        if !self.groups.is_empty() {
            spec.insert("resourceGroups".to_owned(), self.resource_groups());
        }
        json!({"metadata": {"annotations": self.annotations()}, "spec": spec})
    }

    fn changes_from(&self, before: &Self) -> Edits {
        edits::between(before, self)
    }

    fn summary(&self) -> String {
        format!("for {}", self.path)
    }
}
