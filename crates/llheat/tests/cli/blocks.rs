//! `llheat blocks`. In the files of tests/blocks, each block's frequency is in the comment on its
//! label: a number, a fraction, or `unbounded`.

use std::fs;
use std::path::Path;

use crate::sandbox::{REPEAT, Sandbox};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/blocks");

#[test]
fn every_frequency_holds_in_text_and_in_bitcode() {
    for file in fs::read_dir(Path::new(CASES)).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&file).unwrap();
        let sandbox = Sandbox::new(&[("case.ll", &text)]);
        let rows = sandbox.rows("llheat blocks case.ll --sort source");
        assert_eq!(rows, sandbox.rows("llvm-as-22 case.ll; llheat blocks case.bc --sort source"));
        let answers: Vec<_> = text.lines().filter_map(|line| line.split_once(": ; ")).collect();
        assert_eq!(rows.len(), answers.len());
        for (row, (block, answer)) in rows.iter().zip(answers) {
            assert_eq!(row["block"], block);
            assert_eq!(
                (row["unbounded"] == true, row["frequency"].is_null()),
                (answer == "unbounded", answer == "unbounded")
            );
            if let Some(frequency) = row["frequency"].as_f64() {
                let (over, under) = answer.split_once('/').unwrap_or((answer, "1"));
                let expected = over.parse::<f64>().unwrap() / under.parse::<f64>().unwrap();
                assert!((frequency - expected).abs() <= 1e-14 * expected, "{row} is not {answer}");
            }
            assert_eq!(
                row["quality"],
                if row["count"].is_null() { "estimated" } else { "inferred" }
            );
        }
    }
}

#[test]
fn frequencies_and_edges_print_in_plain_decimal() {
    let sandbox = Sandbox::new(&[]);
    let table = |flags: &str| {
        sandbox
            .run(&format!(
                "cat '{CASES}/frequencies.ll' | llheat blocks - --function diamond {flags}"
            ))
            .stdout
    };
    let expected = "\
frequency  quality    block  edges                         function
      1.0  estimated  entry  then 0.941176, else 0.058824  diamond
 0.941176  estimated  then   exit 1.0                      diamond
 0.058824  estimated  else   exit 1.0                      diamond
      1.0  estimated  exit                                 diamond
estimated: there is no profile for the function
";
    assert!(table("--edges").ends_with(expected), "{}", table("--edges"));
    assert!(table("--precision 3").contains(" 0.059  estimated  else"));
    assert!(
        table("--precision 2 --format csv --edges")
            .contains(",entry,,,1.0,1.0,false,,0,,,estimated,then:0.94: else:0.06:")
    );
}

#[test]
fn a_loop_with_no_way_out_is_unbounded() {
    let sandbox = Sandbox::new(&[]);
    let command = format!("llheat loops '{CASES}/guesses.ll' --function endless");
    assert_eq!(
        sandbox.brief(&command, "entries iterations mean work unbounded quality"),
        ["null null null null true estimated"]
    );
    assert!(sandbox.run(&command).stdout.contains("unbounded"));
}

#[test]
fn a_recording_has_every_blocks_count() {
    let source = "#include <stdlib.h>
static void check(int i) { if (i == 7) exit(0); }
int main(void) {
  for (int i = 0; i < 9; i++)
    if (i % 3)
      check(i);
}";
    let sandbox = Sandbox::new(&[("p.c", source)]);
    sandbox.run("llheat run --cflags -O0 p.c");
    let rows = sandbox.brief("llheat blocks --function main", "block count frequency quality");
    let expected = [
        "entry 1 1.0",
        "for.body 8 8.0",
        "for.cond 8 8.0",
        "for.end 0 0.0",
        "for.inc 7 7.0",
        "if.end 7 7.0",
        "if.then 5 5.0",
    ];
    assert_eq!(rows, expected.map(|row| format!("{row} exact")));
    assert_eq!(
        sandbox.brief("llheat blocks --function check --top 2", "count frequency"),
        ["1 0.2", "5 1.0"]
    );
    assert_eq!(
        sandbox.brief("llheat check", "function block amount cause"),
        ["check if.then 1 no-return", "main if.then 1 no-return"]
    );
}

#[test]
fn the_source_has_counts_and_trips_in_its_margin() {
    let source = "volatile int sink;
int main(void) {
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < i; j++)
\tsink++; /* \u{1b} */
}
";
    let sandbox = Sandbox::new(&[("p.c", source)]);
    let listing = sandbox.run("llheat run --cflags -O0 p.c >&2; llheat blocks --source").stdout;
    let expected = "\
count  entries × trip    line
                            1  volatile int sink;
                            2  int main(void) {
    5  1 × 4                3    for (int i = 0; i < 4; i++)
   10  4 × 1.5 (0 to 3)     4      for (int j = 0; j < i; j++)
    6                       5          sink++; /* \\u{1b} */
    1                       6  }
";
    assert!(listing.ends_with(expected), "{listing}");
    sandbox
        .try_run("rm p.c; llheat blocks --source")
        .assert_says(1, "p.c: it cannot be read (file not found)");
    sandbox
        .try_run(&format!("llheat blocks --source '{CASES}/guesses.ll'"))
        .assert_says(1, "compile the IR with -g");
}

#[test]
fn a_function_is_drawn_with_all_its_blocks() {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    sandbox.run("llheat run --cflags -O0 repeat.c");
    let rows = sandbox.rows("llheat blocks --edges");
    let dot = sandbox.run("llheat blocks --format dot").stdout;
    let edges: usize = rows.iter().map(|row| row["edges"].as_array().unwrap().len()).sum();
    assert_eq!((dot.starts_with("digraph"), dot.matches(" -> ").count()), (true, edges));
    let svg = sandbox.run("llheat blocks --format svg --function main").stdout;
    assert!(
        rows.iter().all(|row| svg.contains(&format!(">{}<", row["block"].as_str().unwrap()))),
        "{svg}"
    );
    assert!(svg.contains("frequency 11.0"));
    sandbox
        .try_run("llheat blocks --format svg --function absent")
        .assert_says(1, "no function to draw");
}
