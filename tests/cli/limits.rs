//! Small input that expands, and input with more mistakes than anyone reads.

use std::path::Path;
use std::process::Command;

use crate::support::*;

const PLAN: [&str; 3] = ["plan", "-f", "-"];
const IMPORT: [&str; 2] = ["import", "-"];
const PREFIX: &str = "yarn.scheduler.capacity.";
const XINCLUDE: &str = "xmlns:xi='http://www.w3.org/2001/XInclude'";

/// Runs the binary in 1 GiB of address space. The cap on processor time only ends a runaway.
fn capped(arguments: &[&str], stdin: &str) -> Outcome {
    let script = "ulimit -v 1048576; ulimit -t 60; exec \"$0\" \"$@\"";
    run(Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_apportion")]).args(arguments), stdin)
}

fn numbered(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn write(folder: &Path, name: &str, text: &str) -> String {
    let path = folder.join(name);
    std::fs::write(&path, text).unwrap();
    path.display().to_string()
}

/// A scheduler's keys for one queue, as `key=value` lines.
fn one_queue() -> String {
    format!("{PREFIX}root.queues=a\n{PREFIX}root.a.capacity=100\n")
}

#[track_caller]
fn assert_told(outcome: &Outcome, code: i32, words: &str) {
    let stderr = &outcome.stderr;
    let end = &stderr[stderr.floor_char_boundary(stderr.len().saturating_sub(500))..];
    assert_eq!(outcome.code, code, "{end}");
    assert!(stderr.len() < 1_200_000, "the report has {} bytes", stderr.len());
    assert!(stderr.contains(words), "{words:?} is not in a report that ends with\n{end}");
}

#[test]
fn every_reader_limits_the_text_that_aliases_copy() {
    let long = "x".repeat(18_000);
    let text = format!("{{a: &a {long}, b: &b [{}], c: [{}]}}", "*a, ".repeat(500), "*b, ".repeat(500));
    let folder = tempfile::tempdir().unwrap();
    let large = write(folder.path(), "large.yaml", &text);
    let small = write(folder.path(), "small.yaml", &queue("root", ""));
    for arguments in [
        &PLAN[..],
        &IMPORT,
        &["plan", "-f", &small, "--facts", &large],
        &["diff", "--base", &large, "-f", &small],
        &["diff", "--base", &small, "-f", &large],
    ] {
        assert_told(&capped(arguments, &text), 2, "limit of 256 MiB of text");
    }
    let keys = format!("a: &a {{? {long} : 1}}\nb: [{}]", "{<<: *a}, ".repeat(20_000));
    assert_told(&capped(&PLAN, &keys), 2, "limit of 256 MiB of text");
}

#[test]
fn nested_anchors_and_merges_count_as_copies() {
    let anchors = numbered(95, |level| format!("&a{level} [")) + &"x,".repeat(150_000) + &"]".repeat(95);
    let fields = numbered(20_000, |index| format!("k{index}: 1, "));
    let merges = format!("{}{{{fields}}}{}", "{<<: ".repeat(95), "}".repeat(95));
    for text in [anchors, merges] {
        let limit = 1_000_000 + text.len();
        assert_told(&capped(&PLAN, &text), 2, &format!("limit of {limit} values"));
    }
}

#[test]
fn the_files_of_an_input_share_one_budget() {
    let text = format!("a: &a {}\nb: [{}]\n", "x".repeat(100_000), "*a, ".repeat(1000));
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["plan", "-f", folder.path().to_str().unwrap()];
    write(folder.path(), "0.yaml", &text);
    assert_eq!(capped(&arguments, "").code, 0);
    for index in 1..5 {
        write(folder.path(), &format!("{index}.yaml"), &text);
    }
    let outcome = capped(&arguments, "");
    assert_told(&outcome, 2, "2.yaml:2");
    assert_eq!(outcome.stderr.matches("limit of 256 MiB of text").count(), 1);
}

#[test]
fn queues_may_share_their_settings_through_aliases() {
    let first = "- &queue {apiVersion: apportion.dev/v1alpha1, kind: Queue, metadata: {name: root}}\n\
                 - {<<: *queue, metadata: {name: a}, spec: &spec {parent: root, capacity: 2w, state: Stopped}}\n";
    let others = numbered(1000, |index| {
        format!("- {{<<: *queue, metadata: {{name: q{index}}}, spec: {{<<: [*spec], capacity: 3w}}}}\n")
    });
    let list = format!("kind: List\nitems:\n{first}{others}");
    let outcome = capped(&["plan", "-f", "-", "-o", "json"], &list);
    let spec = serde_json::json!({"parent": "root", "capacity": "3w", "state": "Stopped"});
    assert_eq!(outcome.json()["items"][1001]["spec"], spec);
    assert_told(&capped(&PLAN, &list.replace("Stopped", "Stoped")), 2, "<stdin>:4:");
}

#[test]
fn a_field_that_overrides_many_merges_is_read_once() {
    let key = format!("{PREFIX}root.acl_submit_applications");
    let merges = format!(", <<: {{{key}: b}}").repeat(5000);
    let text = format!("{{{key}: {}{merges}}}", "a".repeat(500_000));
    assert_told(&capped(&IMPORT, &text), 2, "no queues here");
}

#[cfg(unix)]
#[test]
fn links_do_not_multiply_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let level = |index: usize| folder.path().join(index.to_string());
    (0..=20).for_each(|index| std::fs::create_dir(level(index)).unwrap());
    for index in 0..20 {
        for name in ["a", "b"] {
            std::os::unix::fs::symlink(level(index + 1), level(index).join(name)).unwrap();
        }
    }
    write(&level(20), "root.yaml", &format!("{}# {}", queue("root", ""), "x".repeat(1 << 20)));
    assert!(capped(&["plan", "-f", level(0).to_str().unwrap()], "").ok().contains("root"));
}

#[test]
fn a_file_may_be_included_often_only_if_it_is_small() {
    let folder = tempfile::tempdir().unwrap();
    let queues = numbered(999, |index| {
        let href = format!("{}part.xml", "./".repeat(index % 50));
        format!("<queue name='q{index}'><xi:include href='{href}'/></queue>")
    });
    let main = write(folder.path(), "main.xml", &format!("<allocations {XINCLUDE}>{queues}</allocations>"));
    write(folder.path(), "part.xml", "<weight>2</weight>");
    assert_eq!(capped(&["import", &main], "").ok().matches("2w").count(), 999);
    write(folder.path(), "part.xml", &format!("<a>{}</a>", "<weight>2</weight>".repeat(20_000)));
    assert_told(&capped(&["import", &main], ""), 2, "limit of 4 MiB");
}

#[test]
fn xml_has_a_limit_on_elements() {
    let text = format!("<configuration>{}</configuration>", "<a/>".repeat(2_400_000));
    let limit = 2_000_000 + text.len() / 32;
    assert_told(&capped(&IMPORT, &text), 2, &format!("limit of {limit} elements and attributes"));
}

#[test]
fn xml_has_a_limit_on_the_attributes_in_scope() {
    let attributes = numbered(1000, |index| format!(" a{index}=''"));
    let namespaces = numbered(100, |index| format!(" xmlns:n{index}='n'"));
    for text in [format!("<a{attributes}/>"), format!("<a{namespaces}>").repeat(3) + &"</a>".repeat(3)] {
        assert_told(&capped(&IMPORT, &text), 2, "limit of 256 attributes");
    }
    let value = "a=b,".repeat(1000);
    let text = format!("<configuration><property name='a' value='{value}'/></configuration>");
    assert_told(&capped(&IMPORT, &text), 2, "no queues here");
}

#[test]
fn a_quote_in_a_document_type_hides_nothing() {
    let entity = format!("<!ENTITY e \"{}\">", "x".repeat(100_000));
    let expanding = format!("<!DOCTYPE a [<!ELEMENT a '>{entity}]><a>{}</a>", "&e;".repeat(20_000));
    assert_told(&capped(&IMPORT, &expanding), 2, "entities are not expanded");
    let deep = format!("<!DOCTYPE a [<!ELEMENT a '>]>{}{}", "<a>".repeat(100_000), "</a>".repeat(100_000));
    assert_told(&capped(&IMPORT, &deep), 2, "nested deeper than 100");
}

#[test]
fn variables_have_a_budget() {
    let uses = numbered(20_000, |index| format!("k{index}=${{long}}\n"));
    let text = format!("{}long={}\n{uses}", one_queue(), "x".repeat(4000));
    assert_told(&capped(&IMPORT, &text), 2, "limit of 64 MiB");
}

#[test]
fn a_report_counts_the_mistakes_that_it_does_not_show() {
    let keys = numbered(20_000, |index| format!("k{index}: 1,\n  "));
    assert_told(&capped(&PLAN, &queue("a", &keys)), 2, "19000 more errors");
    let one_line = queue("a", &keys.replace('\n', ""));
    assert_told(&capped(&["plan", "-f", "-", "-o", "json"], &one_line), 2, "19000 more errors");
    let objects = numbered(1000, |index| queue(&format!("q{index}"), "a: 1, b: 1, c: 1"));
    assert_told(&capped(&PLAN, &objects), 2, "2000 more errors");
    let orphans = numbered(1001, |index| queue(&format!("q{index}"), "parent: gone"));
    assert_told(&capped(&["plan", "-f", "-", "-o", "json"], &orphans), 1, "1 more error is");
}

#[test]
fn every_reader_bounds_its_report_of_duplicate_keys() {
    let text = format!("{{{}}}", "\"a\": 1, ".repeat(5001));
    let folder = tempfile::tempdir().unwrap();
    let small = write(folder.path(), "small.yaml", &queue("root", ""));
    for arguments in [&PLAN[..], &IMPORT, &["plan", "-f", &small, "--facts", "-"]] {
        assert_told(&capped(arguments, &text), 2, "4000 more errors");
    }
}

#[test]
fn a_long_name_is_not_repeated_in_full() {
    let long = "é".repeat(200_000);
    let keys = numbered(5000, |index| format!("k{index}: 1, "));
    for text in [queue(&long, &keys), queue("a", &format!("resources: {{? {long} : {{{keys}}}}}"))] {
        assert_told(&capped(&PLAN, &text), 2, "k0 is not a field");
    }
    let property = |value: &str| format!("<property name='k' value='{value}' final='true'/>");
    let queues = format!("<property name='{PREFIX}root.queues' value='a'/>");
    let text =
        format!("<configuration>{queues}{}{}</configuration>", property(&long), property("b").repeat(5000));
    assert_told(&capped(&IMPORT, &text), 0, "that one is final");
}

#[test]
fn import_bounds_its_report_and_keeps_its_verdict() {
    let unknown = one_queue() + &numbered(3000, |index| format!("{PREFIX}root.a.k{index}=1\n"));
    assert_told(&capped(&["import", "-", "--strict"], &unknown), 1, "2000 more warnings");
    let elements = format!("<allocations>{}</allocations>", "<a/>".repeat(5000));
    assert_told(&capped(&IMPORT, &elements), 0, "4000 more warnings");
    let late_error = elements.replace("</allocations>", "<queue name='a.b'/></allocations>");
    assert_told(&capped(&IMPORT, &late_error), 2, "without dots");
    assert_told(&capped(&IMPORT, &(one_queue() + &"oops\n".repeat(5000))), 2, "4000 more errors");
}

#[test]
fn a_tree_whose_dimensions_together_are_too_large_is_refused_by_name() {
    let capacity = format!("capacity: {{{}}}", numbered(16, |index| format!("a.io/r{index}: 1000,")));
    let partitions = numbered(15, |index| format!("p{index}: {{{capacity}}},"));
    let spec = format!("root: root, {capacity}, partitions: {{{partitions}}}");
    let names = numbered(99_000, |index| format!("n{index},"));
    let root = queue(
        "root",
        &format!("autoCreate: {{maxQueues: 100000, names: [{names}], template: {{maxCapacity: 0%}}}}"),
    );
    let manifests = root + &numbered(31, |index| sub_cluster(&format!("c{index}"), &spec));
    assert_told(&capped(&["plan", "--depth", "0", "-f", "-"], &manifests), 1, "is at most 20000000");
}

#[test]
fn a_misspelt_resource_fails_a_strict_check_even_without_capacity() {
    let manifests =
        queue("root", "") + &queue("students", "parent: root, resources: {requests.cpu: {maxCapacity: 10}}");
    assert_told(&capped(&["plan", "--strict", "-f", "-"], &manifests), 1, "Did you mean \"cpu\"?");
}
