//! Timings of old clangs, of MLIR and of Windows.

use crate::sandbox::{Sandbox, field};

fn trace(events: &[(&str, u32, u32, &str)]) -> String {
    let events = events.iter().map(|(name, start, seconds, args)| {
        let thread = if name.starts_with("Total") { 2 } else { 1 };
        format!(r#"{{"pid":1,"tid":{thread},"ph":"X","ts":{start}e5,"dur":{seconds}e5,"name":"{name}","args":{{{args}}}}}"#)
    });
    format!("{{\"traceEvents\":[{}]}}", Vec::from_iter(events).join(",\n"))
}

#[test]
fn short_runs_of_passes_lie_within_clang_13s_back_end() {
    let text = trace(&[
        ("Frontend", 0, 10, ""),
        ("InstCombinePass", 10, 10, r#""detail":"f""#),
        ("ModuleInlinerWrapperPass", 20, 20, r#""detail":"a.c""#),
        ("Backend", 10, 30, ""),
        ("ExecuteCompiler", 0, 40, ""),
        ("Total InstCombinePass", 0, 19, r#""count":2000"#),
    ]);
    assert_eq!(
        Sandbox::new(&[("t.json", &text)])
            .brief("llheat passes t.json --by file", "total back_end"),
        ["4.0 3.0"]
    );
}

#[test]
fn microsofts_instances_are_one_family() {
    let text = trace(&[
        ("OptFunction", 0, 2, r#""detail":"??$f@H@@YAXH@Z""#),
        ("OptFunction", 2, 2, r#""detail":"??$f@N@@YAXN@Z""#),
        ("ExecuteCompiler", 0, 4, ""),
    ]);
    assert_eq!(
        Sandbox::new(&[("t.json", &text)])
            .brief("llheat passes t.json --by function-family", "name count"),
        ["f<$> 2"]
    );
}

#[test]
fn indented_rows_are_parts_of_the_row_above() {
    let table = "===-------------------------------------------------------------------------===
                         ... Execution time report ...
===-------------------------------------------------------------------------===
  Total Execution Time: 4.0000 seconds

  ----Wall Time----  ----Name----
    1.0000 ( 25.0%)  Parser
    3.0000 ( 75.0%)  'func.func' Pipeline
    2.0000 ( 50.0%)    CSE
    0.5000 ( 12.5%)      (A) DominanceInfo
    1.0000 ( 25.0%)    Canonicalizer
    4.0000 (100.0%)  Total
";
    let said = Sandbox::new(&[("t.txt", table)]).run("llheat passes t.txt --format json");
    let rows = said.rows();
    assert_eq!(
        crate::sandbox::brief(&rows, "name wall"),
        ["'func.func' Pipeline 3.0", "Parser 1.0"]
    );
    assert_eq!(
        crate::sandbox::brief(rows[0]["parts"].as_array().unwrap(), "name wall"),
        ["CSE 2.0", "Canonicalizer 1.0"]
    );
    assert_eq!(said.stderr, "");
}

#[test]
fn a_header_that_old_clangs_end_late_does_not_get_the_next_ones_time() {
    let sandbox = Sandbox::new(&[
        ("tiny.h", "template <class T> T twice(T v) { return v + v; }\n"),
        ("heavy.h", "#include <map>\nstruct Table { int n; };\n"),
        ("unit.cpp", "#include \"tiny.h\"\n#include \"heavy.h\"\nint use();\n"),
    ]);
    for version in [14, 22] {
        let rows = sandbox.rows(&format!(
            "clang++-{version} -ftime-trace -c unit.cpp; llheat passes unit.json --by header"
        ));
        let first =
            rows[..2].iter().map(|row| field(row, "name").rsplit('/').next().unwrap().to_owned());
        assert_eq!(Vec::from_iter(first), ["heavy.h", "map"], "clang {version}");
    }
}
