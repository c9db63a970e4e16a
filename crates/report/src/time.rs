//! The columns and the heading of loops that have time.

use std::cmp::Ordering;

use llheat_analysis::LoopRow;
use llheat_analysis::time::{LoopTime, Timing};
use llheat_model::text::{counted, percent};
use llheat_table::{Column, Style, UNKNOWN, Value};
use serde_json::json;

use crate::{Options, Table};

/// The count of fewer is off by a tenth or more, one time in three.
const FEW_SAMPLES: u64 = 100;

fn has_few(time: &LoopTime) -> bool {
    time.samples < FEW_SAMPLES
}

fn duration(amount: f64, is_clock: bool) -> String {
    let units: &[(f64, &str)] = match is_clock {
        true => &[(1.0, " s"), (1e-3, " ms"), (1e-6, " µs"), (1e-9, " ns")],
        false => &[(1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")],
    };
    let (size, unit) =
        units.iter().find(|&&(size, _)| amount >= size * 0.9995).unwrap_or(&units[3]);
    let amount = amount / size;
    format!("{amount:.*}{unit}", if amount < 10.0 { 2 } else { usize::from(amount < 100.0) })
}

pub fn columns<'a>(options: Options) -> impl Iterator<Item = Column<'a, &'a LoopRow>> {
    let time = |row: &'a LoopRow| row.time.as_ref();
    let marked = move |row: &'a LoopRow, text: &dyn Fn(&LoopTime) -> Option<String>| {
        let marked = |time: &LoopTime| {
            Some(format!("{}{}", if has_few(time) { "~" } else { "" }, text(time)?))
        };
        time(row).and_then(marked).unwrap_or(UNKNOWN.into())
    };
    let columns = [
        Column::new("time", move |row| Some(time(row)?.own))
            .cell(move |row| marked(row, &|time| Some(duration(time.own, time.is_clock))))
            .sorts()
            .labelled("Time"),
        Column::new("time_share", move |row| Some(time(row)?.share))
            .shown_as(4, "time", Style::Share)
            .cell(move |row| marked(row, &|time| Some(percent(time.share))))
            .footnote(move |row| {
                time(row).filter(|time| has_few(time))?;
                Some(format!("~: from fewer than {FEW_SAMPLES} samples, so it may be off by a tenth or more; run for longer"))
            })
            // One sample is a large share of a shell that only started the program.
            .sorts_by("time_share", move |a, b| {
                let [a, b] = [a, b].map(|row| time(row).map(|time| (!has_few(time), time.share)));
                b.partial_cmp(&a).unwrap_or(Ordering::Equal)
            }),
        Column::new("total_time_share", move |row| time(row)?.total_share).shown_as(6, "total", Style::Percent).sorts(),
        Column::new("time_per_iteration", LoopRow::time_per_iteration)
            .shown_as(8, "per iteration", Style::Number)
            .cell(move |row| marked(row, &|time| Some(duration(row.time_per_iteration().filter(|_| time.samples > 0)?, time.is_clock))))
            .sorts(),
        Column::new("samples", move |row| Some(time(row)?.samples)).sorts().labelled("Samples"),
        Column::new("time_quality", move |row| {
            time(row).map_or(Value::Null, |time| if has_few(time) { "few-samples" } else { "sampled" }.into())
        }),
    ];
    columns.into_iter().filter(move |_| options.time)
}

impl Table<'_, LoopRow> {
    /// Gives the table the columns of time, and says what lies in none of its rows.
    pub fn add_time(&mut self, timing: Option<&Timing>) {
        let Some(Timing { event, is_clock, has_counters, programs }) = timing else { return };
        self.options.time = true;
        let counters = if *has_counters { ", with the counters' own" } else { "" };
        let shown = self.programs();
        for program in
            programs.iter().filter(|it| shown.contains(&&*it.name) || programs.len() == 1)
        {
            let name =
                if programs.len() > 1 { format!("{}: ", program.name) } else { String::new() };
            let other = match program.other_loops_share {
                0.0 => String::new(),
                share => format!(", and {} in loops that have no row", percent(share)),
            };
            self.head.push(format!(
                "{name}Time is {} of {event}, from {}{counters}. {} of it is in no loop{other}.",
                duration(program.time, *is_clock),
                counted(program.samples as usize, "samples"),
                percent(program.no_loop_share),
            ));
        }
        let programs = programs.iter().map(|it| {
            json!({"program": it.name, "time": it.time, "samples": it.samples, "no_loop_share": it.no_loop_share, "other_loops_share": it.other_loops_share})
        });
        let unit = if *is_clock { "seconds" } else { "events" };
        self.beside.push((
            "time",
            json!({"event": event, "unit": unit, "programs": programs.collect::<Vec<_>>()}),
        ));
    }
}
