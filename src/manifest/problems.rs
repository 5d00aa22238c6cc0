//! A report of bounded size, however many mistakes the input has.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Problem, Severity};

/// Of each severity, so that warnings never crowd out an error.
const MAX_PROBLEMS: usize = 1000;
const MAX_MESSAGE_BYTES: usize = 1000;

/// Keeps the first problems, and counts them all.
#[derive(Default)]
pub struct Problems {
    kept: Vec<Problem>,
    /// How many of `kept` are in their final order.
    sorted: usize,
    counts: BTreeMap<Severity, usize>,
}

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.push_with(problem.severity, || problem);
    }

    /// For a problem that is costly to word or to locate.
    pub(super) fn push_with(&mut self, severity: Severity, make: impl FnOnce() -> Problem) {
        let count = self.counts.entry(severity).or_default();
        *count += 1;
        if *count <= MAX_PROBLEMS {
            let problem = make();
            self.kept.push(Problem { message: shortened(&problem.message).into_owned(), ..problem });
        }
    }

    pub fn has_error(&self) -> bool {
        self.counts.contains_key(&Severity::Error)
    }

    /// Puts those that came since the last call in the order of their file.
    pub fn sort_latest(&mut self) {
        self.kept[self.sorted..].sort_by_key(|problem| problem.location.as_ref().map(|it| it.span.start));
        self.sorted = self.kept.len();
    }

    /// The gravest first. Each severity ends with how many were left out.
    pub fn into_report(self) -> Vec<Problem> {
        let mut report = self.kept;
        for (severity, count) in self.counts.into_iter().filter(|(_, count)| *count > MAX_PROBLEMS) {
            let noun = match severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Note => "note",
            };
            let more = count - MAX_PROBLEMS;
            let verb = if more == 1 { " is" } else { "s are" };
            let message = format!("{more} more {noun}{verb} not shown, past the limit of {MAX_PROBLEMS}");
            report.push(Problem::new(severity, message));
        }
        report.sort_by_key(|problem| problem.severity);
        report
    }
}

/// Without its middle, if it is too long for a message.
pub fn shortened(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_MESSAGE_BYTES {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_MESSAGE_BYTES / 2)..];
    format!("{head}…{tail}").into()
}
