//! The counting compiler: takes clang's command line, and does what clang would, with counters.
//! Its task may also ask for side files, or for no counters.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use crate::build_log::{self, Note};
use crate::collect::Request;
use crate::compile::Compilation;
use crate::jobs::{Job, Listing};
use crate::leftovers::remove_output;
use crate::listings::Kept;
use crate::task::Stage;
use crate::{
    Clang, Counters, Error, Language, Task, cache, clang, driver_files, link, lto, process, runtime,
};

const NO_START_FILES: &str = "counters need the C library's start-up code";

pub struct Compiler {
    pub clang: Clang,
    pub language: Language,
    pub task: Task,
}

/// One command line, and what is known about it.
struct Call<'a> {
    arguments: &'a [OsString],
    listing: &'a Listing,
    scratch: &'a Path,
    request: Option<&'a Request>,
}

impl Call<'_> {
    fn request_for(&self, job: &Job) -> Option<&Request> {
        self.request.filter(|request| request.covers(job))
    }
}

/// As a shell would give it.
pub(crate) fn code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

fn say(line: impl AsRef<[u8]>) {
    _ = io::stderr().write_all(line.as_ref());
}

pub(crate) fn warn(message: &str) {
    say(format!("llheat: warning: {message}\n"));
}

impl Compiler {
    /// Returns clang's exit status.
    pub fn run(&self, arguments: &[OsString]) -> Result<u8, Error> {
        if self.language == Language::Fortran && self.clang.flang().is_none() {
            return Err(Error::NoFlang);
        }
        let mut arguments = arguments.to_vec();
        // They come last, so that they win. A build's other commands have no use for some of them.
        let end = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
        let quiet = (!self.task.flags.is_empty()).then_some("-Qunused-arguments");
        arguments.splice(
            end..end,
            quiet.into_iter().chain(self.task.flags.iter().map(String::as_str)).map(OsString::from),
        );
        let arguments = &arguments[..];
        let is_idle = !self.counts() && self.task.side_files.is_none();
        let has = |flags: &[&str]| arguments.iter().any(|arg| flags.iter().any(|flag| arg == flag));
        if is_idle && has(&["-c", "-E", "-S"]) || has(&["-###", "-cc1", "-cc1as", "-fc1"]) {
            return self.pass_on(&[], arguments);
        }
        let scratch = cache::scratch()?;
        let listing = self.list(arguments, scratch.path())?;
        if listing.diagnostics(&["error: "]).next().is_some() {
            let outputs = arguments.windows(2).filter(|pair| pair[0] == "-o");
            outputs.for_each(|pair| self.note(Note::Failed, &pair[1]));
            if listing.triple.is_empty() && !self.is_clang() {
                return Err(Error::NotClang(self.clang.path.clone()));
            }
            return self.pass_on(&[], arguments);
        }
        let request = self.task.side_files.as_ref();
        let call = Call { arguments, listing: &listing, scratch: scratch.path(), request };
        if self.counts() { self.count(&call) } else { self.compile_plain(&call) }
    }

    fn counts(&self) -> bool {
        self.task.counters.is_some()
    }

    fn counts_machine_code(&self) -> bool {
        self.task.counters == Some(Counters::Machine)
    }

    fn log(&self) -> Option<&Path> {
        self.task.log.as_deref().map(Path::new)
    }

    fn compile_plain(&self, call: &Call) -> Result<u8, Error> {
        let &Call { arguments, listing, .. } = call;
        // An earlier run may have left objects with counters, which cannot be linked without it.
        let mut links =
            listing.jobs.iter().filter(|job| job.is_link() && runtime::is_needed(listing, job));
        let runtime = links.find_map(|link| Some((link, link::counted_input(link)?))).map(|(link, file)| {
            warn(&format!(
                "{} has counters from `llheat run`, so what is linked from it counts too; clean the build",
                file.display()
            ));
            runtime::object(&self.clang, listing, link, None)
        });
        let runtime = runtime.transpose()?;
        if runtime.is_some() || listing.jobs.iter().any(|job| call.request_for(job).is_some()) {
            self.run_jobs(call, &Vec::from_iter(runtime.map(Into::into)), &[])
        } else {
            self.pass_on(&[], arguments)
        }
    }

    fn count(&self, call: &Call) -> Result<u8, Error> {
        let &Call { arguments, listing, .. } = call;
        let link = listing.jobs.iter().find(|job| job.is_link());
        let compiles = listing.jobs.iter().any(Job::makes_code);
        if let Some(why) =
            compiles.then(|| obstacle(listing, link, self.counts_machine_code())).flatten()
        {
            for job in listing.jobs.iter().filter(|job| job.makes_code()) {
                self.uncounted(job, &why);
            }
            return self.pass_on(&[], arguments);
        }
        let (mut objects, mut flags) = (Vec::new(), Vec::new());
        if let Some(link) = link.filter(|link| runtime::is_needed(listing, link)) {
            let run_folder = self.task.links.as_deref().map(Path::new);
            objects.push(runtime::object(&self.clang, listing, link, run_folder)?.into());
            objects.extend(
                link::describe_inputs(
                    &self.clang,
                    listing,
                    link,
                    call.scratch,
                    self.log(),
                    self.counts_machine_code(),
                )?
                .map(OsString::from),
            );
            if link::lacks_start_files(link) {
                if link::counted_input(link).is_none() {
                    return self.pass_on(&[], arguments);
                }
                warn(&format!(
                    "{} is not counted: {NO_START_FILES}",
                    link.output().unwrap_or_default().display()
                ));
                flags = link::entry_arguments(link);
            }
        }
        // The runtime hears by these when a thread ends, and refers to them only weakly.
        if self.counts_machine_code()
            && link.is_some_and(|link| link.has("-static") && !link::lacks_start_files(link))
        {
            flags.extend(
                ["--undefined=pthread_key_create", "--undefined=pthread_setspecific"]
                    .map(OsString::from),
            );
        }
        let runs_link =
            link.is_some_and(|link| self.counts_machine_code() || call.request_for(link).is_some());
        if !compiles && flags.is_empty() && !runs_link {
            let added = objects.iter().flat_map(|path| [OsStr::new("-Xlinker"), path]);
            return self.pass_on(&added.collect::<Vec<_>>(), arguments);
        }
        self.run_jobs(call, &objects, &flags)
    }

    fn pass_on(&self, added: &[&OsStr], arguments: &[OsString]) -> Result<u8, Error> {
        process::status(self.clang.command(self.language).args(added).args(arguments)).map(code)
    }

    fn is_clang(&self) -> bool {
        let version = process::output(self.clang.command(self.language).arg("--version"));
        version.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains("lang"))
    }

    fn list(&self, arguments: &[OsString], scratch: &Path) -> Result<Listing, Error> {
        let mut command = self.clang.command(self.language);
        // Clang cannot see our terminal. A flag of the user's comes later, and wins.
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_none_or(|name| name == "dumb");
        if io::stderr().is_terminal() && !is_dumb && !is_set("NO_COLOR") {
            command.arg("-fcolor-diagnostics");
        }
        let kept = self.log().and_then(|log| Kept::new(log.parent()?, &command, arguments));
        if let Some(listing) = kept.as_ref().and_then(Kept::get) {
            return Ok(listing);
        }
        command.arg("-###").args(arguments).env("TMPDIR", scratch).stdin(Stdio::null());
        let listing = Listing::parse(&process::output(&mut command)?.stderr);
        // GCC answers `-###` too, and would compile everything without counters.
        if !listing.triple.is_empty() && listing.version.is_empty() && !self.is_clang() {
            return Err(Error::NotClang(self.clang.path.clone()));
        }
        kept.and_then(|kept| kept.put(&listing));
        Ok(listing)
    }

    /// Like clang, goes on after a failure with the jobs that do not need the failed one's output.
    fn run_jobs(&self, call: &Call, objects: &[OsString], flags: &[OsString]) -> Result<u8, Error> {
        let &Call { arguments, listing, .. } = call;
        driver_files::write(self.clang.command(self.language), arguments, listing)?;
        let is_verbose = arguments.iter().any(|it| it == "-v" || it == "--verbose");
        let shown: &[&str] = if is_verbose { &[""] } else { &["warning: ", "note: ", "remark: "] };
        listing.diagnostics(shown).for_each(say);
        let mut first_failure = 0;
        let mut missing: Vec<&OsStr> = Vec::new();
        for job in &listing.jobs {
            if job.arguments.iter().any(|argument| missing.contains(&argument.as_os_str())) {
                missing.extend(job.output());
                continue;
            }
            let job_to_run = with_runtime(job, listing, objects, flags);
            if is_verbose {
                say(job_to_run.display() + "\n");
            }
            let status =
                self.run_and_collect(&job_to_run, call).inspect_err(|_| remove_output(job))?;
            if !status.success() {
                remove_output(job);
                self.report_failure(job, status);
                let source = job.is_clang_proper().then(|| job.source());
                let outputs = listing
                    .jobs
                    .iter()
                    .filter(|other| other.is_link() || *other == job)
                    .filter_map(Job::output);
                let lasting = outputs.filter(|output| !Path::new(output).starts_with(call.scratch));
                source.into_iter().chain(lasting).for_each(|file| self.note(Note::Failed, file));
                missing.extend(job.output());
                first_failure = if first_failure == 0 { code(status) } else { first_failure };
            }
        }
        Ok(first_failure)
    }

    fn run_and_collect(&self, job: &Job, call: &Call) -> Result<ExitStatus, Error> {
        let run = |job: &Job| self.run_job(job, call.listing, call.scratch);
        let Some(request) = call.request_for(job) else { return run(job) };
        let (status, has_file) = request.fulfil(job, call.listing, call.scratch, run)?;
        if has_file {
            self.note(Note::SideFile, job.source());
        }
        Ok(status)
    }

    fn run_job(&self, job: &Job, listing: &Listing, scratch: &Path) -> Result<ExitStatus, Error> {
        if let Some((root, output)) = self.task.copy_root.as_ref().zip(job.output()) {
            crate::tree_copy::check_output(root.as_ref(), output.as_ref())?;
        }
        let run = |job: &Job| process::status(clang::command(&job.program).args(&job.arguments));
        if job.is_link()
            && self.counts_machine_code()
            && llheat_count::runtime::supports(&listing.triple)
        {
            match (lto::Link { job, listing, clang: &self.clang.path, scratch, task: &self.task })
                .prepare()?
            {
                lto::Outcome::NoBitcode => {}
                lto::Outcome::Uncounted(why) => warn(&format!(
                    "the bitcode in {} is not counted: {why}",
                    job.output().unwrap_or_default().display()
                )),
                lto::Outcome::Counted { job, warnings } => {
                    warnings.iter().for_each(|warning| warn(warning));
                    return run(&job);
                }
            }
        }
        if !job.makes_code() || !self.counts() {
            return run(job);
        }
        let mut job = job.clone();
        if self.task.keeps_line_tables && job.joined("-debug-info-kind=").is_none() {
            job.arguments.splice(
                1..1,
                ["-debug-info-kind=line-tables-only", "-dwarf-version=5"].map(OsString::from),
            );
        }
        let (job, compilation) =
            (&job, Compilation { job: &job, listing, scratch, task: &self.task });
        let compiled = match &self.task.stage {
            _ if job.is_flang() => compilation.run_for_fortran(),
            Some(Stage::Audit(folder)) => compilation.run_for_audit(folder.as_ref()),
            _ if self.counts_machine_code() => compilation.run_for_machine(),
            _ => compilation.run(),
        }?;
        compiled.warnings.iter().for_each(|warning| warn(warning));
        match compiled.uncounted_because {
            _ if !compiled.status.success() => {}
            Some(why) => self.uncounted(job, &why),
            None => self.note(Note::Counted, job.source()),
        }
        Ok(compiled.status)
    }

    /// What clang's driver says when a job fails.
    fn report_failure(&self, job: &Job, status: ExitStatus) {
        // Ctrl-C may reach the job a moment before it reaches us.
        if status.signal() == Some(signal_hook::consts::SIGINT) {
            return;
        }
        let tool = match job.arguments.first().and_then(|first| first.to_str()) {
            Some("-cc1" | "-cc1as" | "-fc1") if status.code() == Some(1) => return,
            Some("-cc1" | "-cc1as") => "clang frontend",
            Some("-fc1") => "flang frontend",
            _ if job.is_link() => "linker",
            _ => "assembler",
        };
        let how =
            status.code().map_or("due to signal".into(), |code| format!("with exit code {code}"));
        let name = self.name_in_diagnostics();
        say(format!("{name}: error: {tool} command failed {how} (use -v to see invocation)\n"));
    }

    /// Each version of clang has its own rule for this, so we have it complain and look.
    fn name_in_diagnostics(&self) -> String {
        let complaint =
            process::output(&mut self.clang.command(self.language)).map(|output| output.stderr);
        let complaint =
            String::from_utf8_lossy(complaint.as_deref().unwrap_or_default()).into_owned();
        complaint.split_once(": error").map_or("clang", |(name, _)| name).into()
    }

    fn uncounted(&self, job: &Job, why: &str) {
        warn(&format!("{} is compiled without counters: {why}", job.source().display()));
        self.note(Note::Uncounted, job.source());
    }

    fn note(&self, note: Note, file: &OsStr) {
        if let Some(log) = self.log() {
            build_log::note(log, note, file);
        }
    }
}

/// In a link, it goes before the objects of the command's own sources, or else before the libraries.
fn with_runtime(job: &Job, listing: &Listing, objects: &[OsString], flags: &[OsString]) -> Job {
    let mut job = job.clone();
    if job.is_link() {
        let is_compiled = |it: &OsString| {
            listing.jobs.iter().any(|from| !from.is_link() && from.output() == Some(it))
        };
        let is_library = |it: &OsString| it.as_encoded_bytes().starts_with(b"-l");
        let place = job.arguments.iter().position(is_compiled);
        let place = place.or_else(|| job.arguments.iter().position(is_library));
        let place = place.unwrap_or(job.arguments.len());
        job.arguments.splice(place..place, objects.iter().cloned());
        job.arguments.extend_from_slice(flags);
    }
    job
}

/// Why what is being compiled cannot have counters.
fn obstacle(listing: &Listing, link: Option<&Job>, is_machine: bool) -> Option<String> {
    let triples = listing.jobs.iter().flat_map(|job| job.values("-triple"));
    let mut triples = triples.map(OsStr::to_string_lossy);
    if let Some(triple) = triples.find(|triple| !llheat_count::runtime::supports(triple)) {
        return Some(format!(
            "llheat counts on x86-64 and AArch64 Linux, and the target is {triple}"
        ));
    }
    if listing.major_version().is_some_and(|major| major < 13) {
        return Some("llheat needs clang 13 or later".into());
    }
    if !is_machine && listing.jobs.iter().any(|job| job.has("-femulated-tls")) {
        return Some("source counters cannot go with -femulated-tls".into());
    }
    let mut sanitizers = listing.jobs.iter().filter_map(|job| job.joined("-fsanitize="));
    if sanitizers.any(|list| list.to_string_lossy().contains("dataflow")) {
        return Some("DataFlowSanitizer would rename the calls of llheat's runtime".into());
    }
    link.filter(|link| link::lacks_start_files(link) && runtime::is_needed(listing, link))
        .map(|_| NO_START_FILES.into())
}
