//! Passes policy, state and routing down the tree, and checks the nesting of policies.

use super::{NodeId, TemplateKind, Tree};
use crate::api::SchedulingPolicy::{self, Drf, Fair, Fifo};
use crate::api::{Reason, State};

pub fn inherit(tree: &mut Tree) {
    for id in 0..tree.nodes.len() {
        let node = &tree.nodes[id];
        let (own, parent) = (node.settings(), node.parent.map(|parent| &tree.nodes[parent]));
        let is_stopped =
            own.state == Some(State::Stopped) || parent.is_some_and(|parent| parent.state == State::Stopped);
        let routing_policy =
            own.routing_policy.or(parent.map(|parent| parent.routing_policy)).unwrap_or_default();
        let choices_from = if own.sub_clusters.is_empty() {
            parent.and_then(|parent| parent.choices_from)
        } else {
            Some(id)
        };
        let inherited = parent.map_or(Drf, |parent| parent.policy);
        let (wanted, is_leaf) = (own.scheduling_policy.unwrap_or(inherited), node.is_leaf());

        let node = &mut tree.nodes[id];
        node.state = if is_stopped { State::Stopped } else { State::Running };
        node.routing_policy = routing_policy;
        node.choices_from = choices_from;
        node.policy = if is_allowed(wanted, inherited, is_leaf) { wanted } else { inherited };
        // An auto-created queue's mistake is its owner's.
        if node.auto.is_none() {
            if node.policy != wanted {
                report_nesting(tree, id, wanted);
            }
            check_templates(tree, id);
        }
    }
}

fn is_allowed(policy: SchedulingPolicy, parent: SchedulingPolicy, is_leaf: bool) -> bool {
    match policy {
        Drf => parent == Drf,
        Fair => true,
        Fifo => is_leaf,
    }
}

fn report_nesting(tree: &mut Tree, id: NodeId, wanted: SchedulingPolicy) {
    let node = &tree.nodes[id];
    let (name, runs) = (node.name(), node.policy);
    let (message, others): (String, Vec<NodeId>) = match node.parent {
        Some(parent) if wanted == Drf => {
            let message = format!(
                "Queue {name:?} asks for DRF under {:?}, which is Fair, so it runs with Fair. Set the parent to DRF, or \
                 the child to Fair or FIFO.",
                tree.nodes[parent].name()
            );
            (message, vec![parent])
        }
        _ => {
            let message = format!(
                "Queue {name:?} asks for FIFO, which allows no children, so it runs with {runs}. Set it to Fair or DRF."
            );
            (message, node.children.clone().filter(|&child| tree.nodes[child].auto.is_none()).collect())
        }
    };
    for id in others.into_iter().chain([id]) {
        tree.nodes[id].report(Reason::PolicyNotAllowed, || message.clone());
    }
}

/// Templates are checked as written, so that a mistake shows before the first child exists.
fn check_templates(tree: &mut Tree, id: NodeId) {
    let node = &tree.nodes[id];
    let Some(spec) = node.auto_create() else { return };
    let policy = |kind: TemplateKind| kind.resolve(Some(spec)).1.scheduling_policy;
    let groups = spec.namespaces.as_ref().is_some_and(|source| source.group_by_label.is_some());
    let may_nest = spec.max_depth() > 1 && (spec.on_demand || groups);
    let between = if may_nest && policy(TemplateKind::Parent) == Some(Fair) { Fair } else { node.policy };
    let cases = [
        (TemplateKind::Leaf, node.policy),
        (TemplateKind::Parent, node.policy),
        (TemplateKind::Nested, between),
    ];
    let broken = cases.into_iter().find_map(|(kind, parent)| {
        let wanted =
            policy(kind).filter(|&wanted| !is_allowed(wanted, parent, kind != TemplateKind::Parent))?;
        Some((kind.resolve(Some(spec)).0, wanted, parent))
    });
    if let Some((field, wanted, parent)) = broken {
        tree.nodes[id].report(Reason::PolicyNotAllowed, || match wanted {
            Fifo => format!(
                "autoCreate.{field} asks for FIFO, which allows no children, so those queues run with {parent}. Set it \
                 to Fair or DRF."
            ),
            _ => format!(
                "autoCreate.{field} asks for DRF under a parent that is Fair, so those queues run with Fair. Set the \
                 parent to DRF, or the template to Fair."
            ),
        });
    }
}
