//! How much of a program, and of a suite, lies in short loops.

use std::sync::Arc;

use llheat_model::{Bucket, Quality};
use rustc_hash::FxHashMap;

use crate::LoopRow;

/// Each is the end of a bucket of the histograms.
const MAX_TRIPS: [u64; 8] = [1, 2, 4, 8, 16, 64, 256, 1024];

pub struct SummaryRow {
    /// `None` for the suite.
    pub program: Option<Arc<str>>,
    pub max_trip: u64,
    /// Of those of the chosen loops.
    pub entries_share: Option<f64>,
    pub iterations_share: Option<f64>,
    /// Of the whole program's. A loop's is spread evenly over its iterations.
    pub work_share: Option<f64>,
    pub time_share: Option<f64>,
    pub is_estimate: bool,
    /// Whether a loop without a histogram was taken at its mean trip.
    pub has_means: bool,
    pub quality: Quality,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    entries: f64,
    iterations: f64,
    work: f64,
    time: f64,
    is_estimate: bool,
}

#[derive(Default)]
struct Sums {
    up_to: [Tally; MAX_TRIPS.len()],
    all: Tally,
    has_counts: bool,
    has_time: bool,
    has_means: bool,
    quality: Quality,
}

impl Sums {
    fn add(&mut self, row: &LoopRow) {
        let Some(counts) = &row.counts else { return };
        (self.has_counts, self.has_time) = (true, self.has_time || row.time.is_some());
        if counts.entries == 0 {
            return;
        }
        let (entries, iterations) =
            (counts.entries as f64, counts.iterations.unwrap_or(counts.header_count) as f64);
        self.all.entries += entries;
        self.all.iterations += iterations;
        self.quality = self.quality.max(counts.quality);
        let histogram = row.trips().map(|trips| &trips.histogram[..]);
        self.has_means |= histogram.is_none();
        let (least, most) = row.trips().and_then(|trips| trips.range).unwrap_or((0, u64::MAX));
        let middle = |it: &Bucket| {
            it.entries as f64 * (it.from.max(least) as f64 + it.to.min(most) as f64) / 2.0
        };
        let sum = |wanted: &dyn Fn(&Bucket) -> bool| {
            histogram.into_iter().flatten().filter(|it| wanted(it)).map(middle).sum::<f64>()
        };
        // The wide buckets share what the narrow ones leave, unless an unfinished entry has some of it.
        let (narrow, wide) = (sum(&|it| it.from == it.to), sum(&|it| it.from < it.to));
        let scale = if wide > 0.0 && counts.unfinished.unwrap_or(0) == 0 {
            (iterations - narrow) / wide
        } else {
            1.0
        };
        for (tally, max_trip) in self.up_to.iter_mut().zip(MAX_TRIPS) {
            let (own_entries, own_iterations) = match histogram {
                Some(histogram) => {
                    let own_wide = sum(&|it| it.from < it.to && it.to <= max_trip);
                    tally.is_estimate |=
                        own_wide > 0.0 && (own_wide < wide || counts.unfinished > Some(0));
                    let own =
                        histogram.iter().filter(|it| it.to <= max_trip).map(|it| it.entries as f64);
                    (own.sum(), sum(&|it| it.from == it.to && it.to <= max_trip) + own_wide * scale)
                }
                None if iterations <= entries * max_trip as f64 => (entries, iterations),
                None => (0.0, 0.0),
            };
            let part = if iterations > 0.0 {
                (own_iterations / iterations).min(1.0)
            } else {
                own_entries / entries
            };
            tally.entries += own_entries;
            tally.iterations += own_iterations;
            tally.work += part * row.share.unwrap_or(0.0);
            tally.time += part * row.time.as_ref().map_or(0.0, |time| time.share);
        }
    }
}

/// The rows of each of `programs`, and then those of the suite, which are their means.
pub fn summarise(rows: &[&LoopRow], programs: &[&str], has_time: bool) -> Vec<SummaryRow> {
    let mut sums: FxHashMap<&str, Sums> = FxHashMap::default();
    rows.iter().for_each(|row| sums.entry(&row.id.site.program).or_default().add(row));
    let none = Sums { has_counts: true, has_time, ..Sums::default() };
    let of_program = |&name: &&str| {
        let Sums { up_to, all, has_counts, has_time, has_means, quality } =
            *sums.get(name).unwrap_or(&none);
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| (part / whole).min(1.0));
        let program: Arc<str> = name.into();
        up_to.into_iter().zip(MAX_TRIPS).map(move |(tally, max_trip)| SummaryRow {
            program: Some(program.clone()),
            max_trip,
            entries_share: share(tally.entries, all.entries),
            iterations_share: share(tally.iterations, all.iterations),
            work_share: has_counts.then_some(tally.work),
            time_share: has_time.then_some(tally.time),
            is_estimate: tally.is_estimate || has_means,
            has_means,
            quality,
        })
    };
    let mut all: Vec<SummaryRow> = programs.iter().flat_map(of_program).collect();
    let of_suite = |max_trip: u64| {
        let parts = || all.iter().filter(move |row| row.max_trip == max_trip);
        let mean = |share: fn(&SummaryRow) -> Option<f64>| {
            Some(
                parts().filter_map(share).reduce(|sum, more| sum + more)?
                    / parts().filter_map(share).count() as f64,
            )
        };
        SummaryRow {
            program: None,
            max_trip,
            entries_share: mean(|row| row.entries_share),
            iterations_share: mean(|row| row.iterations_share),
            work_share: mean(|row| row.work_share),
            time_share: mean(|row| row.time_share),
            is_estimate: parts().any(|row| row.is_estimate),
            has_means: parts().any(|row| row.has_means),
            quality: parts().map(|row| row.quality).max().unwrap_or_default(),
        }
    };
    let suite = MAX_TRIPS.map(of_suite);
    all.extend(suite);
    all
}
