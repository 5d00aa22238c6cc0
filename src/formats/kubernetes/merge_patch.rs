//! JSON merge patches (RFC 7386).

use serde_json::{Map, Value};

/// What turns one value into another.
pub fn between(from: &Value, to: Value) -> Value {
    let (Value::Object(from), Value::Object(fields)) = (from, &to) else { return to };
    let removed = from.keys().filter(|key| !fields.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = fields.iter().filter(|(key, value)| from.get(*key) != Some(value));
    let changed = changed
        .map(|(key, value)| (key.clone(), between(from.get(key).unwrap_or(&Value::Null), value.clone())));
    Value::Object(removed.chain(changed).collect::<Map<_, _>>())
}

/// Each value of a patch that is not a map, with its keys from the top.
pub fn leaves(patch: &Map<String, Value>) -> Vec<(Vec<&str>, &Value)> {
    let mut found = Vec::new();
    for (key, value) in patch {
        let below = value.as_object().filter(|inner| !inner.is_empty()).map(leaves);
        for (mut keys, leaf) in below.unwrap_or_else(|| vec![(Vec::new(), value)]) {
            keys.insert(0, key.as_str());
            found.push((keys, leaf));
        }
    }
    found
}
