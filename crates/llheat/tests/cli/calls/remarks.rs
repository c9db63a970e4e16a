//! Joining LLVM's remarks to calls and loops.

use super::{on_line, recorded};
use crate::sandbox::{Sandbox, brief, field};

#[test]
fn remarks_say_why_hot_calls_were_not_inlined() {
    let sandbox = recorded();
    for version in [13, 22] {
        sandbox.run(&format!("mkdir -p build; cd build; clang-{version} -O2 -c -fsave-optimization-record ../p.c ../other.c"));
        let found = sandbox.run("llheat calls --remarks build --missed --format json");
        let rows = found.rows();
        assert_eq!(
            brief(&rows, "callee inlined"),
            ["elsewhere no", "first no", "large no", "never no"]
        );
        assert!(field(on_line(&rows, 24), "remark").starts_with("too costly (cost="));
        assert_eq!(on_line(&rows, 25)["remark"], "noinline function attribute");
        assert_eq!(found.json()["remarks"]["unmatched"], 0, "{found:?}");
    }
    assert_eq!(
        sandbox.brief("llheat calls --remarks - --callee rarely < build/p.opt.yaml", "inlined"),
        ["yes"]
    );
    let table = sandbox.run("llheat calls --remarks build").stdout;
    assert!(table.contains("4 hot calls not inlined"), "{table}");

    sandbox.run("mkdir old; cd old; (yes '' | head -50; cat ../p.c) > p.c; clang-22 -O2 -c -fsave-optimization-record p.c");
    let remarks = sandbox.read("old/p.opt.yaml").matches("Pass:            inline\n").count();
    let stale = sandbox.run("llheat calls --remarks old --format json");
    stale.assert_says(0, &format!("{remarks} of {remarks} remarks on calls are unmatched"));
    assert!(stale.rows().iter().all(|row| row["inlined"].is_null()));

    sandbox
        .try_run("llheat calls --remarks p.c")
        .assert_says(1, "p.c: this is not a file of remarks");
    sandbox.try_run("llheat calls --remarks llheat-out").assert_says(1, "holds no remarks");
    let cut = sandbox.try_run("head -n -2 build/p.opt.yaml > cut; llheat calls --remarks cut");
    cut.assert_says(1, "is cut short");
    assert!(cut.stdout.contains("hot calls not inlined"));
    sandbox.run("clang-22 -O2 -c -fsave-optimization-record=bitstream p.c");
    assert!(
        sandbox
            .rows("llheat calls --remarks p.opt.bitstream")
            .iter()
            .any(|row| row["inlined"] == "no")
    );
    sandbox
        .try_run("head -c -40 p.opt.bitstream > cut; llheat calls --remarks cut")
        .assert_says(1, "cut short");
}

const LOOPS: &str = "int a[1000];
__attribute__((noinline)) void chain(int n) {
  for (int i = 1; i < n; i++) a[i] = a[a[i - 1] & 7] + 1;
}
__attribute__((noinline)) void clear(int n) {
  for (int i = 0; i < n; i++) a[i] ^= n;
}
int main(void) {
  for (int n = 501; n <= 1000; n++) chain(n), clear(n);
}
";

#[test]
fn run_collects_remarks_and_lists_the_loops_that_were_not_vectorised() {
    let sandbox = Sandbox::new(&[("p.c", LOOPS)]);
    let rows = sandbox.rows("llheat run --remarks p.c");
    let inner = [3, 6].map(|line| on_line(&rows, line).clone());
    assert_eq!(
        brief(&inner, "line hotness vectorized min max"),
        ["3 hot no 500 999", "6 hot yes 501 1000"]
    );
    assert!(field(&inner[0], "remark").len() > "loop not vectorized".len(), "{}", inner[0]);
    assert_eq!(sandbox.rows("llheat loops --remarks llheat-out"), rows);

    let table =
        sandbox.run("llheat run --remarks --html p.html --build 'cc -O2 p.c' -- ./a.out").stdout;
    assert!(
        table.contains("1 hot loop not vectorised") && table.contains("hot calls not inlined"),
        "{table}"
    );
    assert!(sandbox.read("p.html").contains("<html"));
    assert_eq!(sandbox.brief("llheat calls --remarks llheat-out", "inlined"), ["no"; 2]);

    sandbox
        .run("llheat run --remarks --build true -- ./a.out")
        .assert_says(0, "there are no remarks");
    sandbox.run("llheat run p.c");
    sandbox.try_run("llheat loops --remarks llheat-out").assert_says(1, "holds no remarks");
}

#[test]
fn a_loop_whose_body_never_ran_is_not_listed_as_missed() {
    let sandbox = Sandbox::new(&[("p.c", &LOOPS.replace("chain(n), clear(n)", "chain(a[n - 1])"))]);
    let table = sandbox.run("llheat run --remarks --function chain p.c").stdout;
    assert!(table.contains("0 hot loops not vectorised"), "{table}");
    let facts = "hotness vectorized iterations";
    assert_eq!(
        sandbox.brief("llheat loops --remarks llheat-out --function chain", facts),
        ["hot no 0"]
    );
}
