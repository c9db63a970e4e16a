//! The part of the page that comes from timing reports and traces.

use llheat_report::passes::{Line, columns};
use llheat_timing::{Part, PassTable, Time};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::values::{Fields, Text, encode};
use crate::{Notes, Topic};

#[derive(Serialize)]
pub struct Passes {
    seconds: Option<f64>,
    compilations: Option<u64>,
    caption: &'static str,
    phases: Vec<Portion>,
    unexplained: Portion,
    rows: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
struct Portion {
    name: Text,
    seconds: Option<f64>,
    share: f64,
}

impl Passes {
    /// `caption` says what the reader must know about times of this origin.
    pub fn new(mut table: PassTable, caption: &'static str, notes: &mut Notes) -> Self {
        notes.cut(Topic::Passes, "rows", &mut table.rows);
        let phases = table.phases.iter();
        let (columns, lines) =
            (columns(false), Vec::from_iter(table.rows.iter().map(Line::of_pass)));
        let fields = Fields::new(&columns, &["parts"], &[]);
        Self {
            seconds: seconds(table.total),
            compilations: table.compilations,
            caption,
            phases: phases.map(|row| Portion::new(row.phase.name(), row.time, row.share)).collect(),
            unexplained: Portion::of(&table.unexplained),
            rows: encode(&lines, |&line| fields.of(line)),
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
