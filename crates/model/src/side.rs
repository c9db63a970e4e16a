//! What `compare` keeps of one side besides its counts. It holds none of the program's output.

use serde::{Deserialize, Serialize};

/// The folders of a comparison.
pub const SIDE_NAMES: [&str; 2] = ["old", "new"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SideRecord {
    /// With its flags, as the user gave it.
    pub compiler: String,
    /// A hash of what was built and run, which is all but the compiler.
    pub job: u64,
    /// In words, such as `exit status: 1`.
    pub status: String,
    /// A hash of stdout. `None` for a build or a test runner, which print their own times.
    pub output: Option<u64>,
    /// The tests that a runner reported as failed, sorted.
    pub failed_tests: Vec<String>,
    /// If the build failed: the sources and programs that it could not make.
    pub failed_build: Option<Vec<String>>,
}
