//! A control plane and a controller, with what the scenarios ask of them.

use std::process::Command;

use serde_json::{Value, json};

use crate::resource_manager::{ResourceManager, Size, effective, list};
use crate::support::*;

pub const TASK: Size = Size(1, 1024, 0);
pub const ENFORCE: &str = "root: root, mode: Enforce, adopt: true";

pub struct World {
    pub controller: Option<Controller>,
    pub cluster: LeasedCluster,
}

/// Runs a scenario on servers from the pools. It must [`load`](ResourceManager::load) a file into YARN.
pub fn with_servers(scenario: impl FnOnce(&mut World, &mut ResourceManager)) {
    let cluster = Cluster::lease();
    let mut yarn = ResourceManager::lease();
    // It drops first, so the controller has ended before the next test gets this ResourceManager.
    let mut world = World { controller: None, cluster };
    world.start_controller();
    scenario(&mut world, &mut yarn);
}

impl World {
    pub fn start_controller(&mut self) {
        self.controller = Some(Controller::start(&self.cluster));
    }

    /// A SubCluster that is polled every second. `spec` has its other fields.
    pub fn follow(&self, name: &str, urls: &[&str], spec: &str) {
        self.cluster
            .apply(&sub_cluster(name, &format!("interval: 1s, yarn: {{urls: {}}}, {spec}", json!(urls))));
    }

    pub fn edit(&self, queue: &str, spec: Value) {
        self.cluster.patch(&queue_path(queue), &json!({"spec": spec}));
    }

    pub fn edit_sub_cluster(&self, name: &str, spec: Value) {
        self.cluster.patch(&sub_cluster_path(name), &json!({"spec": spec}));
    }

    /// The binary, pointed at this control plane.
    pub fn command(&self) -> Command {
        let mut command = binary();
        command.env("KUBECONFIG", self.cluster.kubeconfig());
        command
    }

    /// Waits for a condition of a SubCluster whose message has these words.
    #[track_caller]
    pub fn await_condition(&self, name: &str, kind: &str, reason: &str, words: &str) {
        self.cluster.await_words(&sub_cluster_path(name), kind, reason, words);
    }

    #[track_caller]
    pub fn await_enforced(&self, name: &str, reason: &str, words: &str) {
        self.await_condition(name, "Enforced", reason, words);
    }

    /// Waits until all is written, and YARN's own figures for every queue are those in status.
    /// YARN cuts off fractions, so where it divides shares it may be one unit short for each level.
    #[track_caller]
    pub fn await_agreement(&self, name: &str, yarn: &ResourceManager) {
        eventually(&format!("{name} has the figures of status"), || {
            let (object, queues) = (self.cluster.sub_cluster(name), yarn.queues());
            equal(&condition(&object, "Enforced")["reason"], "InSync")
                .map_err(|_| object["status"].to_string())?;
            for queue in self.cluster.list(QUEUES) {
                equal(&queue["status"]["observedGeneration"], &queue["metadata"]["generation"])?;
                let path = queue["status"]["path"].as_str().unwrap_or_default();
                let running = queues.get(path).ok_or(format!("YARN lacks {path}"))?;
                for (partition, figures) in queue["status"]["partitions"].as_object().into_iter().flatten() {
                    let figures = figures.get("subClusters").map_or(figures, |slices| &slices[name]);
                    // YARN still shows a maximum for a label that the queue may no longer access.
                    // The root has every label, and lists none.
                    let has_access = path == "root"
                        || list(&running["nodeLabels"]).iter().any(|it| it == partition || it == "*");
                    let is_shut_out = partition != "default" && !has_access;
                    let (min, max) = effective(running, if partition == "default" { "" } else { partition });
                    let max = if is_shut_out { Size::default() } else { max };
                    for (theirs, ours) in [(min, size(&figures["guaranteed"])), (max, size(&figures["max"]))]
                    {
                        let gaps =
                            [theirs.0.abs_diff(ours.0), theirs.1.abs_diff(ours.1), theirs.2.abs_diff(ours.2)];
                        if gaps.iter().any(|gap| *gap > path.matches('.').count() as u64) {
                            return Err(format!(
                                "{path} has {theirs:?} in {partition}, and status has {ours:?}"
                            ));
                        }
                    }
                }
            }
            Ok(())
        });
    }

    #[track_caller]
    pub fn await_event(&self, reason: &str, words: &str) {
        eventually(&format!("there is an Event {reason} with {words:?}"), || {
            let events = self.cluster.list("/api/v1/events");
            let is_it = |event: &Value| {
                event["reason"] == reason && event["message"].as_str().unwrap().contains(words)
            };
            events.iter().any(is_it).then_some(()).ok_or(json!(events).to_string())
        });
    }
}

/// From resources in a status.
pub fn size(resources: &Value) -> Size {
    let amount = |name: &str, units: &[(&str, f64)]| {
        let text = resources[name].as_str().unwrap_or("0");
        let in_unit =
            |(unit, factor): &(&str, f64)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * factor);
        units.iter().find_map(in_unit).unwrap().round() as u64
    };
    let memory = amount("memory", &[("Mi", 1.0), ("Gi", 1024.0), ("Ti", 1_048_576.0), ("", 0.0)]);
    Size(amount("cpu", &[("m", 0.001), ("", 1.0)]), memory, amount("yarn.io/gpu", &[("", 1.0)]))
}
