//! The keys that YARN reads and apportion passes on. In a pattern, `*` stands for any text.

use super::numbers;
use crate::api::closest_spelling;
use crate::units::ResourceName;

pub const CAPACITY_QUEUE: &[&str] = &[
    "acl_administer_queue",
    "acl_administer_reservations",
    "acl_application_max_priority",
    "acl_list_reservations",
    "acl_submit_applications",
    "acl_submit_reservations",
    "allow-zero-capacity-sum",
    "auto-create-child-queue.fail-on-exceeding-parent-capacity",
    "auto-create-child-queue.management-policy",
    "auto-queue-creation-v2.queue-auto-removal.enable",
    "average-capacity",
    "default-application-lifetime",
    "default-application-priority",
    "default-node-label-expression",
    "disable_preemption",
    "instantaneous-max-capacity",
    "intra-queue-preemption.disable_preemption",
    "maximum-allocation",
    "maximum-allocation-mb",
    "maximum-allocation-vcores",
    "maximum-application-lifetime",
    "multi-node-sorting.policy",
    "ordering-policy",
    "ordering-policy.*",
    "priority",
    "reservable",
    "reservation-agent",
    "reservation-enforcement-window",
    "reservation-move-on-expiry",
    "reservation-planner",
    "reservation-policy",
    "reservation-window",
    "show-reservations-as-queues",
    "user-settings.*.weight",
];

pub const CAPACITY_GLOBAL: &[&str] = &[
    "application.fail-fast",
    "auto-queue-creation-v2.maximum-queue-depth",
    "auto-queue-creation-v2.queue-expiration-time",
    "lazy-preemption-enabled",
    "legacy-queue-mode.enabled",
    "mapping-rule-format",
    "mapping-rule-json",
    "mapping-rule-json-file",
    "max-parallel-apps",
    "multi-node-placement-enabled",
    "multi-node-sorting.*",
    "node-locality-delay",
    "ordering-policy.priority-utilization.underutilized-preemption.*",
    "per-node-heartbeat.maximum-container-assignments",
    "per-node-heartbeat.maximum-offswitch-assignments",
    "per-node-heartbeat.multiple-assignments-enabled",
    "queue-management.monitoring-interval",
    "queue-mappings",
    "queue-mappings-override.enable",
    "queue.auto.refresh.monitoring-interval",
    "rack-locality-additional-delay",
    "rack-locality-full-reset",
    "reservations-continue-look-all-nodes",
    "resource-calculator",
    "schedule-asynchronously.*",
    "skip-allocate-on-nodes-with-reserved-containers",
    "user-metrics.enable",
    "user.*max-parallel-apps",
    "workflow-priority-mappings",
    "workflow-priority-mappings-override.enable",
];

pub const FAIR_QUEUE: &[&str] = &[
    "aclAdministerApps",
    "aclAdministerReservations",
    "aclListReservations",
    "aclSubmitApps",
    "aclSubmitReservations",
    "allowPreemptionFrom",
    "fairSharePreemptionThreshold",
    "fairSharePreemptionTimeout",
    "maxContainerAllocation",
    "minSharePreemptionTimeout",
    "reservation",
];

pub const FAIR_GLOBAL: &[&str] = &[
    "defaultFairSharePreemptionThreshold",
    "defaultFairSharePreemptionTimeout",
    "defaultMinSharePreemptionTimeout",
    "fairSharePreemptionTimeout",
    "queuePlacementPolicy",
    "reservation-agent",
    "reservation-planner",
    "reservation-policy",
    "user.*.maxRunningApps",
    "userMaxAppsDefault",
];

/// The CapacityScheduler's and the FairScheduler's names for keys whose values mean the same in both.
pub const TWINS: &[(&str, &str)] = &[
    ("acl_administer_queue", "aclAdministerApps"),
    ("acl_administer_reservations", "aclAdministerReservations"),
    ("acl_list_reservations", "aclListReservations"),
    ("acl_submit_applications", "aclSubmitApps"),
    ("acl_submit_reservations", "aclSubmitReservations"),
];

pub fn is_among(patterns: &[&str], key: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => key.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => *pattern == key,
    })
}

/// In an ACL a space parts users from groups, so a space alone means nobody.
pub fn keeps_spaces(key: &str) -> bool {
    key.rsplit('.').next().is_some_and(|last| last.starts_with("acl"))
}

/// The end of a message about a value, if it names a resource that is nearly one of YARN's own.
pub fn misspelt_resource(resource: &ResourceName) -> Option<String> {
    let meant = closest_spelling(resource.as_str(), ["memory", "memory-mb", "vcores"])?;
    numbers::is_extra(resource).then(|| format!("names a resource called {resource}; did you mean {meant}?"))
}

/// The end of a message about a key that is not known.
pub fn hint<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let renamed = match key {
        "acl_administer_jobs" => Some("acl_administer_queue"),
        "acl_submit_jobs" => Some("acl_submit_applications"),
        "maxRunningJobs" => Some("maxRunningApps"),
        "userMaxJobsDefault" => Some("userMaxAppsDefault"),
        _ => None,
    };
    let meant =
        renamed.or_else(|| closest_spelling(key, known.into_iter().filter(|known| !known.contains('*'))));
    meant.map(|meant| format!("; did you mean {meant}?")).unwrap_or_default()
}
