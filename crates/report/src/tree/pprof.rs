//! pprof's `profile.proto`, gzipped. Each function has one location, with the same id.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use llheat_perf::{Interner, Profile, Unit};

/// A protocol buffer's message. pprof needs only numbers, and bytes that follow their length.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }

    fn number(self, field: u64, value: u64) -> Self {
        self.varint(field << 3).varint(value)
    }

    fn bytes(self, field: u64, bytes: &[u8]) -> Self {
        let mut message = self.varint(field << 3 | 2).varint(bytes.len() as u64);
        message.0.extend(bytes);
        message
    }

    fn packed(self, field: u64, values: impl Iterator<Item = u64>) -> Self {
        self.bytes(field, &values.fold(Self::default(), Self::varint).0)
    }
}

const SAMPLE_TYPE: u64 = 1;
const SAMPLE: u64 = 2;
const LOCATION: u64 = 4;
const FUNCTION: u64 = 5;
const STRING: u64 = 6;

pub fn write_pprof(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let new = Message::default;
    let mut whole = new();
    let mut add = |field, bytes: &[u8]| whole = std::mem::take(&mut whole).bytes(field, bytes);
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
        add(SAMPLE_TYPE, &new().number(1, string(kind)).number(2, string(unit)).0);
    }
    profile.for_each(|frames, weight| {
        let locations = frames.iter().rev().map(|frame| frame.index() as u64 + 1);
        let values =
            samples.map(|_| weight.samples).into_iter().chain(weights.map(|_| weight.period));
        add(SAMPLE, &new().packed(1, locations).packed(2, values).0);
    });
    for (id, function) in (1..).zip(profile.functions.values()) {
        add(LOCATION, &new().number(1, id).bytes(4, &new().number(1, id).0).0);
        add(FUNCTION, &new().number(1, id).number(2, string(&*function.name)).0);
    }
    strings.values().iter().for_each(|text| add(STRING, text.as_bytes()));
    let mut packer = GzEncoder::new(out, Compression::default());
    packer.write_all(&whole.0)?;
    packer.finish().map(drop)
}
