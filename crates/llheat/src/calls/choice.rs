//! Which calls to show, and in what order.

use std::cmp::Ordering;

use clap::{Args, ValueEnum};
use llheat_hotness::calls::{Advice, CallRow};
use llheat_hotness::{Hotness, Rate};
use rayon::slice::ParallelSliceMut;

use crate::found::{Found, falling};
use crate::selection::part_or_pattern;

#[derive(Args)]
#[command(next_help_heading = "Table")]
pub struct Choice {
    /// The order of the rows
    #[arg(long, value_name = "KEY", default_value = "count")]
    pub sort: CallKey,
    /// Only calls of this function, matched as --function matches the caller
    #[arg(long, value_name = "NAME")]
    pub callee: Vec<String>,
    /// Only calls that are this hot
    #[arg(long, value_delimiter = ',')]
    pub hotness: Vec<Heat>,
    /// Only calls with this advice
    #[arg(long, value_delimiter = ',')]
    pub advice: Vec<Advised>,
    /// Only hot calls that LLVM did not inline
    #[arg(long, requires = "remarks")]
    pub missed: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CallKey {
    #[value(alias = "hotness", alias = "entries")]
    Count,
    Frequency,
    Size,
    Advice,
    #[value(alias = "function", alias = "name")]
    Caller,
    Callee,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Heat {
    Hot,
    Warm,
    Cold,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Advised {
    Inline,
    Keep,
    Cannot,
    #[value(alias = "no opinion")]
    NoOpinion,
}

impl Choice {
    pub fn filter(&self, found: &mut Found<CallRow>) {
        if !self.callee.is_empty() {
            let tests: Vec<_> = self.callee.iter().map(|text| callee_test(text, found)).collect();
            found.rows.retain(|row| tests.iter().any(|test| callee_names(row).any(test)));
        }
        found.rows.retain(|row| self.accepts(row));
    }

    fn accepts(&self, row: &CallRow) -> bool {
        let heat = match row.hotness {
            Some(Hotness::Hot) => Heat::Hot,
            Some(Hotness::Warm) => Heat::Warm,
            Some(Hotness::Cold) => Heat::Cold,
            None => Heat::Unknown,
        };
        let advised = match row.advice() {
            Advice::Inline => Advised::Inline,
            Advice::Keep => Advised::Keep,
            Advice::Cannot => Advised::Cannot,
            Advice::NoOpinion => Advised::NoOpinion,
        };
        (self.hotness.is_empty() || self.hotness.contains(&heat))
            && (self.advice.is_empty() || self.advice.contains(&advised))
            && (!self.missed || row.is_missed())
    }
}

/// Those of its callee, or of the targets of an indirect call.
fn callee_names(row: &CallRow) -> impl Iterator<Item = &str> {
    let callees = row.callee.iter().chain(row.targets.iter().flat_map(|target| &target.name));
    callees.flat_map(|it| {
        [&*it.function, &it.symbol, it.function.split('(').next().unwrap_or_default()]
    })
}

/// A whole name wins. Warns if nothing matches.
fn callee_test<'a>(text: &'a str, found: &mut Found<CallRow>) -> impl Fn(&str) -> bool + use<'a> {
    let is_whole = found.rows.iter().flat_map(callee_names).any(|name| name == text);
    let is_part = part_or_pattern(text);
    let test = move |name: &str| {
        if is_whole { name == text } else { is_part(name) }
    };
    if !found.rows.iter().flat_map(callee_names).any(&test) {
        found.warnings.push(format!("no calls match --callee {text}"));
    }
    test
}

impl CallKey {
    /// Puts the first `top` rows in order. Those that tie come by count, and then in source order.
    pub fn sort(self, rows: &mut [CallRow], top: Option<usize>) {
        let compare = |a: &CallRow, b: &CallRow| {
            let by_key = self.compare(a, b).then_with(|| by_count(a, b));
            by_key.then_with(|| (a.site.order(), a.number).cmp(&(b.site.order(), b.number)))
        };
        let first = match top.filter(|&top| top < rows.len()) {
            Some(top) => rows.select_nth_unstable_by(top, compare).0,
            None => rows,
        };
        first.par_sort_unstable_by(compare);
    }

    fn compare(self, a: &CallRow, b: &CallRow) -> Ordering {
        let size = |row: &CallRow| row.reason.size().map(|size| size.instructions);
        match self {
            Self::Count => Ordering::Equal,
            Self::Frequency => by_frequency(a, b),
            Self::Size => size(b).cmp(&size(a)),
            Self::Advice => a.advice().cmp(&b.advice()),
            Self::Caller => a.site.function.cmp(&b.site.function),
            Self::Callee => callee_names(a).next().cmp(&callee_names(b).next()),
            Self::Source => a.site.order().cmp(&b.site.order()),
        }
    }
}

fn by_frequency(a: &CallRow, b: &CallRow) -> Ordering {
    falling(a.frequency.map(Rate::log10), b.frequency.map(Rate::log10))
}

/// What ran ranks above what is estimated, and that above what never ran.
fn by_count(a: &CallRow, b: &CallRow) -> Ordering {
    let rank = |row: &CallRow| (row.count.unwrap_or(0), row.hotness.is_none(), row.block_count);
    let by_rank = rank(b).cmp(&rank(a));
    if a.hotness.is_none() { by_rank.then_with(|| by_frequency(a, b)) } else { by_rank }
}
