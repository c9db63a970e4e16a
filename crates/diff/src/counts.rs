//! Runs from recordings and IR.

use std::hash::BuildHasher;

use llheat_hotness::{Site, calls, function_rows, loop_rows, names};
use llheat_outline::{Program, Quality};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::run::{Likeness, Precision, sum_namesakes};
use crate::{Cost, Item, Run, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    LoopWork,
    LoopIterations,
    LoopEntries,
    FunctionWork,
    FunctionEntries,
    Calls,
}

/// `is_wanted` chooses rows. The total of work is that of whole programs, if it takes all.
pub fn run(programs: &[Program], view: View, is_wanted: Option<&dyn Fn(&Site) -> bool>) -> Run {
    let (mut items, mut work) = (Vec::new(), Cost::ZERO);
    for program in programs {
        let functions = function_rows(program);
        work = functions
            .iter()
            .filter_map(|it| it.work.counted())
            .map(Cost::of_count)
            .fold(work, |sum, it| sum + it);
        let first_lines: FxHashMap<&str, u32> =
            functions.iter().filter_map(|it| Some((&*it.site.symbol, it.site.line?))).collect();
        let item = |site: &Site, cost: Option<u128>, quality: Quality| {
            let offset = site
                .line
                .zip(first_lines.get(&*site.symbol))
                .map(|(line, &first)| i64::from(line) - i64::from(first));
            is_wanted.is_none_or(|is_wanted| is_wanted(site)).then(|| Item {
                program: Some(site.program.to_string()),
                file: site.file.clone(),
                line: site.line,
                quality,
                likeness: Likeness { offset, column: site.column, ..Likeness::default() },
                ..Item::named(&lasting_name(&site.symbol), cost.map(Cost::of_count))
            })
        };
        match view {
            View::FunctionWork | View::FunctionEntries => {
                items.extend(functions.iter().filter_map(|row| {
                    let cost = if view == View::FunctionWork {
                        row.work.counted()
                    } else {
                        row.entries.map(u128::from)
                    };
                    item(&row.site, cost, row.quality)
                }))
            }
            View::Calls => items.extend(calls::call_rows(program).iter().filter_map(|row| {
                let mut item = item(&row.site, row.count.map(u128::from), row.quality)?;
                let callee =
                    row.callee.as_ref().map_or("(indirect)".into(), |it| lasting_name(&it.symbol));
                item.name = format!("{} → {callee}", item.name);
                item.key = item.name.clone();
                item.likeness.code = row.enclosing.as_ref().map_or(0, |it| it.depth.into());
                Some(item)
            })),
            _ => items.extend(loop_rows(program).iter().filter_map(|row| {
                let cost = match view {
                    View::LoopIterations => {
                        row.counts.as_ref().and_then(|it| it.iterations).map(u128::from)
                    }
                    View::LoopEntries => row.counts.as_ref().map(|it| it.entries.into()),
                    _ => row.work.counted(),
                };
                let mut item = item(&row.site, cost, row.quality())?;
                item.likeness.code = row.code_hash;
                item.likeness.sort =
                    FxBuildHasher.hash_one((row.depth, row.statement as u8, &row.within));
                Some(item)
            })),
        }
    }
    let items = match view {
        View::FunctionWork | View::FunctionEntries => sum_namesakes(items),
        _ => items,
    };
    let unit = match view {
        View::LoopWork | View::FunctionWork => "IR instructions",
        View::LoopIterations => "iterations",
        View::LoopEntries | View::FunctionEntries => "entries",
        View::Calls => "calls",
    };
    let total = match view {
        View::LoopWork | View::FunctionWork if is_wanted.is_none() => work,
        _ => items.iter().filter_map(|item| item.cost).fold(Cost::ZERO, |sum, cost| sum + cost),
    };
    Run { items, total, unit: Unit::Count(unit), precision: Precision::Counted }
}

/// Without what changes from build to build: the suffixes of ThinLTO and of unique internal names,
/// and Rust's hashes, which demangling drops.
pub(crate) fn lasting_name(symbol: &str) -> String {
    let end = [".llvm.", ".__uniq."].iter().filter_map(|suffix| symbol.find(suffix)).min();
    names::demangle(&symbol[..end.unwrap_or(symbol.len())])
}
