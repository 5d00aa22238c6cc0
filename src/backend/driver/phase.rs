//! When to write, as a pure state machine. docs/architecture.md has its diagram.

use std::time::Duration;

use tokio::time::Instant;

/// Writes wait until no spec has changed for this long, since GitOps applies one commit as many writes.
const DEBOUNCE: Duration = Duration::from_secs(2);
/// Edits without end delay a write no longer than this, counted from the first.
const LONGEST_DEBOUNCE: Duration = Duration::from_secs(20);
/// Under a longer `interval`, changes that no edit caused wait only this long.
const LONGEST_WAIT_FOR_POLL: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    InSync,
    /// Nothing may be written. What differs once that ends is written at once.
    Suspended,
    Debouncing {
        first_edit: Instant,
        last_edit: Instant,
    },
    /// Load can change the plan without end, so that is followed at the pace of the polls.
    AwaitingPoll {
        since: Instant,
    },
    RollingOut,
    /// A write is to be read back.
    Verifying,
    BackingOff,
}

#[derive(Debug, Clone, Copy)]
pub enum Event {
    Edited {
        at: Instant,
    },
    /// The mode, a pause, a blocker, a failing watch or the Lease forbids writing.
    Forbidden,
    NothingDiffers,
    /// `retry_at` is set while a failure stands against these changes.
    Differs {
        reading: Freshness,
        retry_at: Option<Instant>,
    },
    Applied,
    Failed,
    /// Reading back shows whether the plan that was written needs a further step.
    Verified {
        is_complete: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Too old to base a write on.
    Stale,
    Fresh,
    /// Fresh, and read in its own time, not for the sake of a write.
    FreshPoll,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Read,
    Compare,
    Apply,
    /// Until the next poll or plan, and no longer than the deadline.
    Wait {
        deadline: Option<Instant>,
    },
}

impl Phase {
    pub fn next(self, event: Event, now: Instant) -> (Self, Action) {
        let wait = Action::Wait { deadline: None };
        match (self, event) {
            (Self::Debouncing { first_edit, .. }, Event::Edited { at }) => {
                (Self::Debouncing { first_edit, last_edit: at }, Action::Compare)
            }
            (_, Event::Edited { at }) => {
                (Self::Debouncing { first_edit: at, last_edit: at }, Action::Compare)
            }
            (_, Event::Forbidden) => match self.debounce_end().filter(|&end| end > now) {
                Some(end) => (self, Action::Wait { deadline: Some(end) }),
                None => (Self::Suspended, wait),
            },
            (_, Event::NothingDiffers) => (Self::InSync, wait),
            (_, Event::Differs { reading, retry_at }) => self.with_changes(reading, retry_at, now),
            (_, Event::Applied) => (Self::Verifying, Action::Read),
            (_, Event::Failed) => (Self::BackingOff, Action::Read),
            (_, Event::Verified { is_complete: true }) => (Self::InSync, Action::Compare),
            (_, Event::Verified { is_complete: false }) => (Self::RollingOut, Action::Compare),
        }
    }

    fn with_changes(self, reading: Freshness, retry_at: Option<Instant>, now: Instant) -> (Self, Action) {
        let until = |deadline| Action::Wait { deadline: Some(deadline) };
        if let Some(end) = self.debounce_end().filter(|&end| end > now) {
            return (self, until(end));
        }
        let awaits_poll_since = match (self, retry_at) {
            (_, Some(at)) if at > now => return (Self::BackingOff, until(at)),
            (_, Some(_)) | (Self::Suspended | Self::Debouncing { .. } | Self::RollingOut, None) => None,
            (Self::AwaitingPoll { since }, None) => Some(since),
            (Self::InSync | Self::Verifying | Self::BackingOff, None) => Some(now),
        };
        match (awaits_poll_since, reading) {
            (Some(since), Freshness::Stale | Freshness::Fresh) if now < since + LONGEST_WAIT_FOR_POLL => {
                (Self::AwaitingPoll { since }, until(since + LONGEST_WAIT_FOR_POLL))
            }
            (_, Freshness::Stale) => (self, Action::Read),
            (_, Freshness::Fresh | Freshness::FreshPoll) => (Self::RollingOut, Action::Apply),
        }
    }

    fn debounce_end(self) -> Option<Instant> {
        let Self::Debouncing { first_edit, last_edit } = self else { return None };
        Some((last_edit + DEBOUNCE).min(first_edit + LONGEST_DEBOUNCE))
    }
}
