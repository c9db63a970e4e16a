//! The table of changes and its gate, which `diff` and `compare` share.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use llheat_diff::{Comparison, Test, Unit, Verdict};
use llheat_model::text::counted;
use llheat_query::compare::{By, Compared, all_measures};
use llheat_report::diff::{DiffReport, columns};
use llheat_table::Format;

use super::flags::{TableFlags, one_of, percentage};
use crate::console::{Console, Outcome, Status};

/// A comment on a pull request may have only 65,536 characters.
const TOP_IN_MARKDOWN: usize = 100;

#[derive(Args)]
pub struct ChangeTable {
    /// What the rows are [default: loop for counts, with function for machine counts; pass for timings; function for perf]
    #[arg(long, value_name = "VIEW", value_parser = by())]
    pub by: Option<By>,
    /// What to compare: a column of counts; wall, or cpu (user and system) time; self samples, or total with callees [default: work for counts, wall for timings, self for perf]
    #[arg(long, value_name = "WHAT", value_parser = PossibleValuesParser::new(all_measures()))]
    pub measure: Option<String>,
    /// Give status 3 if the total grows by more than this, unless that is shown to be noise
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_above: Option<f64>,
    /// The order of the rows; change puts the largest first, up or down
    #[arg(long, value_name = "KEY", default_value = "change", help_heading = "Table", value_parser = sort_keys())]
    sort: String,
    #[command(flatten)]
    pub table: TableFlags,
}

fn by() -> impl TypedValueParser<Value = By> {
    one_of(By::ALL.map(|by| (by.names().0, by)).to_vec())
}

fn sort_keys() -> PossibleValuesParser {
    columns(Unit::Seconds, Test::None).sort_keys().into()
}

impl ChangeTable {
    pub fn print(
        &self,
        Compared { mut comparison, rows_are, measure, note }: Compared,
        console: &mut Console,
    ) -> Outcome {
        let format = self.table.format;
        // A script has no head line to tell it that rows are missing.
        let hides = format.is_for_people() && self.table.selection().hides_foreign();
        let note = hides
            .then(|| hide_foreign(&mut comparison, rows_are))
            .flatten()
            .or(note.map(String::from));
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
    console.check_whole()?;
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
