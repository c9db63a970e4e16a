//! Finds the loops in Rust source text, in macros too.
//!
//! The graph of `while a && b {}` is that of `while a { if !b { break } }`, and rustc marks
//! neither. Only the text says where a condition ends.

use llheat_model::{LineColumn, SourceLoop, Statement};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// Returns the loops in order of their starts. A text that is not Rust has none.
pub fn loops_in(text: &str) -> Vec<SourceLoop> {
    let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let line_starts: Vec<usize> = line_starts.collect();
    let spot = |offset: usize| -> LineColumn {
        let line = line_starts.partition_point(|&start| start <= offset);
        (line as u32, (offset - line_starts[line - 1]) as u32 + 1)
    };
    let mut loops = Vec::new();
    let mut work: Vec<TokenStream> = text.parse().into_iter().collect();
    while let Some(stream) = work.pop() {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                work.push(group.stream());
            } else if let Some((statement, body)) = loop_at(&tokens[at..]) {
                let is_labelled =
                    at >= 3 && is_mark(&tokens[at - 3], '\'') && is_mark(&tokens[at - 1], ':');
                let first = &tokens[if is_labelled { at - 3 } else { at }];
                let test = (statement == Statement::Other).then(|| leading_test(body)).flatten();
                loops.push(SourceLoop {
                    ends_by_condition: false,
                    statement,
                    start: spot(first.span().byte_range().start),
                    body: spot(test.as_ref().unwrap_or(body).span().byte_range().start),
                    end: spot(body.span().byte_range().end),
                });
            }
        }
    }
    loops.sort_by_key(|found| found.start);
    loops
}

fn is_word(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(ident) if words.iter().any(|word| ident == word))
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn braces(token: &TokenTree) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}

/// The loop that `tokens` start with, and its body.
fn loop_at(tokens: &[TokenTree]) -> Option<(Statement, &Group)> {
    let (first, rest) = tokens.split_first()?;
    if is_word(first, &["loop"]) {
        Some((Statement::Other, braces(rest.first()?)?))
    } else if is_word(first, &["while"]) {
        Some((Statement::While, block_after_expression(rest)?))
    } else if is_word(first, &["for"]) {
        // `impl A for B {}` has no `in` before the next item.
        let end = rest
            .iter()
            .position(|token| is_word(token, &["in", "for", "fn"]) || is_mark(token, ';'))?;
        is_word(&rest[end], &["in"]).then_some(())?;
        Some((Statement::For, block_after_expression(&rest[end + 1..])?))
    } else {
        None
    }
}

/// The first braces that are no part of the expression that `tokens` start with.
fn block_after_expression(tokens: &[TokenTree]) -> Option<&Group> {
    let (mut awaited, mut is_in_pattern) = (0, false);
    for (at, token) in tokens.iter().enumerate() {
        is_in_pattern = is_word(token, &["let"]) || (is_in_pattern && !is_mark(token, '='));
        awaited += usize::from(is_word(token, &["if", "match"]));
        let Some(group) = braces(token).filter(|_| !is_in_pattern) else { continue };
        let is_operand = at.checked_sub(1).is_none_or(|before| {
            is_word(
                &tokens[before],
                &["else", "unsafe", "async", "move", "const", "loop", "if", "match"],
            ) || "!&|=<+-*/%^".chars().any(|mark| is_mark(&tokens[before], mark))
        });
        match (is_operand, awaited) {
            (true, _) => {}
            (false, 0) => return Some(group),
            (false, _) => awaited -= 1,
        }
    }
    None
}

/// The braces after the test, if a `loop` starts with an `if`, `match` or `let` that leaves it.
fn leading_test(body: &Group) -> Option<Group> {
    let tokens: Vec<TokenTree> = body.stream().into_iter().collect();
    is_word(tokens.first()?, &["if", "match", "let"]).then_some(())?;
    let is_pattern = |at: usize| tokens.get(at + 1).is_some_and(|next| is_mark(next, '='));
    let statement = (0..tokens.len()).take_while(|&at| !is_mark(&tokens[at], ';'));
    let (at, first) =
        statement.filter(|&at| !is_pattern(at)).find_map(|at| Some((at, braces(&tokens[at])?)))?;
    let has_else = tokens.get(at + 1).is_some_and(|next| is_word(next, &["else"]));
    let other = tokens.get(at + 2).filter(|_| has_else).and_then(braces);
    (leaves(first) || other.is_some_and(leaves)).then(|| first.clone())
}

/// Whether a block, or one of its arms, has a `break` or `return` of its own.
fn leaves(block: &Group) -> bool {
    let is_exit = |token: &TokenTree| is_word(token, &["break", "return"]);
    let tokens: Vec<TokenTree> = block.stream().into_iter().collect();
    let mut arms =
        tokens.windows(2).filter(|pair| is_mark(&pair[0], '>')).filter_map(|pair| braces(&pair[1]));
    tokens.iter().any(is_exit)
        || arms.any(|arm| arm.stream().into_iter().any(|token| is_exit(&token)))
}

#[cfg(test)]
mod tests {
    /// Each loop's text up to its body.
    fn heads(line: &str) -> Vec<&str> {
        let column = |spot: super::LineColumn| spot.1 as usize - 1;
        super::loops_in(line)
            .iter()
            .map(|found| line[column(found.start)..column(found.body)].trim())
            .collect()
    }

    #[test]
    fn a_head_ends_at_the_body() {
        for head in [
            "for S { a } in 0..",
            "'é: while let Some(S { a }) = f(|| { 1 })? && b",
            "while match x { _ => if a { b } else { c } } && unsafe { g() } || m! { 1 }",
            "while { a } != if b { 1 } else { 2 }",
            "loop { if a == b",
            "loop { let S { a } = f() else",
            "loop { let a = match f()",
        ] {
            let rest = if head.starts_with("loop") { "{ A => { break; } } }" } else { "{ x }" };
            assert_eq!(heads(&format!("/* while x {{}} */ {head} {rest}")), [head]);
        }
        assert_eq!(heads("loop { f(); if a { break } }"), ["loop"]);
        assert_eq!(heads("loop { if a { if b { break } } }"), ["loop"]);
        assert_eq!(
            heads("impl A for B { fn f() { m!(for a in b {}) } } impl A for C {}"),
            ["for a in b"]
        );
    }
}
