//! `llheat loops`.

use std::path::PathBuf;

use clap::Args;
use llheat_ir::Detail;

use super::flags::CountPaths;
use super::loop_table::LoopTable;
use crate::console::{Console, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Example:\n  llheat loops llheat-out --hide-system --format json")]
pub struct Loops {
    #[command(flatten)]
    inputs: CountPaths,
    /// Join the YAML of -fsave-optimization-record, and list the hot loops that were not vectorised
    #[arg(long, value_name = "PATH")]
    remarks: Vec<PathBuf>,
    #[command(flatten)]
    table: LoopTable,
}

impl Loops {
    pub fn run(&self, console: &mut Console) -> Outcome {
        let counts = self.inputs.read(&self.remarks, Detail::Blocks, &mut console.diagnostics)?;
        self.table.print(counts, console).map(|()| Status::DONE)
    }
}
