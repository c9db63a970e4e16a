//! The part of the page that compares its inputs with a baseline.

use llheat_diff::listing::side_by_side;
use llheat_diff::{Change, Comparison, Cost, Row, Status, Test, Verdict};
use llheat_model::file_name;
use llheat_table::Value;
use serde::Serialize;

use crate::limits::{CHANGES_WITH_ASSEMBLY, INSTRUCTIONS_A_SIDE};
use crate::values::{Count, Text, amount};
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
    /// Of new over old, where the rows are programs.
    geomean: Option<f64>,
}

/// An instruction's count, line and text.
type Instruction = (Count, Option<u32>, Text);

#[derive(Serialize)]
struct Figures {
    old: Option<Value<'static>>,
    new: Option<Value<'static>>,
    change: Option<Value<'static>>,
    /// `None` where no test was made.
    verdict: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Changed {
    name: Text,
    program: Option<Text>,
    /// Such as `main.c:12`.
    position: Option<Text>,
    /// Only if it is on one side alone, or its cost is not known.
    status: Option<&'static str>,
    quality: &'static str,
    why: Vec<Text>,
    /// Whether it is a loop, where the rows are both loops and functions.
    is_loop: Option<bool>,
    /// The old side's instruction, the new side's, and whether they are alike.
    assembly: Vec<(Option<Instruction>, Option<Instruction>, bool)>,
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
        let Comparison { rows, test, explanation, .. } = comparison;
        let mut changed: Vec<&Row> = rows.iter().filter(|row| row.status != Status::Same).collect();
        notes.cut(Topic::Changes, "changes", &mut changed);
        let mut rows = Vec::from_iter(changed.iter().map(|row| Changed::new(row, *test)));
        for (shown, row) in rows.iter_mut().zip(&changed).take(CHANGES_WITH_ASSEMBLY) {
            let pairs = side_by_side(comparison.parts_of(row), Some(INSTRUCTIONS_A_SIDE));
            shown.assembly.extend(pairs.into_iter().map(|pair| {
                let [old, new] = pair
                    .sides
                    .map(|side| side.map(|it| (it.count.into(), it.line, it.instruction.into())));
                (old, new, pair.is_alike)
            }));
        }
        if comparison.suite.is_some() && rows.len() > CHANGES_WITH_ASSEMBLY {
            let note = format!(
                "Only the {CHANGES_WITH_ASSEMBLY} largest changes have their assembly. `llheat annotate` shows any."
            );
            notes.add(Topic::Changes, note);
        }
        let path = explanation.iter().map(|row| Changed::new(row, *test)).collect();
        Self { path, rows, ..Self::without_rows(view, measure, comparison) }
    }

    fn without_rows(view: Topic, measure: &'static str, comparison: &Comparison) -> Self {
        let Comparison { total, unit, test, .. } = comparison;
        let (unit, total, test) = (unit.name(), Figures::new(total, *test), test.name());
        Self { view, measure, unit, test, total, path: Vec::new(), rows: Vec::new(), geomean: None }
    }

    /// `None` unless it is of machine code.
    pub fn of_programs(measure: &'static str, comparison: &Comparison) -> Option<Self> {
        let suite = comparison.suite.as_ref()?;
        let rows = suite.programs.iter().map(|it| {
            let [old, new] =
                [it.old, it.new].map(|count| count.map(|count| Cost::Whole(count as i128)));
            let change = Change { old, new, verdict: Verdict::Unknown, p_value: None };
            let why = it.fault().or(it.has_same_code.then(|| "same code".into()));
            Changed {
                name: Text::from(&it.program),
                why: Vec::from_iter(why.as_ref().map(Text::from)),
                ..Changed::new(&Row::of_total(change), comparison.test)
            }
        });
        Some(Self {
            rows: rows.collect(),
            geomean: suite.geomean(),
            ..Self::without_rows(Topic::Programs, measure, comparison)
        })
    }
}

impl Figures {
    fn new(change: &Change, test: Test) -> Self {
        let amount = |cost: Option<Cost>| cost.map(amount);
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
    fn new(Row { item, status, change, why, .. }: &Row, test: Test) -> Self {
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
            why: why.iter().map(Text::from).collect(),
            is_loop: item.is_loop,
            assembly: Vec::new(),
            figures: Figures::new(change, test),
        }
    }
}
