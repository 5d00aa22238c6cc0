//! Reading statuses, and comparing them with a plan.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Cluster, QUEUES, SUB_CLUSTERS, apportion, eventually};

/// Null if the object has no such condition.
pub fn condition(object: &Value, kind: &str) -> Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == kind).cloned().unwrap_or_default()
}

/// What every status promises, whatever its figures.
#[track_caller]
fn assert_status_contract(object: &Value) {
    let (ready, generation) = (condition(object, "Ready"), &object["status"]["observedGeneration"]);
    for condition in object["status"]["conditions"].as_array().unwrap() {
        assert_eq!(&condition["observedGeneration"], generation, "{object}");
    }
    let abnormal: Vec<Value> = ["Reconciling", "Stalled"]
        .map(|kind| condition(object, kind))
        .into_iter()
        .filter(Value::is_object)
        .collect();
    assert_eq!(abnormal.len(), usize::from(ready["status"] == "False"), "{object}");
    assert!(
        abnormal.iter().all(|other| other["status"] == "True" && other["reason"] == ready["reason"]),
        "{object}"
    );
    assert!(ready["status"] == "True" || ready["message"] != "", "{object}");
}

/// By `Kind/name`, without what depends on the clock.
pub fn statuses(objects: &[Value]) -> BTreeMap<String, Value> {
    let timeless = |object: &Value| {
        let mut status = object["status"].clone();
        for condition in status.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten() {
            condition["lastTransitionTime"] = Value::Null;
            if condition["type"] == "Reconciling" {
                condition["type"] = "Stalled".into();
            }
        }
        (
            format!("{}/{}", object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap()),
            status,
        )
    };
    objects.iter().map(timeless).collect()
}

impl Cluster {
    pub fn objects(&self) -> Vec<Value> {
        [self.list(QUEUES), self.list(SUB_CLUSTERS)].concat()
    }

    /// What `kubectl get aq,asc,ns -o json` prints.
    pub fn facts(&self) -> String {
        let namespaces = self.list("/api/v1/namespaces").into_iter();
        let namespaces = namespaces
            .map(|item| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": item["metadata"]}));
        json!({"apiVersion": "v1", "kind": "List", "items": self.objects().into_iter().chain(namespaces).collect::<Vec<_>>()}).to_string()
    }

    /// Waits until the cluster holds exactly the objects of `plan -o json`, with their statuses.
    #[track_caller]
    pub fn await_statuses(&self, mut plan: impl FnMut() -> Value) {
        let objects = eventually("every status equals the plan", || {
            let wanted = statuses(plan()["items"].as_array().unwrap());
            let objects = self.objects();
            let stored = statuses(&objects);
            match wanted.keys().chain(stored.keys()).find(|name| wanted.get(*name) != stored.get(*name)) {
                Some(name) => Err(format!(
                    "{name} has\n{}\nand the plan has\n{}",
                    json!(stored.get(name)),
                    json!(wanted.get(name))
                )),
                None => Ok(objects),
            }
        });
        objects.iter().for_each(assert_status_contract);
    }

    /// Waits until every status equals what `plan --facts` says of the cluster's own objects.
    #[track_caller]
    pub fn await_plan(&self) {
        let path = self.dir().join("facts.json");
        let facts = path.to_str().unwrap();
        self.await_statuses(|| {
            std::fs::write(&path, self.facts()).unwrap();
            apportion(&["plan", "-f", facts, "--facts", facts, "-o", "json"], "").json()
        });
    }

    /// Waits for a value at a JSON pointer into the status of the object at `path`.
    #[track_caller]
    pub fn await_status(&self, path: &str, pointer: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        eventually(&format!("{path} has {expected} at {pointer}"), || {
            let status = self.get(path)["status"].take();
            super::equal(status.pointer(pointer).unwrap_or(&Value::Null), &expected)
                .map_err(|error| format!("{error} in {status}"))
        });
    }

    /// Waits until there is no object at `path`.
    #[track_caller]
    pub fn await_gone(&self, path: &str) {
        eventually(&format!("{path} is gone"), || super::equal(&self.get(path)["code"], 404));
    }

    /// Waits for a condition with this reason, and returns it.
    #[track_caller]
    pub fn await_reason(&self, path: &str, kind: &str, reason: &str) -> Value {
        self.await_words(path, kind, reason, "")
    }

    /// The same, with these words in its message.
    #[track_caller]
    pub fn await_words(&self, path: &str, kind: &str, reason: &str, words: &str) -> Value {
        eventually(&format!("{path} has {kind} with the reason {reason} and {words:?}"), || {
            let object = self.get(path);
            let found = condition(&object, kind);
            let is_current = found["observedGeneration"] == object["metadata"]["generation"];
            let has_words = found["message"].as_str().is_some_and(|message| message.contains(words));
            if found["reason"] == reason && is_current && has_words {
                Ok(found)
            } else {
                Err(object["status"].to_string())
            }
        })
    }
}

pub fn queue_path(name: &str) -> String {
    format!("{QUEUES}/{name}")
}

pub fn sub_cluster_path(name: &str) -> String {
    format!("{SUB_CLUSTERS}/{name}")
}
