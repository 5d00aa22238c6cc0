//! Why a ResourceQuota refuses Pods.

use serde::Deserialize;

use super::shortage::Request;
use super::stopped::stopped;
use super::{Answer, Cause, amount_of, place};
use crate::api::{HardLimit, abridge};
use crate::engine::{NodeId, Scheduler, SubClusterPartition, SubClusterView, Table};
use crate::formats::kubernetes::PodResources;
use crate::formats::kubernetes::work::Work;
use crate::formats::resource_quota::admission::{Budgets, Refusal, refusals};
use crate::report::explain::settings::Settings;
use crate::report::surroundings::Surroundings;
use crate::units::{ResourceName, saturating_sum};

const AWAIT_THE_EVENT: &str = "Wait for its next FailedCreate Event, from which apportion learns of the Pod. After many \
                               rejections, Kubernetes sends only one every 5 minutes.";

fn is_max(view: SubClusterView<'_>) -> bool {
    matches!(view.scheduler(), Some(Scheduler::ResourceQuota(HardLimit::Max)))
}

/// A quota cannot tell partitions apart, so a figure is their sum.
fn sum(
    view: SubClusterView<'_>,
    id: NodeId,
    name: &ResourceName,
    table: fn(&SubClusterPartition) -> &Table,
) -> u64 {
    let partitions = view.tree.partitions.iter();
    saturating_sum(partitions.filter_map(|it| Some(table(view.part_of(it)?).get(id, it.resource(name)?))))
}

/// One resource of what a leaf's namespaces may have in all.
struct Budget<'a> {
    request: Request<'a>,
    resource: &'a ResourceName,
    limit: u64,
    used: u64,
}

impl<'a> Budget<'a> {
    fn new(request: &Request<'a>) -> Self {
        let Request { view, leaf, partition, .. } = *request;
        let resource = &partition.resources[request.resource];
        let limit = sum(view, leaf, resource, if is_max(view) { |it| &it.max } else { |it| &it.guaranteed });
        Self { request: *request, resource, limit, used: sum(view, leaf, resource, |it| &it.used) }
    }

    /// The most that this sub-cluster could come to have of it, as slices follow the load.
    fn most(&self) -> u64 {
        let Request { view, leaf, .. } = self.request;
        let whole = view.tree.partitions.iter().filter_map(|partition| {
            let resource = partition.resource(self.resource)?;
            let table = if is_max(view) { &partition.max } else { &partition.guaranteed };
            Some(table.get(leaf, resource).min(view.part_of(partition)?.capacity[resource]))
        });
        saturating_sum(whole)
    }

    /// `the guarantee of root.web`
    fn name(&self) -> String {
        let figure = if is_max(self.request.view) { "max" } else { "guarantee" };
        format!("the {figure} of {}", self.request.view.tree.nodes[self.request.leaf].path)
    }

    fn raise(&self) -> Option<String> {
        let request = &self.request;
        if is_max(request.view) { request.raise_max(request.leaf) } else { request.raise_guarantee() }
    }

    fn waits(&self, who: &str) -> String {
        format!(
            "{who} waits for {}{}",
            amount_of(self.resource, self.request.amount),
            place(self.request.view, None)
        )
    }

    fn used_up(&self, who: &str) -> Option<Answer> {
        let unit = self.resource.unit();
        let summary = format!(
            "{}, because a ResourceQuota holds it to {}, and {} of that {} is in use.",
            self.waits(who),
            self.name(),
            unit.rounded(self.used),
            unit.rounded(self.limit)
        );
        let cause = if is_max(self.request.view) { Cause::Max } else { Cause::Guarantee };
        let wait =
            (self.used > 0).then(|| "Wait until its other Pods end, or lower their requests.".to_owned());
        let is_short = self.used.saturating_add(self.request.amount) > self.limit;
        is_short.then(|| Answer::new(cause, summary).remedy(wait).remedy(self.raise()))
    }

    /// A limit rises only into room that others have left.
    fn held_by_others(&self, who: &str) -> Option<Answer> {
        let view = self.request.view;
        let excess = |id: NodeId| {
            let used = sum(view, id, self.resource, |it| &it.used);
            used.saturating_sub(sum(view, id, self.resource, |it| &it.guaranteed))
        };
        let others = (0..view.tree.nodes.len()).filter(|&id| view.tree.nodes[id].children.is_empty());
        let mut others = Vec::from_iter(others.filter(|&id| id != self.request.leaf && excess(id) > 0));
        others.sort_by_key(|&id| std::cmp::Reverse(excess(id)));
        let words = |&id: &NodeId| {
            format!("{} ({})", view.tree.nodes[id].path, self.resource.unit().rounded(excess(id)))
        };
        let summary = format!(
            "{}, because others still use a part of {}, from when their shares were larger. They are: {}.",
            self.waits(who),
            self.name(),
            abridge(&Vec::from_iter(others.iter().map(words)))
        );
        let remedy =
            "Wait until their Pods end, or ask them to stop some. A ResourceQuota evicts nothing.".to_owned();
        let left = self.limit.saturating_sub(saturating_sum(others.iter().copied().map(excess)));
        (self.used.saturating_add(self.request.amount) > left && !others.is_empty() && !is_max(view))
            .then(|| Answer::new(Cause::Borrowed, summary).remedy(remedy))
    }
}

pub fn room(request: &Request<'_>) -> u64 {
    let budget = Budget::new(request);
    budget.limit.saturating_sub(budget.used)
}

pub fn of_leaf(request: &Request<'_>, who: &str) -> Option<Answer> {
    let budget = Budget::new(request);
    budget.used_up(who).or_else(|| budget.held_by_others(who))
}

/// For work that lacks Pods. `None` if no quota would refuse the next one.
pub fn of_work(work: &Work<'_>, surroundings: &Surroundings<'_>) -> Option<Answer> {
    let pod = PodResources::deserialize(work.pod_spec()).ok()?;
    let refusals = refusals(&surroundings.quotas, work.namespace(), &pod);
    let answers = refusals.iter().map(|refusal| of_refusal(work, refusal, surroundings));
    // A limit rises only for a Pod that fits in every resource, so any other cause comes first.
    let (position, mut answer) =
        answers.enumerate().min_by_key(|(_, answer)| answer.cause == Cause::Queued)?;
    let also = |Refusal { quota, resource, request, used, limit, .. }: &Refusal| match request {
        None => format!("The ResourceQuota {quota} also needs a request for {resource}."),
        Some(request) => format!(
            "The ResourceQuota {quota} also has no room for its {}: it allows {}, of which {} is in use.",
            amount_of(resource, *request),
            resource.unit().rounded(*limit),
            resource.unit().rounded(*used)
        ),
    };
    let others = refusals.iter().enumerate().filter(|(other, _)| *other != position);
    answer.notes.extend(others.map(|(_, refusal)| also(refusal)));
    Some(answer)
}

fn of_refusal(work: &Work<'_>, refusal: &Refusal, surroundings: &Surroundings<'_>) -> Answer {
    let who = work.title();
    let Refusal { quota, resource, .. } = refusal;
    let Some(amount) = refusal.request else {
        let summary = format!(
            "{who} can start no Pod: the ResourceQuota {quota} limits {resource}, and a container requests none."
        );
        let remedy = format!(
            "Set resources.requests.{resource} on every container, or give the namespace a LimitRange with a defaultRequest."
        );
        return Answer::new(Cause::NoRequest, summary).remedy(remedy);
    };
    let own = surroundings.quota_leaf(work.namespace()).filter(|_| refusal.is_own);
    let in_tree = own.and_then(|(view, leaf)| by_the_tree(surroundings, view, leaf, refusal, amount, &who));
    in_tree.unwrap_or_else(|| outside_the_tree(refusal, amount, &who))
}

fn outside_the_tree(refusal: &Refusal, amount: u64, who: &str) -> Answer {
    let Refusal { quota, resource, used, limit, is_own, .. } = refusal;
    let (whose, remedy) = match is_own {
        true => (
            "which the tree no longer follows",
            "Bring the namespace back into a leaf of the tree.".to_owned(),
        ),
        false => (
            "whose limit apportion does not set",
            format!("Ask whoever keeps that quota to raise its {resource}."),
        ),
    };
    let summary = format!(
        "{who} waits for {}, because of the ResourceQuota {quota}, {whose}: {} of its {} is in use.",
        amount_of(resource, amount),
        resource.unit().rounded(*used),
        resource.unit().rounded(*limit)
    );
    Answer::new(Cause::OtherQuota, summary).remedy(remedy)
}

fn by_the_tree(
    surroundings: &Surroundings<'_>,
    view: SubClusterView<'_>,
    leaf: NodeId,
    refusal: &Refusal,
    amount: u64,
    who: &str,
) -> Option<Answer> {
    let settings = Settings { tree: view.tree, manifests: surroundings.manifests };
    if let Some(answer) = stopped(settings, leaf, &format!("{who} can start no Pod")) {
        return Some(answer);
    }
    let mut partitions = view.tree.partitions.iter().filter(|partition| view.part_of(partition).is_some());
    let (partition, resource) = partitions.find_map(|it| Some((it, it.resource(&refusal.resource)?)))?;
    let namespaces = Budgets::new(view, &surroundings.quotas).namespaces(leaf);
    let mut budget = Budget::new(&Request { view, settings, leaf, partition, resource, amount });
    // The quota is fresher than the status.
    budget.used = if namespaces > 1 { budget.used.max(refusal.used) } else { refusal.used };
    let rounded = |amount: u64| refusal.resource.unit().rounded(amount);
    let quota = format!(
        "Its ResourceQuota {} allows {}, of which {} is in use",
        refusal.quota,
        amount_of(&refusal.resource, refusal.limit),
        rounded(refusal.used)
    );
    if let Some(cause) = view.why_not_enforced(leaf) {
        let summary = format!(
            "{who} waits for {}. {quota}, and does not follow the tree, as {cause}.",
            amount_of(&refusal.resource, amount)
        );
        let remedy = format!("See: kubectl describe asc {}", view.sub_cluster().name());
        return Some(Answer::new(Cause::NotEnforced, summary).remedy(remedy));
    }
    let most = budget.most();
    if amount > most {
        let summary = format!(
            "{who} can never start a Pod: each asks for {}, and a ResourceQuota holds it to {}, which is {}.",
            amount_of(&refusal.resource, amount),
            budget.name(),
            rounded(most)
        );
        let smaller =
            (most > 0).then(|| format!("Ask for at most {} in one Pod.", amount_of(&refusal.resource, most)));
        return Some(Answer::new(Cause::NeverFits, summary).remedy(smaller).remedy(budget.raise()));
    }
    let is_shared = namespaces > 1;
    let sharing = is_shared.then(|| {
        format!(
            "{quota}. {namespaces} namespaces share {}, and their total is from the last poll.",
            budget.name()
        )
    });
    let answer = budget.used_up(who).or_else(|| budget.held_by_others(who)).unwrap_or_else(|| {
        let summary = format!(
            "{}. {quota}, but {} has room, so apportion is about to raise it.",
            budget.waits(who),
            budget.name()
        );
        let remedy = format!("If this lasts, see: kubectl describe asc {}", view.sub_cluster().name());
        Answer::new(Cause::Queued, summary)
            .remedy(is_shared.then(|| AWAIT_THE_EVENT.to_owned()))
            .remedy(remedy)
    });
    Some(if answer.cause == Cause::Queued { answer } else { answer.note(sharing) })
}
