//! The attributes of functions and calls that matter to us.

use rustc_hash::FxHashMap;

use crate::{Call, Module, Name};

bitflags::bitflags! {
    /// Recordings store these bits, so a bit keeps its meaning.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Attributes: u32 {
        const NO_RETURN = 1 << 0;
        const NO_UNWIND = 1 << 1;
        const RETURNS_TWICE = 1 << 2;
        const COLD = 1 << 3;
        const NAKED = 1 << 4;
        const OPT_NONE = 1 << 5;
        const NO_INLINE = 1 << 6;
        const ALWAYS_INLINE = 1 << 7;
        const INLINE_HINT = 1 << 8;
        const OPT_SIZE = 1 << 9;
        const MIN_SIZE = 1 << 10;
        /// On a call only: nothing may stand between it and the `ret`.
        const MUST_TAIL = 1 << 11;
        /// Not an attribute, but a mark that only the optimiser leaves.
        const LOCAL_UNNAMED_ADDR = 1 << 12;
        /// Not an attribute either: PGO found a record of this name, but for different code.
        const HASH_MISMATCH = 1 << 13;
        /// Nor this: the function has a `select`, which may be a `?:` that has no branch.
        const HAS_SELECT = 1 << 14;
        /// Nor this: one of its calls has a convention with other free registers than C's.
        const CALLS_UNUSUALLY = 1 << 15;
    }
}

impl Attributes {
    /// What one string of a function's `!annotation` says.
    pub(crate) fn from_annotation(text: &[u8]) -> Self {
        if text == b"instr_prof_hash_mismatch" { Self::HASH_MISMATCH } else { Self::empty() }
    }

    pub(crate) fn from_keyword(word: &[u8]) -> Self {
        match word {
            b"noreturn" => Self::NO_RETURN,
            b"nounwind" => Self::NO_UNWIND,
            b"returns_twice" => Self::RETURNS_TWICE,
            b"cold" => Self::COLD,
            b"naked" => Self::NAKED,
            b"optnone" => Self::OPT_NONE,
            b"noinline" => Self::NO_INLINE,
            b"alwaysinline" => Self::ALWAYS_INLINE,
            b"inlinehint" => Self::INLINE_HINT,
            b"optsize" => Self::OPT_SIZE,
            b"minsize" => Self::MIN_SIZE,
            b"local_unnamed_addr" => Self::LOCAL_UNNAMED_ADDR,
            _ => Self::empty(),
        }
    }
}

/// The attributes of every function that a module defines or declares.
pub struct Callees(FxHashMap<Name, Attributes>);

impl Callees {
    pub fn new(module: &Module) -> Self {
        let declared = module.declarations.iter().map(|it| (it.symbol.clone(), it.attributes));
        let defined = module.functions.iter().map(|it| (it.symbol.clone(), it.attributes));
        Self(declared.chain(defined).collect())
    }

    /// The call's own, with its callee's.
    pub fn attributes_of(&self, call: &Call) -> Attributes {
        let of_callee = call.callee.symbol().and_then(|symbol| self.0.get(symbol));
        call.attributes | of_callee.copied().unwrap_or_default()
    }

    pub fn contains(&self, symbol: &str) -> bool {
        self.0.contains_key(symbol)
    }

    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(Name::as_str)
    }
}
