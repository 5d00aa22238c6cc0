//! What Argo CD, kustomize and Helm make of our files.

use std::process::Command;

use mlua::{Lua, LuaOptions, LuaSerdeExt, StdLib};
use serde_json::{Value, json};

use crate::support::*;

/// Argo CD runs Lua 5.1 without its standard libraries.
fn health(object: &Value) -> String {
    let config: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(repository("gitops/argocd-cm.yaml")).unwrap())
            .unwrap();
    let script = &config["data"]
        [format!("resource.customizations.health.apportion.dev_{}", object["kind"].as_str().unwrap())];
    let lua = Lua::new_with(StdLib::NONE, LuaOptions::default()).unwrap();
    lua.globals().set("obj", lua.to_value(object).unwrap()).unwrap();
    lua.load(script.as_str().unwrap()).eval::<mlua::Table>().unwrap().get("status").unwrap()
}

#[test]
fn argo_cd_reads_health_from_the_conditions() {
    let manifests = queue("root", "")
        + &queue("small", "parent: root, resources: {cpu: {capacity: 9}}")
        + &queue("orphan", "parent: nobody");
    let mut plan = apportion(&["plan", "-f", "-", "--capacity", "cpu=1", "-o", "json"], &manifests).json();
    let objects = plan["items"].as_array_mut().unwrap();
    objects.iter_mut().for_each(|object| object["metadata"]["generation"] = 1.into());
    assert_eq!(objects.iter().map(health).collect::<Vec<_>>(), ["Healthy", "Healthy", "Degraded", "Healthy"]);

    objects[0]["metadata"]["generation"] = 2.into();
    objects[1]["status"] = json!({"observedGeneration": -1});
    objects[2]["status"]["conditions"][1]["type"] = "Reconciling".into();
    assert_eq!(objects[..3].iter().map(health).collect::<Vec<_>>(), ["Progressing"; 3]);

    for (reason, expected) in [
        ("Observing", "Healthy"),
        ("Progressing", "Progressing"),
        ("Held", "Suspended"),
        ("Refused", "Degraded"),
    ] {
        let mut sub_cluster = objects[3].clone();
        let enforced = json!({"type": "Enforced", "status": "False", "reason": reason, "message": ""});
        sub_cluster["status"]["conditions"].as_array_mut().unwrap().push(enforced);
        assert_eq!(health(&sub_cluster), expected);
    }
}

#[test]
fn a_kustomize_name_prefix_keeps_a_tree_whole() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir(dir.path().join("component")).unwrap();
    for (from, to) in [
        ("gitops/kustomize/kustomization.yaml", "component/kustomization.yaml"),
        ("gitops/kustomize/name-references.yaml", "component/name-references.yaml"),
        ("examples/federation/queues.yaml", "queues.yaml"),
        ("examples/federation/sub-clusters.yaml", "sub-clusters.yaml"),
    ] {
        std::fs::copy(repository(from), dir.path().join(to)).unwrap();
    }
    let kustomization =
        "{namePrefix: prod-, resources: [queues.yaml, sub-clusters.yaml], components: [component]}";
    std::fs::write(dir.path().join("kustomization.yaml"), kustomization).unwrap();
    let rendered = run(Command::new(tool("kubectl")).arg("kustomize").arg(dir.path()), "").ok();
    assert!(rendered.contains("name: prod-europe"));
    apportion(&["plan", "--strict", "-f", "-"], &rendered).ok();
}

fn helm(arguments: &str) -> Outcome {
    run(
        Command::new(tool("helm"))
            .current_dir(repository(""))
            .env("KUBECONFIG", "/nonexistent")
            .args(arguments.split(' ')),
        "",
    )
}

#[test]
fn the_example_chart_renders_a_sound_tree() {
    let rendered = helm("template team charts/example-tree").ok();
    let plan = apportion(&["plan", "--strict", "-f", "-", "-o", "json"], &rendered);
    assert_eq!((plan.code, &plan.json()["items"][3]["status"]["path"]), (0, &json!("root.Analytics.etl")));
}

#[test]
fn a_name_in_the_example_chart_survives_a_move() {
    let parents = |values: &str| {
        let objects = documents(&helm(format!("template team charts/example-tree {values}").trim()).ok());
        let queues = objects.iter().filter(|object| object["kind"] == "Queue");
        Value::from_iter(
            queues.map(|it| (it["metadata"]["name"].as_str().unwrap(), it["spec"]["parent"].clone())),
        )
    };
    assert_eq!(parents("")["team.analytics.etl"], "team.analytics");

    let moved = r#"{"name":"team.analytics","children":{"etl":{}}}"#;
    let moved = parents(&format!(
        "--set tree.children.Analytics=null --set-json tree.children.research.children.Analytics={moved}"
    ));
    assert_eq!(moved["team.analytics"], "team.research");
    assert_eq!(moved["team.analytics.etl"], "team.analytics");
}

#[test]
fn the_packaged_chart_holds_the_crds_and_renders_every_option() {
    let dir = tempfile::tempdir().unwrap();
    helm("lint --strict --kube-version 1.34.0 charts/apportion").ok();
    helm(&format!("package charts/apportion --destination {}", dir.path().display())).ok();
    let template = format!(
        "template a {}/apportion-{}.tgz --kube-version 1.34.0",
        dir.path().display(),
        env!("CARGO_PKG_VERSION")
    );
    let options = ["serviceMonitor", "alerts", "dashboard", "networkPolicy"]
        .map(|option| format!("{option}.enabled=true"))
        .join(",");
    let rendered = helm(&format!(
        "{template} --set {options},rbac.kueue=true,alerts.labels.a=b,priorityClassName=high,nodeSelector.a=b"
    ))
    .ok();
    let objects: Vec<Value> =
        rendered.split("\n---\n").map(|text| serde_saphyr::from_str(text).unwrap()).collect();
    let of_kind = |kind: &str| objects.iter().filter(|object| object["kind"] == kind).collect::<Vec<_>>();

    let stored: Value = serde_saphyr::from_str(
        &std::fs::read_to_string(repository("crds/queues.apportion.dev.yaml")).unwrap(),
    )
    .unwrap();
    assert_eq!(of_kind("CustomResourceDefinition")[0]["spec"], stored["spec"]);
    assert_eq!(
        ["ServiceMonitor", "PrometheusRule", "NetworkPolicy", "PodDisruptionBudget"]
            .map(|kind| of_kind(kind).len()),
        [1; 4]
    );
    assert!(
        serde_json::from_str::<Value>(of_kind("ConfigMap")[0]["data"]["apportion.json"].as_str().unwrap())
            .is_ok()
    );
    let pod = &of_kind("Deployment")[0]["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["image"], format!("apportion:{}", env!("CARGO_PKG_VERSION")));
    assert_eq!((&pod["priorityClassName"], &pod["nodeSelector"]), (&json!("high"), &json!({"a": "b"})));
    assert!(helm(&format!("{template} --set replica=3")).stderr.contains("replica"));
}
