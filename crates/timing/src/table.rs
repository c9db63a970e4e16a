//! The table of passes, wherever its times come from.

/// In seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Time {
    pub wall: Option<f64>,
    pub user: Option<f64>,
    pub system: Option<f64>,
}

llheat_model::named! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub enum Phase {
        FrontEnd = "front end",
        Optimiser = "optimiser",
        CodeGeneration = "code generation",
        /// Optimiser and code generation, where the input does not tell them apart.
        BackEnd = "back end",
        Link = "link",
        /// Starting up, writing files, and what else the input puts in no phase.
        Other = "other",
    }
}

impl Phase {
    pub const ALL: [Self; 6] = [
        Self::FrontEnd,
        Self::Optimiser,
        Self::CodeGeneration,
        Self::BackEnd,
        Self::Link,
        Self::Other,
    ];
}

/// A named time. Every share is a fraction of the table's total.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Part {
    pub name: String,
    pub time: Time,
    pub share: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PassRow {
    pub name: String,
    /// `None` if it is not known, or if the pass ran in several.
    pub phase: Option<Phase>,
    /// With the analyses that the pass asked for, and without the passes that it ran.
    pub time: Time,
    pub share: f64,
    /// The rows of reports that were summed, or the runs in traces.
    pub instances: Option<u64>,
    /// Seconds without the parts. Only traces tell.
    pub own: Option<f64>,
    /// Seconds with the passes that it ran. Only traces tell.
    pub total: Option<f64>,
    /// Times that lie within this one, the largest first.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PhaseRow {
    pub phase: Phase,
    pub time: Time,
    pub share: f64,
    /// What none of the table's passes explains of it. Unknown if some passes are in no known phase.
    pub unexplained: Option<Part>,
    /// Times that lie within this one, and are not passes.
    pub parts: Vec<Part>,
}

/// The rows and `unexplained` add up to the total, and so do the phases if there are any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PassTable {
    /// Disjoint, the largest first.
    pub rows: Vec<PassRow>,
    pub phases: Vec<PhaseRow>,
    pub unexplained: Part,
    pub total: Time,
    /// Times that overlap the rows: wrappers of passes; analyses and other timers within passes.
    pub wrappers: Vec<Part>,
    pub analyses: Vec<Part>,
    pub compilations: Option<u64>,
    /// Whether the rows are instances, so that a pass may have several.
    pub is_ungrouped: bool,
}
