//! Flags that stand elsewhere than on the command line.

use crate::sandbox::{REPEAT, Sandbox};

#[test]
fn import_finds_flags_in_any_file_and_the_source_in_its_entry() {
    let sandbox = Sandbox::new(&[
        ("s.c", REPEAT),
        ("x.cfg", "-fprofile-instr-generate\n"),
        ("inner.rsp", "-fprofile-instr-generate\n"),
        ("outer.rsp", "@inner.rsp\n"),
    ]);
    sandbox.run("clang-22 --config=./x.cfg s.c; ./a.out");
    for flags in ["--config=./x.cfg -c s.c", "@outer.rsp -c s.c", "-c"] {
        sandbox.write(
            "all.json",
            &format!(
                r#"[{{"directory": ".", "file": "s.c", "command": "clang-22 {flags} -o s.o"}}]"#
            ),
        );
        let rows = sandbox.brief(
            "llheat import all.json --profile default.profraw >&2; llheat loops",
            "entries iterations",
        );
        assert_eq!(rows, ["1 10"], "{flags}");
    }
}

#[test]
fn the_drivers_own_files_are_written() {
    let sandbox = Sandbox::new(&[("s.c", REPEAT), ("flags", "@more"), ("more", "-MJ entry.json")]);
    let said = sandbox.run(
        "llheat cc @flags -c s.c; llheat cc -fproc-stat-report=usage.csv -c s.c; llheat cc -gen-cdb-fragment-path parts -c s.c
         llheat cc -fproc-stat-report -c s.c; cat entry.json parts/* usage.csv; llheat cc s.o; ./a.out",
    );
    assert_eq!(said.stdout.matches("\"file\": \"s.c\"").count(), 2, "{said:#?}");
    assert!(said.stdout.contains("output=s.o") && sandbox.read("usage.csv").contains("\"s.o\""));
    assert_eq!(sandbox.brief("llheat loops", "iterations"), ["10"]);
}
