//! A YARN cluster, through its ResourceManager's REST API.

mod client;
mod credentials;
mod observe;
mod replies;
mod scheduler;

use anyhow::Context as _;

pub use credentials::Credentials;

use super::{Backend, Context, Difference, Permit, Target};
use crate::api::{SubCluster, YarnBackend};
use crate::engine::Reading;
use client::Client;
use observe::{Cluster, WarmUp};

pub struct Yarn {
    context: Context,
    spec: YarnBackend,
    client: Option<Client>,
    warm_up: WarmUp,
    /// As last observed.
    cluster: Option<Cluster>,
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
        let cluster = Cluster::read(self.connect().await?).await?;
        self.warm_up.check(&cluster, object, jiff::Timestamp::now())?;
        Ok(self.cluster.insert(cluster).reading())
    }

    fn compare(&self, _: &Target<'_>) -> Difference {
        let (state, message) =
            (crate::status::EnforcementState::Unsupported, "YARN is only observed.".to_owned());
        Difference {
            obstacle: Some(super::Obstacle { state, message, stops_everything: true }),
            ..Difference::default()
        }
    }

    async fn apply(&mut self, _: &Target<'_>, _: &Permit) -> anyhow::Result<()> {
        Ok(())
    }
}
