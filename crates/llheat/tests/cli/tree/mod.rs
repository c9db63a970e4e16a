//! `llheat record` and `llheat tree`.

mod bad_input;
mod exports;
mod record;
mod recordings;
mod texts;
mod views;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::sandbox::Sandbox;

const SLP: &str = include_str!("../../stacks/slp.folded");
/// `HOME` holds perf's build-id cache.
const RECORD: &str =
    "HOME=$PWD perf record -q --no-bpf-event -m 4M -F 1500 -e cpu-clock:u -o perf.data";

/// With the program `work`, built with these flags.
fn built(flags: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("work.cpp", include_str!("../../stacks/work.cpp"))]);
    sandbox.run(&format!("clang-22 -O1 -fno-exceptions -pthread {flags} work.cpp -o work"));
    sandbox
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
fn row<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    let found = rows.iter().find(|row| row["function"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {rows:#?}"))
}

/// The nodes of a tree, by their paths such as `main;parse`.
fn paths(rows: &[Value]) -> BTreeMap<String, &Value> {
    let mut all = BTreeMap::new();
    for row in rows {
        let name = row["function"].as_str().unwrap();
        let below = paths(row["children"].as_array().unwrap());
        all.extend(below.into_iter().map(|(path, node)| (format!("{name};{path}"), node)));
        all.insert(name.into(), row);
    }
    all
}

/// The total of the nodes whose paths end so.
fn total(rows: &[Value], ending: &str) -> f64 {
    let paths = paths(rows).into_iter();
    paths
        .filter(|it| format!(";{}", it.0).ends_with(&format!(";{ending}")))
        .map(|it| number(&it.1["total"]))
        .sum()
}
