//! `lendingLimit`.

use super::Fixture;

fn three(a: &str) -> Fixture {
    Fixture::with("cpu: 20")
        .child("a", &format!("capacity: 40%, {a}"))
        .child("b", "capacity: 40%")
        .child("c", "capacity: 20%")
}

fn maxima<const N: usize>(fixture: &Fixture, queues: [&str; N]) -> [String; N] {
    let plan = fixture.plan();
    queues.map(|queue| plan.max(queue).replace("cpu=", ""))
}

#[test]
fn what_a_queue_keeps_back_is_cut_from_the_others_max_and_from_no_guarantee() {
    for limit in ["lendingLimit: 25%", "resources: {cpu: {lendingLimit: 2}}"] {
        let fixture = three(limit);
        assert_eq!(maxima(&fixture, ["root", "a", "b", "c"]), ["20", "20", "14", "14"]);
        let plan = fixture.plan();
        assert_eq!(["a", "b", "c"].map(|queue| plan.guaranteed(queue)), ["cpu=8", "cpu=8", "cpu=4"]);
        assert_eq!(plan.trees[0].partitions[0].absolute_max_capacity(plan.at("b").1).to_string(), "70%");
    }
    assert_eq!(maxima(&three("resources: {cpu: {lendingLimit: 100}}"), ["b"]), ["20"]);
}

#[test]
fn a_parent_keeps_back_the_larger_of_its_own_and_its_childrens() {
    let nested = |own: &str| {
        three(own).child("a.x", "lendingLimit: 0%").child("a.y", "").child("b.z", "maxCapacity: 90%")
    };
    assert_eq!(maxima(&nested(""), ["a.x", "a.y", "b", "b.z"]), ["20", "16", "16", "16"]);
    assert_eq!(maxima(&nested("lendingLimit: 75%"), ["b"]), ["16"]);
    assert_eq!(maxima(&nested("lendingLimit: 25%"), ["a.y", "b"]), ["16", "14"]);
}

#[test]
fn fair_shares_leave_what_is_kept_back_idle() {
    let shares = |a: &str| {
        let load = [("a", a, ""), ("b", "", "cpu: 100"), ("c", "", "cpu: 100")];
        let plan = three("lendingLimit: 25%").load("main", &load).plan();
        ["a", "b", "c"].map(|queue| plan.row(queue, "default", |partition| &partition.fair_share))
    };
    assert_eq!(shares("cpu: 0"), ["cpu=0", "cpu=9333m", "cpu=4667m"]);
    assert_eq!(shares("cpu: 5"), ["cpu=5", "cpu=9333m", "cpu=4667m"]);
    assert_eq!(shares("cpu: 8"), ["cpu=8", "cpu=8", "cpu=4"]);
}
