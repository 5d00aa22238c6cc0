//! The three watches, as one stream of updates.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1;
use kube::api::PartialObjectMeta;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::cluster::Listable;
use super::metrics::Metrics;
use super::pacing::Backoff;
use crate::api::{Queue, Stored, SubCluster};

pub type NamespaceObject = PartialObjectMeta<v1::Namespace>;

pub enum Update<K> {
    /// Everything that exists. It replaces what was known.
    Listed(Vec<Arc<K>>),
    Applied(Arc<K>),
    Deleted(Arc<K>),
    /// What is known may be out of date, until the next `Listed`.
    Failed,
}

pub enum AnyUpdate {
    Queue(Update<Queue>),
    SubCluster(Update<SubCluster>),
    Namespace(Update<NamespaceObject>),
}

/// The watches end when the set is dropped.
pub fn start(client: &Client, metrics: &Arc<Metrics>) -> (mpsc::Receiver<AnyUpdate>, JoinSet<()>) {
    let (sender, receiver) = mpsc::channel(1024);
    let watch = || Watch { client: client.clone(), sender: sender.clone(), metrics: Arc::clone(metrics) };
    let slim = |mut namespace: NamespaceObject| {
        (namespace.metadata.managed_fields, namespace.metadata.annotations) = (None, None);
        namespace
    };
    let mut tasks = JoinSet::new();
    tasks.spawn(watch().run(|Stored(queue)| queue, AnyUpdate::Queue));
    tasks.spawn(watch().run(|Stored(sub_cluster)| sub_cluster, AnyUpdate::SubCluster));
    tasks.spawn(watch().run(slim, AnyUpdate::Namespace));
    (receiver, tasks)
}

struct Watch {
    client: Client,
    sender: mpsc::Sender<AnyUpdate>,
    metrics: Arc<Metrics>,
}

impl Watch {
    /// After any error it lists again. A watch that merely resumed would not say when it had caught up.
    async fn run<W: Listable, K>(self, convert: fn(W) -> K, wrap: fn(Update<K>) -> AnyUpdate) {
        let mut backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(15));
        loop {
            let mut events =
                watcher::watcher(Api::<W>::all(self.client.clone()), watcher::Config::default()).boxed();
            let (mut listed, started) = (Vec::new(), tokio::time::Instant::now());
            let error = loop {
                let update = match events.next().await {
                    Some(Ok(Event::Init)) => continue,
                    Some(Ok(Event::InitApply(object))) => {
                        listed.push(Arc::new(convert(object)));
                        continue;
                    }
                    Some(Ok(Event::InitDone)) => Update::Listed(std::mem::take(&mut listed)),
                    Some(Ok(Event::Apply(object))) => Update::Applied(Arc::new(convert(object))),
                    Some(Ok(Event::Delete(object))) => Update::Deleted(Arc::new(convert(object))),
                    Some(Err(error)) => break error,
                    None => return,
                };
                _ = self.sender.send(wrap(update)).await;
            };
            tracing::warn!(resource = %W::plural(&()), %error, "a watch failed, so nothing is written until it has listed again");
            self.metrics.count_error("watch", None);
            _ = self.sender.send(wrap(Update::Failed)).await;
            if started.elapsed() > Duration::from_secs(30) {
                backoff.reset();
            }
            tokio::time::sleep(backoff.next()).await;
        }
    }
}
