//! Picks apportion's objects, and namespaces, out of YAML documents.

use std::sync::Arc;

use foldhash::HashMap;
use kube::core::ObjectMeta;
use serde::Deserialize;
use serde_json::Value;
use smol_str::SmolStr;

use super::budget::Budget;
use super::check::check;
use super::source::is_special_space;
use super::yaml::{self, Document, Language, Places};
use super::{Location, Problem, Problems, Severity, Source, shortened};
use crate::api::{GROUP, Kind, Queue, Reason, SubCluster, closest_spelling, rules};
use crate::engine::{Namespace, Snapshot};

const KINDS: [&str; 2] = ["Queue", "SubCluster"];

/// Objects, and where each was written.
#[derive(Default)]
pub struct Manifests {
    pub snapshot: Snapshot,
    origins: HashMap<(&'static str, String), Origin>,
}

struct Origin {
    source: Arc<Source>,
    places: Places,
    /// Its position in the snapshot's list of that kind.
    index: usize,
}

/// Reads every source, and reports all mistakes at once.
pub fn read(sources: &[Arc<Source>]) -> Result<Manifests, Vec<Problem>> {
    let mut manifests = Manifests::default();
    read_all(sources, |source, document, problems| manifests.add(source, document, problems))?;
    Ok(manifests)
}

/// Passes on the objects of all sources, within one budget. The error has every mistake.
pub(super) fn read_all(
    sources: &[Arc<Source>],
    mut take: impl FnMut(&Arc<Source>, Document, &mut Problems),
) -> Result<(), Vec<Problem>> {
    let mut problems = Problems::default();
    let mut budget = Budget::new(sources);
    for source in sources {
        each_object(source, &mut budget, &mut problems, |document, problems| {
            take(source, document, problems)
        });
        problems.sort_latest();
        if budget.check().is_err() {
            break;
        }
    }
    if problems.has_error() { Err(problems.into_report()) } else { Ok(()) }
}

/// Passes on each document, and for a `List` each item. Returns whether there was any document.
pub(super) fn each_object(
    source: &Arc<Source>,
    budget: &mut Budget,
    problems: &mut Problems,
    mut take: impl FnMut(Document, &mut Problems),
) -> bool {
    let mut has_document = false;
    yaml::read(source, Language::Yaml, budget, problems, |document, problems| {
        has_document = true;
        let mut stack = vec![document];
        while let Some(Document { mut value, mut places }) = stack.pop() {
            let is_list = value["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
            // The API server leaves these out of the items of a ResourceQuotaList and the like.
            let item_kind =
                value["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).filter(|it| !it.is_empty());
            let implied =
                item_kind.map(|kind| [("kind", kind.into()), ("apiVersion", value["apiVersion"].clone())]);
            match value.get_mut("items").filter(|_| is_list).and_then(Value::as_array_mut) {
                Some(items) => {
                    let bare = items
                        .iter_mut()
                        .filter_map(Value::as_object_mut)
                        .filter(|it| !it.contains_key("kind"));
                    for item in bare {
                        item.extend(
                            implied
                                .iter()
                                .flatten()
                                .map(|(key, value)| ((*key).to_owned(), Value::clone(value))),
                        );
                    }
                    let items_place = places.inner.iter_mut().find(|(key, _)| key == "items");
                    let item_places =
                        items_place.map(|(_, place)| std::mem::take(&mut place.inner)).unwrap_or_default();
                    let mut item_places = item_places.into_iter().map(|(_, place)| place);
                    let items = items
                        .drain(..)
                        .map(|value| Document { value, places: item_places.next().unwrap_or_default() });
                    stack.extend(items.collect::<Vec<_>>().into_iter().rev());
                }
                None => take(Document { value, places }, problems),
            }
        }
    });
    has_document
}

/// What a document is.
pub(super) enum Sort {
    Ours(&'static str),
    Namespace,
    Foreign,
}

/// A slip in `kind` or `apiVersion` must not pass for somebody else's object. An error names the field.
pub(super) fn sort(object: &Value) -> Result<Sort, (&str, String)> {
    if let Some(key) = type_field_with_special_space(object) {
        return Err((key, "cannot tell what this object is".to_owned()));
    }
    let (kind, version) = (object["kind"].as_str(), object["apiVersion"].as_str());
    let group = version.and_then(|version| version.split('/').next());
    let is_our_group =
        group.is_some_and(|group| group == GROUP || closest_spelling(group, [GROUP]).is_some());
    let has_no_group = version.is_none_or(|version| !version.contains('/'));
    match (kind, KINDS.into_iter().find(|ours| kind == Some(ours))) {
        (_, Some(ours)) if is_our_group || has_no_group => Ok(Sort::Ours(ours)),
        (Some("Namespace"), _) if version == Some("v1") => Ok(Sort::Namespace),
        (Some(kind), _) if is_our_group => {
            let hint = closest_spelling(kind, KINDS).map(|meant| format!("; did you mean {meant}?"));
            Err(("kind", format!("kind must be Queue or SubCluster{}", hint.unwrap_or_default())))
        }
        (None, _) if is_our_group || object.get("metadata").is_some() || object.get("spec").is_some() => {
            Err(("apiVersion", "this object has no kind; add one, such as kind: Queue".to_owned()))
        }
        _ if object.is_object() || object.is_array() => Ok(Sort::Foreign),
        _ => Err(("", "this is not a Kubernetes object, which is a map with apiVersion and kind".to_owned())),
    }
}

/// The key of `apiVersion` or `kind`, if a special space is stuck to it or to its value.
fn type_field_with_special_space(object: &Value) -> Option<&str> {
    rules::entries(object).find_map(|(key, value)| {
        let word = key.split(|c| c == ':' || is_special_space(c)).find(|word| !word.is_empty())?;
        let text = value.as_str().unwrap_or_default();
        let is_stuck = key.contains(is_special_space) || text.trim_matches(is_special_space) != text;
        (is_stuck && matches!(word, "apiVersion" | "kind")).then_some(key.as_str())
    })
}

pub(super) fn namespace(object: &Value) -> Result<Option<Namespace>, String> {
    let metadata = ObjectMeta::deserialize(&object["metadata"])
        .map_err(|error| format!("Namespace: {error}; put label values in quotes"))?;
    if metadata.name.is_none() {
        return Err("Namespace: metadata.name is required".to_owned());
    }
    Ok(Namespace::from_metadata(metadata))
}

impl Manifests {
    fn add(&mut self, source: &Arc<Source>, mut document: Document, problems: &mut Problems) {
        let places = std::mem::take(&mut document.places);
        let error_at = |path: &[&str], message: String| places.error(source, path, &message);
        let kind = match sort(&document.value) {
            Ok(Sort::Ours(kind)) => kind,
            Ok(Sort::Foreign) => return,
            Ok(Sort::Namespace) => match namespace(&document.value) {
                Ok(namespace) => return self.snapshot.namespaces.extend(namespace.map(Arc::new)),
                Err(message) => return problems.push(error_at(&["metadata"], message)),
            },
            Err((field, message)) => return problems.push(error_at(&[field], message)),
        };
        let name = document.value["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        let mistakes = check(kind, &mut document.value);
        for mistake in &mistakes {
            problems.push_with(Severity::Error, || {
                let path: Vec<&str> = mistake.path.iter().map(SmolStr::as_str).collect();
                let joint = if mistake.message.starts_with("must ") || mistake.message.starts_with("is ") {
                    ""
                } else {
                    ":"
                };
                let name = shortened(&name);
                error_at(&path, format!("{kind} {name:?}: {}{joint} {}", field_path(&path), mistake.message))
            });
        }
        if !mistakes.is_empty() {
            return;
        }
        let earlier = self.origins.get(&(kind, name.clone()));
        let added = match kind {
            "Queue" => add::<Queue>(&mut self.snapshot.queues, &document.value, earlier),
            _ => add::<SubCluster>(&mut self.snapshot.sub_clusters, &document.value, earlier),
        };
        match added {
            Ok(index) => {
                _ = self.origins.entry((kind, name)).or_insert(Origin {
                    source: Arc::clone(source),
                    places,
                    index,
                })
            }
            Err(message) => {
                problems.push(error_at(&["metadata", "name"], format!("{kind} {name:?}: {message}")))
            }
        }
    }

    /// A field below a Queue's spec, such as `resources.nvidia.com/gpu.capacity`, or as much of it as is written.
    pub fn locate_field(&self, queue: &str, mut field: &str) -> Option<Location> {
        let Origin { source, places, .. } = self.origins.get(&("Queue", queue.to_owned()))?;
        let mut place = places.find(&["spec"]);
        while let Some((rest, inner)) = place.inner.iter().find_map(|(key, inner)| {
            let rest = field.strip_prefix(key.as_str())?;
            Some((rest.strip_prefix('.').or(rest.is_empty().then_some(rest))?, inner))
        }) {
            (field, place) = (rest, inner);
        }
        Some(Location { source: Arc::clone(source), span: place.span.clone() })
    }

    /// The field that a finding is most likely about.
    pub fn locate(&self, kind: &'static str, name: &str, reason: Reason) -> Option<Location> {
        let Origin { source, places, .. } = self.origins.get(&(kind, name.to_owned()))?;
        let field = match reason {
            Reason::ParentNotFound | Reason::Cycle => "parent",
            Reason::RootNotFound => "root",
            Reason::DuplicatePath => "queueName",
            Reason::DuplicateName => "kueue",
            Reason::PolicyNotAllowed => "schedulingPolicy",
            Reason::InvalidOverride => "overrides",
            Reason::NotPlaced => "subClusters",
            Reason::PartitionNotInParent => "partitions",
            _ => "",
        };
        let spec = places.find(&["spec"]);
        let place = spec
            .inner
            .iter()
            .find(|(key, _)| key == field)
            .map_or_else(|| places.find(&["metadata", "name"]), |(_, place)| place);
        Some(Location { source: Arc::clone(source), span: place.span.clone() })
    }
}

/// A status is left out, as the API server leaves it out when it creates an object.
fn add<K: Kind>(objects: &mut Vec<Arc<K>>, value: &Value, earlier: Option<&Origin>) -> Result<usize, String> {
    let mut metadata =
        ObjectMeta::deserialize(&value["metadata"]).map_err(|error| format!("metadata: {error}"))?;
    (metadata.namespace, metadata.managed_fields) = (None, None);
    let spec = value
        .get("spec")
        .map_or_else(|| Ok(K::Spec::default()), K::Spec::deserialize)
        .map_err(|error| format!("spec: {error}"))?;
    match earlier {
        None => {
            objects.push(Arc::new(K::from_parts(metadata, spec, None)));
            Ok(objects.len() - 1)
        }
        Some(earlier) if *objects[earlier.index].spec() == spec => Ok(earlier.index),
        Some(Origin { source, places, .. }) => {
            let other = Location {
                source: Arc::clone(source),
                span: places.find(&["metadata", "name"]).span.clone(),
            };
            Err(format!("is also defined, differently, at {other}; remove or rename one"))
        }
    }
}

fn field_path(path: &[&str]) -> String {
    let step = |key: &&str| {
        if key.parse::<usize>().is_ok() { format!("[{key}]") } else { format!(".{}", shortened(key)) }
    };
    path.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
}

/// Objects that came from no file.
impl From<Snapshot> for Manifests {
    fn from(snapshot: Snapshot) -> Self {
        Self { snapshot, origins: HashMap::default() }
    }
}
