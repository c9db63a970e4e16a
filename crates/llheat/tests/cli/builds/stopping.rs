//! Ctrl-C, `kill` and a disk without room leave nothing behind.

use crate::sandbox::{REPEAT, Sandbox, check_all};

/// A compiler waits here for as long as the pipe is held open.
const WAITS: &str = "#include \"pipe\"\nint main(void) {}";
/// As a terminal sends it: to the whole group.
const CTRL_C: (&str, i32) = ("kill -INT 0", 130);
/// To llheat alone, which has to pass it on. The pipe stays open until llheat has gone.
const KILL: (&str, i32) = (
    "kill -TERM $$; for _ in $(seq 400); do kill -0 $$ 2>&- || exit; sleep 0.05; done; touch stuck",
    143,
);

/// Sends the signal once a compiler has opened `pipe`. Returns the paths that are new afterwards,
/// when every process that has our output has ended.
fn left_by(sandbox: &Sandbox, command: &str, (signal, status): (&str, i32)) -> Vec<String> {
    // Cargo gives its compilers pipes of its own, and does not wait for them after a signal.
    sandbox.write("script", &format!("(exec 3> pipe; {signal}) &\nexec {command} 9>&1"));
    let paths = || sandbox.run("find . -name target -prune -o -print").stdout;
    sandbox.run("mkfifo pipe; mkdir scratch");
    let before = paths();
    let outcome = sandbox.try_run("TMPDIR=$PWD/scratch setsid -w sh script || exit $?");
    assert_eq!(outcome.status, status, "{command}: {outcome:#?}");
    assert!(!outcome.stderr.contains("error"), "{command}: {outcome:#?}");
    paths().lines().filter(|&path| !before.lines().any(|old| old == path)).map(Into::into).collect()
}

#[test]
fn a_signal_during_a_compilation() {
    let commands = [
        "llheat cc -c waits.c",
        "llheat cc repeat.c waits.c",
        "llheat run --remarks waits.c repeat.c",
        "llheat run --remarks --build 'cc -c waits.c; true' -- true",
        "llheat import . --profile samples",
    ];
    let cases = commands.into_iter().flat_map(|command| [(command, CTRL_C), (command, KILL)]);
    check_all(cases.collect(), |(command, signal)| {
        let sandbox = Sandbox::new(&[
            ("waits.c", WAITS),
            ("repeat.c", REPEAT),
            ("samples", "main:9:1\n 1: 9\n"),
            (
                "compile_commands.json",
                r#"[{"directory": ".", "file": "waits.c", "command": "cc -c waits.c"}]"#,
            ),
        ]);
        match left_by(&sandbox, command, signal) {
            left if left.is_empty() => Ok(()),
            left => Err(format!("{command}, {signal:?}: {left:?}")),
        }
    });
}

#[test]
fn a_signal_while_a_pipe_is_copied_or_a_build_is_timed() {
    let sandbox = || Sandbox::new(&[("waits.c", WAITS)]);
    for command in ["llheat passes pipe", "llheat diff pipe waits.c", "llheat tree pipe"] {
        let held_open = ("kill -INT $$; sleep 1", CTRL_C.1);
        assert_eq!(left_by(&sandbox(), command, held_open), [""; 0], "{command}");
    }
    assert_eq!(left_by(&sandbox(), "llheat passes --build 'cc -c waits.c'", KILL), [""; 0]);
}

#[test]
fn a_second_kill_ends_a_deaf_build_but_no_job_of_the_script() {
    let script = "(exec 3> pipe; while kill -TERM $$ 2>&-; do sleep 0.3; done; touch job-lived) &
        exec llheat run --build \"trap '' TERM; exec 3< pipe; sleep 30; touch build-lived\" -- true";
    let sandbox = Sandbox::new(&[("script", script)]);
    assert_eq!(sandbox.try_run("mkfifo pipe; sh script || exit $?").status, 143);
    assert!(sandbox.path("job-lived").exists() && !sandbox.path("build-lived").exists());
}

#[test]
fn record_starts_nothing_after_a_signal() {
    let sandbox = Sandbox::new(&[("slow-perf", "#!/bin/sh\nkill -INT $PPID; exec perf \"$@\"")]);
    let script = "chmod +x slow-perf; llheat record --perf ./slow-perf -- touch ran || exit $?";
    assert_eq!(sandbox.try_run(script).status, 130);
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn ctrl_c_while_cargo_compiles() {
    let sandbox = Sandbox::new(&[
        ("Cargo.toml", "[workspace]\n[package]\nname = 'app'\nedition = '2021'"),
        ("src/main.rs", "fn main() { include!(\"../pipe\") }"),
    ]);
    let command = "llheat cargo run -q --target-dir target";
    assert_eq!(left_by(&sandbox, command, CTRL_C), ["./Cargo.lock"]);
}

#[test]
fn counts_that_find_no_room_are_missed() {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    let without_room = "(ulimit -f 0; ./b.out 2> /dev/null)";
    let run = |build: &str, script: &str| {
        sandbox.try_run(&format!("llheat run --build '{build}' -- sh -c '{script}'"))
    };
    let lost = "could not write its counts in llheat-out";
    let all_lost = run("cc repeat.c; cp a.out b.out", without_room);
    all_lost.assert_says(1, lost);
    all_lost.assert_says(1, "space on the disk");
    run("true", &format!("./a.out; {without_room}")).assert_says(0, lost);
}

#[test]
fn a_failed_compilation_leaves_no_draft() {
    let files = [("wrong.c", "?"), ("wrong-0123abcd.o.tmp", ""), ("wrong-mine.o.tmp", "")];
    let left = Sandbox::new(&files).run("llheat cc -c wrong.c || ls").stdout;
    assert_eq!(Vec::from_iter(left.lines().filter(|it| *it != "wrong.c")), ["wrong-mine.o.tmp"]);
}
