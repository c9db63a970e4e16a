//! Removes memory-effect attributes from instrumented functions.
//!
//! A `pure` function with a counter writes memory. If its attributes still said otherwise, the
//! optimiser would merge or drop calls of it, and their counts with them.

use std::fmt::Write;

use llheat_ir::Module;
use llheat_ir::text::Layout;
use llheat_ir::text::lexer::{self, Token};

use super::edits::Edits;
use super::{library, scan};

/// Returns new attribute groups, for the end of the module.
pub fn remove_memory_effects(
    text: &[u8],
    module: &Module,
    layout: &Layout,
    edits: &mut Edits,
) -> String {
    let mut next_id = layout.attribute_groups.iter().map(|(id, _)| id + 1).max().unwrap_or(0);
    let mut copies = Vec::new();
    let mut added = String::new();
    for (id, range) in &layout.attribute_groups {
        let mut is_changed = false;
        let mut tokens = scan::tokens(text, range.clone());
        while let Some((token, end)) = tokens.next() {
            let Token::Word(word) = token else { continue };
            let stop = match word {
                b"memory" => tokens
                    .find(|&(token, _)| token == Token::Punct(b')'))
                    .map_or(end, |closing| closing.1),
                b"readnone" | b"readonly" | b"writeonly" | b"argmemonly" | b"speculatable" => end,
                b"inaccessiblememonly" | b"inaccessiblemem_or_argmemonly" => end,
                _ => continue,
            };
            // LLVM refuses an empty group.
            let placeholder = if is_changed { "" } else { "\"llheat\"" };
            edits.replace(end - word.len()..stop, placeholder.into());
            is_changed = true;
        }
        if is_changed {
            let original = String::from_utf8_lossy(&text[range.clone()]);
            _ = writeln!(added, "attributes #{next_id} = {{{original}}}");
            copies.push((*id, next_id));
            next_id += 1;
        }
    }

    // The C library has no counters, so its functions keep their attributes.
    for (declaration, range) in module.declarations.iter().zip(&layout.declarations) {
        if !declaration.symbol.starts_with("llvm.") && !library::always_returns(&declaration.symbol)
        {
            continue;
        }
        for (token, end) in scan::tokens(text, range.clone()) {
            if let Token::Group(digits) = token
                && let Some((_, copy)) =
                    copies.iter().find(|(id, _)| Some(*id) == lexer::number(digits))
            {
                edits.replace(end - digits.len()..end, copy.to_string());
            }
        }
    }
    added
}
