//! Picks other programs' objects out of YAML documents, for `import`.

use std::sync::Arc;

use serde_json::Value;

use super::objects::{read_all, sort};
use super::{Places, Problem, Severity, Source};

pub struct ForeignObject {
    pub value: Value,
    /// `None` for one that was read from a cluster.
    origin: Option<(Arc<Source>, Places)>,
}

impl ForeignObject {
    pub fn live(value: Value) -> Self {
        Self { value, origin: None }
    }

    /// An error at a path within the object.
    pub fn error(&self, path: &[&str], message: &str) -> Problem {
        match &self.origin {
            Some((source, places)) => places.error(source, path, message),
            None => Problem::new(Severity::Error, message),
        }
    }
}

/// Reads every source, and reports all mistakes at once.
pub fn read_foreign(
    sources: &[Arc<Source>],
    is_wanted: impl Fn(&Value) -> bool,
) -> Result<Vec<ForeignObject>, Vec<Problem>> {
    let mut objects = Vec::new();
    read_all(sources, |source, document, problems| match sort(&document.value) {
        Err((field, message)) => problems.push(document.places.error(source, &[field], &message)),
        Ok(_) if is_wanted(&document.value) => {
            let origin = Some((Arc::clone(source), document.places));
            objects.push(ForeignObject { value: document.value, origin });
        }
        Ok(_) => {}
    })?;
    Ok(objects)
}
