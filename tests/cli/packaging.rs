//! The image, the kubectl plugin, and the script that installs the tests' tools.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

const BINARY: &str = env!("CARGO_BIN_EXE_apportion");

fn tar(directory: &Path, arguments: &[&str]) {
    run(Command::new("tar").current_dir(directory).args(arguments), "").ok();
}

fn sha256(file: &Path) -> String {
    run(Command::new("openssl").args(["dgst", "-sha256", "-r"]).arg(file), "").ok()[..64].to_owned()
}

/// The entrypoint runs on the image's own loader and libraries, so a missing one shows.
#[test]
#[cfg(target_os = "linux")]
fn the_image_unpacks_and_its_entrypoint_runs() {
    let dir = tempfile::tempdir().unwrap();
    let (dir, root) = (dir.path(), dir.path().join("root"));
    run(Command::new(repository("scripts/image.sh")).arg(BINARY).arg(dir.join("image.tar")), "").ok();
    tar(dir, &["-xf", "image.tar"]);
    let read =
        |path: &Path| serde_json::from_slice::<serde_json::Value>(&std::fs::read(path).unwrap()).unwrap();
    let blob = |descriptor: &serde_json::Value| {
        let path = dir.join("blobs").join(descriptor["digest"].as_str().unwrap().replace(':', "/"));
        assert!(path.ends_with(sha256(&path)) && descriptor["size"] == path.metadata().unwrap().len());
        path
    };
    let manifest = read(&blob(&read(&dir.join("index.json"))["manifests"][0]));
    let config = read(&blob(&manifest["config"]))["config"].take();
    assert_eq!(config["User"], "65532:65532");
    std::fs::create_dir(&root).unwrap();
    tar(&root, &["-xzf", blob(&manifest["layers"][0]).to_str().unwrap()]);

    let files: Vec<PathBuf> =
        walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()).collect();
    let named = |start: &str| {
        files.iter().find(|path| path.file_name().unwrap().to_str().unwrap().starts_with(start)).unwrap()
    };
    let entrypoint = root.join(&config["Entrypoint"][0].as_str().unwrap()[1..]);
    let load = |arguments: &[&str]| {
        let mut loader = Command::new(named("ld-linux"));
        run(loader.arg("--library-path").arg(named("libc.so").parent().unwrap()).args(arguments), "").ok()
    };
    let libraries = load(&["--list", entrypoint.to_str().unwrap()]);
    assert!(
        libraries
            .lines()
            .filter(|line| line.contains("=>"))
            .all(|line| line.contains(root.to_str().unwrap())),
        "{libraries}"
    );
    assert!(load(&[entrypoint.to_str().unwrap(), "--version"]).starts_with("apportion "));
}

#[test]
fn it_works_as_a_kubectl_plugin_and_completes() {
    let dir = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(BINARY, dir.path().join("kubectl-apportion")).unwrap();
    let kubectl = |arguments: &[&str]| {
        run(
            Command::new(tool("kubectl")).env("PATH", dir.path()).arg("apportion").args(arguments),
            &queue("root", ""),
        )
        .ok()
    };
    assert!(kubectl(&["plan", "--help"]).contains("Usage: kubectl apportion plan"));
    assert!(kubectl(&["plan", "-f", "-", "--capacity", "cpu=7"]).contains("root"));
    let script = apportion(&["completions", "bash"], "").ok();
    let ask = format!(
        "{script}\nCOMP_WORDS=(apportion pl); COMP_CWORD=1; _apportion apportion pl apportion; echo \"${{COMPREPLY[@]}}\""
    );
    assert_eq!(run(&mut Command::new("bash"), &ask).ok(), "plan\n");
}

/// `scripts/tools.sh etcd` on a machine without conda.
fn install(dir: &Path, environment: &[(&str, &str)]) -> Outcome {
    let bin = dir.join("bin");
    std::fs::create_dir_all(&bin).unwrap();
    for name in "bash dirname uname tr sed mkdir ln rm readlink sleep touch curl openssl cut tar gzip find mv"
        .split(' ')
    {
        let found = std::env::split_paths(&std::env::var_os("PATH").unwrap())
            .map(|folder| folder.join(name))
            .find(|path| path.exists());
        _ = std::os::unix::fs::symlink(found.unwrap(), bin.join(name));
    }
    let mut script = Command::new(repository("scripts/tools.sh"));
    run(
        script.arg("etcd").env_clear().env("PATH", bin).env("HOME", dir).envs(environment.iter().copied()),
        "",
    )
}

#[test]
fn without_conda_the_control_plane_comes_from_a_verified_archive() {
    let dir = tempfile::tempdir().unwrap();
    let (dir, archive) = (dir.path(), dir.path().join("envtest.tar.gz"));
    std::fs::create_dir_all(dir.join("controller-tools/envtest")).unwrap();
    std::fs::copy(tool("etcd"), dir.join("controller-tools/envtest/etcd")).unwrap();
    tar(dir, &["-czf", "envtest.tar.gz", "controller-tools"]);
    let url = format!("file://{}", archive.display());

    let tampered = install(dir, &[("ENVTEST_URL", &url), ("ENVTEST_CHECKSUM", &"0".repeat(64))]);
    assert!(tampered.code != 0 && tampered.stderr.contains("has the checksum"), "{tampered:?}");
    let etcd = install(dir, &[("ENVTEST_URL", &url), ("ENVTEST_CHECKSUM", &sha256(&archive))]).ok();
    assert!(run(Command::new(etcd.trim()).arg("--version"), "").ok().contains("etcd Version"));
    std::fs::remove_file(&archive).unwrap();
    assert_eq!(install(dir, &[("ENVTEST_URL", &url)]).ok(), etcd);

    let missing = install(dir, &[("KUBEBUILDER_ASSETS", "/nonexistent")]);
    assert!(missing.code != 0 && missing.stderr.contains("/nonexistent has no etcd"), "{missing:?}");
}
