//! The CRDs for Kubernetes before 1.34, and the checks that they leave to the controller.
//!
//! Those API servers take an int-or-string to be as long as a whole request, and so refuse every CEL rule that reads one
//! for its cost.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::rules::{self, Rule, entries};
use super::{crds, validation_schemas};

const SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema";
const VALIDATIONS: &str = "x-kubernetes-validations";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

/// The first minor version of Kubernetes that takes the rules in full.
pub const FULL_RULES_SINCE: u32 = 34;

pub fn crds_for_older_servers() -> [Value; 2] {
    crds().map(|mut crd| {
        crd.pointer_mut(SCHEMA).into_iter().for_each(relax);
        crd
    })
}

fn reads_int_or_string(rule: &Value) -> bool {
    rule["rule"].as_str().is_some_and(|cel| cel.contains("type(self"))
}

/// A share becomes a string with the same rule, an amount gets a pattern, and a map loses its rules on amounts.
fn relax(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    if let Some(Value::Array(declared)) = keywords.remove(VALIDATIONS) {
        let (costly, mut kept): (Vec<_>, Vec<_>) = declared.into_iter().partition(reads_int_or_string);
        for rule in costly {
            let cel = rule["rule"].as_str().unwrap_or_default();
            if let Some(of_string) = cel.strip_prefix(rules::REFUSE_INTEGERS) {
                keywords.remove(INT_OR_STRING);
                keywords.insert("type".to_owned(), "string".into());
                kept.push(json!({"rule": of_string, "message": rule["message"]}));
            } else if let Some(pattern) = rules::pattern_in_place_of(cel) {
                keywords.insert("pattern".to_owned(), pattern.into());
                keywords.insert("minimum".to_owned(), 0.into());
            }
        }
        keywords.extend((!kept.is_empty()).then(|| (VALIDATIONS.to_owned(), kept.into())));
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(relax),
            ("items" | "additionalProperties", inner) => relax(inner),
            _ => {}
        }
    }
}

/// The part of a schema that leads to the rules which older servers lack.
struct Checks {
    rules: Vec<Rule>,
    fields: Vec<(String, Checks)>,
    /// For each item of a list, or each value of a map.
    each: Option<Box<Checks>>,
}

impl Checks {
    fn of(schema: &Value) -> Option<Self> {
        let declared = schema[VALIDATIONS].as_array().filter(|_| schema["type"] == "object");
        let costly = declared.into_iter().flatten().filter(|rule| reads_int_or_string(rule));
        let twin =
            |declared: &Value| rules::on_amounts().into_iter().find(|rule| declared["rule"] == rule.cel);
        let rules = Vec::from_iter(costly.filter_map(twin));
        let fields =
            entries(&schema["properties"]).filter_map(|(name, it)| Some((name.clone(), Self::of(it)?)));
        let fields = Vec::from_iter(fields);
        let each =
            schema.get("items").or(schema.get("additionalProperties")).and_then(Self::of).map(Box::new);
        (!rules.is_empty() || !fields.is_empty() || each.is_some()).then_some(Self { rules, fields, each })
    }

    /// The path below `value`, and the rule's message.
    fn first_broken(&self, value: &Value) -> Option<String> {
        let below = |name: &str, checks: &Self, inner: &Value| {
            Some(format!(".{name}{}", checks.first_broken(inner)?))
        };
        let in_field = || self.fields.iter().find_map(|(name, checks)| below(name, checks, value.get(name)?));
        let in_each = || {
            let each = self.each.as_deref()?;
            let mut items = value.as_array().into_iter().flatten().enumerate();
            let in_item = items.find_map(|(index, it)| Some(format!("[{index}]{}", each.first_broken(it)?)));
            in_item.or_else(|| entries(value).find_map(|(name, it)| below(name, each, it)))
        };
        let broken = self.rules.iter().find(|rule| !(rule.holds)(value));
        broken.map(|rule| format!(": {}", rule.message)).or_else(in_field).or_else(in_each)
    }
}

/// What a newer API server would have said in refusing this spec.
pub(super) fn refusal(kind: &str, spec: &Value) -> Option<String> {
    static BY_KIND: LazyLock<BTreeMap<String, Checks>> = LazyLock::new(|| {
        let of_spec =
            |(kind, schema): (String, Value)| Some((kind, Checks::of(&schema["properties"]["spec"])?));
        validation_schemas().into_iter().filter_map(of_spec).collect()
    });
    BY_KIND.get(kind)?.first_broken(spec).map(|broken| format!("spec{broken}"))
}
