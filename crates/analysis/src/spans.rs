//! Finds the source loops around a position.

use llheat_model::file_name;
use rustc_hash::FxHashMap;

use crate::LoopRow;

/// By the file's name without its folders, each list in the order of the source.
#[derive(Default)]
pub struct Spans(FxHashMap<String, Vec<Span>>);

struct Span {
    row: usize,
    start: (u32, u32),
    last_line: u32,
    /// The nearest before it that ends no sooner.
    enclosing: Option<usize>,
}

impl Spans {
    pub fn new<'a>(rows: impl Iterator<Item = (usize, &'a LoopRow)>) -> Self {
        let mut files: FxHashMap<String, Vec<Span>> = FxHashMap::default();
        for (row, LoopRow { id, last_line, .. }) in rows {
            let Some((file, line)) = id.site.file.as_deref().zip(id.site.line) else { continue };
            let start = (line, id.site.column.unwrap_or(0));
            files.entry(file_name(file).into()).or_default().push(Span {
                row,
                start,
                last_line: line.max(*last_line),
                enclosing: None,
            });
        }
        for spans in files.values_mut() {
            spans.sort_by_key(|span| span.start);
            for at in 1..spans.len() {
                let mut outwards =
                    std::iter::successors(Some(at - 1), |&other| spans[other].enclosing);
                spans[at].enclosing =
                    outwards.find(|&other| spans[other].last_line >= spans[at].last_line);
            }
        }
        Self(files)
    }

    /// The rows in files of this name, innermost first. A column of 0 is not known.
    pub fn around(
        &self,
        file: &str,
        line: u32,
        column: u32,
    ) -> impl Iterator<Item = usize> + use<'_> {
        let spans = self.0.get(file_name(file)).map_or(&[][..], Vec::as_slice);
        let position = (line, if column == 0 { u32::MAX } else { column });
        let last = spans.partition_point(|span| span.start <= position).checked_sub(1);
        let outwards = std::iter::successors(last, |&at| spans[at].enclosing).map(|at| &spans[at]);
        outwards.filter(move |span| span.last_line >= line).map(|span| span.row)
    }
}
