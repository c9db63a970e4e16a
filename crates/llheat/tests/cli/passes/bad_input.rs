//! Timings that were pasted, packed or made to explode.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::WRAPPERS;
use crate::sandbox::{Outcome, Sandbox};

fn event(start: usize, end: usize, name: &str, detail: &str) -> String {
    let times = format!(r#""pid":1,"tid":1,"ts":{start},"ph":"X","dur":{}"#, end - start);
    format!(r#"{{{times},"name":"{name}","args":{{"detail":"{detail}"}}}}"#)
}

fn trace(events: impl IntoIterator<Item = String>) -> String {
    format!("{{\"traceEvents\":[\n{}\n]}}\n", Vec::from_iter(events).join(",\n"))
}

fn small_trace() -> String {
    trace([event(0, 3000, "GVNPass", "f"), event(3000, 4000, "OptModule", "là bas/a b.c")])
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn capped(file: impl AsRef<[u8]>, flags: &str) -> Outcome {
    let sandbox = Sandbox::new(&[]);
    fs::write(sandbox.path("t"), file).unwrap();
    let cap = "ulimit -v 2000000; export RAYON_NUM_THREADS=2";
    sandbox.try_run(&format!("{cap}; exec llheat passes t --format json --top 1 {flags}"))
}

#[test]
fn a_trace_is_read_however_it_was_saved() {
    let sandbox = Sandbox::new(&[("t", &small_trace())]);
    for saving in [
        "cat t",
        "sed 's/$/ \r/' t",
        "iconv -t UTF-16 t",
        "(printf '\\376\\377'; iconv -t UTF-16BE t) | gzip",
        "printf '\\357\\273\\277'; cat t",
        "echo '```json'; cat t; echo '```'",
    ] {
        let script =
            format!("mkdir -p 'é à'; ({saving}) > 'é à/ü x'; llheat passes 'é à' --by file");
        assert_eq!(sandbox.brief(&script, "name path total"), ["là bas/a b.c é à/ü x 0.004"]);
    }
}

#[test]
fn other_packers_are_named() {
    let sandbox = Sandbox::new(&[("times/a.json", &small_trace())]);
    for name in ["times/b.json.xz", "times/source.tar.xz"] {
        fs::write(sandbox.path(name), b"\xFD7zXZ\0\0\x04").unwrap();
    }
    for command in ["passes - <", "passes", "diff times/a.json"] {
        let named = sandbox.try_run(&format!("llheat {command} times/b.json.xz"));
        named.assert_says(1, "help: unpack it first, with `xz -d`");
    }
    let found = sandbox.run("llheat passes times");
    found.assert_says(0, "b.json.xz is packed with xz");
    assert!(!found.stderr.contains("source"), "{found:#?}");
}

#[test]
fn a_wrong_checksum_is_told() {
    let padding = " ".repeat(10_000);
    let mut packed = gzip(&(small_trace() + &padding));
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    capped(packed, "").assert_says(0, "checksum");
}

#[test]
fn a_gzip_bomb_is_refused() {
    let blanks = gzip(&" ".repeat(2 << 20)).repeat(2000);
    for start in ["{\"traceEvents\":[", WRAPPERS] {
        let bomb = [&gzip(start)[..], &blanks].concat();
        capped(bomb, "").assert_says(1, "it has grown over 500 times");
    }
}

#[test]
fn deep_includes_keep_their_time() {
    const DEPTH: usize = 50_000;
    let nest = (0..DEPTH).rev().map(|at| event(at, 2 * DEPTH - at, "Source", &format!("{at}.h")));
    let table = capped(trace(nest), "--by header --sort self").json();
    assert_eq!([&table["total"]["wall"], &table["rows"][0]["self"]], [0.1, 0.098002]);
    assert_eq!(table["rows"][0]["chains"][0]["headers"].as_array().unwrap().len(), 255);
}

#[test]
fn deep_events_keep_their_time() {
    const DEPTH: usize = 120_000;
    let nest = (0..DEPTH).rev().map(|at| event(at, 2 * DEPTH - at, "GVNPass", "f"));
    let row = &capped(trace(nest), "").rows()[0];
    assert_eq!((row["wall"].as_f64(), row["instances"].as_u64()), (Some(0.24), Some(100_000)));
}

#[test]
fn a_long_name_is_not_repeated_for_each_row() {
    let long = "x".repeat(3 << 20);
    let passes = |named: fn(usize) -> String| {
        (0..1000).map(move |at| event(at, at + 1, "GVNPass", &named(at)))
    };
    let in_one_function = passes(|_| String::new()).chain([event(0, 1000, "OptFunction", &long)]);
    assert_eq!(capped(trace(in_one_function), "--by instance").rows().len(), 1);
    let in_one_file = passes(|at| format!("f{at}")).chain([event(0, 1000, "OptModule", &long)]);
    assert_eq!(capped(trace(in_one_file), "--by function").rows()[0]["file"], "t");

    let rows: String = (0..5000).map(|at| format!("  0.0001 (  0.0%)  step {at}\n")).collect();
    let log = format!("{WRAPPERS}\n===-----===\n{}\n  ---Wall Time---\n{rows}", &long[..900_000]);
    let table = capped(log, "").json();
    let analyses = table["analyses"].as_array().unwrap();
    assert!(analyses.iter().any(|it| it["name"] == format!("{}: step 7", &long[..200])));
}
