//! `fair-scheduler.xml` as specs that say no more than they must.

use std::collections::{BTreeMap, BTreeSet};

use super::DEFAULT_AM_SHARE;
use super::read::{self, Queue};
use super::resources::{Limit, has_unread_number};
use crate::api::{AutoCreate, Limits, QueueSpec, QueueYarn, SchedulingPolicy, Settings, Shares};
use crate::convert::drafts::{self, Draft};
use crate::convert::xml::Element;
use crate::convert::{Problems, error, keys, numbers};
use crate::manifest::{Problem, Severity};
use crate::units::{Bound, Percent, ResourceName, Share, Weight};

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

pub(in crate::convert) fn import(document: &Element, problems: &mut Problems) -> Result<Vec<Draft>, Problem> {
    let allocations = read::read(document, problems)?;
    let limits = allocations
        .queues
        .iter()
        .flat_map(|queue| &queue.elements)
        .filter(|(name, _)| name.ends_with("Resources"));
    let names = limits
        .filter_map(|(_, element)| Limit::parse(&element.text).ok())
        .flat_map(|limit| limit.resources());
    let mut importer = Importer {
        problems,
        policy: SchedulingPolicy::Fair,
        am_share: DEFAULT_AM_SHARE,
        max_running: None,
        max: None,
        extra_resources: names.filter(numbers::is_extra).collect(),
        notes: BTreeSet::new(),
    };
    importer.read_defaults(&allocations.defaults)?;

    let top =
        Above { policy: SchedulingPolicy::Drf, fractions: (BTreeMap::new(), 1.0), capped: BTreeSet::new() };
    let (mut drafts, mut aboves) = (Vec::<Draft>::new(), Vec::new());
    for queue in &allocations.queues {
        let above = queue.parent.map_or(&top, |parent| &aboves[parent]);
        let (mut settings, own) = importer.settings(queue, above);
        let mut yarn = QueueYarn { properties: queue.properties(), ..QueueYarn::default() };
        if queue.parent.is_none() {
            settings.shares.max_am_share =
                Some(importer.am_share).filter(|share| share.millionths() != 100_000);
            yarn.global_properties = allocations.properties.clone();
        }
        settings.yarn = drafts::yarn(yarn);
        let spec =
            QueueSpec { settings, auto_create: importer.auto_create(queue, &own), ..QueueSpec::default() };
        drafts.push(Draft {
            path: queue.path.clone(),
            parent: queue.parent,
            spec,
            location: queue.location.clone(),
        });
        aboves.push(own);
    }
    Ok(drafts)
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

    /// YARN's percentages are of the cluster, and the engine's of the parent's maximum.
    fn maximums(&mut self, limit: &Limit, element: &Element, own: &mut Above) -> Shares {
        let mut shares = Shares::default();
        let (named, rest) = match limit {
            Limit::Fractions(named, rest) => (named, *rest),
            Limit::Amounts(amounts) => {
                for (resource, amount) in amounts {
                    shares.resources.entry(resource.clone()).or_default().max_capacity =
                        Some(Bound::Amount(*amount));
                    own.capped.insert(resource.clone());
                }
                return shares;
            }
        };
        // `50% memory, 50% cpu` leaves nothing of other resources, which matters only where the file has some.
        let is_pair = rest == 0.0 && !named.is_empty();
        let same = named.values().copied().reduce(|a, b| if a == b { a } else { 1.0 });
        let others =
            if is_pair || named.len() == self.extra_resources.len() + 2 { same.unwrap_or(1.0) } else { rest };
        let relative =
            |own: f64, above: f64| if own >= above { Percent::ALL } else { numbers::percent(own / above) };
        let general = relative(others, own.fractions.1);
        shares.max_capacity = Some(general).filter(|percent| *percent != Percent::ALL);

        let all = named.keys().chain(own.fractions.0.keys()).chain(&own.capped).chain(&self.extra_resources);
        let (mut is_inexact, mut steps) = (false, Vec::new());
        for resource in all.cloned().collect::<BTreeSet<_>>() {
            let above = own.fractions.0.get(&resource).copied().unwrap_or(own.fractions.1);
            let fraction = named.get(&resource).copied().unwrap_or(rest);
            let percent = relative(fraction, above);
            is_inexact |= percent != Percent::ALL && own.capped.contains(&resource);
            if percent != general {
                shares.resources.entry(resource.clone()).or_default().max_capacity =
                    Some(Bound::Percent(percent));
            }
            steps.push((fraction, above));
            own.fractions.0.insert(resource, fraction.min(above));
        }
        let is_rounded = |(own, above): (f64, f64)| {
            own < above && (numbers::fraction(relative(own, above)) * above - own).abs() > 1e-12
        };
        if is_rounded((others, own.fractions.1)) || steps.into_iter().any(is_rounded) {
            let note = "a percentage of the cluster becomes one of the parent's maximum, with four decimals, so it may \
                        differ from YARN's by up to a millionth of the cluster";
            self.note(element, note);
        }
        own.fractions.1 = own.fractions.1.min(others);
        if is_inexact {
            let message = format!(
                "<{}> is a percentage of the cluster, below a queue whose maximum is an amount. apportion takes it of that \
                 maximum, which may be less; write an amount instead",
                element.name
            );
            self.problems.warn(&element.location, message);
        }
        shares
    }

    fn minimums(&mut self, element: &'a Element, shares: &mut Shares) {
        let amounts = match self.limit(element) {
            Some((Limit::Amounts(amounts), _)) => amounts,
            Some(_) => {
                let message = "<minResources> is left out: to YARN a percentage is no minimum. minCapacity can say that";
                return self.problems.warn(&element.location, message);
            }
            None => return,
        };
        let mut raised = Vec::new();
        for (resource, amount) in amounts.into_iter().filter(|(_, amount)| !amount.is_zero()) {
            let own = shares.resources.entry(resource.clone()).or_default();
            own.min_capacity = Some(Bound::Amount(amount));
            if matches!(own.max_capacity, Some(Bound::Amount(max)) if max.amount(resource.unit()) < amount.amount(resource.unit()))
            {
                own.max_capacity = own.min_capacity;
                raised.push(resource.to_string());
            }
            let note = "on a cluster too small for the minimums, YARN grants them all, even above a parent's share or a \
                        percentage maximum; apportion shrinks them to fit";
            self.note(element, note);
        }
        if !raised.is_empty() {
            let message = format!(
                "<minResources> is above the maximum of {}, which is raised to it, as YARN does",
                raised.join(" and ")
            );
            self.problems.warn(&element.location, message);
        }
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

    fn refuse<T>(&mut self, element: &Element, expected: &str) -> Option<T> {
        let message = format!("<{}> is {:?}: {expected}", element.name, element.text.trim());
        self.problems.add(Severity::Error, &element.location, message);
        None
    }

    fn limit(&mut self, element: &'a Element) -> Option<(Limit, &'a Element)> {
        let limit =
            Limit::parse(&element.text).map_or_else(|expected| self.refuse(element, expected), Some)?;
        let unread = has_unread_number(&element.text).then(|| {
            "has a number that nothing reads: only those right before the units of memory and cpu count"
                .to_owned()
        });
        for fault in limit.resources().iter().filter_map(keys::misspelt_resource).chain(unread) {
            self.problems.warn(&element.location, format!("<{}> {fault}", element.name));
        }
        Some((limit, element))
    }

    fn policy(&mut self, element: &Element) -> SchedulingPolicy {
        match element.text.trim().rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "drf" | "dominantresourcefairnesspolicy" => SchedulingPolicy::Drf,
            "fair" | "fairsharepolicy" => SchedulingPolicy::Fair,
            "fifo" | "fifopolicy" => SchedulingPolicy::Fifo,
            other => {
                let (text, hint) = (element.text.trim(), keys::hint(other, ["drf", "fair", "fifo"]));
                let message = format!(
                    "the policy {text:?} is none of drf, fair and fifo, so the default stands in{hint}"
                );
                self.problems.warn(&element.location, message);
                self.policy
            }
        }
    }

    fn weight(&mut self, element: &Element) -> Option<Weight> {
        let number = numbers::float(&element.text);
        let Some(weight) = number.and_then(|number| numbers::weight(number.max(0.0))) else {
            return self.refuse(element, "it must be a number up to 1000000");
        };
        if number != Some(numbers::weight_number(weight)) {
            self.problems.warn(
                &element.location,
                format!("<weight> is rounded to {weight}, as a weight has three decimals and no sign"),
            );
        }
        Some(weight)
    }

    fn am_share(&mut self, element: &Element) -> Option<Percent> {
        match numbers::float(&element.text) {
            Some(-1.0) => Some(Percent::ALL),
            Some(fraction) if fraction >= 0.0 => Some(numbers::percent(fraction)),
            _ => self.refuse(element, "it must be a fraction, such as 0.5, or -1 for no limit"),
        }
    }

    /// The largest is how YARN writes none.
    fn count(&mut self, element: &Element) -> Option<u32> {
        match element.text.trim().parse::<i32>() {
            Ok(i32::MAX) => None,
            Ok(count) => Some(count.max(0).unsigned_abs()),
            Err(_) => self.refuse(element, "it must be a whole number up to 2147483647"),
        }
    }
}

fn limits(max_running_applications: Option<u32>) -> Option<Limits> {
    max_running_applications.map(|_| Limits { max_running_applications, ..Limits::default() })
}
