//! The three requests that change our own kinds. Each returns the object as the server now holds it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{DeleteParams, PostParams, Preconditions};
use kube::core::{ObjectMeta, Request};
use kube::{Api, Client};
use serde::{Deserialize, Serialize};

use crate::api::{API_VERSION, Kind, Queue, Stored};
use crate::backend::kubernetes::request::FIELD_MANAGER;

fn parameters() -> PostParams {
    PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() }
}

/// A PUT with the object's `resourceVersion`, so that a status never lands on a newer or a re-created object.
///
/// The server ignores the spec here, so none is sent. It does look at the metadata to see who manages which
/// field, so that goes back as it came.
pub async fn put_status<K: Kind>(client: &Client, object: &K, status: K::Status) -> kube::Result<K> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Body<'a, S> {
        api_version: &'a str,
        kind: &'a str,
        metadata: &'a ObjectMeta,
        status: &'a S,
    }
    #[derive(Deserialize)]
    struct Answer {
        metadata: Version,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        resource_version: String,
    }

    let body =
        Body { api_version: API_VERSION, kind: &K::kind(&()), metadata: object.meta(), status: &status };
    let body = serde_json::to_vec(&body).map_err(kube::Error::SerdeError)?;
    let request = Request::new(K::url_path(&(), None)).replace_subresource(
        "status",
        object.name(),
        &parameters(),
        body,
    );
    let mut request = request.map_err(kube::Error::BuildRequest)?;
    let metadata_only = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
    request.headers_mut().insert(http::header::ACCEPT, http::HeaderValue::from_static(metadata_only));
    let answer: Answer = client.request(request).await?;
    let metadata =
        ObjectMeta { resource_version: Some(answer.metadata.resource_version), ..object.meta().clone() };
    Ok(K::from_parts(metadata, object.spec().clone(), Some(status)))
}

/// The owner reference keeps Argo CD from pruning the child, and has it garbage-collected with its parent.
pub async fn create_child(client: &Client, child: &Queue, parent: &Queue) -> kube::Result<Queue> {
    let mut child = child.clone();
    child.metadata.owner_references = Some(vec![OwnerReference {
        api_version: API_VERSION.to_owned(),
        kind: "Queue".to_owned(),
        name: parent.name().to_owned(),
        uid: parent.metadata.uid.clone().unwrap_or_default(),
        controller: Some(true),
        block_owner_deletion: None,
    }]);
    let body = serde_json::to_vec(&child).map_err(kube::Error::SerdeError)?;
    let request = Request::new(<Queue as kube::Resource>::url_path(&(), None)).create(&parameters(), body);
    let Stored(created) = client.request(request.map_err(kube::Error::BuildRequest)?).await?;
    Ok(created)
}

/// Only the very object that the plan saw is deleted. It is returned if a finalizer keeps it.
pub async fn delete_child(client: &Client, child: &Queue) -> kube::Result<Option<Queue>> {
    let ObjectMeta { uid, resource_version, .. } = child.metadata.clone();
    let parameters = DeleteParams::default().preconditions(Preconditions { uid, resource_version });
    let answer = Api::<Stored<Queue>>::all(client.clone()).delete(child.name(), &parameters).await?;
    Ok(answer.left().map(|Stored(child)| child).filter(|child| child.metadata.deletion_timestamp.is_some()))
}

#[cfg(test)]
mod tests {
    use http::{Request, Response};
    use kube::client::Body;
    use serde_json::{Value, json};

    use super::*;
    use crate::api::QueueStatus;
    use crate::engine::tests::Fixture;

    /// Answers one request with a fault, and returns what was sent and how the call ended.
    async fn refuse<T, F>(
        code: u16,
        call: impl FnOnce(Client, Queue) -> F,
    ) -> (String, Value, kube::Result<T>)
    where
        F: Future<Output = kube::Result<T>>,
    {
        let (service, mut server) = tower_test::mock::pair::<Request<Body>, Response<Body>>();
        let mut queue = (*Fixture::bare().child("a", "capacity: 2w").snapshot.queues[1]).clone();
        queue.metadata.resource_version = Some("7".to_owned());
        let serve = async {
            let (request, reply) = server.next_request().await.unwrap();
            let status = json!({"kind": "Status", "status": "Failure", "message": "injected", "code": code});
            reply.send_response(
                Response::builder().status(code).body(status.to_string().into_bytes().into()).unwrap(),
            );
            let line = format!("{} {}", request.method(), request.uri().path());
            (line, serde_json::from_slice(&request.into_body().collect_bytes().await.unwrap()).unwrap())
        };
        let ((line, body), outcome) = tokio::join!(serve, call(Client::new(service, "default"), queue));
        (line, body, outcome)
    }

    #[tokio::test]
    async fn a_status_is_put_on_one_version_and_a_conflict_is_not_forced() {
        let put = |client: Client, queue: Queue| async move {
            put_status(&client, &queue, QueueStatus::default()).await
        };
        let (line, body, outcome) = refuse(409, put).await;
        assert_eq!(line, "PUT /apis/apportion.dev/v1alpha1/queues/a/status");
        assert_eq!((&body["metadata"]["resourceVersion"], &body["spec"]), (&json!("7"), &Value::Null));
        assert!(matches!(outcome, Err(kube::Error::Api(status)) if status.code == 409));
    }

    #[tokio::test]
    async fn a_delete_names_the_uid_and_the_version() {
        let (_, body, outcome) =
            refuse(500, |client, queue| async move { delete_child(&client, &queue).await }).await;
        assert_eq!(body["preconditions"], json!({"uid": "uid-2", "resourceVersion": "7"}));
        assert!(outcome.is_err());
    }
}
