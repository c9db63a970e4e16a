//! The loop table, which `loops`, `run` and `cargo` print.

use clap::Args;
use llheat_analysis::{LoopRow, group_templates};
use llheat_model::Diagnostic;
use llheat_query::{Counts, Loops};
use llheat_report::{Row, Table, histogram, summary};
use llheat_table::{Column, Format, Style};

use super::flags::{ALL_COLUMNS, TableFlags, never_freed, sort_keys};
use crate::console::{Console, Outcome};

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct LoopTable {
    #[command(flatten)]
    pub table: TableFlags,
    /// The order of the rows [default: time_share with time, share in a table of several programs, else work]
    #[arg(long, value_name = "KEY", value_parser = sort_keys::<LoopRow>())]
    sort: Option<String>,
    /// Instead of the loops, the share of entries, iterations, work and time that lies in short trips
    #[arg(long, conflicts_with_all = ["sort", "histograms", "top"])]
    summary: bool,
    /// Give one row for all instances of a template's loop
    #[arg(long)]
    group_templates: bool,
    /// Draw each row's trip histogram in full, below the table
    #[arg(long)]
    histograms: bool,
}

impl LoopTable {
    /// Refuses a field that no loop could have, before a build is spent on it.
    pub fn check(&self) -> Result<(), Diagnostic> {
        let (query, source) =
            (self.table.query(), Column::for_people(0, "source", Style::Text, |_| String::new()));
        let columns =
            LoopRow::columns(ALL_COLUMNS).and([source.only_if(self.table.format != Format::Lines)]);
        match self.summary {
            true if self.table.format == Format::Lines => Err(Diagnostic::usage(
                "a summary has no lines of source",
                "choose another --format",
            )),
            true => columns
                .filter(&query, &mut Vec::new())
                .and_then(|()| summary::check_columns(&query)),
            false => columns.check(&query),
        }
    }

    /// With remarks, the hot loops that were not vectorised follow. If they are the build's own, so do the calls.
    pub fn print(&self, counts: &Counts, console: &mut Console) -> Outcome {
        let (format, top, selection) =
            (self.table.format, self.table.top(), self.table.selection());
        let Loops { rows, remark_counts, timing } = counts.loops(&mut console.diagnostics);
        let has_decisions =
            rows.iter().flat_map(|row| &row.remarks).any(|remarks| remarks.decision.is_some());
        let mut table = Table::new(&*never_freed(rows));
        table.select(&selection, &counts.programs, &mut console.diagnostics);
        if self.group_templates {
            table.rows = Vec::from_iter(&*never_freed(group_templates(
                table.rows.into_iter().cloned().collect(),
            )));
        }
        table.add_remarks(remark_counts);
        table.add_time(timing.as_ref());
        let (query, programs, usual_key) =
            (&self.table.query(), table.programs(), table.usual_key(format));
        table.filter(query)?;
        if self.summary {
            if counts.programs.is_empty() {
                return Err(Diagnostic::error(
                    "a profile alone has no trips",
                    "give a recording of the same program too",
                ));
            }
            return console.print(format, query, |writer| table.write_summary(&programs, writer));
        }
        table.sort(Some(self.sort.as_deref().unwrap_or(usual_key)));
        let not_inlined = (counts.has_own_remarks
            && format.is_for_people()
            && query.conditions.is_empty())
        .then(|| {
            // What could be said of the remarks has been said with the loops.
            let (calls, mut ignored) =
                (counts.calls(Default::default(), &mut Default::default()), Default::default());
            let mut table = Table::new(&calls.rows);
            table.select(&selection, &counts.programs, &mut ignored);
            table.sort(None);
            table.not_inlined(top, format)
        });
        console.print(format, query, |writer| {
            table.write(top, writer)?;
            if self.histograms && format == Format::Table {
                histogram::write(table.shown(top), writer.section()?)?;
            }
            let not_vectorised =
                remark_counts.filter(|_| has_decisions).map(|_| table.not_vectorised(top, format));
            let bypassed = format.is_for_people().then(|| table.bypassed(top, format)).flatten();
            not_vectorised
                .into_iter()
                .chain(bypassed)
                .chain(not_inlined)
                .try_for_each(|sheet| writer.sheet(sheet))
        })
    }
}
