//! The part of the page that comes from a perf profile.

mod assembly;
mod frames;

use llheat_perf::{FlatRow, Profile, Unit, Weight};
use serde::Serialize;

pub use assembly::Assembly;

use crate::values::{Count, Text};
use crate::{Notes, Topic};
use frames::Frames;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Samples {
    /// `None` if only shares mean anything.
    unit: Option<Text>,
    count: Option<Count>,
    has_baseline: bool,
    has_self: bool,
    #[serde(flatten)]
    frames: Frames,
    functions: Vec<Function>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function {
    name: Text,
    binary: Option<Text>,
    own: Option<f64>,
    total: Option<f64>,
    samples: Option<Count>,
    is_lower_bound: bool,
}

impl Samples {
    pub fn new(profile: &Profile, baseline: Option<&Profile>, notes: &mut Notes) -> Self {
        let obstacle = baseline.and_then(|old| obstacle(profile, old));
        if let Some(why) = obstacle {
            notes.add(Topic::Flame, format!("The baseline is left out of the flame graph: {why}."));
        }
        let baseline = baseline.filter(|_| obstacle.is_none());
        let mut rows = profile.flat();
        notes.cut(Topic::Samples, "functions", &mut rows);
        Self {
            unit: unit(profile).map(Text::from),
            count: profile.counts_samples.then_some(profile.total.samples.into()),
            has_baseline: baseline.is_some(),
            has_self: !profile.is_pruned,
            frames: Frames::new(profile, baseline, notes),
            functions: rows.iter().map(|row| Function::new(row, profile)).collect(),
        }
    }
}

fn unit(profile: &Profile) -> Option<&str> {
    match profile.unit {
        Unit::Nanoseconds => Some("seconds"),
        Unit::Events => Some(profile.event.as_deref().unwrap_or("events")),
        Unit::Count => Some("count"),
        Unit::Relative => None,
    }
}

/// Why the costs of the two cannot be subtracted.
fn obstacle(new: &Profile, old: &Profile) -> Option<&'static str> {
    let event = |profile| unit(profile).and_then(|name: &str| name.split(':').next());
    match (event(new), event(old)) {
        _ if !old.has_stacks() => Some("it has no stacks"),
        (None, _) | (_, None) => Some("a profile has only shares, and no absolute cost"),
        (new, old) => (new != old).then_some("it measures another event"),
    }
}

impl Function {
    fn new(row: &FlatRow, profile: &Profile) -> Self {
        let function = &profile.functions[row.function];
        let share = |weight: Weight| profile.share(weight.period);
        Self {
            name: Text::from(&function.name),
            binary: function.binary.as_ref().map(Text::from),
            own: row.own.map(share),
            total: row.total.map(share),
            samples: row.own.filter(|_| profile.counts_samples).map(|it| it.samples.into()),
            is_lower_bound: row.is_lower_bound,
        }
    }
}
