//! Whole commands on files, and how their cost grows.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::measure::{figure, peak_mib};
use crate::support::binary;
use crate::trees::Shape;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    peak_mib: f64,
    engine_seconds: f64,
}

/// The best of three runs, with the output thrown away.
fn cost(dir: &Path, arguments: &str) -> Cost {
    let once = |_| {
        let (log, began) = (dir.join("log"), Instant::now());
        let mut command = binary();
        command
            .current_dir(dir)
            .args(arguments.split(' '))
            .stdout(Stdio::null())
            .stderr(std::fs::File::create(&log).unwrap());
        let (mut process, mut peak) = (command.spawn().unwrap(), 0.0);
        let status = loop {
            peak = peak_mib(process.id()).unwrap_or(peak);
            match process.try_wait().unwrap() {
                Some(status) => break status,
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        };
        let (seconds, mut said) = (began.elapsed().as_secs_f64(), String::new());
        std::fs::File::open(log).unwrap().take(2000).read_to_string(&mut said).unwrap();
        assert!(matches!(status.code(), Some(0 | 1)), "{arguments}: {said}");
        let engine = said.lines().find_map(|line| line.strip_prefix("engine: ")?.parse().ok());
        Cost { seconds, peak_mib: peak, engine_seconds: engine.unwrap_or(f64::NAN) }
    };
    (0..3)
        .map(once)
        .reduce(|a, b| Cost {
            seconds: a.seconds.min(b.seconds),
            engine_seconds: a.engine_seconds.min(b.engine_seconds),
            ..a
        })
        .unwrap()
}

const PLAN: &str = "plan -f new.yaml -o json --timing";

fn write_manifests(shape: Shape, size: usize) -> tempfile::TempDir {
    let (dir, manifests) = (tempfile::tempdir().unwrap(), shape.manifests(size));
    std::fs::write(dir.path().join("old.yaml"), manifests.replacen("capacity: 2w", "capacity: 9w", 1))
        .unwrap();
    std::fs::write(dir.path().join("new.yaml"), manifests).unwrap();
    dir
}

pub fn plan_to_json(size: usize) -> f64 {
    cost(write_manifests(Shape::FanOutTen, size).path(), PLAN).seconds
}

pub fn growth() {
    use Shape::*;
    println!(
        "\nFrom 10,000 to 100,000 queues\n\n| shape | work | seconds | growth | MiB | growth |\n|---|---|---|---|---|---|"
    );
    for shape in [FanOutTen, OneParent, SixtyFourLevels, OneLoop, ThirtyTwoPartitions, EveryLeafLoaded] {
        let sizes = [10_000, 100_000];
        let dirs = sizes.map(|size| write_manifests(shape, size));
        let row = |work: &str, seconds: [f64; 2], memory: [f64; 2]| {
            let cells = |[small, large]: [f64; 2]| {
                if small.is_nan() {
                    " |".to_owned()
                } else {
                    format!("{}, {} | {}", figure(small), figure(large), figure(large / small))
                }
            };
            println!("| {shape:?} | {work} | {} | {} |", cells(seconds), cells(memory));
        };
        let measure = |work: &str, arguments: &str| {
            let costs = dirs.each_ref().map(|dir| cost(dir.path(), arguments));
            row(work, costs.map(|cost| cost.seconds), costs.map(|cost| cost.peak_mib));
            costs
        };
        row("the engine", measure("plan", PLAN).map(|cost| cost.engine_seconds), [f64::NAN; 2]);
        measure("diff", "diff --base old.yaml -f new.yaml");
        if [FanOutTen, OneParent, SixtyFourLevels].contains(&shape) {
            dirs.iter().zip(sizes).for_each(|(dir, size)| {
                std::fs::write(dir.path().join("yarn.xml"), shape.capacity_scheduler(size)).unwrap()
            });
            measure("import", "import yarn.xml");
        }
    }
}
