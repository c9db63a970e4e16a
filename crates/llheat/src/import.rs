//! `llheat import`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Import {}

pub fn run(_: &Import, _clang: Option<&std::path::Path>) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat import` is not built yet", "see `llheat --help`"))
}
