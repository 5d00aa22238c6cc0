use super::Fixture;

/// The minimum, the maximum, the limit for one user, and the present limit.
fn am_limits(fixture: &Fixture, queue: &str, partition: &str) -> [String; 4] {
    let plan = fixture.plan();
    let (tree, node) = plan.at(queue);
    let partition = tree.partition(partition).unwrap();
    let limit = tree.am_limit(node, partition);
    [limit.min, limit.max, limit.per_user, tree.present_am_limit(node, partition)]
        .map(|limit| limit.to_string())
}

#[test]
fn the_am_limit_is_elastic_in_the_default_partition_only() {
    let fixture = Fixture::bare()
        .sub_cluster("main", "capacity: {memory: 100Gi}, partitions: {ssd: {capacity: {memory: 100Gi}}}")
        .child("a", "capacity: 10%");
    assert_eq!(
        am_limits(&fixture, "a", "default"),
        ["memory=1Gi", "memory=10Gi", "memory=1Gi", "memory=10Gi"]
    );
    assert_eq!(am_limits(&fixture, "a", "ssd"), ["memory=1Gi"; 4]);
}

#[test]
fn the_am_share_is_inherited_for_each_partition_and_rounded_up() {
    let fixture = Fixture::bare()
        .sub_cluster("main", "capacity: {gpu: 10}, partitions: {ssd: {capacity: {gpu: 10}}}")
        .child("a", "maxAMShare: 21%, partitions: {ssd: {maxAMShare: 50%}}")
        .child("a.b", "");
    assert_eq!(
        [&am_limits(&fixture, "a.b", "default")[0], &am_limits(&fixture, "a.b", "ssd")[0]],
        ["gpu=3", "gpu=5"]
    );
}

#[test]
fn under_load_the_base_is_the_reach_if_the_whole_guarantee_fits_in_it() {
    let fixture = Fixture::with("cpu: 100, memory: 100Gi").child("a", "").child("b", "");
    let present = |used| {
        am_limits(&fixture.clone().load("main", &[("a", "cpu: 5", ""), ("b", used, "")]), "a", "default")[3]
            .clone()
    };
    assert_eq!(present("cpu: 10, memory: 20Gi"), "cpu=9,memory=8Gi");
    assert_eq!(present("cpu: 10, memory: 60Gi"), "cpu=5,memory=5Gi");
}

#[test]
fn an_ancestors_maximum_bounds_the_reach() {
    let fixture = Fixture::with("cpu: 100")
        .child("p", "capacity: 20%, maxCapacity: 50%")
        .child("p.a", "")
        .child("p.b", "");
    assert_eq!(am_limits(&fixture.load("main", &[("p.b", "cpu: 20", "")]), "p.a", "default")[3], "cpu=3");
}

#[test]
fn the_limit_for_one_user_follows_the_factor_and_the_active_users() {
    let per_user = |limits: &str, users: u32| {
        let fixture = Fixture::bare()
            .sub_cluster(
                "main",
                &format!("capacity: {{cpu: 1000}}, load: [{{queue: root.a, activeUsers: {users}}}]"),
            )
            .child("a", &format!("capacity: 20%, limits: {{{limits}}}"));
        am_limits(&fixture, "a", "default")[2].clone()
    };
    assert_eq!(per_user("userLimitFactor: 2.5, minUserShare: 25%", 0), "cpu=50");
    assert_eq!(per_user("userLimitFactor: 2.5, minUserShare: 25%", 2), "cpu=25");
    assert_eq!(per_user("userLimitFactor: 2.5, minUserShare: 25%", 9), "cpu=12500m");
    assert_eq!(per_user("userLimitFactor: -1, minUserShare: 25%", 9), "cpu=20");
    assert_eq!(per_user("userLimitFactor: 100", 0), "cpu=100");
}

#[test]
fn the_roots_applications_are_shared_out_by_capacity() {
    let plan = Fixture::with("cpu: 1")
        .queue("root", "limits: {maxApplications: 3000}")
        .child("a", "")
        .child("b", "limits: {userLimitFactor: -1, minUserShare: 1%}")
        .child("c", "limits: {userLimitFactor: 2.5, minUserShare: 25%, maxApplications: 500}")
        .plan();
    let limits = ["a", "b", "c"].map(|name| plan.trees[0].application_limits(plan.at(name).1));
    assert_eq!(
        limits.map(|limits| (limits.max_applications, limits.max_applications_per_user)),
        [(1000, 1000), (1000, 1000), (500, 312)]
    );
}
