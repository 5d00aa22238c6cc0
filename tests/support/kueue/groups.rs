//! A short notation for quota.

use serde_json::{Value, json};

/// `resourceGroups`, from groups apart by `|` and flavors apart by `;`, as in `plain cpu=8+2^1 memory=1Gi`. After
/// `+` comes a borrowing limit, and after `^` a lending limit.
pub fn groups(text: &str) -> Value {
    let cell = |text: &str| {
        let (name, figures) = text.split_once('=').unwrap();
        let mut cell = json!({"name": name});
        let mut figures = figures;
        for (mark, field) in [('^', "lendingLimit"), ('+', "borrowingLimit")] {
            if let Some((before, limit)) = figures.split_once(mark) {
                cell[field] = limit.into();
                figures = before;
            }
        }
        cell["nominalQuota"] = figures.into();
        cell
    };
    let flavor = |text: &str| {
        let mut words = text.split_whitespace();
        json!({"name": words.next(), "resources": Value::from_iter(words.map(cell))})
    };
    let group = |text: &str| {
        let flavors: Vec<Value> = text.split(';').map(flavor).collect();
        let covered = flavors[0]["resources"].as_array().unwrap().iter().map(|cell| cell["name"].clone());
        json!({"coveredResources": Value::from_iter(covered), "flavors": flavors})
    };
    text.split('|').map(group).collect()
}
