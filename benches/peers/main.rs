//! Measures the release binary beside real Kueue and a real ResourceManager, and prints Markdown tables.
//!
//! Arguments choose parts: `cluster`, `yarn`, `federation`, `growth`, and the optional `large`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a failed benchmark panics")]

mod cluster;
mod files;
mod kueue;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/kueue/manager.rs"]
mod manager;
mod measure;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/yarn/resource_manager.rs"]
mod resource_manager;
#[path = "../../tests/support/mod.rs"]
mod support;
mod trees;
mod watch;
mod yarn;

use measure::{compare, heading};

const SMALL: usize = 1_111;
const LARGE: usize = 11_111;

fn main() {
    let parts: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let wants = |part: &str| parts.iter().any(|word| word == part) || (parts.is_empty() && part != "large");
    if wants("cluster") {
        beside_kueue();
    }
    if wants("large") {
        heading("Beside Kueue, at 5,556 queues");
        let (ours, theirs) = (cluster::Tree::create(5_556).start().1, kueue::Tree::create(5_556).start());
        compare("cold start, s", ours.seconds, "Kueue", theirs.seconds);
    }
    if wants("yarn") || wants("federation") {
        beside_yarn(wants("yarn"), wants("federation"));
    }
    if wants("growth") {
        files::growth();
    }
}

fn beside_kueue() {
    heading("On an API server");
    let mut peer = kueue::Tree::create(SMALL);
    let (their_start, their_latency, their_writes) = (peer.start(), peer.one_more(), peer.restart_writes());
    drop(peer);

    for size in [SMALL, LARGE] {
        let tree = cluster::Tree::create(size);
        let (controller, start) = tree.start();
        let statuses = tree.statuses();
        let (latency, writes) = (tree.one_more(&controller, false), tree.restart_writes(controller));
        let controller = support::Controller::start(&tree.cluster);
        let busy_latency = tree.one_more(&controller, true);
        drop((controller, tree));
        let floor = cluster::Tree::create(size).bare_client(&statuses);

        if size == SMALL {
            compare("cold start at 1,111 queues, s", start.seconds, "Kueue", their_start.seconds);
            compare("its CPU, s", start.cpu_seconds, "Kueue", their_start.cpu_seconds);
        }
        compare(&format!("cold start at {size} queues, s"), start.seconds, "a bare client", floor);
        compare("its peak memory, MiB", start.peak_mib, "Kueue at 1,111", their_start.peak_mib);
        compare("one more queue, ms", latency, "Kueue at 1,111", their_latency);
        compare("the same during a backlog, ms", busy_latency, "Kueue at 1,111", their_latency);
        compare("writes after a restart", writes as f64, "Kueue at 1,111", their_writes as f64);
    }
}

fn beside_yarn(alone: bool, federated: bool) {
    heading("At 11,111 queues, of which 10,000 are leaves");
    let theirs = yarn::measure(LARGE);
    if alone {
        compare(
            "recompute after a node joins, s",
            cluster::Tree::create(LARGE).recompute(),
            "YARN's updateClusterResource",
            theirs.recompute,
        );
        compare("plan, from YAML to JSON, s", files::plan_to_json(LARGE), "YARN's refresh", theirs.refresh);
    }
    if federated {
        let passes = cluster::Tree::create(LARGE).under_load();
        let peer = "YARN, one idle cluster";
        compare("the first pass over 20 loaded sub-clusters, s", passes.first, peer, theirs.recompute);
        compare("a later pass, s", passes.later, peer, theirs.recompute);
        compare("the controller's peak memory, MiB", passes.peak_mib, "none", f64::NAN);
    }
}
