//! What is known of IR that llheat had a compiler apply a profile to.

use llheat_ir::Name;

use crate::Statement;

#[derive(Clone, Debug, PartialEq)]
pub struct ProfileUse {
    /// Clang's front end applied it, and not a pass.
    pub is_front_end: bool,
    /// Whether passes changed some of the code first, and inlined some.
    pub is_simplified: bool,
    /// The functions whose counts are those of several programs together.
    pub shared: Vec<Name>,
    pub fit: MatchStats,
    /// For Rust: the files of the workspace. All other code is taken as the system's.
    pub own_sources: Vec<OwnSource>,
}

/// How much of a profile applied to a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MatchStats {
    pub matched: usize,
    /// Largest loss first.
    pub misfits: Vec<Mismatch>,
    /// The sum of the profile's counters. `None` if the profile itself was not seen.
    pub total: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub symbol: Name,
    pub kind: MismatchKind,
    /// The sum of the counters that were not applied.
    pub lost: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MismatchKind {
    /// The profile has the function, but with other control flow.
    Mismatched,
    /// The program has it, and the profile does not.
    Missing,
    /// The profile has counts for it, and the program does not have it.
    Unused,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OwnSource {
    pub path: String,
    /// In the order of their starts.
    pub loops: Vec<SourceLoop>,
}

/// A line and a column, as in debug information.
pub type LineColumn = (u32, u32);

/// A loop in the source text. `loop` is [`Statement::Other`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLoop {
    pub statement: Statement,
    pub start: LineColumn,
    /// Where its condition is over.
    pub body: LineColumn,
    pub end: LineColumn,
}

impl ProfileUse {
    pub fn is_rust(&self) -> bool {
        !self.own_sources.is_empty()
    }
}

impl MatchStats {
    pub fn new(matched: usize, mut misfits: Vec<Mismatch>, total: Option<u64>) -> Self {
        misfits.sort_by(|a, b| (b.lost, a.kind, &a.symbol).cmp(&(a.lost, b.kind, &b.symbol)));
        Self { matched, misfits, total }
    }

    pub fn count(&self, kind: MismatchKind) -> usize {
        self.misfits.iter().filter(|misfit| misfit.kind == kind).count()
    }

    /// The fraction of the profile's counts that did not apply.
    pub fn lost(&self) -> Option<f64> {
        let lost = self.misfits.iter().fold(0.0, |sum, misfit| sum + misfit.lost as f64);
        Some(lost / self.total?.max(1) as f64)
    }
}

impl MismatchKind {
    pub const ALL: [Self; 3] = [Self::Mismatched, Self::Missing, Self::Unused];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mismatched => "mismatched",
            Self::Missing => "missing",
            Self::Unused => "unused",
        }
    }
}
