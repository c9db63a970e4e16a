//! A profile's functions as rows.

use std::sync::Arc;

use llheat_model::{Quality, Reason, Site, names};
use llheat_profile::instrumented::{Instrumented, MAX_COUNT, Record};
use llheat_profile::sample::Function;
use llheat_profile::{Kind, Profile, Summary};

use crate::Hotness;
use crate::thresholds::{Policy, Thresholds};

pub struct ProfileRow {
    pub site: Site,
    /// As the profile has it, with the file of a local function.
    pub name: String,
    /// Of its control flow.
    pub hash: Option<u64>,
    pub entries: Option<u64>,
    pub max_count: Option<u64>,
    /// The sum of its counters, or its total samples.
    pub total: Option<u128>,
    /// How many counters, or lines with samples, it has.
    pub counters: usize,
    /// Of the sum of all counts.
    pub share: Option<f64>,
    pub hotness: Hotness,
    pub quality: Quality,
}

/// The summary of a profile, with its thresholds.
pub struct Overview {
    pub program: Arc<str>,
    pub kind: Kind,
    pub files: usize,
    pub summary: Summary,
    pub thresholds: Thresholds,
}

/// Counts that have thresholds of their own.
pub struct Part {
    pub overview: Overview,
    pub rows: Vec<ProfileRow>,
}

/// `files` were summed into `profile`. A context-sensitive IR profile has a second part, counted after inlining.
pub fn parts(name: &str, profile: &Profile, files: usize, policy: Policy) -> Vec<Part> {
    let part = |name: &str, summary: Summary, counts: Vec<u64>| Part {
        overview: Overview {
            program: name.into(),
            kind: profile.kind(),
            files,
            summary,
            thresholds: Thresholds::of_counts(counts, policy),
        },
        rows: Vec::new(),
    };
    match profile {
        Profile::Samples(samples) => {
            let (functions, mut counts) = (samples.without_contexts(), Vec::new());
            functions.values().for_each(|function| function.counts(&mut counts));
            let mut part = part(name, samples.summary(), counts);
            part.rows =
                functions.iter().map(|(name, function)| part.sample_row(name, function)).collect();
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
        ..Site::default()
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
            // Without the code, nothing shows that threads did not race on the counters.
            quality: if max_count < MAX_COUNT {
                Quality::Inferred(Reason::NoCode)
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
