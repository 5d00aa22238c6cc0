//! `docs/kueue.md`, run as it is written.

use std::process::Command;

use serde_json::{Value, json};

use crate::manager::KUEUE;
use crate::site::{Site, Tenant};
use crate::support::{
    Cluster, binary, documents, equal, eventually, repository, run, sub_cluster_path, tool,
};

/// The code blocks of one language in the first section.
pub fn blocks(language: &str) -> Vec<String> {
    let page = std::fs::read_to_string(repository("docs/kueue.md")).unwrap();
    let section = page.split("\n## ").nth(1).unwrap();
    section
        .split("```")
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")))
        .map(str::to_owned)
        .collect()
}

#[track_caller]
pub fn shell(cluster: &Cluster, script: &str) -> String {
    let folders =
        ["kubectl", "helm"].map(|name| tool(name).parent().unwrap().display().to_string()).join(":");
    let mut command = Command::new("bash");
    command.env("PATH", format!("{folders}:{}", std::env::var("PATH").unwrap()));
    command.env("KUBECONFIG", cluster.kubeconfig()).env("HOME", cluster.dir()).current_dir(repository(""));
    run(command.args(["-e", "-c", script]), "").ok()
}

/// Every site was installed by the first block.
#[test]
fn the_guide_leads_to_an_admitted_job_and_export_prints_the_same_objects() {
    let site = Site::shared();
    let cluster = &site.cluster;
    Tenant::new(cluster, "guide").add_cpus("node", 8);
    let outputs: Vec<String> = blocks("sh")[1..].iter().map(|script| shell(cluster, script)).collect();
    assert!(outputs[1].ends_with(&blocks("text")[0]), "{}", outputs[1]);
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
}
