//! `apportion crds`

use std::io::Write;

use super::{Soundness, print};
use crate::{api, manifest};

pub fn run() -> anyhow::Result<Soundness> {
    let documents: Result<String, _> = api::crds().iter().map(manifest::to_document).collect();
    let documents = documents?;
    print(|out| out.write_all(documents.as_bytes()))?;
    Ok(Soundness::Sound)
}
