//! A watch that keeps only what is needed of each object, and can wait for our own writes.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use k8s_openapi::api::core::v1::{self, Event};
use kube::core::ApiResource;
use kube::runtime::watcher::Config;
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::Connection;
use super::request::{RequestError, version};
use super::watch::{Update, follow};
use crate::backend::{PollError, supervisor};
use crate::engine::Namespace;
use crate::formats::kubernetes::{Action, DefaultRequests, Items, Live, Owned, Wire, Write, key, namespace};

/// The longest wait for a list, or for a change to show.
const PATIENCE: Duration = Duration::from_secs(30);
const IF_BUILT_IN: &str = "check the kubeconfig's server";

pub struct Mirror<T> {
    resource: ApiResource,
    /// What to do if the cluster does not serve this kind.
    if_missing: &'static str,
    outage: fn(anyhow::Error) -> PollError,
    contents: watch::Receiver<Contents<T>>,
    _task: AbortOnDropHandle<()>,
}

struct Contents<T> {
    /// `None` until a list is complete, and again after the watch breaks.
    items: Option<Items<T>>,
    /// Why the last attempt failed.
    failure: Option<RequestError>,
    /// The highest version seen.
    version: Option<u128>,
}

struct Entry<T> {
    key: String,
    version: Option<u128>,
    /// `None` for an object that is not kept.
    item: Option<T>,
}

impl<T> Contents<T> {
    fn failed(failure: Option<RequestError>) -> Self {
        Self { items: None, failure, version: None }
    }

    fn update(&mut self, update: Update<Entry<T>>) {
        let entries = match update {
            Update::Failed(error) => return *self = Self::failed(Some(error)),
            Update::Listed(entries) => {
                *self = Self { items: Some(Items::default()), failure: None, version: None };
                entries
            }
            Update::Applied(entry) => vec![entry],
            Update::Deleted(entry) => vec![Entry { item: None, ..entry }],
        };
        let Some(items) = self.items.as_mut().map(Arc::make_mut) else { return };
        for Entry { key, version, item } in entries {
            self.version = self.version.max(version);
            match item {
                Some(item) => items.insert(key, Arc::new(item)),
                None => items.remove(&key),
            };
        }
    }
}

impl<T: Send + Sync + 'static> Mirror<T> {
    /// An object for which `slim` returns `None` is not kept.
    pub fn watch<Spec, Status>(
        connection: &Connection,
        resource: ApiResource,
        if_missing: &'static str,
        slim: impl Fn(Wire<Spec, Status>) -> Option<T> + Send + Sync + 'static,
    ) -> Self
    where
        Spec: DeserializeOwned + Clone + Debug + Send + Sync + 'static,
        Status: DeserializeOwned + Default + Clone + Debug + Send + Sync + 'static,
    {
        let api = Api::all_with(connection.client.clone(), &resource);
        Self::start(connection, api, Config::default(), resource, if_missing, slim)
    }

    pub fn watch_events(
        connection: &Connection,
        field_selector: &str,
        slim: impl Fn(Event) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let api = Api::all(connection.client.clone());
        let config = Config::default().fields(field_selector);
        Self::start(connection, api, config, ApiResource::erase::<Event>(&()), IF_BUILT_IN, slim)
    }

    pub fn watch_built_in<K: Resource<DynamicType = ()>, Spec, Status>(
        connection: &Connection,
        slim: impl Fn(Wire<Spec, Status>) -> Option<T> + Send + Sync + 'static,
    ) -> Self
    where
        Spec: DeserializeOwned + Clone + Debug + Send + Sync + 'static,
        Status: DeserializeOwned + Default + Clone + Debug + Send + Sync + 'static,
    {
        Self::watch(connection, ApiResource::erase::<K>(&()), IF_BUILT_IN, slim)
    }

    fn start<K: Resource + DeserializeOwned + Clone + Debug + Send + Sync + 'static>(
        connection: &Connection,
        api: Api<K>,
        config: Config,
        resource: ApiResource,
        if_missing: &'static str,
        slim: impl Fn(K) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let (sender, contents) = watch::channel(Contents::failed(None));
        let plural = resource.plural.clone();
        let metrics = connection.metrics.clone();
        let task = tokio::spawn(async move {
            let convert = |object: K| Entry {
                key: key(object.meta().namespace.as_deref(), &object.name_any()),
                version: version(object.meta()),
                item: slim(object),
            };
            let deliver = |update| {
                if let Update::Failed(error) = &update {
                    tracing::info!(resource = plural, %error, "a watch on a sub-cluster failed, and lists again");
                }
                sender.send_modify(|contents| contents.update(update));
                std::future::ready(())
            };
            let forget = || _ = sender.send_replace(Contents::failed(None));
            supervisor::keep_running(
                "watch",
                &metrics,
                || follow(api.clone(), config.clone(), convert, deliver),
                forget,
            )
            .await;
        });
        Self {
            resource,
            if_missing,
            outage: connection.outage(),
            contents,
            _task: AbortOnDropHandle::new(task),
        }
    }

    pub async fn items(&self) -> Result<Items<T>, PollError> {
        self.when(|_| true).await
    }

    /// Without waiting. `None` until a list is complete.
    pub fn current(&self) -> Option<Items<T>> {
        self.contents.borrow().items.clone()
    }

    /// Ends once anything has changed since it last ended.
    pub async fn changed(&mut self) {
        if self.contents.changed().await.is_err() {
            std::future::pending::<()>().await;
        }
    }

    /// For a kind that apportion can do without: nothing while it cannot be listed.
    pub async fn items_if_allowed(&self) -> Items<T> {
        self.items().await.unwrap_or_default()
    }

    pub async fn when(&self, holds: impl Fn(&Items<T>) -> bool) -> Result<Items<T>, PollError> {
        self.wait(|items, _| holds(items)).await
    }

    /// A failure that may pass is waited out.
    async fn wait(&self, holds: impl Fn(&Items<T>, Option<u128>) -> bool) -> Result<Items<T>, PollError> {
        let mut receiver = self.contents.clone();
        let is_over = |contents: &Contents<T>| match &contents.items {
            Some(items) => holds(items, contents.version),
            None => {
                contents.failure.as_ref().is_some_and(|error| matches!(error.code, Some(401 | 403 | 404)))
            }
        };
        if let Ok(Ok(contents)) = timeout(PATIENCE, receiver.wait_for(is_over)).await
            && let Some(items) = &contents.items
        {
            return Ok(Arc::clone(items));
        }
        let ApiResource { plural, api_version, .. } = &self.resource;
        let Some(error) = self.contents.borrow().failure.clone() else {
            return Err(
                anyhow!("the watch on {plural} has not caught up in {} seconds", PATIENCE.as_secs()).into()
            );
        };
        Err(match error.code {
            Some(404) => {
                anyhow!("the cluster does not serve {plural} in {api_version}: {}", self.if_missing).into()
            }
            Some(403) => {
                anyhow!("{error}. The chart's values rbac.nodes, rbac.kueue and rbac.resourceQuota grant what is needed").into()
            }
            _ => (self.outage)(anyhow!("cannot watch {plural}: {error}")),
        })
    }
}

impl Mirror<Namespace> {
    /// Those that are being deleted are left out.
    pub fn namespaces(connection: &Connection) -> Self {
        Self::watch_built_in::<v1::Namespace, _, _>(connection, namespace)
    }
}

impl Mirror<DefaultRequests> {
    pub fn default_requests(connection: &Connection) -> Self {
        Self::watch_built_in::<v1::LimitRange, _, _>(connection, DefaultRequests::read)
    }
}

impl<T: Owned + Send + Sync + 'static> Mirror<Live<T>>
where
    T::Status: Send + Sync,
{
    /// Returns once a write shows, so that the next comparison does not repeat it.
    pub async fn read_back(&self, write: &Write<T::Kind>, version: Option<u128>) -> Result<(), PollError> {
        let shows = |items: &Items<Live<T>>, seen: Option<u128>| match &write.action {
            Action::Delete { uid } => {
                items.get(&write.key).is_none_or(|live| live.is_deleting || live.uid != *uid)
            }
            Action::Create(_) | Action::Patch(_) => seen >= version,
        };
        self.wait(shows).await.map(drop)
    }
}
