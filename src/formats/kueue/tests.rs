//! Diffs and rollouts against a store of JSON objects. `tests/kueue` has the real manager.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Flavor, Kind, LocalQueue, QuotaObject, State, diff};
use crate::engine::{self, Namespace, Plan, Snapshot};
use crate::formats::Remarks;
use crate::formats::kubernetes::{Action, Owned, Write, split_key};

/// Queues as `name: spec`, one a line, below a root and on a SubCluster `east`.
fn plan(sub_cluster: &str, queues: &str) -> Plan {
    fn object<K: serde::de::DeserializeOwned>(name: &str, spec: &str) -> Arc<K> {
        serde_saphyr::from_str(&format!("{{metadata: {{name: {name}}}, spec: {{{spec}}}}}")).unwrap()
    }
    let mut specs = BTreeMap::from([("root", "")]);
    specs.extend(queues.lines().filter_map(|line| line.trim().split_once(':')));
    engine::plan(&Snapshot {
        queues: specs.into_iter().map(|(name, spec)| object(name, spec)).collect(),
        sub_clusters: vec![object("east", &format!("root: root, {sub_cluster}"))],
        ..Snapshot::default()
    })
}

const TWENTY: &str = "capacity: {cpu: 20}";

#[derive(Default)]
struct Store(BTreeMap<(Kind, String), Value>, super::Refusals);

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

impl Store {
    fn get(&self, kind: Kind, key: &str) -> &Value {
        self.0.get(&(kind, key.to_owned())).unwrap_or(&Value::Null)
    }

    fn edit(&mut self, kind: Kind, key: &str, patch: &str) {
        let (namespace, name) = split_key(key);
        let new = || json!({"metadata": {"name": name, "namespace": namespace}});
        merge(
            self.0.entry((kind, key.to_owned())).or_insert_with(new),
            &serde_saphyr::from_str(patch).unwrap(),
        );
    }

    fn state(&self) -> State {
        fn items<W: serde::de::DeserializeOwned, T>(
            store: &Store,
            kind: Kind,
            read: impl Fn(W) -> Option<T>,
        ) -> super::Items<T> {
            let objects = store.0.iter().filter(|((other, _), _)| *other == kind);
            Arc::new(
                objects
                    .map(|((_, key), object)| {
                        (key.clone(), Arc::new(read(W::deserialize(object).unwrap()).unwrap()))
                    })
                    .collect(),
            )
        }
        let namespace = |name: &str| Namespace {
            name: name.to_owned(),
            labels: [("team".to_owned(), name.to_owned())].into(),
        };
        State {
            flavors: items(self, Kind::ResourceFlavor, Flavor::read),
            cohorts: items(self, Kind::Cohort, |object| QuotaObject::read(Kind::Cohort, object)),
            cluster_queues: items(self, Kind::ClusterQueue, |object| {
                QuotaObject::read(Kind::ClusterQueue, object)
            }),
            local_queues: items(self, Kind::LocalQueue, LocalQueue::read),
            waiting: items(self, Kind::Workload, super::Waiting::read),
            refusals: self.1.clone(),
            namespaces: Arc::new(
                ["one", "two"].map(|name| (name.to_owned(), Arc::new(namespace(name)))).into(),
            ),
        }
    }

    fn write(&mut self, Write { kind, key, action }: Write<Kind>) {
        match action {
            Action::Create(object) => assert!(self.0.insert((kind, key), object).is_none()),
            Action::Patch(patch) => merge(self.0.get_mut(&(kind, key)).unwrap(), &patch),
            Action::Delete { .. } => assert!(self.0.remove(&(kind, key)).is_some()),
        }
    }

    fn writes(&self, plan: &Plan) -> Vec<Vec<Write<Kind>>> {
        let (diff, rollout) = diff(&self.state(), plan.view("east").unwrap());
        let waves = rollout.waves().into_iter().map(|wave| wave.writes);
        if diff.remarks.stops_everything() { Vec::new() } else { waves.collect() }
    }

    /// As if Kueue had refused the next write to this ClusterQueue.
    fn refuse(&mut self, plan: &Plan, name: &str) {
        let (_, rollout) = diff(&self.state(), plan.view("east").unwrap());
        self.1.insert(name.to_owned(), rollout.refusal(name, "Kueue's words").unwrap());
    }

    /// Writes until nothing is left to write.
    fn settle(&mut self, plan: &Plan) -> Remarks {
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

    /// Each object's first resource, as `name<parent nominal+borrowingLimit`. A Cohort's name is in capitals.
    fn outline(&self) -> String {
        let line = |live: &super::LiveQuota| {
            let name =
                if live.fields.kind() == Kind::Cohort { live.key.to_uppercase() } else { live.key.clone() };
            let parent = live.fields.parent.as_ref().map(|parent| format!("<{parent}")).unwrap_or_default();
            let quota = live.fields.quotas.first();
            let limit = quota
                .and_then(|quota| quota.borrowing_limit)
                .map(|limit| format!("+{}", limit / 1000))
                .unwrap_or_default();
            let stop = if live.fields.is_stopped() { " stopped" } else { "" };
            format!("{name}{parent} {}{limit}{stop}", quota.map_or(0, |quota| quota.nominal / 1000))
        };
        self.state().quota_objects().map(line).collect::<Vec<_>>().join(", ")
    }
}

fn blocker(remarks: Remarks) -> String {
    remarks.blockers.into_iter().map(|blocker| blocker.message).collect()
}

#[test]
fn a_tree_becomes_cohorts_and_cluster_queues() {
    let mut store = Store::default();
    let queues = "a: parent: root, capacity: 50%, maxCapacity: 60%
                  a1: parent: a, capacity: 40%, maxCapacity: 50%
                  b: parent: root, capacity: 40%, state: Stopped";
    store.settle(&plan(TWENTY, queues));
    assert_eq!(store.outline(), "A<root 6+2, ROOT 2, a1<a 4+2, b<root 8+12 stopped");

    let mut alone = Store::default();
    alone.settle(&plan(TWENTY, ""));
    assert_eq!(alone.outline(), "ROOT 0, root<root 20+0");
}

fn random_plan(random: &mut fastrand::Rng) -> Plan {
    let mut queues =
        format!("root: kueue: {{name: {}}}\n", ["root", "root", "root", "top"][random.usize(..4)]);
    let mut names = ["a", "b", "c", "d", "e", "f"];
    random.shuffle(&mut names);
    let count = random.usize(..=names.len());
    for (index, name) in names[..count].iter().enumerate() {
        let parent = names[..index].get(random.usize(..=index)).unwrap_or(&"root");
        let capacity =
            if random.bool() { format!("{}w", random.u8(..4)) } else { format!("{}%", random.u8(..70)) };
        queues += &format!(
            "{name}: parent: {parent}, capacity: {capacity}, maxCapacity: {}%, namespaceSelector: {{}}\n",
            random.u8(20..=100)
        );
    }
    plan(&format!("capacity: {{cpu: {}}}, prune: {}", random.u8(10..30), random.bool()), &queues)
}

/// The nominal millicores in all, and the roots to which ClusterQueues lead.
fn total_and_roots(state: &State) -> (u64, BTreeSet<String>) {
    let quotas = state.quota_objects().flat_map(|live| &live.fields.quotas);
    let root = |live: &Arc<super::Live<QuotaObject>>| {
        let parent =
            |name: &String| state.cohorts.get(name).expect("a parent is missing").fields.parent.clone();
        let lineage: Vec<String> =
            std::iter::successors(live.fields.parent.clone(), parent).take(20).collect();
        // A loop is known by its first name.
        let end = if lineage.len() < 20 { lineage.last() } else { lineage[10..].iter().min() };
        end.unwrap().clone()
    };
    (
        quotas.filter(|quota| quota.resource.as_str() == "cpu").map(|quota| quota.nominal).sum(),
        state.cluster_queues.values().map(root).collect(),
    )
}

#[test]
fn no_write_lets_kueue_admit_more_than_the_cluster_has() {
    for seed in 0..30 {
        let (mut random, mut store) = (fastrand::Rng::with_seed(seed), Store::default());
        for _ in 0..6 {
            let plan = random_plan(&mut random);
            let capacity = plan.trees[0].partitions[0].capacity[0];
            let mut waves = store.writes(&plan);
            waves.iter_mut().for_each(|wave| random.shuffle(wave));
            // The controller may die after any write, and meet another tree when it is back.
            let most = if random.bool() { random.usize(..12) } else { usize::MAX };
            let mut before = total_and_roots(&store.state()).0;
            for write in waves.into_iter().flatten().take(most) {
                store.write(write);
                let (total, roots) = total_and_roots(&store.state());
                assert!(
                    total <= before.max(capacity) && roots.len() <= 1,
                    "seed {seed}: {}",
                    store.outline()
                );
                before = total;
            }
            if most == usize::MAX && plan.trees[0].held.is_empty() {
                assert_eq!(blocker(store.settle(&plan)), "", "seed {seed}");
                assert_eq!(total_and_roots(&store.state()).0, capacity, "seed {seed}: {}", store.outline());
            }
        }
    }
}

const PAIR: &str = "a: parent: root, namespaceSelector: {matchLabels: {team: one}}\nb: parent: root";
const BUSY: &str = "status: {reservingWorkloads: 1}";

#[test]
fn a_queue_that_left_keeps_running_until_it_is_pruned() {
    let (mut store, pruning) = (Store::default(), "capacity: {cpu: 20}, prune: true");
    store.settle(&plan(TWENTY, PAIR));
    store.edit(Kind::ClusterQueue, "a", BUSY);
    let leftovers = store.settle(&plan(TWENTY, "b: parent: root")).leftovers;
    assert_eq!(Vec::from_iter(leftovers.iter().map(ToString::to_string)), ["root.a (ClusterQueue a)"]);
    assert_eq!(store.outline(), "ROOT 0, a<root 0+20, b<root 20+0");

    assert_eq!(store.settle(&plan(pruning, "b: parent: root")).waiting, ["ClusterQueue a is draining"]);
    assert_eq!(store.outline(), "ROOT 0, a<root 0+20 stopped, b<root 20+0");
    store.settle(&plan(pruning, PAIR));
    assert_eq!(store.outline(), "ROOT 0, a<root 10+10, b<root 10+10", "coming back cancels the drain");

    store.edit(Kind::ClusterQueue, "a", "status: null");
    store.settle(&plan(pruning, "b: parent: root"));
    assert_eq!(store.outline(), "ROOT 0, b<root 20+0");
    assert!(store.state().local_queues.is_empty());
}

#[test]
fn a_held_family_stands_still_and_others_grow_only_by_what_it_leaves() {
    let mut store = Store::default();
    store.settle(&plan(TWENTY, PAIR));
    let broken = "a: parent: root, capacity: 20%\nb: parent: root\nx: parent: a, capacity: 70%\ny: parent: a, capacity: 70%";
    assert_eq!(store.settle(&plan(TWENTY, broken)).waiting, ["root.b lacks quota that others still hold"]);
    assert_eq!(store.outline(), "ROOT 0, a<root 10+10, b<root 10+10");
    assert_eq!(store.state().local_queues.len(), 1);
}

#[test]
fn quota_that_cannot_be_written_is_not_handed_on() {
    let mut store = Store::default();
    store.settle(&plan(TWENTY, PAIR));
    store.edit(Kind::ClusterQueue, "a", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
    store.settle(&plan(TWENTY, "b: parent: root"));
    assert_eq!(store.outline(), "ROOT 0, a<root 10+10, b<root 10+10");

    store.edit(Kind::ClusterQueue, "a", "metadata: {deletionTimestamp: null, labels: null}");
    assert!(
        blocker(store.settle(&plan(TWENTY, "b: parent: root")))
            .contains("ClusterQueue a is a member of Cohort root")
    );
    assert_eq!(store.outline(), "ROOT 0, a<root 10+10, b<root 10+10");
}

fn with_legacy_queue() -> Store {
    let mut store = Store::default();
    store.edit(Kind::ResourceFlavor, "plain", "{}");
    store.edit(
        Kind::ClusterQueue,
        "legacy",
        "{spec: {namespaceSelector: {}, queueingStrategy: StrictFIFO, resourceGroups: [{flavors: [{name: plain, resources: \
         [{name: cpu, nominalQuota: 15, lendingLimit: 1}]}]}]}, status: {flavorsReservation: [{name: plain, resources: [{name: cpu, total: 3}]}]}}",
    );
    store
}

const LEGACY: &str = "a: parent: root, kueue: {name: legacy}\nb: parent: root";

#[test]
fn adoption_keeps_the_flavor_the_selector_and_other_fields() {
    let mut store = with_legacy_queue();
    assert!(blocker(store.settle(&plan(TWENTY, LEGACY))).contains("Set spec.adopt"));
    assert_eq!(store.outline(), "ROOT 0, b<root 5+15, legacy 15");

    assert_eq!(blocker(store.settle(&plan("capacity: {cpu: 20}, adopt: true", LEGACY))), "");
    assert_eq!(store.outline(), "ROOT 0, b<root 10+10, legacy<root 10+10");
    let spec = &store.get(Kind::ClusterQueue, "legacy")["spec"];
    assert_eq!((&spec["namespaceSelector"], &spec["queueingStrategy"]), (&json!({}), &json!("StrictFIFO")));
    let quota = json!({"name": "plain", "resources": [{"name": "cpu", "nominalQuota": "10", "borrowingLimit": "10"}]});
    assert_eq!(spec["resourceGroups"][0]["flavors"], json!([quota]));
    assert!(store.get(Kind::ResourceFlavor, "plain")["metadata"]["labels"].is_null());
}

#[test]
fn work_in_a_flavor_that_no_partition_has_is_not_adopted() {
    let mut store = with_legacy_queue();
    store.edit(Kind::ResourceFlavor, "plain", "spec: {nodeLabels: {pool: old}}");
    assert!(
        blocker(store.settle(&plan("capacity: {cpu: 20}, adopt: true", LEGACY)))
            .contains("stands for no partition")
    );
    assert_eq!(store.outline(), "ROOT 0, b<root 5+15, legacy 15");
    assert_eq!(
        blocker(store.settle(&plan("capacity: {cpu: 20}, adopt: true, nodeLabels: {pool: old}", LEGACY))),
        ""
    );
}

#[test]
fn another_sub_clusters_objects_are_never_adopted() {
    let mut store = with_legacy_queue();
    store.edit(Kind::ClusterQueue, "legacy", "metadata: {labels: {apportion.dev/sub-cluster: west}}");
    assert!(
        blocker(store.settle(&plan("capacity: {cpu: 20}, adopt: true", LEGACY)))
            .contains("belongs to the SubCluster west")
    );
}

#[test]
fn a_selector_that_the_tree_no_longer_sets_is_removed() {
    let mut store = Store::default();
    store.settle(&plan(TWENTY, PAIR));
    store.settle(&plan(TWENTY, "a: parent: root\nb: parent: root"));
    assert!(store.get(Kind::ClusterQueue, "a")["spec"]["namespaceSelector"].is_null());
    assert!(store.state().local_queues.is_empty());
}

#[test]
fn local_queues_are_named_after_their_leaves() {
    let mut store = Store::default();
    let queues = "root: namespaceSelector: {matchLabels: {team: one}}
                  a: parent: root, queueName: Ad_Hoc
                  b: parent: root, queueName: default
                  c: parent: root, kueue: {localQueue: default}, namespaceSelector: {}";
    store.settle(&plan(TWENTY, queues));
    assert_eq!(
        Vec::from_iter(store.state().local_queues.keys()),
        ["one/ad-hoc", "one/default", "one/default-queue", "two/default"]
    );

    let rival = format!("{queues}\nfirst: parent: root, queueName: A, kueue: {{localQueue: ad-hoc}}");
    assert!(blocker(store.settle(&plan(TWENTY, &rival))).contains("both ask for LocalQueue one/ad-hoc"));
    assert_eq!(store.get(Kind::LocalQueue, "one/ad-hoc")["spec"]["clusterQueue"], "a");
}

#[test]
fn a_list_of_values_selects_each_namespace_once() {
    let selected = |expressions: &str| {
        let mut store = Store::default();
        store.settle(&plan(
            TWENTY,
            &format!("a: parent: root, namespaceSelector: {{matchExpressions: [{expressions}]}}"),
        ));
        Vec::from_iter(store.state().local_queues.keys().cloned())
    };
    let among = "{key: team, operator: In, values: [two, three, one, two]}";
    assert_eq!(selected(among), ["one/a", "two/a"]);
    assert_eq!(selected(&format!("{among}, {{key: team, operator: NotIn, values: [one]}}")), ["two/a"]);
}

#[test]
fn a_device_keeps_a_quota_of_zero_when_its_last_node_goes() {
    let mut store = Store::default();
    store.settle(&plan("capacity: {cpu: 20, a.io/gpu: 4}", PAIR));
    store.settle(&plan(TWENTY, PAIR));
    let first =
        &store.get(Kind::ClusterQueue, "a")["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0];
    assert_eq!(first, &json!({"name": "a.io/gpu", "nominalQuota": "0", "borrowingLimit": "0"}));
}

const ADOPTING: &str = "capacity: {cpu: 20}, adopt: true";

#[test]
fn a_device_that_no_node_has_waits_unless_the_list_leaves_it_out() {
    let mut store = Store::default();
    let pod = "{spec: {containers: [{resources: {requests: {a.io/gpu: 1}}}]}}";
    store.edit(
        Kind::Workload,
        "one/job",
        &format!("spec: {{queueName: a, podSets: [{{count: 1, template: {pod}}}]}}"),
    );
    let mut quota = |sub_cluster: &str, resource: &str| {
        store.settle(&plan(sub_cluster, PAIR));
        let state = store.state();
        let quota =
            state.cluster_queues["a"].fields.quotas.iter().find(|quota| quota.resource.as_str() == resource);
        quota.map(|quota| (quota.nominal, quota.borrowing_limit)).unwrap()
    };
    let listed = "capacity: {cpu: 20}, kubernetes: {resources: []}";
    assert_eq!(quota(TWENTY, "a.io/gpu"), (0, Some(0)));
    assert!(quota(TWENTY, "ephemeral-storage").0 >= 1 << 30 && quota(TWENTY, "hugepages-2Mi").0 >= 1 << 30);
    assert!(quota(listed, "a.io/gpu").0 >= 1 << 30);
    assert_eq!(quota(TWENTY, "a.io/gpu"), (0, Some(0)));
    assert_eq!(quota("capacity: {cpu: 20, a.io/gpu: 2}", "a.io/gpu"), (1, Some(1)));
}

fn work_in(flavor: &str) -> String {
    format!("status: {{flavorsReservation: [{{name: {flavor}, resources: [{{name: cpu, total: 1}}]}}]}}")
}

/// A legacy queue beside a tree whose queue `b` runs work in the tree's own flavor.
fn with_busy_tree() -> Store {
    let mut store = with_legacy_queue();
    store.settle(&plan(TWENTY, "b: parent: root"));
    store.edit(Kind::ClusterQueue, "b", &work_in("east-default"));
    store
}

#[test]
fn quota_in_the_way_is_withheld_whatever_its_flavor_is_called() {
    let mut store = with_busy_tree();
    store.settle(&plan(TWENTY, LEGACY));
    assert_eq!(store.outline(), "ROOT 0, b<root 5+15, legacy 15");

    let partitions = "capacity: {cpu: 20}, partitions: {big: {nodeLabels: {size: big}, capacity: {cpu: 18}}}";
    let mut store = with_busy_tree();
    store.settle(&plan(partitions, "b: parent: root"));
    store.edit(Kind::ClusterQueue, "b", &work_in("east-big"));
    store.edit(Kind::ResourceFlavor, "plain", "spec: {nodeLabels: {size: big}}");
    store.settle(&plan(partitions, LEGACY));
    let state = store.state();
    let cpus = |flavor: &str| {
        let quotas = state.quota_objects().flat_map(|live| &live.fields.quotas);
        quotas.filter(|quota| quota.flavor == flavor).map(|quota| quota.nominal / 1000).sum::<u64>()
    };
    assert_eq!((cpus("east-big"), cpus("east-default")), (3, 10));
}

#[test]
fn a_busy_queue_in_a_second_flavor_waits_alone_for_its_adoption() {
    let mut store = with_busy_tree();
    assert!(
        blocker(store.settle(&plan(ADOPTING, LEGACY)))
            .contains("set its stopPolicy: Hold until its work ends")
    );
    assert_eq!(store.outline(), "ROOT 0, b<root 5+15, legacy 15");
    store.edit(Kind::ClusterQueue, "legacy", "{spec: {stopPolicy: Hold}, status: null}");
    assert_eq!(blocker(store.settle(&plan(ADOPTING, LEGACY))), "");
    assert_eq!(store.outline(), "ROOT 0, b<root 10+10, legacy<root 10+10");
}

#[test]
fn a_busy_tree_keeps_the_flavor_that_it_adopted_first() {
    let mut store = with_legacy_queue();
    store.settle(&plan(ADOPTING, LEGACY));
    store.edit(Kind::ResourceFlavor, "second", "{}");
    store.edit(Kind::ClusterQueue, "c", &work_in("second"));
    let message = blocker(store.settle(&plan(ADOPTING, &format!("{LEGACY}\nc: parent: root"))));
    assert!(
        message.starts_with("ClusterQueue c runs work in ResourceFlavor second, and the tree uses plain")
    );
}

#[test]
fn a_refused_queue_is_skipped_until_it_or_its_goal_changes() {
    let mut store = Store::default();
    store.settle(&plan(TWENTY, PAIR));
    let shifted = plan(
        TWENTY,
        "a: parent: root, capacity: 20%\nb: parent: root, capacity: 30%\nc: parent: root, capacity: 50%",
    );
    store.refuse(&shifted, "a");
    assert!(blocker(store.settle(&shifted)).contains("refused: Kueue's words"));
    assert_eq!(store.outline(), "ROOT 0, a<root 10+10, b<root 6+14, c<root 4+16");

    store.refuse(&plan(TWENTY, "a: parent: root, capacity: 10%"), "a");
    assert!(store.writes(&shifted).iter().flatten().any(|write| write.key == "a"));

    store.refuse(&shifted, "a");
    store.edit(Kind::ClusterQueue, "a", "metadata: {generation: 2}");
    assert_eq!(blocker(store.settle(&shifted)), "");
    assert_eq!(store.outline(), "ROOT 0, a<root 4+16, b<root 6+14, c<root 10+10");
}

#[test]
fn a_local_queue_that_leads_outside_the_tree_is_not_adopted() {
    let mut store = with_legacy_queue();
    store.edit(Kind::LocalQueue, "one/a", "spec: {clusterQueue: legacy}");
    assert!(
        blocker(store.settle(&plan(ADOPTING, PAIR)))
            .contains("ClusterQueue legacy, which is outside the tree")
    );
    assert_eq!(store.get(Kind::LocalQueue, "one/a")["spec"]["clusterQueue"], "legacy");

    store.edit(Kind::LocalQueue, "one/a", "spec: {clusterQueue: b}");
    assert_eq!(blocker(store.settle(&plan(ADOPTING, PAIR))), "");
    assert_eq!(store.get(Kind::LocalQueue, "one/a")["spec"]["clusterQueue"], "a");
}

#[test]
fn two_edits_of_one_selector_are_two_changes() {
    let mut store = Store::default();
    store.settle(&plan(TWENTY, PAIR));
    let ids = |team: &str| {
        let edited = plan(TWENTY, &PAIR.replace("one", team));
        diff(&store.state(), edited.view("east").unwrap()).0.ids()
    };
    assert_ne!(ids("three"), ids("four"));
}
