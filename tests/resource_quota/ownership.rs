//! Which namespaces and quotas are apportion's, and how they cease to be.

use serde_json::json;

use crate::site::Site;
use crate::support::quota::{QUOTAS, namespace_path, quota, quota_path};
use crate::support::{equal, eventually, queue, queue_path, sub_cluster_path};

const FAST: &str = "interval: 1s";

#[test]
fn a_namespace_that_leaves_keeps_what_it_uses_until_prune_lifts_the_limit() {
    let site = Site::start(30, &[("stays", "stays"), ("created", "created"), ("adopted", "adopted")]);
    site.apply_with_kubectl(&quota("adopted/compute", "cpu: 7, pods: 9, services: 2"));
    let original = site.get(&quota_path("adopted", "compute"))["spec"].take();
    site.enforce(&format!("{FAST}, adopt: true"), &[("stays", "1w"), ("created", "1w"), ("adopted", "1w")]);
    site.await_limits(&[("stays", 10), ("created", 10), ("adopted", 10)]);
    let pods = ["created", "created", "adopted"].map(|namespace| site.run_pod(namespace, 2));
    site.await_use(6);

    ["created", "adopted"].into_iter().for_each(|name| site.delete(&queue_path(name)));
    site.await_limits(&[("stays", 24), ("created", 4), ("adopted", 2)]);
    let leftovers =
        ["root.adopted (ResourceQuota adopted/compute)", "root.created (ResourceQuota created/apportion)"];
    site.await_status(&sub_cluster_path("main"), "/leftovers", json!(leftovers));
    site.assert_refuses("created", 1);
    let answer = crate::support::explain::explain(&site.kubeconfig(), "-n created").stderr;
    assert!(answer.contains("Its ResourceQuota apportion is a leftover of root.created"), "{answer}");
    site.delete(&pods[0]);
    site.await_limits(&[("stays", 26), ("created", 2)]);

    site.edit(json!({"prune": true}));
    site.await_limits(&[("created", 0), ("adopted", 0)]);
    site.await_enforced("Progressing", "is draining");
    assert_eq!(site.own_quota("adopted")["spec"]["hard"]["pods"], "0");
    pods[1..].iter().for_each(|pod| site.delete(pod));
    site.await_gone(&quota_path("created", "apportion"));
    site.await_limits(&[("stays", 30)]);
    site.await_enforced("InSync", "");
    let given_back = site.get(&quota_path("adopted", "compute"));
    assert_eq!(given_back["spec"], original);
    assert!(!given_back["metadata"].to_string().contains("apportion.dev/"), "{given_back}");
}

#[test]
fn stopping_refuses_pods_and_an_adopted_count_comes_back() {
    let site = Site::start(10, &[("a", "a")]);
    site.apply_with_kubectl(&quota("a/compute", "requests.cpu: 7, pods: 9"));
    site.enforce("adopt: true", &[("a", "100%")]);
    site.await_limits(&[("a", 10)]);
    site.run_pod("a", 1);
    let await_pods_limit = |count: &str| {
        eventually("the limit on Pods is set", || {
            equal(&site.own_quota("a")["status"]["hard"]["pods"], count)
        });
    };
    site.declare(&[("a", "100%, state: Stopped")]);
    await_pods_limit("0");
    site.assert_refuses("a", 1);
    assert_eq!(site.pods("a").len(), 1);
    site.declare(&[("a", "100%")]);
    await_pods_limit("9");
    site.run_pod("a", 1);
}

#[test]
fn without_adopt_it_stands_beside_other_quotas_and_leaves_a_namesake_alone() {
    let site = Site::start(20, &[("a", "a"), ("b", "b")]);
    site.apply_with_kubectl(
        &(quota("a/compute", "requests.cpu: 3") + &quota("b/apportion", "requests.cpu: 4")),
    );
    site.enforce("", &[("a", "50%"), ("b", "50%")]);
    site.await_limits(&[("a", 10)]);
    site.await_enforced("Conflict", "ResourceQuota b/apportion is in the way");
    site.await_enforced("Conflict", "bind first: cpu in ResourceQuota a/compute");
    site.assert_refuses("a", 4);

    site.edit(json!({"adopt": true}));
    site.await_limits(&[("b", 10)]);
    site.await_enforced("InSync", "");
    assert_eq!(site.get(&quota_path("a", "compute"))["spec"], json!({"hard": {"requests.cpu": "3"}}));
}

#[test]
fn a_namespace_stays_with_the_leaf_that_has_it_and_the_others_say_so() {
    let site = Site::start(20, &[("web", "young")]);
    site.enforce("", &[("old", "25%"), ("young", "75%")]);
    site.await_limits(&[("web", 15)]);
    site.await_enforced("InSync", "nothing can use their shares: root.old");
    let by_name = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: web}}";
    site.apply(&queue("old", &format!("parent: root, capacity: 25%, {by_name}")));
    site.await_words(&queue_path("old"), "Degraded", "NamespaceTaken", "web is in root.young");
    site.await_limits(&[("web", 15)]);

    site.patch(&namespace_path("web"), &json!({"metadata": {"labels": {"team": null}}}));
    site.await_limits(&[("web", 5)]);
    eventually("the warning is gone", || {
        equal(crate::support::condition(&site.queue("old"), "Degraded"), json!(null))
    });
}

/// The kubeconfig leads to the controller's own cluster, and its namespace there is `default`.
#[test]
fn the_system_namespaces_are_never_limited_and_the_preview_says_so() {
    let site = Site::start(50, &[("web", "web")]);
    let defaults =
        json!({"limits": [{"type": "Container", "defaultRequest": {"cpu": "1", "memory": "1Gi"}}]});
    let limit_range = json!({"metadata": {"name": "defaults"}, "spec": defaults});
    site.create("/api/v1/namespaces/web/limitranges", &limit_range);
    site.add_namespace("bare", &json!({}));
    let leaf = |name: &str| {
        queue(
            name,
            &format!(
                "parent: root, namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {name}}}}}"
            ),
        )
    };
    site.enforce("", &[]);
    site.edit(json!({"mode": "Observe"}));
    site.apply(&["kube-system", "default", "web", "bare"].map(leaf).concat());
    for words in
        ["selects the namespace kube-system", "selects the namespace default", "a default request: bare."]
    {
        site.await_enforced("Observing", words);
    }

    site.edit(json!({"mode": "Enforce"}));
    site.await_enforced("Conflict", "never limits");
    eventually("only the others have quotas", || {
        let namespaces = site.list(QUOTAS).into_iter().map(|mut quota| quota["metadata"]["namespace"].take());
        equal(Vec::from_iter(namespaces), ["bare", "web"])
    });
    assert!(!site.controller.log().contains("a rollout failed"));
}
