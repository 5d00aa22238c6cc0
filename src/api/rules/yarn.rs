//! Rules for a ResourceManager's address, and for the keys that are passed on to YARN.

use super::{Rule, entries, keys_match, matcher};

/// A queue's keys that apportion writes itself, also with a child's path before them.
const COMPUTED_OF_QUEUE: &str = concat!(
    r"(^|\.)(queues|capacity|maximum-capacity|state|maximum-am-resource-percent|maximum-applications",
    r"|max-parallel-apps|user-limit-factor|minimum-user-limit-percent|accessible-node-labels)$",
    r"|^(accessible-node-labels|leaf-queue-template|yarn\.scheduler|root)\.",
    r"|(^|\.)auto-(create-child-queue|queue-creation-v2)\.(enabled$|max|(leaf-|parent-)?template\.)",
    r"|^(weight|minResources|maxResources|maxChildResources|maxRunningApps|maxAMShare|schedulingPolicy|schedulingMode|queue|pool)$",
);

const COMPUTED_OF_CLUSTER: &str = concat!(
    r"^(root|yarn\.scheduler)\.",
    r"|^(maximum-am-resource-percent|maximum-applications|global-queue-max-application|user-limit-factor",
    r"|minimum-user-limit-percent|queueMaxAppsDefault|queueMaxResourcesDefault|queueMaxAMShareDefault",
    r"|defaultQueueSchedulingPolicy|defaultQueueSchedulingMode|queue|pool)$",
);

const KEY: &str = r"^[^\x00-\x20\x7f-\x9f]([^\x00-\x1f\x7f-\x9f]*[^\x00-\x20\x7f-\x9f])?$";

pub(super) fn all() -> Vec<Rule> {
    vec![yarn_keys(), queue_keys(), global_keys(), resource_manager_url()]
}

pub fn resource_manager_url() -> Rule {
    super::text_matches(
        r"^https?://[^/?#@\x00-\x20]+(/[^?#@\x00-\x20]*)?$",
        "must be like http://rm1:8088, without a query or credentials: those go in the Secret of secretRef",
    )
}

pub fn yarn_keys() -> Rule {
    keys_match(KEY, "a key must not be empty, hold control characters, or have a space at either end")
}

fn no_key_matches(pattern: &str, message: &'static str) -> Rule {
    let matches = matcher(pattern);
    Rule::new(format!("self.all(k, !k.matches(r'{pattern}'))"), message, move |map| {
        entries(map).all(|(key, _)| !matches(key))
    })
}

pub fn queue_keys() -> Rule {
    no_key_matches(
        COMPUTED_OF_QUEUE,
        "apportion computes this key, so set the Queue's own field instead; other keys are written without \
         yarn.scheduler.capacity. and the queue's path",
    )
}

pub fn global_keys() -> Rule {
    no_key_matches(
        COMPUTED_OF_CLUSTER,
        "apportion computes this key, so set maxAMShare, limits or another field of a Queue instead; other keys are \
         written without yarn.scheduler.capacity.",
    )
}

/// Whether `yarn.properties` of a Queue may hold the key.
pub fn is_queue_key(key: &str) -> bool {
    static RULES: std::sync::LazyLock<[Rule; 2]> = std::sync::LazyLock::new(|| [yarn_keys(), queue_keys()]);
    allow(&*RULES, key)
}

/// Whether `yarn.globalProperties` may hold the key.
pub fn is_global_key(key: &str) -> bool {
    static RULES: std::sync::LazyLock<[Rule; 2]> = std::sync::LazyLock::new(|| [yarn_keys(), global_keys()]);
    allow(&*RULES, key)
}

fn allow(rules: &[Rule], key: &str) -> bool {
    let map = serde_json::json!({key: ""});
    rules.iter().all(|rule| (rule.holds)(&map))
}
