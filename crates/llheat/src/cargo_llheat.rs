//! `cargo llheat`. It starts the llheat beside it, so that there is one large program and not two.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let llheat = std::env::current_exe().unwrap_or_default().with_file_name("llheat");
    let error = Command::new(&llheat).arg0("cargo-llheat").args(std::env::args_os().skip(1)).exec();
    eprintln!("error: cannot run {}: {error}", llheat.display());
    ExitCode::FAILURE
}
