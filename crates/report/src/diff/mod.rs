//! How changes are shown.

mod record;

use std::io::{self, Write};

use llheat_diff::{Change, Comparison, Cost, Row, Status, Test, Unit, Verdict};
use llheat_model::short_names;

use crate::column::{Column, Kind};
use crate::{Format, Sheet, machine, text};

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
    pub top: Option<usize>,
    pub warnings: &'a [String],
    pub width: Option<usize>,
}

impl DiffReport<'_> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let top = self.top.unwrap_or(usize::MAX);
        let records = self.comparison.rows.iter().take(top).map(record::Record::new);
        let changed: Vec<&Row> =
            self.comparison.rows.iter().filter(|row| row.status != Status::Same).collect();
        let (shown, rest) = changed.split_at(top.min(changed.len()));
        let head = self.head();
        let longest_name =
            if matches!(format, Format::Markdown) { LONGEST_NAME } else { usize::MAX };
        let sheet = |rows| Sheet {
            title: self.title(),
            caption: caption(self.comparison),
            head: &head,
            rest: (!rest.is_empty())
                .then(|| format!("and {} more that changed", text::number(rest.len() as u64))),
            ..self.rows(rows, longest_name)
        };
        match format {
            Format::Json => {
                machine::write_json("diff", records, &record::beside(self), self.warnings, out)
            }
            Format::Csv => machine::write_csv(record::FIELDS, records, out),
            Format::Table => sheet(shown).write_table(self.width, out),
            Format::Markdown => {
                let (in_sight, folded) = shown.split_at(IN_SIGHT.min(shown.len()));
                sheet(in_sight).write_markdown(self.warnings, out)?;
                if folded.is_empty() {
                    return Ok(());
                }
                writeln!(
                    out,
                    "\n<details><summary>{}</summary>\n",
                    text::counted(folded.len(), "smaller changes")
                )?;
                Sheet {
                    title: format!("More {}", self.rows_are),
                    ..self.rows(folded, longest_name)
                }
                .write_markdown(&[], out)?;
                writeln!(out, "\n</details>")
            }
        }
    }

    fn title(&self) -> String {
        let Comparison { total, unit, .. } = self.comparison;
        let [old, new] = [total.old, total.new].map(|cost| self.amount(cost));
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

    fn rows(&self, rows: &[&Row], longest_name: usize) -> Sheet<'static> {
        let files: Vec<&str> = rows
            .iter()
            .map(|it| {
                it.item.file.as_deref().filter(|&file| file != it.item.name).unwrap_or_default()
            })
            .collect();
        let place = |(row, file): (&&Row, String)| {
            row.item.line.map_or(file.clone(), |line| format!("{file}:{line}"))
        };
        let all = &self.comparison.rows;
        let has_programs = all.windows(2).any(|it| it[0].item.program != it[1].item.program);
        let number = |title, cell: &dyn Fn(&Row) -> String| {
            Column::new(title, Kind::Number, rows, |row| cell(row))
        };
        let columns = vec![
            Column::new("change", Kind::Share, rows, |row| self.signed(row.change.difference())),
            number("", &|row| match row.status {
                Status::New | Status::Vanished => row.status.name().into(),
                _ => relative(&row.change),
            }),
            number("old", &|row| self.amount(row.change.old)),
            number("new", &|row| self.amount(row.change.new)),
            Column::new("verdict", Kind::Text, rows, |row| match self.comparison.test {
                Test::Welch | Test::Poisson => row.change.verdict.name().into(),
                Test::Exact | Test::None => String::new(),
            }),
            Column::quality(rows, |row| row.item.quality),
            Column::new("program", Kind::Text, rows, |row| {
                row.item.program.clone().filter(|_| has_programs).unwrap_or_default()
            }),
            Column {
                title: "source",
                kind: Kind::Text,
                cells: rows.iter().zip(short_names(&files)).map(place).collect(),
            },
            Column::new("name", Kind::Text, rows, |row| text::fit(&row.item.name, longest_name)),
        ];
        // Growth is coloured by its size beside the whole.
        let whole = self.comparison.total.old.map_or(0.0, Cost::to_f64);
        let share = |row: &&Row| {
            row.change
                .difference()
                .filter(|_| row.change.verdict != Verdict::Noise)
                .map(|it| it.to_f64() / whole)
        };
        Sheet { columns, shares: rows.iter().map(share).collect(), ..Sheet::default() }
    }

    fn amount(&self, cost: Option<Cost>) -> String {
        match (cost, self.comparison.unit) {
            (None, _) => text::UNKNOWN.into(),
            (Some(cost), Unit::Seconds) => format!("{:.4} s", cost.to_f64().abs()),
            (Some(Cost::Whole(count)), _) => text::number(count.unsigned_abs()),
            (Some(Cost::Real(mean)), _) => {
                let tenths = (mean.abs() * 10.0).round() as u128;
                format!("{}.{}", text::number(tenths / 10), tenths % 10)
            }
        }
    }

    fn signed(&self, cost: Option<Cost>) -> String {
        let sign = match cost.map_or(0.0, Cost::to_f64) {
            0.0 => "",
            ..0.0 => "-",
            _ => "+",
        };
        format!("{sign}{}", self.amount(cost))
    }
}

fn relative(change: &Change) -> String {
    match change.relative() {
        None => match change.difference().map(Cost::to_f64) {
            None => text::UNKNOWN.into(),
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
        Test::Exact => "These are counts, which have no noise.",
        Test::Welch => "Verdicts are by Welch's t-test, at 5% for all rows together.",
        Test::Poisson => {
            "Verdicts allow for the error of sampling, at 5% for all rows together, but not for a busy machine."
        }
        Test::None => "One run a side cannot tell noise from change; --old and --new take several.",
    }
}
