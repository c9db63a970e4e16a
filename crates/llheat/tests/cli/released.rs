//! What a release wrote must still open, and what it printed must still be printed.

use serde_json::Value;

use crate::sandbox::{Sandbox, check_all};

pub const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");

/// The file under json/, and the command that printed it.
const OUTPUTS: &[(&str, &str)] = &[
    ("loops", "loops counted"),
    ("loops-imported", "loops imported rust"),
    ("blocks", "blocks counted --program app --function digits --edges"),
    ("functions", "functions counted --program app"),
    ("functions-profile", "functions app.proftext"),
    ("calls", "calls counted --program app"),
    ("callees", "calls counted --program app --by callee"),
    ("check", "check damaged.ll imported"),
    ("passes", "passes report.txt"),
    ("passes-trace", "passes trace.json --by all --top 2"),
    ("tree", "tree new.folded"),
    ("tree-flat", "tree new.folded --flat"),
    ("diff", "diff old.folded new.folded"),
    ("diff-rust", "diff rust rust --by function --top 4"),
    ("diff-loops", "diff counted imported --program app"),
];

/// Sentences for people, whose wording may change.
const PROSE: [&str; 3] = ["warnings", "reason", "explanation"];

#[derive(Clone, Copy, PartialEq)]
enum Match {
    Values,
    /// For what differs from run to run. A list is known by its first item.
    Types,
}

fn released(name: &str) -> Value {
    let text = std::fs::read_to_string(format!("{RELEASED}/json/{name}.json")).unwrap();
    serde_json::from_str(&text).unwrap()
}

/// Samples are not exact, and neither is what a thread counted without atomic counters, which a bare profile may hold.
const CORRECTED: [(&str, &str, &str); 6] = [
    ("functions-profile.rows", ".quality", "inferred"),
    ("diff.rows", ".quality", "inferred"),
    ("diff-loops.rows[2]", ".quality", "inferred"),
    ("diff-loops.rows[2]", ".verdict", "unknown"),
    ("diff-loops.total", ".verdict", "unknown"),
    ("loops-imported.rows[3]", ".quality", "inferred"),
];

/// `new` may have more fields.
fn keeps(old: &Value, new: &Value, how: Match, place: &str) -> Result<(), String> {
    let correction =
        CORRECTED.iter().find(|(start, end, _)| place.starts_with(start) && place.ends_with(end));
    let is_kept = match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            return old.iter().try_for_each(|(key, old)| {
                let place = format!("{place}.{key}");
                let new = new.get(key).ok_or(format!("{place} is gone"))?;
                keeps(old, new, if PROSE.contains(&&**key) { Match::Types } else { how }, &place)
            });
        }
        (Value::Array(old), Value::Array(new)) if how == Match::Types || old.len() == new.len() => {
            let pairs = old.iter().zip(new).enumerate();
            return (pairs.take(if how == Match::Types { 1 } else { usize::MAX }))
                .try_for_each(|(at, (old, new))| keeps(old, new, how, &format!("{place}[{at}]")));
        }
        _ if how == Match::Types => {
            old.is_null() || std::mem::discriminant(old) == std::mem::discriminant(new)
        }
        _ if correction.is_some() => correction.is_some_and(|(.., now)| new == now),
        (Value::Number(old), Value::Number(new)) if old.is_f64() => {
            (old.as_f64().unwrap() - new.as_f64().unwrap()).abs() < 1e-9
        }
        _ => old == new,
    };
    is_kept.then_some(()).ok_or(format!("{place} was {old}, and is {new}"))
}

#[test]
fn released_files_give_the_released_json() {
    check_all(OUTPUTS.into(), |(name, command)| {
        let script = format!("cd '{RELEASED}'; llheat {command} --format json");
        keeps(&released(name), &Sandbox::new(&[]).try_run(&script).json(), Match::Values, name)
    });
}

#[test]
fn a_released_recording_merges_whole() {
    let merged = Sandbox::new(&[])
        .run(&format!("llheat merge '{RELEASED}/counted' -o sum; llheat loops sum --format json"));
    keeps(&released("loops"), &merged.json(), Match::Values, "loops").unwrap();
}

#[test]
fn commands_that_run_tools_keep_their_fields() {
    let sandbox = Sandbox::new(&[
        ("hot.c", include_str!("../annotate/hot.c")),
        ("app.c", include_str!("../released/sources/app.c")),
        ("digits.c", include_str!("../released/sources/digits.c")),
        (
            "compile_commands.json",
            r#"[{"directory": ".", "file": "app.c", "command": "clang-22 -c app.c -o app.o"},
                {"directory": ".", "file": "digits.c", "command": "clang-22 -c digits.c -o digits.o"}]"#,
        ),
    ]);
    let imported = sandbox.run(
        "clang-22 -fprofile-instr-generate app.c digits.c -o app; ./app
         llheat import . --profile default.profraw --format json",
    );
    keeps(&released("import"), &imported.json(), Match::Values, "import").unwrap();
    // The load of `sink` has no line, and on some processors it gets the most samples.
    let annotated = sandbox.run(
        "clang-22 -O2 -g hot.c -o hot; perf record -qN -e cpu-clock ./hot > /dev/null
         llheat annotate --where 'line>0' --top 1 --format json",
    );
    assert_eq!(annotated.rows().len(), 1);
    keeps(&released("annotate"), &annotated.json(), Match::Types, "annotate").unwrap();
}

#[test]
fn a_break_would_be_noticed() {
    let old = released("loops");
    let changed = |pointer: &str, value: Value| {
        let mut new = old.clone();
        *new.pointer_mut(pointer).unwrap() = value;
        keeps(&old, &new, Match::Values, "").unwrap_err()
    };
    assert_eq!(changed("/rows/0/entries", 1.into()), ".rows[0].entries was 2000, and is 1");
    assert_eq!(changed("/rows/0/trips", serde_json::json!({})), ".rows[0].trips.min is gone");
}
