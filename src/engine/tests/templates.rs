use std::sync::Arc;

use super::Fixture;
use crate::api::Reason::*;
use crate::api::{Kind, rules};
use crate::engine::auto_name::object_name;

fn owner(auto_create: &str) -> Fixture {
    Fixture::with("cpu: 12").child("t", &format!("autoCreate: {{{auto_create}}}"))
}

fn edit(fixture: Fixture, auto_create: &str) -> Fixture {
    fixture.child("t", &format!("autoCreate: {{{auto_create}}}"))
}

fn next_child(fixture: &Fixture) -> String {
    let plan = fixture.plan();
    let (tree, node) = plan.at("t");
    tree.partitions[0].next_child[&node].guaranteed.to_string()
}

#[test]
fn object_names_never_change_and_are_always_legal() {
    assert_eq!(object_name("tenants", "J Müller"), "tenants.j-muller-6cb85c38");
    let is_legal = rules::matcher(rules::OBJECT_NAME);
    for name in ["Ad_Hoc", "ad-hoc", "---", "名前", "🙂", &"x".repeat(512)] {
        let object = object_name(&format!("{}b", "a.".repeat(126)), name);
        assert!(is_legal(&object) && object.len() <= 253, "{object}");
    }
    assert_ne!(object_name("t", "Ad_Hoc"), object_name("t", "ad-hoc"));
}

#[test]
fn weighted_children_dilute_their_siblings() {
    let fixture = owner("names: [bob, a.lice]").child("t.static", "capacity: 2w");
    let plan = fixture.plan();
    assert_eq!(plan.paths_below("t"), ["a_dot_lice", "bob", "static"]);
    assert_eq!([plan.guaranteed("root.t.bob"), plan.guaranteed("t.static")], ["cpu=3", "cpu=6"]);
    assert_eq!(next_child(&fixture), "cpu=2400m");
}

#[test]
fn a_change_to_the_template_reaches_existing_children() {
    let plan = edit(owner("names: [a]").settle(), "names: [a], template: {maxCapacity: 25%}").plan();
    assert_eq!(plan.guaranteed("root.t.a"), "cpu=3");
}

#[test]
fn namespaces_are_grouped_and_each_level_has_its_template() {
    let source = "namespaces: {selector: {matchLabels: {tenant: yes!}}, groupByLabel: team}";
    let fixture =
        owner(&format!("{source}, template: {{maxCapacity: 50%}}, parentTemplate: {{capacity: 2w}}"))
            .namespace("web", "tenant: yes!, team: shop.eu")
            .namespace("api", "tenant: yes!, team: shop.eu")
            .namespace("solo", "tenant: yes!")
            .namespace("other", "team: shop.eu");
    let plan = fixture.plan();
    assert_eq!(plan.paths_below("t"), ["shop_dot_eu", "shop_dot_eu.api", "shop_dot_eu.web", "solo"]);
    assert_eq!([plan.guaranteed("root.t.solo"), plan.max("root.t.shop_dot_eu.web")], ["cpu=4", "cpu=6"]);
    assert_eq!(plan.node("root.t.solo").namespace.as_deref(), Some("solo"));

    let nested = edit(fixture, &format!("{source}, nestedTemplate: {{maxCapacity: 25%}}")).plan();
    assert_eq!([nested.max("root.t.solo"), nested.max("root.t.shop_dot_eu.web")], ["cpu=12", "cpu=3"]);
}

#[test]
fn a_fixed_template_is_given_whole_or_not_at_all_out_of_what_declared_queues_leave() {
    for template in ["capacity: 25%", "resources: {cpu: {capacity: 3}}"] {
        let fixture = owner(&format!("names: [a, b, c], template: {{{template}}}"))
            .child("t.percent", "capacity: 25%")
            .child("t.floor", "minCapacity: 10%");
        let plan = fixture.plan();
        let names = ["t.percent", "t.floor", "root.t.a", "root.t.b", "root.t.c"];
        assert_eq!(names.map(|name| plan.guaranteed(name)), ["cpu=3", "cpu=3", "cpu=3", "cpu=3", "cpu=0"]);
        assert_eq!((plan.reasons("root.t.c"), plan.reasons("t")), (vec![NoRoomForTemplate], vec![]));
        assert_eq!([plan.max("root.t.c"), next_child(&fixture)], ["cpu=12", "cpu=0"]);
    }
}

#[test]
fn a_template_larger_than_the_parent_is_not_given_in_part() {
    assert_eq!(
        owner("names: [a], template: {resources: {cpu: {capacity: 13}}}").plan().guaranteed("root.t.a"),
        "cpu=0"
    );
}

#[test]
fn room_is_judged_for_each_partition_over_all_its_resources() {
    let plan = owner("names: [a, b], template: {partitions: {gpu: {resources: {gpu: {capacity: 2}}}}}")
        .sub_cluster("main", "capacity: {cpu: 12}, partitions: {gpu: {capacity: {cpu: 8, gpu: 3}}}")
        .plan();
    let in_pool = |name| plan.row(name, "gpu", |partition| &partition.guaranteed);
    assert_eq!(
        [in_pool("root.t.a"), in_pool("root.t.b"), plan.guaranteed("root.t.b")],
        ["cpu=8,gpu=2", "cpu=0,gpu=0", "cpu=6"]
    );
}

#[test]
fn a_scarce_template_goes_by_load_then_holding_then_age() {
    let holder = |fixture: &Fixture| {
        let plan = fixture.plan();
        ["a", "b", "c"].into_iter().find(|name| plan.guaranteed(&format!("root.t.{name}")) != "cpu=0")
    };
    let all = "names: [a, b, c], template: {capacity: 60%}";
    let fixture = edit(owner("names: [c], template: {capacity: 60%}").settle(), all).settle();
    assert_eq!(holder(&fixture), Some("c"));
    let fixture = fixture.load("main", &[("t.b", "", "cpu: 1")]).settle();
    assert_eq!(holder(&fixture), Some("b"));
    let fixture = fixture.load("main", &[("t.b", "", "cpu: 1"), ("t.c", "cpu: 1", "")]).settle();
    assert_eq!(holder(&fixture), Some("b"));
    assert_eq!(holder(&fixture.load("main", &[]).settle()), Some("b"));
}

#[test]
fn max_queues_counts_all_descendants_and_existing_children_keep_their_places() {
    let plan = edit(owner("names: [m, z], maxQueues: 2").settle(), "names: [a, m, z], maxQueues: 2").plan();
    assert_eq!((plan.paths_below("t"), plan.reasons("t")), (vec!["m", "z"], vec![NoRoomForTemplate]));

    let plan = owner("onDemand: true, maxQueues: 3")
        .load("main", &[("t.a.x", "cpu: 1", ""), ("t.b.y", "cpu: 2", "")])
        .plan();
    assert_eq!(plan.paths_below("t"), ["a", "a.x"]);
    assert_eq!(plan.row("t", "default", |partition| &partition.used), "cpu=3");
}

#[test]
fn a_declared_queue_takes_over_and_the_child_goes() {
    let fixture = owner("names: [a, b]").settle().child("t.a", "capacity: 3w");
    let plan = fixture.plan();
    assert_eq!((plan.guaranteed("t.a").as_str(), plan.findings().count()), ("cpu=9", 0));
    assert_eq!(plan.obsolete.iter().map(|queue| queue.name()).collect::<Vec<_>>(), [object_name("t", "a")]);
}

#[test]
fn a_declared_group_keeps_its_namespaces() {
    let plan = owner("namespaces: {selector: {}, groupByLabel: team}")
        .namespace("web", "team: shop")
        .settle()
        .child("t.shop", "")
        .settle()
        .plan();
    assert_eq!(
        (plan.paths_below("t"), plan.node("root.t.shop").name()),
        (vec!["shop", "shop.web"], "t.shop")
    );
}

#[test]
fn edits_to_a_child_are_ignored_with_a_warning() {
    for spec in ["parent: t, queueName: a, capacity: 9w", "parent: t, queueName: renamed"] {
        let plan = owner("names: [a, b]").settle().queue(&object_name("t", "a"), spec).settle().plan();
        assert_eq!(
            (plan.guaranteed("root.t.a").as_str(), plan.reasons("root.t.a")),
            ("cpu=6", vec![EditIgnored])
        );
    }
}

#[test]
fn a_declared_copy_of_a_child_is_never_deleted() {
    let mut fixture = owner("names: [a]").settle();
    let mut copy = (*fixture.plan().node("root.t.a").object).clone();
    copy.metadata.name = Some("my-copy".to_owned());
    fixture.snapshot.queues.push(Arc::new(copy));
    assert_eq!(edit(fixture, "").settle().plan().node("root.t.a").name(), "my-copy");
}

#[test]
fn a_child_goes_when_its_source_is_gone_and_it_has_no_load() {
    let busy = owner("names: [a, b]").load("main", &[("t.a", "cpu: 1", "")]).settle().child("t", "").settle();
    assert_eq!(busy.plan().paths_below("t"), ["a"]);
    assert_eq!(busy.load("main", &[]).plan().obsolete.len(), 1);
}

#[test]
fn children_wait_for_a_broken_owner_and_go_with_a_deleted_one() {
    let fixture = Fixture::with("cpu: 1").child("p", "").child("p.t", "autoCreate: {names: [a]}").settle();
    let plan = fixture.clone().without("p").plan();
    assert_eq!((plan.obsolete.len(), plan.detached.len()), (0, 2));
    assert_eq!(fixture.without("p.t").plan().obsolete.len(), 1);
}

#[test]
fn load_makes_children_to_max_depth_whatever_their_names() {
    let load = [
        ("t.Ad_Hoc", "cpu: 1", ""),
        ("t.J Müller.x", "", "cpu: 1"),
        ("t.a.b.c", "cpu: 2", ""),
        ("t..", "cpu: 4", ""),
        ("t.idle", "", ""),
    ];
    let plan = owner("onDemand: true")
        .child("t.leaf", "")
        .load("main", &[&load[..], &[("t.leaf.too.deep", "cpu: 8", "")]].concat())
        .plan();
    assert_eq!(plan.paths_below("t"), ["Ad_Hoc", "J Müller", "J Müller.x", "leaf"]);
    assert_eq!(
        ["t", "t.leaf"].map(|name| plan.row(name, "default", |partition| &partition.used)),
        ["cpu=15", "cpu=8"]
    );
}

#[test]
fn an_on_demand_child_expires_by_the_clock_in_its_status() {
    let idle = owner("onDemand: true, expireAfter: 1m")
        .load("main", &[("t.g.a", "cpu: 1", "")])
        .settle()
        .load("main", &[])
        .settle();
    assert_eq!(idle.plan().next_change(), Some(idle.clone().after(60).snapshot.now));
    assert_eq!(idle.clone().after(59).settle().plan().paths_below("t"), ["g", "g.a"]);
    assert_eq!(idle.clone().after(60).plan().obsolete.len(), 2);

    let revived = idle.after(59).load("main", &[("t.g.a", "", "cpu: 1")]).settle().load("main", &[]).settle();
    assert_eq!(revived.after(59).plan().obsolete.len(), 0);
}

#[test]
fn a_name_that_is_removed_goes_at_once_even_beside_on_demand_children() {
    assert_eq!(edit(owner("names: [a], onDemand: true").settle(), "onDemand: true").plan().obsolete.len(), 1);
}

#[test]
fn on_demand_children_come_and_expire_below_a_parent_that_was_taken_over() {
    let idle = owner("onDemand: true")
        .load("main", &[("t.team.ada", "cpu: 1", "")])
        .settle()
        .load("main", &[])
        .settle();
    let declared = idle.child("t.team", "").load("main", &[("t.team.bob", "cpu: 1", "")]).settle();
    assert_eq!(declared.plan().paths_below("t.team"), ["ada", "bob"]);
    assert_eq!(declared.after(300).plan().paths_below("t.team"), ["bob"]);
}

#[test]
fn a_namespace_that_is_named_like_a_group_joins_it() {
    let fixture = owner("namespaces: {selector: {}, groupByLabel: team}")
        .namespace("ml", "")
        .namespace("exp", "team: ml");
    assert_eq!(fixture.plan().paths_below("t"), ["ml", "ml.exp", "ml.ml"]);
}

#[test]
fn a_template_that_asks_for_nothing_lacks_no_room() {
    for template in ["maxCapacity: 0%", "capacity: 0w", "capacity: 0%"] {
        assert_eq!(
            owner(&format!("names: [a], template: {{{template}}}")).plan().findings().count(),
            0,
            "{template}"
        );
    }
}

#[test]
fn an_owner_says_why_its_children_are_not_created_and_still_does_after_a_restart() {
    let mut fixture = Fixture::with("cpu: 10").child("people", "autoCreate: {names: [ann, bob]}");
    let name = fixture.plan().node("root.people.bob").name().to_owned();
    fixture.snapshot.refused_children.insert(name, "not on Fridays".to_owned());
    assert_eq!(fixture.plan().reasons("people"), [ChildRefused]);
    assert!(fixture.plan().message("people").contains("2 are missing: not on Fridays"));

    let plan = fixture.plan();
    let stored = crate::status::settled_queues(&plan).filter(|queue| queue.metadata.uid.is_some());
    fixture.snapshot.queues = stored.map(std::sync::Arc::new).collect();
    fixture.snapshot.refused_children.clear();
    assert_eq!(fixture.plan().reasons("people"), [ChildRefused]);
    assert_eq!(fixture.settle().plan().reasons("people"), []);
}

#[test]
fn a_busy_child_is_obsolete_once_its_renamed_owner_has_made_it_anew() {
    let owner = "queueName: people, autoCreate: {names: [ann]}";
    let busy =
        Fixture::with("cpu: 4").child("old", owner).load("main", &[("people.ann", "cpu: 1", "")]).settle();
    let plan = busy.without("old").child("new", owner).plan();
    assert!(plan.detached.is_empty());
    assert_eq!(plan.guaranteed("root.people.ann"), "cpu=4");
}

#[test]
fn a_review_takes_the_children_of_a_deleted_owner_as_collected() {
    let owner = "autoCreate: {names: [ann]}";
    let busy =
        Fixture::with("cpu: 4").child("old", owner).load("main", &[("old.ann", "cpu: 1", "")]).settle();
    let mut renamed = busy.without("old").child("new", owner);
    renamed.snapshot.is_proposal = true;
    assert!(renamed.plan().detached.is_empty());
}
