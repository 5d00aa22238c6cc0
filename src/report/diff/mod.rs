//! Who gains and who loses between two plans.

mod edits;
mod ledgers;
mod pairs;
mod text;
mod timeline;

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::Serialize;

use super::Remark;
use crate::api::is_default;
use crate::engine::Plan;
use crate::units::Percent;
use edits::Edit;
use ledgers::{Ledger, Ledgers, Shift};
pub use pairs::{Fate, Pair};
use timeline::Period;
pub use timeline::Timeline;

/// Serialized, this is `diff -o json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff<'a> {
    figures: Ledgers<'a>,
    /// The further changes that come when overrides start or end.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    upcoming: Vec<Period>,
    #[serde(skip_serializing_if = "is_default")]
    unchecked_combinations: usize,
    /// Objects that were added, removed, moved or edited, or that left or joined a tree.
    objects: Vec<Edit<'a>>,
    new_findings: Vec<Remark<'a>>,
    resolved_findings: Vec<Remark<'a>>,
    /// Whether some queue has capacity on neither side, so that changes to its amounts are not counted.
    compares_shares: bool,
    #[serde(skip)]
    breach: Option<String>,
    #[serde(skip)]
    pub pairs: Vec<Pair<'a>>,
    /// Paths alone may then be ambiguous.
    #[serde(skip)]
    has_several_trees: bool,
    /// Errors that both sides have. They fail the command as new ones do.
    #[serde(skip)]
    old_errors: Vec<Remark<'a>>,
}

impl<'a> Diff<'a> {
    pub fn new(base: &'a Plan, new: &'a Plan, timeline: Timeline, max_loss: Option<Percent>) -> Self {
        let pairs = pairs::pair(base, new);
        let roots: BTreeSet<&str> = base.trees.iter().chain(&new.trees).map(|tree| tree.name()).collect();
        let mut objects: Vec<_> =
            edits::of_sub_clusters(base, new).chain(pairs.iter().filter_map(edits::of_queue)).collect();
        // What somebody wrote comes before what follows from it.
        objects
            .sort_by_key(|edit| (edit.kind == "Queue", edit.fields.is_empty(), edit.change == Fate::Added));
        let (new_findings, mut old_errors) = split_findings(new, base);
        old_errors.retain(|remark| remark.reason.is_error());
        let figures = Ledgers::new(&pairs, max_loss);
        Self {
            breach: max_loss.and_then(|limit| breach(&figures, &timeline.periods, limit)),
            figures,
            upcoming: timeline.periods,
            unchecked_combinations: timeline.skipped,
            objects,
            new_findings,
            resolved_findings: split_findings(base, new).0,
            old_errors,
            compares_shares: pairs.iter().any(|pair| pair.place().is_some() && !pair.has_capacity()),
            pairs,
            has_several_trees: roots.len() > 1,
        }
    }

    /// What to tell if queues that nobody edited lose more than the limit.
    pub fn breach(&self) -> Option<&str> {
        self.breach.as_deref()
    }
}

fn breach(figures: &Ledgers<'_>, upcoming: &[Period], limit: Percent) -> Option<String> {
    let now = figures.changes().filter(|change| change.over_max_loss);
    let mut queues: HashSet<Cow<'_, str>> = now.map(|change| change.name).collect();
    let later_ledgers =
        || upcoming.iter().flat_map(|period| period.figures.iter().map(|ledger| (period.from, ledger)));
    // Building the present ledgers is costly, so they are searched only if they hold a loss.
    let example = if queues.is_empty() {
        later_ledgers().find_map(|(from, ledger)| Some(format!("{} at {from}", first_loss(ledger)?)))?
    } else {
        figures.iter().find_map(|ledger| first_loss(&ledger))?
    };
    let later = later_ledgers().flat_map(|(_, ledger)| &ledger.queues).filter(|change| change.over_max_loss);
    queues.extend(later.map(|change| change.name.clone()));
    let (who, such_as) = match queues.len() {
        1 => ("1 queue that nobody edited loses".to_owned(), ":"),
        several => (format!("{several} queues that nobody edited lose"), "; for one,"),
    };
    Some(format!("{who} more than the {limit} that --max-loss allows{such_as} {example}"))
}

fn first_loss(ledger: &Ledger<'_>) -> Option<String> {
    let change = ledger.queues.iter().find(|change| change.over_max_loss)?;
    let Shift { before, after } = change.guaranteed;
    Some(format!("{} goes from {before} to {after} ({})", change.path, ledger.title()))
}

/// Those that the other plan lacks, and those that it has too, if perhaps with another figure in the message.
fn split_findings<'a>(plan: &'a Plan, other: &Plan) -> (Vec<Remark<'a>>, Vec<Remark<'a>>) {
    let known: HashSet<_> =
        other.findings().map(|(kind, name, finding)| (kind, name, finding.reason)).collect();
    Remark::all(plan)
        .into_iter()
        .partition(|remark| !known.contains(&(remark.kind, remark.name, remark.reason)))
}
