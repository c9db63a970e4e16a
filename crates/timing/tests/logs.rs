//! Reports whose answers were worked out by hand, whole and damaged.

use llheat_timing::{Log, PassTable, Query, Reports, Unit};

fn read(text: &str) -> Reports {
    let mut log = Log::default();
    log.read(text);
    log.finish(Unit { path: "log", source: None }, &Query::default())
}

/// As LLVM prints it, with user time equal to wall time.
fn table(title: &str, rows: &[(&str, f64)]) -> String {
    let total: f64 = rows.iter().map(|row| row.1).sum();
    let rule = format!("==={}===", "-".repeat(73));
    let row = |&(name, time): &(&str, f64)| {
        format!("{}  {name}\n", format!("  {time:7.4} ({:5.1}%)", 100.0 * time / total).repeat(3))
    };
    format!(
        "{rule}\n{title:^80}\n{rule}\n  Total Execution Time: {total:.4} seconds ({total:.4} wall clock)\n\n   \
         ---User Time---   --User+System--   ---Wall Time---  --- Name ---\n{}\n",
        rows.iter().chain(&[("Total", total)]).map(row).collect::<String>()
    )
}

const PASSES: &str = "... Pass execution timing report ...";

/// One second in all.
fn clang_14() -> String {
    [
        table(
            PASSES,
            &[
                ("ModuleInlinerWrapperPass", 0.3),
                ("InstCombinePass", 0.2),
                ("GVNPass", 0.1),
                ("MemorySSAAnalysis", 0.05),
            ],
        ),
        table(
            "Miscellaneous Ungrouped Timers",
            &[("Code Generation Time", 0.6), ("LLVM IR Generation Time", 0.1)],
        ),
        table(
            "Instruction Selection and Scheduling",
            &[("DAG Combining 1", 0.08), ("A New Step", 0.02)],
        ),
        table(
            PASSES,
            &[
                ("X86 DAG->DAG Instruction Selection", 0.15),
                ("Machine code sinking #2", 0.06),
                ("Machine code sinking", 0.04),
            ],
        ),
        table("Clang front-end time report", &[("Clang front-end timer", 1.0)]),
    ]
    .concat()
}

fn rows(table: &PassTable) -> String {
    let rows = table.rows.iter().map(|row| format!("{} {}", row.name, row.time.wall.unwrap()));
    rows.collect::<Vec<_>>().join(", ")
}

fn phases(table: &PassTable) -> String {
    let phases =
        table.phases.iter().map(|row| format!("{} {}", row.phase.name(), row.time.wall.unwrap()));
    phases.collect::<Vec<_>>().join(", ")
}

const ROWS: &str = "InstCombinePass 0.2, X86 DAG->DAG Instruction Selection 0.15, GVNPass 0.1, Machine code sinking 0.1";

#[test]
fn nothing_is_counted_twice() {
    let reports = read(&clang_14());
    assert_eq!(reports.warnings, []);
    let table = reports.tables.unwrap().passes();
    assert_eq!(rows(&table), ROWS);
    assert_eq!(phases(&table), "front end 0.4, optimiser 0.3, code generation 0.25, other 0.05");
    assert_eq!((table.total.wall, table.unexplained.time.wall), (Some(1.0), Some(0.45)));
    assert_eq!(table.total.system, Some(0.0));
    let parts: Vec<_> = table.rows[1].parts.iter().map(|part| &part.name).collect();
    assert_eq!(parts, ["DAG Combining 1", "A New Step"]);
    assert_eq!(
        (&*table.wrappers[0].name, &*table.analyses[0].name),
        ("ModuleInlinerWrapperPass", "MemorySSAAnalysis")
    );
}

#[test]
fn tools_and_versions_add_up_in_one_log() {
    let opt = table(PASSES, &[("GVNPass", 0.5)]) + &table("LLVM IR Parsing", &[("Parse IR", 0.25)]);
    let clang_22 = table(PASSES, &[("X86 Assembly Printer", 0.2), ("GVNPass", 0.1)])
        + &table(
            "Clang time report",
            &[("Front end", 1.0), ("Machine code generation", 0.3), ("Optimizer", 0.2)],
        );
    let table = read(&[opt, clang_14(), clang_22].concat()).tables.unwrap().passes();
    assert_eq!(phases(&table), "front end 1.65, optimiser 1, code generation 0.55, other 0.05");
    assert_eq!(table.compilations, Some(3));
}

#[test]
fn a_log_may_put_anything_before_a_line() {
    for prefix in
        ["2026-01-02T03:04:05.6789012Z ", "> > ", "#12 3.456 ", "[12:00:01] (50%) ", "3>", "é\t"]
    {
        let log: String = clang_14().lines().map(|line| format!("{prefix}{line}\r\n")).collect();
        let reports = read(&log);
        assert_eq!(reports.warnings, [], "{prefix}");
        assert_eq!(rows(&reports.tables.unwrap().passes()), ROWS, "{prefix}");
    }
}

#[test]
fn a_mail_program_may_wrap_names() {
    let log: String = clang_14().lines().map(|line| format!("> {line}\n")).collect();
    let log =
        log.replace("DAG Instruction", "DAG\n> Instruction").replace("  GVNPass", "\n> GVNPass");
    assert_eq!(rows(&read(&log).tables.unwrap().passes()), ROWS);
}

#[test]
fn rows_of_parallel_jobs_go_to_their_own_tables() {
    let first = table(PASSES, &[("InstCombinePass", 0.6), ("GVNPass", 0.4)]);
    let second = table("Register Allocation", &[("A New Step", 0.03), ("Another Step", 0.01)]);
    let (first, second): (Vec<_>, Vec<_>) = (first.lines().collect(), second.lines().collect());
    let log = [&first[..7], &second[..7], &first[7..], &second[7..]].concat().join("\n");
    let reports = read(&log);
    assert_eq!(reports.warnings, []);
    assert_eq!(rows(&reports.tables.unwrap().passes()), "InstCombinePass 0.6, GVNPass 0.4");
}

#[test]
fn a_row_that_another_job_ran_into_is_left_out() {
    let reports = read(&clang_14().replace("  GVNPass", "   0.0100 (  1.0%)  GVNPass"));
    let warnings: Vec<_> = reports.warnings.iter().map(|warning| warning.line).collect();
    assert_eq!(warnings, [9]);
    let table = reports.tables.unwrap().passes();
    assert_eq!(rows(&table), ROWS.replace("GVNPass 0.1, ", ""));
    assert_eq!((table.total.wall, table.unexplained.time.wall), (Some(1.0), Some(0.55)));
}

#[test]
fn old_and_new_names_are_one_pass() {
    let old = table(PASSES, &[("Combine redundant instructions", 0.5), ("SROA", 0.25)]);
    let table =
        read(&(old + &table(PASSES, &[("InstCombinePass", 0.25)]))).tables.unwrap().passes();
    assert_eq!(rows(&table), "InstCombinePass 0.75, SROA 0.25");
}

const TIMERS: &str = r#"{
    "inline.NumInlined": 3,
    "time.pass.machine-cp.wall": 2.5e-01, "time.pass.machine-cp.user": 2e-01, "time.pass.machine-cp.sys": 0.0,
    "time.pass.machine-cp.wall": 5.0e-01, "time.pass.machine-cp.user": 4e-01, "time.pass.machine-cp.sys": 0.0,
    "time.pass.machine-cp.mem": 1024
}"#;

#[test]
fn repeated_keys_are_instances() {
    let reports = read(TIMERS);
    assert_eq!(reports.warnings, []);
    let table = reports.timers.unwrap().passes();
    assert_eq!(rows(&table), "Machine Copy Propagation Pass 0.75");
    assert_eq!((table.rows[0].instances, table.rows[0].time.user), (Some(2), Some(0.6)));
    assert_eq!(read(TIMERS.trim_end_matches('}')).warnings[0].line, 5);
}

const GCC_15: &str = "Time variable                                  wall           GGC
 phase parsing                      :   0.60 ( 60%)  4823M ( 97%)
 phase opt and generate             :   0.40 ( 40%)    66M (  1%)
 |name lookup                       :   0.20 ( 20%)    23M (  0%)
 callgraph ipa passes               :   0.30 ( 30%)    53M (  1%)
 template instantiation             :   0.55 ( 55%)     0  (  0%)
 `- tree PTA                        :   0.10 ( 10%)    16k (  0%)
 tree PTA                           :   0.35 ( 35%)    16k (  0%)
 TOTAL                              :   1.00         4900M
";

#[test]
fn gcc_old_and_new() {
    let log: String = GCC_15.lines().map(|line| format!("12:00:01.25 {line}\n")).collect();
    let table = read(&log).others.unwrap().passes();
    assert_eq!(rows(&table), "template instantiation 0.55, tree PTA 0.35");
    assert_eq!(phases(&table), "front end 0.6, back end 0.4");
    assert_eq!((table.total.user, &table.phases[0].unexplained), (None, &None));

    let old = "Execution times (seconds)
 parser                :   0.30 (60%) usr   0.10 (99%) sys   0.45 (75%) wall    1311 kB (90%) ggc
 TOTAL                 :   0.50             0.10             0.60               1400 kB";
    let table = read(old).others.unwrap().passes();
    assert_eq!((rows(&table), table.rows[0].time.system), ("parser 0.45".into(), Some(0.1)));
    assert_eq!(table.unexplained.time.wall, Some(0.15));
}

const RUSTC: &str = "time:   0.100; rss:   61MB ->   64MB (   +4MB)\tcoherence_checking
time:   0.300; rss:   61MB ->   78MB (  +17MB)\ttype_check_crate
time:   0.450; rss:  118MB ->   88MB (  -29MB)\tLLVM_passes
time:   0.400; rss:   84MB ->   90MB (   +6MB)\tfinish_ongoing_codegen
time:   0.800; rss:   28MB ->   79MB (  +51MB)\ttotal
";

#[test]
fn rustc_old_and_new() {
    let sum = read(RUSTC).others.unwrap().passes();
    assert_eq!(rows(&sum), "finish_ongoing_codegen 0.4, type_check_crate 0.3");
    assert_eq!(phases(&sum), "front end 0.3, back end 0.4, other 0.1");

    let with_llvm = read(&(table(PASSES, &[("GVNPass", 0.25)]) + RUSTC)).others.unwrap().passes();
    assert_eq!(rows(&with_llvm), "type_check_crate 0.3, GVNPass 0.25");
    assert_eq!(with_llvm.total.wall, Some(0.8));
    assert_eq!(with_llvm.wrappers[0].name, "LLVM_passes");

    let old = "time: 0.010; rss: 50MB\tparsing\n  time: 0.200; rss: 60MB\tSimplifyCfg\ntime: 0.250; rss: 60MB\tMIR optimisations";
    assert_eq!(rows(&read(old).others.unwrap().passes()), "MIR optimisations 0.25, parsing 0.01");
}

fn steps(steps: &[(&str, f64)]) -> String {
    steps
        .iter()
        .map(|(name, time)| format!("time: {time:.3}; rss: 5MB ->  6MB\t{name}\n"))
        .collect()
}

#[test]
fn rustc_that_had_other_steps_around_steps() {
    let reports = read(&steps(&[
        ("expand_crate", 1.0),
        ("macro_expand_crate", 1.0),
        ("configure_and_expand", 1.5),
        ("liveness_checking", 2.0),
        ("misc_checking_2", 2.0),
        ("serialize_dep_graph", 0.25),
        ("codegen_crate", 0.75),
        ("LLVM_lto_optimize(a.0)", 2.0),
        ("LLVM_lto_optimize(a.1)", 3.0),
        ("finish_ongoing_codegen", 4.0),
        ("run_linker", 0.5),
        ("link_crate", 0.5),
        ("link", 4.5),
        ("total", 9.0),
    ]));
    assert_eq!(reports.warnings, []);
    let table = reports.others.unwrap().passes();
    assert_eq!(phases(&table), "front end 3.5, back end 4.75, link 0.5, other 0.25");
    let threads = &table.phases[1].parts[0];
    assert_eq!((&*threads.name, threads.time.wall), ("LLVM_lto_optimize", Some(5.0)));
}

#[test]
fn a_rustc_that_was_stopped_shows_where_it_was_slow() {
    let reports = read(&steps(&[
        ("module_lints", 0.25),
        ("lint_checking", 0.5),
        ("monomorphization_collector_graph_walk", 90.0),
    ]));
    assert_eq!(reports.warnings[0].line, 3);
    let table = reports.others.unwrap().passes();
    assert_eq!(rows(&table), "monomorphization_collector_graph_walk 90, lint_checking 0.5");
    assert_eq!(phases(&table), "front end 0.5, back end 90");
}

#[test]
fn an_old_rustc_may_be_pasted_from_an_inner_step() {
    let log = "    time: 0.500; rss: 9MB  translate to LLVM IR
    time: 0.100; rss: 9MB  codegen passes [0]
  time: 2.000; rss: 9MB  translation
  time: 1.000; rss: 9MB  LLVM passes";
    let reports = read(log);
    assert!(reports.warnings[0].message.contains("overlap"));
    assert_eq!(rows(&reports.others.unwrap().passes()), "translation 2, LLVM passes 1");
}

#[test]
fn gcc_without_its_head_or_with_a_phase_around_phases() {
    let around = " phase generate : 0.40 ( 40%) 66M ( 1%)\n TOTAL";
    for log in [GCC_15.split_once('\n').unwrap().1, &GCC_15.replace(" TOTAL", around)] {
        assert_eq!(phases(&read(log).others.unwrap().passes()), "front end 0.6, back end 0.4");
    }
}

#[test]
fn damage_gives_only_finite_times() {
    let whole = [&clang_14(), TIMERS, "\n", GCC_15, RUSTC].concat().into_bytes();
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..3000 {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..12) {
            let (at, from) = (random.usize(..bytes.len()), random.usize(..whole.len()));
            let piece = match random.u8(..3) {
                0 => &whole[from..whole.len().min(from + random.usize(..200))],
                _ => random
                    .choice(["", "\n", "é", "9e99", "-", "nan", "%)", "(", "> ", "\""])
                    .unwrap()
                    .as_bytes(),
            };
            bytes.splice(at..bytes.len().min(at + random.usize(..9)), piece.iter().copied());
        }
        let Reports { tables, timers, others, .. } = read(&String::from_utf8_lossy(&bytes));
        for table in [tables, timers, others].into_iter().flatten().map(|sum| sum.passes()) {
            let walls = table.rows.iter().map(|row| row.time.wall).chain([table.total.wall]);
            assert!(
                walls
                    .into_iter()
                    .all(|wall| wall.is_some_and(|wall| wall.is_finite() && wall >= 0.0))
            );
        }
    }
}
