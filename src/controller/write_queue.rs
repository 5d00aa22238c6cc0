//! Decides which write goes next. It is synchronous, and does no I/O.
//!
//! Trees take turns, and no tree gets every place in flight, so that one tree's backlog or faults delay no other.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use foldhash::HashMap;
use smol_str::SmolStr;
use tokio::time::Instant;

use crate::backend::backoff::Backoff;

/// More at once only queue up inside the API server.
const MAX_IN_FLIGHT: usize = 8;
const MAX_FOR_ONE_TREE: usize = 7;
/// Writes that nobody waits for take fewer places, so that they do not slow everyone's requests.
const MAX_IN_BACKGROUND: usize = 6;
const MAX_IN_BACKGROUND_FOR_ONE_TREE: usize = 4;
/// Each of the two lowest priorities gets at most one write in this time.
const SPACING: Duration = Duration::from_millis(20);
/// A write keeps its priority for this many attempts.
const ATTEMPTS: u32 = 3;
const OBJECT_BACKOFF: Backoff = Backoff { first: Duration::from_millis(100), limit: Duration::from_secs(30) };
const SERVER_BACKOFF: Backoff = Backoff { first: Duration::from_millis(50), limit: Duration::from_secs(5) };

/// From the least urgent to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Only figures that follow load have changed.
    Load,
    /// It has failed several times in a row.
    Retry,
    Capacity,
    /// Its spec is newer than its status, so somebody waits for it.
    Edit,
    /// It says Ready, and an edit elsewhere has given it an error. Whoever waits for that edit must see this first.
    Error,
}

#[derive(Debug, Clone)]
pub struct Job<T> {
    /// Identifies the object, which has at most one write in flight.
    pub key: String,
    /// A new one ends the object's back-off.
    pub generation: Option<i64>,
    pub tree: SmolStr,
    pub priority: Priority,
    pub not_before: Option<Instant>,
    pub target: T,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// It was not sent.
    Needless,
    /// It concerns this object alone.
    Refused,
    /// The server is overloaded or out of reach, which concerns every write.
    ServerUnavailable,
}

pub struct WriteQueue<T> {
    /// By tree and priority. No list is empty.
    ready: BTreeMap<SmolStr, BTreeMap<Priority, VecDeque<Job<T>>>>,
    delayed: BTreeMap<Instant, Vec<Job<T>>>,
    in_flight: Vec<InFlight<T>>,
    /// Of the jobs in all three.
    len: usize,
    failures: HashMap<String, Failures>,
    server_failures: u32,
    paused_until: Option<Instant>,
    /// When each rate-limited priority has its next turn.
    spaced_until: BTreeMap<Priority, Instant>,
    /// Of equals, the tree after this one goes next.
    last_tree: SmolStr,
}

struct InFlight<T> {
    key: String,
    generation: Option<i64>,
    tree: SmolStr,
    priority: Priority,
    /// What the latest plan wants written. It is the job in flight, unless `is_newer`.
    wanted: Option<Job<T>>,
    is_newer: bool,
}

struct Failures {
    generation: Option<i64>,
    in_a_row: u32,
    retry_at: Instant,
}

impl<T: Clone> WriteQueue<T> {
    pub fn new() -> Self {
        Self {
            ready: BTreeMap::new(),
            delayed: BTreeMap::new(),
            in_flight: Vec::new(),
            len: 0,
            failures: HashMap::default(),
            server_failures: 0,
            paused_until: None,
            spaced_until: BTreeMap::new(),
            last_tree: SmolStr::default(),
        }
    }

    /// Writes that wait, back off or are in flight.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether only delayed writes are left.
    pub fn is_idle(&self) -> bool {
        self.ready.is_empty() && self.in_flight.is_empty()
    }

    pub fn is_in_flight(&self, key: &str) -> bool {
        self.in_flight.iter().any(|write| write.key == key)
    }

    pub fn failures(&self, key: &str) -> u32 {
        self.failures.get(key).map_or(0, |failures| failures.in_a_row)
    }

    /// A new plan's jobs replace all others, so only the newest wanted status of an object is ever sent. Within a tree
    /// and a priority they go in the order given.
    pub fn replace(&mut self, jobs: Vec<Job<T>>) {
        self.ready.clear();
        self.delayed.clear();
        self.len = self.in_flight.len();
        let mut failures = std::mem::take(&mut self.failures);
        for write in &mut self.in_flight {
            write.wanted = None;
        }
        for job in jobs {
            let failed = failures.remove_entry(&job.key);
            self.failures.extend(failed.filter(|(_, failures)| failures.generation == job.generation));
            match self.in_flight.iter_mut().find(|write| write.key == job.key) {
                Some(write) => {
                    write.wanted = Some(job);
                    write.is_newer = true;
                }
                None => self.add(job),
            }
        }
    }

    fn add(&mut self, mut job: Job<T>) {
        self.len += 1;
        if let Some(failures) = self.failures.get(&job.key) {
            job.not_before = job.not_before.max(Some(failures.retry_at));
            if failures.in_a_row >= ATTEMPTS {
                job.priority = Priority::Retry;
            }
        }
        match job.not_before {
            Some(at) => self.delayed.entry(at).or_default().push(job),
            None => self.list(&job).push_back(job),
        }
    }

    fn list(&mut self, job: &Job<T>) -> &mut VecDeque<Job<T>> {
        self.ready.entry(job.tree.clone()).or_default().entry(job.priority).or_default()
    }

    /// The write to start now. The caller must report it as [`finished`](Self::finished).
    pub fn next(&mut self, now: Instant) -> Option<Job<T>> {
        while let Some(due) = self.delayed.first_entry().filter(|due| *due.key() <= now) {
            for job in due.remove() {
                let list = self.list(&job);
                if job.priority == Priority::Retry { list.push_back(job) } else { list.push_front(job) }
            }
        }
        if self.in_flight.len() >= MAX_IN_FLIGHT || self.paused_until.is_some_and(|until| now < until) {
            return None;
        }
        let (tree, priority) = self.choose(now)?;
        let lists = self.ready.get_mut(&tree)?;
        let job = lists.get_mut(&priority)?.pop_front()?;
        lists.retain(|_, list| !list.is_empty());
        if lists.is_empty() {
            self.ready.remove(&tree);
        }
        if priority < Priority::Capacity {
            self.spaced_until.insert(priority, now + SPACING);
        }
        self.last_tree = tree.clone();
        let key = job.key.clone();
        let wanted = Some(job.clone());
        self.in_flight.push(InFlight {
            key,
            generation: job.generation,
            tree,
            priority,
            wanted,
            is_newer: false,
        });
        Some(job)
    }

    /// The tree with the fewest writes in flight, then the most urgent, then the next in turn.
    fn choose(&self, now: Instant) -> Option<(SmolStr, Priority)> {
        let in_background = self.in_flight.iter().filter(|write| write.priority < Priority::Edit).count();
        let candidates = self.ready.iter().filter_map(|(tree, lists)| {
            let own = || self.in_flight.iter().filter(|write| write.tree == *tree);
            let in_flight = own().count();
            let may_start = |priority: &Priority| match priority {
                _ if in_flight >= MAX_FOR_ONE_TREE => false,
                Priority::Error => true,
                Priority::Edit => own().all(|write| write.priority != Priority::Error),
                _ if in_flight >= MAX_IN_BACKGROUND_FOR_ONE_TREE || in_background >= MAX_IN_BACKGROUND => {
                    false
                }
                _ => self.spaced_until.get(priority).is_none_or(|&until| until <= now),
            };
            let priority = lists.keys().rev().copied().find(may_start)?;
            Some((in_flight, priority, tree))
        });
        let (_, priority, tree) = candidates.min_by_key(|&(in_flight, priority, tree)| {
            (in_flight, std::cmp::Reverse(priority), *tree <= self.last_tree)
        })?;
        Some((tree.clone(), priority))
    }

    /// A write that failed is tried again without a new plan.
    pub fn finished(&mut self, key: &str, outcome: Outcome, now: Instant) {
        let Some(position) = self.in_flight.iter().position(|write| write.key == key) else { return };
        let InFlight { key, generation, wanted, is_newer, .. } = self.in_flight.swap_remove(position);
        self.len -= 1;
        match outcome {
            Outcome::Done => {
                self.server_failures = 0;
                self.failures.remove(&key);
            }
            Outcome::Refused if wanted.as_ref().is_some_and(|job| job.generation == generation) => {
                let in_a_row = self.failures(&key).saturating_add(1);
                self.failures.insert(
                    key,
                    Failures { generation, in_a_row, retry_at: now + OBJECT_BACKOFF.after(in_a_row) },
                );
            }
            Outcome::ServerUnavailable if self.paused_until.is_none_or(|until| until <= now) => {
                self.server_failures = self.server_failures.saturating_add(1);
                self.paused_until = Some(now + SERVER_BACKOFF.after(self.server_failures));
            }
            Outcome::Needless | Outcome::Refused | Outcome::ServerUnavailable => {}
        }
        if let Some(job) =
            wanted.filter(|_| is_newer || !matches!(outcome, Outcome::Done | Outcome::Needless))
        {
            self.add(job);
        }
    }

    /// Forgets every job, also those in flight.
    pub fn clear(&mut self) {
        *self = Self { failures: std::mem::take(&mut self.failures), ..Self::new() };
    }

    /// When time alone could let another write start, if [`next`](Self::next) has just returned none.
    pub fn wake_at(&self, now: Instant) -> Option<Instant> {
        let holds = self.paused_until.iter().chain(self.spaced_until.values());
        let holds = holds.filter(|&&until| until > now && !self.ready.is_empty());
        holds.chain(self.delayed.keys().next()).min().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tree is the key's first letter.
    fn job(key: &str, priority: Priority) -> Job<()> {
        Job {
            key: key.to_owned(),
            generation: Some(1),
            tree: key[..1].into(),
            priority,
            not_before: None,
            target: (),
        }
    }

    fn many(tree: &str, count: usize, priority: Priority) -> Vec<Job<()>> {
        (0..count).map(|index| job(&format!("{tree}{index}"), priority)).collect()
    }

    fn queue(jobs: Vec<Job<()>>) -> WriteQueue<()> {
        let mut queue = WriteQueue::new();
        queue.replace(jobs);
        queue
    }

    fn start(queue: &mut WriteQueue<()>, now: Instant) -> Vec<String> {
        std::iter::from_fn(|| queue.next(now)).map(|job| job.key).collect()
    }

    /// Ends every write at once, and returns the keys that were tried.
    fn run(
        queue: &mut WriteQueue<()>,
        now: &mut Instant,
        seconds: u64,
        outcome: impl Fn(&str) -> Outcome,
    ) -> Vec<String> {
        let end = *now + Duration::from_secs(seconds);
        let mut tried = Vec::new();
        while *now < end {
            while let Some(Job { key, .. }) = queue.next(*now) {
                queue.finished(&key, outcome(&key), *now);
                tried.push(key);
            }
            *now = queue.wake_at(*now).map_or(end, |at| at.min(end));
        }
        tried
    }

    #[test]
    fn an_error_is_written_before_any_edit_of_its_tree_begins() {
        let now = Instant::now();
        let mut queue = queue(vec![
            job("a-edit", Priority::Edit),
            job("a-error", Priority::Error),
            job("b-edit", Priority::Edit),
        ]);
        assert_eq!(start(&mut queue, now), ["a-error", "b-edit"]);
        queue.finished("a-error", Outcome::Done, now);
        assert_eq!(start(&mut queue, now), ["a-edit"]);
    }

    #[test]
    fn an_edit_overtakes_a_backlog_and_a_backlog_of_edits_leaves_room_for_another_tree() {
        let now = Instant::now();
        for (backlog, newcomer) in [
            (Priority::Capacity, job("a-new", Priority::Edit)),
            (Priority::Edit, job("b-new", Priority::Edit)),
        ] {
            let mut queue = queue(many("a", 100, backlog));
            start(&mut queue, now);
            queue.replace([many("a", 100, backlog), vec![newcomer.clone()]].concat());
            assert_eq!(start(&mut queue, now), [newcomer.key]);
        }
    }

    #[test]
    fn writes_that_hang_in_one_tree_leave_room_for_anothers_capacity() {
        let now = Instant::now();
        for stuck in [Priority::Capacity, Priority::Edit] {
            let mut queue = queue(many("a", 100, stuck));
            start(&mut queue, now);
            queue.replace([many("a", 100, stuck), many("b", 1, Priority::Capacity)].concat());
            assert_eq!(start(&mut queue, now), ["b0"]);
        }
    }

    #[test]
    fn refused_writes_back_off_alone_whatever_plans_come() {
        let mut now = Instant::now();
        let mut queue = queue(many("a", 100, Priority::Capacity));
        let mut attempts = 0;
        for _ in 0..600 {
            queue.replace(
                [many("a", 100, Priority::Capacity), vec![job("a-sound", Priority::Capacity)]].concat(),
            );
            let tried =
                run(
                    &mut queue,
                    &mut now,
                    1,
                    |key| if key == "a-sound" { Outcome::Done } else { Outcome::Refused },
                );
            assert!(tried.iter().any(|key| key == "a-sound"));
            attempts += tried.iter().filter(|key| *key == "a99").count();
        }
        assert!((20..=30).contains(&attempts), "{attempts}");
        assert_eq!(queue.len(), 100);

        // No further plan is needed for them to succeed.
        assert_eq!(run(&mut queue, &mut now, 35, |_| Outcome::Done).len(), 100);
        assert_eq!((queue.len(), queue.wake_at(now)), (0, None));
    }

    #[test]
    fn an_edit_ends_its_objects_back_off() {
        let mut now = Instant::now();
        let mut queue = queue(vec![job("a", Priority::Edit)]);
        run(&mut queue, &mut now, 100, |_| Outcome::Refused);
        assert!(queue.is_idle());
        queue.replace(vec![Job { generation: Some(2), ..job("a", Priority::Edit) }]);
        assert_eq!(start(&mut queue, now), ["a"]);
    }

    #[test]
    fn an_unavailable_server_pauses_all_writes() {
        let mut now = Instant::now();
        let mut queue = queue([many("a", 50, Priority::Edit), many("b", 50, Priority::Edit)].concat());
        let attempts = run(&mut queue, &mut now, 60, |_| Outcome::ServerUnavailable).len();
        assert!((15..=20).contains(&attempts), "{attempts}");
        assert_eq!(run(&mut queue, &mut now, 6, |_| Outcome::Done).len(), 100);
    }

    #[test]
    fn a_newer_job_follows_the_write_in_flight_and_a_needless_one_is_not_retried() {
        let now = Instant::now();
        let mut queue = queue(many("a", 2, Priority::Edit));
        assert_eq!(start(&mut queue, now), ["a0", "a1"]);
        queue.replace(many("a", 1, Priority::Edit));
        assert_eq!(start(&mut queue, now), [""; 0]);
        queue.finished("a0", Outcome::Done, now);
        queue.finished("a1", Outcome::Refused, now);
        assert_eq!((start(&mut queue, now), queue.len()), (vec!["a0".to_owned()], 1));
    }

    #[test]
    fn a_delay_that_has_just_ended_is_not_lost() {
        let now = Instant::now();
        let due = now + Duration::from_secs(2);
        let mut queue = queue(vec![Job { not_before: Some(due), ..job("a", Priority::Capacity) }]);
        assert_eq!(start(&mut queue, now), [""; 0]);
        assert_eq!(queue.wake_at(due + SPACING), Some(due));
        assert_eq!(start(&mut queue, due + SPACING), ["a"]);
    }

    #[test]
    fn load_is_rate_limited_and_trees_take_turns() {
        let mut now = Instant::now();
        let mut queue = queue([many("a", 100, Priority::Load), many("b", 100, Priority::Load)].concat());
        let tried = run(&mut queue, &mut now, 1, |_| Outcome::Done);
        assert_eq!((tried.len(), &tried[..4]), (50, &["a0", "b0", "a1", "b1"].map(String::from)[..]));
    }
}
