//! Finds each `do` without a test in the source, since it leaves nothing in the IR.

use llheat_ir::{Attributes, Function, Position};
use llheat_model::{Body, Loops, SourcePath};

use crate::instrument::sources::compiled_text;

#[derive(Clone, Copy, PartialEq)]
enum Line {
    /// Blank, or a comment.
    Empty,
    /// At this column.
    BareDo(u32),
    DoWhile,
    Other,
}

/// The lines of each of a module's files.
#[derive(Default)]
pub struct BareLoops(Vec<Vec<Line>>);

fn kind_of(line: &str) -> Line {
    let code = line.split('!').next().unwrap_or_default().to_ascii_lowercase();
    let is_name =
        |name: &str| name.trim().chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let unnamed = code.split_once(':').filter(|(name, _)| is_name(name)).map_or(&*code, |it| it.1);
    let mut words = unnamed.replace(|it: char| it.is_whitespace() || it.is_ascii_digit(), "");
    words.retain(|it| it != ',');
    match &*words {
        "" if unnamed.len() == code.len() => Line::Empty,
        "do" | "dowhile(.true.)" => Line::BareDo((code.len() - code.trim_start().len()) as u32 + 1),
        _ if words.starts_with("dowhile(") => Line::DoWhile,
        _ => Line::Other,
    }
}

impl BareLoops {
    pub fn new(functions: &[Function], files: &[SourcePath]) -> Self {
        let lines = |file| {
            let text = compiled_text(file).unwrap_or_default();
            String::from_utf8_lossy(&text).lines().map(kind_of).collect()
        };
        let is_fortran = functions.iter().any(|it| it.attributes.contains(Attributes::IS_FORTRAN));
        Self(files.iter().filter(|_| is_fortran).map(lines).collect())
    }

    /// Moves each such loop from its first code to its `do`. Those that open at once share a header.
    pub fn place(&self, loops: &mut Loops) {
        let first_codes = Vec::from_iter(loops.list.iter().map(|written| written.position));
        for written in loops.list.iter_mut().filter(|written| written.body == Body::Header) {
            // The `do` above belongs to the outermost loop that starts here.
            let is_outermost = written.parent.is_none_or(|id| first_codes[id] != written.position);
            let Some(at) = written.position.filter(|_| is_outermost) else { continue };
            let lines = self.0.get(at.file.0 as usize).and_then(|all| all.get(..at.line as usize));
            let Some((own, above)) = lines.and_then(<[_]>::split_last) else { continue };
            let code = above.iter().enumerate().rev().filter(|&(_, &line)| line != Line::Empty);
            let starts = Vec::from_iter(code.map_while(|(number, line)| match *line {
                Line::BareDo(column) => Some(Position { line: number as u32 + 1, column, ..at }),
                _ => None,
            }));
            written.position = starts.last().copied().or(written.position);
            written.is_merged = starts.len() + usize::from(*own == Line::DoWhile) > 1;
        }
    }
}
