//! A Cohort or a ClusterQueue.

mod read;

use serde_json::{Value, json};
use smol_str::SmolStr;

use super::objects::Kind;
use crate::formats::kubernetes::Owned;
use crate::units::{ResourceName, Resources};

const PATH_ANNOTATION: &str = "apportion.dev/path";
/// On an adopted ClusterQueue, for as long as the tree sets no `namespaceSelector` for it.
const OWN_SELECTOR_ANNOTATION: &str = "apportion.dev/keeps-namespace-selector";
pub const NEVER: SmolStr = SmolStr::new_inline("Never");

#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct QuotaObject {
    /// The queue's path, by which it is known after it has left the tree.
    pub path: String,
    /// The name of a Cohort.
    pub parent: Option<String>,
    /// Ordered as in `resourceGroups`.
    pub quotas: Vec<Quota>,
    /// `None` for a Cohort.
    pub admission: Option<Admission>,
}

/// One resource of one flavor.
#[derive(Debug, Clone, PartialEq, Hash)]
pub struct Quota {
    pub group: usize,
    pub flavor: SmolStr,
    pub resource: ResourceName,
    pub nominal: u64,
    pub borrowing_limit: Option<u64>,
    /// apportion sets none: quota that is not lent is admitted even while others have filled the cluster.
    pub lending_limit: Option<u64>,
}

/// Whose work a ClusterQueue admits.
#[derive(Debug, Clone, PartialEq, Hash)]
pub struct Admission {
    /// Null admits no namespace.
    pub selector: Value,
    pub keeps_selector: bool,
    pub reclaim: SmolStr,
    pub is_stopped: bool,
}

/// What a ClusterQueue's status says.
#[derive(Debug, Clone, Default)]
pub struct Activity {
    /// What its work holds, by flavor, without the zeros.
    pub reserved: Vec<(SmolStr, Resources)>,
    pub workloads: u32,
    /// Kueue has not yet taken in its last edit.
    pub is_behind: bool,
}

impl QuotaObject {
    pub fn quota(&self, like: &Quota) -> Option<&Quota> {
        self.quotas.iter().find(|quota| quota.resource == like.resource && quota.flavor == like.flavor)
    }

    pub fn nominal(&self, like: &Quota) -> u64 {
        self.quota(like).map_or(0, |quota| quota.nominal)
    }

    /// Kueue refuses a borrowing limit where there is nobody to borrow from.
    pub fn under(mut self, parent: Option<String>) -> Self {
        if parent.is_none() {
            self.quotas.iter_mut().for_each(|quota| quota.borrowing_limit = None);
        }
        Self { parent, ..self }
    }

    /// Lowers a nominal quota. A ClusterQueue keeps its maximum, by borrowing the difference.
    pub fn cut(&mut self, index: usize, most: u64) {
        let quota = &mut self.quotas[index];
        let cut = quota.nominal.saturating_sub(most);
        quota.nominal -= cut;
        if self.admission.is_some() {
            quota.borrowing_limit = quota.borrowing_limit.map(|limit| limit.saturating_add(cut));
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.admission.as_ref().is_some_and(|admission| admission.is_stopped)
    }

    fn resource_groups(&self) -> Vec<Value> {
        let resource = |quota: &Quota| {
            let quantity = |amount| json!(quota.resource.unit().quantity(amount));
            let mut entry = json!({"name": quota.resource, "nominalQuota": quantity(quota.nominal)});
            for (field, limit) in
                [("borrowingLimit", quota.borrowing_limit), ("lendingLimit", quota.lending_limit)]
            {
                if let Some(limit) = limit {
                    entry[field] = quantity(limit);
                }
            }
            entry
        };
        let group = |quotas: &[Quota]| {
            let flavors = || quotas.chunk_by(|a, b| a.flavor == b.flavor);
            let covered: Vec<_> = flavors().take(1).flatten().map(|quota| &quota.resource).collect();
            let flavor = |quotas: &[Quota]| json!({"name": quotas[0].flavor, "resources": Value::from_iter(quotas.iter().map(resource))});
            json!({"coveredResources": covered, "flavors": Value::from_iter(flavors().map(flavor))})
        };
        self.quotas.chunk_by(|a, b| a.group == b.group).map(group).collect()
    }

    fn quota_changes(&self, before: &Self) -> Vec<String> {
        let changes = self.quotas.iter().filter_map(|quota| {
            let name = format!("{} in {}", quota.resource, quota.flavor);
            let show = |amount: u64| quota.resource.unit().quantity(amount).to_string();
            let limit = |limit: Option<u64>| limit.map_or_else(|| "none".to_owned(), show);
            match before.quota(quota) {
                None => Some(format!("add {name}")),
                Some(old) if old.nominal != quota.nominal => {
                    Some(format!("{name} from {} to {}", show(old.nominal), show(quota.nominal)))
                }
                Some(old) if old.borrowing_limit != quota.borrowing_limit => Some(format!(
                    "borrowingLimit of {name} from {} to {}",
                    limit(old.borrowing_limit),
                    limit(quota.borrowing_limit)
                )),
                Some(_) => None,
            }
        });
        let changes: Vec<String> = changes.collect();
        if changes.is_empty() && self.quotas != before.quotas {
            vec!["resourceGroups".to_owned()]
        } else {
            changes
        }
    }
}

impl Owned for QuotaObject {
    type Kind = Kind;
    type Status = Activity;

    fn kind(&self) -> Kind {
        if self.admission.is_some() { Kind::ClusterQueue } else { Kind::Cohort }
    }

    fn json(&self) -> Value {
        let mut annotations = json!({PATH_ANNOTATION: self.path});
        let mut spec = json!({});
        if let Some(parent) = &self.parent {
            spec[if self.admission.is_some() { "cohortName" } else { "parentName" }] = json!(parent);
        }
        if !self.quotas.is_empty() {
            spec["resourceGroups"] = self.resource_groups().into();
        }
        if let Some(admission) = &self.admission {
            spec["preemption"] = json!({"reclaimWithinCohort": admission.reclaim});
            spec["stopPolicy"] = if admission.is_stopped { "Hold" } else { "None" }.into();
            if !admission.selector.is_null() {
                spec["namespaceSelector"] = admission.selector.clone();
            }
            if admission.keeps_selector {
                annotations[OWN_SELECTOR_ANNOTATION] = "true".into();
            }
        }
        json!({"metadata": {"annotations": annotations}, "spec": spec})
    }

    fn changes_from(&self, before: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if let (Some(admission), Some(old)) = (&self.admission, &before.admission) {
            if admission.is_stopped != old.is_stopped {
                changes.push(if admission.is_stopped { "stop" } else { "resume" }.to_owned());
            }
            if admission.selector != old.selector {
                changes.push("namespaceSelector".to_owned());
            }
            if admission.reclaim != old.reclaim {
                changes.push(format!("reclaim from {} to {}", old.reclaim, admission.reclaim));
            }
        }
        if self.parent != before.parent {
            changes.push(
                self.parent
                    .as_ref()
                    .map_or("make it the root".to_owned(), |parent| format!("move under {parent}")),
            );
        }
        changes.extend(self.quota_changes(before));
        changes
    }

    fn summary(&self) -> String {
        format!("for {}", self.path)
    }
}
