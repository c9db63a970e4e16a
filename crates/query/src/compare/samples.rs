//! Compares perf profiles.

use llheat_analysis::time::add_time;
use llheat_diff::samples::{self, Time};
use llheat_diff::{Comparison, Cost};
use llheat_model::filter::{Pattern, closest};
use llheat_model::names::without_parameters;
use llheat_model::time::LoopSamples;
use llheat_model::{Diagnostic, Diagnostics};
use llheat_perf::{Profile, Unit, Weight};
use llheat_report::Selection;

use super::question::{By, Compared, Run, Sides, warn_of_miss};

/// `measure` is `self` or `total`. Only what runs below `functions` counts, if there are any.
/// By function, the profiles must have been simplified.
pub fn samples(
    sides: Sides<Profile>,
    by: By,
    measure: &str,
    functions: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<Compared, Diagnostic> {
    sides.iter().flatten().try_for_each(|run| check_alike(&sides[0][0], run))?;
    let mut sides = sides.map(|side| side.into_iter().map(|run| run.data).collect::<Vec<_>>());
    if !functions.is_empty() {
        focus(&mut sides, functions, diagnostics);
    }
    let (time, measure) = time_of(measure);
    let is_pruned =
        sides.iter().flatten().any(|profile| profile.is_pruned && profile.listed.is_empty());
    let comparison = if by == By::Pass || by == By::Program {
        let run = if by == By::Pass { samples::of_passes } else { samples::of_processes };
        let [old, new] = sides.map(|side| side.iter().map(run).collect::<Vec<_>>());
        Comparison::new(&old, &new)
    } else if is_pruned && time == Time::Own {
        return Err(Diagnostic::error(
            "a pruned `perf report` has no self times",
            "add --measure total",
        ));
    } else {
        samples::compare(&sides[0], &sides[1], time)
    };
    Ok(Compared::new(comparison, by, measure, diagnostics))
}

/// `measure` is `self` or `total`.
pub fn loops(
    sides: Sides<LoopSamples>,
    measure: &str,
    selection: &Selection,
    diagnostics: &mut Diagnostics,
) -> Result<Compared, Diagnostic> {
    let (time, measure) = time_of(measure);
    let (first, mut runs) = (&sides[0][0], Vec::new());
    let selection = Selection { program: Vec::new(), ..selection.clone() };
    for Run { name, data } in sides.iter().flatten() {
        if (data.is_clock, data.event.split(':').next())
            != (first.data.is_clock, first.data.event.split(':').next())
            && !(data.is_clock && first.data.is_clock)
        {
            let message = format!(
                "{} counts {}, but {name} counts {}",
                first.name, first.data.event, data.event
            );
            return Err(Diagnostic::error(
                message,
                "record the same event, or choose one with --event",
            ));
        }
        let mut rows = Vec::new();
        let timing = add_time(&mut rows, &[], std::slice::from_ref(data), diagnostics)
            .filter(|_| !rows.is_empty());
        let timing = timing.ok_or_else(|| {
            Diagnostic::error(format!("no sample of {name} is in a loop"), "compare by function")
        })?;
        let kept = selection
            .choose(&Vec::from_iter(rows.iter().map(|row| &row.id.site)), Pattern::with_tails)
            .kept;
        let mut run = samples::of_loops(
            &Vec::from_iter(kept.into_iter().map(|at| rows[at].clone())),
            &timing,
            time,
        );
        if !selection.flags().is_empty() {
            run.total = run
                .items
                .iter()
                .filter_map(|item| item.cost)
                .fold(Cost::ZERO, |sum, cost| sum + cost);
        }
        runs.push(run);
    }
    let (old, new) = runs.split_at(sides[0].len());
    Ok(Compared::new(Comparison::new(old, new), By::Loop, measure, diagnostics))
}

/// Also returns the measure in words.
fn time_of(measure: &str) -> (Time, &'static str) {
    match measure {
        "total" => (Time::WithCallees, "cost with callees"),
        _ => (Time::Own, "self cost"),
    }
}

fn check_alike(first: &Run<Profile>, other: &Run<Profile>) -> Result<(), Diagnostic> {
    if other.data.unit == Unit::Relative {
        let message = format!("{} has only shares, which cannot show what grew", other.name);
        return Err(Diagnostic::error(
            message,
            "give the perf.data, or a report with its event count",
        ));
    }
    // A modifier such as `:u` makes no other event.
    let [ours, theirs] = [first, other].map(|run| {
        run.data
            .event
            .as_deref()
            .and_then(|event| event.split(':').next())
            .unwrap_or("plain samples")
    });
    if first.data.unit == other.data.unit && (first.data.unit != Unit::Events || ours == theirs) {
        return Ok(());
    }
    let message = format!("{} counts {ours}, but {} counts {theirs}", first.name, other.name);
    Err(Diagnostic::error(message, "record the same event, or choose one with --event"))
}

/// The names are chosen among the functions of all profiles together, so that all choose alike.
fn focus(sides: &mut [Vec<Profile>; 2], texts: &[String], diagnostics: &mut Diagnostics) {
    let of_side = |side: usize| {
        sides[side]
            .iter()
            .flat_map(|profile| profile.functions.iter())
            .map(move |(_, function)| (side, &*function.name))
    };
    let names: Vec<(usize, &str)> = (0..2).flat_map(of_side).collect();
    let mut is_focus = vec![false; names.len()];
    for text in texts {
        let pattern = Pattern::with_tails(text);
        let places =
            closest(names.iter().map(|&(_, name)| pattern.test([name, without_parameters(name)])));
        let has_matched = [0, 1].map(|side| places.iter().any(|&at| names[at].0 == side));
        warn_of_miss("--function", text, has_matched, By::Function, diagnostics);
        places.into_iter().for_each(|at| is_focus[at] = true);
    }
    let mut is_focus = is_focus.into_iter();
    for profile in sides.iter_mut().flatten() {
        *profile = profile.focusing(
            &is_focus.by_ref().take(profile.functions.iter().count()).collect::<Vec<_>>(),
        );
        let mut total = Weight::default();
        profile.for_each(|_, weight| total += weight);
        profile.total = total;
    }
}
