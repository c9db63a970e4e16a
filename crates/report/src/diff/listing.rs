//! Both sides' assembly of one row of a comparison.

use std::io;

use llheat_diff::listing::{Line, Pair, side_by_side};
use llheat_diff::{Comparison, Row};
use llheat_model::names::short;
use llheat_model::text::{fit, number};
use llheat_table::{Column, Columns, Sheet, Style, Writer};
use serde_json::json;

use super::{all_columns, amount, relative};
use crate::site::file_and_line;

const INSTRUCTION_WIDTH: usize = 44;
/// For each side: the fields of its count, instruction, line and function.
const KEYS: [[&str; 4]; 2] = [
    ["old.count", "old.instruction", "old.line", "old.function"],
    ["new.count", "new.instruction", "new.line", "new.function"],
];

pub struct SideBySide<'a> {
    pub comparison: &'a Comparison,
    pub row: &'a Row,
    /// About how many instructions to show of a side. `None` shows all that ran.
    pub most: Option<usize>,
}

fn columns<'a>() -> Columns<'a, &'a Pair<'a>> {
    let of_side = |side: usize| {
        let ([count, instruction, line, function], place) = (KEYS[side], 20 * side as u32);
        let get = move |pair: &Pair<'a>| -> Option<Line<'a>> { pair.sides[side] };
        [
            Column::new(count, move |pair: &'a Pair| get(pair).map(|it| it.count))
                .shown_as(place, ["old", "new"][side], Style::Number)
                .cell(move |pair| get(pair).map(|it| number(it.count)).unwrap_or_default()),
            Column::new(instruction, move |pair: &'a Pair| get(pair).map(|it| it.instruction))
                .shown_as(place + 2, "instruction", Style::Text)
                .cell(move |pair| {
                    get(pair).map(|it| fit(it.instruction, INSTRUCTION_WIDTH)).unwrap_or_default()
                }),
            Column::new(line, move |pair: &'a Pair| get(pair)?.line)
                .shown_as(place + 1, "line", Style::Number)
                .cell(move |pair| {
                    get(pair).and_then(|it| it.line).map(|it| it.to_string()).unwrap_or_default()
                }),
            Column::new(function, move |pair: &'a Pair| get(pair).map(|it| it.function)),
        ]
    };
    let mark = |pair: &Pair| match pair.sides {
        _ if pair.is_alike => " ",
        [Some(_), None] => "<",
        [None, Some(_)] => ">",
        _ => "|",
    };
    let alike = Column::new("alike", |pair: &Pair| pair.is_alike).shown_as(10, "", Style::Caveat);
    Columns::new(of_side(0)).and(of_side(1)).and([alike.cell(move |pair| mark(pair).into())])
}

impl SideBySide<'_> {
    pub fn write(&self, writer: &mut Writer) -> io::Result<()> {
        let (Row { item, change, why, .. }, parts) = (self.row, self.comparison.parts_of(self.row));
        let pairs = side_by_side(parts, self.most);
        let (columns, mut rows) = (columns(), Vec::from_iter(&pairs));
        writer.filter(&columns, &mut rows)?;
        let beside = || {
            let fields = all_columns(self.comparison);
            let keys = ["name", "part", "program", "file", "line", "old", "new", "why", "quality"];
            vec![("level", json!("machine")), ("of", json!(fields.pick(self.row, &keys)))]
        };
        writer.table("annotate-diff", &columns, &rows, beside, |writer| {
            let place =
                file_and_line(item.file.as_deref(), item.line).map(|at| format!(" at {at}"));
            let part = if item.is_loop == Some(true) { "The loop" } else { "The function" };
            let [old, new] =
                [change.old, change.new].map(|cost| amount(cost, self.comparison.unit));
            let title = format!(
                "{part}{} in {}: {old} → {new} instructions ({})",
                place.unwrap_or_default(),
                item.name,
                relative(change)
            );
            let mut head = Vec::from_iter((!why.is_empty()).then(|| why.join("; ")));
            let hosts = [0, 1].map(|side| {
                let mut hosts = Vec::from_iter(
                    pairs.iter().filter_map(|pair| Some(pair.sides[side]?.function)),
                );
                hosts.dedup();
                hosts.into_iter().map(short).collect::<Vec<_>>().join(", ")
            });
            let is_elsewhere =
                hosts.iter().any(|host| !host.is_empty() && *host != short(&item.name));
            head.extend(is_elsewhere.then(|| {
                format!("The old code is in [{}], and the new in [{}].", hosts[0], hosts[1])
            }));
            let caption = if self.most.is_some() {
                "These are the hot blocks; --all shows all that ran."
            } else {
                "These are the blocks that ran."
            };
            writer.sheet(Sheet { head, ..columns.sheet(&rows).titled(title, caption) })
        })
    }
}
