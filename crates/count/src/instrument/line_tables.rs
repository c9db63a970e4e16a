//! Takes out the line tables that were only asked for to place loops.
//!
//! The object file then has no debug information that the user did not want, and the optimiser
//! is spared a tenth of its time.

use llheat_ir::text::lexer::{self, Lexer, Token};
use memchr::memmem;
use rustc_hash::FxHashSet;

use super::edits::Edits;
use super::scan;

pub fn metadata_start(text: &[u8]) -> usize {
    memmem::find(text, b"\n!").unwrap_or(text.len())
}

pub fn remove(text: &[u8], edits: &mut Edits) {
    let metadata = metadata_start(text);
    // `--coverage` needs the positions, and keeps them as clang does without `-g`.
    if memmem::find(&text[metadata..], b"\n!llvm.gcov = ").is_some() {
        let kind = b"emissionKind: LineTablesOnly";
        for at in memmem::find_iter(&text[metadata..], kind).map(|at| metadata + at) {
            edits.replace(at..at + kind.len(), "emissionKind: NoDebug".into());
        }
        return;
    }

    let attachment = b" !dbg !";
    for at in memmem::find_iter(&text[..metadata], attachment) {
        let mut lexer = Lexer::new(text, at + attachment.len());
        lexer.token();
        let end = lexer.offset();
        // IR writes a quote within a string as `\22`, so an odd number left means we are in one.
        let quotes =
            text[at..].iter().take_while(|&&byte| byte != b'\n').filter(|&&byte| byte == b'"');
        if quotes.count() % 2 == 0 {
            edits.replace(at - usize::from(text[at - 1] == b',')..end, String::new());
        }
    }

    let mut dropped = FxHashSet::default();
    let mut tuples = Vec::new();
    for start in memmem::find_iter(&text[metadata..], b"\n!").map(|at| metadata + at + 1) {
        let mut lexer = Lexer::new(text, start);
        let (Token::Metadata(name), _) = (lexer.token(), lexer.token()) else { continue };
        let value_start = lexer.offset();
        let value = lexer.rest_of_line();
        if name == b"llvm.dbg.cu"
            || value.starts_with(b" !DI")
            || value.starts_with(b" distinct !DI")
        {
            dropped.extend(lexer::number(name));
            edits.replace(start - 1..lexer.offset(), String::new());
        } else {
            tuples.push(value_start..lexer.offset());
        }
    }
    // A loop's node lists its positions, after a reference to itself.
    for range in tuples {
        for (token, end) in scan::tokens(text, range) {
            if let Token::Metadata(digits) = token
                && lexer::number(digits).is_some_and(|id| dropped.contains(&id))
            {
                let start = end - digits.len() - 1;
                match text[..start].ends_with(b", ") {
                    true => edits.replace(start - 2..end, String::new()),
                    false => edits.replace(start..end, "null".into()),
                }
            }
        }
    }
}
