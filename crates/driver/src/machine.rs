//! Runs one `-cc1` job in three steps, and puts counters into the assembly before the last.
//!
//! The first leaves the optimised IR, which says what each loop was made of. With the order of its
//! use lists kept, the second makes of it exactly the code of a plain compilation.

use std::ffi::OsString;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use llheat_count::machine::{self, Options};
use llheat_ir::{Detail, bitcode};

use crate::compile::{Compilation, Compiled, PREFIX_MAP, capture, show};
use crate::jobs::{CODE_ACTIONS, Job};
use crate::waiting::{self, Waiting};
use crate::{Error, output};

/// These put code at a function's start that must stay there.
const OBSTACLES: [&str; 3] = ["-fxray-instrument", "-fpatchable-function-entry", "-fsplit-stack"];

/// Assembles standard input.
pub fn assembler(program: &Path, triple: &str, dwarf_version: &str, object: &Path) -> Job {
    let words = [
        "-cc1as",
        "-triple",
        triple,
        "-filetype",
        "obj",
        "-mrelocation-model",
        "pic",
        &format!("-dwarf-version={dwarf_version}"),
        "-",
        "-o",
    ];
    Job {
        program: program.into(),
        arguments: words.into_iter().map(OsString::from).chain([object.into()]).collect(),
    }
}

pub fn uncounted_warning(symbol: impl std::fmt::Display) -> String {
    format!(
        "{symbol} is not counted, since it is written in assembly or may run before the C library starts"
    )
}

impl Compilation<'_> {
    pub fn run_for_machine(&self) -> Result<Compiled, Error> {
        let (stdin, started) = (self.copy_of_stdin()?, SystemTime::now());
        let run = |job: &Job| capture(job, stdin.as_deref());
        let plain = |why| {
            run(self.job).map(|plain| Compiled {
                status: show(&plain.stdout, &plain),
                uncounted_because: Some(why),
                warnings: Vec::new(),
            })
        };
        if let Some(flag) = OBSTACLES.iter().find(|flag| self.job.joined(flag).is_some()) {
            return plain(format!("machine counters cannot go with {flag}"));
        }
        // Its counters go in when it becomes assembly, as at the link of LTO.
        if !self.job.has("-emit-obj") && !self.job.has("-S") {
            let front = run(&self.with_line_tables(self.job))?;
            return Ok(Compiled {
                status: show(&front.stdout, &front),
                uncounted_because: None,
                warnings: Vec::new(),
            });
        }

        let code_generator = Waiting::start(&self.code_generator(), waiting::NONE)?;
        let ir_file = self.scratch.join("module.bc");
        let front = run(&self.optimiser(&ir_file))?;
        if !front.status.success() {
            return Ok(Compiled {
                status: show(&front.stdout, &front),
                uncounted_because: None,
                warnings: Vec::new(),
            });
        }
        let assembler = self
            .job
            .has("-emit-obj")
            .then(|| Waiting::start(&self.assembler(), waiting::ASSEMBLY))
            .transpose()?;
        let ir = fs::read(&ir_file).map_err(Error::io(&ir_file))?;
        let (back, module) = std::thread::scope(|scope| {
            // The reader needs the pool, so this thread, which may be one of it, must not just wait.
            let back = scope.spawn(|| code_generator.feed(&ir));
            let module = bitcode::read(&ir, Detail::CodeGeneration);
            (back.join().expect("feeding does not panic"), module)
        });
        let back = back?;
        // The back end would speak without the source, so a plain compilation speaks instead.
        let said = if back.stderr.is_empty() && (self.has_own_record() || !self.wants_reports()) {
            front
        } else {
            run(self.job)?
        };
        if !said.status.success() {
            return Ok(Compiled {
                status: show(&said.stdout, &said),
                uncounted_because: None,
                warnings: Vec::new(),
            });
        }
        let module = match module {
            Ok(module) if back.status.success() => module,
            Ok(_) => {
                return plain(format!("clang refused its own IR: {}", first_line(&back.stderr)));
            }
            Err(error) => return plain(format!("its IR could not be read: {error}")),
        };
        let counted = machine::instrument(
            &String::from_utf8_lossy(&back.stdout),
            &module,
            &self.machine_options(started),
        );
        let stdout = match (assembler, self.job.output().filter(|&name| name != "-")) {
            (Some(assembler), _) => match assembler.feed(&counted.text)? {
                assembled if assembled.status.success() => assembled.stdout,
                refused => {
                    return plain(format!(
                        "clang refused the counted assembly: {}",
                        first_line(&refused.stderr)
                    ));
                }
            },
            (None, Some(file)) => {
                output::write_file(file.as_ref(), |out| out.write_all(&counted.text))
                    .map(|()| Vec::new())?
            }
            (None, None) => counted.text,
        };
        let warnings = counted.uncounted.iter().map(uncounted_warning).collect();
        Ok(Compiled { status: show(&stdout, &said), uncounted_because: None, warnings })
    }

    /// Whether the remarks are ours. The optimiser's step gives those, since it makes the plain code.
    fn has_own_record(&self) -> bool {
        let mut files = self.job.values("-opt-record-file");
        files.any(|file| Path::new(file).starts_with(self.scratch))
            && ["-Rpass", "-stack-usage-file"].iter().all(|flag| self.job.joined(flag).is_none())
    }

    /// A sample profile is matched by discriminators, so ours would change the code.
    fn may_add_discriminators(&self) -> bool {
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

    fn with_line_tables(&self, job: &Job) -> Job {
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

    fn optimiser(&self, ir: &Path) -> Job {
        let job = self.job.without(|argument| match argument {
            "-o" => 2,
            "-opt-record-file" if !self.has_own_record() => 2,
            _ => usize::from(CODE_ACTIONS.contains(&argument)),
        });
        let mut job = self.with_line_tables(&job);
        job.arguments.extend([
            "-emit-llvm-bc".into(),
            "-emit-llvm-uselists".into(),
            "-o".into(),
            ir.into(),
        ]);
        job
    }

    fn code_generator(&self) -> Job {
        let mut job = self.back_end().without(|argument| match argument {
            "-o" | "-split-dwarf-output" => 2,
            "-fno-verbose-asm" | "-no-integrated-as" => 1,
            _ => usize::from(CODE_ACTIONS.contains(&argument)),
        });
        job.arguments
            .iter_mut()
            .filter(|argument| *argument == "-x86-asm-syntax=intel")
            .for_each(|syntax| *syntax = "-x86-asm-syntax=att".into());
        job.arguments.extend(
            ["-S", "-disable-llvm-passes", "-disable-llvm-verifier", "-o", "-"].map(OsString::from),
        );
        job
    }

    fn assembler(&self) -> Job {
        let version = self
            .job
            .joined("-dwarf-version=")
            .filter(|_| self.has_debug_info())
            .map_or("5".into(), |version| version.to_string_lossy());
        let mut job = assembler(
            &self.job.program,
            &self.listing.triple,
            &version,
            self.job.output().unwrap_or("-".as_ref()).as_ref(),
        );
        for flag in ["-target-cpu", "-target-feature", "-split-dwarf-output"] {
            job.arguments
                .extend(self.job.values(flag).flat_map(|value| [flag.into(), value.into()]));
        }
        let shared = [
            "--compress-debug-sections",
            "-mrelax-relocations",
            "--mrelax-relocations",
            "-mnoexecstack",
            "-gdwarf64",
            PREFIX_MAP,
        ];
        let is_shared = |argument: &&OsString| {
            shared.iter().any(|start| argument.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        job.arguments.extend(self.job.arguments.iter().filter(is_shared).cloned());
        job
    }

    pub fn machine_options(&self, started: SystemTime) -> Options {
        Options {
            triple: self.listing.triple.clone(),
            llvm_version: self.listing.major_version().unwrap_or(u32::MAX),
            is_position_independent: self.job.has("-pic-level") && !self.job.has("-pic-is-pie"),
            has_duplication_factors: self.may_add_discriminators(),
            has_own_conventions: self.job.joined("-enable-ipra").is_some(),
            keeps_debug_info: self.has_debug_info(),
            sources: self.sources(started),
            unlike_plain: Vec::new(),
            fortran_branches: Default::default(),
        }
    }
}

pub fn first_line(stderr: &[u8]) -> String {
    String::from_utf8_lossy(stderr).lines().next().unwrap_or("a crash").into()
}
