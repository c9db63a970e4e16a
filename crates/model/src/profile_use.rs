//! What is known of a profile that llheat had a compiler apply.

use llheat_ir::Name;

use crate::{Diagnostic, Statement};

/// How a profile was applied to one program.
#[derive(Clone, Debug, PartialEq)]
pub struct ProfileUse {
    /// Whether clang's front end applied it, rather than a pass.
    pub is_front_end: bool,
    /// Whether passes changed some of the code first, and inlined some.
    pub is_simplified: bool,
    /// Whether the build's flags show that its counters are updated atomically.
    pub is_atomic: bool,
    /// The functions whose counts are those of several programs together.
    pub shared: Vec<Name>,
    pub match_stats: MatchStats,
    /// For Rust: the files of the workspace. All other code is taken as the system's.
    pub own_sources: Vec<OwnSource>,
}

/// How much of a profile applied to a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MatchStats {
    pub matched: usize,
    /// Largest loss first.
    pub mismatches: Vec<Mismatch>,
    /// The sum of the profile's counters. `None` if the profile itself was not seen.
    pub total: Option<u64>,
}

/// A function on which the profile and the program disagree.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub symbol: Name,
    pub kind: MismatchKind,
    /// The sum of the counters that were not applied.
    pub lost: u64,
}

crate::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum MismatchKind {
        /// The profile has the function, but with other control flow.
        Mismatched = "mismatched",
        /// The program has it, and the profile does not.
        Missing = "missing",
        /// The profile has counts for it, and the program does not have it.
        Unused = "unused",
    }
}

/// A Rust file of the workspace, with its loops.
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
    /// Where its condition ends and its body begins.
    pub body: LineColumn,
    pub end: LineColumn,
    /// Whether it is known to have no `break`, `return` or `goto`.
    pub ends_by_condition: bool,
}

impl ProfileUse {
    pub fn is_rust(&self) -> bool {
        !self.own_sources.is_empty()
    }
}

impl MatchStats {
    pub fn new(matched: usize, mut mismatches: Vec<Mismatch>, total: Option<u64>) -> Self {
        mismatches.sort_by(|a, b| (b.lost, a.kind, &a.symbol).cmp(&(a.lost, b.kind, &b.symbol)));
        Self { matched, mismatches, total }
    }

    pub fn count(&self, kind: MismatchKind) -> usize {
        self.mismatches.iter().filter(|mismatch| mismatch.kind == kind).count()
    }

    /// The fraction of the profile's counts that did not apply.
    pub fn lost(&self) -> Option<f64> {
        let lost = self.mismatches.iter().fold(0.0, |sum, mismatch| sum + mismatch.lost as f64);
        Some(lost / self.total?.max(1) as f64)
    }

    /// The warning to give about `program`, if some of its profile did not apply.
    pub fn warning(&self, program: &str) -> Option<Diagnostic> {
        let (mismatched, lost) = (self.count(MismatchKind::Mismatched), self.lost()?);
        let unknown = match mismatched {
            0 => String::new(),
            1 => ", and 1 mismatched function is unknown".into(),
            _ => format!(", and {mismatched} mismatched functions are unknown"),
        };
        let message = format!(
            "{:.2}% of the profile's counts did not apply{unknown}; \
             `llheat check` names them. Has the source, a flag or a path changed since the run?",
            lost * 100.0,
        );
        (mismatched > 0 || lost > 0.0).then(|| Diagnostic::warning(message).about(program))
    }
}

impl MismatchKind {
    pub const ALL: [Self; 3] = [Self::Mismatched, Self::Missing, Self::Unused];
}
