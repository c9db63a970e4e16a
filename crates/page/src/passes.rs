//! The part of the page that comes from timing reports and traces.

use llheat_timing::{Part, PassRow, PassTable, Phase, Time};
use serde::Serialize;

use crate::values::{Count, Text};
use crate::{Notes, Topic};

#[derive(Serialize)]
pub struct Passes {
    seconds: Option<f64>,
    compilations: Option<u64>,
    caption: &'static str,
    phases: Vec<Portion>,
    unexplained: Portion,
    rows: Vec<Pass>,
}

#[derive(Serialize)]
struct Portion {
    name: Text,
    seconds: Option<f64>,
    share: f64,
}

#[derive(Serialize)]
struct Pass {
    name: Text,
    phase: Option<&'static str>,
    wall: Option<f64>,
    user: Option<f64>,
    system: Option<f64>,
    share: f64,
    instances: Option<Count>,
    parts: Vec<Portion>,
}

impl Passes {
    /// `caption` says what the reader must know about times of this origin.
    pub fn new(mut table: PassTable, caption: &'static str, notes: &mut Notes) -> Self {
        notes.cut(Topic::Passes, "rows", &mut table.rows);
        let phases = table.phases.iter();
        Self {
            seconds: seconds(table.total),
            compilations: table.compilations,
            caption,
            phases: phases.map(|it| Portion::new(it.phase.name(), it.time, it.share)).collect(),
            unexplained: Portion::of(&table.unexplained),
            rows: table.rows.iter().map(Pass::new).collect(),
        }
    }
}

/// Some reports have no wall clock.
fn seconds(time: Time) -> Option<f64> {
    time.wall.or_else(|| Some(time.user? + time.system.unwrap_or(0.0)))
}

impl Portion {
    fn new(name: &str, time: Time, share: f64) -> Self {
        Self { name: Text::from(name), seconds: seconds(time), share }
    }

    fn of(part: &Part) -> Self {
        Self::new(&part.name, part.time, part.share)
    }
}

impl Pass {
    fn new(row: &PassRow) -> Self {
        let Time { wall, user, system } = row.time;
        Self {
            name: Text::from(&row.name),
            phase: row.phase.map(Phase::name),
            wall,
            user,
            system,
            share: row.share,
            instances: row.instances.map(Count::from),
            parts: row.parts.iter().map(Portion::of).collect(),
        }
    }
}
