//! The figures of a plan, in YARN's units.

use std::collections::BTreeMap;

use serde_json::Value;

use super::apportion;

/// The status that `plan` gives each Queue, by path.
#[track_caller]
pub fn planned(manifests: &str) -> BTreeMap<String, Value> {
    let mut list = apportion(&["plan", "-o", "json", "-f", "-"], manifests).json();
    let statuses = list["items"].as_array_mut().unwrap().iter_mut().map(|item| item["status"].take());
    statuses.filter_map(|status| Some((status["path"].as_str()?.to_owned(), status))).collect()
}

/// One amount of a status in vcores, MiB or whole things. One that is absent is 0.
pub fn in_yarn_units(resources: &Value, name: &str) -> f64 {
    let text = resources[name].as_str().unwrap_or("0");
    let suffixes = [("m", 0.001), ("Mi", 1.0), ("Gi", 1024.0), ("Ti", 1024.0 * 1024.0), ("", 1.0)];
    let parse =
        |(suffix, factor): (&str, f64)| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * factor);
    suffixes.into_iter().find_map(parse).unwrap()
}
