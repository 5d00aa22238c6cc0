//! Objects as JSON, which take writes as the API server and Kueue's webhooks would.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::formats::kubernetes::{Action, Write, split_key};
use crate::formats::kueue::{LiveQuota, Refusals, State};

#[derive(Default, Clone)]
pub struct Store {
    objects: BTreeMap<(Kind, String), Value>,
    refusals: Refusals,
}

fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(fields) = patch else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in fields {
        merge(&mut target[key], value);
    }
    target.as_object_mut().unwrap().retain(|_, value| !value.is_null());
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn assert_valid(object: &Value) {
    let spec = &object["spec"];
    let has_parent = !spec["cohortName"].is_null() || !spec["parentName"].is_null();
    let mut names = BTreeSet::new();
    for group in list(&spec["resourceGroups"]) {
        let flavors = list(&group["flavors"]).map(|flavor| &flavor["name"]);
        assert!(
            list(&group["coveredResources"]).chain(flavors).all(|name| names.insert(name.to_string())),
            "{object}"
        );
        for cells in list(&group["flavors"]).map(|flavor| &flavor["resources"]) {
            assert!(list(cells).map(|cell| &cell["name"]).eq(list(&group["coveredResources"])), "{object}");
            for cell in list(cells) {
                let amount = |field: &str| cpu("").amount(&cell[field]);
                assert!(
                    has_parent || amount("borrowingLimit").or(amount("lendingLimit")).is_none(),
                    "{object}"
                );
                assert!(
                    object["kind"] == "Cohort" || amount("lendingLimit") <= amount("nominalQuota"),
                    "{object}"
                );
            }
        }
    }
    let preemption = &spec["preemption"];
    assert!(
        preemption["reclaimWithinCohort"] != "Never"
            || preemption["borrowWithinCohort"]["policy"] != "LowerPriority"
    );
}

impl Store {
    pub fn get(&self, kind: Kind, key: &str) -> &Value {
        self.objects.get(&(kind, key.to_owned())).unwrap_or(&Value::Null)
    }

    pub fn spec(&self, cluster_queue: &str) -> &Value {
        &self.get(Kind::ClusterQueue, cluster_queue)["spec"]
    }

    pub fn edit(&mut self, kind: Kind, key: &str, patch: &str) {
        let (namespace, name) = split_key(key);
        let new = || json!({"kind": kind.to_string(), "metadata": {"name": name, "namespace": namespace}});
        merge(
            self.objects.entry((kind, key.to_owned())).or_insert_with(new),
            &serde_saphyr::from_str(patch).unwrap(),
        );
    }

    /// Somebody else's ClusterQueue, with its flavors unless they exist.
    pub fn add_queue(&mut self, name: &str, fields: &str, quota: &str) {
        let groups = groups(quota);
        for flavor in list(&groups).flat_map(|group| list(&group["flavors"])) {
            self.edit(Kind::ResourceFlavor, flavor["name"].as_str().unwrap(), "{}");
        }
        self.edit(Kind::ClusterQueue, name, &format!("spec: {{resourceGroups: {groups}, {fields}}}"));
    }

    /// Sets the CPUs that a ClusterQueue's work holds.
    pub fn run(&mut self, name: &str, flavor: &str, millicores: u64) {
        let reservation = format!("[{{name: {flavor}, resources: [{{name: cpu, total: {millicores}m}}]}}]");
        let workloads = millicores.min(1);
        self.edit(
            Kind::ClusterQueue,
            name,
            &format!("status: {{reservingWorkloads: {workloads}, flavorsReservation: {reservation}}}"),
        );
    }

    pub fn state(&self) -> State {
        let state = State::from_objects(self.objects.values()).unwrap().with_namespaces(&namespaces());
        State { refusals: self.refusals.clone(), ..state }
    }

    pub fn write(&mut self, Write { kind, key, action }: Write<Kind>) {
        let id = (kind, key);
        match action {
            Action::Create(object) => assert!(self.objects.insert(id.clone(), object).is_none()),
            Action::Patch(patch) => merge(self.objects.get_mut(&id).unwrap(), &patch),
            Action::Delete { .. } => assert!(self.objects.remove(&id).is_some()),
        }
        self.objects.get(&id).into_iter().for_each(assert_valid);
    }

    pub fn preview(&self, plan: &Plan) -> Vec<String> {
        diff(&self.state(), plan.view("east").unwrap()).0.changes.iter().map(ToString::to_string).collect()
    }

    pub fn writes(&self, plan: &Plan) -> Vec<Vec<Write<Kind>>> {
        let (diff, rollout) = diff(&self.state(), plan.view("east").unwrap());
        let waves = rollout.waves().into_iter().map(|wave| wave.writes);
        if diff.remarks.stops_everything() { Vec::new() } else { waves.collect() }
    }

    /// As if Kueue had refused the next write to this object.
    pub fn refuse(&mut self, plan: &Plan, kind: Kind, name: &str) {
        let (_, rollout) = diff(&self.state(), plan.view("east").unwrap());
        let mut writes = rollout.waves().into_iter().flat_map(|wave| wave.writes);
        let write = writes.find(|write| write.kind == kind && write.key == name).unwrap();
        self.refusals.extend(rollout.refusal(&write, "Kueue's words"));
    }

    /// Writes until nothing is left to write.
    pub fn settle(&mut self, plan: &Plan) -> Remarks {
        for _ in 0..20 {
            let waves = self.writes(plan);
            if waves.is_empty() {
                let (diff, _) = diff(&self.state(), plan.view("east").unwrap());
                assert!(diff.changes.is_empty() || diff.remarks.stops_everything(), "{diff:?}");
                return diff.remarks;
            }
            waves.into_iter().flatten().for_each(|write| self.write(write));
        }
        panic!("it does not settle: {:?}", self.writes(plan));
    }

    /// Each object's first cell, as `name<parent nominal+borrowingLimit`. A Cohort's name is in capitals.
    pub fn outline(&self) -> String {
        let line = |live: &LiveQuota| {
            let object = &live.fields;
            let name = if object.kind == Kind::Cohort { live.key.to_uppercase() } else { live.key.clone() };
            let parent = object.parent.as_ref().map(|parent| format!("<{parent}")).unwrap_or_default();
            let cell =
                object.columns().next().map(|column| object.cells[&column].clone()).unwrap_or_default();
            let limit = cell.borrowing_limit.map(|limit| format!("+{}", limit / 1000)).unwrap_or_default();
            let stop = if object.is_stopped() { " stopped" } else { "" };
            format!("{name}{parent} {}{limit}{stop}", cell.nominal / 1000)
        };
        self.state().quota_objects().map(line).collect::<Vec<_>>().join(", ")
    }

    /// A ClusterQueue's groups, without the uncounted flavor's.
    pub fn quota(&self, name: &str) -> Value {
        let groups = list(&self.spec(name)["resourceGroups"]);
        groups.filter(|group| group["flavors"][0]["name"] != "east.uncounted").cloned().collect()
    }
}
