//! A column of a table for people.

use llheat_model::Quality;

pub struct Column {
    pub(crate) title: &'static str,
    pub(crate) kind: Kind,
    pub(crate) cells: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    /// A percentage, coloured by its size.
    Share,
    Text,
    /// Text that qualifies the numbers, and must catch the eye.
    Caveat,
    Chart,
}

impl Column {
    pub(crate) fn new<R>(
        title: &'static str,
        kind: Kind,
        rows: &[R],
        cell: impl Fn(&R) -> String,
    ) -> Self {
        Self { title, kind, cells: rows.iter().map(cell).collect() }
    }

    /// Empty where a row is exact.
    pub(crate) fn quality<R>(rows: &[R], quality: impl Fn(&R) -> Quality) -> Self {
        Self::new("quality", Kind::Caveat, rows, |row| match quality(row) {
            Quality::Exact => String::new(),
            other => other.name().into(),
        })
    }

    pub(crate) fn is_right_aligned(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Share)
    }
}
