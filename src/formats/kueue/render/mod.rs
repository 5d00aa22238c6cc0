//! The Cohort or ClusterQueue that one queue asks for. It starts from the object that exists, so that all that the
//! tree does not decide stays as it is.

mod cells;
mod fields;
mod groups;
mod uncounted;

use std::collections::BTreeSet;

pub use fields::QUEUE_FIELDS;
use foldhash::HashSet;
use smol_str::SmolStr;

use super::assignment::Part;
use super::quota_object::{Cell, Column};
use super::{Kind, QuotaObject, Scope};
use crate::engine::{NodeId, Scheduler, SubClusterView};
use crate::formats::Remarks;
use crate::formats::kubernetes::Live;
use crate::formats::kubernetes::advisory_fields;
use crate::units::ResourceName;

/// One object, while it is made to follow its queue.
pub struct Draft<'s, 'a> {
    scope: &'s Scope<'a>,
    id: NodeId,
    part: Part,
    name: &'s str,
    current: Option<&'a Live<QuotaObject>>,
    object: QuotaObject,
    /// The flavors that no object may start to list.
    unusable: &'s HashSet<SmolStr>,
    /// The cells that the ClusterQueues below have.
    listed_below: &'s BTreeSet<Column>,
}

impl<'s, 'a> Draft<'s, 'a> {
    pub fn new(
        scope: &'s Scope<'a>,
        id: NodeId,
        part: Part,
        unusable: &'s HashSet<SmolStr>,
        listed_below: &'s BTreeSet<Column>,
    ) -> Self {
        let node = &scope.view.tree.nodes[id];
        let kind = part.kind();
        let name = scope.assignment.name_of(id, part);
        let current = scope.state.quota_object(kind, name).map(AsRef::as_ref);
        let mut object = current.map_or_else(|| QuotaObject::new(kind), |live| live.fields.resumed());
        // The first release, which kept no record, wrote a borrowing limit into every cell.
        for cell in object.cells.values_mut().filter(|cell| cell.is_managed && object.record.queue.is_empty())
        {
            cell.borrowing_limit = None;
        }
        object.path.clone_from(&node.path);
        object.parent = scope.assignment.parent(id, part).map(str::to_owned);
        object.record.is_leftover = false;
        object.record.is_for_drivers = part == Part::Drivers;
        node.name().clone_into(&mut object.record.queue);
        object.record.namespace.clone_from(&node.namespace);
        Self { scope, id, part, name, current, object, unusable, listed_below }
    }

    /// The error says why the object must be left alone, and which field to set.
    pub fn finish(mut self, remarks: &mut Remarks) -> Result<QuotaObject, String> {
        let kind = self.object.kind;
        let name = self.name;
        let left_alone = |cause: String| format!("{kind} {name} is left alone: it {cause}.");
        self.check_foreign_cells().map_err(left_alone)?;
        self.pass_spec_on();
        self.arrange().map_err(left_alone)?;
        self.keep_uncounted_apart();
        if kind == Kind::ClusterQueue {
            self.set_admission();
        }
        if self.is_own_queue() {
            self.cover_uncounted();
            if self.has_excluded_cell(&self.object.groups) {
                remarks.unexpressed.push(format!(
                    "onlyResources in ClusterQueue {name}, where one resource group covers both what it names and \
                     what it leaves out"
                ));
            }
        }
        self.fill_cells();
        let limits_pods =
            |(column, cell): (&Column, &Cell)| column.resource == ResourceName::PODS && cell.is_managed;
        if self.most_pods().is_some() && !self.object.cells.iter().any(limits_pods) {
            remarks.unexpressed.push(format!("maxRunningApplications in the adopted ClusterQueue {name}"));
        }
        let parent = self.object.parent.clone();
        Ok(self.object.under(parent))
    }

    /// For a ClusterQueue of drivers, how many may run.
    fn most_pods(&self) -> Option<u64> {
        self.scope.view.tree.most_drivers(self.id).filter(|_| self.part == Part::Drivers)
    }

    /// Whether it is a ClusterQueue that apportion created.
    fn is_own_queue(&self) -> bool {
        self.object.kind == Kind::ClusterQueue && !self.object.record.is_adopted
    }
}

/// What the tree sets and Kueue cannot enforce.
pub fn unexpressed(view: SubClusterView<'_>) -> Vec<String> {
    let parents = view.tree.nodes.iter().filter(|node| !node.is_leaf());
    let passed: BTreeSet<&String> = parents
        .filter_map(|node| node.settings().kueue.as_ref())
        .flat_map(|kueue| kueue.spec.keys())
        .collect();
    let misplaced = passed.into_iter().filter(|field| QUEUE_FIELDS.contains(&field.as_str()));
    let misplaced = misplaced.map(|field| format!("kueue.spec.{field} on a queue with children"));
    advisory_fields(view, Scheduler::Kueue).chain(misplaced).collect()
}
