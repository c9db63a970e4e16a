//! Sample profiles: counts by source line, with what was inlined nested in its caller.

pub(crate) mod binary;
mod contexts;
mod sum;
pub(crate) mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::{Encoding, Summary, Unwritable};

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
}

impl Function {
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
        text::write(self, true)
    }

    fn any_function(&self, test: impl Fn(&Function) -> bool) -> bool {
        let mut is_found = false;
        self.functions.values().for_each(|it| it.visit(&mut |it| is_found |= test(it)));
        is_found
    }

    pub(crate) fn encode(
        &self,
        _encoding: Encoding,
        _warnings: &mut Vec<String>,
    ) -> Result<Vec<u8>, Unwritable> {
        let _ = self.any_function(|_| true);
        Ok(self.to_text().into_bytes())
    }
}
