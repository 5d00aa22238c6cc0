//! The one place that sets conditions, in the form that kstatus reads.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

use crate::api::{COMPUTED, DEGRADED, READY, RECONCILING, STALLED, stored_time};
use crate::engine::Finding;

/// How long an error is `Reconciling`, in the hope that the next write fixes it.
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_MESSAGE_CHARS: usize = 2000;

#[derive(Debug, Clone, Copy)]
pub struct Clock {
    now: Timestamp,
    /// Shows errors as they will be once patience has run out.
    is_settled: bool,
}

impl Clock {
    pub fn live(now: Timestamp) -> Self {
        Self { now, is_settled: false }
    }

    pub fn settled(now: Timestamp) -> Self {
        Self { now, is_settled: true }
    }
}

/// When a `Reconciling` error becomes `Stalled`.
pub fn stalls_at(conditions: &[Condition]) -> Option<Timestamp> {
    let reconciling = conditions.iter().find(|condition| condition.type_ == RECONCILING)?;
    reconciling.last_transition_time.0.checked_add(PATIENCE).ok()
}

pub struct Conditions<'a> {
    stored: &'a [Condition],
    generation: i64,
    clock: Clock,
    list: Vec<Condition>,
}

impl<'a> Conditions<'a> {
    pub fn new(stored: &'a [Condition], generation: i64, clock: Clock) -> Self {
        Self { stored, generation, clock, list: Vec::with_capacity(1) }
    }

    /// The transition time moves only when the status flips.
    pub fn set(&mut self, kind: &str, status: &str, reason: &str, message: &str) {
        let unchanged = self.stored.iter().find(|stored| stored.type_ == kind && stored.status == status);
        self.list.push(Condition {
            type_: kind.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: message.chars().take(MAX_MESSAGE_CHARS).collect(),
            observed_generation: Some(self.generation),
            last_transition_time: unchanged
                .map_or_else(|| stored_time(self.clock.now), |stored| stored.last_transition_time.clone()),
        });
    }

    /// Sets `Ready`, and with an error `Reconciling` or `Stalled`.
    pub fn set_readiness<'f>(&mut self, findings: impl IntoIterator<Item = &'f Finding>) {
        let errors = findings.into_iter().filter(|finding| finding.reason.is_error());
        let Some(Finding { reason, message }) = Finding::join(errors) else {
            return self.set(READY, "True", COMPUTED, "");
        };
        let reason = reason.to_string();
        let was_stalled = |stored: &Condition| {
            stored.type_ == STALLED && stored.observed_generation == Some(self.generation)
        };
        let is_stalled = self.clock.is_settled
            || self.stored.iter().any(was_stalled)
            || stalls_at(self.stored).is_some_and(|time| time <= self.clock.now);
        self.set(READY, "False", &reason, &message);
        self.set(if is_stalled { STALLED } else { RECONCILING }, "True", &reason, &message);
    }

    pub fn set_warnings<'f>(&mut self, findings: impl IntoIterator<Item = &'f Finding>) {
        let warnings = findings.into_iter().filter(|finding| !finding.reason.is_error());
        if let Some(Finding { reason, message }) = Finding::join(warnings) {
            self.set(DEGRADED, "True", &reason.to_string(), &message);
        }
    }

    pub fn finish(self) -> Vec<Condition> {
        self.list
    }
}
