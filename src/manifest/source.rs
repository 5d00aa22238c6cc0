//! Input files, places in them, and what is wrong there.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, bail};
use foldhash::HashSet;

const MAX_FILE_BYTES: u64 = 1 << 30;
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    /// Reads a file, or standard input for `-`. It is UTF-8, or what its byte order mark says.
    pub fn open(path: &Path) -> anyhow::Result<Arc<Self>> {
        if path == Path::new("-") {
            return Self::decode("<stdin>".to_owned(), std::io::stdin().lock());
        }
        let file = std::fs::File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
            bail!("{} is larger than the limit of 1 GiB", path.display());
        }
        Self::decode(path.display().to_string(), file)
    }

    /// Like [`Source::open`], and for a folder all YAML and JSON files below it that are not hidden.
    pub fn open_all(path: &Path) -> anyhow::Result<Vec<Arc<Self>>> {
        if !path.is_dir() {
            return Ok(vec![Self::open(path)?]);
        }
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let is_read = |entry: &walkdir::DirEntry| {
            let extension = entry.path().extension().unwrap_or_default();
            entry.file_type().is_dir() || EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        };
        // Links can lead to one place by any number of ways.
        let mut linked = HashSet::default();
        let mut is_new = |entry: &walkdir::DirEntry| {
            !entry.path_is_symlink()
                || entry.path().canonicalize().map_or(true, |target| linked.insert(target))
        };
        let mut sources = Vec::new();
        for entry in walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| is_shown(entry) && is_read(entry) && is_new(entry))
        {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
            if entry.file_type().is_file() {
                sources.push(Self::open(entry.path())?);
            }
        }
        Ok(sources)
    }

    fn decode(name: String, reader: impl Read) -> anyhow::Result<Arc<Self>> {
        let mut bytes = Vec::new();
        reader
            .take(MAX_FILE_BYTES + 1)
            .read_to_end(&mut bytes)
            .with_context(|| format!("cannot read {name}"))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            bail!("{name} is larger than the limit of 1 GiB");
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if let Some(offset) =
            text.find(['\0', char::REPLACEMENT_CHARACTER]).filter(|_| is_malformed || text.contains('\0'))
        {
            bail!(
                "{name}:{}: this is not UTF-8 text; save the file as UTF-8",
                text[..offset].matches('\n').count() + 1
            );
        }
        Ok(Self::new(name, text))
    }

    /// The number, from 1, and the bytes of the line that holds `offset`.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(index, _)| index + 1)).collect()
        });
        let number = starts.partition_point(|&start| start <= offset);
        let end = starts.get(number).map_or(self.text.len(), |next| next - 1);
        (number, starts[number - 1]..end)
    }

    /// The end of a message about `span`, if it has a special space outside a comment.
    pub fn space_hint(&self, span: Range<usize>) -> String {
        let mut start = span.start;
        for line in self.text.get(span).unwrap_or_default().split_inclusive('\n') {
            if let Some(space) = line.chars().take_while(|c| *c != '#').find(|c| is_special_space(*c)) {
                return format!(
                    "; line {} has a no-break or other special space (U+{:04X}), which does not count as a space: \
                     retype it",
                    self.line_at(start).0,
                    u32::from(space)
                );
            }
            start += line.len();
        }
        String::new()
    }
}

/// It looks like a space, or like nothing, and YAML, JSON and XML take it for part of a word.
pub(super) fn is_special_space(c: char) -> bool {
    !c.is_ascii() && c.is_whitespace() || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

#[derive(Debug, Clone)]
pub struct Location {
    pub source: Arc<Source>,
    /// Bytes of the source's text.
    pub span: Range<usize>,
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.source.name, self.source.line_at(self.span.start).0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// Something to tell the author of a file.
#[derive(Debug, Clone)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    pub location: Option<Location>,
}

impl Problem {
    /// One that has no place in a file.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), location: None }
    }

    pub fn error(source: &Arc<Source>, span: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            location: Some(Location { source: Arc::clone(source), span }),
        }
    }
}
