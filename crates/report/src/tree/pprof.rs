//! pprof's `profile.proto`, gzipped. Each function has one location, with the same id.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use llheat_perf::{Interner, Profile, Unit};
use prost::Message;

#[derive(Message)]
struct Pprof {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<Pair>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Pair>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
}

/// A sample type's name and unit, a function's id and name, or a line's function and number.
#[derive(Message)]
struct Pair(#[prost(uint64)] u64, #[prost(uint64)] u64);

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated)]
    locations: Vec<u64>,
    #[prost(uint64, repeated)]
    values: Vec<u64>,
}

#[derive(Message)]
struct Location(#[prost(uint64)] u64, #[prost(message, optional, tag = "4")] Option<Pair>);

pub fn write_pprof(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut pprof = Pprof::default();
    let mut strings = Interner::default();
    let mut string = |text| strings.intern(text).index() as u64;
    string("");

    let samples = profile.counts_samples.then_some(("samples", "count"));
    let weights = match profile.unit {
        Unit::Nanoseconds => Some(("cpu", "nanoseconds")),
        Unit::Events => Some((profile.event.as_deref().unwrap_or("events"), "count")),
        Unit::Relative => Some(("weight", "count")),
        Unit::Count => None,
    };
    for (kind, unit) in samples.into_iter().chain(weights) {
        pprof.sample_types.push(Pair(string(kind), string(unit)));
    }
    profile.for_each(|frames, weight| {
        let locations = frames.iter().rev().map(|frame| frame.index() as u64 + 1);
        let values =
            samples.map(|_| weight.samples).into_iter().chain(weights.map(|_| weight.period));
        pprof.samples.push(Sample { locations: locations.collect(), values: values.collect() });
    });
    for (id, function) in (1..).zip(profile.functions.values()) {
        pprof.locations.push(Location(id, Some(Pair(id, 0))));
        pprof.functions.push(Pair(id, string(&*function.name)));
    }
    pprof.strings = strings.values().map(ToString::to_string).collect();
    let mut packer = GzEncoder::new(out, Compression::default());
    packer.write_all(&pprof.encode_to_vec())?;
    packer.finish().map(drop)
}
