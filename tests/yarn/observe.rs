//! Capacity and load, from both schedulers.

use serde_json::json;

use crate::gateway::Gateway;
use crate::resource_manager::*;
use crate::support::*;
use crate::world::{TASK, with_servers};

#[test]
fn status_has_the_capacity_and_load_of_each_partition() {
    with_servers(|world, yarn| {
        let file = capacity_scheduler(&format!(
            "{DOMINANT}
            maximum-am-resource-percent=1
            root.queues=etl
            root.etl.capacity=100
            root.accessible-node-labels.gpu.capacity=100
            root.etl.accessible-node-labels.gpu.capacity=100"
        ));
        yarn.load(&file, &[GPUS, FILE_STORE]).unwrap();
        yarn.add_node("", Size(10, 10240, 0));
        yarn.add_node("gpu", Size(8, 8192, 4));
        yarn.add_node("unused", Size(2, 2048, 0));
        yarn.submit("ann", "root.etl", "", 4, TASK).unwrap();
        yarn.submit("ben", "root.etl", "gpu", 6, Size(1, 1024, 1)).unwrap();
        let gateway = Gateway::start(&yarn.url());
        world.cluster.apply(&(queue("root", "") + &queue("etl", "parent: root, capacity: 50%")));
        world.follow("east", &[&gateway.url], "root: root, mode: Enforce, adopt: true");

        let gpus = |count: &str| json!({"cpu": count, "memory": format!("{count}Gi"), "yarn.io/gpu": count});
        // Hadoop 3.3 tells a label's size only through the root, which is not configured for this one.
        let is_old =
            yarn.get("info")["clusterInfo"]["resourceManagerVersion"].as_str().unwrap().starts_with("3.3.");
        let unused =
            if is_old { json!({"cpu": "0", "memory": "0"}) } else { json!({"cpu": "2", "memory": "2Gi"}) };
        let partitions = json!({
            "default": {"capacity": {"cpu": "10", "memory": "10Gi"}, "used": {"cpu": "4", "memory": "4Gi"}},
            "gpu": {"capacity": {"cpu": "8", "memory": "8Gi", "yarn.io/gpu": "4"}, "used": gpus("4"), "pending": gpus("2")},
            "unused": {"capacity": unused},
        });
        world.cluster.await_status(&sub_cluster_path("east"), "/partitions", partitions);
        world.cluster.await_status(&queue_path("etl"), "/partitions/gpu/load/pending", gpus("2"));

        yarn.add_node("", Size(30, 30720, 0));
        world.cluster.await_status(
            &queue_path("etl"),
            "/partitions/default/guaranteed",
            json!({"cpu": "20", "memory": "20Gi"}),
        );

        world.await_enforced("east", "Unsupported", "yarn.scheduler.configuration.store.class");
        assert_eq!(gateway.mutations(), 0);
    });
}

#[test]
fn dynamic_queues_appear_on_demand() {
    with_servers(|world, yarn| {
        let file = capacity_scheduler(
            "root.queues=users
            root.users.capacity=100
            root.users.auto-create-child-queue.enabled=true
            root.users.leaf-queue-template.capacity=25
            queue-mappings=u:%user:users.%user",
        );
        yarn.load(&file, &[]).unwrap();
        yarn.add_node("", Size(20, 20480, 0));
        world.cluster.apply(&apportion(&["import", &yarn.url()], "").ok());
        let gateway = Gateway::start(&yarn.url());
        world.follow("east", &[&gateway.url], "root: root, mode: Enforce, adopt: true");
        yarn.submit("ann", "default", "", 2, TASK).unwrap();
        eventually("ann has a Queue", || {
            let queues = world.cluster.list(QUEUES);
            let ann = queues
                .iter()
                .find(|queue| queue["status"]["path"] == "root.users.ann")
                .ok_or("there is none")?;
            equal(&ann["status"]["partitions"]["default"]["load"]["used"]["memory"], "2Gi")
        });
        world.await_agreement("east", yarn);
        gateway.await_polls(3);
        assert_eq!(gateway.mutations(), 0, "the queue stays YARN's own");
    });
}

#[test]
fn the_fair_scheduler_is_observed_but_not_enforced() {
    with_servers(|world, yarn| {
        let file = "<allocations><queue name='teams'><queue name='etl'/></queue></allocations>";
        yarn.load(file, &[FAIR]).unwrap();
        yarn.add_node("", Size(10, 10240, 0));
        for user in ["ann", "ben"] {
            yarn.submit(user, "root.teams.etl", "", 7, TASK).unwrap();
        }
        let etl = queue("etl", "parent: teams, maxAMShare: 100%, limits: {minUserShare: 10%}");
        world.cluster.apply(&[queue("root", ""), queue("teams", "parent: root"), etl].concat());
        world.follow("east", &[&yarn.url()], "root: root, mode: Enforce, adopt: true");
        let (all, rest) = (json!({"cpu": "10", "memory": "10Gi"}), json!({"cpu": "4", "memory": "4Gi"}));
        let default = json!({"capacity": all, "used": all, "pending": rest});
        world.cluster.await_status(&sub_cluster_path("east"), "/partitions/default", default);
        // Two users share the limit.
        world.cluster.await_status(&queue_path("etl"), "/partitions/default/amLimit/perUser/memory", "5Gi");
        world.await_enforced("east", "Unsupported", "export --to fair-scheduler");

        let refusal = apportion(&["import", &yarn.url()], "");
        assert!(refusal.code == 2 && refusal.stderr.contains("fair-scheduler.xml"), "{refusal:?}");
    });
}
