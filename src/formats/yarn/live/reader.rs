//! Reads a reply as it streams in, within a bounded memory.
//!
//! Where YARN divides by a guarantee of 0, it writes a bare `NaN` or `Infinity`, which is not JSON. Those read as 0.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use serde::{Deserialize, Deserializer};
use smol_str::SmolStr;

/// The parser holds a whole string or number at once, and a byte for each open bracket.
const MAX_TOKEN_MIB: usize = 16;
const MAX_NESTING: usize = 1024;
/// About twice what is kept of 100,000 queues.
const MAX_KEPT_MIB: usize = 128;

thread_local! {
    /// The bytes kept of the reply that this thread parses. Derived parsers have no other way to share a count.
    static KEPT: Cell<usize> = const { Cell::new(0) };
}

pub type Body = BufReader<Reader>;

/// It must be parsed on the calling thread.
pub fn body(reply: impl Read + 'static) -> Body {
    KEPT.set(0);
    BufReader::new(Reader { inner: Box::new(reply), place: Place::Outside, token: 0, nesting: 0 })
}

/// Counts bytes that stay in memory.
pub(super) fn keep<E: serde::de::Error>(bytes: usize) -> Result<(), E> {
    KEPT.set(KEPT.get().saturating_add(bytes));
    if KEPT.get() > MAX_KEPT_MIB << 20 {
        return Err(E::custom(format!("it takes more than the limit of {MAX_KEPT_MIB} MiB of memory")));
    }
    Ok(())
}

/// A string that is kept.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text(pub SmolStr);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = SmolStr::deserialize(deserializer)?;
        keep(if text.is_heap_allocated() { text.len() } else { 0 })?;
        Ok(Self(text))
    }
}

pub struct Reader {
    inner: Box<dyn Read>,
    place: Place,
    /// Bytes since the last comma outside a string.
    token: usize,
    nesting: usize,
}

#[derive(Clone, Copy)]
enum Place {
    Outside,
    InString,
    AfterBackslash,
    InWord,
}

impl Reader {
    /// Returns the byte to pass on.
    fn follow(&mut self, byte: u8) -> u8 {
        self.token += 1;
        match (self.place, byte) {
            (Place::InString, b'\\') => self.place = Place::AfterBackslash,
            (Place::InString, b'"') => self.place = Place::Outside,
            (Place::InString | Place::AfterBackslash, _) | (_, b'"') => self.place = Place::InString,
            (Place::InWord, _) if byte.is_ascii_alphabetic() => return b' ',
            (_, b'N' | b'I') => {
                self.place = Place::InWord;
                return b'0';
            }
            _ => {
                self.place = Place::Outside;
                match byte {
                    b',' => self.token = 0,
                    b'[' | b'{' => self.nesting += 1,
                    b']' | b'}' => self.nesting = self.nesting.saturating_sub(1),
                    _ => {}
                }
            }
        }
        byte
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.token > MAX_TOKEN_MIB << 20 {
            return Err(io::Error::other(format!("a value is over the limit of {MAX_TOKEN_MIB} MiB")));
        }
        if self.nesting > MAX_NESTING {
            return Err(io::Error::other(format!("it is nested past the limit of {MAX_NESTING} brackets")));
        }
        let length = self.inner.read(buffer)?;
        for byte in &mut buffer[..length] {
            *byte = self.follow(*byte);
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::super::Scheduler;
    use super::super::replies::{Applications, Properties, json};
    use super::*;

    #[test]
    fn numbers_change_and_text_does_not() {
        let reply = r#"{"a":NaN,"b":[Infinity,false,1E3],"NaN":"\"NaN\\"}"#;
        let value: serde_json::Value = json(body(reply.as_bytes())).unwrap();
        assert_eq!(value, serde_json::json!({"a": 0, "b": [0, false, 1e3], "NaN": "\"NaN\\"}));
    }

    #[test]
    fn a_reply_that_never_ends_is_refused_whatever_it_repeats() {
        type Parse = fn(Body) -> anyhow::Result<()>;
        let scheduler: Parse = |body| Scheduler::parse(body).map(drop);
        let properties: Parse = |body| json::<Properties>(body).map(drop);
        let applications: Parse = |body| json::<Applications>(body).map(drop);
        let long = "x".repeat(500);
        for (parse, start, repeated, limit) in [
            (scheduler, r#"{"queueName": ""#, "x".to_owned(), "16 MiB"),
            (scheduler, r#"{"other": "#, "[0,".to_owned(), "1024 brackets"),
            (scheduler, r#"{"queues": ["#, format!(r#"{{"queueName": "{long}"}},"#), "128 MiB"),
            (scheduler, r#"{"resources": {"resourceUsagesByPartition": ["#, "{},".to_owned(), "128 MiB"),
            (properties, r#"{"property": ["#, r#"{"name": ""},"#.to_owned(), "128 MiB"),
            (properties, r#"{"property": ["#, format!(r#"{{"name": "a", "value": "{long}"}},"#), "128 MiB"),
            (
                applications,
                r#"{"apps": {"app": ["#,
                format!(r#"{{"queue": "a", "user": "{long}"}},"#),
                "128 MiB",
            ),
        ] {
            let reply =
                start.to_owned() + &repeated.repeat(if limit == "16 MiB" { 17 << 20 } else { 40_000 });
            let body = body(io::Cursor::new(reply));
            // The last MiB of the budget shows as much as all of it.
            KEPT.set((MAX_KEPT_MIB - 1) << 20);
            let message = parse(body).unwrap_err().to_string();
            assert!(message.contains(limit), "{start}: {message}");
        }
    }
}
