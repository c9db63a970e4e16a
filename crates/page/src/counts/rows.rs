//! The rows of the tables of functions, loops and calls.

use llheat_analysis::calls::CallRow;
use llheat_analysis::{FunctionRow, Hotness, LoopRow, Rate};
use llheat_model::Bucket;
use llheat_report::loops::{keyword, notes};
use serde::Serialize;

use super::index::{Index, Place, Reference};
use crate::values::{Count, Text};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Function {
    #[serde(flatten)]
    place: Place,
    name: Text,
    /// `None` where it is the name.
    symbol: Option<Text>,
    entries: Option<Count>,
    max_count: Option<Count>,
    hotness: Option<&'static str>,
    loops: usize,
    work: Option<Count>,
    share: Option<f64>,
    quality: &'static str,
}

impl Function {
    pub fn new(row: &FunctionRow, index: &Index) -> Self {
        let site = &row.site;
        Self {
            place: index.place(site),
            name: Text::from(&site.function),
            symbol: (site.symbol != site.function).then(|| Text::from(&site.symbol)),
            entries: row.entries.map(Count::from),
            max_count: row.max_count.map(Count::from),
            hotness: row.hotness.map(Hotness::name),
            loops: row.loops,
            work: row.work.counted().map(Count),
            share: row.share,
            quality: row.quality.name(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Loop {
    #[serde(flatten)]
    place: Place,
    header: Text,
    statement: Option<&'static str>,
    depth: u32,
    entries: Option<Count>,
    iterations: Option<Count>,
    header_count: Option<Count>,
    min: Option<Count>,
    mean: Option<f64>,
    max: Option<Count>,
    /// The shortest trip, the longest trip and the entries of each bucket that has any.
    histogram: Option<Vec<[Count; 3]>>,
    work: Option<Count>,
    total_work: Option<Count>,
    share: Option<f64>,
    quality: &'static str,
    remarks: Vec<Text>,
}

impl Loop {
    pub fn new(row: &LoopRow, index: &Index) -> Self {
        let counts = row.counts.as_ref();
        let (min, max) = row.range();
        let bucket = |it: &Bucket| [it.from, it.to, it.entries].map(Count::from);
        Self {
            place: index.place(&row.site),
            header: Text::from(&row.header),
            statement: keyword(row.statement),
            depth: row.depth,
            entries: counts.map(|it| it.entries.into()),
            iterations: counts.and_then(|it| it.iterations).map(Count::from),
            header_count: counts.map(|it| it.header_count.into()),
            min: min.map(Count::from),
            mean: row.mean_trip().map(Rate::to_f64),
            max: max.map(Count::from),
            histogram: row.trips().map(|trips| trips.histogram.iter().map(bucket).collect()),
            work: row.work.counted().map(Count),
            total_work: row.total_work.counted().map(Count),
            share: row.share,
            quality: row.quality().name(),
            remarks: remarks(row),
        }
    }
}

fn remarks(row: &LoopRow) -> Vec<Text> {
    let unbounded = row.frequency.is_some_and(Rate::is_unbounded).then(|| "unbounded".into());
    notes(row, usize::MAX).into_iter().chain(unbounded).map(Text::from).collect()
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    #[serde(flatten)]
    place: Place,
    /// `None` for an indirect call.
    callee: Option<Reference>,
    count: Option<Count>,
    hotness: Option<&'static str>,
    advice: &'static str,
    reason: Text,
    loop_depth: u32,
    quality: &'static str,
}

impl Call {
    pub fn new(row: &CallRow, index: &Index) -> Self {
        Self {
            place: index.place(&row.site),
            callee: row.callee.as_ref().map(|callee| index.callee(&row.site, callee)),
            count: row.count.map(Count::from),
            hotness: row.hotness.map(Hotness::name),
            advice: row.advice().name(),
            reason: Text::from(llheat_report::calls::reason(row)),
            loop_depth: row.enclosing.as_ref().map_or(0, |it| it.depth),
            quality: row.quality.name(),
        }
    }
}
