//! Remarks as editors leave them, and inputs that are made to be slow or large.

use std::fs;

use crate::sandbox::{Outcome, Sandbox, brief};

const REMARK: &str = "--- !Missed
Pass:            inline
Name:            NeverInline
DebugLoc:        { File: 'my café.c', Line: 1, Column: 0 }
Function:        main
Args:
  - Callee:          f0
  - Reason:          it is too big
...
";

/// IR in which `main` calls each of `callees` on line 1.
fn calling(callees: impl Iterator<Item = String>) -> String {
    let call = |name: String| {
        (format!("  call void @{name}(), !dbg !3\n"), format!("declare void @{name}()\n"))
    };
    let (calls, declarations): (String, std::collections::BTreeSet<_>) = callees.map(call).unzip();
    format!(
        "define void @main() !dbg !2 {{\n{calls}  ret void\n}}\n{}
!1 = !DIFile(filename: \"my café.c\", directory: \"/p\")
!2 = distinct !DISubprogram(name: \"main\", file: !1, line: 1)
!3 = !DILocation(line: 1, column: 5, scope: !2)
",
        String::from_iter(declarations)
    )
}

fn numbered(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|at| format!("f{at}"))
}

/// With 2 GB of memory, and CPU time that only a hang would use up.
fn capped(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.try_run(&format!("ulimit -v 2000000; ulimit -t 30; exec llheat {arguments}"))
}

#[test]
fn remarks_read_alike_however_they_were_saved() {
    let sandbox = Sandbox::new(&[("p.ll", &calling(numbered(1)))]);
    let windows = format!("\u{feff}{REMARK}").replace('\n', "\r\n");
    let forms: [Vec<u8>; 6] = [
        REMARK.into(),
        REMARK.replace('\n', "\r").into(),
        REMARK.replace('\n', " \t\n").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ];
    for bytes in forms {
        fs::write(sandbox.path("süß remarks"), bytes).unwrap();
        let rows = sandbox.brief("llheat calls p.ll --remarks 'süß remarks'", "inlined remark");
        assert_eq!(rows, ["no it is too big"]);
    }
}

#[test]
fn an_endless_remark_is_refused_and_a_long_reason_is_cut() {
    let sandbox = Sandbox::new(&[("p.ll", &calling(std::iter::repeat_n("f0".into(), 1000)))]);
    sandbox.write("long", &REMARK.replace("big", &"g".repeat(8 << 20)));
    let rows = capped(&sandbox, "calls p.ll --remarks long --format json --top 1").rows();
    assert_eq!(rows[0]["remark"].as_str().unwrap().len(), 1000);

    sandbox
        .try_run("ulimit -v 2000000; (echo '--- !Missed'; yes) | llheat calls p.ll --remarks -")
        .assert_says(1, "line 1: this remark is longer than 16 MB");
}

#[test]
fn each_call_of_a_huge_macro_finds_its_remark() {
    let count = 50_000;
    let remarks: String = numbered(count).map(|callee| REMARK.replace("f0", &callee)).collect();
    let sandbox = Sandbox::new(&[("p.ll", &calling(numbered(count))), ("r", &remarks)]);
    let found = capped(&sandbox, "calls p.ll --remarks r --format json --top 1").json();
    assert_eq!(found["remarks"]["matched"], count);
}

#[test]
fn names_that_would_stall_the_demangler_stay_mangled() {
    let stalling = (20..30).map(|depth| format!("_Z1fIX{}i", "nwnw1a".repeat(depth)));
    let sandbox = Sandbox::new(&[("p.ll", &calling(stalling.chain(["_Z1gi".into()])))]);
    let rows = capped(&sandbox, "calls p.ll --format json").rows();
    let (mangled, others): (Vec<_>, _) =
        rows.into_iter().partition(|row| row["callee"] == row["callee_symbol"]);
    assert_eq!((mangled.len(), brief(&others, "callee")), (10, vec!["g(int)".into()]));
}
