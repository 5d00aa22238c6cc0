//! The HTTP server, with clients that are slow or do not read.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::proxy::Proxy;
use crate::support::*;

fn send(controller: &Controller, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(controller.address()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

#[test]
fn scrapers_that_do_not_read_take_bounded_memory_and_keep_out_no_other() {
    let cluster = Cluster::lease();
    let names: String = (0..10_000).map(|index| format!("n{index},")).collect();
    let root = queue("root", &format!("autoCreate: {{maxQueues: 10000, names: [{names}]}}"));
    cluster.apply(&(root + &sub_cluster("main", "root: root, capacity: {cpu: 10000, memory: 10Ti}")));
    // The children are planned, and never created.
    let proxy = Proxy::start(&cluster, &cluster.token);
    proxy.hold_writes();
    let controller = Controller::start_with(&cluster, &proxy.kubeconfig, &[]);
    eventually("it is ready", || equal(controller.get("/readyz").0, 200));
    let size = controller.get("/metrics").1.len();
    assert!(size > 5_000_000, "{size}");
    let before = controller.resident_mib();

    let mut stalled = Vec::new();
    for _ in 0..150 {
        let mut stream = send(&controller, "GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n");
        stream.read_exact(&mut [0; 12]).unwrap();
        stalled.push(stream);
        let grown = controller.resident_mib().saturating_sub(before);
        assert!(grown < 100, "{} clients took {grown} MiB", stalled.len());
    }
    assert!(controller.get("/metrics").1.ends_with("# EOF\n"));

    // The figures do not stay as old as the slowest client's.
    cluster.apply(&queue("later", ""));
    eventually("a scrape is current", || {
        equal(controller.metric("apportion_queues{root=\"later\""), Some(1.0))
    });
}

#[test]
fn half_sent_requests_end_and_do_not_starve_the_probes() {
    let cluster = Cluster::lease();
    let controller = Controller::start(&cluster);
    eventually("it is ready", || equal(controller.get("/readyz").0, 200));
    let mut halves: Vec<TcpStream> = (0..300).map(|_| send(&controller, "GET /healthz HTT")).collect();
    assert_eq!(controller.get("/healthz").0, 200);
    for half in &mut halves {
        let ending = half.read_to_end(&mut Vec::new());
        assert!(
            ending.as_ref().err().is_none_or(|error| error.kind() == std::io::ErrorKind::ConnectionReset),
            "{ending:?}"
        );
    }
}

#[test]
fn series_for_each_queue_can_be_limited_by_depth_or_turned_off() {
    let cluster = Cluster::lease();
    let queues = queue("root", "") + &queue("a", "parent: root") + &queue("b", "parent: a");
    cluster.apply(&(queues + &sub_cluster("main", "root: root, capacity: {cpu: 1}")));
    for (depth, series) in [("0", None), ("2", Some(2.0)), ("64", Some(3.0))] {
        let controller =
            Controller::start_with(&cluster, &cluster.kubeconfig(), &["--queue-metrics-depth", depth]);
        eventually("it has planned", || equal(controller.metric("apportion_queues{"), Some(3.0)));
        assert_eq!(controller.metric("apportion_queue_guaranteed{"), series);
    }
}
