//! `apportion import`

use std::io::Write;
use std::path::{Path, PathBuf};

use std::sync::Arc;

use anyhow::{Context, bail};
use k8s_openapi::api::core::v1;
use kube::core::ApiResource;

use super::input::Cluster;
use super::{Refused, Soundness, block_on, live_kueue, print, tell};
use crate::api::rules;
use crate::backend::kubernetes::capacity_of;
use crate::backend::yarn::{Configuration, Credentials};
use crate::formats::kueue::import as kueue;
use crate::formats::{Imported, yarn};
use crate::manifest::{self, ForeignObject, Severity, Source};

const MAX_PREFIX: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// Kueue's objects as YAML or JSON, in a file or a folder; capacity-scheduler.xml, fair-scheduler.xml, Ambari's
    /// key=value text, JSON from EMR, Ambari or /scheduler-conf; - for standard input; or a ResourceManager's
    /// address, such as http://rm1:8088
    #[arg(value_name = "FILE|URL", required_unless_present = "from")]
    input: Option<PathBuf>,
    /// Read this scheduler's objects from the cluster
    #[arg(long, value_enum, value_name = "SCHEDULER")]
    from: Option<Scheduler>,
    /// For Kueue: write weights and percentages on observed capacity, so that quota follows the nodes
    #[arg(long)]
    shares: bool,
    /// For a URL: a folder with any of the files user.name, username and password, token, and ca.crt
    #[arg(long, value_name = "FOLDER")]
    credentials: Option<PathBuf>,
    /// Put before each object's name, so that several trees fit in one cluster: the root becomes PREFIX-root
    #[arg(long, value_parser = prefix)]
    prefix: Option<String>,
    /// Exit with 1 on warnings. Notes never fail
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    cluster: Cluster,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Scheduler {
    Kueue,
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
    let imported = import(arguments)?;
    print(|out| out.write_all(imported.manifests.as_bytes()))?;
    tell(&imported.problems);
    let has_warning = imported.problems.iter().any(|problem| problem.severity == Severity::Warning);
    Ok(if arguments.strict && has_warning { Soundness::Unsound } else { Soundness::Sound })
}

fn import(arguments: &Arguments) -> anyhow::Result<Imported> {
    let text = arguments.input.as_deref().and_then(Path::to_str);
    let url = text.filter(|text| text.starts_with("http://") || text.starts_with("https://"));
    if url.is_none() && arguments.credentials.is_some() {
        bail!("--credentials is for a URL that starts with http:// or https://");
    }
    match (url, &arguments.input) {
        (Some(_), _) if arguments.from.is_some() => {
            bail!("--from kueue reads the cluster of the kubeconfig, and no URL")
        }
        (Some(url), _) => {
            let credentials = arguments.credentials.as_deref().map(Credentials::read).transpose()?;
            let Configuration { xml, labels } =
                block_on(Configuration::fetch(url, credentials.unwrap_or_default()))?;
            from_yarn(arguments, &Source::new(url, xml), None, &labels)
        }
        (None, Some(path)) => {
            let sources = Source::open_all(path)?;
            let is_kueue =
                arguments.from.is_some() || path.is_dir() || sources.iter().any(|it| names_kueue(&it.text));
            match sources.first().filter(|_| !is_kueue) {
                Some(source) => {
                    from_yarn(arguments, source, Some(path.parent().unwrap_or(Path::new(""))), &[])
                }
                None => from_kueue(
                    arguments,
                    &manifest::read_foreign(&sources, kueue::is_wanted).map_err(Refused)?,
                ),
            }
        }
        (None, None) => {
            let nodes = arguments.shares.then(|| ApiResource::erase::<v1::Node>(&()));
            let objects = live_kueue::read(&arguments.cluster, nodes.as_slice())?.context(
                "the cluster does not serve kueue.x-k8s.io/v1beta2: apportion needs Kueue 0.15 or later",
            )?;
            from_kueue(arguments, &Vec::from_iter(objects.into_iter().map(ForeignObject::live)))
        }
    }
}

fn names_kueue(text: &str) -> bool {
    text.contains(kueue::GROUP) && text.contains("apiVersion")
}

fn from_kueue(arguments: &Arguments, objects: &[ForeignObject]) -> anyhow::Result<Imported> {
    let prefix = arguments.prefix.as_deref();
    let options = kueue::ImportOptions { prefix, as_shares: arguments.shares, observe: capacity_of };
    Ok(kueue::import(objects, &options).map_err(Refused)?)
}

fn from_yarn(
    arguments: &Arguments,
    source: &Arc<Source>,
    folder: Option<&Path>,
    labels: &[String],
) -> anyhow::Result<Imported> {
    if arguments.shares {
        bail!("--shares is for Kueue's objects, and {} has none", source.name);
    }
    let options = yarn::ImportOptions { prefix: arguments.prefix.as_deref(), folder, labels };
    Ok(yarn::import(source, &options).map_err(Refused)?)
}
