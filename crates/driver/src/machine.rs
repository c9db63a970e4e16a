//! Runs one `-cc1` job as far as assembly, puts counters into that, and assembles it.

use std::time::SystemTime;

use llheat_count::machine::{self, Options};

use crate::assembler::Assembler;
use crate::compile::{Compilation, Compiled, capture, show};
use crate::jobs::Job;
use crate::plain_code::PlainCode;
use crate::{Error, output};

/// These put code at a function's start that must stay there.
const OBSTACLES: [&str; 3] = ["-fxray-instrument", "-fpatchable-function-entry", "-fsplit-stack"];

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
            run(self.job)
                .map(|plain| Compiled { uncounted_because: Some(why), ..Compiled::showing(&plain) })
        };
        if let Some(flag) = OBSTACLES.iter().find(|flag| self.job.joined(flag).is_some()) {
            return plain(format!("machine counters cannot go with {flag}"));
        }
        // Its counters go in when it becomes assembly, as at the link of LTO.
        if !self.job.has("-emit-obj") && !self.job.has("-S") {
            return Ok(Compiled::showing(&run(&self.with_line_tables(self.job))?));
        }

        let assembler = self.job.has("-emit-obj").then(|| Assembler::start(self)).transpose()?;
        let (said, code) = self.plain_code(&run)?;
        let PlainCode { assembly, module } = match code {
            _ if !said.status.success() => return Ok(Compiled::showing(&said)),
            Ok(code) => code,
            Err(why) => return plain(why),
        };
        let counted = machine::instrument(
            &String::from_utf8_lossy(&assembly),
            &module,
            &self.machine_options(started),
        );
        let stdout = match (assembler, self.job.output().filter(|&name| name != "-")) {
            (Some(assembler), _) => match assembler.feed(&counted.text, &assembly)? {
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
