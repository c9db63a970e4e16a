//! Gives each source loop its time, from samples.

mod matching;
mod sampling;

use std::collections::BTreeMap;
use std::sync::Arc;

use llheat_model::time::{LoopSamples, Place, SampledFunction, Stack};
use llheat_model::{Diagnostics, file_name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::LoopRow;
use matching::{Catalogue, Found, Maker};
pub use sampling::loop_samples;

/// The kernel keeps so many bytes of a process's name.
const NAME_BYTES: usize = 15;

#[derive(Clone, Debug, Default)]
pub struct LoopTime {
    /// In seconds if `is_clock`, else in events. Without nested loops and callees.
    pub own: f64,
    pub is_clock: bool,
    pub samples: u64,
    /// Of its program's time.
    pub share: f64,
    /// With nested loops and callees. `None` without call stacks.
    pub total_share: Option<f64>,
    /// Whether it includes other instances of its template.
    pub is_shared: bool,
}

impl LoopTime {
    pub(crate) fn add(&mut self, other: &Self) {
        self.own += other.own;
        self.samples += other.samples;
        self.share += other.share;
        self.total_share =
            self.total_share.zip(other.total_share).map(|(ours, theirs)| (ours + theirs).min(1.0));
        self.is_shared = false;
    }
}

pub struct Timing {
    pub event: String,
    pub is_clock: bool,
    /// Whether the samples are of the run that was counted.
    pub has_counters: bool,
    pub programs: Vec<ProgramTime>,
}

pub struct ProgramTime {
    pub name: Arc<str>,
    pub time: f64,
    pub samples: u64,
    pub no_loop_share: f64,
    /// In machine loops that were not counted, such as the C library's.
    pub other_loops_share: f64,
}

#[derive(Clone, Copy, Default)]
struct Weight {
    samples: u64,
    period: f64,
}

impl Weight {
    fn add(&mut self, stack: &Stack) {
        self.samples = self.samples.saturating_add(stack.samples);
        self.period += stack.period as f64;
    }
}

#[derive(Default)]
struct Tally {
    whole: Weight,
    no_loop: Weight,
    other_loops: Weight,
    /// By row: its own, its total, and whether it is shared.
    rows: FxHashMap<usize, (Weight, Weight, bool)>,
    /// The functions that have samples and no line tables.
    without_lines: FxHashSet<Arc<str>>,
}

/// With `programs`, the samples go to their `rows`. With none, rows are made for them. `None` if no sample found a row.
pub fn add_time(
    rows: &mut Vec<LoopRow>,
    programs: &[&str],
    profiles: &[LoopSamples],
    diagnostics: &mut Diagnostics,
) -> Option<Timing> {
    let first = profiles.first()?;
    let mut of_program: FxHashMap<Arc<str>, Vec<usize>> = FxHashMap::default();
    rows.iter()
        .enumerate()
        .for_each(|(at, row)| of_program.entry(row.id.site.program.clone()).or_default().push(at));
    let (mut tallies, mut maker): (BTreeMap<Arc<str>, Tally>, _) =
        (BTreeMap::new(), Maker::default());
    for profile in profiles {
        if (profile.is_clock, profile.has_callers) != (first.is_clock, first.has_callers)
            || (!first.is_clock && profile.event != first.event)
        {
            diagnostics.warn(format!(
                "a profile of {} is left out, since it was not recorded as the first was",
                profile.event
            ));
            continue;
        }
        for (program, stacks) in by_program(profile, programs) {
            let catalogue = (!programs.is_empty())
                .then(|| Catalogue::new(rows, of_program.get(&program).map_or(&[], Vec::as_slice)));
            let mut of_function: FxHashMap<usize, Vec<Option<Found>>> = FxHashMap::default();
            let mut of_place: FxHashMap<usize, Vec<Found>> = FxHashMap::default();
            let tally = tallies.entry(program.clone()).or_default();
            for stack in stacks {
                for &at in &stack.places {
                    of_place.entry(at).or_insert_with(|| {
                        let place = profile.places.get(at);
                        let function = place.and_then(|place| {
                            Some((place.function?, profile.functions.get(place.function?)?))
                        });
                        let Some((place, (number, function))) = place.zip(function) else {
                            return Vec::new();
                        };
                        tally
                            .without_lines
                            .extend((!function.has_lines).then(|| function.symbol.clone()));
                        let found = of_function.entry(number).or_insert_with(|| match &catalogue {
                            Some(catalogue) => catalogue.rows_of(function, rows),
                            None => maker.rows_of(&program, function, rows),
                        });
                        around(place, function, found, catalogue.as_ref(), rows)
                    });
                }
                tally.add(stack, profile, &of_place);
            }
        }
    }
    let cut = profiles.iter().find_map(|profile| profile.cut_share);
    diagnostics.warn_all(cut.map(|share| {
        let share = llheat_model::text::percent(share);
        format!("{share} of the stacks are cut, so loops have no totals; `llheat record --call-graph fp` on a build with frame pointers has whole ones")
    }));
    let seconds = |weight: Weight| if first.is_clock { weight.period / 1e9 } else { weight.period };
    // Zeros would be wrong for a program whose loops have samples that found no row.
    tallies.retain(|program, tally| {
        let is_blind = tally.rows.is_empty() && (programs.is_empty() || tally.other_loops.samples > 0);
        if is_blind && !programs.is_empty() {
            diagnostics.warn(format!("no sample is in a loop of {program}; give a profile of the same program, built with -g or -gline-tables-only"));
        }
        !is_blind
    });
    if tallies.is_empty() && !programs.is_empty() {
        diagnostics.warn("the profile has no time for these loops");
        return None;
    }
    for (at, row) in rows.iter_mut().enumerate() {
        let Some(tally) = tallies.get(&row.id.site.program) else { continue };
        let unsampled = (!tally.without_lines.contains(&row.id.site.symbol)
            && !programs.is_empty())
        .then(Default::default);
        row.time =
            tally.rows.get(&at).copied().or(unsampled).map(|(own, total, is_shared)| LoopTime {
                own: seconds(own),
                is_clock: first.is_clock,
                samples: own.samples,
                share: tally.share(own),
                total_share: (first.has_callers && cut.is_none()).then(|| tally.share(total)),
                is_shared,
            });
    }
    rows.retain(|row| row.time.is_some() || !programs.is_empty());
    let program = |(name, tally): (&Arc<str>, &Tally)| ProgramTime {
        name: name.clone(),
        time: seconds(tally.whole),
        samples: tally.whole.samples,
        no_loop_share: tally.share(tally.no_loop),
        other_loops_share: tally.share(tally.other_loops),
    };
    let programs = tallies.iter().map(program).collect();
    Some(Timing {
        event: first.event.clone(),
        is_clock: first.is_clock,
        has_counters: first.last_run.is_some(),
        programs,
    })
}

impl Tally {
    fn share(&self, part: Weight) -> f64 {
        part.period / self.whole.period.max(1.0)
    }

    fn add(
        &mut self,
        stack: &Stack,
        profile: &LoopSamples,
        of_place: &FxHashMap<usize, Vec<Found>>,
    ) {
        self.whole.add(stack);
        let leaf = stack.places.first();
        match leaf.and_then(|leaf| of_place[leaf].first()) {
            Some(&(row, is_shared)) => {
                let sums = self.rows.entry(row).or_default();
                sums.0.add(stack);
                sums.2 |= is_shared;
            }
            None if leaf.and_then(|&leaf| profile.places.get(leaf)?.in_loop).is_some() => {
                self.other_loops.add(stack)
            }
            None => self.no_loop.add(stack),
        }
        let mut around: Vec<usize> =
            stack.places.iter().flat_map(|at| &of_place[at]).map(|&(row, _)| row).collect();
        around.sort_unstable();
        around.dedup();
        around.into_iter().for_each(|row| self.rows.entry(row).or_default().1.add(stack));
    }
}

/// The rows of the loops around a place. The first is the one whose own time it is.
fn around(
    place: &Place,
    function: &SampledFunction,
    found: &[Option<Found>],
    catalogue: Option<&Catalogue>,
    rows: &[LoopRow],
) -> Vec<Found> {
    let made: Vec<Found> = function.outwards(place.in_loop).filter_map(|id| found[id]).collect();
    let Some(catalogue) = catalogue else { return made };
    // A loop that was unrolled fully has no machine loop, but still its lines.
    let mut unrolled = catalogue.around(&place.frames, rows);
    unrolled.retain(|own| !found.iter().flatten().any(|other| other.0 == own.0));
    let innermost = function.outwards(place.in_loop).find(|&id| found[id].is_some());
    let outside = innermost
        .and_then(|id| function.loops[id].branches().next())
        .map(|chain| catalogue.around(chain, rows));
    let (outer, inner): (Vec<Found>, Vec<Found>) = unrolled
        .into_iter()
        .rev()
        .partition(|own| outside.as_ref().is_some_and(|it| it.contains(own)));
    [inner, made, outer].concat()
}

/// Each process goes to the program of its name. A lone program gets them all if none has its name.
fn by_program<'a>(
    profile: &'a LoopSamples,
    programs: &[&str],
) -> BTreeMap<Arc<str>, Vec<&'a Stack>> {
    let mut by_process: BTreeMap<Arc<str>, Vec<&Stack>> = BTreeMap::new();
    profile
        .stacks
        .iter()
        .for_each(|stack| by_process.entry(stack.process.clone()).or_default().push(stack));
    let named = |process: &str| {
        let mut same = programs.iter().filter(|name| {
            let name = file_name(name).as_bytes();
            name[..name.len().min(NAME_BYTES)] == *process.as_bytes()
        });
        same.next().filter(|_| same.next().is_none()).map(|&name| Arc::from(name))
    };
    match programs {
        [] => by_process,
        [only] if !by_process.keys().any(|process| named(process).is_some()) => {
            [((*only).into(), profile.stacks.iter().collect())].into()
        }
        _ => by_process
            .into_iter()
            .filter_map(|(process, stacks)| Some((named(&process)?, stacks)))
            .collect(),
    }
}
