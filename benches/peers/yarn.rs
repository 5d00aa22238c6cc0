//! The same tree in a real ResourceManager.

use crate::measure::{median, seconds};
use crate::resource_manager::{FILE_STORE, ResourceManager, Size};
use crate::trees::Shape;

/// In seconds, in a JVM that is warm from loading the tree.
pub struct Times {
    pub recompute: f64,
    pub refresh: f64,
}

pub fn measure(size: usize) -> Times {
    assert!(std::env::var_os("APPORTION_JAVA_OPTIONS").is_some(), "the tests' JVM is slow: run `make bench`");
    let mut yarn = ResourceManager::start(&Shape::FanOutTen.capacity_scheduler(size), &[FILE_STORE]);
    yarn.add_node("", Size(size as u64 * 10, size as u64 * 40 * 1024, 0));
    let recompute = median((0..15).map(|_| seconds(|| yarn.tell("recompute"))));
    Times { recompute, refresh: seconds(|| yarn.tell("refresh")) }
}
