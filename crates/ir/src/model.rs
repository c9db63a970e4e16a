//! The skeleton of a module. Names carry no `@`, `%`, quotes or escapes.

use smallvec::SmallVec;

use crate::{Attributes, Frame, FrameId};

pub type Name = compact_str::CompactString;

/// How many source positions a reader looks up. They are the dearest part of reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Those of functions, blocks and terminators.
    Blocks,
    /// Also those of calls, with their frames, discriminators and profiles.
    Calls,
    /// Also [`Block::lines`].
    Full,
    /// As `Calls`, and what only counters in machine code need.
    CodeGeneration,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub source_name: Option<String>,
    /// Every file that the debug information names, sorted, each once.
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    /// Functions without a body, intrinsics included.
    pub declarations: Vec<Declaration>,
    /// What the profile summary says the weights came from.
    pub profile: Option<ProfileKind>,
    /// The largest counter of the whole program, from the same summary.
    pub max_count: Option<u64>,
    /// The sum of all its counters.
    pub total_count: Option<u64>,
    /// The summary's detailed part, in its order: by rising share.
    pub cutoffs: Vec<Cutoff>,
    /// Whether it has [`DESTRUCTORS`].
    pub has_destructors: bool,
    /// Whether some call may pass or keep a value in a register that C leaves free.
    /// Read with [`Detail::CodeGeneration`].
    pub has_unusual_conventions: bool,
}

/// The list of the functions that run after all that `atexit` has registered.
pub const DESTRUCTORS: &str = "llvm.global_dtors";

/// What the vector instructions of one block show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VectorBlock {
    pub block: u32,
    /// How many instructions there are for each number of lanes. A scalable vector has 0.
    pub lanes: SmallVec<[(u16, u32); 2]>,
    /// The constant by which its first phi grows, if it heads a loop.
    pub stride: Option<u32>,
    /// Whether vectors are compared as unsigned numbers, as the mask of a folded tail is.
    pub has_unsigned_compare: bool,
}

/// The counters of at least `min_count` make up `share` of the total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cutoff {
    /// In millionths.
    pub share: u32,
    pub min_count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProfileKind {
    Instrumented,
    Sampled,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub directory: String,
    pub name: String,
    pub checksum: Option<Checksum>,
}

/// The MD5 of a source file's bytes, as DWARF 5 has it.
pub type Checksum = u128;

impl SourceFile {
    pub(crate) fn place(&self) -> (&str, &str) {
        (&self.directory, &self.name)
    }

    /// Of the entries for one file, one with a checksum comes first.
    pub(crate) fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.place().cmp(&other.place()).then(other.checksum.cmp(&self.checksum))
    }
}

/// `None` for another kind of hash, which is longer.
pub fn parse_checksum(digits: &[u8]) -> Option<Checksum> {
    Checksum::from_str_radix(str::from_utf8(digits).ok().filter(|digits| digits.len() == 32)?, 16)
        .ok()
}

/// An index into [`Module::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// Where code was written. For inlined code, that is in the inlined function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub file: FileId,
    /// Never 0: code on line 0 has no position.
    pub line: u32,
    /// 0 if unknown.
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub symbol: Name,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    /// `internal` and `private`.
    Local,
    /// `linkonce_odr` and `weak_odr`: every module's copy is the same function.
    Inline,
    /// `weak` and `linkonce`: the linker may take a different function of this name.
    Interposable,
    /// `available_externally`: a copy for inlining, of a function that is defined elsewhere.
    AvailableExternally,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub symbol: Name,
    pub linkage: Linkage,
    pub attributes: Attributes,
    /// A hash of its `target-features`, or 0 if it has none.
    pub features: u32,
    pub position: Option<Position>,
    /// Its name in the debug information, if that is not the symbol. Read with [`Detail::Calls`].
    pub plain_name: Option<Name>,
    /// From a profile. A sample profile's -1 is `None`.
    pub entry_count: Option<u64>,
    /// Never empty; the entry comes first.
    pub blocks: Vec<Block>,
    /// The inlined calls that the positions below lie in; see [`Function::inline_stack`].
    pub frames: Vec<Frame>,
    /// By rising block. Read with [`Detail::CodeGeneration`].
    pub vector_blocks: Vec<VectorBlock>,
    /// The blocks that branch on a named value, each with that name, which the unroller numbers.
    /// Read with the same detail.
    pub test_names: Vec<(u32, Name)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// For an unnamed block, its number.
    pub name: Name,
    /// With the terminator. Calls of `llvm.dbg.*` and `llvm.lifetime.*` do no work, and are left
    /// out here and in every other field.
    pub instructions: u32,
    /// Of the first instruction that has one.
    pub position: Option<Position>,
    pub frame: Option<FrameId>,
    /// The lines that its instructions stand on, sorted, each once.
    pub lines: Vec<(FileId, u32)>,
    /// In order. An `invoke` or `callbr` is the last.
    pub calls: Vec<Call>,
    pub terminator: Terminator,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub callee: Callee,
    /// Those written on the call, without the callee's own.
    pub attributes: Attributes,
    pub position: Option<Position>,
    pub frame: Option<FrameId>,
    /// Tells code on one line apart. As stored: the optimiser packs further numbers into it.
    pub discriminator: u32,
    pub profile: Option<Box<CallProfile>>,
}

/// A call's own `!prof`.
#[derive(Clone, Debug, PartialEq)]
pub struct CallProfile {
    pub count: u64,
    /// The commonest targets of an indirect call: the MD5 hash of each one's name, and its count.
    pub targets: Vec<(u64, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Callee {
    /// A global, also behind a constant `bitcast`.
    Direct(Name),
    #[default]
    Indirect,
    Assembly,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terminator {
    pub kind: TerminatorKind,
    /// Indices into [`Function::blocks`] in LLVM's order, repeats included: true before false, a
    /// switch's default first, an invoke's normal target before its landing pad.
    pub successors: SmallVec<[u32; 4]>,
    pub position: Option<Position>,
    pub frame: Option<FrameId>,
    /// The first location in its `!llvm.loop`: that of the `for`, `while` or `do`.
    pub loop_start: Option<Position>,
    pub loop_frame: Option<FrameId>,
    /// Only where there is one for each successor.
    pub weights: Option<Box<Weights>>,
    pub test: Test,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TerminatorKind {
    Branch,
    Switch,
    IndirectBranch,
    Invoke,
    CallBranch,
    Return,
    Resume,
    Unreachable,
    /// Windows exception handling, and whatever a later LLVM adds.
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    pub values: SmallVec<[u64; 2]>,
    /// Marked as a guess from `__builtin_expect`.
    pub expected: bool,
}

/// What a two-way branch tests, as far as its own block shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Test {
    #[default]
    Unknown,
    Always(bool),
    /// The result of the block's last `llvm.expect` of 0 or 1, as it is or compared with 0.
    Expected(bool),
    /// The result of the block's last `icmp`.
    Compare(Predicate, Against),
}

/// `eq`, `ne`, `slt` and `sgt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Equal,
    Unequal,
    Less,
    Greater,
}

/// The right-hand side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Against {
    Pointer,
    Zero,
    One,
    MinusOne,
}

impl ProfileKind {
    pub(crate) fn named(format: Option<&[u8]>) -> Self {
        if format == Some(b"SampleProfile") { Self::Sampled } else { Self::Instrumented }
    }
}

impl Cutoff {
    pub(crate) fn of(mut numbers: impl Iterator<Item = u64>) -> Option<Self> {
        Some(Self { share: numbers.next()?.try_into().ok()?, min_count: numbers.next()? })
    }
}

impl CallProfile {
    /// From the first string of a `!prof` and its integers.
    pub(crate) fn of(tag: &[u8], numbers: &[u64]) -> Option<Box<Self>> {
        const CALL_TARGETS: u64 = 0;
        // A target that was promoted to a direct call stays in the list with this count.
        const PROMOTED: u64 = u64::MAX;
        let (count, pairs) = match (tag, numbers) {
            (b"branch_weights", &[count]) => (count, &[][..]),
            (b"VP", &[CALL_TARGETS, count, ref pairs @ ..]) => (count, pairs.as_chunks().0),
            _ => return None,
        };
        let targets = pairs.iter().map(|&[hash, count]| (hash, count));
        Some(Box::new(Self { count, targets: targets.filter(|it| it.1 != PROMOTED).collect() }))
    }
}

impl Function {
    pub(crate) fn set_plain_name(&mut self, name: Option<Name>) {
        self.plain_name = name.filter(|name| !name.is_empty() && *name != self.symbol);
    }
}

impl Block {
    /// Whether it heads the outer loop that LoopSimplify makes of one with several back edges.
    pub fn is_split_off_header(&self) -> bool {
        self.name.contains(".outer")
    }

    pub(crate) fn add_call(&mut self, call: Call) {
        // Most blocks with a call have just one, and `push` would make room for four.
        if self.calls.is_empty() {
            self.calls.reserve_exact(1);
        }
        self.calls.push(call);
    }
}

impl Callee {
    pub fn symbol(&self) -> Option<&str> {
        match self {
            Self::Direct(symbol) => Some(symbol),
            Self::Indirect | Self::Assembly => None,
        }
    }
}

impl Test {
    /// `expected` is what `llvm.expect` says of the left-hand side.
    pub(crate) fn of_comparison(
        predicate: Predicate,
        against: Against,
        expected: Option<bool>,
    ) -> Self {
        match (expected, predicate, against) {
            (Some(value), Predicate::Unequal, Against::Zero) => Self::Expected(value),
            (Some(value), Predicate::Equal, Against::Zero) => Self::Expected(!value),
            _ => Self::Compare(predicate, against),
        }
    }
}

pub(crate) fn name_from_bytes(bytes: &[u8]) -> Name {
    Name::from_utf8(bytes).unwrap_or_else(|_| Name::from_utf8_lossy(bytes))
}

/// FNV-1a. Recordings store the result, so it must not change.
pub(crate) fn hash_features(list: impl IntoIterator<Item = u8>) -> u32 {
    list.into_iter()
        .fold(0x811C_9DC5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Whether `symbol` is `llvm.expect` for some integer type.
pub(crate) fn is_expect(symbol: &[u8]) -> bool {
    symbol.starts_with(b"llvm.expect.i")
}

/// Whether a call of `symbol` only tells the compiler something.
pub(crate) fn is_marker(symbol: &[u8]) -> bool {
    symbol.starts_with(b"llvm.dbg.") || symbol.starts_with(b"llvm.lifetime.")
}
