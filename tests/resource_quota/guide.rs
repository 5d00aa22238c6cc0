//! `docs/resource-quota.md` and the README's first example, run as they are written.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::guide::{blocks, shell};
use crate::support::quota::{QUOTAS, quota};
use crate::support::{Cluster, Controller, equal, eventually, repository, sub_cluster, sub_cluster_path};

const GUIDE: &str = "docs/resource-quota.md";

/// Each department's namespaces, with their CPUs. They add up to 100.
fn departments() -> [(&'static str, Vec<(String, u64)>); 4] {
    let numbered = |name: &str, cpus: &[u64]| {
        Vec::from_iter(cpus.iter().enumerate().map(|(index, &cpus)| (format!("{name}-{index}"), cpus)))
    };
    let search = [("search-dev", 2), ("search-staging", 2), ("search-prod", 4)]
        .map(|(name, cpus)| (name.to_owned(), cpus));
    [
        ("research", numbered("lab", &[3, 3, 3, 3, 3, 6, 6])),
        ("product", [search.to_vec(), numbered("app", &[2, 2, 4, 4])].concat()),
        ("data", numbered("etl", &[5, 5, 5, 5, 5, 8])),
        ("platform", numbered("infra", &[4, 4, 4, 4, 4])),
    ]
}

fn specs(cluster: &Cluster) -> BTreeMap<String, Value> {
    let entry = |quota: Value| {
        (format!("{}/{}", quota["metadata"]["namespace"], quota["metadata"]["name"]), quota["spec"].clone())
    };
    cluster.list(QUOTAS).into_iter().map(entry).collect()
}

#[test]
fn the_guide_takes_25_namespaces_from_hand_edited_quotas_to_shares_and_back() {
    let mut cluster = Cluster::start_bare();
    shell(&cluster, &repository(""), &blocks(GUIDE, "Installing", "sh")[0]);
    cluster.await_crds();
    cluster.start_controllers();
    let _controller = Controller::start_as_installed(&cluster);
    let follow = |heading: &str| shell(&cluster, cluster.dir(), &blocks(GUIDE, heading, "sh").concat());
    let main = sub_cluster_path("main");

    cluster.add_cpus("first", 150);
    cluster.add_cpus("second", 100);
    let mut quotas = quota("etl-0/objects", "services: 5");
    for (department, namespaces) in departments() {
        for (index, (name, cpus)) in namespaces.iter().enumerate() {
            cluster.add_namespace(name, &json!({"department": department}));
            let hard = match index % 3 {
                0 => format!("requests.cpu: {cpus}, requests.memory: {}Gi, pods: 50", 4 * cpus),
                1 => format!("cpu: {cpus}000m, memory: {}Mi", 4096 * cpus),
                _ => format!("requests.cpu: '{cpus}', requests.memory: {}Gi, count/jobs.batch: 9", 4 * cpus),
            };
            quotas += &quota(&format!("{name}/compute"), &hard);
        }
    }
    cluster.apply_with_kubectl(&quotas);
    for (namespace, cpus) in [("search-prod", 4), ("app-0", 2), ("lab-0", 3)] {
        cluster.run_pod(namespace, cpus);
    }
    let original = specs(&cluster);
    assert_eq!(original.len(), 26);

    follow("Importing today's quotas");
    cluster.await_words(&main, "Enforced", "Observing", "25 change(s)");
    let preview = follow("Previewing");
    let mut edited = preview.lines().filter(|line| line.starts_with("+ ") || line.starts_with("- "));
    assert!(edited.all(|line| line.contains("apportion.dev/") || line.ends_with("labels:")), "{preview}");
    follow("Enforcing");
    assert_eq!(specs(&cluster), original);
    assert_eq!(follow("Previewing"), "");

    follow("Switching to shares");
    cluster.await_reason(&main, "Enforced", "Observing");
    assert_eq!(cluster.queue("product")["spec"]["capacity"], "20%");
    assert_eq!(cluster.queue("product.search-prod")["spec"]["capacity"], "4w");
    eventually("the preview has the nodes' capacity", || {
        equal(follow("Previewing").contains("+    requests.cpu: \"10\""), true)
    });
    assert_eq!(specs(&cluster), original);
    follow("Enforcing");
    cluster.await_limits(&[("search-prod", 10), ("lab-5", 15), ("etl-5", 20), ("infra-1", 10)]);

    follow("A new namespace");
    // One weight in ten, of 27% of 250 CPUs.
    eventually("it has its share", || {
        equal(&cluster.own_quota("vision")["status"]["hard"]["requests.cpu"], "6750m")
    });
    cluster.run_pod("vision", 6);
    cluster.assert_refuses("vision", 1);

    follow("One budget for several namespaces");
    let shown = blocks(GUIDE, "Seeing use", "text").concat();
    eventually("use is shown", || equal(follow("Seeing use"), shown.as_str()));
    let wide = cluster.kubectl(&["get", "aq", "-o", "wide"], "").ok();
    assert!(wide.contains("USED") && wide.contains("6 cpu (12%), 6Gi (3%)"), "{wide}");
    cluster.submit_job("search-dev", "reindex", 1, 15);
    cluster.await_pods("search-dev", 1);
    cluster.await_reason(&main, "Enforced", "InSync");

    cluster.delete(&crate::support::quota::quota_path("lab-0", "compute"));
    eventually("it comes back whole", || equal(&cluster.own_quota("lab-0")["spec"]["hard"]["pods"], "50"));
    follow("Rollback");
    eventually("no Queue is left", || equal(cluster.list(crate::support::QUEUES).len(), 0));
    assert_eq!(specs(&cluster), original);
    assert_eq!(cluster.list("/api/v1/pods?fieldSelector=metadata.namespace!=apportion").len(), 5);
}

#[test]
fn the_readme_leads_from_a_plain_cluster_to_enforced_quota() {
    let mut cluster = Cluster::start_bare();
    cluster.add_cpus("node", 8);
    cluster.start_controllers();
    let example = blocks("README.md", "Quota on a plain cluster", "sh").concat();
    // No kubelet starts the controller's Pod, so that is done here, after the first command.
    let (install, rest) = example.split_at(example.find("kubectl apply").unwrap());
    shell(&cluster, &repository(""), install);
    cluster.await_crds();
    let _controller = Controller::start_as_installed(&cluster);
    shell(&cluster, cluster.dir(), rest);
    cluster.await_limits(&[("web", 8)]);
    cluster.run_pod("web", 8);
    cluster.assert_refuses("web", 1);
}

#[test]
fn the_chart_grants_the_rights_only_when_asked_and_never_on_pods() {
    let cluster = Cluster::start_bare();
    let install = blocks(GUIDE, "Installing", "sh").concat();
    shell(&cluster, &repository(""), &install.replace("rbac.resourceQuota", "rbac.nodes"));
    cluster.await_crds();
    let _controller = Controller::start_as_installed(&cluster);
    cluster.apply(
        &(crate::support::queue("root", "")
            + &sub_cluster("main", "root: root, kubernetes: {resourceQuota: {}}")),
    );
    cluster.await_words(&sub_cluster_path("main"), "Ready", "Unreachable", "rbac.resourceQuota");
    let may = |verb: &str, resource: &str| {
        let account = "--as=system:serviceaccount:apportion:apportion";
        cluster.kubectl(&["auth", "can-i", verb, resource, "--all-namespaces", account], "").code == 0
    };
    assert!(!may("patch", "resourcequotas") && !may("list", "resourcequotas"));
    shell(&cluster, &repository(""), &install);
    eventually("the right is granted", || equal(may("patch", "resourcequotas"), true));
    assert!(!may("list", "pods") && !may("watch", "pods"));
}
