//! Records a plan and prints its loop table, for `run` and `cargo`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use llheat_count::recording::REMARKS;
use llheat_driver::{Counters, Plan, SideFile, counted};
use llheat_ir::Detail;
use llheat_load::perf::SampleFilter;
use llheat_load::{Input, Subject};
use llheat_model::time::LoopSamples;
use llheat_model::{Diagnostic, Diagnostics};
use llheat_page::fill;
use llheat_query::{Counts, samples_of};
use llheat_table::Format;

use super::flags::{CountPaths, never_freed};
use super::loop_table::LoopTable;
use crate::console::{Console, Outcome, Status};
use crate::guard::Product;

#[derive(Args)]
pub struct RecordingFlags {
    /// The folder for the recording [default: $LLHEAT_OUT, else llheat-out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Count the machine code that the compiler makes, and not the program as written
    #[arg(long)]
    machine: bool,
    /// With --machine, also sample the run with perf, and rank the loops by their time
    #[arg(long, requires = "machine", conflicts_with = "add")]
    time: bool,
    /// The perf to run
    #[arg(long, value_name = "PATH", default_value = "perf", requires = "time")]
    perf: PathBuf,
    /// Add to the recording, instead of starting afresh
    #[arg(long)]
    add: bool,
    /// Also compile without counters, and list the hot loops and calls that LLVM left alone, and why
    #[arg(long)]
    remarks: bool,
    /// Also write the page of `llheat report`
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    table: LoopTable,
}

impl RecordingFlags {
    /// Refuses what would fail only after the build.
    pub fn check(&self, files: &[PathBuf]) -> Result<(), Diagnostic> {
        self.html
            .iter()
            .try_for_each(|page| Product::Page.check(page, files.iter().map(PathBuf::as_path)))?;
        self.table.check()
    }

    /// `plan` has no counters yet.
    pub fn record(&self, plan: Plan, arguments: &[OsString], console: &mut Console) -> Outcome {
        let plan = &Plan {
            counters: Some(if self.machine { Counters::Machine } else { Counters::Source }),
            side_files: self.remarks.then_some(SideFile::Remarks),
            keeps_line_tables: self.time,
            ..plan
        };
        let out = &counted::outside_draft(
            self.out.clone().unwrap_or_else(llheat_load::default_recording),
        );
        let spares_stdout = self.table.table.format != Format::Table;
        let sampling =
            self.time.then_some(counted::Sampling { perf: &self.perf, read: read_samples });
        let run = counted::Run { plan, arguments, out, adds: self.add, spares_stdout, sampling };
        let recorded = run.record(&mut console.diagnostics, &console.progress)?;
        self.show(plan, out, recorded.has_remarks.then(|| out.join(REMARKS)), console)?;
        Ok(Status::of_run(recorded.has_failed))
    }

    fn show(
        &self,
        plan: &Plan,
        out: &Path,
        remarks: Option<PathBuf>,
        console: &mut Console,
    ) -> Result<(), Diagnostic> {
        let detail = match (&self.html, &remarks) {
            (Some(_), _) => Detail::Full,
            (None, Some(_)) => Detail::Calls,
            (None, None) => Detail::Blocks,
        };
        let paths = CountPaths { paths: vec![out.into()], ..CountPaths::default() };
        let inputs = paths.open(remarks.as_slice(), &mut console.diagnostics);
        let counts = never_freed(Counts::read(
            inputs,
            Default::default(),
            detail,
            &mut console.diagnostics,
        )?);
        let is_as_asked = |program: &llheat_model::Program| {
            program.is_machine() == self.machine
                && program.stage().is_some() == plan.stage.is_some()
        };
        if !self.add && !counts.programs.iter().any(is_as_asked) {
            return Err(Diagnostic::error(
                "what ran has other counters than were asked for, from an earlier build",
                "clean the build first",
            ));
        }
        counts.has_own_remarks = remarks.is_some();
        self.table.print(counts, console)?;
        if counts.has_own_remarks {
            console.note(&format!(
                "the remarks are kept: see `llheat calls {0} --remarks {0}`",
                out.display()
            ));
        }
        if let Some(file) = &self.html {
            let sources = llheat_load::source::Reader::for_page(&[]);
            let page = fill::of_counts(counts, out, &sources, &mut console.diagnostics);
            console.write_page(&page, sources, file)?;
        }
        Ok(())
    }
}

fn read_samples(profile: &Path, diagnostics: &mut Diagnostics) -> Result<LoopSamples, Diagnostic> {
    let filter = SampleFilter { expects_counters: true, ..SampleFilter::default() };
    samples_of(&Input::open(profile, Subject::Perf, diagnostics)?, &filter, diagnostics)
}
