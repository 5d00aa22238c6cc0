//! Hierarchical DRF as a continuous flow, simulated from one event to the next.
//!
//! A branch's *level* is its largest share over guarantee. Each parent has a *water line*: children at the
//! line rise together, and those above it wait. Between events every share grows in a straight line, so a
//! child is only brought up to date at its own next event, and an event costs one walk from root to leaf.
//!
//! For example, a has a guarantee of 2 CPUs and b one of 6, a wants 20 and b wants 9, and their parent may use 16.
//! Both start at their guarantees, which is level 1, and rise together, so b grows three times as fast. The first
//! event is at level 1.5, where b has its 9 and a has 3. Then a rises alone, until the parent is full: a ends at 7.

use std::ops::Range;

use super::tournament::{Entry, Tournament};

/// Two levels this close, relative to their size, are equal.
const CLOSE: f64 = 1e-9;
/// A share this close to its limit has reached it.
const FULL: f64 = 1e-11;
/// Far more than any input needs. It only guards against a stall from rounding.
const STEPS_PER_BRANCH: usize = 100_000;

pub struct Branch<const N: usize> {
    pub children: Range<usize>,
    pub share: [f64; N],
    guarantee: [f64; N],
    /// Its max; or its guarantee, while it is the one being filled.
    limit: [f64; N],
    /// The level that one unit of each resource adds.
    per_share: [f64; N],
    /// Under `Fair`: the one resource that counts for the level, while it lasts.
    sole_resource: Option<usize>,
    /// A bit for each resource that is used up here or above.
    exhausted: u32,
    /// What a leaf still wants: the rest of its used, then of its pending.
    wants: [[f64; N]; 2],
    water: f64,
    family: Tournament<N>,
    mode: Motion,
    course: Course<N>,
}

/// How a branch takes part in its parent's growth.
#[derive(Clone, Copy)]
enum Motion {
    Blocked,
    Waiting,
    /// Its level has followed the water line since `since`, and gains `slope` for one unit of its course.
    Rising {
        since: f64,
        slope: f64,
    },
    /// Growing does not lift it past the line, so it is the lowest and gets everything.
    Alone,
}

/// A straight stretch of growth: `direction × t`, for `t` up to `span`.
#[derive(Clone, Copy)]
struct Course<const N: usize> {
    direction: [f64; N],
    span: f64,
    end: Event,
}

#[derive(Clone, Copy)]
enum Event {
    /// A leaf's want is met. It is named here, since the leaf may have reached its end before the event is handled.
    Met {
        want: usize,
    },
    /// A parent's child is due.
    Due,
    Limit {
        resource: usize,
    },
    /// Its level turns to another resource, or reaches the water line.
    Turn,
}

impl<const N: usize> Course<N> {
    fn end_by(&mut self, span: f64, end: Event) {
        if span < self.span {
            (self.span, self.end) = (span.max(0.0), end);
        }
    }
}

impl<const N: usize> Branch<N> {
    pub fn new(
        children: Range<usize>,
        guarantee: [f64; N],
        max: [f64; N],
        per_share: [f64; N],
        sole_resource: Option<usize>,
    ) -> Self {
        Self {
            family: Tournament::new(children.len()),
            children,
            share: [0.0; N],
            guarantee,
            limit: max,
            per_share,
            sole_resource,
            exhausted: 0,
            wants: [[0.0; N]; 2],
            water: 0.0,
            mode: Motion::Blocked,
            course: Course { direction: [0.0; N], span: 0.0, end: Event::Due },
        }
    }

    /// A leaf starts with what it uses inside its guarantee, and as much of its pending as fits there.
    pub fn start(&mut self, used: [f64; N], pending: [f64; N]) {
        let kept: [f64; N] = std::array::from_fn(|r| used[r].min(self.guarantee[r]));
        let fitting = (0..N)
            .filter(|&r| pending[r] > 0.0)
            .map(|r| (self.guarantee[r] - kept[r]) / pending[r])
            .fold(1.0, f64::min);
        self.share = std::array::from_fn(|r| kept[r] + fitting * pending[r]);
        self.wants =
            [std::array::from_fn(|r| used[r] - kept[r]), pending.map(|amount| amount * (1.0 - fitting))];
    }

    fn is_exhausted(&self, resource: usize) -> bool {
        self.exhausted & (1 << resource) != 0
    }

    /// The first of a leaf's wants that needs no exhausted resource.
    fn open_want(&self) -> Option<usize> {
        self.wants.iter().position(|want| {
            want.iter().any(|&amount| amount > 0.0) && (0..N).all(|r| want[r] <= 0.0 || !self.is_exhausted(r))
        })
    }

    /// `per_share`, with 0 for each resource that does not count now.
    fn counted(&self) -> [f64; N] {
        let sole = self.sole_resource.filter(|&resource| !self.is_exhausted(resource));
        std::array::from_fn(|r| {
            if self.is_exhausted(r) || sole.is_some_and(|sole| sole != r) { 0.0 } else { self.per_share[r] }
        })
    }
}

pub struct Filling<const N: usize> {
    /// Breadth first.
    branches: Vec<Branch<N>>,
    steps_left: usize,
}

impl<const N: usize> Filling<N> {
    pub fn run(branches: Vec<Branch<N>>) -> Vec<Branch<N>> {
        let mut filling = Self { steps_left: branches.len().saturating_mul(STEPS_PER_BRANCH), branches };
        for top in (0..filling.branches.len()).rev() {
            if top == 0 || !filling.branches[top].children.is_empty() {
                filling.fill(top);
            }
        }
        filling.branches
    }

    fn fill(&mut self, top: usize) {
        let guarantee = self.branches[top].guarantee;
        let max = std::mem::replace(&mut self.branches[top].limit, guarantee);
        self.catch_up(top);
        self.restart(top, 0);
        while self.aim(top) {
            self.step(top);
        }
        self.catch_up(top);
        self.branches[top].limit = max;
    }

    /// Brings a subtree's shares up to date, and stops it.
    fn catch_up(&mut self, id: usize) {
        let (children, water) = (self.branches[id].children.clone(), self.branches[id].water);
        if children.is_empty() {
            return;
        }
        let mut sum = [0.0; N];
        for child in children {
            if let Motion::Rising { since, slope } = self.branches[child].mode {
                self.advance(child, ((water - since) / slope).min(self.branches[child].course.span));
            }
            if !matches!(std::mem::replace(&mut self.branches[child].mode, Motion::Blocked), Motion::Blocked)
            {
                self.catch_up(child);
            }
            sum = std::array::from_fn(|r| sum[r] + self.branches[child].share[r]);
        }
        self.branches[id].share = sum;
    }

    /// Sets a stopped subtree going, without the resources in `exhausted` and those at their limits.
    fn restart(&mut self, id: usize, exhausted: u32) {
        let branch = &mut self.branches[id];
        let full = (0..N).filter(|&r| branch.share[r] >= branch.limit[r] * (1.0 - FULL));
        let exhausted = full.fold(exhausted, |bits, r| bits | 1 << r);
        (branch.exhausted, branch.water) = (exhausted, 0.0);
        for child in branch.children.clone() {
            self.restart(child, exhausted);
            self.enter(id, child);
        }
    }

    /// Sets the branch's next course. False if nothing below it can grow.
    fn aim(&mut self, id: usize) -> bool {
        let Some((direction, span)) = self.heading(id).filter(|_| self.steps_left > 0) else { return false };
        let branch = &mut self.branches[id];
        let end = branch.open_want().map_or(Event::Due, |want| Event::Met { want });
        branch.course = Course { direction, span, end };
        for resource in (0..N).filter(|&r| direction[r] > 0.0) {
            let room = branch.limit[resource] - branch.share[resource];
            branch.course.end_by(room / direction[resource], Event::Limit { resource });
        }
        true
    }

    fn heading(&mut self, id: usize) -> Option<([f64; N], f64)> {
        if self.branches[id].children.is_empty() {
            return self.branches[id].open_want().map(|want| (self.branches[id].wants[want], 1.0));
        }
        loop {
            let (&Entry { rate, due, child }, water) =
                (self.branches[id].family.top(), self.branches[id].water);
            if due == f64::INFINITY {
                return None;
            }
            if let Motion::Alone = self.branches[child].mode {
                return Some((self.branches[child].course.direction, self.branches[child].course.span));
            }
            if due > water && rate.iter().any(|&rate| rate > 0.0) {
                return Some((rate, due - water));
            }
            self.attend(id);
        }
    }

    /// Works out how a child that is up to date takes part from here on.
    fn enter(&mut self, parent: usize, id: usize) {
        let (mode, entry) = if self.aim(id) {
            self.join(id, self.branches[parent].water)
        } else {
            self.catch_up(id);
            (Motion::Blocked, Entry::NONE)
        };
        self.branches[id].mode = mode;
        let parent = &mut self.branches[parent];
        parent.family.set(id - parent.children.start, entry);
    }

    fn join(&mut self, child: usize, water: f64) -> (Motion, Entry<N>) {
        let branch = &mut self.branches[child];
        let counted = branch.counted();
        let levels: [f64; N] = std::array::from_fn(|r| branch.share[r] * counted[r]);
        let slopes: [f64; N] = std::array::from_fn(|r| branch.course.direction[r] * counted[r]);
        let level = levels.into_iter().fold(0.0, f64::max);
        if level > water * (1.0 + CLOSE) {
            return (Motion::Waiting, Entry { due: level, child, ..Entry::NONE });
        }
        let slope =
            (0..N).filter(|&r| levels[r] >= level * (1.0 - CLOSE)).map(|r| slopes[r]).fold(0.0, f64::max);
        for r in (0..N).filter(|&r| slopes[r] > slope) {
            branch.course.end_by((level - levels[r]) / (slopes[r] - slope), Event::Turn);
        }
        let is_behind = level < water * (1.0 - CLOSE);
        if is_behind {
            branch.course.end_by((water - level) / slope, Event::Turn);
        }
        let rise = slope * branch.course.span;
        if is_behind || rise <= water * CLOSE {
            return (Motion::Alone, Entry { due: f64::NEG_INFINITY, child, ..Entry::NONE });
        }
        let rate = branch.course.direction.map(|growth| growth / slope);
        (Motion::Rising { since: water, slope }, Entry { rate, due: water + rise, child })
    }

    /// Moves a branch `t` along its course.
    fn advance(&mut self, id: usize, t: f64) {
        let branch = &mut self.branches[id];
        branch.share = std::array::from_fn(|r| branch.share[r] + branch.course.direction[r] * t);
        branch.course.span -= t;
        let Entry { due, child, .. } = *branch.family.top();
        match branch.open_want() {
            Some(want) => {
                branch.wants[want] =
                    std::array::from_fn(|r| (branch.wants[want][r] - branch.course.direction[r] * t).max(0.0))
            }
            None if due == f64::NEG_INFINITY => self.advance(child, t),
            None => branch.water += t,
        }
    }

    /// Moves a branch to the end of its course, and handles the event there.
    fn step(&mut self, id: usize) {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.advance(id, self.branches[id].course.span.max(0.0));
        match self.branches[id].course.end {
            Event::Met { want } => self.branches[id].wants[want] = [0.0; N],
            Event::Due => self.attend(id),
            Event::Limit { resource } => {
                self.catch_up(id);
                self.restart(id, self.branches[id].exhausted | 1 << resource);
            }
            Event::Turn => {}
        }
    }

    /// Handles the child that is due next.
    fn attend(&mut self, parent: usize) {
        let Entry { due, child, .. } = *self.branches[parent].family.top();
        let Some(mode) = self.branches.get(child).map(|child| child.mode) else { return };
        self.branches[parent].water = self.branches[parent].water.max(due);
        if !matches!(mode, Motion::Waiting) {
            self.step(child);
        }
        self.enter(parent, child);
    }
}
