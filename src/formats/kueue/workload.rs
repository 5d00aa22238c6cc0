//! Workloads that wait for quota. No others are kept.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use smol_str::SmolStr;

use super::objects::{Flavor, Taint};
use crate::api::{Operator, Requirement};
use crate::formats::kubernetes::conditions::{Condition, is_true};
use crate::formats::kubernetes::quantities::{Quantities, amounts};
use crate::formats::kubernetes::{Wire, key};
use crate::units::Resources;

#[derive(Debug)]
pub struct Waiting {
    /// Its LocalQueue's key.
    pub local_queue: String,
    pub pod_sets: Vec<PodSet>,
}

#[derive(Debug)]
pub struct PodSet {
    /// Of all its Pods together.
    pub request: Resources,
    selector: Vec<Requirement>,
    /// One of these must hold, if there are any.
    affinity: Vec<Vec<Requirement>>,
    tolerations: Vec<Toleration>,
}

impl PodSet {
    /// As in Kueue, only the keys that the flavor has are compared.
    pub fn may_use(&self, flavor: &Flavor) -> bool {
        let labels = &flavor.node_labels;
        let hold = |requirements: &Vec<Requirement>| {
            requirements
                .iter()
                .all(|requirement| !labels.contains_key(&requirement.key) || requirement.holds(labels))
        };
        flavor.barriers().all(|taint| self.tolerations.iter().any(|toleration| toleration.covers(taint)))
            && hold(&self.selector)
            && (self.affinity.is_empty() || self.affinity.iter().any(hold))
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Toleration {
    key: SmolStr,
    operator: SmolStr,
    value: SmolStr,
    effect: SmolStr,
}

impl Toleration {
    fn covers(&self, taint: &Taint) -> bool {
        (self.key.is_empty() || self.key == taint.key)
            && (self.effect.is_empty() || self.effect == taint.effect)
            && (self.operator == "Exists" || self.value == taint.value)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec {
    queue_name: String,
    active: Option<bool>,
    pod_sets: Vec<PodSetSpec>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    conditions: Vec<Condition>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct PodSetSpec {
    count: Option<i64>,
    template: Template,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Template {
    spec: Pod,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Pod {
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    resources: Needs,
    overhead: Quantities,
    node_selector: BTreeMap<String, String>,
    affinity: Value,
    tolerations: Vec<Toleration>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Container {
    resources: Needs,
    restart_policy: SmolStr,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Needs {
    requests: Quantities,
    limits: Quantities,
}

impl Needs {
    /// A limit stands in for a missing request.
    fn request(&self) -> Resources {
        amounts(&self.requests).chain(amounts(&self.limits)).collect()
    }
}

impl Pod {
    /// As the scheduler counts it: sidecars run beside all that starts after them, other init containers alone.
    fn request(&self) -> Resources {
        let (mut running, mut peak) = (Resources::default(), Resources::default());
        for container in &self.init_containers {
            let mut during = container.resources.request();
            during.add(&running);
            peak.raise(&during);
            if container.restart_policy == "Always" {
                running = during;
            }
        }
        self.containers.iter().for_each(|container| running.add(&container.resources.request()));
        running.raise(&peak);
        amounts(&self.resources.requests).for_each(|(name, amount)| running.set(&name, amount));
        running.add(&amounts(&self.overhead).collect());
        running
    }

    /// Comparisons of numbers are passed over.
    fn affinity(&self) -> Vec<Vec<Requirement>> {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
        let required = &self.affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let term = |term: Value| {
            list(&term["matchExpressions"]).filter_map(|entry| serde_json::from_value(entry).ok()).collect()
        };
        list(&required["nodeSelectorTerms"]).map(term).collect()
    }
}

impl Waiting {
    pub fn read(object: Wire<Spec, Status>) -> Option<Self> {
        let (spec, conditions) = (object.spec?, object.status.unwrap_or_default().conditions);
        if spec.active == Some(false)
            || is_true(&conditions, "QuotaReserved")
            || is_true(&conditions, "Finished")
        {
            return None;
        }
        let pod_set = |PodSetSpec { count, template: Template { spec: pod } }| {
            let count = u64::try_from(count.unwrap_or(1)).unwrap_or(0);
            let mut each = pod.request();
            each.set(&"pods".into(), 1);
            let equals = |(key, value)| Requirement { key, operator: Operator::In, values: vec![value] };
            PodSet {
                request: each
                    .iter()
                    .map(|(name, amount)| (name.clone(), amount.saturating_mul(count)))
                    .collect(),
                affinity: pod.affinity(),
                selector: pod.node_selector.into_iter().map(equals).collect(),
                tolerations: pod.tolerations,
            }
        };
        Some(Self {
            local_queue: key(object.metadata.namespace.as_deref(), &spec.queue_name),
            pod_sets: spec.pod_sets.into_iter().map(pod_set).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(count: u32, pod: &str, status: &str) -> Option<PodSet> {
        let text = format!(
            "{{metadata: {{}}, spec: {{podSets: [{{count: {count}, template: {{spec: {{{pod}}}}}}}]}}, status: {{{status}}}}}"
        );
        Waiting::read(serde_saphyr::from_str(&text).unwrap())?.pod_sets.pop()
    }

    #[test]
    fn a_request_is_counted_as_the_scheduler_does() {
        let cpu = |amount: &str| format!("resources: {{requests: {{cpu: {amount}}}}}");
        let (one, four) = (cpu("1"), cpu("4"));
        for (pod, request) in [
            (format!("containers: [{{{}}}, {{{one}}}]", cpu("100m")), "cpu=3300m,pods=3"),
            (
                "containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 2, memory: 1Gi}}}]".to_owned(),
                "cpu=3,memory=3Gi,pods=3",
            ),
            (format!("containers: [{{{one}}}], initContainers: [{{{four}}}]"), "cpu=12,pods=3"),
            (
                format!("containers: [{{{four}}}], initContainers: [{{{one}, restartPolicy: Always}}]"),
                "cpu=15,pods=3",
            ),
            (
                format!(
                    "containers: [{{{one}}}], initContainers: [{{{one}, restartPolicy: Always}}, {{{four}}}]"
                ),
                "cpu=15,pods=3",
            ),
            (format!("containers: [{{{one}}}], {four}, overhead: {{cpu: 1}}"), "cpu=15,pods=3"),
            (format!("containers: [{{{}}}]", cpu("-1")), "cpu=0,pods=3"),
        ] {
            assert_eq!(read(3, &pod, "").unwrap().request.to_string(), request, "{pod}");
        }
        let huge = read(3, &format!("containers: [{{{}}}]", cpu("1E")), "").unwrap();
        assert_eq!(huge.request.get(&"cpu".into()), u64::MAX);
    }

    #[test]
    fn only_work_without_quota_waits() {
        for (kind, status, waits) in
            [("QuotaReserved", "True", false), ("Finished", "True", false), ("QuotaReserved", "False", true)]
        {
            let conditions = format!("conditions: [{{type: {kind}, status: '{status}'}}]");
            assert_eq!(read(1, "", &conditions).is_some(), waits, "{conditions}");
        }
    }

    #[test]
    fn a_flavor_is_for_work_that_tolerates_it_and_selects_no_other() {
        let flavor: Flavor = serde_saphyr::from_str(
            "{nodeLabels: {gpu: h100}, nodeTaints: [{key: t, value: v, effect: NoSchedule}]}",
        )
        .unwrap();
        let tolerant = "tolerations: [{key: t, operator: Exists}]";
        let affinity = |value: &str| {
            format!(
                "{tolerant}, affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: \
                 {{nodeSelectorTerms: [{{matchExpressions: [{{key: gpu, operator: In, values: [{value}]}}]}}]}}}}}}"
            )
        };
        for (pod, may_use) in [
            (String::new(), false),
            ("tolerations: [{key: t, value: other}]".to_owned(), false),
            (format!("{tolerant}, nodeSelector: {{zone: a}}"), true),
            (format!("{tolerant}, nodeSelector: {{gpu: a100}}"), false),
            (affinity("h100"), true),
            (affinity("a100"), false),
        ] {
            assert_eq!(read(1, &pod, "").unwrap().may_use(&flavor), may_use, "{pod}");
        }
    }
}
