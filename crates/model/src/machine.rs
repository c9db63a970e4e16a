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
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MachineBlock {
    #[serde(with = "as_list")]
    pub mix: Mix,
    pub instructions: Vec<Instruction>,
    /// The block that its last instruction names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jump: Option<u32>,
    /// The successors that an exception or an `asm goto` leads to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exceptional: Vec<u32>,
}

/// Its text, and its file and line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instruction(pub String, pub Option<(u32, u32)>);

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
        *self = Self::from_list(std::array::from_fn(|at| self.to_list()[at] + other.to_list()[at]));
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

mod as_list {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Mix;

    pub fn serialize<S: Serializer>(mix: &Mix, serializer: S) -> Result<S::Ok, S::Error> {
        mix.to_list().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mix, D::Error> {
        Deserialize::deserialize(deserializer).map(Mix::from_list)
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
    /// The first of the copies among which one entry of the source loop chooses.
    pub family: u32,
    /// The last block that control passes on its way to any of those.
    pub choice: u32,
    pub tracking: Tracking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Vector,
    VectorEpilogue,
    Unrolled,
    Remainder,
    Scalar,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vector => "vector",
            Self::VectorEpilogue => "vector-epilogue",
            Self::Unrolled => "unrolled",
            Self::Remainder => "remainder",
            Self::Scalar => "scalar",
        }
    }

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
