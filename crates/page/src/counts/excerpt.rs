//! Chooses the lines of a source file that go into the page.

use llheat_model::text;
use llheat_report::source;
use serde::Serialize;

use crate::limits::LINE_COLUMNS;

/// Lines before and after each one that is wanted.
const CONTEXT: usize = 6;
/// A gap of no more lines than this is kept, so that a function is seldom torn apart.
const SHORT_GAP: usize = 80;

#[derive(Serialize)]
pub struct Stretch {
    /// The number of its first line.
    first: usize,
    lines: Vec<String>,
}

impl Stretch {
    /// `lines` start at line `first`.
    pub fn new(first: usize, lines: &[&str]) -> Self {
        let shown = |line: &&str| text::fit(&source::expand_tabs(line), LINE_COLUMNS);
        Self { first, lines: lines.iter().map(shown).collect() }
    }

    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    pub fn bytes(&self) -> usize {
        self.lines.iter().map(|line| line.len() + 1).sum()
    }
}

/// `wanted` are rising line numbers, none past the end.
pub fn around(lines: &[&str], wanted: impl Iterator<Item = u32>) -> Vec<Stretch> {
    let mut ranges: Vec<(usize, usize)> = Vec::new();
    for line in wanted.map(|line| line as usize) {
        let (start, end) = (line.saturating_sub(CONTEXT + 1), lines.len().min(line + CONTEXT));
        match ranges.last_mut() {
            Some(last) if start <= last.1 + SHORT_GAP => last.1 = end,
            _ => ranges.push((start, end)),
        }
    }
    ranges.into_iter().map(|(start, end)| Stretch::new(start + 1, &lines[start..end])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_lines_share_a_stretch() {
        let lines = ["x"; 400];
        let stretches = around(&lines, [2, 40, 220, 399].into_iter());
        let spans: Vec<_> = stretches.iter().map(|it| (it.first, it.line_count())).collect();
        assert_eq!(spans, [(1, 46), (214, 13), (393, 8)]);
    }
}
