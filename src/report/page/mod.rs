//! One self-contained page. Errors and a diff's tables are HTML; its script draws the rest from JSON.

mod data;

use std::io::{Result, Write};

use askama::Template;

use super::diff::Diff;
use super::document::{Block, Content, Tone};
use super::scope::Scope;
use super::{Remark, printable};
use crate::engine::Plan;

/// So many errors and warnings are in plain sight, and the rest one click away.
const OPEN_REMARKS: usize = 4;
/// More rows than this in one list or table would only slow the page down.
const MAX_ROWS: usize = 500;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'static str,
    summary: Vec<Block>,
    remarks: Vec<Remark<'a>>,
    details: Vec<Block>,
    /// JSON without a `<`, so that no text in it can end its script element.
    data: String,
}

pub fn plan(scope: Scope<'_>, out: &mut impl Write) -> Result<()> {
    Page::new("Queues", scope, None)?.write_into(out)
}

pub fn diff(new: &Plan, diff: &Diff<'_>, out: &mut impl Write) -> Result<()> {
    let page = Page::new("Changes to queues", Scope::whole(new), Some(diff))?;
    let details = diff.details().map(|block| block.abridged(MAX_ROWS)).collect();
    Page { summary: diff.summary(), details, ..page }.write_into(out)
}

impl<'a> Page<'a> {
    fn new(title: &'static str, scope: Scope<'a>, diff: Option<&Diff<'_>>) -> Result<Self> {
        let data = serde_json::to_string(&data::trees(scope, diff))?.replace('<', "\\u003c");
        Ok(Self { title, summary: Vec::new(), remarks: Remark::all(scope.plan), details: Vec::new(), data })
    }

    fn open_remarks(&self) -> &[Remark<'a>] {
        &self.remarks[..self.remarks.len().min(OPEN_REMARKS)]
    }

    fn folded_remarks(&self) -> &[Remark<'a>] {
        self.remarks.get(OPEN_REMARKS..self.remarks.len().min(MAX_ROWS)).unwrap_or_default()
    }
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Faint => "faint",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "error",
        }
    }
}

impl Content {
    fn class(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Word => "word",
            Self::Figure => "figure",
            Self::Prose => "prose",
        }
    }
}
