//! `llheat audit`.

use std::path::{Path, PathBuf};

use clap::Args;
use llheat_driver::Clang;
use llheat_driver::trial::Job;
use llheat_model::filter::Pattern;
use llheat_model::text::percent;
use llheat_table::Format;

use super::build_flags::BuildFlags;
use super::flags::{QueryFlags, format_or_lines, percentage};
use crate::console::{Console, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Examples:
  llheat audit main.c util.c -- input.txt
  llheat audit --clang ../llvm/build/bin/clang --build 'make -j8' --fail-above 5 -- ./app")]
pub struct Audit {
    #[command(flatten)]
    build: BuildFlags,
    /// Audit this function and its callers, instead of all hot ones: its name, else a part of it or a pattern
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// The folder for the findings and their reproducers
    #[arg(long, value_name = "DIR", default_value = "llheat-audit")]
    out: PathBuf,
    /// Give status 3 if a pass adds more error than this
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_above: Option<f64>,
    /// How to write the rows
    #[arg(long, default_value = "table", value_parser = format_or_lines(), help_heading = "Table")]
    format: Format,
    /// Show only the first N findings [default: 20 in a table, else all]
    #[arg(long, value_name = "N", help_heading = "Table")]
    top: Option<usize>,
    #[command(flatten)]
    query: QueryFlags,
}

impl Audit {
    pub fn run(&self, clang: Option<&Path>, console: &mut Console) -> Outcome {
        let (query, clang) = (self.query.query(), Clang::find(clang)?);
        llheat_report::audit::columns().check(&query)?;
        let Console { diagnostics, progress, .. } = console;
        let job =
            Job::new(self.build.sources()?, self.build.arguments.clone(), &self.out, diagnostics)?;
        let functions = Vec::from_iter(self.function.iter().map(|text| Pattern::new(text)));
        let audit = llheat_audit::audit(&job, &clang, &functions, diagnostics, progress)?;
        console.print(self.format, &query, |writer| {
            llheat_report::audit::write(&audit, self.format.top(self.top), writer)
        })?;
        if !audit.findings.is_empty() {
            console.note(&format!("reproducers for opt are in {}", self.out.display()));
        }
        let Some(limit) = self.fail_above else { return Ok(Status::DONE) };
        match audit.by_pass().first().filter(|(_, added)| added * 100.0 > limit) {
            Some((pass, added)) => {
                console.note(&format!(
                    "{pass} adds an error of {}, which is more than {limit}%",
                    percent(*added)
                ));
                Ok(Status::GATE_TRIPPED)
            }
            None => console.check_whole().map(|()| Status::DONE),
        }
    }
}
