//! Runs cargo with a target folder of llheat's own, so that the user's is left alone.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use llheat_model::Progress;
use serde::Deserialize;

use super::{RUSTC_LINK, RUSTDOC_LINK, Settings, USERS_RUSTDOC, write_links};
use crate::{Counters, Error, Lock, Task, cache, process, take_value, wrappers};

const STAMP: &str = "llheat-stamp";

pub struct Workspace {
    folder: PathBuf,
    /// Up to and with cargo's command, and what follows that. `--target-dir` is taken out.
    args: [Vec<OsString>; 2],
    name: String,
    has_build_dir: bool,
    /// Two runs at once would take each other's settings.
    _lock: Lock,
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    pub workspace_root: PathBuf,
    target_directory: PathBuf,
    build_directory: Option<PathBuf>,
}

impl Metadata {
    pub fn read(cargo: &mut Command, manifest: Option<OsString>) -> Result<Self, Error> {
        cargo.args(["metadata", "--no-deps", "--format-version=1"]);
        cargo.args(manifest.into_iter().flat_map(|path| ["--manifest-path".into(), path]));
        let said = process::output(cargo.stdin(Stdio::null()))?;
        let why =
            |_| String::from_utf8_lossy(&said.stderr).trim().trim_start_matches("error: ").into();
        serde_json::from_slice(&said.stdout).map_err(|error| Error::NoWorkspace(why(error)))
    }
}

/// The place of cargo's command among its arguments, past its own options.
pub fn command_of(args: &[OsString]) -> Option<usize> {
    let takes_value =
        |at: usize| ["--config", "--color", "-Z", "-C"].iter().any(|flag| args[at] == *flag);
    (0..args.len()).find(|&at| {
        !args[at].to_string_lossy().starts_with(['+', '-'])
            && !at.checked_sub(1).is_some_and(takes_value)
    })
}

impl Workspace {
    /// `args` are what would follow `cargo`.
    pub fn open(args: &[OsString], task: &Task, progress: &dyn Progress) -> Result<Self, Error> {
        let (mut head, place) = (args.to_vec(), command_of(args).unwrap_or(0));
        let length = place + if args[place] == "nextest" { 2 } else { 1 };
        let mut rest = head.split_off(length.min(args.len()));
        let mut cargo = Command::new("cargo");
        cargo.args(&args[..place]);
        let mut own = rest.clone();
        while let Some(setting) = take_value(&mut own, "--config") {
            cargo.arg("--config").arg(setting);
        }
        let metadata = Metadata::read(&mut cargo, take_value(&mut own, "--manifest-path"))?;
        let target = take_value(&mut rest, "--target-dir")
            .map_or(metadata.target_directory.clone(), PathBuf::from);
        // Cargo does not know what its wrapper does, so each kind of build has a folder.
        let level = if task.counters == Some(Counters::Machine) { "machine" } else { "source" };
        let folder = target
            .join("llheat")
            .join([level, if task.side_files.is_some() { "-remarks" } else { "" }].concat());
        let _lock = Lock::of_folder(&folder, progress)?;
        let folder = folder.canonicalize().map_err(Error::io(&folder))?;
        clear_if_stale(&folder, task).map_err(Error::io(&folder))?;
        let harness = if args[place] == "bench" { "benches" } else { "tests" }.into();
        write_links(
            &folder,
            &Settings { task: task.clone(), workspace: metadata.workspace_root.into(), harness },
        )?;
        Ok(Self {
            folder,
            name: format!("`cargo {}`", args[place].display()),
            args: [head, rest],
            has_build_dir: metadata
                .build_directory
                .is_some_and(|own| own != metadata.target_directory),
            _lock,
        })
    }

    /// Also returns what messages call it.
    pub fn command(&self) -> (Command, String) {
        (self.cargo(&self.args[0], &self.args[1]), self.name.clone())
    }

    /// Builds what [`Self::command`] would run, and runs nothing. `None` if cargo cannot be asked so.
    pub fn build_alone(&self) -> Option<Command> {
        let mut head = self.args[0].clone();
        let mut rest =
            Vec::from_iter(self.args[1].iter().take_while(|&word| word != "--").cloned());
        match command_of(&head).filter(|&at| head[at] == "run" || head[at] == "r") {
            Some(at) => head[at] = "build".into(),
            None => rest.extend((!rest.contains(&"--no-run".into())).then(|| "--no-run".into())),
        }
        // `cargo run` takes the program's arguments without `--` too, and doc tests are built as they run.
        let is_understood = !rest.contains(&"--doc".into())
            && process::output(self.cargo(&head, &rest).arg("--help")).ok()?.status.success();
        is_understood.then(|| self.cargo(&head, &rest))
    }

    fn cargo(&self, head: &[OsString], rest: &[OsString]) -> Command {
        // As flags, since tests that run cargo themselves would inherit variables.
        let mut command = Command::new("cargo");
        command.args(head).arg("--target-dir").arg(&self.folder);
        let settings =
            [("rustc-wrapper", RUSTC_LINK), ("rustdoc", RUSTDOC_LINK), ("build-dir", "")];
        for (key, name) in &settings[..2 + usize::from(self.has_build_dir)] {
            let path = serde_json::Value::from(self.folder.join(name).to_string_lossy());
            command.arg(format!("--config=build.{key}={path}"));
        }
        command.args(rest).env("LLHEAT_PROGRAMS", &self.folder);
        command.envs(std::env::var_os("RUSTDOC").map(|rustdoc| (USERS_RUSTDOC, rustdoc)));
        command.env_remove("RUSTC_WRAPPER").env_remove("RUSTDOC");
        command
    }
}

/// What another llheat built may have other counters.
fn clear_if_stale(folder: &Path, task: &Task) -> std::io::Result<()> {
    let date = wrappers::own_path().metadata().and_then(|own| own.modified()).ok();
    let stamp = format!("{date:?} {:?}", task.links);
    if fs::read(folder.join(STAMP)).is_ok_and(|old| old != stamp.as_bytes()) {
        let built = folder
            .read_dir()?
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        built.into_iter().try_for_each(|entry| fs::remove_dir_all(entry.path()))?;
    }
    cache::write(&folder.join(STAMP), stamp.as_bytes(), 0o644).map_err(std::io::Error::other)
}
