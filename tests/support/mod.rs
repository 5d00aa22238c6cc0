//! What the test programs share: the binary, a real control plane, and polling.
#![allow(dead_code, reason = "each test program uses a part")]

mod api;
mod cluster;
mod command;
mod controller;
pub mod explain;
pub mod guide;
pub mod kueue;
mod lease;
mod planned;
mod pool;
pub mod quota;
mod statuses;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[allow(unused_imports, reason = "each test program uses a part")]
pub use {api::*, cluster::*, command::*, controller::*, lease::*, planned::*, pool::*, statuses::*};

const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// A path in the checkout.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Polls until `probe` succeeds, and fails the test with its last error after two minutes.
#[track_caller]
pub fn eventually<T>(what: &str, probe: impl FnMut() -> Result<T, String>) -> T {
    within(Duration::from_secs(120), what, probe)
}

/// The same, for an outcome that would also come about later, and in the wrong way.
#[track_caller]
pub fn within<T>(limit: Duration, what: &str, mut probe: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        let waited = began.elapsed();
        match probe() {
            Ok(value) => return value,
            Err(last) if waited > limit => panic!("gave up waiting until {what}: {last}"),
            Err(_) => {}
        }
        // A costly probe and a long wait poll more rarely, which leaves the cores to the servers.
        let cost = began.elapsed() - waited;
        std::thread::sleep((2 * cost).max(waited / 5).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
}

/// For [`eventually`].
pub fn equal<A: PartialEq<B> + std::fmt::Debug, B: std::fmt::Debug>(
    actual: A,
    expected: B,
) -> Result<(), String> {
    if actual == expected { Ok(()) } else { Err(format!("it is {actual:?}, not {expected:?}")) }
}

/// It trusts no authority until it is given one, as loading the system's is slow.
pub fn http_client() -> reqwest::blocking::ClientBuilder {
    #[allow(deprecated, reason = "the provider that the binary uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(120))
}

/// A free loopback port.
/// It is below the range from which the system picks ports for connections, and below the control planes' own. The UDP
/// port of the same number stays bound, which keeps other tests from choosing it.
pub fn free_port() -> u16 {
    let reserve = |port: u16| {
        let claim = std::net::UdpSocket::bind(("127.0.0.1", port)).ok()?;
        std::net::TcpListener::bind(("127.0.0.1", port)).ok()?;
        std::mem::forget(claim);
        Some(port)
    };
    // Browsers refuse some of the ports below these.
    (7000..10_000).find_map(reserve).unwrap()
}

/// One Queue as YAML, from its name and the inside of its spec.
pub fn queue(name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: apportion.dev/v1alpha1\nkind: Queue\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n"
    )
}

pub fn sub_cluster(name: &str, spec: &str) -> String {
    queue(name, spec).replacen("kind: Queue", "kind: SubCluster", 1)
}

/// Each YAML document of a text.
pub fn documents(text: &str) -> Vec<serde_json::Value> {
    format!("\n{text}")
        .split("\n---\n")
        .filter(|part| !part.trim().is_empty())
        .map(|part| serde_saphyr::from_str(part).unwrap())
        .collect()
}
