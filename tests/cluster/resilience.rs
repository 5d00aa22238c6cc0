//! Whatever happens, status ends equal to the plan, no declared object changes, and no child is lost.

use std::collections::BTreeMap;
use std::path::Path;

use reqwest::Method;
use serde_json::{Value, json};

use crate::proxy::Proxy;
use crate::support::*;

const ELECTION: [&str; 3] = ["--leader-elect", "--lease-duration", "6s"];
const LEAVES: usize = 60;

struct Scene {
    cluster: LeasedCluster,
    /// The UIDs of the auto-created children, which change only if their owner is replaced.
    children: Vec<Value>,
    capacity: std::cell::Cell<u32>,
}

impl Scene {
    fn new() -> Self {
        let cluster = Cluster::lease();
        let tree = [
            queue("root", ""),
            queue(
                "people",
                "parent: root, autoCreate: {names: [ann, bo], namespaces: {selector: {matchLabels: {tenant: a}}}}",
            ),
            sub_cluster("main", "root: root, capacity: {cpu: 1000}"),
            "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: a}}}\n"
                .to_owned(),
        ];
        let leaves = (0..LEAVES).map(|index| queue(&format!("q{index}"), "parent: root"));
        cluster
            .kubectl(
                &["apply", "--server-side", "-f", "-"],
                &tree.into_iter().chain(leaves).collect::<String>(),
            )
            .ok();
        cluster.kubectl(&["label", "aq", "--all", "owner=git"], "").ok();
        Self { cluster, children: Vec::new(), capacity: 1000.into() }
    }

    /// Changes every status.
    fn grow(&self) {
        self.capacity.set(self.capacity.get() + 100);
        self.cluster
            .patch(&sub_cluster_path("main"), &json!({"spec": {"capacity": {"cpu": self.capacity.get()}}}));
    }

    /// The declared objects, without what a status write changes.
    fn declared(&self) -> BTreeMap<String, Value> {
        let strip = |mut object: Value| {
            (object["status"], object["metadata"]["resourceVersion"]) = (Value::Null, Value::Null);
            let managers = object["metadata"]["managedFields"].as_array_mut().into_iter();
            managers.for_each(|managers| managers.retain(|manager| manager["subresource"] != "status"));
            (object["metadata"]["name"].to_string(), object)
        };
        self.cluster
            .objects()
            .into_iter()
            .filter(|object| object["metadata"]["ownerReferences"].is_null())
            .map(strip)
            .collect()
    }

    fn auto_created(&self) -> Vec<Value> {
        self.cluster.list(&format!("{QUEUES}?labelSelector=apportion.dev/auto-created=true"))
    }

    fn proxy(&self) -> Proxy {
        Proxy::start(&self.cluster, &self.cluster.token)
    }

    /// Starts the only controller, and waits until it has settled.
    fn settle(&mut self, kubeconfig: &Path) -> Controller {
        self.survives(|scene| Controller::start_with(&scene.cluster, kubeconfig, &[]))
    }

    /// Starts a leader behind the proxy and a standby that has none, and waits until they have settled.
    fn elect(&mut self, proxy: &Proxy) -> (Controller, Controller) {
        let leader = Controller::start_with(&self.cluster, &proxy.kubeconfig, &ELECTION);
        await_leader(&leader, true);
        let standby = Controller::start_with(&self.cluster, &self.cluster.kubeconfig(), &ELECTION);
        self.survives(|_| {
            eventually("the standby is warm", || equal(standby.metric("apportion_queues{"), Some(65.0)));
        });
        leader.await_rest();
        (leader, standby)
    }

    /// `fault` returns after the user's last write.
    #[track_caller]
    fn survives<T>(&mut self, fault: impl FnOnce(&mut Self) -> T) -> T {
        let outcome = fault(self);
        let declared = self.declared();
        self.cluster.await_plan();
        assert!(self.declared() == declared, "a declared object changed");
        let children: Vec<Value> =
            self.auto_created().iter().map(|child| child["metadata"]["uid"].clone()).collect();
        assert!(
            children.len() == 3 && (self.children.is_empty() || self.children == children),
            "a child was lost"
        );
        self.children = children;
        outcome
    }
}

fn await_leader(controller: &Controller, is_leader: bool) {
    eventually("the leader is as expected", || {
        equal(controller.metric("apportion_leader "), Some(f64::from(is_leader)))
    });
}

#[test]
fn nothing_is_written_before_every_watch_has_listed() {
    let mut scene = Scene::new();
    let proxy = scene.proxy();
    proxy.faults().broken_path = Some("/api/v1/namespaces");
    let controller = Controller::start_with(&scene.cluster, &proxy.kubeconfig, &[]);
    eventually("the watch has failed thrice", || {
        equal(controller.metric("apportion_api_errors_total{verb=\"watch\"") >= Some(3.0), true)
    });
    assert_eq!(
        (proxy.faults().writes, controller.get("/readyz").0, controller.get("/healthz").0),
        (0, 503, 200)
    );
    scene.survives(|_| proxy.faults().broken_path = None);
    assert_eq!((controller.get("/readyz").0, controller.get("/route?queue=root").0), (200, 404));
}

#[test]
fn refused_writes_are_counted_and_tried_again() {
    let mut scene = Scene::new();
    let proxy = scene.proxy();
    let controller = scene.settle(&proxy.kubeconfig);
    for code in [409, 422, 429, 500] {
        scene.survives(|scene| {
            proxy.faults().refusals.extend([code; 20]);
            scene.grow();
        });
        assert_eq!(proxy.faults().refusals.len(), 0);
    }
    assert_eq!(controller.metric("apportion_api_errors_total{verb=\"status\""), Some(80.0));
}

#[test]
fn what_an_expired_watch_missed_is_made_up() {
    let mut scene = Scene::new();
    let proxy = scene.proxy();
    let _controller = scene.settle(&proxy.kubeconfig);
    scene.survives(|scene| {
        proxy.expire_watches(|| {
            scene.cluster.delete(&queue_path("q0"));
            scene.grow();
        });
    });
}

#[test]
fn children_are_collected_with_a_replaced_owner_and_made_again() {
    let mut scene = Scene::new();
    let _controller = scene.settle(&scene.cluster.kubeconfig());
    let old_children = std::mem::take(&mut scene.children);
    scene.survives(|scene| {
        scene.grow();
        for name in ["q1", "people"] {
            let spec = scene.cluster.queue(name)["spec"].take();
            scene.cluster.delete(&queue_path(name));
            scene.cluster.create(QUEUES, &json!({"apiVersion": "apportion.dev/v1alpha1", "kind": "Queue", "metadata": {"name": name}, "spec": spec}));
        }
        let owner = scene.cluster.queue("people")["metadata"]["uid"].take();
        eventually("the new owner has three children", || {
            let children = scene.auto_created();
            let owners = children.iter().map(|child| &child["metadata"]["ownerReferences"][0]["uid"]);
            equal(owners.collect::<Vec<_>>(), [&owner; 3])
        });
    });
    assert!(!scene.children.iter().any(|uid| old_children.contains(uid)), "a child outlived its owner");
}

/// An older or looser CRD lets in what this version cannot decode.
#[test]
fn an_unreadable_object_stops_no_other() {
    let mut scene = Scene::new();
    let _controller = scene.settle(&scene.cluster.kubeconfig());
    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/capacity";
    let patch = json!([{"op": "replace", "path": field, "value": {"type": "string"}}]).to_string();
    scene.cluster.kubectl(&["patch", "crd", "queues.apportion.dev", "--type=json", "-p", &patch], "").ok();
    let people = queue_path("people");
    let set = |cluster: &Cluster, capacity: &str| {
        cluster.request(Method::PATCH, &people, Some(&json!({"spec": {"capacity": capacity}}))).0
    };
    eventually("the CRD is loose", || equal(set(&scene.cluster, "plenty"), 200));
    let ready = scene.cluster.await_reason(&people, "Ready", "Unreadable");
    assert!(ready["message"].as_str().unwrap().contains("plenty"), "{ready}");
    scene.grow();
    scene.cluster.await_status(
        &queue_path("root"),
        "/partitions/default/guaranteed/cpu",
        scene.capacity.get().to_string(),
    );
    let plan = || {
        run(binary().args(["plan", "-o", "json"]).env("KUBECONFIG", scene.cluster.kubeconfig()), "").json()
    };
    scene.cluster.await_statuses(plan);
    scene.survives(|scene| assert_eq!(set(&scene.cluster, "1w"), 200));
}

#[test]
fn a_standby_writes_nothing_until_the_leader_is_killed_halfway() {
    let mut scene = Scene::new();
    let proxy = scene.proxy();
    let (leader, standby) = scene.elect(&proxy);
    assert_eq!(standby.metric("apportion_leader "), Some(0.0));
    assert_eq!(standby.metric("apportion_writes_total"), Some(0.0));

    let mut writes = 0;
    proxy.faults().attempts.clear();
    proxy.faults().rule = Some(Box::new(move |_| {
        writes += 1;
        (writes > LEAVES / 2).then_some(500)
    }));
    scene.survives(|scene| {
        scene.grow();
        eventually("half are written", || equal(proxy.faults().attempts.len() > LEAVES / 2, true));
        drop(leader);
    });
    await_leader(&standby, true);
}

#[test]
fn a_frozen_leader_wakes_up_with_work_in_hand_and_sends_none_of_it() {
    let mut scene = Scene::new();
    let proxy = scene.proxy();
    let (leader, standby) = scene.elect(&proxy);

    // It is frozen once it waits for answers, so that no write is between its check of the Lease and the proxy.
    proxy.hold_writes();
    proxy.faults().attempts.clear();
    scene.grow();
    let mut sent = 0;
    eventually("the leader waits for its first writes", || {
        let before = std::mem::replace(&mut sent, proxy.faults().attempts.len());
        let is_waiting = sent > 1 && sent == before;
        equal(is_waiting && leader.metric("apportion_settled ") == Some(0.0), true)
    });
    leader.signal("STOP");
    scene.survives(|_| await_leader(&standby, true));
    let sent = proxy.faults().attempts.clone();
    assert!(sent.len() < LEAVES, "it had nothing left to write");

    proxy.release_writes();
    scene.survives(|scene| {
        scene.grow();
        leader.signal("CONT");
    });
    await_leader(&leader, false);
    scene.survives(|scene| scene.grow());
    assert_eq!(proxy.faults().attempts, sent);
}

#[test]
fn a_leader_that_cannot_renew_has_stopped_by_the_time_that_another_starts() {
    let mut scene = Scene::new();
    let proxy = scene.proxy();
    let (leader, standby) = scene.elect(&proxy);
    proxy.faults().broken_path = Some("/leases/");
    await_leader(&standby, true);
    assert_eq!(leader.metric("apportion_leader "), Some(0.0));
    let writes = proxy.faults().writes;
    scene.survives(|scene| scene.grow());
    assert_eq!(proxy.faults().writes, writes);
}

#[test]
fn on_sigterm_the_lease_is_released() {
    let cluster = Cluster::lease();
    let mut leader = Controller::start_with(&cluster, &cluster.kubeconfig(), &ELECTION);
    await_leader(&leader, true);
    let lease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/apportion";
    assert!(cluster.get(lease)["spec"]["holderIdentity"].is_string());
    leader.signal("TERM");
    assert_eq!(leader.await_exit(), Some(0));
    assert_eq!(cluster.get(lease)["spec"]["holderIdentity"], Value::Null);
}

fn start_replicas(scene: &mut Scene) -> [Controller; 2] {
    scene.survives(|scene| {
        [(); 2].map(|()| Controller::start_with(&scene.cluster, &scene.cluster.kubeconfig(), &ELECTION))
    })
}

#[test]
fn a_restart_of_the_api_server_ends_in_the_plan() {
    let mut scene = Scene::new();
    let _replicas = start_replicas(&mut scene);
    scene.survives(|scene| {
        scene.grow();
        scene.cluster.stop_api_server();
        scene.cluster.start_api_server();
        scene.grow();
    });
}
