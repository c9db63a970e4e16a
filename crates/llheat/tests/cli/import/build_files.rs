//! The files from which `llheat import` learns a build, in any encoding, and made to cost.

use std::fs;

use super::TWO_LOOPS;
use crate::sandbox::{Sandbox, check_all};

const FOLDER: &str = "my bé";
const ENTRIES: &str = r#"[
{"directory": ".", "file": "a é.c", "command": "cc @flags -o 'a é.o' -c 'a é.c'"}
]
"#;
const SAMPLES: &str = "kept:9000:10\n 1: 10\n 1.2: 3000\n 1.4: 3000\n 2: 10\n";

fn encodings() -> Vec<fn(&str) -> Vec<u8>> {
    vec![
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace('\n', " \t\n").replace("$ \t\n", "$\n").into(),
    ]
}

#[test]
fn every_encoding_gives_the_same_program() {
    let links = [
        ("build.ninja", "build app: C_LINKER $\n  a$ é.o\n"),
        ("CMakeFiles/app.dir/link.txt", "cc 'a é.o' -o app\n"),
    ];
    let cases = encodings().into_iter().flat_map(|encode| links.map(|links| (encode, links)));
    check_all(cases.collect(), |(encode, links)| {
        let sandbox = Sandbox::new(&[("samples", SAMPLES)]);
        let build = sandbox.path(FOLDER);
        let target = build.join("CMakeFiles/app.dir");
        fs::create_dir_all(&target).unwrap();
        fs::write(build.join("a é.c"), TWO_LOOPS).unwrap();
        let list = format!("{}\n", target.display());
        for (name, text) in [
            ("compile_commands.json", ENTRIES),
            ("flags", "-Dmain=start\n-O0\n"),
            ("CMakeFiles/TargetDirectories.txt", &list),
            links,
        ] {
            fs::write(build.join(name), encode(text)).unwrap();
        }
        sandbox.run(&format!("llheat import '{FOLDER}' --profile samples"));
        match sandbox.brief("llheat functions", "program function") {
            rows if rows == ["app edited", "app kept", "app start"] => Ok(()),
            rows => Err(format!("{:?}: {rows:?}", encode(links.1))),
        }
    });
}

#[test]
fn costly_files_are_refused_under_a_memory_cap() {
    let entry = |more: &str| format!(r#"[{{"directory": ".", "file": "a.c", {more}}}]"#);
    let cases = vec![
        (entry(&format!(r#""command": "cc{}""#, " @words".repeat(1000))), "more than 512 MiB"),
        (entry(r#""command": "cc @sparse""#), "more than 512 MiB"),
        (entry(&format!(r#""more": {}"#, "[".repeat(1_000_000))), "line 1 column"),
    ];
    let import = "ulimit -v 2000000; llheat import";
    check_all(cases, |(entries, refusal)| {
        let words = "a ".repeat(500_000);
        let sandbox = Sandbox::new(&[("compile_commands.json", &entries), ("words", &words)]);
        sandbox.try_run(&format!("truncate -s 9G sparse; {import} .")).assert_says(1, refusal);
        Ok(())
    });
    let endless = Sandbox::new(&[]).try_run(&format!("{import} /dev/zero"));
    endless.assert_says(1, "has no compile_commands.json");
}
