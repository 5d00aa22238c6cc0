//! A plan, a diff or an explanation as a table, JSON, Markdown or a page.

pub mod document;
mod figures;
pub mod list;
pub mod markdown;
pub mod problems;
pub mod route;
pub mod scope;
pub mod terminal;
pub mod tree;

use std::borrow::Cow;

/// Users' text for a terminal: control characters, and those that reverse the text, become escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
