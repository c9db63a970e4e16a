//! The loop table, which `loops`, `run` and `cargo` print.

use clap::Args;
use llheat_analysis::{LoopRow, group_templates};
use llheat_model::Diagnostic;
use llheat_report::{Table, histogram};
use llheat_table::Format;

use super::flags::{TableFlags, never_freed, sort_keys};
use crate::console::Console;
use crate::counts::{Counts, Loops};

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct LoopTable {
    #[command(flatten)]
    pub table: TableFlags,
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "work", value_parser = sort_keys::<LoopRow>())]
    sort: String,
    /// Give one row for all instances of a template's loop
    #[arg(long)]
    group_templates: bool,
    /// Draw each row's trip histogram in full, below the table
    #[arg(long)]
    histograms: bool,
}

impl LoopTable {
    /// With remarks, the hot loops that were not vectorised follow. If they are the build's own, so do the calls.
    pub fn print(&self, counts: &Counts, console: &mut Console) -> Result<(), Diagnostic> {
        let (format, top, selection) =
            (self.table.format, self.table.top(), self.table.selection());
        let Loops { rows, remark_counts } = counts.loops(&mut console.diagnostics);
        let mut table = Table::new(&*never_freed(rows));
        table.select(&selection, &counts.programs, &mut console.diagnostics);
        if self.group_templates {
            table.rows = Vec::from_iter(&*never_freed(group_templates(
                table.rows.into_iter().cloned().collect(),
            )));
        }
        table.add_remarks(remark_counts);
        table.sort(Some(&self.sort));
        let not_inlined = (counts.has_own_remarks && format.is_for_people()).then(|| {
            // What could be said of the remarks has been said with the loops.
            let (calls, mut ignored) =
                (counts.calls(Default::default(), &mut Default::default()), Default::default());
            let mut table = Table::new(&calls.rows);
            table.select(&selection, &counts.programs, &mut ignored);
            table.sort(None);
            table.not_inlined(top, format)
        });
        console.print(format, |writer| {
            table.write(top, writer)?;
            if self.histograms && format == Format::Table {
                histogram::write(table.shown(top), writer.section()?)?;
            }
            let not_vectorised = remark_counts.map(|_| table.not_vectorised(top, format));
            not_vectorised.into_iter().chain(not_inlined).try_for_each(|sheet| writer.sheet(sheet))
        })
    }
}
