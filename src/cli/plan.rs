//! `apportion plan`

use super::input::Input;
use super::{Verdict, print};
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(short, long, value_enum, default_value_t = Format::Json)]
    output: Format,
    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Yaml,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let planned = arguments.input.plan()?;
    print(|out| match arguments.output {
        Format::Json => report::list::json(&planned.plan, out),
        Format::Yaml => report::list::yaml(&planned.plan, out),
    })?;
    planned.tell_findings();
    Ok(planned.verdict(arguments.strict))
}
