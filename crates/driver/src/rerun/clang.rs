//! Reruns one entry of a compilation database with a profile, and writes nothing into its build.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::dump::Dump;
use super::{Annotated, Stage};
use crate::jobs::{CODE_ACTIONS, Job, Listing};
use crate::project::Entry;
use crate::{Clang, Error, Language, cache, clang, process, wrappers};

/// The driver's flags that make or take a profile, or that make it write a file.
const DROPPED: &[&str] = &[
    "-fauto-profile",
    "-fcoverage-mapping",
    "-fcoverage-mcdc",
    "-fcs-profile-generate",
    "-fprofile-continuous",
    "-fprofile-generate",
    "-fprofile-instr-generate",
    "-fprofile-instr-use",
    "-fprofile-sample-use",
    "-fprofile-use",
    "-ftemporal-profile",
    "-save-temps",
    "--save-temps",
    "-MJ",
];
/// A configuration file may have the flags that are dropped from the command.
const FOR_CLANG: &[&str] = &[
    "-fno-profile-instr-generate",
    "-fno-profile-generate",
    "-fno-profile-instr-use",
    "-fno-profile-sample-use",
    "-fno-coverage-mapping",
    "-gcolumn-info",
];
/// From this version, a macro tells the source whether it is being instrumented.
const FIRST_WITH_MACROS: u32 = 18;

pub struct Rerun<'a> {
    entry: &'a Entry,
    clang: Clang,
}

impl<'a> Rerun<'a> {
    /// The compiler is `named`, else the entry's own if that is a clang, else the usual one.
    pub fn new(entry: &'a Entry, named: Option<&Path>) -> Result<Self, Error> {
        let own = Path::new(&entry.compiler);
        let own = if own.components().count() > 1 { entry.directory.join(own) } else { own.into() };
        let is_clang = |found: &Clang| {
            let real = found.path.canonicalize().unwrap_or_default();
            let is_ours = real.parent().is_some_and(wrappers::are_in);
            let is_named = |path: &Path| {
                path.file_name().is_some_and(|it| it.to_string_lossy().contains("lang"))
            };
            !is_ours && (is_named(&real) || is_named(&found.path))
        };
        let own = Clang::find(Some(&own)).ok().filter(|it| named.is_none() && is_clang(it));
        Ok(Self { entry, clang: own.map_or_else(|| Clang::find(named), Ok)? })
    }

    pub fn clang(&self) -> &Clang {
        &self.clang
    }

    /// The profile that the build is configured to use.
    pub fn configured_profile(entry: &Entry) -> Option<PathBuf> {
        entry.arguments.iter().rev().find_map(|word| {
            let (flag, path) = word.split_once('=').unwrap_or((word, ""));
            let takes =
                ["-fprofile-use", "-fprofile-instr-use", "-fprofile-sample-use", "-fauto-profile"];
            let path = takes.contains(&flag).then(|| entry.directory.join(path))?;
            Some(if path.is_dir() { path.join("default.profdata") } else { path })
        })
    }

    /// Whether the build's flags keep threads from racing on LLVM's counters.
    pub fn has_atomic_counters(entry: &Entry) -> bool {
        let update =
            entry.arguments.iter().rev().find_map(|arg| arg.strip_prefix("-fprofile-update="));
        update.is_some_and(|update| update.ends_with("atomic"))
    }

    /// `None` for what makes no code from C, C++ or their like.
    pub fn apply(&self, stage: Stage, profile: &Path) -> Result<Option<Annotated>, Error> {
        let listing = self.list(stage, profile)?;
        let Some(job) = listing.jobs.iter().find(|job| job.makes_code()) else { return Ok(None) };
        let version =
            listing.major_version().ok_or_else(|| Error::NotClang(self.clang.path.clone()))?;
        let scratch = cache::scratch()?;
        let output = scratch.path().join("module");
        let mut command = self.command(job, stage, version);
        command.arg("-o").arg(&output);
        if job.is_flang() {
            // It reads the build's modules, and writes its own elsewhere.
            command.args(job.values("-module-dir").flat_map(|folder| ["-I".as_ref(), folder]));
            command.arg("-module-dir").arg(scratch.path());
        }
        let level =
            job.arguments.iter().rev().filter_map(|it| it.to_str()).find(|it| it.starts_with("-O"));
        let is_optimised = level.is_some_and(|level| level != "-O0");
        let ir = match stage {
            Stage::FrontEnd => front_end(&mut command, &output)?,
            Stage::Ir | Stage::Sample => {
                let pass = if stage == Stage::Ir { Dump::INSTRUMENTED } else { Dump::SAMPLED };
                let dump = Dump::new(pass, version, scratch.path());
                command.args(dump.llvm_flags().iter().flat_map(|flag| ["-mllvm", flag]));
                command.args(dump.is_to_stderr().then_some("-fdebug-pass-manager"));
                // Most versions load no samples without optimisation.
                command.args((stage == Stage::Sample && !is_optimised).then_some("-O1"));
                dump.take(command.arg("-emit-llvm-bc"))?
            }
        };
        let is_simplified = stage == Stage::Sample || (stage == Stage::Ir && is_optimised);
        ir.map(|ir| Some(Annotated { ir, is_simplified })).map_err(|why| self.failed(why))
    }

    fn failed(&self, why: String) -> Error {
        Error::Rerun { source_name: self.entry.source.display().to_string(), why }
    }

    fn list(&self, stage: Stage, profile: &Path) -> Result<Listing, Error> {
        let is_fortran = Language::of(&self.entry.source) == Some(Language::Fortran);
        let language = match () {
            () if is_fortran && stage != Stage::Ir => {
                return Err(self.failed("flang takes only profiles from -fprofile-generate".into()));
            }
            () if is_fortran => Language::Fortran,
            () if self.entry.compiler.contains("++") => Language::Cxx,
            () => Language::C,
        };
        let mut command = self.clang.command(language);
        let user = without_profile_flags(&self.entry.arguments);
        let mut takes = OsString::from(match stage {
            _ if is_fortran => "-fprofile-use=",
            Stage::FrontEnd | Stage::Ir => "-fprofile-instr-use=",
            Stage::Sample => "-fprofile-sample-use=",
        });
        takes.push(profile);
        // The user's args may end in `--` and a file.
        let end = user.iter().position(|&word| word == "--").unwrap_or(user.len());
        command.args(&user[..end]).args(if is_fortran { &[][..] } else { FOR_CLANG });
        command.arg(takes).args(["-gline-tables-only", "-###"]).args(&user[end..]);
        if !self.entry.directory.is_dir() {
            return Err(
                self.failed(format!("its folder {} is gone", self.entry.directory.display()))
            );
        }
        let said = process::output(command.current_dir(&self.entry.directory))?;
        let listing = Listing::parse(&said.stderr);
        let errors: Vec<u8> = listing.diagnostics(&["error: "]).flatten().copied().collect();
        if errors.is_empty() {
            Ok(listing)
        } else {
            Err(self.failed(String::from_utf8_lossy(&errors).trim().into()))
        }
    }

    /// Without an action or an output.
    fn command(&self, job: &Job, stage: Stage, version: u32) -> Command {
        let includes_header = job.has("-include");
        let job = job.without(|flag| match flag {
            // Made with the build's flags, which are not quite ours, or not made yet.
            "-include-pch" if includes_header => 2,
            _ if CODE_ACTIONS.contains(&flag) => 1,
            _ => output_width(flag),
        });
        let mut command = clang::command(&job.program);
        command.current_dir(&self.entry.directory);
        command.args(job.arguments.iter().filter(|&flag| flag != "-discard-value-names"));
        command.arg("-w");
        if job.is_flang() {
            return command;
        }
        // It gives inlined C++ functions their linkage names, by which samples are found too.
        if stage != Stage::FrontEnd && !job.has("-fpseudo-probe-for-profiling") {
            command.arg("-fdebug-info-for-profiling");
        }
        if stage != Stage::Sample && version >= FIRST_WITH_MACROS {
            command.args(["-U__LLVM_INSTR_PROFILE_USE", "-D__LLVM_INSTR_PROFILE_GENERATE"]);
        }
        command
    }
}

/// The inner error has the compiler's messages.
fn front_end(command: &mut Command, output: &Path) -> Result<Result<Vec<u8>, String>, Error> {
    let said =
        process::output(command.args(["-emit-llvm", "-disable-llvm-passes"]).stdin(Stdio::null()))?;
    if !said.status.success() {
        return Ok(Err(String::from_utf8_lossy(&said.stderr).trim().into()));
    }
    fs::read(output).map(Ok).map_err(Error::io(output))
}

fn without_profile_flags(arguments: &[String]) -> Vec<&str> {
    let (mut kept, mut args) = (Vec::new(), arguments.iter());
    while let Some(word) = args.next() {
        if word == "-MJ" {
            args.next();
        } else if !DROPPED.iter().any(|flag| word.starts_with(flag)) {
            kept.push(word.as_str());
        }
    }
    kept
}

/// How many of a job's args, from this one, ask for a file or a report.
fn output_width(flag: &str) -> usize {
    const WITH_VALUE: &[&str] = &[
        "-MT",
        "-coverage-data-file",
        "-coverage-notes-file",
        "-dependency-dot",
        "-dependency-file",
        "-diagnostic-log-file",
        "-header-include-file",
        "-module-dir",
        "-o",
        "-opt-record-file",
        "-opt-record-format",
        "-opt-record-passes",
        "-serialize-diagnostic-file",
        "-split-dwarf-file",
        "-split-dwarf-output",
        "-stack-usage-file",
    ];
    const STARTS: &[&str] = &[
        "-Rpass",
        "-coverage-data-file=",
        "-coverage-notes-file=",
        "-fembed-bitcode",
        "-fmodule-output",
        "-fprofile-arcs",
        "-ftest-coverage",
        "-fthin-link-bitcode",
        "-ftime-report",
        "-ftime-trace",
        "-stats-file=",
    ];
    if WITH_VALUE.contains(&flag) {
        return 2;
    }
    usize::from(STARTS.iter().any(|start| flag.starts_with(start)))
}
