//! Opens a perf.data for any command, and words what is amiss.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use llheat_perf::data::{self, Depth, Event, Recording};
use llheat_perf::{Binaries, WarmUp};
use llheat_report::text;

pub use super::choice::Choice;
use super::choice::keep_chosen;
use super::load::is_perf_input;
use crate::failure::Failure;
use crate::inputs::{STDIN, Spool, head};

/// The linker gathers the counted modules of a program here.
const COUNTERS_SECTION: &str = "llheat_modules";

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
        let mut parts = Vec::new();
        let file = match () {
            () if Spool::is_needed(path) => Spool::new(path).and_then(|it| File::open(&it.path)),
            () if path.join("data").is_file() => {
                let part = |at: u32| File::open(path.join(format!("data.{at}"))).ok();
                parts.extend((0..).map_while(part));
                File::open(path.join("data"))
            }
            () if path.is_dir() => File::open(only_profile_in(path)?),
            () => File::open(path),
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
        let mut warnings: Vec<_> = warnings.map(|warning| format!("{name}: {warning}")).collect();
        warnings.extend(counted_binaries(&recording, &mut binaries));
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
    files.retain(|path| head(path, TELLING_BYTES).is_ok_and(|start| is_perf_input(&start)));
    match &files[..] {
        [file] => Ok(file.clone()),
        [] => Err(Failure::new(format!("{} holds no profile", folder.display()), RECORD_HELP)),
        [first, ..] => Err(Failure::new(
            format!("{} holds {} profiles", folder.display(), files.len()),
            format!("name one, such as {}", first.display()),
        )),
    }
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

/// A warning for each binary that has samples and is left over from `llheat run` or `llheat cc`.
fn counted_binaries(recording: &Recording, binaries: &mut Binaries) -> Vec<String> {
    let mut has_samples = vec![false; recording.files.values().len()];
    recording.samples.iter().for_each(|it| has_samples[recording.leaf(it).file.index()] = true);
    let sampled = recording.files.iter().filter(|(id, _)| has_samples[id.index()]);
    let warnings = sampled.filter_map(|(id, file)| {
        let binary = binaries.open(id, file)?.as_ref().ok()?;
        let what =
            "was built with llheat's counters, which are in these times; rebuild it without them";
        binary.has_section(COUNTERS_SECTION).then(|| format!("{} {what}", file.path.display()))
    });
    warnings.collect()
}
