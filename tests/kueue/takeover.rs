//! Import, and then `Enforce`, on objects that an administrator wrote.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::manager::KUEUE;
use crate::recorder::Recorder;
use crate::site::{Site, Tenant};
use crate::support::kueue::{RandomSetup, cluster_queue, flavor, local_queue};
use crate::support::{Cluster, apportion, condition, equal, eventually, sub_cluster_path};

const KINDS: [&str; 3] = ["resourceflavors", "cohorts", "clusterqueues"];

/// The flavors, Cohorts and ClusterQueues whose names start with a prefix.
fn objects(cluster: &Cluster, prefix: &str) -> Vec<Value> {
    let mut objects = KINDS.map(|kind| cluster.list(&format!("{KUEUE}/{kind}"))).concat();
    objects.retain(|object| object["metadata"]["name"].as_str().unwrap().starts_with(prefix));
    objects
}

/// By kind and name. The generation shows a change that was undone. An empty Cohort equals an implicit one.
pub fn specs(cluster: &Cluster, prefix: &str) -> BTreeMap<String, Value> {
    let mut objects = objects(cluster, prefix);
    objects
        .retain(|it| it["kind"] != "Cohort" || it["spec"].as_object().is_some_and(|spec| !spec.is_empty()));
    let entry = |object: Value| {
        let metadata = &object["metadata"];
        let key = format!("{} {}", object["kind"], metadata["name"]);
        (key, json!([metadata["uid"], metadata["generation"], object["spec"]]))
    };
    objects.into_iter().map(entry).collect()
}

impl Tenant<'_> {
    fn imported_sub_cluster(&self) -> String {
        sub_cluster_path(&format!("{}-main", self.name))
    }

    /// Imports the objects whose names start with the tenant's, enforces that tree, and checks that no spec has
    /// changed. Returns what import said.
    #[track_caller]
    pub fn take_over(&self) -> String {
        let prefix = format!("{}-", self.name);
        let before = specs(self.cluster, &prefix);
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects(self.cluster, &prefix)});
        let imported = apportion(&["import", "-", "--prefix", self.name], &list.to_string());
        let said = imported.stderr.clone();
        self.cluster.apply(&imported.ok());
        self.set_mode("Enforce", "InSync");
        assert_eq!(specs(self.cluster, &prefix), before, "{said}");
        said
    }

    #[track_caller]
    fn set_mode(&self, mode: &str, reason: &str) {
        let path = self.imported_sub_cluster();
        self.cluster.patch(&path, &json!({"spec": {"mode": mode, "interval": "1s"}}));
        self.cluster.await_reason(&path, "Enforced", reason);
    }

    fn await_active(&self) {
        eventually("Kueue has taken in every queue", || {
            let mut queues = objects(self.cluster, &format!("{}-", self.name));
            queues.retain(|object| object["kind"] == "ClusterQueue");
            queues.extend(self.cluster.list(&format!("{KUEUE}/namespaces/{}/localqueues", self.name)));
            let mut conditions = queues.iter().map(|queue| condition(queue, "Active"));
            equal(conditions.find(|active| active["status"] != "True"), None)
        });
    }

    fn delete_workloads(&self) {
        self.cluster.delete(&self.workloads_path());
        eventually("no Workload is left", || equal(self.cluster.list(&self.workloads_path()).len(), 0));
    }

    /// Submits Workloads one at a time, and returns what became of each. One that waits is withdrawn. After one that
    /// preempts, all are, as Kueue chooses among equal victims by chance.
    fn outcomes(&self, workloads: &[Value]) -> Vec<String> {
        self.await_active();
        let collection = self.workloads_path();
        let outcome = |(index, spec): (usize, &Value)| {
            let path = format!("{collection}/w{index}");
            let metadata = json!({"name": format!("w{index}")});
            let workload = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload", "metadata": metadata, "spec": spec});
            self.cluster.create(&collection, &workload);
            let tried = eventually("Kueue has tried the Workload", || {
                let workload = self.cluster.get(&path);
                let reserved = condition(&workload, "QuotaReserved");
                let is_tried =
                    reserved["status"] == "True" || workload["status"]["resourceRequests"].is_array();
                is_tried.then_some(workload).ok_or(reserved.to_string())
            });
            if self.cluster.list(&collection).iter().any(|it| !condition(it, "Evicted").is_null()) {
                self.delete_workloads();
                return "preempts".to_owned();
            }
            match &tried["status"]["admission"]["podSetAssignments"][0]["flavors"] {
                Value::Null => {
                    self.cluster.delete(&path);
                    "waits".to_owned()
                }
                flavors => flavors.to_string(),
            }
        };
        let outcomes = workloads.iter().enumerate().map(outcome).collect();
        self.delete_workloads();
        outcomes
    }

    /// Deletes Kueue's objects, and has the tree make them anew.
    fn start_afresh(&self) {
        self.set_mode("Observe", "Observing");
        let prefix = format!("{}-", self.name);
        for object in objects(self.cluster, &prefix) {
            let kind = object["kind"].as_str().unwrap().to_lowercase();
            self.cluster.delete(&format!("{KUEUE}/{kind}s/{}", object["metadata"]["name"].as_str().unwrap()));
        }
        eventually("the cluster is empty", || equal(objects(self.cluster, &prefix).len(), 0));
        self.set_mode("Enforce", "InSync");
    }
}

/// Returns whether import had nothing to say, so that an empty cluster had to behave the same too.
fn take_over_at_random(seed: u64) -> bool {
    let site = Site::shared();
    let name = format!("seed{seed}");
    let tenant = site.tenant(&name);
    let setup = RandomSetup::new(seed, &name);
    site.cluster.apply_with_kubectl(&setup.manifests());
    let before = tenant.outcomes(&setup.workloads);
    assert!(before.iter().any(|outcome| outcome.contains("cpu")), "{before:#?}");

    let said = tenant.take_over();
    assert_eq!(tenant.outcomes(&setup.workloads), before);

    tenant.start_afresh();
    let anew = tenant.outcomes(&setup.workloads);
    assert!(anew == before || !said.is_empty(), "{anew:#?}\n{before:#?}");
    said.is_empty()
}

/// `APPORTION_TAKEOVER_SEEDS=100..140` chooses others.
#[test]
fn random_set_ups_are_taken_over_unchanged_and_admit_the_same() {
    let seeds = std::env::var("APPORTION_TAKEOVER_SEEDS").unwrap_or("0..4".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    let _site = Site::shared();
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    assert!(seeds.filter(|&seed| take_over_at_random(seed)).count() > 0, "no set-up was imported whole");
}

fn flavor_of(job: &Value) -> &Value {
    &job["spec"]["template"]["spec"]["nodeSelector"]["pool"]
}

#[test]
fn work_in_two_resource_groups_goes_on_and_new_work_goes_where_it_went() {
    let site = Site::shared();
    let tenant = site.tenant("groups");
    let gpus = "nodeLabels: {pool: gpu}, nodeTaints: [{key: gpu, effect: NoSchedule}], tolerations: [{key: gpu, operator: Exists}]";
    let fields = "cohortName: groups-all, preemption: {reclaimWithinCohort: Any}";
    site.cluster.apply_with_kubectl(
        &[
            flavor("groups-plain", ""),
            flavor("groups-gpu", gpus),
            cluster_queue("groups-train", "groups-plain cpu=90 | groups-gpu nvidia.com/gpu=16", fields),
            cluster_queue("groups-web", "groups-plain cpu=24 | groups-gpu nvidia.com/gpu=0", fields),
            local_queue("groups/train", "groups-train"),
            local_queue("groups/web", "groups-web"),
        ]
        .concat(),
    );
    let mut recorder = Recorder::start(&tenant);
    tenant.submit_pod("train", json!({"cpu": "64", "nvidia.com/gpu": "8"}), json!({}));
    tenant.await_jobs("train", 1, 0);

    tenant.take_over();
    tenant.submit("web", 1);
    tenant.submit_pod("web", json!({"cpu": "16"}), json!({}));
    tenant.await_jobs("web", 2, 0);
    tenant.submit_pod("train", json!({"cpu": "8", "nvidia.com/gpu": "8"}), json!({}));
    tenant.await_jobs("train", 2, 0);
    assert!(tenant.running("web").iter().all(|job| flavor_of(job).is_null()));
    assert!(tenant.running("train").iter().all(|job| flavor_of(job) == "gpu"));
    assert_eq!(recorder.peak_and_evictions(), (4, 0));
}

#[test]
fn a_queue_that_kueue_holds_inactive_is_not_in_sync() {
    let site = Site::shared();
    let tenant = site.tenant("inactive");
    tenant.add_cpus("node", 4);
    let check = "kueue: {spec: {admissionChecksStrategy: {admissionChecks: [{name: absent}]}}}";
    tenant.queues(&[("a", "root", check), ("b", "root", "")]);
    tenant.start("", "");
    tenant.await_words("Refused", "ClusterQueue inactive.a is not active in Kueue");
    tenant.submit("b", 1);
    tenant.await_jobs("b", 1, 0);

    tenant.queues(&[("a", "root", "")]);
    tenant.await_enforced("InSync");
    tenant.submit("a", 1);
    tenant.await_jobs("a", 1, 0);
}
