//! What each object should become, given what exists: what is wanted, held, in the way, or left over.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::flavors::{self, Choice};
use super::holder::QuotaObject;
use super::objects::{Change, Flavor, Kind, Live, LocalQueue, OWNER_LABEL, Owned};
use super::render::{self, Renderer};
use super::{State, names};
use crate::api::{DEFAULT_PARTITION, Kind as _};
use crate::backend::{Blocker, Difference, Retirement, Target, abridge};
use crate::engine::{NodeId, ROOT};
use crate::status::EnforcementState;

pub struct Goal<'a> {
    pub target: &'a Target<'a>,
    pub state: &'a State,
    /// The value of [`OWNER_LABEL`].
    pub owner: String,
    /// These three hold only what differs.
    pub flavors: Vec<Change<'a, Flavor>>,
    /// The tree's, parents first, and then the leftovers.
    pub holders: Vec<Change<'a, QuotaObject>>,
    pub local_queues: Vec<Change<'a, LocalQueue>>,
    /// The leaves whose ClusterQueues follow the tree.
    pub leaves: Vec<NodeId>,
    /// Holders that the tree names and may not take, or cannot write.
    pub in_the_way: Vec<&'a Live<QuotaObject>>,
    /// The ClusterQueues that it may take, and cannot write now.
    pub aside: HashSet<String>,
    /// What the budget cut short, as it was wanted.
    pub uncut: HashMap<(Kind, String), QuotaObject>,
    pub blockers: Vec<Blocker>,
    pub waiting: Vec<String>,
    pub leftovers: BTreeSet<String>,
    unenforced: Vec<String>,
}

/// The queue that asks for each holder.
type Claims<'a> = HashMap<(Kind, &'a str), NodeId>;

impl<'a> Goal<'a> {
    pub fn new(target: &'a Target<'a>, state: &'a State) -> Self {
        let mut goal = Self {
            target,
            state,
            owner: names::label(target.object().name()),
            flavors: Vec::new(),
            holders: Vec::new(),
            local_queues: Vec::new(),
            leaves: Vec::new(),
            in_the_way: Vec::new(),
            aside: HashSet::default(),
            uncut: HashMap::default(),
            blockers: Vec::new(),
            waiting: Vec::new(),
            leftovers: BTreeSet::new(),
            unenforced: render::advice(target.tree).map(str::to_owned).collect(),
        };
        let choices = flavors::choose(target, state);
        let renderer = Renderer::new(target, state, &choices);
        let claims = goal.want_holders(&renderer);
        goal.retire_holders(&claims);
        goal.want_flavors(&choices, &renderer.uncounted_flavor);
        goal.set_aside(&choices);
        goal.keep_to_budget(&renderer, &choices);
        goal.want_local_queues();
        let owner = &goal.owner;
        goal.holders.retain(|change| change.is_needed(owner));
        goal.flavors.retain(|change| change.is_needed(owner));
        goal
    }

    pub fn root(&self) -> &'a str {
        names::holder(&self.target.tree.nodes[ROOT])
    }

    pub fn conflict(&mut self, stops_everything: bool, message: String) {
        self.blockers.push(Blocker { state: EnforcementState::Conflict, message, stops_everything });
    }

    /// Whether an object may be written. If not, that is reported.
    pub fn may_take<T: Owned>(&mut self, live: &Live<T>, stops_everything: bool) -> bool {
        let way_out = match &live.owner {
            Some(owner) if *owner == self.owner => return true,
            None if self.target.object().spec.adopt => return true,
            None => {
                "apportion did not write it. Set spec.adopt to take it over, or use another name".to_owned()
            }
            Some(other) => format!(
                "it belongs to the SubCluster {other}. If that one is gone, remove the label {OWNER_LABEL} and set spec.adopt"
            ),
        };
        self.conflict(
            stops_everything,
            format!("{} {} is in the way: {way_out}.", live.fields.kind(), live.key),
        );
        false
    }

    /// A held family's parent holds what its children leave, so it stands still with them.
    fn is_frozen(&self, node: NodeId) -> bool {
        self.target.tree.is_held(node)
    }

    fn want_holders(&mut self, renderer: &Renderer<'_>) -> Claims<'a> {
        let (tree, mut claims) = (self.target.tree, Claims::default());
        for (id, node) in tree.nodes.iter().enumerate() {
            let name = names::holder(node);
            for mut holder in renderer.holders(id) {
                let (kind, now) = (holder.kind(), self.state.holder(holder.kind(), name));
                if let Some(other) = claims.insert((kind, name), id) {
                    let (first, second) = (&tree.nodes[other].path, &node.path);
                    self.conflict(
                        true,
                        format!("{first} and {second} both ask for {kind} {name}. Change kueue.name on one."),
                    );
                    continue;
                }
                // Members of a Cohort that is in the way would share its quota.
                if let Some(live) = now.filter(|live| !self.may_take(live, kind == Kind::Cohort)) {
                    self.in_the_way.push(live);
                    continue;
                }
                if self.is_frozen(id) {
                    continue;
                }
                if now.is_some_and(|live| live.is_deleting) {
                    self.waiting.push(format!(
                        "{kind} {name} is being deleted, and is made anew when its work has ended"
                    ));
                    continue;
                }
                if let Some(live) = now {
                    keep_adopted_selector(&mut holder, live);
                }
                self.leaves.extend((kind == Kind::ClusterQueue).then_some(id));
                self.holders.push(Change { key: name.to_owned(), now, then: Some(holder) });
            }
        }
        claims
    }

    fn retire_holders(&mut self, claims: &Claims<'_>) {
        let (state, root) = (self.state, self.root());
        let parents: HashSet<&str> =
            state.holders().filter_map(|live| live.fields.parent.as_deref()).collect();
        for live in state.holders() {
            let (kind, name, path) = (live.fields.kind(), live.key.as_str(), &live.fields.path);
            if !live.belongs_to(&self.owner) || claims.contains_key(&(kind, name)) {
                continue;
            }
            self.leftovers.insert(format!("{path} ({kind} {name})"));
            let cohort = |name: &'a str| claims.get(&(Kind::Cohort, name)).map(|&node| (name, node));
            // A leaf that became a parent drains under its own Cohort, and so under its maximum.
            let home = cohort(name).or_else(|| cohort(live.fields.parent.as_deref()?));
            let is_drained = match kind {
                Kind::Cohort => !parents.contains(name),
                _ => live.fields.is_stopped() && live.activity.workloads == 0 && !live.activity.is_behind,
            };
            let retirement = self.target.retirement(path, is_drained);
            if retirement == Retirement::Hold || self.is_frozen(home.map_or(ROOT, |(_, node)| node)) {
                continue;
            }
            if live.is_deleting || (retirement == Retirement::Drain && kind == Kind::ClusterQueue) {
                self.waiting.push(format!("{kind} {name} is draining"));
            }
            if live.is_deleting {
                continue;
            }
            let stays = live.fields.parent.as_deref().filter(|parent| state.cohorts.contains_key(*parent));
            let parent = home.map(|(name, _)| name).or(stays).unwrap_or(root);
            let retired = retire(&live.fields, retirement != Retirement::Keep).under(Some(parent.to_owned()));
            // Kueue ignores edits to what is being deleted, so its quota goes first.
            let is_removed = retirement == Retirement::Remove && retired == live.fields;
            self.holders.push(Change {
                key: live.key.clone(),
                now: Some(live),
                then: (!is_removed).then_some(retired),
            });
        }
    }

    fn want_flavors(&mut self, choices: &[Choice<'_>], uncounted_flavor: &str) {
        for choice in
            choices.iter().filter(|choice| choice.is_open() && choice.partition != DEFAULT_PARTITION)
        {
            self.unenforced.push(format!(
                "keeping other work out of {}, as ResourceFlavor {} has no nodeTaints",
                choice.partition, choice.name
            ));
        }
        if self.is_frozen(ROOT) {
            return;
        }
        let own = choices
            .iter()
            .filter(|choice| !choice.is_borrowed)
            .map(|choice| (choice.name.as_str(), choice.flavor.clone()));
        let mut needed: HashSet<&str> = HashSet::default();
        for (name, flavor) in own.chain([(uncounted_flavor, Flavor::default())]) {
            let now = self.state.flavors.get(name).map(AsRef::as_ref);
            needed.insert(name);
            if now.is_none_or(|live| self.may_take(live, true)) {
                self.flavors.push(Change { key: name.to_owned(), now, then: Some(flavor) });
            }
        }
        needed.extend(
            self.state.holders().flat_map(|live| &live.fields.quotas).map(|quota| quota.flavor.as_str()),
        );
        let unused = self.state.flavors.values().filter(|live| {
            live.belongs_to(&self.owner) && !live.is_deleting && !needed.contains(live.key.as_str())
        });
        self.flavors.extend(unused.map(|live| Change::delete(live)));
    }

    pub fn difference(mut self) -> Difference {
        let owner = &self.owner;
        let flavors = self.flavors.iter().map(|change| change.describe(owner));
        let holders = self.holders.iter().map(|change| change.describe(owner));
        let changes = flavors
            .chain(holders)
            .chain(self.local_queues.iter().map(|change| change.describe(owner)))
            .collect();
        self.blockers.sort_by_key(|blocker| !blocker.stops_everything);
        let messages: Vec<String> =
            self.blockers.iter().map(|blocker| blocker.message.trim_end_matches('.').to_owned()).collect();
        let blocker = self
            .blockers
            .into_iter()
            .next()
            .map(|first| Blocker { message: format!("{}.", abridge(&messages)), ..first });
        Difference {
            changes,
            waiting: self.waiting,
            leftovers: self.leftovers.into_iter().collect(),
            unenforced: self.unenforced,
            blocker,
        }
    }

    /// Whether new namespaces, and requests for new resources, could account for every change.
    pub fn is_routine(&self) -> bool {
        let counted = |holder: &QuotaObject| {
            let quotas = holder.quotas.iter().filter(|quota| !names::is_uncounted(&quota.flavor));
            QuotaObject { quotas: quotas.cloned().collect(), ..holder.clone() }
        };
        self.flavors.is_empty()
            && self.holders.iter().all(|change| {
                change.now.map(|live| counted(&live.fields)) == change.then.as_ref().map(counted)
            })
    }
}

/// Those who could submit to a ClusterQueue before it was adopted still can, until the tree says who may.
fn keep_adopted_selector(wanted: &mut QuotaObject, live: &Live<QuotaObject>) {
    if let (Some(admission), Some(old)) = (&mut wanted.admission, &live.fields.admission)
        && admission.selector.is_null()
        && !old.selector.is_null()
        && (old.keeps_selector || live.owner.is_none())
    {
        (admission.selector, admission.keeps_selector) = (old.selector.clone(), true);
    }
}

/// Without a guarantee. A ClusterQueue can still borrow up to its last maximum, and a Cohort limits nothing.
fn retire(holder: &QuotaObject, is_stopped: bool) -> QuotaObject {
    let mut retired = holder.clone();
    match &mut retired.admission {
        Some(admission) => admission.is_stopped |= is_stopped,
        None => retired.quotas.clear(),
    }
    for index in 0..retired.quotas.len() {
        if !names::is_uncounted(&retired.quotas[index].flavor) {
            retired.cut(index, 0);
            retired.quotas[index].lending_limit = None;
        }
    }
    retired
}
