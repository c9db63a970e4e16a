//! Compares recordings and IR, by any column that is a measure.

use llheat_analysis::calls::{CallRow, call_rows};
use llheat_analysis::{FunctionRow, LoopRow, function_rows, loop_rows, total_work};
use llheat_diff::counts::{Comparable, by_program, run};
use llheat_diff::{Comparison, Status};
use llheat_ir::ProfileKind;
use llheat_load::Subject;
use llheat_model::{Diagnostic, Diagnostics, Program, Reason, Site};
use llheat_report::{Options, Row, Selection};

use super::machine;
use super::question::{By, Compared, Run, Sides, choose_sites};
use crate::counts::Counts;

/// With these, a run lacks counts that a whole one would have.
const LOSSES: [Reason; 2] = [Reason::Killed, Reason::LostCounts];

/// The keys of the columns that can be compared. The usual one comes first.
pub fn measures(by: By) -> Vec<&'static str> {
    fn of<R: Row>() -> Vec<&'static str> {
        let columns = R::columns(Options { machine: true, ..Options::default() });
        columns
            .fields()
            .filter(|column| column.measure().is_some())
            .map(|column| column.key())
            .collect()
    }
    let mut keys = match by {
        By::Loop => of::<LoopRow>(),
        By::Function | By::Program => of::<FunctionRow>(),
        By::Call => of::<CallRow>(),
        _ => Vec::new(),
    };
    keys.sort_by_key(|&key| key != "work");
    keys
}

/// `measure` is one of [`measures`]. With no `by`, the rows are loops, and for machine code also functions.
pub fn counts(
    sides: &Sides<Counts>,
    by: Option<By>,
    measure: &'static str,
    selection: &Selection,
    diagnostics: &mut Diagnostics,
) -> Result<Compared, Diagnostic> {
    let runs: Vec<&Run<Counts>> = sides.iter().flatten().collect();
    if let Some(Run { name, .. }) =
        runs.iter().find(|run| !run.data.programs.iter().any(Program::has_counts))
    {
        let help = "count it with `llheat run`, or compile it with a profile";
        return Err(Diagnostic::error(format!("{name} has no counts to compare"), help));
    }
    let units = |at: usize| runs[at].data.programs.iter().flat_map(|program| &program.units);
    let is_sampled = |at| {
        units(at).flat_map(|unit| &unit.summary).any(|summary| summary.kind == ProfileKind::Sampled)
    };
    if (0..runs.len()).any(|at| is_sampled(at) != is_sampled(0)) {
        return Err(Diagnostic::error(
            "one side's counts are samples, and the other's are runs",
            "compare two inputs of one kind",
        ));
    }
    let is_machine = |at: usize| runs[at].data.programs.iter().any(Program::is_machine);
    if (0..runs.len()).any(|at| is_machine(at) != is_machine(0)) {
        return Err(Diagnostic::error(
            "one side has machine counts, and the other has source counts",
            "record both with --machine, or both without",
        ));
    }
    let is_staged = |at: usize| units(at).any(|unit| unit.stage.is_some());
    if (0..runs.len()).any(|at| is_staged(at) != is_staged(0)) {
        return Err(Diagnostic::error(
            "one side was counted before a pass, and the other as written",
            "record both with --before, or both without",
        ));
    }
    for (at, run) in runs.iter().enumerate() {
        let mut counts =
            units(at).flat_map(|unit| &unit.functions).flat_map(|function| &function.counts);
        let gap = counts
            .find_map(|counts| counts.quality.reason().filter(|reason| LOSSES.contains(reason)));
        diagnostics.extend(
            gap.map(|reason| Diagnostic::incomplete(reason.explanation()).about(&run.name)),
        );
    }
    let is_as_written =
        !is_machine(0) && !is_staged(0) && runs[0].data.inputs.holds(Subject::Recording);
    if let Some(compared) = is_machine(0)
        .then(|| machine::compare(sides, by, measure, selection, diagnostics))
        .flatten()
    {
        return Ok(compared);
    }
    if is_machine(0) {
        // Whatever the rows are, a program that behaved otherwise must be named.
        machine::compare(sides, None, "work", &Selection::default(), diagnostics);
    }
    let by = by.unwrap_or(By::Loop);
    let question = Question { runs, old_runs: sides[0].len(), by, measure, selection };
    let comparison = match by {
        By::Loop => question.answer(loop_rows, diagnostics),
        By::Call => question.answer(call_rows, diagnostics),
        _ => question.answer(function_rows, diagnostics),
    };
    let comparison = comparison.ok_or_else(|| {
        Diagnostic::usage(
            format!("only machine counts have {measure}"),
            "record with `llheat run --machine`",
        )
    })?;
    let is_same = comparison.rows.iter().all(|row| row.status == Status::Same);
    let note = "These counts are of the program as written, which no optimiser changes; `llheat compare` shows what flags do.";
    Ok(Compared {
        note: (is_as_written && is_same).then_some(note),
        ..Compared::new(comparison, by, measure, diagnostics)
    })
}

struct Question<'a> {
    runs: Vec<&'a Run<Counts<'a>>>,
    old_runs: usize,
    by: By,
    measure: &'static str,
    selection: &'a Selection,
}

impl Question<'_> {
    fn answer<R: Row + Comparable>(
        &self,
        rows_of: fn(&Program) -> Vec<R>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Comparison> {
        let of_run = |(at, run): (usize, &&Run<Counts>)| {
            run.data.programs.iter().flat_map(rows_of).map(|row| (at, row)).collect::<Vec<_>>()
        };
        let rows: Vec<(usize, R)> = self.runs.iter().enumerate().flat_map(of_run).collect();
        let sites: Vec<&Site> = rows.iter().map(|(_, row)| row.site()).collect();
        let old = rows.partition_point(|(run, _)| *run < self.old_runs);
        let chosen = choose_sites(self.selection, &sites, old, self.by, diagnostics);

        let machine = self.runs[0].data.programs.iter().any(Program::is_machine);
        let columns = R::columns(Options { machine, ..Options::default() });
        let column = columns.field(self.measure)?;
        let measure = column.measure()?;
        let summed = columns.field(measure.total)?;
        let runs =
            self.runs.iter().enumerate().map(|(at, Run { data: Counts { programs, .. }, .. })| {
                let kept = chosen
                    .iter()
                    .map(|&place| &rows[place])
                    .filter(|(run, _)| *run == at)
                    .map(|(_, row)| row);
                // Unless a filter narrows it, the total of work also has the work outside of loops.
                let total = match matches!(measure.total, "work" | "instructions")
                    && self.selection.flags().is_empty()
                {
                    true => programs.iter().map(total_work).sum(),
                    false => kept.clone().filter_map(|row| summed.value(row).count()).sum(),
                };
                let run = run(
                    programs,
                    kept.map(|row| (row, column.value(row).count())),
                    total,
                    measure.unit,
                );
                if self.by == By::Program { by_program(run) } else { run }
            });
        let runs: Vec<_> = runs.collect();
        let (old, new) = runs.split_at(self.old_runs);
        Some(Comparison::new(old, new))
    }
}
