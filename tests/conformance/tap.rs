//! Records the writes to a scheduler, and refuses them on request.

use std::sync::{Arc, Mutex};

/// The words with which a refusal is answered.
pub const INJECTED: &str = "injected";

#[derive(Clone, Default)]
pub struct Tap(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    passed: Vec<String>,
    refused: Vec<String>,
    /// Once this many have passed, all others are refused.
    limit: Option<usize>,
}

impl Tap {
    /// Whether to pass on a write, given as its method, path and body. If not, answer 500 and [`INJECTED`].
    pub fn admit(&self, write: &str) -> bool {
        let mut log = self.0.lock().unwrap();
        let is_admitted = log.limit.is_none_or(|limit| log.passed.len() < limit);
        let list = if is_admitted { &mut log.passed } else { &mut log.refused };
        list.push(write.to_owned());
        is_admitted
    }

    /// Passes this many more writes, and refuses the rest.
    pub fn refuse_after(&self, count: usize) {
        let mut log = self.0.lock().unwrap();
        log.limit = Some(log.passed.len() + count);
    }

    pub fn stop_refusing(&self) {
        self.0.lock().unwrap().limit = None;
    }

    /// The writes that have passed since the last call.
    pub fn take_passed(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap().passed)
    }

    pub fn refused(&self) -> Vec<String> {
        self.0.lock().unwrap().refused.clone()
    }
}
