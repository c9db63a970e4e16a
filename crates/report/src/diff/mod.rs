//! How changes are shown.

mod listing;
mod programs;

use std::io;

use llheat_diff::{Change, Comparison, Cost, Row, Status, Test, Unit, Verdict};
use llheat_model::text;
use llheat_table::{
    Beside, Column, Columns, Format, Sheet, Style, UNKNOWN, Value, Writer, falling,
};
use serde_json::json;

use crate::row::{quality, quality_reason};
use crate::site::Places;
pub use listing::SideBySide;

/// In Markdown, the rows after these are folded away.
const IN_SIGHT: usize = 20;
/// Of a name in Markdown, where those of templates would fill a comment.
const LONGEST_NAME: usize = 200;
/// Of the path to the function that explains the change.
const STEPS_SHOWN: usize = 6;

pub struct DiffReport<'a> {
    pub comparison: &'a Comparison,
    /// What the rows are, in the plural.
    pub rows_are: &'static str,
    /// What is compared of each.
    pub measure: &'static str,
    /// A line for the head, on rows that were left out.
    pub note: Option<String>,
    pub sort: &'a str,
    pub top: usize,
}

/// The rows come with the largest change first, up or down.
pub fn columns<'a>(unit: Unit, test: Test) -> Columns<'a, &'a Row> {
    let size = |cost: Option<Cost>| cost.map(Cost::to_f64);
    let growth = move |row: &Row| size(row.change.difference());
    // What is new has grown more than anything else.
    let factor = move |row: &Row| {
        row.change.relative().or(growth(row).filter(|&growth| growth > 0.0).map(|_| f64::INFINITY))
    };
    let side = |key, place, cost: fn(&Row) -> Option<Cost>| {
        Column::new(key, move |row| cost(row).map(number))
            .shown(place, Style::Number)
            .cell(move |row| amount(cost(row), unit))
            .sorts()
    };
    Columns::new([
        Column::new("name", |row: &Row| &*row.item.name).shown(90, Style::Text).sorts(),
        side("old", 30, |row| row.change.old),
        side("new", 40, |row| row.change.new),
        Column::new("change", |row: &Row| row.change.difference().map(number))
            .shown(10, Style::Share)
            .cell(move |row| signed(row.change.difference(), unit))
            .sorts_by("change", |_, _| std::cmp::Ordering::Equal),
        Column::order("growth", move |a, b| falling(growth(a), growth(b))),
        Column::new("relative", |row: &Row| row.change.relative())
            .shown_as(20, "", Style::Number)
            .cell(|row| match row.status {
                Status::New | Status::Vanished => row.status.name().into(),
                _ => relative(&row.change),
            })
            .sorts_by("relative", move |a, b| falling(factor(a), factor(b))),
        Column::new("verdict", |row: &Row| row.change.verdict.name()).shown(50, Style::Text).cell(
            move |row| match test {
                Test::Welch | Test::Poisson => row.change.verdict.name().into(),
                Test::Exact | Test::None => String::new(),
            },
        ),
        Column::new("p_value", |row: &Row| row.change.p_value),
        Column::new("status", |row: &Row| row.status.name()),
        Column::new("program", |row: &Row| row.item.program.as_deref()),
        Column::new("file", |row: &Row| row.item.file.as_deref()),
        Column::new("line", |row: &Row| row.item.line),
        quality(60, |row: &Row| row.item.quality),
        quality_reason(|row: &Row| row.item.quality),
    ])
}

/// A comparison of machine code has two more.
fn all_columns<'a>(comparison: &Comparison) -> Columns<'a, &'a Row> {
    let of_machine = [
        Column::new("part", |row: &Row| {
            row.item.is_loop.map(|it| if it { "loop" } else { "function" })
        })
        .shown(85, Style::Text),
        Column::new("why", |row: &'a Row| Value::list(row.why.iter().map(String::as_str)))
            .shown(95, Style::Text)
            .cell(|row| row.why.join("; ")),
    ];
    let is_machine = comparison.suite.is_some();
    columns(comparison.unit, comparison.test).and(of_machine.map(|it| it.only_if(is_machine)))
}

fn total_to_json(total: Change, unit: Unit, test: Test) -> serde_json::Value {
    let keys = ["old", "new", "change", "relative", "verdict", "p_value"];
    let row = Row::of_total(total);
    let columns = columns(unit, test);
    json!(columns.pick(&row, &keys))
}

fn number(cost: Cost) -> Value<'static> {
    match cost {
        Cost::Whole(count) if (i64::MIN.into()..=u64::MAX.into()).contains(&count) => {
            Value::Integer(count)
        }
        // No timer is finer, and a difference of doubles would show digits that are not there.
        _ => Value::Real((cost.to_f64() * 1e9).round() / 1e9),
    }
}

impl DiffReport<'_> {
    pub fn write(&self, writer: &mut Writer) -> io::Result<()> {
        let columns = all_columns(self.comparison);
        let mut rows = Vec::from_iter(&self.comparison.rows);
        writer.filter(&columns, &mut rows)?;
        columns.sort(&mut rows, self.sort);
        writer.table(
            "diff",
            &columns,
            &rows[..self.top.min(rows.len())],
            || self.beside(),
            |writer| {
                let changed: Vec<&Row> =
                    rows.iter().copied().filter(|row| row.status != Status::Same).collect();
                let (shown, rest) = changed.split_at(self.top.min(changed.len()));
                let in_sight =
                    if writer.format == Format::Markdown { IN_SIGHT } else { usize::MAX };
                let (in_sight, folded) = shown.split_at(in_sight.min(shown.len()));
                let rest = (!rest.is_empty())
                    .then(|| format!("and {} more that changed", text::number(rest.len() as u64)));
                if let Some(suite) = &self.comparison.suite {
                    writer.sheet(programs::sheet(suite, self.comparison.unit, self.top))?;
                }
                let sheet = self
                    .sheet(in_sight, writer.format)
                    .titled(self.title(), caption(self.comparison));
                writer.sheet(Sheet { head: self.head(), rest, ..sheet })?;
                if folded.is_empty() {
                    return Ok(());
                }
                let summary = text::counted(folded.len(), "smaller changes");
                writeln!(writer.section()?, "<details><summary>{summary}</summary>")?;
                writer.sheet(
                    self.sheet(folded, writer.format).titled(format!("More {}", self.rows_are), ""),
                )?;
                writeln!(writer.section()?, "</details>")
            },
        )
    }

    fn beside(&self) -> Beside {
        let Comparison { total, unit, test, runs, explanation, .. } = self.comparison;
        let columns = columns(*unit, *test);
        let of_suite = self.comparison.suite.iter().flat_map(programs::beside);
        let beside = [
            ("of", json!(self.rows_are)),
            ("measure", json!(self.measure)),
            ("unit", json!(unit.name())),
            ("total", total_to_json(*total, *unit, *test)),
            ("test", json!(test.name())),
            ("runs", json!({"old": runs[0], "new": runs[1]})),
            ("explanation", columns.to_json(&Vec::from_iter(explanation))),
        ];
        beside.into_iter().chain(of_suite).collect()
    }

    fn title(&self) -> String {
        let Comparison { total, unit, .. } = self.comparison;
        let [old, new] = [total.old, total.new].map(|cost| amount(cost, *unit));
        let unit = if let Unit::Count(name) = unit { format!(" {name}") } else { String::new() };
        let verdict = if total.verdict == Verdict::Unknown || total.old == total.new {
            String::new()
        } else {
            format!(", {}", total.verdict.name())
        };
        format!("Total {old} → {new}{unit} ({}{verdict})", relative(total))
    }

    fn head(&self) -> Vec<String> {
        let Comparison { rows, runs, explanation, total, .. } = self.comparison;
        let changed = rows.iter().filter(|row| row.status != Status::Same).count();
        let means = if *runs == [1, 1] {
            String::new()
        } else {
            format!(", as means of {} and {} runs", runs[0], runs[1])
        };
        let [changed, all] = [changed, rows.len()].map(|count| text::number(count as u64));
        let mut head = vec![format!(
            "{changed} of {all} {} changed in {}{means}.",
            self.rows_are, self.measure
        )];
        head.extend(self.note.clone());
        let steps = &explanation[explanation.len().saturating_sub(STEPS_SHOWN)..];
        if let Some(deepest) = steps.last() {
            let growth = |change: &Change| change.difference().map_or(0.0, Cost::to_f64);
            let path: Vec<String> = steps.iter().map(|row| text::fit(&row.item.name, 60)).collect();
            let more = if steps.len() < explanation.len() { "… › " } else { "" };
            head.push(format!(
                "{} of the change is in {} and its callees: {more}{}",
                text::percent(growth(&deepest.change) / growth(total)),
                text::fit(&deepest.item.name, 80),
                path.join(" › "),
            ));
        }
        head
    }

    fn sheet<'r>(&self, rows: &[&'r Row], format: Format) -> Sheet {
        let Comparison { rows: all, total, .. } = self.comparison;
        let file = |row: &'r Row| row.item.file.as_deref().filter(|&file| file != row.item.name);
        let places = Places::new(rows.iter().copied().map(file));
        let has_programs = all.windows(2).any(|pair| pair[0].item.program != pair[1].item.program);
        let columns = all_columns(self.comparison).and([
            Column::for_people(70, "program", Style::Text, |row: &Row| {
                row.item.program.clone().unwrap_or_default()
            })
            .only_if(has_programs),
            Column::for_people(80, "source", Style::Text, move |row| {
                places.of(file(row), row.item.line)
            }),
        ]);
        let mut sheet = columns.sheet(rows);
        let has_reasons = sheet.columns.last().is_some_and(|column| column.title == "why");
        let names = sheet.columns.iter_mut().filter(|column| column.title == "name");
        for name in names.flat_map(|names| &mut names.cells) {
            match format {
                Format::Markdown => *name = text::fit(name, LONGEST_NAME),
                _ if has_reasons => *name = crate::table::narrow(name),
                _ => {}
            }
        }
        // Growth is coloured by its size beside the whole.
        let whole = total.old.map_or(0.0, Cost::to_f64);
        for (share, row) in sheet.shares.iter_mut().zip(rows) {
            *share =
                share.filter(|_| row.change.verdict != Verdict::Noise).map(|growth| growth / whole);
        }
        sheet
    }
}

fn amount(cost: Option<Cost>, unit: Unit) -> String {
    match (cost, unit) {
        (None, _) => UNKNOWN.into(),
        (Some(cost), Unit::Seconds) => format!("{:.4} s", cost.to_f64().abs()),
        (Some(Cost::Whole(count)), _) => text::number(count.unsigned_abs()),
        (Some(Cost::Real(mean)), _) => {
            let tenths = (mean.abs() * 10.0).round() as u128;
            format!("{}.{}", text::number(tenths / 10), tenths % 10)
        }
    }
}

fn signed(cost: Option<Cost>, unit: Unit) -> String {
    let sign = match cost.map_or(0.0, Cost::to_f64) {
        0.0 => "",
        ..0.0 => "-",
        _ => "+",
    };
    format!("{sign}{}", amount(cost, unit))
}

fn relative(change: &Change) -> String {
    match change.relative() {
        None => match change.difference().map(Cost::to_f64) {
            None => UNKNOWN.into(),
            Some(0.0) => "no change".into(),
            Some(_) => "from 0".into(),
        },
        Some(0.0) => "no change".into(),
        Some(growth @ 9.0..) => format!("×{:.0}", growth + 1.0),
        Some(growth) => format!("{:+.1}%", growth * 100.0),
    }
}

fn caption(comparison: &Comparison) -> &'static str {
    match comparison.test {
        Test::Exact if comparison.total.verdict == Verdict::Unknown => {
            "Some counts are not exact, so a difference may not be real."
        }
        Test::Exact if comparison.rows.iter().any(|row| row.item.is_loop == Some(true)) => {
            "A function's row leaves out its loops."
        }
        Test::Exact => "These are counts, which have no noise.",
        Test::Welch => "Verdicts are by Welch's t-test, at 5% for all rows together.",
        Test::Poisson => {
            "Verdicts allow for the error of sampling, at 5% for all rows together, but not for a busy machine."
        }
        Test::None => "One run a side cannot tell noise from change; --old and --new take several.",
    }
}
