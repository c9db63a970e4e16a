use std::io::Read;

use crate::report::data;
use crate::sandbox::{REPEAT, Sandbox};

const SWAP: &str = "sed -i 's/sink++/sink--/' a.c; touch -d 2001-01-01 a.c";

fn page(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.run(&format!("llheat report {flags}"));
    data(sandbox).to_string()
}

#[test]
fn edited_source_is_never_shown_beside_old_counts() {
    let sandbox = Sandbox::new(&[]);
    let ir = "clang-22 -fprofile-instr-generate a.c -o pg; ./pg; llheat merge default.profraw -o p; clang-22 -g -fprofile-instr-use=p";
    for (make, input) in [
        ("llheat run a.c".into(), "llheat-out"),
        ("llheat run a.c --cflags -gdwarf-4; llheat merge llheat-out -o all".into(), "all"),
        (
            "llheat --clang clang-13 run a.c --cflags '-g -save-temps'; cp -r llheat-out copy"
                .into(),
            "copy",
        ),
        (format!("{ir} -S -emit-llvm a.c"), "a.ll"),
        (format!("{ir} -c -emit-llvm a.c"), "a.bc"),
    ] {
        // A source that is newer and still the same is as good as ever.
        sandbox.write("a.c", REPEAT);
        sandbox.run(&format!("{make}; touch -d tomorrow a.c"));
        assert!(
            sandbox.run(&format!("llheat blocks {input} --source")).stdout.contains("sink++"),
            "{make}"
        );
        assert!(page(&sandbox, input).contains("sink++"), "{make}");
        let listing = sandbox.try_run(&format!("{SWAP}; llheat blocks {input} --source"));
        listing.assert_says(1, "a.c: it has changed since it was compiled");
        assert!(
            !listing.stdout.contains("sink") && !page(&sandbox, input).contains("sink--"),
            "{make}"
        );
    }
}

#[test]
fn a_binary_s_source_is_held_against_its_checksum() {
    let sandbox = Sandbox::new(&[("a.c", REPEAT)]);
    sandbox
        .run("clang-22 -O1 -g a.c -o app; llheat record -- ./app 100000000; touch -d tomorrow a.c");
    assert!(sandbox.run("llheat annotate main").stdout.contains("sink++"));
    assert!(page(&sandbox, "perf.data").contains("sink++"));
    let stale = sandbox.run(&format!("{SWAP}; llheat annotate main"));
    stale.assert_says(0, "it has changed since it was compiled");
    assert!(!stale.stdout.contains("sink--") && !page(&sandbox, "perf.data").contains("sink--"));
}

#[test]
fn an_input_cannot_pull_a_file_into_a_page() {
    let sandbox = Sandbox::new(&[("private.env", "canary\n"), ("private.c", "canary\n")]);
    for name in ["private.env", "private.c"] {
        sandbox.write(
            "theirs.c",
            &format!("int s;\n#line 1 \"{name}\"\nint main(void) {{ return s; }}\n"),
        );
        sandbox.run("llheat run theirs.c --out theirs; clang-22 -gdwarf-4 -S -emit-llvm theirs.c");
        for input in ["theirs", "theirs.ll"] {
            assert!(!page(&sandbox, input).contains("canary"), "{name} {input}");
        }
    }
    assert!(page(&sandbox, "theirs.ll --source-dir .").contains("canary"));
    let folder = sandbox.path("").canonicalize().unwrap();
    let told = format!("source text from {}", folder.display());
    sandbox.run("llheat report theirs.ll --source-dir .").assert_says(0, &told);
}

#[test]
fn an_imported_recording_holds_none_of_the_program_s_data() {
    let source = format!(
        "{REPEAT}const char *key = \"canary\"; long pin[] = {{ 987654321 }}; enum {{ SECRET = 987654321 }} e;
         #define TOKEN \"canary\"\nlong f(void) {{ __asm__(\"# canary\"); return key[0] * 987654321L; }}"
    );
    let command = "clang-22 -g3 -gembed-source -grecord-command-line -DKEY=canary -fprofile-instr-generate a.c";
    let sandbox = Sandbox::new(&[("a.c", &source)]);
    let entry = serde_json::json!([{"directory": sandbox.path(""), "file": "a.c", "command": format!("{command} -c")}]);
    sandbox.write("compile_commands.json", &entry.to_string());
    let rows = sandbox.brief(
        &format!("{command}; ./a.out; llheat import . >&2; llheat loops"),
        "line iterations",
    );
    assert_eq!(rows, ["4 10"]);
    let file = sandbox.path("llheat-out/counts").read_dir().unwrap().next().unwrap().unwrap();
    let (bytes, mut text) = (std::fs::read(file.path()).unwrap(), String::new());
    for at in (0..bytes.len()).filter(|&at| bytes[at..].starts_with(&[0x1f, 0x8b, 8])) {
        _ = flate2::read::GzDecoder::new(&bytes[at..]).read_to_string(&mut text);
    }
    assert!(
        text.contains("@main(") && !text.contains("canary") && !text.contains("987654321"),
        "{text}"
    );
}

#[test]
fn record_keeps_the_environment_out_and_the_stacks_whole() {
    // The kernel stops copying at a page that was never touched, and it leaves a gap of random size
    // below the arguments. So the program reads that gap.
    let program = "volatile int sink;
        int main(int argc, char **argv) {
          for (volatile char *gap = (char *)argv; gap < argv[0]; gap++) sink = *gap;
          for (int i = 0; i < 200000000; i++) sink++;
        }";
    let sandbox = Sandbox::new(&[("a.c", program), ("run.sh", "LATER=canary ./app")]);
    // The kernel may leave out the last page of a stack, so the setting is longer than that.
    let copies = |record: &str| {
        let script = format!(
            "clang-22 -O1 -g a.c -o app; SETTING=$(yes canary | head -3000) {record} -- sh run.sh
             perf inject -i perf.data -o plain.data; grep -ac canary plain.data || true"
        );
        sandbox.run(&script).stdout.trim().parse::<u32>().unwrap()
    };
    assert!(copies("perf record -o perf.data -e cpu-clock --call-graph dwarf,65528") > 0);
    assert_eq!(copies("llheat record"), 0);
    let rows = sandbox.rows("llheat tree --flat");
    let start = rows.iter().find(|row| row["function"] == "_start").unwrap();
    assert!(start["total"].as_f64() > Some(0.5), "{start}");
    assert!(sandbox.run("perf script -F ip,sym").stdout.contains(" main\n"));
}

#[test]
fn a_jit_map_must_fit_the_recording() {
    let jit = r#"#include <stdio.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(void) {
          char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), name[40];
          code[0] = 0xeb, code[1] = 0xfe;
          sprintf(name, "/tmp/perf-%d.map", getpid()), symlink(name, "map");
          FILE *map = fopen(name, "w");
          fprintf(map, "%lx 2 jitted\n", (long)code), fclose(map);
          ualarm(200000, 0), ((void (*)(void))code)();
        }"#;
    let sandbox = Sandbox::new(&[("jit.c", jit)]);
    sandbox.run("clang-22 jit.c; llheat record -- ./a.out || true");
    let outcomes = ["true", "touch -d yesterday map", "touch -d tomorrow map"]
        .map(|change| sandbox.run(&format!("{change}; llheat tree --flat")));
    sandbox.run("rm $(readlink map)");
    assert_eq!(
        outcomes.each_ref().map(|outcome| outcome.stdout.contains("jitted")),
        [true, false, false]
    );
    outcomes[1].assert_says(0, "is older than the process");
}
