//! The columns of a loop.

use std::cmp::Ordering;

use llheat_analysis::{IrInstructions, LoopRow, Rate};
use llheat_model::text::{fit, number};
use llheat_model::{Bucket, Quality, Site, Statement};
use llheat_table::{Column, Columns, Style, Value};

use crate::row::{hotness_name, quality, quality_reason};
use crate::{Options, Row, decimal, histogram, machine, optimised, site, time};

const NOTED_NAME_WIDTH: usize = 20;

impl Row for LoopRow {
    const KIND: &'static str = "loops";
    const CAPTION: &'static str =
        "Counts are of loops as written, before inlining, unrolling and vectorising.";
    const MACHINE_CAPTION: &'static str =
        "Counts are of the machine loops that were made of each loop of the source.";
    const TELLS_OF_IDLE: bool = true;

    fn facets(rows: &[&Self]) -> Options {
        let any = |has: fn(&Self) -> bool| rows.iter().any(|row| has(row));
        Options {
            remarks: any(|row| row.remarks.is_some()),
            machine: any(|row| row.site().is_machine),
            time: any(|row| row.time.is_some()),
            staged: any(|row| row.staged.is_some()),
            ..Options::default()
        }
    }

    fn columns<'a>(options: Options) -> Columns<'a, &'a Self> {
        let counts = |row: &'a Self| row.counts.as_ref();
        let decision = |row: &'a Self| row.remarks.as_ref()?.decision.as_ref();
        Columns::new(site::names())
            .and(site::position())
            .and([
                Column::order("source", |a: &Self, b: &Self| {
                    (a.site().order(), a.depth).cmp(&(b.site().order(), b.depth))
                }),
                Column::new("column", |row: &Self| row.site().column),
                Column::new("header", |row: &Self| &*row.header),
                Column::new("statement", |row: &Self| keyword(row.statement)),
                Column::new("depth", |row: &Self| row.depth).shown(90, Style::Number).sorts(),
                Column::new("irreducible", |row: &Self| row.irreducible),
                Column::new("entries", move |row| Some(counts(row)?.entries))
                    .shown(20, Style::Number)
                    .sorts()
                    .labelled("Entries")
                    .measures("entries"),
                Column::new("iterations", move |row| counts(row)?.iterations)
                    .shown(22, Style::Number)
                    .sorts()
                    .labelled("Iterations")
                    .measures("iterations"),
                Column::new("header_count", move |row| Some(counts(row)?.header_count))
                    .shown_as(24, "header runs", Style::Number)
                    .cell(move |row| {
                        let stands_in = counts(row).filter(|counts| counts.iterations.is_none());
                        stands_in.map(|counts| number(counts.header_count)).unwrap_or_default()
                    })
                    .sorts()
                    .labelled("Header runs")
                    .measures("header runs"),
                Column::new("backedges", move |row| Some(counts(row)?.backedges)),
                Column::new("unfinished", move |row| counts(row)?.unfinished).sorts(),
                Column::new("trips.min", |row: &Self| row.range().0)
                    .shown(40, Style::Number)
                    .sorts()
                    .labelled("Shortest trip"),
                Column::new("trips.mean", |row: &Self| decimal::number(row.mean_trip()?, None))
                    .shown(42, Style::Number)
                    .cell(|row| decimal::mean(row.mean_trip()))
                    .sorts_by("mean", |a, b| decimal::compare(a.mean_trip(), b.mean_trip()))
                    .labelled("Mean trip"),
                Column::new("trips.max", |row: &Self| row.range().1)
                    .shown(44, Style::Number)
                    .sorts()
                    .labelled("Longest trip"),
                Column::new("trips.histogram", |row: &Self| {
                    Some(Value::list(row.trips()?.histogram.iter().map(bucket)))
                })
                .shown_as(46, "trips", Style::Chart)
                .cell(|row| {
                    row.trips()
                        .map(|trips| histogram::sparkline(&trips.histogram))
                        .unwrap_or_default()
                }),
                Column::new("work", |row: &Self| row.work.counted())
                    .sorts_by("work", |a, b| b.work.compare(a.work))
                    .labelled("Own work")
                    .measures(machine::work_unit(options)),
                Column::new("total_work", |row: &Self| row.total_work.counted())
                    .sorts_by("total_work", |a, b| b.total_work.compare(a.total_work))
                    .labelled("With inner loops")
                    .measures_within(machine::work_unit(options), "work"),
                Column::new("share", |row: &Self| row.share)
                    .shown(10, Style::Share)
                    .sorts()
                    .labelled("Share"),
                Column::new("frequency", |row: &Self| decimal::number(row.frequency?, None))
                    .shown(30, Style::Number)
                    .cell(|row| decimal::estimate(row.frequency, row.counts.is_some())),
                Column::new("unbounded", |row: &Self| {
                    row.frequency.is_some_and(Rate::is_unbounded)
                }),
                Column::new("instances", |row: &Self| row.instances),
                site::system(),
                quality(80, Self::quality),
                Column::for_people(82, "notes", Style::Caveat, |row| {
                    notes(row, NOTED_NAME_WIDTH).join(", ")
                }),
                Column::new("merged", |row: &Self| row.is_merged),
                Column::new("within", |row: &Self| row.id.within.as_deref()),
                Column::new("hotness", |row: &Self| hotness_name(row.hotness()))
                    .only_if(options.remarks),
                Column::new("vectorized", move |row| Some(decision(row)?.outcome.name()))
                    .shown_as(92, "vectorised", Style::Text)
                    .labelled("Vectorised")
                    .only_if(options.remarks),
                Column::new("remark", move |row| decision(row)?.reason.as_deref())
                    .labelled("LLVM's remark")
                    .only_if(options.remarks),
                quality_reason(Self::quality),
            ])
            .and(machine::mix(
                options,
                |row: &Self| row.work.counted(),
                |row| Some(row.machine.as_ref()?.mix),
            ))
            .and(machine::copies(options))
            .and([Column::new("innermost", |row: &Self| row.is_innermost)])
            .and(optimised::columns(options))
            .and(time::columns(options))
            .and(crate::staged::columns(options))
    }

    fn site(&self) -> &Site {
        &self.id.site
    }

    fn rank(&self, other: &Self) -> Ordering {
        other.work.compare(self.work).then_with(|| self.site().order().cmp(&other.site().order()))
    }

    fn share(&self) -> Option<f64> {
        self.share
    }

    fn time_share(&self) -> Option<f64> {
        Some(self.time.as_ref()?.share)
    }

    fn never_ran(&self) -> bool {
        self.total_work == IrInstructions::NONE && self.quality() == Quality::Exact
    }
}

pub(crate) fn bucket(bucket: &Bucket) -> Value<'static> {
    Value::object([
        ("min", bucket.from.into()),
        ("max", bucket.to.into()),
        ("count", bucket.entries.into()),
    ])
}

pub fn keyword(statement: Statement) -> Option<&'static str> {
    match statement {
        Statement::For => Some("for"),
        Statement::While => Some("while"),
        Statement::Do => Some("do"),
        Statement::Other => None,
    }
}

/// What is unusual about a loop, in a word or two each. A name is cut to `name_width`.
pub fn notes(row: &LoopRow, name_width: usize) -> Vec<String> {
    let unfinished =
        row.counts.as_ref().and_then(|counts| counts.unfinished).filter(|&count| count > 0);
    let within = row.id.within.as_deref().map(llheat_model::names::short);
    let within =
        within.as_ref().and_then(|name| name.rsplit("::").find(|part| !part.starts_with('{')));
    let notes = [
        unfinished.map(|count| format!("{} unfinished", number(count))),
        row.time.as_ref().filter(|time| time.is_shared).map(|_| "time of all instances".into()),
        row.irreducible.then(|| "irreducible".into()),
        row.is_merged.then(|| "merged".into()),
        within.map(|name| format!("in {}", fit(name, name_width))),
        (row.instances > 1).then(|| format!("{} instances", row.instances)),
    ];
    notes.into_iter().flatten().collect()
}
