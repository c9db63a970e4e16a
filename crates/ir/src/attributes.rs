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
        /// Nor this: flang made the function.
        const IS_FORTRAN = 1 << 16;
        const SANITIZE_ADDRESS = 1 << 17;
        const SANITIZE_THREAD = 1 << 18;
        const SANITIZE_MEMORY = 1 << 19;
        const SANITIZE_HWADDRESS = 1 << 20;
        const SANITIZE_MEMTAG = 1 << 21;
        const SAFE_STACK = 1 << 22;
        const SHADOW_CALL_STACK = 1 << 23;
        const NO_PROFILE = 1 << 24;
        const STRICT_FP = 1 << 25;
        const NULL_POINTER_IS_VALID = 1 << 26;
        /// Of all library functions, or of some.
        const NO_BUILTINS = 1 << 27;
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
            b"sanitize_address" => Self::SANITIZE_ADDRESS,
            b"sanitize_thread" => Self::SANITIZE_THREAD,
            b"sanitize_memory" => Self::SANITIZE_MEMORY,
            b"sanitize_hwaddress" => Self::SANITIZE_HWADDRESS,
            b"sanitize_memtag" => Self::SANITIZE_MEMTAG,
            b"safestack" => Self::SAFE_STACK,
            b"shadowcallstack" => Self::SHADOW_CALL_STACK,
            b"noprofile" => Self::NO_PROFILE,
            b"strictfp" => Self::STRICT_FP,
            b"null_pointer_is_valid" => Self::NULL_POINTER_IS_VALID,
            _ => Self::empty(),
        }
    }

    /// Whether LLVM forbids inlining a function with these attributes into one with `caller`'s.
    pub fn conflict_with(self, caller: Self) -> bool {
        let binding = Self::STRICT_FP | Self::NULL_POINTER_IS_VALID | Self::NO_BUILTINS;
        let equal = Self::SANITIZE_ADDRESS
            | Self::SANITIZE_THREAD
            | Self::SANITIZE_MEMORY
            | Self::SANITIZE_HWADDRESS
            | Self::SANITIZE_MEMTAG
            | Self::SAFE_STACK
            | Self::SHADOW_CALL_STACK
            | Self::NO_PROFILE;
        (self ^ caller).intersects(equal) || (self - caller).intersects(binding)
    }
}

impl Module {
    /// Loops are told apart differently in Fortran, and only the module shows the language.
    pub(crate) fn with_language_marked(mut self) -> Self {
        if self.source_name.as_deref() == Some("FIRModule") {
            self.functions.iter_mut().for_each(|it| it.attributes |= Attributes::IS_FORTRAN);
        }
        self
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
