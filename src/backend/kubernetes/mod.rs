//! A Kubernetes cluster as a sub-cluster: its nodes are the capacity, and Kueue holds the load and the quota.

mod amounts;
mod cache;
mod conditions;
mod connect;
mod damper;
pub mod kueue;
mod nodes;

use std::time::Duration;

use anyhow::{Context as _, anyhow};
use kube::Client;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::{Backend, Context, Difference, Leadership, Target, View, describe};
use crate::api::{Kind, SubCluster};
use crate::engine::Reading;
use damper::Damper;
use kueue::Kueue;
use nodes::Nodes;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Kubernetes {
    context: Context,
    /// For the paths of ClusterQueues, which the tree names.
    view: watch::Receiver<View>,
    connection: Option<Connection>,
    /// It outlives connections, so that a drop is timed across an outage.
    damper: Damper,
}

/// Dropping it ends its watches.
struct Connection {
    /// `None` for the controller's own cluster.
    kubeconfig: Option<Vec<u8>>,
    client: Client,
    nodes: Option<Nodes>,
    kueue: Option<Kueue>,
}

impl Kubernetes {
    pub fn new(context: Context, view: watch::Receiver<View>) -> Self {
        Self { context, view, connection: None, damper: Damper::default() }
    }

    /// The connection that there is, unless its Secret has changed or its server is silent.
    async fn connect(&mut self, object: &SubCluster) -> anyhow::Result<Connection> {
        let secret = object.spec.kubernetes.as_ref().and_then(|spec| spec.kubeconfig_secret_ref.as_ref());
        let known = self.connection.take();
        let unusable = || format!("cannot use the Secret {:?}", secret.map_or("", |secret| &secret.name));
        let kubeconfig = match secret {
            Some(secret) => {
                Some(connect::kubeconfig(self.context.secret(secret).await?).with_context(unusable)?)
            }
            None => None,
        };
        let connection = match known.filter(|known| known.kubeconfig == kubeconfig) {
            Some(known) => known,
            None => {
                let client = match &kubeconfig {
                    Some(bytes) => connect::client(bytes).await.with_context(unusable)?,
                    None => self.context.client.clone(),
                };
                Connection { kubeconfig, client, nodes: None, kueue: None }
            }
        };
        // A watch on a dead connection is as quiet as one on a settled cluster.
        answer(connection.client.apiserver_version()).await.context("cannot reach the API server")?;
        Ok(connection)
    }

    fn kueue(&self) -> Option<&Kueue> {
        self.connection.as_ref()?.kueue.as_ref()
    }
}

impl Backend for Kubernetes {
    async fn observe(&mut self, object: &SubCluster) -> anyhow::Result<Reading> {
        let spec = object.spec.kubernetes.as_ref().context("spec.kubernetes is not set")?;
        let connection = self.connect(object).await?;
        let Connection { client, nodes, kueue, .. } = self.connection.insert(connection);

        let rules = nodes::Rules::new(&object.spec, spec);
        nodes.take_if(|nodes| nodes.rules != rules);
        let census = nodes.get_or_insert_with(|| Nodes::watch(client, rules)).census().await?;
        let capacity = self.damper.follow(object, census, spec.shrink_after(), Instant::now());
        if spec.kueue.is_none() {
            return Ok(Reading { capacity, load: Vec::new() });
        }
        let kueue = kueue.get_or_insert_with(|| Kueue::watch(client));
        kueue.refresh().await?;
        let plan = self.view.borrow().plan.clone();
        let load = Target::new(&plan, object.name()).map(|target| kueue.load(&target));
        Ok(Reading { capacity, load: load.unwrap_or_default() })
    }

    fn compare(&self, target: &Target<'_>) -> Difference {
        self.kueue().map(|kueue| kueue.compare(target)).unwrap_or_default()
    }

    fn is_routine(&self, target: &Target<'_>) -> bool {
        self.kueue().is_some_and(|kueue| kueue.is_routine(target))
    }

    async fn apply(&mut self, target: &Target<'_>, leadership: &Leadership) -> anyhow::Result<()> {
        self.kueue().context("Kueue has not been observed")?.apply(target, leadership).await
    }
}

/// The server's words on an object that it would refuse again.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Invalid(String);

/// A missing right is a 403 too, but it is mended without any change to the object.
fn is_invalid(code: u16, message: &str) -> bool {
    code == 422 || (code == 403 && message.contains("denied the request"))
}

/// The outcome of one request, within a bounded time.
async fn answer<T>(request: impl Future<Output = kube::Result<T>>) -> anyhow::Result<T> {
    let outcome = timeout(ANSWER_TIMEOUT, request).await;
    outcome.map_err(|_| anyhow!("no answer within {} seconds", ANSWER_TIMEOUT.as_secs()))?.map_err(|error| {
        match error {
            kube::Error::Api(status) if is_invalid(status.code, &status.message) => {
                anyhow::Error::new(Invalid(status.message))
            }
            other => anyhow!(describe(&other)),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_right_or_an_outage_is_no_fault_of_the_object() {
        assert!(is_invalid(422, "spec: Invalid value"));
        assert!(is_invalid(403, r#"admission webhook "vclusterqueue.kb.io" denied the request: spec"#));
        assert!(!is_invalid(403, r#"User "apportion" cannot patch resource "clusterqueues""#));
        assert!(!is_invalid(500, "failed calling webhook"));
    }
}
