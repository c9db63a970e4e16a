//! The columns of a call site.

mod callees;
mod reason;

use std::cmp::Ordering;

use llheat_analysis::calls::{AdviceReason, CallRow, Target};
use llheat_model::text::number;
use llheat_model::{Quality, Site};
use llheat_table::{Column, Columns, Style, UNKNOWN, Value};

use crate::row::{hotness_name, quality, quality_reason};
use crate::{Options, Row, decimal, site};

impl Row for CallRow {
    const KIND: &'static str = "calls";
    const CAPTION: &'static str =
        "Counts are of calls as written. The advice is llheat's, and no forecast of LLVM's.";
    const MACHINE_CAPTION: &'static str =
        "Counts are of the calls that are left in the machine code. The advice is llheat's.";
    const FUNCTION: &'static str = "caller";

    fn columns<'a>(_: Options) -> Columns<'a, &'a Self> {
        let around = |row: &'a Self| row.enclosing.as_ref();
        let weighed = |row: &Self| {
            if let AdviceReason::Weighed(size, rule) = row.reason {
                Some((size, rule))
            } else {
                None
            }
        };
        let count = |row: &Self, is_sampled| match row.count {
            _ if row.is_sampled != is_sampled => String::new(),
            count => count.map_or(UNKNOWN.into(), number),
        };
        Columns::new(site::columns()).and([
            Column::new("column", |row: &Self| row.site.column),
            Column::new("caller", |row: &Self| &*row.site.function),
            Column::new("callee", |row: &'a Self| Some(&*row.callee.as_ref()?.function))
                .shown(103, Style::Name)
                .cell(|row| {
                    row.callee.as_ref().map_or("(indirect)", |callee| &callee.function).into()
                })
                .sorts_by("callee", |a, b| likeliest_callee(a).cmp(&likeliest_callee(b))),
            Column::new("callee_symbol", |row: &'a Self| Some(&*row.callee.as_ref()?.symbol)),
            Column::new("indirect", |row: &Self| row.callee.is_none()),
            Column::new("invoke", |row: &Self| row.is_invoke),
            Column::new("block", |row: &Self| &*row.block),
            Column::new("loop.header", move |row| {
                Value::or_absent(around(row).map(|around| &*around.header))
            }),
            Column::new("loop.line", move |row| {
                Value::or_absent(around(row).map(|around| around.line))
            })
            .shown_as(70, "in loop", Style::Text)
            .cell(move |row| {
                match around(row).map(|around| (around.line, &around.header)) {
                    Some((Some(line), _)) => format!("line {line}"),
                    Some((None, header)) => format!("%{header}"),
                    None => String::new(),
                }
            }),
            Column::new("loop.depth", move |row| {
                Value::or_absent(around(row).map(|around| around.depth))
            }),
            Column::new("count", |row: &Self| row.count)
                .shown(10, Style::Number)
                .cell(move |row| count(row, false))
                .sorts_by("count", |_, _| Ordering::Equal)
                .measures("calls"),
            Column::for_people(11, "samples", Style::Number, move |row| count(row, true)),
            Column::new("block_count", |row: &Self| row.block_count)
                .shown_as(20, "entry x freq", Style::Number)
                .cell(|row| other_count(row).map(number).unwrap_or_default()),
            Column::new("frequency", |row: &Self| decimal::number(row.frequency?, None))
                .shown(30, Style::Number)
                .cell(|row| decimal::estimate(row.frequency, row.block_count.is_some()))
                .sorts_by("frequency", |a, b| decimal::compare(a.frequency, b.frequency)),
            Column::new("sampled", |row: &Self| row.is_sampled),
            Column::new("hotness", |row: &Self| hotness_name(row.hotness)).shown(40, Style::Text),
            Column::new("targets", |row: &'a Self| {
                (!row.targets.is_empty()).then(|| Value::list(row.targets.iter().map(target)))
            }),
            Column::new("advice", |row: &Self| row.advice().name())
                .shown(50, Style::Text)
                .sorts_by("advice", |a, b| a.advice().cmp(&b.advice())),
            Column::new("reason", reason::reason).shown(104, Style::Text),
            Column::new("callee_size", callee_size)
                .sorts_by("size", |a, b| callee_size(b).cmp(&callee_size(a))),
            Column::new("size_limit", move |row| weighed(row).map(|(size, rule)| size.limit(rule))),
            Column::new("threshold", move |row| weighed(row).map(|(_, rule)| rule.threshold())),
            Column::new("inlined", |row: &Self| Some(row.decision.as_ref()?.outcome.name()))
                .shown(60, Style::Text),
            Column::new("remark", |row: &'a Self| row.decision.as_ref()?.reason.as_deref()),
            Column::new("copies", |row: &Self| row.copies),
            site::system(),
            quality(45, |row: &Self| row.quality),
            quality_reason(|row: &Self| row.quality),
        ])
    }

    fn site(&self) -> &Site {
        &self.site
    }

    /// What ran ranks above what is estimated, and that above what never ran.
    fn rank(&self, other: &Self) -> Ordering {
        let count = |row: &Self| (row.count.unwrap_or(0), row.hotness.is_none(), row.block_count);
        let estimate = |row: &Self| row.frequency.filter(|_| row.hotness.is_none());
        (count(other).cmp(&count(self)))
            .then_with(|| decimal::compare(estimate(self), estimate(other)))
            .then_with(|| self.site.order().cmp(&other.site.order()))
    }

    fn never_ran(&self) -> bool {
        self.count == Some(0) && self.quality == Quality::Exact
    }
}

fn callee_size(row: &CallRow) -> Option<u64> {
    row.reason.size().map(|size| size.instructions)
}

/// For an indirect call, its commonest target that has a name.
fn likeliest_callee(row: &CallRow) -> Option<&str> {
    row.callees().next().map(|callee| &*callee.function)
}

fn target(Target { name, hash, count }: &Target) -> Value<'_> {
    Value::object([
        ("function", name.as_ref().map(|name| &*name.function).into()),
        ("symbol", name.as_ref().map(|name| &*name.symbol).into()),
        ("hash", format!("{hash:#018x}").into()),
        ("count", (*count).into()),
    ])
}

/// Entry × frequency, where it is not the call's samples. LLVM's loader may add 1 to each weight,
/// which is no difference.
fn other_count(row: &CallRow) -> Option<u64> {
    let excess = |product: u64| product.checked_sub(row.count?);
    let is_same = |product| excess(product).is_some_and(|excess| excess <= row.copies.into());
    row.block_count.filter(|&product| row.is_sampled && !is_same(product))
}
