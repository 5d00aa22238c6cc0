//! YAML files to objects and back, with file and line.
//!
//! Files are read as kubectl reads them, and checked against the CRDs' own schemas, so that what passes here
//! is what the API server accepts.

mod check;
mod facts;
mod objects;
mod source;
mod yaml;

pub use facts::{apply_facts, read_facts};
pub use objects::{Manifests, read};
pub use source::{Location, Problem, Severity, Source};
pub use yaml::{Places, read as read_documents};

use serde::Serialize;

/// One YAML document, with its leading `---`.
pub fn to_document(object: &impl Serialize) -> Result<String, serde_saphyr::SerializeError> {
    let mut options = serde_saphyr::SerializerOptions::default();
    options.prefer_block_scalars = false;
    Ok(format!("---\n{}", serde_saphyr::to_string_with_options(object, options)?))
}
