//! Sample profiles: counts by source line, with what was inlined nested in its caller.

pub(crate) mod binary;
mod contexts;
mod sum;
pub(crate) mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use sum::Totals;

use crate::{Encoding, Summary, Unwritable};

/// LLVM 13 laid out calling contexts and metadata in another way.
const LLVM_WITH_CONTEXT_TABLE: u32 = 14;
const LLVM_WITH_VIRTUAL_TABLES: u32 = 22;

/// A linkage name, or its [`crate::name_hash`] in decimal.
pub type Symbol = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Samples {
    /// By symbol, or by a calling context such as `[main:3 @ parse]`.
    pub functions: BTreeMap<Symbol, Function>,
    /// All functions of the binary, by which the compiler tells cold code from new code.
    pub symbol_list: BTreeSet<Symbol>,
    pub flags: Flags,
}

/// What only the extended binary form can say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub has_hashed_names: bool,
    /// Some names are from `-funique-internal-linkage-names`, which their hashes cannot show.
    pub has_unique_suffixes: bool,
    /// Code without samples is not to be taken as cold.
    pub is_partial: bool,
    pub has_flow_sensitive_discriminators: bool,
    pub is_preinlined: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// Lines below the function's first, modulo 2¹⁶.
    pub offset: u32,
    pub discriminator: u32,
}

/// A function, or one inlined copy of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Includes the inlinees'.
    pub total: u64,
    /// Sampled calls of it. An inlined copy has none.
    pub head: u64,
    pub lines: BTreeMap<Location, Line>,
    pub inlinees: BTreeMap<Location, BTreeMap<Symbol, Function>>,
    /// The types of the objects of virtual calls.
    pub virtual_tables: BTreeMap<Location, BTreeMap<Symbol, u64>>,
    /// Of its control flow, where locations are pseudo probes.
    pub checksum: Option<u64>,
    /// llvm-profgen's advice to the inliner.
    pub attributes: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub count: u64,
    /// The callees that were not inlined.
    pub calls: BTreeMap<Symbol, u64>,
}

impl Location {
    pub const MAX_OFFSET: u32 = 0xFFFF;

    /// Of `line` in a function that begins at `first_line`.
    pub fn new(line: u32, first_line: u32, discriminator: u32) -> Self {
        Self { offset: line.wrapping_sub(first_line) & Self::MAX_OFFSET, discriminator }
    }

    /// From `offset[.discriminator]`.
    fn parse(text: &[u8]) -> Option<Self> {
        let mut numbers = text.splitn(2, |&byte| byte == b'.');
        let number = |digits| u32::try_from(crate::lines::integer(digits)?).ok();
        let offset = number(numbers.next()?).filter(|&offset| offset <= Self::MAX_OFFSET)?;
        Some(Self { offset, discriminator: numbers.next().map_or(Some(0), number)? })
    }
}

impl Function {
    /// The attribute of a call that llvm-profgen chose to inline.
    const SHOULD_BE_INLINED: u32 = 2;
    /// The attribute of an inlined copy whose samples are also in the function's own record.
    const IS_DUPLICATE: u32 = 4;

    /// Adds an empty one if there is none.
    pub fn inlinee(&mut self, at: Location, callee: Symbol) -> &mut Self {
        self.inlinees.entry(at).or_default().entry(callee).or_default()
    }

    pub fn each_inlinee(&self) -> impl Iterator<Item = (Location, &Symbol, &Self)> {
        (self.inlinees.iter())
            .flat_map(|(&at, callees)| callees.iter().map(move |(name, it)| (at, name, it)))
    }

    /// Makes `total` the sum of the lines, here and in all inlinees.
    pub fn set_totals(&mut self) {
        let inlined = self.inlinees.values_mut().flat_map(BTreeMap::values_mut).map(|inlinee| {
            inlinee.set_totals();
            inlinee.total
        });
        self.total =
            self.lines.values().map(|it| it.count).chain(inlined).fold(0, u64::saturating_add);
    }

    /// The count of each line, inlined ones too.
    pub fn counts(&self, counts: &mut Vec<u64>) {
        counts.extend(self.lines.values().map(|line| line.count));
        let inlinees = self.each_inlinee().filter(|it| it.2.attributes & Self::IS_DUPLICATE == 0);
        inlinees.for_each(|(.., inlinee)| inlinee.counts(counts));
    }

    /// Itself and its inlinees, at every depth.
    fn visit<'a>(&'a self, each: &mut impl FnMut(&'a Self)) {
        each(self);
        self.each_inlinee().for_each(|(.., inlinee)| inlinee.visit(each));
    }
}

impl Samples {
    const UNIQUE_SUFFIX: &str = ".__uniq.";

    pub fn has_probes(&self) -> bool {
        self.functions.values().any(|function| function.checksum.is_some())
    }

    pub fn summary(&self) -> Summary {
        let functions = self.without_contexts();
        let mut counts = Vec::new();
        functions.values().for_each(|function| function.counts(&mut counts));
        Summary {
            functions: functions.len() as u64,
            max_function_count: functions.values().map(|it| it.head).max().unwrap_or(0),
            ..Summary::of(counts)
        }
    }

    /// The text form, which every LLVM reads. It has no room for `flags` and `symbol_list`.
    pub fn to_text(&self) -> String {
        text::write(self)
    }

    pub(crate) fn oldest_llvm(&self) -> u32 {
        match () {
            () if self.has_virtual_tables() => LLVM_WITH_VIRTUAL_TABLES,
            () if self.has_contexts() || self.has_probes() || self.flags.is_preinlined => {
                LLVM_WITH_CONTEXT_TABLE
            }
            () => crate::OLDEST_LLVM,
        }
    }

    fn has_virtual_tables(&self) -> bool {
        let mut has_any = false;
        for function in self.functions.values() {
            function.visit(&mut |it| has_any |= !it.virtual_tables.is_empty());
        }
        has_any
    }

    pub(crate) fn encode(
        &self,
        encoding: Encoding,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<u8>, Unwritable> {
        let Encoding::Binary { llvm } = encoding else {
            warnings.extend(self.losses_as_text().map(String::from));
            return Ok(self.to_text().into_bytes());
        };
        if llvm < LLVM_WITH_CONTEXT_TABLE && self.has_contexts() {
            return Err(Unwritable {
                message: format!("calling contexts cannot be written in LLVM {llvm}'s binary form"),
                help: "write the text form, with --text",
            });
        }
        let (has_tables, has_room) = (self.has_virtual_tables(), llvm >= LLVM_WITH_VIRTUAL_TABLES);
        if has_tables && !has_room {
            warnings.push(format!("vtable profiles are left out, since LLVM {llvm} has none"));
        }
        Ok(binary::write(self, llvm, has_tables && has_room))
    }

    fn losses_as_text(&self) -> impl Iterator<Item = &'static str> {
        [
            (
                self.flags.has_hashed_names,
                "names are MD5 hashes, which no compiler matches in text",
            ),
            (self.flags.is_partial, "text cannot say that the profile is partial"),
            (
                self.flags.has_flow_sensitive_discriminators,
                "text cannot say that discriminators are flow-sensitive",
            ),
            (!self.symbol_list.is_empty(), "the list of the binary's symbols is left out of text"),
        ]
        .into_iter()
        .filter_map(|(applies, loss)| applies.then_some(loss))
    }
}
