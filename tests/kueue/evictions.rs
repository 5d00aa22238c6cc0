//! With reclaim on and the cluster full, nothing is evicted that nobody asked for.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::recorder::Recorder;
use crate::site::{Site, Tenant};
use crate::support::{condition, equal, eventually, queue, queue_path, sub_cluster_path};

const RECLAIM: &str = "kueue: {reclaim: Any}";

impl Tenant<'_> {
    #[track_caller]
    fn await_reclaim(&self, name: &str, policy: &str) {
        eventually(&format!("{name} reclaims from {policy}"), || {
            equal(&self.cluster_queue(name)["spec"]["preemption"]["reclaimWithinCohort"], policy)
        });
    }
}

#[test]
fn when_a_window_closes_only_a_queue_that_reclaims_gets_its_capacity_back_at_once() {
    let site = Site::shared();
    let tenant = site.tenant("window");
    tenant.add_cpus("node", 4);
    let night = |until: &str| {
        format!("capacity: 25%, overrides: [{{name: night, until: '{until}', capacity: 100%}}]")
    };
    tenant.queues(&[("batch", "root", &night("2999-01-01T00:00:00Z")), ("web", "root", "capacity: 75%")]);
    tenant.start("", "");
    let mut recorder = Recorder::start(&tenant);
    tenant.await_quota("batch", "4");
    tenant.submit("batch", 4);
    tenant.await_jobs("batch", 4, 0);

    let soon = jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + 3).unwrap();
    tenant.queues(&[("batch", "root", &night(&soon.to_string()))]);
    tenant.await_quota("web", "3");
    tenant.submit("web", 2);
    tenant.await_jobs("web", 0, 2);
    assert_eq!(recorder.peak_and_evictions(), (4, 0));

    tenant.queues(&[("web", "root", &format!("capacity: 75%, {RECLAIM}"))]);
    tenant.await_jobs("web", 2, 0);
    tenant.await_jobs("batch", 2, 2);
}

#[test]
fn over_quota_waits_unless_it_is_told_to_reclaim() {
    let site = Site::shared();
    let tenant = site.tenant("over");
    tenant.add_cpus("first", 2);
    tenant.add_cpus("second", 2);
    tenant.queues(&[("a", "root", ""), ("b", "root", "")]);
    tenant.start(RECLAIM, "");
    let mut recorder = Recorder::start(&tenant);
    tenant.submit("a", 4);
    tenant.await_jobs("a", 4, 0);

    tenant.cordon("second", true);
    tenant.await_words("InSync", "Running work is over quota: Cohort over by 2 cpu");
    tenant.submit("b", 1);
    tenant.await_jobs("b", 0, 1);
    assert_eq!(recorder.peak_and_evictions(), (4, 0));

    // Once use fits, the guarantee comes back at the cost of one Job.
    tenant.finish("a", 2);
    tenant.await_jobs("b", 1, 0);
    tenant.await_jobs("a", 1, 1);

    tenant.finish("b", 1);
    tenant.cordon("second", false);
    tenant.submit("a", 2);
    tenant.await_jobs("a", 4, 0);
    let reclaim = json!({"spec": {"kubernetes": {"kueue": {"overQuota": "Reclaim"}}}});
    site.cluster.patch(&sub_cluster_path("over"), &reclaim);
    tenant.cordon("second", true);
    tenant.await_quota("b", "1");
    tenant.submit("b", 1);
    tenant.await_jobs("a", 1, 3);
}

#[test]
fn separate_cohorts_wait_for_each_other_after_a_cordon() {
    let site = Site::shared();
    let tenant = site.tenant("apart");
    tenant.add_cpus("first", 2);
    tenant.add_cpus("second", 2);
    tenant.queues(&[("a", "root", "lendingLimit: 0%"), ("b", "root", "lendingLimit: 0%")]);
    tenant.start(RECLAIM, "");
    let mut recorder = Recorder::start(&tenant);
    for name in ["a", "b"] {
        tenant.submit(name, 3);
        tenant.await_jobs(name, 2, 1);
    }
    assert!(tenant.cluster_queue("a")["spec"]["cohortName"].is_null());

    tenant.cordon("second", true);
    tenant.await_words("InSync", "Running work is over quota");
    tenant.finish("b", 2);
    tenant.await_jobs("b", 0, 1);
    tenant.submit_pod("b", json!({"cpu": "500m"}), json!({}));
    eventually("Kueue has turned both away", || {
        let workloads = site.cluster.list(&tenant.workloads_path());
        let is_refused = |it: &&Value| {
            it["spec"]["queueName"] == "b" && condition(it, "QuotaReserved")["status"] == "False"
        };
        equal(workloads.iter().filter(is_refused).count(), 2)
    });
    tenant.cordon("second", false);
    tenant.await_jobs("b", 2, 0);
    assert_eq!(recorder.peak_and_evictions(), (4, 0));
}

#[test]
fn a_namespace_keeps_its_cluster_queue_when_its_parent_is_renamed_or_it_is_declared() {
    let site = Site::shared();
    let (cluster, tenant) = (&site.cluster, site.tenant("rename"));
    tenant.add_cpus("node", 8);
    let teams = ["rename-one", "rename-two"].map(|name| {
        cluster.create(
            "/api/v1/namespaces",
            &json!({"metadata": {"name": name, "labels": {"joins": "rename"}}}),
        );
        Tenant { cluster, name }
    });
    let parent = "queueName: teams, kueue: {name: rename-teams}, autoCreate: {namespaces: {selector: {matchLabels: {joins: rename}}}}";
    tenant.queues(&[("old", "root", parent)]);
    tenant.start(RECLAIM, "prune: true");
    let mut recorders = teams.each_ref().map(Recorder::start);
    for team in &teams {
        team.submit(team.name, 4);
        team.await_jobs(team.name, 4, 0);
    }
    let identities = || {
        let objects =
            ["cohorts", "clusterqueues", "localqueues"].map(|plural| tenant.written(plural)).concat();
        Vec::from_iter(objects.iter().map(|object| object["metadata"]["uid"].clone()))
    };
    let serving = |queue: &str| {
        let queues = tenant.written("clusterqueues");
        let record = |it: &Value| it["metadata"]["annotations"]["apportion.dev/managed"].to_string();
        queues.iter().filter(|it| record(it).contains(queue)).count()
    };
    tenant.await_enforced("InSync");
    let before = identities();

    // As Argo CD does it: the new object first, and then the old one is pruned.
    tenant.queues(&[("new", "root", parent)]);
    cluster.delete(&queue_path("rename.old"));
    eventually("the new parent's children are served", || equal(serving("rename.new"), 2));
    tenant.await_enforced("InSync");
    assert_eq!(identities(), before);

    let selector = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: rename-one}}";
    cluster.apply(&queue(
        "declared",
        &format!("parent: rename.new, queueName: rename-one, capacity: 3w, {selector}"),
    ));
    eventually("the declared Queue is served", || equal(serving("declared"), 1));
    tenant.await_enforced("InSync");
    assert_eq!(identities(), before);
    assert_eq!(recorders.each_mut().map(Recorder::peak_and_evictions), [(4, 0); 2]);

    teams[0].submit("rename-one", 3);
    teams[0].await_jobs("rename-one", 6, 1);
}

#[test]
fn a_rename_that_is_left_half_done_takes_no_quota() {
    let site = Site::shared();
    let tenant = site.tenant("half");
    tenant.add_cpus("node", 12);
    tenant.queues(&[("p", "root", ""), ("a", "p", ""), ("b", "root", "")]);
    tenant.start(RECLAIM, "prune: true");
    tenant.await_enforced("InSync");
    let identities = || ["a", "b"].map(|name| tenant.cluster_queue(name)["metadata"]["uid"].take());
    let before = identities();

    tenant.queues(&[
        ("q", "root", "kueue: {name: half.p}"),
        ("a", "q", ""),
        ("c", "root", "kueue: {name: half.b}"),
    ]);
    for name in ["half.q", "half.c"] {
        site.cluster.await_reason(&queue_path(name), "Ready", "DuplicateName");
    }
    tenant.await_words("Conflict", "To finish a rename, delete the first");
    tenant.add_cpus("second", 2);
    ["a", "b"].iter().for_each(|name| tenant.await_quota(name, "7"));

    ["half.p", "half.b"].iter().for_each(|name| site.cluster.delete(&queue_path(name)));
    site.cluster.await_status(&queue_path("half.a"), "/path", "half.q.a");
    tenant.await_enforced("InSync");
    assert_eq!(identities(), before);
}

#[derive(Debug, Clone, Copy)]
enum Event {
    Cordon,
    LostNode,
    Move,
    RenamedParent,
    RenamedLeaf,
    Restart,
}

const EVENTS: [Event; 6] =
    [Event::Cordon, Event::LostNode, Event::Move, Event::RenamedParent, Event::RenamedLeaf, Event::Restart];
const BUSY: [&str; 3] = ["a", "b", "c"];

/// A busy leaf, by the names of its Queue and of those above it, from the top.
struct Branch {
    name: &'static str,
    leaf: String,
    above: Vec<String>,
}

impl Branch {
    fn declare_leaf(&self, tenant: &Tenant<'_>) {
        let name = self.name;
        let fields = format!("queueName: {name}, kueue: {{name: {}}}", tenant.object(name));
        tenant.queues(&[(&self.leaf, self.above.last().unwrap(), &fields)]);
    }

    /// Each new Queue comes before the old one goes, so no busy leaf's guarantee is ever above what it runs.
    fn change(&mut self, tenant: &Tenant<'_>, event: Event, new: String) {
        let old = match event {
            Event::RenamedLeaf => vec![std::mem::replace(&mut self.leaf, new)],
            Event::Move => {
                tenant.queues(&[(&new, self.above.last().unwrap(), "")]);
                self.above.push(new);
                Vec::new()
            }
            _ => {
                tenant.queues(&[(&new, "root", "")]);
                std::mem::replace(&mut self.above, vec![new])
            }
        };
        self.declare_leaf(tenant);
        old.iter().rev().for_each(|name| tenant.cluster.delete(&queue_path(&tenant.object(name))));
    }
}

/// The idle queue asks for its guarantee while the cluster has less than is in use.
fn ask_while_over_quota(tenant: &Tenant<'_>) {
    tenant.await_words("InSync", "Running work is over quota");
    tenant.submit("idle", 1);
    tenant.await_jobs("idle", 0, 1);
    tenant.withdraw("idle");
}

/// It has a site of its own, since it restarts the controller. `APPORTION_SOAK_SEED` chooses another order.
#[test]
fn cordons_lost_nodes_renames_moves_and_restarts_evict_nothing() {
    let mut rng =
        Rng::with_seed(std::env::var("APPORTION_SOAK_SEED").map_or(15, |seed| seed.parse().unwrap()));
    let mut site = Site::start();
    let tenant = Tenant::new(&site.cluster, "soak");
    (0..4).for_each(|index| tenant.add_cpus(&format!("node{index}"), 3));
    let mut branches =
        BUSY.map(|name| Branch { name, leaf: name.to_owned(), above: vec![format!("{name}-top")] });
    for branch in &branches {
        tenant.queues(&[(&branch.above[0], "root", "")]);
        branch.declare_leaf(&tenant);
    }
    tenant.queues(&[("idle", "root", "")]);
    tenant.start(RECLAIM, "prune: true");
    let mut recorder = Recorder::start(&tenant);
    BUSY.iter().for_each(|name| tenant.submit(name, 4));
    BUSY.iter().for_each(|name| tenant.await_jobs(name, 4, 0));
    // A backlog takes up any quota too many.
    BUSY.iter().for_each(|name| tenant.submit(name, 1));

    for round in 0..2 {
        let mut events = EVENTS;
        rng.shuffle(&mut events);
        for (step, event) in events.into_iter().enumerate() {
            let tenant = Tenant { cluster: &site.cluster, name: "soak" };
            match event {
                Event::Cordon => {
                    tenant.cordon("node0", true);
                    ask_while_over_quota(&tenant);
                }
                Event::LostNode => {
                    site.cluster.delete("/api/v1/nodes/soak.node1");
                    ask_while_over_quota(&tenant);
                }
                Event::Restart => site.restart_controller(),
                _ => branches[rng.usize(..BUSY.len())].change(&tenant, event, format!("n{round}-{step}")),
            }
        }
        let tenant = Tenant { cluster: &site.cluster, name: "soak" };
        ask_while_over_quota(&tenant);
        tenant.cordon("node0", false);
        tenant.add_cpus("node1", 3);
        for name in BUSY {
            tenant.await_quota(name, "3");
            tenant.await_reclaim(name, "Any");
        }
    }
    let tenant = Tenant { cluster: &site.cluster, name: "soak" };
    tenant.await_enforced("InSync");
    BUSY.iter().for_each(|name| tenant.await_jobs(name, 4, 1));
    assert_eq!(recorder.peak_and_evictions(), (12, 0));
}
