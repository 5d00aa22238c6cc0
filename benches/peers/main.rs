//! Measures the release binary beside real Kueue and a real ResourceManager, and prints Markdown tables.
//!
//! Arguments choose among the parts that `main` lists. `large` runs only when it is named.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a failed benchmark panics")]

mod cluster;
mod enforcement;
mod files;
mod kueue;
mod limits;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/kueue/manager.rs"]
mod manager;
mod measure;
mod overrides;
mod passes;
mod quotas;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/yarn/resource_manager.rs"]
mod resource_manager;
#[path = "../../tests/support/mod.rs"]
mod support;
mod trees;
mod watch;
mod yarn;

use measure::{COMPARISON, Start, compare, heading, median};

const SMALL: usize = 1_111;
const MEDIUM: usize = 5_556;
const LARGE: usize = 11_111;
/// Each contestant starts this many times, in turn.
const ROUNDS: usize = 3;

fn main() {
    let parts: [(&str, fn()); 12] = [
        ("start", cold_starts),
        ("settled", settled_trees),
        ("quotas", quotas::beside_a_bare_client),
        ("enforce-kueue", enforcement::on_kueue),
        ("enforce-quotas", enforcement::on_resource_quotas),
        ("enforce-yarn", enforcement::on_yarn),
        ("autoscaler", enforcement::beside_an_autoscaler),
        ("yarn", beside_yarn),
        ("growth", files::growth),
        ("overrides", overrides::look_ahead),
        ("limits", limits::refusals),
        ("large", beside_a_large_kueue),
    ];
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    assert!(
        chosen.iter().all(|word| parts.iter().any(|(name, _)| name == word)),
        "no such part in {chosen:?}"
    );
    for (name, run) in parts {
        if chosen.iter().any(|word| word == name) || (chosen.is_empty() && name != "large") {
            run();
        }
    }
}

/// What a controller does once its tree is ready.
struct Settled {
    one_more_ms: f64,
    restart_writes: f64,
}

fn cold_starts() {
    heading("A cold start at 1,111 queues", &COMPARISON);
    let (mut their_starts, mut our_starts, mut floors) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        their_starts.push(kueue::Tree::create(SMALL).start());
        let (start, floor) = cluster::cold_start(SMALL);
        our_starts.push(start);
        floors.push(floor);
    }
    let (theirs, ours) = (Start::median(&their_starts), Start::median(&our_starts));
    compare("cold start, s", ours.seconds, "Kueue", theirs.seconds, 4.0);
    compare("the same", ours.seconds, "a bare client", median(floors), 1.0 / 1.2);
    compare("its CPU, s", ours.cpu_seconds, "Kueue", theirs.cpu_seconds, 10.0);
    compare("its peak memory, MiB", ours.peak_mib, "Kueue", theirs.peak_mib, 4.0);

    heading("A cold start at 11,111 queues", &COMPARISON);
    let (our_starts, floors): (Vec<Start>, Vec<f64>) =
        (0..ROUNDS).map(|_| cluster::cold_start(LARGE)).unzip();
    let ours = Start::median(&our_starts);
    compare("cold start, s", ours.seconds, "a bare client", median(floors), 1.0 / 1.2);
    compare("its peak memory, MiB", ours.peak_mib, "the budget", 150.0, 1.0);
}

fn settled_trees() {
    let (theirs, peer) = (kueue::Tree::create(SMALL).settled(), "Kueue at 1,111");
    for (size, title, target) in
        [(SMALL, "Settled at 1,111 queues", 1.0), (LARGE, "Settled at 11,111 queues", 0.5)]
    {
        heading(title, &COMPARISON);
        let (ours, during_backlog_ms) = cluster::Tree::create(size).settled();
        compare("one more queue, ms", ours.one_more_ms, peer, theirs.one_more_ms, target);
        compare("the same during a backlog, ms", during_backlog_ms, peer, theirs.one_more_ms, target);
        compare("writes after a restart", ours.restart_writes, peer, theirs.restart_writes, f64::MAX);
    }
}

fn beside_a_large_kueue() {
    heading("A cold start at 5,556 queues", &COMPARISON);
    let ours = cluster::Tree::create(MEDIUM).start().1;
    compare("cold start, s", ours.seconds, "Kueue", kueue::Tree::create(MEDIUM).start().seconds, 10.0);
}

fn beside_yarn() {
    heading("At 11,111 queues, of which 10,000 are leaves", &COMPARISON);
    let (theirs, peer) = (yarn::measure(LARGE), "YARN's updateClusterResource");
    compare(
        "plan, from YAML to JSON, s",
        files::plan_to_json(LARGE),
        "YARN's refresh",
        theirs.refresh,
        100.0,
    );
    let tree = cluster::Tree::create(LARGE);
    let [idle, busy] = tree.recompute();
    compare("the engine, after a node joins, s", idle.engine, peer, theirs.recompute, 50.0);
    let ([fresh, stored], peak_mib) = tree.under_load();
    for (pass, case) in [(fresh, "with no slices stored"), (stored, "from stored slices")] {
        compare(
            &format!("the engine over 20 loaded sub-clusters, {case}, s"),
            pass.engine,
            peer,
            theirs.recompute,
            0.5,
        );
        compare("the whole pass, s", pass.whole, peer, theirs.recompute, 0.5);
    }
    println!(
        "\nAfter a node joins, the whole pass takes {:.3} s, and while the API server keeps both cores busy the engine takes \
         {:.3} s. With the 20 sub-clusters, the controller's peak memory is {peak_mib:.0} MiB.",
        idle.whole, busy.engine
    );
}
