//! Draws trip histograms: small ones for the table, and whole ones below it.

use std::io::{self, Write};

use llheat_analysis::LoopRow;
use llheat_model::{Bucket, text};
use llheat_table::{BOLD, CHART};

use crate::site::Places;

const BAR_WIDTH: u128 = 40;

/// Counts buckets from 0: one for each trip up to 16, then one for each power of two.
fn place(bucket: &Bucket) -> u64 {
    if bucket.from <= 16 { bucket.from } else { 13 + u64::from(bucket.from.ilog2()) }
}

/// From 1 for the least to `steps` for the most.
fn scaled(bucket: &Bucket, histogram: &[Bucket], steps: u128) -> usize {
    let most = histogram.iter().map(|bucket| bucket.entries).max().unwrap_or(1);
    (u128::from(bucket.entries) * steps).div_ceil(most.into()) as usize
}

/// One character for each bucket, from the shortest trip's to the longest's.
pub fn sparkline(histogram: &[Bucket]) -> String {
    let mut line = Vec::new();
    for bucket in histogram {
        line.resize((place(bucket) - place(&histogram[0])) as usize, '·');
        line.push(['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][scaled(bucket, histogram, 8) - 1]);
    }
    line.into_iter().collect()
}

pub fn write(rows: &[&LoopRow], out: &mut dyn Write) -> io::Result<()> {
    let places = Places::new(rows.iter().map(|row| row.id.site.file.as_deref()));
    let mut gap = "";
    for row in rows {
        let (site, place) = (&row.id.site, places.of_site(&row.id.site));
        let histogram = row.trips().map_or(&[][..], |trips| &trips.histogram);
        if histogram.is_empty() {
            continue;
        }
        let title = text::printable(&format!("{place} in {} ({})", site.function, site.program));
        writeln!(
            out,
            "{}{BOLD}{title}{BOLD:#}\n{:>27}  {:>15}",
            std::mem::replace(&mut gap, "\n"),
            "trip",
            "entries"
        )?;
        for bucket in histogram {
            let trips = match bucket.from == bucket.to {
                true => text::number(bucket.from),
                false => format!("{} to {}", text::number(bucket.from), text::number(bucket.to)),
            };
            let bar = "█".repeat(scaled(bucket, histogram, BAR_WIDTH));
            writeln!(
                out,
                "{trips:>27}  {:>15}  {CHART}{bar}{CHART:#}",
                text::number(bucket.entries)
            )?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparkline_keeps_its_gaps() {
        let buckets = [(14, 14, 80), (16, 16, 1), (17, 32, 40), (65, 128, 10)];
        let histogram = buckets.map(|(from, to, entries)| Bucket { from, to, entries });
        assert_eq!(sparkline(&histogram), "█·▁▄·▁");
    }
}
