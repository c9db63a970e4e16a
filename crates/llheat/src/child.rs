//! Runs the user's own commands.

use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;

use crate::failure::Failure;

pub fn wait_for(command: &mut Command, name: &str) -> Result<ExitStatus, Failure> {
    command.status().map_err(|error| {
        let help = "give the program and each argument as separate words; for a shell command use sh -c '...'";
        Failure::new(format!("cannot run {name}: {error}"), help)
    })
}

/// Ctrl-C ends the command, and we go on to show what it had counted.
pub fn outlive(command: &mut Command, name: &str) -> Result<ExitStatus, Failure> {
    let is_over = Arc::new(AtomicBool::new(false));
    _ = signal_hook::flag::register_conditional_default(SIGINT, is_over.clone());
    let ended = wait_for(command, name);
    is_over.store(true, Ordering::SeqCst);
    ended
}
