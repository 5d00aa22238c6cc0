//! What the condition `Enforced` says, and whether changes may be made.

use super::{Difference, Target};
use crate::api::{Mode, PAUSED_KEY};
use crate::status::EnforcementState::{self, Held, InSync, Observing, Progressing, Refused};

pub struct Verdict {
    pub state: EnforcementState,
    pub message: String,
    pub may_write: bool,
}

impl Verdict {
    /// `refusal` is what the scheduler said to these very changes.
    pub fn new(target: &Target<'_>, is_stale: bool, difference: &Difference, refusal: Option<&str>) -> Self {
        let stop = |state, message| Self { state, message, may_write: false };
        let go = |state, message| Self { state, message, may_write: true };
        let (object, count) = (target.object(), difference.changes.len());
        let mut verdict = match (&difference.blocker, refusal, target.tree.held.values().next()) {
            (blocker, ..) if object.spec.mode != Some(Mode::Enforce) => {
                let outlook = match blocker {
                    Some(blocker) if count == 0 => blocker.message.clone(),
                    Some(blocker) => format!("Enforce would make {count} change(s). {}", blocker.message),
                    None => format!("Enforce would make {count} change(s)."),
                };
                stop(Observing, format!("The mode is Observe. {outlook}"))
            }
            _ if object.is_paused() => stop(Held, format!("It is paused. Remove {PAUSED_KEY} to go on.")),
            _ if is_stale => stop(Held, "A watch on the controller's own cluster is failing.".to_owned()),
            (Some(blocker), ..) if blocker.stops_everything => stop(blocker.state, blocker.message.clone()),
            (_, Some(refusal), _) => go(Refused, refusal.to_owned()),
            (Some(blocker), ..) => go(blocker.state, blocker.message.clone()),
            (_, _, Some(cause)) => go(Held, format!("A family is held as it stands, because {cause}.")),
            _ if count > 0 => go(Progressing, format!("{count} change(s) are on their way.")),
            _ if !difference.waiting.is_empty() => {
                go(Progressing, format!("Waiting: {}.", abridge(&difference.waiting)))
            }
            _ => go(InSync, "The scheduler matches the tree.".to_owned()),
        };
        if !difference.unenforced.is_empty() {
            let unenforced = abridge(&difference.unenforced);
            verdict.message =
                format!("{}. Not enforced here: {unenforced}.", verdict.message.trim_end_matches('.'));
        }
        verdict
    }
}

/// The first few of a list, for a message.
pub fn abridge(items: &[String]) -> String {
    const SHOWN: usize = 3;
    let shown = items[..items.len().min(SHOWN)].join("; ");
    if items.len() > SHOWN { format!("{shown}; and {} more", items.len() - SHOWN) } else { shown }
}
