//! Where the program speaks: diagnostics and progress on stderr, and results on stdout.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use llheat_model::text::printable;
use llheat_model::{Diagnostic, Diagnostics, Progress, Severity};
use llheat_table::{Format, Query, Writer};

use crate::output;

/// An exit status. A command returns one only for what no error tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    pub const DONE: Self = Self(0);
    /// An input, a build or a run failed.
    pub const FAILED: Self = Self(1);
    pub const WRONG_USAGE: Self = Self(2);
    pub const GATE_TRIPPED: Self = Self(3);

    /// For a command that has shown what a run of the user's gave.
    pub fn of_run(has_failed: bool) -> Self {
        if has_failed { Self::FAILED } else { Self::DONE }
    }
}

/// What a command returns. Its cause is always printed.
pub type Outcome = Result<Status, Diagnostic>;

#[derive(Default)]
pub struct Console {
    pub diagnostics: Diagnostics,
    pub progress: Stderr,
    /// How many of the diagnostics have been printed.
    printed: usize,
}

impl Console {
    /// Prints the diagnostics that have come since the last time.
    pub fn flush(&mut self) {
        self.progress.finish();
        for diagnostic in &self.diagnostics.all()[self.printed..] {
            if diagnostic.is_error() {
                say("error", AnsiColor::Red, &diagnostic.to_string());
                say("  help", AnsiColor::Cyan, &diagnostic.help);
            } else {
                say("warning", AnsiColor::Yellow, &diagnostic.to_string());
            }
        }
        self.printed = self.diagnostics.all().len();
    }

    pub fn note(&mut self, message: &str) {
        self.flush();
        self.progress.note(message);
    }

    /// Writes a result to stdout, below the diagnostics. Most commands are done with that.
    pub fn print(
        &mut self,
        format: Format,
        query: &Query,
        write: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) -> Outcome {
        self.flush();
        output::to_stdout(format == Format::Table, |out| {
            self.write(format, query, output::terminal_width(), out, write)
        })?;
        Ok(Status::DONE)
    }

    /// JSON and Markdown carry the diagnostics too, since they are read without stderr.
    pub fn write(
        &self,
        format: Format,
        query: &Query,
        width: Option<usize>,
        out: &mut dyn Write,
        write: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) -> io::Result<()> {
        let messages = self.diagnostics.warnings().chain(self.diagnostics.errors());
        let messages: Vec<String> = messages.map(ToString::to_string).collect();
        let mut writer = Writer::new(format, width, query, &messages, out);
        write(&mut writer).and_then(|()| writer.finish())
    }

    /// Writes the page, and says whose source it holds, since that goes wherever the page goes.
    pub fn write_page(
        &mut self,
        page: &llheat_page::Page,
        sources: llheat_load::source::Reader,
        file: &std::path::Path,
    ) -> Result<(), Diagnostic> {
        self.flush();
        output::to_file(file, |out| page.write(out))?;
        let folders: Vec<String> =
            sources.into_folders().iter().map(|folder| folder.display().to_string()).collect();
        if !folders.is_empty() {
            self.note(&format!("the page holds source text from {}", folders.join(", ")));
        }
        if !llheat_load::is_stdio(file) {
            self.note(&format!("wrote {}", file.display()));
        }
        Ok(())
    }

    /// A gate must not pass on a result that lacks a part.
    pub fn check_whole(&self) -> Result<(), Diagnostic> {
        match self
            .diagnostics
            .all()
            .iter()
            .find(|diagnostic| diagnostic.severity != Severity::Warning)
        {
            Some(gap) => Err(Diagnostic::error(
                format!("--fail-above cannot judge an incomplete run: {gap}"),
                "compare runs that went to their end, and whose files are whole",
            )),
            None => Ok(()),
        }
    }

    /// Prints what is left. An error outweighs the command's own status.
    pub fn finish(mut self, outcome: Outcome) -> Status {
        let status = self.diagnostics.ok(outcome);
        self.flush();
        match self.diagnostics.errors().last() {
            Some(error) if error.severity == Severity::Usage => Status::WRONG_USAGE,
            Some(_) => Status::FAILED,
            None => status.unwrap_or(Status::FAILED),
        }
    }
}

/// With stderr closed there is nobody left to tell.
fn say(label: &str, colour: AnsiColor, message: &str) {
    let style: Style = colour.on_default().bold();
    let lines: Vec<String> = message.lines().map(printable).collect();
    _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n"));
}

/// Shows notes, and on a terminal a bar for the current task.
#[derive(Default)]
pub struct Stderr(Mutex<Option<ProgressBar>>);

impl Stderr {
    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress for Stderr {
    fn note(&self, message: &str) {
        let note = || say("llheat", AnsiColor::Green, message);
        self.bar().as_ref().map_or_else(note, |bar| bar.suspend(note));
    }

    fn start(&self, task: &'static str, steps: usize) {
        let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {wide_msg}");
        let style = style.unwrap_or(ProgressStyle::default_bar());
        self.finish();
        *self.bar() = Some(ProgressBar::new(steps as u64).with_style(style).with_prefix(task));
    }

    fn step(&self, name: &str) {
        if let Some(bar) = &*self.bar() {
            bar.set_message(printable(name));
            bar.inc(1);
        }
    }

    fn finish(&self) {
        self.bar().take().inspect(|bar| bar.finish_and_clear());
    }
}
