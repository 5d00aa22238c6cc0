//! `apportion explain`

use anyhow::anyhow;

use super::input::Judged;
use super::{Soundness, print, show};
use crate::report::{self, explain::Explanation};

#[derive(clap::Args)]
pub struct Arguments {
    /// An object's name, or a path
    queue: String,
    /// The output format
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t = Format::Text)]
    output: Format,
    #[command(flatten)]
    judged: Judged,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Soundness> {
    let planned = arguments.judged.input.plan()?;
    let (tree, id) = planned.plan.locate(&arguments.queue).map_err(|message| anyhow!(message))?;
    let explanation = Explanation::new(tree, id, &planned.manifests);
    match arguments.output {
        Format::Text => show(explanation.blocks()),
        Format::Json => print(|out| report::json(&explanation, out)),
    }?;
    Ok(arguments.judged.conclude(&planned))
}
