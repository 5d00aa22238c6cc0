//! Exponential back-off.

use std::time::Duration;

use tokio::time::{Instant, sleep};

/// A task that ran this long before it failed starts again from the first delay.
const STABLE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy)]
pub struct Backoff {
    pub first: Duration,
    pub limit: Duration,
}

impl Backoff {
    /// The delay after this many failures in a row.
    pub fn after(self, failures: u32) -> Duration {
        self.first.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1))).min(self.limit)
    }
}

/// The pauses between the attempts of a task that should never end.
pub struct Restarts {
    failures: u32,
    started: Instant,
}

impl Restarts {
    const BACKOFF: Backoff = Backoff { first: Duration::from_millis(250), limit: Duration::from_secs(15) };

    pub fn new() -> Self {
        Self { failures: 0, started: Instant::now() }
    }

    pub async fn wait(&mut self) {
        self.failures = if self.started.elapsed() > STABLE { 1 } else { self.failures.saturating_add(1) };
        // Jitter, so that all watches do not list at once.
        sleep(Self::BACKOFF.after(self.failures).mul_f64(0.75 + fastrand::f64() / 4.0)).await;
        self.started = Instant::now();
    }
}
