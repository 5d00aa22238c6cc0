//! A diff for people: the verdict, new errors, the edits, and then their effects.

use std::borrow::Borrow;
use std::fmt;

use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::Value;
use smol_str::{SmolStr, format_smolstr};

use super::edits::{Edit, Field};
use super::ledgers::{Ledger, QueueChange, Shift};
use super::{Diff, Fate, Period};
use crate::report::document::{Block, Content, Text, Tone, count};
use crate::report::{Remark, tree};
use crate::units::Decimal;

const MAX_PERIODS_IN_SUMMARY: usize = 5;
const MAX_FIELDS: usize = 8;
const MAX_VALUE_CHARACTERS: usize = 60;
const SHARES_ONLY: &str = "A tree without capacity is compared by share, so changes to its amounts and sub-clusters \
                           are not counted. Pass --facts or --capacity.";

impl Diff<'_> {
    /// `most_rows` is for each table.
    pub fn blocks(&self, most_rows: usize) -> impl Iterator<Item = Block> {
        self.summary().into_iter().chain(self.details(most_rows))
    }

    pub fn summary(&self) -> Vec<Block> {
        let mut words = verdict(self.figures.changes());
        if !self.upcoming.is_empty() {
            words = format!("Now: {words}");
        }
        if !self.new_findings.is_empty() {
            words += &format!(" New: {}.", Remark::tally(&self.new_findings));
        }
        if let Some(Remark { kind, name, reason, .. }) = self.old_errors.first() {
            let such_as = if self.old_errors.len() == 1 { "" } else { "such as " };
            let (tally, object) = (Remark::tally(&self.old_errors), tree::object(kind, name));
            words += &format!(" Still there: {tally}, {such_as}{reason} at {object}.");
        }
        let caveat = self.compares_shares.then(|| Tone::Warning.line(SHARES_ONLY));
        let breach = self.breach().map(|breach| Tone::Bad.line(format!("{breach}.")));
        let later =
            self.upcoming.iter().take(MAX_PERIODS_IN_SUMMARY).map(|Period { from, cause, figures }| {
                let changes = figures.iter().flat_map(|ledger| &ledger.queues);
                Tone::Plain.line(format!("From {from} ({cause}): {}", verdict(changes)))
            });
        let more = self.upcoming.len().checked_sub(MAX_PERIODS_IN_SUMMARY).filter(|more| *more > 0);
        let more = more
            .map(|more| Tone::Plain.line(format!("Figures change at {} below.", count(more, "more time"))));
        let unchecked = (self.unchecked_combinations > 0).then(|| {
            let combinations = count(self.unchecked_combinations, "combination");
            Tone::Warning.line(format!("Not checked: at least {combinations} of overrides to come."))
        });
        [Tone::Plain.line(words)]
            .into_iter()
            .chain(later)
            .chain(more)
            .chain(unchecked)
            .chain(caveat)
            .chain(breach)
            .collect()
    }

    /// Each table of figures is made when its turn comes, as there can be hundreds of large ones.
    pub fn details(&self, most_rows: usize) -> impl Iterator<Item = Block> {
        let mut blocks = tree::findings("New errors and warnings", &self.new_findings);
        let columns = vec![
            Content::Name.column("Object"),
            Content::Word.column("Change"),
            Content::Prose.column("Details"),
        ];
        blocks.extend(Block::section("Objects", columns, self.objects.iter().map(Edit::row).collect()));
        let figures = self
            .figures
            .iter()
            .flat_map(move |ledger| ledger.blocks(self.has_several_trees, None, most_rows));
        let later = self.upcoming.iter().flat_map(move |period| {
            period
                .figures
                .iter()
                .flat_map(move |ledger| ledger.blocks(self.has_several_trees, Some(period.from), most_rows))
        });
        let rows = self.resolved_findings.iter().map(|remark| {
            vec![tree::object(remark.kind, remark.name).into(), Tone::Good.text(remark.reason.to_string())]
        });
        let columns = vec![Content::Name.column("Object"), Content::Word.column("Reason")];
        let resolved = Block::section("Errors and warnings that go", columns, rows.collect());
        blocks
            .into_iter()
            .chain(figures)
            .chain(later)
            .chain(resolved)
            .map(move |block| block.abridged(most_rows))
    }
}

/// What happens to one queue's guarantees.
#[derive(Default)]
struct Effect {
    loses: bool,
    gains: bool,
    is_edited: bool,
}

fn verdict<'a>(changes: impl Iterator<Item = impl Borrow<QueueChange<'a>>>) -> String {
    let mut effects = HashMap::<_, Effect>::default();
    for change in changes {
        let change = change.borrow();
        let effect = effects.entry(change.name.clone()).or_default();
        effect.loses |= change.guaranteed.gain() < 0;
        effect.gains |= change.guaranteed.gain() > 0;
        effect.is_edited = change.edited;
    }
    let losers = effects.values().filter(|it| it.loses).count();
    let bystanders = effects.values().filter(|it| it.loses && !it.is_edited).count();
    let gainers = effects.values().filter(|it| it.gains).count();
    match (losers, gainers) {
        (0, 0) if effects.is_empty() => "No guarantee or max changes.".to_owned(),
        (0, 0) => "No guarantee changes, but a max does.".to_owned(),
        (0, _) => format!("Guarantees rise for {}, and fall for none.", count(gainers, "queue")),
        _ => format!(
            "Guarantees fall for {} ({bystanders} not edited), and rise for {gainers}.",
            count(losers, "queue")
        ),
    }
}

impl Ledger<'_> {
    pub(super) fn title(&self) -> String {
        format!(
            "{} in partition {}",
            self.resource.as_ref().map_or("share", |name| name.as_str()),
            self.partition
        )
    }

    fn blocks(&self, names_trees: bool, from: Option<Timestamp>, most_rows: usize) -> Vec<Block> {
        let row = |change: &QueueChange<'_>| {
            let Shift { before, after } = change.guaranteed;
            let (sign, tone) =
                if change.guaranteed.gain() < 0 { ("-", Tone::Bad) } else { ("+", Tone::Good) };
            let difference =
                (before != after).then(|| tone.text(format_smolstr!("{sign}{}", before.distance(after))));
            let ratio = (before != after && before.amount > 0)
                .then(|| tone.text(format_smolstr!("{sign}{}", change.guaranteed.ratio())));
            let max = (change.max.gain() != 0)
                .then(|| Tone::Plain.text(format_smolstr!("{} → {}", change.max.before, change.max.after)));
            vec![
                Text::from(if names_trees { &*change.root } else { "" }),
                Text::from(&*change.path),
                before.into(),
                after.into(),
                difference.unwrap_or_default(),
                ratio.unwrap_or_default(),
                max.unwrap_or_default(),
                change.note(),
            ]
        };
        let mut columns = vec![Content::Name.column("Tree"), Content::Name.column("Queue")];
        columns.extend(["Before", "After", "Change", "%", "Max"].map(|title| Content::Figure.column(title)));
        columns.push(Content::Prose.column("Note"));
        let from = from.map(|time| format!(", from {time}")).unwrap_or_default();
        let rows = self.queues.iter().take(most_rows).map(row).collect();
        let mut blocks = Block::section(format!("Guaranteed {}{from}", self.title()), columns, rows);
        if let Some(Block::Table(table)) = blocks.last_mut() {
            table.omitted = self.queues.len().saturating_sub(most_rows);
        }
        blocks
    }
}

impl Shift {
    /// The change as a part of what was there before. Only all of it is 100%.
    fn ratio(self) -> impl fmt::Display {
        fmt::from_fn(move |formatter| match self.gain().abs() as f64 * 100.0 / self.before.amount as f64 {
            ..0.05 => formatter.write_str("<0.1%"),
            99.95..100.0 => formatter.write_str("99.9%"),
            percent => {
                write!(formatter, "{}%", Decimal { digits: (percent * 10.0).round() as u128, places: 1 })
            }
        })
    }
}

impl QueueChange<'_> {
    fn note(&self) -> Text {
        let fate = (self.change != Fate::Kept).then(|| self.change.word());
        let unedited = (!self.edited).then_some("not edited");
        let words = [
            fate.or(self.edited.then_some("edited")),
            unedited,
            self.over_max_loss.then_some("over the limit"),
        ];
        let tone = match self.guaranteed.gain() {
            _ if self.over_max_loss => Tone::Bad,
            ..0 if !self.edited => Tone::Warning,
            _ if !self.edited => Tone::Faint,
            _ => Tone::Plain,
        };
        let separated = words.into_iter().flatten().flat_map(|word| [", ", word]).skip(1);
        tone.text(SmolStr::from_iter(separated))
    }
}

impl Fate {
    pub fn word(self) -> &'static str {
        match self {
            Self::Kept => "edited",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Moved => "moved",
            Self::Detached => "detached",
            Self::Attached => "attached",
        }
    }
}

impl Edit<'_> {
    fn row(&self) -> Vec<Text> {
        let mut details: Vec<String> = match (self.path_before, self.path_after) {
            (Some(before), Some(after)) if before != after => vec![format!("{before} → {after}")],
            (Some(path), None) | (None, Some(path)) => vec![path.to_owned()],
            _ => Vec::new(),
        };
        let field =
            |Field { field, before, after }: &Field| format!("{field}: {} → {}", brief(before), brief(after));
        details.extend(self.fields.iter().take(MAX_FIELDS).map(field));
        if self.fields.len() > MAX_FIELDS {
            details.push(count(self.fields.len() - MAX_FIELDS, "more field"));
        }
        vec![tree::object(self.kind, self.name).into(), self.change.word().into(), details.join("; ").into()]
    }
}

fn brief(value: &Value) -> String {
    let text = match value {
        Value::Null => "unset".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    match (text.char_indices().nth(MAX_VALUE_CHARACTERS), value) {
        (None, _) => text,
        (_, Value::Array(items)) => count(items.len(), "item"),
        (Some((end, _)), _) => format!("{}…", &text[..end]),
    }
}
