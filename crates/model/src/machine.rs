//! What a function of a machine recording has besides its blocks and counts. Maps store these types.

use llheat_ir::Name;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MachineCode {
    /// For each of the function's blocks.
    pub blocks: Vec<MachineBlock>,
    /// For each of its loops.
    pub loops: Vec<MachineLoop>,
    /// Whether inline assembly has loops or raw bytes, so that its instructions cannot be counted.
    pub has_opaque_assembly: bool,
    /// Whether it was compiled a second time, and came out otherwise than in the plain build.
    pub is_unlike_plain: bool,
    /// Each function that was inlined into it, with the line on which its definition begins.
    pub inlined_functions: Vec<(Name, Option<u32>)>,
    /// Each comes after the one that it stands in.
    pub inlined_calls: Vec<InlinedCall>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct InlinedCall {
    /// Among the inlined functions.
    #[serde(rename = "f")]
    pub function: u32,
    #[serde(rename = "at")]
    pub position: Option<FileLine>,
    #[serde(rename = "in")]
    pub parent: Option<u32>,
}

pub type FileLine = (u32, u32);

impl MachineCode {
    /// For each function that `instruction` lies in, innermost first: its place among the inlined
    /// functions, and the position in it. The last is this function itself.
    pub fn levels(
        &self,
        instruction: &Instruction,
    ) -> impl Iterator<Item = (Option<u32>, Option<FileLine>)> + use<'_> {
        let call = |id: Option<u32>| self.inlined_calls.get(id? as usize);
        let first = (call(instruction.inlined_call), instruction.position);
        std::iter::successors(Some(first), move |(inner, _)| {
            inner.map(|inner| (call(inner.parent), inner.position))
        })
        .map(|(call, position)| (call.map(|call| call.function), position))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MachineBlock {
    pub instructions: Vec<Instruction>,
    /// The block that its last instruction names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jump: Option<u32>,
    /// The successors that an exception or an `asm goto` leads to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exceptional: Vec<u32>,
}

impl MachineBlock {
    pub fn mix(&self) -> Mix {
        let mut sum = Mix::default();
        self.instructions.iter().for_each(|instruction| sum.add(&instruction.mix));
        sum
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "(String, Option<FileLine>, u64, Option<u32>)")]
pub struct Instruction {
    pub text: String,
    pub position: Option<FileLine>,
    pub mix: Mix,
    /// The innermost one that it came from.
    pub inlined_call: Option<u32>,
}

impl From<(String, Option<FileLine>, u64, Option<u32>)> for Instruction {
    fn from(
        (text, position, mix, inlined_call): (String, Option<FileLine>, u64, Option<u32>),
    ) -> Self {
        Self { text, position, mix: Mix::unpack(mix), inlined_call }
    }
}

impl Serialize for Instruction {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.text, self.position, self.mix.pack(), self.inlined_call).serialize(serializer)
    }
}

/// What one run of some instructions does. docs/machine.md defines the fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mix {
    pub loads: u32,
    pub stores: u32,
    pub branches: u32,
    pub spills: u32,
    pub reloads: u32,
    pub vector_instructions: u32,
    pub flops: u32,
    pub bytes: u32,
}

/// A [`Mix`] over all runs, in the order of [`Mix::NAMES`].
#[derive(Clone, Copy, Debug, Default)]
pub struct MixTotals(pub [u128; Mix::NAMES.len()]);

impl Mix {
    pub const NAMES: [&str; 8] = [
        "loads",
        "stores",
        "branches",
        "spills",
        "reloads",
        "vector_instructions",
        "flops",
        "bytes",
    ];

    /// The bits that each takes in a stored instruction, from the lowest up.
    const BITS: [u32; 8] = [7, 7, 1, 1, 1, 1, 12, 16];

    fn pack(self) -> u64 {
        let fields = self.to_list().into_iter().zip(Self::BITS).rev();
        fields
            .fold(0, |packed, (count, bits)| packed << bits | u64::from(count.min((1 << bits) - 1)))
    }

    fn unpack(mut packed: u64) -> Self {
        Self::from_list(Self::BITS.map(|bits| {
            let count = packed & ((1 << bits) - 1);
            packed >>= bits;
            count as u32
        }))
    }

    fn to_list(self) -> [u32; 8] {
        [
            self.loads,
            self.stores,
            self.branches,
            self.spills,
            self.reloads,
            self.vector_instructions,
            self.flops,
            self.bytes,
        ]
    }

    fn from_list(
        [loads, stores, branches, spills, reloads, vector_instructions, flops, bytes]: [u32; 8],
    ) -> Self {
        Self { loads, stores, branches, spills, reloads, vector_instructions, flops, bytes }
    }

    pub fn add(&mut self, other: &Mix) {
        let (ours, theirs) = (self.to_list(), other.to_list());
        *self = Self::from_list(std::array::from_fn(|at| ours[at].saturating_add(theirs[at])));
    }

    pub fn times(self, runs: u64) -> MixTotals {
        MixTotals(self.to_list().map(|count| u128::from(count) * u128::from(runs)))
    }
}

impl std::ops::Add for MixTotals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].saturating_add(other.0[at])))
    }
}

/// One copy of a source loop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineLoop {
    pub role: Role,
    /// The source iterations in one pass.
    pub step: Option<u32>,
    /// The lanes of its vectors, if the loop vectoriser made it. That is 1 where it only interleaved.
    #[serde(default)]
    pub width: Option<u32>,
    /// Whether its IR has vectors that the loop vectoriser did not make.
    #[serde(default)]
    pub has_other_vectors: Option<bool>,
    /// The function that it was inlined from.
    pub written_in: Option<Name>,
    /// The standard library's function that it is in, if its position is the line that it runs for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Name>,
    /// The first of the copies among which one entry of the source loop chooses.
    pub family: u32,
    /// The last block that control passes on its way to any of those.
    pub choice: u32,
    pub tracking: Tracking,
}

crate::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "kebab-case")]
    pub enum Role {
        Vector = "vector",
        VectorEpilogue = "vector-epilogue",
        Unrolled = "unrolled",
        Remainder = "remainder",
        Scalar = "scalar",
    }
}

impl Role {
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector | Self::VectorEpilogue)
    }
}

/// How a machine loop's trips are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracking {
    /// It is irreducible, or its header is the dispatch of indirect jumps.
    None,
    /// Each entry ends before the next begins.
    Plain,
    /// A call in it may recur or may not return, so each entry is known by its stack pointer.
    Guarded,
}
