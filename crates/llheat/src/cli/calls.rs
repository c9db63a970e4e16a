//! `llheat calls`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use llheat_analysis::calls::{CallRow, CalleeRow, callee_rows, calls};
use llheat_ir::Detail;
use llheat_model::filter::{Pattern, choose};
use llheat_model::names::without_parameters;
use llheat_model::{Diagnostic, Diagnostics};
use llheat_report::thresholds::hint_line;
use llheat_report::{Options, Row, Selection, Table, hotness_name};

use super::flags::{CountPaths, HotnessFlags, TableFlags, never_freed, sort_keys};
use super::replay::Replay;
use crate::console::{Console, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Examples:
  llheat calls llheat-out --hotness hot
  llheat calls --remarks build --missed
  llheat calls --emit-replay inline.txt
  clang -O2 -g -mllvm -cgscc-inline-replay=inline.txt main.c")]
pub struct Calls {
    #[command(flatten)]
    inputs: CountPaths,
    /// One row for each call site, or for each callee with the sites that its hint misjudges
    #[arg(long, value_name = "WHAT", default_value = "site")]
    by: Grouping,
    /// Join the files of -fsave-optimization-record: a file, a folder to search, or -
    #[arg(long, value_name = "PATH")]
    remarks: Vec<PathBuf>,
    #[command(flatten)]
    replay: Replay,
    #[command(flatten)]
    rules: HotnessFlags,
    #[command(flatten)]
    table: TableFlags,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "count", value_parser = sort_keys::<CallRow>())]
    sort: String,
    /// Only calls of this function, matched as --function matches the caller
    #[arg(long, value_name = "NAME")]
    callee: Vec<String>,
    /// Only calls that are this hot
    #[arg(long, value_delimiter = ',', value_parser = ["hot", "warm", "cold", "unknown"])]
    hotness: Vec<String>,
    /// Only calls with this advice
    #[arg(long, value_delimiter = ',', value_parser = advice())]
    advice: Vec<String>,
    /// Only hot calls that LLVM did not inline; it needs remarks
    #[arg(long)]
    missed: bool,
}

/// The last is `no opinion` in the tables, and is taken in that spelling too.
fn advice() -> [clap::builder::PossibleValue; 4] {
    let last = clap::builder::PossibleValue::new("no-opinion").alias("no opinion");
    ["inline".into(), "keep".into(), "cannot".into(), last]
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Grouping {
    Site,
    Callee,
}

impl Calls {
    pub fn run(&self, console: &mut Console) -> Outcome {
        if self.by == Grouping::Callee {
            return self.by_callee(console);
        }
        self.replay.check_output(&self.inputs.paths)?;
        let (diagnostics, selection) = (&mut console.diagnostics, self.table.selection());
        let inputs = self.inputs.open(&self.remarks, diagnostics);
        if self.missed && self.remarks.is_empty() && !inputs.has_remarks() {
            return Err(Diagnostic::usage("--missed needs LLVM's remarks", "add --remarks PATH"));
        }
        let counts = self.inputs.read(inputs, Detail::Calls, diagnostics)?;
        if self.replay.is_asked() && counts.programs.iter().any(llheat_model::Program::is_machine) {
            return Err(Diagnostic::error(
                "machine counts lack the calls that were inlined",
                "make the replay file from a run without --machine",
            ));
        }
        let calls = never_freed(counts.calls(self.rules.policy(), diagnostics));
        let mut table = Table::new(&calls.rows);
        table.add_remarks(calls.remark_counts);
        table.select(&selection, &counts.programs, diagnostics);
        table.add_thresholds(&calls.thresholds, &selection);
        self.filter(&mut table.rows, diagnostics);
        table.filter(&self.table.query())?;
        self.replay.write(&mut table, calls, console)?;
        if self.replay.takes_stdout() {
            return Ok(Status::DONE);
        }
        table.sort(Some(&self.sort));
        let (format, top) = (self.table.format, self.table.top());
        console.print(format, &self.table.query(), |writer| {
            if self.missed {
                return table.write_as(top, writer, |format| table.not_inlined(top, format));
            }
            table.write(top, writer)?;
            calls.remark_counts.map_or(Ok(()), |_| writer.sheet(table.not_inlined(top, format)))
        })
    }

    fn filter(&self, rows: &mut Vec<&CallRow>, diagnostics: &mut Diagnostics) {
        if !self.callee.is_empty() {
            let patterns: Vec<Pattern> =
                self.callee.iter().map(|text| Pattern::new(text)).collect();
            let (is_chosen, unmatched) = choose(rows, &patterns, |row, pattern| {
                pattern.test(row.callees().flat_map(|callee| {
                    [&*callee.function, &callee.symbol, without_parameters(&callee.function)]
                }))
            });
            diagnostics
                .warn_all(unmatched.iter().map(|text| format!("no calls match --callee {text}")));
            let mut is_chosen = is_chosen.into_iter();
            rows.retain(|_| is_chosen.next() == Some(true));
        }
        let allows = |wanted: &[String], name: &str| {
            wanted.is_empty() || wanted.iter().any(|text| text.replace('-', " ") == name)
        };
        rows.retain(|row| {
            allows(&self.hotness, hotness_name(row.hotness))
                && allows(&self.advice, row.advice().name())
                && (!self.missed || row.is_missed())
        });
    }

    fn by_callee(&self, console: &mut Console) -> Outcome {
        let flags = [
            ("--remarks", !self.remarks.is_empty()),
            ("--missed", self.missed),
            ("--emit-replay", self.replay.is_asked()),
            ("--hotness", !self.hotness.is_empty()),
            ("--advice", !self.advice.is_empty()),
            (
                "this --sort key",
                CalleeRow::columns(Options::default()).sorter(&self.sort).is_none(),
            ),
        ];
        if let Some((flag, _)) = flags.into_iter().find(|&(_, is_given)| is_given) {
            return Err(Diagnostic::usage(
                format!("{flag} is about single call sites"),
                "leave out --by callee",
            ));
        }
        let (diagnostics, selection) = (&mut console.diagnostics, self.table.selection());
        let inputs = self.inputs.open(&[], diagnostics);
        let counts = self.inputs.read(inputs, Detail::Calls, diagnostics)?;
        let (policy, shares) = (self.rules.policy(), self.rules.shares());
        let rows = counts
            .rows(|program| callee_rows(program, calls(program, policy).rows, policy, shares));
        let mut table = Table::new(&rows);
        table.select(&selection, &counts.programs, diagnostics);
        let named = Selection { function: self.callee.clone(), ..Selection::default() };
        table.choose(&named, Some("--callee"), diagnostics);
        table.add_thresholds(&counts.thresholds(policy, diagnostics), &selection);
        table.head.push(hint_line(shares));
        self.table.print(table, &self.sort, console)
    }
}
