use super::COUNTS;
use crate::sandbox::{REPEAT, Sandbox};

const AWAIT: &str = "await() { until [ -e $1 ]; do sleep 0.02; done; }";

#[test]
fn a_run_that_records_nothing_leaves_the_last_recording() {
    let sandbox =
        Sandbox::new(&[("a.c", REPEAT), ("llheat-out/llheat-remarks/mine/notes.txt", "x")]);
    sandbox.run("llheat run a.c; clang-22 a.c -o plain");
    for flags in ["--build '$CC a.c -o app' -- ./ap", "--build false", "--build true -- ./plain"] {
        assert_eq!(sandbox.try_run(&format!("llheat run {flags}")).status, 1);
        assert_eq!(sandbox.brief("llheat loops", COUNTS), ["1 10 exact"], "{flags}");
    }
    sandbox.run("llheat run --remarks a.c; echo y > llheat-out/counts/mine; llheat run a.c");
    let left =
        sandbox.run("cd llheat-out; find . -type f ! -name '*.counts' ! -name '*.map' | sort");
    assert_eq!(left.stdout, "./counts/mine\n./llheat-remarks/mine/notes.txt\n");
}

#[test]
fn two_runs_at_once_stay_apart() {
    let sandbox = Sandbox::new(&[("a.c", REPEAT)]);
    sandbox.run(&format!(
        "{AWAIT}; llheat run --build '$CC a.c -o app' --format json \
           -- sh -c './app 100; touch started; until [ -e over ]; do sleep 0.02; done; env -i ./app 100' > first &
         await started; llheat run --build true --format json -- env -i ./app 7777 > second; touch over; wait $!"
    ));
    let rows = |file| crate::sandbox::brief(&sandbox.run(&format!("cat {file}")).rows(), COUNTS);
    assert_eq!([rows("first"), rows("second")], [["2 200 exact"], ["1 7777 exact"]]);
}

#[test]
fn a_run_records_its_orphans_and_no_program_that_was_started_by_hand() {
    let sandbox = Sandbox::new(&[("a.c", REPEAT), ("elsewhere/keep", ""), ("later/keep", "")]);
    sandbox.write(
        "orphan.sh",
        "until [ -e over ]; do sleep 0.02; done; cd later; env -i ../app 5; touch ../done",
    );
    sandbox.write(
        "test.sh",
        &format!("{AWAIT}; ./app 100; (setsid sh orphan.sh &); touch started; await done"),
    );
    let by_hand = "await started; (cd elsewhere; ../app 7777)";
    let run = format!("{AWAIT}; llheat run --build '$CC a.c -o app' -- sh test.sh & {by_hand}");
    sandbox.run(&format!("{run}; touch over; wait $!"));
    assert_eq!(sandbox.brief("llheat loops", COUNTS), ["2 105 exact"]);

    sandbox.run(&format!(
        "rm started over done; {run}; kill -9 $!; touch over; await done; cd elsewhere; ../app 1"
    ));
    assert_eq!(sandbox.brief("llheat loops", COUNTS), ["2 105 exact"]);
    assert_eq!(sandbox.brief("llheat loops elsewhere", COUNTS), ["3 15555 exact"]);
    assert_eq!(sandbox.run("llheat run a.c >&2; ls -A llheat-out").stdout, "counts\nmaps\n");
}

#[test]
fn a_build_folder_compiles_plain_outside_a_run() {
    let project =
        "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(app a.c b.c)\n";
    let sandbox =
        Sandbox::new(&[("a.c", REPEAT), ("b.c", "int b;\n"), ("CMakeLists.txt", project)]);
    sandbox.run("llheat run --build 'cmake -B build -G Ninja && ninja -C build' -- build/app");
    let stale = sandbox.run("rm build/CMakeFiles/app.dir/b.c.o; ninja -C build");
    assert!(stale.stdout.contains("a.c.o has counters from `llheat run`"), "{stale:?}");
    let clean =
        sandbox.run("ninja -C build clean; ninja -C build; ! readelf -S build/app | grep llheat_");
    assert!(!clean.stdout.contains("warning"), "{clean:?}");
}

/// Each state is one that a kill between two steps of a replacement leaves.
#[test]
fn a_replacement_that_was_killed_leaves_the_old_files_or_the_new() {
    let sandbox = Sandbox::new(&[("a.c", REPEAT)]);
    sandbox.run("llheat run a.c --out old -- 1; llheat run a.c --out new -- 2");
    for (state, iterations) in [
        ("cp -r new m/.llheat-draft-x", 1),
        ("cp -r new m/.llheat-new", 2),
        ("cp -r new m/.llheat-new; rm -r m/counts", 2),
        ("cp -r new m/.llheat-new; rm -r m/counts m/maps; cp -r new/counts m", 2),
    ] {
        sandbox.run(&format!("rm -rf m; cp -r old m; {state}"));
        assert_eq!(sandbox.brief("llheat loops m", COUNTS), [format!("1 {iterations} exact")]);
        sandbox.run("llheat run a.c --out m --add -- 10");
        assert_eq!(sandbox.brief("llheat loops m", COUNTS), [format!("2 1{iterations} exact")]);
        assert_eq!(sandbox.run("ls -A m").stdout, "counts\nmaps\n");
    }
}
