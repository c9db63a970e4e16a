//! `llheat diff`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Diff {}

pub fn run(_: &Diff) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat diff` is not built yet", "see `llheat --help`"))
}
