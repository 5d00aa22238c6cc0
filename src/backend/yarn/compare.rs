//! How a cluster differs from its tree, and what stands in the way.

use super::client;
use super::layout::{Layout, ROOT};
use super::mismatches::mismatches;
use super::mutation;
use super::observe::{ClusterState, ConfigUnavailable};
use super::render::render;
use super::step::Step;
use crate::api::{Kind, Mode as Enforcing, SubCluster};
use crate::backend::{Blocker, Difference, Target};
use crate::engine;
use crate::formats::yarn::capacity::{AUTO_CREATE_V2, LEGACY_MODE, Rendered};
use crate::status::EnforcementState::{self, Conflict, Refused, Unsupported};

pub struct Comparison {
    pub difference: Difference,
    /// The present configuration and the next, if there are changes and they may be made.
    pub write: Option<(Layout, Layout)>,
}

fn blocker(state: EnforcementState, message: impl Into<String>) -> Blocker {
    Blocker { state, message: message.into(), stops_everything: true }
}

pub fn compare(cluster: &ClusterState, target: &Target<'_>) -> Comparison {
    try_compare(cluster, target).unwrap_or_else(|blocker| Comparison {
        difference: Difference { blocker: Some(blocker), ..Difference::default() },
        write: None,
    })
}

fn try_compare(cluster: &ClusterState, target: &Target<'_>) -> Result<Comparison, Blocker> {
    if let Some(elder) = elder_twin(target) {
        let message = format!(
            "The older SubCluster {:?} has a URL of this ResourceManager too. Delete one of the two.",
            elder.name()
        );
        return Err(blocker(Conflict, message));
    }
    let config = cluster.config.as_ref().map_err(explain)?;
    let root = &target.tree.nodes[engine::ROOT];
    if root.path != ROOT {
        let message =
            format!("YARN's paths start with root. Set queueName: root on Queue {:?}.", root.name());
        return Err(blocker(Unsupported, message));
    }
    if root.is_leaf() {
        return Err(blocker(Unsupported, "YARN needs a queue below its root. Add one."));
    }
    let Rendered { config: wanted, mut unexpressed, needs_vector_mode } =
        render(cluster, config, target).map_err(|message| blocker(Unsupported, format!("{message}.")))?;
    let live = Layout::new(config);
    let Step { next, waiting, leftovers, unenforced } =
        Step::new(target, &wanted, &live, cluster).map_err(|message| blocker(Unsupported, message))?;
    let changes = mutation::describe(&live, &next);
    unexpressed.extend(unenforced);
    if changes.is_empty() && target.tree.held.is_empty() {
        unexpressed.extend(mismatches(cluster, &live, target));
    }

    let SubCluster { spec, .. } = target.object();
    let lacks_flexible =
        cluster.is_before_3_4() && next.queues.values().any(|keys| keys.says(AUTO_CREATE_V2, "true"));
    let blocker = match () {
        () if (lacks_flexible || needs_vector_mode) && cluster.is_before_3_4() && !changes.is_empty() => {
            Some(blocker(
                Unsupported,
                "Before Hadoop 3.4, YARN creates queues on demand only from a template with a percentage or an amount, \
             below a parent without other children. Change autoCreate, or upgrade.",
            ))
        }
        () if needs_vector_mode && !changes.is_empty() => Some(blocker(
            Unsupported,
            format!(
                "In legacy mode this tree would stop YARN from creating queues on demand. Set {LEGACY_MODE}: \"false\" \
                 in spec.yarn.properties, and restart the ResourceManager once that is written."
            ),
        )),
        () if spec.mode == Some(Enforcing::Enforce) && !spec.adopt => Some(blocker(
            Conflict,
            "On YARN siblings depend on each other, so apportion takes over all queues or none. Check \
             status.pendingChanges, then set spec.adopt: true.",
        )),
        () => None,
    };
    let write = (blocker.is_none() && !changes.is_empty()).then_some((live, next));
    Ok(Comparison {
        difference: Difference { changes, waiting, leftovers, unenforced: unexpressed, blocker },
        write,
    })
}

/// The oldest SubCluster of any tree that shares a URL with the target's, unless that is the target's own.
fn elder_twin<'a>(target: &Target<'a>) -> Option<&'a SubCluster> {
    let urls = |object: &SubCluster| -> Vec<_> {
        object
            .spec
            .yarn
            .iter()
            .flat_map(|yarn| &yarn.urls)
            .filter_map(|url| client::parse(url).ok())
            .collect()
    };
    let (own, seniority) = (urls(target.object()), target.object().seniority());
    let all =
        target.plan.trees.iter().flat_map(|tree| &tree.sub_clusters).map(|sub_cluster| &*sub_cluster.object);
    all.filter(|other| other.seniority() < seniority && urls(other).iter().any(|url| own.contains(url)))
        .min_by_key(|other| other.seniority())
}

fn explain(unavailable: &ConfigUnavailable) -> Blocker {
    let (state, way_out) = match unavailable {
        ConfigUnavailable::Fair => {
            (Unsupported, "Deploy the file from apportion export --to fair-scheduler.")
        }
        ConfigUnavailable::File => (
            Unsupported,
            "Set yarn.scheduler.configuration.store.class to zk, leveldb or fs in yarn-site.xml and restart it, or \
             deploy the file from apportion export --to capacity-scheduler.",
        ),
        ConfigUnavailable::Denied(_) => (
            Refused,
            "Give a YARN administrator's user.name, or other credentials, in the Secret of spec.yarn.secretRef.",
        ),
    };
    blocker(state, format!("The configuration is out of reach: {unavailable}. {way_out}"))
}
