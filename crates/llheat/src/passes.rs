//! `llheat passes`.

use clap::Args;

use crate::failure::{Failure, Status};

#[derive(Args)]
pub struct Passes {}

pub fn run(_: &Passes, _clang: Option<&std::path::Path>) -> Result<Status, Failure> {
    Err(Failure::usage("`llheat passes` is not built yet", "see `llheat --help`"))
}
