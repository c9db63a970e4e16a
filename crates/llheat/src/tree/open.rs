//! Opens a perf.data for any command, keeps the samples that were asked for, and words what is amiss.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use llheat_binary::Search;
use llheat_perf::data::{self, Depth, Event, Recording};
use llheat_perf::{Binaries, WarmUp};
use llheat_report::text;
use wildmatch::WildMatch;

use crate::failure::Failure;
use crate::inputs::STDIN;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Samples")]
pub struct Choice {
    /// Which event, if the profile has several [default: the first that has samples]
    #[arg(long, short, value_name = "NAME")]
    pub event: Option<String>,
    /// Only processes or threads of this name; * and ? make a pattern
    #[arg(long, alias = "program", alias = "process", value_name = "NAME", value_delimiter = ',')]
    pub comm: Vec<String>,
    /// Only this process
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub pid: Vec<u32>,
    /// Only this thread
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub tid: Vec<u32>,
    /// Look for binaries and debug files below this folder, as if it were the root
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    pub symfs: Option<PathBuf>,
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() { Ok(path) } else { Err("that is no folder") }
}

impl Choice {
    pub fn search(&self) -> Search {
        Search { symfs: self.symfs.clone(), ..Search::default() }
    }

    pub(super) fn filters_threads(&self) -> bool {
        !(self.comm.is_empty() && self.pid.is_empty() && self.tid.is_empty())
    }

    pub(super) fn takes(&self, thread: &data::Thread) -> bool {
        let is_named = |pattern: &String| {
            // The kernel keeps 15 bytes of a name.
            let is_cut = |name: &str| name.len() == 15 && pattern.starts_with(name);
            let names = [&thread.name, &thread.process];
            names.iter().any(|name| is_cut(name) || WildMatch::new(pattern).matches(name))
        };
        (self.comm.is_empty() || self.comm.iter().any(is_named))
            && (self.pid.is_empty() || self.pid.contains(&thread.pid))
            && (self.tid.is_empty() || self.tid.contains(&thread.tid))
    }

    /// `events` are the names of those with samples. Returns a place among them, and a warning.
    pub(super) fn pick(&self, events: &[&str]) -> Result<(usize, Option<String>), String> {
        let all = events.join(", ");
        let Some(wanted) = &self.event else {
            let first = events.first().ok_or("it holds no samples")?;
            let warning = format!("it has several events ({all}); this is {first} (see --event)");
            return Ok((0, (events.len() > 1).then_some(warning)));
        };
        // `cycles` also finds `cycles:u` and `cpu_core/cycles/P`.
        let has_part = |name: &&str| name.split([':', '/']).any(|part| part == wanted);
        let whole = events.iter().position(|name| name == wanted);
        let at = whole.or_else(|| events.iter().position(has_part));
        at.map(|at| (at, None)).ok_or(format!("it has no samples of {wanted}, only of: {all}"))
    }
}

/// A perf.data, of whose samples only the chosen are left. There is at least one.
pub struct Opened {
    pub recording: Recording,
    pub event: Event,
    /// Opens the recording's files, with those that the unwinder needed open already.
    pub binaries: Binaries,
    /// Of all that were taken, the share that perf lost.
    pub lost: f64,
    pub warnings: Vec<String>,
}

/// A file that can be read more than once, even if it came through a pipe.
pub(super) struct Input {
    pub name: String,
    pub file: File,
    /// What `perf record --threads` writes beside its main file.
    parts: Vec<File>,
}

pub(super) const RECORD_HELP: &str = "make a profile with `llheat record -- COMMAND`";

impl Input {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let is_stdin = path == Path::new(STDIN);
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let spool = |mut from: Box<dyn Read>| {
            let mut file = tempfile::tempfile()?;
            io::copy(&mut from, &mut file)?;
            file.rewind().map(|()| file)
        };
        let mut parts = Vec::new();
        let file = match () {
            () if is_stdin => spool(Box::new(io::stdin().lock())),
            () if path.join("data").is_file() => {
                let part = |at: u32| File::open(path.join(format!("data.{at}"))).ok();
                parts.extend((0..).map_while(part));
                File::open(path.join("data"))
            }
            () if path.is_dir() => File::open(only_profile_in(path)?),
            () if path.is_file() => File::open(path),
            () => File::open(path).and_then(|file| spool(Box::new(file))),
        };
        let file = file.map_err(|error| Failure::new(format!("{name}: {error}"), RECORD_HELP))?;
        Ok(Self { name, file, parts })
    }

    pub fn is_perf_data(&mut self) -> bool {
        let mut start = [0; 8];
        let is_read = self.file.read_exact(&mut start).is_ok();
        self.file.rewind().is_ok() && is_read && data::is_perf_data(&start)
    }

    pub fn read(self, choice: &Choice, depth: Depth, warm_up: WarmUp) -> Result<Opened, Failure> {
        let Self { name, file, parts } = self;
        let recorded_at = file.metadata().and_then(|it| it.modified()).ok();
        let mut binaries = Binaries::new(choice.search(), recorded_at);
        binaries.warm_up = warm_up;
        let mut recording = data::read(file, parts, depth, &mut binaries)
            .map_err(|error| Failure::new(format!("{name}: {error}"), error.help()))?;
        let taken: u64 = recording.samples.iter().map(|samples| samples.count).sum();
        let lost = recording.lost as f64 / (recording.lost as f64 + taken as f64);
        let (event, several) = keep_chosen(&mut recording, choice)
            .map_err(|(what, help)| Failure::new(format!("{name}: {what}"), help))?;
        let warnings = several.into_iter().chain(warnings(&recording, &event, lost));
        let warnings = warnings.map(|warning| format!("{name}: {warning}")).collect();
        Ok(Opened { recording, event, binaries, lost, warnings })
    }
}

/// `path` is a file, a folder or `-`. The warnings have not been printed.
pub fn perf_data(path: &Path, choice: &Choice, depth: Depth) -> Result<Opened, Failure> {
    let mut input = Input::open(path)?;
    if !input.is_perf_data() {
        let message = format!("{} is no perf.data, and only that holds addresses", input.name);
        return Err(Failure::new(message, RECORD_HELP));
    }
    input.read(choice, depth, WarmUp::Nothing)
}

/// A recording may be impossible to make again.
pub fn check_output(input: &Path, output: &Path) -> Result<(), Failure> {
    let is_input = || output.canonicalize().ok() == input.canonicalize().ok();
    let is_recording = || Input::open(output).is_ok_and(|mut it| it.is_perf_data());
    if output != Path::new(STDIN) && output.is_file() && (is_input() || is_recording()) {
        let message = format!("-o would replace the profile {}", output.display());
        return Err(Failure::usage(message, "give the output another name"));
    }
    Ok(())
}

/// The `perf.data` of a folder, else the one profile that is below it.
fn only_profile_in(folder: &Path) -> Result<PathBuf, Failure> {
    const TELLING_BYTES: u64 = 64 << 10;
    if folder.join("perf.data").is_file() {
        return Ok(folder.join("perf.data"));
    }
    let mut files = crate::inputs::Reader::new().files_below(folder);
    files.retain(|path| {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|it| it.take(TELLING_BYTES).read_to_end(&mut start));
        read.is_ok() && super::load::is_perf_input(&start)
    });
    match &files[..] {
        [file] => Ok(file.clone()),
        [] => Err(Failure::new(format!("{} holds no profile", folder.display()), RECORD_HELP)),
        [first, ..] => Err(Failure::new(
            format!("{} holds {} profiles", folder.display(), files.len()),
            format!("name one, such as {}", first.display()),
        )),
    }
}

fn keep_chosen(
    recording: &mut Recording,
    choice: &Choice,
) -> Result<(Event, Option<String>), (String, String)> {
    let Recording { events, threads, samples, damage, .. } = recording;
    if samples.is_empty() {
        let why = damage.first().map(|damage| format!(", as {damage}")).unwrap_or_default();
        let help = "record a command that runs for longer, or raise --frequency";
        return Err((format!("it holds no samples{why}"), help.into()));
    }
    let mut sampled: Vec<usize> = samples.iter().map(|samples| samples.event).collect();
    sampled.sort_unstable();
    sampled.dedup();
    let names: Vec<&str> = sampled.iter().map(|&event| events[event].name.as_str()).collect();
    let (at, warning) = choice.pick(&names).map_err(|what| (what, "see --event".into()))?;
    let is_taken: Vec<bool> = threads.values().iter().map(|it| choice.takes(it)).collect();
    samples.retain(|samples| samples.event == sampled[at] && is_taken[samples.thread.index()]);
    if samples.is_empty() {
        return Err(no_thread_matches(threads.values()));
    }
    Ok((events[sampled[at]].clone(), warning))
}

pub(super) fn no_thread_matches(threads: &[data::Thread]) -> (String, String) {
    const LISTED: usize = 10;
    let some = threads.iter().take(LISTED).map(|it| format!("{} {}/{}", it.name, it.pid, it.tid));
    let more = if threads.len() > LISTED { " and more" } else { "" };
    let help = format!("it has (name pid/tid): {}{more}", some.collect::<Vec<_>>().join(", "));
    ("no sample matches --comm, --pid and --tid".into(), help)
}

fn warnings(recording: &Recording, event: &Event, lost: f64) -> Vec<String> {
    let damage = recording.damage.iter();
    let mut warnings: Vec<_> =
        damage.map(|it| format!("{it}; these are the samples it has")).collect();
    if recording.lost > 0 {
        warnings.push(format!(
            "perf lost {} of the samples ({}); record at a lower frequency",
            text::percent(lost),
            text::number(recording.lost),
        ));
    }
    if event.has_branch_records {
        warnings.push("its branch records (LBR, BRBE) are not read, only its samples".into());
    }
    if recording.has_trace {
        warnings.push("its processor trace is not read; `perf inject --itrace` converts it".into());
    }
    if recording.files.values().iter().all(|file| file.build_id.is_none()) {
        let what = "it has no build ids, so only its date can tell that a binary was rebuilt";
        warnings.push(what.into());
    }
    warnings
}
