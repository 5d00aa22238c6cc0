//! A Cohort or a ClusterQueue as the API server sends it.

use super::{Activity, Admission, Kind, NEVER, OWN_SELECTOR_ANNOTATION, PATH_ANNOTATION, Quota, QuotaObject};
use crate::formats::kubernetes::conditions::Condition;
use crate::formats::kubernetes::quantities::AnyQuantity;
use crate::formats::kubernetes::{Live, Wire};
use crate::units::{ResourceName, Resources};
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::Value;
use smol_str::SmolStr;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec {
    #[serde(alias = "cohortName")]
    parent_name: Option<String>,
    resource_groups: Vec<Group>,
    namespace_selector: Value,
    preemption: Value,
    stop_policy: Option<SmolStr>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Group {
    flavors: Vec<FlavorEntry>,
}

/// In a spec or in a status.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct FlavorEntry {
    name: SmolStr,
    resources: Vec<ResourceEntry>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResourceEntry {
    name: ResourceName,
    #[serde(default)]
    nominal_quota: AnyQuantity,
    borrowing_limit: Option<AnyQuantity>,
    lending_limit: Option<AnyQuantity>,
    #[serde(default)]
    total: AnyQuantity,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status {
    flavors_reservation: Vec<FlavorEntry>,
    reserving_workloads: i64,
    conditions: Vec<Condition>,
}

impl QuotaObject {
    pub fn read(kind: Kind, object: Wire<Spec, Status>) -> Option<Live<Self>> {
        let path = object.annotations().get(PATH_ANNOTATION).cloned().unwrap_or_default();
        let keeps_selector = object.annotations().contains_key(OWN_SELECTOR_ANNOTATION);
        let spec = object.spec.unwrap_or_default();
        let quotas = spec.resource_groups.iter().enumerate().flat_map(|(group, entry)| {
            entry.flavors.iter().flat_map(move |flavor| {
                flavor.resources.iter().map(move |entry| entry.quota(group, &flavor.name))
            })
        });
        let admission = (kind == Kind::ClusterQueue).then(|| Admission {
            selector: spec.namespace_selector,
            keeps_selector,
            reclaim: spec.preemption["reclaimWithinCohort"].as_str().map_or(NEVER, SmolStr::new),
            is_stopped: spec.stop_policy.is_some_and(|policy| policy != "None"),
        });
        let parent = spec.parent_name.filter(|name| !name.is_empty());
        let activity = object.status.unwrap_or_default().activity(object.metadata.generation);
        Some(Live::new(object.metadata, Self { path, parent, quotas: quotas.collect(), admission }, activity))
    }
}

impl ResourceEntry {
    fn quota(&self, group: usize, flavor: &SmolStr) -> Quota {
        let amount = |quantity: AnyQuantity| quantity.amount(&self.name);
        Quota {
            group,
            flavor: flavor.clone(),
            resource: self.name.clone(),
            nominal: amount(self.nominal_quota),
            borrowing_limit: self.borrowing_limit.map(amount),
            lending_limit: self.lending_limit.map(amount),
        }
    }
}

impl Status {
    fn activity(self, generation: Option<i64>) -> Activity {
        let reserved = self.flavors_reservation.into_iter().map(|flavor| {
            let totals =
                flavor.resources.iter().map(|entry| (entry.name.clone(), entry.total.amount(&entry.name)));
            (flavor.name, totals.filter(|(_, total)| *total > 0).collect::<Resources>())
        });
        let seen = self
            .conditions
            .iter()
            .find(|condition| condition.kind == "Active")
            .and_then(|active| active.generation);
        Activity {
            reserved: reserved.filter(|(_, totals)| !totals.is_empty()).collect(),
            workloads: self.reserving_workloads.try_into().unwrap_or(0),
            // One that was never edited has no earlier state that Kueue could still be using.
            is_behind: seen.unwrap_or(1) < generation.unwrap_or(1),
        }
    }
}
