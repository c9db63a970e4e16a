//! Writes perf.data files in pipe mode, for what this machine cannot record.

use std::io::Cursor;

use llheat_perf::Binaries;
use llheat_perf::data::{self, Depth, Error, PerfData};

pub const CHAIN: u64 = 1 << 5;
pub const BRANCHES: u64 = 1 << 11;
pub const REGISTERS: u64 = 1 << 12;
pub const STACK: u64 = 1 << 13;
pub const USER_MARKER: u64 = -512i64 as u64;
/// The instruction, the thread, the time and the period.
const ALWAYS: u64 = 0x107;

pub struct File {
    pub bytes: Vec<u8>,
    /// Of the next record.
    pub time: u64,
}

fn words(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn padded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    bytes
}

fn both(pid: u64) -> u64 {
    pid << 32 | pid
}

impl File {
    /// One event, cycles, with these further fields and this mask of registers.
    pub fn new(architecture: &str, fields: u64, registers: u64) -> Self {
        let mut file = Self { bytes: [&b"PERFILE2"[..], &words(&[16])].concat(), time: 1 };
        let mut attribute = [0; 16];
        (attribute[0], attribute[3]) = (128 << 32, ALWAYS | fields);
        (attribute[5], attribute[10]) = (1 << 18, registers);
        file.record(64, 0, &words(&attribute));
        let name = padded(architecture);
        file.record(80, 0, &[&words(&[6])[..], &(name.len() as u32).to_le_bytes(), &name].concat());
        file
    }

    pub fn record(&mut self, kind: u64, misc: u64, body: &[u8]) {
        self.bytes.extend(words(&[kind | misc << 32 | (body.len() as u64 + 8) << 48]));
        self.bytes.extend(body);
    }

    fn timed(&mut self, kind: u64, misc: u64, fields: &[u64], text: Option<&str>) {
        let text = text.map(padded).unwrap_or_default();
        self.record(kind, misc, &[words(fields), text, words(&[0, self.time])].concat());
        self.time += 1;
    }

    pub fn map(&mut self, pid: u64, start: u64, size: u64, offset: u64, path: &str) {
        self.timed(10, 2, &[both(pid), start, size, offset, 0, 0, 0, 5], Some(path));
    }

    pub fn exec(&mut self, pid: u64, name: &str) {
        self.timed(3, 1 << 13, &[both(pid)], Some(name));
    }

    pub fn fork(&mut self, parent: u64, child: u64) {
        self.timed(7, 0, &[parent << 32 | child, parent << 32 | child, self.time], None);
    }

    pub fn lose(&mut self, count: u64) {
        self.timed(2, 0, &[0, count], None);
    }

    pub fn sample(&mut self, pid: u64, address: u64, period: u64, more: &[u64]) {
        self.record(9, 2, &words(&[&[address, both(pid), self.time, period], more].concat()));
        self.time += 1;
    }

    pub fn finish_round(&mut self) {
        self.record(68, 0, &[]);
    }
}

pub fn read(bytes: &[u8]) -> Result<PerfData, Error> {
    data::read(Cursor::new(bytes), Vec::new(), Depth::Stacks, &mut Binaries::default())
}

/// Each as `thread period file+offset ...`, innermost first.
pub fn stacks(recording: &PerfData) -> Vec<String> {
    let line = |samples: &data::Samples| {
        let frames = recording.chain(samples).map(|location| {
            let file = recording.files[location.file].path.file_name().unwrap();
            format!(" {}+{:x}", file.display(), location.offset)
        });
        let thread = &recording.threads[samples.thread].name;
        format!("{thread} {}{}", samples.period, frames.collect::<String>())
    };
    recording.samples.iter().map(line).collect()
}
