//! What an audit found. Its folder stores these types.

use serde::{Deserialize, Serialize};

/// In an audit's folder.
pub const FILE: &str = "llheat-audit.json";

/// An error is the sum over blocks of |expected − actual|, over the sum of actual.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Audit {
    /// Those of the worst pass first.
    pub findings: Vec<Finding>,
    /// Of the audited functions: when the profile has just been applied, and after the last pass.
    pub errors: [f64; 2],
    pub functions: usize,
    /// Their share of all that ran.
    pub coverage: f64,
    /// How many states of the IR were run.
    pub states: usize,
    /// The symbols of the functions whose counts differed between two runs of one program.
    pub unsteady: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// As `-passes=` names it.
    pub pass: String,
    pub symbol: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Its number for `-opt-bisect-limit`.
    pub step: u32,
    pub error_before: f64,
    pub error_after: f64,
    /// The growth of the error, weighted by the share of all block runs that it is of.
    pub added: f64,
    pub cause: Cause,
    /// The worst first.
    pub blocks: Vec<BlockCounts>,
    /// A folder within the audit's.
    pub reproducer: Option<String>,
    /// Whether `opt` gave the same weights there.
    pub reproduces: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockCounts {
    pub block: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub actual: u64,
    pub expected: u64,
}

crate::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(rename_all = "kebab-case")]
    pub enum Cause {
        Dropped = "dropped",
        BrokenFlow = "broken-flow",
        Guess = "guess",
        Unknowable = "unknowable",
    }
}

impl Cause {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Dropped => "a branch lost its weights",
            Self::BrokenFlow => {
                "weights were rewritten, and no longer give the flow that they gave"
            }
            Self::Guess => "the pass made a branch, and guessed which way it goes",
            Self::Unknowable => {
                "copies of one branch behave differently, which the profile cannot show"
            }
        }
    }
}

impl Audit {
    /// Each pass with the error that it adds in all, the worst first.
    pub fn by_pass(&self) -> Vec<(&str, f64)> {
        let mut sums = std::collections::BTreeMap::new();
        self.findings
            .iter()
            .for_each(|finding| *sums.entry(&*finding.pass).or_default() += finding.added);
        let mut sums: Vec<(&str, f64)> = sums.into_iter().collect();
        sums.sort_by(|a, b| b.1.total_cmp(&a.1));
        sums
    }
}
