use super::Fixture;
use super::random::{self, Shape};
use crate::engine::{NodeId, Partition, Plan, Tree};

/// Each leaf's fair share, when it waits for this much.
#[track_caller]
fn assert_shares(fixture: Fixture, cases: &[(&str, &str, &str)]) {
    let load: Vec<_> = cases.iter().map(|&(path, pending, _)| (path, "", pending)).collect();
    let plan = fixture.load("main", &load).plan();
    let shares: Vec<String> = cases.iter().map(|(path, ..)| share(&plan, path)).collect();
    assert_eq!(shares, cases.iter().map(|(.., share)| *share).collect::<Vec<_>>());
}

fn share(plan: &Plan, queue: &str) -> String {
    plan.row(queue, "default", |partition| &partition.fair_share)
}

fn tree(capacity: &str, names: &[&str]) -> Fixture {
    names.iter().fold(Fixture::with(capacity), |fixture, name| fixture.child(name, ""))
}

#[test]
fn flat_drf_equalises_dominant_shares() {
    let cases = [
        ("a", "cpu: 100, memory: 400Gi", "cpu=3,memory=12Gi"),
        ("b", "cpu: 300, memory: 100Gi", "cpu=6,memory=2Gi"),
    ];
    assert_shares(tree("cpu: 9, memory: 18Gi", &["a", "b"]), &cases);
}

#[test]
fn a_borrower_whose_level_does_not_rise_still_gets_its_pending() {
    let fixture =
        tree("cpu: 400, memory: 1600Gi", &["a", "a.x", "a.z", "b"]).child("a", "schedulingPolicy: Fair");
    let plan = fixture.load("main", &[("a.x", "cpu: 130, memory: 400Gi", "cpu: 40")]).plan();
    assert_eq!(share(&plan, "a.x"), "cpu=170,memory=400Gi");
}

#[test]
fn what_a_child_leaves_stays_in_its_group() {
    let fixture =
        tree("cpu: 480", &["g", "h", "h.a"]).child("h.b", "capacity: 2w").child("h.c", "capacity: 2w");
    let much = "cpu: 1000";
    assert_shares(
        fixture.clone(),
        &[("g", much, "cpu=240"), ("h.a", much, "cpu=48"), ("h.b", much, "cpu=96"), ("h.c", much, "cpu=96")],
    );
    assert_shares(fixture, &[("g", much, "cpu=240"), ("h.a", much, "cpu=80"), ("h.b", much, "cpu=160")]);
}

#[test]
fn a_group_keeps_its_half_where_flattening_would_not() {
    let cases = [
        ("n1", "cpu: 100, gpu: 100", "cpu=5,gpu=5"),
        ("n2.a", "cpu: 100", "cpu=5,gpu=0"),
        ("n2.b", "gpu: 100", "cpu=0,gpu=5"),
    ];
    assert_shares(tree("cpu: 10, gpu: 10", &["n1", "n2", "n2.a", "n2.b"]), &cases);
}

#[test]
fn a_sibling_that_holds_another_resource_starves_nobody() {
    let cases = [
        ("n1", "memory: 100Gi", "cpu=0,memory=5Gi"),
        ("n2.a", "cpu: 100", "cpu=10,memory=0"),
        ("n2.b", "memory: 100Gi", "cpu=0,memory=5Gi"),
    ];
    assert_shares(tree("cpu: 10, memory: 10Gi", &["n1", "n2", "n2.a", "n2.b"]), &cases);
}

#[test]
fn an_exhausted_resource_does_not_count_for_the_level() {
    let (cpu, gpu) = (("cpu: 100", "cpu=10,gpu=0"), ("gpu: 100", "cpu=0,gpu=15"));
    let cases = [("n1", cpu), ("n2", cpu), ("n3.a", cpu), ("n3.b", gpu), ("n4", gpu)]
        .map(|(path, (pending, share))| (path, pending, share));
    assert_shares(tree("cpu: 30, gpu: 30", &["n1", "n2", "n3", "n3.a", "n3.b", "n4"]), &cases);
}

#[test]
fn zero_guarantees_share_what_nobody_else_wants() {
    let fixture = tree("cpu: 100", &["a"]).child("b", "capacity: 0w").child("c", "capacity: 0w");
    assert_shares(
        fixture.clone(),
        &[("a", "cpu: 40", "cpu=40"), ("b", "cpu: 100", "cpu=30"), ("c", "cpu: 100", "cpu=30")],
    );
    assert_shares(fixture, &[("a", "cpu: 400", "cpu=100"), ("b", "cpu: 100", "cpu=0")]);
}

#[test]
fn under_fair_only_memory_counts() {
    let fixture = tree("cpu: 90, memory: 90Gi", &["a", "b", "idle"]);
    let (a, b) = ("cpu: 10, memory: 100Gi", "cpu: 150, memory: 100Gi");
    assert_shares(fixture.clone(), &[("a", a, "cpu=5400m,memory=54Gi"), ("b", b, "cpu=54,memory=36Gi")]);
    let fair = fixture.queue("root", "schedulingPolicy: Fair");
    assert_shares(fair.clone(), &[("a", a, "cpu=4500m,memory=45Gi"), ("b", b, "cpu=67500m,memory=45Gi")]);
    assert_shares(fair, &[("a", "cpu: 100", "cpu=45,memory=0"), ("b", "cpu: 100", "cpu=45,memory=0")]);
}

#[test]
fn an_inner_maximum_passes_the_surplus_to_others() {
    let fixture = tree("cpu: 120", &["b", "idle"])
        .child("a", "maxCapacity: 40%")
        .child("a.x", "")
        .child("a.y", "capacity: 3w");
    assert_shares(
        fixture,
        &[("a.x", "cpu: 100", "cpu=12"), ("a.y", "cpu: 100", "cpu=36"), ("b", "cpu: 100", "cpu=72")],
    );
}

#[test]
fn work_that_runs_is_kept_though_what_waits_cannot_fit() {
    let plan =
        tree("cpu: 100, gpu: 0", &["a", "b"]).load("main", &[("a", "cpu: 70", "cpu: 10, gpu: 1")]).plan();
    assert_eq!(share(&plan, "a"), "cpu=70,gpu=0");
}

#[test]
fn odd_load_has_a_defined_result() {
    let fixture = tree("cpu: 100", &["a", "a.b"]).child("a.b", "capacity: 60%");
    let plan = fixture
        .clone()
        .load("main", &[("a", "cpu: 500, other: 1", ""), ("a.b", "", "cpu: 500"), ("typo", "cpu: 1", "")])
        .plan();
    assert_eq!([share(&plan, "a"), share(&plan, "a.b")], ["cpu=100", "cpu=60"]);
    assert_eq!(plan.row("root", "default", |partition| &partition.used), "cpu=501");

    let stray = fixture
        .sub_cluster("main", "capacity: {cpu: 1}, load: [{queue: root.a, partition: nope, used: {cpu: 1}}]")
        .plan();
    assert_eq!(stray.reasons("main"), [crate::api::Reason::UnknownPartition]);
}

#[test]
fn huge_loads_saturate_and_never_wrap() {
    let huge = "cpu: 9223372036854775807";
    let plan = tree("cpu: 100", &["a", "b"]).load("main", &[("a", huge, huge), ("b", huge, huge)]).plan();
    assert_eq!(
        [plan.row("root", "default", |partition| &partition.used), share(&plan, "a")],
        ["cpu=2000000000000", "cpu=50"]
    );
}

#[test]
fn a_sibling_can_be_added_beside_a_busy_child() {
    let busy = tree("cpu: 10", &["p", "p.a"]).load("main", &[("p.a", "cpu: 10", "")]).settle();
    let plan = busy.child("p.b", "").plan();
    assert_eq!((plan.findings().count(), share(&plan, "p.a").as_str()), (0, "cpu=10"));
}

/// Whether the queue or an ancestor is at its maximum, give or take rounding.
fn is_exhausted(tree: &Tree, partition: &Partition, node: NodeId, resource: usize) -> bool {
    tree.lineage(node)
        .any(|above| partition.fair_share.get(above, resource) + 1 >= partition.max.get(above, resource))
}

#[test]
fn shares_stay_within_demand_and_max_and_leave_nothing_idle_that_a_leaf_could_use() {
    for seed in 0..400 {
        let plan = random::cluster(seed, Shape::ORDINARY).plan();
        let (tree, partition) = (&plan.trees[0], &plan.trees[0].partitions[0]);
        let resources = 0..partition.resources.len();
        for node in 0..tree.nodes.len() {
            let [share, used, pending, max, guaranteed] = [
                &partition.fair_share,
                &partition.used,
                &partition.pending,
                &partition.max,
                &partition.guaranteed,
            ]
            .map(|table| resources.clone().map(|resource| table.get(node, resource)).collect::<Vec<u64>>());
            let place =
                format!("seed {seed}, {}: {share:?} for {used:?} + {pending:?}", tree.nodes[node].path);
            assert!(resources.clone().all(|r| share[r] <= max[r].min(used[r] + pending[r])), "{place}");
            if !tree.nodes[node].children.is_empty() {
                continue;
            }
            assert!(resources.clone().all(|r| share[r] >= used[r].min(guaranteed[r])), "{place}");
            let is_blocked = |needs: &dyn Fn(usize) -> bool| {
                resources.clone().any(|r| needs(r) && is_exhausted(tree, partition, node, r))
            };
            let borrows = |r: usize| used[r] > guaranteed[r];
            for r in resources.clone() {
                let kept = if is_blocked(&borrows) { used[r].min(guaranteed[r]) } else { used[r] };
                let granted = if is_blocked(&|r| pending[r] > 0) { 0 } else { pending[r] };
                assert!(share[r] + 1 >= kept + granted, "{place}");
            }
        }
    }
}

/// The rule as it is stated, in many small steps: always descend to the unblocked child with the lowest level.
struct Stepwise<'a> {
    tree: &'a Tree,
    partition: &'a Partition,
    shares: Vec<[f64; 2]>,
    wants: Vec<[f64; 2]>,
}

impl Stepwise<'_> {
    fn next_leaf(
        &self,
        node: NodeId,
        limits: &crate::engine::Table,
        exhausted: [bool; 2],
    ) -> Option<(NodeId, f64)> {
        let exhausted =
            [0, 1].map(|r| exhausted[r] || self.shares[node][r] >= limits.get(node, r) as f64 - 1e-6);
        let open = (0..2).filter(|&r| !exhausted[r]);
        let level = open
            .map(|r| self.shares[node][r] / self.partition.guaranteed.get(node, r) as f64)
            .fold(0.0, f64::max);
        let children = self.tree.nodes[node].children.clone();
        if children.is_empty() {
            let want = self.wants[node];
            return (want.iter().any(|&amount| amount > 1e-6)
                && (0..2).all(|r| want[r] == 0.0 || !exhausted[r]))
            .then_some((node, level));
        }
        let lowest = children
            .filter_map(|child| self.next_leaf(child, &self.partition.max, exhausted))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        lowest.map(|(leaf, _)| (leaf, level))
    }

    fn grow(&mut self, leaf: NodeId, fraction: f64) {
        let growth = self.wants[leaf].map(|amount| amount * fraction);
        self.wants[leaf] = [0, 1].map(|r| self.wants[leaf][r] - growth[r]);
        self.tree
            .lineage(leaf)
            .for_each(|node| self.shares[node] = [0, 1].map(|r| self.shares[node][r] + growth[r]));
    }
}

#[test]
fn the_flow_agrees_with_filling_in_small_steps() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let names = ["a", "a.x", "a.y", "a.z", "b", "b.x", "b.x.p", "b.x.q", "b.y", "c", "idle"];
        let spec = |rng: &mut fastrand::Rng| {
            format!("capacity: {}w, maxCapacity: {}%", rng.u8(1..5), rng.u8(40..140).min(100))
        };
        let fixture = names.iter().fold(Fixture::with("u: 100000, v: 100000"), |fixture, name| {
            fixture.child(name, &spec(&mut rng))
        });
        let wants = ["a.x", "a.y", "a.z", "b.x.p", "b.x.q", "b.y", "c"]
            .map(|leaf| (leaf, format!("u: {}, v: {}", rng.u32(1000..50_000), rng.u32(1000..30_000))));
        let plan = fixture
            .load("main", &wants.each_ref().map(|(leaf, pending)| (*leaf, "", pending.as_str())))
            .plan();
        let (tree, partition) = (&plan.trees[0], &plan.trees[0].partitions[0]);

        let nodes = 0..tree.nodes.len();
        let wants = nodes.clone().map(|node| [0, 1].map(|r| partition.pending.get(node, r) as f64)).collect();
        let mut model = Stepwise { tree, partition, shares: vec![[0.0; 2]; nodes.len()], wants };
        for leaf in nodes.clone().filter(|&node| tree.nodes[node].is_leaf() && partition.busy[node]) {
            model.grow(
                leaf,
                (0..2)
                    .map(|r| partition.guaranteed.get(leaf, r) as f64 / model.wants[leaf][r])
                    .fold(1.0, f64::min),
            );
        }
        for top in nodes.clone().rev().filter(|&node| !tree.nodes[node].is_leaf()) {
            while let Some((leaf, _)) = model.next_leaf(top, &partition.guaranteed, [false; 2]) {
                model.grow(leaf, (10.0 / model.wants[leaf][0].max(model.wants[leaf][1])).min(1.0));
            }
        }
        for (node, r) in nodes.flat_map(|node| [(node, 0), (node, 1)]) {
            let (flow, steps) = (partition.fair_share.get(node, r) as f64, model.shares[node][r]);
            assert!(
                (flow - steps).abs() < 150.0,
                "seed {seed}, {}: {flow} against {steps}",
                tree.nodes[node].path
            );
        }
    }
}
