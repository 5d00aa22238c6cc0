//! Writes that Kueue or an admission policy refused. Their objects are skipped, so that the rest of the tree goes on.

use std::collections::BTreeMap;

use super::{Flavor, Kind, QuotaObject, State};
use crate::api::EnforcementState;
use crate::formats::kubernetes::{Live, ObjectChange, Owned, Write};
use crate::formats::{Blocker, digest};

pub type ObjectId = (Kind, String);
pub type Refusals = BTreeMap<ObjectId, Refusal>;

/// It stands until the object or what is wanted of it changes, or a dry run of the write passes.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub attempt: Attempt,
    pub write: Write<Kind>,
    pub words: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Attempt {
    /// A digest of the object, or `None` for one that is yet to be created.
    revision: Option<u64>,
    /// A digest of what its queue asks for, before the budget has cut that. The budget depends on what is skipped, so
    /// it cannot decide that.
    goal: Option<u64>,
    /// Whether the write did nothing but suspend or resume preemption.
    is_preemption_only: bool,
}

pub trait Refusable: Owned<Kind = Kind> {
    fn digest(&self) -> u64 {
        digest(self)
    }
}

impl Refusable for Flavor {}

impl Refusable for QuotaObject {
    fn digest(&self) -> u64 {
        if self.is_suspended() { digest(&self.resumed()) } else { digest(self) }
    }
}

fn revision<T: Refusable>(live: &Live<T>) -> u64 {
    digest(&(&live.uid, live.fields.digest()))
}

pub fn id<T: Refusable>(change: &ObjectChange<T>) -> Option<ObjectId> {
    Some((change.desired.as_ref().or(change.current_fields())?.kind(), change.key.clone()))
}

impl Attempt {
    pub fn new<T: Refusable>(change: &ObjectChange<T>) -> Self {
        let goal = Some(digest(&change.desired.as_ref().map(Refusable::digest)));
        Self { revision: change.current.as_deref().map(revision), goal, is_preemption_only: false }
    }

    /// A refusal that stands for the same object goes on standing beside this one. `None` if this was refused before.
    pub fn preemption_only(state: &State, live: &Live<QuotaObject>) -> Option<Self> {
        let revision = Some(revision(live));
        let earlier =
            state.refusals.get(&(live.fields.kind, live.key.clone())).map(|refusal| refusal.attempt);
        match earlier.filter(|earlier| earlier.revision == revision) {
            Some(earlier) if earlier.is_preemption_only => None,
            earlier => {
                Some(Self { revision, goal: earlier.and_then(|it| it.goal), is_preemption_only: true })
            }
        }
    }
}

pub fn standing<T: Refusable>(state: &State, change: &ObjectChange<T>) -> Option<Blocker> {
    if state.refusals.is_empty() {
        return None;
    }
    let id = id(change)?;
    let refusal = state.refusals.get(&id)?;
    let attempt = Attempt::new(change);
    let (kind, name) = id;
    let fate = if change.current.is_some() { "stays as it is" } else { "is not created" };
    (refusal.attempt.revision == attempt.revision && refusal.attempt.goal == attempt.goal).then(|| Blocker {
        state: EnforcementState::Refused,
        message: format!(
            "{kind} {name} {fate}, as the write was refused: {}.",
            refusal.words.trim_end_matches('.')
        ),
        stops_everything: false,
    })
}
