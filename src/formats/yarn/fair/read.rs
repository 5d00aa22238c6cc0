//! Sorts the elements of `fair-scheduler.xml`: the queues, and the last value of each setting.

use std::collections::BTreeMap;

use super::PLACEMENT;
use crate::api::{MAX_LEVELS, MAX_QUEUES, rules};
use crate::formats::yarn::xml::{self, Element};
use crate::formats::yarn::{Problems, error, keys};
use crate::manifest::{Location, Problem};

const OF_QUEUE: [&str; 7] = [
    "weight",
    "minResources",
    "maxResources",
    "maxChildResources",
    "maxRunningApps",
    "maxAMShare",
    "schedulingPolicy",
];
const OF_FILE: [&str; 4] = [
    "queueMaxAppsDefault",
    "queueMaxResourcesDefault",
    "queueMaxAMShareDefault",
    "defaultQueueSchedulingPolicy",
];
const RULES: [&str; 7] = [
    "specified",
    "user",
    "primaryGroup",
    "secondaryGroupExistingQueue",
    "nestedUserQueue",
    "default",
    "reject",
];

pub type Elements<'a> = BTreeMap<&'a str, &'a Element>;

#[derive(Default)]
pub struct Allocations<'a> {
    /// Parents first.
    pub queues: Vec<Queue<'a>>,
    pub defaults: Elements<'a>,
    /// What is passed on.
    pub properties: BTreeMap<String, String>,
    by_path: BTreeMap<String, usize>,
}

pub struct Queue<'a> {
    pub path: String,
    pub parent: Option<usize>,
    pub has_children: bool,
    /// It says `type="parent"`.
    pub is_declared_parent: bool,
    pub elements: Elements<'a>,
    pub location: &'a Location,
}

fn is_queue(element: &Element) -> bool {
    element.name == "queue" || element.name == "pool"
}

pub fn read<'a>(document: &'a Element, problems: &mut Problems) -> Result<Allocations<'a>, Problem> {
    let mut allocations = Allocations::default();
    allocations.add("root".to_owned(), None, &document.location);
    let is_alone = document.children.iter().filter(|element| is_queue(element)).count() == 1;
    for element in &document.children {
        let name = element.attribute("name").unwrap_or_default().trim();
        match element.name.as_str() {
            _ if is_queue(element) && name.eq_ignore_ascii_case("root") => {
                if !is_alone {
                    problems
                        .warn(&element.location, "YARN refuses queues beside root; they become its children");
                }
                allocations.queues[0].location = &element.location;
                allocations.fill(0, element, problems)?;
            }
            _ if is_queue(element) => allocations.child(0, element, problems)?,
            "user" => allocations.user(name, element, problems),
            PLACEMENT => {
                check_rules(element, problems);
                allocations.properties.insert(PLACEMENT.to_owned(), rules_text(element));
            }
            _ => set(&mut allocations.defaults, element, &OF_FILE, keys::FAIR_GLOBAL, problems),
        }
    }
    let passed = allocations.defaults.iter().filter(|(name, _)| !OF_FILE.contains(name));
    allocations.properties.extend(passed.map(|(name, it)| ((*name).to_owned(), it.text.trim().to_owned())));
    Ok(allocations)
}

impl<'a> Allocations<'a> {
    fn add(&mut self, path: String, parent: Option<usize>, location: &'a Location) -> usize {
        self.by_path.insert(path.clone(), self.queues.len());
        let elements = Elements::new();
        self.queues.push(Queue {
            path,
            parent,
            has_children: false,
            is_declared_parent: false,
            elements,
            location,
        });
        self.queues.len() - 1
    }

    fn child(&mut self, parent: usize, element: &'a Element, problems: &mut Problems) -> Result<(), Problem> {
        let name = element.attribute("name").unwrap_or_default().trim();
        if !rules::is_queue_name(name) {
            let message = format!(
                "a queue needs a name without dots, of up to {} characters, and this is {name:?}",
                rules::MAX_QUEUE_NAME
            );
            return Err(error(&element.location, message));
        }
        let path = format!("{}.{name}", self.queues[parent].path);
        if self.queues.len() >= MAX_QUEUES || path.split('.').count() > MAX_LEVELS {
            return Err(error(
                &element.location,
                format!("this goes past the limit of {MAX_QUEUES} queues in {MAX_LEVELS} levels"),
            ));
        }
        self.queues[parent].has_children = true;
        let index = match self.by_path.get(&path) {
            Some(&index) => {
                let first = self.queues[index].location;
                problems.warn(
                    &element.location,
                    format!("{path} is also at {first}; the two are read as one queue"),
                );
                index
            }
            None => self.add(path, Some(parent), &element.location),
        };
        self.fill(index, element, problems)
    }

    fn fill(&mut self, index: usize, queue: &'a Element, problems: &mut Problems) -> Result<(), Problem> {
        self.queues[index].is_declared_parent |= queue.attribute("type") == Some("parent");
        if let Some(kind) = queue.attribute("type").filter(|kind| !["parent", "leaf"].contains(kind)) {
            problems.warn(
                &queue.location,
                format!("nothing reads the type {kind:?}{}", keys::hint(kind, ["parent"])),
            );
        }
        for (name, _) in queue.attributes.iter().filter(|(name, _)| name != "name" && name != "type") {
            problems.warn(&queue.location, format!("nothing reads the attribute {name} of a queue"));
        }
        for element in &queue.children {
            if is_queue(element) {
                self.child(index, element, problems)?;
            } else {
                set(&mut self.queues[index].elements, element, &OF_QUEUE, keys::FAIR_QUEUE, problems);
            }
        }
        Ok(())
    }

    fn user(&mut self, name: &str, user: &'a Element, problems: &mut Problems) {
        let mut elements = Elements::new();
        user.children
            .iter()
            .for_each(|element| set(&mut elements, element, &["maxRunningApps"], &[], problems));
        let limits =
            elements.iter().map(|(key, it)| (format!("user.{name}.{key}"), it.text.trim().to_owned()));
        self.properties.extend(limits);
    }
}

impl Queue<'_> {
    pub fn is_parent(&self) -> bool {
        self.has_children || self.is_declared_parent || self.parent.is_none()
    }

    pub fn properties(&self) -> BTreeMap<String, String> {
        let passed = self.elements.iter().filter(|(name, _)| !OF_QUEUE.contains(name));
        let text =
            |name: &str, text: &str| if keys::keeps_spaces(name) { text } else { text.trim() }.to_owned();
        passed.map(|(name, element)| ((*name).to_owned(), text(name, &element.text))).collect()
    }
}

fn set<'a>(
    elements: &mut Elements<'a>,
    element: &'a Element,
    computed: &[&str],
    passed: &[&str],
    problems: &mut Problems,
) {
    let name = match element.name.as_str() {
        "schedulingMode" => "schedulingPolicy",
        "defaultQueueSchedulingMode" => "defaultQueueSchedulingPolicy",
        name => name,
    };
    let text = if keys::keeps_spaces(name) { &element.text } else { element.text.trim() };
    problems.check_acl(&element.location, name, text);
    if !computed.contains(&name) && !passed.contains(&name) {
        let known = [&OF_FILE[..], keys::FAIR_GLOBAL, &OF_QUEUE, keys::FAIR_QUEUE];
        let hint = match known.iter().position(|names| names.contains(&name)) {
            Some(0 | 1) => "; it belongs directly inside <allocations>".to_owned(),
            Some(_) => "; it belongs inside a <queue>".to_owned(),
            None => keys::hint(name, computed.iter().chain(passed).copied().chain(["queue"])),
        };
        problems.warn(&element.location, format!("<{name}> is left out: nothing reads it here{hint}"));
    } else if text.is_empty() && name != "reservation" {
        problems.warn(&element.location, format!("<{name}> is empty, which YARN refuses; it is left out"));
    } else if let Some(earlier) = elements.insert(name, element).filter(|it| it.text.trim() != text.trim()) {
        let message = format!(
            "<{name}> is set twice: it is {:?} at {}; this later one wins",
            earlier.text, earlier.location
        );
        problems.warn(&element.location, message);
    }
}

fn check_rules(parent: &Element, problems: &mut Problems) {
    for rule in &parent.children {
        let name = rule.attribute("name").unwrap_or_default();
        if rule.name != "rule" {
            problems.warn(&rule.location, format!("<{}> is left out: only <rule> belongs here", rule.name));
        } else if !RULES.contains(&name) {
            problems.warn(
                &rule.location,
                format!("YARN refuses a placement rule called {name:?}{}", keys::hint(name, RULES)),
            );
        }
        let known = ["name", "create", "queue"];
        for (other, _) in rule.attributes.iter().filter(|(name, _)| !known.contains(&name.as_str())) {
            problems.warn(
                &rule.location,
                format!("nothing reads the attribute {other} of a rule{}", keys::hint(other, known)),
            );
        }
        check_rules(rule, problems);
    }
}

/// The `<rule>` elements inside an element, and nothing else, on one line.
pub fn rules_text(parent: &Element) -> String {
    let rule = |rule: &Element| {
        let mut attributes: Vec<_> = rule.attributes.iter().collect();
        attributes.sort_by_key(|(name, _)| (name != "name", name));
        let attributes: String =
            attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", xml::escape(value))).collect();
        match rules_text(rule) {
            inner if inner.is_empty() => format!("<rule{attributes}/>"),
            inner => format!("<rule{attributes}>{inner}</rule>"),
        }
    };
    parent.children.iter().filter(|child| child.name == "rule").map(rule).collect()
}
