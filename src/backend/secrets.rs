//! A Secret in the controller's namespace. It is read at each poll, so that new credentials need no restart.

use std::collections::BTreeMap;

use anyhow::anyhow;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;

use super::kubernetes::request;
use super::{Context, PollError};
use crate::api::SecretRef;

pub type SecretData = BTreeMap<String, Vec<u8>>;

pub struct SecretReader {
    pub name: String,
    context: Context,
    last: Option<SecretData>,
}

impl SecretReader {
    pub fn new(secret: &SecretRef, context: &Context) -> Self {
        Self { name: secret.name.clone(), context: context.clone(), last: None }
    }

    /// While the controller's own API server does not answer, the last data stands.
    pub async fn read(&mut self) -> Result<SecretData, PollError> {
        let Context { client, namespace, .. } = &self.context;
        let error =
            match request::answer(Api::<Secret>::namespaced(client.clone(), namespace).get(&self.name)).await
            {
                Ok(secret) => {
                    let data = secret.data.unwrap_or_default().into_iter().map(|(key, value)| (key, value.0));
                    return Ok(self.last.insert(data.collect()).clone());
                }
                Err(error) => error,
            };
        let cause = anyhow!(
            "cannot read the Secret {:?} in the controller's namespace {namespace:?}: {error}",
            self.name
        );
        if matches!(error.code, Some(403 | 404)) {
            self.last = None;
            return Err(PollError::Unreachable(cause));
        }
        self.last.clone().ok_or(PollError::Postponed(cause))
    }
}
