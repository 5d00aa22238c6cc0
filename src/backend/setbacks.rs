//! Writes that were refused, had no effect, or keep being undone, and how long to wait after each.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::abridge;

const FIRST_RETRY: Duration = Duration::from_secs(1);
pub const LONGEST_RETRY: Duration = Duration::from_secs(300);
/// How many writes are remembered, to notice that they go round in a circle.
const REMEMBERED: usize = 4;
/// The same drift is put back at once this many times in a row, and then ever more rarely.
const CORRECTIONS: u32 = 3;

pub struct Setbacks {
    sub_cluster: String,
    /// The changes of the last few writes since there was nothing to change.
    written: VecDeque<Vec<String>>,
    drift: Option<Drift>,
    refusal: Option<Refusal>,
}

/// The last drift that was put back, until it has stayed away for [`LONGEST_RETRY`].
struct Drift {
    changes: Vec<String>,
    corrections: u32,
    corrected_at: Instant,
}

pub struct Refusal {
    pub message: String,
    /// Other changes are tried at once; the same ones only after `retry_at`.
    changes: Vec<String>,
    delay: Duration,
    pub retry_at: Instant,
}

impl Setbacks {
    pub fn new(sub_cluster: &str) -> Self {
        Self { sub_cluster: sub_cluster.to_owned(), written: VecDeque::new(), drift: None, refusal: None }
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref()
    }

    pub fn refuse(&mut self, message: String, changes: Vec<String>) {
        let delay = self.refusal.as_ref().map_or(FIRST_RETRY, |last| last.delay * 2);
        self.back_off(message, changes, delay);
    }

    /// Takes in a write that the scheduler accepted, and what is left to change after it.
    pub fn read_back(&mut self, changes: Vec<String>, remaining: &[String], undid_drift: bool) {
        if changes != remaining && undid_drift {
            let same = self.drift.take().filter(|drift| drift.changes == changes);
            let corrections = same.map_or(1, |drift| drift.corrections.saturating_add(1));
            self.drift = Some(Drift { changes: changes.clone(), corrections, corrected_at: Instant::now() });
        }
        self.written.truncate(REMEMBERED - 1);
        self.written.push_front(changes);
        if self.written.iter().any(|written| written == remaining) {
            let message = "The scheduler accepted the change, but reading back shows no effect.";
            self.refuse(message.to_owned(), remaining.to_vec());
        }
    }

    /// Forgets what does not concern the changes that are wanted now. Backs off from drift that keeps coming
    /// back, so as not to write against another program for ever.
    pub fn review(&mut self, changes: &[String]) {
        if changes.is_empty() {
            self.written.clear();
        }
        self.refusal.take_if(|refusal| refusal.changes != changes);
        self.drift.take_if(|drift| changes.is_empty() && drift.corrected_at.elapsed() > LONGEST_RETRY);
        if let Some(drift) = &self.drift
            && drift.corrections >= CORRECTIONS
            && drift.changes == changes
            && self.refusal.is_none()
        {
            let message = format!(
                "Something else keeps changing what apportion puts back: {}. Stop that, or set mode: Observe.",
                abridge(changes)
            );
            let delay = FIRST_RETRY * 2_u32.saturating_pow(drift.corrections - CORRECTIONS);
            self.back_off(message, changes.to_vec(), delay);
        }
    }

    fn back_off(&mut self, message: String, changes: Vec<String>, delay: Duration) {
        tracing::warn!(sub_cluster = self.sub_cluster, cause = message, "a change was refused");
        let delay = delay.min(LONGEST_RETRY);
        self.refusal = Some(Refusal { message, changes, delay, retry_at: Instant::now() + delay });
    }
}
