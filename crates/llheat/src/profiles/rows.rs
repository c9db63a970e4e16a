//! A profile's functions as rows.

use std::sync::Arc;

use llheat_analysis::thresholds::{Policy, Thresholds};
use llheat_analysis::{Hotness, Site};
use llheat_model::names;
use llheat_model::{Quality, Reason};
use llheat_profile::instrumented::{Instrumented, MAX_COUNT, Record};
use llheat_profile::sample::Function;
use llheat_profile::{Profile, Summary};
use llheat_report::profile::{Overview, ProfileRow};

use super::Summed;

/// Counts that have thresholds of their own.
pub struct Part {
    pub overview: Overview,
    pub rows: Vec<ProfileRow>,
}

/// A context-sensitive IR profile has a second part, counted after inlining.
pub fn parts(name: &str, summed: &Summed, policy: Policy) -> Vec<Part> {
    let part = |name: &str, summary: Summary, counts: Vec<u64>| Part {
        overview: Overview {
            program: name.into(),
            kind: summed.profile.kind(),
            files: summed.files,
            summary,
            thresholds: Thresholds::of_counts(counts, policy),
        },
        rows: Vec::new(),
    };
    match &summed.profile {
        Profile::Samples(samples) => {
            let (functions, mut counts) = (samples.without_contexts(), Vec::new());
            functions.values().for_each(|function| function.counts(&mut counts));
            let mut part = part(name, samples.summary(), counts);
            part.rows = functions.iter().map(|(name, it)| part.sample_row(name, it)).collect();
            vec![part]
        }
        Profile::Instrumented(profile) => {
            let part = |name: &str, summary, records: Vec<&Record>| {
                let counted = records.iter().filter(|record| !record.is_mark());
                let counts = counted.flat_map(|record| &record.counters).copied().collect();
                let mut part = part(name, summary, counts);
                part.rows = records.iter().map(|record| part.record_row(profile, record)).collect();
                part
            };
            let (after, before): (Vec<_>, _) =
                profile.records.iter().partition(|record| profile.is_after_inlining(record));
            let mut parts = Vec::new();
            if !before.is_empty() || after.is_empty() {
                parts.push(part(name, profile.summary(), before));
            }
            if !after.is_empty() {
                let name = format!("{name} (after inlining)");
                parts.push(part(&name, profile.summary_after_inlining(), after));
            }
            parts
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

impl Part {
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
            hotness: self.overview.thresholds.judge(max_count),
            quality: if max_count < MAX_COUNT {
                Quality::Exact
            } else {
                Quality::LowerBound(Reason::Overflow)
            },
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
            quality: Quality::Inferred(Reason::Sampled),
            ..self.row(site(&self.overview.program, symbol, None), symbol.into(), &counts)
        }
    }
}
