//! Recordings and IR, read into programs with their counts.

mod grouping;
mod imported;
mod modules;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use llheat_count::recording::{self, Builds, Distinct, Recording};
use llheat_ir::Detail;
use llheat_model::time::LoopSamples;
use llheat_model::{Diagnostic, Diagnostics, Program};
use rayon::prelude::*;

use crate::{File, Input, Inputs, Kind, Subject};
use grouping::Grouping;
use modules::Search;

/// How files make programs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether the counts from before a program was rebuilt are programs of their own.
    pub all_builds: bool,
    /// Whether each subfolder of a folder of IR is a program.
    pub is_suite: bool,
}

impl Input {
    /// How the run went, if it is one side of a comparison.
    pub fn side(&self, diagnostics: &mut Diagnostics) -> Option<llheat_model::SideRecord> {
        diagnostics.ok(recording::read_side(&self.path)?)
    }

    /// `None` unless it is the folder of an audit, or that one's file.
    pub fn audit(&self) -> Option<Result<llheat_model::audit::Audit, Diagnostic>> {
        let file = self.files.iter().find(|file| file.path.ends_with(llheat_model::audit::FILE))?;
        let damaged =
            |error| Diagnostic::error(error, "run `llheat audit` again").about(file.name());
        Some(file.read().and_then(|bytes| serde_json::from_slice(&bytes).map_err(damaged)))
    }
}

impl Inputs {
    /// Fails if not one program could be read.
    pub fn programs(
        &self,
        options: Options,
        detail: Detail,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Program>, Diagnostic> {
        let inputs: Vec<&Input> = self.without_remarks().collect();
        if let Some(input) = inputs.iter().find(|input| recording::sides_in(&input.path).is_some())
        {
            let help = format!(
                "name one side, such as {}, or give it to `llheat diff`",
                input.path.join("new").display()
            );
            return Err(Diagnostic::error(
                format!("{} holds both sides of a comparison", input.name()),
                help,
            ));
        }
        let read: Vec<_> = inputs.par_iter().map(|input| read_modules(input, detail)).collect();
        let (mut sum, mut grouping) = (Recording::default(), Grouping::new(options.is_suite));
        let left_out = self.distinct_runs(diagnostics).left_out;
        for (input, files) in inputs.into_iter().zip(read) {
            let has_recording = add_recording(input, &left_out, &mut sum, diagnostics);
            if !has_recording && files.iter().all(|(_, modules)| modules.is_empty()) {
                diagnostics.extend(input.lacks(Subject::Ir, "no recording and no LLVM IR"));
            }
            for (file, modules) in files {
                let sound = modules.into_iter().filter_map(|module| diagnostics.ok(module));
                sound.for_each(|module| grouping.add(&input.path, file, module));
            }
        }
        let recorded = sum.programs(if options.all_builds { Builds::All } else { Builds::Newest });
        let mut programs = recorded.programs;
        programs.iter_mut().for_each(|program| llheat_weights::refine_recorded(&mut program.units));
        diagnostics.extend(recorded.warnings);
        imported::add(sum.imported(), detail, &mut programs, diagnostics);
        let taken: HashSet<&str> = programs.iter().map(|program| program.name.as_str()).collect();
        let from_weights = llheat_weights::programs(grouping.finish(&taken));
        diagnostics.extend(from_weights.warnings);
        programs.extend(from_weights.programs);
        if programs.iter().any(Program::is_machine) {
            for program in programs.extract_if(.., |program| !program.is_machine()) {
                let warning = "its counts are of the source, and are left out of a table of machine counts; name its input alone";
                diagnostics.push(Diagnostic::warning(warning).about(&program.name));
            }
        }
        if let Some(stage) =
            programs.iter().find_map(Program::stage).map(|stage| stage.pass.clone())
        {
            for program in programs
                .extract_if(.., |program| program.stage().is_none_or(|own| own.pass != stage))
            {
                let warning = format!(
                    "it was not counted before {stage}, and is left out; name its input alone"
                );
                diagnostics.push(Diagnostic::warning(warning).about(&program.name));
            }
        }
        if programs.is_empty() {
            let nothing = "the inputs hold no recording and no LLVM IR";
            return Err(diagnostics.cause_or(Diagnostic::error(nothing, Subject::Ir.how_to_make())));
        }
        Ok(programs)
    }

    /// The sum of the recordings, as it is stored. Fails if there is none.
    pub fn recording(&self, diagnostics: &mut Diagnostics) -> Result<Recording, Diagnostic> {
        let Distinct { left_out, parts, .. } = self.distinct_runs(diagnostics);
        let mut sum = Recording::default();
        sum.parts = parts;
        for input in &self.list {
            if !add_recording(input, &left_out, &mut sum, diagnostics) {
                diagnostics.extend(input.lacks(Subject::Recording, "no recording"));
            }
        }
        let nothing =
            Diagnostic::error("the inputs hold no recording", Subject::Recording.how_to_make());
        if sum.is_empty() { Err(diagnostics.cause_or(nothing)) } else { Ok(sum) }
    }

    /// Those that the recordings keep. They are left out unless they cover all the counts.
    pub fn loop_samples(&self, diagnostics: &mut Diagnostics) -> Vec<LoopSamples> {
        let files = self.without_remarks().flat_map(recording_files);
        let folders: BTreeSet<&Path> =
            files.filter_map(|file| file.identity.ancestors().nth(2)).collect();
        let read = folders.iter().filter_map(|&folder| {
            Some((diagnostics.ok(recording::read_samples(folder)?)?, folder))
        });
        let read: Vec<(LoopSamples, &Path)> = read.collect();
        let is_whole = read.len() == folders.len()
            && read.iter().all(|(samples, folder)| samples.last_run == recording::last_run(folder));
        let runs: HashSet<_> = read.iter().map(|(samples, _)| samples.last_run).collect();
        if !read.is_empty() && (!is_whole || runs.len() < read.len()) {
            diagnostics.warn("the loops have no time, since the samples are not of just the runs that were counted; run again with --time");
            return Vec::new();
        }
        read.into_iter().map(|(samples, _)| samples).collect()
    }

    fn distinct_runs(&self, diagnostics: &mut Diagnostics) -> Distinct {
        let files = self.without_remarks().flat_map(recording_files);
        let named: Vec<PathBuf> =
            self.list.iter().filter_map(|input| input.path.canonicalize().ok()).collect();
        let mut distinct = Distinct::of(files.map(|file| &*file.path), &named);
        diagnostics.extend(distinct.diagnostics.drain(..));
        distinct
    }
}

fn recording_files(input: &Input) -> impl Iterator<Item = &File> {
    input.new_files().filter(|file| file.kind == Kind::Recording)
}

fn read_modules(input: &Input, detail: Detail) -> Vec<(&File, modules::Modules)> {
    let search = match (input.named_file(), input.holds(Subject::Recording)) {
        (Some(_), _) => Search::Named,
        (None, false) => Search::Folder,
        (None, true) => Search::BesideRecording,
    };
    let files: Vec<&File> = input.new_files().collect();
    files.into_par_iter().map(|file| (file, modules::read(file, search, detail))).collect()
}

/// Returns whether there was anything to add or to report.
fn add_recording(
    input: &Input,
    left_out: &HashSet<PathBuf>,
    sum: &mut Recording,
    diagnostics: &mut Diagnostics,
) -> bool {
    let files = recording_files(input);
    let (repeated, files): (Vec<_>, Vec<_>) =
        files.map(|file| file.path.clone()).partition(|file| left_out.contains(file));
    let (read, errors) = Recording::read(&files);
    let has_any = !read.is_empty() || !errors.is_empty() || !repeated.is_empty();
    diagnostics.extend(errors.into_iter().map(Diagnostic::from));
    sum.absorb(read);
    has_any
}
