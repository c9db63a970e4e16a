//! From the paths of two sides to their comparison.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::{fs, io};

use llheat_ir::Detail;
use llheat_load::perf::{self, SampleFilter};
use llheat_load::timings::{Names, Request};
use llheat_load::{Input, Inputs, Subject, programs};
use llheat_model::filter::Pattern;
use llheat_model::{Diagnostic, Diagnostics, Progress};
use llheat_perf::Split;
use llheat_report::Selection;
use llheat_timing::{Query, View};

use super::question::{By, Compared, Run, Sides, warn_of_miss};
use super::{counts, samples, timings};
use crate::counts::{Counts, samples_of_profile};

/// What `diff` was asked. Each kind of input has its usual rows and measure.
pub struct DiffOptions<'a> {
    pub by: Option<By>,
    pub measure: Option<&'a str>,
    pub selection: &'a Selection,
    pub passes: &'a [String],
    pub programs: programs::Options,
    pub samples: SampleFilter,
}

impl<'a> DiffOptions<'a> {
    pub fn new(selection: &'a Selection) -> Self {
        let (by, measure, passes, programs, samples) = Default::default();
        Self { by, measure, selection, passes, programs, samples }
    }

    /// The first of what `subjects` offer that is asked for.
    fn choose(&self, subjects: &[Subject]) -> Result<(Subject, By, &'static str), Diagnostic> {
        let offered = subjects.iter().flat_map(|&subject| {
            offers(subject).into_iter().map(move |(by, measure)| (subject, by, measure))
        });
        let is_asked = |&(_, by, measure): &_| {
            self.by.is_none_or(|asked| asked == by)
                && self.measure.is_none_or(|asked| asked == measure)
        };
        offered.clone().find(is_asked).ok_or_else(|| {
            let offered: Vec<String> =
                offered.map(|(_, by, measure)| format!("{} {measure}", by.names().0)).collect();
            let message = format!("an input that is {} cannot be compared", subjects[0].name());
            match offered.is_empty() {
                true => Diagnostic::error(message, subjects[0].use_of()),
                false => Diagnostic::usage(
                    message + " so",
                    format!("--by and --measure may be: {}", offered.join(", ")),
                ),
            }
        })
    }

    /// Refuses what no recordings could answer, before a build is spent on them.
    pub fn check_for_recordings(&self) -> Result<(), Diagnostic> {
        self.choose(&[Subject::Recording]).map(drop)
    }
}

/// For the two recordings of a comparison.
pub fn compare_sides(
    [old, new]: &[PathBuf; 2],
    options: &DiffOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Compared, Diagnostic> {
    let mut open = |path| open_side(std::slice::from_ref(path), false, diagnostics);
    let sides = [open(old)?, open(new)?];
    compare(&sides, options, diagnostics, &())
}

/// Each path is a run, or with `are_folders_of_runs` each entry of it.
pub fn open_side(
    paths: &[PathBuf],
    are_folders_of_runs: bool,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Run<Inputs>>, Diagnostic> {
    let mut runs = Vec::new();
    for path in paths {
        let entries = if are_folders_of_runs && path.is_dir() {
            entries(path)
        } else {
            Ok(vec![path.clone()])
        };
        for entry in entries
            .map_err(|error| Diagnostic::error(error, "check the path").about(path.display()))?
        {
            let input = Input::open(&entry, Subject::Recording, diagnostics)?;
            let (name, has_remarks) =
                (input.name(), input.holds(Subject::Recording) && input.holds(Subject::Remarks));
            let mut data = Inputs::new(vec![input]);
            data.add_remarks(Some(entry).filter(|_| has_remarks).as_slice(), diagnostics);
            runs.push(Run { name, data });
        }
    }
    Ok(runs)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| {
        !entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    entries.sort();
    if entries.is_empty() { Err(io::Error::other("it is empty")) } else { Ok(entries) }
}

/// The rows and measures that inputs of a subject have. The usual ones come first.
fn offers(subject: Subject) -> Vec<(By, &'static str)> {
    match subject {
        Subject::Recording | Subject::Ir => By::ALL
            .into_iter()
            .flat_map(|by| counts::measures(by).into_iter().map(move |measure| (by, measure)))
            .collect(),
        Subject::Timings => {
            let views = [By::File, By::Function, By::Header, By::Template].map(|by| (by, "wall"));
            [(By::Pass, "wall"), (By::Pass, "cpu")].into_iter().chain(views).collect()
        }
        Subject::Perf => {
            let both =
                [By::Function, By::Loop].into_iter().flat_map(|by| [(by, "self"), (by, "total")]);
            both.chain([(By::Pass, "self"), (By::Program, "self")]).collect()
        }
        Subject::Profiles | Subject::Remarks => Vec::new(),
    }
}

/// The values of `--measure`.
pub fn all_measures() -> Vec<&'static str> {
    let mut all = Vec::new();
    for (_, measure) in Subject::ALL.into_iter().flat_map(offers) {
        all.extend(Some(measure).filter(|measure| !all.contains(measure)));
    }
    all
}

/// Those that every run holds, the likeliest to be meant first. Recordings and IR go together.
fn common_subjects(sides: &Sides<Inputs>) -> Result<Vec<Subject>, Diagnostic> {
    let held = |run: &Run<Inputs>| {
        Vec::from_iter(Subject::ALL.into_iter().filter(|&subject| run.data.holds(subject)))
    };
    // What is of no known kind may be a log in which a report comes late.
    let is_like = |subject, held: &[Subject]| match subject {
        Subject::Recording | Subject::Ir => {
            held.contains(&Subject::Recording) || held.contains(&Subject::Ir)
        }
        _ => held.contains(&subject) || subject == Subject::Timings && held.is_empty(),
    };
    let kind = |held: &[Subject]| {
        held.first().map_or("of no kind that llheat knows", |subject| subject.name())
    };
    let (first, of_first) = (&sides[0][0], held(&sides[0][0]));
    let mut common = if of_first.is_empty() { vec![Subject::Timings] } else { of_first.clone() };
    for run in sides.iter().flatten().skip(1) {
        let held = held(run);
        common.retain(|&subject| is_like(subject, &held));
        if common.is_empty() {
            let message = format!(
                "{} is {}, but {} is {}",
                first.name,
                kind(&of_first),
                run.name,
                kind(&held)
            );
            return Err(Diagnostic::error(message, "compare two inputs of one kind"));
        }
    }
    Ok(common)
}

/// Each side has a run. An input that is partly unreadable leaves an error, and the rest is compared.
pub fn compare(
    sides: &Sides<Inputs>,
    options: &DiffOptions,
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<Compared, Diagnostic> {
    let (subject, by, measure) = options.choose(&common_subjects(sides)?)?;
    let selection = options.selection;
    let flags = Vec::from_iter(
        selection.flags().into_iter().chain(options.passes.first().map(|_| "--pass")),
    );
    // To ignore a filter would pass the whole off as the part that was asked for.
    let refuse =
        |refused: &[&str], inputs: &str| match flags.iter().find(|flag| refused.contains(flag)) {
            Some(flag) => {
                Err(Diagnostic::usage(format!("{flag} cannot narrow {inputs}"), "leave it out"))
            }
            None => Ok(()),
        };
    let compared = match subject {
        Subject::Timings => {
            refuse(&["--program", "--hide-system"], "timings")?;
            let timings = read_timings(sides, by, options, diagnostics, progress)?;
            timings::timings(&timings, by, measure, !flags.is_empty(), diagnostics)?
        }
        Subject::Perf if by == By::Loop => {
            refuse(&["--pass", "--hide-system"], "the loops of perf profiles")?;
            let read = |input: &perf::PerfInput| {
                Ok(Run {
                    name: input.name.clone(),
                    data: samples_of_profile(input, &options.samples, diagnostics)?,
                })
            };
            let runs = read_profiles(sides, read)?;
            samples::loops(runs, measure, selection, diagnostics)?
        }
        Subject::Perf => {
            refuse(&["--file", "--hide-system", "--pass"], "perf profiles")?;
            refuse(
                if by == By::Pass { &["--function"] } else { &[] },
                "the passes of perf profiles",
            )?;
            samples::samples(
                read_samples(sides, by, &options.samples, diagnostics)?,
                by,
                measure,
                &selection.function,
                diagnostics,
            )?
        }
        _ => {
            let detail = if by == By::Call { Detail::Calls } else { Detail::Blocks };
            refuse(&["--pass"], "counts")?;
            // Freeing them takes a fifth of the time, and the command ends soon.
            let programs = ManuallyDrop::new(read_each(sides, |inputs| {
                Counts::read(inputs, options.programs, detail, diagnostics)
            })?);
            counts::counts(
                &programs,
                options.by.or(Some(by).filter(|&by| by != By::Loop)),
                measure,
                selection,
                diagnostics,
            )?
        }
    };
    // A gate on a misspelt name would pass for ever.
    if !flags.is_empty() && compared.comparison.rows.is_empty() {
        let message = format!("the filters leave no {} on either side", compared.rows_are);
        return Err(Diagnostic::error(
            message,
            "give a name that a table of either side shows, or a part of one",
        ));
    }
    Ok(compared)
}

fn read_each<'a, T>(
    sides: &'a Sides<Inputs>,
    mut read: impl FnMut(&'a Inputs) -> Result<T, Diagnostic>,
) -> Result<Sides<T>, Diagnostic> {
    let mut read_side = |side: &'a [Run<Inputs>]| {
        side.iter()
            .map(|run| Ok(Run { name: run.name.clone(), data: read(&run.data)? }))
            .collect::<Result<_, Diagnostic>>()
    };
    Ok([read_side(&sides[0])?, read_side(&sides[1])?])
}

fn read_timings(
    sides: &Sides<Inputs>,
    by: By,
    DiffOptions { selection, passes, .. }: &DiffOptions,
    diagnostics: &mut Diagnostics,
    progress: &dyn Progress,
) -> Result<Sides<Option<llheat_load::timings::Timings>>, Diagnostic> {
    let patterns = |texts: &[String]| texts.iter().map(|text| Pattern::with_tails(text)).collect();
    let names = Names(vec![
        (View::Pass, "--pass", patterns(passes)),
        (View::File, "--file", patterns(&selection.file)),
        (View::Function, "--function", patterns(&selection.function)),
    ]);
    let mut request =
        Request { query: Query { views: names.views(), ..Query::default() }, ..Request::default() };
    if !request.query.views.is_empty() {
        let all = read_each(sides, |inputs| inputs.timings(&request, diagnostics, progress))?;
        let chosen = names.choose(&Vec::from_iter(all.iter().flatten().map(|run| &run.data.sum)));
        for (flag, text, is_in) in &chosen.matches {
            let (old, new) = is_in.split_at(sides[0].len());
            warn_of_miss(flag, text, [old.contains(&true), new.contains(&true)], by, diagnostics);
        }
        request.query.filter = chosen.filter;
    }
    request.query.views = vec![by.view()];
    let is_filtered = !selection.flags().is_empty() || !passes.is_empty();
    read_each(sides, |inputs| {
        let timings = inputs.timings(&request, diagnostics, progress)?;
        Ok(Some(timings).filter(|timings| {
            !is_filtered || timings.sum.passes().total.wall.is_some_and(|wall| wall > 0.0)
        }))
    })
}

/// Perf profiles are never summed, so each one in a folder is a run.
fn read_profiles<T>(
    sides: &Sides<Inputs>,
    mut read: impl FnMut(&perf::PerfInput) -> Result<Run<T>, Diagnostic>,
) -> Result<Sides<T>, Diagnostic> {
    let runs = read_each(sides, |inputs| {
        inputs
            .list
            .iter()
            .flat_map(|input| input.perf_inputs())
            .map(|input| read(&input))
            .collect::<Result<Vec<_>, _>>()
    })?;
    Ok(runs.map(|side| side.into_iter().flat_map(|run| run.data).collect()))
}

fn read_samples(
    sides: &Sides<Inputs>,
    by: By,
    filter: &SampleFilter,
    diagnostics: &mut Diagnostics,
) -> Result<Sides<llheat_perf::Profile>, Diagnostic> {
    let split = if by == By::Pass { Split::None } else { Split::Process };
    let detail = perf::Detail {
        classes: by == By::Pass,
        split,
        may_stay_whole: by != By::Program,
        ..perf::Detail::default()
    };
    read_profiles(sides, |input| {
        let profile = input.stacks(filter, detail, diagnostics)?.profile;
        Ok(Run {
            name: input.name.clone(),
            data: if by == By::Pass { profile } else { profile.simplified() },
        })
    })
}
