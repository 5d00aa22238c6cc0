//! Whatever happens, status ends equal to the plan, no declared object changes, and no child is lost.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::{Value, json};

use crate::proxy::Proxy;
use crate::support::*;

const ELECTION: [&str; 3] = ["--leader-elect", "--lease-duration", "6s"];
const LEAVES: usize = 60;

struct Scene {
    cluster: Cluster,
    /// The UIDs of the auto-created children, which must never change.
    children: Vec<Value>,
    capacity: std::cell::Cell<u32>,
}

impl Scene {
    fn new() -> Self {
        let cluster = Cluster::start();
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

    /// `fault` returns after the user's last write.
    #[track_caller]
    fn survives<T>(&mut self, fault: impl FnOnce(&mut Self) -> T) -> T {
        let outcome = fault(self);
        let declared = self.declared();
        self.cluster.await_plan();
        assert!(self.declared() == declared, "a declared object changed");
        let children = self.cluster.list(&format!("{QUEUES}?labelSelector=apportion.dev/auto-created=true"));
        let children: Vec<Value> = children.iter().map(|child| child["metadata"]["uid"].clone()).collect();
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

fn await_refusals(proxy: &Proxy) {
    eventually("the refusals have been met", || equal(proxy.faults().refusals.len(), 0));
}

#[test]
fn api_faults_are_survived() {
    let mut scene = Scene::new();
    let proxy = Proxy::start(&scene.cluster, &scene.cluster.token);

    // Nothing is written before every watch has listed.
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

    for code in [409, 429, 500] {
        scene.survives(|scene| {
            proxy.faults().refusals.extend([code; 20]);
            scene.grow();
        });
        await_refusals(&proxy);
    }
    assert_eq!(controller.metric("apportion_api_errors_total{verb=\"status\""), Some(60.0));

    scene.survives(|scene| {
        proxy.expire_watches(|| {
            scene.cluster.delete(&queue_path("q0"));
            scene.grow();
        });
    });

    scene.survives(|scene| {
        scene.grow();
        for name in ["q1", "people"] {
            let spec = scene.cluster.queue(name)["spec"].take();
            scene.cluster.delete(&queue_path(name));
            scene.cluster.create(QUEUES, &json!({"apiVersion": "apportion.dev/v1alpha1", "kind": "Queue", "metadata": {"name": name}, "spec": spec}));
        }
    });

    an_unreadable_object_stops_no_other(&mut scene);
}

/// An older or looser CRD lets in what this version cannot decode.
fn an_unreadable_object_stops_no_other(scene: &mut Scene) {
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
fn leaders_come_and_go() {
    let mut scene = Scene::new();
    let proxy = Proxy::start(&scene.cluster, &scene.cluster.token);
    let direct =
        |scene: &Scene| Controller::start_with(&scene.cluster, &scene.cluster.kubeconfig(), &ELECTION);
    let proxied = |scene: &Scene| Controller::start_with(&scene.cluster, &proxy.kubeconfig, &ELECTION);
    let first = proxied(&scene);
    await_leader(&first, true);
    let second = direct(&scene);
    scene.survives(|_| {
        eventually("the standby is warm", || equal(second.metric("apportion_queues{"), Some(65.0)))
    });
    assert_eq!(
        (second.metric("apportion_leader "), second.metric("apportion_writes_total")),
        (Some(0.0), Some(0.0))
    );

    // kill -9 in the middle of writing: some statuses are new, and the rest are still being refused.
    scene.survives(|scene| {
        let before = proxy.faults().writes;
        proxy.faults().refusals.extend([409; 20]);
        scene.grow();
        await_refusals(&proxy);
        proxy.faults().refusals.extend([500; 1000]);
        eventually("some are written", || equal(proxy.faults().writes > before, true));
        scene.grow();
        drop(first);
        proxy.faults().refusals.clear();
    });
    await_leader(&second, true);

    // A frozen leader wakes up with work in hand, and writes none of it.
    let third = proxied(&scene);
    await_leader(&third, false);
    second.await_rest();
    let writes = second.metric("apportion_writes_total");
    second.signal("STOP");
    scene.survives(|scene| scene.grow());
    scene.survives(|scene| {
        scene.grow();
        second.signal("CONT");
    });
    await_leader(&second, false);
    assert_eq!(second.metric("apportion_writes_total"), writes);

    // A leader that cannot renew has stopped by the time that another starts.
    proxy.faults().broken_path = Some("/leases/");
    await_leader(&second, true);
    assert_eq!(third.metric("apportion_leader "), Some(0.0));
    let writes = proxy.faults().writes;
    scene.survives(|scene| scene.grow());
    assert_eq!(proxy.faults().writes, writes);

    // On SIGTERM the Lease is released.
    let mut second = second;
    second.signal("TERM");
    assert_eq!(second.await_exit(), Some(0));
    assert_eq!(
        scene.cluster.get("/apis/coordination.k8s.io/v1/namespaces/default/leases/apportion")["spec"]["holderIdentity"],
        Value::Null
    );
}

#[test]
fn random_edits_and_an_api_server_restart_end_in_the_plan() {
    let mut scene = Scene::new();
    let _replicas =
        [(); 2].map(|()| Controller::start_with(&scene.cluster, &scene.cluster.kubeconfig(), &ELECTION));
    scene.survives(|_| {});
    scene.survives(|scene| {
        scene.grow();
        scene.cluster.stop_api_server();
        scene.cluster.start_api_server();
        scene.grow();
    });

    let mut rng = fastrand::Rng::with_seed(11);
    scene.survives(|scene| {
        for _ in 0..300 {
            let [name, other] = [(); 2].map(|()| format!("q{}", rng.usize(..LEAVES / 2)));
            let spec = match rng.u8(..10) {
                0..=2 => json!({"parent": other}),
                3 => json!({"parent": "root"}),
                4 => json!({"capacity": format!("{}%", rng.u8(..70))}),
                5 => json!({"capacity": format!("{}w", rng.u8(..5)), "maxCapacity": format!("{}%", rng.u8(..=100))}),
                6 => json!({"schedulingPolicy": (["DRF", "Fair", "FIFO"][rng.usize(..3)])}),
                7 => json!({"queueName": other}),
                _ => Value::Null,
            };
            let fresh = json!({"apiVersion": "apportion.dev/v1alpha1", "kind": "Queue", "metadata": {"name": name}, "spec": {"parent": "root"}});
            match scene.cluster.request(Method::POST, QUEUES, Some(&fresh)).0 {
                201 => {}
                _ if spec.is_null() => scene.cluster.delete(&queue_path(&name)),
                _ => scene.cluster.patch(&queue_path(&name), &json!({"spec": spec})),
            }
        }
    });
}
