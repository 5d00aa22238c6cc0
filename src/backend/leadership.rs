//! Whether this process may write.

use tokio::sync::watch;
use tokio::time::Instant;

/// It reads the clock, so a leader that was frozen finds that it leads no more.
#[derive(Clone)]
pub struct Leadership(pub watch::Receiver<Term>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Standby,
    Until(Instant),
    /// There is no leader election.
    Always,
}

impl Leadership {
    pub fn is_valid(&self) -> bool {
        match *self.0.borrow() {
            Term::Standby => false,
            Term::Until(deadline) => Instant::now() < deadline,
            Term::Always => true,
        }
    }

    pub fn check(&self) -> Result<(), String> {
        if self.is_valid() { Ok(()) } else { Err("this replica is no longer the leader".to_owned()) }
    }
}
