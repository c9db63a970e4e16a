//! The part of the page that comes from timing reports and traces.

use llheat_model::text;
use llheat_report::passes::{Line, columns};
use llheat_timing::{Sum, Time, View, ViewRow};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::limits::{PLACES_OF_A_PASS, TIMED_ROWS};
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
    files: Vec<Timed>,
    compiled: Vec<Timed>,
    headers: Vec<Timed>,
    templates: Vec<Timed>,
}

#[derive(Serialize)]
struct Portion {
    name: Text,
    seconds: Option<f64>,
    share: f64,
}

#[derive(Serialize)]
struct Placed<F> {
    #[serde(flatten)]
    fields: F,
    /// The files and the functions in which it took longest.
    places: [Vec<(Text, f64)>; 2],
}

/// A file, function, header or template.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Timed {
    name: Text,
    total: f64,
    own: f64,
    share: f64,
    count: u64,
    dearest: Option<Text>,
    front_end: Option<f64>,
    optimiser: Option<f64>,
    code_generation: Option<f64>,
    /// The headers through which a header took longest.
    chain: Vec<Text>,
}

impl Passes {
    /// What the sum must have been asked for, each with the view that shows it.
    pub const VIEWS: [(View, Topic); 4] = [
        (View::File, Topic::Files),
        (View::Function, Topic::Compiled),
        (View::Header, Topic::Headers),
        (View::Template, Topic::Templates),
    ];

    /// `caption` says what the reader must know about times of this origin.
    pub fn new(sum: &Sum, caption: &'static str, notes: &mut Notes) -> Self {
        let mut table = sum.passes();
        notes.cut(Topic::Passes, "rows", &mut table.rows);
        let (phases, unexplained) = (table.phases.iter(), &table.unexplained);
        let (columns, lines) = (
            columns(false),
            Vec::from_iter(table.rows.iter().map(|row| (&row.name, Line::of_pass(row)))),
        );
        let fields = Fields::new(&columns, &["parts"], &[]);
        let places = |pass: &str| {
            sum.places_of(pass, PLACES_OF_A_PASS)
                .map(|all| all.into_iter().map(|(name, time)| (name.into(), time)).collect())
        };
        let [files, compiled, headers, templates] = Self::VIEWS.map(|(view, topic)| {
            let rows = sum.breakdown(view).rows;
            if let Some(rest @ 1..) = rows.len().checked_sub(TIMED_ROWS) {
                let rest = text::counted(
                    rest,
                    &format!("cheapest {}s", format!("{view:?}").to_lowercase()),
                );
                notes.add(
                    topic,
                    format!("The {rest} are left out. `llheat passes --by` lists all."),
                );
            }
            rows.iter().take(TIMED_ROWS).map(Timed::new).collect()
        });
        Self {
            seconds: seconds(table.total),
            compilations: table.compilations,
            caption,
            phases: phases.map(|row| Portion::new(row.phase.name(), row.time, row.share)).collect(),
            unexplained: Portion::new(&unexplained.name, unexplained.time, unexplained.share),
            rows: encode(&lines, |&(name, line)| Placed {
                fields: fields.of(line),
                places: places(name),
            }),
            files,
            compiled,
            headers,
            templates,
        }
    }
}

impl Timed {
    fn new(row: &ViewRow) -> Self {
        let split = row.split.unwrap_or_default();
        Self {
            name: Text::from(&row.name),
            total: row.total,
            own: row.own,
            share: row.share,
            count: row.count,
            dearest: row.dearest.as_ref().map(|(file, _)| file.into()),
            front_end: split.front_end,
            optimiser: split.optimiser,
            code_generation: split.code_generation,
            chain: row.chains.iter().take(1).flat_map(|it| &it.headers).map(Text::from).collect(),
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
}
