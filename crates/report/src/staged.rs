//! The columns of a loop that was counted before a pass, and the grades of LLVM's beliefs.

use llheat_analysis::LoopRow;
use llheat_analysis::staged::{Grade, InlinedFrom};
use llheat_model::names::short;
use llheat_model::stage::Grounds;
use llheat_model::text::number;
use llheat_table::{Column, Columns, Style, Value};

use crate::Options;

pub fn columns<'a>(options: Options) -> impl Iterator<Item = Column<'a, &'a LoopRow>> {
    let belief = |row: &LoopRow| row.staged.as_ref()?.belief;
    let chain = |row: &'a LoopRow| row.staged.iter().flat_map(|staged| &staged.inlined);
    let call = |call: &'a InlinedFrom| {
        Value::object([
            ("function", (&*call.function).into()),
            ("file", call.file.as_deref().into()),
            ("line", call.line.into()),
        ])
    };
    let named = |call: &InlinedFrom| {
        short(&call.function) + &call.line.map(|line| format!(" at {line}")).unwrap_or_default()
    };
    let trip =
        |trip: f64| if trip.fract() == 0.0 { Value::Integer(trip as i128) } else { trip.into() };
    let columns = [
        Column::new("llvm_trip", move |row| belief(row).map(|it| trip(it.0)))
            .shown_as(47, "LLVM's", Style::Number)
            .cell(move |row| match belief(row) {
                Some((trip, _)) if trip < 100.0 && trip.fract() != 0.0 => format!("{trip:.1}"),
                other => other.map(|(trip, _)| number(trip.round() as u64)).unwrap_or_default(),
            })
            .sorts()
            .labelled("LLVM's trip count"),
        Column::new("llvm_trip_from", move |row| belief(row).map(|it| it.1.name()))
            .shown_as(48, "from", Style::Text)
            .labelled("Which is from"),
        Column::new("inline_chain", move |row| Value::list(chain(row).map(call)))
            .shown_as(103, "inlined from", Style::Text)
            .cell(move |row| chain(row).map(named).collect::<Vec<_>>().join(" < ")),
    ];
    columns.into_iter().filter(move |_| options.staged)
}

pub fn grade_columns<'a>() -> Columns<'a, &'a Grade> {
    let share = |at: usize, key, title| {
        Column::new(key, move |row: &Grade| row.shares[at]).shown_as(
            10 + at as u32,
            title,
            Style::Percent,
        )
    };
    Columns::new([
        Column::new("program", |row: &'a Grade| row.program.as_deref()),
        Column::new("llvm_trip_from", |row: &Grade| row.grounds.map(Grounds::name)),
        Column::for_people(1, "loops", Style::Text, |row: &Grade| {
            match (&row.program, row.grounds) {
                (Some(program), _) => program.to_string(),
                (None, Some(grounds)) => format!("  {}", grounds.name()),
                (None, None) => "all".into(),
            }
        }),
        share(0, "within_share", "within 2×"),
        share(1, "too_high_share", "too high"),
        share(2, "too_low_share", "too low"),
    ])
}
