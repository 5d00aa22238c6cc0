//! Kueue's objects, read once and whole, for `import` and `export`.

use kube::Client;
use kube::api::{Api, DynamicObject, ListParams};
use kube::core::ApiResource;
use serde_json::Value;

use crate::backend::kubernetes::request::{RequestError, answer};

/// In pages, and without `managedFields`.
pub async fn list(client: &Client, resource: &ApiResource) -> Result<Vec<Value>, RequestError> {
    let api = Api::<DynamicObject>::all_with(client.clone(), resource);
    let mut objects = Vec::new();
    let mut parameters = ListParams::default().limit(500);
    loop {
        let page = answer(api.list(&parameters)).await?;
        for mut item in page.items {
            item.metadata.managed_fields = None;
            let mut object = serde_json::json!(item);
            // The items of a built-in kind's list lack both.
            object["apiVersion"] = resource.api_version.as_str().into();
            object["kind"] = resource.kind.as_str().into();
            objects.push(object);
        }
        parameters.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if parameters.continue_token.is_none() {
            return Ok(objects);
        }
    }
}
