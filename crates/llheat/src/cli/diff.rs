//! `llheat diff`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use llheat_diff::{Comparison, Test, Unit, Verdict};
use llheat_load::perf::SampleFilter;
use llheat_load::programs;
use llheat_model::text::counted;
use llheat_model::{Diagnostic, Severity};
use llheat_report::diff::{DiffReport, columns};
use llheat_table::Format;

use super::flags::{TableFlags, folder};
use crate::compare::{By, Compared, DiffOptions, all_measures, compare, open_side};
use crate::console::{Console, Outcome, Status};

/// A comment on a pull request may have only 65,536 characters.
const TOP_IN_MARKDOWN: usize = 100;

#[derive(Args)]
#[command(
    override_usage = "llheat diff [OPTIONS] OLD NEW\n       llheat diff [OPTIONS] --old PATH... --new PATH...",
    after_help = "Examples:
  llheat diff before-out after-out --by function
  llheat diff old.data new.data
  llheat diff --old base-*.log --new branch-*.log --fail-above 5 --format markdown

--program, --function and --file choose among the names of both sides together.
Markdown has 100 rows unless --top says otherwise."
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
    #[arg(long, value_name = "VIEW", value_parser = by())]
    by: Option<By>,
    /// What to compare: a column of counts; wall, or cpu (user and system) time; self samples, or total with callees [default: work for counts, wall for timings, self for perf]
    #[arg(long, value_name = "WHAT", value_parser = PossibleValuesParser::new(all_measures()))]
    measure: Option<String>,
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
    #[arg(long, value_name = "DIR", value_parser = folder())]
    symfs: Option<PathBuf>,
    /// The order of the rows; change puts the largest first, up or down
    #[arg(long, value_name = "KEY", default_value = "change", help_heading = "Table", value_parser = sort_keys())]
    sort: String,
    #[command(flatten)]
    table: TableFlags,
}

fn by() -> impl TypedValueParser<Value = By> {
    let find = |name: String| {
        By::ALL.into_iter().find(|by| by.names().0 == name).ok_or("there is no such view")
    };
    PossibleValuesParser::new(By::ALL.map(|by| by.names().0)).try_map(find)
}

fn sort_keys() -> PossibleValuesParser {
    columns(Unit::Seconds, Test::None).sort_keys().into()
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("give a percentage, such as 5 or 2.5%")
}

impl Diff {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let (diagnostics, format, selection) =
            (&mut console.diagnostics, self.table.format, &self.table.selection());
        let [old, new] = [(&self.before, &self.old), (&self.after, &self.new)]
            .map(|(one, more)| [one.as_slice(), more].concat());
        let sides =
            [open_side(&old, self.runs, diagnostics)?, open_side(&new, self.runs, diagnostics)?];
        let (event, symfs, comm) =
            (self.event.clone(), self.symfs.clone(), selection.program.clone());
        let options = DiffOptions {
            by: self.by,
            measure: self.measure.as_deref(),
            selection,
            programs: programs::Options { is_suite: self.suite, all_builds: false },
            samples: SampleFilter { event, symfs, comm, ..SampleFilter::default() },
        };
        let Compared { mut comparison, rows_are, measure } =
            compare(&sides, &options, diagnostics, &console.progress)?;
        // A script has no head line to tell it that rows are missing.
        let hides = format.is_for_people() && selection.hides_foreign();
        let note = hides.then(|| hide_foreign(&mut comparison, rows_are)).flatten();
        let top = format
            .top(self.table.rows.top.or((format == Format::Markdown).then_some(TOP_IN_MARKDOWN)));
        let report =
            DiffReport { comparison: &comparison, rows_are, measure, note, sort: &self.sort, top };
        console.print(format, &self.table.query(), |writer| report.write(writer))?;
        self.fail_above.map_or(Ok(Status::DONE), |percent| gate(&comparison, percent, console))
    }
}

/// Drops the rows from outside a Rust workspace, as the other tables do, and returns a line that
/// says so. The total keeps them, since the user's code made them run.
fn hide_foreign(comparison: &mut Comparison, rows_are: &str) -> Option<String> {
    let hidden = comparison.rows.extract_if(.., |row| row.item.is_foreign);
    let changed = hidden.filter(|row| row.status != llheat_diff::Status::Same).count();
    let rows = counted(changed, &format!("changed {rows_are}"));
    (changed > 0).then(|| {
        format!("--all-code adds {rows} from outside the workspace, which the total includes.")
    })
}

fn gate(Comparison { total, .. }: &Comparison, percent: f64, console: &mut Console) -> Outcome {
    // A total that lacks a part proves nothing either way.
    if let Some(gap) =
        console.diagnostics.all().iter().find(|diagnostic| diagnostic.severity != Severity::Warning)
    {
        let message = format!("--fail-above cannot judge an incomplete run: {gap}");
        return Err(Diagnostic::error(
            message,
            "compare runs that went to their end, and whose files are whole",
        ));
    }
    let growth = total
        .relative()
        .map_or("from nothing".into(), |growth| format!("by {:.1}%", growth * 100.0));
    if total.exceeds(percent / 100.0) {
        console.note(&format!("the total grew {growth}, which is more than {percent}%"));
        return Ok(Status::GATE_TRIPPED);
    }
    if total.verdict == Verdict::Noise
        && total.relative().is_some_and(|growth| growth * 100.0 > percent)
    {
        let warning = format!(
            "the total grew {growth}, but the runs vary too much to tell that from noise; give more of them"
        );
        console.diagnostics.warn(warning);
    }
    Ok(Status::DONE)
}
