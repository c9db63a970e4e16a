//! The thresholds that a table was judged by.

use llheat_analysis::HintShares;
use llheat_analysis::thresholds::Thresholds;
use llheat_model::text::number;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::{Row, Selection, Table};

/// A suite's head must not push its rows off the screen.
const MOST_HEAD_LINES: usize = 20;

/// A program's name, and its thresholds if it has a profile.
pub type OfProgram<'a> = (&'a str, Option<Thresholds>);

impl<R: Row> Table<'_, R> {
    /// Puts them in the head and beside the rows. `selection` has been applied.
    pub fn add_thresholds(&mut self, programs: &[OfProgram], selection: &Selection) {
        let mut programs = programs.to_vec();
        if !selection.program.is_empty() {
            let shown: FxHashSet<&str> = self.rows.iter().map(|row| &*row.site().program).collect();
            programs.retain(|(name, _)| shown.contains(name));
        }
        let mut lines = lines(&programs);
        if lines.len() > MOST_HEAD_LINES {
            let rest = lines.drain(MOST_HEAD_LINES - 1..).count();
            lines.push(format!("and {rest} more programs (--program chooses)"));
        }
        self.head.append(&mut lines);
        self.beside.push(("thresholds", to_json(&programs)));
    }
}

/// In full, since 99.9999% must not read as 100%.
fn percent(fraction: f64) -> String {
    let digits = format!("{:.10}", fraction * 100.0);
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}

fn share(cutoff: u32) -> f64 {
    f64::from(cutoff) / 1e6
}

fn lines(programs: &[OfProgram]) -> Vec<String> {
    let line = |(name, thresholds): &OfProgram| {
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

fn to_json(programs: &[OfProgram]) -> Value {
    let record = |(name, found): &OfProgram| {
        let by_cutoff = found.filter(|found| found.policy.hot_fraction.is_none());
        json!({
            "program": name,
            "hot": found.map(|found| found.hot),
            "cold": found.map(|found| found.cold),
            "max_count": found.map(|found| found.max_count),
            "source": found.map(|found| if found.summary.is_some() { "summary" } else { "counts" }),
            "hot_cutoff": by_cutoff.map(|found| share(found.policy.hot_cutoff)),
            "cold_cutoff": found.map(|found| share(found.policy.cold_cutoff)),
            "hot_fraction": found.and_then(|found| found.policy.hot_fraction),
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
