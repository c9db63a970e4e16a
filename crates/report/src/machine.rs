//! The columns that only machine counts have.

use llheat_analysis::machine::LoopCopy;
use llheat_analysis::{LoopRow, Rate};
use llheat_model::machine::{Mix, MixTotals};
use llheat_model::text::percent;
use llheat_table::{Column, Style, Value};

use crate::loops::bucket;
use crate::{Options, decimal};

/// For people, and as the unit of `diff`.
const TITLES: [(&str, &str); 8] = [
    ("Loads", "loads"),
    ("Stores", "stores"),
    ("Branches", "branches"),
    ("Spills", "spills"),
    ("Reloads", "reloads"),
    ("Vector instructions", "vector instructions"),
    ("Floating-point operations", "flops"),
    ("Bytes loaded and stored", "bytes"),
];
/// The copies that ran, by their instructions, up to so many.
const MOST_COPIES_SHOWN: usize = 4;

pub fn work_unit(options: Options) -> &'static str {
    if options.machine { "machine instructions" } else { "IR instructions" }
}

pub fn mix<'a, R: Copy + 'a>(
    options: Options,
    instructions: fn(R) -> Option<u128>,
    mix: fn(R) -> Option<MixTotals>,
) -> impl Iterator<Item = Column<'a, R>> {
    let first = Column::new("instructions", instructions)
        .shown(12, Style::Number)
        .sorts()
        .measures(work_unit(options));
    let others = Mix::NAMES.into_iter().zip(TITLES).enumerate();
    let others = others.map(move |(at, (key, (label, unit)))| {
        Column::new(key, move |row| Some(mix(row)?.0[at])).sorts().labelled(label).measures(unit)
    });
    [first].into_iter().chain(others).filter(move |_| options.machine)
}

pub fn copies<'a>(options: Options) -> impl Iterator<Item = Column<'a, &'a LoopRow>> {
    let share = |row: &LoopRow| row.machine.as_ref()?.vector_share();
    let copies = |row: &'a LoopRow| row.machine.iter().flat_map(|machine| &machine.copies);
    let columns = [
        Column::new("vector_share", share)
            .shown_as(48, "vector", Style::Percent)
            .cell(move |row| share(row).map(percent).unwrap_or_default())
            .sorts()
            .labelled("Vector share"),
        Column::new("copies", move |row| Value::list(copies(row).map(copy)))
            .shown(50, Style::Text)
            .cell(summary),
    ];
    columns.into_iter().filter(move |_| options.machine)
}

fn copy(copy: &LoopCopy) -> Value<'_> {
    let (counts, trips) = (&copy.counts, copy.counts.trips.as_ref());
    let (min, max) = trips.and_then(|trips| trips.range).unzip();
    let mean = Rate::ratio(counts.header_count, counts.entries)
        .and_then(|mean| decimal::number(mean, None));
    let histogram = trips.map(|trips| Value::list(trips.histogram.iter().map(bucket)));
    Value::object([
        ("function", (&*copy.function).into()),
        ("role", copy.role.name().into()),
        ("step", copy.step.into()),
        ("entries", counts.entries.into()),
        ("header_count", counts.header_count.into()),
        ("instructions", copy.instructions.into()),
        (
            "trips",
            Value::object([
                ("min", min.into()),
                ("mean", mean.into()),
                ("max", max.into()),
                ("histogram", histogram.into()),
            ]),
        ),
    ])
}

/// Such as `vector ×32, remainder`: each kind of copy that ran, the one with most instructions first.
pub fn summary(row: &LoopRow) -> String {
    let mut ran: Vec<&LoopCopy> = row
        .machine
        .iter()
        .flat_map(|machine| &machine.copies)
        .filter(|copy| copy.counts.header_count > 0)
        .collect();
    ran.sort_by_key(|copy| std::cmp::Reverse(copy.instructions));
    let mut kinds: Vec<String> = Vec::new();
    for copy in ran {
        let kind = copy
            .step
            .filter(|&step| step > 1)
            .map_or(copy.role.name().into(), |step| format!("{} ×{step}", copy.role.name()));
        kinds.extend((!kinds.contains(&kind) && kinds.len() < MOST_COPIES_SHOWN).then_some(kind));
    }
    kinds.join(", ")
}
