//! `file:line:column: text` for each row, which editors and the annotations of CI follow.

use std::io::{self, Write};
use std::path::Path;

use llheat_model::Diagnostic;
use llheat_model::text::printable;

use crate::{Columns, Sheet, Style, UNKNOWN, Value};

/// `sheet` has the cells of `rows`.
pub fn write<R: Copy>(
    columns: &Columns<R>,
    rows: &[R],
    sheet: &Sheet,
    out: &mut dyn Write,
) -> io::Result<()> {
    if columns.field("line").is_none() {
        return Err(io::Error::other(Diagnostic::usage(
            "these rows have no source lines",
            "choose another --format",
        )));
    }
    let here = std::env::current_dir().unwrap_or_default();
    for (at, &row) in rows.iter().enumerate() {
        let value = |key| columns.field(key).map(|column| column.value(row));
        let text = |key| if let Some(Value::Text(text)) = value(key) { Some(text) } else { None };
        let file = text("file").or(text("program")).unwrap_or(UNKNOWN.into());
        let file = Path::new(&*file).strip_prefix(&here).unwrap_or(Path::new(&*file)).display();
        let [line, column] =
            ["line", "column"].map(|key| value(key).and_then(|value| value.count()).unwrap_or(1));
        let name = text("function").or(text("caller")).or(text("name"));
        let cells = sheet.columns.iter().filter(|cells| cells.style != Style::Chart);
        let cells = cells.map(|cells| (&*cells.title, &*cells.cells[at]));
        let cells = cells.filter(|&(_, cell)| {
            !cell.is_empty() && cell != UNKNOWN && Some(cell) != name.as_deref()
        });
        let cells: Vec<String> =
            cells.map(|(title, cell)| format!("{title} {cell}").trim().into()).collect();
        let name = name.map(|name| format!("{name}: ")).unwrap_or_default();
        let why = text("why").map(|why| format!("; {why}")).unwrap_or_default();
        writeln!(
            out,
            "{}",
            printable(&format!("{file}:{line}:{column}: {name}{}{why}", cells.join(", ")))
        )?;
    }
    Ok(())
}
