//! Runs every program in tests/loops with several compilers and levels of optimisation.
//!
//! A loop's answers are in the comment on its line, as `field=value`, with `|` between the loops
//! of one line. Its quality is `exact` unless the comment says otherwise. A line without such a
//! comment must have no row. A file may open with `// flags:`, `// status:`, `// from:` (the first
//! clang that can build it) and `// only:` (words that a configuration must have).

use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, check_all, field, other_versions};

const CONFIGURATIONS: [(u32, &str); 10] = [
    (14, "-O0"),
    (14, "-O2"),
    (19, "-O0"),
    (19, "-O2"),
    (22, "-O0"),
    (22, "-O2"),
    (13, "-O1"),
    (15, "-Os -g"),
    (16, "-O3 -fPIC"),
    (22, "-O1 -g -flto=thin -fuse-ld=lld"),
];

#[test]
fn every_answer_holds() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/loops");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let asked =
        other_versions().map(|all| all.iter().flat_map(|&it| [(it, "-O0"), (it, "-O2")]).collect());
    let configurations: Vec<_> = asked.unwrap_or(CONFIGURATIONS.into());
    let runs = files.flat_map(|file| configurations.iter().map(move |&it| (file.clone(), it)));
    check_all(runs.collect(), |(file, (version, level))| {
        let name = file.file_name().unwrap().to_str().unwrap();
        check(name, &fs::read_to_string(&file).unwrap(), version, level)
            .map_err(|fault| format!("{name}, clang-{version} {level}: {fault}"))
    });
}

fn check(name: &str, source: &str, version: u32, level: &str) -> Result<(), String> {
    let setting = |key| source.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(key));
    let configuration = format!("clang-{version} {level}");
    if setting("from: ").is_some_and(|from| version < from.parse().unwrap())
        || setting("only: ").is_some_and(|only| !configuration.contains(only))
    {
        return Ok(());
    }
    let flags = setting("flags: ").unwrap_or_default();
    let outcome = Sandbox::new(&[(name, source)]).try_run(&format!(
        "ulimit -c 0; llheat run --clang clang-{version} --cflags '{level} -w {flags}' {name} \
         --file {name} --sort source --format json"
    ));
    if outcome.status.to_string() != setting("status: ").unwrap_or("0") || outcome.stdout.is_empty()
    {
        return Err(format!("{outcome:#?}"));
    }
    let rows = outcome.rows();
    for (line, text) in (1..).zip(source.lines()) {
        let comment =
            text.split_once(" // ").map(|(_, comment)| comment).filter(|it| it.contains('='));
        let answers: Vec<&str> =
            comment.into_iter().flat_map(|comment| comment.split('|')).collect();
        let found: Vec<_> = rows.iter().filter(|row| row["line"] == line).collect();
        if found.len() != answers.len() {
            return Err(format!("line {line} has {} rows", found.len()));
        }
        for (row, answer) in found.into_iter().zip(answers) {
            let quality = (!answer.contains("quality=")).then_some("quality=exact");
            for pair in answer.split_whitespace().chain(quality) {
                let (name, expected) = pair.split_once('=').unwrap();
                if field(row, name) != expected {
                    return Err(format!(
                        "line {line} has {name}={}, not {expected}",
                        field(row, name)
                    ));
                }
            }
        }
    }
    Ok(())
}
