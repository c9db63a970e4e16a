//! IR that is made to be slow, large or deep, under a cap on memory.

use std::fmt::Write;

use crate::sandbox::{Outcome, Sandbox, brief};

fn capped(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.try_run(&format!("ulimit -v 2000000; exec llheat {arguments} --format json"))
}

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Each block goes on to the next, or to any. The weights are random, and so do not add up.
fn tangle(blocks: usize, entry: &str) -> String {
    let mut random = fastrand::Rng::with_seed(0);
    let mut ir = format!("define void @f(i1 %c) {entry} {{\n  br label %b0\n");
    let mut metadata = String::from("!0 = !{!\"function_entry_count\", i64 1000}\n");
    for at in 1..=blocks {
        let (own, any) = (at - 1, random.usize(..blocks));
        let [on, away] = [(); 2].map(|()| random.u32(1..100_000));
        _ = writeln!(ir, "b{own}:\n  br i1 %c, label %b{at}, label %b{any}, !prof !{at}");
        _ = writeln!(metadata, "!{at} = !{{!\"branch_weights\", i32 {on}, i32 {away}}}");
    }
    format!("{ir}b{blocks}:\n  ret void\n}}\n{metadata}")
}

#[test]
fn a_tangle_has_unknown_frequencies_and_its_deepest_loops_have_no_rows() {
    let sandbox = Sandbox::new(&[("f.ll", &tangle(4000, ""))]);
    let outcome = capped(&sandbox, "loops f.ll");
    outcome.assert_says(0, "in f, the control flow is too tangled");
    outcome.assert_says(0, "in f, irreducible loops nest more than 256 deep");
    let mut rows = brief(&outcome.rows(), "mean frequency quality");
    rows.dedup();
    assert_eq!(rows, ["null null estimated"]);
}

#[test]
fn a_repair_that_takes_too_long_leaves_inferred_counts() {
    let sandbox = Sandbox::new(&[("f.ll", &tangle(6000, "!prof !0"))]);
    let outcome = capped(&sandbox, "functions f.ll");
    outcome.assert_says(0, "in f, no counts that add up were found");
    assert_eq!(brief(&outcome.rows(), "entries quality"), ["1000 inferred"]);
}

#[test]
fn a_long_list_or_name_that_is_used_again_and_again_is_refused() {
    let name = "n".repeat(400_000);
    let function = |at| format!("define void @f{at}() !dbg !0 {{\n  ret void\n}}\n");
    let named =
        format!("{}!0 = distinct !DISubprogram(name: \"{name}\")", repeated(6000, function));
    let calls = "  call void @long()\n".repeat(6000);
    let calls = format!("declare void @long()\ndefine void @f() {{\n{calls}  ret void\n}}\n");
    let sandbox = Sandbox::new(&[("named.ll", &named), ("calls.ll", &calls)]);
    sandbox.write("names", &format!("function: {{ source: long, target: {name} }}\n"));
    sandbox.run("opt-22 -passes=rewrite-symbols -rewrite-map-file=names calls.ll -o calls.bc");
    for file in ["named.ll", "calls.bc"] {
        capped(&sandbox, &format!("calls {file}"))
            .assert_says(1, "unfolds to more than 64 times its size");
    }
}

#[test]
fn depth_is_no_limit_to_types_constants_and_metadata() {
    let depth = 100_000;
    let nested = |open: &str, inner, close: &str| open.repeat(depth) + inner + &close.repeat(depth);
    let (kind, tuple) = (nested("[1 x ", "i8", "]"), nested("!{", "", "}"));
    let constant = nested("getelementptr (i8, ptr ", "null", ", i64 1)");
    let in_text = format!(
        "@g = global {kind} zeroinitializer\ndefine void @f({kind} %a) {{\n  \
         call void @f({kind} poison, ptr {constant})\n  ret void, !llvm.loop !0\n}}\n!0 = {tuple}"
    );
    // LLVM's own tools do recurse, so these are chains of definitions and are less deep.
    let depth = 3000;
    let link = |at: usize| {
        let (own, call) = (10 + 2 * at, 11 + 2 * at);
        let (outer, caller) = (own - 2, call - 2);
        format!(
            "%t{own} = type {{ %t{outer} }}\n!{own} = distinct !DILexicalBlock(scope: !{outer}, file: !1)\n\
             !{call} = distinct !DILocation(line: 1, scope: !{own}, inlinedAt: !{caller})\n"
        )
    };
    let (last_type, last_call) = (8 + 2 * depth, 9 + 2 * depth);
    let constant = "getelementptr (i8, ptr ".repeat(500) + "@f" + &", i64 1)".repeat(500);
    let in_chains = format!(
        "%t8 = type {{ i8 }}\n{}define ptr @f(%t{last_type} %a) !dbg !8 {{\n  ret ptr {constant}, !dbg !{last_call}\n}}
!llvm.module.flags = !{{!0}}\n!llvm.dbg.cu = !{{!2}}\n!0 = !{{i32 2, !\"Debug Info Version\", i32 3}}
!1 = !DIFile(filename: \"a.c\", directory: \"/\")\n!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!8 = distinct !DISubprogram(name: \"f\", file: !1, line: 1, unit: !2, spFlags: DISPFlagDefinition)
!9 = !DILocation(line: 1, scope: !8)\n",
        repeated(depth, link)
    );
    let sandbox = Sandbox::new(&[("text.ll", &in_text), ("chains.ll", &in_chains)]);
    sandbox.run("llvm-as-22 -disable-verify chains.ll");
    for (file, line) in [("text.ll", "null"), ("chains.ll", "1"), ("chains.bc", "1")] {
        // Rayon's threads do the reading, and this is a sixteenth of their usual stack.
        let script = format!("ulimit -v 2000000; RUST_MIN_STACK=131072 llheat blocks {file}");
        assert_eq!(sandbox.brief(&script, "function line"), [format!("f {line}")]);
    }
}

#[test]
fn a_source_file_must_be_a_plain_file() {
    let ir = "define void @f() {\n  ret void, !dbg !0\n}\n!0 = !DILocation(line: 1, scope: !1)
!1 = distinct !DISubprogram(file: !2)\n!2 = !DIFile(filename: \"pipe.c\", directory: \"\")";
    let outcome =
        Sandbox::new(&[("f.ll", ir)]).try_run("mkfifo pipe.c; llheat blocks --source f.ll");
    outcome.assert_says(1, "pipe.c: it cannot be read (not a plain file");
}
