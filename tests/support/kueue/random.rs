//! Seeded set-ups of Kueue, with every feature that decides what is admitted where.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{cluster_queue, flavor, groups, local_queue, object};

const GPU: &str = "nvidia.com/gpu";
const TOKENS: usize = 18;
const POLICIES: [&str; 6] = [
    "",
    "preemption: {reclaimWithinCohort: Any}",
    "preemption: {reclaimWithinCohort: LowerPriority, withinClusterQueue: LowerPriority}",
    "preemption: {reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: 5}}",
    "preemption: {withinClusterQueue: LowerOrNewerEqualPriority}, queueingStrategy: StrictFIFO",
    "flavorFungibility: {whenCanBorrow: TryNextFlavor}, fairSharing: {weight: 500m}",
];

pub struct RandomSetup {
    pub flavors: String,
    /// Cohorts and ClusterQueues.
    pub quota: String,
    pub local_queues: String,
    /// The specs of Workloads to try, in order.
    pub workloads: Vec<Value>,
}

impl RandomSetup {
    /// Its objects' names start with `name`, which is also the namespace of its LocalQueues. One seed in three gives
    /// a set-up that a tree can say in full.
    pub fn new(seed: u64, name: &str) -> Self {
        let mut dice = Dice { rng: Rng::with_seed(seed), name, is_plain: seed.is_multiple_of(3) };
        let cohorts = dice.rng.usize(1..=4);
        let queues = dice.rng.usize(4..=7);
        let mut quota: String = (0..cohorts).map(|index| dice.cohort(index)).collect();
        quota.extend((0..queues).map(|index| dice.cluster_queue(index, cohorts)));
        let local_queue = |index| local_queue(&format!("{name}/q{index}"), &format!("{name}-q{index}"));
        Self {
            flavors: dice.flavors(),
            quota,
            local_queues: (0..queues).map(local_queue).collect(),
            workloads: (0..16).map(|_| dice.workload(queues)).collect(),
        }
    }

    pub fn manifests(&self) -> String {
        [&self.flavors, &self.quota, &self.local_queues].map(String::as_str).concat()
    }
}

struct Dice<'a> {
    rng: Rng,
    name: &'a str,
    is_plain: bool,
}

impl Dice<'_> {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn flavors(&mut self) -> String {
        let taint = "nodeTaints: [{key: gpu, effect: NoSchedule}]";
        let toleration = if self.is_plain { "" } else { "tolerations: [{key: gpu, operator: Exists}]" };
        let specs = [
            ("general", String::new()),
            ("reserved", "nodeLabels: {pool: reserved}".to_owned()),
            ("spot", if self.rng.bool() { "nodeLabels: {pool: spot}" } else { "" }.to_owned()),
            ("a100", format!("nodeLabels: {{gpu: a100}}, {taint}, {toleration}")),
            ("h100", format!("nodeLabels: {{gpu: h100}}, {taint}")),
            ("tokens", String::new()),
        ];
        specs.iter().map(|(name, spec)| flavor(&format!("{}-{name}", self.name), spec)).collect()
    }

    /// Kueue takes limits only where there is a parent.
    fn cell(&mut self, resource: &str, has_parent: bool) -> String {
        let units: &[&str] = if resource == "memory" { &["Gi", "Gi", "G", "000Mi"] } else { &[""] };
        let unit = self.rng.choice(units).unwrap();
        let nominal = self.rng.u8(..9) * if resource == "memory" { 4 } else { 1 };
        let mut cell = format!("{resource}={nominal}{unit}");
        if has_parent && self.one_in(3) {
            cell += &format!("+{}{unit}", self.rng.choice([0, 1, 3, 500]).unwrap());
        }
        if has_parent && self.one_in(4) {
            cell += &format!("^{}{unit}", self.rng.u8(..=nominal));
        }
        cell
    }

    /// Some of the flavors, in any order.
    fn group(&mut self, resources: &[&str], flavors: &[&str], has_parent: bool) -> String {
        let mut flavors = flavors.to_vec();
        self.rng.shuffle(&mut flavors);
        flavors.truncate(self.rng.usize(1..=flavors.len()));
        let row = |flavor: &&str| {
            let cells: Vec<String> =
                resources.iter().map(|resource| self.cell(resource, has_parent)).collect();
            format!("{}-{flavor} {}", self.name, cells.join(" "))
        };
        flavors.iter().map(row).collect::<Vec<_>>().join("; ")
    }

    fn quota(&mut self, has_parent: bool) -> String {
        let mut groups = Vec::new();
        if !self.is_plain && self.one_in(4) {
            groups.push(self.group(&["cpu", "memory", GPU], &["general", "a100", "h100"], has_parent));
        } else {
            groups.push(self.group(&["cpu", "memory"], &["general", "reserved", "spot"], has_parent));
            if self.rng.bool() {
                groups.push(self.group(&[GPU], &["a100", "h100"], has_parent));
            }
        }
        if !self.is_plain && self.one_in(3) {
            let tokens: Vec<String> = (0..TOKENS).map(|index| format!("example.com/token{index}")).collect();
            groups.push(self.group(
                &Vec::from_iter(tokens.iter().map(String::as_str)),
                &["tokens"],
                has_parent,
            ));
        }
        self.rng.shuffle(&mut groups);
        groups.join(" | ")
    }

    /// Nothing for one that exists only as the parent of others.
    fn cohort(&mut self, index: usize) -> String {
        if self.one_in(4) {
            return String::new();
        }
        let parent = Some(self.rng.usize(..=index)).filter(|&parent| parent < index);
        let mut spec =
            parent.map(|parent| format!("parentName: {}-c{parent}, ", self.name)).unwrap_or_default();
        if self.rng.bool() {
            spec += &format!("resourceGroups: {}", groups(&self.quota(parent.is_some())));
        }
        object("Cohort", &format!("{}-c{index}", self.name), &spec)
    }

    fn cluster_queue(&mut self, index: usize, cohorts: usize) -> String {
        let cohort = (!self.one_in(5)).then(|| self.rng.usize(..cohorts));
        let mut fields =
            cohort.map(|cohort| format!("cohortName: {}-c{cohort}, ", self.name)).unwrap_or_default();
        fields += self.rng.choice(POLICIES).unwrap();
        cluster_queue(&format!("{}-q{index}", self.name), &self.quota(cohort.is_some()), &fields)
    }

    fn workload(&mut self, queues: usize) -> Value {
        let mut requests = json!({"cpu": self.rng.u8(1..6), "memory": format!("{}Gi", self.rng.u8(1..6))});
        let mut pod = json!({});
        if self.one_in(4) {
            requests[GPU] = self.rng.u8(1..4).into();
        }
        if self.rng.bool() {
            pod["tolerations"] = json!([{"key": "gpu", "operator": "Exists"}]);
        }
        if !self.is_plain && self.one_in(5) {
            requests[format!("example.com/token{}", self.rng.usize(..TOKENS))] = self.rng.u8(1..6).into();
        }
        pod["restartPolicy"] = "Never".into();
        pod["containers"] = json!([{"name": "work", "image": "work", "resources": {"requests": requests}}]);
        json!({
            "queueName": format!("q{}", self.rng.usize(..queues)),
            "priority": self.rng.u8(..3),
            "podSets": [{"name": "main", "count": 1, "template": {"spec": pod}}],
        })
    }
}
