//! A call's fields in JSON and CSV.

use llheat_analysis::calls::{AdviceReason, CallRow};
use serde::Serialize;

use super::{hotness_name, reason};
use crate::{decimal, site};

pub const FIELDS: &[&str] = &[
    "program",
    "function",
    "symbol",
    "file",
    "line",
    "column",
    "caller",
    "callee",
    "callee_symbol",
    "indirect",
    "invoke",
    "block",
    "loop.header",
    "loop.line",
    "loop.depth",
    "count",
    "block_count",
    "frequency",
    "sampled",
    "hotness",
    "targets",
    "advice",
    "reason",
    "callee_size",
    "size_limit",
    "threshold",
    "inlined",
    "remark",
    "copies",
    "system",
    "quality",
];

#[derive(Serialize)]
pub struct Record<'a> {
    #[serde(flatten)]
    site: site::Record<'a>,
    column: Option<u32>,
    caller: &'a str,
    callee: Option<&'a str>,
    callee_symbol: Option<&'a str>,
    indirect: bool,
    invoke: bool,
    block: &'a str,
    r#loop: Option<Loop<'a>>,
    count: Option<u64>,
    block_count: Option<u64>,
    frequency: Option<f64>,
    sampled: bool,
    hotness: &'static str,
    targets: Option<Vec<Target<'a>>>,
    advice: &'static str,
    reason: String,
    callee_size: Option<u64>,
    size_limit: Option<u64>,
    threshold: Option<u64>,
    inlined: Option<&'static str>,
    remark: Option<&'a str>,
    copies: u32,
    system: bool,
    quality: &'static str,
}

#[derive(Serialize)]
struct Loop<'a> {
    header: &'a str,
    line: Option<u32>,
    depth: u32,
}

#[derive(Serialize)]
struct Target<'a> {
    function: Option<&'a str>,
    symbol: Option<&'a str>,
    hash: String,
    count: u64,
}

pub fn of(row: &CallRow) -> Record<'_> {
    let targets = row.targets.iter().map(|target| Target {
        function: target.name.as_ref().map(|name| &*name.function),
        symbol: target.name.as_ref().map(|name| &*name.symbol),
        hash: format!("{:#018x}", target.hash),
        count: target.count,
    });
    let weighed =
        if let AdviceReason::Weighed(size, rule) = row.reason { Some((size, rule)) } else { None };
    Record {
        site: site::record(&row.site),
        column: row.site.column,
        caller: &row.site.function,
        callee: row.callee.as_ref().map(|callee| &*callee.function),
        callee_symbol: row.callee.as_ref().map(|callee| &*callee.symbol),
        indirect: row.callee.is_none(),
        invoke: row.is_invoke,
        block: &row.block,
        r#loop: row.enclosing.as_ref().map(|it| Loop {
            header: &it.header,
            line: it.line,
            depth: it.depth,
        }),
        count: row.count,
        block_count: row.block_count,
        frequency: row.frequency.and_then(|it| decimal::number(it, None)),
        sampled: row.is_sampled,
        hotness: hotness_name(row.hotness),
        targets: (!row.targets.is_empty()).then(|| targets.collect()),
        advice: row.advice().name(),
        reason: reason(row),
        callee_size: row.reason.size().map(|size| size.instructions),
        size_limit: weighed.map(|(size, rule)| size.limit(rule)),
        threshold: weighed.map(|(_, rule)| rule.threshold()),
        inlined: row.decision.as_ref().map(|it| it.outcome.name()),
        remark: row.decision.as_ref().and_then(|it| it.reason.as_deref()),
        copies: row.copies,
        system: row.site.is_system,
        quality: row.quality.name(),
    }
}
