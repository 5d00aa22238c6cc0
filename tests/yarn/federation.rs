//! Two ResourceManagers that share one tree.

use serde_json::json;

use crate::gateway::Gateway;
use crate::resource_manager::*;
use crate::support::*;
use crate::world::{ENFORCE, TASK, with_servers};

const NODE: Size = Size(50, 51200, 0);

#[test]
fn slices_follow_demand_and_outlast_a_restart() {
    with_servers(|world, east| {
        let file = capacity_scheduler(&format!(
            "{DOMINANT}\nroot.queues=a,b\nroot.a.capacity=50\nroot.b.capacity=50"
        ));
        let mut west = ResourceManager::start(&file, &[]);
        east.load(&file, &[]).unwrap();
        east.add_node("", NODE);
        west.add_node("", NODE);
        let (gateway, west_gateway) = (Gateway::start(&east.url()), Gateway::start(&west.url()));
        let queues = [
            queue("root", ""),
            queue("a", "parent: root, capacity: 40%"),
            queue("b", "parent: root, capacity: 60%"),
        ];
        world.cluster.apply(&queues.concat());
        world.follow("east", &[&gateway.url], "root: root");
        world.follow("west", &[&west_gateway.url], "root: root");
        let slice = |member: &str, cpu: &str| {
            world.cluster.await_status(
                &queue_path("a"),
                &format!("/partitions/default/subClusters/{member}/guaranteed/cpu"),
                cpu,
            );
        };
        world.cluster.await_status(&queue_path("a"), "/partitions/default/guaranteed/cpu", "40");
        world.follow("east", &[&gateway.url], ENFORCE);
        world.follow("west", &[&west_gateway.url], ENFORCE);
        let await_route = |member: &str| {
            eventually("route follows free capacity", || {
                equal(run(world.command().args(["route", "b"]), "").stdout.trim(), member)
            });
        };

        west.submit("ann", "root.a", "", 30, TASK).unwrap();
        slice("west", "30");
        slice("east", "10");
        west.await_used("root.a", "", Size(30, 30720, 0));
        await_route("east");
        east.submit("ben", "root.b", "", 40, TASK).unwrap();
        east.await_used("root.b", "", Size(40, 40960, 0));
        await_route("west");
        world.await_agreement("east", east);
        world.await_agreement("west", &west);

        let guarantees = || ["root.a", "root.b"].map(|path| effective(&east.queues()[path], "").0);
        let mutations_after_polls = || {
            let both = [&gateway, &west_gateway];
            for gateway in both {
                gateway.await_polls(3);
            }
            both.map(Gateway::mutations)
        };
        let (mutations, before) = (mutations_after_polls(), guarantees());
        assert_eq!(mutations_after_polls(), mutations, "a settled tree sends nothing");

        west.kill();
        world.await_enforced("west", "Unreachable", "");
        await_route("east");
        west.restart();
        world.await_condition("west", "Ready", "Unreachable", "has just started");
        west.add_node("", Size(20, 20480, 0));
        gateway.await_polls(3);
        west.add_node("", Size(30, 30720, 0));
        world.await_agreement("west", &west);
        world.await_agreement("east", east);
        assert_eq!(guarantees(), before);
        // Maximums follow demand, which the restart has ended.
        let moves_a_guarantee = |body: &String| body.contains(".capacity</key>");
        let bodies = gateway
            .requests()
            .into_iter()
            .filter(|request| request.method == "PUT")
            .map(|request| request.body);
        assert_eq!(bodies.skip(mutations[0]).find(moves_a_guarantee), None);

        west.add_node("", NODE);
        world.cluster.await_status(
            &queue_path("a"),
            "/partitions/default/guaranteed",
            json!({"cpu": "60", "memory": "60Gi"}),
        );
        world.await_agreement("west", &west);
        world.await_agreement("east", east);
    });
}
