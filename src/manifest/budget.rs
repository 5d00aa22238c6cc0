//! The limit on what YAML's anchors, aliases and merge keys copy.

use std::sync::Arc;

use serde_json::Value;

use super::Source;

/// An input may copy this many values, and one more for each of its bytes, up to [`MAX_VALUES`].
const BASE_VALUES: usize = 1_000_000;
const MAX_VALUES: usize = 8_000_000;
const MAX_TEXT_MIB: usize = 256;

/// What all files of one input have copied. A key counts as a value.
pub struct Budget {
    value_limit: usize,
    values: usize,
    text_bytes: usize,
}

impl Budget {
    pub fn new<'a>(sources: impl IntoIterator<Item = &'a Arc<Source>>) -> Self {
        let input_bytes: usize = sources.into_iter().map(|source| source.text.len()).sum();
        Self { value_limit: (BASE_VALUES + input_bytes).min(MAX_VALUES), values: 0, text_bytes: 0 }
    }

    pub fn count_copy(&mut self, value: &Value) {
        self.values += 1;
        match value {
            Value::String(text) => self.text_bytes += text.len(),
            Value::Array(items) => items.iter().for_each(|item| self.count_copy(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.count_key(key);
                    self.count_copy(field);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    pub fn count_key(&mut self, key: &str) {
        self.values += 1;
        self.text_bytes += key.len();
    }

    /// The error names the limit that was passed.
    pub fn check(&self) -> Result<(), String> {
        let limit = if self.values > self.value_limit {
            format!("{} values", self.value_limit)
        } else if self.text_bytes > MAX_TEXT_MIB << 20 {
            format!("{MAX_TEXT_MIB} MiB of text")
        } else {
            return Ok(());
        };
        Err(format!("anchors, merges and aliases expand past this input's limit of {limit}; write them out"))
    }
}
