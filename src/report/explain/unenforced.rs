//! The figures of a queue that are only advice, for each sub-cluster where it may run.

use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::engine::{Enforceable, NodeId, Scheduler, SubClusterView, Tree};
use crate::report::document::{Block, Tone};

#[derive(Serialize)]
#[serde(transparent)]
pub struct Unenforced<'a>(Vec<OnSubCluster<'a>>);

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OnSubCluster<'a> {
    sub_cluster: &'a str,
    /// Set where nothing is enforced at all.
    cause: Option<&'static str>,
    figures: Vec<Enforceable>,
    /// Those that its scheduler lacks, in any mode. `None` without a scheduler.
    #[serde(skip)]
    lacking: Option<Vec<Enforceable>>,
}

impl<'a> Unenforced<'a> {
    pub fn new(tree: &'a Tree, id: NodeId) -> Self {
        let is_concerned = |&index: &usize| {
            tree.manager() == Some(index)
                || tree.depth_first(id).any(|below| tree.weight(below, index).is_some())
        };
        let on = |index: usize| {
            let view = SubClusterView { tree, index };
            let cause = view.why_not_enforced(id);
            let lacks = |scheduler: Scheduler| {
                Vec::from_iter(
                    Enforceable::ALL.into_iter().filter(|&figure| !scheduler.enforces(tree, id, figure)),
                )
            };
            let lacking = view.scheduler().map(lacks);
            let figures = lacking.clone().filter(|_| cause.is_none()).unwrap_or(Enforceable::ALL.into());
            OnSubCluster { sub_cluster: view.sub_cluster().name(), cause, figures, lacking }
        };
        Self((0..tree.sub_clusters.len()).filter(is_concerned).map(on).collect())
    }

    /// What follows a figure, such as ` [not enforced on east, west]`.
    pub fn mark(&self, figure: Enforceable) -> String {
        let lacking =
            self.0.iter().filter(|on| on.lacking.as_ref().is_some_and(|figures| figures.contains(&figure)));
        let names: Vec<&str> = lacking.map(|on| on.sub_cluster).collect();
        match names.len() {
            0 => String::new(),
            count if count == self.0.len() => " [not enforced]".to_owned(),
            _ => format!(" [not enforced on {}]", names.join(", ")),
        }
    }

    /// The same for a setting, by the path of its field.
    pub fn mark_field(&self, field: &str) -> String {
        let figure = match crate::api::last_segment(field) {
            _ if field.contains("kueue.drivers.") => Enforceable::AmLimit,
            "capacity" | "minCapacity" => Enforceable::Guaranteed,
            "maxCapacity" => Enforceable::Max,
            "lendingLimit" => Enforceable::LendingLimit,
            "maxAMShare" => Enforceable::AmLimit,
            "maxRunningApplications" => Enforceable::MaxRunningApplications,
            "schedulingPolicy" => Enforceable::SchedulingPolicy,
            "routingPolicy" => Enforceable::RoutingPolicy,
            _ => return String::new(),
        };
        self.mark(figure)
    }

    /// A line for each cause that leaves a sub-cluster without any enforcement.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        let mut by_cause = std::collections::BTreeMap::<&str, Vec<&str>>::new();
        for on in &self.0 {
            on.cause.into_iter().for_each(|cause| by_cause.entry(cause).or_default().push(on.sub_cluster));
        }
        by_cause.into_iter().map(|(cause, names)| {
            Tone::Warning.line(format!("None of this is enforced on {}: {cause}.", names.join(", ")))
        })
    }
}
