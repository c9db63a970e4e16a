//! Runs one of flang's jobs with counters.
//!
//! Flang cannot skip its optimiser as such, but a bisection limit of 0 leaves the IR as it was.
//! Compiling that IR gives the code of the plain job.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use llheat_count::{fortran, instrument, machine};
use llheat_ir::{Detail, bitcode};

use crate::assembler;
use crate::compile::{Compilation, Compiled, capture, show};
use crate::jobs::{CODE_ACTIONS, Job};
use crate::machine::first_line;
use crate::waiting::{self, Waiting};
use crate::{Clang, Error, Language, output};

const SHARED_WITH_VALUE: [&str; 9] = [
    "-triple",
    "-target-cpu",
    "-target-feature",
    "-tune-cpu",
    "-mrelocation-model",
    "-pic-level",
    "-mllvm",
    "-o",
    "-x",
];
const SHARED: [&str; 8] = [
    "-O",
    "-pic-is-pie",
    "-vectorize-",
    "-flto",
    "-fveclib=",
    "-funroll-loops",
    "-fno-unroll-loops",
    "-w",
];

/// Why there are no counters.
type Refusal = String;

impl Compilation<'_> {
    pub fn run_for_fortran(&self) -> Result<Compiled, Error> {
        let (stdin, started) = (self.copy_of_stdin()?, SystemTime::now());
        let done = |status, uncounted_because| Compiled {
            status,
            uncounted_because,
            warnings: Vec::new(),
        };
        let ir_file = self.scratch.join("module.ll");
        let front = capture(&self.unoptimised(&ir_file), stdin.as_deref())?;
        // Remarks must be those of the plain job, whose object is then replaced.
        let said = match front.status.success() && !self.wants_reports() {
            true => front,
            false => capture(self.job, stdin.as_deref())?,
        };
        if !said.status.success() {
            return Ok(done(show(&said.stdout, &said), None));
        }
        let counted = match fs::read(&ir_file) {
            _ if self.task.stage.is_some() => Err("flang cannot show its pipeline".into()),
            Ok(ir) if self.task.counters == Some(crate::Counters::Machine) => {
                self.count_machine_code(&ir, started)?
            }
            Ok(ir) => self.count_source(&ir, started)?,
            Err(_) => Err("llheat needs flang 22 or later".into()),
        };
        Ok(match counted {
            Ok(stdout) => done(show(&stdout, &said), None),
            Err(why) => {
                let plain = capture(self.job, stdin.as_deref())?;
                done(show(&plain.stdout, &plain), Some(why))
            }
        })
    }

    fn without_reports(&self) -> Job {
        self.job.without(|argument| match argument {
            "-opt-record-file" => 2,
            _ => argument.starts_with("-Rpass").into(),
        })
    }

    fn unoptimised(&self, ir: &Path) -> Job {
        let mut job = with_action(&self.without_reports(), "-emit-llvm", ir);
        job = job
            .without(|flag| (flag.starts_with("-fprofile-") || flag.starts_with("-flto")).into());
        let flags = ["-opt-bisect-limit=0", "-opt-bisect-verbose=false"];
        // The code depends on the order of use lists, which counters in the IR would upset.
        let is_machine = self.task.counters == Some(crate::Counters::Machine);
        let flags = flags
            .into_iter()
            .chain(is_machine.then_some("-preserve-ll-uselistorder"))
            .flat_map(|flag| ["-mllvm", flag]);
        let lines = (!self.has_debug_info()).then_some("-debug-info-kind=line-tables-only");
        job.arguments.splice(1..1, flags.chain(lines).map(OsString::from));
        job
    }

    /// The job with `ir` in place of its source.
    fn of_ir(&self, ir: &[u8]) -> Result<Job, Error> {
        let file = self.scratch.join("edited.ll");
        fs::write(&file, ir).map_err(Error::io(&file))?;
        let mut job = self.without_reports().without(|flag| if flag == "-x" { 2 } else { 0 });
        job.arguments.pop();
        job.arguments.extend(["-w".into(), "-x".into(), "ir".into(), file.into()]);
        Ok(job)
    }

    /// Flang has no assembler, for a file or for the counters' inline assembly.
    fn clang(&self) -> PathBuf {
        Clang { path: self.job.program.clone() }.command(Language::C).get_program().into()
    }

    /// The same job of IR for clang, with the flags that both understand.
    fn by_clang(&self, job: &Job) -> Job {
        let mut arguments = vec![OsString::from("-cc1")];
        for flag in SHARED_WITH_VALUE {
            arguments.extend(job.values(flag).flat_map(|value| [flag.into(), value.into()]));
        }
        let is_shared = |word: &&OsString| {
            word.to_str().is_some_and(|it| {
                CODE_ACTIONS.contains(&it) || SHARED.iter().any(|start| it.starts_with(start))
            })
        };
        arguments.extend(job.arguments.iter().filter(is_shared).cloned());
        arguments.push(job.source().into());
        Job { program: self.clang(), arguments }
    }

    /// Returns what the job prints.
    fn count_source(
        &self,
        ir: &[u8],
        started: SystemTime,
    ) -> Result<Result<Vec<u8>, Refusal>, Error> {
        if self.job.joined("-fprofile-generate").is_some() {
            return Ok(Err(
                "flang's own counters would count llheat's; leave out -fprofile-generate".into(),
            ));
        }
        let counted = fortran::for_source_counts(ir).map_err(Into::into);
        match counted.and_then(|ir| instrument::instrument(&ir, &self.options(started))) {
            Ok(counted) => stdout_of(&self.by_clang(&self.of_ir(&counted.text)?)),
            Err(error) => Ok(Err(format!("its IR could not be read: {error}"))),
        }
    }

    fn count_machine_code(
        &self,
        ir: &[u8],
        started: SystemTime,
    ) -> Result<Result<Vec<u8>, Refusal>, Error> {
        if !self.job.has("-emit-obj") && !self.job.has("-S") || self.job.joined("-flto").is_some() {
            return Ok(Err("machine counters cannot go into Fortran's bitcode".into()));
        }
        let options = self.machine_options(started);
        let Ok((named, fortran_branches)) = fortran::for_machine_counts(ir, &options.sources)
        else {
            return Ok(Err("its IR could not be read".into()));
        };
        let job = self.of_ir(&named)?;
        let mut verbose = with_action(&job, "-S", "-".as_ref());
        verbose.arguments.insert(1, "-fverbose-asm".into());
        let (assembly, optimised) = std::thread::scope(|scope| {
            let assembly = scope.spawn(|| stdout_of(&verbose));
            let optimised = stdout_of(&with_action(&job, "-emit-llvm-bc", "-".as_ref()));
            (assembly.join().expect("running a job does not panic"), optimised)
        });
        let module = optimised?.and_then(|it| {
            bitcode::read(&it, Detail::CodeGeneration).map_err(|error| error.to_string())
        });
        let counted = match (assembly?, module) {
            (Ok(assembly), Ok(module)) => machine::instrument(
                &String::from_utf8_lossy(&assembly),
                &module,
                &machine::Options { fortran_branches, ..options },
            ),
            (Err(why), _) | (_, Err(why)) => return Ok(Err(why)),
        };
        let file = Path::new(self.job.output().unwrap_or("-".as_ref()));
        if self.job.has("-S") && file == Path::new("-") {
            return Ok(Ok(counted.text));
        } else if self.job.has("-S") {
            return output::write_file(file, |out| out.write_all(&counted.text))
                .map(|()| Ok(Vec::new()));
        }
        let mut job = assembler::clang_job(&self.clang(), &self.listing.triple, "5", file);
        for flag in ["-target-cpu", "-target-feature"] {
            job.arguments
                .extend(self.job.values(flag).flat_map(|value| [flag.into(), value.into()]));
        }
        let made = Waiting::start(&job, waiting::ASSEMBLY)?.feed(&counted.text)?;
        Ok(match made.status.success() {
            true => Ok(made.stdout),
            false => {
                Err(format!("clang refused the counted assembly: {}", first_line(&made.stderr)))
            }
        })
    }
}

fn with_action(job: &Job, action: &str, output: &Path) -> Job {
    let mut job =
        job.without(|flag| if flag == "-o" { 2 } else { CODE_ACTIONS.contains(&flag).into() });
    job.arguments.splice(1..1, [action.into(), "-o".into(), output.into()]);
    job
}

fn stdout_of(job: &Job) -> Result<Result<Vec<u8>, Refusal>, Error> {
    let said = capture(job, None)?;
    Ok(match said.status.success() {
        true => Ok(said.stdout),
        false => Err(format!("the edited IR was refused: {}", first_line(&said.stderr))),
    })
}
