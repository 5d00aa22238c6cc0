//! Who may hold the Lease. A pure state machine, on this process's own monotonic clock.
//!
//! A holder writes for two thirds of the duration after it *sent* its last renewal. A rival waits for the whole
//! duration after it *saw* that renewal. So their terms cannot overlap, whatever the wall clocks say.

use std::time::Duration;

use k8s_openapi::api::coordination::v1::LeaseSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use tokio::time::Instant;

pub struct Election {
    identity: String,
    duration: Duration,
    /// The record as last read, and since when it has been so.
    seen: Option<(LeaseSpec, Instant)>,
}

impl Election {
    pub fn new(identity: String, duration: Duration) -> Self {
        Self { identity, duration, seen: None }
    }

    pub fn term(&self) -> Duration {
        self.duration * 2 / 3
    }

    pub fn retry_period(&self) -> Duration {
        self.duration * 2 / 15
    }

    pub fn is_ours(&self, record: &LeaseSpec) -> bool {
        record.holder_identity.as_ref() == Some(&self.identity)
    }

    /// The record to write in place of `stored`, if we may. `None` for `stored` means that there is no Lease.
    pub fn bid(
        &mut self,
        stored: Option<&LeaseSpec>,
        now: Instant,
        wall_clock: jiff::Timestamp,
    ) -> Option<LeaseSpec> {
        // A Lease that somebody deleted may still be believed in, so its last holder is waited out too.
        if let Some(stored) =
            stored.filter(|stored| self.seen.as_ref().is_none_or(|(seen, _)| seen != *stored))
        {
            self.seen = Some((stored.clone(), now));
        }
        let (record, since) = self.seen.clone().unwrap_or((LeaseSpec::default(), now));
        let lasts = record
            .lease_duration_seconds
            .map_or(self.duration, |seconds| Duration::from_secs(seconds.unsigned_abs().into()));
        let is_free = record.holder_identity.as_deref().is_none_or(str::is_empty) || now >= since + lasts;
        let is_ours = self.is_ours(&record);
        (is_ours || is_free).then(|| LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(self.duration.as_secs_f64().ceil() as i32),
            acquire_time: record.acquire_time.filter(|_| is_ours).or(Some(MicroTime(wall_clock))),
            renew_time: Some(MicroTime(wall_clock)),
            lease_transitions: Some(
                record.lease_transitions.map_or(0, |count| count.saturating_add((!is_ours).into())),
            ),
            ..LeaseSpec::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    const DURATION: Duration = Duration::from_secs(15);

    fn held_by_a(start: Instant) -> (Election, LeaseSpec) {
        let mut a = Election::new("a".to_owned(), DURATION);
        let record = a.bid(None, start, Timestamp::UNIX_EPOCH).unwrap();
        (a, record)
    }

    #[test]
    fn a_rival_waits_out_the_duration_whatever_the_wall_clock_says() {
        let start = Instant::now();
        let ((a, record), mut b) = (held_by_a(start), Election::new("b".to_owned(), DURATION));
        assert!(b.bid(Some(&record), start, Timestamp::MAX).is_none());
        assert!(b.bid(Some(&record), start + a.term() + Duration::from_secs(4), Timestamp::MAX).is_none());
        let taken = b.bid(Some(&record), start + DURATION, Timestamp::MAX).unwrap();
        assert_eq!((taken.holder_identity.as_deref(), taken.lease_transitions), (Some("b"), Some(1)));
    }

    #[test]
    fn a_renewal_restarts_the_wait() {
        let start = Instant::now();
        let ((mut a, record), mut b) = (held_by_a(start), Election::new("b".to_owned(), DURATION));
        assert!(b.bid(Some(&record), start, Timestamp::UNIX_EPOCH).is_none());
        let renewed = a.bid(Some(&record), start, Timestamp::from_second(2).unwrap()).unwrap();
        assert!(b.bid(Some(&renewed), start + DURATION, Timestamp::UNIX_EPOCH).is_none());
    }

    #[test]
    fn a_released_lease_is_free_at_once_but_a_deleted_one_is_not() {
        let start = Instant::now();
        let ((_, record), mut b) = (held_by_a(start), Election::new("b".to_owned(), DURATION));
        assert!(b.bid(Some(&record), start, Timestamp::UNIX_EPOCH).is_none());
        assert!(b.bid(None, start, Timestamp::UNIX_EPOCH).is_none());
        let released = LeaseSpec { holder_identity: None, ..record };
        assert!(b.bid(Some(&released), start, Timestamp::UNIX_EPOCH).is_some());
    }
}
