//! One crate's compilation: with counters when cargo asks for it, and again with their counts.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use super::{CRATES, INHERITED, PROFILES};
use crate::rerun::{Annotated, dump::Dump};
use crate::{Error, cache, process};

/// For both compilations, which must have the same code where the counters go.
const SAME_CODE: [&str; 3] =
    ["-Ccodegen-units=1", "-Cdebuginfo=1", "-Cllvm-args=-disable-preinline"];
/// Tests run on threads, and counters that are kept in registers are lost when a loop exits the process.
const EXACT_COUNTERS: &str =
    "-Cllvm-args=-instrprof-atomic-counter-update-all -do-counter-promotion=false";
const CLASHING: [&str; 4] =
    ["incremental", "instrument-coverage", "profile-generate", "profile-use"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Crate {
    rustc: PathBuf,
    directory: PathBuf,
    /// Each option is one word: `-Ckey=value` or `--key=value`.
    arguments: Vec<String>,
    /// What cargo and build scripts added to the environment, which macros may read.
    variables: BTreeMap<String, String>,
}

/// Becomes rustc, whose path is the first of `args`. Returns only if it cannot.
pub(super) fn compile(folder: &Path, args: &[OsString]) -> Error {
    let (rustc, args) =
        args.split_first().map_or((Path::new("rustc"), args), |(it, rest)| (it.as_ref(), rest));
    let asked = Crate::asked(folder, rustc, args);
    let mut command = Command::new(rustc);
    let counters =
        |key: &str| format!("-Cprofile-generate={}", folder.join(PROFILES).join(key).display());
    if asked.value("--out-dir=").is_none() {
        command.args(args);
    } else if asked.is_part_of_the_build() {
        // The path in the last crate is the one that holds, so what they call is counted apart.
        command.args(&asked.arguments).arg(counters("build"));
    } else if let Err(error) = asked.store(folder) {
        return error;
    } else {
        command
            .args(&asked.arguments)
            .args(SAME_CODE)
            .arg(EXACT_COUNTERS)
            .arg(counters(&asked.key()));
    }
    Error::spawn(rustc)(command.exec())
}

/// A `cdylib` has no hash in its stem, so only its folder tells a debug build from a release one.
fn key_of(folder: &Path, stem: &str) -> String {
    let folder = folder.components().rev().take(3).map(|part| part.as_os_str().to_string_lossy());
    folder.fold(stem.into(), |key, part| format!("{key}.{part}"))
}

/// Each option as one word, without those that clash with ours.
fn arguments_in(args: &[OsString]) -> Vec<String> {
    let from_file = |word: String| match word.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(text)) => text.lines().map(String::from).collect(),
        _ => vec![word],
    };
    let mut args = args.iter().flat_map(|word| from_file(word.to_string_lossy().into()));
    let mut arguments = Vec::new();
    while let Some(word) = args.next() {
        arguments.push(match word.as_str() {
            "-C" | "--codegen" => format!("-C{}", args.next().unwrap_or_default()),
            "--crate-name" | "--crate-type" | "--emit" | "--extern" | "--out-dir" => {
                format!("{word}={}", args.next().unwrap_or_default())
            }
            _ => word,
        });
    }
    let clashes = |option: &str| CLASHING.iter().any(|it| option.replace('_', "-").starts_with(it));
    arguments.retain(|word| !word.strip_prefix("-C").is_some_and(clashes));
    arguments
}

fn added_variables(folder: &Path) -> BTreeMap<String, String> {
    let inherited = fs::read_to_string(folder.join(INHERITED)).unwrap_or_default();
    let is_kept = |name: &str| {
        // These are there already when cargo started llheat, with another crate's values.
        let is_cargos = [
            "CARGO_PKG_",
            "CARGO_MANIFEST_",
            "CARGO_CRATE_",
            "CARGO_BIN_",
            "OUT_DIR",
            "LD_LIBRARY_PATH",
        ];
        is_cargos.iter().any(|start| name.starts_with(start))
            || (name != "CARGO_MAKEFLAGS" && !inherited.lines().any(|it| it == name))
    };
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, _)| is_kept(name)).collect()
}

impl Crate {
    fn asked(folder: &Path, rustc: &Path, args: &[OsString]) -> Self {
        Self {
            rustc: rustc.into(),
            directory: env::current_dir().unwrap_or_default(),
            arguments: arguments_in(args),
            variables: added_variables(folder),
        }
    }

    fn values<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().filter_map(move |word| word.strip_prefix(start))
    }

    fn value<'a>(&'a self, start: &'a str) -> Option<&'a str> {
        self.values(start).last()
    }

    fn name(&self) -> &str {
        self.value("--crate-name=").unwrap_or_default()
    }

    fn key(&self) -> String {
        key_of(&self.out_dir(), &self.stem())
    }

    fn out_dir(&self) -> PathBuf {
        self.directory.join(self.value("--out-dir=").unwrap_or_default())
    }

    /// Of its output files.
    fn stem(&self) -> String {
        format!("{}{}", self.name(), self.value("-Cextra-filename=").unwrap_or_default())
    }

    fn is_part_of_the_build(&self) -> bool {
        self.name().starts_with("build_script_")
            || self.values("--crate-type=").any(|it| it == "proc-macro")
    }

    pub fn package(&self) -> &str {
        self.variables.get("CARGO_PKG_NAME").map_or(self.name(), String::as_str)
    }

    /// For the counts in its folder. A library has some when it ran in what rustdoc linked.
    pub(super) fn program_name(&self, harness: &str) -> String {
        let binary = self.variables.get("CARGO_BIN_NAME");
        let name = binary.map_or(self.name(), String::as_str);
        let is_test = self.arguments.iter().any(|word| word == "--test" || word == "test");
        match self.value("--crate-type=") {
            _ if is_test && binary.is_some() => format!("{name} (bin {harness})"),
            _ if is_test => format!("{name} ({harness})"),
            Some("lib" | "rlib") => format!("{name} (doc tests)"),
            _ => name.into(),
        }
    }

    /// The keys of the crates that it links.
    pub(super) fn dependencies(&self) -> impl Iterator<Item = String> {
        self.values("--extern=").filter_map(|named| {
            let file = self.directory.join(named.split_once('=')?.1);
            Some(key_of(file.parent()?, file.file_stem()?.to_str()?.strip_prefix("lib")?))
        })
    }

    /// The files that it was compiled from, as rustc listed them for cargo.
    pub fn sources(&self) -> Vec<PathBuf> {
        let list = fs::read_to_string(self.out_dir().join(self.stem() + ".d")).unwrap_or_default();
        let names =
            list.lines().filter(|it| !it.starts_with('#')).filter_map(|it| it.strip_suffix(':'));
        names.map(|name| self.directory.join(name.replace("\\ ", " "))).collect()
    }

    fn store(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(CRATES).join(self.key());
        let text = serde_json::to_vec(self).map_err(|error| Error::io(&path)(error.into()))?;
        cache::write(&path, &text, 0o600)
    }

    /// `None` for a crate that is not of the workspace.
    pub(super) fn load(folder: &Path, key: &str) -> Result<Option<Self>, Error> {
        let path = folder.join(CRATES).join(key);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            text => {
                text.and_then(|text| Ok(serde_json::from_slice(&text)?)).map_err(Error::io(&path))
            }
        }
    }

    fn rustc(&self) -> Command {
        let mut command = Command::new(&self.rustc);
        command.current_dir(&self.directory).envs(&self.variables);
        command
    }

    pub fn llvm_version(&self) -> Result<u32, Error> {
        let said = process::output(self.rustc().arg("-vV"))?;
        let text = String::from_utf8_lossy(&said.stdout);
        let version = || text.split_once("LLVM version: ")?.1.split('.').next()?.parse().ok();
        version().ok_or_else(|| self.failed("rustc -vV names no version of LLVM".into()))
    }

    fn failed(&self, why: String) -> Error {
        Error::Rerun { source_name: format!("the crate {}", self.name()), why }
    }

    pub fn apply(&self, profile: &Path, llvm: u32) -> Result<Annotated, Error> {
        let scratch = cache::scratch()?;
        let dump = Dump::new(Dump::INSTRUMENTED, llvm, scratch.path());
        let outputs = ["--emit=", "--out-dir=", "--error-format=", "--json="];
        let mut command = self.rustc();
        command.args(
            self.arguments.iter().filter(|word| !outputs.iter().any(|it| word.starts_with(it))),
        );
        command
            .args(SAME_CODE)
            .args(["-Awarnings", "--emit=llvm-bc", "--out-dir"])
            .arg(scratch.path());
        command.arg(format!("-Cprofile-use={}", profile.display()));
        command.args(dump.llvm_flags().iter().map(|flag| format!("-Cllvm-args={flag}")));
        let ir = dump.take(&mut command)?.map_err(|why| self.failed(why))?;
        let level =
            self.arguments.iter().rfind(|word| word.starts_with("-Copt-level=") || *word == "-O");
        Ok(Annotated { ir, is_simplified: level.is_some_and(|level| level != "-Copt-level=0") })
    }
}
