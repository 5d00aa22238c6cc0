//! Headless Chromium, driven by the WebDriver protocol.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use k8s_openapi::ByteString;
use serde_json::{Value, json};

use crate::support::{Lease, Pool, Reusable, equal, eventually, free_port, http_client, repository, run};

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const TAB: &str = "\u{e004}";
const CONTROL: &str = "\u{e009}";
pub const DOWN: &str = "\u{e015}";
pub const RIGHT: &str = "\u{e014}";

/// The paths of Chromium and its driver. The script runs once, as two installations at a time would fail.
static PROGRAMS: LazyLock<String> =
    LazyLock::new(|| run(&mut Command::new(repository("scripts/chromium.sh")), "").ok());

pub struct Browser {
    driver: Child,
    client: reqwest::blocking::Client,
    /// Of the session, once there is one.
    url: String,
    dir: tempfile::TempDir,
}

impl Reusable for Browser {
    fn start() -> Self {
        let (chromium, driver) = PROGRAMS.trim().split_once('\n').unwrap();
        let port = free_port();
        let driver =
            Command::new(driver).arg(format!("--port={port}")).stdout(Stdio::null()).spawn().unwrap();
        let (client, dir) = (http_client().build().unwrap(), tempfile::tempdir().unwrap());
        let mut browser = Self { driver, client, url: format!("http://127.0.0.1:{port}"), dir };
        let status = format!("{}/status", browser.url);
        eventually("ChromeDriver answers", || {
            browser.client.get(&status).send().map_err(|error| error.to_string())
        });

        let profile = format!("--user-data-dir={}", browser.dir.path().join("profile").display());
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-dev-shm-usage",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            &profile,
        ];
        // As root, Chromium does not start with its sandbox.
        if run(Command::new("id").arg("-u"), "").ok().trim() == "0" {
            flags.push("--no-sandbox");
        }
        let capabilities = json!({
            "goog:chromeOptions": {"binary": chromium, "args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
        });
        let session = browser.post("session", json!({"capabilities": {"alwaysMatch": capabilities}}));
        browser.url += &format!("/session/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn reset(&mut self) -> bool {
        self.visit("about:blank");
        self.devtools("Page.resetNavigationHistory", json!({}));
        // Reading empties the log.
        self.complaints();
        self.tabs() == 1
    }
}

impl Browser {
    /// One empty tab, for this test alone.
    pub fn lease() -> Lease<Self> {
        static POOL: Pool<Browser> = Pool::new();
        let browser = POOL.lease();
        browser.emulate(1100, "light");
        browser
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let response = self.client.post(format!("{}/{path}", self.url)).json(&body).send().unwrap();
        let is_success = response.status().is_success();
        let mut answer: Value = response.json().unwrap();
        assert!(is_success, "{path} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.post("goog/cdp/execute", json!({"cmd": command, "params": parameters}))
    }

    /// Opens it from a file, as people do.
    pub fn open(&self, html: &str) {
        let path = self.dir.path().join("page.html");
        std::fs::write(&path, html).unwrap();
        self.visit("about:blank");
        self.visit(&format!("file://{}", path.display()));
    }

    pub fn visit(&self, url: &str) {
        self.post("url", json!({"url": url}));
    }

    pub fn tabs(&self) -> usize {
        let handles: Value =
            self.client.get(format!("{}/window/handles", self.url)).send().unwrap().json().unwrap();
        handles["value"].as_array().unwrap().len()
    }

    /// Presses the mouse button so many times in the middle of an element.
    fn mouse(&self, selector: &str, clicks: usize) -> Vec<Value> {
        let found = self.post("element", json!({"using": "css selector", "value": selector}));
        let click = ["pointerDown", "pointerUp"].map(|kind| json!({"type": kind, "button": 0}));
        let moved = json!({"type": "pointerMove", "origin": found, "x": 0, "y": 0});
        [vec![moved], std::iter::repeat_n(click, clicks).flatten().collect()].concat()
    }

    pub fn double_click(&self, selector: &str) {
        self.post(
            "actions",
            json!({"actions": [{"type": "pointer", "id": "mouse", "actions": self.mouse(selector, 2)}]}),
        );
    }

    pub fn control_click(&self, selector: &str) {
        let pause = json!({"type": "pause"});
        let keys =
            json!([{"type": "keyDown", "value": CONTROL}, pause, pause, {"type": "keyUp", "value": CONTROL}]);
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": keys});
        let mouse = json!({"type": "pointer", "id": "mouse", "actions": self.mouse(selector, 1)});
        self.post("actions", json!({"actions": [keyboard, mouse]}));
    }

    #[track_caller]
    pub fn await_words(&self, selector: &str, words: &str) {
        eventually(&format!("{selector} says {words:?}"), || {
            let texts = self.texts(selector);
            equal(texts.iter().any(|text| text.contains(words)), true).map_err(|_| format!("{texts:?}"))
        });
    }

    pub fn emulate(&self, width: u32, scheme: &str) {
        let metrics = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", metrics);
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.devtools("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The text of each visible element that matches, with single spaces.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let visible =
            format!("[...document.querySelectorAll({selector:?})].filter(e => e.checkVisibility())");
        let texts = self.evaluate(&format!(r"{visible}.map(e => e.innerText.trim().replace(/\s+/g, ' '))"));
        serde_json::from_value(texts).unwrap()
    }

    #[track_caller]
    pub fn await_texts(&self, selector: &str, expected: &[&str]) {
        eventually(&format!("{selector} has its text"), || equal(self.texts(selector), expected));
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        let found = self.post("element", json!({"using": "css selector", "value": selector}));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("element/{id}/click"), json!({}));
    }

    pub fn press(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let actions = json!([{"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()}]);
        self.post("actions", json!({"actions": actions}));
    }

    pub fn back(&self) {
        self.post("back", json!({}));
    }

    /// Failures of scripts, and whatever the page was refused to load.
    pub fn complaints(&self) -> Value {
        self.post("se/log", json!({"type": "browser"}))
    }

    pub fn screenshot(&self, name: &str) {
        let height = self.evaluate("Math.min(document.body.offsetHeight, 1500)");
        let clip =
            json!({"x": 0, "y": 0, "width": self.evaluate("innerWidth"), "height": height, "scale": 1});
        let mut shot =
            self.devtools("Page.captureScreenshot", json!({"clip": clip, "captureBeyondViewport": true}));
        let ByteString(png) = serde_json::from_value(shot["data"].take()).unwrap();
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("page-{name}.png"));
        std::fs::write(&path, png).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Ending the session closes Chromium, which would otherwise outlive its driver.
        _ = self.client.delete(&self.url).send();
        _ = self.driver.kill();
        _ = self.driver.wait();
    }
}
