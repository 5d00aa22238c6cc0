//! apportion keeps a queue tree in Git, turns it into exact capacities, and enforces them through ResourceQuota, Kueue or YARN.
//!
//! The contract is the CRDs, the command line and its JSON; this library is only the program's body.
//! `docs/architecture.md` explains the modules, and the order in which they may import each other.

mod api;
mod backend;
mod cli;
mod controller;
mod engine;
mod formats;
mod manifest;
mod report;
mod status;
mod units;

/// As in the program. The system's allocator would take a fifth of the tests' time.
#[cfg(test)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `apportion` command with the process's arguments.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
