//! Changes in JSON and CSV.

use llheat_diff::{Change, Cost, Row, Unit};
use serde::Serialize;
use serde_json::{Value, json};

use super::DiffReport;

pub const FIELDS: &[&str] = &[
    "name", "old", "new", "change", "relative", "verdict", "p_value", "status", "program", "file",
    "line", "quality",
];

#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Whole(i64),
    Large(u64),
    Real(f64),
}

#[derive(Serialize)]
struct Costs {
    old: Option<Number>,
    new: Option<Number>,
    change: Option<Number>,
    relative: Option<f64>,
    verdict: &'static str,
    p_value: Option<f64>,
}

#[derive(Serialize)]
pub struct Record<'a> {
    name: &'a str,
    #[serde(flatten)]
    costs: Costs,
    status: &'static str,
    program: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    quality: &'static str,
}

impl Number {
    fn new(cost: Cost) -> Self {
        match cost {
            Cost::Whole(count) => (count.try_into().map(Self::Whole))
                .or(count.try_into().map(Self::Large))
                .unwrap_or(Self::Real(cost.to_f64())),
            // No timer is finer, and a difference of doubles would show digits that are not there.
            Cost::Real(value) => Self::Real((value * 1e9).round() / 1e9),
        }
    }
}

impl Costs {
    fn new(change: &Change) -> Self {
        let [old, new, difference] =
            [change.old, change.new, change.difference()].map(|it| it.map(Number::new));
        Self {
            old,
            new,
            change: difference,
            relative: change.relative(),
            verdict: change.verdict.name(),
            p_value: change.p_value,
        }
    }
}

impl<'a> Record<'a> {
    pub fn new(Row { item, status, change }: &'a Row) -> Self {
        Self {
            name: &item.name,
            costs: Costs::new(change),
            status: status.name(),
            program: item.program.as_deref(),
            file: item.file.as_deref(),
            line: item.line,
            quality: item.quality.name(),
        }
    }
}

pub fn beside(report: &DiffReport) -> Vec<(&'static str, Value)> {
    let comparison = report.comparison;
    let unit = if let Unit::Count(name) = comparison.unit { name } else { "seconds" };
    vec![
        ("of", json!(report.rows_are)),
        ("measure", json!(report.measure)),
        ("unit", json!(unit)),
        ("total", json!(Costs::new(&comparison.total))),
        ("test", json!(comparison.test.name())),
        ("runs", json!({"old": comparison.runs[0], "new": comparison.runs[1]})),
        ("explanation", json!(comparison.explanation.iter().map(Record::new).collect::<Vec<_>>())),
    ]
}
