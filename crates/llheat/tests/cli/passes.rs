//! `llheat passes`, against the compilers' own totals and through real builds.

mod bad_input;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::sandbox::{Sandbox, brief, check_all, field};

const INSTANCES: &str = include_str!("../passes/instances.txt");
const WRAPPERS: &str = include_str!("../passes/wrappers.txt");
const DOT: &str = "int dot(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * a[i + 1]; return s; }\n";
const MAIN: &str =
    "int dot(int *, int);\nint main(void) { int unused, a[] = {2, 3}; return dot(a, 1) - 6; }\n";

fn wall(value: &Value) -> f64 {
    value["wall"].as_f64().unwrap()
}

fn json(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.run(&format!("llheat passes {arguments} --format json")).json()
}

fn names(table: &Value) -> BTreeSet<String> {
    table["rows"].as_array().unwrap().iter().map(|row| field(row, "name")).collect()
}

/// Rows and unexplained time come to `total`, and so do the phases.
fn adds_up(table: &Value, total: f64, slack: f64) -> Result<(), String> {
    let sum = |name: &str| table[name].as_array().unwrap().iter().map(wall).sum::<f64>();
    let sums = [wall(&table["total"]), sum("phases"), sum("rows") + wall(&table["unexplained"])];
    let is_right = sums.iter().all(|sum| (sum - total).abs() <= slack) && sum("rows") > 0.0;
    if is_right { Ok(()) } else { Err(format!("{sums:?} are not {total}")) }
}

/// The wall time of the last row of that name.
fn printed(report: &str, name: &str) -> f64 {
    let line = report.lines().rfind(|line| line.ends_with(&format!("  {name}"))).unwrap();
    line[..line.rfind('(').unwrap()].split_whitespace().next_back().unwrap().parse().unwrap()
}

#[test]
fn instances_are_grouped() {
    let sandbox = Sandbox::new(&[("log", INSTANCES)]);
    let outcome = sandbox.run("llheat passes log --format json");
    outcome.assert_says(0, "log, line 22: the table from line 2 is cut short");
    assert_eq!(
        brief(&outcome.rows()[..2], "name wall instances"),
        ["Combine redundant instructions 1.1819 5", "Global Value Numbering 0.8335 1"]
    );
    assert_eq!(field(&outcome.rows()[0], "user"), "1.1788");
    assert_eq!(adds_up(&outcome.json(), 4.981, 1e-9), Ok(()));
    assert_eq!(sandbox.rows("llheat passes log --by instance").len(), 16);
}

#[test]
fn wrappers_are_not_rows_however_the_log_was_saved() {
    let sandbox = Sandbox::new(&[("log", WRAPPERS)]);
    for saving in [
        "cat log",
        "gzip < log",
        "(head -c 9000 /dev/zero; sed 's/GVNPass/&\\x00/' log)",
        "sed 's/$/\r/' log | iconv -t UTF-16",
        "(printf '\\357\\273\\277'; sed 's/.*/\x1b[1m12:00:00 &\x1b[0m/' log)",
    ] {
        let rows = sandbox.brief(&format!("{saving} | llheat passes -"), "name wall share");
        assert_eq!(rows, ["GVNPass 0.3 0.3", "GlobalOptPass 0.1 0.1", "InstCombinePass 0.6 0.6"]);
    }
    let shown = sandbox.run("llheat passes log --parts").stdout;
    let place = |text| shown.find(text).unwrap();
    assert!(place("optimiser") < place("InstCombinePass") && place("Wrappers") < place("Devirt"));
    let csv = sandbox.run("llheat passes log --format csv --pass instcombine").stdout;
    assert_eq!(csv.lines().nth(1), Some("InstCombinePass,0.6,0.6,0.0,1,1.0,optimiser,,"));
}

#[test]
fn totals_are_the_compilers_own_and_names_agree() {
    check_all(vec![14, 19, 22], |version| {
        let sandbox = Sandbox::new(&[("dot.c", DOT)]);
        let clang = format!("clang-{version} -O2 -g -c dot.c");
        let timers = if version == 22 { "-Xclang -stats-file-timers" } else { "" };
        sandbox.run(&format!(
            "{clang} -ftime-report 2> text; {clang} -ftime-report=per-pass-run 2> runs
             {clang} -ftime-report -Xclang -stats-file=timers {timers}
             {clang} -ftime-trace -ftime-trace-granularity=0; gzip -k dot.json"
        ));
        // Nearly all of a table of single runs is rounding.
        for (report, slack) in [("text", 0.001), ("runs", 0.005)] {
            assert_eq!(sandbox.run(&format!("llheat passes {report}")).stderr, "");
            adds_up(&json(&sandbox, report), printed(&sandbox.read(report), "Total"), slack)?;
        }
        let events: Value = serde_json::from_str(&sandbox.read("dot.json")).unwrap();
        let event = |name: &str| {
            let event =
                events["traceEvents"].as_array().unwrap().iter().find(|it| it["name"] == name);
            event.unwrap()["dur"].as_f64().unwrap() / 1e6
        };
        let trace = json(&sandbox, "dot.json.gz");
        adds_up(&trace, event("ExecuteCompiler"), 1e-6)?;
        let combining = sandbox.rows("llheat passes dot.json --pass InstCombine");
        assert_eq!(wall(&combining[0]), event("Total InstCombinePass"));

        let text = names(&json(&sandbox, "text"));
        for other in [names(&trace), names(&json(&sandbox, "timers"))] {
            assert!(other.contains("Machine Instruction Scheduler") && other.len() > 80);
            // These run only where statistics are asked for.
            let counting = ["CountVisitsPass", "FunctionPropertiesStatisticsPass", "InstCountPass"];
            let strange = other.difference(&text).filter(|name| !counting.contains(&name.as_str()));
            let strange: Vec<_> = strange.collect();
            assert!(strange.is_empty(), "clang {version}: {strange:?}");
        }
        Ok(())
    });
}

#[test]
fn a_module_is_no_function() {
    check_all(vec![14, 22], |version| {
        let sandbox = Sandbox::new(&[("dot.c", DOT)]);
        // With LTO, no code generation names the module.
        for flags in ["", "-flto"] {
            sandbox.run(&format!(
                "clang-{version} -O2 {flags} -c dot.c -ftime-trace -ftime-trace-granularity=0"
            ));
            let functions = names(&json(&sandbox, "dot.json --by function"));
            assert_eq!(Vec::from_iter(functions), ["dot"], "clang {version} {flags}");
            assert!(names(&json(&sandbox, "dot.json --function dot")).contains("InstCombinePass"));
        }
        Ok(())
    });
}

#[test]
fn other_tools_add_up() {
    let sandbox = Sandbox::new(&[
        ("dot.c", DOT),
        ("lib.rs", "pub fn sum(a: &[u32]) -> u32 { a.iter().sum() }"),
        ("s.cpp", "#include <string>\nstd::string s = \"a\";"),
    ]);
    sandbox.run(
        "clang-13 -O2 -flegacy-pass-manager -ftime-report -c dot.c 2> legacy
         clang-22 -O2 -flto=thin -c dot.c; opt-22 -O2 -time-passes -track-memory dot.o -o dot.bc 2> opt
         llc-22 -time-passes dot.bc 2> llc; g++ -O2 -ftime-report -c s.cpp 2> gcc
         export RUSTC_BOOTSTRAP=1; rustc -O --crate-type=lib -Ztime-passes lib.rs 2> rustc
         rustc -O --crate-type=lib -Ccodegen-units=1 -Ztime-llvm-passes lib.rs > rustc-llvm 2>&1
         ld.lld-22 -shared dot.o --time-trace=lld --time-trace-granularity=0",
    );
    let agrees = |name, total, slack| {
        assert_eq!(adds_up(&json(&sandbox, name), total, slack), Ok(()), "{name}")
    };
    agrees("legacy", printed(&sandbox.read("legacy"), "Total"), 0.001);
    for tool in ["opt", "llc"] {
        let report = sandbox.read(tool);
        let passes =
            report.split("Pass execution").nth(1).unwrap().split("Total\n").next().unwrap();
        agrees(
            tool,
            printed(&format!("{passes}Total"), "Total") + printed(&report, "Parse IR"),
            0.002,
        );
    }
    let number = |name, mark, at| {
        let report = sandbox.read(name);
        let line = report.lines().find(|line| line.contains(mark)).unwrap();
        line.split_whitespace().nth(at).unwrap().trim_end_matches(';').parse().unwrap()
    };
    agrees("gcc", number("gcc", "TOTAL", 4), 0.05);
    agrees("rustc", number("rustc", "\ttotal", 1), 0.01);
    for name in ["rustc-llvm", "lld"] {
        let names = names(&json(&sandbox, name));
        assert!(
            names.contains("InstCombinePass") && names.contains("X86 Assembly Printer"),
            "{name}"
        );
    }
}

#[test]
fn a_folder_gives_each_compilation_once() {
    let sandbox =
        Sandbox::new(&[("dot.c", DOT), ("compile_commands.json", "[{\"file\": \"dot.c\"}]")]);
    sandbox
        .write("other.json", r#"{"traceEvents":[{"ph":"X","ts":0,"dur":9000000,"name":"dot.o"}]}"#);
    sandbox.run("clang-22 -O2 -c dot.c -ftime-trace -ftime-report 2> log");
    let outcome = sandbox.run("llheat passes . --format json");
    outcome.assert_says(0, "1 report left out");
    assert_eq!(outcome.json()["total"], json(&sandbox, "dot.json")["total"]);
    assert_eq!(json(&sandbox, ". --from reports")["total"], json(&sandbox, "log")["total"]);
    assert_eq!(json(&sandbox, "*.json")["compilations"], 1);

    sandbox.try_run("llheat passes dot.c").assert_says(1, "-ftime-trace or -ftime-report");
    sandbox.try_run("llheat passes log --by header").assert_says(1, "by header needs traces");
    sandbox.try_run("llheat passes log --by header --pass GVN").assert_says(2, "no time can be");
    let outcome = sandbox.run("llheat passes log --pass Nothing");
    outcome.assert_says(0, "no pass matches");
    assert!(outcome.stdout.contains("Nothing matches."));
    let outcome = sandbox.try_run("llheat passes log missing");
    outcome.assert_says(1, "missing: No such file");
    assert!(outcome.status == 1 && outcome.stdout.contains("InstCombinePass"));
}

#[test]
fn the_example_in_every_view() {
    let sandbox = Sandbox::new(&[]);
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/templates");
    sandbox.run(&format!(
        "cp '{example}'/* .; llheat passes --build 'make -B -j4' --out times; ./simulate"
    ));
    let all = json(&sandbox, "times --by all");
    let rows = |view: &str| all[view].as_array().unwrap();
    assert_eq!(
        brief(rows("files"), "name"),
        ["main.cpp", "orbit.cpp", "records.cpp", "spectrum.cpp"]
    );
    assert_eq!(adds_up(&all, rows("files").iter().map(wall).sum(), 1e-6), Ok(()));
    let row = |view, name: &str| {
        rows(view).iter().find(|row| field(row, "name").ends_with(name)).unwrap()
    };
    assert_eq!(brief(&[row("headers", "simulate.h").clone()], "count direct"), ["4 4"]);
    assert_eq!(row("headers", "/stl_vector.h")["chains"][0]["headers"][0], "simulate.h");
    // Each instance of `radii` instantiates the next, so the family takes as long as the first.
    assert_eq!(row("template_families", "radii<$>")["count"], 8);
    assert_eq!(
        row("template_families", "radii<$>")["total"],
        row("templates", "radii<9>")["total"]
    );

    let slow =
        sandbox.rows("llheat passes times --pass SLPVectorizer --file spectrum.cpp --by function");
    assert!(slow.iter().any(|row| field(row, "name").starts_with("loudest_band(")), "{slow:?}");
    let passes = names(&json(&sandbox, "times --function loudest_band"));
    assert!(passes.contains("SLPVectorizerPass") && !passes.contains("GlobalOptPass"));
}

#[test]
fn a_build_is_left_as_it_was() {
    check_all(
        vec![(14, "traces"), (14, "reports"), (22, "traces"), (22, "reports")],
        |(version, kind)| {
            let sandbox = Sandbox::new(&[("dot.c", DOT), ("main.c", MAIN), ("dot.json", "mine")]);
            sandbox.write(
                "build.sh",
                "$CC -Wall -O2 -c dot.c main.c 2> said && $CC dot.o main.o -o program",
            );
            let files = "cksum dot.o main.o dot.json said; ls";
            let plain =
                sandbox.run(&format!("CC=clang-{version} sh build.sh; {files}; rm *.o said"));
            let build = format!(
                "llheat --clang clang-{version} passes --build 'sh build.sh' --from {kind} --by file"
            );
            assert_eq!(sandbox.brief(&build, "name count"), ["dot.c 1", "main.c 1"]);
            assert_eq!(sandbox.run(&format!("./program; {files}")), plain);
            assert!(sandbox.read("said").contains("unused variable"));
            Ok(())
        },
    );
}

#[test]
fn builds_that_cache_fail_or_do_nothing() {
    let sandbox = Sandbox::new(&[("dot.c", DOT), ("mine/notes", "")]);
    let cached =
        "CCACHE_DIR=$PWD/cache llheat passes --build 'ccache clang -c dot.c' --out times --by file";
    for _ in 0..2 {
        assert_eq!(sandbox.brief(cached, "name"), ["dot.c"]);
    }
    sandbox.try_run("llheat passes --build true --out times").assert_says(1, "clean it first");
    assert_eq!(json(&sandbox, "times")["compilations"], 1);
    sandbox
        .try_run("llheat passes --build true --out mine")
        .assert_says(1, "not from `llheat passes`");
    let failed = sandbox.try_run("llheat passes --build 'cc -O2 -c dot.c && cc -c missing.c'");
    failed.assert_says(1, "times of a part of it");
    assert!(failed.stdout.contains("1 compilation"));

    let linked =
        "llheat passes --build 'cc -O2 -flto=thin -fuse-ld=lld -shared dot.c -o dot.so' --by file";
    assert_eq!(sandbox.brief(linked, "name"), ["dot.c", "dot.so"]);
    // A project that remembers the stand-in goes on building without llheat.
    let later = "llheat passes --build 'echo $CC > cc; cc -c dot.c'; $(cat cc) -c dot.c; nm dot.o";
    assert!(sandbox.run(later).stdout.ends_with("\n0000000000000000 T dot\n"));
}
