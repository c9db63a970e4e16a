//! The thresholds that a table was judged by.

use llheat_analysis::HintShares;
use llheat_analysis::thresholds::Thresholds;
use serde_json::{Value, json};

use crate::text::number;

/// A program's name, and its thresholds if it has a profile.
type Judged = (String, Option<Thresholds>);

/// In full, since 99.9999% must not read as 100%.
fn percent(fraction: f64) -> String {
    let digits = format!("{:.10}", fraction * 100.0);
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}

fn share(cutoff: u32) -> f64 {
    f64::from(cutoff) / 1e6
}

pub fn thresholds_lines(programs: &[Judged]) -> Vec<String> {
    let line = |(name, thresholds): &Judged| {
        let &Thresholds { hot, cold, max_count, summary, policy } = thresholds.as_ref()?;
        let hot_rule = match policy.hot_fraction {
            Some(fraction) => format!("{} of the maximum", percent(fraction)),
            None => format!("{} cut-off", percent(share(policy.hot_cutoff))),
        };
        Some(format!(
            "{name}: maximum count {}; hot from {} ({hot_rule}), cold up to {} ({}), by {}",
            number(max_count),
            number(hot),
            number(cold),
            percent(share(policy.cold_cutoff)),
            if summary.is_some() { "the profile summary" } else { "its block counts" },
        ))
    };
    programs.iter().filter_map(line).collect()
}

pub fn thresholds_json(programs: &[Judged]) -> Value {
    let record = |(name, found): &Judged| {
        let by_cutoff = found.filter(|it| it.policy.hot_fraction.is_none());
        json!({
            "program": name,
            "hot": found.map(|it| it.hot),
            "cold": found.map(|it| it.cold),
            "max_count": found.map(|it| it.max_count),
            "source": found.map(|it| if it.summary.is_some() { "summary" } else { "counts" }),
            "hot_cutoff": by_cutoff.map(|it| share(it.policy.hot_cutoff)),
            "cold_cutoff": found.map(|it| share(it.policy.cold_cutoff)),
            "hot_fraction": found.and_then(|it| it.policy.hot_fraction),
        })
    };
    programs.iter().map(record).collect()
}

pub fn hint_line(shares: HintShares) -> String {
    format!(
        "hint: inlinehint from {} of all functions' entries, cold below {}",
        percent(shares.inline),
        percent(shares.cold)
    )
}
