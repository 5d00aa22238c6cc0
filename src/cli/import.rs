//! `apportion import`

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Refused, Verdict, print, tell};
use crate::api::rules;
use crate::convert::{self, ImportOptions};
use crate::manifest::{Severity, Source};

const MAX_PREFIX: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// capacity-scheduler.xml, fair-scheduler.xml, Ambari's key=value text, JSON from EMR, Ambari or
    /// /scheduler-conf, or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Put before each object's name, so that several trees fit in one cluster: the root becomes PREFIX-root
    #[arg(long, value_parser = prefix)]
    prefix: Option<String>,
    /// Exit with 1 on warnings. Notes never fail
    #[arg(long)]
    strict: bool,
}

fn prefix(text: &str) -> Result<String, String> {
    if text.len() <= MAX_PREFIX && rules::matcher(rules::OBJECT_NAME)(text) {
        return Ok(text.to_owned());
    }
    Err(format!(
        "a prefix has up to {MAX_PREFIX} lower-case letters, digits and '-', with a letter or digit at each end"
    ))
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let source = Source::open(&arguments.input)?;
    let folder = Some(arguments.input.parent().unwrap_or(Path::new("")));
    let options = ImportOptions { prefix: arguments.prefix.as_deref(), folder, labels: &[] };
    let imported = convert::import(&source, &options).map_err(Refused)?;
    print(|out| out.write_all(imported.manifests.as_bytes()))?;
    tell(&imported.problems);
    let has_warning = imported.problems.iter().any(|problem| problem.severity == Severity::Warning);
    Ok(if arguments.strict && has_warning { Verdict::Unsound } else { Verdict::Sound })
}
