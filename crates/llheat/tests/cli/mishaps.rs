//! A full disk, a closed pipe, Ctrl-C, and inputs without end.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::released::RELEASED;
use crate::sandbox::{LLHEAT, Sandbox, check_all};

/// Each prints to stdout, when it is run among the released files.
const PRINTING: &[&str] = &[
    "loops counted",
    "loops counted --format json",
    "functions app.proftext --format csv",
    "blocks counted --format svg",
    "calls counted",
    "calls rust --emit-replay -",
    "check damaged.ll",
    "merge app.proftext --text -o -",
    "passes trace.json --by all",
    "tree new.folded",
    "tree new.folded --format svg",
    "diff old.folded new.folded --format markdown",
    "report counted -o -",
    "completions fish",
    "man",
];

#[test]
fn a_closed_pipe_is_no_error() {
    check_all([PRINTING, &["--help"]].concat(), |words| {
        let run = |is_closed: bool| {
            let pipe = || if is_closed { std::io::pipe().unwrap().1.into() } else { Stdio::null() };
            let mut command = Command::new(LLHEAT);
            command.args(words.split(' ')).current_dir(RELEASED);
            command.stdout(pipe()).stderr(pipe()).status().unwrap()
        };
        // `check` is given a damaged file.
        let expected = Some(if words.starts_with("check") { 3 } else { 0 });
        (run(true).code() == expected && run(false).code() == expected)
            .then_some(())
            .ok_or(format!("{words}: {}", run(true)))
    });
}

#[test]
fn a_full_stdout_is_an_error() {
    let sandbox = Sandbox::new(&[]);
    for words in PRINTING {
        let outcome = sandbox.try_run(&format!("cd '{RELEASED}'; llheat {words} > /dev/full"));
        outcome.assert_says(1, "cannot write to standard output: No space left");
    }
}

fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_file_that_does_not_fit_leaves_the_old_one() {
    let writing = [
        ("report counted -o", "file.html"),
        ("merge app.proftext -o", "file.prof"),
        ("tree new.folded --format svg -o", "file.svg"),
        ("calls rust --emit-replay", "file"),
    ];
    for (words, file) in writing {
        let path = format!("out/{file}");
        let sandbox = Sandbox::new(&[(&path, "old")]);
        let script = format!(
            "here=$PWD; cd '{RELEASED}'; trap '' XFSZ; ulimit -f 0; llheat {words} \"$here/{path}\""
        );
        sandbox.try_run(&script).assert_says(1, "cannot write");
        assert_eq!(
            (sandbox.read(&path), names_in(&sandbox, "out")),
            ("old".into(), vec![file.into()])
        );
    }
}

#[test]
fn a_recording_that_does_not_fit_leaves_the_old_one() {
    let sandbox = Sandbox::new(&[]);
    let before = sandbox.rows(&format!("cp -r '{RELEASED}/counted' sum; llheat loops sum"));
    let script = format!("trap '' XFSZ; ulimit -f 2; llheat merge sum '{RELEASED}/rust' -o sum");
    sandbox.try_run(&script).assert_says(1, "space on the disk");
    assert_eq!(sandbox.rows("llheat loops sum"), before);
}

/// The signal comes from a library that stands in for `write`, so it comes at the worst moment.
#[test]
fn a_signal_while_writing_leaves_the_old_file() {
    let source = "#include <signal.h>\n#include <sys/syscall.h>\n#include <unistd.h>
        ssize_t write(int to, const void *bytes, size_t size) {
          if (to > 2) raise(SIGNAL);
          return syscall(SYS_write, to, bytes, size);
        }";
    for signal in [2, 15] {
        let sandbox = Sandbox::new(&[("out/page.html", "old"), ("raise.c", source)]);
        sandbox.run(&format!("clang-22 -shared -fPIC -DSIGNAL={signal} raise.c -o raise.so"));
        let mut command = Command::new("env");
        command
            .args(["--default-signal=INT", LLHEAT, "report", "imported", "-o"])
            .arg(sandbox.path("out/page.html"));
        let ended =
            command.env("LD_PRELOAD", sandbox.path("raise.so")).current_dir(RELEASED).output();
        assert_eq!(ended.unwrap().status.signal(), Some(signal));
        assert_eq!(sandbox.read("out/page.html"), "old");
        assert_eq!(names_in(&sandbox, "out"), ["page.html"]);
    }
}

#[test]
fn a_background_job_stays_deaf_to_ctrl_c() {
    let source =
        "#include <signal.h>\nint main(void) { for (int i = 0; i < 3; i++) raise(SIGINT); }";
    let sandbox = Sandbox::new(&[("main.c", source)]);
    assert_eq!(sandbox.brief("trap '' INT; llheat run main.c", "iterations quality"), ["3 exact"]);
}

#[test]
fn endless_and_huge_inputs_are_refused_under_a_memory_cap() {
    let sandbox = Sandbox::new(&[("huge.ll", "define void @f() {\n")]);
    fs::File::options()
        .append(true)
        .open(sandbox.path("huge.ll"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    let capped =
        |words| sandbox.try_run(&format!("ulimit -v 1000000; RAYON_NUM_THREADS=2 llheat {words}"));
    capped("loops huge.ll").assert_says(1, "huge.ll: it is larger than");
    capped("loops .").assert_says(1, "huge.ll: it is larger than");
    capped("loops /dev/zero").assert_says(1, "/dev/zero is of no binary format");
}

#[test]
fn an_input_for_another_command_names_that_command() {
    let sandbox = Sandbox::new(&[]);
    for (file, command) in
        [("new.folded", "tree"), ("trace.json", "passes"), ("app.proftext", "import")]
    {
        let outcome = sandbox.try_run(&format!("llheat loops '{RELEASED}/{file}'"));
        outcome.assert_says(1, &format!("`llheat {command}`"));
    }
}
