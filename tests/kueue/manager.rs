//! The real Kueue manager with its webhooks, on loopback, against a [`Cluster`].

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Cluster, condition, documents, equal, eventually, free_port, run, tool};

pub const KUEUE: &str = "/apis/kueue.x-k8s.io/v1beta2";
pub const KUEUE_GROUP: &str = "kueue.x-k8s.io";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// Dropping it is `kill -9`. The end of its log is printed if the test fails.
pub struct Manager {
    process: Option<Child>,
    dir: PathBuf,
}

impl Manager {
    /// Installs Kueue's CRDs and webhooks, starts it, and waits until it is ready.
    pub fn start(cluster: &Cluster) -> Self {
        let (dir, port) = (cluster.dir().join("kueue"), free_port());
        fs::create_dir_all(&dir).unwrap();
        let authority = install_certificate(cluster, &dir);
        let client = |path: &Value| json!({"url": format!("https://127.0.0.1:{port}{}", path.as_str().unwrap()), "caBundle": authority});
        let manifests = tool("kueue").with_file_name("manifests");
        install_crds(cluster, &manifests.join("crds"), &client(&"/convert".into()));
        install_webhooks(cluster, &manifests.join("webhooks.yaml"), client);
        let configuration = json!({
            "apiVersion": "config.kueue.x-k8s.io/v1beta2",
            "kind": "Configuration",
            "namespace": "kueue-system",
            "health": {"healthProbeBindAddress": "0"},
            "metrics": {"bindAddress": "0"},
            "webhook": {"host": "127.0.0.1", "port": port, "certDir": dir},
            "leaderElection": {"leaderElect": false},
            // As in Kueue's own release. With one worker for each kind, a large tree starts over ten times as slowly.
            "controller": {"groupKindConcurrency": {
                "Job.batch": 5,
                "Pod": 5,
                "Workload.kueue.x-k8s.io": 10,
                "LocalQueue.kueue.x-k8s.io": 5,
                "ClusterQueue.kueue.x-k8s.io": 5,
            }},
            "featureGates": {"VisibilityOnDemand": false},
            "resources": {
                "transformations": [{"input": "example.com/half", "strategy": "Replace", "outputs": {"example.com/credit": 2}}],
                "deviceClassMappings": [{"name": "example.com/card", "deviceClassNames": ["card.example.com"]}],
            },
            "integrations": {"frameworks": ["batch/job", "pod"]},
        });
        fs::write(dir.join("configuration.json"), configuration.to_string()).unwrap();
        let mut manager = Self { process: None, dir };
        manager.spawn(cluster);
        manager.await_ready(cluster);
        manager
    }

    /// Starts the process after [`stop`](Self::stop), and does not wait for it.
    pub fn spawn(&mut self, cluster: &Cluster) {
        self.stop();
        let log = fs::File::create(self.dir.join("log")).unwrap();
        let mut command = Command::new(tool("kueue"));
        command
            .arg("--kubeconfig")
            .arg(cluster.kubeconfig())
            .arg("--config")
            .arg(self.dir.join("configuration.json"));
        self.process = Some(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().unwrap());
    }

    /// Until its webhook answers.
    pub fn await_ready(&mut self, cluster: &Cluster) {
        let probe = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ClusterQueue", "metadata": {"name": "probe"}, "spec": {}});
        eventually("Kueue is ready", || {
            assert_eq!(self.process.as_mut().unwrap().try_wait().unwrap(), None, "Kueue has exited");
            let (_, answer) =
                cluster.request(Method::POST, &format!("{KUEUE}/clusterqueues?dryRun=All"), Some(&probe));
            if answer["metadata"]["finalizers"].is_array() { Ok(()) } else { Err(answer.to_string()) }
        });
    }

    /// Its objects stay. Its webhooks do too, so until it is back they refuse what they check.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            _ = process.kill();
            _ = process.wait();
        }
    }

    #[allow(dead_code, reason = "the benchmark uses it")]
    pub fn id(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }
}

impl Drop for Manager {
    fn drop(&mut self) {
        self.stop();
        if std::thread::panicking() {
            let log = fs::read_to_string(self.dir.join("log")).unwrap_or_default();
            let lines: Vec<String> = log.lines().map(|line| line.chars().take(300).collect()).collect();
            eprintln!("--- the end of Kueue's log\n{}", lines[lines.len().saturating_sub(10)..].join("\n"));
        }
    }
}

/// One certificate is both authority and server. Kueue replaces one whose key is not PKCS#1, or that lacks these
/// names. Returns it in Base64.
fn install_certificate(cluster: &Cluster, dir: &Path) -> String {
    let openssl =
        |arguments: &str| run(Command::new("openssl").current_dir(dir).args(arguments.split(' ')), "");
    // Older versions lack this option, and write PKCS#1 anyway.
    if openssl("genrsa -traditional -out tls.key 2048").code != 0 {
        openssl("genrsa -out tls.key 2048").ok();
    }
    let names = "subjectAltName=IP:127.0.0.1,DNS:kueue-ca,DNS:kueue-webhook-service.kueue-system.svc";
    openssl(&format!("req -x509 -key tls.key -out tls.crt -days 3650 -subj /CN=kueue-ca -addext {names}"))
        .ok();
    let [certificate, key] =
        ["tls.crt", "tls.key"].map(|file| openssl(&format!("base64 -A -in {file}")).ok().trim().to_owned());
    cluster.create("/api/v1/namespaces", &json!({"metadata": {"name": "kueue-system"}}));
    let data = json!({"tls.crt": certificate, "tls.key": key, "ca.crt": certificate, "ca.key": key});
    cluster.create(
        "/api/v1/namespaces/kueue-system/secrets",
        &json!({"metadata": {"name": "kueue-webhook-server-cert"}, "data": data}),
    );
    certificate
}

fn read(path: &Path) -> Vec<Value> {
    documents(&fs::read_to_string(path).unwrap())
}

/// With the stored version alone, so that reading needs no webhook. Kueue still waits to put its authority there.
fn install_crds(cluster: &Cluster, folder: &Path, client: &Value) {
    for mut crd in fs::read_dir(folder).unwrap().flat_map(|file| read(&file.unwrap().path())) {
        crd["spec"]["versions"].as_array_mut().unwrap().retain(|version| version["storage"] == true);
        crd["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": {"clientConfig": client, "conversionReviewVersions": ["v1"]}});
        cluster.create(CRDS, &crd);
    }
    // `kubectl wait` fails on a CRD that has no conditions yet.
    eventually("the CRDs are established", || {
        equal(cluster.list(CRDS).iter().all(|crd| condition(crd, "Established")["status"] == "True"), true)
    });
}

fn install_webhooks(cluster: &Cluster, file: &Path, client: impl Fn(&Value) -> Value) {
    for mut configuration in read(file) {
        configuration["metadata"]["name"] =
            format!("kueue-{}", configuration["metadata"]["name"].as_str().unwrap()).into();
        let hooks = configuration["webhooks"].as_array_mut().unwrap();
        hooks.retain(|hook| {
            [KUEUE_GROUP, "batch", ""].iter().any(|group| hook["rules"][0]["apiGroups"][0] == *group)
        });
        for hook in hooks {
            hook["clientConfig"] = client(&hook["clientConfig"]["service"]["path"]);
        }
        let plural = format!("{}s", configuration["kind"].as_str().unwrap().to_lowercase());
        cluster.create(&format!("/apis/admissionregistration.k8s.io/v1/{plural}"), &configuration);
    }
}
