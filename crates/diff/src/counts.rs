//! Runs from recordings and IR.

use std::hash::BuildHasher;

use llheat_analysis::calls::CallRow;
use llheat_analysis::{FunctionRow, LoopRow};
use llheat_model::{Program, Quality, Site, names};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::run::{Likeness, Precision, sum_namesakes};
use crate::{Cost, Item, Run, Unit};

/// A row that can be found again in another run.
pub trait Comparable {
    /// Whether rows of one name and position are one item, as the instances of a Rust generic are.
    const SUMS_NAMESAKES: bool = false;

    /// Its site, and an item that has all but its cost and what the site tells.
    fn item(&self) -> (&Site, Item);
}

fn item(name: &str, quality: Quality, likeness: Likeness) -> Item {
    Item { quality, likeness, ..Item::named(name, None) }
}

impl Comparable for FunctionRow {
    const SUMS_NAMESAKES: bool = true;

    fn item(&self) -> (&Site, Item) {
        (&self.site, item(&lasting_name(&self.site.symbol), self.quality, Likeness::default()))
    }
}

impl Comparable for LoopRow {
    fn item(&self) -> (&Site, Item) {
        let sort = FxBuildHasher.hash_one((self.depth, self.statement as u8, &self.id.within));
        let likeness = Likeness { code: self.code_hash, sort, ..Likeness::default() };
        (&self.id.site, item(&lasting_name(&self.id.site.symbol), self.quality(), likeness))
    }
}

impl Comparable for CallRow {
    fn item(&self) -> (&Site, Item) {
        let callee =
            self.callee.as_ref().map_or("(indirect)".into(), |callee| lasting_name(&callee.symbol));
        let code = self.enclosing.as_ref().map_or(0, |around| around.depth.into());
        let name = format!("{} → {callee}", lasting_name(&self.site.symbol));
        (&self.site, item(&name, self.quality, Likeness { code, ..Likeness::default() }))
    }
}

/// `rows` are of `programs`, each with its cost. `unit` is what the costs count, in the plural.
pub fn run<'a, R: Comparable + 'a>(
    programs: &[Program],
    rows: impl Iterator<Item = (&'a R, Option<u128>)>,
    total: u128,
    unit: &'static str,
) -> Run {
    let (mut first_lines, mut hides_system) = (FxHashMap::default(), FxHashMap::default());
    for program in programs {
        hides_system.insert(&*program.name, program.hides_system());
        let functions =
            program.units.iter().flat_map(|unit| &unit.functions).map(|profile| &profile.function);
        first_lines.extend(functions.filter_map(|function| {
            Some(((&*program.name, &*function.symbol), function.position?.line))
        }));
    }
    let items = rows.map(|(row, cost)| {
        let (site, item) = row.item();
        let first_line = first_lines.get(&(&*site.program, &*site.symbol));
        let offset = site.line.zip(first_line).map(|(at, &first)| i64::from(at) - i64::from(first));
        Item {
            program: Some(site.program.to_string()),
            file: site.file.clone(),
            line: site.line,
            cost: cost.map(Cost::of_count),
            is_foreign: site.is_system && hides_system[&*site.program],
            likeness: Likeness { offset, column: site.column, ..item.likeness },
            ..item
        }
    });
    let items = if R::SUMS_NAMESAKES { sum_namesakes(items.collect()) } else { items.collect() };
    Run {
        items,
        total: Cost::of_count(total),
        unit: Unit::Count(unit),
        precision: Precision::Counted,
    }
}

/// A row for each program that `rows` are of.
pub fn by_program(mut run: Run) -> Run {
    let of_program = |item: Item| Item {
        quality: item.quality,
        ..Item::named(item.program.as_deref().unwrap_or_default(), item.cost)
    };
    run.items = sum_namesakes(run.items.into_iter().map(of_program).collect());
    run
}

/// Without what changes from build to build: the suffixes of ThinLTO and of unique internal names,
/// and Rust's hashes, which demangling drops.
pub(crate) fn lasting_name(symbol: &str) -> String {
    names::demangle(names::without_clone_suffix(symbol))
}
