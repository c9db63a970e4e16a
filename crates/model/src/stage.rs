//! What a recording of `run --before` has besides its counts. Maps store these types.

use llheat_ir::Name;
use serde::{Deserialize, Serialize};

use crate::machine::FileLine;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    /// As the user named it.
    pub pass: String,
    /// False where the pass would have met other IR, since later passes run in between.
    pub is_exact: bool,
}

/// A loop as the pass meets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StagedLoop {
    /// The functions that were inlined to bring it here, innermost first, each with the place of its call.
    pub inlined: Vec<(Name, Option<FileLine>)>,
    /// How often LLVM believes that its header runs for each entry.
    pub belief: Option<(f64, Grounds)>,
}

crate::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Grounds {
        Constant = "constant",
        Profile = "profile",
        Guess = "guess",
    }
}
