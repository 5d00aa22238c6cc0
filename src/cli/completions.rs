//! `apportion completions`

use std::io::Write;

use clap::CommandFactory;

use super::{Verdict, print};

#[derive(clap::Args)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Verdict> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "apportion", &mut script);
    print(|out| out.write_all(&script))?;
    Ok(Verdict::Sound)
}
