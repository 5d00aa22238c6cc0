//! A YARN cluster, through its ResourceManager's REST API.
//!
//! ```text
//! client -> replies, scheduler -> observe -> compare (render, step, leftovers, departures) -> mutation -> client
//! ```

mod client;
mod compare;
mod credentials;
mod finite;
mod layout;
mod leftovers;
mod mismatches;
mod mutation;
mod observe;
mod render;
mod replies;
mod scheduler;
mod step;
#[cfg(test)]
mod tests;

use anyhow::Context as _;

pub use credentials::Credentials;

use super::{Backend, Context, Difference, Leadership, Target};
use crate::api::{DEFAULT_PARTITION, SubCluster, YarnBackend};
use crate::engine::Reading;
use crate::formats::yarn::capacity::to_xml;
use client::Client;
use compare::compare;
use observe::{ClusterState, ConfigUnavailable, WarmUp};

pub struct Yarn {
    context: Context,
    spec: YarnBackend,
    client: Option<Client>,
    warm_up: WarmUp,
    /// As last observed.
    cluster: Option<ClusterState>,
}

impl Yarn {
    pub fn new(spec: &YarnBackend, context: Context) -> Self {
        Self { context, spec: spec.clone(), client: None, warm_up: WarmUp::default(), cluster: None }
    }

    /// The Secret is read each time, so that new credentials need no restart.
    async fn connect(&mut self) -> anyhow::Result<&mut Client> {
        let credentials = match &self.spec.secret_ref {
            Some(secret) => Credentials::new(&self.context.secret(secret).await?)
                .with_context(|| format!("cannot use the Secret {:?}", secret.name))?,
            None => Credentials::default(),
        };
        let client = match self.client.take() {
            Some(client) if *client.credentials() == credentials => client,
            _ => Client::new(&self.spec.urls, credentials)?,
        };
        Ok(self.client.insert(client))
    }
}

impl Backend for Yarn {
    async fn observe(&mut self, object: &SubCluster) -> anyhow::Result<Reading> {
        self.cluster = None;
        let cluster = ClusterState::read(self.connect().await?).await?;
        self.warm_up.check(&cluster, object, jiff::Timestamp::now())?;
        Ok(self.cluster.insert(cluster).reading())
    }

    fn compare(&self, target: &Target<'_>) -> Difference {
        self.cluster.as_ref().map(|cluster| compare(cluster, target).difference).unwrap_or_default()
    }

    async fn apply(&mut self, target: &Target<'_>, leadership: &Leadership) -> anyhow::Result<()> {
        let write = self.cluster.as_ref().and_then(|cluster| compare(cluster, target).write);
        let request = write.map(|(live, next)| mutation::request(&live, &next));
        let (Some(client), Some(request)) = (&self.client, request) else { return Ok(()) };
        leadership.check()?;
        client.put("scheduler-conf", request).await.context("YARN did not take the change")
    }
}

/// What `import` needs of a live cluster.
pub struct Configuration {
    /// As `capacity-scheduler.xml`.
    pub xml: String,
    pub labels: Vec<String>,
}

impl Configuration {
    pub async fn fetch(url: &str, credentials: Credentials) -> anyhow::Result<Self> {
        let mut client = Client::new(&[url.to_owned()], credentials)?;
        let labels =
            observe::find_active(&mut client).await?.node_label_info.0.into_iter().map(|label| label.name);
        let config = observe::config(&client).await?.map_err(|unavailable| match unavailable {
            ConfigUnavailable::Denied(_) => {
                anyhow::anyhow!("{unavailable}; give an administrator's user.name with --credentials")
            }
            _ => anyhow::anyhow!(
                "this ResourceManager reads its queues from a file, which it does not serve; import its \
                 capacity-scheduler.xml or fair-scheduler.xml"
            ),
        })?;
        Ok(Self { xml: to_xml(&config), labels: labels.filter(|label| label != DEFAULT_PARTITION).collect() })
    }
}
