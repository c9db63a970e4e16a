//! The compilations of a build, taken out of it so that each can be stopped at any step.
//!
//! In a first build the wrappers leave each compilation's IR and job in a folder. In later builds
//! they compile nothing, and hand over the object that lies there.

use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use llheat_count::instrument::{self, Options, sources::Sources};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::compile::{Compilation, Compiled, capture, show};
use crate::jobs::{CODE_ACTIONS, Job};
use crate::pipeline::{self, Opt, stderr_of};
use crate::waiting::{self, Waiting};
use crate::{Error, clang, process};

/// Flags whose values may name temporary files.
const DIFFER_BY_BUILD: [&str; 8] = [
    "-o",
    "-dumpdir",
    "-dependency-file",
    "-MT",
    "-opt-record-file",
    "-split-dwarf-file",
    "-split-dwarf-output",
    "-dwarf-debug-flags",
];

#[derive(Serialize, Deserialize)]
pub struct Module {
    /// The same in each build.
    pub key: String,
    pub source: String,
    program: OsString,
    /// Of a back end that reads IR from standard input.
    arguments: Vec<OsString>,
    triple: String,
    pub version: u32,
    directory: OsString,
    copy_root: Option<OsString>,
    folder: OsString,
}

impl Compilation<'_> {
    pub(crate) fn run_for_audit(&self, folder: &Path) -> Result<Compiled, Error> {
        let done = |status| Ok(Compiled { status, uncounted_because: None, warnings: Vec::new() });
        let (job, directory) = (self.job, std::env::current_dir().unwrap_or_default());
        let is_object =
            job.has("-emit-obj") || (job.has("-emit-llvm-bc") && job.joined("-flto").is_some());
        let Some(output) =
            job.output().filter(|&name| is_object && name != "-" && job.source() != "-")
        else {
            return done(process::status(clang::command(&job.program).args(&job.arguments))?);
        };
        let mut key = Xxh3::new();
        let settings = job.without(|flag| match flag {
            _ if DIFFER_BY_BUILD.contains(&flag) => 2,
            _ => ["-object-file-name", "-coverage-", "-fcolor-", "-fmessage-length"]
                .iter()
                .any(|start| flag.starts_with(start))
                .into(),
        });
        for word in settings.arguments.iter().map(|word| &**word).chain([directory.as_os_str()]) {
            key.update(&[word.as_encoded_bytes(), b"\0"].concat());
        }
        let key = format!("{:016x}", key.digest());
        let object = folder.join(&key).with_extension("o");
        if object.exists() {
            return fs::copy(&object, output)
                .map_err(Error::io(output.as_ref()))
                .and_then(|_| done(ExitStatus::default()));
        }
        let (front, file) = (
            capture(&self.front_end(&object.with_extension("ll")), None)?,
            object.with_extension("json"),
        );
        if !front.status.success() {
            return done(show(&front.stdout, &front));
        }
        let back_end = self.back_end().without(|flag| match flag {
            "-o" | "-split-dwarf-output" | "-split-dwarf-file" => 2,
            _ => (CODE_ACTIONS.contains(&flag) || flag.starts_with("-fthin-link")).into(),
        });
        let module = Module {
            key,
            source: job.source().to_string_lossy().into(),
            program: back_end.program.into(),
            arguments: back_end.arguments,
            triple: self.listing.triple.clone(),
            version: self.listing.major_version().unwrap_or(u32::MAX),
            directory: directory.into(),
            copy_root: self.task.copy_root.clone(),
            folder: folder.into(),
        };
        let mut plain = module.object_job(&module.back_end(), &object);
        plain.arguments.retain(|word| word != "-");
        stderr_of(clang::command(&plain.program).args(&plain.arguments).arg(module.input()))?;
        crate::write_file(&file, |out| Ok(serde_json::to_writer(out, &module)?))?;
        fs::copy(&object, output)
            .map_err(Error::io(output.as_ref()))
            .and_then(|_| done(front.status))
    }
}

impl Module {
    /// Those that a build has left in `folder`.
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let files = files.filter(|file| file.extension().is_some_and(|ending| ending == "json"));
        let mut all: Vec<Self> =
            files.filter_map(|file| serde_json::from_slice(&fs::read(file).ok()?).ok()).collect();
        all.sort_by(|a, b| (&a.source, &a.key).cmp(&(&b.source, &b.key)));
        all
    }

    /// Whether most of its pipeline runs in the link.
    pub fn is_for_lto(&self) -> bool {
        self.back_end().joined("-flto").is_some()
    }

    fn input(&self) -> PathBuf {
        Path::new(&self.folder).join(&self.key).with_extension("ll")
    }

    /// Where a build that is given `folder` looks for its object.
    pub fn object_in(&self, folder: &Path) -> PathBuf {
        folder.join(&self.key).with_extension("o")
    }

    fn sources(&self) -> Sources {
        Sources {
            directory: self.directory.clone().into(),
            copy_root: self.copy_root.clone().map(Into::into),
            ..Sources::default()
        }
    }

    /// In the user's own tree.
    pub fn path_of(&self, file: &llheat_ir::SourceFile) -> String {
        self.sources().describe(None, std::slice::from_ref(file)).remove(0).path
    }

    fn back_end(&self) -> Job {
        Job { program: self.program.clone().into(), arguments: self.arguments.clone() }
    }

    fn object_job(&self, back_end: &Job, object: &Path) -> Job {
        let mut job = back_end.without(|flag| flag.starts_with("-flto").into());
        job.arguments.splice(1..1, ["-w".into(), "-emit-obj".into(), "-o".into(), object.into()]);
        job
    }

    fn optimiser(&self, llvm_flags: &[String], output: &Path) -> Command {
        let job = pipeline::optimiser(&self.back_end(), &self.input(), llvm_flags);
        let mut command = clang::command(&job.program);
        command.args(&job.arguments).arg(output);
        command
    }

    pub fn opt(&self) -> Result<Opt, Error> {
        let mut opt = Opt::for_job(&self.back_end(), self.version)?;
        opt.flags.retain(|flag| !flag.to_string_lossy().starts_with("-pgo-test-profile"));
        Ok(opt)
    }

    pub fn pipeline(&self) -> Result<String, Error> {
        pipeline::pipeline_of(&self.back_end(), &self.input())
    }

    /// Runs the optimiser, and shows `visit` each line in which it numbers a step or prints what
    /// that did to one of `symbols`, until `visit` has had enough.
    pub fn watch(
        &self,
        symbols: &[&str],
        mut visit: impl FnMut(&str) -> bool,
    ) -> Result<(), Error> {
        let mut flags = vec![format!("-opt-bisect-limit={}", i32::MAX - 1)];
        flags.extend((!symbols.is_empty()).then(|| "-print-changed=quiet".into()));
        flags.extend(symbols.iter().map(|symbol| format!("-filter-print-funcs={symbol}")));
        let mut command = self.optimiser(&flags, "/dev/null".as_ref());
        let mut child = process::spawn(command.stdin(Stdio::null()).stderr(Stdio::piped()))?;
        let lines = child.stderr.take().map(|stderr| BufReader::new(stderr).split(b'\n'));
        _ = lines
            .into_iter()
            .flatten()
            .map_while(Result::ok)
            .all(|line| visit(&String::from_utf8_lossy(&line)));
        _ = child.kill().and_then(|()| child.wait());
        crate::check_not_stopped()
    }

    /// Writes the IR as it is after so many steps.
    pub fn write_after(&self, steps: u32, file: &Path) -> Result<(), Error> {
        stderr_of(&mut self.optimiser(&[format!("-opt-bisect-limit={steps}")], file)).map(drop)
    }

    /// Compiles `ir` with counters and no further passes. Its recording's stage is its key.
    pub fn count(&self, ir: &[u8], runs_long: bool, object: &Path) -> Result<(), Error> {
        let fail =
            |why| Error::Tool { what: format!("cannot count the IR of {}", self.source), why };
        let options = Options {
            triple: self.triple.clone(),
            has_opaque_pointers: true,
            sources: self.sources(),
            keeps_debug_info: true,
            stage: Some(instrument::Stage {
                pass: self.key.clone(),
                is_exact: true,
                beliefs: Default::default(),
            }),
        };
        let counted =
            instrument::instrument(ir, &options).map_err(|error| fail(error.to_string()))?;
        let back_end =
            pipeline::for_optimised_ir(&self.back_end(), if runs_long { "-O1" } else { "-O0" });
        let mut job = self.object_job(&back_end, object);
        // Only passes can split a coroutine.
        let is_finished = runs_long && memchr::memmem::find(ir, b"@llvm.coro.").is_none();
        job.arguments.extend(is_finished.then(|| "-disable-llvm-passes".into()));
        let made = Waiting::start(&job, waiting::NONE)?.feed(&counted.text)?;
        crate::check_not_stopped()?;
        if made.status.success() {
            Ok(())
        } else {
            Err(fail(crate::machine::first_line(&made.stderr)))
        }
    }
}
