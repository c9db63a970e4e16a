//! Small profiles that ask for much, under a cap on memory.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use llheat_profile::name_hash;

use crate::sandbox::{Outcome, Sandbox};

const NAMES: u64 = 2;
const FUNCTIONS: u64 = 32;

/// Reads `file`, and writes it again.
fn merged(file: &[u8]) -> Outcome {
    let sandbox = Sandbox::new(&[]);
    fs::write(sandbox.path("p"), file).unwrap();
    sandbox.try_run(
        "ulimit -v 2000000; export RAYON_NUM_THREADS=2
         llheat merge p p --for-llvm 22 -o out; llheat merge out --text -o text; llheat functions text",
    )
}

fn words(numbers: &[u64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn varint(number: u64) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
    }
}

/// With its two sizes before it.
fn compressed(plain: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(plain).unwrap();
    let packed = encoder.finish().unwrap();
    [varint(plain.len() as u64), varint(packed.len() as u64), packed].concat()
}

/// Of version 7. Each record is of `name`, and has a counter of its own.
fn raw(name: &[u8], records: u64, names: &[u8]) -> Vec<u8> {
    let magic = u64::from_be_bytes(*b"\xFFlprofr\x81");
    let mut file = words(&[magic, 7, 0, records, 0, records, 0, names.len() as u64, 0, 0, 1]);
    let name = name_hash(name);
    file.extend((0..records).flat_map(|at| words(&[name, at, 8 * at, 0, 0, 1])));
    file.extend(words(&vec![1; records as usize]));
    [&file, names, &[0; 8]].concat()
}

/// In the extended binary form, with each section compressed.
fn samples(sections: &[(u64, Vec<u8>)]) -> Vec<u8> {
    let magic = varint(u64::from_be_bytes(*b"SPROF42\x04"));
    let mut file = [magic, varint(103), words(&[sections.len() as u64])].concat();
    let (start, mut data) = (file.len() + 32 * sections.len(), Vec::new());
    for (kind, plain) in sections {
        let section = compressed(plain);
        file.extend(words(&[*kind, 1, (start + data.len()) as u64, section.len() as u64]));
        data.extend(section);
    }
    [file, data].concat()
}

/// A function that has been inlined into itself so often.
fn nest(depth: usize) -> Vec<u8> {
    [vec![1, 0], [1, 0, 1, 1, 0, 0].repeat(depth), vec![1, 0, 0]].concat()
}

fn with_name(name: &[u8], functions: Vec<u8>) -> Vec<u8> {
    samples(&[(NAMES, [b"\x01", name, b"\0"].concat()), (FUNCTIONS, functions)])
}

#[test]
fn huge_counts_are_held_against_the_file() {
    let mut file = raw(b"f", 1, b"\x01\0f");
    assert_eq!(merged(&file).status, 0);
    file[24..32].copy_from_slice(&words(&[1 << 40]));
    merged(&file).assert_says(1, "p, byte 88: 1099511627776 functions announced, 1 present");
    merged(b":ir\nf\n1\n99999999999999\n1\n").assert_says(1, "p, line 5: the file ends before");
    merged(&samples(&[(NAMES, varint(1 << 50))])).assert_says(1, "names announced, 0 present");
    merged(&samples(&vec![(NAMES, vec![0]); 65])).assert_says(1, "65 sections announced");
}

#[test]
fn compressed_parts_share_one_limit() {
    let bomb = compressed(&vec![b'x'; 4 << 20]).repeat(20);
    merged(&raw(b"f", 1, &bomb)).assert_says(1, "compressed data inflates to");
    let announced = [varint(3 << 30), varint(1), vec![0]].concat();
    merged(&raw(b"f", 1, &announced)).assert_says(1, "inflates to over 16 MiB");
}

#[test]
fn a_long_name_cannot_be_repeated_without_end() {
    let name = vec![b'x'; 1 << 20];
    let too_many = "the records and their names come to over";
    merged(&raw(&name, 5000, &compressed(&name))).assert_says(1, too_many);
    merged(&with_name(&name, nest(400))).assert_says(1, too_many);
    merged(&with_name(b"f", nest(400).repeat(1000))).assert_says(1, too_many);
}

#[test]
fn inlining_may_be_500_deep() {
    assert_eq!(merged(&with_name(b"f", nest(500))).status, 0);
    merged(&with_name(b"f", nest(100_000))).assert_says(1, "inlined more than 500 deep");
}
