//! Gets the IR as one pass of clang's pipeline receives it, and what LLVM believes of it there.

mod opt;
mod text;

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use llheat_count::instrument::{Beliefs, Stage};
use llheat_model::Diagnostic;

use crate::compile::Compilation;
use crate::jobs::{CODE_ACTIONS, Job};
use crate::rerun::dump::{Dump, Pass};
use crate::{Clang, Error, Language, clang, process};
pub(crate) use opt::stderr_of;
pub use opt::{Analyses, Opt, analyses};
pub use text::Pipeline;

const UNDER_LTO: &str = "under LTO most passes run in the link, where they cannot be followed";
const PRINTERS: &str = "function(print<block-freq>,print<branch-prob>,print<scalar-evolution>)";

/// Refuses a name that no compilation could have, before a build is spent on it. Returns a note on
/// a pass that has several places. `flags` are the compilation's, if they are known.
pub fn check_pass(
    clang: &Clang,
    name: &str,
    flags: Option<&[String]>,
) -> Result<Option<String>, Diagnostic> {
    let opt = Opt::find(&clang.path, clang.llvm_version()?)?;
    if flags
        .into_iter()
        .flatten()
        .rfind(|flag| flag.starts_with("-flto") || *flag == "-fno-lto")
        .is_some_and(|flag| flag != "-fno-lto")
    {
        return Err(Diagnostic::usage(UNDER_LTO, "leave out -flto"));
    }
    let mut command = clang.command(Language::C);
    let own = flags.into_iter().flatten().filter(|flag| !flag.starts_with("-std="));
    command.arg(if flags.is_some() { "-O2" } else { "-O3" }).args(own);
    command.args([
        "-Qunused-arguments",
        "-mllvm",
        "-print-pipeline-passes",
        "-c",
        "-x",
        "c",
        "-",
        "-o",
        "-",
    ]);
    let text = String::from_utf8_lossy(&process::output(command.stdin(Stdio::null()))?.stdout)
        .into_owned();
    let pipeline = Pipeline::parse(&text);
    // A build's own flags may add any pass that LLVM has.
    let may_be_added = || {
        let known =
            process::output(clang::command(&opt.path).arg("-print-passes")).map(|said| said.stdout);
        String::from_utf8_lossy(&known.unwrap_or_default())
            .lines()
            .any(|line| line.trim().split('<').next() == Some(name))
    };
    match pipeline.find(name) {
        Some((_, places @ 2..)) if !name.contains('#') => Ok(Some(format!(
            "{name} has {places} places in the pipeline; this is the first, and '{name}#{places}' is the last"
        ))),
        None if !pipeline.passes.is_empty() && (flags.is_some() || !may_be_added()) => {
            Err(Diagnostic::usage(
                format!("the pipeline has no pass {name}"),
                format!("its passes are: {}", pipeline.names().join(", ")),
            ))
        }
        _ => Ok(None),
    }
}

/// A back end that only finishes IR which has been through its pipeline. No profile is applied again.
pub(crate) fn for_optimised_ir(back_end: &Job, level: &str) -> Job {
    let mut job = back_end.without(|flag| {
        let is_level = flag.strip_prefix("-O").is_some_and(|rest| rest.len() <= 4);
        (is_level || flag.starts_with("-fprofile-") || flag.starts_with("-vectorize-")).into()
    });
    job.arguments.insert(1, level.into());
    job
}

/// The optimiser alone, reading `input`. `back_end` reads IR from standard input.
pub(crate) fn optimiser(back_end: &Job, input: &Path, llvm_flags: &[String]) -> Job {
    let mut job =
        back_end.without(|flag| if flag == "-o" { 2 } else { CODE_ACTIONS.contains(&flag).into() });
    job.arguments.pop();
    job.arguments.extend(llvm_flags.iter().flat_map(|flag| ["-mllvm", flag]).map(OsString::from));
    job.arguments.extend(["-w".into(), "-emit-llvm".into(), input.into(), "-o".into()]);
    job
}

pub(crate) fn pipeline_of(back_end: &Job, input: &Path) -> Result<String, Error> {
    let job = optimiser(back_end, input, &["-print-pipeline-passes".into()]);
    let said = process::output(clang::command(&job.program).args(&job.arguments).arg("-"))?;
    Ok(String::from_utf8_lossy(&said.stdout).lines().next().unwrap_or_default().into())
}

impl Compilation<'_> {
    /// Starting clang takes as long as a small file does, so files with the same flags ask only once in a run.
    fn shared_pipeline(&self) -> Result<String, Error> {
        let (back_end, input) = (&self.back_end(), Path::new("/dev/null"));
        let Some(log) = &self.task.log else { return pipeline_of(back_end, input) };
        let flags =
            back_end.without(|flag| if matches!(flag, "-o" | "-main-file-name") { 2 } else { 0 });
        let key = xxhash_rust::xxh3::xxh3_64(flags.display().as_bytes());
        let kept = Path::new(log).with_file_name(format!("pipeline-{key:016x}"));
        fs::read_to_string(&kept).or_else(|_| {
            let text = pipeline_of(back_end, input)?;
            _ = crate::cache::write(&kept, text.as_bytes(), 0o644);
            Ok(text)
        })
    }

    /// What makes an object of the counted IR of that pass. Late IR needs a code generator alone,
    /// and optimising it again would take as long as the plain compilation.
    pub(crate) fn back_end_from(&self, name: &str) -> Result<Job, Error> {
        let text = self.shared_pipeline()?;
        let pipeline = Pipeline::parse(&text);
        let place = |name| pipeline.find(name).map(|(place, _)| place);
        // By then what must be inlined has been, and coroutines are split.
        let is_late = place("elim-avail-extern").is_some_and(|last| Some(last) < place(name));
        let adds_code = ["-fsanitize", "-fpass-plugin", "-fenable-matrix", "-fmemory-profile"]
            .iter()
            .any(|flag| self.job.joined(flag).is_some());
        let mut job = for_optimised_ir(&self.back_end(), "-O1");
        job.arguments.splice(1..1, (is_late && !adds_code).then(|| "-disable-llvm-passes".into()));
        Ok(job)
    }

    /// From the front end's IR in `file`. The inner error says why it cannot be had.
    pub(crate) fn before(
        &self,
        name: &str,
        file: &Path,
    ) -> Result<Result<(Vec<u8>, Stage), String>, Error> {
        if self.job.joined("-flto").is_some() {
            return Ok(Err(UNDER_LTO.into()));
        }
        let (back_end, version) =
            (self.back_end(), self.listing.major_version().unwrap_or(u32::MAX));
        let (opt, text) = (Opt::for_job(self.job, version)?, self.shared_pipeline()?);
        let pipeline = Pipeline::parse(&text);
        let Some((place, _)) = pipeline.find(name) else {
            return Ok(Err(format!("its pipeline has no {name}")));
        };
        let cut = pipeline.cut_before(place);
        if let Some(name) = cut.dump_after {
            let dump = Dump::new(Pass { name, class: "" }, version, self.scratch);
            let job = optimiser(&back_end, file, &dump.llvm_flags());
            match dump.take(clang::command(&job.program).args(&job.arguments).arg("/dev/null"))? {
                Ok(ir) => fs::write(file, ir).map_err(Error::io(file))?,
                Err(why) => return Ok(Err(format!("clang did not get as far as {name}: {why}"))),
            }
        }
        let staged = self.scratch.join("staged.ll");
        let printed = match opt.run(&format!("{},{PRINTERS}", cut.rest), file, Some(&staged)) {
            Err(error @ Error::Tool { .. }) => return Ok(Err(error.to_string())),
            printed => printed?,
        };
        let beliefs = analyses(&printed).into_iter().map(
            |(symbol, Analyses { frequencies, probabilities, constant_trips, .. })| {
                (symbol, Beliefs { frequencies, probabilities, constant_trips })
            },
        );
        let stage = Stage { pass: name.into(), is_exact: cut.is_exact, beliefs: beliefs.collect() };
        Ok(Ok((fs::read(&staged).map_err(Error::io(&staged))?, stage)))
    }
}
