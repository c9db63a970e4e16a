//! Replay files.

use super::{ELSEWHERE, recorded, sites};
use crate::sandbox::{Sandbox, brief, check_all};

#[test]
fn clang_follows_the_replay_file() {
    let cases = vec![
        (14, "c", "-g"),
        (19, "c", ""),
        (22, "c", ""),
        (22, "c++", "-g"),
        (22, "c++", "-gline-tables-only"),
    ];
    check_all(cases, |(version, language, debug)| {
        let sandbox = sites();
        // In C++ the name of a caller depends on the kind of debug information.
        sandbox.run("sed -i 's/^int main(int argc, char \\*\\*argv)/int work(int argc)/' p.c");
        sandbox
            .write("other.c", &format!("{ELSEWHERE}int work(int);\nint main() {{ work(1); }}\n"));
        sandbox.run("sed -i 's/abort();/abort(); return 0;/' p.c");
        sandbox.run(&format!(
            "llheat cc -O2 -x {language} p.c other.c; ./a.out; llheat calls --emit-replay advice"
        ));
        let inlined = |flags: &str| {
            sandbox.run(&format!("clang-{version} -O2 -x {language} {debug} {flags} -c p.c -fsave-optimization-record"));
            sandbox.brief(
                "llheat calls --remarks p.opt.yaml --callee large --callee small",
                "line inlined",
            )
        };
        assert_eq!(inlined(""), ["20 yes", "24 no", "30 no"]);
        let replayed = inlined("-mllvm -cgscc-inline-replay=advice");
        assert!(
            replayed[1] == "24 yes"
                && !replayed[0].contains("yes")
                && !replayed[0].contains("partly"),
            "{replayed:?}"
        );
        let said = sandbox.run(&format!("clang-{version} -O2 -x {language} {debug} -c p.c -Rpass=inline -mllvm -cgscc-inline-replay=advice 2>&1 | grep remark:"));
        let inlinings = |callee: &str| {
            said.stdout
                .lines()
                .filter(|line| line.split('\'').nth(1).is_some_and(|it| it.contains(callee)))
                .count()
        };
        assert_eq!(
            ["large", "small", "never", "first", "rarely"].map(inlinings),
            [1, 0, 0, 0, 1],
            "{said:?}"
        );
        Ok(())
    });
}

#[test]
fn the_replay_file_keeps_to_its_budget() {
    let sandbox = recorded();
    let size = sandbox.rows("llheat calls --advice inline")[0]["callee_size"].as_u64().unwrap();
    let replay = |budget: &str| {
        let found = sandbox
            .run(&format!("llheat calls --emit-replay r --growth-budget {budget} --format json"))
            .json();
        (
            brief(&[found["replay"].clone()], "inline over_budget growth").remove(0),
            sandbox.read("r").contains("' inlined into"),
        )
    };
    assert_eq!(replay("100%"), (format!("1 0 {}", size - 1), true));
    assert_eq!(replay("5%"), ("0 1 0".into(), false));
    let piped = sandbox.run("llheat calls --hotness hot --emit-replay -").stdout;
    assert_eq!(piped, "llheat: 'large' inlined into 'main' at callsite main:2:5;\n");
}

#[test]
fn code_for_another_processor_is_never_forced_inline() {
    let source = "volatile int sink;
__attribute__((target(\"sse3\"))) void wide(void) { sink++; }
int main(void) { for (int i = 0; i < 100; i++) wide(); }
";
    let source = source.replace("sse3", if cfg!(target_arch = "x86_64") { "sse3" } else { "+crc" });
    let sandbox = Sandbox::new(&[("p.c", &source)]);
    assert_eq!(
        sandbox.brief("llheat run p.c >&2; llheat calls --emit-replay r", "hotness advice"),
        ["hot no opinion"]
    );
    assert_eq!(sandbox.read("r"), "");
}
