//! A function's row as JSON and CSV have it. The fields are fixed, because scripts read them.

use llheat_perf::{FlatRow, Kind, Profile, Tree, Weight};
use serde::{Serialize, Serializer};
use serde_json::Value;

pub const FLAT_FIELDS: &[&str] = &[
    "function",
    "self",
    "total",
    "samples",
    "total_samples",
    "binary",
    "inlined",
    "class",
    "quality",
];

#[derive(Serialize)]
pub struct Record<'a> {
    function: &'a str,
    #[serde(rename = "self")]
    own: Option<f64>,
    total: Option<f64>,
    /// Those of the self share.
    samples: Option<u64>,
    total_samples: Option<u64>,
    binary: Option<&'a str>,
    inlined: bool,
    class: Option<&'a str>,
    quality: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    children: Option<Nodes<'a>>,
}

impl<'a> Record<'a> {
    pub fn of_row(profile: &'a Profile, row: FlatRow) -> Self {
        let function = &profile.functions[row.function];
        let share = |weight: Option<Weight>| weight.map(|it| profile.share(it.period));
        let samples =
            |weight: Option<Weight>| weight.filter(|_| profile.counts_samples).map(|it| it.samples);
        Self {
            function: &function.name,
            own: share(row.own),
            total: share(row.total),
            samples: samples(row.own),
            total_samples: samples(row.total),
            binary: function.binary.as_deref(),
            inlined: function.kind == Kind::Inlined,
            quality: if row.is_lower_bound { "lower-bound" } else { "inferred" },
            class: function.class.as_deref(),
            depth: None,
            children: None,
        }
    }
}

/// Some nodes of a tree, of which only the first `shown` count.
#[derive(Clone, Copy)]
pub struct Nodes<'a> {
    pub profile: &'a Profile,
    pub tree: &'a Tree,
    pub shown: usize,
    pub places: &'a [usize],
}

impl<'a> Nodes<'a> {
    pub fn visible(self) -> &'a [usize] {
        &self.places[..self.places.partition_point(|&place| place < self.shown)]
    }

    pub fn below(self, place: usize) -> Self {
        Self { places: &self.tree.nodes[place].children, ..self }
    }

    pub fn record(self, place: usize) -> Record<'a> {
        let node = &self.tree.nodes[place];
        let (own, total) = ((!self.profile.is_pruned).then_some(node.own), Some(node.total));
        Record::of_row(
            self.profile,
            FlatRow { function: node.function, own, total, is_lower_bound: false },
        )
    }

    pub fn nested_records(self) -> impl Iterator<Item = Record<'a>> {
        let record = move |&place: &usize| Record {
            children: Some(self.below(place)),
            ..self.record(place)
        };
        self.visible().iter().map(record)
    }
}

impl Serialize for Nodes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.nested_records())
    }
}

/// The fields next to `rows`.
pub fn beside(profile: &Profile, more: &[(&'static str, Value)]) -> Vec<(&'static str, Value)> {
    let own = [
        ("event", profile.event.as_deref().into()),
        ("unit", profile.unit.name().into()),
        ("period", profile.total.period.into()),
        ("samples", profile.counts_samples.then_some(profile.total.samples).into()),
    ];
    own.into_iter().chain(more.iter().cloned()).collect()
}
