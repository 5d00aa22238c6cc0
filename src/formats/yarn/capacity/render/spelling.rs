//! Claims as the text of `capacity` and `maximum-capacity`, and the labels that each queue may access.

use std::collections::BTreeSet;

use super::super::capacities::{Capacities, EVERYTHING, vector};
use super::super::{CAPACITY, LABEL_EXPRESSION, LABELS, MAX_CAPACITY, QueueMode, ZERO_SUM, in_partition};
use super::node_label::NodeLabel;
use super::{Renderer, yarn_path};
use crate::engine::{NodeId, ROOT};
use crate::formats::yarn::numbers;
use crate::units::{Bound, ResourceName, Share};

/// The smallest maximum that YARN does not take for none. No container fits in it.
const SHUT: &str = "[memory=1,vcores=1]";

fn entry(resource: &ResourceName, share: Share) -> String {
    match share {
        Share::Amount(quantity) => numbers::in_yarn(resource, quantity).to_string(),
        _ if share.is_zero() => "0".to_owned(),
        _ => share.to_string(),
    }
}

impl Renderer<'_> {
    pub(super) fn write_shares(&mut self) {
        let (tree, node_labels) = (self.tree, std::mem::take(&mut self.node_labels));
        for parent in self.outline.queues() {
            let children: Vec<NodeId> = self.outline.children(parent).collect();
            let shares = |label: &'_ NodeLabel<'_>| -> Vec<Share> {
                children
                    .iter()
                    .filter_map(|&child| label.claims[child].as_ref()?.capacity.uniform())
                    .collect()
            };
            let has_percent = node_labels
                .iter()
                .flat_map(shares)
                .any(|it| matches!(it, Share::Percent(_)) && !it.is_zero());
            let has_weight =
                !has_percent && node_labels.iter().flat_map(shares).any(|it| matches!(it, Share::Weight(_)));
            for label in &node_labels {
                for (child, claim) in
                    children.iter().filter_map(|&child| Some((child, label.claims[child].as_ref()?)))
                {
                    for (key, value) in self.spell(label, child, parent, claim, has_weight) {
                        self.set(&tree.nodes[child].path, &key, value);
                    }
                    if parent == ROOT && !label.is_default() {
                        // Before Hadoop 3.4 the root has a label only if this says so.
                        self.set("root", &in_partition(label.name, CAPACITY), "100");
                    }
                }
            }
            if self.mode == QueueMode::Legacy && !self.is_absolute && !has_weight && !children.is_empty() {
                let is_refused = |label: &NodeLabel<'_>| {
                    let has_any = shares(label).iter().any(|share| !share.is_zero());
                    match label.claims[parent].as_ref().and_then(|claim| claim.capacity.uniform()) {
                        _ if parent == ROOT => !has_any && !shares(label).is_empty(),
                        Some(own) if own.is_zero() => has_any,
                        Some(Share::Percent(_)) => !has_any,
                        _ => false,
                    }
                };
                if node_labels.iter().any(is_refused) {
                    self.set(&tree.nodes[parent].path, ZERO_SUM, "true");
                }
            }
        }
        self.node_labels = node_labels;
    }

    /// The keys of a claim below `parent`. What cannot be said is blamed on `node`.
    pub(super) fn spell(
        &mut self,
        label: &NodeLabel<'_>,
        node: NodeId,
        parent: NodeId,
        claim: &Capacities,
        among_weights: bool,
    ) -> Vec<(String, String)> {
        let is_weight =
            matches!(claim.capacity.uniform(), Some(Share::Weight(weight)) if weight.thousandths() > 0);
        let is_absolute = self.is_absolute && !is_weight;
        let entries =
            label.resources.iter().map(|resource| (resource, entry(resource, claim.capacity.get(resource))));
        let capacity = match claim.capacity.uniform() {
            _ if is_absolute => vector(entries),
            Some(Share::Percent(percent)) => numbers::bare(percent),
            Some(Share::Weight(weight)) if is_weight || among_weights => weight.to_string(),
            // On Hadoop 3.4 a vector of zeros would make the maximum 0 too.
            _ if entries.clone().all(|(_, value)| value == "0") => "0".to_owned(),
            _ => vector(entries),
        };
        let max = match claim.max.uniform() {
            Some(EVERYTHING) => None,
            _ if label.is_closed(claim) && (is_absolute || self.mode == QueueMode::Vector) => {
                Some(SHUT.to_owned())
            }
            Some(Bound::Percent(percent)) => Some(numbers::bare(percent)),
            _ => Some(self.max_vector(label, node, parent, claim)),
        };
        let max = max.map(|max| (in_partition(label.name, MAX_CAPACITY), max));
        [(in_partition(label.name, CAPACITY), capacity)].into_iter().chain(max).collect()
    }

    fn max_vector(
        &mut self,
        label: &NodeLabel<'_>,
        node: NodeId,
        parent: NodeId,
        claim: &Capacities,
    ) -> String {
        let mut entries = Vec::new();
        for resource in &label.resources {
            let of_parent = label.figures.map(|figures| figures.max(parent, resource));
            let value = match (self.mode, claim.max.get(resource), of_parent) {
                (QueueMode::Legacy, EVERYTHING, _)
                    if self.is_memory_only && *resource != ResourceName::MEMORY =>
                {
                    continue;
                }
                (QueueMode::Legacy, EVERYTHING, Some(amount)) => {
                    (amount / numbers::step(resource)).to_string()
                }
                (_, bound, _) => entry(resource, bound.into()),
            };
            let means_none = self.mode == QueueMode::Vector || *resource == ResourceName::MEMORY;
            let is_raised =
                value == "0" && means_none && label.figures.is_none_or(|it| it.max(ROOT, resource) > 0);
            if is_raised && *resource != ResourceName::MEMORY && claim.max.get(resource).is_zero() {
                let name = label.name;
                self.cannot(
                    node,
                    format!(
                        "in partition {name} its maximum of 0 {resource} is 1, as YARN takes 0 for no limit"
                    ),
                );
            }
            entries.push((resource, if is_raised { "1".to_owned() } else { value }));
        }
        vector(entries)
    }

    /// A queue may access the labels that it has keys for, and the one that its subtree asks for by default.
    pub(super) fn write_access(&mut self) {
        let (tree, queues) = (self.tree, self.outline.queues());
        let labels = self.node_labels.iter().filter(|label| !label.is_default());
        let open = |node: NodeId| {
            labels
                .clone()
                .filter(move |label| label.claims[node].is_some())
                .map(|label| label.name.to_owned())
        };
        let mut access: Vec<BTreeSet<String>> =
            (0..tree.nodes.len()).map(|node| open(node).collect()).collect();
        for &node in &queues {
            let own = self.config.get(&format!("{}.{LABEL_EXPRESSION}", yarn_path(&tree.nodes[node].path)));
            access[node].extend(own.map(|label| label.trim().to_owned()).filter(|label| !label.is_empty()));
        }
        access[ROOT].extend(labels.map(|label| label.name.to_owned()));
        for &node in queues.iter().rev() {
            let own = access[node].clone();
            access[tree.nodes[node].parent.unwrap_or(ROOT)].extend(own);
        }
        for node in queues {
            if tree.nodes[node].parent.is_some_and(|parent| access[node] != access[parent]) {
                let list = access[node].iter().cloned().collect::<Vec<_>>().join(",");
                self.set(&tree.nodes[node].path, LABELS, if list.is_empty() { " ".to_owned() } else { list });
            }
        }
    }
}
