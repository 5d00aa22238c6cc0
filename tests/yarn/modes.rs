//! Amounts, labels, dynamic queues, and the two queue modes.

use serde_json::json;

use crate::reshape::await_state;
use crate::resource_manager::*;
use crate::support::*;
use crate::world::{ENFORCE, TASK, World, with_servers};

#[test]
fn a_legacy_cluster_gets_amounts_where_shares_will_not_do() {
    with_servers(|world, yarn| {
        let file = format!("{DOMINANT}\nroot.queues=web,ml\nroot.web.capacity=50\nroot.ml.capacity=50");
        yarn.load(&capacity_scheduler(&file), &[GPUS]).unwrap();
        yarn.add_node("", Size(100, 102_400, 0));
        yarn.add_node("gpu", Size(16, 65536, 8));
        let queues = [
            queue("root", ""),
            queue(
                "web",
                "parent: root, capacity: 30%, maxCapacity: 60%, partitions: {gpu: {maxCapacity: 0%}}",
            ),
            queue("ml", "parent: root, capacity: 1w"),
            queue("train", "parent: ml, maxCapacity: 90%, resources: {memory: {capacity: 8Gi}}"),
            queue(
                "serve",
                "parent: ml, partitions: {gpu: {resources: {yarn.io/gpu: {capacity: 2, maxCapacity: 3}}}}",
            ),
        ];
        world.cluster.apply(&queues.concat());
        world.follow("east", &[&yarn.url()], ENFORCE);
        world.await_agreement("east", yarn);
        let keys = yarn.configuration();
        assert_eq!(keys["root.web.capacity"], "[memory=30720,vcores=30]");
        assert_eq!(keys.get("legacy-queue-mode.enabled"), None);
        yarn.submit("sam", "root.ml.serve", "gpu", 2, Size(1, 1024, 1)).unwrap();
        yarn.await_used("root.ml.serve", "gpu", Size(2, 2048, 2));

        // Amounts do not follow the nodes by themselves.
        yarn.add_node("", Size(100, 102_400, 0));
        world.cluster.await_status(&queue_path("web"), "/partitions/default/guaranteed/cpu", "60");
        world.await_agreement("east", yarn);

        // YARN keeps a label's capacity whose key is merely unset, and refuses a child's maximum above its parent's.
        world.edit("serve", json!({"partitions": {"gpu": {"maxCapacity": "0%", "resources": null}}}));
        world.cluster.delete(&queue_path("train"));
        world.edit("ml", json!({"maxCapacity": "50%"}));
        world.cluster.await_status(&sub_cluster_path("east"), "/leftovers", json!(["root.ml.train"]));
        world.await_agreement("east", yarn);
        let queues = yarn.queues();
        assert_eq!(effective(&queues["root.ml.serve"], "gpu").0, Size::default());
        assert_eq!(effective(&queues["root.ml.train"], "").0, Size::default());

        world.edit("web", json!({"capacity": "50%"}));
        let all = json!({"gpu": {"capacity": "100%", "maxCapacity": "100%"}});
        world.edit("ml", json!({"capacity": "50%", "partitions": all}));
        world.edit("serve", json!({"capacity": "100%", "partitions": null}));
        eventually("shares are back", || equal(yarn.configuration()["root.web.capacity"].as_str(), "50"));
        world.await_agreement("east", yarn);

        // A running root keeps its labels, and refuses percentages that give one of them to nobody.
        for name in ["serve", "ml"] {
            world.edit(name, json!({"partitions": {"gpu": {"capacity": null, "maxCapacity": "0%"}}}));
        }
        eventually("nobody has the label", || {
            equal(effective(&yarn.queues()["root.ml"], "gpu").0, Size::default())
        });
        world.await_agreement("east", yarn);
        assert_eq!(yarn.configuration()["root.web.capacity"], "[memory=102400,vcores=100]");
    });
}

/// It needs Hadoop 3.4 or later.
fn adopt_flexible_queues(world: &World, yarn: &mut ResourceManager) {
    let file = capacity_scheduler(&format!(
        "{DOMINANT}
        root.queues=etl,users,tmp
        root.etl.capacity=2w
        root.etl.user-limit-factor=10
        root.tmp.capacity=1w
        root.tmp.auto-queue-creation-v2.enabled=true
        root.users.capacity=1w
        root.users.auto-queue-creation-v2.enabled=true"
    ));
    yarn.load(&file, &[]).unwrap();
    yarn.add_node("", Size(100, 102_400, 0));
    for (name, path) in [("ann", "root.users.ann"), ("ben", "root.users.ben"), ("tom", "root.tmp.tom")] {
        yarn.submit(name, path, "", 1, TASK).unwrap();
    }
    let before = yarn.configuration();
    world.cluster.apply(&apportion(&["import", &yarn.url()], "").ok());
    world.follow("east", &[&yarn.url()], ENFORCE);
    eventually("dynamic queues are Queues", || equal(world.cluster.list(QUEUES).len(), 7));
    world.await_agreement("east", yarn);
    assert_eq!(yarn.configuration(), before);
}

#[test]
fn flexible_queues_keep_their_applications_through_every_change() {
    with_servers(|world, yarn| {
        adopt_flexible_queues(world, yarn);
        world.cluster.apply(&queue("ann", "parent: root.users, capacity: 3w"));
        eventually("ann is static", || equal(&yarn.queues()["root.users.ann"]["creationMethod"], "static"));
        yarn.await_used("root.users.ann", "", TASK);

        world.edit("root.users", json!({"state": "Stopped"}));
        await_state(yarn, "root.users.ben", "DRAINING");
        world.edit("root.users", json!({"state": null}));
        await_state(yarn, "root.users.ben", "RUNNING");

        world.edit("root.tmp", json!({"autoCreate": null}));
        world.await_enforced("east", "Progressing", "root.tmp drains");
        yarn.await_used("root.tmp.tom", "", TASK);
        yarn.finish("tom");
        eventually("tmp is a leaf", || yarn.submit("tom", "root.tmp", "", 1, TASK));
    });
}

#[test]
fn vector_mode_comes_only_on_request() {
    with_servers(|world, yarn| {
        adopt_flexible_queues(world, yarn);
        world.edit("root.etl", json!({"resources": {"cpu": {"capacity": "60%"}}}));
        world.await_enforced("east", "Unsupported", "legacy-queue-mode.enabled");
        assert_eq!(yarn.configuration()["root.etl.capacity"], "2w");

        world.edit_sub_cluster(
            "east",
            json!({"yarn": {"properties": {"legacy-queue-mode.enabled": "false"}}}),
        );
        eventually("it has flipped", || {
            equal(yarn.configuration()["root.etl.capacity"].as_str(), "[memory=51200,vcores=60]")
        });
        world.await_enforced("east", "InSync", "");
        assert_eq!(effective(&yarn.queues()["root.etl"], "").0, Size(60, 51200, 0));
        yarn.submit("cat", "root.users.cat", "", 1, TASK).unwrap();
        yarn.await_used("root.users.cat", "", TASK);

        // Without a restart, YARN must still act on what it reports.
        world.edit("root.etl", json!({"resources": null, "capacity": "40%"}));
        eventually("it is resized", || {
            equal(effective(&yarn.queues()["root.etl"], "").0, Size(40, 40960, 0))
        });
        for (path, share) in [("root.etl", 40.0), ("root.tmp", 30.0)] {
            let queue = &yarn.queues()[path];
            assert!((queue["absoluteCapacity"].as_f64().unwrap() - share).abs() < 1.0, "{queue}");
        }
    });
}
