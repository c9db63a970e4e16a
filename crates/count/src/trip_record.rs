//! The words in which one loop records its trip counts.

use llheat_model::{Bucket, Trips};

/// Trips of 0 to 16 iterations have a word each.
pub const SHORT_TRIPS: usize = 17;
/// Longer ones have a word for each power of two: 17 to 32, 33 to 64, and so on to 2^64.
const BUCKETS: usize = SHORT_TRIPS + 60;
/// The longest trip past 16.
pub const LONGEST: usize = BUCKETS;
/// The shortest trip past 16, with its bits inverted, so that a word of zeros means none.
pub const SHORTEST: usize = BUCKETS + 1;
/// Counts the exits from entries that a forked child inherited from its parent.
pub const INHERITED: usize = BUCKETS + 2;
/// Entries by a `longjmp` into a loop that had been left.
pub const REJOINED: usize = BUCKETS + 3;
pub const WORDS: usize = BUCKETS + 4;

/// A machine loop has no trip of 0, so its first word holds the passes of the current entry, in this unit.
pub const PASS: u64 = 8;
/// Its passes that no short trip accounts for, in the place of a bucket that nothing can reach.
const OTHER_PASSES: usize = BUCKETS - 1;
/// The stack pointer of its current entry, or the value that its induction variable started from.
pub const FRAME: usize = REJOINED;

/// A machine loop's record without the state of its current entry, and all of its passes.
pub fn of_machine_loop(record: &[u64]) -> (Vec<u64>, u64) {
    let short = (1..SHORT_TRIPS).map(|trip| record[trip].saturating_mul(trip as u64));
    let passes = short.chain([record[0] / PASS, record[OTHER_PASSES]]).fold(0, u64::saturating_add);
    let mut trips = record[..WORDS].to_vec();
    [0, OTHER_PASSES, FRAME].into_iter().for_each(|word| trips[word] = 0);
    (trips, passes)
}

/// How many entries were seen to end.
pub fn finished(record: &[u64]) -> i128 {
    record[..BUCKETS].iter().map(|&entries| i128::from(entries)).sum()
}

pub fn trips(record: &[u64]) -> Trips {
    let bucket = |(at, &entries): (usize, &u64)| match at.checked_sub(SHORT_TRIPS) {
        None => Bucket { from: at as u64, to: at as u64, entries },
        Some(power) => {
            Bucket { from: (16 << power) + 1, to: (16u64 << power).saturating_mul(2), entries }
        }
    };
    let buckets = record[..BUCKETS].iter().enumerate().map(bucket);
    let histogram: Vec<_> = buckets.filter(|bucket| bucket.entries > 0).collect();
    let range = histogram.first().zip(histogram.last()).map(|(first, last)| {
        let shortest = (!record[SHORTEST]).clamp(first.from, first.to);
        (shortest, record[LONGEST].clamp(last.from, last.to))
    });
    Trips { range, histogram }
}

/// Adds one module's words to another's. Its records start at `first_record` and fill the rest.
pub fn add_words(sum: &mut [u64], words: &[u64], first_record: usize) {
    for (at, (sum, &word)) in sum.iter_mut().zip(words).enumerate() {
        let within = at.checked_sub(first_record).map(|offset| offset % WORDS);
        *sum = match within {
            Some(LONGEST | SHORTEST) => word.max(*sum),
            _ => word.saturating_add(*sum),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_cover_every_trip_once() {
        let histogram = trips(&[1; WORDS]).histogram;
        assert_eq!((histogram[0].from, histogram[BUCKETS - 1].to), (0, u64::MAX));
        assert!(histogram.windows(2).all(|pair| pair[0].to + 1 == pair[1].from));
        assert_eq!((histogram[17].from, histogram[17].to), (17, 32));
    }
}
