//! Runs rustc and rustdoc so that they keep their bitcode, and link through llheat.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs};

use llheat_count::link::ProgramName;
use serde::{Deserialize, Serialize};

use super::llvm::{Llvm, UNLOCK};
use super::{LINKER_LINK, Settings, USERS_RUSTDOC, remarks, write_json};
use crate::{Counters, Error, cache, process};

/// Holds the [`Crate`] that is being linked.
pub(super) const VARIABLE: &str = "LLHEAT_CRATE";
/// After the stem of a crate's files.
pub(super) const RECORD_ENDING: &str = ".llheat.json";
/// These would add counters of their own, or take away the lines that samples need.
const ALWAYS_DROPPED: [&str; 6] = [
    "incremental",
    "instrument-coverage",
    "profile-generate",
    "strip",
    "linker",
    "split-debuginfo",
];
const DROPPED_FOR_SOURCE: [&str; 5] =
    ["codegen-units", "embed-bitcode", "linker-plugin-lto", "lto", "profile-use"];

/// How one crate is compiled.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Crate {
    pub rustc: PathBuf,
    pub directory: PathBuf,
    /// Each option is one word: `-Ckey=value` or `--key=value`.
    pub arguments: Vec<String>,
    pub program: ProgramName,
    /// Whether it is of the workspace.
    pub is_own: bool,
}

/// Each option as one word, with dashes in its name.
fn arguments_in(args: &[OsString]) -> Vec<String> {
    const WITH_VALUE: [&str; 9] = [
        "--crate-name",
        "--crate-type",
        "--emit",
        "--error-format",
        "--json",
        "--out-dir",
        "--remap-path-prefix",
        "--sysroot",
        "--target",
    ];
    let from_file = |word: String| match word.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(text)) => text.lines().map(String::from).collect(),
        _ => vec![word],
    };
    let (mut args, mut arguments) =
        (args.iter().flat_map(|word| from_file(word.to_string_lossy().into())), Vec::new());
    while let Some(word) = args.next() {
        let option = match word.as_str() {
            "-C" | "--codegen" => args.next(),
            "-O" => Some("opt-level=3".into()),
            "-g" => Some("debuginfo=2".into()),
            _ => word.strip_prefix("-C").or(word.strip_prefix("--codegen=")).map(String::from),
        };
        arguments.push(match option {
            Some(option) => {
                let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
                format!("-C{}{value}", name.replace('_', "-"))
            }
            None if WITH_VALUE.contains(&&*word) => {
                format!("{word}={}", args.next().unwrap_or_default())
            }
            None => word,
        });
    }
    arguments
}

impl Crate {
    fn new(rustc: &Path, args: &[OsString], settings: &Settings) -> Self {
        let manifest = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default();
        let mut own = Self {
            rustc: rustc.into(),
            directory: env::current_dir().unwrap_or_default(),
            arguments: [
                arguments_in(args),
                arguments_in(&Vec::from_iter(settings.task.flags.iter().map(OsString::from))),
            ]
            .concat(),
            program: ProgramName::default(),
            is_own: llheat_count::instrument::sources::is_in_workspace(
                &manifest,
                settings.workspace.as_ref(),
            ),
        };
        let (binary, harness) = (env::var("CARGO_BIN_NAME").ok(), &settings.harness);
        let name = binary.as_deref().or(own.value("--crate-name=")).unwrap_or_default();
        let is_test = own.arguments.iter().any(|word| word == "--test" || word == "test");
        let name = match () {
            () if is_test && binary.is_some() => format!("{name} (bin {harness})"),
            () if is_test => format!("{name} ({harness})"),
            () => name.into(),
        };
        own.program = ProgramName {
            name,
            package: env::var("CARGO_PKG_NAME").unwrap_or_default(),
            is_shared: false,
        };
        own
    }

    pub fn values<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().filter_map(move |word| word.strip_prefix(start))
    }

    pub fn value<'a>(&'a self, start: &'a str) -> Option<&'a str> {
        self.values(start).last()
    }

    pub fn opt_level(&self) -> &str {
        self.value("-Copt-level=").unwrap_or("0")
    }

    pub fn has_debug_info(&self) -> bool {
        self.value("-Cdebuginfo=").is_some_and(|level| !["0", "none"].contains(&level))
    }

    /// Of its output files, with their folder.
    pub fn stem(&self) -> Option<PathBuf> {
        let name =
            [self.value("--crate-name=")?, self.value("-Cextra-filename=").unwrap_or_default()]
                .concat();
        Some(self.directory.join(self.value("--out-dir=")?).join(name))
    }

    /// The user's arguments without these codegen options.
    pub fn arguments_without(&self, options: &[&str]) -> impl Iterator<Item = &String> {
        let is_dropped = |word: &str| {
            word.strip_prefix("-C")
                .is_some_and(|it| options.contains(&it.split('=').next().unwrap_or(it)))
        };
        Vec::from_iter(self.arguments.iter().filter(|word| !is_dropped(word))).into_iter()
    }

    fn runs_in_the_build(&self) -> bool {
        self.value("--crate-name=").is_some_and(|name| name.starts_with("build_script_"))
            || self.values("--crate-type=").any(|kind| kind == "proc-macro")
    }

    fn can_be_counted(&self, settings: &Settings) -> bool {
        settings.task.counters.is_some()
            && self.value("--target=").is_none_or(llheat_count::runtime::supports)
    }

    /// `scratch` takes what incremental compilation would keep, since a unit that it reused would leave no bitcode.
    fn keep_bitcode(
        &self,
        command: &mut Command,
        folder: &Path,
        settings: &Settings,
        scratch: Option<&Path>,
    ) -> Result<(), Error> {
        let is_source = settings.task.counters == Some(Counters::Source);
        let dropped =
            [&ALWAYS_DROPPED[..], if is_source { &DROPPED_FOR_SOURCE } else { &[] }].concat();
        command.args(self.arguments_without(&dropped)).arg("-Csave-temps");
        command
            .arg(OsString::from_iter(["-Clinker=".as_ref(), folder.join(LINKER_LINK).as_os_str()]));
        // Lesser levels lack the symbols of inlined functions.
        command.args(
            (!matches!(self.value("-Cdebuginfo="), Some("2" | "full"))).then_some("-Cdebuginfo=1"),
        );
        // An incremental build also keeps rustc from inlining before LLVM sees the code.
        let scratch = scratch.filter(|_| is_source || self.value("-Cincremental=").is_some());
        command.args(
            scratch.map(|path| OsString::from_iter(["-Cincremental=".as_ref(), path.as_os_str()])),
        );
        if is_source {
            command.args(["-Ccodegen-units=1", "-Cno-prepopulate-passes", "-Clto=off"]);
        } else if !self.program.is_shared {
            command.args(Llvm::tracing_flags(self)?).env(UNLOCK, "1");
        }
        command.env(VARIABLE, serde_json::to_string(self).unwrap_or_default());
        Ok(())
    }
}

/// The first of `args` is rustc, or another wrapper with rustc after it.
pub(super) fn rustc(
    folder: &Path,
    settings: &Settings,
    args: &[OsString],
) -> Result<ExitStatus, Error> {
    let is_rustc =
        |word: &OsString| Path::new(word).file_name().is_some_and(|name| name == "rustc");
    let (programs, args) =
        args.split_at((1 + usize::from(args.get(1).is_some_and(is_rustc))).min(args.len()));
    let Some((first, inner)) = programs.split_first() else {
        return Err(Error::NoSuchCompiler("rustc".into()));
    };
    let (mut command, own) =
        (Command::new(first), Crate::new(inner.first().unwrap_or(first).as_ref(), args, settings));
    command.args(inner);
    // Cargo sets these for build scripts alone, and their probes and own builds are none of ours.
    if ["NUM_JOBS", "OPT_LEVEL", "HOST"].iter().all(|name| env::var_os(name).is_some()) {
        return process::status(command.args(args));
    }
    let makes_code = own.value("--emit=").is_some_and(|kinds| kinds.contains("link"))
        && !own.runs_in_the_build();
    let Some(stem) = own.stem().filter(|_| makes_code && own.can_be_counted(settings)) else {
        return process::status(command.args(&own.arguments));
    };
    remove_temporaries(&stem, |_| true);
    if own.is_own && settings.task.side_files.is_some() {
        remarks::write(&own, settings, &with_ending(&stem, remarks::ENDING))?;
    }
    let scratch = cache::scratch()?;
    own.keep_bitcode(&mut command, folder, settings, Some(scratch.path()))?;
    write_json(&with_ending(&stem, RECORD_ENDING), &own)?;
    let status = process::status(&mut command);
    remove_temporaries(&stem, |name| !name.ends_with(".rcgu.bc"));
    status
}

pub(super) fn with_ending(stem: &Path, ending: &str) -> PathBuf {
    OsString::from_iter([stem.as_os_str(), ending.as_ref()]).into()
}

fn remove_temporaries(stem: &Path, is_wanted: impl Fn(&str) -> bool) {
    let start = format!("{}.", stem.file_name().unwrap_or_default().display());
    for entry in stem.parent().into_iter().flat_map(Path::read_dir).flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&start) && name.contains(".rcgu.") && is_wanted(&name) {
            _ = fs::remove_file(entry.path());
        }
    }
}

pub(super) fn rustdoc(
    folder: &Path,
    settings: &Settings,
    args: &[OsString],
) -> Result<ExitStatus, Error> {
    let mut command = Command::new(env::var_os(USERS_RUSTDOC).unwrap_or("rustdoc".into()));
    let mut own =
        Crate::new(env::var_os("RUSTC").unwrap_or("rustc".into()).as_ref(), args, settings);
    if !own.can_be_counted(settings) || !args.iter().any(|word| word == "--test") {
        return process::status(command.args(args));
    }
    // Each example is an executable, and they are all one program.
    let name = format!("{} (doc tests)", own.value("--crate-name=").unwrap_or_default());
    own.program = ProgramName { name, is_shared: true, ..own.program };
    own.keep_bitcode(&mut command, folder, settings, None)?;
    process::status(&mut command)
}
