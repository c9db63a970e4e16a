//! Which calls to show.

use clap::{Args, ValueEnum};
use llheat_analysis::Hotness;
use llheat_analysis::calls::{Advice, CallRow};
use llheat_model::names::without_parameters;

use super::order::CallKey;
use crate::found::Found;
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
        if self.missed || !self.hotness.is_empty() || !self.advice.is_empty() {
            found.rows.retain(|row| self.accepts(row));
        }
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
    callees.flat_map(|it| [&*it.function, &it.symbol, without_parameters(&it.function)])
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
