//! A real etcd and kube-apiserver on loopback, and on request the garbage collector.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use reqwest::Method;
use serde_json::{Value, json};

use super::{Outcome, apportion, eventually, http_client, repository, run, tool};

pub const QUEUES: &str = "/apis/apportion.dev/v1alpha1/queues";
pub const SUB_CLUSTERS: &str = "/apis/apportion.dev/v1alpha1/subclusters";

pub struct Cluster {
    pub server: String,
    pub token: String,
    script: Child,
    answers: BufReader<ChildStdout>,
    kubectl: PathBuf,
    http: reqwest::blocking::Client,
    collects_garbage: bool,
    scratch: PathBuf,
    /// The servers' own files.
    home: tempfile::TempDir,
}

impl Cluster {
    /// With apportion's CRDs, and without the garbage collector. Most tests want [`lease`](Self::lease).
    pub fn start() -> Self {
        let cluster = Self::start_bare();
        cluster.kubectl(&["apply", "--server-side", "-f", "-"], &apportion(&["crds"], "").ok()).ok();
        cluster.await_crds();
        cluster
    }

    pub fn start_bare() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut command = Command::new(repository("scripts/control-plane.sh"));
        let mut script =
            command.arg(dir.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut answers = BufReader::new(script.stdout.take().unwrap());
        await_ready(&mut answers);
        let config: Value =
            serde_saphyr::from_str(&std::fs::read_to_string(dir.path().join("kubeconfig")).unwrap()).unwrap();
        let scratch = dir.path().join("scratch");
        std::fs::create_dir(&scratch).unwrap();
        Self {
            server: config["clusters"][0]["cluster"]["server"].as_str().unwrap().to_owned(),
            token: config["users"][0]["user"]["token"].as_str().unwrap().to_owned(),
            script,
            answers,
            kubectl: tool("kubectl"),
            http: http_client().tls_certs_only(certificates(dir.path())).build().unwrap(),
            collects_garbage: false,
            scratch,
            home: dir,
        }
    }

    /// Also starts the namespace controller. Install CRDs first, as new kinds are discovered only every 30 s.
    pub fn start_garbage_collector(&mut self) {
        self.collects_garbage = true;
        self.tell("collect");
        let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "absent", "uid": "absent"});
        let collection = "/api/v1/namespaces/kube-system/configmaps";
        self.create(collection, &json!({"metadata": {"name": "orphan", "ownerReferences": [owner]}}));
        eventually("the garbage collector runs", || {
            let log = std::fs::read_to_string(self.home.path().join("kube-controller-manager.log"));
            super::equal(&self.get(&format!("{collection}/orphan"))["code"], 404)
                .map_err(|_| log.unwrap_or_default())
        });
    }

    pub fn await_crds(&self) {
        for path in [QUEUES, SUB_CLUSTERS] {
            eventually("the CRDs are served", || super::equal(self.request(Method::GET, path, None).0, 200));
        }
        // This refreshes kubectl's cache, without which it does not know the short names.
        eventually("kubectl knows both kinds", || {
            let kinds = self.kubectl(&["api-resources", "--api-group=apportion.dev", "-o", "name"], "");
            super::equal(kinds.stdout.lines().count(), 2)
        });
    }

    /// A folder for the test's files, which goes with the cluster.
    pub fn dir(&self) -> &Path {
        &self.scratch
    }

    pub fn certificates(&self) -> Vec<reqwest::Certificate> {
        certificates(self.home.path())
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.home.path().join("kubeconfig")
    }

    /// Another kubeconfig in the cluster's folder: for another user, or through a proxy.
    pub fn write_kubeconfig(&self, name: &str, server: &str, token: &str) -> PathBuf {
        let original = std::fs::read_to_string(self.kubeconfig()).unwrap();
        let path = self.dir().join(format!("{name}.kubeconfig"));
        std::fs::write(&path, original.replace(&self.server, server).replace(&self.token, token)).unwrap();
        path
    }

    pub fn add_ready_node(&self, name: &str, labels: &Value, allocatable: &Value) {
        let status = json!({"allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]});
        self.create(
            "/api/v1/nodes",
            &json!({"metadata": {"name": name, "labels": labels}, "status": status}),
        );
    }

    pub fn stop_api_server(&mut self) {
        self.tell("stop");
    }

    pub fn start_api_server(&mut self) {
        self.tell("start");
        if self.collects_garbage {
            self.start_garbage_collector();
        }
    }

    pub fn is_up(&self) -> bool {
        self.http.get(format!("{}/readyz", self.server)).send().is_ok()
    }

    fn tell(&mut self, command: &str) {
        writeln!(self.script.stdin.as_ref().unwrap(), "{command}").unwrap();
        await_ready(&mut self.answers);
    }

    pub fn kubectl(&self, arguments: &[&str], stdin: &str) -> Outcome {
        let mut command = Command::new(&self.kubectl);
        command.env("KUBECONFIG", self.kubeconfig()).env("KUBECACHEDIR", self.home.path().join("cache"));
        run(command.current_dir(repository("")).args(arguments), stdin)
    }

    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        self.kubectl(&["apply", "-f", "-"], manifests).ok();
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

fn certificates(dir: &Path) -> Vec<reqwest::Certificate> {
    reqwest::Certificate::from_pem_bundle(&std::fs::read(dir.join("certs/apiserver.crt")).unwrap()).unwrap()
}

fn await_ready(answers: &mut impl BufRead) {
    let mut answer = String::new();
    answers.read_line(&mut answer).unwrap();
    assert_eq!(answer.trim(), "ready", "the control plane failed, for the reason printed above");
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes the script's input, which is its cue to stop.
        _ = self.script.wait();
    }
}
