//! Traces whose answers were worked out by hand, whole and damaged.

use std::collections::HashSet;

use llheat_timing::{Filter, Query, Sum, Traces, Unit, View, ViewRow, Warning, is_trace};

const VIEWS: [View; 5] = [View::Instance, View::File, View::Function, View::Header, View::Template];

/// Start and end in milliseconds, name and detail, in the order in which they end.
const EVENTS: &[(u32, u32, &str, &str)] = &[
    (3, 4, "InstantiateClass", "Fib<1>"),
    (2, 6, "InstantiateClass", "Fib<2>"),
    (1, 10, "Source", "/usr/lib/../include/inner.h"),
    // It begins in one header and ends in another.
    (8, 12, "ParseClass", "S"),
    (0, 15, "Source", "./outer.h"),
    (16, 19, "InstantiateFunction", "run<\\\"a\\\">"),
    (0, 20, "Frontend", ""),
    (21, 23, "MemorySSAAnalysis", "f"),
    (20, 30, "GVNPass", "f"),
    (30, 34, "LICMPass", "for.body"),
    (20, 35, "PassManager<llvm::Function>", "f"),
    (35, 40, "GVNPass", "g"),
    (40, 43, "InlinerPass", "(g)"),
    (20, 50, "Optimizer", ""),
    (51, 53, "RunLoopPass", "Loop Strength Reduction"),
    (50, 54, "RunPass", "Loop Pass Manager"),
    (54, 60, "RunPass", "Greedy Register Allocator"),
    (50, 62, "OptFunction", "g"),
    (50, 64, "OptModule", "a.cpp"),
    (50, 65, "CodeGenPasses", ""),
    (20, 66, "Backend", ""),
    (0, 70, "ExecuteCompiler", ""),
    (0, 18, "Total GVNPass", ""),
    (0, 13, "Total RunPass", ""),
];

fn events() -> Vec<String> {
    let event = |&(start, end, name, detail): &(u32, u32, &str, &str)| {
        let (start, end) = (start * 1000, end * 1000);
        let (thread, length) = (r#""pid":1,"tid":1"#, end - start);
        let detail = match name.starts_with("Total") {
            true => r#"{"count":9,"avg ms":2}"#.into(),
            false => format!(r#"{{"detail":"{detail}"}}"#),
        };
        match name {
            "Source" => format!(
                r#"{{{thread},"ts":{start},"cat":"Source","ph":"b","id":0,"name":"Source","args":{detail}}},{{{thread},"ts":{end},"ph":"e","id":0,"name":"Source"}}"#
            ),
            _ => format!(
                r#"{{{thread},"ts":{start},"ph":"X","dur":{length},"name":"{name}","args":{detail}}}"#
            ),
        }
    };
    EVENTS.iter().map(event).collect()
}

fn trace(events: &[String]) -> String {
    format!(r#"{{"traceEvents":[{}],"beginningOfTime":1}}"#, events.join(","))
}

fn read(text: &[u8], filter: Filter) -> (Sum, Vec<Warning>) {
    let query = Query { views: VIEWS.into(), filter, is_by_pass: true };
    let (mut traces, mut warnings) = (Traces::new(&query), Vec::new());
    traces.read(&mut &*text, Unit { path: "a.json", source: None }, &mut warnings).unwrap();
    (traces.finish(), warnings)
}

fn whole(filter: Filter) -> Sum {
    read(trace(&events()).as_bytes(), filter).0
}

fn only(name: &str) -> Option<HashSet<String>> {
    Some([name.to_owned()].into())
}

fn ms(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e3
}

/// Name, total, self and count.
fn brief(rows: &[ViewRow]) -> String {
    let rows = rows
        .iter()
        .map(|row| format!("{} {} {} {}", row.name, ms(row.total), ms(row.own), row.count));
    rows.collect::<Vec<_>>().join(", ")
}

fn view(sum: &Sum, view: View) -> String {
    brief(&sum.breakdown(view).rows)
}

#[test]
fn passes_have_the_runs_that_only_the_totals_show() {
    let table = whole(Filter::default()).passes();
    let rows = table.rows.iter().map(|row| {
        format!(
            "{} {} {} {}",
            row.name,
            ms(row.time.wall.unwrap()),
            ms(row.own.unwrap()),
            row.instances.unwrap()
        )
    });
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            "GVNPass 18 16 9",
            "Greedy Register Allocator 6 6 1",
            "LICMPass 4 4 1",
            "InlinerPass 3 3 1",
            "Loop Strength Reduction 2 2 1"
        ]
    );
    let phases: Vec<_> = table.phases.iter().map(|row| ms(row.time.wall.unwrap())).collect();
    assert_eq!((phases, table.unexplained.time.wall), (vec![20.0, 30.0, 15.0, 5.0], Some(0.037)));
    assert_eq!(table.phases[2].parts[0].time.wall, Some(0.003), "the runs that were too short");
    assert_eq!(table.rows[0].time.user, None);
}

#[test]
fn every_view() {
    let sum = whole(Filter::default());
    assert_eq!(view(&sum, View::File), "a.cpp 70 70 1");
    assert_eq!(sum.breakdown(View::File).rows[0].split.unwrap().back_end, Some(0.046));
    assert_eq!(view(&sum, View::Function), "g 20 20 1, f 15 15 1");
    assert_eq!(view(&sum, View::Header), "outer.h 15 6 1, /usr/include/inner.h 9 9 1");
    assert_eq!(sum.breakdown(View::Header).rows[1].chains[0].headers, ["outer.h".into()]);
    assert_eq!(view(&sum, View::Template), "Fib<2> 4 3 1, run<\"a\"> 3 3 1, Fib<1> 1 1 1");
    assert_eq!(brief(&sum.breakdown(View::Template).families), "Fib<$> 4 4 2, run<$> 3 3 1");
    let runs = sum.instances().rows;
    assert_eq!((&*runs[0].name, runs[0].time.wall), ("GVNPass on f in a.cpp", Some(0.01)));
    assert_eq!(ms(runs.iter().filter_map(|row| row.time.wall).sum()), 33.0);
}

#[test]
fn drill_down() {
    let gvn = whole(Filter { passes: only("GVNPass"), ..Filter::default() });
    assert_eq!(view(&gvn, View::Function), "f 10 10 1, g 5 5 1");
    assert_eq!(view(&gvn, View::File), "a.cpp 18 18 1");
    let in_f = whole(Filter { functions: only("f"), ..Filter::default() }).passes().rows;
    assert_eq!(in_f.iter().map(|row| ms(row.time.wall.unwrap())).collect::<Vec<_>>(), [10.0, 4.0]);
    let inner = whole(Filter { headers: only("/usr/include/inner.h"), ..Filter::default() });
    assert_eq!(view(&inner, View::Template), "Fib<2> 4 3 1, Fib<1> 1 1 1");
    assert_eq!(view(&inner, View::File), "a.cpp 9 9 1");
    let fib = whole(Filter { templates: only("Fib<2>"), ..Filter::default() });
    assert_eq!(view(&fib, View::File), "a.cpp 4 4 1");
}

#[test]
fn order_and_spelling_do_not_matter() {
    let tables = |sum: Sum| (sum.passes(), VIEWS.map(|view| sum.breakdown(view)));
    let expected = tables(whole(Filter::default()));
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..50 {
        let mut events = events();
        random.shuffle(&mut events);
        let value: serde_json::Value = serde_json::from_str(&trace(&events)).unwrap();
        let list = value["traceEvents"].to_string();
        for text in [trace(&events), format!("{value:#}"), list] {
            assert!(is_trace(text.as_bytes()), "{text}");
            assert_eq!(tables(read(text.as_bytes(), Filter::default()).0), expected);
        }
    }
}

#[test]
fn events_may_straddle_the_buffer() {
    let (sum, warnings) = read(trace(&events()).repeat(200).as_bytes(), Filter::default());
    assert_eq!((sum.passes().total.wall, sum.compilations(), warnings), (Some(14.0), 200, vec![]));
    let long = trace(&events()).replace("Fib<1>", &format!("Fib<{}>", "1".repeat(300_000)));
    assert_eq!(read(long.as_bytes(), Filter::default()).0.breakdown(View::Template).rows.len(), 3);
}

#[test]
fn a_cut_trace_gives_the_events_before_the_cut() {
    let text = trace(&events());
    let (sum, warnings) =
        read(&text.as_bytes()[..text.find("InlinerPass").unwrap()], Filter::default());
    assert_eq!(view(&sum, View::Function), "f 15 15 1, g 5 5 1");
    assert!(warnings[0].message.contains("cut short at byte"), "{warnings:?}");
    let early =
        read(&text.as_bytes()[..text.find("InstantiateFunction").unwrap()], Filter::default());
    assert_eq!(early.0.breakdown(View::Header).rows[0].share, 1.0);
}

#[test]
fn damage_is_not_parsed_again_and_again() {
    let nest = r#"{"traceEvents":["#.repeat(50_000);
    assert_eq!(read(nest.as_bytes(), Filter::default()).1.len(), 1);
    let warnings = read((nest[..16 * 500].to_owned() + "?").as_bytes(), Filter::default()).1;
    assert_eq!(warnings.len(), 101);
    assert_eq!(warnings[100].message, "after 100 damaged traces, the rest is not read");
}

#[test]
fn a_linker_does_not_count_its_wait_for_other_threads() {
    let events = [(2, 2, 3, "OptModule"), (1, 0, 10, "Run ThinLTO"), (3, 4, 4, "OptModule")];
    let events = events.map(|(thread, start, length, name)| {
        format!(r#"{{"tid":{thread},"ph":"X","ts":{start}e3,"dur":{length}e3,"name":"{name}"}}"#)
    });
    let table = read(trace(&events).as_bytes(), Filter::default()).0.passes();
    let phases = table.phases.iter().map(|row| (row.phase.name(), ms(row.time.wall.unwrap())));
    assert_eq!(Vec::from_iter(phases), [("code generation", 7.0), ("link", 4.0)]);
}

#[test]
fn damage_gives_only_finite_times() {
    let whole = trace(&events()).into_bytes();
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..3000 {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..bytes.len());
            let pieces =
                ["", "9", "0", "99999999999999", "1e300", "-", "\"", "\\", "}", "]", "(", "<", "é"];
            bytes.splice(at..at + random.usize(..2), random.choice(pieces).unwrap().bytes());
        }
        let sum = read(&bytes, Filter::default()).0;
        let rows = VIEWS.into_iter().flat_map(|view| sum.breakdown(view).rows);
        let passes = sum.passes().rows.into_iter().map(|row| row.time.wall.unwrap());
        assert!(
            rows.map(|row| row.total).chain(passes).all(|time| time.is_finite() && time >= 0.0)
        );
    }
}
