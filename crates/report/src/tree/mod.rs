//! How perf profiles are shown.

mod flame;
mod flat;
mod folded;
mod nested;
mod outline;
mod pprof;
mod records;

pub use flame::write_flame_graph;
pub use folded::write_folded;
pub use nested::{Direction, Extent};
pub use pprof::write_pprof;

use std::io::{self, Write};

use llheat_perf::{Function, Kind, Profile, Unit};
use serde_json::Value;

use crate::{Format, Sheet, text};

pub struct TreeReport<'a> {
    pub profile: &'a Profile,
    /// Lines between the title and the rows, for people.
    pub head: &'a [String],
    /// Fields next to `rows` in the JSON.
    pub beside: &'a [(&'static str, Value)],
    pub warnings: &'a [String],
    /// Of the terminal, if there is one.
    pub width: Option<usize>,
}

impl TreeReport<'_> {
    fn write_sheet(&self, sheet: Sheet, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let sheet = Sheet { title: title(self.profile), head: self.head, ..sheet };
        match format {
            Format::Markdown => sheet.write_markdown(self.warnings, out),
            _ => sheet.write_table(self.width, out),
        }
    }
}

/// `7,012 samples of cpu-clock, 3.51 s`.
pub fn title(profile: &Profile) -> String {
    let total = profile.total;
    let samples = match profile.counts_samples {
        true => text::counted(total.samples as usize, "samples"),
        false => "A profile".into(),
    };
    let event = profile.event.as_ref().map(|event| format!(" of {event}")).unwrap_or_default();
    match profile.unit {
        Unit::Nanoseconds => format!("{samples}{event}, {:.2} s", total.period as f64 / 1e9),
        Unit::Events => format!("{samples}{event}, {} events", text::number(total.period)),
        Unit::Count | Unit::Relative => samples + &event,
    }
}

fn label(function: &Function) -> String {
    match function.kind {
        Kind::Inlined => format!("{} (inlined)", function.name),
        _ => match &function.class {
            Some(class) => format!("{} (a method of {class})", function.name),
            None => function.name.to_string(),
        },
    }
}
