//! How soon input that is past a limit is refused.

use std::fmt::Write;

use crate::files::Run;
use crate::measure::{figure, heading};
use crate::resource_manager::capacity_scheduler;
use crate::support::queue;
use crate::trees::{self, Shape};

pub fn refusals() {
    heading("Past a limit", &["input", "command", "seconds", "MiB", "exit code"]);
    let link = |level: usize| queue(&trees::name(level), &format!("parent: {}", trees::name(level - 1)));
    let chain = queue("root", "") + &(1..10_000).map(link).collect::<String>();
    let mut labels = format!("root.queues={}", (1..10_000).map(trees::name).collect::<Vec<_>>().join(","));
    (1..10_000)
        .for_each(|index| _ = write!(labels, "\nroot.q{index}.accessible-node-labels.l{index}.capacity=1"));
    let cases = [
        ("100,001 queues", "plan -f", Shape::FanOutTen.manifests(100_001), "at most 100000 queues"),
        ("10,000 levels", "plan -f", chain, "at most 64 levels"),
        ("100,001 queues", "import", Shape::FanOutTen.capacity_scheduler(100_001), "limit of 100000 queues"),
        ("10,000 node labels", "import", capacity_scheduler(&labels), "limit of 31 node labels"),
    ];
    let dir = tempfile::tempdir().unwrap();
    for (input, command, text, words) in cases {
        std::fs::write(dir.path().join("input"), text).unwrap();
        let Run { seconds, peak_mib, code, said } = Run::new(dir.path(), &format!("{command} input"));
        assert!(said.contains(words), "{said}");
        let command = command.trim_end_matches(" -f");
        println!("| {input} | `{command}` | {} | {} | {code} |", figure(seconds), figure(peak_mib));
    }
}
