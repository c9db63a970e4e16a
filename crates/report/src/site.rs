//! The columns that say where a row's code is.

use std::collections::HashMap;

use llheat_model::{Site, file_name, short_names};
use llheat_table::Column;

use crate::Row;

pub fn names<'a, R: Row>() -> [Column<'a, &'a R>; 3] {
    [
        Column::new("program", |row: &R| &*row.site().program),
        Column::new("function", |row: &R| &*row.site().function)
            .sorts_by(R::FUNCTION, |a, b| a.site().function.cmp(&b.site().function)),
        Column::new("symbol", |row: &R| &*row.site().symbol),
    ]
}

pub fn position<'a, R: Row>() -> [Column<'a, &'a R>; 2] {
    [
        Column::new("file", |row: &R| row.site().file.as_deref()),
        Column::new("line", |row: &R| row.site().line),
    ]
}

/// The names, the position, and their order as the sort key `source`.
pub fn columns<'a, R: Row>() -> impl Iterator<Item = Column<'a, &'a R>> {
    let source = Column::order("source", |a: &R, b: &R| a.site().order().cmp(&b.site().order()));
    names().into_iter().chain(position()).chain([source])
}

pub fn system<'a, R: Row>() -> Column<'a, &'a R> {
    Column::new("system", |row: &R| row.site().is_system)
}

/// Such as `parse.c:12`. `None` unless both parts are known.
pub fn file_and_line(file: Option<&str>, line: Option<u32>) -> Option<String> {
    Some(format!("{}:{}", file_name(file?), line?))
}

/// Gives `file:line`, with as little of each path as tells the files of a table apart.
pub struct Places<'a>(HashMap<&'a str, String>);

impl<'a> Places<'a> {
    pub fn new(files: impl Iterator<Item = Option<&'a str>>) -> Self {
        let files: Vec<&str> = files.flatten().collect();
        Self(files.iter().copied().zip(short_names(&files)).collect())
    }

    pub fn of(&self, file: Option<&str>, line: Option<u32>) -> String {
        let file = file.and_then(|file| self.0.get(file)).map_or("", String::as_str);
        line.map_or(file.into(), |line| format!("{file}:{line}"))
    }

    pub fn of_site(&self, site: &Site) -> String {
        self.of(site.file.as_deref(), site.line)
    }
}
