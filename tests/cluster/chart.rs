//! The Helm charts. There is no kubelet, so the test runs the Deployment's command with its account's token.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/quota/deployments/apportion";
const QUEUE_CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/queues.apportion.dev";
const OPTIONS: &str = "log.format=json,http.routes=true,dashboard.enabled=true,networkPolicy.enabled=true";

/// A cluster of its own, with the chart installed.
pub fn install(options: &str) -> Cluster {
    let mut cluster = Cluster::start_bare();
    helm(&cluster, format!("install apportion charts/apportion --create-namespace {options}").trim()).ok();
    cluster.await_crds();
    cluster.start_garbage_collector();
    cluster
}

pub fn helm(cluster: &Cluster, arguments: &str) -> Outcome {
    let mut command = Command::new(tool("helm"));
    command.current_dir(repository("")).env("KUBECONFIG", cluster.kubeconfig()).env("HOME", cluster.dir());
    command.env("GOGC", SHORT_LIVED_GOGC);
    run(command.args(arguments.split(' ')).args(["--namespace", "quota"]), "")
}

/// A copy whose CRD lacks a field.
fn older_chart(cluster: &Cluster) -> String {
    let chart = cluster.dir().join("older");
    run(Command::new("cp").arg("-RL").arg(repository("charts/apportion")).arg(&chart), "").ok();
    for folder in ["crds", "crds-before-1.34"] {
        let crd = chart.join("files").join(folder).join("queues.apportion.dev.yaml");
        let text = std::fs::read_to_string(&crd).unwrap();
        std::fs::write(&crd, text.replace("routingPolicy:", "other:")).unwrap();
    }
    chart.display().to_string()
}

fn can(cluster: &Cluster, user: &str, action: &str) -> bool {
    let arguments: Vec<&str> = ["auth", "can-i", "--as", user].into_iter().chain(action.split(' ')).collect();
    cluster.kubectl(&arguments, "").stdout.starts_with("yes")
}

pub fn start_as_deployed(cluster: &Cluster) -> Controller {
    let pod = cluster.get(DEPLOYMENT)["spec"]["template"]["spec"].take();
    let token = cluster
        .kubectl(&["create", "token", "-n", "quota", pod["serviceAccountName"].as_str().unwrap()], "")
        .ok();
    let arguments: Vec<&str> =
        pod["containers"][0]["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    assert_eq!(arguments[0], "run");
    let controller = Controller::start_with(
        cluster,
        &cluster.write_kubeconfig("account", &cluster.server, token.trim()),
        &arguments[1..],
    );
    for probe in ["livenessProbe", "readinessProbe"] {
        eventually(probe, || {
            equal(controller.get(pod["containers"][0][probe]["httpGet"]["path"].as_str().unwrap()).0, 200)
        });
    }
    controller
}

#[test]
fn the_chart_installs_runs_upgrades_and_uninstalls() {
    let mut cluster = Cluster::start_bare();
    cluster.add_namespace("quota", &json!({"pod-security.kubernetes.io/enforce": "restricted"}));
    assert!(
        helm(&cluster, &format!("install apportion {}", older_chart(&cluster)))
            .ok()
            .contains("apportion-admin")
    );
    cluster.await_crds();
    cluster.start_garbage_collector();
    let deployment = cluster.get(DEPLOYMENT);
    assert_eq!(deployment["spec"]["replicas"], 2);
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "restricted"}, "spec": deployment["spec"]["template"]["spec"]});
    cluster.create("/api/v1/namespaces/quota/pods?dryRun=All", &pod);

    let unattended = helm(&cluster, "install team charts/example-tree --wait --timeout 3s");
    assert!(unattended.code != 0 && unattended.stderr.contains("not ready"), "{unattended:?}");
    helm(&cluster, "uninstall team").ok();

    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/routingPolicy";
    assert!(cluster.get(QUEUE_CRD).pointer(field).is_none());
    helm(&cluster, &format!("upgrade apportion charts/apportion --set {OPTIONS}")).ok();
    assert!(cluster.get(QUEUE_CRD).pointer(field).is_some());

    let controller = start_as_deployed(&cluster);
    helm(&cluster, "install team charts/example-tree --wait --timeout 120s").ok();
    assert_eq!(cluster.queue("team.analytics.etl")["status"]["summary"], "45 cpu, 180Gi");
    let broken = helm(
        &cluster,
        "upgrade team charts/example-tree --wait --timeout 5s --set tree.children.research.capacity=70%",
    );
    assert!(broken.code != 0 && broken.stderr.contains("Queue"), "{broken:?}");
    drop(controller);

    helm(&cluster, "uninstall apportion").ok();
    assert_eq!(cluster.get(DEPLOYMENT)["code"], 404);
    assert_eq!(cluster.queue("team.research")["status"]["path"], "root.research");
    helm(&cluster, "install apportion charts/apportion").ok();
}

#[test]
fn rights_are_no_wider_than_needed() {
    let cluster = install("");
    let account = "system:serviceaccount:quota:apportion";
    assert!(can(&cluster, account, "get secrets -n quota"));
    for action in [
        "get secrets -n default",
        "list secrets -n quota",
        "update customresourcedefinitions",
        "update queues.apportion.dev",
        "patch queues.apportion.dev",
        "delete subclusters.apportion.dev",
        "list nodes",
        "update leases/other -n quota",
    ] {
        assert!(!can(&cluster, account, action), "{action}");
    }
    for role in ["viewer", "admin"] {
        cluster
            .kubectl(
                &[
                    "create",
                    "clusterrolebinding",
                    role,
                    "--user",
                    role,
                    "--clusterrole",
                    &format!("apportion-{role}"),
                ],
                "",
            )
            .ok();
        eventually("the role is bound", || equal(can(&cluster, role, "list queues.apportion.dev"), true));
        assert_eq!(can(&cluster, role, "patch queues.apportion.dev"), role == "admin");
    }
}

#[test]
fn the_account_suffices_for_every_job() {
    let cluster = install(&format!("--set {OPTIONS}"));
    let controller = start_as_deployed(&cluster);
    cluster.kubectl(&["apply", "-f", "examples/company"], "").ok();
    cluster.await_plan();
    cluster.kubectl(&["label", "namespace", "support", "tenant-"], "").ok();
    cluster.await_plan();
    eventually("there is an Event", || {
        equal(cluster.get("/apis/events.k8s.io/v1/events").to_string().contains("ChildDeleted"), true)
    });
    assert!(controller.get("/route?queue=analytics.etl").1.contains("\"subCluster\":\"main\""));
    assert!(cluster.get("/apis/coordination.k8s.io/v1/namespaces/quota/leases/apportion")["spec"]["holderIdentity"].is_string());
    for line in controller.log().lines() {
        assert_eq!(serde_json::from_str::<Value>(line).unwrap()["level"], "INFO", "{line}");
    }

    // The metrics in the alerts and the dashboard exist. Some need a sub-cluster that is observed.
    helm(&cluster, &format!("upgrade apportion charts/apportion --set {OPTIONS},rbac.nodes=true")).ok();
    cluster.add_cpus("node", 8);
    cluster.apply(&(queue("lab", "") + &sub_cluster("lab", "root: lab, kubernetes: {}")));
    cluster.await_reason(&sub_cluster_path("lab"), "Ready", "Computed");
    let (_, metrics) = controller.get("/metrics");
    let text = ["alerts.yaml", "dashboard.json"]
        .map(|file| std::fs::read_to_string(repository("charts/apportion/files").join(file)).unwrap())
        .concat();
    for name in text
        .split(|c: char| !c.is_ascii_lowercase() && c != '_')
        .filter(|word| word.starts_with("apportion_"))
    {
        assert!(
            metrics.contains(&format!(
                "# TYPE {} ",
                name.trim_end_matches("_total").trim_end_matches("_bucket")
            )),
            "{name}"
        );
    }
}
