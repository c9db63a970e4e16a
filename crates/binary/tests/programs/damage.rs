//! Damaged binaries give errors or fewer answers, and never a panic.

use std::fs;

use llheat_binary::profile::Evidence;
use llheat_binary::{Binary, FileOffset};

use crate::tools::{AARCH64, Build, LIBRARY, LLD, annotate};

const ROUNDS: usize = 400;

fn damaged(whole: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = whole.to_vec();
    for _ in 0..random.usize(1..40) {
        let at = random.usize(..bytes.len() - 8);
        match random.u8(..4) {
            0 => bytes[at..at + 8].fill(0xff),
            1 => bytes[at] ^= 1 << random.u8(..8),
            _ => bytes[at] = random.u8(..),
        }
    }
    if random.u8(..20) == 0 {
        bytes.truncate(random.usize(..bytes.len()));
    }
    bytes
}

#[test]
fn seeded_damage() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut refused, mut warned, mut annotated) = (0, 0, 0);
    for compiler in [
        format!("clang-22 {LLD}"),
        format!("clang-22 {AARCH64} -gdwarf-4"),
        format!("clang-22 {LLD} -gz"),
    ] {
        let build = Build::new(&format!("{compiler} -g -x c loops.c -x none {LIBRARY}"));
        let (whole, listed) = (fs::read(build.path("out")).unwrap(), build.listing("out"));
        for _ in 0..ROUNDS {
            fs::write(build.path("damaged"), damaged(&whole, &mut random)).unwrap();
            let Ok(binary) = Binary::open(&build.path("damaged"), None, &build.search()) else {
                refused += 1;
                continue;
            };
            let mut evidence = Evidence::default();
            for function in listed.chunk_by(|one, other| one.label == other.label) {
                let address = function[function.len() / 2].address;
                binary.link_address(FileOffset(address.0));
                annotated += annotate(&binary, address).map_or(0, |it| it.regions().len());
                if let Some(function) = binary.function_at(address) {
                    evidence.add_sample(function, address, 1.0);
                }
            }
            evidence.profile(&binary);
            warned += binary.warnings().len();
        }
    }
    assert!(refused > 10 && warned > 10 && annotated > 1000, "{refused} {warned} {annotated}");
}

#[test]
fn a_section_that_unpacks_to_an_absurd_size_is_not_unpacked() {
    for kind in ["zlib", "zstd"] {
        let sizes = [1_000_000, 150_000_000].map(|size| {
            let build = Build::new(&format!(
                "echo '.section .debug_zeros; .zero {size}' > zeros.s
                 clang-22 -shared -nostdlib {LLD} -Wl,--compress-debug-sections={kind} zeros.s -o out"
            ));
            build.open("out").section(".debug_zeros").map(|section| section.bytes.len())
        });
        assert_eq!(sizes, [Some(1_000_000), None], "{kind}");
    }
}
