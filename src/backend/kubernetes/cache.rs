//! A watch that keeps only what is needed of each object, and can wait for our own writes.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};
use futures::StreamExt;
use kube::core::{ApiResource, Object};
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::backend::describe;

/// The longest wait for a list, or for a change to show.
const PATIENCE: Duration = Duration::from_secs(30);
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// By [`key`].
pub type Items<T> = Arc<BTreeMap<String, Arc<T>>>;

/// An object as it is decoded. Fields that `Spec` and `Status` lack are skipped.
pub type Wire<Spec, Status> = Object<Option<Spec>, Status>;

#[derive(Debug, Clone, Default, serde::Deserialize)]
pub struct Unused {}

pub fn key(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

/// The versions of one kind are numbers that grow.
pub fn version(object: &impl ResourceExt) -> u64 {
    object.resource_version().and_then(|version| version.parse().ok()).unwrap_or(0)
}

pub struct Cache<T> {
    plural: String,
    contents: watch::Receiver<Contents<T>>,
    _task: AbortOnDropHandle<()>,
}

struct Contents<T> {
    /// `None` until a list is complete, and again after the watch breaks.
    items: Option<Items<T>>,
    /// Why the last attempt failed.
    failure: Option<String>,
    /// The highest version seen.
    version: u64,
}

impl<T: Send + Sync + 'static> Cache<T> {
    /// An object for which `slim` returns `None` is not kept.
    pub fn watch<Spec, Status>(
        client: &Client,
        resource: &ApiResource,
        slim: impl Fn(Wire<Spec, Status>) -> Option<T> + Send + Sync + 'static,
    ) -> Self
    where
        Spec: DeserializeOwned + Clone + Debug + Send + Sync + 'static,
        Status: DeserializeOwned + Default + Clone + Debug + Send + Sync + 'static,
    {
        let (sender, contents) = watch::channel(Contents { items: None, failure: None, version: 0 });
        let (api, resource) = (Api::all_with(client.clone(), resource), resource.clone());
        let plural = resource.plural.clone();
        let task = tokio::spawn(async move {
            let mut pause = SHORTEST_PAUSE;
            loop {
                let started = Instant::now();
                let failure = mirror(&api, &slim, &sender).await.and_then(|error| explain(&error, &resource));
                sender.send_modify(|contents| (contents.items, contents.failure) = (None, failure));
                pause = if started.elapsed() > PATIENCE {
                    SHORTEST_PAUSE
                } else {
                    (pause * 2).min(LONGEST_PAUSE)
                };
                sleep(pause).await;
            }
        });
        Self { plural, contents, _task: AbortOnDropHandle::new(task) }
    }

    pub async fn items(&self) -> anyhow::Result<Items<T>> {
        self.since(0).await
    }

    /// The items, once they include the write that made this version.
    pub async fn since(&self, version: u64) -> anyhow::Result<Items<T>> {
        self.wait(|_, seen| seen >= version).await
    }

    pub async fn when(&self, holds: impl Fn(&Items<T>) -> bool) -> anyhow::Result<Items<T>> {
        self.wait(|items, _| holds(items)).await
    }

    async fn wait(&self, holds: impl Fn(&Items<T>, u64) -> bool) -> anyhow::Result<Items<T>> {
        let mut receiver = self.contents.clone();
        let is_over = |contents: &Contents<T>| match &contents.items {
            Some(items) => holds(items, contents.version),
            None => contents.failure.is_some(),
        };
        let Ok(Ok(contents)) = timeout(PATIENCE, receiver.wait_for(is_over)).await else {
            bail!("the watch on {} has not caught up in {} seconds", self.plural, PATIENCE.as_secs());
        };
        contents.items.clone().ok_or_else(|| anyhow!(contents.failure.clone().unwrap_or_default()))
    }
}

/// Lists, then follows changes until the first error. A watcher that resumed by itself would not say that it had.
async fn mirror<Spec, Status, T>(
    api: &Api<Wire<Spec, Status>>,
    slim: &impl Fn(Wire<Spec, Status>) -> Option<T>,
    sender: &watch::Sender<Contents<T>>,
) -> Option<watcher::Error>
where
    Spec: DeserializeOwned + Clone + Debug + Send + 'static,
    Status: DeserializeOwned + Default + Clone + Debug + Send + 'static,
{
    let mut events = std::pin::pin!(watcher::watcher(api.clone(), watcher::Config::default()));
    let (mut listed, mut newest) = (BTreeMap::new(), 0);
    loop {
        let event = match events.next().await? {
            Ok(event) => event,
            Err(error) => return Some(error),
        };
        let mut identify = |object: &Wire<Spec, Status>| {
            newest = newest.max(version(object));
            key(object.metadata.namespace.as_deref(), &object.name_any())
        };
        let (key, item) = match event {
            Event::Init => continue,
            Event::InitApply(object) => {
                let key = identify(&object);
                listed.extend(slim(object).map(|item| (key, Arc::new(item))));
                continue;
            }
            Event::InitDone => {
                let items = Some(Arc::new(std::mem::take(&mut listed)));
                sender.send_replace(Contents { items, failure: None, version: newest });
                continue;
            }
            Event::Apply(object) => (identify(&object), slim(object)),
            Event::Delete(object) => (identify(&object), None),
        };
        sender.send_modify(|contents| {
            contents.version = newest;
            match (contents.items.as_mut().map(Arc::make_mut), item) {
                (Some(items), Some(item)) => _ = items.insert(key, Arc::new(item)),
                (Some(items), None) => _ = items.remove(&key),
                (None, _) => {}
            }
        });
    }
}

/// `None` for a watch that merely broke off, as all do now and then.
fn explain(error: &watcher::Error, resource: &ApiResource) -> Option<String> {
    let (watcher::Error::InitialListFailed(error) | watcher::Error::WatchStartFailed(error)) = error else {
        return None;
    };
    let ApiResource { plural, api_version, .. } = resource;
    Some(match error {
        kube::Error::Api(status) if status.code == 404 => format!(
            "the cluster does not serve {plural} in {api_version}: install Kueue, or remove spec.kubernetes.kueue"
        ),
        kube::Error::Api(status) if status.code == 403 => {
            format!("{}. The chart's values rbac.nodes and rbac.kueue grant what is needed", status.message)
        }
        other => format!("cannot watch {plural}: {}", describe(other)),
    })
}
