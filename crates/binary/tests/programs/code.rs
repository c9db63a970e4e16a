//! Instructions, their targets and their loops.

use std::fs;

use crate::tools::{AARCH64, Build, LIBRARY, LLD, annotate};

const LOOPS: &str = "-fno-unroll-loops -nostdlib loops.c -o out";
const SHARED: &str = "-fPIC -shared";
const REST: &str = "int sink; void work(int x){} int next(){return 0;}";

#[test]
fn instructions_and_targets_are_those_of_objdump() {
    for flags in ["", AARCH64] {
        let build = Build::new(&format!("clang-22 {flags} {LIBRARY}"));
        let (binary, listed) = (build.open("out"), build.listing("-j .text out"));
        let (mut calls, mut jumps) = (0, 0);
        for function in listed.chunk_by(|one, other| one.label == other.label) {
            let rows = annotate(&binary, function[0].address).unwrap().rows;
            assert!(function[rows.len()..].iter().all(|it| it.text.contains("nop")));
            for (row, theirs) in rows.iter().zip(function) {
                assert_eq!(row.address, theirs.address);
                let mnemonic = theirs.text.split_whitespace().next().unwrap();
                let Some((before, name)) = theirs.text.split_once(" <") else { continue };
                if !mnemonic.starts_with(['j', 'b', 'c', 't'])
                    || before.contains('#') && flags.is_empty()
                {
                    continue;
                }
                let address = before.split_whitespace().last().unwrap();
                assert!(row.instruction.ends_with(address), "{} {}", row.instruction, theirs.text);
                match row.jump {
                    Some(to) => assert_eq!(rows[to].address.to_string(), address),
                    None => assert_eq!(format!("{}>", row.target.as_ref().unwrap().full), name),
                }
                *(if row.jump.is_some() { &mut jumps } else { &mut calls }) += 1;
            }
        }
        assert!(calls >= 4 && jumps >= 4, "{calls} calls, {jumps} jumps");
    }
}

#[test]
fn calls_through_the_offset_table_and_variables_are_named() {
    let build = Build::new(&format!("clang-22 -O2 -fno-plt {SHARED} {LOOPS}"));
    let function = build.listing("out").into_iter().find(|it| it.label == "interpreter").unwrap();
    let rows = annotate(&build.open("out"), function.address).unwrap().rows;
    let mut names: Vec<_> =
        rows.iter().filter_map(|row| Some(&*row.target.as_ref()?.full)).collect();
    names.sort_unstable();
    names.dedup();
    assert_eq!(names, ["next", "sink", "work"]);
}

#[test]
fn loops_are_those_of_the_source() {
    for compiler in [
        format!("clang-22 -O2 {SHARED}"),
        format!("clang-22 -O2 {SHARED} {LLD}"),
        format!("clang-22 -O0 {SHARED}"),
        format!("echo '{REST}' > rest.c; clang-14 -O2 -fno-pic -no-pie -e nested rest.c -lc"),
        format!("gcc -O2 {SHARED}"),
        format!("gcc -O0 {SHARED}"),
        format!("clang-22 -O2 {SHARED} {AARCH64} -mllvm -aarch64-min-jump-table-entries=4"),
    ] {
        let build = Build::new(&format!("{compiler} {LOOPS}"));
        let (binary, listed) = (build.open("out"), build.listing("out"));
        let source = fs::read_to_string(build.path("loops.c")).unwrap();
        for part in source.split("// loops:").skip(1) {
            let (depths, code) = part.split_once('\n').unwrap();
            let header = code.lines().next().unwrap();
            let function =
                listed.iter().find(|it| header.contains(&format!(" {}", it.label))).unwrap();
            let annotation = annotate(&binary, function.address).unwrap();
            let mut found: String =
                annotation.loops.iter().map(|it| format!(" {}", it.depth)).collect();
            if depths.ends_with("...") {
                found = found.replace(" 2", "").replace(" 3", "") + " ...";
            }
            let found = (&*found, annotation.may_lack_loops);
            assert_eq!(found, (depths, false), "{compiler}: {header}");
        }
    }
}
