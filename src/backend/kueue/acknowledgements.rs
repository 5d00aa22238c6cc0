//! Telling a slow Kueue from one that has stopped acknowledging ClusterQueues.

use foldhash::HashSet;

/// The ClusterQueues that were still unacknowledged when the last wait ran out.
#[derive(Default)]
pub struct Overdue(HashSet<String>);

impl Overdue {
    /// Takes in a wait that ran out, as what was unacknowledged before it and after it. Returns whether Kueue is
    /// catching up. Once some are overdue only those count, so that later writes cannot hide one that is stuck.
    pub fn has_shrunk(&mut self, before: HashSet<String>, after: HashSet<String>) -> bool {
        let overdue = std::mem::replace(&mut self.0, after);
        let awaited = if overdue.is_empty() { before } else { overdue };
        !awaited.is_subset(&self.0)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(names: &str) -> HashSet<String> {
        names.split_whitespace().map(str::to_owned).collect()
    }

    #[test]
    fn an_acknowledgement_counts_during_a_wait_and_between_two() {
        let mut overdue = Overdue::default();
        assert!(overdue.has_shrunk(names("a b c"), names("b c")));
        assert!(!overdue.has_shrunk(names("b c"), names("b c")));
        assert!(overdue.has_shrunk(names("c"), names("c")));
    }

    #[test]
    fn later_writes_do_not_hide_a_cluster_queue_that_is_stuck() {
        let mut overdue = Overdue::default();
        assert!(overdue.has_shrunk(names("stuck a"), names("stuck")));
        assert!(!overdue.has_shrunk(names("stuck b"), names("stuck")));
    }
}
