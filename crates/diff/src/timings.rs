//! Runs from timing reports and traces.

use llheat_outline::file_name;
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

fn run(items: Vec<Item>, total: Cost) -> Run {
    Run {
        items: sum_namesakes(items),
        total,
        unit: Unit::Seconds,
        precision: Precision::Timed(TIMER_STEP),
    }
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
    Some(run(items, clock.read(table.total)?))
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
            _ => item,
        }
    });
    run(items.collect(), Cost::Real(total))
}
