//! Quota that moves while Pods come and go.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::site::Site;
use crate::support::quota::{QUOTAS, millicores};
use crate::support::{equal, eventually, queue_path};

const FAST: &str = "interval: 1s";
const TRIO: [(&str, &str); 3] = [("dev", "shop"), ("staging", "shop"), ("prod", "shop")];

fn total_limit(site: &Site) -> u64 {
    site.list(QUOTAS).iter().filter_map(|quota| millicores(&quota["spec"]["hard"])).sum()
}

/// Raises the flag when it is dropped, so that a failed assertion ends the threads that wait for it.
struct RaiseOnDrop<'a>(&'a AtomicBool);

impl Drop for RaiseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn a_burst_while_shares_are_swapped_passes_the_capacity_by_no_more_than_the_pods_in_flight() {
    const CAPACITY: usize = 20;
    let namespaces = [("a", "a"), ("b1", "b"), ("b2", "b")];
    let site = Site::start(CAPACITY as u64, &namespaces);
    site.enforce(FAST, &[("a", "80%"), ("b", "20%")]);
    site.await_enforced("InSync", "");
    let api = &site.api;
    let is_over = AtomicBool::new(false);
    let peak = std::thread::scope(|scope| {
        let _raise = RaiseOnDrop(&is_over);
        // One client for each namespace, with one Pod in flight.
        for (namespace, _) in namespaces {
            let is_over = &is_over;
            scope.spawn(move || {
                while !is_over.load(Ordering::Relaxed) {
                    if api.try_pod(namespace, 1).is_err() {
                        std::thread::sleep(std::time::Duration::from_millis(20));
                    }
                }
            });
        }
        let mut peak = 0;
        for (a, b) in [(4, 16), (16, 4), (4, 16)] {
            site.declare(&[("a", &format!("{a}w")), ("b", &format!("{b}w"))]);
            // Pods end one at a time, and only where there are more than the new share.
            eventually("the Pods have moved", || {
                let pods = api.list_metadata("/api/v1/pods");
                peak = peak.max(pods.len());
                let (of_a, of_b): (Vec<_>, Vec<_>) =
                    pods.iter().partition(|pod| pod["metadata"]["namespace"] == "a");
                for pod in [of_a.get(a), of_b.get(b)].into_iter().flatten().map(|pod| &pod["metadata"]) {
                    let [namespace, name] = ["namespace", "name"].map(|field| pod[field].as_str().unwrap());
                    api.delete(&format!("/api/v1/namespaces/{namespace}/pods/{name}"));
                }
                // A shared budget may strand less than a Pod in each namespace.
                equal(of_a.len() == a && (b - 1..=b).contains(&of_b.len()), true)
                    .map_err(|_| format!("{} and {}; {}", of_a.len(), of_b.len(), json!(api.list(QUOTAS))))
            });
        }
        peak
    });
    assert!((CAPACITY - 1..=CAPACITY + namespaces.len()).contains(&peak), "{peak}");
    let totals = site.proxy.totals(|quota| millicores(&quota["spec"]["hard"]));
    assert_eq!(totals.iter().max(), Some(&20_000), "{totals:?}");
}

/// Capsule's fault 1662: a share that was given up is handed out again while its Pods still run.
#[test]
fn a_share_is_handed_on_only_as_its_pods_end() {
    let site = Site::start(20, &[("a", "a"), ("b", "b")]);
    site.enforce(FAST, &[("a", "80%"), ("b", "20%")]);
    site.await_limits(&[("a", 16), ("b", 4)]);
    let pods = [6, 6, 2].map(|cpus| site.run_pod("a", cpus));
    site.declare(&[("a", "20%"), ("b", "80%")]);
    site.await_limits(&[("a", 4), ("b", 6)]);
    site.await_enforced("Progressing", "can start no Pod under it: a.");
    site.assert_refuses("a", 1);
    site.assert_refuses("b", 7);

    site.delete(&pods[0]);
    site.await_limits(&[("b", 12)]);
    site.delete(&pods[1]);
    site.await_limits(&[("b", 16)]);
    site.await_enforced("InSync", "");
}

/// With a long interval, so nothing here waits for a poll.
#[test]
fn a_team_above_its_budget_replaces_no_pod_in_any_of_its_namespaces() {
    let site = Site::start(20, &[("a", "a"), ("b1", "b"), ("b2", "b")]);
    site.enforce("interval: 10m", &[("a", "20%"), ("b", "80%")]);
    site.await_limits(&[("a", 4), ("b1", 8), ("b2", 8)]);
    site.run_pod("b1", 4);
    let pods = [2, 1, 1].map(|cpus| site.run_pod("b2", cpus));
    site.declare(&[("a", "80%"), ("b", "20%")]);
    site.await_limits(&[("a", 12), ("b1", 2), ("b2", 2)]);

    // What b2 then uses equals its limit, under which it could replace its Pods for as long as that of b1 runs.
    site.delete(&pods[0]);
    eventually("the limit of b2 is its proportion of the budget", || {
        equal(millicores(&site.own_quota("b2")["status"]["hard"]), Some(1333))
    });
    site.delete(&pods[1]);
    site.await_limits(&[("a", 15)]);
    site.assert_refuses("b2", 1);
    site.delete(&pods[2]);
    site.await_limits(&[("a", 16), ("b1", 4), ("b2", 0)]);
    site.await_enforced("InSync", "");
}

#[test]
fn use_that_jitters_causes_no_writes_for_one_namespace_and_few_for_several() {
    let site = Site::start(60, &[&TRIO[..], &[("alone", "alone")]].concat());
    site.enforce(FAST, &[("shop", "50%"), ("alone", "50%")]);
    site.await_enforced("InSync", "");
    let lasting = [("alone", 26), ("prod", 8), ("dev", 3)];
    lasting.iter().for_each(|(namespace, cpus)| _ = site.run_pod(namespace, *cpus));
    site.await_poll();
    site.await_enforced("InSync", "");

    let before = site.writes();
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..8 {
        let sizes = ["alone", "prod", "dev", "staging"].map(|namespace| (namespace, random.u64(1..=3)));
        let pods = sizes.map(|(namespace, cpus)| site.run_pod(namespace, cpus));
        site.await_poll();
        pods.iter().for_each(|pod| site.delete(pod));
        site.await_use(37);
    }
    let writes = site.proxy.faults().attempts.split_off(before);
    assert!(writes.iter().all(|path| !path.contains("/alone/")), "{writes:#?}");
    // There were 48 changes of use in the shared budget. That allows for two moves.
    assert!(writes.len() <= 6, "{writes:#?}");
}

/// With the default interval, so nothing here waits for a poll.
#[test]
fn one_namespace_comes_to_use_nearly_all_of_a_shared_budget() {
    let site = Site::start(60, &TRIO);
    site.enforce("", &[("shop", "100%")]);
    site.await_limits(&[("dev", 20), ("staging", 20), ("prod", 20)]);
    (0..57).for_each(|_| _ = site.run_pod("prod", 1));
    assert!(total_limit(&site) <= 60_000);
    site.run_pod("dev", 1);
}

#[test]
fn a_job_whose_pods_are_larger_than_an_equal_part_gets_the_budget() {
    let site = Site::start(30, &TRIO);
    site.enforce(FAST, &[("shop", "100%")]);
    site.await_limits(&[("dev", 10), ("staging", 10), ("prod", 10)]);
    site.submit_job("prod", "large", 3, 14);
    site.await_pods("prod", 2);
    let load = |field: &str| format!("/partitions/default/load/{field}/cpu");
    site.await_status(&queue_path("shop"), &load("used"), "28");
    site.await_status(&queue_path("shop"), &load("pending"), "14");
    let totals = site.proxy.totals(|quota| millicores(&quota["spec"]["hard"]));
    assert_eq!(totals.iter().max(), Some(&30_000), "{totals:?}");

    // The budget moves on to another namespace's Job.
    site.delete("/apis/batch/v1/namespaces/prod/jobs/large?propagationPolicy=Background");
    site.submit_job("dev", "large", 1, 25);
    site.await_pods("dev", 1);
}

#[test]
fn max_overcommits_on_purpose() {
    let site = Site::start(20, &[("a", "a"), ("b", "b")]);
    site.enforce("", &[("a", "50%, maxCapacity: 75%"), ("b", "50%")]);
    site.await_limits(&[("a", 10), ("b", 10)]);
    site.edit(json!({"kubernetes": {"resourceQuota": {"hard": "Max"}}}));
    site.await_limits(&[("a", 15), ("b", 20)]);
    site.await_enforced("InSync", "Not enforced here: guarantees and the maximums of parents.");
}
