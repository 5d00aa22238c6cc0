//! Watch, snapshot, plan, write what differs.
//!
//! ```text
//! watches ---> cache ---> pass ---> backlog ---> writer ---> API server
//! drivers -----^           '------> view ------> drivers, /metrics, /route
//! ```
//!
//! One loop owns the caches and makes every pass. All replicas watch and plan; only the lease holder writes.

mod backlog;
mod cache;
pub mod cluster;
mod drivers;
mod events;
mod http;
mod lease;
mod main_loop;
mod metrics;
mod pacing;
mod requests;
mod router;
mod watches;
mod writer;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::backend::{Leadership, Term, View};
use drivers::DriverRuntime;
use lease::Elector;
use main_loop::MainLoop;
use metrics::Metrics;

pub struct Options {
    /// Holds the Lease and the Secrets. Default: the kubeconfig's, or the Pod's.
    pub namespace: Option<String>,
    /// With a duration, replicas elect a leader.
    pub lease_duration: Option<Duration>,
    pub listen: SocketAddr,
    pub serve_routes: bool,
}

/// Runs until SIGTERM or SIGINT.
pub fn run(
    config: impl Future<Output = anyhow::Result<kube::Config>>,
    options: Options,
) -> anyhow::Result<()> {
    // Passes run on this thread. The workers keep the Lease, the watches, the writes and the probes going meanwhile.
    let runtime = || Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let (main, drivers) = (runtime()?, runtime()?);
    let outcome = main.block_on(async { serve(config.await?, options, drivers.handle().clone()).await });
    drivers.shutdown_background();
    main.shutdown_background();
    outcome
}

async fn serve(config: kube::Config, options: Options, drivers: Handle) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let stop = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    let mut stop = std::pin::pin!(stop);
    let namespace = options.namespace.unwrap_or_else(|| config.default_namespace.clone());
    let quarters = DriverRuntime::new(drivers, config.clone(), namespace.clone())
        .context("cannot use the kubeconfig")?;
    let client = kube::Client::try_from(config).context("cannot use the kubeconfig")?;
    tokio::select! {
        checked = cluster::check(&client) => checked?,
        () = &mut stop => return Ok(()),
    }
    let listener = tokio::net::TcpListener::bind(options.listen).await;
    let listener = listener
        .with_context(|| format!("cannot listen on {}; choose another with --listen", options.listen))?;

    let (term, leadership) =
        watch::channel(if options.lease_duration.is_some() { Term::Standby } else { Term::Always });
    let leadership = Leadership(leadership);
    let view = watch::Sender::new(View {
        plan: Arc::default(),
        edited_at: tokio::time::Instant::now(),
        is_stale: true,
    });
    let metrics = Arc::new(Metrics::new(view.subscribe(), leadership.clone()));
    let identity = identity();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), identity, namespace, listen = %options.listen, "starting");

    let router = options.serve_routes.then(|| router::Router::new(view.subscribe()));
    let server = tokio::spawn(http::serve(listener, Arc::clone(&metrics), router));
    let elector = options.lease_duration.map(|duration| {
        Elector::new(client.clone(), &namespace, identity.clone(), duration, Arc::clone(&metrics))
            .spawn(term.clone())
    });
    let main_loop = MainLoop::new(client, quarters, identity, leadership, view, metrics);
    let outcome = tokio::select! {
        () = main_loop.run() => Err(anyhow::anyhow!("a watch ended unexpectedly")),
        ended = server => Err(anyhow::anyhow!("the HTTP server ended unexpectedly: {ended:?}")),
        () = stop => Ok(()),
    };
    // The loop and its writes are dropped by now, so the next leader may start at once.
    if let Some(elector) = elector {
        elector.resign().await;
    }
    tracing::info!("stopped");
    outcome
}

/// Unique to this process, as a restarted container keeps its host name.
fn identity() -> String {
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "apportion".to_owned());
    format!("{host}_{:08x}", fastrand::u32(..))
}
