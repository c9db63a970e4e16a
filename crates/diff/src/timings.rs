//! Runs from timing reports and traces.

use llheat_model::file_name;
use llheat_timing::{Breakdown, PassTable, Time, View, newest_name};

use crate::counts::lasting_name;
use crate::run::{Precision, sum_namesakes};
use crate::{Cost, Item, Run, Unit};

/// Reports print four decimals.
const TIMER_STEP: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Wall,
    /// User and system time, which other work on the machine disturbs less.
    Processor,
}

impl Clock {
    fn read(self, time: Time) -> Option<Cost> {
        match self {
            Self::Wall => time.wall,
            // A column of zeros is left out of a report.
            Self::Processor => time.user.map(|user| user + time.system.unwrap_or(0.0)),
        }
        .map(Cost::Real)
    }
}

pub(crate) fn run(items: Vec<Item>, total: Cost) -> Run {
    Run { items, total, unit: Unit::Seconds, precision: Precision::Timed(TIMER_STEP) }
}

/// What a filter that matches nothing leaves.
pub fn nothing() -> Run {
    run(Vec::new(), Cost::Real(0.0))
}

/// `None` if the table lacks that clock.
pub fn of_passes(table: &PassTable, clock: Clock) -> Option<Run> {
    let item = |name: &str, time| Item {
        key: newest_name(name).into(),
        ..Item::named(name, clock.read(time))
    };
    let mut items: Vec<Item> = table.rows.iter().map(|row| item(&row.name, row.time)).collect();
    // The front end has no passes, and may be all that changed.
    let in_phases = table.phases.iter().filter_map(|it| {
        Some(item(&format!("[{}, in no pass]", it.phase.name()), it.unexplained.as_ref()?.time))
    });
    let mut rest: Vec<Item> = in_phases.collect();
    let mut other = item("[in no pass]", table.unexplained.time);
    other.cost =
        other.cost.map(|all| rest.iter().filter_map(|it| it.cost).fold(all, |left, it| left - it));
    rest.push(other);
    items.extend(rest.into_iter().filter(|it| it.cost.is_some_and(|cost| cost.to_f64() > 1e-9)));
    Some(run(sum_namesakes(items), clock.read(table.total)?))
}

/// `total` is that of the compilations, in seconds.
pub fn of_breakdown(breakdown: &Breakdown, total: f64) -> Run {
    let items = breakdown.rows.iter().map(|row| {
        let item = Item::named(&row.name, Some(Cost::Real(row.total)));
        match (breakdown.view, &row.key) {
            (View::File | View::Header, _) => {
                Item { key: file_name(&row.name).into(), file: Some(row.name.clone()), ..item }
            }
            (View::Function, Some(symbol)) => Item { key: lasting_name(symbol), ..item },
            (View::Template, _) => template(item),
            _ => item,
        }
    });
    // Two instances may differ only in places that their keys lack.
    let is_template = breakdown.view == View::Template;
    let items = if is_template { items.collect() } else { sum_namesakes(items.collect()) };
    run(items, Cost::Real(total))
}

/// A log has the name that its user gave it, so each run's only file is the same one.
pub fn pair_only_files(sides: &mut [Vec<Run>; 2]) {
    if sides.iter().flatten().all(|run| run.items.len() == 1) {
        sides.iter_mut().flatten().for_each(|run| run.items[0].key.clear());
    }
}

/// clang names a type without a name by its place, as in `(lambda at /src/a.cc:2:75)`.
/// The key keeps only the file's name of that, and the first such place is the item's.
fn template(mut item: Item) -> Item {
    let (name, mut key, mut done) = (item.name.as_str(), String::new(), 0);
    // A file may have brackets of its own, so a place is known by its end.
    for (end, _) in name.match_indices(')') {
        let Some((text, column)) = last_number(&name[done..end]) else { continue };
        let Some((text, line)) = last_number(text) else { continue };
        match text.split_once(" at ") {
            Some((before, file)) => {
                key.extend([before, file_name(file)]);
                if item.file.is_none() {
                    (item.file, item.line) = (Some(file.into()), Some(line));
                    (item.likeness.offset, item.likeness.column) =
                        (Some(line.into()), Some(column));
                }
            }
            None => key += &name[done..end],
        }
        done = end;
    }
    Item { key: key + &name[done..], ..item }
}

/// Splits `text:number`.
fn last_number(text: &str) -> Option<(&str, u32)> {
    let before = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    Some((before.strip_suffix(':')?, text[before.len()..].parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_goes_by_the_names_of_its_lambdas_files() {
        let name = "f<(lambda at /a (1)/x.cc:2:75), void (int), (unnamed at /at b/y.h:3:1)>";
        let item = template(Item::named(name, None));
        assert_eq!(item.key, "f<(lambdax.cc), void (int), (unnamedy.h)>");
        assert_eq!((item.file.as_deref(), item.line), (Some("/a (1)/x.cc"), Some(2)));

        let no_place = " at )".repeat(100_000);
        assert_eq!(template(Item::named(&no_place, None)).key, no_place);
    }
}
