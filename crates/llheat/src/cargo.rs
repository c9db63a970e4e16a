//! `llheat cargo`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Cargo {}

pub fn run(_: &Cargo) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat cargo` is not built yet", "see `llheat --help`"))
}
