//! `llheat report`: what goes into the page. `crates/page/tests` drives the page itself.

use serde_json::{Value, json};

use crate::sandbox::{REPEAT, Sandbox};

fn counted() -> Sandbox {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    sandbox.run("llheat run --cflags -O0 repeat.c");
    sandbox
}

pub fn data(sandbox: &Sandbox) -> Value {
    let element = r#"s|^<script id="data"[^>]*>\(.*\)</script>|\1|p"#;
    sandbox.run(&format!("sed -n '{element}' report.html | base64 -d | gunzip")).json()
}

fn notes(page: &Value) -> String {
    page["notes"].to_string()
}

#[test]
fn inputs_of_several_kinds_share_a_page() {
    let sandbox = counted();
    sandbox.write("stacks", "main;work 3\n");
    sandbox.run("mkdir traces; clang-22 -O2 -c -ftime-trace repeat.c -o traces/repeat.o");
    sandbox.run("llheat report stacks llheat-out traces");
    let page = data(&sandbox);
    assert_eq!(page["title"], "repeat");
    assert_eq!(page["counts"]["loops"][0]["iterations"], 10);
    assert_eq!(page["passes"]["compilations"], 1);
    assert_eq!(page["samples"]["names"], json!(["all", "main", "work"]));
    assert_eq!(page["notes"], json!([]));
}

#[test]
fn a_bad_input_is_named_on_the_page_and_none_but_bad_ones_make_no_page() {
    let sandbox = counted();
    sandbox.try_run("llheat report missing").assert_says(1, "missing");
    assert!(!sandbox.path("report.html").exists());
    sandbox.try_run("llheat report llheat-out missing").assert_says(1, "missing");
    assert!(notes(&data(&sandbox)).contains(r#""topic":"error","text":"missing"#));
}

#[test]
fn a_file_of_no_known_kind_is_one_error_but_a_late_report_is_found() {
    let sandbox = Sandbox::new(&[("repeat.c", REPEAT)]);
    let refused = sandbox.try_run("llheat report repeat.c");
    refused.assert_says(1, "repeat.c is of no kind that llheat knows");
    assert_eq!(refused.stderr.matches("error:").count(), 1, "{refused:?}");

    sandbox
        .run("seq 50000 > log; clang-22 -O2 -c -ftime-report repeat.c 2>> log; llheat report log");
    assert_eq!(data(&sandbox)["passes"]["compilations"], 1);
}

#[test]
fn source_reads_alike_however_it_was_saved() {
    let windows = format!("\u{feff}{REPEAT}").replace('\n', "\r\n");
    let sandbox = Sandbox::new(&[("my café.c", &windows)]);
    sandbox.run("llheat run --cflags -O0 'my café.c'; llheat report");
    let lines = &data(&sandbox)["counts"]["files"][0]["stretches"][0]["lines"];
    assert_eq!(*lines, json!(REPEAT.lines().collect::<Vec<_>>()));
}

#[test]
fn a_source_file_past_the_limit_is_not_read_to_its_end() {
    let sandbox = counted();
    sandbox.run("truncate -s 8G repeat.c; ulimit -v 2000000; llheat report");
    assert!(notes(&data(&sandbox)).contains("at most 256 MB"));
}

#[test]
fn source_that_changed_is_left_out() {
    let sandbox = counted();
    let report = || {
        sandbox.run("llheat report");
        let page = data(&sandbox);
        (page["counts"]["files"][0]["stretches"] != json!([]), notes(&page))
    };
    assert_eq!(report(), (true, "[]".into()));

    sandbox.run("touch -d tomorrow repeat.c");
    assert_eq!(report(), (true, "[]".into()));

    sandbox.write("repeat.c", &format!("// One more line.\n{REPEAT}"));
    let (has_text, said) = report();
    assert!(!has_text && said.contains("has changed since it was compiled"), "{said}");
}

#[test]
fn no_source_keeps_the_text_out() {
    let sandbox = counted();
    for (flag, has_text) in [("", true), ("--no-source", false)] {
        sandbox.run(&format!("llheat report {flag} -o - > report.html"));
        assert_eq!(data(&sandbox).to_string().contains("volatile int sink"), has_text);
    }
}

#[test]
fn a_baseline_of_another_kind_is_an_error_that_names_both() {
    let sandbox = counted();
    sandbox.write("stacks", "main;work 3\n");
    let outcome = sandbox.try_run("llheat report llheat-out --baseline stacks");
    outcome.assert_says(1, "stacks");
    outcome.assert_says(1, "llheat-out");
    assert_eq!(data(&sandbox)["changes"], json!([]));
}

#[test]
fn a_way_through_blocks_that_are_left_out_is_one_edge() {
    // Two hot loops of 19 blocks each. Of the 31 blocks that run once between them, one has room.
    let hot = format!("for (int i = 0; i < 99; i++) {{ {} }}", "if (!sink) sink = 0;".repeat(8));
    let cold = "if (!sink) sink = 0;".repeat(15);
    let source = format!("volatile int sink; int main(void) {{ {hot} {cold} {hot} }}");
    let sandbox = Sandbox::new(&[("two.c", &source)]);
    sandbox.run("llheat run --cflags -O0 two.c; llheat report");
    let page = data(&sandbox);
    let levels = &page["counts"]["graphs"][0]["levels"];
    let ways = |level: usize| -> Vec<&str> {
        let labels = levels[level]["plan"]["labels"].as_array().unwrap().iter();
        labels.filter_map(|it| it["lines"][0].as_str()?.strip_prefix("via ")).collect()
    };
    assert_eq!((ways(0), ways(1)), (vec!["30"], vec![]));
}
