//! Gets the remarks of one crate, with each loop's at the line of its author.
//!
//! Rustc marks no loop, so LLVM would place every `for` in the standard library's `next`. The crate
//! is optimised here in the two stages of a release build, and its loops are marked between them.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use llheat_count::instrument::marks::{Marked, mark_loops};

use super::Settings;
use super::compilation::Crate;
use super::llvm::Llvm;
use crate::pipeline::stderr_of;
use crate::{Error, cache, process};

pub const ENDING: &str = ".opt.yaml";

/// A crate that does not compile gets none, and the real compilation says why.
pub fn write(own: &Crate, settings: &Settings, file: &Path) -> Result<(), Error> {
    _ = fs::remove_file(file);
    let scratch = cache::scratch()?;
    let [bitcode, text] = ["module.bc", "module.ll"].map(|name| scratch.path().join(name));
    let is_output = |word: &&String| {
        ["--emit=", "--out-dir=", "--json=", "--error-format="]
            .iter()
            .any(|it| word.starts_with(it))
    };
    let mut rustc = Command::new(&own.rustc);
    rustc.args(
        own.arguments_without(&[
            "codegen-units",
            "incremental",
            "lto",
            "linker-plugin-lto",
            "extra-filename",
        ])
        .filter(|it| !is_output(it)),
    );
    rustc
        .args([
            "-Cno-prepopulate-passes",
            "-Cdebuginfo=1",
            "-Ccodegen-units=1",
            "--emit=llvm-bc",
            "-o",
        ])
        .arg(&bitcode);
    if own.opt_level() == "0" || !process::output(rustc.stdin(Stdio::null()))?.status.success() {
        return Ok(());
    }
    let llvm = Llvm::of(&own.rustc)?;
    let stage = |pipeline: &str, files: [&Path; 2], passes: &str| {
        let mut command =
            llvm.command("text", own, format!("{pipeline}<O{}>", own.opt_level()), files);
        stderr_of(command.args(
            ["", "-missed", "-analysis"].map(|kind| format!("-pass-remarks{kind}=^({passes})$")),
        ))
    };
    let mut said = stage("thinlto-pre-link", [&bitcode, &text], "inline")?;
    let marked = mark_loops(&fs::read(&text).map_err(Error::io(&text))?, &own.sources(settings));
    let marked = marked.map_err(|error| Error::Tool {
        what: "cannot mark a crate's loops".into(),
        why: error.to_string(),
    })?;
    fs::write(&text, &marked.text).map_err(Error::io(&text))?;
    said += &stage("thinlto", [&text, "/dev/null".as_ref()], "inline|loop-vectorize|loop-unroll")?;
    let yaml: String = said.lines().filter_map(|line| as_yaml(line, &marked)).collect();
    cache::write(file, yaml.as_bytes(), 0o644)
}

fn between<'a>(text: &'a str, start: &str, end: &[char]) -> Option<&'a str> {
    text.split_once(start)?.1.split(end).next()
}

/// The library prints only a remark's place and words, so its kind and name follow from those.
fn as_yaml(line: &str, marked: &Marked) -> Option<String> {
    let (place, message) = line.strip_prefix("remark: ")?.split_once(": ")?;
    let mut parts = place.rsplitn(3, ':');
    let (mut column, mut line, mut file): (u32, u32, _) =
        (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?);
    let words: Vec<&str> = message.split(' ').map(|word| word.trim_matches('\'')).collect();
    let after = |word: &str| words.iter().skip_while(|&&own| own != word).nth(1).copied();
    let number = |start| between(message, start, &[',', ')', ' ']);
    let (kind, pass, name, values) = match words[..] {
        [_, "inlined", ..] => ("Passed", "inline", "Inlined", vec![]),
        [_, "will", "not", ..] => ("Missed", "inline", "NoDefinition", vec![]),
        [_, "not", "inlined", ..] if message.contains("too costly") => (
            "Missed",
            "inline",
            "TooCostly",
            vec![("Cost", number("cost=")?), ("Threshold", number("threshold=")?)],
        ),
        [_, "not", "inlined", ..] => {
            ("Missed", "inline", "NeverInline", vec![("Reason", message.rsplit(": ").next()?)])
        }
        ["vectorized", ..] => (
            "Passed",
            "loop-vectorize",
            "Vectorized",
            vec![
                ("VectorizationFactor", number("width: ")?),
                ("InterleaveCount", number("count: ")?),
            ],
        ),
        ["interleaved", ..] => (
            "Passed",
            "loop-vectorize",
            "Interleaved",
            vec![("InterleaveCount", number("count: ")?)],
        ),
        ["completely", ..] => ("Passed", "loop-unroll", "FullyUnrolled", vec![]),
        ["unrolled", ..] => {
            ("Passed", "loop-unroll", "PartialUnrolled", vec![("UnrollCount", after("of")?)])
        }
        ["loop", "not", "vectorized"] => ("Missed", "loop-vectorize", "MissedDetails", vec![]),
        ["loop", "not", "vectorized:", ..] => ("Analysis", "loop-vectorize", "Reason", vec![]),
        _ if message.contains("that vectorization is not") => {
            ("Missed", "loop-vectorize", "VectorizationNotBeneficial", vec![])
        }
        _ => return None,
    };
    // Reasons come before their loop's decision, and must seem to be of the same function.
    let mut function = "-";
    if pass == "inline" {
        function = after("into")?;
    } else if let Some(site) = marked.loop_at(line) {
        (file, line, column) = (&site.file, site.line, site.column);
    } else if kind != "Analysis" {
        // It has no place of ours, but must still end the reasons that came before it.
        (file, line, column) = ("-", 0, 0);
    }
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let mut yaml = format!(
        "--- !{kind}\nPass: {pass}\nName: {name}\nDebugLoc: {{ File: {}, Line: {line}, Column: {column} }}\nFunction: {}\nArgs:\n",
        quoted(file),
        quoted(function)
    );
    // The values of a remark, joined, are its message.
    let mut rest = message;
    for (key, value) in (pass == "inline").then_some(("Callee", words[0])).into_iter().chain(values)
    {
        let (before, after) = rest.split_once(value)?;
        _ = writeln!(yaml, "  - String: {}\n  - {key}: {}", quoted(before), quoted(value));
        rest = after;
    }
    Some(yaml + &format!("  - String: {}\n...\n", quoted(rest)))
}
