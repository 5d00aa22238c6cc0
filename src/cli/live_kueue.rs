//! Kueue's objects in the cluster that kubectl would use.

use anyhow::{Context, anyhow};
use kube::Client;
use kube::core::ApiResource;
use serde_json::Value;

use super::block_on;
use super::input::Cluster;
use crate::backend::kueue::list;
use crate::formats::kubernetes::ObjectKind;
use crate::formats::kueue::Kind;

/// ResourceFlavors, Cohorts, ClusterQueues and LocalQueues, and the objects of some further kinds. `None` for a
/// cluster that does not serve Kueue's.
pub fn read(cluster: &Cluster, further: &[ApiResource]) -> anyhow::Result<Option<Vec<Value>>> {
    let kinds =
        [Kind::ClusterQueue, Kind::Cohort, Kind::ResourceFlavor, Kind::LocalQueue].map(Kind::resource);
    block_on(async {
        let client = Client::try_from(cluster.config().await?).context("cannot use the kubeconfig")?;
        let mut objects = Vec::new();
        for resource in kinds.iter().chain(further) {
            match list(&client, resource).await {
                Ok(listed) => objects.extend(listed),
                Err(error) if error.code == Some(404) => return Ok(None),
                Err(error) => return Err(anyhow!("cannot list {}: {error}", resource.plural)),
            }
        }
        Ok(Some(objects))
    })
}
