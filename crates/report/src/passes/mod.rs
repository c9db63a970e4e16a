//! How compile times are shown.

mod records;
mod table;
mod view_records;
mod views;
mod words;

pub use table::PassReport;
pub use views::{ViewReport, write_overview};

use std::io::{self, Write};

use crate::{Format, Sheet, text};

/// To a tenth of a millisecond, which is all that reports have.
fn seconds(time: Option<f64>) -> String {
    time.map_or(text::UNKNOWN.into(), |time| format!("{time:.4}"))
}

/// One below the other, for a terminal or as Markdown.
fn write_sheets(
    sheets: Vec<Sheet>,
    format: Format,
    width: Option<usize>,
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let count = sheets.len();
    for (at, sheet) in sheets.into_iter().enumerate() {
        out.write_all(if at == 0 { b"" } else { b"\n" })?;
        match format {
            Format::Markdown if at + 1 == count => sheet.write_markdown(warnings, out)?,
            Format::Markdown => sheet.write_markdown(&[], out)?,
            _ => sheet.write_table(width, out)?,
        }
    }
    Ok(())
}
