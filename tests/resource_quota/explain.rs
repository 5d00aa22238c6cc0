//! Each cause for which a ResourceQuota keeps work from starting.

use serde_json::{Value, json};

use crate::site::Site;
use crate::support::explain::{await_answer, explain};
use crate::support::queue_path;
use crate::support::quota::{pod_spec, quota};

impl Site {
    #[track_caller]
    fn await_answer(&self, arguments: &str, cause: &str, words: &[&str]) -> Value {
        await_answer(&self.kubeconfig(), arguments, cause, words)
    }

    fn submit(&self, namespace: &str, name: &str, spec: Value) {
        self.create(
            &format!("/apis/batch/v1/namespaces/{namespace}/jobs"),
            &json!({"metadata": {"name": name}, "spec": spec}),
        );
    }
}

#[test]
fn work_waits_for_its_guarantee_for_others_to_make_room_or_for_a_stopped_queue() {
    let site = Site::start(10, &[("web", "web"), ("batch", "batch"), ("lone", "none")]);
    site.enforce("interval: 1s", &[("web", "40%"), ("batch", "60%")]);
    site.await_limits(&[("web", 4), ("batch", 6)]);
    site.await_answer("-n web", "NotWaiting", &["root.web is guaranteed 4 cpu, 16Gi, uses nothing"]);
    assert!(explain(&site.kubeconfig(), "-n lone").stderr.contains("no leaf selects the namespace \"lone\""));

    site.submit_job("web", "wide", 3, 2);
    site.await_pods("web", 2);
    let full = [
        "Job web/wide waits for 2 cpu",
        "the guarantee of root.web, and 4 of that 4 is in use",
        "spec.capacity of Queue web",
    ];
    site.await_answer("-n web job/wide", "Guarantee", &full);
    site.await_answer("web", "Guarantee", &["Work in root.web waits for 2 cpu"]);
    site.submit_job("web", "large", 1, 5);
    site.await_answer("-n web job/large", "NeverFits", &["each asks for 5 cpu", "at most 4"]);
    let missing = explain(&site.kubeconfig(), "-n web pod/large");
    assert!(missing.code == 2 && missing.stderr.contains("explain its Job"), "{missing:?}");

    let labels = json!({"app": "site"});
    let mut template = json!({"metadata": {"labels": labels}, "spec": pod_spec(6)});
    template["spec"]["restartPolicy"] = "Always".into();
    let deployments = "/apis/apps/v1/namespaces/batch/deployments";
    let spec = json!({"selector": {"matchLabels": labels}, "template": template});
    site.create(deployments, &json!({"metadata": {"name": "site"}, "spec": spec}));
    site.await_pods("batch", 1);
    let update = json!({"spec": {"template": {"metadata": {"annotations": {"version": "2"}}}}});
    site.patch(&format!("{deployments}/site"), &update);
    site.await_answer("-n batch deployment/site", "Guarantee", &["waits for 6 cpu"]);

    site.declare(&[("web", "100%"), ("batch", "0%")]);
    site.await_answer(
        "-n web job/large",
        "Borrowed",
        &["others still use", "root.batch (6)", "evicts nothing"],
    );

    site.patch(&queue_path("web"), &json!({"spec": {"state": "Stopped"}}));
    site.await_answer("-n web job/large", "Stopped", &["root.web is stopped"]);
}

#[test]
fn work_waits_for_a_missing_request_for_another_quota_or_not_for_quota() {
    let site = Site::start(10, &[("web", "web")]);
    site.enforce("interval: 1s", &[("web", "100%")]);
    site.await_limits(&[("web", 10)]);
    site.run_pod("web", 1);

    let labels = json!({"app": "site"});
    let template =
        json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "site", "image": "site"}]}});
    let deployment = json!({"metadata": {"name": "site"}, "spec": {"selector": {"matchLabels": labels}, "template": template}});
    site.create("/apis/apps/v1/namespaces/web/deployments", &deployment);
    site.await_answer(
        "-n web deploy/site",
        "NoRequest",
        &["limits cpu, and a container requests none", "LimitRange"],
    );

    site.submit_job("web", "small", 1, 1);
    site.await_answer("-n web job/small", "NotQuota", &["Quota is not the cause", "waits for the scheduler"]);
    let pod =
        site.pods("web").into_iter().find(|pod| pod["metadata"]["labels"]["job-name"] == "small").unwrap();
    let name = pod["metadata"]["name"].as_str().unwrap();
    let status = format!("/api/v1/namespaces/web/pods/{name}/status");
    let unschedulable =
        json!({"type": "PodScheduled", "status": "False", "message": "0/1 nodes are available."});
    site.patch(&status, &json!({"status": {"conditions": [unschedulable]}}));
    site.await_answer(&format!("-n web pod/{name}"), "NotQuota", &["has no node: 0/1 nodes are available."]);
    site.patch(&status, &json!({"status": {"phase": "Running", "conditions": []}}));
    assert_eq!(site.await_answer("-n web job/small", "NotWaiting", &["runs"])["queue"], "web");
    site.submit("web", "paused", json!({"suspend": true, "template": {"spec": pod_spec(1)}}));
    site.await_answer("-n web job/paused", "NotQuota", &["is suspended"]);

    site.apply_with_kubectl(&quota("web/extra", "requests.memory: 3Gi"));
    site.await_status("/api/v1/namespaces/web/resourcequotas/extra", "/used/requests.memory", "2Gi");
    site.submit_job("web", "second", 1, 2);
    site.await_answer("-n web job/second", "OtherQuota", &["the ResourceQuota extra", "2Gi of its 3Gi"]);
    site.apply_with_kubectl(&quota("web/extra", "count/pods: 2"));
    site.await_status("/api/v1/namespaces/web/resourcequotas/extra", "/used/count~1pods", "2");
    site.submit_job("web", "third", 1, 1);
    site.await_answer("-n web job/third", "OtherQuota", &["extra, requested: count/pods=1"]);
}

#[test]
fn a_budget_that_is_used_up_comes_before_one_that_is_only_in_another_namespace() {
    let site = Site::start(8, &[("dev", "shop"), ("prod", "shop")]);
    site.enforce("interval: 1s", &[("shop", "100%")]);
    site.await_limits(&[("dev", 4), ("prod", 4)]);
    let pod = |cpus: &str, memory: &str| {
        let mut spec = pod_spec(1);
        spec["containers"][0]["resources"]["requests"] = json!({"cpu": cpus, "memory": memory});
        json!({"template": {"spec": spec}})
    };
    site.submit("dev", "cache", pod("100m", "15Gi"));
    site.submit("prod", "cache", pod("100m", "15Gi"));
    site.await_status(&queue_path("shop"), "/partitions/default/load/used/memory", "30Gi");

    // Its CPUs are above the namespace's limit and fit into the budget. Its memory fits into neither.
    site.submit("prod", "large", pod("6", "3Gi"));
    site.await_answer("-n prod job/large", "Guarantee", &["waits for 3Gi", "30Gi of that 32Gi is in use"]);
}
