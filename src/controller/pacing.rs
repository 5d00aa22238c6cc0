//! When to try again, and when to make the next pass.

use std::time::Duration;

use tokio::time::Instant;

/// Delays that double up to a limit, with jitter.
pub struct Backoff {
    first: Duration,
    limit: Duration,
    next: Duration,
}

impl Backoff {
    pub fn new(first: Duration, limit: Duration) -> Self {
        Self { first, limit, next: first }
    }

    pub fn next(&mut self) -> Duration {
        let delay = self.next;
        self.next = (delay * 2).min(self.limit);
        delay.mul_f64(0.75 + fastrand::f64() / 4.0)
    }

    pub fn reset(&mut self) {
        self.next = self.first;
    }
}

/// Debounces one cause of passes. A lone change is planned at once; a flood gets a quarter of the time.
pub struct Pacer {
    due: Option<Instant>,
    /// Passes are paid for up to this moment.
    spent_until: Option<Instant>,
}

impl Pacer {
    /// Each second of passes costs this many seconds of waiting.
    const COST: u32 = 4;
    /// Idle time is saved up to this much.
    const CREDIT: Duration = Duration::from_secs(4);

    pub fn new() -> Self {
        Self { due: None, spent_until: None }
    }

    pub fn request(&mut self, at: Instant) {
        self.due = Some(self.due.map_or(at, |due| due.min(at)));
    }

    pub fn due(&self) -> Option<Instant> {
        let allowed = self.spent_until.and_then(|spent| spent.checked_sub(Self::CREDIT));
        self.due.map(|due| allowed.map_or(due, |allowed| due.max(allowed)))
    }

    /// A pass serves every request, and is paid for by those that were due.
    pub fn served(&mut self, started: Instant, took: Duration) {
        if self.due().is_some_and(|due| due <= started) {
            self.spent_until =
                Some(self.spent_until.map_or(started, |spent| spent.max(started)) + took * Self::COST);
        }
        self.due = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_a_quarter_of_the_time_and_a_lone_change_no_delay() {
        let (start, took) = (Instant::now(), Duration::from_millis(100));
        let (mut pacer, mut now, mut passes) = (Pacer::new(), start, 0);
        while now < start + Duration::from_secs(100) {
            pacer.request(now);
            now = pacer.due().unwrap();
            pacer.served(now, took);
            (now, passes) = (now + took, passes + 1);
        }
        assert!((250..=265).contains(&passes), "{passes}");
        let later = now + Duration::from_secs(1);
        pacer.request(later);
        assert_eq!(pacer.due(), Some(later));
    }
}
