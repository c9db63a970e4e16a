//! `llheat calls`.

mod by_callee;
mod choice;
mod order;
pub mod policy;
pub mod remarks;
mod replay;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use llheat_analysis::calls::remarks::Inlining;
use llheat_analysis::calls::{self, CallRow};
use llheat_analysis::thresholds::Policy;
use llheat_ir::Detail;
use llheat_report::calls::{View, call_sheet, not_inlined_sheet};
use llheat_report::{Options, Row, Sheet};

use crate::arguments::{Format, Inputs, Selection, Table};
use crate::failure::{Failure, Status};
use crate::found::Found;
use crate::output;
use choice::Choice;
use order::CallKey;
use policy::{Cutoffs, Hints, Judged};
use replay::Replay;

#[derive(Args)]
#[command(after_help = "Examples:
  llheat calls llheat-out --hotness hot
  llheat calls --remarks build --missed
  llheat calls --emit-replay inline.txt
  clang -O2 -g -mllvm -cgscc-inline-replay=inline.txt main.c")]
pub struct Calls {
    #[command(flatten)]
    pub inputs: Inputs,
    /// One row for each call site, or for each callee with the sites that its hint misjudges
    #[arg(long, value_name = "WHAT", default_value = "site")]
    pub by: Grouping,
    /// Join the YAML of -fsave-optimization-record: a file, a folder to search, or -
    #[arg(long, value_name = "PATH")]
    pub remarks: Vec<PathBuf>,
    #[command(flatten)]
    pub replay: Replay,
    #[command(flatten)]
    pub cutoffs: Cutoffs,
    #[command(flatten)]
    pub hints: Hints,
    #[command(flatten)]
    pub table: Table,
    #[command(flatten)]
    pub choice: Choice,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Grouping {
    Site,
    Callee,
}

/// The calls of some programs.
pub struct Sites {
    pub found: Found<CallRow>,
    /// Each program's name and IR instructions.
    sizes: Vec<(String, u64)>,
}

pub fn run(arguments: &Calls) -> Result<Status, Failure> {
    let Calls { inputs, table: Table { format, selection }, choice, replay, .. } = arguments;
    let policy = arguments.cutoffs.policy();
    if arguments.by == Grouping::Callee {
        return by_callee::run(arguments, policy);
    }
    let Some(mut sites) = read(inputs, selection, policy, &arguments.remarks) else {
        return Ok(Status::FAILED);
    };
    choice.filter(&mut sites.found);
    replay.write(&mut sites)?;
    let Sites { mut found, .. } = sites;
    if replay.takes_stdout() {
        found.warn();
        return Ok(found.reader.status);
    }
    // The calls that were not inlined may be anywhere among the rows.
    let top = format.top(selection.top).filter(|_| arguments.remarks.is_empty());
    choice.sort.sort(&mut found.rows, top);
    print(found, *format, selection.top, |found, view| {
        let all = (!choice.missed).then(|| call_sheet(&found.rows, &found.head, view));
        let missed = (!arguments.remarks.is_empty()).then(|| {
            let head = if choice.missed { &found.head[..] } else { &[] };
            Sheet { head, ..missed_sheet(&found.rows, view) }
        });
        all.into_iter().chain(missed).collect()
    })
}

/// `None` if nothing could be read, which has been reported.
pub fn read(
    inputs: &Inputs,
    selection: &Selection,
    policy: Policy,
    remarks: &[PathBuf],
) -> Option<Sites> {
    let (mut judged, mut sizes) = (Judged::default(), Vec::new());
    let mut found = Found::read(inputs, Detail::Calls, &remarks::EVERYTHING, |program| {
        let calls = calls::calls(program, policy);
        judged.add_calls(program, &calls);
        sizes.push((program.name.clone(), calls.instructions));
        calls.rows
    })?;
    if !remarks.is_empty() {
        let joined = remarks::join(remarks, Inlining::new(&mut found.rows), &mut found.reader);
        joined.tell(&mut found, remarks::Origin::Given);
    }
    remarks::choose(&mut found, selection);
    judged.tell(&mut found, selection);
    Some(Sites { found, sizes })
}

fn missed_sheet(rows: &[CallRow], view: View) -> Sheet<'static> {
    let missed: Vec<_> = rows.iter().filter(|row| row.is_missed()).cloned().collect();
    not_inlined_sheet(&missed, view)
}

/// Prints the hot calls that were not inlined, below a table that has given the warnings.
pub fn show_missed(inputs: &Inputs, table: &Table, remarks: &[PathBuf]) -> Result<(), Failure> {
    let Table { format, selection } = table;
    let Some(Sites { mut found, .. }) = read(inputs, selection, Policy::default(), remarks) else {
        return Ok(());
    };
    CallKey::Count.sort(&mut found.rows, None);
    let sheet = missed_sheet(&found.rows, view(*format, selection.top));
    output::to_stdout(*format == Format::Table, |out| write_below(sheet, *format, out))
}

pub fn view(format: Format, top: Option<usize>) -> View {
    View { format: format.into(), top: format.top(top) }
}

/// Writes a further table, in the formats that are for people.
pub fn write_below(sheet: Sheet, format: Format, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Table => {
            writeln!(out).and_then(|()| sheet.write_table(output::terminal_width(), out))
        }
        Format::Markdown => writeln!(out).and_then(|()| sheet.write_markdown(&[], out)),
        Format::Json | Format::Csv => Ok(()),
    }
}

/// As [`Found::print`], but people get `sheets`.
fn print<R: Row>(
    found: Found<R>,
    format: Format,
    top: Option<usize>,
    sheets: impl for<'a> Fn(&'a Found<R>, View) -> Vec<Sheet<'a>>,
) -> Result<Status, Failure> {
    if matches!(format, Format::Json | Format::Csv) {
        return found.print(format, top, Options::default(), |_, _| Ok(()));
    }
    found.warn();
    let warnings = [&found.warnings[..], &found.reader.left_out].concat();
    let mut sheets = sheets(&found, view(format, top)).into_iter();
    output::to_stdout(format == Format::Table, |out| {
        match sheets.next() {
            Some(first) if format == Format::Table => {
                first.write_table(output::terminal_width(), out)?
            }
            Some(first) => first.write_markdown(&warnings, out)?,
            None => {}
        }
        sheets.by_ref().try_for_each(|sheet| write_below(sheet, format, out))
    })?;
    // The process is about to end, and freeing a large program takes a tenth of its time.
    Ok(std::mem::ManuallyDrop::new(found).reader.status)
}
