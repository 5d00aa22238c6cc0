//! The input that all commands share: files, facts, or the cluster.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::anyhow;

use super::{Refused, Soundness, block_on, tell};
use crate::api::{Kind, SubCluster, SubClusterSpec};
use crate::controller;
use crate::engine::{self, Plan, Snapshot};
use crate::manifest::{self, Manifests, Problem, Severity, Source};
use crate::report;
use crate::units::Resources;

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Input {
    /// A file, a folder walked whole, or - for standard input; repeatable. Without it, the cluster is read
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    pub files: Vec<PathBuf>,
    /// Stands in for each tree's SubClusters, as in cpu=100,memory=400Gi
    #[arg(long, value_name = "RESOURCES")]
    capacity: Option<Resources>,
    /// The output of `kubectl get aq,asc,ns -o yaml`, for what manifests cannot know: observed capacity, load,
    /// ages, stored statuses and namespaces
    #[arg(long, value_name = "FILE", requires = "files")]
    facts: Option<PathBuf>,
    /// Known once the facts are read.
    #[arg(skip)]
    has_empty_facts: Cell<bool>,
    #[command(flatten)]
    pub cluster: Cluster,
    /// For the benchmarks: write the engine's seconds to standard error
    #[arg(long, hide = true)]
    timing: bool,
}

/// The input of a command whose exit code says whether the trees are sound.
#[derive(clap::Args)]
pub struct Judged {
    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    pub input: Input,
}

impl Judged {
    /// Tells the errors and warnings, and gives the verdict on them.
    pub fn conclude(&self, planned: &Planned) -> Soundness {
        planned.tell_findings();
        planned.soundness(self.strict)
    }
}

#[derive(clap::Args)]
pub struct Cluster {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the Pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Cluster {
    pub async fn config(&self) -> anyhow::Result<kube::Config> {
        controller::cluster::config(self.kubeconfig.as_deref(), self.context.clone()).await
    }

    pub fn snapshot(&self) -> anyhow::Result<Snapshot> {
        block_on(async { controller::cluster::snapshot(self.config().await?).await })
    }
}

/// A plan, and the manifests that it came from.
pub struct Planned {
    pub plan: Plan,
    pub manifests: Manifests,
    has_empty_facts: bool,
}

impl Input {
    pub fn plan(&self) -> anyhow::Result<Planned> {
        let manifests = if self.files.is_empty() {
            self.cluster
                .snapshot()
                .map_err(|error| anyhow!("{error:#}. To read files instead, pass -f PATH"))?
                .into()
        } else {
            read(&self.files, self.facts()?.as_ref())?
        };
        Ok(self.plan_of(manifests))
    }

    pub fn facts(&self) -> anyhow::Result<Option<Snapshot>> {
        let Some(path) = &self.facts else { return Ok(None) };
        let source = Source::open(path)?;
        let facts = manifest::read_facts(&source).map_err(Refused)?;
        if facts.is_none() {
            let message = format!(
                "the --facts file {} is empty, so it stands for a cluster without objects; did \
                 `kubectl get aq,asc,ns -o yaml` fail?",
                source.name
            );
            tell(&[Problem::new(Severity::Warning, message)]);
            self.has_empty_facts.set(true);
        }
        Ok(Some(facts.unwrap_or_default()))
    }

    pub fn plan_of(&self, mut manifests: Manifests) -> Planned {
        let snapshot = &mut manifests.snapshot;
        if let Some(capacity) = &self.capacity {
            let roots = snapshot.queues.iter().filter(|queue| queue.spec.parent.is_none());
            snapshot.sub_clusters =
                roots.map(|root| stand_in(root.name(), capacity, &snapshot.sub_clusters)).collect();
        }
        snapshot.now = jiff::Timestamp::now();
        let started = std::time::Instant::now();
        let plan = engine::plan(snapshot);
        if self.timing {
            anstream::eprintln!("engine: {}", started.elapsed().as_secs_f64());
        }
        Planned { plan, manifests, has_empty_facts: self.has_empty_facts.get() }
    }
}

pub fn read(paths: &[PathBuf], facts: Option<&Snapshot>) -> anyhow::Result<Manifests> {
    let sources: anyhow::Result<Vec<_>> = paths.iter().map(|path| Source::open_all(path)).collect();
    let mut manifests = manifest::read(&sources?.concat()).map_err(Refused)?;
    if let Some(facts) = facts {
        manifest::apply_facts(&mut manifests.snapshot, facts).map_err(|message| anyhow!(message))?;
    }
    Ok(manifests)
}

/// It takes the name of the tree's only SubCluster, as Queues and Kueue's objects refer to that.
fn stand_in(root: &str, capacity: &Resources, replaced: &[Arc<SubCluster>]) -> Arc<SubCluster> {
    let own: Vec<_> = replaced.iter().filter(|other| other.spec.root == root).collect();
    let name = if let [only] = own.as_slice() { only.name() } else { root };
    let mut spec = SubClusterSpec { root: root.to_owned(), ..SubClusterSpec::default() };
    spec.pool.capacity = capacity.clone();
    Arc::new(SubCluster::new(name, spec))
}

impl Planned {
    /// Writes every error and warning to standard error, each at its place in the files.
    pub fn tell_findings(&self) {
        tell(&report::problems::of_plan(&self.plan, &self.manifests));
    }

    pub fn soundness(&self, is_strict: bool) -> Soundness {
        // A tool that fails in a pipe leaves no input at all.
        let lacks_input = self.manifests.snapshot.queues.is_empty() || self.has_empty_facts;
        let is_unsound = is_strict && lacks_input
            || self.plan.findings().any(|(_, _, finding)| is_strict || finding.reason.is_error());
        if is_unsound { Soundness::Unsound } else { Soundness::Sound }
    }
}
