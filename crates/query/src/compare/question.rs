//! What all kinds of comparison share.

use llheat_diff::Comparison;
use llheat_model::filter::Pattern;
use llheat_model::{Diagnostic, Diagnostics, Site};
use llheat_report::Selection;
use llheat_timing::View;

/// One run of a side.
pub struct Run<T> {
    /// What messages call it.
    pub name: String,
    pub data: T,
}

/// The old side's runs, and the new side's.
pub type Sides<T> = [Vec<Run<T>>; 2];

/// What the rows are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Loop,
    Function,
    Call,
    Pass,
    File,
    Header,
    Template,
    Program,
}

impl By {
    pub const ALL: [Self; 8] = [
        Self::Loop,
        Self::Function,
        Self::Call,
        Self::Pass,
        Self::File,
        Self::Header,
        Self::Template,
        Self::Program,
    ];

    /// In the singular and in the plural.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Loop => ("loop", "loops"),
            Self::Function => ("function", "functions"),
            Self::Call => ("call", "calls"),
            Self::Pass => ("pass", "passes"),
            Self::File => ("file", "files"),
            Self::Header => ("header", "headers"),
            Self::Template => ("template", "templates"),
            Self::Program => ("program", "programs"),
        }
    }

    /// The view of timings that has such rows.
    pub fn view(self) -> View {
        match self {
            Self::Function => View::Function,
            Self::File => View::File,
            Self::Header => View::Header,
            Self::Template => View::Template,
            Self::Pass | Self::Loop | Self::Call | Self::Program => View::Pass,
        }
    }
}

pub struct Compared {
    pub comparison: Comparison,
    /// What the rows are, in the plural.
    pub rows_are: &'static str,
    /// What is compared of each, in words.
    pub measure: &'static str,
    /// A line for people, on how to read it.
    pub note: Option<&'static str>,
}

impl Compared {
    pub(super) fn new(
        comparison: Comparison,
        by: By,
        measure: &'static str,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let rows_are = by.names().1;
        let unknown = || {
            comparison
                .rows
                .iter()
                .map(|row| &row.change)
                .filter(|change| change.difference().is_none())
        };
        if let count @ 1.. = unknown().count() {
            let message = format!(
                "the cost of {count} of the {rows_are} is not known on one side, whose total may be too low"
            );
            // What both sides lack leaves their totals comparable.
            let is_lopsided = unknown()
                .any(|change| change.old.or(change.new).is_some_and(|cost| cost.to_f64() > 0.0));
            diagnostics.push(if is_lopsided {
                Diagnostic::incomplete(message)
            } else {
                Diagnostic::warning(message)
            });
        }
        Self { comparison, rows_are, measure, note: None }
    }
}

/// The places of the chosen `sites`, of which the first `old` are the old side's. The names are
/// chosen among the sites of all runs together, so that all choose alike.
pub fn choose_sites(
    selection: &Selection,
    sites: &[&Site],
    old: usize,
    by: By,
    diagnostics: &mut Diagnostics,
) -> Vec<usize> {
    let chosen = selection.choose(sites, Pattern::with_tails);
    for (flag, text, places) in &chosen.matches {
        let sides = [true, false].map(|is_old| places.iter().any(|&at| (at < old) == is_old));
        warn_of_miss(flag, text, sides, by, diagnostics);
    }
    chosen.kept
}

/// `has_matched` says whether a flag's text chose anything on the old side, and on the new.
pub fn warn_of_miss(
    flag: &str,
    text: &str,
    has_matched: [bool; 2],
    by: By,
    diagnostics: &mut Diagnostics,
) {
    let sides = match has_matched {
        [true, true] => return,
        [false, true] => "the old side",
        [true, false] => "the new side",
        [false, false] => "either side",
    };
    diagnostics.warn(format!("no {} match {flag} {text} on {sides}", by.names().1));
}
