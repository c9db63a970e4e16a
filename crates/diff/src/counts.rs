//! Runs from recordings and IR.

use std::hash::BuildHasher;

use llheat_analysis::{FunctionRow, Site, calls, function_rows, loop_rows};
use llheat_model::names;
use llheat_model::{Program, Quality};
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

type IsWanted<'a> = Option<&'a dyn Fn(&Site) -> bool>;

/// Makes the items of one program.
struct Items<'a> {
    program: &'a Program,
    functions: &'a [FunctionRow],
    /// By symbol.
    first_lines: FxHashMap<&'a str, u32>,
    is_wanted: IsWanted<'a>,
}

/// `is_wanted` chooses rows. The total of work is that of whole programs, if it takes all.
pub fn run(programs: &[Program], view: View, is_wanted: IsWanted) -> Run {
    let (mut items, mut work) = (Vec::new(), Cost::ZERO);
    for program in programs {
        let functions = &function_rows(program);
        let counted = functions.iter().filter_map(|it| it.work.counted());
        work = counted.map(Cost::of_count).fold(work, |sum, it| sum + it);
        let first_lines = functions.iter().filter_map(|it| Some((&*it.site.symbol, it.site.line?)));
        let own = Items { program, functions, first_lines: first_lines.collect(), is_wanted };
        items.extend(match view {
            View::LoopWork | View::LoopIterations | View::LoopEntries => own.loops(view),
            View::FunctionWork | View::FunctionEntries => own.functions(view),
            View::Calls => own.calls(),
        });
    }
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

impl Items<'_> {
    /// `None` if it is not wanted.
    fn item(&self, site: &Site, cost: Option<u128>, quality: Quality) -> Option<Item> {
        let first_line = self.first_lines.get(&*site.symbol);
        let offset = site.line.zip(first_line).map(|(at, &first)| i64::from(at) - i64::from(first));
        self.is_wanted.is_none_or(|is_wanted| is_wanted(site)).then(|| Item {
            program: Some(site.program.to_string()),
            file: site.file.clone(),
            line: site.line,
            quality,
            is_foreign: site.is_system && self.program.hides_system(),
            likeness: Likeness { offset, column: site.column, ..Likeness::default() },
            ..Item::named(&lasting_name(&site.symbol), cost.map(Cost::of_count))
        })
    }

    fn functions(&self, view: View) -> Vec<Item> {
        let items = self.functions.iter().filter_map(|row| {
            let cost = match view {
                View::FunctionWork => row.work.counted(),
                _ => row.entries.map(u128::from),
            };
            self.item(&row.site, cost, row.quality)
        });
        sum_namesakes(items.collect())
    }

    fn calls(&self) -> Vec<Item> {
        let rows = calls::call_rows(self.program);
        let items = rows.iter().filter_map(|row| {
            let mut item = self.item(&row.site, row.count.map(u128::from), row.quality)?;
            let callee =
                row.callee.as_ref().map_or("(indirect)".into(), |it| lasting_name(&it.symbol));
            item.name = format!("{} → {callee}", item.name);
            item.key = item.name.clone();
            item.likeness.code = row.enclosing.as_ref().map_or(0, |it| it.depth.into());
            Some(item)
        });
        items.collect()
    }

    fn loops(&self, view: View) -> Vec<Item> {
        let rows = loop_rows(self.program);
        let items = rows.iter().filter_map(|row| {
            let counts = row.counts.as_ref();
            let cost = match view {
                View::LoopIterations => counts.and_then(|it| it.iterations).map(u128::from),
                View::LoopEntries => counts.map(|it| it.entries.into()),
                _ => row.work.counted(),
            };
            let mut item = self.item(&row.site, cost, row.quality())?;
            item.likeness.code = row.code_hash;
            item.likeness.sort =
                FxBuildHasher.hash_one((row.depth, row.statement as u8, &row.within));
            Some(item)
        });
        items.collect()
    }
}

/// Without what changes from build to build: the suffixes of ThinLTO and of unique internal names,
/// and Rust's hashes, which demangling drops.
pub(crate) fn lasting_name(symbol: &str) -> String {
    names::demangle(names::without_clone_suffix(symbol))
}
