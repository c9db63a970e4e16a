//! Annotations of real recordings.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{line_of, record};
use crate::sandbox::{brief, field};

#[test]
fn samples_are_where_perf_puts_them_and_chains_are_llvm_symbolizers() {
    for compiler in [
        "clang-22 -O2 -g -no-pie",
        "clang-14 -O2 -g -no-pie --ld-path=ld.lld-22",
        "gcc -O2 -g -no-pie",
    ] {
        let sandbox = record(compiler);
        let annotation = sandbox.run("llheat annotate --format json").json();
        assert_eq!(
            (&annotation["kind"], &annotation["symbol"]),
            (&"annotate".into(), &"scan".into())
        );
        let rows = annotation["rows"].as_array().unwrap();

        let mut expected = BTreeMap::new();
        for line in sandbox.run("perf script -G -F ip,sym").stdout.lines() {
            if let Some(address) = line.trim().strip_suffix(" scan") {
                *expected.entry(format!("0x{address}")).or_insert(0) += 1;
            }
        }
        let sampled =
            rows.iter().map(|row| (field(row, "address"), row["samples"].as_u64().unwrap()));
        assert_eq!(sampled.filter(|(_, count)| *count > 0).collect::<BTreeMap<_, _>>(), expected);

        let addresses: Vec<_> = rows.iter().map(|row| field(row, "address")).collect();
        let script =
            format!("llvm-symbolizer-22 --output-style=JSON -e hot {}", addresses.join(" "));
        let chain = |frames: &Value, fields: [&str; 3]| -> Vec<String> {
            let frames = frames.as_array().unwrap().iter();
            frames
                .map(|it| fields.map(|name| it[name].to_string().replace("null", "0")).join(" "))
                .collect()
        };
        for (row, theirs) in rows.iter().zip(sandbox.run(&script).json().as_array().unwrap()) {
            let theirs = chain(&theirs["Symbol"], ["FunctionName", "FileName", "Line"]);
            assert_eq!(chain(&row["frames"], ["function", "file", "line"]), theirs, "{compiler}");
        }
        assert!(rows.iter().any(|row| row["frames"].as_array().unwrap().len() == 3));
    }
}

#[test]
fn a_stripped_function_goes_by_its_address() {
    let sandbox = record("clang-22 -O2");
    let start = field(&sandbox.rows("llheat annotate perf.data scan")[0], "address");
    let outcome = sandbox.run("strip hot; llheat annotate --format json");
    outcome.assert_says(0, "has no source lines");
    let annotation = outcome.json();
    assert_eq!(annotation["function"], format!("hot+{start}"));
    assert_eq!(annotation["symbol"], Value::Null);
    assert!(brief(&outcome.rows(), "target").contains(&"rand@plt".into()));
    sandbox
        .run(&format!("llheat annotate perf.data hot+{start}; llheat annotate perf.data {start}"));
    sandbox.try_run("llheat samples -o out").assert_says(1, "-fdebug-info-for-profiling");
}

#[test]
fn a_rebuilt_or_missing_binary_is_named() {
    let sandbox = record("clang-22 -O2 -g");
    sandbox.run("mkdir -p root$PWD; cp hot root$PWD; clang-22 -O0 -g -Wl,--build-id hot.c -o hot");
    for (change, message) in [("true", "/hot was rebuilt"), ("rm -f hot", "/hot is missing")] {
        for command in ["annotate", "annotate perf.data scan", "samples -o out"] {
            let outcome = sandbox.try_run(&format!("{change}; llheat {command}"));
            outcome.assert_says(1, message);
            assert!(outcome.stdout.is_empty() && !sandbox.path("out").exists());
        }
    }
    let lines = sandbox.rows("llheat annotate --symfs root --by line --at call-site");
    assert_eq!(lines[0]["line"], line_of("inlined"));

    let cut = "head -c $(($(wc -c < perf.data) / 2)) perf.data | llheat annotate - --symfs root";
    assert!(sandbox.run(cut).stdout.starts_with("scan in hot"));
    sandbox.try_run("llheat annotate hot.c").assert_says(1, "hot.c is no perf.data");
}

#[test]
fn a_cpp_function_is_found_by_any_of_its_names_or_by_what_was_inlined() {
    let sandbox = record("clang++-22 -O2 -g -Wno-deprecated");
    for name in ["scan", "'scan(long)'", "_Z4scanl", "mix"] {
        let outcome = sandbox.run(&format!("llheat annotate perf.data {name}"));
        assert_eq!(outcome.stderr.contains("mix was inlined; this is scan"), name == "mix");
        let chain = format!("in mix < hash (hot.c:11) < scan (hot.c:{})", line_of("inlined"));
        let parts = ["scan in hot: ", "\nscan(long)\n", "  <step>\n", &chain];
        assert!(parts.iter().all(|part| outcome.stdout.contains(part)), "{outcome:#?}");
    }
}
