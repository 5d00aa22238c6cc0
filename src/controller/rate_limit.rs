//! When to make the next pass.

use std::time::Duration;

use tokio::time::Instant;

/// Rate-limits one cause of passes. A lone change is planned at once; a flood gets a quarter of the time.
pub struct PassLimiter {
    due: Option<Instant>,
    /// Passes are paid for up to this moment.
    spent_until: Option<Instant>,
}

impl PassLimiter {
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
        let (mut limiter, mut now, mut passes) = (PassLimiter::new(), start, 0);
        while now < start + Duration::from_secs(100) {
            limiter.request(now);
            now = limiter.due().unwrap();
            limiter.served(now, took);
            (now, passes) = (now + took, passes + 1);
        }
        assert!((250..=265).contains(&passes), "{passes}");
        let later = now + Duration::from_secs(1);
        limiter.request(later);
        assert_eq!(limiter.due(), Some(later));
    }
}
