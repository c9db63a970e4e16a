//! Reads a module's tables, and then its functions in parallel.

use rayon::prelude::*;

use super::attachments::Kinds;
use super::attributes::AttributeTable;
use super::codes::{BlockId, ModuleCode};
use super::cursor::{ALL, BlockInfo, Entry, Span};
use super::error::{Error, ErrorKind, Paid, Result};
use super::globals::{Global, Globals};
use super::metadata::Metadata;
use super::streams::Found;
use super::types::{Shape, Types};
use super::values::{Constant, Values};
use super::vectors::is_unusual;
use super::{body, files};
use crate::budget::{Account, Budget};
use crate::{Attributes, DESTRUCTORS, Declaration, Detail, Function, Module, ProfileKind};

/// Names in a string table and operands that count backwards: every LLVM since 5.
const VERSION: u64 = 2;

/// What the functions of a module share.
pub(super) struct Tables<'a> {
    pub info: BlockInfo,
    pub types: Types,
    pub attributes: AttributeTable,
    pub globals: Vec<Global>,
    pub values: Values<'a>,
    pub metadata: Metadata<'a>,
    pub kinds: Kinds,
}

/// The module's own records, and its blocks still unread.
struct Outline<'a> {
    source_name: Option<String>,
    globals: Vec<Global>,
    blocks: Vec<Span<'a>>,
}

pub(super) fn read(found: &Found, detail: Detail, budget: &Budget) -> Result<Module, Error> {
    read_module(found, detail, budget).map_err(|mut error| {
        if let Some(producer) = &found.producer {
            error.message += &format!(" (written by {producer})");
        }
        error.within(found.stream)
    })
}

fn read_module(found: &Found, detail: Detail, budget: &Budget) -> Result<Module> {
    if found.epoch != 0 {
        return Err(found.block.start().unknown("bitcode epoch", found.epoch));
    }
    let account = budget.account();
    let Outline { source_name, globals, mut blocks } = read_outline(found, &account)?;
    let tables = Tables::read(globals, &blocks, &account)?;
    account.settle().at(found.block.start())?;

    let (mut definitions, mut declarations) = (Vec::new(), Vec::new());
    for Global { symbol, function, .. } in &tables.globals {
        match function {
            Some(header) if header.has_body => definitions.push((symbol, header)),
            Some(header) => {
                let attributes = header.attributes
                    | tables.attributes.attributes(header.attribute_list, header.at)?;
                declarations.push(Declaration { symbol: symbol.clone(), attributes });
            }
            None => {}
        }
    }
    // The bodies come in the order of their headers.
    blocks.retain(|block| block.id == BlockId::FUNCTION);
    if blocks.len() != definitions.len() {
        let message =
            format!("{} functions announced, {} present", definitions.len(), blocks.len());
        return Err(found.block.start().damaged(message));
    }
    // Collected in full, so that the error is the first in the file and not the first in time.
    let functions: Vec<_> = (definitions, blocks)
        .into_par_iter()
        .map(|((symbol, header), block)| body::read(symbol, header, block, &tables, detail, budget))
        .collect();
    let mut functions = functions.into_iter().collect::<Result<Vec<_>>>()?;

    let files = files::merge(&tables.metadata.files, &mut functions);
    let functions: Vec<Function> = functions.into_iter().map(|(function, _)| function).collect();
    let mut headers = tables.globals.iter().flat_map(|global| &global.function);
    let has_unusual_conventions = detail == Detail::CodeGeneration
        && (tables.attributes.has_no_caller_saved
            || headers.any(|header| is_unusual(header.convention))
            || functions.iter().any(|it| it.attributes.contains(Attributes::CALLS_UNUSUALLY)));
    let Tables { metadata, values, .. } = &tables;
    let profile = metadata
        .summary_field(b"ProfileFormat")
        .map(|format| ProfileKind::named(metadata.text(format)));
    let field = |name: &[u8]| profile.and_then(|_| metadata.summary_field(name));
    let count = |name: &[u8]| metadata.count(field(name)?, values);
    Ok(Module {
        source_name,
        files,
        functions,
        declarations,
        profile,
        has_destructors: tables.globals.iter().any(|global| global.symbol == DESTRUCTORS),
        has_unusual_conventions,
        max_count: count(b"MaxCount"),
        total_count: count(b"TotalCount"),
        cutoffs: field(b"DetailedSummary").map_or_else(Vec::new, |it| metadata.cutoffs(it, values)),
    }
    .with_language_marked())
}

fn read_outline<'a>(found: &Found<'a>, account: &Account) -> Result<Outline<'a>> {
    let (mut source_name, mut blocks) = (None, Vec::new());
    let mut globals = Globals::new(found.strings);
    let none = BlockInfo::default();
    let mut cursor = found.block.enter(&none);
    let wanted = |code| if code == ModuleCode::SOURCE_NAME { ALL } else { Globals::OPERANDS };
    while let Some(entry) = cursor.next(wanted)? {
        match entry {
            Entry::Block(block) => blocks.push(block),
            Entry::Record(record) => match record.code {
                ModuleCode::VERSION => match record.get(0)? {
                    VERSION => {}
                    ..VERSION => {
                        let message = "this bitcode is from before LLVM 5";
                        return Err(record.at.error(ErrorKind::Unsupported, message));
                    }
                    version => return Err(record.at.unknown("module version", version)),
                },
                ModuleCode::SOURCE_NAME => {
                    source_name = Some(record.text(0).into_string()).filter(|n| !n.is_empty());
                }
                _ => globals.read(&record, account)?,
            },
        }
    }
    Ok(Outline { source_name, globals: globals.finish(), blocks })
}

impl<'a> Tables<'a> {
    fn read(globals: Vec<Global>, blocks: &[Span<'a>], account: &Account) -> Result<Self> {
        let mut info = BlockInfo::default();
        let mut types = Types::default();
        let mut attributes = AttributeTable::default();
        let mut values = Values::default();
        let mut metadata = Metadata::default();
        let mut kinds = Kinds::default();
        (0..globals.len())
            .for_each(|at| values.push_constant(Shape::Pointer, Constant::Global(at)));
        for &block in blocks {
            match block.id {
                BlockId::BLOCK_INFO => info.extend(block)?,
                BlockId::TYPES => types.read(block, &info, account)?,
                BlockId::ATTRIBUTE_GROUPS | BlockId::ATTRIBUTE_LISTS => {
                    attributes.read(block, &info)?;
                }
                BlockId::CONSTANTS => values.read_constants(block, &info, &types)?,
                BlockId::METADATA => metadata.read(block, &info, account)?,
                BlockId::METADATA_KINDS => kinds.read(block, &info)?,
                _ => {}
            }
        }
        Ok(Self { info, types, attributes, globals, values, metadata, kinds })
    }
}
