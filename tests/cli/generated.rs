//! Files that come from the Rust types. `make generate` rewrites them.

use serde_json::{Value, json};

use crate::support::{apportion, repository};

fn assert_current(path: &str, expected: &str) {
    if std::env::var_os("APPORTION_REGENERATE").is_some() {
        std::fs::create_dir_all(repository(path).parent().unwrap()).unwrap();
        std::fs::write(repository(path), expected).unwrap();
    }
    let stored = std::fs::read_to_string(repository(path)).unwrap_or_default();
    assert!(stored == expected, "{path} has drifted from the Rust types: run `make generate`");
}

fn crds() -> Vec<(String, Value)> {
    printed_by(&["crds"])
}

fn printed_by(arguments: &[&str]) -> Vec<(String, Value)> {
    let printed = apportion(arguments, "").ok();
    let parse = |text: &str| (format!("---\n{text}"), serde_saphyr::from_str(text).unwrap());
    printed.split("---\n").skip(1).map(parse).collect()
}

fn schema(crd: &Value) -> Value {
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].clone()
}

/// Visits a schema and every schema inside it, each with its path.
fn visit(schema: &mut Value, path: &str, action: &mut impl FnMut(&mut Value, &str)) {
    for (name, field) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        visit(field, &format!("{path}.{name}"), action);
    }
    for keyword in ["items", "additionalProperties"] {
        if let Some(inner) = schema.get_mut(keyword) {
            visit(inner, &format!("{path}[]"), action);
        }
    }
    action(schema, path);
}

#[test]
fn the_crd_files_match_the_types() {
    for (folder, version) in [
        ("crds", "1.34"),
        ("charts/apportion/files/crds", "v1.35.0"),
        ("charts/apportion/files/crds-before-1.34", "v1.31.4-eks-2d5f260"),
    ] {
        for (text, crd) in printed_by(&["crds", "--kubernetes-version", version]) {
            assert_current(&format!("{folder}/{}.yaml", crd["metadata"]["name"].as_str().unwrap()), &text);
        }
    }
}

#[test]
fn the_schemas_that_the_program_validates_with_match_the_crds() {
    let mut by_kind = json!({});
    for (_, crd) in crds() {
        let mut schema = schema(&crd);
        schema["properties"].as_object_mut().unwrap().remove("status");
        visit(&mut schema, "", &mut |schema, _| _ = schema.as_object_mut().unwrap().remove("description"));
        by_kind[crd["spec"]["names"]["kind"].as_str().unwrap()] = schema;
    }
    assert_current("src/api/validation_schemas.json", &format!("{by_kind}\n"));
}

/// Flux drops them from a Git source.
#[test]
fn the_chart_and_the_manifests_have_no_symbolic_link() {
    let folders = ["charts", "crds", "examples", "gitops", "schemas"].map(repository);
    for entry in folders.into_iter().flat_map(walkdir::WalkDir::new) {
        assert!(!entry.as_ref().unwrap().path_is_symlink(), "{entry:?}");
    }
}

/// The names are those that kubeconform's `{{.ResourceKind}}_{{.ResourceAPIVersion}}.json` expects.
#[test]
fn the_json_schemas_match_the_crds() {
    for (_, crd) in crds() {
        let mut schema = schema(&crd);
        visit(&mut schema, "", &mut |schema, _| {
            let keywords = schema.as_object_mut().unwrap();
            if keywords.contains_key("x-kubernetes-int-or-string") {
                // Editors know no CEL, but these rules are a pattern and a word on integers.
                let rule = keywords
                    .get("x-kubernetes-validations")
                    .and_then(|rules| rules[0]["rule"].as_str())
                    .unwrap_or_default()
                    .to_owned();
                keywords.insert(
                    "type".into(),
                    if rule.contains("? false") { json!("string") } else { json!(["integer", "string"]) },
                );
                keywords.insert("minimum".into(), 0.into());
                keywords
                    .extend(rule.split('\'').nth(1).map(|pattern| ("pattern".to_owned(), pattern.into())));
            }
            if keywords.contains_key("properties") {
                keywords.insert("additionalProperties".into(), false.into());
            }
            keywords.retain(|keyword, _| !keyword.starts_with("x-kubernetes-"));
        });
        let kind = crd["spec"]["names"]["kind"].as_str().unwrap();
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["properties"]["apiVersion"] = json!({"const": "apportion.dev/v1alpha1"});
        schema["properties"]["kind"] = json!({"const": kind});
        schema["properties"]["metadata"] = json!({"type": "object", "required": ["name"]});
        assert_current(&format!("schemas/{}_v1alpha1.json", kind.to_lowercase()), &format!("{schema:#}\n"));
    }
}

#[test]
fn every_field_is_described_and_no_spec_field_has_a_stored_default() {
    for (_, crd) in crds() {
        visit(&mut schema(&crd), "", &mut |schema, path| {
            assert!(path.ends_with("[]") || schema["description"].is_string(), "{path} has no description");
            assert!(path == ".status" || schema.get("default").is_none(), "{path} has a default");
        });
    }
}
