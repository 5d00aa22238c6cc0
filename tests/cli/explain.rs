//! `explain`

use serde_json::{Value, json};

use crate::support::{Outcome, apportion, queue, sub_cluster};

/// Explains `name` in a tree of 100 GPUs.
fn explain(name: &str, queues: &[(&str, &str)], load: &str, format: &str) -> Outcome {
    let mut input = queue("root", "");
    input.extend(queues.iter().map(|(name, spec)| queue(name, spec)));
    input += &sub_cluster("main", &format!("root: root, capacity: {{x.io/gpu: 100}}, load: [{load}]"));
    apportion(&["explain", name, "-f", "-", "-o", format], &input)
}

fn account(name: &str, queues: &[(&str, &str)], load: &str) -> Value {
    explain(name, queues, load, "json").json()["partitions"][0]["resources"][0].take()
}

#[test]
fn names_the_rule_that_binds_and_the_field_to_change() {
    let amount = |amount| format!("resources: {{x.io/gpu: {{capacity: {amount}}}}}");
    let (by_amount, capped) = ("resources.x.io/gpu.capacity", format!("{}, maxCapacity: 10%", amount(200)));
    for (own, sibling, rule, field, arithmetic) in [
        ("capacity: 3w", "capacity: 20%", "Weight", "capacity", "3w/3w of (100 - 20 for percentages) = 80."),
        (
            "capacity: 3w",
            "maxCapacity: 5%",
            "Weight",
            "capacity",
            "3w/3w of (100 - 5 for siblings at a floor or max) = 95.",
        ),
        ("capacity: 75%", &amount(20), "Percentage", "capacity", "75% of (100 - 20 for amounts) = 60."),
        (&amount(8), "", "Amount", by_amount, "It asks for the amount 8."),
        (
            &capped,
            "",
            "Max",
            "maxCapacity",
            "It asks for the amount 200, cut to its max of 10. Its max is 10% of 100 = 10.",
        ),
        (
            "capacity: 60%, maxCapacity: 30%",
            "",
            "Max",
            "maxCapacity",
            "60% of 100 = 60, cut to its max of 30.",
        ),
        (
            "maxCapacity: 20%",
            "",
            "Max",
            "maxCapacity",
            "1w would get more of the 100 left for weights than its max allows: 20.",
        ),
        (
            "minCapacity: 60%, maxCapacity: 20%",
            "capacity: 9w",
            "Max",
            "maxCapacity",
            "Its floor of 60% of 100 is held at its max: 20.",
        ),
        ("maxCapacity: 0%", "", "Max", "maxCapacity", "Its max of 0 leaves it 0."),
        ("minCapacity: 40%", "capacity: 9w", "Floor", "minCapacity", "than its floor of 40% of 100: 40."),
        (
            "minCapacity: 40%",
            "capacity: 80%",
            "ScaledDown",
            "minCapacity",
            "so its floor of 40 shrinks to 20.",
        ),
        (
            &amount(100),
            &amount(25),
            "ScaledDown",
            by_amount,
            "All amounts ask for 125 of 100, so each shrinks by 100/125, to 80.",
        ),
        (
            "capacity: 100%",
            "capacity: 60%",
            "ScaledDown",
            "capacity",
            "by 100/160, to 62.5, rounded up to 63.",
        ),
        ("capacity: 0.4%", "", "Rounding", "capacity", "0.4% of 100 = 0.4, rounded down to 0."),
        ("capacity: 0w", "", "Weight", "capacity", "0w gets only its floor: 0."),
    ] {
        let [own, sibling] = [own, sibling].map(|spec| format!("parent: root, {spec}"));
        let account = account("a", &[("a", &own), ("b", &sibling)], "");
        let words = account["levels"][1]["arithmetic"].as_str().unwrap();
        assert!(words.contains(arithmetic), "{own}: {words}");
        assert_eq!((&account["rule"], &account["change"]["field"]), (&json!(rule), &json!(field)), "{own}");
    }
}

#[test]
fn points_at_the_ancestor_that_binds() {
    for parent in ["maxCapacity: 0%", "maxCapacity: 10%"] {
        let parent = format!("parent: root, {parent}");
        let account = account(
            "a.b",
            &[("a", &parent), ("a.b", "parent: a, resources: {x.io/gpu: {capacity: 50}}")],
            "",
        );
        assert_eq!(account["rule"], "Max");
        assert_eq!(
            (&account["change"]["queue"], &account["change"]["field"]),
            (&json!("a"), &json!("maxCapacity"))
        );
    }
}

#[test]
fn a_child_without_room_is_sent_to_its_template() {
    let owner = [("a", "parent: root, autoCreate: {names: [x, z], template: {capacity: 60%}}")];
    let account = account("root.a.z", &owner, "");
    assert_eq!(account["rule"], "NoRoomForTemplate");
    let field = "autoCreate.template.capacity";
    let change =
        json!({"queue": "a", "field": field, "value": "60%", "origin": "Template", "location": "<stdin>:10"});
    assert_eq!(account["change"], change);
}

#[test]
fn says_where_each_setting_came_from() {
    let text = apportion(&["explain", "analytics.etl", "-f", "examples/company"], "").ok();
    let file = std::fs::read_to_string(crate::support::repository("examples/company/queues.yaml")).unwrap();
    let at = |line| {
        format!("examples/company/queues.yaml:{}", file.lines().position(|other| other == line).unwrap() + 1)
    };
    for expected in [
        format!(
            "Guaranteed 108, by a weight. Change spec.capacity of Queue analytics.etl ({}).",
            at("  capacity: 3w")
        ),
        format!("analytics      schedulingPolicy: Fair (inherited, {})", at("  schedulingPolicy: Fair")),
        "analytics.etl  maxAMShare: 10% (default)".to_owned(),
        "Guaranteed 0, by a max at root.analytics. Change spec.partitions.gpu.maxCapacity of Queue analytics"
            .to_owned(),
    ] {
        assert!(text.contains(&expected), "{expected}\n{text}");
    }
}

#[test]
fn with_load_it_gives_the_fair_share_and_who_borrows() {
    let queues = [("a", "parent: root"), ("a.x", "parent: a"), ("a.z", "parent: a"), ("b", "parent: root")];
    let load = "{queue: root.a.x, used: {x.io/gpu: 5}, pending: {x.io/gpu: 15}}, {queue: root.a.z, used: {x.io/gpu: 30}}, \
                {queue: root.b, used: {x.io/gpu: 65}}";
    let borrowers = json!([{"path": "root.b", "borrowed": "15"}, {"path": "root.a.z", "borrowed": "5"}]);
    let expected = json!({"used": "5", "pending": "15", "fairShare": "20", "borrowers": borrowers});
    assert_eq!(account("a.x", &queues, load)["load"], expected);
    let text = explain("a.z", &queues, load, "text").ok();
    assert!(
        text.contains("Its fair share is 30: all that it wants. It borrows 5.\nBorrowing: root.b (15)."),
        "{text}"
    );
}

#[test]
fn without_capacity_it_explains_shares() {
    let outcome =
        apportion(&["explain", "analytics.etl", "-f", "examples/company/queues.yaml", "-o", "json"], "");
    assert_eq!(outcome.json()["partitions"][0]["resources"][0]["guaranteed"], "30%");
    assert_eq!(outcome.json()["findings"][0]["reason"], "NoCapacity");
}

#[test]
fn a_detached_queue_is_explained_by_its_fault() {
    let outcome = explain("a", &[("a", "parent: rot")], "", "text");
    assert_eq!(outcome.code, 2);
    assert!(
        outcome.stderr.contains("is in no tree") && outcome.stderr.contains("\"root\""),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_queue_that_has_all_of_its_parent_is_sent_to_the_parent() {
    for parent in ["parent: root, capacity: 30%", "parent: root, capacity: 30%, maxCapacity: 30%"] {
        let account = account("a.b.c", &[("a", parent), ("a.b", "parent: a"), ("a.b.c", "parent: a.b")], "");
        let (rule, change) = (&account["rule"], &account["change"]);
        assert_eq!(
            json!([rule, account["at"], change["queue"], change["field"]]),
            json!(["Percentage", "root.a", "a", "capacity"])
        );
    }
    assert_eq!(account("a", &[("a", "parent: root")], "")["rule"], "Total");
}

#[test]
fn says_when_a_larger_weight_would_get_no_more() {
    for (sibling, is_spent) in [
        ("capacity: 100%", true),
        ("capacity: 20%", true),
        ("minCapacity: 100%", true),
        ("minCapacity: 80%", true),
        ("capacity: 3w", false),
    ] {
        let queues = [("a", "parent: root"), ("b", &format!("parent: root, {sibling}"))];
        let text = explain("a", &queues, "", "text").ok();
        assert_eq!(text.contains("a larger weight gets no more"), is_spent, "{sibling}: {text}");
    }
}

#[test]
fn without_capacity_it_still_names_a_floor_and_a_scale_down() {
    for (own, sibling, expected) in [
        ("minCapacity: 90%", "capacity: 1w", ["90%", "Floor", "minCapacity"]),
        ("capacity: 60%", "capacity: 90%", ["40%", "ScaledDown", "capacity"]),
        ("capacity: 60%", "capacity: 40%", ["60%", "Percentage", "capacity"]),
        ("capacity: 3w", "capacity: 1w", ["75%", "Weight", "capacity"]),
    ] {
        let [own, sibling] = [own, sibling].map(|spec| format!("parent: root, {spec}"));
        let input = queue("root", "") + &queue("a", &own) + &queue("b", &sibling);
        let report = apportion(&["explain", "a", "-f", "-", "-o", "json"], &input).json();
        let account = &report["partitions"][0]["resources"][0];
        assert_eq!(
            json!([account["guaranteed"], account["rule"], account["change"]["field"]]),
            json!(expected)
        );
    }
}

#[test]
fn figures_that_a_scheduler_does_not_enforce_are_marked() {
    use crate::support::{queue, sub_cluster};
    let on =
        |name: &str, fields: &str| sub_cluster(name, &format!("root: root, capacity: {{cpu: 10}}, {fields}"));
    let tree = queue("root", "")
        + &queue("spark", "parent: root, limits: {maxRunningApplications: 3}, kueue: {drivers: {}}")
        + &queue("plain", "parent: root")
        + &on("hadoop", "mode: Enforce, yarn: {urls: ['http://127.0.0.1:1']}")
        + &on("kueue", "mode: Enforce, kubernetes: {kueue: {}}")
        + &on("quota", "kubernetes: {resourceQuota: {hard: Max}}")
        + &on("paper", "load: [{queue: root.plain, used: {cpu: 1}}]");
    let explain = |queue: &str| {
        let text = apportion(&["explain", "-f", "-", queue], &tree).ok();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let plain = explain("plain");
    for words in [
        "None of this is enforced on paper: it has no scheduler.",
        "None of this is enforced on quota: its mode is Observe.",
        "guaranteed 20 cpu [not enforced on quota]; max 40 cpu.",
        "of the guarantee (2 cpu) [not enforced on kueue, quota]",
        "for one user [not enforced on kueue, quota].",
        "Its fair share is 1 [not enforced on hadoop, kueue, quota]",
        "schedulingPolicy: DRF (default) [not enforced on kueue, quota]",
    ] {
        assert!(plain.contains(words), "{words} in {plain}");
    }
    let spark = explain("spark");
    for words in [
        "(2 cpu) [not enforced on quota], or in an idle cluster of the max (4 cpu) [not enforced on kueue, quota]",
        "at most 3 on each sub-cluster [not enforced on quota].",
    ] {
        assert!(spark.contains(words), "{words} in {spark}");
    }
    let json = apportion(&["explain", "-f", "-", "spark", "-o", "json"], &tree).json();
    let on_yarn = serde_json::json!({"subCluster": "hadoop", "figures": ["lendingLimit", "fairShare", "routingPolicy"]});
    assert_eq!(json["notEnforced"][0], on_yarn);
}

#[test]
fn the_limit_for_drivers_has_their_minimum_in_it() {
    use crate::support::{queue, sub_cluster};
    let tree = queue("root", "")
        + &queue("etl", "parent: root, maxAMShare: 20%, kueue: {drivers: {minCapacity: {cpu: 6}}}")
        + &sub_cluster("main", "root: root, capacity: {cpu: 20, memory: 80Gi}");
    let explanation = apportion(&["explain", "etl", "-f", "-", "-o", "json"], &tree).json();
    assert_eq!(
        explanation["partitions"][0]["driverLimit"],
        serde_json::json!({"cpu": "6", "memory": "16Gi"})
    );
}

#[test]
fn the_limit_for_drivers_is_the_sum_of_those_on_each_sub_cluster() {
    use crate::support::{queue, sub_cluster};
    let etl =
        "maxAMShare: 20%, limits: {maxRunningApplications: 7}, kueue: {drivers: {minCapacity: {cpu: 6}}}";
    let capacity = "root: root, capacity: {cpu: 20, memory: 80Gi, pods: 100}";
    let tree = queue("root", "")
        + &queue("etl", &format!("parent: root, {etl}"))
        + &sub_cluster("east", capacity)
        + &sub_cluster("west", capacity);
    let explanation = apportion(&["explain", "etl", "-f", "-", "-o", "json"], &tree).json();
    assert_eq!(
        explanation["partitions"][0]["driverLimit"],
        serde_json::json!({"cpu": "12", "memory": "32Gi", "pods": "14"})
    );
    let text = apportion(&["explain", "etl", "-f", "-"], &tree).ok();
    for setting in [
        "limits.maxRunningApplications: 7 (",
        "kueue.drivers.minCapacity.cpu: 6 (",
        "kueue.drivers.minCapacity.memory: 2Gi (default)",
    ] {
        assert!(text.contains(setting), "{setting} in {text}");
    }
}

#[test]
fn the_settings_for_drivers_name_their_override_and_are_marked_where_there_is_no_kueue() {
    use crate::support::{queue, sub_cluster};
    let night = "{name: night, from: '2030-01-01T00:00:00Z', until: '2030-01-02T00:00:00Z', limits: {maxRunningApplications: 30}}";
    let etl = format!(
        "parent: root, limits: {{maxRunningApplications: 10}}, kueue: {{drivers: {{}}}}, overrides: [{night}]"
    );
    let tree = queue("root", "")
        + &queue("etl", &etl)
        + &sub_cluster(
            "main",
            "root: root, capacity: {cpu: 20}, mode: Enforce, kubernetes: {resourceQuota: {}}",
        );
    let text = apportion(&["explain", "etl", "-f", "-", "--at", "2030-01-01T12:00:00Z"], &tree).ok();
    let line =
        |start: &str| text.lines().find(|line| line.contains(start)).unwrap_or_else(|| panic!("{text}"));
    assert!(line("overrides[night].limits.maxRunningApplications: 30").ends_with("[not enforced]"), "{text}");
    assert!(line("kueue.drivers.minCapacity.cpu: 1").ends_with("[not enforced]"), "{text}");
    assert!(!text.contains("On Kueue"), "{text}");
}

#[test]
fn starts_with_the_answer() {
    let tree = [
        ("a", "parent: root, capacity: 40%, maxCapacity: 60%"),
        ("a.x", "parent: a"),
        ("a.y", "parent: a"),
        ("b", "parent: root, capacity: 60%"),
    ];
    let load = |entries: &[(&str, u32, u32)]| {
        let entry = |(path, used, pending): &(&str, u32, u32)| {
            format!("{{queue: root.{path}, used: {{x.io/gpu: {used}}}, pending: {{x.io/gpu: {pending}}}}}")
        };
        Vec::from_iter(entries.iter().map(entry)).join(", ")
    };
    for (name, load, cause, words) in [
        (
            "a.x",
            load(&[]),
            "NotWaiting",
            "root.a.x is guaranteed 20 gpu. The max of root.a holds it to 60 x.io/gpu.",
        ),
        (
            "a.x",
            load(&[("a.x", 30, 5), ("a.y", 30, 0)]),
            "Max",
            "root.a uses 60 of its max of 60, which binds",
        ),
        (
            "a.x",
            load(&[("a.x", 10, 5), ("a.y", 50, 0)]),
            "Borrowed",
            "uses 10 of its 20. They are: root.a.y (30).",
        ),
        (
            "a.x",
            load(&[("a.x", 30, 5), ("b", 70, 0)]),
            "Borrowed",
            "of root.a, which uses 30 of its 40. They are: root.b (10).",
        ),
        ("b", load(&[("b", 60, 5), ("a.x", 40, 0)]), "Full", "uses 60 of its 60, and nothing is idle"),
        (
            "b",
            load(&[("b", 10, 5), ("gone", 90, 0)]),
            "Borrowed",
            "Work that is in no leaf of the tree holds the rest",
        ),
        ("b", load(&[("b", 60, 5)]), "Queued", "although the tree has room"),
        (
            "root",
            load(&[("b", 60, 9), ("a.x", 40, 1)]),
            "Full",
            "Work waits in 2 queues below root. Work in root.b",
        ),
    ] {
        assert_eq!(explain(name, &tree, &load, "json").json()["answer"]["cause"], cause, "{load}");
        let text = explain(name, &tree, &load, "text").ok();
        assert!(text.lines().next().unwrap().contains(words), "{text}");
    }
}

#[test]
fn takes_a_namespace_and_the_names_of_kueues_objects() {
    let selects = |team: &str| format!("namespaceSelector: {{matchLabels: {{team: {team}}}}}");
    let namespace = |name: &str| {
        format!(
            "---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}-ns, labels: {{team: {name}}}}}\n"
        )
    };
    let input = [
        queue("root", ""),
        sub_cluster("main", "root: root, capacity: {cpu: 10}, kubernetes: {kueue: {}}"),
        queue("web", &format!("parent: root, kueue: {{name: frontend}}, {}", selects("web"))),
        queue("lab", "parent: root"),
        queue("lab.train", &format!("parent: lab, {}", selects("lab"))),
        queue("lab.serve", &format!("parent: lab, {}", selects("lab"))),
        queue("lab.other", "parent: lab"),
        namespace("web"),
        namespace("lab"),
    ];
    let run = |line: &str| {
        apportion(
            &[&Vec::from_iter(line.split(' ')), &["-f", "-", "-o", "json"][..]].concat(),
            &input.concat(),
        )
    };
    for name in [
        "-n web-ns",
        "web-ns",
        "namespace/web-ns",
        "frontend",
        "clusterqueue.kueue.x-k8s.io/frontend",
        "-n web-ns lq/web",
    ] {
        assert_eq!(run(&format!("explain {name}")).json()["queue"], "web", "{name}");
        assert_eq!(run(&format!("plan {name}")).json()["items"][0]["metadata"]["name"], "web", "{name}");
    }
    let several = run("explain -n lab-ns").json();
    assert!(
        several["answer"]["summary"].as_str().unwrap().contains("2 queues: root.lab.serve; root.lab.train")
    );
    let planned = run("plan -n lab-ns").json();
    let names =
        Vec::from_iter(planned["items"].as_array().unwrap().iter().map(|item| &item["metadata"]["name"]));
    assert_eq!(names, ["lab", "lab.serve", "lab.train", "main"]);
    for (line, words) in [
        ("explain -n web-sn", "did you mean \"web-ns\""),
        ("explain cq/web", "no Queue has a ClusterQueue"),
        ("explain rayjob/x", "name one of its Pods"),
        ("plan job/x", "only explain"),
    ] {
        let outcome = run(line);
        assert!(outcome.code == 2 && outcome.stderr.contains(words), "{outcome:?}");
    }
}

#[test]
fn under_a_quota_only_an_excess_that_is_in_the_way_is_blamed() {
    let cause = |used: u32| {
        let load =
            format!("[{{queue: jobs.a/b, pending: {{cpu: 5}}}}, {{queue: jobs.b, used: {{cpu: {used}}}}}]");
        let input = [
            queue("jobs", ""),
            queue("a", "parent: jobs, queueName: a/b"),
            queue("b", "parent: jobs"),
            sub_cluster(
                "main",
                &format!(
                    "root: jobs, capacity: {{cpu: 100}}, kubernetes: {{resourceQuota: {{}}}}, load: {load}"
                ),
            ),
        ];
        apportion(&["explain", "jobs.a/b", "-f", "-", "-o", "json"], &input.concat()).json()["answer"]["cause"].take()
    };
    assert_eq!([51, 96].map(cause), ["Queued", "Borrowed"]);
}
