//! Checks the report's script, and drives the page in Chromium. Only this needs Node.js.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::packages;
use crate::shell::{self, CommandExt, root};

fn folder() -> PathBuf {
    root().join("crates/page")
}

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder());
    command
}

/// Installs Chromium, Node.js and the packages of the lock file, unless they are there.
pub fn prepare() -> Result<()> {
    packages::ensure(&packages::for_page())?;
    let lock = fs::read(folder().join("package-lock.json"))?;
    let installed = folder().join("node_modules/.installed-lock.json");
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        command("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).run()?;
        fs::write(installed, lock)?;
    }
    Ok(())
}

pub fn check() -> Result<()> {
    prepare()?;
    command("npm").args(["run", "check"]).run()?;
    command("npm").arg("test").env("LLHEAT_BINARY", shell::build_llheat("dev")?).run()
}
