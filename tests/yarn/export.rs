//! A real ResourceManager loads the export of seeded random trees, and reports the plan's figures.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::resource_manager::{FAIR, FILE_STORE, GPUS, ResourceManager, Size, effective};
use crate::support::{apportion, eventually, in_yarn_units, planned};

const NODES: [(&str, Size); 2] = [("", Size(1000, 4_096_000, 200)), ("ssd", Size(300, 1_024_000, 40))];
const RESOURCES: [&str; 3] = ["cpu", "memory", "yarn.io/gpu"];

/// What the queues of a tree may ask for.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    /// Each family has percentages that fill it, or weights.
    Plain,
    /// Also a different kind of share for each resource.
    Vectors,
    /// Also floors, maximums that bind, and queues with nothing.
    Anything,
}

fn object(kind: &str, name: &str, spec: &Value) -> String {
    format!(
        "---\n{}\n",
        json!({"apiVersion": "apportion.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
    )
}

fn shares(random: &mut Rng, style: Style, percent: Option<u32>, depth: u32) -> Value {
    let capacity = percent.map_or_else(|| format!("{}w", random.u32(1..9)), |percent| format!("{percent}%"));
    let mut shares = json!({"capacity": capacity});
    if style == Style::Plain {
        if let Some(percent) = percent.filter(|_| random.bool()) {
            shares["maxCapacity"] = format!("{}%", random.u32(percent..=100)).into();
        }
        return shares;
    }
    let memory = |random: &mut Rng, most: u32| format!("{}Gi", random.u32(1..most >> (2 * depth)));
    match random.u32(..if style == Style::Vectors { 5 } else { 11 }) {
        0 => shares["resources"] = json!({"memory": {"capacity": memory(random, 400)}}),
        1 => {
            shares["resources"] =
                json!({"cpu": {"capacity": "3w"}, "yarn.io/gpu": {"capacity": random.u32(..4)}})
        }
        2 => shares["resources"] = json!({"cpu": {"maxCapacity": "99%"}}),
        5 => shares["minCapacity"] = format!("{}%", random.u32(..60)).into(),
        6 => shares["maxCapacity"] = format!("{}%", random.u32(5..60)).into(),
        7 => shares["resources"] = json!({"memory": {"maxCapacity": memory(random, 2000)}}),
        8 => shares["capacity"] = "0w".into(),
        9 => shares["resources"] = json!({"memory": {"capacity": "0%"}}),
        _ => {}
    }
    shares
}

fn tree(seed: u64, style: Style, is_legacy: bool, nodes: &[(&str, Size)]) -> String {
    let random = &mut Rng::with_seed(seed);
    let root = json!({"yarn": {"globalProperties": {"legacy-queue-mode.enabled": is_legacy.to_string()}}});
    let mut text = object("Queue", "root", &root);
    let mut parents = vec![("root".to_owned(), 0)];
    while let Some((parent, depth)) = parents.pop() {
        let (count, has_percentages, mut left) = (random.u32(2..5), random.bool(), 100);
        for index in 1..=count {
            let percent = if index == count { left } else { random.u32(5..=25) };
            left -= percent;
            let mut spec = shares(random, style, has_percentages.then_some(percent), depth);
            spec["parent"] = parent.as_str().into();
            if nodes.len() > 1 && !has_percentages && random.bool() {
                let field =
                    if random.bool() { json!({"maxCapacity": "0%"}) } else { json!({"capacity": "5w"}) };
                spec["partitions"] = json!({"ssd": field});
            }
            let name = format!("{parent}.q{index}");
            text += &object("Queue", &name, &spec);
            parents.extend((depth < 2 && random.bool()).then_some((name, depth + 1)));
        }
    }
    let mut spec = json!({"root": "root"});
    for (label, Size(cpu, memory, gpus)) in nodes {
        let pool = if label.is_empty() { &mut spec } else { &mut spec["partitions"][label] };
        pool["capacity"] = json!({"cpu": cpu, "memory": format!("{memory}Mi"), "yarn.io/gpu": gpus});
    }
    text + &object("SubCluster", "c", &spec)
}

/// The MiB that loans may add to a queue, or take from it. YARN drops a guarantee that has no memory, so each
/// leaf with a guarantee gets 1 MiB at least, from a sibling or from an ancestor's. Most trees have no such loan.
fn lent_memory(plan: &BTreeMap<String, Value>, partition: &str, path: &str) -> f64 {
    let guarantee =
        |path: &str, name| in_yarn_units(&plan[path]["partitions"][partition]["guaranteed"], name);
    let is_below = |path: &str, above: &str| path.starts_with(&format!("{above}."));
    let has_guarantee = |path: &str| RESOURCES.iter().any(|name| guarantee(path, name) >= 1.0);
    let guaranteed: Vec<&String> = plan.keys().filter(|path| has_guarantee(path)).collect();
    let is_leaf = |path: &str| !guaranteed.iter().any(|other| is_below(other, path));
    let borrowed = |path: &str| {
        let subtree = guaranteed.iter().filter(|other| **other == path || is_below(other, path));
        let least = subtree.filter(|other| is_leaf(other)).count() as f64;
        (least - guarantee(path, "memory")).max(0.0)
    };
    let is_near = |other: &str| other.rsplit_once('.').is_some_and(|(parent, _)| is_below(path, parent));
    plan.keys().filter(|other| is_near(other)).map(|other| borrowed(other)).sum()
}

/// At each level YARN may lose a unit, and round a weight by another. `lent` is in MiB.
fn compare(what: &str, path: &str, ours: &Value, theirs: Size, lent: f64) -> Result<(), String> {
    let Size(cpu, memory, gpus) = theirs;
    let tolerance = 2.0 * path.matches('.').count() as f64;
    let tolerance = |name: &str| tolerance + if name == "memory" { lent } else { 0.0 };
    let differs =
        |(name, theirs): &(&str, u64)| (in_yarn_units(ours, name) - *theirs as f64).abs() > tolerance(name);
    let found = RESOURCES.into_iter().zip([cpu, memory, gpus]).find(differs);
    found.map_or(Ok(()), |(name, theirs)| {
        Err(format!("the {what} of {path} is {ours}, and YARN has {theirs} {name}"))
    })
}

fn load(
    yarn: &mut ResourceManager,
    scheduler: &str,
    manifests: &str,
    site: &[&str],
    nodes: &[(&str, Size)],
) -> String {
    let file = apportion(&["export", "--to", scheduler, "-f", "-"], manifests).ok();
    yarn.load(&file, site).unwrap_or_else(|refusal| panic!("{refusal}\n{manifests}"));
    nodes.iter().for_each(|(label, size)| yarn.add_node(label, *size));
    file
}

const STYLES: [Style; 4] = [Style::Plain, Style::Vectors, Style::Anything, Style::Anything];

#[test]
fn the_capacity_scheduler_reports_the_plans_figures() {
    let mut yarn = ResourceManager::lease();
    for (seed, style) in (0..16).zip(STYLES.into_iter().cycle()) {
        let manifests = tree(seed, style, seed % 8 < 4, &NODES);
        let file = load(&mut yarn, "capacity-scheduler", &manifests, &[GPUS, FILE_STORE], &NODES);
        assert!(style != Style::Plain || !file.contains('['), "plain shares became amounts: {file}");
        let (plan, queues) = (planned(&manifests), yarn.queues());
        assert!(plan.keys().eq(queues.keys()));
        for ((path, status), (label, _)) in
            plan.iter().skip(1).flat_map(|queue| NODES.map(|node| (queue, node)))
        {
            let partition = if label.is_empty() { "default" } else { label };
            let ours = &status["partitions"][partition];
            let lent = lent_memory(&plan, partition, path);
            let (guaranteed, max) = effective(&queues[path], label);
            let outcome = compare("guarantee", path, &ours["guaranteed"], guaranteed, lent);
            let outcome = outcome.and(compare("maximum", path, &ours["max"], max, lent));
            outcome.unwrap_or_else(|difference| {
                panic!("seed {seed}, label {label:?}: {difference}\n{manifests}")
            });
        }
    }
}

#[test]
fn the_fair_scheduler_reports_the_plans_figures() {
    let mut yarn = ResourceManager::lease();
    for (seed, style) in (100..108).zip(STYLES.into_iter().cycle()) {
        let manifests = tree(seed, style, true, &NODES[..1]);
        load(&mut yarn, "fair-scheduler", &manifests, &[GPUS, FAIR], &NODES[..1]);
        let plan = planned(&manifests);
        eventually(&format!("the steady shares of seed {seed} are the plan's"), || {
            let queues = yarn.queues();
            plan.iter().try_for_each(|(path, status)| {
                let (ours, queue) =
                    (&status["partitions"]["default"], queues.get(path).ok_or(format!("no {path}"))?);
                let lineage =
                    std::iter::successors(Some(path.as_str()), |path| Some(path.rsplit_once('.')?.0));
                let maximums = lineage.map(|above| Size::of(&queues[above]["maxResources"]));
                let max = maximums.fold(NODES[0].1, |a, b| Size(a.0.min(b.0), a.1.min(b.1), a.2.min(b.2)));
                let share = Size::of(&queue["steadyFairResources"]);
                compare("guarantee", path, &ours["guaranteed"], share, 0.0)?;
                compare("maximum", path, &ours["max"], max, 0.0)
            })
        });
    }
}
