//! The columns of a sampled function, in a list or in a tree.

use std::cmp::Ordering;

use llheat_model::text::percent;
use llheat_perf::{FlatRow, Function, Kind, Profile, Weight};
use llheat_table::{Column, Columns, Style, UNKNOWN};

/// The weight by which a list is sorted. A report may have only one of the two.
pub fn weight(row: FlatRow, is_total: bool) -> u64 {
    let (first, second) = if is_total { (row.total, row.own) } else { (row.own, row.total) };
    first.or(second).unwrap_or_default().period
}

/// `flat` gives the weights of a row.
pub fn columns<'a, R: Copy + 'a>(
    profile: &'a Profile,
    flat: impl Fn(R) -> FlatRow + Copy + Send + Sync + 'a,
) -> Columns<'a, R> {
    let function = move |row| &profile.functions[flat(row).function];
    let share = move |weight: Option<Weight>| weight.map(|weight| profile.share(weight.period));
    let samples = move |weight: Option<Weight>| {
        weight.filter(|_| profile.counts_samples).map(|weight| weight.samples)
    };

    Columns::new([
        Column::new("function", move |row| &*function(row).name)
            .shown(50, Style::Text)
            .cell(move |row| label(function(row)))
            .sorts(),
        Column::new("self", move |row| share(flat(row).own))
            .shown(10, Style::Share)
            .sorts_by("self", |_, _| Ordering::Equal),
        Column::new("total", move |row| share(flat(row).total))
            .shown(20, Style::Percent)
            .cell(move |row| {
                let bound = if flat(row).is_lower_bound { "≥" } else { "" };
                share(flat(row).total)
                    .map_or(UNKNOWN.into(), |share| format!("{bound}{}", percent(share)))
            })
            .sorts_by("total", move |a, b| weight(flat(b), true).cmp(&weight(flat(a), true))),
        Column::new("samples", move |row| samples(flat(row).own)).shown(30, Style::Number),
        Column::new("total_samples", move |row| samples(flat(row).total)),
        Column::new("binary", move |row| function(row).binary.as_deref())
            .shown(40, Style::Text)
            .cell(move |row| function(row).binary.as_deref().unwrap_or_default().into()),
        Column::new("inlined", move |row| function(row).kind == Kind::Inlined),
        Column::new("class", move |row| function(row).class.as_deref()),
        Column::new(
            "quality",
            move |row| if flat(row).is_lower_bound { "lower-bound" } else { "inferred" },
        ),
        Column::new("quality_reason", |_| llheat_model::Reason::Sampled.name()),
    ])
}

pub fn sort_keys() -> Vec<&'static str> {
    columns(&Profile::default(), |row| row).sort_keys()
}

pub fn label(function: &Function) -> String {
    match (function.kind, &function.class) {
        (Kind::Inlined, _) => format!("{} (inlined)", function.name),
        (_, Some(class)) => format!("{} (a method of {class})", function.name),
        (_, None) => function.name.to_string(),
    }
}
