//! Running a page of the manual as it is written.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Cluster, SHORT_LIVED_GOGC, binary, repository, run, tool};

/// The code blocks of one language, from a heading up to the next.
pub fn blocks(page: &str, heading: &str, language: &str) -> Vec<String> {
    let page = format!("\n{}", std::fs::read_to_string(repository(page)).unwrap());
    let has_heading = |section: &&str| section.trim_start_matches(['#', ' ']).lines().next() == Some(heading);
    let section = page.split("\n#").skip(1).find(has_heading);
    let blocks = section.unwrap_or_else(|| panic!("no section {heading}")).split("```");
    blocks.filter_map(|block| block.strip_prefix(&format!("{language}\n"))).map(str::to_owned).collect()
}

#[track_caller]
pub fn shell(cluster: &Cluster, folder: &Path, script: &str) -> String {
    shell_with(&[tool("helm"), binary().get_program().into()], cluster, folder, script)
}

/// With kubectl, and these programs, on the path.
#[track_caller]
pub fn shell_with(programs: &[PathBuf], cluster: &Cluster, folder: &Path, script: &str) -> String {
    let programs = [programs, &[tool("kubectl")]].concat();
    let folders =
        Vec::from_iter(programs.iter().map(|it| it.parent().unwrap().display().to_string())).join(":");
    let mut command = Command::new("bash");
    command.env("PATH", format!("{folders}:{}", std::env::var("PATH").unwrap()));
    command.env("KUBECONFIG", cluster.kubeconfig()).env("HOME", cluster.dir()).current_dir(folder);
    command.env("GOGC", SHORT_LIVED_GOGC);
    run(command.args(["-e", "-c", script]), "").ok()
}
