//! The objects that the first release wrote, under this one.

use serde_json::{Value, json};

use crate::recorder::Recorder;
use crate::site::{Site, cpu_quota};
use crate::support::repository;

fn stored(file: &str) -> String {
    std::fs::read_to_string(repository("tests/data/stored").join(file)).unwrap()
}

#[test]
fn they_keep_their_names_their_quota_and_their_work() {
    let site = Site::shared();
    let (cluster, tenant) = (&site.cluster, site.tenant("upgrade"));
    cluster.patch("/api/v1/namespaces/upgrade", &json!({"metadata": {"labels": {"joins": "upgrade"}}}));
    cluster.apply_with_kubectl(&stored("kueue-objects.yaml"));
    let written = || {
        let objects = ["resourceflavors", "cohorts", "clusterqueues", "localqueues"]
            .map(|plural| tenant.written(plural))
            .concat();
        // Less the two limits that the upgrade changes.
        let essence = |object: &Value| {
            let mut spec = object["spec"].clone();
            let groups = spec.get_mut("resourceGroups").and_then(Value::as_array_mut).into_iter().flatten();
            let flavors = groups.flat_map(|group| group["flavors"].as_array_mut().unwrap());
            for flavor in flavors {
                let limit =
                    if flavor["name"] == "upgrade.uncounted" { "lendingLimit" } else { "borrowingLimit" };
                flavor["resources"]
                    .as_array_mut()
                    .unwrap()
                    .iter_mut()
                    .for_each(|cell| cell[limit] = Value::Null);
            }
            json!([object["metadata"]["name"], object["metadata"]["uid"], spec])
        };
        Vec::from_iter(objects.iter().map(essence))
    };
    let mut recorder = Recorder::start(&tenant);
    for (queue, count) in [("etl", 5), ("upgrade", 3)] {
        tenant.submit(queue, count);
        tenant.await_jobs(queue, count, 0);
    }
    tenant.submit("etl", 1);
    let before = written();

    cluster.apply(&stored("kueue-tree.yaml"));
    tenant.await_enforced("InSync");
    assert_eq!(written(), before);
    assert_eq!(cpu_quota(&tenant.cluster_queue("etl"))["borrowingLimit"], "2");
    assert!(cpu_quota(&tenant.cluster_queue("adhoc"))["borrowingLimit"].is_null());
    tenant.await_jobs("etl", 5, 1);
    assert_eq!(recorder.peak_and_evictions(), (8, 0));
}
