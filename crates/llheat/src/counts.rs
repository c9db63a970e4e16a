//! From loaded programs and remarks to rows, for the commands, the page and the API alike.

use llheat_analysis::calls::remarks::{Inlining, Join, RemarkCounts, Vectorising};
use llheat_analysis::calls::{CallRow, calls};
use llheat_analysis::thresholds::{Policy, Thresholds, has_several_summaries};
use llheat_analysis::{LoopRemarks, LoopRow, loop_rows};
use llheat_ir::Detail;
use llheat_load::Inputs;
use llheat_load::programs::Options;
use llheat_model::{Diagnostic, Diagnostics, Program};
use llheat_report::thresholds::OfProgram;

pub struct Counts<'a> {
    pub inputs: &'a Inputs,
    pub programs: Vec<Program>,
    /// Whether the remarks are from the very build that was counted, so that none can be stale.
    pub has_own_remarks: bool,
}

pub struct Loops {
    pub rows: Vec<LoopRow>,
    /// `None` without remarks.
    pub remark_counts: Option<RemarkCounts>,
}

pub struct Calls<'a> {
    pub rows: Vec<CallRow>,
    pub remark_counts: Option<RemarkCounts>,
    pub thresholds: Vec<OfProgram<'a>>,
    /// Each program's IR instructions.
    pub sizes: Vec<u64>,
}

impl<'a> Counts<'a> {
    pub fn read(
        inputs: &'a Inputs,
        options: Options,
        detail: Detail,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        Ok(Self {
            inputs,
            programs: inputs.programs(options, detail, diagnostics)?,
            has_own_remarks: false,
        })
    }

    /// Those of each program, one after another.
    pub fn rows<'s, R>(&'s self, rows_of: impl FnMut(&'s Program) -> Vec<R>) -> Vec<R> {
        // Most inputs are one program, whose rows are then not copied.
        let joined = self.programs.iter().map(rows_of).reduce(|mut all, more| {
            all.extend(more);
            all
        });
        joined.unwrap_or_default()
    }

    pub fn loops(&self, diagnostics: &mut Diagnostics) -> Loops {
        if !self.inputs.has_remarks() {
            return Loops { rows: self.rows(loop_rows), remark_counts: None };
        }
        let mut rows = self.rows(|program| {
            let remarks = LoopRemarks {
                thresholds: Thresholds::of(program, Policy::default()),
                decision: None,
            };
            let mut rows = loop_rows(program);
            rows.iter_mut().for_each(|row| row.remarks = Some(remarks.clone()));
            rows
        });
        let remark_counts = Some(self.join(Vectorising::new(&mut rows), diagnostics));
        Loops { rows, remark_counts }
    }

    /// The programs must have been read with their calls.
    pub fn calls(&self, policy: Policy, diagnostics: &mut Diagnostics) -> Calls<'_> {
        let (mut thresholds, mut sizes) = (Vec::new(), Vec::new());
        let mut rows = self.rows(|program| {
            let calls = calls(program, policy);
            thresholds.push(checked(program, calls.thresholds, diagnostics));
            sizes.push(calls.instructions);
            if calls.ignores_noinline {
                let warning = "-O0 marks every function noinline, so the advice cannot see which ones \
                    the source marks; build with -O2";
                diagnostics.push(Diagnostic::warning(warning).about(&program.name));
            }
            calls.rows
        });
        let remark_counts =
            self.inputs.has_remarks().then(|| self.join(Inlining::new(&mut rows), diagnostics));
        Calls { rows, remark_counts, thresholds, sizes }
    }

    pub fn thresholds(&self, policy: Policy, diagnostics: &mut Diagnostics) -> Vec<OfProgram<'_>> {
        self.rows(|program| vec![checked(program, Thresholds::of(program, policy), diagnostics)])
    }

    /// Rows are chosen only after this, or the remarks on all others would seem unmatched.
    fn join<J: Join>(&self, mut join: J, diagnostics: &mut Diagnostics) -> RemarkCounts {
        let has_files = self.inputs.remarks(J::wants, |remark| join.add(remark), diagnostics);
        let remark_counts = join.finish();
        match llheat_report::remarks::unmatched(remark_counts, J::SUBJECT) {
            Some(warning) if !self.has_own_remarks => diagnostics.warn(warning),
            None if remark_counts.matched == 0 && has_files => {
                diagnostics.warn(format!(
                    "the remarks say nothing of {}; were they made with -O2?",
                    J::SUBJECT
                ));
            }
            _ => {}
        }
        remark_counts
    }
}

fn checked<'a>(
    program: &'a Program,
    thresholds: Option<Thresholds>,
    diagnostics: &mut Diagnostics,
) -> OfProgram<'a> {
    if has_several_summaries(program) {
        let warning =
            "its modules have different profiles; the thresholds are those of the largest";
        diagnostics.push(Diagnostic::warning(warning).about(&program.name));
    }
    (&program.name, thresholds)
}
