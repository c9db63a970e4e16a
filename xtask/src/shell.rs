//! Runs commands, and fails with the command line when they do.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub trait CommandExt {
    fn run(&mut self) -> Result<()>;
    /// Returns its stdout. Its stderr is shown only if it fails.
    fn read(&mut self) -> Result<Vec<u8>>;
}

impl CommandExt for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot run {self:?}"))?;
        ensure!(status.success(), "{self:?} failed ({status})");
        Ok(())
    }

    fn read(&mut self) -> Result<Vec<u8>> {
        let output =
            self.stdin(Stdio::null()).output().with_context(|| format!("cannot run {self:?}"))?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{self:?} failed ({}):\n{stderr}", output.status);
        Ok(output.stdout)
    }
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    command
}

/// `profile` is `release` or `dev`.
/// `$LLHEAT_BENCH_BINARY` names a build to use instead.
pub fn build_llheat(profile: &str) -> Result<PathBuf> {
    if let Some(path) = env::var_os("LLHEAT_BENCH_BINARY") {
        return Ok(std::path::absolute(path)?);
    }
    match profile {
        // With the tests' features, so that nothing is compiled twice.
        "dev" => cargo().args(["test", "--locked", "--workspace", "--no-run"]).run()?,
        _ => cargo()
            .args(["build", "--locked", "--package", "llheat", "--profile", profile])
            .run()?,
    }
    Ok(target().join(if profile == "dev" { "debug" } else { profile }).join("llheat"))
}

pub fn folder(name: &str) -> PathBuf {
    target().join("xtask").join(name)
}

/// An empty folder below `target`.
pub fn fresh_folder(name: &str) -> Result<PathBuf> {
    let folder = folder(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}
