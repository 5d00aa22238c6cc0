//! One sub-cluster's part of a plan as `fair-scheduler.xml`.
//!
//! Weights and their floors stay as they are written. Any other family gets its guarantees as minimums at weight 0,
//! which YARN grants exactly.

use std::collections::BTreeSet;

use super::resources::ALL_VCORES;
use super::{DEFAULT_AM_SHARE, PLACEMENT, read};
use crate::api::{DEFAULT_PARTITION, Limits, SchedulingPolicy, Settings, State};
use crate::convert::capacity::global_properties;
use crate::convert::outline::{Figures, Outline};
use crate::convert::{Exported, Problems, keys, numbers, xml};
use crate::engine::{NodeId, ROOT, Resolved, TemplateKind, Tree};
use crate::manifest::Source;
use crate::units::{Bound, Percent, ResourceName, Share, Weight};

/// How a family's shares are written.
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Weights,
    /// Percentages that fill their parent are weights.
    Percentages,
    Minimums,
}

struct Writer<'a> {
    tree: &'a Tree,
    outline: Outline<'a>,
    figures: Option<Figures<'a>>,
    resources: Vec<ResourceName>,
    policy: SchedulingPolicy,
    am_share: Percent,
    text: String,
    depth: usize,
    unexpressed: BTreeSet<String>,
}

/// The error is a message for the user.
pub fn export(tree: &Tree, member: Option<usize>) -> Result<Exported, String> {
    let outline = Outline::new(tree, member);
    let figures = Figures::new(tree, member, DEFAULT_PARTITION);
    let templates = tree.nodes.iter().map(|node| TemplateKind::Leaf.resolve(node.auto_create()).1);
    let settings = tree.nodes.iter().map(|node| node.settings()).chain(templates);
    let resources = numbers::resources(figures.map(|it| it.partition), settings.map(|it| &it.shares));
    // A queue that YARN creates gets the default policy, and is refused if its parent does not allow that.
    let needs_fair = |node: NodeId| {
        tree.nodes[node].policy != SchedulingPolicy::Drf && (node == ROOT || outline.creates_on_demand(node))
    };
    let policy =
        if (0..tree.nodes.len()).any(needs_fair) { SchedulingPolicy::Fair } else { SchedulingPolicy::Drf };
    let am_share = tree.partitions.first().map_or(DEFAULT_AM_SHARE, |partition| partition.max_am_share[ROOT]);
    let unexpressed = outline.unexpressed().into_iter().collect();
    let text = xml::DECLARATION.to_owned();
    let mut writer =
        Writer { tree, outline, figures, resources, policy, am_share, text, depth: 0, unexpressed };

    writer.open("<allocations>");
    if policy == SchedulingPolicy::Drf {
        writer.element("defaultQueueSchedulingPolicy", "drf");
    }
    if am_share != DEFAULT_AM_SHARE {
        writer.element("queueMaxAMShareDefault", numbers::fraction(am_share));
    }
    writer.queue(ROOT, Encoding::Weights)?;
    global_properties(tree, member).iter().for_each(|(key, value)| writer.global(key, value));
    writer.close("</allocations>");
    for partition in tree.partitions.iter().filter(|partition| !partition.is_default()) {
        writer.cannot(
            ROOT,
            format!("the FairScheduler has no node labels, so partition {} is left out", partition.name),
        );
    }
    Ok(Exported { text: writer.text, unexpressed: writer.unexpressed.into_iter().collect() })
}

fn resolve(settings: &Settings, resource: &ResourceName) -> Resolved {
    Resolved::new(settings, DEFAULT_PARTITION, Some(resource))
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{:width$}{line}\n", "", width = 2 * self.depth);
    }

    fn open(&mut self, tag: &str) {
        self.line(tag);
        self.depth += 1;
    }

    fn close(&mut self, tag: &str) {
        self.depth -= 1;
        self.line(tag);
    }

    /// `name` is always one of YARN's own.
    fn element(&mut self, name: &str, value: impl ToString) {
        self.line(&format!("<{name}>{}</{name}>", xml::escape(&value.to_string())));
    }

    fn cannot(&mut self, node: NodeId, what: impl std::fmt::Display) {
        self.unexpressed.insert(format!("{}: {what}", self.tree.nodes[node].path));
    }

    fn figures(&self, node: NodeId) -> Result<Figures<'a>, String> {
        let path = &self.tree.nodes[node].path;
        self.figures.ok_or_else(|| format!("YARN needs exact amounts for {path}, and no capacity is known"))
    }

    fn queue(&mut self, node: NodeId, encoding: Encoding) -> Result<(), String> {
        let queue = &self.tree.nodes[node];
        let name = if node == ROOT { "root".to_owned() } else { xml::escape(queue.queue_name()) };
        let kind = if self.outline.creates_on_demand(node) && node != ROOT { " type=\"parent\"" } else { "" };
        self.open(&format!("<queue name=\"{name}\"{kind}>"));
        if node != ROOT {
            self.shares(node, encoding)?;
        }
        if let Some(max) = self.max(queue.settings(), queue.parent, node)? {
            self.element("maxResources", max);
        }
        self.template(node)?;
        self.settings(node);
        let encoding = self.encoding(node);
        for child in self.outline.children(node).collect::<Vec<_>>() {
            self.queue(child, encoding)?;
        }
        self.close("</queue>");
        Ok(())
    }

    fn encoding(&self, parent: NodeId) -> Encoding {
        let share = |child: NodeId| {
            let mut shares =
                self.resources.iter().map(|it| resolve(self.tree.nodes[child].settings(), it).capacity.value);
            shares.next().filter(|first| shares.all(|other| other == *first))
        };
        let children = || self.outline.children(parent);
        let percent =
            |child: NodeId| if let Some(Share::Percent(it)) = share(child) { Some(it) } else { None };
        let all_resources = |holds: &dyn Fn(Figures<'_>, &ResourceName) -> bool| {
            self.figures.is_none_or(|figures| self.resources.iter().all(|resource| holds(figures, resource)))
        };
        let floors_fit = |figures: Figures<'_>, resource: &ResourceName| {
            let floors = children().map(|child| self.floor(child, resource).unwrap_or(0));
            floors.fold(0, u64::saturating_add) <= figures.guaranteed(parent, resource)
        };
        let none_is_capped = |figures: Figures<'_>, resource: &ResourceName| {
            let asked = |child| {
                percent(child).map_or(0, |it| it.of_rounded_down(figures.guaranteed(parent, resource)))
            };
            children().all(|child| asked(child) <= figures.guaranteed(child, resource))
        };
        // YARN's root always divides the whole cluster.
        let has_cluster = |figures: Figures<'_>, resource: &ResourceName| {
            figures
                .partition
                .resource(resource)
                .is_none_or(|it| figures.partition.capacity[it] == figures.guaranteed(ROOT, resource))
        };
        let sum: Option<u64> =
            children().map(|child| percent(child).map(|it| u64::from(it.millionths()))).sum();
        if self.outline.needs_amounts || parent == ROOT && !all_resources(&has_cluster) {
            Encoding::Minimums
        } else if children().all(|child| matches!(share(child), Some(Share::Weight(_))))
            && all_resources(&floors_fit)
        {
            Encoding::Weights
        } else if sum == Some(Percent::SCALE.into()) && all_resources(&none_is_capped) {
            Encoding::Percentages
        } else {
            Encoding::Minimums
        }
    }

    /// Held to the queue's maximum, which YARN would raise instead.
    fn floor(&self, node: NodeId, resource: &ResourceName) -> Result<u64, String> {
        let queue = &self.tree.nodes[node];
        let floor = match resolve(queue.settings(), resource).min.value {
            Bound::Amount(amount) => amount.amount(resource.unit()),
            Bound::Percent(Percent::ZERO) => 0,
            Bound::Percent(it) => {
                it.of_rounded_down(self.figures(node)?.guaranteed(queue.parent.unwrap_or(ROOT), resource))
            }
        };
        Ok(self.figures.map_or(floor, |figures| floor.min(figures.max(node, resource))))
    }

    fn shares(&mut self, node: NodeId, encoding: Encoding) -> Result<(), String> {
        let minimum = |resource: &ResourceName| match encoding {
            Encoding::Weights => self.floor(node, resource),
            Encoding::Percentages => Ok(0),
            Encoding::Minimums => Ok(self.figures(node)?.guaranteed(node, resource)),
        };
        let minimums = self.resources.iter().map(|it| Ok((it, minimum(it)? / numbers::step(it))));
        let minimums: Vec<(&ResourceName, u64)> = minimums.collect::<Result<_, String>>()?;
        let minimums = minimums.iter().any(|(_, amount)| *amount > 0).then(|| pairs(minimums));
        match (encoding, resolve(self.tree.nodes[node].settings(), &ResourceName::MEMORY).capacity.value) {
            (Encoding::Weights, Share::Weight(Weight::ONE)) => {}
            (Encoding::Weights, Share::Weight(weight)) => {
                self.element("weight", numbers::weight_number(weight))
            }
            (Encoding::Percentages, Share::Percent(percent)) => {
                self.element("weight", numbers::bare(percent))
            }
            _ => self.element("weight", 0),
        }
        minimums.into_iter().for_each(|minimums| self.element("minResources", minimums));
        Ok(())
    }

    /// The maximum of a queue, or of a template, below `parent`. YARN's percentages are of the cluster.
    fn max(
        &self,
        settings: &Settings,
        parent: Option<NodeId>,
        node: NodeId,
    ) -> Result<Option<String>, String> {
        let is_template = parent == Some(node);
        let own = |resource: &ResourceName| resolve(settings, resource).max.value;
        let limited: Vec<&ResourceName> =
            self.resources.iter().filter(|it| own(it) != Bound::Percent(Percent::ALL)).collect();
        if self.outline.needs_amounts && !is_template {
            let figures = self.figures(node)?;
            return Ok(Some(pairs(
                self.resources.iter().map(|it| (it, figures.max(node, it) / numbers::step(it))),
            )));
        }
        let of_cluster = |resource: &ResourceName| {
            let above = parent.into_iter().flat_map(|parent| self.tree.lineage(parent));
            let bounds = above
                .map(|it| resolve(self.tree.nodes[it].settings(), resource).max.value)
                .chain([own(resource)]);
            let fraction =
                |bound| if let Bound::Percent(it) = bound { Some(numbers::fraction(it)) } else { None };
            bounds.map(fraction).product::<Option<f64>>()
        };
        let fractions: Option<Vec<_>> =
            limited.iter().map(|it| Some((*it, percent_of_cluster(of_cluster(it)?)))).collect();
        let amount = |resource: &'_ ResourceName| match own(resource) {
            Bound::Amount(amount) => Ok(numbers::in_yarn(resource, amount)),
            Bound::Percent(it) => {
                let above =
                    parent.map(|parent| self.figures(node).map(|figures| figures.max(parent, resource)));
                let own = above.map_or_else(
                    || Ok(self.figures(node)?.max(node, resource)),
                    |above| above.map(|max| it.of_rounded_up(max)),
                );
                own.map(|amount| amount / numbers::step(resource))
            }
        };
        Ok(match fractions {
            _ if limited.is_empty() => None,
            Some(all) if all.len() == self.resources.len() && all.iter().all(|(_, it)| *it == all[0].1) => {
                Some(all[0].1.clone())
            }
            Some(all) => Some(pairs(all)),
            None => {
                let amounts = limited.iter().map(|it| Ok((*it, amount(it)?)));
                let cpu = ResourceName::CPU;
                let unlimited = (!limited.contains(&&cpu)).then_some(Ok((&cpu, ALL_VCORES)));
                Some(pairs(amounts.chain(unlimited).collect::<Result<Vec<_>, String>>()?))
            }
        })
    }

    fn template(&mut self, node: NodeId) -> Result<(), String> {
        let Some(spec) = self.tree.nodes[node].auto_create().filter(|spec| spec.on_demand) else {
            return Ok(());
        };
        let template = TemplateKind::Leaf.resolve(Some(spec)).1;
        if let Some(max) = self.max(template, Some(node), node)? {
            self.element("maxChildResources", max);
        }
        let mut rest = template.clone();
        rest.shares.max_capacity = None;
        rest.shares.capacity.take_if(|share| *share == Share::Weight(Weight::ONE));
        rest.shares.resources.retain(|_, shares| shares.capacity.is_some() || shares.min_capacity.is_some());
        rest.scheduling_policy.take_if(|policy| *policy == self.policy);
        if rest != Settings::default() || spec.parent_template.is_some() || spec.nested_template.is_some() {
            self.cannot(node, "of a template, the FairScheduler takes the maximum alone");
        }
        Ok(())
    }

    fn settings(&mut self, node: NodeId) {
        let queue = &self.tree.nodes[node];
        let (settings, limits) = (queue.settings(), queue.settings().limits.unwrap_or_default());
        limits.max_running_applications.into_iter().for_each(|count| self.element("maxRunningApps", count));
        let am_share =
            self.tree.partitions.first().map_or(self.am_share, |partition| partition.max_am_share[node]);
        if node != ROOT && self.outline.is_leaf(node) && am_share != self.am_share {
            self.element("maxAMShare", numbers::fraction(am_share));
        }
        if queue.policy != self.policy {
            self.element("schedulingPolicy", queue.policy.to_string().to_lowercase());
        }
        if (Limits { max_running_applications: None, ..limits }) != Limits::default() {
            self.cannot(node, "of the limits, the FairScheduler has maxRunningApplications alone");
        }
        if settings.state == Some(State::Stopped) {
            self.cannot(node, "the FairScheduler cannot stop a queue");
        }
        let Some(properties) = settings.yarn.as_ref().map(|yarn| &yarn.properties) else { return };
        for (key, value) in properties {
            let twin = keys::TWINS.iter().find(|(other, own)| other == key && !properties.contains_key(*own));
            match keys::FAIR_QUEUE.iter().find(|name| *name == key).or(twin.map(|(_, own)| own)) {
                Some(name) => self.element(name, value),
                None => self.cannot(node, format!("the FairScheduler has no setting {key}")),
            }
        }
    }

    fn global(&mut self, key: &str, value: &str) {
        let user = key.strip_prefix("user.").and_then(|rest| rest.strip_suffix(".maxRunningApps"));
        if let Some(user) = user {
            self.open(&format!("<user name=\"{}\">", xml::escape(user)));
            self.element("maxRunningApps", value);
            self.close("</user>");
        } else if key == PLACEMENT {
            // Parsed and written anew, so that nothing but rules gets into the file.
            let source =
                Source::new(PLACEMENT, format!("{}<{PLACEMENT}>{value}</{PLACEMENT}>", xml::DECLARATION));
            match xml::parse(&source, None, &mut Problems::default()).map(|policy| read::rules_text(&policy))
            {
                Ok(rules) if !rules.is_empty() => self.line(&format!("<{PLACEMENT}>{rules}</{PLACEMENT}>")),
                _ => self
                    .cannot(ROOT, format!("{PLACEMENT} is left out, as it is not a list of <rule> elements")),
            }
        } else if keys::FAIR_GLOBAL.contains(&key) {
            self.element(key, value);
        } else {
            self.cannot(ROOT, format!("the FairScheduler has no setting {key}"));
        }
    }
}

/// An imported 8% below 53% is held as 15.0943% of that, and must come back as 8%.
fn percent_of_cluster(fraction: f64) -> String {
    let round = (fraction * 1e3).round() / 1e3;
    let fraction = if (round - fraction).abs() < 5e-7 { round } else { fraction };
    format!("{}%", (fraction * 1e10).round() / 1e8)
}

/// `memory-mb=4096, vcores=4`
fn pairs<'a>(values: impl IntoIterator<Item = (&'a ResourceName, impl std::fmt::Display)>) -> String {
    let name =
        |resource| if resource == &ResourceName::MEMORY { "memory-mb" } else { numbers::yarn_name(resource) };
    values
        .into_iter()
        .map(|(resource, value)| format!("{}={value}", name(resource)))
        .collect::<Vec<_>>()
        .join(", ")
}
