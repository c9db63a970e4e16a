//! Runs the cases that depend on LLVM's version with the clangs that Debian 12 lacks.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::packages;
use crate::shell::{self, CommandExt, cargo};

const VERSIONS: [&str; 5] = ["17", "18", "20", "21", "23"];

pub fn check(only: &[&str]) -> Result<()> {
    packages::ensure(&packages::for_tests())?;
    let (versions, programs) =
        (if only.is_empty() { &VERSIONS } else { only }, shell::fresh_folder("versions/bin")?);
    for version in versions {
        let prefix = shell::folder("versions").join(version);
        if !prefix.join("bin/clang++").exists() {
            let wanted =
                ["clang", "clangxx", "compiler-rt"].map(|name| format!("{name}={version}"));
            let mut create = Command::new("micromamba");
            create.args(["create", "-qy", "-c", "conda-forge", "-p"]).arg(&prefix).args(wanted);
            create.run().context("these clangs come from conda-forge, which needs micromamba")?;
        }
        for name in ["clang", "clang++"] {
            // Their own configuration would choose conda's C library.
            let flags = "--gcc-toolchain=/usr --sysroot=/ -Qunused-arguments";
            let (script, real) =
                (programs.join(format!("{name}-{version}")), prefix.join("bin").join(name));
            fs::write(&script, format!("#!/bin/sh\nexec '{}' {flags} \"$@\"\n", real.display()))?;
            fs::set_permissions(script, fs::Permissions::from_mode(0o755))?;
        }
    }
    let path = env::join_paths(
        [programs].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
    )?;
    let mut test = cargo();
    test.args([
        "test",
        "--locked",
        "--workspace",
        "--test",
        "cli",
        "--",
        "cases::",
        "readers::iterations::run_import",
    ]);
    test.env("PATH", path).env("LLHEAT_TEST_VERSIONS", versions.join(" ")).run()
}
