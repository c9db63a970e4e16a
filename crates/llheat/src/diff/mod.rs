//! `llheat diff`.

mod compare;
mod filters;
mod load;
mod sides;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use llheat_diff::{Comparison, Cost, Verdict};
use llheat_report::diff::DiffReport;
use llheat_report::text;

pub use compare::{Compared, Question, compare};
pub use sides::Sides;

use crate::arguments::{Format, Selection, Table};
use crate::failure::{self, Failure, Status};
use crate::inputs::Reader;
use crate::output;
use crate::tree::open::Choice;

/// A comment on a pull request may have only 65,536 characters.
const TOP_IN_MARKDOWN: usize = 100;

#[derive(Args)]
#[command(
    override_usage = "llheat diff [OPTIONS] OLD NEW\n       llheat diff [OPTIONS] --old PATH... --new PATH...",
    after_help = "Examples:
  llheat diff before-out after-out --by function
  llheat diff old.data new.data
  llheat diff --old base-*.log --new branch-*.log --fail-above 5 --format markdown

Here --program, --function and --file take a whole name or a pattern, and no part of a name,
so that both sides choose alike. Markdown has 100 rows unless --top says otherwise."
)]
pub struct Diff {
    /// A recording, IR, timing reports or traces, or a perf profile
    #[arg(value_name = "OLD", required_unless_present = "old", requires = "after")]
    before: Option<PathBuf>,
    /// One of the same kind
    #[arg(value_name = "NEW")]
    after: Option<PathBuf>,
    /// Several runs of the old side, each a file or a folder
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "new", conflicts_with = "before")]
    old: Vec<PathBuf>,
    /// Those of the new side
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "old", conflicts_with = "before")]
    new: Vec<PathBuf>,
    /// Take each entry of a folder as a run, instead of summing them
    #[arg(long)]
    runs: bool,
    /// What the rows are [default: loop for counts, pass for timings, function for perf]
    #[arg(long, value_name = "VIEW")]
    by: Option<By>,
    /// What to compare [default: work for counts, wall for timings, self for perf]
    #[arg(long, value_name = "WHAT")]
    measure: Option<Measure>,
    /// Give status 3 if the total grows by more than this, unless that is shown to be noise
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_above: Option<f64>,
    /// In a folder of IR, take each subfolder as a program
    #[arg(long)]
    suite: bool,
    /// Of perf profiles: which event [default: the first that has samples]
    #[arg(long, short, value_name = "NAME")]
    event: Option<String>,
    /// Of perf profiles: look for binaries and debug files below this folder
    #[arg(long, value_name = "DIR")]
    symfs: Option<PathBuf>,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "change", help_heading = "Table")]
    sort: Key,
    #[command(flatten)]
    table: Table,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum By {
    #[value(alias = "loops")]
    Loop,
    #[value(alias = "functions")]
    Function,
    #[value(alias = "calls")]
    Call,
    #[value(alias = "passes")]
    Pass,
    #[value(alias = "files")]
    File,
    #[value(alias = "headers")]
    Header,
    #[value(alias = "templates")]
    Template,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Measure {
    /// IR instructions run in a loop or function
    Work,
    /// Of a loop
    Iterations,
    /// Of a loop or function
    Entries,
    /// Of a call
    Count,
    /// Wall time
    Wall,
    /// User and system time, from reports; a busy machine disturbs it less
    Cpu,
    /// A function's own samples
    #[value(name = "self")]
    Own,
    /// With those of its callees
    Total,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Key {
    /// Largest first, up or down
    Change,
    Growth,
    Relative,
    Old,
    New,
    Name,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("give a percentage, such as 5 or 2.5%")
}

pub fn run(arguments: &Diff) -> Result<Status, Failure> {
    let Diff { before, after, old, new, table: Table { format, selection }, .. } = arguments;
    let [old, new] =
        [(before, old), (after, new)].map(|(one, more)| one.iter().chain(more).cloned().collect());
    let sides = Sides::new(old, new, arguments.runs)?;
    let choice = Choice {
        event: arguments.event.clone(),
        symfs: arguments.symfs.clone(),
        comm: selection.program.clone(),
        ..Choice::default()
    };
    let &Diff { by, measure, suite, .. } = arguments;
    let mut reader = Reader::new();
    let Compared { mut comparison, rows_are, measure, mut warnings } = compare(
        &sides,
        &Question { by, measure, suite, selection: selection.clone(), choice },
        &mut reader,
    )?;
    // A script has no head line to tell it that rows are missing.
    let is_for_people = matches!(format, Format::Table | Format::Markdown);
    let note = is_for_people.then(|| hide_foreign(&mut comparison, selection, rows_are)).flatten();
    sort(&mut comparison, arguments.sort);
    warnings.iter().for_each(|warning| failure::warn(warning));
    warnings.append(&mut reader.left_out);
    let report = DiffReport {
        comparison: &comparison,
        rows_are,
        measure,
        note,
        top: format.top(selection.top.or((*format == Format::Markdown).then_some(TOP_IN_MARKDOWN))),
        warnings: &warnings,
        width: output::terminal_width(),
    };
    output::to_stdout(*format == Format::Table, |out| report.write((*format).into(), out))?;
    // A total that lacks an input proves nothing either way.
    match arguments.fail_above {
        Some(limit) if reader.status == Status::DONE => Ok(gate(&comparison, limit)),
        _ => Ok(reader.status),
    }
}

/// Drops the rows from outside a Rust workspace, as the other tables do, and returns a line that
/// says so. The total keeps them, since the user's code made them run.
fn hide_foreign(
    comparison: &mut Comparison,
    selection: &Selection,
    rows_are: &str,
) -> Option<String> {
    if selection.all_code || !selection.function.is_empty() || !selection.file.is_empty() {
        return None;
    }
    let hidden = comparison.rows.extract_if(.., |row| row.item.is_foreign);
    let changed = hidden.filter(|row| row.status != llheat_diff::Status::Same).count();
    (changed > 0).then(|| {
        let rows = text::counted(changed, &format!("changed {rows_are}"));
        format!("--all-code adds {rows} from outside the workspace, which the total includes.")
    })
}

fn gate(comparison: &Comparison, percent: f64) -> Status {
    let total = &comparison.total;
    let growth = total
        .relative()
        .map_or("from nothing".into(), |growth| format!("by {:.1}%", growth * 100.0));
    if total.exceeds(percent / 100.0) {
        failure::progress(&format!("the total grew {growth}, which is more than {percent}%"));
        return Status::GATE_TRIPPED;
    }
    if total.verdict == Verdict::Noise
        && total.relative().is_some_and(|growth| growth * 100.0 > percent)
    {
        failure::warn(&format!(
            "the total grew {growth}, but the runs vary too much to tell that from noise; give more of them"
        ));
    }
    Status::DONE
}

fn sort(comparison: &mut Comparison, key: Key) {
    let number = |row: &llheat_diff::Row| match key {
        Key::Change | Key::Name => None,
        Key::Growth => row.change.difference().map(Cost::to_f64),
        Key::Relative => row.change.relative().or_else(|| {
            row.change.difference().filter(|it| it.to_f64() > 0.0).map(|_| f64::INFINITY)
        }),
        Key::Old => row.change.old.map(Cost::to_f64),
        Key::New => row.change.new.map(Cost::to_f64),
    };
    match key {
        Key::Name => comparison.rows.sort_by(|a, b| a.item.name.cmp(&b.item.name)),
        _ => comparison.rows.sort_by(|a, b| crate::found::falling(number(a), number(b))),
    }
}
