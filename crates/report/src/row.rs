//! What the tables of counts have in common.

use std::cmp::Ordering;

use llheat_analysis::Hotness;
use llheat_model::{Quality, Reason, Site};
use llheat_table::{Column, Columns, Style};

/// What changes a table's columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Decimal places of frequencies. `None` is 6 for people, and all that are known for programs.
    pub precision: Option<u8>,
    /// Whether blocks list their successors.
    pub edges: bool,
    /// Whether remarks have been joined to the rows.
    pub remarks: bool,
    /// Whether the counts are of machine code.
    pub machine: bool,
    /// Whether samples have been joined to the rows.
    pub time: bool,
    /// Whether the counts are of the IR that a pass receives.
    pub staged: bool,
    /// Whether the rows are of IR that has been through the optimiser.
    pub optimised: bool,
}

/// A kind of row that stands for a place in a program.
pub trait Row: Sized + Sync + 'static {
    /// The JSON's `kind`.
    const KIND: &'static str;
    /// What to call several rows.
    const PLURAL: &'static str = Self::KIND;
    /// What a reader must know to read the numbers rightly.
    const CAPTION: &'static str;
    const MACHINE_CAPTION: &'static str = "Counts are of machine code, after inlining.";
    /// Whether the heading says how many never ran.
    const TELLS_OF_IDLE: bool = false;
    /// What the shares are of.
    const WHOLE: &'static str = "work";
    /// The title of the column that names the function of its site.
    const FUNCTION: &'static str = "function";

    /// People also see the program, the source position and the function, at places 100 to 102.
    fn columns<'a>(options: Options) -> Columns<'a, &'a Self>;

    fn site(&self) -> &Site;

    /// The options under which the columns hold all that is known of the rows.
    fn facets(rows: &[&Self]) -> Options {
        Options { machine: rows.iter().any(|row| row.site().is_machine), ..Options::default() }
    }

    /// The usual order, which also breaks the ties of any sort key.
    fn rank(&self, other: &Self) -> Ordering;

    /// Its fraction of its program's work, if that is known.
    fn share(&self) -> Option<f64> {
        None
    }

    /// The same of its time.
    fn time_share(&self) -> Option<f64> {
        None
    }

    /// Whether its count is 0, and exact.
    fn never_ran(&self) -> bool {
        false
    }
}

/// People see it only where a row is not exact.
pub fn quality<'a, R: Copy>(
    place: u32,
    quality: impl Fn(R) -> Quality + Copy + Send + Sync + 'a,
) -> Column<'a, R> {
    Column::new("quality", move |row| quality(row).name()).shown(place, Style::Caveat).cell(
        move |row| match quality(row) {
            Quality::Exact => String::new(),
            other => other.name().into(),
        },
    )
}

/// It comes last, so that the other fields of CSV keep their places.
pub fn quality_reason<'a, R: Copy>(
    quality: impl Fn(R) -> Quality + Copy + Send + Sync + 'a,
) -> Column<'a, R> {
    Column::new("quality_reason", move |row| quality(row).reason().map(Reason::name))
        .labelled("Not exact because")
        .footnote(move |row| {
            Some(format!("{}: {}", quality(row).name(), quality(row).reason()?.explanation()))
        })
}

pub fn hotness_name(hotness: Option<Hotness>) -> &'static str {
    hotness.map_or("unknown", Hotness::name)
}
