//! Which ResourceFlavor stands for each partition.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use smol_str::SmolStr;

use super::objects::{Flavor, Kind, Taint};
use super::quota_object::QuotaObject;
use super::{Scope, State, names};
use crate::api::{DEFAULT_PARTITION, Kind as _, PartitionNodes};
use crate::engine::{ROOT, SubClusterView};
use crate::formats::Remarks;
use crate::formats::kubernetes::{Live, ObjectChange};

const PARTITION_TAINT: &str = "apportion.dev/partition";

#[derive(Debug)]
pub struct Choice<'a> {
    pub partition: &'a str,
    pub name: SmolStr,
    pub flavor: Flavor,
    /// Somebody else made it, and it is never written.
    pub is_borrowed: bool,
}

/// One for each partition, in the order in which Kueue is to try them: work takes the first that it tolerates.
///
/// Running work is charged to a flavor by name. So where the tree's ClusterQueues already use a flavor with a
/// partition's `nodeLabels`, as adopted ones do, that one stands for the partition.
pub fn choose<'a>(view: SubClusterView<'a>, state: &State) -> Vec<Choice<'a>> {
    let object = view.object();
    let mut in_use = in_use(view, state);
    let mut choices = Vec::new();
    for (partition, spec) in object.spec.partition_specs() {
        let own = SmolStr::new(names::flavor(object.name(), partition));
        let is_identified = partition == DEFAULT_PARTITION || !spec.nodes.node_labels.is_empty();
        let theirs = |name: &str| {
            let live = state.flavors.get(name)?;
            (is_identified
                && live.owner.is_none()
                && !names::is_uncounted(name)
                && live.fields.node_labels == spec.nodes.node_labels)
                .then_some(&live.fields)
        };
        let candidates = in_use.iter().filter(|(name, _)| **name == own || theirs(name).is_some());
        let best =
            candidates.max_by_key(|(name, usage)| (**usage, **name == own)).map(|(name, _)| name.clone());
        let name = best.unwrap_or_else(|| own.clone());
        in_use.remove(&name);
        let borrowed = theirs(&name).filter(|_| name != own).cloned();
        let is_borrowed = borrowed.is_some();
        choices.push(Choice {
            partition,
            name,
            flavor: borrowed.unwrap_or_else(|| flavor(partition, &spec.nodes)),
            is_borrowed,
        });
    }
    choices.sort_by_key(|choice| match choice.partition {
        DEFAULT_PARTITION => 1,
        _ if choice.is_open() => 2,
        _ => 0,
    });
    choices
}

/// Writes the tree's own flavors, and deletes those that nothing names any more.
pub fn changes(scope: &Scope<'_>, remarks: &mut Remarks) -> Vec<ObjectChange<Flavor>> {
    let Scope { view, state, owner, choices, renderer } = scope;
    for choice in choices.iter().filter(|choice| choice.is_open() && choice.partition != DEFAULT_PARTITION) {
        remarks.unexpressed.push(format!(
            "keeping other work out of {}, as ResourceFlavor {} has no nodeTaints",
            choice.partition, choice.name
        ));
    }
    let mut changes = Vec::new();
    if view.tree.is_held(ROOT) {
        return changes;
    }
    let own = choices.iter().filter(|choice| !choice.is_borrowed);
    let own = own.map(|choice| (choice.name.as_str(), choice.flavor.clone()));
    let quotas = state.quota_objects().flat_map(|live| &live.fields.quotas);
    let mut needed: HashSet<&str> = quotas.map(|quota| quota.flavor.as_str()).collect();
    for (name, flavor) in own.chain([(renderer.uncounted_flavor.as_str(), Flavor::default())]) {
        needed.insert(name);
        let current = state.flavors.get(name);
        match current.map_or(Ok(()), |live| owner.may_take(live)) {
            Ok(()) => changes.push(ObjectChange::new(name, current, flavor)),
            Err(message) => remarks.conflict(true, message),
        }
    }
    let is_unused = |live: &&Arc<Live<Flavor>>| {
        live.belongs_to(owner) && !live.is_deleting && !needed.contains(live.key.as_str())
    };
    changes.extend(state.flavors.values().filter(is_unused).map(ObjectChange::delete));
    changes
}

/// The partition whose nodes work in any flavor takes up: the one with equal `nodeLabels`, or else the default.
pub fn charged_to<'c, 'a>(choices: &'c [Choice<'a>], state: &State, flavor: &str) -> Option<&'c Choice<'a>> {
    if names::is_uncounted(flavor) {
        return None;
    }
    let labels =
        state.flavors.get(flavor).map(|live| &live.fields.node_labels).filter(|labels| !labels.is_empty());
    let named = choices.iter().find(|choice| choice.name == flavor);
    named
        .or_else(|| choices.iter().find(|choice| Some(&choice.flavor.node_labels) == labels))
        .or_else(|| choices.iter().find(|choice| choice.partition == DEFAULT_PARTITION))
}

impl Choice<'_> {
    /// Whether work may use it without a toleration.
    pub fn is_open(&self) -> bool {
        self.flavor.barriers().next().is_none()
    }
}

/// How much speaks for keeping a flavor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Listed,
    BusyBeforeAdoption,
    Busy,
}

/// The flavors that the tree's ClusterQueues list.
fn in_use(view: SubClusterView<'_>, state: &State) -> BTreeMap<SmolStr, Usage> {
    let leaves = view.tree.nodes.iter().filter(|node| node.is_leaf());
    let named = leaves.filter_map(|node| state.quota_object(Kind::ClusterQueue, names::quota_object(node)));
    let owner = names::owner(view.object());
    let is_own = |live: &&Arc<Live<QuotaObject>>| live.belongs_to(&owner);
    let mut flavors = BTreeMap::new();
    for live in named.chain(state.quota_objects().filter(is_own)) {
        let busy = if is_own(&live) { Usage::Busy } else { Usage::BusyBeforeAdoption };
        let listed = live.fields.quotas.iter().map(|quota| (&quota.flavor, Usage::Listed));
        for (name, usage) in listed.chain(live.status.reserved.iter().map(|(name, _)| (name, busy))) {
            let most = flavors.entry(name.clone()).or_insert(usage);
            *most = usage.max(*most);
        }
    }
    flavors
}

fn flavor(partition: &str, nodes: &PartitionNodes) -> Flavor {
    let given = nodes.node_taints.iter().map(|taint| Taint {
        key: taint.key.as_str().into(),
        value: taint.value.as_deref().unwrap_or_default().into(),
        effect: format!("{:?}", taint.effect).into(),
    });
    let guard = (nodes.node_taints.is_empty() && partition != DEFAULT_PARTITION).then(|| Taint {
        key: PARTITION_TAINT.into(),
        // A partition's name may end in a character that a taint's value may not.
        value: partition.trim_end_matches(['-', '_', '.']).into(),
        effect: "NoSchedule".into(),
    });
    Flavor { node_labels: nodes.node_labels.clone(), node_taints: given.chain(guard).collect() }
}
