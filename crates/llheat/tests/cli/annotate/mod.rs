//! `llheat annotate` and `llheat samples`: on real recordings, and on constructed ones whose answers are exact.

pub mod constructed;
mod recorded;
mod samples;

use crate::sandbox::{ON_ONE_CPU, Sandbox};

const HOT: &str = include_str!("../../annotate/hot.c");
const FOR_PROFILES: &str = "-O2 -gline-tables-only -fdebug-info-for-profiling";

/// The number of the line of hot.c that ends in this comment.
fn line_of(comment: &str) -> usize {
    HOT.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() + 1
}

/// Builds hot.c as `hot`, and records it in perf.data.
fn record(compiler: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("hot.c", HOT)]);
    sandbox.run(&format!(
        "{compiler} -Wl,--build-id hot.c -o hot
         {ON_ONE_CPU}
         perf record -q -o perf.data --no-buildid-cache -e cpu-clock -F 5000 --call-graph dwarf,512 ./hot"
    ));
    sandbox
}
