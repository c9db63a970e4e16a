//! The part of the page that compares its inputs with a baseline.

use llheat_diff::{Change, Comparison, Cost, Row, Status, Test, Verdict};
use llheat_model::file_name;
use serde::Serialize;

use crate::values::{Amount, Text};
use crate::{Notes, Topic};

#[derive(Serialize)]
pub struct Changes {
    /// The view that shows rows of this kind.
    view: Topic,
    measure: &'static str,
    unit: &'static str,
    test: &'static str,
    total: Figures,
    /// The functions that each hold most of the change with their callees, outermost first.
    path: Vec<Changed>,
    /// Without those that stayed the same.
    rows: Vec<Changed>,
}

#[derive(Serialize)]
struct Figures {
    old: Option<Amount>,
    new: Option<Amount>,
    change: Option<Amount>,
    /// `None` where no test was made.
    verdict: Option<&'static str>,
}

#[derive(Serialize)]
struct Changed {
    name: Text,
    program: Option<Text>,
    /// Such as `main.c:12`.
    position: Option<Text>,
    /// Only if it is on one side alone, or its cost is not known.
    status: Option<&'static str>,
    quality: &'static str,
    #[serde(flatten)]
    figures: Figures,
}

impl Changes {
    pub fn new(
        view: Topic,
        measure: &'static str,
        comparison: &Comparison,
        notes: &mut Notes,
    ) -> Self {
        let Comparison { rows, total, unit, test, explanation, .. } = comparison;
        let mut changed: Vec<&Row> = rows.iter().filter(|row| row.status != Status::Same).collect();
        notes.cut(Topic::Changes, "changes", &mut changed);
        Self {
            view,
            measure,
            unit: unit.name(),
            test: test.name(),
            total: Figures::new(total, *test),
            path: explanation.iter().map(|row| Changed::new(row, *test)).collect(),
            rows: changed.into_iter().map(|row| Changed::new(row, *test)).collect(),
        }
    }
}

impl Figures {
    fn new(change: &Change, test: Test) -> Self {
        let amount = |cost: Option<Cost>| cost.map(Amount);
        let is_tested = test != Test::Exact && change.verdict != Verdict::Unknown;
        Self {
            old: amount(change.old),
            new: amount(change.new),
            change: amount(change.difference()),
            verdict: is_tested.then(|| change.verdict.name()),
        }
    }
}

impl Changed {
    fn new(Row { item, status, change, .. }: &Row, test: Test) -> Self {
        let position = |file: &str| match item.line {
            Some(line) => format!("{}:{line}", file_name(file)),
            None => file_name(file).into(),
        };
        Self {
            name: Text::from(&item.name),
            program: item.program.as_ref().map(Text::from),
            position: item.file.as_deref().map(position).map(Text::from),
            status: (*status != Status::Changed).then(|| status.name()),
            quality: item.quality.name(),
            figures: Figures::new(change, test),
        }
    }
}
