//! Builds and runs a Rust workspace with LLVM's counters, in a target folder of its own.
//!
//! Cargo calls a wrapper for each of the workspace's crates. That adds our flags after the user's,
//! and leaves a record from which the crate can be compiled again with the profile.

mod compilation;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

pub use compilation::Crate;

use crate::{Error, cache, process, take_value};

/// Links to llheat. A script would not do: a shell drops variables such as `CARGO_BIN_EXE_my-app`.
/// Cargo builds afresh when this name changes, as it should when our flags may have.
const RUSTC_LINK: &str = concat!("llheat-rustc-", env!("CARGO_PKG_VERSION"));
const RUSTDOC_LINK: &str = "llheat-rustdoc";
const USERS_RUSTDOC: &str = "LLHEAT_RUSTDOC";
const WITH_RUNTIME: &str = "-Clink-arg=-Wl,-u,__llvm_profile_runtime";
const CRATES: &str = "crates";
const PROFILES: &str = "profiles";
/// The names of the variables that we have ourselves. Their values, which may be secret, are not kept.
const INHERITED: &str = "inherited";

pub struct Workspace {
    folder: PathBuf,
    toolchain: Option<OsString>,
    /// Cargo's command and its arguments, without `--target-dir`.
    args: Vec<OsString>,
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

/// Becomes rustc or rustdoc, if the first of `args` is one of our links. The error is why it could not.
pub fn become_wrapped_tool(args: &[OsString]) -> Option<Error> {
    let (link, args) = args.split_first()?;
    let link = Path::new(link);
    match link.file_name()?.to_str()? {
        RUSTC_LINK => Some(compilation::compile(link.parent()?, args)),
        RUSTDOC_LINK => {
            let rustdoc = PathBuf::from(env::var_os(USERS_RUSTDOC).unwrap_or("rustdoc".into()));
            // It links by itself, and would leave out the code that writes the counts.
            Some(Error::spawn(&rustdoc)(Command::new(&rustdoc).args(args).arg(WITH_RUNTIME).exec()))
        }
        _ => None,
    }
}

impl Workspace {
    /// `args` are what would follow `cargo`. `on_wait` is called if another run has to end first.
    pub fn find(args: &[OsString], on_wait: impl FnOnce(&Path)) -> Result<Self, Error> {
        let mut args = args.to_vec();
        let toolchain =
            args.first().is_some_and(|it| it.as_bytes().starts_with(b"+")).then(|| args.remove(0));
        let target = match take_value(&mut args, "--target-dir") {
            Some(target) => target.into(),
            None => target_folder(
                toolchain.as_deref(),
                take_value(&mut args.clone(), "--manifest-path"),
            )?,
        };
        let folder = target.join("llheat");
        let lock = || {
            fs::create_dir_all(folder.join(CRATES))?;
            let lock = File::open(&folder)?;
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                on_wait(&folder);
                _ = lock.lock();
            }
            Ok((folder.canonicalize()?, lock))
        };
        let (folder, _lock) = lock().map_err(Error::io(&folder))?;
        Ok(Self { folder, toolchain, args, _lock })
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

        // As flags, since tests that run cargo themselves would inherit variables.
        let (name, rest) = self.args.split_at(self.args.len().min(1));
        let mut command = cargo(self.toolchain.as_deref());
        command.args(name).arg("--target-dir").arg(&self.folder);
        for (key, name) in [("rustc-workspace-wrapper", RUSTC_LINK), ("rustdoc", RUSTDOC_LINK)] {
            let link = self.folder.join(name);
            _ = fs::remove_file(&link);
            symlink(llheat, &link).map_err(Error::io(&link))?;
            let link = serde_json::Value::from(link.to_string_lossy());
            command.arg(format!("--config=build.{key}={link}"));
        }
        // A cache would answer with objects that have no counters.
        command.arg("--config=build.rustc-wrapper=\"\"").args(rest);
        command.envs(env::var_os("RUSTDOC").map(|rustdoc| (USERS_RUSTDOC, rustdoc)));
        for name in ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "RUSTDOC", "LLVM_PROFILE_FILE"] {
            command.env_remove(name);
        }
        Ok(command)
    }

    pub fn executables(&self) -> Result<Vec<Executable>, Error> {
        let is_bench = self.args.first().is_some_and(|name| name == "bench");
        let harness = if is_bench { "benches" } else { "tests" };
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
                    name: first.program_name(harness),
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
    let said = process::output(command.stdin(Stdio::null()))?;
    let metadata: serde_json::Value = serde_json::from_slice(&said.stdout).unwrap_or_default();
    let why = || String::from_utf8_lossy(&said.stderr).trim().trim_start_matches("error: ").into();
    metadata["target_directory"]
        .as_str()
        .map(PathBuf::from)
        .ok_or_else(|| Error::NoWorkspace(why()))
}
