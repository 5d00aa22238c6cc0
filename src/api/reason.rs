//! Condition types and reasons. Both are API: add to them, never rename one.

use std::fmt;

use serde::Serialize;

pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const DEGRADED: &str = "Degraded";
pub const ENFORCED: &str = "Enforced";

/// The reason of `Ready=True`.
pub const COMPUTED: &str = "Computed";

/// What is wrong with an object. Errors come first, and within each group the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Reason {
    Unreadable,
    Cycle,
    ParentNotFound,
    RootNotFound,
    DuplicatePath,
    LimitExceeded,
    PolicyNotAllowed,
    Oversubscribed,

    Lost,
    Unreachable,
    NoCapacity,
    UnknownPartition,
    PartitionNotInParent,
    NotPlaced,
    NoRoomForTemplate,
    ScaledDown,
    RoundedToZero,
    EditIgnored,
}

impl Reason {
    /// An error sets `Ready=False`. Anything else is a warning, and sets `Degraded`.
    pub fn is_error(self) -> bool {
        self <= Self::Oversubscribed
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}
