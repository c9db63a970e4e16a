//! Finds the loop statements in the text of C or C++.
//!
//! A loop's `!llvm.loop` has the position of its keyword, but passes drop it, and each version of
//! LLVM other ones. The text then tells which statement holds the loop's branches.

use std::ops::Range;

use llheat_model::{LineColumn, SourceLoop, Statement};

const MOST_NESTING: usize = 200;

struct Tokens<'a> {
    /// Words, brackets and semicolons.
    list: Vec<(&'a [u8], LineColumn)>,
    /// For an opening bracket, the place of its partner. For any other token, its own.
    closers: Vec<usize>,
}

/// The length of the comment, literal, directive, word or sign that `rest` starts with.
fn length_of_token(rest: &[u8]) -> usize {
    let up_to = |end: u8| {
        let mut is_escaped = false;
        let is_end = |&byte: &u8| {
            let is_end = !is_escaped && (byte == end || byte == b'\n');
            is_escaped = byte == b'\\' && !is_escaped || byte == b'\r' && is_escaped;
            is_end
        };
        rest[1..].iter().position(is_end).map_or(rest.len(), |at| at + 2)
    };
    // A number may have quotes between its digits.
    let is_of_word = |&&byte: &&u8| {
        byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'\'' && rest[0].is_ascii_digit()
    };
    match rest {
        [b'/', b'*', inner @ ..] => {
            memchr::memmem::find(inner, b"*/").map_or(rest.len(), |at| at + 4)
        }
        [b'/', b'/', ..] | [b'#', ..] => up_to(b'\n'),
        [quote @ (b'"' | b'\''), ..] => up_to(*quote),
        _ => rest.iter().take_while(is_of_word).count().max(1),
    }
}

impl<'a> Tokens<'a> {
    fn new(text: &'a [u8]) -> Self {
        let (mut tokens, mut open) = (Self { list: Vec::new(), closers: Vec::new() }, Vec::new());
        let (mut at, mut line, mut line_start) = (0, 1, 0);
        while at < text.len() {
            let (token, place) = (&text[at..at + length_of_token(&text[at..])], tokens.list.len());
            if token[0].is_ascii_alphabetic() || token[0] == b'_' || b"(){};".contains(&token[0]) {
                tokens.list.push((token, (line, (at - line_start) as u32 + 1)));
                tokens.closers.push(place);
            }
            match token {
                b"(" | b"{" => open.push(place),
                b")" | b"}" => {
                    open.pop().into_iter().for_each(|opener| tokens.closers[opener] = place)
                }
                _ => memchr::memchr_iter(b'\n', token)
                    .for_each(|end| (line, line_start) = (line + 1, at + end + 1)),
            }
            at += token.len();
        }
        tokens
    }

    fn word(&self, at: usize) -> &[u8] {
        self.list.get(at).map_or(b"", |token| token.0)
    }

    /// Whether what stands in a loop's parentheses can end it. Numbers are no tokens.
    fn has_condition(&self, head: Range<usize>) -> bool {
        let words = Vec::from_iter(head.map(|at| self.word(at)));
        let parts = Vec::from_iter(words.split(|&word| word == b";"));
        !matches!(parts[..], [[] | [b"true"]] | [_, [], _])
    }

    /// The last token of the statement that starts at `at`.
    fn end_of(&self, at: usize, depth: usize) -> Option<usize> {
        let within = |at: usize| self.end_of(at, depth.checked_sub(1)?);
        match self.word(at) {
            b"{" => Some(self.closers[at]),
            b"do" => within(within(at + 1)? + 1),
            word @ (b"for" | b"while" | b"switch" | b"if") if self.word(at + 1) == b"(" => {
                let end = within(self.closers[at + 1] + 1)?;
                if word == b"if" && self.word(end + 1) == b"else" {
                    within(end + 2)
                } else {
                    Some(end)
                }
            }
            _ => std::iter::successors(Some(at), |&at| Some(self.closers.get(at)? + 1))
                .find(|&at| matches!(self.word(at), b";" | b"}")),
        }
    }
}

/// In the order of their starts.
pub fn loops_in(text: &[u8]) -> Vec<SourceLoop> {
    let (tokens, mut ends_of_do) = (Tokens::new(text), rustc_hash::FxHashSet::default());
    let statement = |(at, &(word, start)): (usize, &(&[u8], LineColumn))| {
        let statement = match word {
            b"for" => Statement::For,
            b"while" if !ends_of_do.contains(&at) => Statement::While,
            b"do" => Statement::Do,
            _ => return None,
        };
        if statement == Statement::Do {
            ends_of_do.insert(tokens.end_of(at + 1, MOST_NESTING)? + 1);
        }
        let last = tokens.end_of(at, MOST_NESTING)?;
        let (line, column) = tokens.list[last].1;
        let ends_by_condition =
            !(at..last).any(|at| matches!(tokens.word(at), b"break" | b"return" | b"goto"));
        let head = (statement != Statement::Do).then(|| tokens.closers.get(at + 1)).flatten();
        let head = head.filter(|&&closer| tokens.has_condition(at + 2..closer));
        let body = head.map_or(start, |&closer| tokens.list[closer].1);
        Some(SourceLoop { statement, start, body, end: (line, column + 1), ends_by_condition })
    };
    tokens.list.iter().enumerate().filter_map(statement).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_statements_are_loops() {
        let text =
            b"#define EACH for (;;) \\\n {\nvoid f() { /* for { */ g(\"while (\\\"\", '}', 1'000);
for (;;) if (a) b(); else { c(); }\ndo x++;\nwhile (y); // do\nwhile (z); }";
        let spans = super::loops_in(text).into_iter().map(|it| (it.start, it.end));
        assert_eq!(
            Vec::from_iter(spans),
            [((4, 1), (4, 35)), ((5, 1), (6, 11)), ((7, 1), (7, 11))]
        );
    }
}
