//! `autoCreate.onDemand` as YARN's own auto-creation: flexible where it can be, else a managed parent.

use super::super::capacities::{Capacities, EVERYTHING, NOTHING, PerResource};
use super::super::{
    AM_SHARE, AUTO_CREATE_V1, AUTO_CREATE_V1_QUEUES, AUTO_CREATE_V1_TEMPLATE, AUTO_CREATE_V2,
    AUTO_CREATE_V2_DEPTH, AUTO_CREATE_V2_QUEUES, CAPACITY, Config, LEAF_TEMPLATE, MAX_APPLICATIONS,
    MAX_CAPACITY, ORDERING, PARENT_TEMPLATE, QueueMode, STATE, TEMPLATE, USER_FACTOR, USER_SHARE,
    split_label,
};
use super::node_label::NodeLabel;
use super::settings::{Role, Subject};
use super::{Renderer, yarn_path};
use crate::api::{AutoCreate, Settings};
use crate::engine::{NodeId, TemplateKind};
use crate::units::{Bound, ResourceName, Share};

impl<'a> Renderer<'a> {
    fn on_demand(&self, node: NodeId) -> Option<&'a AutoCreate> {
        self.tree.nodes[node].auto_create().filter(|spec| spec.on_demand)
    }

    fn leaf_claims(&self, spec: &AutoCreate) -> Vec<Capacities> {
        self.node_labels
            .iter()
            .filter_map(|label| label.claim(TemplateKind::Leaf.resolve(Some(spec)).1))
            .collect()
    }

    /// A managed parent gives each child the whole template or nothing, and has one level of them and no others.
    fn is_managed(&self, node: NodeId, spec: &AutoCreate) -> bool {
        let has_weight =
            |claim: &Capacities| claim.capacity.values().any(|share| matches!(share, Share::Weight(_)));
        let is_scarce = !self.leaf_claims(spec).first().is_some_and(has_weight);
        is_scarce
            && self.outline.children(node).next().is_none()
            && (self.mode == QueueMode::Legacy || spec.max_depth() == 1)
    }

    /// In legacy mode a template can hold amounts only below a parent that has amounts.
    pub(super) fn template_needs_amounts(&self, node: NodeId) -> bool {
        let spec = self.on_demand(node).filter(|spec| !self.is_absolute && self.is_managed(node, spec));
        spec.is_some_and(|spec| !self.leaf_claims(spec).iter().all(Capacities::is_uniform))
    }

    pub(super) fn write_templates(&mut self, node: NodeId) {
        let Some(spec) = self.on_demand(node) else { return };
        let path = &self.tree.nodes[node].path;
        let settings = |kind: TemplateKind| kind.resolve(Some(spec)).1;
        let is_managed = self.is_managed(node, spec);
        let (switch, limit) = if is_managed {
            (AUTO_CREATE_V1, AUTO_CREATE_V1_QUEUES)
        } else {
            (AUTO_CREATE_V2, AUTO_CREATE_V2_QUEUES)
        };
        self.set(path, switch, "true");
        spec.max_queues.into_iter().for_each(|count| self.set(path, limit, count.to_string()));
        if is_managed {
            let keys = self.template(node, settings(TemplateKind::Leaf), None, Role::Leaf);
            keys.into_iter()
                .for_each(|(key, value)| self.set(path, &format!("{AUTO_CREATE_V1_TEMPLATE}{key}"), value));
            return;
        }

        self.check_flexible(node, spec);
        if self.config.get(AUTO_CREATE_V2_DEPTH).map_or("2", |depth| depth.trim())
            != spec.max_depth().to_string()
        {
            self.set(path, AUTO_CREATE_V2_DEPTH, spec.max_depth().to_string());
        }
        let mut leaf = self.template(node, settings(TemplateKind::Leaf), None, Role::FlexibleLeaf);
        if self.next_child_gets_no_applications(node) {
            self.open_to_applications(&mut leaf);
        }
        // Only the plain template gives a child a label.
        let (labels, leaf): (Config, Config) =
            leaf.into_iter().partition(|(key, _)| split_label(key).is_some());
        labels.iter().for_each(|(key, value)| self.set(path, &format!("{TEMPLATE}{key}"), value));
        self.write_template(node, "", LEAF_TEMPLATE, leaf);
        if spec.max_depth() == 1 {
            return;
        }
        let mut parent = self.template(node, settings(TemplateKind::Parent), None, Role::Parent);
        parent.retain(|key, _| split_label(key).is_none() || !labels.is_empty());
        for key in labels.keys().filter(|key| key.ends_with(MAX_CAPACITY)) {
            parent.entry(key.clone()).or_insert_with(|| "100".to_owned());
        }
        parent.retain(|key, value| labels.get(key) != Some(value));
        let between = Some(settings(TemplateKind::Parent));
        let mut nested = self.template(node, settings(TemplateKind::Nested), between, Role::FlexibleLeaf);
        nested.retain(|key, _| split_label(key).is_none());
        self.write_template(node, "", PARENT_TEMPLATE, parent.clone());
        self.write_template(node, "*.", LEAF_TEMPLATE, nested.clone());
        if spec.max_depth() > 2 {
            parent.retain(|key, _| split_label(key).is_none());
            self.write_template(node, "*.", PARENT_TEMPLATE, parent);
            self.write_template(node, "*.*.", LEAF_TEMPLATE, nested);
        }
    }

    /// An ancestor's wildcard reaches this template too, so each key that it sets is set back here.
    fn write_template(&mut self, node: NodeId, wildcards: &str, kind: &str, mut keys: Config) {
        keys.retain(|key, value| key != CAPACITY || value != "1w");
        let mut leaked = Vec::new();
        for (distance, above) in self.tree.lineage(node).enumerate().take(3).skip(1) {
            let prefix = format!(
                "{}.{}{wildcards}{kind}",
                yarn_path(&self.tree.nodes[above].path),
                "*.".repeat(distance)
            );
            let found = self.config.range(prefix.clone()..).map_while(|(key, _)| key.strip_prefix(&prefix));
            leaked.extend(found.filter(|key| !keys.contains_key(*key)).map(str::to_owned));
        }
        for key in leaked {
            let default = match key.as_str() {
                CAPACITY => "1w",
                MAX_CAPACITY | USER_SHARE => "100",
                AM_SHARE => "1",
                USER_FACTOR | MAX_APPLICATIONS => "-1",
                STATE => "RUNNING",
                ORDERING if kind == LEAF_TEMPLATE => "fifo",
                _ => {
                    self.cannot(
                        node,
                        format!("its auto-created queues also get {key} from an ancestor's nestedTemplate"),
                    );
                    continue;
                }
            };
            keys.insert(key, default.to_owned());
        }
        let path = &self.tree.nodes[node].path;
        keys.into_iter().for_each(|(key, value)| self.set(path, &format!("{wildcards}{kind}{key}"), value));
    }

    fn check_flexible(&mut self, node: NodeId, spec: &AutoCreate) {
        let is_weight = |claim: &Capacities| {
            claim.is_zero() || matches!(claim.capacity.uniform(), Some(Share::Weight(_)))
        };
        let mut claims = self.leaf_claims(spec);
        claims.extend(
            self.outline.children(node).filter_map(|child| self.node_labels[0].claims[child].clone()),
        );
        let all_weights = !self.is_absolute && claims.iter().all(is_weight);
        if self.mode == QueueMode::Legacy && !all_weights {
            let message = "in legacy mode YARN creates queues on demand only with a weight, and only among weights; \
                           set legacy-queue-mode.enabled to false";
            self.needs_vector_mode = true;
            self.cannot(node, message);
        }
    }

    fn next_child_gets_no_applications(&self, node: NodeId) -> bool {
        let next = |label: &NodeLabel<'_>| Some(label.partition?.next_child.get(&node)?.fractions.0);
        let is_known = self.tree.has_capacity() || self.mode == QueueMode::Legacy && !self.is_absolute;
        is_known && self.is_worth_no_application(self.node_labels.iter().filter_map(next).max().unwrap_or(0))
    }

    fn template(
        &mut self,
        node: NodeId,
        settings: &Settings,
        between: Option<&Settings>,
        role: Role,
    ) -> Config {
        let (node_labels, mut keys, mut partitions) =
            (std::mem::take(&mut self.node_labels), Config::new(), Vec::new());
        for label in node_labels.iter().filter(|label| label.claims[node].is_some()) {
            let Some(mut claim) = label.claim(settings) else { continue };
            if role == Role::Leaf && self.is_absolute && !self.is_legacy_spelling(label, &claim) {
                claim = in_amounts(label, node, &claim);
            } else if role != Role::Leaf
                && self.mode == QueueMode::Legacy
                && claim.max.uniform().is_none()
                && !claim.is_absolute()
            {
                self.cannot(
                    node,
                    "in legacy mode a template's maximum must be one percentage, so it is left out",
                );
                claim.max = PerResource::all(EVERYTHING);
            }
            keys.extend(self.spell(label, node, node, &claim, true));
            partitions.push(label.name);
        }
        keys.extend(self.settings(&Subject { settings, between, node, role, partitions }));
        self.node_labels = node_labels;
        keys
    }
}

/// A template's percentages as amounts of what its owner has.
fn in_amounts(label: &NodeLabel<'_>, owner: NodeId, claim: &Capacities) -> Capacities {
    let Some(figures) = label.figures else { return claim.clone() };
    let capacity = |resource: &ResourceName| match claim.capacity.get(resource) {
        Share::Percent(percent) => Share::Amount(
            resource.unit().quantity(percent.of_rounded_down(figures.guaranteed(owner, resource))),
        ),
        Share::Weight(_) => NOTHING,
        amount => amount,
    };
    let max = |resource: &ResourceName| match claim.max.get(resource) {
        Bound::Percent(percent) => {
            Bound::Amount(resource.unit().quantity(percent.of_rounded_up(figures.max(owner, resource))))
        }
        amount => amount,
    };
    let limited = label.resources.iter().filter(|_| claim.max.uniform() != Some(EVERYTHING));
    Capacities {
        capacity: PerResource {
            named: label.resources.iter().map(|it| (it.clone(), capacity(it))).collect(),
            rest: NOTHING,
        },
        max: PerResource { named: limited.map(|it| (it.clone(), max(it))).collect(), rest: EVERYTHING },
    }
}
