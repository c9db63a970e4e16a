//! From loaded programs and remarks to rows.

use llheat_analysis::calls::remarks::{Inlining, Join, RemarkCounts, Vectorising};
use llheat_analysis::calls::{CallRow, calls};
use llheat_analysis::thresholds::{Policy, Thresholds, has_several_summaries};
use llheat_analysis::time::{Timing, add_time, loop_samples};
use llheat_analysis::{LoopRemarks, LoopRow, loop_rows};
use llheat_ir::Detail;
use llheat_load::perf::{PerfInput, SampleFilter};
use llheat_load::programs::Options;
use llheat_load::{Input, Inputs};
use llheat_model::time::LoopSamples;
use llheat_model::{Diagnostic, Diagnostics, Program};
use llheat_perf::data::Depth;
use llheat_report::thresholds::OfProgram;

pub struct Counts<'a> {
    pub inputs: &'a Inputs,
    pub programs: Vec<Program>,
    /// Whether the remarks are from the very build that was counted, so that none can be stale.
    pub has_own_remarks: bool,
    /// From the perf profiles that were given. With none, those that the recordings keep are taken.
    pub samples: Vec<LoopSamples>,
}

pub struct Loops {
    pub rows: Vec<LoopRow>,
    /// `None` without remarks.
    pub remark_counts: Option<RemarkCounts>,
    /// `None` without samples.
    pub timing: Option<Timing>,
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
            samples: Vec::new(),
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
        let has_remarks = self.inputs.has_remarks();
        let unjudged =
            |thresholds| LoopRemarks { thresholds, decision: None, optimised: Default::default() };
        let mut rows = self.rows(|program| {
            let remarks = has_remarks.then(|| unjudged(Thresholds::of(program, Policy::default())));
            let mut rows = loop_rows(program);
            rows.iter_mut().for_each(|row| row.remarks = remarks.clone());
            rows
        });
        let kept = if self.samples.is_empty() {
            self.inputs.loop_samples(diagnostics)
        } else {
            Vec::new()
        };
        let names: Vec<&str> = self.programs.iter().map(|program| &*program.name).collect();
        let timing = add_time(
            &mut rows,
            &names,
            if kept.is_empty() { &self.samples } else { &kept },
            diagnostics,
        );
        let remark_counts = has_remarks.then(|| {
            rows.iter_mut().for_each(|row| _ = row.remarks.get_or_insert_with(|| unjudged(None)));
            self.join(Vectorising::new(&mut rows), diagnostics)
        });
        Loops { rows, remark_counts, timing }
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
        let has_files = self.inputs.remarks(
            J::wants,
            |remark, is_of_link| join.add(remark, is_of_link),
            diagnostics,
        );
        let remark_counts = join.finish();
        match llheat_report::remarks::unmatched(remark_counts, J::SUBJECT) {
            Some(warning) if !self.has_own_remarks || remark_counts.matched == 0 => {
                diagnostics.warn(warning)
            }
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

pub fn samples_of(
    input: &Input,
    filter: &SampleFilter,
    diagnostics: &mut Diagnostics,
) -> Result<LoopSamples, Diagnostic> {
    samples_of_profile(&input.perf_input()?, filter, diagnostics)
}

pub fn samples_of_profile(
    input: &PerfInput,
    filter: &SampleFilter,
    diagnostics: &mut Diagnostics,
) -> Result<LoopSamples, Diagnostic> {
    let mut data = input.data(filter, Depth::Stacks, diagnostics)?;
    let samples = loop_samples(&data.recording, &data.event, &mut data.binaries, diagnostics);
    if !samples.has_callers && !filter.expects_counters {
        diagnostics.push(
            Diagnostic::warning(
                "it has no call stacks, so loops have no totals; `llheat record` records them",
            )
            .about(&input.name),
        );
    }
    Ok(samples)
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
