//! Restarts a task that has panicked.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;

use super::BackendMetrics;
use super::backoff::Restarts;

/// Each attempt starts from nothing, so no state that a panic left behind is used again.
pub async fn keep_running<F: Future<Output = ()>>(
    task: &'static str,
    metrics: &BackendMetrics,
    attempt: impl Fn() -> F,
    on_failure: impl Fn(),
) {
    let mut restarts = Restarts::new();
    while AssertUnwindSafe(attempt()).catch_unwind().await.is_err() {
        tracing::error!(task, "a task failed, and is restarted; please report this as a bug");
        metrics.count_task_failure(task);
        on_failure();
        restarts.wait().await;
    }
}
