//! `fair-scheduler.xml` as specs that say no more than they must.

mod bounds;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{AutoCreate, Limits, QueueSpec, QueueYarn, SchedulingPolicy, Settings, Shares};
use crate::formats::yarn::fair::DEFAULT_AM_SHARE;
use crate::formats::yarn::fair::read::{self, Queue};
use crate::formats::yarn::fair::resources::Limit;
use crate::formats::yarn::manifests::{self, ImportedQueue};
use crate::formats::yarn::xml::Element;
use crate::formats::yarn::{Problems, error, numbers};
use crate::manifest::{Problem, Severity};
use crate::units::{Percent, ResourceName, Share, Weight};

/// What a queue's children need to know of it.
#[derive(Clone)]
struct Above {
    policy: SchedulingPolicy,
    /// The smallest percentage maximum on the path, of the cluster: for some resources, and for all others.
    fractions: (BTreeMap<ResourceName, f64>, f64),
    /// The resources that have an amount for a maximum on the path.
    capped: BTreeSet<ResourceName>,
}

struct Importer<'a> {
    problems: &'a mut Problems,
    policy: SchedulingPolicy,
    am_share: Percent,
    max_running: Option<u32>,
    max: Option<(Limit, &'a Element)>,
    /// Those beyond cpu and memory that some limit names.
    extra_resources: BTreeSet<ResourceName>,
    notes: BTreeSet<&'static str>,
}

pub(in crate::formats::yarn) fn import(
    document: &Element,
    problems: &mut Problems,
) -> Result<Vec<ImportedQueue>, Problem> {
    let allocations = read::read(document, problems)?;
    let mut importer = Importer {
        problems,
        policy: SchedulingPolicy::Fair,
        am_share: DEFAULT_AM_SHARE,
        max_running: None,
        max: None,
        extra_resources: extra_resources(&allocations.queues)?,
        notes: BTreeSet::new(),
    };
    importer.read_defaults(&allocations.defaults)?;

    let top =
        Above { policy: SchedulingPolicy::Drf, fractions: (BTreeMap::new(), 1.0), capped: BTreeSet::new() };
    let (mut drafts, mut aboves) = (Vec::<ImportedQueue>::new(), Vec::new());
    for queue in &allocations.queues {
        let above = queue.parent.map_or(&top, |parent| &aboves[parent]);
        let (mut settings, own) = importer.settings(queue, above);
        let mut yarn = QueueYarn { properties: queue.properties(), ..QueueYarn::default() };
        if queue.parent.is_none() {
            settings.shares.max_am_share =
                Some(importer.am_share).filter(|share| *share != crate::api::DEFAULT_AM_SHARE);
            yarn.global_properties = allocations.properties.clone();
        }
        settings.yarn = manifests::yarn(yarn);
        let spec =
            QueueSpec { settings, auto_create: importer.auto_create(queue, &own), ..QueueSpec::default() };
        drafts.push(ImportedQueue {
            path: queue.path.clone(),
            parent: queue.parent,
            spec,
            location: queue.location.clone(),
        });
        aboves.push(own);
    }
    Ok(drafts)
}

fn extra_resources(queues: &[Queue<'_>]) -> Result<BTreeSet<ResourceName>, Problem> {
    let mut extra = BTreeSet::new();
    let elements = queues.iter().flat_map(|queue| &queue.elements);
    for (name, element) in elements.filter(|(name, _)| name.ends_with("Resources")) {
        let named = Limit::parse(&element.text).map(|limit| limit.resources()).unwrap_or_default();
        extra.extend(named.into_iter().filter(numbers::is_extra));
        if let Some(excess) = numbers::too_many_resources(&extra) {
            return Err(error(&element.location, format!("<{name}> {excess}")));
        }
    }
    Ok(extra)
}

impl<'a> Importer<'a> {
    fn read_defaults(&mut self, defaults: &read::Elements<'a>) -> Result<(), Problem> {
        if let Some(element) = defaults.get("defaultQueueSchedulingPolicy") {
            self.policy = self.policy(element);
            if self.policy == SchedulingPolicy::Fifo {
                return Err(error(
                    &element.location,
                    "fifo cannot be the default policy, as it is for leaves alone",
                ));
            }
        }
        self.am_share =
            defaults.get("queueMaxAMShareDefault").and_then(|it| self.am_share(it)).unwrap_or(self.am_share);
        self.max_running = defaults.get("queueMaxAppsDefault").and_then(|it| self.count(it));
        self.max = defaults.get("queueMaxResourcesDefault").and_then(|it| self.limit(it));
        let max_running = defaults.get("queueMaxAppsDefault").filter(|_| self.max_running.is_some());
        if let Some(element) = max_running.or(defaults.get("queueMaxResourcesDefault")) {
            let note = "queueMaxAppsDefault and queueMaxResourcesDefault are copied to each queue. An export has no such \
                        defaults for the queues that YARN creates on demand";
            self.note(element, note);
        }
        Ok(())
    }

    fn settings(&mut self, queue: &Queue<'a>, above: &Above) -> (Settings, Above) {
        let element = |name: &str| queue.elements.get(name).copied();
        let policy = element("schedulingPolicy").map_or(self.policy, |it| self.policy(it));
        self.check_nesting(queue, policy, above.policy);
        let mut own = Above { policy, ..above.clone() };
        let max = element("maxResources").and_then(|it| self.limit(it)).or(self.max.clone());
        let mut shares =
            max.as_ref().map(|(limit, element)| self.maximums(limit, element, &mut own)).unwrap_or_default();

        if queue.parent.is_some() {
            let weight = element("weight").and_then(|it| self.weight(it));
            shares.capacity = weight.filter(|weight| *weight != Weight::ONE).map(Share::Weight);
            element("minResources").into_iter().for_each(|it| self.minimums(it, &mut shares));
        } else if let Some((_, element)) = max.filter(|_| shares != Shares::default()) {
            let note = "where the cluster is larger than the root's maximum, YARN's steady shares still divide all of it; \
                        apportion divides the maximum";
            self.note(element, note);
        }
        let is_idle = |it: &&Element| {
            queue.parent.is_none() && (it.name != "weight" || numbers::float(&it.text) != Some(1.0))
        };
        for element in ["weight", "minResources"].into_iter().filter_map(element).filter(is_idle) {
            self.problems.warn(
                &element.location,
                format!("<{}> is left out: the root always has all of the cluster", element.name),
            );
        }
        match element("maxAMShare") {
            Some(it) if queue.is_parent() => {
                self.problems.warn(
                    &it.location,
                    format!("<maxAMShare> is left out: YARN refuses it on the parent {}", queue.path),
                );
            }
            it => {
                shares.max_am_share =
                    it.and_then(|it| self.am_share(it)).filter(|share| *share != self.am_share)
            }
        }
        let max_running = element("maxRunningApps").map_or(self.max_running, |it| self.count(it));
        let scheduling_policy = Some(policy).filter(|policy| *policy != above.policy);
        (Settings { shares, scheduling_policy, limits: limits(max_running), ..Settings::default() }, own)
    }

    fn check_nesting(&mut self, queue: &Queue<'_>, policy: SchedulingPolicy, parent: SchedulingPolicy) {
        let location =
            queue.elements.get("schedulingPolicy").map_or(queue.location, |element| &element.location);
        let (path, above) = (&queue.path, queue.path.rsplit_once('.').unwrap_or_default().0);
        let fault = match policy {
            SchedulingPolicy::Drf if parent != policy => {
                format!("{path} is DRF below {above}, which is {parent}")
            }
            SchedulingPolicy::Fifo if queue.is_parent() => format!("{path} is FIFO and a parent"),
            _ => return,
        };
        let message =
            format!("{fault}. YARN does not create such a queue; apportion reports PolicyNotAllowed");
        self.problems.warn(location, message);
    }

    /// A parent without children, or with a limit for undeclared ones, is there for those that YARN creates.
    fn auto_create(&mut self, queue: &Queue<'a>, own: &Above) -> Option<Box<AutoCreate>> {
        let element = queue.elements.get("maxChildResources");
        if !queue.is_parent() {
            let message = "<maxChildResources> is left out: nothing reads it on a leaf; add type=\"parent\"";
            element.into_iter().for_each(|element| self.problems.warn(&element.location, message));
            return None;
        }
        if queue.has_children && element.is_none() {
            return None;
        }
        let max = element.and_then(|it| self.limit(it)).or(self.max.clone());
        let template = Settings {
            shares: max
                .map(|(limit, element)| self.maximums(&limit, element, &mut own.clone()))
                .unwrap_or_default(),
            scheduling_policy: Some(self.policy)
                .filter(|policy| *policy != own.policy && *policy != SchedulingPolicy::Drf),
            limits: limits(self.max_running),
            ..Settings::default()
        };
        let template = Some(template).filter(|template| *template != Settings::default());
        Some(Box::new(AutoCreate { on_demand: true, template, ..AutoCreate::default() }))
    }

    /// Says it once.
    fn note(&mut self, element: &Element, note: &'static str) {
        if self.notes.insert(note) {
            self.problems.add(Severity::Note, &element.location, note);
        }
    }
}

fn limits(max_running_applications: Option<u32>) -> Option<Limits> {
    max_running_applications.map(|_| Limits { max_running_applications, ..Limits::default() })
}
