//! Gets the assembly of a plain compilation, and the optimised IR that says what each loop was made of.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Output;

use llheat_ir::{Detail, Module, bitcode, text};

use crate::compile::{Compilation, PREFIX_MAP};
use crate::jobs::{CODE_ACTIONS, Job};
use crate::machine::first_line;
use crate::waiting::{self, Waiting};
use crate::{Error, directory};

/// The first clang with `-ir-dump-directory`.
const DUMPS_TO_FILES: u32 = 18;
/// It ends every pipeline but that of `-O0`.
const LAST_PASS: &str = "rel-lookup-table-converter";
/// With these, that pass may not be the last, or not be dumped whole and alone.
const OBSTACLES_TO_DUMPING: [&str; 8] = [
    "-disable-llvm-passes",
    "-fdevirtualize-speculatively",
    "-flto",
    "-print-",
    "-filter-",
    "-ir-dump-",
    "-opt-bisect-",
    "-opt-disable",
];

pub struct PlainCode {
    pub assembly: Vec<u8>,
    pub module: Module,
}

/// The code, or why there is none.
type Code = Result<PlainCode, String>;
/// With what the compiler said, if a plain compilation would say the same.
type Step = (Option<Output>, Code);

impl Compilation<'_> {
    /// Also returns what the compiler said.
    pub fn plain_code(
        &self,
        run: &dyn Fn(&Job) -> Result<Output, Error>,
    ) -> Result<(Output, Code), Error> {
        let at_once = self.can_dump().then(|| self.in_one_step(run)).transpose()?.flatten();
        let (said, code) = at_once.map_or_else(|| self.in_two_steps(run), Ok)?;
        // Reports must be of the user's own flags.
        Ok(match said.filter(|_| self.has_own_record() || !self.wants_reports()) {
            Some(said) => (said, code),
            None => (run(self.job)?, code),
        })
    }

    fn can_dump(&self) -> bool {
        let flags = || self.job.arguments.iter().filter_map(|argument| argument.to_str());
        let is_obstacle = |flag: &str| {
            let flag = flag.strip_prefix('-').filter(|it| it.starts_with('-')).unwrap_or(flag);
            OBSTACLES_TO_DUMPING.iter().any(|start| flag.starts_with(start))
        };
        self.listing.major_version().is_some_and(|major| major >= DUMPS_TO_FILES)
            && flags().rfind(|flag| flag.starts_with("-O")).is_some_and(|level| level != "-O0")
            && !flags().any(is_obstacle)
            // A second try would find a pipe empty.
            && Path::new(self.job.source()).is_file()
    }

    /// Starting clang takes as long as compiling a small file. `None` if this fails, or leaves no dump.
    fn in_one_step(
        &self,
        run: &dyn Fn(&Job) -> Result<Output, Error>,
    ) -> Result<Option<Step>, Error> {
        let (file, dumps) = (self.scratch.join("module.s"), self.scratch.join("dumps"));
        _ = fs::remove_dir_all(&dumps);
        let mut job = to_assembly(&self.front(), file.as_ref());
        let flags = [
            format!("-print-after={LAST_PASS}").into(),
            OsString::from_iter(["-ir-dump-directory=".as_ref(), dumps.as_os_str()]),
        ];
        // Line tables have no variables, and the older way to follow those is quicker to see that.
        let quicker =
            (!self.has_debug_info()).then(|| "-experimental-debug-variable-locations=false".into());
        job.arguments
            .extend(flags.into_iter().chain(quicker).flat_map(|flag| ["-mllvm".into(), flag]));
        let said = run(&job)?;
        let dumped = directory::files_in(&dumps).unwrap_or_default();
        if !said.status.success() && dumped.is_empty() && has(&said.stderr, "error: ") {
            return Ok(Some((Some(said), Err(String::new()))));
        }
        let ([dump], true) = (&dumped[..], said.status.success()) else { return Ok(None) };
        let read = |file: &Path| fs::read(file).map_err(Error::io(file));
        let (assembly, ir) = (read(&file)?, read(&dumps.join(dump))?);
        let module = text::read(&ir, Detail::CodeGeneration).map_err(unreadable);
        Ok(Some((Some(said), module.map(|module| PlainCode { assembly, module }))))
    }

    /// With the order of its use lists kept, the IR becomes exactly the code of a plain compilation.
    fn in_two_steps(&self, run: &dyn Fn(&Job) -> Result<Output, Error>) -> Result<Step, Error> {
        let mut back_end = to_assembly(&self.back_end(), "-".as_ref());
        back_end
            .arguments
            .extend(["-disable-llvm-passes", "-disable-llvm-verifier"].map(OsString::from));
        let back_end = Waiting::start(&back_end, waiting::NONE)?;
        let (mut job, file) = (self.front(), self.scratch.join("module.bc"));
        job.arguments.extend(["-emit-llvm-bc", "-emit-llvm-uselists", "-o"].map(OsString::from));
        job.arguments.push(file.clone().into());
        let front = run(&job)?;
        if !front.status.success() {
            return Ok((Some(front), Err(String::new())));
        }
        let ir = fs::read(&file).map_err(Error::io(&file))?;
        let (back, module) = std::thread::scope(|scope| {
            // The reader needs the pool, so this thread, which may be one of it, must not just wait.
            let back = scope.spawn(|| back_end.feed(&ir));
            let module = bitcode::read(&ir, Detail::CodeGeneration);
            (back.join().expect("feeding does not panic"), module)
        });
        let Output { status, stdout: assembly, stderr } = back?;
        let code = match status.success() {
            true => module.map(|module| PlainCode { assembly, module }).map_err(unreadable),
            false => Err(format!("clang refused its own IR: {}", first_line(&stderr))),
        };
        // The back end would speak without the source.
        Ok((stderr.is_empty().then_some(front), code))
    }

    /// Whether the remarks are ours. The optimiser's step gives those, since it makes the plain code.
    fn has_own_record(&self) -> bool {
        let mut files = self.job.values("-opt-record-file");
        files.any(|file| Path::new(file).starts_with(self.scratch))
            && ["-Rpass", "-stack-usage-file"].iter().all(|flag| self.job.joined(flag).is_none())
    }

    /// A sample profile is matched by discriminators, so ours would change the code.
    pub fn may_add_discriminators(&self) -> bool {
        self.job.joined("-fprofile-sample-use").is_none()
            && !self.job.has("-fpseudo-probe-for-profiling")
    }

    /// Whether LLVM's pipeline is told of a profile in the plain compilation too.
    fn has_pgo_options(&self) -> bool {
        const IS_OF_IR: u8 = 1;
        let flags = [
            "-fprofile-instrument=llvm",
            "-fprofile-instrument=csllvm",
            "-fmemory-profile-use",
            "-fdebug-info-for-profiling",
        ];
        let head = |path| {
            let mut head = [0; 16];
            fs::File::open(path).and_then(|mut file| file.read_exact(&mut head)).map(|()| head)
        };
        !self.may_add_discriminators()
            || flags.iter().any(|flag| self.job.joined(flag).is_some())
            || self
                .job
                .joined("-fprofile-instrument-use-path=")
                .is_some_and(|path| head(path).is_ok_and(|head| head[15] & IS_OF_IR != 0))
    }

    pub fn with_line_tables(&self, job: &Job) -> Job {
        let mut job = job.without(|argument| match argument {
            "-discard-value-names" => 1,
            _ => usize::from(
                !self.has_debug_info()
                    && (argument == "-gno-column-info" || argument.starts_with(PREFIX_MAP)),
            ),
        });
        let added = ["-debug-info-kind=line-tables-only", "-dwarf-version=5"]
            .map(String::from)
            .into_iter()
            .filter(|_| !self.has_debug_info());
        let added =
            added.chain(self.may_add_discriminators().then(|| "-fdebug-info-for-profiling".into()));
        // From LLVM 14 on, that flag also makes the inliner behave as it does with a profile.
        let is_new = self.listing.major_version().is_none_or(|major| major >= 14);
        let undoing =
            ["-mllvm", "-enable-npm-pgo-inline-deferral=false"].map(String::from).into_iter();
        let added = added.chain(undoing.filter(|_| is_new && !self.has_pgo_options()));
        job.arguments.splice(1..1, added.map(OsString::from));
        job
    }

    /// The job with line tables, and with no action or output.
    fn front(&self) -> Job {
        self.with_line_tables(&self.job.without(|argument| match argument {
            "-o" => 2,
            "-opt-record-file" if !self.has_own_record() => 2,
            _ => usize::from(CODE_ACTIONS.contains(&argument)),
        }))
    }
}

/// `job` as one that writes assembly of the kind that we read.
fn to_assembly(job: &Job, file: &OsStr) -> Job {
    let mut job = job.without(|argument| match argument {
        "-o" | "-split-dwarf-output" => 2,
        "-fno-verbose-asm" | "-no-integrated-as" => 1,
        _ => usize::from(CODE_ACTIONS.contains(&argument)),
    });
    job.arguments
        .iter_mut()
        .filter(|argument| *argument == "-x86-asm-syntax=intel")
        .for_each(|syntax| *syntax = "-x86-asm-syntax=att".into());
    job.arguments.extend(["-S".into(), "-o".into(), file.into()]);
    job
}

fn has(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

fn unreadable(error: impl std::fmt::Display) -> String {
    format!("its IR could not be read: {error}")
}
