//! Where YARN divides by a guarantee of 0, it writes a bare `NaN` or `Infinity`, which is not JSON.

use std::io::Read;

/// Reads each of those as 0.
pub struct Finite<R> {
    inner: R,
    place: Place,
}

#[derive(Clone, Copy)]
enum Place {
    Outside,
    InString,
    AfterBackslash,
    InWord,
}

impl<R> Finite<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, place: Place::Outside }
    }
}

impl<R: Read> Read for Finite<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.inner.read(buffer)?;
        for byte in &mut buffer[..length] {
            (self.place, *byte) = match (self.place, *byte) {
                (Place::InString, b'\\') => (Place::AfterBackslash, b'\\'),
                (Place::InString, b'"') => (Place::Outside, b'"'),
                (Place::InString | Place::AfterBackslash, other) | (_, other @ b'"') => {
                    (Place::InString, other)
                }
                (Place::InWord, letter) if letter.is_ascii_alphabetic() => (Place::InWord, b' '),
                (_, b'N' | b'I') => (Place::InWord, b'0'),
                (_, other) => (Place::Outside, other),
            };
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_change_and_text_does_not() {
        let reply = r#"{"a":NaN,"b":[Infinity,false,1E3],"NaN":"\"NaN\\"}"#;
        let value: serde_json::Value = serde_json::from_reader(Finite::new(reply.as_bytes())).unwrap();
        assert_eq!(value, serde_json::json!({"a": 0, "b": [0, false, 1e3], "NaN": "\"NaN\\"}));
    }
}
