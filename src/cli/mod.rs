//! Arguments and exit codes, one file a command.

mod completions;
mod crds;
mod diff;
mod explain;
mod export;
mod import;
mod input;
mod live;
mod names;
mod plan;
mod route;
mod run;
mod ui;
mod usage;

use std::io::{BufWriter, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::manifest::{Problem, Severity, read_ahead};
use crate::report::{self, terminal::Colours};

/// Keeps a queue tree in Git, turns it into exact capacities, and enforces them through ResourceQuota, Kueue or YARN.
#[derive(Parser)]
#[command(name = "apportion", version, max_term_width = 110, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 success; 1 the trees have an error, or with --strict a warning; 2 the input \
                          could not be read, or the API server would refuse it.";

#[derive(Subcommand)]
enum Command {
    /// Run the controller
    Run(run::Arguments),
    /// Show the tree with its figures, errors and warnings
    Plan(plan::Arguments),
    /// Print the sub-cluster that should take new work for a queue
    Route(route::Arguments),
    /// Show who gains and who loses against other manifests, or against the cluster
    Diff(diff::Arguments),
    /// Say why a Job waits, or how a queue's figures came about
    Explain(explain::Arguments),
    /// Serve a live page of the cluster's queues, on this machine only
    Ui(ui::Arguments),
    /// Print resource-hours by queue, from the history in Prometheus
    Usage(usage::Arguments),
    /// Turn ResourceQuotas, Kueue's objects or YARN's configuration into manifests
    Import(import::Arguments),
    /// Write a tree as a scheduler's own configuration
    Export(export::Arguments),
    /// Print the CustomResourceDefinitions
    Crds(crds::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
}

/// How a command that ran to its end found its input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Soundness {
    Sound,
    Unsound,
}

/// Input that cannot be used, with every reason.
#[derive(Debug, thiserror::Error)]
#[error("the input has mistakes")]
struct Refused(Vec<Problem>);

pub fn main() -> ExitCode {
    // Fails only if a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but the alternative needs a larger C build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let arguments =
        Arguments::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    let outcome = match arguments.command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Plan(arguments) => plan::run(&arguments),
        Command::Route(arguments) => route::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Ui(arguments) => ui::run(&arguments),
        Command::Usage(arguments) => usage::run(&arguments),
        Command::Import(arguments) => import::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Crds(arguments) => crds::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments),
    };
    match outcome {
        Ok(Soundness::Sound) => ExitCode::SUCCESS,
        Ok(Soundness::Unsound) => ExitCode::from(1),
        Err(error) => {
            match error.downcast::<Refused>() {
                Ok(Refused(problems)) => tell(&problems),
                Err(error) => tell(&[Problem::new(Severity::Error, format!("{error:#}"))]),
            }
            ExitCode::from(2)
        }
    }
}

/// Linked as `kubectl-apportion`, it is a kubectl plugin, and its help says so.
fn command() -> clap::Command {
    let program = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    let is_plugin = program.file_stem().is_some_and(|name| name == "kubectl-apportion");
    Arguments::command().bin_name(if is_plugin { "kubectl apportion" } else { "apportion" })
}

/// Writes to standard error. If that fails there is nowhere left to say so.
fn tell(problems: &[Problem]) {
    _ = print_to(anstream::stderr().lock(), |out| report::problems::write(problems, out));
}

/// Writes data to standard output as it is.
fn print(
    write: impl FnOnce(&mut BufWriter<std::io::StdoutLock<'static>>) -> std::io::Result<()>,
) -> anyhow::Result<()> {
    print_to(std::io::stdout().lock(), write)
}

/// Writes a report for people: in colour on a terminal, and as wide as the window or `COLUMNS`.
fn show(blocks: impl IntoIterator<Item = report::document::Block> + Send) -> anyhow::Result<()> {
    let columns =
        std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).filter(|&columns| columns > 0);
    let window = terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    let is_plain = AutoStream::choice(&std::io::stdout()) == ColorChoice::Never;
    let colours = if is_plain { Colours::Off } else { Colours::On };
    print(|out| {
        read_ahead(
            1,
            || blocks.into_iter(),
            |blocks| report::terminal::write(blocks, columns.or(window), colours, out),
        )
    })
}

/// A closed pipe, as after `| head`, ends the output quietly and leaves the exit code alone.
fn print_to<W: Write>(
    out: W,
    write: impl FnOnce(&mut BufWriter<W>) -> std::io::Result<()>,
) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write the output"))
        }
        _ => Ok(()),
    }
}

/// Runs the part of a command that needs the network.
fn block_on<T>(future: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(future)
}
