//! The kinds of file that hold IR, how they make programs, and what a bad one does.

mod limits;

use crate::sandbox::{REPEAT, Sandbox, check_all, field};

const OTHER: &str = "int twice(int n) { int sum = 0; while (n--) sum += 2; return sum; }";

fn compiled() -> Sandbox {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT), ("other.c", OTHER)]);
    sandbox.run("clang-22 -g -S -emit-llvm repeat.c other.c");
    sandbox
}

#[test]
fn every_kind_may_be_packed_or_piped() {
    let sandbox = Sandbox::new(&[]);
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");
    for (command, file, fields) in [
        ("blocks", "damaged.ll", "block count"),
        ("functions", "app.proftext", "name max_count"),
        ("passes", "trace.json", "name wall"),
        ("tree --flat", "new.folded", "function self"),
    ] {
        let bytes = std::fs::read(format!("{released}/{file}")).unwrap();
        std::fs::write(sandbox.path("plain"), &bytes).unwrap();
        std::fs::write(sandbox.path("z"), zstd::encode_all(&bytes[..], 0).unwrap()).unwrap();
        let expected = sandbox.brief(&format!("gzip < plain > g; llheat {command} plain"), fields);
        assert!(!expected.is_empty());
        for input in ["g", "z", "- < plain", "- < g", "- < z"] {
            assert_eq!(
                sandbox.brief(&format!("llheat {command} {input}"), fields),
                expected,
                "{file} {input}"
            );
        }
    }
}

#[test]
fn remarks_are_an_input_like_the_others() {
    let source =
        "int a[999];\nint main(int n, char **v) { for (int i = 0; i < 900 + n; i++) a[i] += n; }";
    let sandbox = Sandbox::new(&[("a.c", source)]);
    sandbox.run("llheat run a.c; clang-22 -O2 -fsave-optimization-record -c a.c; gzip a.opt.yaml");
    for remarks in ["a.opt.yaml.gz", "--remarks a.opt.yaml.gz", "- < a.opt.yaml.gz"] {
        assert_eq!(
            sandbox.brief(&format!("llheat loops llheat-out {remarks}"), "vectorized"),
            ["yes"]
        );
    }
}

#[test]
fn a_files_kind_is_told_from_its_content() {
    let sandbox = compiled();
    for script in [
        "cp repeat.ll in/a.txt; llvm-as-22 other.ll -o in/b.ll",
        "clang-14 -g -flto=thin -c repeat.c other.c; llvm-ar-22 rc in/both.a repeat.o other.o",
        "clang-19 -g -flto -c repeat.c other.c; llvm-ar-22 rcT in/thin.a repeat.o other.o",
        "clang-22 -g -fembed-bitcode -c repeat.c other.c; cp *.o in; clang-22 *.o -o in/program",
        "clang-22 -g -c -emit-llvm repeat.c other.c; llvm-cat-22 -b repeat.bc other.bc -o in/two",
        "sed 's/$/ \\r/' repeat.ll | iconv -t UTF-16 > 'in/ä b'; (printf '\\376\\377'; iconv -t UTF-16BE other.ll) > in/c",
    ] {
        let script = format!(
            "rm -rf in; mkdir in; cp *.c in; echo 'define it' > in/notes; {script}; llheat loops in"
        );
        assert_eq!(
            sandbox.brief(&script, "program function line"),
            ["in main 4", "in twice 1"],
            "{script}"
        );
    }
}

#[test]
fn ir_may_be_pasted_in_a_markdown_fence() {
    let sandbox = compiled();
    let (ir, expected) = (sandbox.read("repeat.ll"), sandbox.rows("llheat blocks - < repeat.ll"));
    let issue = format!("This is slow:\n\n```c\n{REPEAT}```\n\nIt gives:\n~~~~\n{ir}~~~~\nWhy?");
    for pasted in [format!("\u{feff}\n```llvm\n{ir}"), issue.replace('\n', " \r\n"), issue.clone()]
    {
        sandbox.write("pasted", &pasted);
        assert_eq!(sandbox.rows("llheat blocks - < pasted"), expected);
    }
    sandbox.write("in/pasted", &format!("```\n{ir}```\n"));
    sandbox.write("in/README.md", &issue.replace(&ir, &sandbox.read("other.ll")));
    assert_eq!(sandbox.brief("llheat loops in", "function"), ["main"]);

    sandbox.write("pasted", "See:\n```llvm\ndefine void @f() {\n  br label %gone\n}\n```");
    sandbox.try_run("llheat loops pasted").assert_says(1, "pasted:4:12: @f has no block %gone");
    sandbox.write("pasted", &format!("{issue}\n{issue}"));
    sandbox.try_run("llheat loops pasted").assert_says(1, "a second fenced block of IR");
}

#[test]
fn a_folder_is_one_program_unless_it_is_a_suite() {
    let sandbox = compiled();
    sandbox.run(
        "mkdir -p s/a/deep s/b b/x/CMakeFiles/one.dir/src b/CMakeFiles/two.dir
         cp repeat.ll s/a/deep; cp other.ll s/b; cp *.ll b/x/CMakeFiles/one.dir/src; cp repeat.ll b/CMakeFiles/two.dir",
    );
    let programs =
        |arguments: &str| sandbox.brief(&format!("llheat loops {arguments}"), "program function");
    assert_eq!(programs("s"), ["s main", "s twice"]);
    assert_eq!(programs("s --suite"), ["a main", "b twice"]);
    assert_eq!(programs("b"), ["one main", "one twice", "two main"]);
    assert_eq!(programs("other.ll repeat.ll"), ["repeat main", "repeat twice"]);
    assert_eq!(programs("repeat.ll s/a/deep/repeat.ll").len(), 2);
}

#[test]
fn a_bad_file_is_named_with_its_position_and_the_others_still_print() {
    let sandbox = compiled();
    for (script, message) in [
        ("head -n 20 repeat.ll > bad", "bad:9:68: !15 is never defined; is the file cut short?"),
        ("cp repeat.c bad", "bad:1:1: this is not LLVM IR"),
        ("llvm-as-22 repeat.ll -o - | head -c 2000 > bad", "bad, byte "),
        ("cat repeat.ll other.ll > bad", "is defined twice; does the file hold several modules?"),
        (": > bad", "bad is empty"),
        ("clang-22 -c repeat.c -o bad", "bad holds no recording and no LLVM IR"),
        ("rm bad", "bad: No such file"),
        ("mkdir bad; echo junk > bad/x.ll", "bad/x.ll:1:1: "),
    ] {
        let outcome =
            sandbox.try_run(&format!("{script}; llheat loops bad other.ll --format json"));
        outcome.assert_says(1, message);
        assert_eq!(outcome.rows().len(), 1);
    }
}

/// `opt` knows only natural loops, so none of these sources has an irreducible cycle.
#[test]
fn loops_agree_with_opt() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let sources =
        ["examples/sort.c", "examples/paths.cpp", "crates/llheat/tests/loops/unwinding.cpp"];
    let mut runs = vec![(
        22,
        format!(
            "rustc --edition 2024 --crate-type lib --emit llvm-bc -O '{root}/crates/ir/tests/sources/words.rs' -o m.bc"
        ),
    )];
    for version in [13, 14, 15, 16, 19, 22] {
        let compile = |(source, level)| {
            (
                version,
                format!(
                    "clang-{version} {level} -Xclang -disable-O0-optnone -c -emit-llvm '{root}/{source}' -o m.bc"
                ),
            )
        };
        runs.extend(sources.into_iter().zip(["-O2", "-std=c++17 -O0", "-O1"]).map(compile));
    }
    check_all(runs, |(version, compile)| {
        let sandbox = Sandbox::new(&[]);
        let printed = sandbox
            .run(&format!("{compile}; opt-{version} -disable-output '-passes=print<loops>' m.bc"))
            .stderr;
        let header = |line: &str| {
            let (depth, blocks) =
                line.split_once("Loop at depth ")?.1.split_once(" containing: ")?;
            Some(format!("{} {depth}", blocks[1..].split('<').next()?.trim_matches('"')))
        };
        let mut theirs: Vec<String> = printed.lines().filter_map(header).collect();
        let rows = sandbox.rows("llheat loops m.bc");
        let mut ours: Vec<_> =
            rows.iter().map(|row| format!("{} {}", field(row, "header"), row["depth"])).collect();
        theirs.sort();
        ours.sort();
        if ours == theirs && !ours.is_empty() {
            Ok(())
        } else {
            Err(format!("{compile}: {ours:?} {theirs:?}"))
        }
    });
}
