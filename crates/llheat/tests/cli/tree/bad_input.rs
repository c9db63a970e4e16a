//! Small files that stand for huge ones, under a cap on memory.

use std::fs;

use super::*;
use crate::sandbox::Outcome;

const COMM: u64 = 3;
const MMAP: u64 = 1;
const FORK: u64 = 7;
const SAMPLE: u64 = 9;
const ATTRIBUTE: u64 = 64;
const FINISHED_ROUND: u64 = 68;
const COMPRESSED: u64 = 81;
const USER_MARKER: u64 = -512i64 as u64;

fn capped(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.try_run(&format!("ulimit -v 2000000; exec llheat {arguments}"))
}

fn bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn record(kind: u64, body: &[u8]) -> Vec<u8> {
    [&bytes(&[kind | 2 << 32 | (body.len() as u64 + 8) << 48]), body].concat()
}

/// Its samples have an address, a thread and a chain of callers.
fn event() -> Vec<u8> {
    record(ATTRIBUTE, &bytes(&[1 | 64 << 32, 0, 1, 0x23, 0, 0, 0, 0]))
}

fn mapping(pid: u64, start: u64, size: u64) -> Vec<u8> {
    record(MMAP, &bytes(&[pid | pid << 32, start, size, 0, u64::from_le_bytes(*b"/absent\0")]))
}

/// `tree` of a recording in pipe mode, whose records are compressed.
fn tree_of(records: impl Iterator<Item = Vec<u8>>) -> Outcome {
    let mut packer = zstd::Encoder::new(Vec::new(), 1).unwrap();
    records.for_each(|record| std::io::Write::write_all(&mut packer, &record).unwrap());
    let mut file = [&b"PERFILE2"[..], &bytes(&[16]), &event()].concat();
    file.extend(packer.finish().unwrap().chunks(60_000).flat_map(|it| record(COMPRESSED, it)));
    assert!(file.len() < 500_000, "{}", file.len());
    let sandbox = Sandbox::new(&[]);
    fs::write(sandbox.path("perf.data"), file).unwrap();
    capped(&sandbox, "tree")
}

#[track_caller]
fn assert_too_large(outcome: Outcome) {
    for part in ["perf.data: byte ", "its records would take over", "record again"] {
        outcome.assert_says(1, part);
    }
}

#[test]
fn a_compression_bomb_is_refused() {
    for one in [event(), record(FINISHED_ROUND, &[]), record(COMM, &[b'x'; 400])] {
        assert_too_large(tree_of(std::iter::repeat_n(one.repeat(100_000 / one.len()), 500)));
    }
}

#[test]
fn deep_stacks_that_all_differ_are_read_up_to_a_limit() {
    let sample = |outermost| {
        let chain = [&[0x1000, 1 | 1 << 32, 8002, USER_MARKER], &[0x1010; 8000][..], &[outermost]];
        record(SAMPLE, &bytes(&chain.concat()))
    };
    let tree = |count: u64| {
        tree_of(
            [mapping(1, 0x1000, 1 << 20)].into_iter().chain((0x2000..0x2000 + count).map(sample)),
        )
    };
    assert_eq!(tree(300).status, 0);
    assert_too_large(tree(1500));
}

#[test]
fn many_copies_of_many_mappings_are_refused() {
    let mappings = (1..10_000).map(|at| mapping(1, at << 12, 0x1000));
    let fork = |child: u64| record(FORK, &bytes(&[child | 1 << 32, child | 1 << 32, 0]));
    let children = (2..10_000).flat_map(|child| [fork(child), mapping(child, 0, 0x1000)]);
    assert_too_large(tree_of(mappings.chain(children)));
}

#[test]
fn a_header_with_huge_sizes_is_refused() {
    let sandbox = Sandbox::new(&[]);
    let header = [&b"PERFILE2"[..], &bytes(&[104]), &[0xff; 88]].concat();
    fs::write(sandbox.path("perf.data"), header).unwrap();
    capped(&sandbox, "tree").assert_says(1, "the list of events is damaged");
}

#[test]
fn a_report_whose_stacks_would_be_huge_is_a_list() {
    let chain = "       a\n".repeat(20_000);
    let leaves: String = (0..20_000).map(|at| format!("       |--0.001%--f{at}\n")).collect();
    let report = format!("  100.00%  p  p  [.] a\n    ---a\n{chain}{leaves}");
    capped(&Sandbox::new(&[("p", &report)]), "tree p").assert_says(0, "far deeper than real ones");
}

/// `annotate` of a library with this debug information for its one function, which is at 0x1000.
fn annotate_with(entries: &str, more: &str) -> Outcome {
    let source = format!(
        ".globl f; .type f, @function; f: ret; .size f, 1
         .section .debug_abbrev
         .byte 1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0, 0  # a unit, with an address and a size
         .byte 2, 0x2e, 1, 0x11, 1, 0x12, 0x0b, 0, 0  # a function
         .byte 3, 0x1d, 1, 0x11, 1, 0x12, 0x0b, 0, 0  # an inlined call
         .byte 4, 0x2e, 0, 0x55, 0x17, 0, 0           # a function with a list of ranges
         .byte 5, 0x2e, 0, 0x11, 1, 0x12, 0x0b, 3, 0x0e, 0, 0, 0  # a function with a name
         .section .debug_info
         .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .quad 0x1000; .byte 1
         {entries}
         2:
         {more}"
    );
    let sandbox = crate::annotate::constructed::construct(&source, "x86_64", &[(0x1000, 1)]);
    capped(&sandbox, "annotate")
}

#[test]
fn debug_information_that_stands_for_huge_tables_is_left_out() {
    let ranges = ".section .debug_ranges; .rept 20000; .quad 2, 3; .endr; .quad 0, 0";
    annotate_with(".rept 20000; .byte 4; .long 0; .endr", ranges)
        .assert_says(0, "times the size of the file");
    let named = ".rept 20000; .byte 5; .quad 0x1000; .byte 1; .long 0; .endr";
    annotate_with(named, ".section .debug_str; .fill 500000, 1, 97; .byte 0")
        .assert_says(0, "times the size of the file");
    let nested =
        ".byte 2; .quad 0x1000; .byte 1; .rept 20000; .byte 3; .quad 0x1000; .byte 1; .endr";
    annotate_with(nested, "").assert_says(0, "inlined more than 500 deep");
}
