//! Writes what a bug report needs: the IR before the pass, the `opt` command, and the true counts.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use llheat_driver::Error;
use llheat_driver::pipeline::Pipeline;
use llheat_model::audit::Finding;
use llheat_model::names::{demangle, short};

use crate::hot::Subject;
use crate::state::{Believed, Measured, State};

const MOST_REPRODUCERS: usize = 50;
const INPUT: &str = "before.ll";

/// `rank` counts from 0, for the worst finding.
pub fn write(
    finding: Finding,
    rank: usize,
    subject: &Subject,
    [before, after]: [&Measured; 2],
    results: &Path,
) -> Result<Finding, Error> {
    if rank >= MOST_REPRODUCERS {
        return Ok(finding);
    }
    let (symbol, pipeline) = (&*finding.symbol, Pipeline::parse(&subject.pipeline));
    let label = format!("{}-{}-{}", rank + 1, finding.pass, short(&demangle(symbol)));
    let name: String = label
        .chars()
        .take(80)
        .map(|it| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' })
        .collect();
    let (folder, scratch) = (results.join(&name), llheat_driver::scratch()?);
    fs::create_dir(&folder).map_err(Error::io(&folder))?;
    // A pass has other parameters at each of its places, and LLVM's numbering does not say which ran.
    let mut variants = Vec::from_iter(
        pipeline.passes.iter().filter(|pass| pass.name == finding.pass).map(|pass| pass.alone()),
    );
    variants.sort();
    variants.dedup();
    variants.extend(variants.is_empty().then(|| finding.pass.clone()));
    let (input, wanted) = (folder.join(INPUT), &after.state.functions[symbol]);
    let passes = |variant: &str| format!("require<profile-summary>,{variant}");
    let attempt = |variant: &String| {
        let output = scratch.path().join("after.ll");
        subject.opt.run(&passes(variant), &input, Some(&output)).ok()?;
        let made = State::of_file(&subject.opt, output).ok()?.functions.remove(symbol)?;
        is_alike(&made, wanted).then(|| (variant.clone(), made))
    };
    let mut found = subject
        .opt
        .extract(symbol, &before.state.file, &input)
        .ok()
        .and_then(|()| variants.iter().find_map(attempt));
    if found.is_none() {
        subject.opt.strip(&before.state.file, &input)?;
        found = variants.iter().find_map(attempt);
    }

    let variant = found.as_ref().map_or(&variants[0], |(variant, _)| variant);
    let flags = subject.opt.flags.iter().map(|flag| flag.to_string_lossy().into_owned());
    let words = Vec::from_iter(
        flags.chain([format!("-passes={},function(print<block-freq>)", passes(variant))]),
    );
    let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    let Finding { pass, error_before, error_after, cause, .. } = &finding;
    let mut text = format!(
        "# {pass} makes the block counts of `{symbol}` wrong\n\n\
         The sum of |expected − actual| over the sum of actual goes from {error_before:.2} to {error_after:.2}: {}.\n\n\
         With the `opt` of LLVM {version} ({}):\n\n```sh\nopt {command} -disable-output {INPUT}\n```\n\n",
        cause.explanation(),
        subject.opt.path.display(),
        version = subject.module.version,
    );
    text += match found {
        Some(_) => {
            "Expected is the `count` that this prints. Actual was counted in the run that trained the profile.\n\n"
        }
        None => {
            "Alone, the pass does not do quite what it did in clang's pipeline. These counts are from there.\n\n"
        }
    };
    text += "| Block | Expected | Actual |\n|---|---:|---:|\n";
    let shown = found.as_ref().map_or(wanted, |(_, made)| made);
    let rows = shown.function.blocks.iter().zip(&shown.analyses.counts).zip(after.blocks(symbol));
    let mut wrong = Vec::from_iter(rows.filter(|((_, expected), (_, actual))| *expected != actual));
    wrong.sort_by_key(|((_, expected), (_, actual))| std::cmp::Reverse(expected.abs_diff(*actual)));
    for ((block, expected), (_, actual)) in wrong {
        _ = writeln!(text, "| `{}` | {expected} | {actual} |", block.name);
    }
    fs::write(folder.join("README.md"), text).map_err(Error::io(&folder))?;
    Ok(Finding { reproducer: Some(name), reproduces: found.is_some(), ..finding })
}

/// Whether they have the same blocks in the same order, and about the same counts.
fn is_alike(ours: &Believed, theirs: &Believed) -> bool {
    let successors = |own: &Believed| {
        Vec::from_iter(own.function.blocks.iter().map(|block| block.terminator.successors.clone()))
    };
    let mut counts = ours.analyses.counts.iter().zip(&theirs.analyses.counts);
    successors(ours) == successors(theirs)
        && counts.all(|(&a, &b)| a.abs_diff(b) <= 1 + a.max(b) / 100)
}
