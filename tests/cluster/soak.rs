//! Edits and faults in a seeded order. `APPORTION_SOAK_SEED` and `APPORTION_SOAK_ROUNDS` choose another run.

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use crate::proxy::Proxy;
use crate::support::*;

const ELECTION: [&str; 3] = ["--leader-elect", "--lease-duration", "3s"];
const NAMES: usize = 25;
const EDITS_IN_A_ROUND: usize = 20;

#[derive(Debug, Clone, Copy)]
enum Fault {
    KilledLeader,
    FrozenLeader,
    ApiServerRestart,
    RefusedWrites,
    ExpiredWatches,
    ReplacedOwner,
}

const FAULTS: [Fault; 6] = [
    Fault::KilledLeader,
    Fault::FrozenLeader,
    Fault::ApiServerRestart,
    Fault::RefusedWrites,
    Fault::ExpiredWatches,
    Fault::ReplacedOwner,
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn owner() -> String {
    let namespaces = "namespaces: {selector: {matchLabels: {tenant: soak}}}";
    queue("people", &format!("parent: root, autoCreate: {{names: [ann, bo], {namespaces}}}"))
}

fn edit(cluster: &Cluster, rng: &mut Rng) {
    let [name, other] = [(); 2].map(|()| format!("q{}", rng.usize(..NAMES)));
    let spec = match rng.u8(..13) {
        0..=2 => json!({"parent": other}),
        3 => json!({"parent": "root"}),
        4 => json!({"capacity": format!("{}%", rng.u8(..70))}),
        5 => json!({"capacity": format!("{}w", rng.u8(..5)), "maxCapacity": format!("{}%", rng.u8(..=100))}),
        6 => json!({"schedulingPolicy": (["DRF", "Fair", "FIFO"][rng.usize(..3)])}),
        7 => json!({"queueName": other}),
        8 => {
            json!({"autoCreate": {"names": (0..rng.u8(..3)).map(|index| format!("n{index}")).collect::<Vec<_>>()}})
        }
        9 => {
            return cluster.patch(
                &sub_cluster_path("main"),
                &json!({"spec": {"capacity": {"cpu": rng.u16(100..900)}}}),
            );
        }
        10 => {
            let labels = json!({"tenant": rng.bool().then_some("soak")});
            return cluster.patch("/api/v1/namespaces/shop", &json!({"metadata": {"labels": labels}}));
        }
        _ => Value::Null,
    };
    match cluster.request(Method::POST, QUEUES, Some(&documents(&queue(&name, "parent: root"))[0])).0 {
        201 => {}
        _ if spec.is_null() => cluster.delete(&queue_path(&name)),
        _ => cluster.patch(&queue_path(&name), &json!({"spec": spec})),
    }
}

fn edit_a_round(cluster: &Cluster, rng: &mut Rng) {
    for _ in 0..EDITS_IN_A_ROUND {
        edit(cluster, rng);
    }
}

fn is_leading(replica: &Controller) -> bool {
    replica.metric("apportion_leader ") == Some(1.0)
}

fn await_leader(replicas: &[Controller]) -> usize {
    eventually("a replica leads", || replicas.iter().position(is_leading).ok_or(String::new()))
}

#[test]
fn edits_and_faults_end_in_the_plan_with_no_writes_at_rest() {
    let mut rng = Rng::with_seed(setting("APPORTION_SOAK_SEED", 14));
    let mut cluster = Cluster::lease();
    cluster.create("/api/v1/namespaces", &json!({"metadata": {"name": "shop"}}));
    cluster
        .apply(&(queue("root", "") + &sub_cluster("main", "root: root, capacity: {cpu: 1000}") + &owner()));
    let proxy = Proxy::start(&cluster, &cluster.token);
    let start = |cluster: &Cluster| Controller::start_with(cluster, &proxy.kubeconfig, &ELECTION);
    let mut replicas = [start(&cluster), start(&cluster)];

    let mut faults: Vec<Fault> =
        FAULTS.into_iter().cycle().take(setting("APPORTION_SOAK_ROUNDS", 6) as usize).collect();
    rng.shuffle(&mut faults);
    for fault in faults {
        println!("{fault:?}");
        let leader = await_leader(&replicas);
        edit_a_round(&cluster, &mut rng);
        match fault {
            Fault::KilledLeader => replicas[leader] = start(&cluster),
            Fault::FrozenLeader => {
                replicas[leader].signal("STOP");
                eventually("the standby leads", || equal(is_leading(&replicas[1 - leader]), true));
                edit_a_round(&cluster, &mut rng);
                replicas[leader].signal("CONT");
            }
            Fault::ApiServerRestart => {
                cluster.stop_api_server();
                cluster.start_api_server();
            }
            Fault::RefusedWrites => {
                let codes = (0..30).map(|_| [400, 403, 409, 413, 422, 429, 500, 503][rng.usize(..8)]);
                proxy.faults().refusals.extend(codes);
            }
            Fault::ExpiredWatches => proxy.expire_watches(|| edit_a_round(&cluster, &mut rng)),
            Fault::ReplacedOwner => {
                cluster.delete(&queue_path("people"));
                cluster.apply(&owner());
            }
        }
        edit_a_round(&cluster, &mut rng);
    }

    // Two writes are still to come by themselves: the garbage collector's, and an error's becoming `Stalled`.
    eventually("no child is an orphan, and every error has stalled", || {
        let objects = cluster.objects();
        let exists = |uid: &Value| objects.iter().any(|object| object["metadata"]["uid"] == *uid);
        let is_orphan = |object: &Value| {
            object["metadata"]["ownerReferences"][0].get("uid").is_some_and(|uid| !exists(uid))
        };
        let moving =
            objects.iter().find(|object| is_orphan(object) || condition(object, "Reconciling").is_object());
        moving.map_or(Ok(()), |object| Err(object.to_string()))
    });
    cluster.await_plan();
    let leader = await_leader(&replicas);
    replicas[leader].await_rest();

    // Another replica then plans from the stored statuses alone, and finds nothing to write.
    proxy.faults().attempts.clear();
    replicas[leader] = start(&cluster);
    for replica in &replicas {
        replica.await_rest();
    }
    replicas[await_leader(&replicas)].await_rest();
    assert_eq!(proxy.faults().attempts, [""; 0]);
    assert!(replicas.iter().all(|replica| replica.metric("apportion_task_failures_total") == Some(0.0)));
}
