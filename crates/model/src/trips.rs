//! How many iterations a loop's entries ran.

/// The trip counts of the entries that were seen to end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trips {
    /// The shortest and the longest trip.
    pub range: Option<(u64, u64)>,
    /// In rising order, and without empty buckets.
    pub histogram: Vec<Bucket>,
}

/// `entries` trips ran from `from` to `to` iterations, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bucket {
    pub from: u64,
    pub to: u64,
    pub entries: u64,
}

impl Trips {
    pub fn add(&mut self, other: &Trips) {
        self.range = match (self.range, other.range) {
            (Some(ours), Some(theirs)) => Some((ours.0.min(theirs.0), ours.1.max(theirs.1))),
            (ours, theirs) => ours.or(theirs),
        };
        for bucket in &other.histogram {
            match self.histogram.binary_search_by_key(&bucket.from, |ours| ours.from) {
                Ok(at) => {
                    let entries = &mut self.histogram[at].entries;
                    *entries = entries.saturating_add(bucket.entries);
                }
                Err(at) => self.histogram.insert(at, *bucket),
            }
        }
    }
}
