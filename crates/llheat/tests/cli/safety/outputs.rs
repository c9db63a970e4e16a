use crate::sandbox::{REPEAT, Sandbox};

#[test]
fn no_output_replaces_an_input_or_a_file_of_another_kind() {
    let sandbox = Sandbox::new(&[
        ("a.c", REPEAT),
        ("b.c", "int other;\n"),
        ("index.html", "<!DOCTYPE html>\n<p>Mine</p>\n"),
        ("notes.md", "Mine\n"),
        ("stacks.folded", "main;work 3\n"),
    ]);
    sandbox.run(
        "clang-22 -O1 -g a.c -o app; llheat record -- ./app 100000000; cp perf.data old.data
         clang-22 -fprofile-instr-generate a.c -o pg; ./pg; cp default.profraw two.profraw
         llheat merge default.profraw -o a.profdata; llheat run a.c; ln -s a.c link.html
         clang-22 -g -fprofile-instr-use=a.profdata -S -emit-llvm a.c; clang-22 -O2 -ftime-trace -c a.c",
    );
    for (file, command) in [
        ("perf.data", "tree perf.data -o perf.data"),
        ("perf.data", "report perf.data -o perf.data"),
        ("old.data", "report perf.data --baseline old.data -o old.data"),
        ("a.ll", "report a.ll -o a.ll"),
        ("a.json", "report a.json -o a.json"),
        ("a.json", "tree perf.data -o a.json"),
        ("a.ll", "calls a.ll --emit-replay a.ll"),
        ("a.ll", "calls --emit-replay a.ll"),
        ("a.c", "report -o a.c"),
        ("a.c", "report -o link.html"),
        ("index.html", "report -o index.html"),
        ("notes.md", "report -o notes.md"),
        ("b.c", "run --html b.c a.c"),
        ("app", "samples perf.data -o app"),
        ("a.profdata", "samples perf.data -o a.profdata"),
        ("app", "record -o app -- ./app"),
        ("two.profraw", "merge -o two.profraw default.profraw"),
        ("a.c", "merge default.profraw -o a.c"),
        ("stacks.folded", "tree stacks.folded -o stacks.folded"),
        ("stacks.folded", "tree - -o stacks.folded < stacks.folded"),
    ] {
        let before = std::fs::read(sandbox.path(file)).unwrap();
        sandbox.try_run(&format!("llheat {command}")).assert_says(2, "would replace");
        assert!(std::fs::read(sandbox.path(file)).unwrap() == before, "{command}");
    }
    // What a command wrote itself, it replaces whatever its name.
    for command in [
        "report -o page",
        "calls a.ll --emit-replay replay.out",
        "samples -o samples.out",
        "record -o again -- ./app 50000000",
        "merge default.profraw -o sum",
        "merge default.profraw --text -o sum.txt",
        "tree -o tree.txt",
        "tree --flat -o flat.txt",
        "tree --flat -o flat.csv",
        "tree -o tree.md",
        "tree -o tree.json",
        "tree -o tree.svg",
        "tree -o tree.pb.gz",
        "tree --format pprof -o profile",
        "tree --format folded -o stacks",
    ] {
        sandbox.run(&format!("llheat {command}; llheat {command}"));
    }
}

#[test]
fn an_endless_pipe_is_refused_before_it_fills_the_disk() {
    let sandbox = Sandbox::new(&[]);
    for command in ["passes", "tree", "annotate", "report", "loops"] {
        // `ulimit -f` counts blocks of 512 bytes, and a file past it kills llheat.
        let script = format!("ulimit -f 200000; yes | llheat {command} -");
        sandbox.try_run(&script).assert_says(1, "standard input");
    }
}

#[test]
fn stacks_that_do_not_fit_in_memory_are_an_error() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut stack = || (0..20).map(|_| format!(";f{}", random.u32(..20_000))).collect::<String>();
    let text: String = (0..200_000).map(|_| format!("main{} 3\n", stack())).collect();
    let outcome = Sandbox::new(&[("f", &text)]).try_run("ulimit -v 600000; llheat tree f");
    outcome.assert_says(1, "not enough memory");
}
