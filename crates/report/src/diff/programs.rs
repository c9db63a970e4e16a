//! The table of programs that heads a comparison of machine code.

use llheat_diff::programs::{ProgramChange, Suite};
use llheat_diff::{Change, Test, Unit, Verdict};
use llheat_model::text::{counted, number};
use llheat_table::{Beside, Column, Columns, Sheet, Style};
use serde_json::json;

use super::{amount, relative, total_to_json};

const SUSPICION: &str = "That may be a miscompile, or a program that is not deterministic.";

fn growth(fraction: f64) -> String {
    match fraction {
        0.0 => "no change".into(),
        _ if fraction.abs() < 0.00005 => {
            format!("{}<0.01%", if fraction < 0.0 { "-" } else { "+" })
        }
        _ => format!("{:+.2}%", fraction * 100.0),
    }
}

fn note(program: &ProgramChange) -> Option<String> {
    let same = match program.old == program.new {
        true => "same code",
        false => "same code, so the runs differ",
    };
    program.fault().or(program.has_same_code.then(|| same.into()))
}

fn columns<'a>() -> Columns<'a, &'a ProgramChange> {
    Columns::new([
        Column::new("program", |row: &'a ProgramChange| &*row.program).shown(40, Style::Text),
        Column::new("old", |row: &ProgramChange| row.old).shown(20, Style::Number),
        Column::new("new", |row: &ProgramChange| row.new).shown(30, Style::Number),
        Column::new("relative", ProgramChange::relative)
            .shown_as(10, "change", Style::Share)
            .cell(|row| row.relative().map(growth).unwrap_or_default()),
        Column::new("same_code", |row: &ProgramChange| row.has_same_code),
        Column::new("fault", ProgramChange::fault),
        Column::for_people(50, "note", Style::Caveat, |row| note(row).unwrap_or_default()),
    ])
}

pub fn sheet(suite: &Suite, unit: Unit, top: usize) -> Sheet {
    let flagged = suite.programs.iter().filter(|program| program.fault.is_some()).count();
    let (shown, rest) = suite.programs.split_at(top.max(flagged).min(suite.programs.len()));
    let mean = suite.geomean().map(|mean| format!(", geometric mean {}", growth(mean - 1.0)));
    let title = format!(
        "{} in {}{}",
        unit.name(),
        counted(suite.programs.len(), "programs"),
        mean.unwrap_or_default()
    );
    let caption = match suite.time {
        Some(_) => "Instructions are not time.",
        None => "Instructions are not time; `compare --time` measures that.",
    };
    let odd = suite.programs.iter().filter(|it| it.old.is_some());
    let odd = odd.filter_map(|it| Some(format!("{}: {}", it.program, it.fault.as_ref()?)));
    let mut head = Vec::from_iter(
        odd.chain(suite.differences.iter().cloned())
            .map(|it| format!("Look first: {it}. {SUSPICION}")),
    );
    head.extend(
        suite.compilers.iter().map(|[old, new]| format!("Old is {old}, and new is {new}.")),
    );
    head.extend(suite.time.map(|(change, runs)| time(&change, runs)));
    let same = rest.iter().filter(|program| program.has_same_code).count() as u64;
    let rest = (!rest.is_empty()).then(|| {
        format!("and {}, {} with the same code", counted(rest.len(), "more programs"), number(same))
    });
    let title = title[..1].to_uppercase() + &title[1..];
    Sheet { head, rest, ..columns().sheet(&Vec::from_iter(shown)).titled(title, caption) }
}

fn time(change: &Change, runs: usize) -> String {
    let [old, new] = [change.old, change.new].map(|cost| amount(cost, Unit::Seconds));
    let verdict = if change.verdict == Verdict::Real { "real" } else { "which may be noise" };
    format!(
        "The plain builds took {old} → {new} ({}, {verdict}), as means of {runs} runs in turns.",
        relative(change)
    )
}

pub fn beside(suite: &Suite) -> Beside {
    let time = suite.time.map(|(change, _)| total_to_json(change, Unit::Seconds, Test::Welch));
    vec![
        ("level", json!("machine")),
        ("programs", columns().to_json(&Vec::from_iter(&suite.programs))),
        ("geomean", json!(suite.geomean())),
        ("differences", json!(suite.differences)),
        ("time", json!(time)),
    ]
}
