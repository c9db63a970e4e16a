//! `llheat calls`: rows, thresholds and advice.

mod bad_input;
mod counts;
mod remarks;
mod replay;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, brief, field};

const ELSEWHERE: &str = "int elsewhere(int x) { return x; }\n";

fn sites() -> Sandbox {
    Sandbox::new(&[("p.c", include_str!("../../calls/sites.c")), ("other.c", ELSEWHERE)])
}

fn recorded() -> Sandbox {
    let sandbox = sites();
    sandbox.run("llheat run p.c other.c");
    sandbox
}

fn on_line(rows: &[Value], line: u32) -> &Value {
    rows.iter().find(|row| row["line"] == line).unwrap_or_else(|| panic!("no call on line {line}"))
}

#[test]
fn a_recording_gives_each_site_its_count_and_advice() {
    let sandbox = recorded();
    let rows = sandbox.rows("llheat calls");
    let expected = [
        (20, "rarely small 1 cold keep", "cold; "),
        (24, "main large 100000 hot inline", "within the limit of 1,500"),
        (25, "main never 100000 hot cannot", "noinline"),
        (26, "main elsewhere 100000 hot cannot", "(other.c), so LTO is needed"),
        (27, "main null 100000 hot cannot", "indirect"),
        (28, "main first 100000 hot cannot", "variable arguments"),
        (30, "main large 1 cold keep", "over the limit of 22"),
        (31, "main rarely 1 cold no opinion", "within the limit of 22"),
        (11, "fib fib 2 warm cannot", "is recursive"),
        (13, "even odd 2 warm cannot", "mutually recursive"),
        (34, "main abort 0 cold cannot", "a library"),
    ];
    for (line, facts, reason) in expected {
        let row = on_line(&rows, line);
        assert_eq!(brief(std::slice::from_ref(row), "caller callee count hotness advice"), [facts]);
        assert!(field(row, "reason").contains(reason), "{row}");
    }
    assert_eq!(rows.len(), 15, "va_start and va_end are intrinsics, and have no rows");
    assert!(rows.iter().all(|row| row["quality"] == "exact"));
    assert!(rows.is_sorted_by(|a, b| a["count"].as_u64() >= b["count"].as_u64()));
    assert_eq!(on_line(&rows, 24)["loop"], json!({"header": "for.cond", "line": 23, "depth": 1}));
    assert_eq!(
        (&on_line(&rows, 30)["loop"], &on_line(&rows, 30)["column"]),
        (&Value::Null, &json!(3))
    );

    let chosen = sandbox.brief("llheat calls --callee large --hotness cold,warm", "line");
    assert_eq!(chosen, ["30"]);
    assert_eq!(sandbox.brief("llheat calls --advice inline", "line"), ["24"]);
    let csv = sandbox.run("llheat calls --format csv").stdout;
    assert_eq!(csv.lines().count(), 16);
    assert!(csv.contains(",for.cond,23,1,100000,"), "{csv}");
}

#[test]
fn thresholds_follow_the_flags() {
    let sandbox = recorded();
    let thresholds = |flags: &str| {
        let found = sandbox.run(&format!("llheat calls {flags} --format json")).json();
        brief(found["thresholds"].as_array().unwrap(), "program hot cold max_count source")
            .remove(0)
    };
    // The loop's header leads with 100,001. Its body's blocks, `left` and `right` follow.
    assert_eq!(thresholds("--cold-cutoff 99%"), "p 25000 25000 100001 counts");
    assert_eq!(
        thresholds("--hot-cutoff 0.01 --cold-cutoff 500000"),
        "p 100001 100000 100001 counts"
    );
    assert!(thresholds("--hot-fraction 0.5").starts_with("p 50001 "));
    let head = sandbox.run("llheat calls --cold-cutoff 99%").stdout;
    assert!(
        head.contains("maximum count 100,001; hot from 25,000 (99% cut-off), cold up to 25,000"),
        "{head}"
    );
    assert_eq!(
        sandbox
            .brief("llheat calls --hot-fraction 1 --callee never --cold-cutoff 0.999", "hotness"),
        ["warm"]
    );
    sandbox.try_run("llheat calls --hot-cutoff 99").assert_says(2, "as 99%");
    sandbox.try_run("llheat calls --hot-fraction 2").assert_says(2, "above 100%");
}

#[test]
fn a_hint_for_the_callee_misjudges_its_cold_site() {
    let sandbox = recorded();
    let hints = |flags: &str| {
        sandbox.brief(
            &format!("llheat functions --function right --function small {flags}"),
            "function hint",
        )
    };
    assert_eq!(hints(""), ["right inlinehint", "small cold"]);
    // `right` has 25,000 of about 500,000 entries.
    assert_eq!(hints("--hint-share 6% --cold-share 0"), ["right none", "small none"]);

    let misjudged = |flags: &str| {
        let rows = sandbox.rows(&format!("llheat calls --by callee --callee large {flags}"));
        assert_eq!(brief(&rows, "entries sites hot_sites cold_sites"), ["100001 2 1 1"]);
        brief(rows[0]["misjudged"].as_array().unwrap(), "line hotness")
    };
    assert_eq!(misjudged(""), ["30 cold"]);
    assert_eq!(misjudged("--hint-share 50%"), ["24 hot"]);
    let table = sandbox.run("llheat calls --by callee").stdout;
    assert!(table.contains("1 cold site: p.c:30"), "{table}");
}

#[test]
fn calls_can_be_ordered_and_chosen_by_a_plain_name() {
    let source = "namespace { void a(int) {} void ab(int) {} }
int main() {
  ab(1);
  for (int i = 0; i < 2; i++) a(i);
  ab(2);
  if (sizeof(int) == 4) return 0;
}
void never() { a(3), ab(4); }
";
    let sandbox = Sandbox::new(&[("p.cpp", source)]);
    sandbox.run("llheat run p.cpp");
    let lines = |flags: &str| -> Vec<String> {
        sandbox.rows(&format!("llheat calls {flags}")).iter().map(|it| field(it, "line")).collect()
    };
    assert_eq!(lines(""), ["4", "3", "5", "8", "8"]);
    assert_eq!(lines("--sort source --top 3"), ["3", "4", "5"]);
    assert_eq!(lines("--sort callee"), ["4", "8", "3", "5", "8"]);
    assert_eq!(lines("--callee '(anonymous namespace)::a'"), ["4", "8"]);
    let table = |top: usize| sandbox.run(&format!("llheat calls --top {top}")).stdout;
    assert!(table(3).contains("and 2 more calls, which never ran") && !table(2).contains("never"));
}
