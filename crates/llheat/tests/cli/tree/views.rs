//! The views, on stacks whose answers can be read off.

use super::*;

const STACKS: &str = "main 10
main;a;b;a;b 30
main;a;alloc 20
main;c;c;alloc 35
main;c 5
";

/// Each node as `path total self`, in percent.
fn tree(flags: &str) -> Vec<String> {
    let rows = Sandbox::new(&[("p", STACKS)]).rows(&format!("llheat tree p {flags}"));
    let percent = |value| (number(value) * 100.0).round();
    let line = |(path, node): (_, _)| {
        let node: &Value = node;
        format!("{path} {} {}", percent(&node["total"]), percent(&node["self"]))
    };
    paths(&rows).into_iter().map(line).collect()
}

#[test]
fn recursion_counts_once() {
    let rows = Sandbox::new(&[("p", STACKS)])
        .brief("llheat tree p --flat --raw", "function total self samples");
    assert_eq!(
        rows,
        ["a 0.5 0.0 0", "alloc 0.55 0.55 55", "b 0.3 0.3 30", "c 0.4 0.05 5", "main 1.0 0.1 10"]
    );
    assert_eq!(tree("--focus b"), ["b 30 0", "b;a 30 0", "b;a;b 30 30"]);
    assert_eq!(tree("--callers --focus b"), ["b 30 30", "b;a 30 30", "b;a;main 30 30"]);
    assert_eq!(tree("--focus c"), ["c 40 5", "c;alloc 35 35"]);
    assert_eq!(tree("--focus c --raw"), ["c 40 5", "c;c 35 0", "c;c;alloc 35 35"]);
}

#[test]
fn callers_hiding_and_thresholds() {
    assert_eq!(
        tree("--callers --threshold 32%"),
        ["alloc 55 55", "alloc;c 35 35", "alloc;c;main 35 35"]
    );
    assert_eq!(tree("--hide alloc --hide b"), ["main 100 10", "main;a 50 50", "main;c 40 40"]);
    assert_eq!(tree("--top 2"), ["main 100 10", "main;a 50 0"]);
    let sandbox = Sandbox::new(&[("p", STACKS)]);
    sandbox
        .try_run("llheat tree p --focus zebra")
        .assert_says(0, "no function matches --focus zebra");
    sandbox.try_run("llheat tree p --threshold 5").assert_says(2, "above 100%");
    sandbox.try_run("llheat tree p --pid 5").assert_says(1, "does not tell processes");
}

#[test]
fn chains_stay_short() {
    let sandbox = Sandbox::new(&[("p", "main;a;b;c;d;e;f;x 6\nmain;a;b;c;d;e;f;y;z 4\n")]);
    let table = sandbox.run("llheat tree p").stdout;
    let wanted = "
 total   self  function
100.0%         main
               … 5 calls, by way of e
100.0%         f
 60.0%  60.0%  ├─ x
 40.0%         └─ y
 40.0%  40.0%     z
";
    assert!(table.ends_with(wanted), "{table}");
    assert_eq!(sandbox.run("llheat tree p --raw").stdout.lines().count(), 12);
}

#[test]
fn a_very_deep_stack_is_cut() {
    let sandbox = Sandbox::new(&[("p", &format!("{}leaf 1", "a;b;".repeat(100_000)))]);
    let outcome = sandbox.run("llheat tree p --format json");
    outcome.assert_says(0, "100.0% of the stacks are cut");
    assert!(outcome.stdout.contains("\"leaf\""));
}

#[test]
fn a_stray_cut_stack_gives_no_warning() {
    let warns = |whole: u32, cut: u32| {
        let stacks = format!("main;f {whole}\n[unknown callers];f {cut}\n");
        Sandbox::new(&[("p", &stacks)]).run("llheat tree p").stderr.contains("are cut")
    };
    assert_eq!([warns(50, 2), warns(1000, 9), warns(50, 3)], [false, false, true]);
}

#[test]
fn plumbing_and_instances_are_folded() {
    let sandbox = Sandbox::new(&[("p", SLP)]);
    let rows = sandbox.rows("llheat tree p");
    let pass = "EmitAssemblyHelper::RunOptimizationPipeline;llvm::SLPVectorizerPass::run";
    assert_eq!(total(&rows, pass), 0.2823);
    let table = sandbox.run("llheat tree p").stdout;
    assert!(
        table.contains("SLPVectorizerPass::run\n") && table.contains("RunOptimizationPipeline\n")
    );
    assert!(
        !["PassManager", "PassModel", "Adaptor", "<"].iter().any(|it| table.contains(it)),
        "{table}"
    );
    let rows = sandbox.rows("llheat tree p --flat");
    assert_eq!(row(&rows, "HorizontalReduction::tryToReduce")["total"], 0.255);
    assert_eq!(row(&rows, "llvm::DenseMap::grow")["self"], 0.034);
    assert_eq!(sandbox.run("llheat tree p --flat --raw").stdout.matches(">::grow").count(), 2);
    let passes = sandbox.run("llheat tree p --by pass --format json");
    let rows = crate::sandbox::brief(&passes.rows(), "name share wall");
    assert_eq!(rows, ["InstCombinePass 0.2456 null", "SLPVectorizerPass 0.2823 null"]);
    assert_eq!(passes.json()["unexplained"]["share"], 0.4721);
}

#[test]
fn the_innermost_pass_is_charged_and_not_its_helpers() {
    let stacks = "main;llvm::PassManager<M>::run;llvm::OuterPass::run 1
main;llvm::PassManager<M>::run;llvm::OuterPass::run;llvm::PassManager<F>::run 1
main;llvm::PassManager<M>::run;llvm::OuterPass::run;llvm::PassManager<F>::run;llvm::LICMPass::run;Motion::runOnLoop 3
main;llvm::FPPassManager::runOnFunction;llvm::MachineFunctionPass::runOnFunction;llvm::RAGreedy::runOnMachineFunction 4
main;llvm::PassManager<M>::run 1
";
    let sandbox = Sandbox::new(&[("p", stacks)]);
    let rows = sandbox.brief("llheat tree p --by pass", "name share");
    assert_eq!(rows, ["Greedy Register Allocator 0.4", "LICMPass 0.3", "OuterPass 0.2"]);
    assert_eq!(row(&sandbox.rows("llheat tree p --flat"), "[pass managers]")["self"], 0.2);
}

#[test]
fn legacy_passes_are_found_after_a_tail_call_and_while_they_finish() {
    let stacks = "main;llvm::PassManager<M>::run;llvm::LICMPass::run 1
main;llvm::MachineFunctionPass::runOnFunction;LiveDebugValues::InstrRefBasedLDV::ExtendRanges 4
main;llvm::legacy::PassManagerImpl::run;llvm::FPPassManager::doFinalization;Own::doFinalization 3
main;llvm::FPPassManager::runOnFunction;llvm::PMDataManager::removeDeadPasses 2
";
    let sandbox = Sandbox::new(&[("p", stacks)]);
    let rows = sandbox.brief("llheat tree p --by pass", "name share");
    assert_eq!(rows, ["LICMPass 0.1", "Live DEBUG_VALUE analysis 0.4", "Own 0.3"]);
    assert_eq!(sandbox.run("llheat tree p --by pass").stdout.matches("code generation").count(), 2);
}

#[test]
fn a_table_of_callers_ends_at_main() {
    let sandbox = Sandbox::new(&[("p", "_start;__libc_start_main;main;f 1\n")]);
    let table = sandbox.run("llheat tree p --callers").stdout;
    assert!(table.ends_with("  main\n"), "{table}");
    assert!(sandbox.run("llheat tree p --callers --raw").stdout.ends_with("  _start\n"));
}
