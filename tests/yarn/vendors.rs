//! Gateways, vendors' builds, and configurations that are not tidy.

use serde_json::json;

use crate::gateway::{Answer, Gateway};
use crate::resource_manager::{DOMINANT, Size, capacity_scheduler, effective};
use crate::support::{apportion, equal, eventually, queue, queue_path};
use crate::world::{ENFORCE, with_servers};

const NODE: Size = Size(100, 409_600, 0);

fn two_queues() -> String {
    capacity_scheduler(&format!("{DOMINANT}\nroot.queues=a,b\nroot.a.capacity=50\nroot.b.capacity=50"))
}

#[test]
fn it_works_through_knox_and_tells_weights_from_the_replies_of_a_build_with_an_old_version() {
    with_servers(|world, yarn| {
        yarn.load(&two_queues(), &[]).unwrap();
        yarn.add_node("", NODE);
        let knox = Gateway::start(&yarn.url());
        knox.set_rule(|request| {
            match request.path.strip_prefix("/gateway/default/resourcemanager/v1/cluster/") {
                None => Answer::new("404 Not Found", ""),
                Some(_) if request.method == "PUT" && !request.has_xsrf_header => {
                    Answer::new("400 Bad Request", "CSRF")
                }
                Some("info") => Answer::new(
                    "200 OK",
                    r#"{"clusterInfo": {"startedOn": 1, "resourceManagerVersion": "3.1.1.7.1.9.0-387"}}"#,
                ),
                Some(rest) => Answer::ForwardTo(format!("/ws/v1/cluster/{rest}")),
            }
        });
        let url = format!("{}/gateway/default/resourcemanager", knox.url);
        world.cluster.apply(&apportion(&["import", &format!("{url}/v1/cluster/scheduler")], "").ok());
        world.edit("root.a", json!({"capacity": "3w"}));
        world.edit("root.b", json!({"capacity": "1w"}));
        world.follow("east", &[&url], ENFORCE);
        world.await_agreement("east", yarn);
        assert_eq!(yarn.configuration()["root.a.capacity"], "3w");

        // One whose replies have no weights gets amounts, whatever its version.
        let old = Gateway::start(&yarn.url());
        old.set_rule(|_| Answer::Edited("normalizedWeight", "somethingElse"));
        world.edit_sub_cluster("east", json!({"yarn": {"urls": [old.url]}}));
        eventually("it has amounts", || {
            equal(yarn.configuration()["root.a.capacity"].starts_with("[memory="), true)
        });
    });
}

#[test]
fn a_queue_without_a_guarantee_keeps_its_own_maximum() {
    with_servers(|world, yarn| {
        yarn.load(&two_queues(), &[]).unwrap();
        yarn.add_node("", NODE);
        let tree = [
            queue("root", ""),
            queue("a", "parent: root, resources: {cpu: {capacity: 100}, memory: {capacity: 400Gi}}"),
            queue("b", "parent: root, capacity: 0%, maxCapacity: 25%"),
        ];
        world.cluster.apply(&tree.concat());
        world.follow("east", &[&yarn.url()], ENFORCE);
        world.await_agreement("east", yarn);
        assert_eq!(effective(&yarn.queues()["root.b"], "").1, Size(25, 102_400, 0));

        let gateway = Gateway::start(&yarn.url());
        gateway.set_rule(|request| {
            if request.path.ends_with("/scheduler") {
                Answer::Edited("102400", "409600")
            } else {
                Answer::Forward
            }
        });
        world.edit_sub_cluster("east", json!({"yarn": {"urls": [gateway.url]}}));
        world.await_enforced(
            "east",
            "InSync",
            "root.b: in partition default YARN's maximum is 25 cpu, 400Gi, not 25 cpu, 100Gi",
        );
    });
}

#[test]
fn a_bad_property_or_name_is_named_and_delays_nothing_else() {
    with_servers(|world, yarn| {
        yarn.load(&two_queues(), &[]).unwrap();
        yarn.add_node("", NODE);
        let teams = "autoCreate: {namespaces: {selector: {matchLabels: {yarn: team}}}}";
        let acl = "yarn: {properties: {acl_submit_applications: ann}}";
        let tree =
            [queue("root", teams), queue("a", &format!("parent: root, {acl}")), queue("b", "parent: root")];
        world.cluster.apply(&tree.concat());
        world.follow("east", &[&yarn.url()], ENFORCE);
        world.await_agreement("east", yarn);

        world.cluster.add_namespace("my-accessible-node-labels", &json!({"yarn": "team"}));
        world.edit("a", json!({"capacity": "3w", "yarn": {"properties": {"acl_submit_applications": "ann\u{1}", "priority": "2"}}}));
        world.edit("b", json!({"maxAMShare": "40%", "yarn": {"properties": {"ordering-policy": "fastest", "priority": "1"}}}));
        world.await_enforced("east", "Refused", "YARN refuses root.b.ordering-policy: fastest");
        eventually("the rest is written", || {
            let keys = yarn.configuration();
            let values = [
                "a.capacity",
                "a.priority",
                "a.acl_submit_applications",
                "b.priority",
                "b.maximum-am-resource-percent",
            ];
            equal(
                values.map(|key| keys.get(&format!("root.{key}")).cloned().unwrap_or_default()),
                ["3w", "2", "ann", "1", "0.4"],
            )
        });
        world.await_enforced(
            "east",
            "Refused",
            "root.a.acl_submit_applications, which has a control character",
        );
        world.await_enforced("east", "Refused", "root.my-accessible-node-labels: it is left out");
        world.edit("a", json!({"capacity": "4w"}));
        eventually("later edits go on", || equal(yarn.configuration()["root.a.capacity"].as_str(), "4w"));
        world.cluster.await_words(&queue_path("b"), "Degraded", "NotEnforced", "ordering-policy");
        world.await_event("Applied", "4w");
        let applied = world.cluster.list("/api/v1/events?fieldSelector=reason=Applied");
        assert!(!json!(applied).to_string().contains("fastest"), "{applied:#?}");

        world.edit("b", json!({"yarn": {"properties": {"ordering-policy": "fair"}}}));
        world.await_enforced("east", "InSync", "");
    });
}

#[test]
fn variables_and_a_maximum_on_the_root_are_imported_and_then_change_nothing() {
    with_servers(|world, yarn| {
        let file = capacity_scheduler(&format!(
            "{DOMINANT}\nroot.queues=batch\nroot.maximum-capacity=[memory=51200,vcores=20]\nroot.batch.capacity=${{a.variable}}"
        ));
        let variable = "<property><name>a.variable</name><value>[memory=10240,vcores=4]</value></property>";
        yarn.load(&file.replace("<configuration>", &format!("<configuration>{variable}")), &[]).unwrap();
        yarn.add_node("", NODE);
        let gateway = Gateway::start(&yarn.url());
        world.cluster.apply(&apportion(&["import", &gateway.url, "--strict"], "").ok());
        world.follow("east", &[&gateway.url], ENFORCE);
        world.await_agreement("east", yarn);
        assert_eq!(effective(&yarn.queues()["root.batch"], ""), (Size(4, 10240, 0), Size(20, 51200, 0)));
        assert_eq!(gateway.mutations(), 0);

        world.edit(
            "root.batch",
            json!({"resources": {"cpu": {"maxCapacity": null}, "memory": {"maxCapacity": null}}}),
        );
        world.await_agreement("east", yarn);
        assert_eq!(effective(&yarn.queues()["root.batch"], "").1, NODE);
    });
}
