//! A perf profile, brought down to what loops need of it. It no longer needs the binaries, so a recording can keep it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LoopSamples {
    pub event: String,
    /// Whether periods are nanoseconds.
    pub is_clock: bool,
    pub has_callers: bool,
    /// The share of the stacks that end too soon, if that is enough to spoil the totals.
    #[serde(default)]
    pub cut_share: Option<f64>,
    /// In a recording, the time of the last run that it covers.
    pub last_run: Option<u64>,
    pub functions: Vec<SampledFunction>,
    pub places: Vec<Place>,
    pub stacks: Vec<Stack>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SampledFunction {
    /// In stripped code, its file and address.
    pub symbol: Arc<str>,
    pub has_lines: bool,
    /// Each before those nested in it. One without samples has no `lines`.
    pub loops: Vec<SampledLoop>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SampledLoop {
    pub parent: Option<usize>,
    pub header: u64,
    /// Those of its own instructions, sorted, each once.
    pub lines: Vec<u32>,
    /// The inline chains of the branches that both repeat and end it.
    pub tests: Vec<Vec<Frame>>,
    /// Those of the branches that only end it, and then of those that only repeat it.
    pub other_branches: Vec<Vec<Frame>>,
}

impl SampledFunction {
    /// A loop and those around it.
    pub fn outwards(&self, innermost: Option<usize>) -> impl Iterator<Item = usize> {
        let first = innermost.filter(|&id| id < self.loops.len());
        std::iter::successors(first, |&id| self.loops[id].parent.filter(|&parent| parent < id))
    }
}

impl SampledLoop {
    pub fn branches(&self) -> impl Iterator<Item = &Vec<Frame>> {
        self.tests.iter().chain(&self.other_branches)
    }
}

/// One step of an inline chain, which starts with the function that holds the code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub symbol: Arc<str>,
    pub file: Arc<str>,
    /// 0 if unknown, as is `column`.
    pub line: u32,
    pub column: u32,
}

/// An instruction that was running, or a call that was under way.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Place {
    pub function: Option<usize>,
    /// The innermost of its function's loops.
    pub in_loop: Option<usize>,
    pub frames: Vec<Frame>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stack {
    pub process: Arc<str>,
    /// Innermost first.
    pub places: Vec<usize>,
    pub samples: u64,
    pub period: u64,
}
