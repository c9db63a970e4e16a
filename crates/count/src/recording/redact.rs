//! Takes the program's data out of IR, so that a recording can be handed on.
//!
//! What is left is no longer valid for LLVM, but reads as the same functions, blocks, calls,
//! weights and positions.

use llheat_ir::text::lexer::{self, Lexer, Token};
use memchr::memmem;

/// The kinds of debug information that give positions. The others can hold constants and macros.
const POSITION_NODES: [&[u8]; 5] =
    [b"DILocation", b"DISubprogram", b"DILexicalBlock", b"DILexicalBlockFile", b"DIFile"];
/// The strings in metadata tuples that describe a profile.
const PROFILE_TAGS: [&[u8]; 12] = [
    b"branch_weights",
    b"expected",
    b"function_entry_count",
    b"VP",
    b"instr_prof_hash_mismatch",
    b"ProfileFormat",
    b"InstrProf",
    b"CSInstrProf",
    b"SampleProfile",
    b"MaxCount",
    b"TotalCount",
    b"DetailedSummary",
];

/// Removes global variables, module assembly, comments, string literals, and every number in an
/// instruction but 0, 1 and -1. `text` is as LLVM prints it, with no line break in a string.
pub fn redact(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() / 2);
    let mut is_in_function = false;
    for line in text.split(|&byte| byte == b'\n') {
        let mut lexer = Lexer::new(line, 0);
        match lexer.token() {
            Token::End => {}
            Token::Group(_) if is_in_function => {}
            _ if is_in_function => {
                is_in_function = line != b"}";
                copy_code(line, &mut out);
            }
            Token::Word(word @ (b"define" | b"declare")) => {
                is_in_function = word == b"define";
                copy_code(line, &mut out);
            }
            Token::Global(name) if name == llheat_ir::DESTRUCTORS.as_bytes() => out
                .extend(format!("@{} = appending global []\n", llheat_ir::DESTRUCTORS).as_bytes()),
            Token::Word(b"source_filename") => copy(line, &mut out, |_, _, _| None),
            Token::Word(b"attributes") => copy(line, &mut out, |before, token, _| {
                let features = b"\"target-features\"=";
                let is_kept =
                    before.ends_with(features) || token == Token::Text(b"target-features");
                (matches!(token, Token::Text(_)) && !is_kept).then_some("\"\"")
            }),
            Token::Metadata(name) if lexer::number(name).is_some() => {
                copy_node(line, lexer, &mut out)
            }
            _ => {}
        }
    }
    out
}

fn copy_code(line: &[u8], out: &mut Vec<u8>) {
    copy(line, out, |_, token, next| match token {
        // A label, or a callee, which may stand in a cast.
        Token::Text(_) | Token::Word(_) if next == Some(b':') => None,
        Token::Global(_) if next == Some(b'(') || memmem::find(line, b"bitcast (").is_some() => {
            None
        }
        // Rust names a constant by a hash of its content.
        Token::Global(_) => Some("@g"),
        Token::Text(_) => Some("\"\""),
        Token::Word(b"0" | b"1" | b"-1") => None,
        Token::Word([b'0'..=b'9' | b'-', ..] | [_, b'0', b'x', ..]) => Some("2"),
        _ => None,
    });
}

/// `lexer` has read the node's number.
fn copy_node(line: &[u8], mut lexer: Lexer, out: &mut Vec<u8>) {
    let mut tokens = std::iter::repeat_with(|| lexer.token()).take(3);
    let Some(Token::Metadata(kind)) = tokens.find(|token| matches!(token, Token::Metadata(_)))
    else {
        return;
    };
    if kind.is_empty() || POSITION_NODES.contains(&kind) {
        copy(line, out, |before, token, _| match token {
            Token::Text(tag) if kind.is_empty() && !PROFILE_TAGS.contains(&tag) => Some("\"\""),
            // `-gembed-source` puts a whole file there.
            Token::Text(_) if before.ends_with(b" source: ") => Some("\"\""),
            _ => None,
        });
    }
}

/// Copies a line without its comment. `replace` sees the text before each token, the token, and the
/// byte after it.
fn copy(
    line: &[u8],
    out: &mut Vec<u8>,
    replace: impl Fn(&[u8], Token, Option<u8>) -> Option<&'static str>,
) {
    let mut lexer = Lexer::new(line, 0);
    let mut copied = 0;
    loop {
        let previous_end = lexer.offset();
        lexer.skip_blanks();
        let (start, token) = (lexer.offset(), lexer.token());
        if token == Token::End {
            out.extend_from_slice(&line[copied..previous_end]);
            return out.push(b'\n');
        }
        if let Some(new) = replace(&line[..start], token, lexer.peek()) {
            out.extend_from_slice(&line[copied..start]);
            out.extend_from_slice(new.as_bytes());
            copied = lexer.offset();
        }
    }
}
