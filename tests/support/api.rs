//! Requests to a real API server, as its administrator.

use reqwest::Method;
use serde_json::{Value, json};

pub const QUEUES: &str = "/apis/apportion.dev/v1alpha1/queues";
pub const SUB_CLUSTERS: &str = "/apis/apportion.dev/v1alpha1/subclusters";

#[derive(Clone)]
pub struct Api {
    pub server: String,
    pub token: String,
    pub(super) http: reqwest::blocking::Client,
}

impl Api {
    pub fn add_ready_node(&self, name: &str, labels: &Value, allocatable: &Value) {
        let status = json!({"allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]});
        self.create(
            "/api/v1/nodes",
            &json!({"metadata": {"name": name, "labels": labels}, "status": status}),
        );
    }

    /// The status code and the body, which is a JSON string if it is no JSON. A PATCH is a merge patch.
    pub fn request(&self, method: Method, path: &str, body: Option<&Value>) -> (u16, Value) {
        let content_type =
            if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let mut request =
            self.http.request(method, format!("{}{path}", self.server)).bearer_auth(&self.token);
        if let Some(body) = body {
            request = request.header("Content-Type", content_type).body(body.to_string());
        }
        let response = request.send().unwrap();
        let (code, text) = (response.status().as_u16(), response.text().unwrap());
        (code, serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    pub fn get(&self, path: &str) -> Value {
        self.request(Method::GET, path, None).1
    }

    pub fn list(&self, path: &str) -> Vec<Value> {
        let mut list = self.get(path);
        serde_json::from_value(list["items"].take()).unwrap_or_else(|_| panic!("{path}: {list}"))
    }

    /// The objects with only their metadata, which is much cheaper for large ones.
    pub fn list_metadata(&self, path: &str) -> Vec<Value> {
        let request = self.http.get(format!("{}{path}", self.server)).bearer_auth(&self.token);
        let request =
            request.header("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1");
        let mut list: Value = request.send().unwrap().error_for_status().unwrap().json().unwrap();
        serde_json::from_value::<Option<_>>(list["items"].take()).unwrap().unwrap_or_default()
    }

    #[track_caller]
    pub fn create(&self, collection: &str, object: &Value) {
        let (code, answer) = self.request(Method::POST, collection, Some(object));
        assert_eq!(code, 201, "{answer}");
    }

    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) {
        let (code, answer) = self.request(Method::PATCH, path, Some(patch));
        assert_eq!(code, 200, "{answer}");
    }

    #[track_caller]
    pub fn apply_server_side(&self, path: &str, object: &Value) {
        let url = format!("{}{path}?fieldManager=test&force=true&fieldValidation=Strict", self.server);
        let request = self.http.patch(url).bearer_auth(&self.token);
        let request = request.header("Content-Type", "application/apply-patch+yaml");
        let response = request.body(object.to_string()).send().unwrap();
        assert!(response.status().is_success(), "{}", response.text().unwrap());
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        let (code, answer) = self.request(Method::DELETE, path, None);
        assert!(code == 200 || code == 202, "{answer}");
    }

    pub fn queue(&self, name: &str) -> Value {
        self.get(&format!("{QUEUES}/{name}"))
    }

    pub fn sub_cluster(&self, name: &str) -> Value {
        self.get(&format!("{SUB_CLUSTERS}/{name}"))
    }

    /// The requests to change objects of an API group that the server has counted since it started, from anyone.
    pub fn writes(&self, group: &str) -> u64 {
        self.writes_where(group, |_| true)
    }

    /// The same, for the series of `apiserver_request_total` that pass a test.
    pub fn writes_where(&self, group: &str, counts: impl Fn(&str) -> bool) -> u64 {
        let metrics = self.get("/metrics");
        let counts = metrics.as_str().unwrap().lines().filter(|line| {
            line.starts_with("apiserver_request_total{")
                && counts(line)
                && line.contains(&format!("group=\"{group}\""))
                && ["POST", "PUT", "PATCH", "APPLY", "DELETE"]
                    .iter()
                    .any(|verb| line.contains(&format!("verb=\"{verb}\"")))
        });
        counts.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap() as u64).sum()
    }
}
