//! How a profile's summary and thresholds are shown.

use std::sync::Arc;

use llheat_analysis::thresholds::Thresholds;
use llheat_profile::{Cutoff, Kind, Summary};
use serde_json::{Value, json};

use crate::text::{counted, number};

pub struct Overview {
    pub program: Arc<str>,
    pub kind: Kind,
    pub files: usize,
    pub summary: Summary,
    pub thresholds: Thresholds,
}

/// Lines above the table: the whole summary of one program, or a line for each of several.
pub fn head(overviews: &[&Overview]) -> Vec<String> {
    match overviews {
        [only] => vec![only.sizes(), only.maxima(), only.thresholds()],
        _ => overviews.iter().map(|it| format!("{}: {}", it.program, it.thresholds())).collect(),
    }
}

/// Fields next to the rows of the JSON.
pub fn beside(overviews: &[Overview]) -> Vec<(&'static str, Value)> {
    let thresholds = overviews.iter().map(|it| {
        let Thresholds { hot, cold, .. } = it.thresholds;
        json!({"program": &*it.program, "hot": hot, "cold": cold})
    });
    let summaries = overviews.iter().map(Overview::record);
    vec![("thresholds", thresholds.collect()), ("summaries", summaries.collect())]
}

impl Overview {
    fn sizes(&self) -> String {
        let counts = if self.kind == Kind::Sample { "lines" } else { "counters" };
        format!(
            "{}: {} and {}, with a total count of {}.",
            counted(self.files, &format!("{} profiles", self.kind.name())),
            counted(self.summary.functions as usize, "functions"),
            counted(self.summary.counts as usize, counts),
            number(self.summary.total),
        )
    }

    fn maxima(&self) -> String {
        let Summary { max_function_count, max_internal_count, max_count, .. } = self.summary;
        let other = match max_internal_count {
            Some(count) => format!("internal block count {}", number(count)),
            None => format!("line count {}", number(max_count)),
        };
        format!("Maximum function count {}; maximum {other}.", number(max_function_count))
    }

    fn thresholds(&self) -> String {
        let [hot, cold] = [self.thresholds.hot, self.thresholds.cold].map(number);
        let percent = |millionths: f64| millionths.round() / 1e4;
        let rule = match self.thresholds.policy.hot_fraction {
            Some(fraction) => format!("{}% of the maximum", percent(fraction * 1e6)),
            None => format!("{}% of the total", percent(self.thresholds.policy.hot_cutoff.into())),
        };
        let cold_cutoff = percent(self.thresholds.policy.cold_cutoff.into());
        format!("Hot from {hot} ({rule}); cold up to {cold} ({cold_cutoff}%).")
    }

    fn record(&self) -> Value {
        let summary = &self.summary;
        let cutoffs = summary.cutoffs.map(|Cutoff { cutoff, min_count, counts }| {
            json!({"cutoff": f64::from(cutoff) / 1e6, "min_count": min_count, "counters": counts})
        });
        // A `Value` holds no integer past 64 bits.
        let total = u64::try_from(summary.total).map_or(json!(summary.total as f64), Value::from);
        json!({
            "program": &*self.program,
            "kind": self.kind.name().to_lowercase(),
            "files": self.files,
            "functions": summary.functions,
            "counters": summary.counts,
            "total": total,
            "max_count": summary.max_count,
            "max_function_count": summary.max_function_count,
            "max_internal_count": summary.max_internal_count,
            "cutoffs": cutoffs,
        })
    }
}
