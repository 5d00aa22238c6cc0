//! A ClusterQueue's three preemption policies, which are suspended together.

use super::QuotaObject;

pub const NEVER: &str = "Never";
pub const RECLAIM: &[&str] = &["preemption", "reclaimWithinCohort"];
const POLICIES: [(&str, &[&str]); 3] = [
    ("reclaimWithinCohort", RECLAIM),
    ("withinClusterQueue", &["preemption", "withinClusterQueue"]),
    ("borrowWithinCohort", &["preemption", "borrowWithinCohort", "policy"]),
];

impl QuotaObject {
    pub fn policy(&self, keys: &[&str]) -> &str {
        self.field(keys).as_str().unwrap_or(NEVER)
    }

    pub fn preempts(&self) -> bool {
        POLICIES.iter().any(|(_, keys)| self.policy(keys) != NEVER)
    }

    pub fn is_suspended(&self) -> bool {
        !self.suspended.is_empty()
    }

    pub fn suspend(&mut self) {
        for (name, keys) in POLICIES {
            let policy = self.policy(keys).to_owned();
            if policy != NEVER {
                self.suspended.insert(name.to_owned(), policy);
                self.set(keys, NEVER.into());
            }
        }
    }

    /// A policy that somebody has set in the meantime stays.
    pub fn resume(&mut self) {
        let mut suspended = std::mem::take(&mut self.suspended);
        for (name, keys) in POLICIES {
            if let Some(policy) = suspended.remove(name).filter(|_| self.policy(keys) == NEVER) {
                self.set(keys, policy.into());
            }
        }
    }

    pub fn resumed(&self) -> Self {
        let mut resumed = self.clone();
        resumed.resume();
        resumed
    }

    /// Whether it has a policy that an earlier state lacks, or the other way round.
    pub fn preempts_unlike(&self, other: &Self) -> bool {
        POLICIES.iter().any(|(_, keys)| self.policy(keys) != other.policy(keys))
    }
}
