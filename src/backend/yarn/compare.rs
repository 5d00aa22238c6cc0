//! How a cluster differs from its tree, and what stands in the way.

use super::client;
use super::layout::{Layout, ROOT, ancestors};
use super::mutation;
use super::observe::{Closed, Cluster};
use super::step::Step;
use crate::api::{Kind, Mode as Enforcing, SubCluster};
use crate::backend::{Difference, Obstacle, Target};
use crate::convert::capacity::{
    self, CAPACITY, Config, DEFAULT_APPLICATIONS, FLEXIBLE, LEGACY_MODE, Live, MAX_APPLICATIONS, Mode,
    QUEUES, Rendered, TEMPLATE, ZERO_SUM, global_properties, split_label,
};
use crate::engine;
use crate::status::EnforcementState::{self, Conflict, Refused, Unsupported};
use crate::units::Unit;

pub struct Comparison {
    pub difference: Difference,
    /// The request that makes the changes, if they may be made.
    pub request: Option<String>,
}

fn obstacle(state: EnforcementState, message: impl Into<String>) -> Obstacle {
    Obstacle { state, message: message.into(), stops_everything: true }
}

pub fn compare(cluster: &Cluster, target: &Target<'_>) -> Comparison {
    try_compare(cluster, target).unwrap_or_else(|obstacle| Comparison {
        difference: Difference { obstacle: Some(obstacle), ..Difference::default() },
        request: None,
    })
}

fn try_compare(cluster: &Cluster, target: &Target<'_>) -> Result<Comparison, Obstacle> {
    if let Some(elder) = elder_twin(target) {
        let message = format!(
            "The older SubCluster {:?} has a URL of this ResourceManager too. Delete one of the two.",
            elder.name()
        );
        return Err(obstacle(Conflict, message));
    }
    let config = cluster.config.as_ref().map_err(explain)?;
    let root = &target.tree.nodes[engine::ROOT];
    if root.path != ROOT {
        let message =
            format!("YARN's paths start with root. Set queueName: root on Queue {:?}.", root.name());
        return Err(obstacle(Unsupported, message));
    }
    if root.is_leaf() {
        return Err(obstacle(Unsupported, "YARN needs a queue below its root. Add one."));
    }
    let Rendered { config: wanted, mut unexpressed, needs_vector_mode } = render(cluster, config, target)?;
    let live = Layout::new(config);
    let Step { next, waiting, leftovers, unenforced } =
        Step::new(target, &wanted, &live, cluster).map_err(|message| obstacle(Unsupported, message))?;
    let changes = mutation::describe(&live, &next);
    unexpressed.extend(unenforced);
    if changes.is_empty() && target.tree.held.is_empty() {
        unexpressed.extend(departures(cluster, &live, target));
    }

    let SubCluster { spec, .. } = target.object();
    let lacks_flexible =
        cluster.is_before_3_4() && next.queues.values().any(|keys| keys.says(FLEXIBLE, "true"));
    let obstacle = match () {
        () if (lacks_flexible || needs_vector_mode) && cluster.is_before_3_4() && !changes.is_empty() => {
            Some(obstacle(
                Unsupported,
                "Before Hadoop 3.4, YARN creates queues on demand only from a template with a percentage or an amount, \
             below a parent without other children. Change autoCreate, or upgrade.",
            ))
        }
        () if needs_vector_mode && !changes.is_empty() => Some(obstacle(
            Unsupported,
            format!(
                "In legacy mode this tree would stop YARN from creating queues on demand. Set {LEGACY_MODE}: \"false\" \
                 in spec.yarn.properties, and restart the ResourceManager once that is written."
            ),
        )),
        () if spec.mode == Some(Enforcing::Enforce) && !spec.adopt => Some(obstacle(
            Conflict,
            "On YARN siblings depend on each other, so apportion takes over all queues or none. Check \
             status.pendingChanges, then set spec.adopt: true.",
        )),
        () => None,
    };
    let request = (obstacle.is_none() && !changes.is_empty()).then(|| mutation::request(&live, &next));
    Ok(Comparison {
        difference: Difference { changes, waiting, leftovers, unenforced: unexpressed, obstacle },
        request,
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
    let all = target.plan.trees.iter().flat_map(|tree| &tree.members).map(|member| &*member.object);
    all.filter(|other| other.seniority() < seniority && urls(other).iter().any(|url| own.contains(url)))
        .min_by_key(|other| other.seniority())
}

fn explain(closed: &Closed) -> Obstacle {
    let (state, way_out) = match closed {
        Closed::Fair => (Unsupported, "Deploy the file from apportion export --to fair-scheduler."),
        Closed::File => (
            Unsupported,
            "Set yarn.scheduler.configuration.store.class to zk, leveldb or fs in yarn-site.xml and restart it, or \
             deploy the file from apportion export --to capacity-scheduler.",
        ),
        Closed::Denied(_) => (
            Refused,
            "Give a YARN administrator's user.name, or other credentials, in the Secret of spec.yarn.secretRef.",
        ),
    };
    obstacle(state, format!("The configuration is out of reach: {closed}. {way_out}"))
}

/// In the cluster's own queue mode, unless the user has set one.
fn render(cluster: &Cluster, config: &Config, target: &Target<'_>) -> Result<Rendered, Obstacle> {
    let asked = Mode::set_in(&global_properties(target.tree, Some(target.member)));
    let present = Mode::set_in(config).unwrap_or(Mode::Legacy);
    let mode = if cluster.is_before_3_4() { Mode::Legacy } else { asked.unwrap_or(present) };
    let render = |needs_amounts| {
        capacity::render(target.tree, Some(target.member), mode, Some(Live { config, needs_amounts }))
            .map_err(|message| obstacle(Unsupported, format!("{message}.")))
    };
    // Shares would divide all the nodes, also those that a declared capacity leaves out.
    let is_declared_smaller = target.object().spec.pools().any(|(partition, pool)| {
        let nodes = cluster.capacity.get(partition);
        pool.capacity.iter().any(|(name, amount)| nodes.is_some_and(|nodes| amount < nodes.get(name)))
    });
    let rendered = render(is_declared_smaller)?;

    // A scheduler that left legacy mode while it ran takes weights and vectors of shares, reports them, and then
    // ignores their guarantees and admits no application. Nothing tells whether it has restarted since, so they
    // go only where there are some already.
    let is_trusted = present == Mode::Vector && has_weights_or_vectors(config);
    let is_risky = has_weights_or_vectors(&rendered.config);
    if is_risky && mode == Mode::Vector && !is_trusted {
        return render(true).map(admit_to_dynamic_queues);
    }
    // A parent reads this key only when it is created.
    let is_unread = |key: &String| {
        let parent = key.strip_suffix(ZERO_SUM).filter(|_| config.get(key) != rendered.config.get(key));
        parent.is_some_and(|parent| config.contains_key(&format!("{parent}{QUEUES}")))
    };
    let is_refused = is_risky && cluster.is_before_3_4()
        || rendered.config.keys().any(is_unread)
        || mode == Mode::Legacy && abandons_a_label(config, &rendered.config);
    if is_refused { render(true) } else { Ok(rendered) }
}

/// Whether the root has a label of which its children would get no percentage. A running root never gives up a
/// label, and refuses that sum of 0.
fn abandons_a_label(live: &Config, wanted: &Config) -> bool {
    let (live, wanted) = (Layout::new(live), Layout::new(wanted));
    let (Some(before), Some(after)) = (live.queues.get(ROOT), wanted.queues.get(ROOT)) else { return false };
    let is_percentage = |name| {
        wanted.get(&format!("{ROOT}.{name}"), CAPACITY).is_some_and(|share| share.parse::<f64>().is_ok())
    };
    let is_abandoned = |(key, value): (&String, &String)| {
        split_label(key).is_some_and(|(_, own)| own == CAPACITY)
            && value.trim().parse() != Ok(0.0)
            && after.get(key).is_none()
    };
    !before.says(ZERO_SUM, "true") && after.children().all(is_percentage) && before.0.iter().any(is_abandoned)
}

/// Among the capacities of static queues. A vector of amounts does not count.
fn has_weights_or_vectors(config: &Config) -> bool {
    let is_capacity = |key: &str| key.rsplit('.').next() == Some(CAPACITY) && !key.contains("template.");
    let mut capacities = config.iter().filter(|(key, _)| is_capacity(key));
    capacities.any(|(_, value)| value.split([',', ']']).any(|part| part.trim().ends_with(['w', '%'])))
}

/// Dynamic queues keep their weights, so they need a limit that is not derived from those.
fn admit_to_dynamic_queues(mut rendered: Rendered) -> Rendered {
    let config = &mut rendered.config;
    let limit = config.get(MAX_APPLICATIONS).cloned().unwrap_or_else(|| DEFAULT_APPLICATIONS.to_string());
    let parents: Vec<String> =
        config.keys().filter_map(|key| key.strip_suffix(FLEXIBLE)).map(str::to_owned).collect();
    for parent in parents {
        for depth in ["", "*."] {
            config.insert(format!("{parent}{depth}{TEMPLATE}{MAX_APPLICATIONS}"), limit.clone());
        }
    }
    rendered
}

/// Queues that have the right keys, and still not the plan's guarantee.
fn departures(cluster: &Cluster, live: &Layout, target: &Target<'_>) -> Vec<String> {
    let (tree, mut found) = (target.tree, Vec::new());
    let is_memory_only =
        !live.globals.get(capacity::CALCULATOR).is_some_and(|class| class.contains("Dominant"));
    for partition in &tree.partitions {
        let is_current = cluster.capacity.get(&partition.name)
            == tree.members[target.member].capacity.get(&partition.name);
        let Some(site) = partition.site(target.member).filter(|_| is_current) else { continue };
        let label = if partition.is_default() { "" } else { &partition.name };
        for (id, node) in
            tree.nodes.iter().enumerate().filter(|(_, node)| live.queues.contains_key(&node.path))
        {
            // Dynamic queues come and go in YARN's own time, and dilute their siblings meanwhile.
            if ancestors(&node.path)
                .any(|above| live.queues.get(above).is_some_and(|keys| keys.creates_children()))
            {
                continue;
            }
            let capacity = cluster.scheduler.queues.get(&node.path).and_then(|queue| queue.capacity(label));
            let theirs = capacity.and_then(|it| it.effective_min_resource.clone()).unwrap_or_default().0;
            let is_off = partition.resources.iter().enumerate().any(|(index, name)| {
                // YARN cuts off a fraction at each level, and computes in 32-bit floats.
                let step = if name.unit() == Unit::Millicore { 1000 } else { 1 };
                let tolerance = step * tree.lineage(id).count() as u64 + site.capacity[index] / 1000;
                let counts = !is_memory_only || name.as_str() == "memory";
                counts && theirs.get(name).abs_diff(site.guaranteed.get(id, index)) > tolerance
            });
            if is_off {
                let ours = partition.vector(&site.guaranteed, id).summary();
                found.push(format!(
                    "{}: in partition {} YARN guarantees {}, not {ours}",
                    node.path,
                    partition.name,
                    theirs.summary()
                ));
            }
        }
    }
    found
}
