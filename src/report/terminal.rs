//! Lays a report out for a terminal or a pipe.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{Result, Write};
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::document::{Block, Column, Content, Table, Tone};
use super::printable;

const GAP: usize = 2;
/// Prose is not wrapped to less than this, which holds the longest reason.
const MIN_PROSE: usize = 20;
/// A narrower window is taken to be this wide.
const MIN_WINDOW: usize = 40;
const USUAL_LINE_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colours {
    On,
    Off,
}

/// Without a window, as in a pipe, nothing is wrapped, split or cut.
pub fn write(
    blocks: impl IntoIterator<Item = Block>,
    window: Option<usize>,
    colours: Colours,
    out: &mut impl Write,
) -> Result<()> {
    let window = window.map_or(usize::MAX, |window| window.max(MIN_WINDOW));
    for (index, block) in blocks.into_iter().enumerate() {
        match block {
            Block::Heading(text) => {
                if index > 0 {
                    writeln!(out)?;
                }
                paragraph(&text, colours.heading(), window, out)?;
            }
            Block::Line(line) => paragraph(&line.text, colours.style(line.tone), window, out)?,
            Block::Table(table) => Layout::new(table, window, colours).write(out)?,
        }
    }
    Ok(())
}

impl Colours {
    fn heading(self) -> Style {
        if self == Self::On { Style::new().bold() } else { Style::new() }
    }

    fn style(self, tone: Tone) -> Style {
        match tone {
            _ if self == Self::Off => Style::new(),
            Tone::Plain => Style::new(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Warning => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default(),
        }
    }
}

fn paragraph(text: &str, style: Style, window: usize, out: &mut impl Write) -> Result<()> {
    wrap(&printable(text), window).into_iter().try_for_each(|line| writeln!(out, "{style}{line}{style:#}"))
}

/// Breaks at spaces, and inside a word only if it is longer than a line.
fn wrap(mut text: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    while let Some((end, next)) = first_beyond(text.char_indices(), width) {
        let end = text[..end + next.len_utf8()].rfind(' ').filter(|&space| space > 0).unwrap_or(end.max(1));
        let (line, rest) = text.split_at(text.ceil_char_boundary(end));
        lines.push(line);
        text = rest.trim_start();
    }
    lines.extend((!text.is_empty()).then_some(text));
    lines
}

/// The first character that does not fit.
fn first_beyond(mut characters: impl Iterator<Item = (usize, char)>, width: usize) -> Option<(usize, char)> {
    let mut used = 0;
    characters.find(|(_, character)| {
        used += character.width().unwrap_or(0);
        used > width
    })
}

/// Keeps the end, which is what tells one path from another.
fn cut(text: &str, width: usize) -> Cow<'_, str> {
    if width_of(text) <= width {
        return text.into();
    }
    match first_beyond(text.char_indices().rev(), width.saturating_sub(1)) {
        Some((index, last)) => format!("…{}", &text[index + last.len_utf8()..]).into(),
        None => text.into(),
    }
}

/// Of [`printable`] text. Most of a table's millions of cells are ASCII, which needs no look-up.
fn width_of(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

fn append(line: &mut String, padding: usize, text: &str, style: Style) {
    line.extend(std::iter::repeat_n(' ', padding));
    if style.is_plain() {
        line.push_str(text);
    } else {
        _ = write!(line, "{style}{text}{style:#}");
    }
}

/// A table that is wider than the window is split into parts, one below the other.
struct Layout {
    table: Table,
    widths: Vec<usize>,
    /// How many columns of names lead it.
    names: usize,
    window: usize,
    colours: Colours,
}

impl Layout {
    fn new(mut table: Table, window: usize, colours: Colours) -> Self {
        for column in &mut table.columns {
            // Resources keep their own spelling.
            let title = printable(&column.title);
            column.title = if column.group.is_empty() { title.to_uppercase() } else { title.into_owned() };
        }
        let mut widths: Vec<usize> = table.columns.iter().map(|column| column.title.width()).collect();
        for row in &mut table.rows {
            for (cell, width) in row.iter_mut().zip(&mut widths) {
                if let Cow::Owned(escaped) = printable(&cell.text) {
                    cell.text = escaped.into();
                }
                *width = width_of(&cell.text).max(*width);
            }
        }
        let names = table.columns.iter().take_while(|column| column.content == Content::Name).count();
        let mut layout = Self { table, widths, names, window, colours };
        layout.widen_for_groups();
        layout.narrow_to_window();
        layout
    }

    /// Runs of columns that share a group, and the other columns one by one.
    fn groups(&self, columns: Range<usize>) -> Vec<Range<usize>> {
        let together = |a: &Column, b: &Column| !a.group.is_empty() && a.group == b.group;
        let mut start = columns.start;
        let runs = self.table.columns[columns].chunk_by(together).map(|run| {
            start += run.len();
            start - run.len()..start
        });
        runs.collect()
    }

    /// The least that these columns take, each with the gap after it.
    fn need(&self, columns: Range<usize>) -> usize {
        let least = |index: usize| match self.table.columns[index].content {
            Content::Prose => self.widths[index].min(MIN_PROSE.max(self.window / 3)),
            _ => self.widths[index],
        };
        columns.map(|index| least(index) + GAP).sum()
    }

    fn widen_for_groups(&mut self) {
        for group in self.groups(0..self.widths.len()) {
            let title = self.table.columns[group.start].group.len();
            self.widths[group.start] += (title + GAP).saturating_sub(self.need(group.clone()));
        }
    }

    fn narrow_to_window(&mut self) {
        let spare = self.window.saturating_sub(self.need(self.names..self.widths.len()));
        while self.need(0..self.names) > spare.max(self.window / 2) {
            let Some(widest) = self.widths[..self.names].iter_mut().max() else { break };
            *widest -= 1;
        }
        let room = self.window - self.need(0..self.names);
        self.widths[self.names..].iter_mut().for_each(|width| *width = room.min(*width));
    }

    fn parts(&self) -> Vec<Range<usize>> {
        let room = (self.window - self.need(0..self.names)).saturating_add(GAP);
        let mut parts = Vec::new();
        let mut part = self.names..self.names;
        for group in self.groups(self.names..self.widths.len()) {
            for index in group.clone() {
                let end = if index == group.start { group.end } else { index + 1 };
                if !part.is_empty() && self.need(part.start..end) > room {
                    parts.push(part);
                    part = index..index;
                }
                part.end = index + 1;
            }
        }
        parts.push(part);
        parts
    }

    fn write(&self, out: &mut impl Write) -> Result<()> {
        for (number, part) in self.parts().into_iter().enumerate() {
            if number > 0 {
                writeln!(out)?;
            }
            self.write_groups(part.clone(), out)?;
            self.write_row(
                &part,
                |index| (&self.table.columns[index].title, self.colours.style(Tone::Faint)),
                out,
            )?;
            for row in &self.table.rows {
                if number == 0 || row[part.clone()].iter().any(|cell| !cell.text.is_empty()) {
                    self.write_row(
                        &part,
                        |index| (&row[index].text, self.colours.style(row[index].tone)),
                        out,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn write_groups(&self, part: Range<usize>, out: &mut impl Write) -> Result<()> {
        let mut line = " ".repeat(self.need(0..self.names));
        for group in self.groups(part) {
            let (title, width) = (self.table.columns[group.start].group, self.need(group) - GAP);
            let rule = if title.is_empty() { " " } else { "─" };
            let title =
                if title.len() < width { format!("{} ", title.to_uppercase()) } else { title.to_uppercase() };
            line += &format!("{title}{}{:GAP$}", rule.repeat(width.saturating_sub(title.len())), "");
        }
        let faint = self.colours.style(Tone::Faint);
        if line.trim().is_empty() { Ok(()) } else { writeln!(out, "{faint}{}{faint:#}", line.trim_end()) }
    }

    fn write_row<'a>(
        &self,
        part: &Range<usize>,
        cell: impl Fn(usize) -> (&'a str, Style),
        out: &mut impl Write,
    ) -> Result<()> {
        // Padding is written only before text, so that no line ends in spaces.
        let mut lines = String::with_capacity(USUAL_LINE_BYTES);
        let mut cursor = 0;
        let mut start = 0;
        for index in (0..self.names).chain(part.clone()) {
            let (text, style) = cell(index);
            let width = self.widths[index];
            let content = self.table.columns[index].content;
            if content == Content::Prose {
                for (number, line) in wrap(text, self.window - start).into_iter().enumerate() {
                    if number > 0 {
                        lines.push('\n');
                    }
                    append(&mut lines, if number == 0 { start - cursor } else { start }, line, style);
                }
            } else if !text.is_empty() {
                let text = cut(text, width);
                let used = width_of(&text);
                let at = start + if content == Content::Figure { width.saturating_sub(used) } else { 0 };
                append(&mut lines, at.saturating_sub(cursor), &text, style);
                cursor = at + used;
            }
            start = cursor.max(start + width) + GAP;
        }
        lines.push('\n');
        out.write_all(lines.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn render(rows: &[[&str; 4]], window: Option<usize>) -> String {
        let grouped = |title: &str| Column { group: "Guaranteed", ..Content::Figure.column(title) };
        let columns = vec![
            Content::Name.column("Queue"),
            grouped("cpu"),
            grouped("memory"),
            Content::Prose.column("Notes"),
        ];
        let rows = rows.iter().map(|row| row.map(Into::into).into()).collect();
        let mut out = anstream::StripStream::new(Vec::new());
        write([Block::table(columns, rows)], window, Colours::On, &mut out).unwrap();
        String::from_utf8(out.into_inner()).unwrap()
    }

    #[test]
    fn aligns_wide_characters_and_escapes_control_characters() {
        let text = render(&[["研究", "1", "2Gi", ""], ["a\x1b", "100", "16Gi", "hm"]], None);
        let expected = [
            "         GUARANTEED ",
            "QUEUE    cpu  memory  NOTES",
            "研究       1     2Gi",
            "a\\u{1b}  100    16Gi  hm",
        ];
        assert_eq!(text.lines().map(str::trim_end).collect::<Vec<_>>(), expected.map(str::trim_end));
    }

    #[test]
    fn a_narrow_window_splits_the_table_and_loses_no_figure() {
        let rows = [
            ["root.a-rather-long-name.etl", "1", "2Gi", "warning: NoRoomForTemplate"],
            ["b", "3", "4Gi", ""],
        ];
        let expected = [
            "                    GUARANTEED",
            "QUEUE               cpu  memory",
            "…her-long-name.etl    1     2Gi",
            "b                     3     4Gi",
            "",
            "QUEUE               NOTES",
            "…her-long-name.etl  warning:",
            "                    NoRoomForTemplate",
        ];
        assert_eq!(render(&rows, Some(40)).lines().collect::<Vec<_>>(), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_line_is_wider_than_the_window(cells in prop::array::uniform4("[a 研é\n]{0,90}"), window in 40..130usize) {
            let text = render(&[cells.each_ref().map(String::as_str)], Some(window));
            prop_assert!(text.lines().all(|line| line.width() <= window), "{text}");
        }
    }
}
