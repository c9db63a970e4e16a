//! Installs llheat as its users do, and has the installed program do its job outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::packages;
use crate::shell::{self, CommandExt, cargo, root};

const PROGRAM: &str = "volatile int sink; int main(void) { for (int i = 0; i < 42; i++) sink++; }";

/// From the last commit by its git URL, and from the crates.
pub fn check() -> Result<()> {
    let mut url = std::ffi::OsString::from("file://");
    url.push(root());
    install_and_use(cargo().args(["install", "--git"]).arg(url))?;
    check_crates()
}

/// Unoptimised, which finds a file that a crate lacks just as well.
pub fn check_crates() -> Result<()> {
    let quickly =
        ["--debug", "--config=profile.dev.opt-level=0", "--config=profile.dev.debug=false"];
    install_and_use(from_crates()?.args(quickly))
}

/// A `cargo install` for which a folder of our crates and their dependencies stands for the registry.
fn from_crates() -> Result<Command> {
    let folder = shell::fresh_folder("crates")?;
    let registry = folder.join("registry");
    cargo().args(["vendor", "--locked"]).arg(&registry).read()?;
    cargo()
        .args([
            "package",
            "--locked",
            "--workspace",
            "--allow-dirty",
            "--no-verify",
            "--target-dir",
        ])
        .arg(&folder)
        .read()?;
    for entry in fs::read_dir(folder.join("package"))? {
        let archive = entry?.path();
        if archive.extension().is_some_and(|it| it == "crate") {
            unpack(&archive, &registry)?;
        }
    }
    let settings = folder.join("config.toml");
    let source =
        format!("[source.ours]\ndirectory = {}\n", Value::from(registry.to_string_lossy()));
    fs::write(&settings, source + "[source.crates-io]\nreplace-with = 'ours'\n")?;
    let mut install = cargo();
    install.args(["install", "--offline", "--config"]).arg(settings);
    Ok(install)
}

fn unpack(archive: &Path, registry: &Path) -> Result<()> {
    Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(registry).read()?;
    let sum = Command::new("sha256sum").arg(archive).read()?;
    let sum = String::from_utf8_lossy(&sum);
    let sum = sum.split(' ').next().unwrap_or_default();
    let unpacked = registry.join(archive.file_stem().context("a crate has a name")?);
    let checksums = serde_json::json!({ "files": {}, "package": sum });
    Ok(fs::write(unpacked.join(".cargo-checksum.json"), checksums.to_string())?)
}

fn install_and_use(install: &mut Command) -> Result<()> {
    packages::ensure(&packages::for_real_programs())?;
    let home = tempfile::tempdir()?;
    install.args(["--locked", "llheat", "--root"]).arg(home.path()).run()?;
    fs::write(home.path().join("main.c"), PROGRAM)?;
    let llheat = |words: &str| {
        Command::new(home.path().join("bin/llheat"))
            .args(words.split(' '))
            .current_dir(home.path())
            .env("XDG_CACHE_HOME", home.path())
            .env("LLHEAT_CLANG", packages::NEWEST_CLANG)
            .env_remove("LLHEAT_OUT")
            .read()
    };
    let loops: Value = serde_json::from_slice(&llheat("run main.c --format json")?)?;
    ensure!(loops["rows"][0]["iterations"] == 42, "the installed llheat counted {loops}");
    ensure!(llheat("report -o -")?.trim_ascii_end().ends_with(b"</html>"), "its report is cut");
    Ok(())
}
