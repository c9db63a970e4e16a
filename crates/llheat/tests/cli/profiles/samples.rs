//! Sample profiles in each form.

use super::{VERSIONS, assert_same_summary};
use crate::sandbox::{Sandbox, check_all};

const SOURCE: &str = "volatile int sink;
static void step(int i) {
  if (i % 3)
    sink++;
}
void (*volatile hook)(void);
int main(int argc, char **argv) {
  for (int i = 0; i < argc; i++) {
    step(i);
    hook();
  }
}
void other(void) { sink--; }
";

const FIRST: &str = "main:9410:1
 1: 1
 1.2: 3000
 3: 2900 other:2000 another:900
 2: step:3509
  1: 2500
  2: 1009
other:2000:2000
 0: 2000
";

const SECOND: &str = "main:70:0\n 1.2: 40\n 2: step:30\n  2: 30\nanother:12:0\n 1: 12\n";

const WITH_PROBES: &str = "main:130:1
 1: 100
 2: step:30
  1: 30
  !CFGChecksum: 77
  !Attributes: 2
 !CFGChecksum: 99
";

const WITH_CONTEXTS: &str = "[main:2.1 @ step]:60:6
 1: 60
 !Attributes: 2
[main]:20:1
 2.1: 20 step:6
[other:1 @ step]:7:3
 1: 7
";

fn sandbox() -> Sandbox {
    Sandbox::new(&[("s.c", SOURCE), ("a", FIRST), ("b", SECOND), ("symbols", "main\nunsampled\n")])
}

#[test]
fn each_llvm_reads_and_merges_as_with_its_own_tool() {
    check_all(VERSIONS.into(), |version| {
        let (sandbox, tool) = (sandbox(), format!("llvm-profdata-{version}"));
        for form in [
            "--text",
            "--binary",
            "--extbinary --prof-sym-list=symbols",
            "--extbinary --compress-all-sections --use-md5",
        ] {
            sandbox.run(&format!(
                "{tool} merge --sample {form} a -o first
                 {tool} merge --sample {form} a --weighted-input=3,b -o theirs
                 llheat merge first --weighted-input=3,b --for-llvm {version} -o ours"
            ));
            let summary = sandbox.run(&format!("{tool} show --sample --detailed-summary theirs"));
            assert_same_summary(&sandbox.functions("theirs"), 0, &summary.stdout);
            let list = if form.contains("symbols") { "--show-prof-sym-list" } else { "" };
            sandbox.assert_same_with_both(&format!(
                "{tool} show --sample --detailed-summary {list} $P | sort"
            ));
            let ir = sandbox.assert_same_with_both(&format!(
                "clang-{version} -O2 -gline-tables-only -fprofile-sample-use=$P -S -emit-llvm s.c -o -"
            ));
            assert!(ir.contains("branch_weights"), "{ir}");
        }
        Ok(())
    });
}

#[test]
fn probes_contexts_and_virtual_tables_pass_through() {
    let with_tables = "main:9:1\n 1: 9 f:9\n 1: vtables _ZTV1A:6 _ZTV1B:3\n";
    for (text, version, flag) in [
        (WITH_PROBES, 14, ""),
        (WITH_PROBES, 22, ""),
        (WITH_CONTEXTS, 14, ""),
        (WITH_CONTEXTS, 22, ""),
        (with_tables, 22, "--extbinary-write-vtable-type-prof"),
    ] {
        let (sandbox, tool) = (Sandbox::new(&[("a", text)]), format!("llvm-profdata-{version}"));
        sandbox.run(&format!(
            "{tool} merge --sample --extbinary {flag} a -o binary
             {tool} merge --sample --extbinary {flag} a a -o theirs
             llheat merge a binary --for-llvm {version} -o ours; llheat merge ours --text -o text"
        ));
        let as_text = |file| format!("{tool} merge --sample --text {file} -o -");
        sandbox.assert_same_output(&as_text("ours"), &as_text("theirs"));
        sandbox.assert_same_output(&as_text("text"), &as_text("theirs"));
        let summary = sandbox.run(&format!("{tool} show --sample --detailed-summary theirs"));
        assert_same_summary(&sandbox.functions("theirs"), 0, &summary.stdout);
    }
}

#[test]
fn llvm_13_has_its_own_layout_of_metadata() {
    let sandbox =
        Sandbox::new(&[("a", "f:9:1\n 1: 9\n !CFGChecksum: 5\ng:3:1\n 1: 3\n !CFGChecksum: 6\n")]);
    sandbox.run("llvm-profdata-13 merge --sample --extbinary a -o theirs; llheat merge theirs --for-llvm 13 -o ours");
    sandbox.assert_same_output("llvm-profdata-13 merge --sample --text ours -o -", "cat a");
}

#[test]
fn a_changed_function_is_not_summed() {
    let sandbox = Sandbox::new(&[("a", WITH_PROBES), ("b", &WITH_PROBES.replace("99", "98"))]);
    sandbox.run("llheat merge a b a -o sum").assert_says(0, "main changed between the inputs");
    assert_eq!(sandbox.brief("llheat functions sum", "hash total"), ["0x0000000000000063 260"]);
}

#[test]
fn rows_are_inferred_and_ranked_by_total() {
    let rows = sandbox().rows("llheat functions a b");
    let fields = |row| {
        crate::sandbox::brief(std::slice::from_ref(row), "symbol entries max_count total quality")
    };
    assert_eq!(
        rows.iter().flat_map(fields).collect::<Vec<_>>(),
        [
            "main 1 3040 9480 inferred",
            "other 2000 2000 2000 inferred",
            "another null 12 12 inferred"
        ]
    );
}

#[test]
fn the_compact_form_is_refused_by_name() {
    let script =
        "llvm-profdata-14 merge --sample --compbinary a -o compact; llheat functions compact";
    sandbox().try_run(script).assert_says(1, "compact binary form");
}
