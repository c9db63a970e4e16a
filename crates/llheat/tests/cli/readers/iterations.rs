//! Every way to a loop's iterations gives those of `run`, or says that it does not know.

use std::fmt::Write;

use crate::sandbox::{Sandbox, brief, check_all, other_versions};

/// Each is a loop's head and its end. `N` stands for its bound, and `i` for its own variable.
const KINDS: [(&str, &str); 12] = [
    ("for (int i = 0; i < N; i++) {", "}"),
    ("for (int i = 0; i < N && sink >= 0; i++) {", "}"),
    ("for (int i = 0; true; i++) {\nif (i == N) break;", "}"),
    ("for (int i = 0;; i++) {\nif (i < N) sink++; else break;", "}"),
    ("int i = 0;\nwhile (i++ < N) {", "}"),
    ("int i = 0;\nwhile (int left = N - i++) {", "}"),
    ("int i = 0;\nwhile (Left left{N - i++}) {", "}"),
    ("int i = 0;\nwhile (1) {\nif (i++ == N) break;", "}"),
    ("int i = 0;\ndo {", "} while (++i < N);"),
    ("int i = 0;\nfor (; i < N; i++) {\nif (i % 3 == 1) continue;", "}"),
    ("int i[N] = {};\nfor (int each : i) {", "}"),
    ("Guard i[N];\nfor (Guard each : i) {", "}"),
];

/// Returns the program, which has every kind of loop in random nests.
fn program(seed: u64) -> String {
    let (mut random, mut kinds) = (fastrand::Rng::with_seed(seed), KINDS.to_vec());
    random.shuffle(&mut kinds);
    let mut text = String::from("volatile int sink;\nstruct Guard { ~Guard() { sink++; } };\n");
    text += "struct Left { int n; ~Left() { sink++; } operator bool() { return n; } };\n";
    let mut calls = String::new();
    for (at, nest) in kinds.chunks(1 + seed as usize % 2).enumerate() {
        let (mut heads, mut ends) = (String::new(), String::new());
        for (depth, (head, end)) in nest.iter().enumerate() {
            let bound = random.u32(2..9).to_string();
            let own = |part: &str| {
                let words = part.split_inclusive(|letter: char| !letter.is_alphanumeric());
                let renamed = words.map(|word| {
                    match word.trim_end_matches(|it: char| !it.is_alphanumeric()) {
                        "i" => word.replacen('i', &format!("i{depth}"), 1),
                        "N" => word.replacen('N', &bound, 1),
                        _ => word.into(),
                    }
                });
                String::from_iter(renamed) + "\n"
            };
            heads += &own(head);
            ends.insert_str(0, &own(end));
        }
        writeln!(text, "void f{at}() {{\n{heads}sink++;\n{ends}}}").unwrap();
        calls += &format!("f{at}(); f{at}(); ");
    }
    text + &format!("int main() {{ {calls}}}\n")
}

#[test]
fn run_import_and_ir_agree_on_every_kind_of_loop() {
    let versions = other_versions().unwrap_or(vec![14, 22]);
    let cases = versions.iter().flat_map(|&version| [(version, "instr-"), (version, "")]);
    check_all(cases.zip(0..).collect(), |((version, kind), seed)| {
        let database = format!(
            r#"[{{"directory": ".", "file": "p.cpp", "command": "clang++-{version} -c p.cpp"}}]"#
        );
        let sandbox =
            Sandbox::new(&[("p.cpp", &program(seed)), ("compile_commands.json", &database)]);
        let (clang, fields) = (format!("clang++-{version} -w"), "symbol depth entries iterations");
        let truth =
            sandbox.brief(&format!("llheat run --clang clang-{version} --cflags -w p.cpp"), fields);
        assert!(truth.len() >= KINDS.len());
        sandbox.run(&format!(
            "{clang} -fprofile-{kind}generate p.cpp; LLVM_PROFILE_FILE=raw ./a.out
             llheat --clang clang-{version} merge raw -o profile"
        ));
        let ir = |flags| {
            format!(
                "{clang} -fprofile-{kind}use=profile -mllvm -pgo-fix-entry-count=false {flags} -S -emit-llvm p.cpp; llheat loops p.ll"
            )
        };
        let ways = [
            (
                "llheat import . --profile raw --out imported >&2; llheat loops imported".into(),
                true,
            ),
            (ir("-g"), true),
            (ir("-fno-discard-value-names"), true),
            (ir("-g -fno-discard-value-names"), true),
            (ir(""), false),
        ];
        for (way, must_know) in ways {
            let rows = sandbox.rows(&way);
            let known = Vec::from_iter(
                rows.iter()
                    .filter(|row| !row["iterations"].is_null() && row["quality"] == "exact")
                    .cloned(),
            );
            let wrong = brief(&known, fields).into_iter().find(|row| !truth.contains(row));
            // Clang's front end gives no weights to the loop that destroys an array.
            let lacks_some = must_know && known.len() + 1 < truth.len();
            if wrong.is_some() || lacks_some || rows.len() != truth.len() {
                return Err(format!(
                    "clang-{version}, seed {seed}, {way}: {wrong:?} is not in {truth:?}"
                ));
            }
        }
        Ok(())
    });
}

#[test]
fn optimised_ir_is_not_called_as_written() {
    let sandbox = Sandbox::new(&[("p.c", crate::sandbox::REPEAT)]);
    let heading = |level| {
        sandbox.run(&format!("clang-22 {level} -S -emit-llvm p.c; llheat loops p.ll")).stdout
    };
    assert!(heading("-O0").contains("as written"));
    assert!(heading("-O2").lines().next().unwrap().contains("The IR is optimised"));
}

#[test]
fn assembly_on_lines_of_its_own_is_passed_over() {
    let ir = "module asm(target_cpu: \"x86-64\")\n    \".globl f\"\n    \"f: ret\"\n
        define void @g() {\n  br label %1\n1:\n  br label %1\n}\n";
    assert_eq!(Sandbox::new(&[("a.ll", ir)]).brief("llheat loops a.ll", "function"), ["g"]);
}

#[test]
fn a_count_that_overflowed_is_damage() {
    let source = "int a[100];\nint f(int n) { int s = 0;\nfor (int i = 0; i < n; i++)\nif (a[i])\ns += a[i] * i;\nreturn s; }\n";
    let samples =
        "f:30000000000:10\n 0: 10\n 1: 9000000000\n 2: 8999999990\n 3: 6000000000\n 4: 10\n";
    let checked = Sandbox::new(&[("f.c", source), ("samples", samples)])
        .try_run("clang-14 -O1 -g -fprofile-sample-use=samples -S -emit-llvm f.c; llheat check f.ll --format json");
    assert_eq!(checked.status, 3, "{checked:#?}");
    assert!(brief(&checked.rows(), "inflow cause").contains(&"0 damage".into()));
}
