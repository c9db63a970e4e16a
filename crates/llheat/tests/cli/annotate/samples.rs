//! Sample profiles, as real compilers take them.

use super::{FOR_PROFILES, line_of, record};
use crate::sandbox::{Sandbox, field};

/// The count that clang put on the call of a function.
fn weight_of_call(ir: &str, callee: &str) -> u64 {
    let call =
        ir.lines().find(|it| it.contains(" call ") && it.contains(&format!("@{callee}("))).unwrap();
    let Some((_, rest)) = call.split_once("!prof ") else { return 0 };
    let definition = format!("{} = ", rest.split(',').next().unwrap());
    let weights = ir.lines().find(|line| line.starts_with(&definition)).unwrap();
    weights.trim_end_matches('}').rsplit(' ').next().unwrap().parse().unwrap()
}

/// Returns the IR. clang warns of a function to which too few of its samples apply.
fn apply(sandbox: &Sandbox, version: u32) -> String {
    let coverage = "-mllvm -sample-profile-check-sample-coverage=80 ";
    let flags = format!("{FOR_PROFILES} -fprofile-sample-use=hot.prof {coverage}");
    let warnings = sandbox.run(&format!("clang-{version} {flags} -S -emit-llvm hot.c")).stderr;
    assert!(!warnings.contains(&format!("hot.c:{}:", line_of("sampled"))), "{warnings}");
    sandbox.read("hot.ll")
}

#[test]
fn clang_applies_the_profile_and_calls_finds_the_hot_site() {
    for version in [14, 19, 22] {
        let sandbox = record(&format!("clang-{version} {FOR_PROFILES}"));
        sandbox.run(&format!(
            "llheat samples perf.data -o hot.prof; llvm-profdata-{version} show --sample hot.prof"
        ));
        let profile = sandbox.read("hot.prof");
        assert!(
            profile.starts_with("scan:")
                && profile.contains(": hash:")
                && profile.contains("\n  1.3: mix:"),
            "{profile}"
        );

        // Few samples land on the call of `step`, yet it runs as often as the rest of its loop.
        let ir = apply(&sandbox, version);
        let [step, never] = ["step", "never"].map(|callee| weight_of_call(&ir, callee));
        assert!(step > 1000 && never < step / 100, "{step} {never}\n{profile}");

        let rows = sandbox.rows("llheat calls hot.ll");
        let site = |callee: &str| {
            let row = rows.iter().find(|row| row["callee"] == callee).unwrap();
            ["line", "hotness", "quality"].map(|name| field(row, name)).join(" ")
        };
        assert_eq!(site("step"), format!("{} hot inferred", line_of("hot")));
        assert_eq!(site("never"), format!("{} cold inferred", line_of("cold")));
    }
}

#[test]
fn call_stacks_give_the_target_of_an_indirect_call() {
    let sandbox = record(&format!("clang-22 {FOR_PROFILES} -DSLOW_CALLEE"));
    sandbox.run("llheat samples -o hot.prof");
    assert!(weight_of_call(&apply(&sandbox, 22), "often") > 1000, "{}", sandbox.read("hot.prof"));
}

#[test]
fn line_tables_alone_are_refused_with_the_flag_to_add() {
    let sandbox = record("clang-22 -O2 -gline-tables-only");
    let outcome = sandbox.try_run("llheat samples -o hot.prof");
    outcome.assert_says(1, "made without -fdebug-info-for-profiling");
    assert!(!sandbox.path("hot.prof").exists());
    sandbox.try_run("llheat samples -o perf.data").assert_says(2, "would replace");
}

#[test]
fn programs_are_not_summed() {
    let sandbox = record(&format!("clang-22 {FOR_PROFILES}"));
    sandbox.run(
        "cp hot twin
         perf record -q -o perf.data --no-buildid-cache -e cpu-clock sh -c './hot; ./twin 5000000'",
    );
    let both = sandbox.run("llheat samples -o -");
    both.assert_says(0, "--binary chooses one");
    let scan = |profile: &str| profile.lines().next().unwrap().to_owned();
    let [hot, twin] = ["hot", "twin"]
        .map(|it| scan(&sandbox.run(&format!("llheat samples --binary {it} -o -")).stdout));
    assert!(scan(&both.stdout) == hot && hot != twin, "{hot} {twin}");
    sandbox.try_run("llheat samples --binary third -o -").assert_says(1, "no sample is in third");
}
