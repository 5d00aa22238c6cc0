//! Writes that failed, had no effect, or keep being undone, and how long to back off after each.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use crate::api::abridge;
use crate::backend::backoff::Backoff;
use crate::backend::{ApplyError, ApplyErrorKind};
use crate::formats::{ChangeId, Diff};

const AFTER_REJECTION: Backoff = Backoff { first: Duration::from_secs(1), limit: Duration::from_secs(300) };
const AFTER_INTERRUPTION: Backoff = Backoff { first: Duration::from_secs(1), limit: Duration::from_secs(10) };
/// How many writes are remembered, to notice that they go round in a circle.
const REMEMBERED: usize = 4;
/// The same drift is reverted at once this many times in a row, and then with back-off.
const CORRECTIONS: u32 = 3;

type Changes = BTreeSet<ChangeId>;

#[derive(Default)]
pub struct RetryState {
    /// The changes of the last few writes since there was nothing to change.
    written: VecDeque<Changes>,
    drift: Option<Drift>,
    failure: Option<Failure>,
    /// It outlasts `failure`, until a write succeeds or nothing differs.
    last_error: Option<ApplyError>,
}

/// The last drift that was reverted, until it has stayed away for the longest back-off.
struct Drift {
    changes: Changes,
    corrections: u32,
    corrected_at: Instant,
}

pub struct Failure {
    pub message: String,
    pub retry_at: Instant,
    /// A rejection stands while just these are to do. Any other failure stands until a write succeeds.
    rejected: Option<Changes>,
    in_a_row: u32,
}

impl RetryState {
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    pub fn last_error(&self) -> Option<&ApplyError> {
        self.last_error.as_ref()
    }

    /// A write that keeps failing slowly gets at most half of the scheduler's time.
    pub fn failed(&mut self, error: ApplyError, changes: Changes, took: Duration, now: Instant) {
        let in_a_row = self.failure.as_ref().map_or(1, |last| last.in_a_row.saturating_add(1));
        let is_rejected = error.kind == ApplyErrorKind::Rejected;
        let backoff = if is_rejected {
            AFTER_REJECTION
        } else {
            Backoff { limit: AFTER_INTERRUPTION.limit.max(took), ..AFTER_INTERRUPTION }
        };
        let retry_at = now + backoff.after(in_a_row);
        self.last_error = Some(error.clone());
        self.failure = Some(Failure {
            message: error.message,
            retry_at,
            rejected: is_rejected.then_some(changes),
            in_a_row,
        });
    }

    /// Takes in a write that the scheduler accepted, and what is left to change after it.
    pub fn read_back(&mut self, written: Changes, remaining: Changes, undid_drift: bool, now: Instant) {
        if written != remaining && undid_drift {
            let same = self.drift.take().filter(|drift| drift.changes == written);
            let corrections = same.map_or(1, |drift| drift.corrections.saturating_add(1));
            self.drift = Some(Drift { changes: written.clone(), corrections, corrected_at: now });
        }
        self.written.truncate(REMEMBERED - 1);
        self.written.push_front(written);
        if self.written.contains(&remaining) {
            let message = "The scheduler accepted the change, but reading back shows no effect.".to_owned();
            self.failed(ApplyError::new(ApplyErrorKind::Rejected, message), remaining, Duration::ZERO, now);
        } else {
            self.progressed();
        }
    }

    pub fn progressed(&mut self) {
        self.failure = None;
        self.last_error = None;
    }

    /// Forgets what does not concern the changes that are wanted now. Backs off from drift that keeps coming back, so
    /// as not to write against another program for ever.
    pub fn review(&mut self, diff: &Diff, now: Instant) {
        let changes = diff.ids();
        if changes.is_empty() {
            self.written.clear();
            self.progressed();
            self.drift.take_if(|drift| now > drift.corrected_at + AFTER_REJECTION.limit);
        }
        self.failure
            .take_if(|failure| failure.rejected.as_ref().is_some_and(|rejected| *rejected != changes));
        if let Some(drift) = &self.drift
            && drift.corrections >= CORRECTIONS
            && drift.changes == changes
            && self.failure.is_none()
        {
            let message = format!(
                "Something else keeps changing what apportion reverts: {}. Stop that, or set mode: Observe.",
                abridge(&diff.changes)
            );
            self.last_error = Some(ApplyError::new(ApplyErrorKind::Rejected, message.clone()));
            let in_a_row = drift.corrections - CORRECTIONS + 1;
            let retry_at = now + AFTER_REJECTION.after(in_a_row);
            self.failure = Some(Failure { message, retry_at, rejected: Some(changes), in_a_row });
        }
        // A rejection stands only against these changes, so it affects no other queue.
        if self.failure.as_ref().is_some_and(|failure| failure.rejected.is_some())
            && let Some(error) = self.last_error.as_mut().filter(|error| error.paths.is_empty())
        {
            error.paths = diff
                .changes
                .iter()
                .map(|change| change.path.clone())
                .collect::<Option<_>>()
                .unwrap_or_default();
        }
    }
}
