//! Builds and runs a Rust workspace with LLVM's counters, in a target folder of its own.
//!
//! Cargo calls a stand-in for each of the workspace's crates. That adds our flags after the user's,
//! and leaves a record from which the crate can be compiled again with the profile.

mod compilation;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

pub use compilation::{Crate, stand_in};

use crate::{Error, cache};

/// The stand-in's command, which `--help` does not list.
pub const STAND_IN: &str = "rustc-stand-in";
const WITH_RUNTIME: &str = "-Clink-arg=-Wl,-u,__llvm_profile_runtime";
const CRATES: &str = "crates";
const PROFILES: &str = "profiles";
/// The names of the variables that we have ourselves. Their values, which may be secret, are not kept.
const INHERITED: &str = "inherited";

pub struct Workspace {
    folder: PathBuf,
    toolchain: Option<OsString>,
    /// Cargo's command and its arguments, without `--target-dir`.
    words: Vec<OsString>,
    /// Two runs at once would take each other's profiles.
    _lock: File,
}

/// An executable that left counts.
pub struct Executable {
    pub name: String,
    pub profiles: PathBuf,
    /// Its own crate, then those of the workspace that it links.
    pub crates: Vec<Crate>,
}

impl Workspace {
    /// `words` are what would follow `cargo`.
    pub fn find(words: &[OsString]) -> Result<Self, Error> {
        let mut words = words.to_vec();
        let toolchain = words
            .first()
            .is_some_and(|it| it.as_bytes().starts_with(b"+"))
            .then(|| words.remove(0));
        let target = match take_value(&mut words, "--target-dir") {
            Some(target) => target.into(),
            None => target_folder(
                toolchain.as_deref(),
                take_value(&mut words.clone(), "--manifest-path"),
            )?,
        };
        let folder = target.join("llheat");
        let lock = || {
            fs::create_dir_all(folder.join(CRATES))?;
            let lock = File::open(&folder)?;
            _ = lock.lock();
            Ok((folder.canonicalize()?, lock))
        };
        let (folder, _lock) = lock().map_err(Error::io(&folder))?;
        Ok(Self { folder, toolchain, words, _lock })
    }

    /// Cargo, ready to run. The counts of earlier runs are dropped.
    pub fn command(&self, llheat: &Path) -> Result<Command, Error> {
        let profiles = self.folder.join(PROFILES);
        match fs::remove_dir_all(&profiles) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Error::io(&profiles)(error));
            }
            _ => {}
        }
        let names: Vec<OsString> = env::vars_os().map(|(name, _)| name).collect();
        cache::write(&self.folder.join(INHERITED), names.join(OsStr::new("\n")).as_bytes(), 0o644)?;
        // Cargo builds afresh when its name changes, as it should when our flags may have.
        let script = self.folder.join(concat!("rustc-", env!("CARGO_PKG_VERSION")));
        let quoted = [llheat, Path::new(STAND_IN), &self.folder].map(crate::run_folder::quoted);
        cache::write(
            &script,
            &[b"#!/bin/sh\nexec ", &quoted.join(&b' ')[..], b" \"$@\"\n"].concat(),
            0o755,
        )?;

        // As flags, since tests that run cargo themselves would inherit variables.
        let script = serde_json::Value::from(script.to_string_lossy());
        let (name, rest) = self.words.split_at(self.words.len().min(1));
        let mut command = cargo(self.toolchain.as_deref());
        command.args(name).arg("--target-dir").arg(&self.folder);
        command.arg(format!("--config=build.rustc-workspace-wrapper={script}"));
        // A cache would answer with objects that have no counters.
        command.arg("--config=build.rustc-wrapper=\"\"");
        // Rustdoc links without the stand-in, and would leave out the code that writes the counts.
        command.arg(format!("--config=build.rustdocflags=[\"{WITH_RUNTIME}\"]")).args(rest);
        if let Ok(flags) = env::var("RUSTDOCFLAGS") {
            command.env("RUSTDOCFLAGS", format!("{flags} {WITH_RUNTIME}"));
        }
        for name in ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "LLVM_PROFILE_FILE"] {
            command.env_remove(name);
        }
        Ok(command)
    }

    pub fn executables(&self) -> Result<Vec<Executable>, Error> {
        let mut found = Vec::new();
        for profiles in self.folder.join(PROFILES).read_dir().into_iter().flatten().flatten() {
            let key = profiles.file_name().to_string_lossy().into_owned();
            let (mut crates, mut seen, mut work) = (Vec::new(), BTreeSet::new(), vec![key]);
            while let Some(key) = work.pop() {
                let Some(next) = Crate::load(&self.folder, &key)? else { continue };
                work.extend(next.dependencies().filter(|key| seen.insert(key.clone())));
                crates.push(next);
            }
            if let Some(first) = crates.first() {
                found.push(Executable {
                    name: first.program_name(),
                    profiles: profiles.path(),
                    crates,
                });
            }
        }
        let mut namesakes: BTreeMap<String, usize> = BTreeMap::new();
        found.iter().for_each(|it| *namesakes.entry(it.name.clone()).or_default() += 1);
        for executable in found.iter_mut().filter(|it| namesakes[&it.name] > 1) {
            executable.name = format!("{}/{}", executable.crates[0].package(), executable.name);
        }
        found.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(found)
    }
}

fn cargo(toolchain: Option<&OsStr>) -> Command {
    let mut command = Command::new("cargo");
    command.args(toolchain);
    command
}

fn target_folder(toolchain: Option<&OsStr>, manifest: Option<OsString>) -> Result<PathBuf, Error> {
    let mut command = cargo(toolchain);
    command.args(["metadata", "--no-deps", "--format-version=1"]);
    command.args(manifest.iter().flat_map(|path| [OsStr::new("--manifest-path"), path]));
    let said = command.stdin(Stdio::null()).output().map_err(Error::spawn(Path::new("cargo")))?;
    let metadata: serde_json::Value = serde_json::from_slice(&said.stdout).unwrap_or_default();
    let why = || String::from_utf8_lossy(&said.stderr).trim().trim_start_matches("error: ").into();
    metadata["target_directory"]
        .as_str()
        .map(PathBuf::from)
        .ok_or_else(|| Error::NoWorkspace(why()))
}

/// Takes `flag VALUE` or `flag=VALUE` out of the words before `--`.
fn take_value(words: &mut Vec<OsString>, flag: &str) -> Option<OsString> {
    let is_flag = |word: &OsString| {
        word.as_bytes().split(|&byte| byte == b'=').next() == Some(flag.as_bytes())
    };
    let at = words.iter().take_while(|&word| word != "--").position(is_flag)?;
    match words.remove(at).as_bytes().get(flag.len() + 1..) {
        Some(value) => Some(OsStr::from_bytes(value).into()),
        None => (at < words.len()).then(|| words.remove(at)),
    }
}
