//! The table of passes as JSON and CSV have it. The fields are fixed, because scripts read them.

use llheat_timing::{Part, PassRow, PassTable, Phase, PhaseRow, Time};
use serde_json::{Value, json};

pub const FIELDS: &[&str] =
    &["name", "wall", "user", "system", "instances", "share", "phase", "self", "total"];

pub fn row(row: &PassRow) -> Value {
    let Time { wall, user, system } = row.time;
    json!({
        "name": row.name, "wall": wall, "user": user, "system": system,
        "instances": row.instances, "share": row.share, "phase": row.phase.map(Phase::name),
        "self": row.own, "total": row.total, "parts": parts(&row.parts),
    })
}

/// The fields next to `rows`.
pub fn beside(table: &PassTable) -> Vec<(&'static str, Value)> {
    vec![
        ("phases", table.phases.iter().map(phase).collect()),
        ("unexplained", share_of(table.unexplained.time, table.unexplained.share)),
        ("total", share_of(table.total, 1.0)),
        ("compilations", table.compilations.into()),
        ("wrappers", parts(&table.wrappers)),
        ("analyses", parts(&table.analyses)),
    ]
}

fn phase(row: &PhaseRow) -> Value {
    let Time { wall, user, system } = row.time;
    json!({
        "name": row.phase.name(), "wall": wall, "user": user, "system": system, "share": row.share,
        "unexplained": row.unexplained.as_ref().map(|it| share_of(it.time, it.share)),
        "parts": parts(&row.parts),
    })
}

fn share_of(Time { wall, user, system }: Time, share: f64) -> Value {
    json!({ "wall": wall, "user": user, "system": system, "share": share })
}

fn parts(parts: &[Part]) -> Value {
    parts.iter().map(part).collect()
}

fn part(Part { name, time, share }: &Part) -> Value {
    let Time { wall, user, system } = time;
    json!({ "name": name, "wall": wall, "user": user, "system": system, "share": share })
}
