//! Places where what comes into a block does not go out of it.

use llheat_ir::Name;

use crate::Node;

/// A block at which flow is not conserved.
#[derive(Clone, Debug, PartialEq)]
pub struct Imbalance {
    pub block: Node,
    pub inflow: u128,
    pub outflow: u128,
    pub cause: Cause,
    /// The function whose call is to blame, where that is known.
    pub callee: Option<Name>,
}

crate::named! {
    /// What explains an imbalance.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Cause {
        /// Nothing explains it.
        Damage = "damage",
        /// `exit`, `longjmp` or the like.
        NoReturn = "no-return",
        Unwinding = "unwinding",
        /// `setjmp` or `fork`.
        ReturnsTwice = "returns-twice",
        /// A kill or a signal.
        Interrupted = "interrupted",
        /// Counts past 32 bits were divided to fit into weights.
        Scaled = "scaled",
        /// IR PGO changed the entry count to suit its own frequencies.
        EntryRescaled = "entry-rescaled",
        /// An inlined copy has the weights of all calls of its function.
        Inlined = "inlined",
        /// Clang's front end gives some expressions wrong weights.
        FrontEnd = "front-end",
        /// The branch ran, but has no weights, and the others do not show which way it went.
        NoWeights = "no-weights",
    }
}

impl Imbalance {
    pub fn amount(&self) -> u128 {
        self.inflow.abs_diff(self.outflow)
    }
}
