//! Edits by hand, refused writes, and namespaces that hang.

use std::time::Duration;

use serde_json::json;

use crate::site::Site;
use crate::support::quota::{millicores, namespace_path, quota_path};
use crate::support::{Cluster, Controller, equal, queue, sub_cluster, sub_cluster_path, within};

const PAIR: [(&str, &str); 2] = [("a", "a"), ("b", "b")];
/// Anything slower has waited for the next poll, which comes after 30 s.
const PROMPTLY: Duration = Duration::from_secs(20);

#[track_caller]
fn await_promptly(site: &Site, namespace: &str, cpus: u64) {
    within(PROMPTLY, &format!("{namespace} has {cpus} CPUs"), || {
        equal(millicores(&site.own_quota(namespace)["spec"]["hard"]), Some(cpus * 1000))
    });
}

#[test]
fn a_quota_that_is_edited_or_deleted_is_restored_with_an_event() {
    let site = Site::start(20, &PAIR);
    site.enforce("interval: 1h", &[("a", "25%"), ("b", "75%")]);
    site.await_enforced("InSync", "");
    let hard = json!({"requests.cpu": "100", "requests.memory": null, "services": "3"});
    site.patch(&quota_path("a", "apportion"), &json!({"spec": {"hard": hard}}));
    await_promptly(&site, "a", 5);
    site.await_event(
        "DriftCorrected",
        "a/apportion of root.a: requests.cpu from 100 to 5, set requests.memory to 20Gi",
    );
    assert_eq!(site.own_quota("a")["spec"]["hard"]["services"], "3");
    site.await_enforced("InSync", "");

    site.delete(&quota_path("b", "apportion"));
    await_promptly(&site, "b", 15);
    site.await_event("DriftCorrected", "create ResourceQuota b/apportion");
    site.await_enforced("InSync", "");

    let scope =
        json!({"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["none"]}]});
    site.patch(&quota_path("b", "apportion"), &json!({"spec": {"scopeSelector": scope}}));
    site.await_event("DriftCorrected", "remove scopeSelector");
    assert_eq!(site.own_quota("b")["spec"].get("scopeSelector"), None);
}

#[test]
fn a_write_that_a_policy_refuses_delays_no_other_and_is_tried_again() {
    let site = Site::start(40, &[("a", "a"), ("b", "b"), ("frozen", "frozen"), ("late", "none")]);
    site.apply_with_kubectl(
        r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: freeze}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [resourcequotas]}]
  validations: [{expression: "object.metadata.namespace != 'frozen'", message: it is frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: freeze}
spec: {policyName: freeze, validationActions: [Deny]}
"#,
    );
    crate::support::eventually("the policy applies", || {
        let probe = ["create", "quota", "probe", "-n", "frozen", "--dry-run=server"];
        equal(site.kubectl(&probe, "").stderr.contains("it is frozen"), true)
    });
    site.enforce("interval: 1h", &[("a", "50%"), ("b", "50%")]);
    site.await_limits(&[("a", 20), ("b", 20)]);
    site.declare(&[("a", "25%"), ("frozen", "25%")]);
    site.await_limits(&[("a", 10), ("b", 20)]);
    site.await_enforced("Refused", "cannot write ResourceQuota frozen/apportion");
    site.await_event("Applied", "requests.cpu from 20 to 10");
    let applied = json!(site.list("/api/v1/events?fieldSelector=reason=Applied")).to_string();
    assert!(!applied.contains("frozen"), "{applied}");

    site.declare(&[("a", "50%"), ("b", "25%")]);
    await_promptly(&site, "a", 20);
    site.patch(&namespace_path("late"), &json!({"metadata": {"labels": {"team": "a"}}}));
    await_promptly(&site, "late", 10);
    site.await_enforced("Refused", "it is frozen");

    site.kubectl(&["delete", "validatingadmissionpolicybinding", "freeze"], "").ok();
    site.await_limits(&[("frozen", 10)]);
    site.await_enforced("InSync", "");
}

#[test]
fn a_namespace_that_hangs_in_deletion_delays_no_other() {
    let site = Site::start(20, &[("a", "a"), ("doomed", "a"), ("b", "b")]);
    site.enforce("interval: 1h", &[("a", "50%"), ("b", "50%")]);
    site.await_limits(&[("a", 5), ("doomed", 5), ("b", 10)]);
    let finalizers = |list| json!({"metadata": {"finalizers": list}});
    site.patch(&quota_path("doomed", "apportion"), &finalizers(json!(["example.com/stuck"])));
    site.delete(&namespace_path("doomed"));
    await_promptly(&site, "a", 10);
    site.declare(&[("a", "25%"), ("b", "75%")]);
    await_promptly(&site, "b", 15);
    site.await_enforced("InSync", "");
    assert_eq!(site.get(&namespace_path("doomed"))["status"]["phase"], "Terminating");
    site.patch(&quota_path("doomed", "apportion"), &finalizers(json!(null)));
}

#[test]
fn a_cluster_without_nodes_keeps_its_quotas() {
    let site = Site::start(20, &PAIR);
    site.enforce("interval: 1s", &[("a", "50%"), ("b", "50%")]);
    site.await_enforced("InSync", "");
    let writes = site.writes();
    site.patch("/api/v1/nodes/node", &json!({"spec": {"unschedulable": true}}));
    site.await_enforced("Held", "no capacity");
    site.patch("/api/v1/nodes/node", &json!({"spec": {"unschedulable": false}}));
    site.await_enforced("InSync", "");
    assert_eq!(site.writes(), writes);
}

#[test]
fn nothing_is_in_sync_or_raised_until_kube_controller_manager_has_acknowledged() {
    let mut cluster = Cluster::start();
    cluster.add_cpus("node", 20);
    ["a", "b"].into_iter().for_each(|name| cluster.add_namespace(name, &json!({"tenant": "true"})));
    let _controller = Controller::start(&cluster);
    let root = queue("root", "autoCreate: {namespaces: {selector: {matchLabels: {tenant: 'true'}}}}");
    cluster
        .apply(&(root + &sub_cluster("main", "root: root, mode: Enforce, kubernetes: {resourceQuota: {}}")));
    let main = sub_cluster_path("main");
    cluster.await_words(&main, "Enforced", "Progressing", "kube-controller-manager has not taken in");
    cluster.apply(&queue("a", "parent: root, capacity: 3w"));
    cluster.await_words(&main, "Enforced", "Progressing", "a/apportion of root.a rises once there is room");
    crate::support::eventually("b is lowered", || {
        equal(millicores(&cluster.own_quota("b")["spec"]["hard"]), Some(5000))
    });
    assert_eq!(millicores(&cluster.own_quota("a")["spec"]["hard"]), Some(10_000));

    cluster.start_controllers();
    cluster.await_limits(&[("a", 15), ("b", 5)]);
    cluster.await_reason(&main, "Enforced", "InSync");
}
