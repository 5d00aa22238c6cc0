//! A cluster's life under `Enforce`, from the cut-over on.

use serde_json::json;

use crate::gateway::{Answer, Gateway};
use crate::resource_manager::*;
use crate::support::*;
use crate::world::{World, in_turn};

pub const TASK: Size = Size(1, 1024, 0);
pub const ENFORCE: &str = "root: root, mode: Enforce, adopt: true";

#[test]
fn the_cut_over_is_dull_and_edits_then_take_effect() {
    in_turn(&[|world, yarn| {
        let gateway = cut_over(world, yarn);
        competing_applications_get_the_new_guarantees(world, yarn);
        a_change_by_hand_is_put_back(world, yarn);
        holds_keep_things_as_they_stand(world, yarn, &gateway);
        a_refusal_is_told_and_jams_nothing(world, yarn, &gateway);
        the_way_back_leaves_everything(world, yarn, &gateway);
    }]);
}

pub fn set_by_hand(yarn: &ResourceManager, key: &str, value: &str) {
    let entry = format!("<entry><key>{PREFIX}{key}</key><value>{value}</value></entry>");
    yarn.mutate(&format!("<global-updates>{entry}</global-updates>")).unwrap();
}

fn cut_over(world: &World, yarn: &mut ResourceManager) -> Gateway {
    let file = capacity_scheduler(&format!(
        "{DOMINANT}
        maximum-am-resource-percent=0.20
        node-locality-delay=40
        root.queues=web, etl,Labs
        root.capacity=100
        root.web.capacity=33.3
        root.web.maximum-capacity=-1
        root.web.state=RUNNING
        root.web.user-limit-factor=10
        root.web.acl_submit_applications= web
        root.etl.capacity=33.30
        root.etl.ordering-policy=fair
        root.etl.user-limit-factor=10
        root.etl.maximum-allocation-mb=8192
        root.Labs.capacity=33.4
        root.Labs.queues=x,y
        root.Labs.x.capacity=50
        root.Labs.y.capacity=50
        root.Labs.y.maximum-capacity=60
        root.gone.capacity=10"
    ));
    yarn.load(&file, &[]).unwrap();
    yarn.add_node("", Size(100, 102_400, 0));
    yarn.add_node("unnamed", Size(4, 4096, 0));
    let (gateway, before) = (Gateway::start(&yarn.url()), yarn.configuration());

    world.cluster.apply(&apportion(&["import", &yarn.url()], "").ok());
    world.follow("east", &[&gateway.url], "root: root");
    world.await_enforced("east", "Observing", "make 0 change");
    world.edit_sub_cluster("east", json!({"mode": "Enforce"}));
    world.await_enforced("east", "Conflict", "adopt");
    world.edit_sub_cluster("east", json!({"adopt": true}));
    world.await_agreement("east", yarn);
    gateway.await_polls(4);
    assert_eq!((gateway.mutations(), yarn.configuration()), (0, before));
    assert_eq!(
        condition(&world.cluster.sub_cluster("east"), "Enforced")["message"],
        "The scheduler matches the tree."
    );
    gateway
}

/// Both queues may borrow, and YARN can end a container away from their guarantees. The old ones give 50 to 50.
#[track_caller]
fn await_three_to_one(yarn: &ResourceManager) {
    eventually("the cluster is split 75 to 25, within two containers", || {
        let queues = yarn.queues();
        let [web, etl] = ["root.web", "root.etl"].map(|path| {
            Size::of(&in_partition(&queues[path]["resources"]["resourceUsagesByPartition"], "")["used"]).0
        });
        (web.abs_diff(75) <= 2 && etl.abs_diff(25) <= 2).then_some(()).ok_or(format!("it is {web} to {etl}"))
    });
}

fn competing_applications_get_the_new_guarantees(world: &World, yarn: &mut ResourceManager) {
    for (name, capacity) in [("root.web", "75%"), ("root.etl", "25%"), ("root.labs", "0%")] {
        world.edit(name, json!({"capacity": capacity}));
    }
    world.await_agreement("east", yarn);
    world.await_event("Applied", "root.");
    yarn.tell("heartbeats\toff");
    for name in ["web", "etl"] {
        yarn.submit(name, &format!("root.{name}"), "", 100, TASK).unwrap();
    }
    yarn.tell("heartbeats\ton");
    await_three_to_one(yarn);
    for (name, capacity) in [("root.web", "50%"), ("root.labs", "25%")] {
        world.edit(name, json!({"capacity": capacity}));
    }
    world.await_agreement("east", yarn);
}

fn a_change_by_hand_is_put_back(world: &World, yarn: &ResourceManager) {
    set_by_hand(yarn, "root.web.acl_submit_applications", "*");
    world.await_event("DriftCorrected", "root.web.acl_submit_applications");
    assert_eq!(yarn.configuration()["root.web.acl_submit_applications"], " web");
}

fn holds_keep_things_as_they_stand(world: &World, yarn: &ResourceManager, gateway: &Gateway) {
    let pause = |value| {
        let patch = json!({"metadata": {"annotations": {"apportion.dev/paused": value}}});
        world.cluster.patch(&sub_cluster_path("east"), &patch);
    };
    pause(Some("true"));
    world.await_enforced("east", "Held", "paused");
    let before = gateway.mutations();
    world.edit("root.web", json!({"maxCapacity": "90%"}));
    let pending = json!({"count": 1, "first": ["root.web.maximum-capacity: unset -> 90"]});
    world.cluster.await_status(&sub_cluster_path("east"), "/pendingChanges", pending);
    gateway.await_polls(4);
    assert_eq!(gateway.mutations(), before);

    world.edit("root.labs.x", json!({"capacity": "80%"}));
    world.await_enforced("east", "Held", "paused");
    pause(None);
    world.await_enforced("east", "Held", "root.Labs is Oversubscribed");
    eventually("other families go on", || {
        equal(yarn.configuration().get("root.web.maximum-capacity").map(String::as_str), Some("90"))
    });
    assert_eq!(yarn.configuration()["root.Labs.x.capacity"], "50");
    world.edit("root.labs.y", json!({"capacity": "20%"}));
    world.await_agreement("east", yarn);
}

fn a_refusal_is_told_and_jams_nothing(world: &World, yarn: &ResourceManager, gateway: &Gateway) {
    // YARN fails at the mapping after it has added the queue, and has to undo that.
    world.edit("root", json!({"yarn": {"globalProperties": {"queue-mappings": "u:ann:nowhere"}}}));
    world.edit("root.labs.y", json!({"capacity": "10%"}));
    world.cluster.apply(&queue("z", "parent: root.labs, capacity: 10%"));
    world.await_enforced("east", "Refused", "nowhere");
    world.edit("root.etl", json!({"yarn": {"properties": {"maximum-allocation-mb": "4096"}}}));
    world.edit("root", json!({"yarn": {"globalProperties": {"queue-mappings": "u:ann:root.Labs.z"}}}));
    world.await_enforced("east", "Refused", "allocation size can not be decreased");

    gateway.set_rule(
        |request| if request.method == "PUT" { Answer::new("200 OK", "") } else { Answer::Forward },
    );
    world.edit("root.etl", json!({"yarn": {"properties": {"maximum-allocation-mb": "8192"}}}));
    world.await_enforced("east", "Refused", "no effect");
    gateway.set_rule(|_| Answer::Forward);
    world.await_agreement("east", yarn);
    assert_eq!(yarn.queues()["root.Labs.z"]["state"], "RUNNING");
}

fn the_way_back_leaves_everything(world: &World, yarn: &ResourceManager, gateway: &Gateway) {
    let before = (gateway.mutations(), yarn.configuration());
    world.edit_sub_cluster("east", json!({"mode": "Observe", "prune": true}));
    world.cluster.delete(&queue_path("z"));
    world.cluster.await_status(&sub_cluster_path("east"), "/leftovers", json!(["root.Labs.z"]));
    gateway.await_polls(4);
    assert_eq!((gateway.mutations(), yarn.configuration()), before);
    await_three_to_one(yarn);
}
