//! `/healthz`, `/readyz`, `/metrics` and, on request, `/route`.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, extract::rejection::QueryRejection};
use serde_json::json;

use super::metrics::Metrics;
use super::router::{Question, RouteError, Router};

pub async fn serve(
    listener: tokio::net::TcpListener,
    metrics: Arc<Metrics>,
    router: Option<Router>,
) -> std::io::Result<()> {
    let probe = |is_well: fn(&Metrics) -> bool, trouble: &'static str| {
        get(move |State(metrics): State<Arc<Metrics>>| async move {
            if is_well(&metrics) {
                (StatusCode::OK, "ok\n")
            } else {
                (StatusCode::SERVICE_UNAVAILABLE, trouble)
            }
        })
    };
    let mut app = axum::Router::new()
        .route("/healthz", probe(Metrics::is_alive, "the main loop is stuck\n"))
        .route("/readyz", probe(Metrics::has_planned, "the watches have not listed yet\n"))
        .route("/metrics", get(scrape))
        .with_state(metrics);
    if let Some(router) = router {
        app = app.route("/route", get(route).with_state(Arc::new(router)));
    }
    axum::serve(listener, app).await
}

async fn scrape(State(metrics): State<Arc<Metrics>>) -> Response {
    match tokio::task::spawn_blocking(move || metrics.encode()).await {
        Ok(Ok(body)) => {
            ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body)
                .into_response()
        }
        _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

async fn route(
    State(router): State<Arc<Router>>,
    question: Result<Query<Question>, QueryRejection>,
) -> Response {
    let answer = question
        .map_err(|error| RouteError::BadRequest(error.body_text()))
        .and_then(|Query(question)| router.answer(&question));
    let refuse = |code: StatusCode, error: String| (code, Json(json!({"error": error}))).into_response();
    let response = match answer {
        Ok(answer) if answer.sub_cluster.is_some() => Json(answer).into_response(),
        Ok(answer) => (StatusCode::UNPROCESSABLE_ENTITY, Json(answer)).into_response(),
        Err(RouteError::BadRequest(error)) => refuse(StatusCode::BAD_REQUEST, error),
        Err(RouteError::NotFound(error)) => refuse(StatusCode::NOT_FOUND, error),
        Err(RouteError::NotReady) => {
            refuse(StatusCode::SERVICE_UNAVAILABLE, "there is no plan yet".to_owned())
        }
    };
    ([(header::CACHE_CONTROL, "no-store")], response).into_response()
}
