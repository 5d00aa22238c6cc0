//! The shape of `resourceGroups`: which cells an object has, and in which order. Cells are added where the tree
//! needs them, and the rest stays as it is.

use std::collections::BTreeSet;

use smol_str::SmolStr;

use super::Draft;
use crate::formats::kueue::columns::Role;
use crate::formats::kueue::flavors::Choice;
use crate::formats::kueue::quota_object::{Column, Group};
use crate::formats::kueue::{Kind, names};
use crate::units::ResourceName;

impl Draft<'_, '_> {
    /// The error says why an adopted ClusterQueue has no place for a cell.
    pub(super) fn arrange(&mut self) -> Result<(), String> {
        self.drop_stale_rows();
        let mut groups = self.object.groups.clone();
        self.add_needed(&mut groups)?;
        if self.is_own_queue() && self.has_excluded_cell(&groups) {
            groups = self.regrouped().unwrap_or(groups);
        }
        if self.current.is_none() && self.object.kind == Kind::ClusterQueue {
            self.add_closed_rows(&mut groups);
        }
        let view = self.scope.view;
        let order = view.inherited(self.id, |settings| {
            Some(settings.kueue.as_ref()?.flavor_order.clone()).filter(|order| !order.is_empty())
        });
        if let Some(order) = order.filter(|_| self.object.kind == Kind::ClusterQueue) {
            let position = |flavor: &SmolStr| {
                let partition = self.scope.columns.choice(flavor)?.partition;
                order.iter().position(|name| name == partition)
            };
            for group in &mut groups {
                group.flavors.sort_by_key(|flavor| position(flavor).unwrap_or(usize::MAX));
            }
        }
        self.object.groups = groups;
        Ok(())
    }

    /// Takes out what apportion wrote and no longer needs: a flavor that stands for no partition, once it is idle,
    /// and the uncounted flavor's cover of a resource that now counts.
    fn drop_stale_rows(&mut self) {
        let columns = &self.scope.columns;
        let mut groups = std::mem::take(&mut self.object.groups);
        for group in &mut groups {
            if group.is_uncounted() {
                group.resources.retain(|resource| !columns.counted.contains(resource));
                continue;
            }
            let resources = &group.resources;
            group.flavors.retain(|flavor| {
                let mut row = resources.iter().map(|resource| Column::new(flavor, resource));
                columns.choice(flavor).is_some() || row.any(|column| !self.is_expendable(&column))
            });
        }
        groups.retain(|group| !group.flavors.is_empty() && !group.resources.is_empty());
        self.object.groups = groups;
    }

    fn is_expendable(&self, column: &Column) -> bool {
        let is_busy = self.current.is_some_and(|live| live.status.reserved.contains_key(column));
        !is_busy && self.object.cells.get(column).is_none_or(|cell| cell.is_managed)
    }

    fn add_needed(&self, groups: &mut Vec<Group>) -> Result<(), String> {
        let given: BTreeSet<SmolStr> = groups.iter().flat_map(|group| group.flavors.clone()).collect();
        let is_adopted_queue = self.object.kind == Kind::ClusterQueue && self.object.record.is_adopted;
        let is_by_topology = self.is_by_topology(groups);
        for choice in &self.scope.columns.choices {
            let is_new = !given.contains(&choice.name);
            let resources = self.needs(choice, is_new);
            let has = |resource: &ResourceName| {
                groups
                    .iter()
                    .any(|group| group.flavors.contains(&choice.name) && group.resources.contains(resource))
            };
            let Some(missing) = resources.iter().find(|resource| !has(resource)) else { continue };
            if is_new && self.unusable.contains(&choice.name) {
                continue;
            }
            let no_place = format!(
                "has no place in its resource groups for {missing} in ResourceFlavor {}, which the partition {} counts",
                choice.name, choice.partition
            );
            let is_given = |group: &&Group| group.flavors.iter().any(|flavor| given.contains(flavor));
            let touched = groups.iter().filter(|group| touches(group, &choice.name, &resources));
            if is_adopted_queue && touched.filter(is_given).count() > 1 {
                return Err(format!(
                    "{no_place}. Set onlyResources on that partition, or give the queue a maxCapacity of 0% there"
                ));
            }
            if is_adopted_queue && is_new && is_by_topology && choice.extras.topology_name.is_none() {
                return Err(format!(
                    "schedules all work by topology, and would stop doing so with ResourceFlavor {}, which has none. \
                     Set resourceFlavor on the partition {}, or give the queue a maxCapacity of 0% there",
                    choice.name, choice.partition
                ));
            }
            self.insert(groups, &choice.name, &resources);
            let row = groups.iter().filter(|group| group.flavors.contains(&choice.name));
            let mut row =
                row.flat_map(|group| &group.resources).map(|resource| Column::new(&choice.name, resource));
            if is_adopted_queue && is_new && row.any(|column| self.is_excluded(&column)) {
                return Err(format!(
                    "{no_place}, as the group also covers what that partition leaves out. Change its onlyResources, \
                     or give the queue a maxCapacity of 0% there"
                ));
            }
        }
        Ok(())
    }

    /// The resources that the object must have in a flavor.
    fn needs(&self, choice: &Choice<'_>, is_new: bool) -> Vec<ResourceName> {
        let row = || self.scope.columns.row(&choice.name);
        let needed: Vec<_> = row().filter(|(column, role)| self.needs_cell(column, *role)).collect();
        // Every Pod counts as one of `pods`, so a flavor with nothing else would admit none that asks for anything.
        let is_useless = self.object.kind == Kind::ClusterQueue
            && needed.iter().all(|(column, _)| column.resource.as_str() == "pods");
        if is_useless {
            return Vec::new();
        }
        if is_new && self.is_own_queue() {
            return self.whole_row(choice);
        }
        let unlimited = row().filter(|(_, role)| matches!(role, Role::Unlimited) && self.is_own_queue());
        needed.into_iter().chain(unlimited).map(|(column, _)| column.resource).collect()
    }

    fn whole_row(&self, choice: &Choice<'_>) -> Vec<ResourceName> {
        let row = self.scope.columns.row(&choice.name);
        row.filter(|(_, role)| matches!(role, Role::Counted(..) | Role::Unlimited))
            .map(|(it, _)| it.resource)
            .collect()
    }

    /// Joins the groups that have the flavor or one of the resources, and puts what is missing there.
    pub(super) fn insert(&self, groups: &mut Vec<Group>, flavor: &SmolStr, resources: &[ResourceName]) {
        let is_touched = |group: &Group| touches(group, flavor, resources);
        let place = groups
            .iter()
            .position(is_touched)
            .or(groups.iter().position(Group::is_uncounted))
            .unwrap_or(groups.len());
        let mut joined = Group::default();
        for group in groups.extract_if(.., |group| is_touched(group)) {
            joined.resources.extend(group.resources);
            joined.flavors.extend(group.flavors);
        }
        let missing: Vec<_> =
            resources.iter().filter(|name| !joined.resources.contains(name)).cloned().collect();
        joined.resources.extend(missing);
        if !joined.flavors.contains(flavor) {
            let choice = |flavor: &SmolStr| self.scope.columns.choice(flavor);
            // In an adopted object, work that names no partition must go on finding the flavors that it had first.
            let goes_last = self.object.record.is_adopted && choice(flavor).is_none_or(Choice::is_open);
            let rank = |flavor: &SmolStr| choice(flavor).map_or(u8::MAX, Choice::rank);
            let later = joined.flavors.iter().position(|other| !goes_last && rank(other) > rank(flavor));
            joined.flavors.insert(later.unwrap_or(joined.flavors.len()), flavor.clone());
        }
        groups.insert(place, joined);
    }

    /// A new ClusterQueue also lists the partitions in which its max is 0, where that changes nothing for the others.
    fn add_closed_rows(&self, groups: &mut Vec<Group>) {
        let is_by_topology = self.is_by_topology(groups);
        for choice in &self.scope.columns.choices {
            let resources = self.whole_row(choice);
            let is_unfit = resources.is_empty()
                || self.unusable.contains(&choice.name)
                || (is_by_topology && choice.extras.topology_name.is_none())
                || groups.iter().any(|group| group.flavors.contains(&choice.name))
                || groups.iter().filter(|group| touches(group, &choice.name, &resources)).count() > 1;
            if is_unfit {
                continue;
            }
            let mut wider = groups.clone();
            self.insert(&mut wider, &choice.name, &resources);
            if !self.has_excluded_cell(&wider) {
                *groups = wider;
            }
        }
    }

    /// The groups of a new object, if they part what `onlyResources` parts and lose nothing that must stay.
    fn regrouped(&self) -> Option<Vec<Group>> {
        let mut groups = Vec::new();
        self.add_needed(&mut groups).ok()?;
        groups.extend(self.object.groups.iter().filter(|group| group.is_uncounted()).cloned());
        let kept: BTreeSet<Column> = groups.iter().flat_map(Group::columns).collect();
        let loses_nothing =
            self.object.columns().all(|column| kept.contains(&column) || self.is_expendable(&column));
        (loses_nothing && !self.has_excluded_cell(&groups)).then_some(groups)
    }

    fn is_excluded(&self, column: &Column) -> bool {
        matches!(self.scope.columns.role(column), Role::Excluded)
    }

    pub(super) fn has_excluded_cell(&self, groups: &[Group]) -> bool {
        groups.iter().flat_map(Group::columns).any(|column| self.is_excluded(&column))
    }

    /// Kueue schedules every job by topology where all of a ClusterQueue's flavors have one.
    pub(super) fn is_by_topology(&self, groups: &[Group]) -> bool {
        let flavors = groups.iter().flat_map(|group| &group.flavors);
        let mut flavors = flavors.filter(|flavor| !names::is_uncounted(flavor)).peekable();
        let has_topology = |flavor: &SmolStr| {
            self.scope
                .state
                .flavors
                .get(flavor.as_str())
                .is_some_and(|live| live.status.topology_name.is_some())
        };
        flavors.peek().is_some() && flavors.all(has_topology)
    }
}

fn touches(group: &Group, flavor: &SmolStr, resources: &[ResourceName]) -> bool {
    group.flavors.contains(flavor) || group.resources.iter().any(|resource| resources.contains(resource))
}
