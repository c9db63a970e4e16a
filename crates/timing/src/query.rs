//! What is asked of the inputs. Only the names that it needs are kept.

use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Pass,
    /// Each row of a report, and the longest single runs in traces.
    Instance,
    File,
    Function,
    Header,
    Template,
}

/// Whole names, as the inputs spell them. Time is kept if it passes every filter that is set.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub passes: Option<HashSet<String>>,
    /// The paths of inputs.
    pub files: Option<HashSet<String>>,
    /// Symbols.
    pub functions: Option<HashSet<String>>,
    /// These, and all that they include.
    pub headers: Option<HashSet<String>>,
    /// These instances, and all that they instantiate.
    pub templates: Option<HashSet<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Passes are summed in any case.
    pub views: Vec<View>,
    pub filter: Filter,
    /// Whether the views of files and functions are also kept for each pass.
    pub is_by_pass: bool,
}

/// An input.
#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    pub path: &'a str,
    /// The source that was compiled, if the caller knows it.
    pub source: Option<&'a str>,
}

impl Query {
    pub fn has(&self, view: View) -> bool {
        self.views.contains(&view)
    }
}

impl Filter {
    /// Whether it asks what only the single events of a trace can tell.
    pub fn needs_events(&self) -> bool {
        self.functions.is_some() || self.headers.is_some() || self.templates.is_some()
    }
}

pub(crate) fn allows(filter: &Option<HashSet<String>>, name: &str) -> bool {
    filter.as_ref().is_none_or(|names| names.contains(name))
}
