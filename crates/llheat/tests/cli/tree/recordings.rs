//! Real recordings, against what perf itself says of them.

use super::*;
use crate::sandbox::{ON_ONE_CPU, check_all};

/// Compares the self share of each function that perf can name, and returns how many there were.
fn agrees_with_perf(sandbox: &Sandbox, input: &str, binaries: &[&str]) -> usize {
    let report =
        "perf report --stdio -q --no-children --no-inline -g none -s dso,sym -F period,dso,sym";
    let report = sandbox.run(&format!("HOME=$PWD {report} -i {input}")).stdout;
    let ours = sandbox
        .run(&format!("HOME=$PWD llheat tree {input} --flat --raw --no-inline --format json"));
    let whole = number(&ours.json()["period"]);
    let key = |binary: &str, name: &str| (binary.to_string(), llheat_model::names::short(name));
    let mut periods = BTreeMap::<_, f64>::new();
    for row in ours.rows() {
        let key = key(row["binary"].as_str().unwrap(), row["function"].as_str().unwrap());
        *periods.entry(key).or_default() += (number(&row["self"]) * whole).round();
    }
    let (mut theirs, mut sum) = (BTreeMap::<_, f64>::new(), 0.0);
    for (columns, name) in
        report.lines().filter_map(|line| line.split_once("[.] ").or(line.split_once("[k] ")))
    {
        let columns: Vec<&str> = columns.split_whitespace().collect();
        let period: f64 = columns[0].parse().unwrap();
        sum += period;
        if binaries.iter().any(|it| columns[1].starts_with(it)) && !name.starts_with("0x") {
            *theirs.entry(key(columns[1], name)).or_default() += period;
        }
    }
    assert_eq!(sum, whole);
    // The two name stubs differently, and each may take another of an address's several names.
    let named: f64 = theirs.values().sum();
    theirs.retain(|key, _| periods.contains_key(key) && !key.1.contains("@plt"));
    assert!(theirs.values().sum::<f64>() > 0.8 * named);
    theirs.iter().for_each(|(key, period)| assert_eq!(periods[key], *period, "{key:?}"));
    theirs.len()
}

#[test]
fn every_mode_and_linker_gives_perfs_shares_and_the_true_callers() {
    let cases = vec![
        ("-g -fuse-ld=bfd", "--call-graph dwarf ./work"),
        ("-g -fuse-ld=lld", "--call-graph dwarf -z ./work"),
        ("-g -fuse-ld=lld -no-pie", "--call-graph dwarf -o - ./work > perf.data"),
        ("-g -static", "--call-graph dwarf --buildid-mmap sh -c './work; true'"),
        ("-g -fno-asynchronous-unwind-tables", "--call-graph dwarf --threads ./work"),
        ("-g -O0", "-g ./work"),
    ];
    check_all(cases, |(flags, how)| {
        let sandbox = built(flags);
        sandbox.run(&format!("{RECORD} {how}"));
        assert!(agrees_with_perf(&sandbox, "perf.data", &["work"]) >= 2, "{how}");
        let rows = sandbox.rows("llheat tree");
        let mut calls =
            vec!["main;descend;leaf", "main;middle;inlined;leaf", "helper;leaf", "handler;leaf"];
        // The C library keeps no frame pointers.
        calls.extend(how.contains("dwarf").then_some("main;interrupted"));
        let is_cut = |path: &String| {
            path.starts_with("[unknown callers];")
                && (path.contains("vdso") || path.contains("leaf"))
        };
        assert!(
            !how.contains("dwarf") || !paths(&rows).keys().any(is_cut),
            "{flags}, {how}: {:#?}",
            paths(&rows).keys()
        );
        match calls.iter().find(|call| total(&rows, call) == 0.0) {
            Some(call) => Err(format!("{flags}, {how}: no {call} in {:#?}", paths(&rows).keys())),
            None => Ok(()),
        }
    });
}

#[test]
fn a_stripped_compiler_gives_perfs_shares_and_its_passes() {
    let function = |n| {
        format!(
            "int f{n}(int *p, int n) {{ int s = 0; for (int i = 0; i < n; i++) s += p[i] * {n} % (s | 1); return s; }}\n"
        )
    };
    let sandbox = Sandbox::new(&[("a.c", &(0..200).map(function).collect::<String>())]);
    sandbox.run(&format!("{RECORD} -N --call-graph dwarf,32768 clang-22 -O2 -c a.c"));
    assert!(agrees_with_perf(&sandbox, "perf.data", &["libLLVM", "libclang"]) > 50);
    let table = sandbox.run("llheat tree").stdout;
    assert!(table.lines().count() <= 45 && !table.contains("PassManager"), "{table}");
    let passes = sandbox.run("llheat tree --by pass --format json");
    let names = crate::sandbox::brief(&passes.rows(), "name");
    // The class of the last has no symbol in this build.
    for name in
        ["InstCombinePass", "X86 DAG->DAG Instruction Selection", "Greedy Register Allocator"]
    {
        assert!(names.contains(&name.into()), "no {name} in {names:?}");
    }
    let shares: f64 = passes.rows().iter().map(|row| number(&row["share"])).sum();
    assert!((shares + number(&passes.json()["unexplained"]["share"]) - 1.0).abs() < 1e-9);
}

#[test]
fn names_come_only_from_the_build_that_ran() {
    let sandbox = built("-Wl,--build-id");
    sandbox.run(&format!("{ON_ONE_CPU} {RECORD} --buildid-all --call-graph dwarf ./work"));
    let samples = |command: &str| {
        let script = format!("export HOME=$PWD/no-cache; {command} --flat --raw --format json");
        let outcome = sandbox.run(&script);
        let mut rows = outcome.rows();
        rows.retain(|row| row["binary"] == "work");
        // Start-up code has no unwind table to stand in for its symbols, and is hit now and then.
        let often: Vec<_> =
            rows.iter().filter(|row| row["samples"].as_u64() > Some(2)).cloned().collect();
        (
            outcome,
            crate::sandbox::brief(&often, "samples"),
            crate::sandbox::brief(&rows, "function"),
        )
    };
    let (_, counts, names) = samples("llheat tree");
    assert!(names.contains(&"leaf<int>(int)".into()));
    let is_address = |name: &String| name.starts_with("work+0x") || name.ends_with("@plt");

    sandbox.run("mkdir -p root$PWD; strip work -o root$PWD/work; rm work");
    let (missing, _, addresses) = samples("llheat tree");
    missing.assert_says(0, "work is missing");
    assert!(addresses.iter().all(is_address), "{addresses:?}");
    let (_, stripped_counts, starts) = samples("llheat tree --symfs root");
    assert!(stripped_counts == counts && starts.iter().all(is_address), "{starts:?}");

    sandbox.run("clang-22 -O0 -fno-exceptions -pthread -Wl,--build-id work.cpp -o work");
    let (rebuilt, _, addresses) = samples("llheat tree");
    rebuilt.assert_says(0, "work was rebuilt");
    assert!(addresses.iter().all(is_address), "{addresses:?}");
    assert_eq!(samples("HOME=$PWD llheat tree").2, names);

    sandbox
        .run("head -c $(($(wc -c < perf.data) / 2 | 1)) perf.data > half; touch -r perf.data half");
    let (half, counts, addresses) = samples("llheat tree half");
    half.assert_says(0, "cut off at byte");
    half.assert_says(0, "work is newer than the recording");
    assert!(!counts.is_empty() && addresses.iter().all(is_address), "{half:?}");
    sandbox.try_run("head -c 50 perf.data | llheat tree -").assert_says(1, "byte 50");
}

#[test]
fn events_and_threads_can_be_chosen() {
    let sandbox = built("");
    sandbox.run(&format!("{RECORD} -e page-faults:u --call-graph dwarf ./work"));
    sandbox.try_run("llheat tree").assert_says(0, "several events (cpu-clock:u, page-faults:u)");
    sandbox.try_run("llheat tree -e zebra").assert_says(1, "only of: cpu-clock:u");
    let period = |flags| {
        number(&sandbox.run(&format!("llheat tree {flags} --format json")).json()["period"])
    };
    let perfs = |file| -> Vec<f64> {
        let report = sandbox.run(&format!(
            "perf report -i {file} --stdio --no-inline --no-group | grep 'Event count'"
        ));
        report.stdout.split_whitespace().filter_map(|word| word.parse().ok()).collect()
    };
    assert_eq!(perfs("perf.data"), [period(""), period("-e page-faults")]);
    let rows = sandbox.rows("llheat tree --comm 'helper*'");
    assert!(total(&rows, "helper") > 0.9 && total(&rows, "main") == 0.0);
    let roots = sandbox.brief("llheat tree --by thread", "function");
    assert!(roots[0].starts_with("[helper thread ") && roots[1].starts_with("[work "), "{roots:?}");
    sandbox.try_run("llheat tree --comm zebra").assert_says(1, "helper thread");
}
