//! Instructions and lines for JSON and CSV. The fields are fixed, because scripts read them.

use llheat_binary::annotation::{Annotation, LineRow, Loop, Place, Region, Row};
use serde_json::{Value, json};

use super::Report;

pub const INSTRUCTION_FIELDS: &[&str] = &[
    "address",
    "instruction",
    "samples",
    "share",
    "profile_share",
    "target",
    "jump",
    "loop",
    "function",
    "file",
    "line",
];
pub const LINE_FIELDS: &[&str] =
    &["function", "file", "line", "samples", "share", "profile_share", "instructions", "source"];

pub fn instruction(annotation: &Annotation, row: &Row) -> Value {
    let frames: Vec<Value> = row.frames.iter().map(frame).collect();
    let innermost = |field| frames.first().map(|frame| &frame[field]);
    json!({
        "address": row.address.to_string(),
        "instruction": row.instruction,
        "samples": row.heat.samples,
        "share": annotation.share(row.heat),
        "profile_share": row.heat.share_of(annotation.profile),
        "target": row.target.as_ref().map(|name| &name.full),
        "jump": row.jump.map(|row| address(annotation, row)),
        "loop": row.in_loop.map(|index| index + 1),
        "function": innermost("function"),
        "file": innermost("file"),
        "line": innermost("line"),
        "frames": frames,
    })
}

fn frame(place: &Place) -> Value {
    let name = place.function.as_ref();
    json!({
        "function": name.map(|name| &name.full),
        "symbol": name.and_then(|name| name.symbol.as_ref()),
        "file": place.file.as_deref(),
        "line": place.line,
        "column": place.column,
    })
}

pub fn line(annotation: &Annotation, line: &LineRow) -> Value {
    json!({
        "function": line.place.and_then(|it| Some(&it.function.as_ref()?.full)),
        "file": line.place.and_then(|it| it.file.as_deref()),
        "line": line.place.and_then(|it| it.line),
        "samples": line.heat.samples,
        "share": annotation.share(line.heat),
        "profile_share": line.heat.share_of(annotation.profile),
        "instructions": line.instructions,
        "source": line.place.and_then(|it| it.source.as_deref()),
    })
}

pub fn beside(report: &Report) -> Vec<(&'static str, Value)> {
    let annotation = report.annotation;
    let machine_loop = |(index, it): (usize, &Loop)| {
        json!({
            "id": index + 1,
            "header": address(annotation, it.header),
            "parent": it.parent.map(|index| index + 1),
            "depth": it.depth,
            "instructions": it.instructions,
            "samples": it.heat.samples,
            "share": annotation.share(it.heat),
        })
    };
    let region = |it: &Region| {
        json!({
            "first": address(annotation, it.rows.start),
            "last": address(annotation, it.rows.end - 1),
            "samples": it.heat.samples,
            "share": annotation.share(it.heat),
        })
    };
    vec![
        ("function", json!(annotation.name.full)),
        ("symbol", json!(annotation.name.symbol)),
        ("binary", json!(annotation.binary.to_string_lossy())),
        ("event", json!(report.event)),
        ("samples", json!(annotation.heat.samples)),
        ("share", json!(annotation.heat.share_of(annotation.profile))),
        ("loops", annotation.loops.iter().enumerate().map(machine_loop).collect()),
        ("regions", annotation.regions().iter().map(region).collect()),
    ]
}

fn address(annotation: &Annotation, row: usize) -> String {
    annotation.rows[row].address.to_string()
}
