//! What a report says, before it is laid out for a terminal, as Markdown or in a page.

use smol_str::SmolStr;

use crate::api::Reason;

pub enum Block {
    Heading(String),
    Line(Text),
    Table(Table),
}

/// Plain text. Whatever lays it out also escapes it.
#[derive(Clone, Default)]
pub struct Text {
    pub text: SmolStr,
    pub tone: Tone,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Faint,
    Good,
    Warning,
    Bad,
}

pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Text>>,
    /// How many more rows there were.
    pub omitted: usize,
}

pub struct Column {
    /// A title shared with its neighbours, or nothing.
    pub group: &'static str,
    pub title: String,
    pub content: Content,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// What a row is about. These columns come first, and each part of a split table repeats them.
    Name,
    Word,
    Figure,
    /// Sentences, which may be wrapped. At most the last column.
    Prose,
}

impl Tone {
    pub fn of(reason: Reason) -> Self {
        if reason.is_error() { Self::Bad } else { Self::Warning }
    }

    pub fn text(self, text: impl Into<SmolStr>) -> Text {
        Text { text: text.into(), tone: self }
    }

    pub fn line(self, text: impl Into<SmolStr>) -> Block {
        Block::Line(self.text(text))
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Tone::Plain.text(text)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Tone::Plain.text(text)
    }
}

impl Content {
    pub fn column(self, title: &str) -> Column {
        Column { group: "", title: title.to_owned(), content: self }
    }
}

impl Column {
    /// For a layout with one row of titles.
    pub fn full_title(&self) -> String {
        if self.group.is_empty() { self.title.clone() } else { format!("{} {}", self.group, self.title) }
    }
}

impl Block {
    /// A table without the columns in which no row has anything.
    pub fn table(mut columns: Vec<Column>, mut rows: Vec<Vec<Text>>) -> Self {
        for index in (0..columns.len()).rev() {
            if rows.iter().all(|row| row[index].text.is_empty()) {
                columns.remove(index);
                rows.iter_mut().for_each(|row| _ = row.remove(index));
            }
        }
        Self::Table(Table { columns, rows, omitted: 0 })
    }

    /// Of a table, only the first rows.
    pub fn abridged(mut self, most: usize) -> Self {
        if let Self::Table(Table { rows, omitted, .. }) = &mut self {
            *omitted += rows.len().saturating_sub(most);
            rows.truncate(most);
            rows.shrink_to_fit();
        }
        self
    }

    /// A table under its heading, or nothing if it has no rows.
    pub fn section(heading: impl Into<String>, columns: Vec<Column>, rows: Vec<Vec<Text>>) -> Vec<Self> {
        if rows.is_empty() {
            Vec::new()
        } else {
            vec![Self::Heading(heading.into()), Self::table(columns, rows)]
        }
    }
}

/// `1 queue`, `2 queues`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `error: Cycle`, `warning: ScaledDown`.
pub fn verdict(reason: Reason) -> String {
    format!("{}: {reason}", severity(reason))
}

pub fn severity(reason: Reason) -> &'static str {
    if reason.is_error() { "error" } else { "warning" }
}
