//! `llheat record`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Record {}

pub fn run(_: &Record) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat record` is not built yet", "see `llheat --help`"))
}
