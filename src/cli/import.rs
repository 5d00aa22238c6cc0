//! `apportion import`

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Refused, Soundness, block_on, print, tell};
use crate::api::rules;
use crate::backend::yarn::{Configuration, Credentials};
use crate::formats::yarn::{self, ImportOptions};
use crate::manifest::{Severity, Source};

const MAX_PREFIX: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// capacity-scheduler.xml, fair-scheduler.xml, Ambari's key=value text, JSON from EMR, Ambari or
    /// /scheduler-conf, or - for standard input; or a ResourceManager's address, such as http://rm1:8088
    #[arg(value_name = "FILE|URL")]
    input: PathBuf,
    /// For a URL: a folder with any of the files user.name, username and password, token, and ca.crt
    #[arg(long, value_name = "FOLDER")]
    credentials: Option<PathBuf>,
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

pub fn run(arguments: &Arguments) -> anyhow::Result<Soundness> {
    let url =
        arguments.input.to_str().filter(|text| text.starts_with("http://") || text.starts_with("https://"));
    let (source, folder, labels) = match (url, &arguments.credentials) {
        (Some(url), folder) => {
            let credentials = folder.as_deref().map(Credentials::read).transpose()?.unwrap_or_default();
            let Configuration { xml, labels } = block_on(Configuration::fetch(url, credentials))?;
            (Source::new(url, xml), None, labels)
        }
        (None, Some(_)) => anyhow::bail!("--credentials is for a URL that starts with http:// or https://"),
        (None, None) => (
            Source::open(&arguments.input)?,
            Some(arguments.input.parent().unwrap_or(Path::new(""))),
            Vec::new(),
        ),
    };
    let options = ImportOptions { prefix: arguments.prefix.as_deref(), folder, labels: &labels };
    let imported = yarn::import(&source, &options).map_err(Refused)?;
    print(|out| out.write_all(imported.manifests.as_bytes()))?;
    tell(&imported.problems);
    let has_warning = imported.problems.iter().any(|problem| problem.severity == Severity::Warning);
    Ok(if arguments.strict && has_warning { Soundness::Unsound } else { Soundness::Sound })
}
