//! A real etcd and kube-apiserver on loopback, and on request the garbage collector.

use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use reqwest::Method;
use serde_json::{Value, json};

use super::{
    Api, Outcome, QUEUES, SHORT_LIVED_GOGC, SUB_CLUSTERS, apportion, documents, eventually, http_client,
    queue_path, repository, run, sub_cluster_path, tool,
};

pub struct Cluster {
    pub api: Api,
    script: Child,
    answers: BufReader<ChildStdout>,
    kubectl: PathBuf,
    /// The command that started kube-controller-manager.
    manager: Option<&'static str>,
    scratch: PathBuf,
    /// The servers' own files.
    home: tempfile::TempDir,
}

impl Cluster {
    /// With apportion's CRDs, and without the garbage collector. Most tests want [`lease`](Self::lease).
    pub fn start() -> Self {
        let cluster = Self::start_bare();
        let crds = apportion(&["crds", "--kubernetes-version", &cluster.version()], "").ok();
        // With validation, kubectl would have the server build its OpenAPI document first.
        cluster.kubectl(&["apply", "--server-side", "--validate=false", "-f", "-"], &crds).ok();
        cluster.await_crds();
        cluster
    }

    pub fn start_bare() -> Self {
        Self::start_from(&mut Command::new(repository("scripts/control-plane.sh")))
    }

    /// On the oldest version of Kubernetes that is supported.
    pub fn start_oldest() -> Self {
        let mut script = Command::new(repository("scripts/control-plane.sh"));
        Self::start_from(script.env("KUBERNETES_VERSION", "1.31.4"))
    }

    fn start_from(command: &mut Command) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut script =
            command.arg(dir.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut answers = BufReader::new(script.stdout.take().unwrap());
        await_ready(&mut answers);
        let config: Value =
            serde_saphyr::from_str(&std::fs::read_to_string(dir.path().join("kubeconfig")).unwrap()).unwrap();
        let scratch = dir.path().join("scratch");
        std::fs::create_dir(&scratch).unwrap();
        Self {
            api: Api {
                server: config["clusters"][0]["cluster"]["server"].as_str().unwrap().to_owned(),
                token: config["users"][0]["user"]["token"].as_str().unwrap().to_owned(),
                http: http_client().tls_certs_only(certificates(dir.path())).build().unwrap(),
            },
            script,
            answers,
            kubectl: tool("kubectl"),
            manager: None,
            scratch,
            home: dir,
        }
    }

    /// Also starts the namespace controller. Install CRDs first, as new kinds are discovered only every 30 s.
    pub fn start_garbage_collector(&mut self) {
        self.start_manager("collect");
    }

    /// The same, and also the controllers of ResourceQuotas, Jobs and Deployments.
    pub fn start_controllers(&mut self) {
        self.start_manager("manage");
    }

    fn start_manager(&mut self, command: &'static str) {
        self.manager = Some(command);
        self.tell(command);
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

    /// Such as `v1.34.3`.
    pub fn version(&self) -> String {
        self.get("/version")["gitVersion"].as_str().unwrap().to_owned()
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

    pub fn stop_api_server(&mut self) {
        self.tell("stop");
    }

    pub fn start_api_server(&mut self) {
        self.tell("start");
        if let Some(command) = self.manager {
            self.start_manager(command);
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
        command.env("GOGC", SHORT_LIVED_GOGC);
        run(command.current_dir(repository("")).args(arguments), stdin)
    }

    /// Applies Queues and SubClusters on the server's side, as starting kubectl costs more than most writes.
    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        for object in documents(manifests).iter().filter(|object| !object.is_null()) {
            let name = object["metadata"]["name"].as_str().unwrap();
            let path = match object["kind"].as_str().unwrap() {
                "Queue" => queue_path(name),
                "SubCluster" => sub_cluster_path(name),
                kind => panic!("use apply_with_kubectl for a {kind}"),
            };
            self.apply_server_side(&path, object);
        }
    }

    /// For any kind. The objects get kubectl's annotation, like those that users already have.
    #[track_caller]
    pub fn apply_with_kubectl(&self, manifests: &str) {
        // The patch is the same without the server's OpenAPI document, which takes most of kubectl's time to read.
        self.kubectl(&["apply", "--openapi-patch=false", "-f", "-"], manifests).ok();
    }
}

impl Deref for Cluster {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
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
