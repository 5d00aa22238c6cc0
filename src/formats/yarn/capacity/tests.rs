//! From a live configuration to the tree and back, as in a cut-over.

use std::path::Path;

use super::{Config, PREFIX, QueueMode, keep_equivalent_values, render};
use crate::formats::yarn::{ImportOptions, import};
use crate::manifest::{self, Severity, Source};

const CLUSTER: &str = "---\napiVersion: apportion.dev/v1alpha1\nkind: SubCluster\nmetadata: {name: c}\n\
                       spec: {root: root, capacity: {cpu: 100, memory: 1000Gi}}\n";

fn config(keys: &str) -> Config {
    keys.split("; ")
        .filter_map(|pair| pair.split_once('='))
        .map(|(key, value)| (key.into(), value.into()))
        .collect()
}

/// The keys that enforcing `manifests` would set or, with no value, unset.
fn changes(manifests: &str, live: &Config) -> Vec<String> {
    let plan = crate::engine::plan(&manifest::read(&[Source::new("", manifests)]).unwrap().snapshot);
    let tree = &plan.trees[0];
    let mode = QueueMode::set_in(live).unwrap_or(QueueMode::Legacy);
    let next = keep_equivalent_values(&render(tree, tree.sub_cluster("c"), mode, None).unwrap().config, live);
    let set = next
        .iter()
        .filter(|(key, value)| live.get(*key) != Some(value))
        .map(|(key, value)| format!("{key}={value}"));
    set.chain(live.keys().filter(|key| !next.contains_key(*key)).cloned()).collect()
}

fn imported(live: &Config) -> String {
    let text: String = live.iter().map(|(key, value)| format!("{PREFIX}{key}={value}\n")).collect();
    import(&Source::new("", text), &ImportOptions::default()).unwrap().manifests
}

const UNTIDY: &str = "root.queues=b, a; root.capacity=100; root.a.capacity=40.0; root.b.capacity=60.02; \
    root.a.maximum-capacity=-1; root.a.state=RUNNING; user-limit-factor=2; maximum-am-resource-percent=0.10; \
    root.minimum-user-limit-percent=5; root.gone.capacity=5; root.accessible-node-labels=*; queue-mappings=; \
    root.a.accessible-node-labels.gpu.capacity=100; root.a.acl_submit_applications= ops; root.a.typo=1; \
    root.accessible-node-labels.gpu.capacity=100";

#[test]
fn spelling_and_defaults_are_no_change() {
    let live = config(UNTIDY);
    assert_eq!(changes(&(imported(&live) + CLUSTER), &live), [""; 0]);
}

#[test]
fn an_edit_changes_its_own_keys_alone() {
    let live = config(&UNTIDY.replace("60.02", "60"));
    let manifests = imported(&live).replace("40%", "30%").replace("60%", "70%") + CLUSTER;
    assert_eq!(changes(&manifests, &live), ["root.a.capacity=30", "root.b.capacity=70"]);
}

#[test]
fn a_restart_and_a_label_that_is_left_are_written_out() {
    let live = config(
        "root.queues=a,b; root.a.capacity=1w; root.b.capacity=1w; root.a.state=STOPPED; \
        root.a.accessible-node-labels.gpu.capacity=2w; root.b.accessible-node-labels.gpu.capacity=1w",
    );
    let manifests =
        imported(&live).replace("Stopped", "Running").replace("capacity: 2w", "maxCapacity: 0%") + CLUSTER;
    let changes = changes(&manifests, &live);
    for expected in [
        "root.a.state=RUNNING",
        "root.a.accessible-node-labels.gpu.capacity=0",
        "root.a.accessible-node-labels= ",
    ] {
        assert!(changes.iter().any(|change| change == expected), "{changes:?}");
    }
}

/// Import can only note these, as it does not know the size of the cluster.
const DIFFER_AT_THIS_SIZE: [&str; 2] =
    ["absolute-short-of-memory-only", "vector-mixed-siblings-max-below-guarantee"];

fn sub_cluster(recorded: &Path) -> String {
    let cluster: serde_json::Value = serde_json::from_slice(&std::fs::read(recorded).unwrap()).unwrap();
    let mut spec = serde_json::json!({"root": "root"});
    for (name, size) in cluster["partitions"].as_object().unwrap() {
        let pool = if name == "default" { &mut spec } else { &mut spec["partitions"][name] };
        pool["capacity"] = size.clone();
        let memory = pool["capacity"].as_object_mut().unwrap().remove("memoryMi").unwrap();
        pool["capacity"]["memory"] = format!("{memory}Mi").into();
    }
    format!("{}spec: {spec}\n", CLUSTER.split_once("spec:").unwrap().0)
}

#[test]
fn no_recorded_configuration_changes_unless_import_warned_of_it() {
    let mut unchanged = 0;
    for folder in
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/yarn/capacity")).unwrap()
    {
        let folder = folder.unwrap().path();
        let source = Source::open(&folder.join("capacity-scheduler.xml")).unwrap();
        let document = roxmltree::Document::parse(&source.text).unwrap();
        let texts =
            |tag| document.descendants().filter(move |it| it.has_tag_name(tag)).filter_map(|it| it.text());
        let live: Config =
            texts("name").map(|key| key.replace(PREFIX, "")).zip(texts("value").map(str::to_owned)).collect();
        let imported = import(&source, &ImportOptions::default()).unwrap();
        let differs = |problem: &manifest::Problem| {
            problem.severity == Severity::Warning && problem.message.contains("apportion")
        };
        if !imported.problems.iter().any(differs)
            && !DIFFER_AT_THIS_SIZE.iter().any(|name| folder.ends_with(name))
        {
            let cluster = sub_cluster(&folder.join("cluster.json"));
            assert_eq!(changes(&(imported.manifests + &cluster), &live), [""; 0], "{}", folder.display());
            unchanged += 1;
        }
    }
    assert!(unchanged > 35, "{unchanged}");
}

#[test]
fn a_calculator_with_a_line_break_is_still_dominant() {
    let class = super::DOMINANT_CALCULATOR;
    let manifests = format!(
        "apiVersion: apportion.dev/v1alpha1\nkind: Queue\nmetadata: {{name: root}}\n\
         spec: {{yarn: {{globalProperties: {{resource-calculator: \"{class}\\n\"}}}}}}\n{}",
        CLUSTER.replace("cpu: 100", "cpu: 100, yarn.io/gpu: 4")
    );
    let plan = crate::engine::plan(&manifest::read(&[Source::new("", manifests)]).unwrap().snapshot);
    let unexpressed = render(&plan.trees[0], Some(0), QueueMode::Legacy, None).unwrap().unexpressed;
    assert!(unexpressed.iter().all(|line| !line.contains("DRF")), "{unexpressed:?}");
}
