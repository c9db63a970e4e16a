//! `llheat tree`.

pub mod open;

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Tree {}

pub fn run(_: &Tree) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat tree` is not built yet", "see `llheat --help`"))
}
