//! Runs the user's own commands.

use std::process::{Command, ExitStatus};

use crate::interrupts;
use llheat_model::Diagnostic;

pub fn wait_for(command: &mut Command, name: &str) -> Result<ExitStatus, Diagnostic> {
    command.status().map_err(|error| {
        let help = "give the program and each argument as separate words; for a shell command use sh -c '...'";
        Diagnostic::error(format!("cannot run {name}: {error}"), help)
    })
}

/// Ctrl-C ends the command, and we go on to show what it had counted.
pub fn outlive(command: &mut Command, name: &str) -> Result<ExitStatus, Diagnostic> {
    llheat_driver::check_not_stopped()?;
    interrupts::outlive(|| wait_for(command, name))
}
