//! Sums a function's samples by source line.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Annotation, Heat, Place};

/// Which frame of an inline chain gets an instruction's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Innermost,
    /// The line of the annotated function itself, which for inlined code is the call.
    CallSite,
}

#[derive(Clone, Debug)]
pub struct LineRow<'a> {
    /// `None` for code without debug information. Its column means nothing.
    pub place: Option<&'a Place>,
    pub instructions: usize,
    pub heat: Heat,
}

impl Annotation {
    /// The lines that have samples, hottest first.
    pub fn lines(&self, level: Level) -> Vec<LineRow<'_>> {
        let mut lines: Vec<LineRow> = Vec::new();
        let mut indices = FxHashMap::default();
        for row in &self.rows {
            let place = match level {
                Level::Innermost => row.frames.first(),
                Level::CallSite => row.frames.last(),
            };
            // The instances of a template share their lines, but code without a line is no line.
            let key = place.map(|it| (&it.file, it.line.ok_or(&it.function)));
            let index = *indices.entry(key).or_insert_with(|| {
                lines.push(LineRow { place, instructions: 0, heat: Heat::default() });
                lines.len() - 1
            });
            lines[index].instructions += 1;
            lines[index].heat += row.heat;
        }
        lines.retain(|line| line.heat.samples > 0);
        lines.sort_by_key(|line| Reverse(line.heat.period));
        lines
    }
}
