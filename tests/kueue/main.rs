//! Against the real Kueue manager, with real Jobs. It needs Go, and `make test-kueue` runs it.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a helper fails its test by panicking"
)]

mod admission;
mod changes;
mod manager;
mod ownership;
mod site;
#[path = "../support/mod.rs"]
mod support;
