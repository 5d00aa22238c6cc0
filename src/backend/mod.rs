//! All I/O with real sub-clusters.
//!
//! A [`CapacitySource`] reports what a cluster has. An [`Enforcer`] reads its scheduler, and applies a diff. The
//! [`driver`] decides when each of them acts.

pub mod backoff;
mod credentials;
mod driver;
mod http;
mod kerberos;
pub mod kubernetes;
mod kueue;
mod leadership;
mod metrics;
pub mod prometheus;
mod resource_quota;
mod secrets;
mod supervisor;
pub mod yarn;

pub use credentials::Credentials;
pub use driver::{DriverChannels, DriverEvent, LatestPlan, Report};
pub use leadership::{Leadership, Term};
pub use metrics::BackendMetrics;

use tokio_util::sync::CancellationToken;

use crate::api::{BackendSpec, Load, SubCluster};
use crate::engine::{Capacity, Identity, SubClusterView};
use crate::formats::Diff;
use driver::drive;

/// Follows one SubCluster until its task is aborted. The controller starts it anew when the connection changes.
pub async fn follow(object: &SubCluster, context: &Context, channels: &DriverChannels) {
    let attempt = || async {
        let kubernetes = |spec| kubernetes::NodeSource::new(spec, context);
        let metrics = &context.metrics;
        match object.spec.backend() {
            Some(BackendSpec::Yarn(spec)) => {
                drive(
                    yarn::ResourceManager::new(spec, context),
                    yarn::Enforcer::default(),
                    channels,
                    metrics,
                )
                .await;
            }
            Some(BackendSpec::Kubernetes(spec)) if spec.kueue.is_some() => {
                drive(kubernetes(spec), kueue::Enforcer::default(), channels, metrics).await;
            }
            Some(BackendSpec::Kubernetes(spec)) if spec.resource_quota.is_some() => {
                drive(kubernetes(spec), resource_quota::Enforcer::new(context), channels, metrics).await;
            }
            Some(BackendSpec::Kubernetes(spec)) => {
                drive(kubernetes(spec), NoEnforcer, channels, metrics).await
            }
            None => {}
        }
    };
    supervisor::keep_running("driver", &context.metrics, attempt, || channels.report_failure()).await;
}

/// What a backend needs of the controller.
#[derive(Clone)]
pub struct Context {
    pub client: kube::Client,
    /// The controller's namespace: the only one whose Secrets it reads.
    pub namespace: String,
    pub metrics: BackendMetrics,
}

pub trait CapacitySource: Send {
    /// What its enforcer reads and writes through.
    type Connection: Send + Sync;

    /// It must end within a bounded time.
    fn poll(
        &mut self,
        object: &SubCluster,
    ) -> impl Future<Output = Result<Polled<Self::Connection>, PollError>> + Send;

    /// Ends once there is more capacity than is known, where that should not wait for the next.
    fn growth(&mut self, _known: &Capacity) -> impl Future<Output = ()> + Send {
        std::future::pending()
    }
}

pub struct Polled<Connection> {
    pub capacity: Capacity,
    pub identity: Identity,
    pub connection: Connection,
}

pub trait Enforcer<Connection>: Send {
    /// What the scheduler holds at one moment. A clone must be cheap.
    type State: Clone + Send + Sync + 'static;
    /// The writes that a diff needs.
    type Rollout: Send + 'static;

    /// It must end within a bounded time.
    fn read(
        &mut self,
        connection: &Connection,
    ) -> impl Future<Output = Result<Self::State, PollError>> + Send;

    /// Ends once something has changed since the last read that should not wait for the next poll.
    fn urgent_change(&mut self) -> impl Future<Output = ()> + Send {
        std::future::pending()
    }

    /// Whether one write lets every queue borrow capacity that no guarantee has yet.
    fn lends_growth(_view: SubClusterView<'_>) -> bool {
        false
    }

    /// `None` where it cannot be told without the tree.
    fn load(state: &Self::State, view: Option<SubClusterView<'_>>) -> Option<Vec<Load>>;

    fn diff(state: &Self::State, view: SubClusterView<'_>) -> (Diff, Self::Rollout);

    /// Checks `leadership` before each write. The driver then reads and compares again, so a change in several steps
    /// needs no memory here. A pause drops the future, so every single write must leave the scheduler valid. A long
    /// rollout should end early on `hurry`, as something newer waits.
    fn apply(
        &mut self,
        connection: &Connection,
        rollout: Self::Rollout,
        leadership: &Leadership,
        hurry: &CancellationToken,
    ) -> impl Future<Output = Result<Outcome, ApplyError>> + Send;
}

#[derive(Debug, thiserror::Error)]
pub enum PollError {
    /// The sub-cluster is at fault, and its status says so.
    #[error("{0:#}")]
    Unreachable(anyhow::Error),
    /// The controller's own API server is, so nothing is known of the sub-cluster.
    #[error("{0:#}")]
    Postponed(anyhow::Error),
}

impl From<anyhow::Error> for PollError {
    fn from(error: anyhow::Error) -> Self {
        Self::Unreachable(error)
    }
}

/// How a rollout ended that met no failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Finished,
    /// It gave way to something newer, or the scheduler is slow to take in the writes so far.
    EndedEarly {
        /// Whether it got beyond the step at which an earlier rollout failed. If not, that failure still stands.
        is_past_failure: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApplyError {
    pub kind: ApplyErrorKind,
    pub message: String,
    /// The only queues that it affects. Empty where it may affect any.
    pub paths: Vec<String>,
    /// The objects whose writes failed while the rest went ahead, by their names in the diff.
    pub objects: Vec<String>,
}

impl ApplyError {
    pub fn new(kind: ApplyErrorKind, message: String) -> Self {
        Self { kind, message, paths: Vec::new(), objects: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ApplyErrorKind {
    /// The same writes may well succeed in a moment.
    Transient,
    /// The scheduler will refuse the same writes again.
    Rejected,
    /// Some of the rollout has taken effect, so the rest is urgent.
    PartlyApplied,
    /// Only some objects failed. The enforcer reports those and tries them again itself, so the rollout counts as made.
    Isolated,
}

/// For a cluster that only adds capacity.
struct NoEnforcer;

impl<Connection: Sync> Enforcer<Connection> for NoEnforcer {
    type State = ();
    type Rollout = ();

    async fn read(&mut self, _: &Connection) -> Result<(), PollError> {
        Ok(())
    }

    fn load((): &(), _: Option<SubClusterView<'_>>) -> Option<Vec<Load>> {
        Some(Vec::new())
    }

    fn diff((): &(), _: SubClusterView<'_>) -> (Diff, ()) {
        (Diff::default(), ())
    }

    async fn apply(
        &mut self,
        _: &Connection,
        (): (),
        _: &Leadership,
        _: &CancellationToken,
    ) -> Result<Outcome, ApplyError> {
        Ok(Outcome::Finished)
    }
}
