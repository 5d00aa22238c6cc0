//! The two CustomResourceDefinitions.

use std::collections::BTreeMap;

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::{Queue, SubCluster, rules};

/// The CRDs of Queue and SubCluster, in that order.
pub fn crds() -> [Value; 2] {
    [
        finish(json!(Queue::crd()), |schema| {
            // A root needs no field at all, so its spec may be left out.
            schema["required"] = json!([]);
            schema["x-kubernetes-validations"] = json!([rules::parent_stays()]);
        }),
        finish(json!(SubCluster::crd()), |_| {}),
    ]
}

/// The schemas of [`crds`] by kind, without their descriptions and status. `make generate` writes the file, as deriving
/// them would take most of the time of a command on a small tree.
#[expect(clippy::expect_used, reason = "it is no input, and a build without it would accept every object")]
pub fn validation_schemas() -> BTreeMap<String, Value> {
    serde_json::from_str(include_str!("validation_schemas.json")).expect("run `make generate`")
}

fn finish(mut crd: Value, adjust: impl FnOnce(&mut Value)) -> Value {
    let schema = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    adjust(schema);
    tidy(schema);
    // Without this, kstatus takes an object that no controller has seen for a finished one.
    schema["properties"]["status"]["default"] = json!({"observedGeneration": -1});
    crd
}

/// Removes what the derive adds and the API should not have: stored defaults, which would hide a template
/// or a parent; nulls; and integer formats that Kubernetes does not define.
fn tidy(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, value| {
        !["default", "nullable"].contains(&keyword.as_str()) && *value != json!([]) && *value != "uint32"
    });
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("description", Value::String(text)) => *text = text.replace('\n', " "),
            ("minimum" | "maximum", value) => *value = json!(value.as_f64().map(|number| number as i64)),
            ("enum", Value::Array(values)) => values.retain(|value| !value.is_null()),
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(tidy),
            ("items" | "additionalProperties", inner) => tidy(inner),
            _ => {}
        }
    }
}
