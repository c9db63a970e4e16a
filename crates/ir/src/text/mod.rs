//! Reads textual IR.
//!
//! One quick pass finds the metadata, the attribute groups and the start of each function. The
//! functions are then read in parallel. What we do not need is skipped a line at a time, so that
//! new instructions and attributes pass through.

mod body;
mod debug;
mod error;
mod header;
mod index;
mod instruction;
mod layout;
pub mod lexer;
mod metadata;
mod node;
mod sniff;
mod targets;
mod vectors;

use rayon::prelude::*;

pub use error::Error;
pub use layout::{BlockText, FunctionText, Layout};
pub use sniff::sniff;

use crate::budget::Budget;
use crate::{Attributes, Declaration, Detail, Function, Module};
use error::Fault;
use index::Index;
use lexer::{Lexer, Token};

pub fn read(text: &[u8], detail: Detail) -> Result<Module, Error> {
    read_module(text, detail).map(|(module, _)| module).map_err(|fault| fault.locate(text))
}

/// Also says where each part stands in `text`, for a caller that edits it.
pub fn read_with_layout(text: &[u8]) -> Result<(Module, Layout), Error> {
    read_module(text, Detail::Full).map_err(|fault| fault.locate(text))
}

/// A function and what follows it, up to the next function.
#[derive(Default)]
struct Stretch {
    function: Option<(Function, FunctionText)>,
    declarations: Vec<(Declaration, std::ops::Range<usize>)>,
    source_name: Option<String>,
    has_unusual_conventions: bool,
}

fn read_module(text: &[u8], detail: Detail) -> Result<(Module, Layout), Fault> {
    let index = Index::new(text)?;
    let budget = Budget::for_file(text);
    let bounds = [&[0][..], &index.definitions, &[text.len()]].concat();
    let stretches: Vec<_> = bounds
        .par_windows(2)
        .map(|ends| read_stretch(Lexer::new(&text[..ends[1]], ends[0]), &index, detail, &budget))
        .collect();

    let globals = &text[..bounds[1]];
    let has_destructors =
        memchr::memmem::find(globals, format!("@{} = ", crate::DESTRUCTORS).as_bytes()).is_some();
    let mut module = Module { has_destructors, ..Module::default() };
    let mut layout = Layout::default();
    for stretch in stretches {
        let stretch = stretch?;
        module.source_name = module.source_name.or(stretch.source_name);
        module.has_unusual_conventions |= stretch.has_unusual_conventions;
        if let Some((function, place)) = stretch.function {
            module.has_unusual_conventions |=
                function.attributes.contains(Attributes::CALLS_UNUSUALLY);
            module.functions.push(function);
            layout.functions.push(place);
        }
        for (declaration, place) in stretch.declarations {
            module.declarations.push(declaration);
            layout.declarations.push(place);
        }
    }
    let account = budget.account();
    index.metadata.read_summary(&mut module, &account);
    account.settle().map_err(|error| Fault::new(text.len(), error.to_string()))?;
    module.files = index.metadata.files;
    layout.attribute_groups = index.group_texts;
    Ok((module.with_language_marked(), layout))
}

fn read_stretch(
    mut lexer: Lexer,
    index: &Index,
    detail: Detail,
    budget: &Budget,
) -> Result<Stretch, Fault> {
    let mut stretch = Stretch::default();
    let (account, mut is_in_assembly) = (budget.account(), false);
    loop {
        lexer.skip_blank_lines();
        let start = lexer.offset();
        if let Some(end) = index.end_of_metadata_run(start) {
            lexer.seek(end);
            continue;
        }
        let token = lexer.token();
        stretch.has_unusual_conventions |= detail == Detail::CodeGeneration
            && match token {
                Token::Word(b"define" | b"declare") => vectors::has_unusual_convention(&lexer),
                Token::Word(b"attributes") => {
                    let group = lexer.clone().rest_of_line();
                    memchr::memmem::find(group, b"\"no_caller_saved_registers\"").is_some()
                }
                _ => false,
            };
        match token {
            Token::End => return Ok(stretch),
            Token::Word(b"define") if stretch.function.is_none() => {
                stretch.function = Some(body::read(&mut lexer, start, index, detail, &account)?);
                account.settle().map_err(|error| Fault::new(start, error.to_string()))?;
            }
            Token::Word(b"declare") => {
                let declaration = header::read_declaration(&mut lexer, index)?;
                stretch.declarations.push((declaration, start..lexer.offset()));
            }
            Token::Word(b"source_filename") => {
                if let (Token::Punct(b'='), Token::Text(name)) = (lexer.token(), lexer.token()) {
                    stretch.source_name = Some(lexer::unescape(name).into());
                }
            }
            Token::Word(
                b"target" | b"module" | b"attributes" | b"deplibs" | b"uselistorder"
                | b"uselistorder_bb",
            ) => lexer.skip_statement()?,
            // From LLVM 23, the lines of `module asm` follow it, each by itself.
            Token::Text(_) if is_in_assembly => continue,
            Token::Global(_)
            | Token::Local(_)
            | Token::Metadata(_)
            | Token::Word([b'$' | b'^', ..])
                if lexer.skip_equals() =>
            {
                lexer.skip_statement()?;
            }
            _ => return Err(Fault::new(start, "this is not LLVM IR, or not from the top level")),
        }
        is_in_assembly = token == Token::Word(b"module");
    }
}
