//! Profiles that are cut, empty or of different kinds.

use super::{profiled, record};
use crate::sandbox::Sandbox;

#[test]
fn a_cut_file_is_named_with_its_offset_and_spoils_no_output() {
    let sandbox = profiled("clang-22 -fprofile-instr-generate");
    sandbox
        .run("head -c 300 one.profraw > cut.profraw; llheat merge one.profraw -o old; cp old copy");
    let before = sandbox.run("ls -A").stdout;
    let alone = sandbox.try_run("llheat merge cut.profraw -o new");
    alone.assert_says(1, "cut.profraw, byte 160: 5 functions announced, 2 present");
    sandbox
        .try_run("llheat merge two.profraw cut.profraw -o old")
        .assert_says(1, "old is left as it was");
    assert_eq!(sandbox.run("cmp old copy; ls -A").stdout, before);

    sandbox
        .try_run("llheat merge one.profraw cut.profraw -o new")
        .assert_says(1, "cut.profraw, byte");
    sandbox.run("cmp old new");
    let table = sandbox.try_run("llheat functions one.profraw cut.profraw --format json");
    assert_eq!((table.status, table.rows().len()), (1, 5));
    assert!(table.json()["warnings"][0].as_str().unwrap().contains("cut.profraw"));
}

#[test]
fn an_empty_file_is_a_warning_unless_it_is_all() {
    let sandbox = Sandbox::new(&[("runs/killed.profraw", ""), ("runs/a", &record("f", 1, &[4]))]);
    sandbox.run("llheat merge runs -o out").assert_says(0, "runs/killed.profraw is empty");
    sandbox.try_run("llheat functions runs/killed.profraw").assert_says(1, "is empty");
    sandbox.write("runs/killed.profraw", "garbage");
    sandbox
        .try_run("llheat merge runs -o other")
        .assert_says(1, "killed.profraw, byte 0: this is not");
}

#[test]
fn kinds_do_not_mix() {
    let function = record("main", 1, &[4]);
    let sandbox = Sandbox::new(&[
        ("fe", &function),
        ("ir", &format!(":ir\n{}", record("main", 2, &[4]))),
        ("first", &format!(":ir\n:entry_first\n{function}")),
        ("samples", "main:5:1\n 1: 5\n"),
    ]);
    for (inputs, message) in [
        ("fe fe ir", "fe is a front-end profile, but ir is an IR profile"),
        ("samples ir", "samples is a sample profile, but ir is an IR profile"),
        ("ir first", "first is an IR profile with counters at function entries"),
    ] {
        sandbox.try_run(&format!("llheat merge {inputs} -o out")).assert_says(1, message);
        assert!(!sandbox.path("out").exists());
    }
    sandbox
        .try_run("llheat functions fe ir")
        .assert_says(1, "fe is a front-end profile, but ir is");
    sandbox.run("llheat merge fe -o out; (echo :fe; cat fe; echo x) > both");
    sandbox.try_run("llheat functions both").assert_says(1, "both, line 7: the file ends before");
}

#[test]
fn text_is_read_as_people_save_it() {
    let sandbox = Sandbox::new(&[
        ("counts", &format!("\u{feff}:ir\n{}", record("f", 1, &[4])).replace('\n', " \r\n")),
        ("samples", "    # pasted\r\n    f:4:1\r\n    \t1: 4\r\n"),
    ]);
    for file in ["counts", "samples"] {
        let script = format!("iconv -t UTF-16 {file} > wide; llheat functions {file} wide");
        assert_eq!(sandbox.brief(&script, "name max_count"), ["f 8"]);
    }
    sandbox.write("mes données/é à", &format!(":ir\n{}", record("là bas/a b.c;f", 1, &[4])));
    let script = "llheat merge 'mes données' --text -o 'la somme'; llheat functions 'la somme'";
    assert_eq!(sandbox.brief(script, "program name"), ["la somme là bas/a b.c;f"]);
}
