use super::random::{self, Shape};
use crate::engine::{Ask, Plan};
use crate::status;
use crate::units::MAX_AMOUNT;

#[track_caller]
fn assert_children_fit(plan: &Plan, seed: u64) {
    let tree = &plan.trees[0];
    for partition in &tree.partitions {
        for (id, node) in tree.nodes.iter().enumerate() {
            for resource in 0..partition.resources.len() {
                let place = format!("seed {seed}, {}, {} {resource}", node.path, partition.name);
                let (guaranteed, max) =
                    (partition.guaranteed.get(id, resource), partition.max.get(id, resource));
                let given: u64 =
                    node.children.clone().map(|child| partition.guaranteed.get(child, resource)).sum();
                assert!(given <= guaranteed && guaranteed <= max, "{place}");
                for child in node.children.clone() {
                    let derivation = tree.derivation(child, partition, resource).unwrap();
                    let (amount, exact) =
                        (partition.guaranteed.get(child, resource), derivation.part.millionths);
                    assert!(
                        derivation.part.amount == amount
                            && (u128::from(amount) * 1_000_000).abs_diff(exact) <= 1_000_000,
                        "{place}"
                    );
                    assert!(partition.max.get(child, resource) <= max, "{place}");
                    let takes_the_rest = matches!(derivation.claim.ask, Ask::Weight { weight, .. } if weight.thousandths() > 0);
                    assert!(
                        !takes_the_rest || amount == derivation.claim.max || given == guaranteed,
                        "{place}"
                    );
                }
            }
        }
    }
}

#[test]
fn children_never_exceed_their_parent_and_an_open_weight_leaves_nothing_over() {
    for seed in 0..300 {
        assert_children_fit(
            &random::cluster(seed, Shape { has_load: false, ..Shape::ORDINARY }).plan(),
            seed,
        );
    }
}

#[test]
fn nothing_panics_or_overflows_at_the_limits() {
    for seed in 0..30 {
        let plan =
            random::cluster(seed, Shape { largest: MAX_AMOUNT, sub_clusters: 64, ..Shape::ORDINARY }).plan();
        assert_children_fit(&plan, seed);
        assert_eq!(status::settled_queues(&plan).count(), plan.trees[0].nodes.len());
    }
}

#[test]
fn the_order_of_input_is_irrelevant() {
    let statuses = |plan: &Plan| status::settled_queues(plan).map(|queue| queue.status).collect::<Vec<_>>();
    for seed in 0..100 {
        let mut fixture = random::cluster(seed, Shape::ORDINARY);
        let expected = statuses(&fixture.plan());
        let mut rng = fastrand::Rng::with_seed(seed);
        rng.shuffle(&mut fixture.snapshot.queues);
        rng.shuffle(&mut fixture.snapshot.sub_clusters);
        fixture
            .snapshot
            .sub_clusters
            .iter_mut()
            .for_each(|object| rng.shuffle(&mut std::sync::Arc::make_mut(object).spec.load));
        assert!(statuses(&fixture.plan()) == expected, "seed {seed}");
    }
}

#[test]
fn storing_a_plans_statuses_does_not_change_the_next_plan() {
    let figures = |plan: &Plan| {
        status::settled_queues(plan).map(|queue| queue.status.unwrap().partitions).collect::<Vec<_>>()
    };
    for seed in 0..60 {
        let fixture = random::cluster(seed, Shape::ORDINARY);
        assert!(figures(&fixture.plan()) == figures(&fixture.settle().plan()), "seed {seed}");
    }
}

#[test]
fn an_edit_never_takes_capacity_from_outside_its_parents_subtree() {
    for seed in 0..100 {
        let fixture = random::cluster(seed, Shape { has_load: false, ..Shape::ORDINARY }).settle();
        let before = fixture.plan();
        let tree = &before.trees[0];
        let victim = tree.nodes.iter().rfind(|node| node.auto.is_none()).unwrap();
        let parent = &tree.nodes[victim.parent.unwrap()];
        for spec in [
            format!("parent: {}, capacity: 100%, schedulingPolicy: FIFO", parent.name()),
            "parent: typo".to_owned(),
        ] {
            let after = fixture.clone().queue(victim.name(), &spec).plan();
            for outsider in
                tree.nodes.iter().filter(|node| !node.path.starts_with(&format!("{}.", parent.path)))
            {
                assert_eq!(
                    after.guaranteed(outsider.name()),
                    before.guaranteed(outsider.name()),
                    "seed {seed}"
                );
            }
        }
    }
}
