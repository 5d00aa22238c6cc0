//! The live page, on a real API server.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use reqwest::Method;
use serde_json::json;

use crate::browser::Browser;
use crate::support::guide::{blocks, shell};
use crate::support::{
    Cluster, Controller, binary, equal, eventually, free_port, http_client, queue, queue_path, repository,
    run, sub_cluster, sub_cluster_path,
};
use crate::{chart, check_looks};

/// `apportion ui` as a process.
struct Ui {
    process: Child,
    url: String,
}

impl Ui {
    fn start(kubeconfig: &Path, port: u16) -> Self {
        let mut command = binary();
        command.args(["ui", "--port", &port.to_string()]).env("KUBECONFIG", kubeconfig);
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let announced = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self {
            process,
            url: announced.split(' ').find(|word| word.starts_with("http://127.0.0.1:")).unwrap().to_owned(),
        }
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[test]
fn the_live_page_follows_an_edit_a_borrower_and_a_lost_connection() {
    let mut cluster = Cluster::start_bare();
    shell(&cluster, &repository(""), &blocks("docs/resource-quota.md", "Installing", "sh")[0]);
    cluster.await_crds();
    cluster.start_controllers();
    let controller = Controller::start_with(&cluster, &cluster.kubeconfig(), &["--serve-ui"]);
    cluster.add_cpus("node", 100);
    cluster.add_namespace("web", &json!({"team": "web"}));
    let users = Vec::from_iter((0..60).map(|user| format!("user-{user:02}")));
    let tree = [
        queue("root", ""),
        queue("web", "parent: root, capacity: 10%, namespaceSelector: {matchLabels: {team: web}}"),
        queue("users", &format!("parent: root, autoCreate: {{names: {users:?}}}")),
        sub_cluster("main", "root: root, interval: 1s, kubernetes: {resourceQuota: {hard: Max}}"),
    ];
    cluster.apply(&tree.concat());

    let token = cluster.kubectl(&["create", "token", "apportion", "-n", "apportion"], "").ok();
    let nobody = cluster.write_kubeconfig("nobody", &cluster.server, &token[1..]);
    assert_eq!(run(binary().args(["ui", "--port", "0"]).env("KUBECONFIG", nobody), "").code, 2);
    let viewer = cluster.viewer("web", "");
    let port = free_port();
    let ui = Ui::start(&viewer, port);
    let browser = Browser::lease();
    browser.visit(&ui.url);
    browser.await_texts(&format!("{} .line", chart("root.web")), &["web 10"]);
    browser.await_words("#activity tbody tr", "main ResourceQuota Observe Observing");
    browser.await_words("#activity td[data-title='Pending changes']", "ResourceQuota web/apportion");

    cluster.patch(&sub_cluster_path("main"), &json!({"spec": {"mode": "Enforce"}}));
    browser.await_words("#activity tbody tr", "main ResourceQuota Enforce InSync");
    cluster.run_pod("web", 25);
    browser.await_texts("#activity li", &["root.web borrows 15 cpu beyond its guarantee."]);
    browser.await_words("#chart .borrowing", "borrows 15");

    // The reader is far down in a long table, with a link in focus, when an error appears above it.
    browser.click(&chart("root.users"));
    browser.await_texts("#trail b", &["users"]);
    browser.click("#children .more");
    assert_eq!(browser.focus(), "user-50");
    let place = "Math.round(document.activeElement.getBoundingClientRect().top)";
    let top = browser.evaluate(place).as_i64().unwrap();
    let launch = json!([{"name": "launch", "until": "2999-01-01T00:00:00Z", "capacity": "40%"}]);
    cluster.patch(&queue_path("web"), &json!({"spec": {"overrides": launch}}));
    cluster.apply(&queue("stray", "parent: gone"));
    browser.await_words("#findings", "Queue stray");
    browser.await_words("#activity tbody tr", "root.web launch active until 2999");
    browser.await_words("#figures dd", "60");
    assert_eq!((browser.focus(), browser.texts("#children tbody tr").len()), (json!("user-50"), 60));
    assert!((browser.evaluate(place).as_i64().unwrap() - top).abs() <= 1);
    browser.evaluate("scrollTo(0, 0)");
    browser.click("#trail a");
    check_looks(&browser, "live");

    let http = http_client().build().unwrap();
    let status = |method: Method, host: &str| {
        http.request(method, &ui.url).header("Host", host).send().unwrap().status()
    };
    assert_eq!(status(Method::GET, &format!("localhost:{port}")), 200);
    assert_eq!(status(Method::GET, &format!("127.0.0.1.example.com:{port}")), 421);
    assert_eq!(status(Method::POST, "localhost"), 405);

    drop(ui);
    browser
        .await_words("#connection", "This page has lost its connection to apportion. These figures are from");
    let ui = Ui::start(&viewer, port);
    browser.await_texts("#connection, #live", &["live"]);
    cluster.stop_api_server();
    browser.await_words("#connection", "apportion has lost its connection to the cluster.");
    assert_eq!(browser.texts("#live, #trail b"), ["root"]);
    cluster.start_api_server();
    cluster.delete(&queue_path("stray"));
    browser.await_texts("#connection, #live, #findings", &["live"]);

    browser.visit(&format!("http://{}/ui#queue=web", controller.address()));
    browser.await_texts("#trail b, #trail .tag", &["web", "override launch"]);
    cluster.patch(&queue_path("web"), &json!({"spec": {"overrides": null}}));
    browser.await_texts("#trail b, #trail .tag", &["web"]);
    let plain = Controller::start(&cluster);
    eventually("it is off by default", || equal(plain.get("/ui").0, 404));

    drop((controller, plain));
    cluster.patch(&queue_path("web"), &json!({"spec": {"capacity": "20%"}}));
    browser.visit(&ui.url);
    browser.await_words("#activity tbody tr", "The controller has not yet seen the latest edit of web");
    browser.press("/is:borrowing");
    browser.await_texts("#matches tbody a", &["root.web"]);
}
