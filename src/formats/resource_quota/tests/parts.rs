//! One budget over several namespaces.

use crate::formats::resource_quota::FailedCreate;
use crate::formats::resource_quota::parts::{Demand, divide};

fn demand(limit: u64, used: u64, reserved: u64) -> Demand {
    Demand { limit: Some(limit), used, reserved }
}

#[test]
fn use_comes_first_then_refused_pods_then_equal_parts() {
    assert_eq!(divide(90, &[demand(30, 30, 24), demand(30, 6, 0), demand(30, 0, 0)]), [64, 16, 10]);
    assert_eq!(divide(27, &[demand(10, 0, 0); 3]), [9, 9, 9]);
}

/// Capsule's fault 1977: the pool goes negative.
#[test]
fn use_above_the_budget_is_cut_in_proportion() {
    assert_eq!(divide(20, &[demand(20, 30, 0), demand(20, 10, 0), demand(20, 0, 0)]), [15, 5, 0]);
    assert_eq!(divide(0, &[demand(1, 1, 0), demand(1, 0, 0)]), [0, 0]);
    assert_eq!(divide(4, &[demand(u64::MAX, u64::MAX, 0); 2]), [2, 2]);
}

#[test]
fn above_the_budget_no_namespace_can_replace_a_pod() {
    assert_eq!(divide(4000, &[demand(2000, 4000, 0), demand(2000, 2000, 0)]), [2667, 1333]);
    // In whole GPUs, the second namespace's proportion rounds up to all that it uses.
    assert_eq!(divide(4, &[demand(4, 4, 0), demand(4, 1, 0)]), [3, 0]);
    assert_eq!(divide(4, &[demand(3, 3, 0), demand(0, 1, 0)]), [3, 1]);
}

#[test]
fn parts_add_up_to_the_budget_cover_use_and_then_stay() {
    let mut random = fastrand::Rng::with_seed(16);
    for case in 0..20_000 {
        let count = random.usize(2..20);
        let budget = random.u64(..50 * count as u64);
        let demand = |_| Demand {
            limit: (random.u8(..8) > 0).then(|| random.u64(..80)),
            used: random.u64(..60),
            reserved: 0,
        };
        let mut demands = Vec::from_iter((0..count).map(demand));
        let parts = divide(budget, &demands);
        let total: u64 = parts.iter().sum();
        let used: u64 = demands.iter().map(|demand| demand.used).sum();
        if used <= budget {
            assert_eq!(total, budget, "case {case}: {demands:?}");
        } else {
            assert!(total <= budget && budget - total < count as u64, "case {case}: {demands:?}");
            let admits_nothing = |(part, demand): (&u64, &Demand)| *part < demand.used.max(1);
            assert!(parts.iter().zip(&demands).all(admits_nothing), "case {case}: {demands:?}");
        }
        let held: u64 = parts.iter().zip(&demands).map(|(part, demand)| demand.used.max(*part)).sum();
        assert_eq!(held, budget.max(used), "case {case}: {demands:?}");
        demands.iter_mut().zip(&parts).for_each(|(demand, part)| demand.limit = Some(*part));
        assert_eq!(divide(budget, &demands), parts, "case {case}: {demands:?}");
    }
}

#[test]
fn a_refusal_is_read_from_its_event_and_ends_once_use_shows_the_pod() {
    let read = |message: &str| {
        let metadata =
            serde_json::json!({"resourceVersion": "7", "creationTimestamp": "2026-01-01T00:00:00Z"});
        let event =
            serde_json::json!({"metadata": metadata, "involvedObject": {"uid": "u"}, "message": message});
        FailedCreate::read(serde_json::from_value(event).unwrap())
    };
    let refusal = read(
        "(combined from similar events): Error creating: pods \"x\" is forbidden: exceeded quota: compute, requested: \
         limits.cpu=9,requests.cpu=8, used: limits.cpu=9,requests.cpu=4500m, limited: limits.cpu=10,requests.cpu=10",
    )
    .unwrap();
    assert_eq!(refusal.quota, "compute");
    assert_eq!(Vec::from_iter(refusal.requests()), [("cpu".into(), 8000)]);
    assert_eq!(
        [2000, 2001, 12_499, 12_500].map(|used| refusal.is_outstanding(|_| used)),
        [false, true, true, false]
    );
    for message in
        ["", "failed quota: q: must specify cpu", "exceeded quota: q, requested: cpu=, used: , limited: "]
    {
        assert!(read(message).is_none(), "{message}");
    }
}
