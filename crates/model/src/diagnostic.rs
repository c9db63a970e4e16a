//! Errors and warnings as values. The code that finds one returns it, and only the CLI prints it.

use std::fmt::Display;

use indexmap::IndexSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    /// The result stands, and its reader should know this.
    Warning,
    /// A warning that an input was cut short or lost a part, so that its totals prove nothing.
    Incomplete,
    /// An input, a build or a run failed.
    Error,
    /// What was asked for cannot be done with any input.
    Usage,
}

/// What is wrong and where, and for an error what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{}{message}", subject.as_ref().map_or(String::new(), |subject| format!("{subject}: ")))]
pub struct Diagnostic {
    pub severity: Severity,
    /// The file or program that the message is about.
    pub subject: Option<String>,
    pub message: String,
    pub help: String,
}

impl Diagnostic {
    pub fn error(message: impl Display, help: impl Display) -> Self {
        let (message, help) = (message.to_string(), help.to_string());
        Self { severity: Severity::Error, subject: None, message, help }
    }

    pub fn usage(message: impl Display, help: impl Display) -> Self {
        Self { severity: Severity::Usage, ..Self::error(message, help) }
    }

    pub fn warning(message: impl Display) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message, "") }
    }

    pub fn incomplete(message: impl Display) -> Self {
        Self { severity: Severity::Incomplete, ..Self::error(message, "") }
    }

    pub fn about(self, subject: impl Display) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }

    pub fn is_error(&self) -> bool {
        matches!(self.severity, Severity::Error | Severity::Usage)
    }
}

/// The diagnostics that come with a partial result, each once and in the order of their finding.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(IndexSet<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.insert(diagnostic);
    }

    pub fn warn(&mut self, message: impl Display) {
        self.push(Diagnostic::warning(message));
    }

    pub fn warn_all(&mut self, messages: impl IntoIterator<Item: Display>) {
        self.extend(messages.into_iter().map(Diagnostic::warning));
    }

    /// Keeps the error of a step whose failure does not end the work.
    pub fn ok<T>(&mut self, result: Result<T, impl Into<Diagnostic>>) -> Option<T> {
        result.map_err(|error| self.push(error.into())).ok()
    }

    pub fn all(&self) -> &indexmap::set::Slice<Diagnostic> {
        self.0.as_slice()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter().filter(|diagnostic| diagnostic.is_error())
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter().filter(|diagnostic| !diagnostic.is_error())
    }

    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// Joins those that differ only in their subject, which becomes "first and N more". The programs
    /// of a suite tend to have the same things wrong with them.
    pub fn once_for_all_subjects(self) -> impl Iterator<Item = Diagnostic> {
        let mut groups: Vec<(Diagnostic, usize)> = Vec::new();
        for diagnostic in self {
            match groups.iter_mut().find(|(first, _)| first.message == diagnostic.message) {
                Some((_, others)) => *others += 1,
                None => groups.push((diagnostic, 0)),
            }
        }
        groups.into_iter().map(|(first, others)| match first.subject.clone() {
            Some(subject) if others > 0 => first.about(format!("{subject} and {others} more")),
            _ => first,
        })
    }

    /// The cause to return when no result is left: the last error, or `fallback` if there was none.
    /// Pushing that cause again adds nothing, so it is shown once.
    pub fn cause_or(&self, fallback: Diagnostic) -> Diagnostic {
        self.errors().last().cloned().unwrap_or(fallback)
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        self.0.extend(diagnostics);
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = indexmap::set::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
