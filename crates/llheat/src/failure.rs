//! Errors, warnings and exit statuses.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use llheat_report::printable;

/// The library leaves its caller's stderr alone.
static MAY_SPEAK: AtomicBool = AtomicBool::new(false);

/// Lets messages and progress bars reach stderr.
pub fn speak() {
    MAY_SPEAK.store(true, Ordering::Relaxed);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Status(pub u8);

impl Status {
    pub const DONE: Self = Self(0);
    /// An input, a build or a run failed.
    pub const FAILED: Self = Self(1);
    pub const WRONG_USAGE: Self = Self(2);
    pub const GATE_TRIPPED: Self = Self(3);
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.0.into()
    }
}

/// What went wrong and where, and what to do about it.
#[derive(Clone, Debug)]
pub struct Failure {
    message: String,
    help: String,
    status: Status,
}

impl Failure {
    pub fn new(message: impl Display, help: impl Display) -> Self {
        Self { message: message.to_string(), help: help.to_string(), status: Status::FAILED }
    }

    pub fn usage(message: impl Display, help: impl Display) -> Self {
        Self { status: Status::WRONG_USAGE, ..Self::new(message, help) }
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn help(&self) -> &str {
        &self.help
    }

    pub fn report(self) -> Status {
        say("error", AnsiColor::Red, &self.message);
        say("  help", AnsiColor::Cyan, &self.help);
        self.status
    }
}

impl From<llheat_driver::Error> for Failure {
    fn from(error: llheat_driver::Error) -> Self {
        Self::new(&error, error.help())
    }
}

impl From<llheat_count::recording::Error> for Failure {
    fn from(error: llheat_count::recording::Error) -> Self {
        Self::new(&error, error.help())
    }
}

pub fn warn(message: &str) {
    say("warning", AnsiColor::Yellow, message);
}

pub fn progress(message: &str) {
    say("llheat", AnsiColor::Green, message);
}

/// With stderr closed there is nobody left to tell.
fn say(label: &str, colour: AnsiColor, message: &str) {
    if !MAY_SPEAK.load(Ordering::Relaxed) {
        return;
    }
    let style: Style = colour.on_default().bold();
    let lines: Vec<String> = message.lines().map(printable).collect();
    _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n"));
}

/// Shown on a terminal only. Without a `length` it just counts.
pub fn progress_bar(what: &'static str, length: Option<usize>) -> ProgressBar {
    if !MAY_SPEAK.load(Ordering::Relaxed) {
        return ProgressBar::hidden();
    }
    let (bar, template) = match length {
        Some(length) => {
            (ProgressBar::new(length as u64), "{prefix} {bar:30} {pos}/{len} {wide_msg}")
        }
        None => (ProgressBar::no_length(), "{prefix} {pos} {wide_msg}"),
    };
    let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    bar.with_style(style).with_prefix(what).with_finish(ProgressFinish::AndClear)
}
