//! Every reader against sound files, cut ones, and seeded damage.

use llheat_profile::instrumented::{Value, ValueKind};
use llheat_profile::{Encoding, Position, Profile, Source, Sum, name_hash, read};

const COUNTS: &str = ":ir\na.c;f\n1\n1\n7\n$2\n0x3\n0x0\n\nmain\n2\n2\n1\n90\n3\n\
    0\n1\n2\na.c;f:7\n** External Symbol **:2\n1\n2\n0\n1\n8:5\n2\n1\n1\n_ZTV1A:4\n";
const SAMPLES: &str = "main:90:1\n 1.2: 50 f:7 g(int, long):2\n 1.2: vtables _ZTV1A:4\n \
    2: f:40\n  1: 40\n  !CFGChecksum: 4\n !CFGChecksum: 3\n";
const CONTEXTS: &str = "[main:1 @ f]:9:1\n 1: 9\n !Attributes: 2\n[main]:3:1\n 1: 3 f:1\n";

/// A raw profile as a machine of any byte order and width would write it.
struct Raw {
    version: u64,
    is_big_endian: bool,
    pointer: usize,
    bytes: Vec<u8>,
}

impl Raw {
    /// Of a function `f` with the counts 1 and 90, which called itself 7 times through a pointer.
    fn file(version: u64, is_big_endian: bool, pointer: usize) -> Vec<u8> {
        const COUNTERS: u64 = 0xFFFF_F000;
        const ADDRESS: u64 = 0x4000;
        let mut raw = Self { version, is_big_endian, pointer, bytes: Vec::new() };
        let magic = if pointer == 8 { b"\xFFlprofr\x81" } else { b"\xFFlprofR\x81" };
        raw.put(7, 8, &[u64::from_be_bytes(*magic), version, 0, 1, 0, 2, 0]);
        raw.put(9, 8, &[0, 0]);
        raw.put(7, 8, &[3, COUNTERS]);
        raw.put(9, 8, &[0]);
        raw.put(7, 8, &[0]);
        raw.put(10, 8, &[0, 0]);
        raw.put(7, 8, &[1]);

        raw.put(7, 8, &[name_hash("f"), 5]);
        raw.put(7, raw.pointer, &[COUNTERS]);
        raw.put(9, raw.pointer, &[0]);
        raw.put(7, raw.pointer, &[ADDRESS, 0]);
        raw.put(7, 4, &[2]);
        raw.put(7, 2, &[1, 0]);
        raw.put(10, 2, &[0, 0]);
        raw.put(9, 4, &[0]);
        raw.bytes.resize(raw.bytes.len().next_multiple_of(8), 0);

        raw.put(7, 8, &[1, 90]);
        raw.bytes.extend(b"\x01\0f\0\0\0\0\0");
        raw.put(7, 4, &[40, 1, 0, 1]);
        raw.bytes.extend(b"\x01\0\0\0\0\0\0\0");
        raw.put(7, 8, &[ADDRESS, 7]);
        raw.bytes
    }

    fn put(&mut self, since: u64, size: usize, numbers: &[u64]) {
        for number in numbers.iter().filter(|_| self.version >= since) {
            match self.is_big_endian {
                true => self.bytes.extend(&number.to_be_bytes()[8 - size..]),
                false => self.bytes.extend(&number.to_le_bytes()[..size]),
            }
        }
    }
}

fn raw_files() -> Vec<Vec<u8>> {
    let machines = [(false, 8), (false, 4), (true, 8), (true, 4)];
    (7..=10).flat_map(|version| machines.map(|it| Raw::file(version, it.0, it.1))).collect()
}

fn summed(bytes: &[u8], weight: u64) -> Option<Profile> {
    let mut sum = Sum::default();
    sum.add(read(bytes).ok()?, weight, Source(0));
    sum.finish(|_| String::new(), &mut Vec::new()).unwrap()
}

fn encoded(text: &str, encoding: Encoding) -> Vec<u8> {
    summed(text.as_bytes(), 1).unwrap().encode(encoding, &mut Vec::new()).unwrap()
}

fn binary_files() -> Vec<Vec<u8>> {
    let forms = [(COUNTS, 13), (COUNTS, 16), (COUNTS, 22), (SAMPLES, 22), (CONTEXTS, 22)];
    let written = forms.map(|(text, llvm)| encoded(text, Encoding::Binary { llvm }));
    raw_files().into_iter().chain(written).collect()
}

#[test]
fn raw_profiles_of_every_machine_read_alike() {
    for file in raw_files() {
        let Profile::Instrumented(profile) = read(&file).unwrap() else { panic!() };
        let [record] = &profile.records[..] else { panic!("{profile:?}") };
        assert_eq!((record.name.bytes(), record.hash), (&b"f"[..], 5));
        assert_eq!(record.counters, [1, 90]);
        let call = Value { value: name_hash("f"), count: 7 };
        assert_eq!(record.values[ValueKind::CallTarget], [[call]]);
    }
}

#[test]
fn what_is_written_reads_back() {
    for text in [COUNTS, SAMPLES, CONTEXTS] {
        for encoding in [Encoding::Text, Encoding::Binary { llvm: 22 }] {
            assert_eq!(summed(&encoded(text, encoding), 1), summed(text.as_bytes(), 1));
        }
    }
}

#[test]
fn a_cut_file_loses_nothing_in_silence() {
    for file in binary_files() {
        for length in 0..file.len() {
            match read(&file[..length]) {
                Ok(profile) => assert_eq!(profile, read(&file).unwrap(), "only padding may go"),
                Err(error) => assert!(matches!(error.position, Position::Byte(at) if at <= length)),
            }
        }
    }
}

#[test]
fn a_name_that_the_binary_form_cannot_hold_is_refused() {
    assert_eq!(read(b"f:1:1\n 1: 1 a\0b:1\n").unwrap_err().position, Position::Line(2));
}

#[test]
fn endless_inlining_is_refused() {
    let lines = (1..2000).map(|depth| format!("{}1: f:1\n", " ".repeat(depth)));
    let text: String = ["f:1:1\n".into()].into_iter().chain(lines).collect();
    assert_eq!(read(text.as_bytes()).unwrap_err().position, Position::Line(502));
}

/// What still reads must also survive being summed and written.
#[test]
fn damage_never_panics() {
    let mut random = fastrand::Rng::with_seed(4);
    let (mut accepted, mut refused) = (0, 0);
    for file in binary_files().into_iter().chain([COUNTS, SAMPLES, CONTEXTS].map(Vec::from)) {
        for _ in 0..2000 {
            let mut bytes = file.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                match random.u8(..5) {
                    0 => _ = bytes.remove(at),
                    1 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = 0xFF),
                    2 => bytes[at] = bytes[random.usize(..bytes.len())],
                    3 => bytes[at] ^= 1 << random.u8(..8),
                    _ => bytes[at] = random.u8(..),
                }
            }
            let Some(profile) = summed(&bytes, 3) else {
                refused += 1;
                continue;
            };
            accepted += 1;
            let llvm = profile.oldest_llvm();
            profile.encode(Encoding::Text, &mut Vec::new()).unwrap();
            profile.encode(Encoding::Binary { llvm }, &mut Vec::new()).unwrap();
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} {refused}");
}
