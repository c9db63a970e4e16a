//! `loops --summary`.

use std::io;

use llheat_analysis::LoopRow;
use llheat_analysis::staged::grades;
use llheat_analysis::summary::{SummaryRow, summarise};
use llheat_model::text::{counted, number, percent};
use llheat_table::{Column, Columns, Query, Sheet, Style, Writer};

use crate::Table;
use crate::staged::grade_columns;

const BAR_WIDTH: f64 = 30.0;

/// The share that the bars show.
fn foremost(row: &SummaryRow) -> Option<f64> {
    row.time_share.or(row.work_share)
}

fn columns<'a>(has_time: bool, is_suite: bool) -> Columns<'a, &'a SummaryRow> {
    let share = |key, place, title, share: fn(&SummaryRow) -> Option<f64>| {
        let cell = move |row: &SummaryRow| {
            let is_estimate = if key == "entries_share" { row.has_means } else { row.is_estimate };
            share(row)
                .map(|share| format!("{}{}", if is_estimate { "~" } else { "" }, percent(share)))
        };
        Column::new(key, share)
            .shown_as(place, title, Style::Percent)
            .cell(move |row| cell(row).unwrap_or_default())
    };
    let program = move |row: &SummaryRow| match (&row.program, row.max_trip) {
        (name, 1) if is_suite => name.as_deref().unwrap_or("(suite)").to_owned(),
        _ => String::new(),
    };
    Columns::new([
        Column::new("program", |row: &'a SummaryRow| row.program.as_deref())
            .shown(1, Style::Text)
            .cell(program),
        Column::new("max_trip", |row: &SummaryRow| row.max_trip)
            .shown_as(2, "trips", Style::Number)
            .cell(|row| format!("≤ {}", number(row.max_trip))),
        share("entries_share", 3, "entries", |row| row.entries_share),
        share("iterations_share", 4, "iterations", |row| row.iterations_share),
        share("work_share", 5, "work", |row| row.work_share),
        share("time_share", 6, "time", |row| row.time_share).only_if(has_time),
        Column::new("estimated", |row: &SummaryRow| row.is_estimate).footnote(|row| match row {
            SummaryRow { has_means: true, .. } => {
                Some("~: a loop without a histogram counts at its mean trip".into())
            }
            SummaryRow { is_estimate: true, .. } => {
                Some("~: above 16, a trip is known only to within a factor of two".into())
            }
            _ => None,
        }),
        Column::new("quality", |row: &SummaryRow| row.quality.name()).footnote(|row| {
            Some(format!("Some counts are not exact: {}", row.quality.reason()?.explanation()))
        }),
        Column::for_people(7, "", Style::Chart, |row| {
            "█".repeat((foremost(row).unwrap_or(0.0) * BAR_WIDTH).round() as usize)
        }),
    ])
}

/// Fails if `query` names a column that the summary has not.
pub fn check_columns(query: &Query) -> Result<(), llheat_model::Diagnostic> {
    columns(true, true).chosen_sheet(query, &[]).map(drop)
}

impl Table<'_, LoopRow> {
    /// `programs` weigh the same in the suite, also those of which no row was chosen.
    pub fn write_summary(&self, programs: &[&str], writer: &mut Writer) -> io::Result<()> {
        let (all, is_suite) =
            (summarise(&self.rows, programs, self.options.time), programs.len() > 1);
        let is_wanted =
            |row: &&SummaryRow| row.program.is_some() || is_suite || !writer.format.is_for_people();
        let (columns, rows) =
            (columns(self.options.time, is_suite), Vec::from_iter(all.iter().filter(is_wanted)));
        let grades = if self.options.staged { grades(&self.rows, programs) } else { Vec::new() };
        let graded = self
            .options
            .staged
            .then(|| ("beliefs", grade_columns().to_json(&Vec::from_iter(&grades))));
        writer.table("loop-summary", &columns, &rows, || self.beside.iter().cloned().chain(graded).collect(), |writer| {
            let loops = counted(self.rows.len(), "loops");
            let title = match programs {
                [program] => format!("Trips of {loops} in {program}"),
                _ => format!("Trips of {loops} in {} programs, which weigh the same in the suite", programs.len()),
            };
            let (shares, bars) = if self.options.time { ("work and time are", "time") } else { ("work is", "work") };
            let caption = format!("Entries and iterations are of these loops, and {shares} of the whole program. Bars show {bars}.");
            writer.sheet(Sheet { head: self.head.clone(), ..columns.sheet(&rows).titled(title, &caption) })?;
            if !self.options.staged {
                return Ok(());
            }
            let shown = grades.iter().filter(|grade| (is_suite || grade.program.is_none()) && grade.shares != [0.0; 3]);
            let caption = "Each is a share of the work in these loops, by how LLVM's belief compares with the mean trip.";
            writer.sheet(grade_columns().sheet(&Vec::from_iter(shown)).titled("LLVM's trip counts", caption))
        })
    }
}
