//! Reading files as people save them, and what is said about mistakes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

fn tree() -> String {
    queue("root", "")
        + &queue("a", "parent: root, queueName: Ä, capacity: 40%")
        + &sub_cluster("main", "root: root, capacity: {cpu: 10}")
}

fn plan(arguments: &[&str], stdin: &str) -> Outcome {
    apportion(&[&["plan", "-o", "json"], arguments].concat(), stdin)
}

fn plan_bytes(bytes: &[u8]) -> Outcome {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("tree.yaml");
    std::fs::write(&path, bytes).unwrap();
    plan(&["-f", path.to_str().unwrap()], "")
}

#[track_caller]
fn figures(outcome: &Outcome) -> BTreeMap<String, Value> {
    statuses(outcome.json()["items"].as_array().unwrap())
}

#[track_caller]
fn assert_refused(outcome: &Outcome, parts: &[&str]) {
    assert!(outcome.code == 2 && outcome.stdout.is_empty(), "{outcome:?}");
    for part in parts {
        assert!(outcome.stderr.contains(part), "{part:?} is not in\n{}", outcome.stderr);
    }
}

#[test]
fn every_way_of_saving_a_tree_gives_the_same_plan() {
    let clean = plan(&["-f", "-"], &tree());
    assert_eq!(figures(&clean)["Queue/a"]["partitions"]["default"]["guaranteed"], json!({"cpu": "4"}));
    let foreign = "---\n# Source: chart/empty.yaml\n---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, spec: {weight: 1}}\n---\nreplicas: 2\n";
    let utf16: Vec<u8> = format!("\u{feff}{}", tree()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{}", tree()).into_bytes(),
        tree().replace('\n', "\r\n").into_bytes(),
        tree().replace('\n', "  # why\n\n").into_bytes(),
        format!("{foreign}{}---\n...\n", tree()).into_bytes(),
        tree().repeat(2).into_bytes(),
        utf16,
        clean.stdout.clone().into_bytes(),
        clean.stdout.replace("  ", "\t").into_bytes(),
        clean.json().to_string().into_bytes(),
        apportion(&["plan", "-f", "-", "-o", "yaml"], &tree()).ok().into_bytes(),
    ];
    for variant in variants {
        assert_eq!(figures(&plan_bytes(&variant)), figures(&clean), "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn a_folder_is_walked_whole_without_its_hidden_parts() {
    let dir = tempfile::tempdir().unwrap();
    let files = [
        ("a/b/tree.YML", tree()),
        ("more.json", queue("b", "parent: root")),
        (".git/old.yaml", "{{".to_owned()),
        ("README.md", "{{".to_owned()),
    ];
    for (path, text) in files {
        std::fs::create_dir_all(dir.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(dir.path().join(path), text).unwrap();
    }
    let outcome = plan(&["-f", dir.path().to_str().unwrap(), "-f", "-"], &queue("c", "parent: root"));
    assert_eq!(figures(&outcome).len(), 5);
}

#[test]
fn all_mistakes_are_reported_at_once_with_their_lines() {
    let manifest = "apiVersion: apportion.dev/v1alpha1\nkind: Queue\nmetadata:\n  name: a\nspec:\n  parent: root\n  capacity: 40\n  \
                    maxCapcity: 50%\n  resources:\n    memory:\n      capacity: 4096\n  partitions:\n    gpu:\n";
    let outcome = plan(&["-f", "-"], &(manifest.to_owned() + &queue("b", "parent: a, state: stopped")));
    let parts = [
        "<stdin>:7:3",
        "such as 40%",
        "<stdin>:8:3",
        "did you mean maxCapacity?",
        "<stdin>:10:5",
        "add a unit",
        "<stdin>:13:5",
        "drop it silently",
        "<stdin>:18:",
    ];
    assert_refused(&outcome, &parts);
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_with_its_cause() {
    for (input, cause) in [
        (tree() + &queue("a", "parent: root"), "also defined, differently, at <stdin>:9"),
        (tree().replacen("---\napiVersion", "apiVersion", 2), "set twice"),
        (tree().replace("kind: Queue", "kind: queue"), "did you mean Queue?"),
        (tree().replace("kind: Queue\n", ""), "has no kind"),
        (tree().replace("v1alpha1", "v1"), "must be one of apportion.dev/v1alpha1"),
        (tree().replace("apportion.dev", "aportion.dev"), "must be one of apportion.dev/v1alpha1"),
        ("spec:\n\tparent: root\n".to_owned(), "not valid YAML"),
        ("metadata:\n  name: {{ .Release.Name }}\n".to_owned(), "helm template"),
        ("just words".to_owned(), "not a Kubernetes object"),
        (
            "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {tenant: true}}}".to_owned(),
            "in quotes",
        ),
        ("[".repeat(200) + &"]".repeat(200), "deeper than 100"),
    ] {
        assert_refused(&plan(&["-f", "-"], &input), &[cause]);
    }
    assert_refused(&plan_bytes(b"# fine\n# caf\xe9\n"), &["tree.yaml:2", "UTF-8"]);
    assert_refused(&plan(&["-f", "nowhere.yaml"], ""), &["cannot open nowhere.yaml"]);
    assert_refused(&plan(&[], ""), &["set KUBECONFIG", "-f PATH"]);
    assert_refused(&plan(&["-f", "-", "--capacity", "memory=4096"], ""), &["add a unit"]);
}

#[test]
fn aliases_cannot_blow_up() {
    let level = |index: usize| format!("a{index}: &a{index} [{}]\n", format!("*a{}, ", index - 1).repeat(9));
    assert_refused(
        &plan(&["-f", "-"], &("a0: &a0 [x]\n".to_owned() + &(1..30).map(level).collect::<String>())),
        &["aliases expand"],
    );
}

#[test]
fn thousands_of_documents_are_read() {
    let leaves: String = (0..3000).map(|index| queue(&format!("q{index}"), "parent: root")).collect();
    assert_eq!(figures(&plan(&["-f", "-"], &(tree() + &leaves))).len(), 3003);
}

#[test]
fn the_exit_code_tells_errors_from_warnings() {
    let orphan = plan(&["-f", "-"], &(tree() + &queue("b", "parent: rooot")));
    assert!(
        orphan.code == 1
            && orphan.stderr.contains("Did you mean \"root\"?")
            && orphan.stderr.contains("<stdin>:20:8"),
        "{}",
        orphan.stderr
    );
    assert_eq!(condition(&orphan.json()["items"][2], "Stalled")["reason"], "ParentNotFound");
    let bare = queue("root", "");
    let codes = [&["-f", "-"][..], &["-f", "-", "--strict"], &["-f", "-", "--strict", "--capacity", "cpu=1"]]
        .map(|arguments| plan(arguments, &bare).code);
    assert_eq!(codes, [0, 1, 0]);
    assert_eq!(plan(&["-f", "-"], "").json()["items"], json!([]));
}

#[test]
fn facts_supply_what_manifests_cannot_know() {
    let owner = queue("root", "autoCreate: {namespaces: {selector: {}}}");
    let namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n";
    let declared =
        sub_cluster("main", "root: root, capacity: {cpu: 10}, load: [{queue: root.shop, used: {cpu: 3}}]");
    let mut stored = plan(&["-f", "-"], &[&owner, namespace, &declared].concat()).json();
    stored["items"][2]["spec"] = json!({"root": "root", "kubernetes": {}});
    let dir = tempfile::tempdir().unwrap();
    let facts = dir.path().join("facts.yaml");
    std::fs::write(&facts, format!("{stored}\n{namespace}")).unwrap();

    let manifests =
        owner + &queue("new", "parent: root") + &sub_cluster("main", "root: root, kubernetes: {}");
    assert!(plan(&["-f", "-"], &manifests).stderr.contains("pass --facts"));
    let outcome = plan(&["-f", "-", "--facts", facts.to_str().unwrap()], &manifests);
    let shop = figures(&outcome).into_values().find(|status| status["path"] == "root.shop").unwrap();
    assert_eq!(
        [
            &shop["partitions"]["default"]["guaranteed"]["cpu"],
            &shop["partitions"]["default"]["load"]["used"]["cpu"]
        ],
        ["5", "3"]
    );
}

#[test]
fn control_characters_in_a_file_never_reach_the_terminal() {
    let outcome = run(
        binary().args(["plan", "-f", "-"]).env("CLICOLOR_FORCE", "1"),
        &queue("a", "\"\\e]0;title\\a\": 1"),
    );
    assert!(outcome.code == 2 && !outcome.stderr.contains("\x1b]"), "{outcome:?}");
}

#[test]
fn input_without_a_queue_fails_a_strict_check() {
    for command in [&["plan"][..], &["diff", "--base", "examples/company"]] {
        let outcome = |flags: &[&str]| apportion(&[command, &["-f", "-"], flags].concat(), "");
        let (lax, strict) = (outcome(&[]), outcome(&["--strict"]));
        assert_eq!((lax.code, strict.code), (0, 1));
        assert!(strict.stderr.contains("warning: the input has no Queue"), "{strict:?}");
    }
}

#[test]
fn the_cause_is_told_before_the_queues_that_it_detaches() {
    let manifests = queue("a", "parent: b") + &queue("b", "parent: z") + &queue("z", "parent: missing");
    let outcome = apportion(&["plan", "-f", "-"], &manifests);
    assert!(outcome.stderr.starts_with("error: Queue \"z\": ParentNotFound"), "{outcome:?}");
}

#[test]
fn empty_facts_are_a_warning_and_an_empty_list_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("facts.yaml");
    for command in ["plan", "diff"] {
        let with = |facts: &str, flags: &[&str]| {
            std::fs::write(&path, facts).unwrap();
            apportion(&[&[command, "-f", "-", "--facts", path.to_str().unwrap()], flags].concat(), &tree())
        };
        for facts in ["", " \r\n\n", "\u{feff}", "# nothing\n", "---\n---\n"] {
            let outcome = with(facts, &[]);
            assert!(outcome.code == 0 && outcome.stderr.contains("facts.yaml is empty"), "{outcome:?}");
        }
        assert_eq!(with("", &["--strict"]).code, 1);
        let list = with("apiVersion: v1\nitems: []\nkind: List\n", &["--strict"]);
        assert!(list.code == 0 && list.stderr.is_empty(), "{list:?}");
    }
}

const BLOCK_QUEUE: &str =
    "apiVersion: apportion.dev/v1alpha1\nkind: Queue\nmetadata:\n  name: a\nspec:\n  parent: root\n";

#[test]
fn a_special_space_is_named_with_its_line() {
    let cases = [
        ("apiVersion: ", "apiVersion:_", 1),
        ("apiVersion: ", "apiVersion: ___", 1),
        ("apiVersion: ", "_apiVersion: ", 1),
        ("kind: ", "kind:_", 2),
        ("kind: ", "kind_: ", 2),
        ("Queue", "Queue_", 2),
        ("metadata:", "metadata:_", 3),
        ("  name", "__name", 4),
        ("name: ", "name:_", 4),
        ("spec:", "_\nspec:", 5),
        ("parent: root", "parent:_root", 6),
        ("parent: root", "parent:_root\n\n  capacity: 1w", 6),
        ("parent: root", "{parent:_root}", 6),
        ("parent: root", "subClusters:\n  -_east", 7),
        (" ", "_", 1),
    ];
    let spaces = ['\u{a0}', '\u{202f}', '\u{3000}', '\u{200b}'].into_iter().cycle();
    for ((plain, special, line), space) in cases.into_iter().zip(spaces) {
        let text = BLOCK_QUEUE.replace(plain, &special.replace('_', &space.to_string()));
        let words = format!("line {line} has a no-break or other special space (U+{:04X})", space as u32);
        assert_refused(&plan(&["-f", "-"], &text), &[&words]);
    }
    for facts in ["apiVersion:\u{a0}v1\nkind: List\n", "apiVersion: v1\nkind: List\u{a0}\nitems: []\n"] {
        assert_refused(&plan(&["-f", "examples/company", "--facts", "-"], facts), &["U+00A0"]);
    }
}

#[test]
fn a_special_space_in_text_or_a_comment_is_no_mistake() {
    let text = BLOCK_QUEUE.replace("spec:", "  annotations:\n    note: Note:\u{a0}a\n# a:\u{a0}b\nspec:");
    assert_eq!(plan(&["-f", "-"], &(queue("root", "") + "---\n" + &text)).code, 0);
    for broken in [text.replace("parent", "parnet"), "# a:\u{a0}b\n]".to_owned()] {
        let outcome = plan(&["-f", "-"], &broken);
        assert!(outcome.code == 2 && !outcome.stderr.contains("U+00A0"), "{outcome:?}");
    }
}
