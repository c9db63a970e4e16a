//! How runs add up in a recording, and what happens when one cannot be written or read.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::sandbox::{REPEAT, Sandbox};

const FIELDS: &str = "program entries iterations min max quality";

fn built() -> Sandbox {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    sandbox.run("llheat cc -O2 repeat.c -o repeat");
    sandbox
}

#[test]
fn a_thousand_runs_add_up_in_the_space_of_a_few() {
    let sandbox = built();
    sandbox.run("seq 1000 | xargs -P 4 -n 1 ./repeat");
    assert_eq!(sandbox.brief("llheat loops", FIELDS), ["repeat 1000 500500 1 1000 exact"]);
    assert!(fs::read_dir(sandbox.path("llheat-out/counts")).unwrap().count() <= 8);
}

#[test]
fn run_starts_afresh_unless_asked_to_add_and_spares_other_files() {
    let others =
        ["llheat-out/notes.txt", "llheat-out/counts/mine.counts", "llheat-out/maps/city.map"];
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    others.iter().for_each(|name| sandbox.write(name, "mine"));
    sandbox.run(
        "llheat run repeat.c -- 5; llheat run repeat.c -- 20; llheat run --add repeat.c -- 30",
    );
    assert_eq!(sandbox.brief("llheat loops", FIELDS), ["repeat 2 50 20 30 exact"]);
    assert_eq!(others.map(|name| sandbox.read(name)), ["mine"; 3]);
}

#[test]
fn a_rebuilt_program_is_not_mixed_with_its_older_counts() {
    let sandbox = built();
    sandbox.run(
        "./repeat; sed -i 's/: 10/: 11/' repeat.c; llheat cc -O2 repeat.c -o repeat; ./repeat",
    );
    sandbox.try_run("llheat loops").assert_says(0, "repeat was rebuilt between runs");
    assert_eq!(sandbox.brief("llheat loops", FIELDS), ["repeat 1 11 11 11 exact"]);
    let all = sandbox.brief("llheat loops --all-builds", "program iterations");
    assert_eq!(all, ["repeat (older build 1) 10", "repeat 11"]);
}

#[test]
fn programs_of_one_name_are_kept_apart() {
    let sandbox = Sandbox::new(&[("a/repeat.c", REPEAT), ("b/repeat.c", REPEAT)]);
    sandbox.run("for it in a b; do llheat cc $it/repeat.c -o $it/test; done; a/test 1; b/test 2");
    let rows = sandbox.rows("llheat loops --sort source");
    for (row, (folder, iterations)) in rows.iter().zip([("a", 1), ("b", 2)]) {
        assert_eq!(
            (&row["program"], &row["iterations"]),
            (&format!("{folder}/test").into(), &iterations.into())
        );
        assert!(row["file"].as_str().unwrap().ends_with(&format!("/{folder}/repeat.c")));
    }
    assert_eq!(rows.len(), 2);
}

#[test]
fn merge_sums_recordings_from_other_folders_and_stands_alone() {
    let sandbox = Sandbox::new(&[("one/repeat.c", REPEAT), ("two/repeat.c", REPEAT)]);
    sandbox.run(
        "(cd one; llheat cc repeat.c -o repeat; ./repeat 40; ./repeat 3)
         (cd two; llheat cc repeat.c -o repeat; ./repeat 100; LLHEAT_OUT=../more ./repeat 100)
         llheat merge one two/llheat-out one/llheat-out -o sum; rm -r one two",
    );
    assert_eq!(sandbox.brief("llheat loops sum", FIELDS), ["repeat 3 143 3 100 exact"]);
    sandbox.run("llheat merge sum more -o sum");
    assert_eq!(sandbox.brief("llheat loops sum", FIELDS), ["repeat 4 243 3 100 exact"]);
    sandbox.try_run("llheat merge more absent -o sum").assert_says(1, "sum is left as it was");
    assert_eq!(sandbox.brief("llheat loops sum", "entries"), ["4"]);
}

#[test]
fn a_kill_is_remembered_through_later_runs_and_merges() {
    let source = "#include <signal.h>\nint main(int argc, char **argv) { for (int i = 0; i < 9; i++) if (i == 4 && argc > 1) raise(SIGKILL); }";
    let sandbox = Sandbox::new(&[("k.c", source)]);
    sandbox.run("llheat cc k.c; ./a.out kill || ./a.out; llheat merge llheat-out -o sum");
    for recording in ["llheat-out", "sum"] {
        let rows = sandbox
            .brief(&format!("llheat loops {recording}"), "entries iterations unfinished quality");
        assert_eq!(rows, ["2 14 1 lower-bound"]);
    }
}

#[test]
fn a_program_that_cannot_record_warns_once_and_runs_on() {
    let source = "#include <pthread.h>\n#include <stdio.h>\n#include <sys/wait.h>\n#include <unistd.h>
        void *work(void *it) { for (int i = 0; i < 2; i++) write(1, \"x\", 1); return it; }
        int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0); if (fork()) wait(0); work(0); return 3; }";
    let sandbox = Sandbox::new(&[("p.c", source), ("file", "")]);
    sandbox.run("llheat cc p.c");
    for (setting, why) in [
        ("export LLHEAT_OUT=file/below", "not a folder"),
        ("ulimit -f 0", "file size"),
        ("export LLHEAT_OUT=/proc/no", "cannot be made"),
    ] {
        let outcome = sandbox.try_run(&format!("{setting}; ./a.out"));
        outcome.assert_says(3, why);
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.lines().count()), ("xxxxxx", 1));
    }
    assert_eq!(sandbox.try_run("LLHEAT_OUT=/dev/null ./a.out").stderr, "");
}

#[test]
fn counts_that_a_thread_could_not_write_make_lower_bounds() {
    let source = "#include <pthread.h>\n#include <sys/resource.h>
        void *work(void *it) { for (volatile int i = 0; i < 2; i++) {} return it; }
        int main(void) { pthread_t t; work(0); setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}); pthread_create(&t, 0, work, 0); pthread_join(t, 0); }";
    let sandbox = Sandbox::new(&[("p.c", source)]);
    assert_eq!(sandbox.brief("llheat run p.c", "entries quality"), ["1 lower-bound"]);
}

#[test]
fn a_damaged_file_is_named_and_the_others_still_print() {
    let sandbox = built();
    sandbox.run("LLHEAT_OUT=good ./repeat; cp repeat other; LLHEAT_OUT=whole ./other");
    for (damage, message) in [
        ("truncate -s 300 bad/counts/*", "counters announced"),
        ("rm bad/maps/*", "cannot be read without"),
        ("for it in bad/maps/*; do echo >> $it; done", "it is damaged"),
        (
            "printf '\\011' | dd of=$(echo bad/counts/*) bs=1 seek=8 conv=notrunc",
            "recording format 9",
        ),
        ("for it in bad/maps/*; do rm $it; mkfifo $it; done", "not a plain file"),
        ("rm -r bad/*", "bad holds no recording"),
    ] {
        let outcome = sandbox.try_run(&format!(
            "rm -rf bad; cp -r whole bad; {damage}; llheat loops bad good --format json"
        ));
        outcome.assert_says(1, message);
        assert_eq!(
            (outcome.rows().len(), outcome.json()["warnings"].as_array().unwrap().len()),
            (1, 1)
        );
    }
}

#[test]
fn no_damage_to_a_counts_file_causes_a_panic() {
    let sandbox = built();
    sandbox.run("./repeat");
    let file =
        fs::read_dir(sandbox.path("llheat-out/counts")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..bytes.len() / 8) * 8;
            bytes[at..at + 8].copy_from_slice(&(random.u64(..) >> random.u32(..64)).to_le_bytes());
        }
        fs::write(&file, bytes).unwrap();
        let outcome = sandbox.try_run("llheat loops --histograms; llheat functions");
        assert!(matches!(outcome.status, 0 | 1), "{outcome:#?}");
    }
}

#[test]
fn children_that_cannot_record_warn_once_between_them() {
    let source = "#include <sys/resource.h>\n#include <sys/wait.h>\n#include <unistd.h>
        int main(void) { setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}); for (int i = 0; i < 3; i++) fork() ? (void)wait(0) : _exit(0); }";
    let outcome = Sandbox::new(&[("p.c", source)]).run("llheat cc p.c; ./a.out");
    assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:#?}");
}

#[test]
fn code_that_runs_before_the_c_library_records_where_it_is_told() {
    let source = "static void early(void) { for (volatile int i = 0; i < 2; i++) {} }
        __attribute__((section(\".preinit_array\"), used)) static void (*hook)(void) = early;
        int main(void) {}";
    let sandbox = Sandbox::new(&[("p.c", source)]);
    sandbox.run("llheat cc p.c; LLHEAT_OUT=told ./a.out; test ! -e llheat-out");
    assert_eq!(sandbox.brief("llheat loops told", FIELDS), ["a.out 1 2 2 2 exact"]);
}

#[test]
fn a_run_that_could_not_write_is_remembered_without_its_warning() {
    let sandbox = built();
    sandbox.run("(ulimit -f 0; ./repeat)");
    sandbox.try_run("llheat loops").assert_says(1, "could write none of its counts");
    let beside_other = "cp repeat other; LLHEAT_OUT=two ./other; cp llheat-out/counts/* two/counts";
    let merged =
        sandbox.try_run(&format!("{beside_other}; llheat merge two -o two; llheat loops two"));
    merged.assert_says(0, "could write none of its counts");
    sandbox.run("./repeat; llheat merge llheat-out -o sum");
    for recording in ["llheat-out", "sum"] {
        let rows = sandbox.brief(&format!("llheat loops {recording}"), FIELDS);
        assert_eq!(rows, ["repeat 1 10 10 10 lower-bound"]);
    }
    assert_eq!(sandbox.brief("llheat run repeat.c", "quality"), ["exact"]);
}

/// A page that is first written when the disk is full would kill the program.
#[test]
fn the_holes_in_a_copied_recording_get_their_disk_space_at_the_start() {
    let loops = "while (argc > 9) argc--;\n".repeat(200);
    let source = format!("int main(int argc, char **argv) {{ if (argc > 9) {{ {loops} }} }}");
    let sandbox = Sandbox::new(&[("p.c", &source)]);
    let has_holes = || {
        let file = fs::read_dir(sandbox.path("copy/counts")).unwrap().next().unwrap().unwrap();
        let file = file.metadata().unwrap();
        file.blocks() * 512 < file.len()
    };
    sandbox.run("llheat cc p.c; ./a.out; cp -r --sparse=always --reflink=never llheat-out copy");
    assert!(has_holes());
    sandbox.run("LLHEAT_OUT=copy ./a.out");
    assert!(!has_holes());
}

/// An imported program without modules, whose description is what `command` prints.
fn write_imported(sandbox: &Sandbox, command: &str) {
    sandbox.run(&format!("mkdir -p out/counts; {command} | gzip > part"));
    let part = fs::read(sandbox.path("part")).unwrap();
    let header = [*b"llheatIR", 1u64.to_le_bytes(), [1; 8], (part.len() as u64).to_le_bytes()];
    let file = sandbox.path("out/counts/0123456789abcdef.imported");
    fs::write(file, [header.concat(), part].concat()).unwrap();
}

#[test]
fn a_compression_bomb_and_huge_numbers_are_refused_in_little_memory() {
    let sandbox = built();
    let refuses = |recording: &str, why: &str| {
        let script = format!("ulimit -v 2000000; exec llheat loops {recording}");
        sandbox.try_run(&script).assert_says(1, why);
    };
    write_imported(&sandbox, "head -c 40000000 /dev/zero");
    refuses("out", "unpack to more than the limit");
    write_imported(&sandbox, "(printf '{\"more\":'; head -c 100000 /dev/zero | tr '\\0' '[')");
    refuses("out", "byte 24");
    sandbox.run(
        "./repeat; printf '\\177' | dd of=$(echo llheat-out/counts/*) bs=1 seek=63 conv=notrunc",
    );
    refuses("llheat-out", "modules announced");
}

#[test]
fn merge_keeps_both_copies_of_one_import() {
    let description = r#"{"program":"p","modules":0,"front_end":true,"simplified":false,"shared":[],
        "total":0,"matched":0,"mismatched":[],"missing":[],"unused":[],"sources":[]}"#;
    let sandbox = Sandbox::new(&[("description", description)]);
    write_imported(&sandbox, "cat description");
    sandbox.run("cp -r out copy; llheat merge out copy -o sum");
    assert_eq!(fs::read_dir(sandbox.path("sum/counts")).unwrap().count(), 2);
}
