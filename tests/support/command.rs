//! Running programs.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::repository;

/// kubectl and Helm end before collecting garbage would pay.
pub const SHORT_LIVED_GOGC: &str = "off";

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Standard output, if the program succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

pub fn run(command: &mut Command, stdin: &str) -> Outcome {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let mut input = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(stdin.as_bytes()));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// The binary, in the checkout, and with no way to find anybody's real cluster.
pub fn binary() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_apportion"));
    command
        .current_dir(repository(""))
        .env("KUBECONFIG", "/nonexistent")
        .env_remove("KUBERNETES_SERVICE_HOST");
    command
}

pub fn apportion(arguments: &[&str], stdin: &str) -> Outcome {
    run(binary().args(arguments), stdin)
}

/// The path of a tool of `scripts/tools.sh`, which installs it if need be.
pub fn tool(name: &str) -> PathBuf {
    run(Command::new(repository("scripts/tools.sh")).arg(name), "").ok().trim().into()
}
