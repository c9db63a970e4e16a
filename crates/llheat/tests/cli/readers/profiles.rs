//! Profiles of LLVM 23 and of Windows, put together word by word.

use crate::sandbox::Sandbox;

/// The first half of the MD5 of `main`.
const MAIN: u64 = 0xdb95_6436_e78d_d5fa;
const RAW_MAGIC: u64 = u64::from_be_bytes(*b"\xFFlprofr\x81");

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn functions(parts: &[&[u8]]) -> Vec<String> {
    let sandbox = Sandbox::new(&[]);
    std::fs::write(sandbox.path("profile"), parts.concat()).unwrap();
    sandbox.brief("llheat functions profile", "function entries max_count quality")
}

#[test]
fn raw_version_11_has_uniform_counters() {
    let header = words(&[RAW_MAGIC, 11, 0, 1, 0, 2, 0, 0, 0, 1, 0, 0, 6, 64, 0, 0, 0, 0, 2]);
    let record = words(&[MAIN, 4, 64, 0, 0, 0, 0, 2, 0]);
    assert_eq!(
        functions(&[&header, &record, &words(&[1, 500, 9999]), b"\x04\0main\0\0"]),
        ["main 1 500 inferred"]
    );
}

#[test]
fn counters_start_past_a_marker_on_windows() {
    let header = words(&[RAW_MAGIC, 8, 0, 1, 0, 3, 0, 6, 0xffff_ffb1, 0, 1]);
    let record = words(&[MAIN, 4, 0xffff_ffb8, 0, 0, 2]);
    assert_eq!(
        functions(&[&header, &record, &[0; 7], &words(&[1, 500]), b"\0\x04\0main\0\0"]),
        ["main 1 500 inferred"]
    );
}

#[test]
fn indexed_version_14_packs_its_bitmaps() {
    // A hash, two counters, three bytes of bitmap, two of uniformity, and no values.
    let record = words(&[4, 2, 1, 500, 3, 0x01_0101, 2, 0x0101, 8]);
    let bucket = [
        &1u16.to_le_bytes()[..],
        &words(&[MAIN, 4, record.len() as u64]),
        b"main",
        &record,
        &[0; 2],
    ]
    .concat();
    let (summary, start) = (words(&[0, 0]), 88);
    let header = words(&[14, 0, 0, start + bucket.len() as u64, 0, 0, 0, 0]);
    assert_eq!(
        functions(&[b"\xFFlprofi\x81", &header, &summary, &bucket, &words(&[1, 1, start])]),
        ["main 1 500 inferred"]
    );
}

#[test]
fn names_lose_the_suffixes_that_keep_statics_apart() {
    let profile = "_ZL5grindl.__uniq.1611551983940185926:90:1\n 1: 90\nwalk.llvm.77:4:1\n 1: 4\n";
    assert_eq!(
        Sandbox::new(&[("p", profile)]).brief("llheat functions p", "function"),
        ["grind(long)", "walk"]
    );
}
