//! Kueue's objects, read once and whole, for `import` and `export`.

use kube::Client;
use kube::api::{Api, DynamicObject};
use kube::core::ApiResource;
use serde_json::Value;

use crate::backend::kubernetes::request::{RequestError, answer, list_in_pages};

/// In pages, and without `managedFields`.
pub async fn list(client: &Client, resource: &ApiResource) -> Result<Vec<Value>, RequestError> {
    let api = &Api::<DynamicObject>::all_with(client.clone(), resource);
    let whole = |mut item: DynamicObject| {
        item.metadata.managed_fields = None;
        let mut object = serde_json::json!(item);
        // The items of a built-in kind's list lack both.
        object["apiVersion"] = resource.api_version.as_str().into();
        object["kind"] = resource.kind.as_str().into();
        Some(object)
    };
    list_in_pages(|parameters| async move { answer(api.list(&parameters)).await }, whole).await
}
