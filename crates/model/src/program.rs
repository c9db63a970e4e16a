//! A whole program with its counts.

use std::sync::Arc;

use llheat_ir::{Attributes, Cutoff, Declaration, Function, Module, ProfileKind};

use crate::machine::MachineCode;
use crate::stage::Stage;
use crate::{Counts, Diagnostics, Estimate, Imbalance, Loops, ProfileUse, Quality, SourceLoop};

/// Programs that were read together, and the warnings about them.
#[derive(Default)]
pub struct Programs {
    pub programs: Vec<Program>,
    pub warnings: Diagnostics,
}

/// One executable, with the libraries that it loaded.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Unique among the programs that were read together.
    pub name: String,
    pub units: Vec<CompileUnit>,
    /// Present if it was imported from a PGO profile.
    pub profile_use: Option<ProfileUse>,
}

impl Program {
    /// Whether any function has a profile.
    pub fn has_counts(&self) -> bool {
        self.units.iter().flat_map(|unit| &unit.functions).any(|function| function.counts.is_some())
    }

    pub fn is_machine(&self) -> bool {
        self.units.iter().any(|unit| unit.is_machine)
    }

    /// Whether it was read from IR that has been through the optimiser.
    pub fn is_optimised(&self) -> bool {
        let mut functions = self.units.iter().flat_map(|unit| &unit.functions);
        self.profile_use.is_none()
            && functions.any(|it| it.function.attributes.contains(Attributes::LOCAL_UNNAMED_ADDR))
    }

    /// Whether tables leave out what is not the user's own code, unless asked for it.
    pub fn hides_system(&self) -> bool {
        self.profile_use.as_ref().is_some_and(ProfileUse::is_rust)
            || self.units.iter().any(|unit| unit.is_rust)
    }

    /// The pass before which it was counted.
    pub fn stage(&self) -> Option<&Stage> {
        self.units.iter().find_map(|unit| unit.stage.as_ref())
    }
}

/// What one source file was compiled to.
#[derive(Clone, Debug, Default)]
pub struct CompileUnit {
    /// The same for one object file that was linked into several of a program's libraries.
    pub identity: u64,
    /// Indexed by [`FileId`](llheat_ir::FileId).
    pub files: Vec<SourcePath>,
    pub functions: Vec<FunctionProfile>,
    /// The module's `source_filename`, which is part of a static's name in a profile.
    pub source_name: Option<String>,
    /// The functions that it uses but has no body for. A recording does not list them.
    pub declarations: Vec<Declaration>,
    pub summary: Option<Summary>,
    /// Whether its functions are those of the binary, and not those of the source.
    pub is_machine: bool,
    /// Whether `llheat cargo` gave it counters.
    pub is_rust: bool,
    /// Present if its functions are those that a pass receives.
    pub stage: Option<Stage>,
}

/// What a module says of the whole program's profile.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub kind: ProfileKind,
    pub max_count: Option<u64>,
    pub total_count: Option<u64>,
    pub cutoffs: Vec<Cutoff>,
}

impl Summary {
    pub fn of(module: &Module) -> Option<Self> {
        let Module { max_count, total_count, .. } = *module;
        Some(Self {
            kind: module.profile?,
            max_count,
            total_count,
            cutoffs: module.cutoffs.clone(),
        })
    }
}

/// A source file of a compile unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourcePath {
    pub path: String,
    /// The unit's own source file, as opposed to one that it included.
    pub is_main: bool,
    pub is_system: bool,
    /// Of the text that was compiled.
    pub checksum: Option<llheat_ir::Checksum>,
    /// For Rust, the package that it is of.
    pub package: Option<String>,
    /// For Rust, the loops of its text, in the order of their starts.
    pub loops: Vec<SourceLoop>,
}

impl SourcePath {
    /// The package of Rust's standard library, and of what that is built from.
    pub const STANDARD_LIBRARY: &str = "std";
}

/// A function with its loops, and with what is known of how it ran.
#[derive(Clone, Debug, Default)]
pub struct FunctionProfile {
    pub function: Function,
    pub loops: Loops,
    /// `None` without a profile.
    pub counts: Option<Counts>,
    /// Present where there are no counts, or they were rounded from it.
    pub estimate: Option<Estimate>,
    pub imbalances: Vec<Imbalance>,
    /// Present if its blocks are those of machine code.
    pub machine: Option<Arc<MachineCode>>,
}

impl FunctionProfile {
    /// Lowers the quality of its counts, if it has any.
    pub fn degrade(&mut self, quality: Quality) {
        self.counts.iter_mut().for_each(|counts| counts.degrade(quality));
    }
}
