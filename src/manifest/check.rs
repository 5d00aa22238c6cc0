//! Checks a value against a CRD's schema, as the API server does with strict field validation.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde_json::{Map, Value, json};
use smol_str::{SmolStr, ToSmolStr};

use crate::api::rules::{self, Rule};
use crate::api::{API_VERSION, closest_spelling, validation_schemas};

/// What is wrong at a path of keys and indexes.
pub struct Mistake {
    /// The mistakes below a long key share its text.
    pub path: Vec<SmolStr>,
    pub message: String,
}

type Matcher = Box<dyn Fn(&str) -> bool + Send + Sync>;

static CHECKER: LazyLock<Checker> = LazyLock::new(Checker::new);

/// Also drops null fields, as the server does.
pub fn check(kind: &str, object: &mut Value) -> Vec<Mistake> {
    CHECKER.schemas.get(kind).map_or_else(Vec::new, |schema| CHECKER.walk(schema, object))
}

struct Checker {
    /// By kind.
    schemas: HashMap<String, Value>,
    /// By their CEL text.
    rules: HashMap<String, Rule>,
    patterns: HashMap<String, Matcher>,
}

/// What the server asks of every object, beyond its CRD.
fn with_metadata(mut schema: Value) -> Value {
    let text = json!({"type": "string"});
    let label = json!({"type": "string", "maxLength": 63, "pattern": rules::LABEL_VALUE});
    let map = |values: &Value| json!({"type": "object", "additionalProperties": values, "x-kubernetes-validations": [rules::label_keys()]});
    let mut fields = json!({
        "name": {"type": "string", "maxLength": 253, "x-kubernetes-validations": [rules::object_name()]},
        "labels": map(&label),
        "annotations": map(&text),
    });
    let unchecked = "namespace generateName uid resourceVersion generation creationTimestamp deletionTimestamp \
                     deletionGracePeriodSeconds ownerReferences finalizers managedFields selfLink";
    unchecked.split(' ').for_each(|name| fields[name] = json!({}));
    schema["properties"]["metadata"] = json!({"type": "object", "required": ["name"], "properties": fields});
    schema["properties"]["apiVersion"] = json!({"type": "string", "enum": [API_VERSION]});
    schema["properties"]["kind"] = text;
    schema["properties"]["status"] = json!({});
    let required = schema["required"].as_array().into_iter().flatten().cloned();
    schema["required"] = required.chain(["apiVersion".into(), "metadata".into()]).collect();
    schema
}

fn collect_patterns(schema: &Value, patterns: &mut HashMap<String, Matcher>) {
    if let Some(pattern) = schema["pattern"].as_str() {
        patterns.entry(pattern.to_owned()).or_insert_with(|| Box::new(rules::matcher(pattern)));
    }
    rules::entries(schema).for_each(|(_, inner)| collect_patterns(inner, patterns));
}

impl Checker {
    fn new() -> Self {
        let schemas = validation_schemas().into_iter().map(|(kind, schema)| (kind, with_metadata(schema)));
        let schemas: HashMap<String, Value> = schemas.collect();
        let mut patterns = HashMap::default();
        schemas.values().for_each(|schema| collect_patterns(schema, &mut patterns));
        Self {
            schemas,
            rules: rules::all().into_iter().map(|rule| (rule.cel.clone(), rule)).collect(),
            patterns,
        }
    }

    fn walk(&self, schema: &Value, value: &mut Value) -> Vec<Mistake> {
        let here = |message: String| vec![Mistake { path: Vec::new(), message }];
        if let Some(message) = wrong_type(schema, value) {
            return here(message);
        }
        let mut mistakes = match value {
            Value::Object(fields) if schema.get("type").is_some() => self.walk_map(schema, fields),
            Value::Array(items) if schema.get("type").is_some() => self.walk_list(schema, items),
            _ => Vec::new(),
        };
        if let Some(message) = out_of_bounds(schema, value).or_else(|| self.misspelled(schema, value)) {
            mistakes.extend(here(message));
            return mistakes;
        }
        for declared in schema["x-kubernetes-validations"].as_array().into_iter().flatten() {
            let rule = declared["rule"].as_str().and_then(|cel| self.rules.get(cel));
            if let Some(rule) = rule.filter(|rule| !(rule.holds)(value)) {
                // Two rules can share their CEL and differ in their words, so those come from the schema.
                let message = declared["message"].as_str().unwrap_or_default();
                mistakes.extend(
                    culprits(schema, rule, value).map(|path| Mistake { path, message: message.to_owned() }),
                );
            }
        }
        mistakes
    }

    fn walk_map(&self, schema: &Value, fields: &mut Map<String, Value>) -> Vec<Mistake> {
        let mut mistakes = Vec::new();
        let (known, values) = (&schema["properties"], schema.get("additionalProperties"));
        fields.retain(|name, value| !value.is_null() || known.get(name).is_none());
        for (name, value) in fields.iter_mut() {
            let found = match known.get(name).or(values) {
                Some(schema) => self.walk(schema, value),
                None if schema["x-kubernetes-preserve-unknown-fields"] == true => Vec::new(),
                None => vec![Mistake { path: Vec::new(), message: unknown_field(name, known) }],
            };
            mistakes.extend(under(name, found));
        }
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let missing = required.filter(|name| !fields.contains_key(*name));
        mistakes.extend(
            missing.map(|name| Mistake { path: vec![name.into()], message: "is required".to_owned() }),
        );
        mistakes
    }

    fn walk_list(&self, schema: &Value, items: &mut [Value]) -> Vec<Mistake> {
        let key = schema["x-kubernetes-list-map-keys"][0].as_str();
        let mut seen = std::collections::BTreeSet::new();
        let mut mistakes = Vec::new();
        for (index, item) in items.iter_mut().enumerate() {
            let mut found = self.walk(&schema["items"], item);
            if let Some(name) =
                key.and_then(|key| item.get(key)).filter(|name| !seen.insert(name.to_string()))
            {
                found.push(Mistake {
                    path: Vec::new(),
                    message: format!("lists {name} a second time; remove one"),
                });
            }
            mistakes.extend(under(index, found));
        }
        mistakes
    }

    fn misspelled(&self, schema: &Value, value: &Value) -> Option<String> {
        let text = value.as_str()?;
        if let Some(allowed) = schema["enum"].as_array().filter(|allowed| !allowed.contains(value)) {
            let allowed: Vec<&str> = allowed.iter().filter_map(Value::as_str).collect();
            let hint = closest_spelling(text, allowed.iter().copied())
                .map(|meant| format!("; did you mean {meant}?"));
            return Some(format!("must be one of {}{}", allowed.join(", "), hint.unwrap_or_default()));
        }
        let pattern = schema["pattern"].as_str()?;
        (!self.patterns.get(pattern).is_some_and(|matches| matches(text))).then(|| {
            rules::pattern_message(pattern).map_or_else(|| format!("must match {pattern}"), str::to_owned)
        })
    }
}

fn under(key: impl ToSmolStr, mut mistakes: Vec<Mistake>) -> Vec<Mistake> {
    if !mistakes.is_empty() {
        let key = key.to_smolstr();
        mistakes.iter_mut().for_each(|mistake| mistake.path.insert(0, key.clone()));
    }
    mistakes
}

/// A rule on a map is blamed on each entry that breaks it alone.
fn culprits(schema: &Value, rule: &Rule, value: &Value) -> impl Iterator<Item = Vec<SmolStr>> {
    let entries = rules::entries(value).filter(|_| schema.get("additionalProperties").is_some());
    let guilty: Vec<_> = entries
        .filter(|(key, entry)| !(rule.holds)(&json!({*key: entry})))
        .map(|(key, _)| vec![key.into()])
        .collect();
    guilty.is_empty().then(Vec::new).into_iter().chain(guilty)
}

fn unknown_field(name: &str, known: &Value) -> String {
    let names = || rules::entries(known).map(|(name, _)| name.as_str());
    if let Some(meant) = closest_spelling(name, names()) {
        return format!("is not a field; did you mean {meant}?");
    }
    match rules::entries(known)
        .find(|(other, schema)| *other != "status" && schema["properties"].get(name).is_some())
    {
        Some((parent, _)) => format!("is not a field here; indent it under {parent}"),
        None if names().next().is_none() => "is not a field; write {} here".to_owned(),
        None => format!("is not a field; the fields here are {}", names().collect::<Vec<_>>().join(", ")),
    }
}

fn wrong_type(schema: &Value, value: &Value) -> Option<String> {
    let (fits, expected) = match schema["type"].as_str() {
        Some("object") => (value.is_object(), "a map"),
        Some("array") => (value.is_array(), "a list"),
        Some("string") => (value.is_string(), "text"),
        Some("integer") => (value.is_i64(), "a whole number"),
        Some("number") => (value.is_number(), "a number"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        _ if schema.get("x-kubernetes-int-or-string").is_some() => {
            (value.is_string() || value.is_i64(), "text or a whole number")
        }
        _ => (true, ""),
    };
    let own_rule =
        schema["x-kubernetes-validations"][0]["message"].as_str().filter(|_| schema.get("type").is_none());
    (!fits).then(|| match (value, own_rule) {
        (Value::Null, _) => {
            "has no value, and kubectl would drop it silently; give it one, or remove it".to_owned()
        }
        (Value::Number(_), Some(rule)) if rule.starts_with("must be a percentage") => rule.to_owned(),
        (Value::Number(number), _) if expected.starts_with("text") => {
            format!("must be {expected}; put {number} in quotes")
        }
        (Value::Bool(_), _) if expected == "text" => {
            "must be text, and YAML reads this word as true or false; put it in quotes".to_owned()
        }
        (Value::String(text), _)
            if !expected.starts_with("a list") && serde_json::from_str::<Value>(text).is_ok() =>
        {
            format!("must be {expected}; remove the quotes")
        }
        (_, Some(rule)) => rule.to_owned(),
        _ => format!("must be {expected}"),
    })
}

fn out_of_bounds(schema: &Value, value: &Value) -> Option<String> {
    let (size, least, most, unit) = match value {
        Value::Number(number) => (number.as_f64()?, "minimum", "maximum", ""),
        Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength", " character(s) long"),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " item(s) long"),
        Value::Object(fields) => (fields.len() as f64, "minProperties", "maxProperties", " entries long"),
        Value::Null | Value::Bool(_) => return None,
    };
    match (schema[least].as_f64(), schema[most].as_f64()) {
        (Some(least), _) if size < least => Some(format!("must be at least {least}{unit}")),
        (_, Some(most)) if size > most => Some(format!("must be at most {most}{unit}")),
        _ => None,
    }
}
