//! Counts Rust with nothing but its own toolchain.
//!
//! Cargo calls llheat in place of rustc, which then keeps each codegen unit's bitcode, and calls
//! llheat in place of the linker. That compiles the bitcode again with counters, by rustc's own LLVM.

mod compilation;
mod link;
mod llvm;
mod remarks;
mod units;
mod workspace;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use llheat_model::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::{Error, Task, cache, clang, wrappers};
pub(crate) use workspace::Workspace;
pub use workspace::command_of;

/// Links to llheat. Scripts would not do: a shell drops variables such as `CARGO_BIN_EXE_my-app`.
const RUSTC_LINK: &str = "llheat-rustc";
const RUSTDOC_LINK: &str = "llheat-rustdoc";
const LINKER_LINK: &str = "llheat-link";
const SETTINGS: &str = "llheat-settings.json";
const USERS_RUSTDOC: &str = "LLHEAT_RUSTDOC";

/// What lies beside the links, and tells them what to do.
#[derive(Serialize, Deserialize)]
struct Settings {
    task: Task,
    /// The packages below this are the user's own.
    workspace: OsString,
    /// What a program's name says of a harness: `tests` or `benches`.
    harness: String,
}

/// The rustc that cargo would take by itself, unless one of these is set.
#[derive(Clone, Default)]
pub struct Rustc {
    path: Option<PathBuf>,
    /// As rustup names it.
    toolchain: Option<String>,
}

impl Rustc {
    /// `None` unless a side of a comparison names one: `rustc`, a path to one or to its sysroot,
    /// `+toolchain`, or nothing but `-C` flags. A leading `+toolchain` is taken out of `flags`.
    pub(crate) fn named(
        name: Option<&str>,
        flags: &mut Vec<String>,
    ) -> Result<Option<Self>, Error> {
        let mut toolchain = || {
            flags.first().is_some_and(|it| it.starts_with('+')).then(|| flags.remove(0)[1..].into())
        };
        let is_channel = |name: &str| {
            ["stable", "beta", "nightly", "1."].iter().any(|it| name.starts_with(it))
                && !Path::new(name).exists()
        };
        Ok(match name {
            Some("rustc" | "cargo") => Some(Self { path: None, toolchain: toolchain() }),
            Some(name) if name.starts_with('+') || is_channel(name) => {
                Some(Self { path: None, toolchain: Some(name.trim_start_matches('+').into()) })
            }
            Some(name)
                if name.ends_with("/rustc") || Path::new(name).join("bin/rustc").is_file() =>
            {
                let path = clang::locate(name.as_ref())
                    .or_else(|| clang::locate(&Path::new(name).join("bin/rustc")));
                Some(Self {
                    path: Some(path.ok_or_else(|| Error::NoSuchCompiler(name.into()))?),
                    toolchain: None,
                })
            }
            None if flags
                .first()
                .is_some_and(|flag| flag.starts_with("-C") || flag.starts_with("-Z")) =>
            {
                Some(Self::default())
            }
            _ => None,
        })
    }

    /// Makes any cargo that `command` runs build through the links in `folder`, and within its directory.
    pub(crate) fn offer(&self, folder: &Path, command: &mut Command) {
        let target = command.get_current_dir().unwrap_or(".".as_ref()).join("target");
        command.envs(self.path.iter().map(|path| ("RUSTC", path)));
        command.envs(self.toolchain.iter().map(|name| ("RUSTUP_TOOLCHAIN", name)));
        command.envs(std::env::var_os("RUSTDOC").map(|rustdoc| (USERS_RUSTDOC, rustdoc)));
        command
            .env("RUSTC_WRAPPER", folder.join(RUSTC_LINK))
            .env("RUSTDOC", folder.join(RUSTDOC_LINK));
        command
            .env("CARGO_TARGET_DIR", target)
            .env("CARGO_BUILD_BUILD_DIR", "{workspace-root}/target");
    }
}

/// For the project in `directory`.
pub(crate) fn write_wrappers(folder: &Path, directory: &Path, task: &Task) -> Result<(), Error> {
    let root = workspace::Metadata::read(Command::new("cargo").current_dir(directory), None)
        .map(|it| it.workspace_root);
    let workspace = root.unwrap_or(directory.into()).into();
    write_links(folder, &Settings { task: task.clone(), workspace, harness: "tests".into() })
}

fn write_links(folder: &Path, settings: &Settings) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::io(folder))?;
    for link in [RUSTC_LINK, RUSTDOC_LINK, LINKER_LINK].map(|name| folder.join(name)) {
        _ = fs::remove_file(&link);
        symlink(wrappers::own_path(), &link).map_err(Error::io(&link))?;
    }
    write_json(&folder.join(SETTINGS), settings)
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    cache::write(
        path,
        &serde_json::to_vec(value).map_err(|error| Error::io(path)(error.into()))?,
        0o644,
    )
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    fs::read(path).and_then(|text| Ok(serde_json::from_slice(&text)?)).map_err(Error::io(path))
}

/// Does the work of rustc, rustdoc or the linker, if the first of `args` is one of our links.
/// Returns the exit status.
pub fn act_as_wrapped_tool(args: &[OsString]) -> Option<Result<u8, Error>> {
    let (link, args) = args.split_first()?;
    let (folder, name) = (Path::new(link).parent()?, Path::new(link).file_name()?.to_str()?);
    let act = match name {
        RUSTC_LINK => compilation::rustc,
        RUSTDOC_LINK => compilation::rustdoc,
        LINKER_LINK => link::link,
        _ => return None,
    };
    let status = read_json(&folder.join(SETTINGS))
        .and_then(|settings| crate::stoppable(|| act(folder, &settings, args)));
    Some(status.map(crate::compiler::code))
}

pub(crate) fn nothing_recorded(name: &str, ended: ExitStatus) -> Diagnostic {
    match ended.success() {
        true => Diagnostic::error(
            format!("{name} ran no counted program"),
            "it must run what it builds, for x86-64 or AArch64 Linux",
        ),
        false => Diagnostic::error(
            format!("{name} failed ({ended}), and left no counts"),
            "see its messages above",
        ),
    }
}
