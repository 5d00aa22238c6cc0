//! Why Kueue does not admit a Workload.

use serde::Deserialize;
use serde_json::Value;

use super::shortage::Request;
use super::stopped::stopped;
use super::{Answer, Cause, amount_of};
use crate::api::{abridge, closest_spelling};
use crate::engine::{Namespace, NodeId, SubClusterView};
use crate::formats::kubernetes::work::{Work, condition, text};
use crate::formats::kueue::admission::{Admission, Barrier, Destination, Need, Obstacle, Offer, Shortage};
use crate::formats::kueue::{Taint, Waiting};
use crate::report::explain::settings::Settings;
use crate::report::surroundings::Surroundings;
use crate::units::{ResourceName, Resources};

/// Words of Kueue's for what it refuses whatever the quota, and what they mean.
const REFUSALS: [(&str, &str); 3] = [
    ("LimitRange", "its requests break a LimitRange of its namespace"),
    ("validation failed", "a container requests more than its limit"),
    ("topology", "its Pods do not fit the topology that they ask for"),
];

pub fn of_work(work: &Work<'_>, workload: &Value, surroundings: &Surroundings<'_>) -> Answer {
    let who = work.title();
    let namespace = surroundings.namespace(work.namespace());
    let local_queue = text(&workload["spec"]["queueName"]);
    let answer = match surroundings.destination(&namespace, local_queue) {
        None => outside(&who, "this cluster has no SubCluster with spec.kubernetes.kueue".to_owned()),
        Some((_, Destination::NoLocalQueue)) => no_local_queue(&who, surroundings, &namespace, local_queue),
        Some((_, Destination::OutsideTree { cluster_queue, former_path: None })) => {
            outside(&who, format!("its ClusterQueue {cluster_queue} serves no Queue"))
        }
        Some((_, Destination::OutsideTree { cluster_queue, former_path: Some(path) })) => {
            let cause =
                format!("its ClusterQueue {cluster_queue} is a leftover of {path}, which has left the tree");
            outside(&who, cause)
                .remedy("Submit it to another LocalQueue, or bring that Queue back.".to_owned())
        }
        Some((view, Destination::Leaf { leaf, cluster_queue })) => {
            let settings = Settings { tree: view.tree, manifests: surroundings.manifests };
            let admission = Admission::new(view, &surroundings.kueue);
            Queued { who: &who, view, settings, leaf, cluster_queue, admission }
                .answer(&namespace, work, workload)
        }
    };
    let reserved = condition(workload, "QuotaReserved");
    let words = reserved["message"].as_str().map(|message| format!("Kueue says: {message}"));
    answer.note(words)
}

fn outside(who: &str, cause: String) -> Answer {
    Answer::new(
        Cause::NotEnforced,
        format!("{who} waits in Kueue, for quota that apportion does not set: {cause}."),
    )
}

fn no_local_queue(who: &str, surroundings: &Surroundings<'_>, namespace: &Namespace, name: &str) -> Answer {
    let summary =
        format!("{who} waits, because the namespace {} has no LocalQueue {name:?}.", namespace.name);
    let others = surroundings.local_queue_names(namespace);
    let label = "Set its label kueue.x-k8s.io/queue-name to";
    let relabel = match closest_spelling(name, others.iter().map(String::as_str)) {
        Some(meant) => Some(format!("{label} {meant}.")),
        None => (!others.is_empty()).then(|| format!("{label} one that exists: {}.", abridge(&others))),
    };
    let select = "For a LocalQueue there, have a leaf's namespaceSelector match the namespace.".to_owned();
    Answer::new(Cause::NoLocalQueue, summary).remedy(relabel).remedy(select)
}

/// A Workload in the ClusterQueue of a leaf.
struct Queued<'a> {
    who: &'a str,
    view: SubClusterView<'a>,
    settings: Settings<'a>,
    leaf: NodeId,
    cluster_queue: String,
    admission: Admission<'a>,
}

/// How a need fares in one partition.
enum Fit {
    Now,
    Later(Answer),
    Never(Answer),
}

impl Fit {
    fn rank(&self) -> u8 {
        match self {
            Self::Now => 0,
            Self::Later(answer) if answer.cause == Cause::Borrowed => 1,
            Self::Later(_) => 2,
            Self::Never(_) => 3,
        }
    }
}

impl<'a> Queued<'a> {
    fn answer(&self, namespace: &Namespace, work: &Work<'_>, workload: &Value) -> Answer {
        let Self { who, view, leaf, .. } = *self;
        let path = &view.tree.nodes[leaf].path;
        let Some(waiting) = Deserialize::deserialize(workload).ok().and_then(Waiting::read) else {
            let summary =
                format!("Quota is not the cause: {who} is on hold, so Kueue does not consider it yet.");
            return Answer::new(Cause::NotQuota, summary);
        };
        let unenforced = view.why_not_enforced(leaf);
        if let Some(answer) =
            stopped(self.settings, leaf, &format!("{who} waits")).filter(|_| unenforced.is_none())
        {
            return answer;
        }
        if let Some(obstacle) = self.admission.obstacle(namespace, &self.cluster_queue, &waiting) {
            return self.hindered(obstacle, namespace);
        }
        if let Some(cause) = unenforced {
            let name = view.sub_cluster().name();
            let cause = format!("the SubCluster {name} does not enforce {path}, as {cause}");
            return outside(who, cause).remedy(format!("See: kubectl describe asc {name}"));
        }
        let needs = self.admission.needs(&self.cluster_queue, &waiting);
        let uncounted = self.admission.uncounted_shortage(&self.cluster_queue, &waiting);
        let fits =
            needs.iter().map(|need| self.fit_of_need(need)).chain(uncounted.map(|it| self.uncounted(&it)));
        match fits.max_by_key(Fit::rank) {
            Some(Fit::Later(answer) | Fit::Never(answer)) => answer,
            Some(Fit::Now) | None => self.with_room(work, workload),
        }
    }

    fn with_room(&self, work: &Work<'_>, workload: &Value) -> Answer {
        let who = self.who;
        let path = &self.view.tree.nodes[self.leaf].path;
        let message = text(&condition(workload, "QuotaReserved")["message"]);
        if let Some((_, cause)) = REFUSALS.iter().find(|(words, _)| message.contains(words)) {
            let summary = format!("Quota is not the cause: Kueue does not admit {who}, because {cause}.");
            return Answer::new(Cause::NotQuota, summary);
        }
        let summary = format!("{who} is queued in {path}, whose quota has room for it.");
        let soon = "Kueue usually admits it within seconds. If not, check that Kueue runs.".to_owned();
        if !self.admission.is_strictly_in_order(&self.cluster_queue) {
            return Answer::new(Cause::Queued, summary).remedy(soon);
        }
        let strict = format!("The ClusterQueue {} is StrictFIFO", self.cluster_queue);
        let Some(first) = work.first_in_line(workload) else {
            let remedy = format!("{strict}, so it may be behind earlier work that does not fit.");
            return Answer::new(Cause::Queued, summary).remedy(remedy).remedy(soon);
        };
        Answer::new(Cause::EarlierWork, format!("{summary} {strict}, so it waits behind {first}."))
            .remedy(format!("Find out why {first} waits, or delete it."))
            .remedy(
                "To let work pass that fits, set the ClusterQueue's queueingStrategy to BestEffortFIFO."
                    .to_owned(),
            )
    }

    fn uncounted(&self, Shortage { resource, request, used, limit }: &Shortage) -> Fit {
        let who = self.who;
        let [asked, most] = [request, limit].map(|amount| amount_of(resource, *amount));
        if *limit == 0 && resource.is_extended() {
            let summary = format!("{who} can never start: it asks for {asked}, and no node has any.");
            let remedy = format!("Check how {resource} is spelled, or add nodes that have it.");
            return Fit::Never(Answer::new(Cause::NeverFits, summary).remedy(remedy));
        }
        let quota = format!(
            "the ClusterQueue {} allows {most}, a quota that apportion does not set",
            self.cluster_queue
        );
        let raise = format!("Raise the quota for {resource} in that ClusterQueue.");
        if request > limit {
            let summary = format!("{who} can never start: it asks for {asked}, and {quota}.");
            return Fit::Never(Answer::new(Cause::NeverFits, summary).remedy(raise));
        }
        let summary =
            format!("{who} waits for {asked}, because {quota}, and uses {}.", resource.unit().rounded(*used));
        Fit::Later(
            Answer::new(Cause::OtherQuota, summary)
                .remedy("Wait until other work ends.".to_owned())
                .remedy(raise),
        )
    }

    fn hindered(&self, obstacle: Obstacle, namespace: &Namespace) -> Answer {
        let queue = format!("ClusterQueue {}", self.cluster_queue);
        let resume = "Set its spec.stopPolicy to None.".to_owned();
        let (cause, words, remedy) = match obstacle {
            Obstacle::LocalQueueStopped => (Cause::Stopped, "its LocalQueue is stopped".to_owned(), resume),
            Obstacle::ClusterQueueStopped => (Cause::Stopped, format!("the {queue} is stopped"), resume),
            Obstacle::Inactive(message) => (
                Cause::Inactive,
                format!("the {queue} is not active: {}", message.trim_end_matches('.')),
                format!("See: kubectl describe clusterqueue {}", self.cluster_queue),
            ),
            Obstacle::NamespaceNotSelected => (
                Cause::NamespaceNotSelected,
                format!("the {queue} does not admit the namespace {}", namespace.name),
                format!("Have the namespaceSelector of {} match it.", self.view.tree.nodes[self.leaf].path),
            ),
            Obstacle::NotCovered(resource) => (
                Cause::NeverFits,
                format!("the {queue} has no quota for {resource}"),
                format!("Drop that request, or add {resource} to the ClusterQueue's resourceGroups."),
            ),
        };
        Answer::new(cause, format!("{} waits, because {words}.", self.who)).remedy(remedy)
    }

    /// Sets of Pods that can never be in one partition together may still fit apart.
    fn fit_of_need(&self, Need { requests, offers }: &Need<'a>) -> Fit {
        let mut sum = Resources::default();
        requests.values().for_each(|request| sum.add(request));
        let has_choice = offers.iter().filter(|offer| offer.barrier.is_none()).count() > 1;
        match self.best_fit(offers, &sum) {
            Fit::Never(_) if has_choice && requests.len() > 1 => {
                let apart = requests.values().map(|request| self.best_fit(offers, request));
                apart.max_by_key(Fit::rank).unwrap_or(Fit::Now)
            }
            together => together,
        }
    }

    /// Where the Pods may go. If they can never run there, a partition that they may not use is the likelier intent.
    fn best_fit(&self, offers: &[Offer<'a>], request: &Resources) -> Fit {
        let fits = Vec::from_iter(offers.iter().map(|offer| (offer, self.fit(offer, request))));
        let (open, barred): (Vec<_>, Vec<_>) =
            fits.into_iter().partition(|(offer, _)| offer.barrier.is_none());
        let lacks = |offer: &Offer<'_>| offer.lacking.iter().any(|name| request.get(name) > 0);
        let best = open.into_iter().min_by_key(|(offer, fit)| (fit.rank(), lacks(offer)));
        let has_no_open = best.as_ref().is_none_or(|(offer, _)| lacks(offer));
        let mut barred = barred
            .into_iter()
            .filter(|(offer, fit)| !matches!(fit, Fit::Never(_)) || has_no_open && !lacks(offer));
        match (best, barred.next()) {
            (Some((_, fit @ (Fit::Now | Fit::Later(_)))), _) | (Some((_, fit)), None) => fit,
            (_, Some((_, fit @ Fit::Never(_)))) => fit,
            (_, Some((offer, _))) => Fit::Never(self.barred(offer, request)),
            (None, None) => Fit::Never(self.nowhere(request)),
        }
    }

    fn fit(&self, offer: &Offer<'a>, request: &Resources) -> Fit {
        let Self { who, view, settings, leaf, .. } = *self;
        if let Some((name, amount)) = request.iter().find(|(name, _)| offer.lacking.contains(name)) {
            let summary = format!(
                "{who} can never start: it asks for {}, and no partition that it may use has any.",
                amount_of(name, amount)
            );
            let remedy = format!("Check its nodeSelector, or add nodes that have {name}.");
            return Fit::Never(Answer::new(Cause::NeverFits, summary).remedy(remedy));
        }
        let Some(partition) = view.tree.partition(offer.partition) else { return Fit::Now };
        let requests = Vec::from_iter(request.iter().filter_map(|(name, amount)| {
            Some(Request { view, settings, leaf, partition, resource: partition.resource(name)?, amount })
        }));
        let lead = format!("{who} can never start: it");
        let mut after_growth: Option<Answer> = None;
        let mut rest: Vec<&Request<'_>> = Vec::new();
        for request in &requests {
            let lent = self.admission.lent(offer, &partition.resources[request.resource]);
            match request.fits_only_with(who, lent) {
                Some(answer) => after_growth = after_growth.or(Some(answer)),
                None => rest.push(request),
            }
        }
        if let Some(first) = rest.iter().find_map(|request| request.never_fits(&lead)) {
            let others = rest.iter().filter_map(|request| request.never_fits("It also")).skip(1);
            return Fit::Never(others.fold(first, Answer::and));
        }
        if let Some(answer) = after_growth {
            return Fit::Later(answer);
        }
        if let Some(shortage) = self.admission.driver_shortage(leaf, &self.cluster_queue, offer, request) {
            return self.drivers(&shortage);
        }
        // It takes back a guarantee only if all that is short is borrowed.
        let shortages = requests.iter().filter_map(|request| request.shortage(who, request.amount));
        shortages.min_by_key(|answer| answer.cause == Cause::Borrowed).map_or(Fit::Now, Fit::Later)
    }

    fn drivers(&self, Shortage { resource, request, used, limit }: &Shortage) -> Fit {
        let who = self.who;
        let path = &self.view.tree.nodes[self.leaf].path;
        let [asked, most] = [request, limit].map(|amount| amount_of(resource, *amount));
        let raise = match *resource == ResourceName::PODS {
            true => format!("Raise limits.maxRunningApplications of {path}."),
            false => format!("Raise maxAMShare or kueue.drivers.minCapacity of {path}."),
        };
        if request > limit {
            let summary = format!(
                "{who} can never start: it asks for {asked}, and the drivers of {path} may use {most}."
            );
            return Fit::Never(Answer::new(Cause::NeverFits, summary).remedy(raise));
        }
        let used = resource.unit().rounded(*used);
        let summary =
            format!("{who} waits, because the drivers of {path} use {used} of their limit of {most}.");
        let wait = "Wait until another application ends.".to_owned();
        Fit::Later(Answer::new(Cause::DriverLimit, summary).remedy(wait).remedy(raise))
    }

    fn barred(&self, offer: &Offer<'_>, request: &Resources) -> Answer {
        let lead =
            format!("{} can get its {} only in partition {}", self.who, request.summary(), offer.partition);
        match &offer.barrier {
            Some(Barrier::Taint(Taint { key, value, effect })) => {
                let value = if value.is_empty() {
                    "operator: Exists".to_owned()
                } else {
                    format!("value: {value:?}")
                };
                let summary = format!("{lead}, and does not tolerate that partition's taint {key}.");
                let remedy =
                    format!("Add to its Pods: tolerations: [{{key: {key}, {value}, effect: {effect}}}]");
                Answer::new(Cause::NoToleration, summary).remedy(remedy)
            }
            Some(Barrier::NodeLabels(labels)) => {
                let summary = format!("{lead}, and its nodeSelector or affinity rules out those nodes.");
                Answer::new(Cause::NeverFits, summary)
                    .remedy(format!("Let its Pods run on nodes with {labels}."))
            }
            None => self.nowhere(request),
        }
    }

    fn nowhere(&self, request: &Resources) -> Answer {
        let summary = format!(
            "{} can never start: no partition that it may use offers {}.",
            self.who,
            request.summary()
        );
        Answer::new(Cause::NeverFits, summary)
            .remedy("Check its nodeSelector, affinity and tolerations.".to_owned())
    }
}
