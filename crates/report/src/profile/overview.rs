//! How a profile's summary and thresholds are shown.

use llheat_analysis::profile::Overview;
use llheat_analysis::thresholds::Thresholds;
use llheat_model::text::{counted, number};
use llheat_profile::{Cutoff, Kind, Summary};
use serde_json::{Value, json};

/// Lines above the table: the whole summary of one program, or a line for each of several.
pub fn head(overviews: &[&Overview]) -> Vec<String> {
    match overviews {
        [only] => vec![sizes(only), maxima(only), thresholds(only)],
        _ => overviews
            .iter()
            .map(|overview| format!("{}: {}", overview.program, thresholds(overview)))
            .collect(),
    }
}

/// Fields next to the rows of the JSON.
pub fn beside(overviews: &[Overview]) -> Vec<(&'static str, Value)> {
    let thresholds = overviews.iter().map(|overview| {
        let Thresholds { hot, cold, .. } = overview.thresholds;
        json!({"program": &*overview.program, "hot": hot, "cold": cold})
    });
    let summaries = overviews.iter().map(record);
    vec![("thresholds", thresholds.collect()), ("summaries", summaries.collect())]
}

fn sizes(overview: &Overview) -> String {
    let counts = if overview.kind == Kind::Sample { "lines" } else { "counters" };
    format!(
        "{}: {} and {}, with a total count of {}.",
        counted(overview.files, &format!("{} profiles", overview.kind.name())),
        counted(overview.summary.functions as usize, "functions"),
        counted(overview.summary.counts as usize, counts),
        number(overview.summary.total),
    )
}

fn maxima(overview: &Overview) -> String {
    let Summary { max_function_count, max_internal_count, max_count, .. } = overview.summary;
    let other = match max_internal_count {
        Some(count) => format!("internal block count {}", number(count)),
        None => format!("line count {}", number(max_count)),
    };
    format!("Maximum function count {}; maximum {other}.", number(max_function_count))
}

fn thresholds(overview: &Overview) -> String {
    let [hot, cold] = [overview.thresholds.hot, overview.thresholds.cold].map(number);
    let percent = |millionths: f64| millionths.round() / 1e4;
    let rule = match overview.thresholds.policy.hot_fraction {
        Some(fraction) => format!("{}% of the maximum", percent(fraction * 1e6)),
        None => format!("{}% of the total", percent(overview.thresholds.policy.hot_cutoff.into())),
    };
    let cold_cutoff = percent(overview.thresholds.policy.cold_cutoff.into());
    format!("Hot from {hot} ({rule}); cold up to {cold} ({cold_cutoff}%).")
}

fn record(overview: &Overview) -> Value {
    let summary = &overview.summary;
    let cutoffs = summary.cutoffs.map(|Cutoff { cutoff, min_count, counts }| {
            json!({"cutoff": f64::from(cutoff) / 1e6, "min_count": min_count, "counters": counts})
        });
    // A `Value` holds no integer past 64 bits.
    let total = u64::try_from(summary.total).map_or(json!(summary.total as f64), Value::from);
    json!({
        "program": &*overview.program,
        "kind": overview.kind.name().to_lowercase(),
        "files": overview.files,
        "functions": summary.functions,
        "counters": summary.counts,
        "total": total,
        "max_count": summary.max_count,
        "max_function_count": summary.max_function_count,
        "max_internal_count": summary.max_internal_count,
        "cutoffs": cutoffs,
    })
}
