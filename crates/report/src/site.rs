//! The columns and fields that say where a row's code is.

use llheat_analysis::Site;
use llheat_model::short_names;
use serde::Serialize;

use crate::Row;
use crate::column::{Column, Kind};

#[derive(Serialize)]
pub struct Record<'a> {
    program: &'a str,
    function: &'a str,
    symbol: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
}

pub fn record(site: &Site) -> Record<'_> {
    let Site { program, function, symbol, file, line, .. } = site;
    Record { program, function, symbol, file: file.as_deref(), line: *line }
}

/// Each row's `file:line`, with as little of the path as tells the files apart.
pub fn places<R: Row>(rows: &[R]) -> Vec<String> {
    let files: Vec<_> =
        rows.iter().map(|row| row.site().file.as_deref().unwrap_or_default()).collect();
    let place = |(row, file): (&R, String)| match row.site().line {
        Some(line) => format!("{file}:{line}"),
        None => file,
    };
    rows.iter().zip(short_names(&files)).map(place).collect()
}

pub fn columns<R: Row>(rows: &[R], with_program: bool) -> impl Iterator<Item = Column> {
    let program = Column::new("program", Kind::Text, rows, |row| row.site().program.to_string());
    let source = Column { title: "source", kind: Kind::Text, cells: places(rows) };
    let function = Column::new("function", Kind::Text, rows, |row| row.site().function.to_string());
    with_program.then_some(program).into_iter().chain([source, function])
}
