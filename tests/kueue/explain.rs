//! Each cause for which a Job waits in Kueue.

use serde_json::{Value, json};

use crate::manager::KUEUE;
use crate::site::{Site, Tenant};
use crate::support::explain::{await_answer, explain};
use crate::support::kueue::{cluster_queue, flavor};
use crate::support::{equal, eventually, queue_path, sub_cluster_path};

impl Tenant<'_> {
    fn submit_named(&self, name: &str, queue: &str, cpus: u32) {
        self.submit_job(json!({"name": name}), queue, json!({"cpu": cpus.to_string()}), json!({}));
    }

    #[track_caller]
    fn await_answer(&self, name: &str, cause: &str, words: &[&str]) -> Value {
        await_answer(&self.cluster.kubeconfig(), &format!("-n {} {name}", self.name), cause, words)
    }
}

#[test]
fn a_job_waits_for_a_max_for_a_borrower_or_for_a_full_cluster() {
    let site = Site::shared();
    let tenant = site.tenant("why");
    tenant.add_cpus("node", 10);
    tenant.queues(&[
        ("a", "root", "capacity: 40%, maxCapacity: 60%"),
        ("a1", "a", "resources: {cpu: {maxCapacity: 4}}"),
        ("a2", "a", ""),
        ("b", "root", "capacity: 60%"),
    ]);
    tenant.start("", "");
    tenant.await_enforced("InSync");
    tenant.await_answer("ns/why", "NotWaiting", &["may use 3 queues"]);

    tenant.submit_named("first", "a1", 4);
    tenant.await_jobs("a1", 1, 0);
    tenant.submit_named("own", "a1", 1);
    let own = [
        "Job why/own waits for 1 cpu",
        "why.a.a1 uses 4 of its max of 4",
        "resources.cpu.maxCapacity of Queue why.a1",
    ];
    let report = tenant.await_answer("job/own", "Max", &own);
    assert_eq!(report["queue"], "why.a1");
    tenant.submit_named("inner", "a2", 3);
    tenant.await_answer(
        "job.batch/inner",
        "Max",
        &["why.a uses 4 of its max of 6, which binds", "of Queue why.a,"],
    );
    tenant.submit_named("huge", "a2", 7);
    tenant.await_answer(
        "job/huge",
        "NeverFits",
        &["asks for 7 cpu, and the max of why.a is 6", "at most 6 cpu"],
    );
    tenant.submit_job(json!({"name": "both"}), "a1", json!({"cpu": "7", "memory": "9Ti"}), json!({}));
    tenant.await_answer("job/both", "NeverFits", &["asks for 7 cpu", "It also asks for 9Ti memory"]);
    tenant.submit_named("vast", "b", 11);
    tenant.await_answer("job/vast", "NeverFits", &["there is only 10 in all"]);

    tenant.submit("a2", 2);
    tenant.await_jobs("a2", 2, 2);
    tenant.submit_named("entitled", "b", 6);
    let borrowed =
        ["borrowing the guarantee of why.b, which uses 0 of its 6", "why.a.a1 (2)", "kueue.reclaim: Any"];
    tenant.await_answer("job/entitled", "Borrowed", &borrowed);
    tenant.submit_named("beyond", "b", 7);
    tenant.await_answer("job/beyond", "Full", &["beyond the guarantee of why.b", "only 4 is idle"]);
    tenant.await_answer("job/first", "NotQuota", &["Quota is not the cause"]);

    // A team lead may not read Workloads.
    let lead = site.cluster.viewer("why", "jobs,pods");
    await_answer(&lead, "-n why job/entitled", "Borrowed", &borrowed);
    let text = explain(&lead, "-n why job/entitled").stdout;
    assert!(
        text.starts_with("Job why/entitled waits for 6 cpu, because") && text.lines().count() < 12,
        "{text}"
    );
    assert!(text.contains("You may not list events, limitranges, workloads, resourcequotas"), "{text}");

    for name in ["cq/why.b", "localqueue/b", "why.b"] {
        assert_eq!(tenant.await_answer(name, "Borrowed", &["Work in why.b waits"])["path"], "why.b");
    }
    let missing = explain(&lead, "-n why job/absent");
    assert!(missing.code == 2 && missing.stderr.contains("has no Job \"absent\""), "{missing:?}");
}

#[test]
fn a_job_waits_for_a_stopped_queue_a_local_queue_or_a_toleration() {
    let site = Site::shared();
    let tenant = site.tenant("barred");
    tenant.add_cpus("node", 10);
    tenant.add_node(
        "gpus",
        json!({"gpu": "barred"}),
        json!({"cpu": "8", "memory": "64Gi", "nvidia.com/gpu": "4"}),
    );
    tenant.queues(&[
        ("closed", "root", "state: Stopped"),
        ("inside", "closed", ""),
        ("train", "root", "partitions: {gpu: {capacity: 100%}}"),
        ("other", "root", "namespaceSelector: {matchLabels: {absent: label}}"),
    ]);
    tenant.start("", "partitions: {gpu: {nodeLabels: {gpu: barred}}}");
    tenant.await_enforced("InSync");

    tenant.submit_named("stopped", "inside", 1);
    tenant.await_answer(
        "job/stopped",
        "Stopped",
        &["barred.closed is stopped", "spec.state of Queue barred.closed"],
    );
    tenant.submit_named("typo", "trian", 1);
    tenant.await_answer("job/typo", "NoLocalQueue", &["has no LocalQueue \"trian\"", "queue-name to train."]);

    let gpus = |count: u32| json!({"cpu": "1", "nvidia.com/gpu": count.to_string()});
    tenant.submit_job(json!({"name": "intolerant"}), "train", gpus(1), json!({}));
    let toleration = r#"tolerations: [{key: apportion.dev/partition, value: "gpu", effect: NoSchedule}]"#;
    tenant.await_answer("job/intolerant", "NoToleration", &["only in partition gpu", toleration]);
    let tolerant: Value = serde_saphyr::from_str(toleration).unwrap();
    tenant.submit_job(json!({"name": "tolerant"}), "train", gpus(1), tolerant.clone());
    tenant.await_jobs("train", 1, 1);
    tenant.submit_job(json!({"name": "greedy"}), "train", gpus(5), tolerant);
    tenant.await_answer("job/greedy", "NeverFits", &["5 nvidia.com/gpu in partition gpu", "only 4 in all"]);

    let local_queues = format!("{KUEUE}/namespaces/barred/localqueues");
    let by_hand = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "LocalQueue", "metadata": {"name": "by-hand"}, "spec": {"clusterQueue": "barred.other"}});
    site.cluster.create(&local_queues, &by_hand);
    tenant.submit_named("stranger", "by-hand", 1);
    tenant.await_answer("job/stranger", "NamespaceNotSelected", &["does not admit the namespace barred"]);
    site.cluster.patch(&format!("{local_queues}/by-hand"), &json!({"spec": {"stopPolicy": "Hold"}}));
    tenant.await_answer("job/stranger", "Stopped", &["its LocalQueue is stopped"]);
    tenant.await_answer("lq/by-hand", "Stopped", &["The LocalQueue by-hand admits no new work"]);

    site.cluster.patch(&sub_cluster_path("barred"), &json!({"spec": {"mode": "Observe"}}));
    let report = tenant.await_answer("job/greedy", "NotEnforced", &["its mode is Observe"]);
    assert!(report["answer"]["notes"][0].as_str().unwrap().starts_with("Kueue says: "), "{report}");
}

#[test]
fn a_driver_waits_for_the_limit_on_drivers_and_work_for_what_is_kept_back() {
    let site = Site::shared();
    let tenant = site.tenant("held");
    tenant.add_cpus("node", 20);
    tenant.queues(&[
        ("etl", "root", "capacity: 50%, maxAMShare: 20%, kueue: {drivers: {}}"),
        ("kept", "root", "capacity: 40%, lendingLimit: 0%"),
        ("web", "root", "capacity: 10%"),
    ]);
    tenant.start("", "");
    tenant.await_enforced("InSync");

    tenant.submit("etl-drivers", 2);
    tenant.await_jobs("etl-drivers", 2, 0);
    let container = json!({"name": "spark", "image": "spark", "resources": {"requests": {"cpu": "1"}}});
    let metadata = json!({"name": "third", "labels": {"kueue.x-k8s.io/queue-name": "etl-drivers"}});
    site.cluster.create(
        "/api/v1/namespaces/held/pods",
        &json!({"metadata": metadata, "spec": {"containers": [container]}}),
    );
    tenant.await_answer(
        "pod/third",
        "DriverLimit",
        &["the drivers of held.etl use 2 of their limit of 2 cpu"],
    );
    tenant.submit_named("large", "etl-drivers", 3);
    tenant.await_answer("job/large", "NeverFits", &["may use 2 cpu", "kueue.drivers.minCapacity"]);

    tenant.submit_named("eleven", "web", 11);
    tenant.await_answer("job/eleven", "Full", &["only 10 is idle", "keep back another 8"]);
    tenant.submit_named("thirteen", "web", 13);
    tenant.await_answer("job/thirteen", "NeverFits", &["leaves held.web only 12"]);
    site.cluster.patch(&queue_path("held.kept"), &json!({"spec": {"lendingLimit": "100%"}}));
    tenant.await_jobs("web", 1, 1);
}

#[test]
fn a_job_waits_although_the_tree_has_room() {
    let site = Site::shared();
    let tenant = site.tenant("room");
    tenant.add_cpus("node", 10);
    let strict = "cohortName: room, queueingStrategy: StrictFIFO";
    let by_hand = cluster_queue("room.old", "room-any cpu=5 pods=2", strict);
    site.cluster.apply_with_kubectl(&(flavor("room-any", "") + &by_hand));
    tenant.queues(&[("old", "root", ""), ("new", "root", "")]);
    tenant.start("", "adopt: true");
    tenant.await_enforced("InSync");

    tenant.submit_job(
        json!({"name": "device"}),
        "new",
        json!({"cpu": "1", "example.com/fpga": "1"}),
        json!({}),
    );
    tenant.await_answer("job/device", "NeverFits", &["1 example.com/fpga, and no node has any"]);

    tenant.submit("old", 2);
    tenant.await_jobs("old", 2, 0);
    tenant.submit_named("third", "old", 1);
    tenant.await_answer("job/third", "OtherQuota", &["room.old allows 2 pods", "and uses 2"]);
    tenant.withdraw("old");
    tenant.finish("old", 2);

    tenant.submit_named("large", "old", 11);
    tenant.await_jobs("old", 0, 1);
    let created = |name: &str| site.cluster.get(&format!("/apis/batch/v1/namespaces/room/jobs/{name}"));
    let large: jiff::Timestamp =
        created("large")["metadata"]["creationTimestamp"].as_str().unwrap().parse().unwrap();
    eventually("a later second has begun", || {
        equal(jiff::Timestamp::now().as_second() > large.as_second() + 2, true)
    });
    tenant.submit_named("small", "old", 1);
    tenant.await_answer("job/small", "EarlierWork", &["is StrictFIFO, so it waits behind large"]);

    let range = json!({"metadata": {"name": "small"}, "spec": {"limits": [{"type": "Container", "max": {"cpu": "1"}}]}});
    site.cluster.create("/api/v1/namespaces/room/limitranges", &range);
    tenant.submit_named("beyond-range", "new", 2);
    tenant.await_answer("job/beyond-range", "NotQuota", &["break a LimitRange"]);
}
