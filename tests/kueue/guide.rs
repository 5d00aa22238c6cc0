//! `docs/kueue.md`, run as it is written.

use serde_json::{Value, json};

use crate::manager::KUEUE;
use crate::recorder::Recorder;
use crate::site::{Site, Tenant, cpu_quota};
use crate::support::guide::{self, shell};
use crate::support::kueue::{cluster_queue, flavor, local_queue};
use crate::support::{binary, documents, equal, eventually, queue_path, run, sub_cluster_path};
use crate::takeover::specs;

pub fn blocks(heading: &str, language: &str) -> Vec<String> {
    guide::blocks("docs/kueue.md", heading, language)
}

/// It has a site of its own, since import reads the whole cluster.
#[test]
fn the_guide_takes_a_busy_cluster_over_and_gives_it_back() {
    let site = Site::start();
    let cluster = &site.cluster;
    let follow = |heading: &str| shell(cluster, cluster.dir(), &blocks(heading, "sh").concat());
    let await_enforced = |reason: &str| cluster.await_reason(&sub_cluster_path("main"), "Enforced", reason);
    let cpus =
        |name: &str| cpu_quota(&cluster.get(&format!("{KUEUE}/clusterqueues/{name}")))["nominalQuota"].take();
    let tenant = Tenant::new(cluster, "work");
    tenant.add_node("node", json!({}), json!({"cpu": "24", "memory": "24Gi"}));
    let reclaim = "preemption: {reclaimWithinCohort: Any}";
    cluster.apply_with_kubectl(
        &[
            flavor("general", ""),
            cluster_queue("train", "general cpu=4 memory=4Gi", &format!("cohortName: research, {reclaim}")),
            cluster_queue("tune", "general cpu=2^1 memory=2Gi", &format!("cohortName: research, {reclaim}")),
            cluster_queue("web", "general cpu=4 memory=4Gi", "cohortName: production"),
            cluster_queue("builds", "general cpu=2 memory=2Gi", "queueingStrategy: StrictFIFO"),
            local_queue("work/train", "train"),
        ]
        .concat(),
    );
    let mut recorder = Recorder::start(&tenant);
    tenant.submit("train", 6);
    tenant.await_jobs("train", 5, 1);
    let original = specs(cluster, "");

    follow("Saving the original objects");
    follow("Kubernetes and Kueue");
    await_enforced("InSync");
    assert_eq!(specs(cluster, ""), original);
    assert_eq!(follow("Previewing"), "");

    follow("Letting quota follow the nodes");
    await_enforced("Observing");
    assert!(follow("Previewing").contains("+        nominalQuota: \"8\""));
    assert_eq!(specs(cluster, ""), original);
    cluster.patch(&sub_cluster_path("main"), &json!({"spec": {"mode": "Enforce"}}));
    tenant.await_jobs("train", 6, 0);
    await_enforced("InSync");
    assert_eq!(["train", "tune", "web", "builds"].map(cpus), ["8", "4", "8", "4"]);

    tenant.finish("train", 1);
    cluster.patch(&sub_cluster_path("main"), &json!({"spec": {"prune": true}}));
    cluster.delete(&queue_path("builds"));
    cluster.await_gone(&format!("{KUEUE}/clusterqueues/builds"));
    follow("Rollback");
    let only_specs = |specs: std::collections::BTreeMap<String, Value>| {
        Vec::from_iter(specs.into_iter().map(|(name, entry)| json!([name, entry[2]])))
    };
    assert_eq!(only_specs(specs(cluster, "")), only_specs(original));
    let left = cluster.kubectl(&["get", "resourceflavors,cohorts,clusterqueues", "-o", "yaml"], "").ok();
    assert!(!left.contains("apportion.dev") && !left.contains("kind: Cohort"), "{left}");
    tenant.submit("train", 1);
    tenant.await_jobs("train", 5, 1);
    assert_eq!(recorder.peak_and_evictions(), (6, 0));
}

#[test]
fn the_guide_leads_to_an_admitted_job_and_export_prints_the_same_objects() {
    const SECTION: &str = "Starting without ClusterQueues";
    let site = Site::shared();
    let cluster = &site.cluster;
    Tenant::new(cluster, "guide").add_cpus("node", 8);
    let outputs =
        Vec::from_iter(blocks(SECTION, "sh").iter().map(|script| shell(cluster, cluster.dir(), script)));
    assert!(outputs[1].ends_with(&blocks(SECTION, "text")[0]), "{}", outputs[1]);
    assert!(outputs[2].lines().last().unwrap().contains("True"), "{}", outputs[2]);

    // Other tests add nodes and devices, which this SubCluster would follow.
    let own_nodes = json!({"kubernetes": {"resources": [], "nodeSelector": {"matchLabels": {"tenant": "guide"}}}, "interval": "1s"});
    cluster.patch(&sub_cluster_path("main"), &json!({"spec": own_nodes}));
    eventually("Kueue holds what export prints", || {
        let mut export = binary();
        export.env("KUBECONFIG", cluster.kubeconfig()).args([
            "export",
            "--to",
            "kueue",
            "--sub-cluster",
            "main",
        ]);
        let text = run(&mut export, "").stdout;
        let written = ["resourceflavors", "cohorts", "clusterqueues", "localqueues"]
            .map(|kind| cluster.list(&format!("{KUEUE}/{kind}?labelSelector=apportion.dev/sub-cluster=main")))
            .concat();
        let printed: Vec<Value> = documents(&text);
        equal(printed.len(), written.len())?;
        // The server adds its defaults to both.
        let applied = cluster.kubectl(
            &["apply", "--server-side", "--force-conflicts", "--dry-run=server", "-o", "json", "-f", "-"],
            &text,
        );
        let essence = |object: &Value| {
            let metadata = &object["metadata"];
            json!([
                object["kind"],
                metadata["name"],
                metadata["labels"],
                metadata["annotations"],
                object["spec"]
            ])
            .to_string()
        };
        let essences =
            |objects: &[Value]| objects.iter().map(essence).collect::<std::collections::BTreeSet<_>>();
        equal(essences(applied.json()["items"].as_array().unwrap()), essences(&written))
    });
    // Its watches would slow down the other tests on this site.
    cluster.delete(&sub_cluster_path("main"));
}
