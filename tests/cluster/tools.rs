//! The garbage collector of the tests' control plane, and where it comes from.

use std::path::Path;
use std::process::Command;

use crate::support::*;

const PROGRAM: &str = "kube-controller-manager";

/// `scripts/tools.sh kube-controller-manager` on a machine without conda, whose `KUBEBUILDER_ASSETS` lacks it.
fn install(home: &Path, release: &Path) -> Outcome {
    let bin = home.join("bin");
    std::fs::create_dir_all(&bin).unwrap();
    for name in "bash dirname uname tr sed mkdir ln rm readlink sleep touch curl openssl cut chmod".split(' ')
    {
        let found = run(Command::new("sh").args(["-c", &format!("command -v {name}")]), "").ok();
        _ = std::os::unix::fs::symlink(found.trim(), bin.join(name));
    }
    let mut script = Command::new(repository("scripts/tools.sh"));
    script.arg(PROGRAM).env_clear().env("PATH", bin).env("HOME", home).env("KUBEBUILDER_ASSETS", home);
    run(script.env("KUBERNETES_RELEASE_URL", format!("file://{}", release.display())), "")
}

#[test]
fn without_conda_the_garbage_collector_comes_from_a_verified_release() {
    let home = tempfile::tempdir().unwrap();
    let release = tempfile::tempdir().unwrap();
    let program = release.path().join(PROGRAM);
    let checksum = program.with_extension("sha256");
    std::fs::copy(tool(PROGRAM), &program).unwrap();

    std::fs::write(&checksum, "0".repeat(64)).unwrap();
    let tampered = install(home.path(), release.path());
    assert!(tampered.code != 0 && tampered.stderr.contains("has the checksum"), "{tampered:?}");

    let digest = run(Command::new("openssl").args(["dgst", "-sha256", "-r"]).arg(&program), "").ok();
    std::fs::write(&checksum, &digest[..64]).unwrap();
    let installed = install(home.path(), release.path()).ok();
    assert!(Path::new(installed.trim()).starts_with(home.path()));
    assert!(run(Command::new(installed.trim()).arg("--version"), "").ok().starts_with("Kubernetes v1."));
}
