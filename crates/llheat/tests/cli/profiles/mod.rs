//! LLVM's profiles as inputs, with each version's llvm-profdata and compiler as the oracle.

mod bad_input;
mod folders;
mod limits;
mod merging;
mod samples;
mod variants;
mod versions;

use serde_json::Value;

use crate::sandbox::Sandbox;

const VERSIONS: [u32; 6] = [13, 14, 15, 16, 19, 22];

/// Has local functions, indirect calls (some to code without counters), copies of several sizes,
/// a function that never runs, and two whose hashes are digests.
const PROGRAM: &str = "#include <stdlib.h>
#include <string.h>
#define TESTS(n) if (x % n == 1) x += n; if (x % n == 2) x--; if (x & n) x ^= 1; if (x > n) x -= 2;
char from[64], to[64];
static int twice(int x) { return 2 * x; }
int branchy(int x) { TESTS(3) TESTS(5) TESTS(7) return x; }
static int loopy(int x) { for (int i = 0; i < 3; i++) { TESTS(4) TESTS(6) TESTS(9) } return x; }
int never(int x) { return x ? 1 : 2; }
int (*volatile table[])(int) = {twice, twice, twice, twice, twice, branchy, loopy, abs, ffs};
int main(int argc, char **argv) {
  int sum = 0;
  for (int i = 0, n = atoi(argv[1]); i < n; i++) {
    sum += table[i % 9](i) & 3;
    memcpy(to, from, i % 5 ? 8 : i % 32);
  }
  return sum < 0;
}
";

/// Builds `PROGRAM`, and leaves two runs' profiles in `one.profraw` and `two.profraw`.
fn profiled(compiler: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("p.c", PROGRAM)]);
    sandbox.run(&format!(
        "{compiler} -w p.c -o p
         LLVM_PROFILE_FILE=one.profraw ./p 100000; LLVM_PROFILE_FILE=two.profraw ./p 777"
    ));
    sandbox
}

/// A text profile's record.
fn record(name: &str, hash: u64, counters: &[u64]) -> String {
    let counts: String = counters.iter().map(|count| format!("{count}\n")).collect();
    format!("{name}\n{hash}\n{}\n{counts}\n", counters.len())
}

fn numbers(line: &str) -> Vec<u64> {
    line.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
}

/// The last number on the line that begins with `label`.
#[track_caller]
fn shown(text: &str, label: &str) -> u64 {
    let line = text.lines().find(|line| line.starts_with(label));
    *numbers(line.unwrap_or_else(|| panic!("no {label} in {text}"))).last().unwrap()
}

/// Holds our JSON against the text of `llvm-profdata show --detailed-summary`.
#[track_caller]
fn assert_same_summary(ours: &Value, part: usize, theirs: &str) {
    let summary = &ours["summaries"][part];
    for (field, label) in [
        ("functions", "Total functions"),
        ("max_function_count", "Maximum function count"),
        ("counters", "Total number of blocks"),
        ("total", "Total count"),
    ] {
        assert_eq!(summary[field], shown(theirs, label), "{field} in {theirs}");
    }
    match summary["max_internal_count"].as_u64() {
        Some(count) => assert_eq!(count, shown(theirs, "Maximum internal block count")),
        // LLVM 22 no longer shows this for samples.
        None if !theirs.contains("Maximum block count") => {}
        None => assert_eq!(summary["max_count"], shown(theirs, "Maximum block count")),
    }
    // The oldest versions show only seven cut-offs.
    let lines: Vec<_> =
        theirs.lines().filter_map(|line| line.split_once("with count >=")).collect();
    assert!(lines.len() >= 7, "{theirs}");
    for (before, after) in lines {
        let (min_count, percent) = (numbers(after)[0], after.split(' ').nth(4).unwrap());
        let share = percent.trim_end_matches('%').parse::<f64>().unwrap() / 100.0;
        let is_same = |it: &&Value| (it["cutoff"].as_f64().unwrap() - share).abs() < 1e-7;
        let own = summary["cutoffs"].as_array().unwrap().iter().find(is_same).unwrap();
        assert!(
            own["counters"] == numbers(before)[0] && own["min_count"] == min_count,
            "{own} {theirs}"
        );
        match percent.trim_end_matches('%') {
            "99" => assert_eq!(ours["thresholds"][part]["hot"], min_count),
            "99.9999" => assert_eq!(ours["thresholds"][part]["cold"], min_count),
            _ => {}
        }
    }
}

impl Sandbox {
    #[track_caller]
    fn functions(&self, paths: &str) -> Value {
        self.run(&format!("llheat functions {paths} --format json")).json()
    }

    /// Both scripts must print the same, and something.
    #[track_caller]
    fn assert_same_output(&self, ours: &str, theirs: &str) -> String {
        let (own, other) = (self.run(ours).stdout, self.run(theirs).stdout);
        assert!(own == other && !own.is_empty(), "{ours}\n{own}\n{theirs}\n{other}");
        own
    }

    /// `script` names the profile as `$P`.
    #[track_caller]
    fn assert_same_with_both(&self, script: &str) -> String {
        self.assert_same_output(&format!("P=ours; {script}"), &format!("P=theirs; {script}"))
    }
}
