//! The lines above the tables of a perf profile.

use llheat_model::text::{counted, number, percent};
use llheat_perf::{ByPass, Kind, Profile, Unit};

const NOTABLE_UNNAMED_SHARE: f64 = 0.05;

/// `7,012 samples of cpu-clock, 3.51 s`.
pub fn title(profile: &Profile) -> String {
    let total = profile.total;
    let samples = match profile.counts_samples {
        true => counted(total.samples as usize, "samples"),
        false => "A profile".into(),
    };
    let event = profile.event.as_ref().map(|event| format!(" of {event}")).unwrap_or_default();
    match profile.unit {
        Unit::Nanoseconds => format!("{samples}{event}, {:.2} s", total.period as f64 / 1e9),
        Unit::Events => format!("{samples}{event}, {} events", number(total.period)),
        Unit::Count | Unit::Relative => samples + &event,
    }
}

/// What the rows lack, if it is much.
pub fn gap(profile: &Profile) -> Option<String> {
    let share = |stack| profile.share(profile.weight(stack).period);
    if profile.is_pruned {
        let held = percent(profile.stacks.ids().map(share).sum::<f64>().min(1.0));
        return Some(format!(
            "The report's call graphs hold {held} of the whole, without small calls."
        ));
    }
    let is_unnamed =
        |stack: &_| profile.functions[profile.stacks.leaf(*stack)].kind == Kind::Unnamed;
    let unnamed: f64 = profile.stacks.ids().filter(is_unnamed).map(share).sum();
    (unnamed >= NOTABLE_UNNAMED_SHARE)
        .then(|| format!("{} is self time of functions that have no symbol.", percent(unnamed)))
}

pub fn in_no_pass(by_pass: &ByPass) -> String {
    let parts = [
        (by_pass.outside, "outside pass managers (the front end, for one)"),
        (by_pass.in_managers, "in the managers themselves"),
        (by_pass.unnamed, "in passes that have no name"),
        (by_pass.cut, "in stacks that are cut"),
    ];
    let parts = parts.iter().filter(|(share, _)| *share > 0.0);
    let parts: Vec<_> = parts.map(|(share, what)| format!("{} {what}", percent(*share))).collect();
    if parts.is_empty() { String::new() } else { format!("In no pass: {}.", parts.join(", ")) }
}
