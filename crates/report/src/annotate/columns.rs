//! The columns of instructions and of source lines.

use llheat_binary::annotation::{Annotation, Heat, LineRow, Loop, Place, Region, Row};
use llheat_table::{Beside, Column, Columns, Style, Value};
use serde_json::json;

use super::places::{inline_chain, instruction, loop_name, position, short_name};

fn unit(annotation: &Annotation) -> &'static str {
    if annotation.is_counted { "count" } else { "samples" }
}

fn heat<'a, R: Copy + 'a>(annotation: &'a Annotation, heat: fn(R) -> Heat) -> [Column<'a, R>; 3] {
    [
        Column::new(unit(annotation), move |row| heat(row).samples).shown(20, Style::Number),
        Column::new("share", move |row| annotation.share(heat(row))).shown(10, Style::Share),
        Column::new("profile_share", move |row| heat(row).share_of(annotation.profile)),
    ]
}

fn place<'a, R: Copy + 'a>(place: fn(R) -> Option<&'a Place>) -> [Column<'a, R>; 3] {
    [
        Column::new("function", move |row| Some(&*place(row)?.function.as_ref()?.full)),
        Column::new("file", move |row| place(row)?.file.as_deref()),
        Column::new("line", move |row| place(row)?.line),
    ]
}

pub fn instructions<'a>(annotation: &'a Annotation) -> Columns<'a, &'a Row> {
    Columns::new([
        Column::new("address", |row: &Row| {
            if annotation.is_counted {
                annotation.address(row.address.0 as usize)
            } else {
                row.address.to_string()
            }
        })
        .shown(30, Style::Text),
        Column::new("instruction", |row: &Row| &*row.instruction)
            .shown(50, Style::Text)
            .cell(instruction),
    ])
    .and(heat(annotation, |row: &Row| row.heat))
    .and([
        Column::new("target", |row: &'a Row| Some(&*row.target.as_ref()?.full)),
        Column::new("jump", |row: &Row| Some(annotation.address(row.jump?))),
        Column::new("loop", |row: &Row| Some(row.in_loop? + 1))
            .shown(40, Style::Text)
            .cell(|row| row.in_loop.map(loop_name).unwrap_or_default()),
        Column::for_people(60, "line", Style::Text, |row: &Row| {
            row.frames.first().map(position).unwrap_or_default()
        }),
    ])
    .and(place(|row: &Row| row.frames.first()))
    .and([Column::new("frames", |row: &'a Row| Value::list(row.frames.iter().map(frame)))
        .in_csv(false)
        .shown_as(70, "inlined", Style::Text)
        .cell(|row| inline_chain(&row.frames))])
}

pub fn lines<'a>(annotation: &'a Annotation) -> Columns<'a, &'a LineRow<'a>> {
    Columns::new(place(|line: &LineRow| line.place))
        .and(heat(annotation, |line: &LineRow| line.heat))
        .and([
            Column::new("instructions", |line: &LineRow| line.instructions)
                .shown(30, Style::Number),
            Column::for_people(40, "line", Style::Text, |line: &LineRow| {
                line.place.map_or("no line".into(), position)
            }),
            Column::for_people(50, "function", Style::Text, |line: &LineRow| {
                line.place.map_or("", short_name).into()
            }),
            Column::new("source", |line: &LineRow<'a>| line.place?.source.as_deref())
                .shown(60, Style::Text),
        ])
}

fn frame(place: &Place) -> Value<'_> {
    let name = place.function.as_ref();
    Value::object([
        ("function", name.map(|name| &*name.full).into()),
        ("symbol", name.and_then(|name| name.symbol.as_deref()).into()),
        ("file", place.file.as_deref().into()),
        ("line", place.line.into()),
        ("column", place.column.into()),
    ])
}

pub fn beside(annotation: &Annotation, event: &str) -> Beside {
    let machine_loop = |(index, found): (usize, &Loop)| {
        json!({
            "id": index + 1,
            "header": annotation.address(found.header),
            "parent": found.parent.map(|index| index + 1),
            "depth": found.depth,
            "instructions": found.instructions,
            unit(annotation): found.heat.samples,
            "share": annotation.share(found.heat),
        })
    };
    let region = |found: &Region| {
        json!({
            "first": annotation.address(found.rows.start),
            "last": annotation.address(found.rows.end - 1),
            unit(annotation): found.heat.samples,
            "share": annotation.share(found.heat),
        })
    };
    vec![
        ("function", json!(annotation.name.full)),
        ("symbol", json!(annotation.name.symbol)),
        ("binary", json!(annotation.binary.to_string_lossy())),
        ("event", json!(event)),
        ("level", json!(annotation.is_counted.then_some("machine"))),
        (unit(annotation), json!(annotation.heat.samples)),
        ("share", json!(annotation.heat.share_of(annotation.profile))),
        ("loops", annotation.loops.iter().enumerate().map(machine_loop).collect()),
        ("regions", annotation.regions().iter().map(region).collect()),
    ]
}
