//! Rules for names.

use super::{Rule, keys_match, text_matches};
use crate::api::DEFAULT_PARTITION;

pub const OBJECT_NAME: &str = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
pub const QUALIFIED_NAME: &str =
    r"^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$";
pub const LABEL_VALUE: &str = r"^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$";
pub const SOURCE_NAME: &str = r"^[^\x00-\x1f\x7f-\x9f]+$";
pub const PERIOD: &str = r"^([0-9]{1,6}(ms|s|m|h|d))+$";

/// Characters in a queue name. It holds the longest of `autoCreate.names` with every dot spelled out.
pub const MAX_QUEUE_NAME: usize = 512;

pub(super) fn all() -> Vec<Rule> {
    vec![object_name(), queue_name(), label_keys(), partition_names(), no_default_partition()]
}

pub fn object_name() -> Rule {
    text_matches(
        OBJECT_NAME,
        "must be an object's name (metadata.name): lower-case letters, digits, '-' and '.'",
    )
}

pub fn queue_name() -> Rule {
    Rule::new(
        r"self.matches(r'^[^.\x00-\x1f\x7f-\x9f]+$')",
        "must be one part of a path: not empty, and without dots or control characters",
        |value| value.as_str().is_some_and(is_queue_name),
    )
}

pub fn is_queue_name(name: &str) -> bool {
    (1..=MAX_QUEUE_NAME).contains(&name.chars().count())
        && !name.contains(|c: char| c == '.' || c.is_control())
}

pub fn label_keys() -> Rule {
    keys_match(QUALIFIED_NAME, "a key must be a label key, such as team or example.com/team")
}

pub fn partition_names() -> Rule {
    keys_match(
        "^[A-Za-z0-9][-A-Za-z0-9_.]{0,62}$",
        "a partition's name has up to 63 letters, digits, '-', '_' and '.', and starts with a letter or digit",
    )
}

pub fn no_default_partition() -> Rule {
    Rule::new(
        "!('default' in self)",
        "the default partition is set by the fields at the top level, so move these out of partitions.default",
        |map| map.get(DEFAULT_PARTITION).is_none(),
    )
}
