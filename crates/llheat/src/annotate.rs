//! `llheat annotate`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Annotate {}

pub fn run(_: &Annotate) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat annotate` is not built yet", "see `llheat --help`"))
}
