//! `llheat report`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Report {}

pub fn run(_: &Report) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat report` is not built yet", "see `llheat --help`"))
}
