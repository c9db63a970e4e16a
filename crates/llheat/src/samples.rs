//! `llheat samples`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Samples {}

pub fn run(_: &Samples) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat samples` is not built yet", "see `llheat --help`"))
}
