//! A table for people, whatever its rows are of.

use std::borrow::Cow;

use crate::UNKNOWN;

#[derive(Default)]
pub struct Sheet {
    pub title: String,
    /// What a reader must know to read the numbers rightly.
    pub caption: String,
    /// Lines between the title and the rows.
    pub head: Vec<String>,
    /// All of one length.
    pub columns: Vec<Cells>,
    /// Each row's fraction of the whole, by which shares are coloured.
    pub shares: Vec<Option<f64>>,
    /// One line for the rows that are not shown.
    pub rest: Option<String>,
    /// Lines below that.
    pub footnotes: Vec<String>,
}

/// A column of a sheet.
pub struct Cells {
    pub title: Cow<'static, str>,
    pub style: Style,
    pub cells: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Number,
    /// A fraction, shown as a percentage.
    Percent,
    /// The same, coloured by its size.
    Share,
    Text,
    /// A function's name, which may be shortened to make room.
    Name,
    /// Text that qualifies the numbers, and must catch the eye.
    Caveat,
    Chart,
}

impl Sheet {
    /// A column that has nothing to say is left out.
    pub(crate) fn push(&mut self, title: &'static str, style: Style, cells: Vec<String>) {
        if cells.iter().any(|cell| !cell.is_empty() && cell != UNKNOWN) {
            self.columns.push(Cells { title: title.into(), style, cells });
        }
    }

    pub fn titled(self, title: impl Into<String>, caption: &str) -> Self {
        Self { title: title.into(), caption: caption.into(), ..self }
    }

    pub(crate) fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}

impl Cells {
    pub(crate) fn is_right_aligned(&self) -> bool {
        matches!(self.style, Style::Number | Style::Percent | Style::Share)
    }
}
