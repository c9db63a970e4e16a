//! `llheat calls`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Calls {}

pub fn run(_: &Calls) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat calls` is not built yet", "see `llheat --help`"))
}
