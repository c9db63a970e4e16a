//! A profile's functions as rows.

use std::sync::Arc;

use llheat_hotness::{Hotness, Site, names};
use llheat_outline::Quality;
use llheat_profile::instrumented::{Instrumented, MAX_COUNT, Record};
use llheat_profile::sample::{Function, Samples};
use llheat_profile::{Profile, Summary};
use llheat_report::profile::{Overview, ProfileRow};

use super::Summed;

/// Counts that have thresholds of their own.
pub struct Part {
    pub overview: Overview,
    pub rows: Vec<ProfileRow>,
}

/// A context-sensitive IR profile has a second part, counted after inlining.
pub fn parts(name: &str, summed: &Summed) -> Vec<Part> {
    let part = |name: &str, summary| Part {
        overview: Overview {
            program: name.into(),
            kind: summed.profile.kind(),
            files: summed.files,
            summary,
        },
        rows: Vec::new(),
    };
    match &summed.profile {
        Profile::Samples(samples) => vec![part(name, samples.summary()).with_samples(samples)],
        Profile::Instrumented(profile) => {
            let before = part(name, profile.summary()).with_records(profile, false);
            let after = part(&format!("{name} (after inlining)"), profile.summary_after_inlining());
            match after.with_records(profile, true) {
                after if after.rows.is_empty() => vec![before],
                after if before.rows.is_empty() => vec![after],
                after => vec![before, after],
            }
        }
    }
}

fn site(program: &Arc<str>, symbol: &str, file: Option<String>) -> Site {
    Site {
        program: program.clone(),
        function: names::demangle(symbol).into(),
        symbol: symbol.into(),
        file,
        line: None,
        column: None,
        is_system: false,
    }
}

/// Hot wins where both apply, but what never ran is not hot.
fn judge(count: u64, summary: &Summary) -> Hotness {
    let thresholds = summary.thresholds();
    match count {
        _ if count >= thresholds.hot.max(1) => Hotness::Hot,
        _ if count <= thresholds.cold => Hotness::Cold,
        _ => Hotness::Warm,
    }
}

impl Part {
    fn with_records(mut self, profile: &Instrumented, is_after_inlining: bool) -> Self {
        let records = profile.records.iter();
        let own = records.filter(|record| profile.is_after_inlining(record) == is_after_inlining);
        self.rows = own.map(|record| self.record_row(profile, record)).collect();
        self
    }

    fn with_samples(mut self, samples: &Samples) -> Self {
        let functions = samples.without_contexts();
        self.rows = functions.iter().map(|(name, it)| self.sample_row(name, it)).collect();
        self
    }

    fn row(&self, site: Site, name: String, counts: &[u64]) -> ProfileRow {
        let summary = &self.overview.summary;
        let max_count = counts.iter().copied().max().unwrap_or(0);
        let total = counts.iter().map(|&count| u128::from(count)).sum();
        ProfileRow {
            site,
            name,
            hash: None,
            entries: None,
            max_count: Some(max_count),
            total: Some(total),
            counters: counts.len(),
            share: (summary.total > 0).then(|| total as f64 / summary.total as f64),
            hotness: judge(max_count, summary),
            quality: if max_count < MAX_COUNT { Quality::Exact } else { Quality::LowerBound },
        }
    }

    fn record_row(&self, profile: &Instrumented, record: &Record) -> ProfileRow {
        let file = record.name.file().map(String::from);
        let site = site(&self.overview.program, &record.name.symbol(), file);
        let row = ProfileRow {
            hash: Some(record.hash),
            entries: profile.entries(record),
            ..self.row(site, record.name.to_string(), &record.counters)
        };
        if !record.is_mark() {
            return row;
        }
        let hotness = if record.counters[0] == u64::MAX { Hotness::Hot } else { Hotness::Warm };
        let quality = Quality::Estimated;
        ProfileRow { max_count: None, total: None, share: None, hotness, quality, ..row }
    }

    fn sample_row(&self, symbol: &str, function: &Function) -> ProfileRow {
        let mut counts = Vec::new();
        function.counts(&mut counts);
        ProfileRow {
            hash: function.checksum,
            // Only branch records show calls, so without them the head of a function that ran is 0.
            entries: Some(function.head).filter(|&head| head > 0 || function.total == 0),
            total: Some(function.total.into()),
            quality: Quality::Inferred,
            ..self.row(site(&self.overview.program, symbol, None), symbol.into(), &counts)
        }
    }
}
