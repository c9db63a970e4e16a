//! A table for people, whatever its rows are of.

use std::io::{self, Write};

use crate::column::Column;
use crate::{markdown, terminal, text};

#[derive(Default)]
pub struct Sheet<'a> {
    pub title: String,
    /// What a reader must know to read the numbers rightly.
    pub caption: &'a str,
    /// Lines between the title and the rows.
    pub head: &'a [String],
    /// All of one length. Those that have nothing to say are left out.
    pub columns: Vec<Column>,
    /// Each row's fraction of the whole, by which shares are coloured.
    pub shares: Vec<Option<f64>>,
    /// One line for the rows that are not shown.
    pub rest: Option<String>,
}

impl Sheet<'_> {
    /// `width` is the terminal's, if there is one.
    pub fn write_table(self, width: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
        terminal::write(self.trimmed(), width, out)
    }

    pub fn write_markdown(self, warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
        markdown::write(&self.trimmed(), warnings, out)
    }

    fn trimmed(mut self) -> Self {
        self.columns.retain(|column| {
            column.cells.iter().any(|cell| !cell.is_empty() && cell != text::UNKNOWN)
        });
        self
    }

    pub(crate) fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}
