//! Real sub-clusters: observe, render, apply.
//!
//! A [`Backend`] knows one kind of sub-cluster. All that the kinds share is written once: [`driver`] decides
//! when to look and when to write, and [`Target`] says what is wanted, what is held and what may be removed.

mod driver;
pub mod kubernetes;
mod link;
mod setbacks;
mod target;
#[cfg(test)]
mod tests;
mod verdict;
pub mod yarn;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context as _;
use k8s_openapi::api::core::v1::Secret;
use tokio::sync::watch;
use tokio::time::Instant;

pub use link::{Link, News, View};
pub use target::{Retirement, Target};
pub use verdict::abridge;

use crate::api::{SecretRef, SubCluster};
use crate::engine::Reading;
use crate::status::EnforcementState;

/// Follows one SubCluster until its task is aborted. The controller starts it anew when the connection changes.
pub async fn follow(object: &SubCluster, context: Context, link: Link) {
    if let Some(spec) = &object.spec.yarn {
        driver::drive(yarn::Yarn::new(spec, context), link).await;
    } else if object.spec.kubernetes.is_some() {
        driver::drive(kubernetes::Kubernetes::new(context, link.view.clone()), link).await;
    }
}

pub trait Backend: Send {
    /// Reads capacity and load, and keeps the scheduler's present configuration for the other two methods.
    /// It must end within a bounded time. An error makes the sub-cluster unreachable, and reaches its status.
    fn observe(&mut self, object: &SubCluster) -> impl Future<Output = anyhow::Result<Reading>> + Send;

    /// How the last observation differs from the target. No I/O.
    fn compare(&self, target: &Target<'_>) -> Difference;

    /// Whether the difference can come about in ordinary use, so that it is no sign of an edit by hand.
    fn is_routine(&self, _target: &Target<'_>) -> bool {
        false
    }

    /// Makes as many of the changes as are safe now, asking `permit` before each write. The driver then observes
    /// and compares again, so a change in several steps needs no memory here. A pause drops the future.
    fn apply(
        &mut self,
        target: &Target<'_>,
        leadership: &Leadership,
    ) -> impl Future<Output = anyhow::Result<()>> + Send;
}

/// Every list is in words, for status, and in a stable order.
#[derive(Debug, Default)]
pub struct Difference {
    /// What `apply` would do now.
    pub changes: Vec<String>,
    /// What must wait for the scheduler, such as a queue that is draining.
    pub waiting: Vec<String>,
    /// Queues that left the tree and still exist in the scheduler.
    pub leftovers: Vec<String>,
    /// What the tree asks for and this scheduler cannot express.
    pub unenforced: Vec<String>,
    pub blocker: Option<Blocker>,
}

/// Why the tree cannot be enforced, with the way out.
#[derive(Debug)]
pub struct Blocker {
    /// `Conflict`, `Refused` or `Unsupported`.
    pub state: EnforcementState,
    pub message: String,
    /// If false, the changes beside it are still made.
    pub stops_everything: bool,
}

/// What a backend needs of the controller's own cluster.
#[derive(Clone)]
pub struct Context {
    pub client: kube::Client,
    /// The controller's namespace: the only one whose Secrets it reads.
    pub namespace: String,
}

impl Context {
    pub async fn secret(&self, SecretRef { name }: &SecretRef) -> anyhow::Result<BTreeMap<String, Vec<u8>>> {
        let api = kube::Api::<Secret>::namespaced(self.client.clone(), &self.namespace);
        let failed =
            || format!("cannot read the Secret {name:?} in the controller's namespace {:?}", self.namespace);
        let secret =
            tokio::time::timeout(Duration::from_secs(10), api.get(name)).await.with_context(failed)?;
        let secret = secret.map_err(|error| anyhow::anyhow!(describe(&error))).with_context(failed)?;
        Ok(secret.data.unwrap_or_default().into_iter().map(|(key, value)| (key, value.0)).collect())
    }
}

/// A Kubernetes client's error: the server's words, or else the deepest cause, as the outer ones say little.
pub fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => anyhow::Chain::new(other).next_back().map(ToString::to_string).unwrap_or_default(),
    }
}

/// Whether this process may write now. It reads the clock, so a leader that was frozen finds that it may not.
#[derive(Clone)]
pub struct Leadership(pub watch::Receiver<Term>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Standby,
    Until(Instant),
    /// There is no leader election.
    Always,
}

impl Leadership {
    pub fn is_valid(&self) -> bool {
        match *self.0.borrow() {
            Term::Standby => false,
            Term::Until(deadline) => Instant::now() < deadline,
            Term::Always => true,
        }
    }

    pub fn check(&self) -> anyhow::Result<()> {
        anyhow::ensure!(self.is_valid(), "this replica is no longer the leader");
        Ok(())
    }
}
