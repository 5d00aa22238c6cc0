//! What a cluster held at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::grants::Grants;
use super::{FailedCreate, LiveQuota, Quota};
use crate::engine::Namespace;
use crate::formats::kubernetes::{DefaultRequests, Items, Live, by_name, keep, namespace, split_key};

/// A namespace that shares a budget may need a larger part once it uses this much of its own.
const NEARLY_FULL_PERCENT: u128 = 90;

#[derive(Debug, Clone, Default)]
pub struct State {
    pub quotas: Items<Live<Quota>>,
    /// Without those that are being deleted.
    pub namespaces: Items<Namespace>,
    pub default_requests: Items<DefaultRequests>,
    pub failed_creates: Items<FailedCreate>,
    /// The namespace that the controller runs in, if it is one of these.
    pub controller_namespace: Option<String>,
    pub recollection: Arc<Recollection>,
    /// By namespace.
    pub failures: BTreeMap<String, WriteFailure>,
    pub now: Timestamp,
}

/// What one comparison leaves for the next. A restart forgets it.
#[derive(Debug, Default)]
pub struct Recollection {
    pub(super) grants: Grants,
    /// By namespace, apportion's quota as it was last seen, so that one that is deleted comes back whole.
    pub(super) quotas: BTreeMap<String, LiveQuota>,
}

/// The last write to a namespace failed.
#[derive(Debug, Clone)]
pub struct WriteFailure {
    pub message: String,
    /// Whether it is time to try again.
    pub is_due: bool,
}

impl State {
    /// From whole objects. Those of other kinds are passed over.
    pub fn from_objects<'a>(objects: impl IntoIterator<Item = &'a Value>) -> anyhow::Result<Self> {
        let mut state = Self::default();
        for object in objects {
            match object["kind"].as_str().unwrap_or_default() {
                "ResourceQuota" => keep(&mut state.quotas, object, Quota::read),
                "LimitRange" => keep(&mut state.default_requests, object, DefaultRequests::read),
                "Namespace" => keep(&mut state.namespaces, object, namespace),
                _ => Ok(()),
            }?;
        }
        Ok(state)
    }

    pub fn with_namespaces(self, namespaces: &[Arc<Namespace>]) -> Self {
        Self { namespaces: by_name(namespaces), ..self }
    }

    /// Those that exist, and apportion's own if somebody has deleted it.
    pub(super) fn quotas_in(&self, namespace: &str) -> impl Iterator<Item = &LiveQuota> + use<'_> {
        let last =
            self.recollection.quotas.get(namespace).filter(|_| self.namespaces.contains_key(namespace));
        within(&self.quotas, namespace).chain(last.filter(|last| !self.quotas.contains_key(&last.key)))
    }

    /// A quota there could keep the cluster's own Pods, or the controller that could mend it, from starting.
    pub(super) fn is_protected(&self, namespace: &str) -> bool {
        namespace == "kube-system" || self.controller_namespace.as_deref() == Some(namespace)
    }

    /// Whether something has happened since an earlier state that should not wait for the next poll. Use changes all the
    /// time, so that counts only in a namespace that shares a budget: where it may stall, or where its limit must follow
    /// its use down.
    pub fn is_urgent_since(&self, earlier: &Self, shared: &BTreeSet<String>) -> bool {
        let is_edited =
            |then: &LiveQuota, now: &LiveQuota| then.owner != now.owner || then.fields != now.fields;
        let needs_new_limit = |then: &LiveQuota, now: &LiveQuota| {
            shared.contains(now.namespace())
                && then.status.used != now.status.used
                && (is_nearly_full(now) || is_above_its_limit(then))
        };
        let mut quotas = changed(&earlier.quotas, &self.quotas);
        let mut namespaces = changed(&earlier.namespaces, &self.namespaces);
        let mut refusals = changed(&earlier.failed_creates, &self.failed_creates);
        self.quotas.len() != earlier.quotas.len()
            || self.namespaces.len() != earlier.namespaces.len()
            || quotas.any(|(_, then, now)| {
                then.is_none_or(|then| is_edited(then, now) || needs_new_limit(then, now))
            })
            || namespaces.any(|(_, then, now)| then != Some(now))
            || refusals.any(|(key, ..)| split_key(key).0.is_some_and(|namespace| shared.contains(namespace)))
            || self.is_acknowledged() && !earlier.is_acknowledged()
    }

    fn is_acknowledged(&self) -> bool {
        self.quotas.values().all(|live| live.owner.is_none() || live.is_acknowledged())
    }
}

fn is_nearly_full(live: &LiveQuota) -> bool {
    used_and_limits(live).any(|(used, limit)| used > 0 && used * 100 >= limit * NEARLY_FULL_PERCENT)
}

fn is_above_its_limit(live: &LiveQuota) -> bool {
    used_and_limits(live).any(|(used, limit)| used > limit)
}

/// For each resource that apportion limits.
fn used_and_limits(live: &LiveQuota) -> impl Iterator<Item = (u128, u128)> {
    live.fields.record.keys.keys().filter_map(|key| super::keys::resource(key)).map(|resource| {
        let used = u128::from(live.used(&resource).unwrap_or(0));
        let limit = u128::from(live.fields.hard.limit(&resource).unwrap_or(0));
        (used, limit)
    })
}

/// Each item that is new or was replaced: its key, and what it was and is.
fn changed<'a, T>(
    earlier: &'a Items<T>,
    later: &'a Items<T>,
) -> impl Iterator<Item = (&'a String, Option<&'a Arc<T>>, &'a Arc<T>)> {
    let later = Some(later).filter(|later| !Arc::ptr_eq(earlier, later));
    let pairs =
        later.into_iter().flat_map(|later| later.iter()).map(|(key, now)| (key, earlier.get(key), now));
    pairs.filter(|(_, then, now)| !then.is_some_and(|then| Arc::ptr_eq(then, now)))
}

pub(super) fn within<'a, T>(
    items: &'a Items<T>,
    namespace: &str,
) -> impl Iterator<Item = &'a Arc<T>> + use<'a, T> {
    // `0` is the character that follows `/`.
    let keys = (Bound::Included(format!("{namespace}/")), Bound::Excluded(format!("{namespace}0")));
    items.range(keys).map(|(_, item)| item)
}
