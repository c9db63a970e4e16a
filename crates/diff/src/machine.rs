//! Compares machine recordings: by program, and by the loops and functions of the source.

use std::hash::BuildHasher;

use llheat_analysis::LoopRow;
use llheat_analysis::calls::remarks::Refusals;
use llheat_analysis::parts::{Grain, Part, Survey, parts};
use llheat_model::machine::Mix;
use llheat_model::{Program, Site};
use rustc_hash::FxBuildHasher;

use crate::programs::{Fault, ProgramChange, Suite};
use crate::run::{Likeness, Precision};
use crate::{Comparison, Cost, Item, Run, Status, Unit, why};

/// One run of a side.
pub struct Recorded<'a> {
    pub programs: &'a [Program],
    pub loops: Vec<LoopRow>,
    pub refusals: Refusals,
}

pub struct Question<'a> {
    pub grain: Grain,
    /// Whether only loops are rows.
    pub is_of_loops: bool,
    /// `instructions`, or one of [`Mix::NAMES`].
    pub measure: &'a str,
    pub unit: &'static str,
}

/// `choose` gives the places of the sites to keep, and is told how many of them are the old side's.
pub fn compare(
    sides: &[Vec<Recorded>; 2],
    question: &Question,
    choose: impl FnOnce(&[&Site], usize) -> Vec<usize>,
) -> Comparison {
    let runs: Vec<&Recorded> = sides.iter().flatten().collect();
    let surveys: Vec<Vec<Survey>> = runs
        .iter()
        .map(|run| run.programs.iter().map(|program| Survey::new(program, &run.loops)).collect())
        .collect();
    let (old_runs, last) = (sides[0].len(), [sides[0].len() - 1, runs.len() - 1]);
    // The only program is the same program, whatever its file was called.
    let is_lone = surveys.iter().all(|surveys| surveys.len() == 1);
    let find =
        |run: usize, name: &str| surveys[run].iter().find(|it| is_lone || it.program.name == name);

    let mut all: Vec<(usize, Part)> = Vec::new();
    for (run, own) in
        surveys.iter().enumerate().flat_map(|(run, all)| all.iter().map(move |it| (run, it)))
    {
        if let Some(other) = find(last[usize::from(run < old_runs)], &own.program.name) {
            all.extend(parts(own, other, question.grain).into_iter().map(|part| (run, part)));
        }
    }
    let kept = choose(
        &Vec::from_iter(all.iter().map(|(_, part)| &part.site)),
        all.partition_point(|it| it.0 < old_runs),
    );
    let field = Mix::NAMES.iter().position(|&name| name == question.measure);
    let cost = |part: &Part| field.map_or(part.instructions, |at| part.mix.0[at]);
    let of_run = |run: usize| {
        kept.iter()
            .map(|&at| (at, &all[at]))
            .filter(move |it| it.1.0 == run)
            .map(|(at, it)| (at, &it.1))
    };
    let costs = (0..runs.len()).map(|run| {
        let shown = of_run(run).filter(|(_, part)| part.is_loop || !question.is_of_loops);
        let hides =
            |part: &Part| find(run, &part.site.program).is_some_and(|it| it.program.hides_system());
        Run {
            items: shown.map(|(at, part)| item(part, at, cost(part), hides(part))).collect(),
            total: Cost::of_count(of_run(run).map(|(_, part)| cost(part)).sum::<u128>()),
            unit: Unit::Count(question.unit),
            precision: Precision::Counted,
        }
    });
    let costs: Vec<Run> = costs.collect();
    let mut comparison = Comparison::new(&costs[..old_runs], &costs[old_runs..]);

    for row in comparison.rows.iter_mut().filter(|row| row.status != Status::Same) {
        let program = row.item.program.as_deref().unwrap_or_default();
        let [Some(old), Some(new)] = [0, 1].map(|side| {
            let (survey, part) =
                (find(last[side], program)?, row.sources[side].map(|at| &all[at].1));
            Some(why::Side { part, survey, refusals: &runs[last[side]].refusals })
        }) else {
            continue;
        };
        row.why = why::reasons([old, new]);
    }
    let mut names =
        Vec::from_iter(last.iter().flat_map(|&run| &surveys[run]).map(|it| &*it.program.name));
    names.drain(..usize::from(is_lone));
    names.sort_unstable();
    names.dedup();
    let program = |name: &str| {
        let surveys = last.map(|run| find(run, name));
        let [old, new] = [0, 1].map(|side| {
            let (own, is_paired) = (surveys[side]?, surveys[1 - side].is_some());
            let parts =
                of_run(last[side]).filter(|(_, part)| *part.site.program == own.program.name);
            is_paired.then(|| parts.map(|(_, part)| cost(part)).sum())
        });
        let hashes = surveys.map(|survey| survey.map(Survey::code_hash));
        let fault = surveys.iter().position(Option::is_none).map(Fault::DidNotRun);
        ProgramChange {
            program: name.into(),
            old,
            new,
            has_same_code: hashes[0] == hashes[1],
            fault,
        }
    };
    comparison.suite =
        Some(Suite { programs: names.into_iter().map(program).collect(), ..Suite::default() });
    comparison.parts = all.into_iter().map(|(_, part)| part).collect();
    comparison
}

fn item(part: &Part, place: usize, cost: u128, hides_system: bool) -> Item {
    let Site { program, function, file, line, column, is_system, .. } = &part.site;
    // In the same text a position is sure, and two different loops must not be taken for one.
    let position = (part.is_loop && part.has_same_source).then_some((line, column));
    let shape = part
        .row
        .as_ref()
        .map(|row| (row.depth, row.statement as u8))
        .filter(|_| position.is_none());
    let code = part.row.as_ref().filter(|_| position.is_none()).map_or(0, |row| row.code_hash);
    Item {
        name: function.to_string(),
        program: Some(program.to_string()),
        file: file.clone(),
        line: *line,
        cost: Some(Cost::of_count(cost)),
        quality: part.quality,
        is_foreign: *is_system && hides_system,
        is_loop: Some(part.is_loop),
        key: format!("{function} {} {position:?}", part.is_loop),
        likeness: Likeness {
            code,
            sort: FxBuildHasher.hash_one(shape),
            offset: line.map(i64::from),
            column: *column,
        },
        source: place,
    }
}
