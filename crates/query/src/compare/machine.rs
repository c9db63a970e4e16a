//! Compares machine recordings, with the reason for each change.

use std::collections::BTreeMap;

use llheat_analysis::FunctionRow;
use llheat_analysis::calls::remarks::Refusals;
use llheat_analysis::parts::Grain;
use llheat_diff::Verdict;
use llheat_diff::machine::{self, Question, Recorded};
use llheat_model::machine::Mix;
use llheat_model::text::first_and_more;
use llheat_model::{Diagnostic, Diagnostics, SideRecord, Site};
use llheat_report::{Options, Row, Selection};

use super::question::{By, Compared, Run, Sides, choose_sites};
use crate::counts::Counts;

/// `None` unless the rows are loops or functions, and the measure counts instructions.
pub fn compare(
    sides: &Sides<Counts>,
    by: Option<By>,
    measure: &'static str,
    selection: &Selection,
    diagnostics: &mut Diagnostics,
) -> Option<Compared> {
    let measure = if measure == "work" && by.is_none() { "instructions" } else { measure };
    if !(Mix::NAMES.contains(&measure) || ["work", "instructions"].contains(&measure))
        || by.is_some_and(|by| by != By::Loop && by != By::Function)
    {
        return None;
    }
    let unit = FunctionRow::columns(Options { machine: true, ..Options::default() })
        .field(measure)?
        .measure()?
        .unit;
    let grain = if by == Some(By::Function) { Grain::WholeFunctions } else { Grain::LoopsApart };
    let question = Question { grain, is_of_loops: by == Some(By::Loop), measure, unit };
    let choose = |sites: &[&Site], old: usize| {
        choose_sites(selection, sites, old, by.unwrap_or(By::Function), diagnostics)
    };
    let of_side = |side: usize| sides[side].iter().map(recorded).collect();
    let both = rayon::join(|| of_side(0), || of_side(1));
    let mut comparison = machine::compare(&both.into(), &question, choose);
    let suite = comparison.suite.as_mut()?;
    let [old, new] = sides.each_ref().map(|side| match &side[..] {
        [only] => only.data.inputs.list.first()?.side(diagnostics),
        _ => None::<SideRecord>,
    });
    if let (Some(old), Some(new)) = (old, new) {
        suite.judge(&[old, new]);
        // With the same code and the same job, it is the runs that differ, and not by the compiler's doing.
        let unsteady = suite.programs.iter().filter(|it| it.has_same_code && it.old != it.new);
        let unsteady = Vec::from_iter(unsteady.map(|it| &*it.program));
        let is_unsteady = |row: &&mut llheat_diff::Row| {
            row.change.verdict == Verdict::Real
                && row.item.program.as_deref().is_some_and(|name| unsteady.contains(&name))
        };
        comparison
            .rows
            .iter_mut()
            .filter(is_unsteady)
            .for_each(|row| row.change.verdict = Verdict::Unknown);
        if !unsteady.is_empty() && suite.programs.iter().all(|it| it.has_same_code) {
            comparison.total.verdict = Verdict::Unknown;
        }
        diagnostics.warn_all(edited_sources(sides).map(|files| {
            format!("the sides were built from different texts of {files}, so not all change is the compiler's")
        }));
    }
    suite.programs.retain(|it| selection.program.is_empty() || it.old.max(it.new) > Some(0));
    suite.sort();
    let faults = suite
        .programs
        .iter()
        .filter_map(|it| Some(format!("{}: {}", it.program, it.fault.as_ref()?)));
    diagnostics.extend(faults.chain(suite.differences.iter().cloned()).map(Diagnostic::incomplete));
    let compared = Compared::new(comparison, by.unwrap_or(By::Loop), measure, diagnostics);
    Some(Compared {
        rows_are: if by.is_none() { "loops and functions" } else { compared.rows_are },
        ..compared
    })
}

fn edited_sources(sides: &Sides<Counts>) -> Option<String> {
    let [old, new] = sides.each_ref().map(|side| {
        let units =
            side.iter().flat_map(|run| &run.data.programs).flat_map(|program| &program.units);
        let files = units.flat_map(|unit| &unit.files).filter(|file| !file.is_system);
        BTreeMap::from_iter(files.filter_map(|file| Some((&file.path, file.checksum?))))
    });
    let edited =
        old.into_iter().filter(|(path, sum)| new.get(path).is_some_and(|other| other != sum));
    first_and_more(edited.map(|(path, _)| path))
}

/// Remarks only add words, so what could be said of them is left unsaid.
fn recorded<'a>(Run { data: counts, .. }: &'a Run<Counts>) -> Recorded<'a> {
    let (mut refusals, ignored) = (Refusals::default(), &mut Diagnostics::default());
    counts.inputs.remarks(|pass| pass == "inline", |remark, _| refusals.add(remark), ignored);
    Recorded { programs: &counts.programs, loops: counts.loops(ignored).rows, refusals }
}
