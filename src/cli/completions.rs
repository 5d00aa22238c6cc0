//! `apportion completions`

use std::io::Write;

use clap::CommandFactory;

use super::{Soundness, print};

#[derive(clap::Args)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Soundness> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "apportion", &mut script);
    print(|out| out.write_all(&script))?;
    Ok(Soundness::Sound)
}
