//! The library's rows about a program.

use llheat_analysis::calls::{self, CallRow};
use llheat_analysis::{BlockRow, LoopRow, Rate};

use super::field::{Field, Fields};

/// A table. The programs of a suite have their own rows, and are never summed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rows<T> {
    /// All of them, also those of code in system headers and in Rust's libraries.
    pub rows: Vec<T>,
    /// What a reader of the rows should know, in sentences.
    pub warnings: Vec<String>,
}

/// How far a row's counts can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quality {
    /// Counted, or solved from counts with nothing that could have disturbed them.
    Exact,
    /// Counted, but the last counts may be missing, as after a kill.
    LowerBound,
    /// May be off either way: sampled, rescaled, optimised or repaired.
    Inferred,
    /// There is no profile. Frequencies are guessed, and there are no counts.
    Estimated,
}

/// Where a row's code is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Site {
    /// The name of the executable.
    pub program: String,
    /// Demangled.
    pub function: String,
    /// The function's linkage name.
    pub symbol: String,
    /// The source file, as it was when it was compiled.
    pub file: Option<String>,
    /// From 1. A loop's is that of its `for`, `while` or `do`.
    pub line: Option<u32>,
    /// From 1.
    pub column: Option<u32>,
    /// Whether it is in a system header, or in Rust outside the workspace.
    pub is_system: bool,
}

/// A loop as it was written, before inlining, unrolling and vectorising.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loop {
    /// Where it is.
    pub site: Site,
    /// The name of its header block.
    pub header: String,
    /// 1 for a loop in no other.
    pub depth: u32,
    /// Whether control can come in at more than one block.
    pub is_irreducible: bool,
    /// Whether it stands for several loops of the source that share a header, as Rust's may.
    pub is_merged: bool,
    /// Times that control came into it from outside.
    pub entries: Option<u64>,
    /// Times that its body began: 10 for `for (i = 0; i < 10; i++)`.
    pub iterations: Option<u64>,
    /// Times that its header ran: 11 for that loop.
    pub header_count: Option<u64>,
    /// Entries whose end was never seen. They have no trip, but their iterations count.
    pub unfinished: Option<u64>,
    /// The fewest iterations of one entry.
    pub min_trip: Option<u64>,
    /// Iterations for each entry.
    pub mean_trip: Option<f64>,
    /// The most iterations of one entry.
    pub max_trip: Option<u64>,
    /// Its trips, rising and without empty buckets.
    pub histogram: Option<Vec<Bucket>>,
    /// The IR instructions run in its own blocks.
    pub work: Option<u128>,
    /// Its work, as a share of its program's.
    pub share: Option<f64>,
    /// How far these can be trusted.
    pub quality: Quality,
    fields: Fields,
}

/// The entries of a loop that ran from `min` to `max` iterations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bucket {
    /// The shortest trip that belongs here.
    pub min: u64,
    /// The longest.
    pub max: u64,
    /// How many there were.
    pub count: u64,
}

/// A basic block.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Block {
    /// Where it is.
    pub site: Site,
    /// Without a `%`.
    pub name: String,
    /// Times that it began.
    pub count: Option<u64>,
    /// Runs for each entry of its function. `None` also if an `f64` cannot hold that.
    pub frequency: Option<f64>,
    /// How far these can be trusted.
    pub quality: Quality,
    fields: Fields,
}

/// A call site.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// Where it is. Its function is the caller.
    pub site: Site,
    /// Demangled. `None` for a call through a pointer.
    pub callee: Option<String>,
    /// Times that it ran.
    pub count: Option<u64>,
    /// `None` without a profile.
    pub hotness: Option<Hotness>,
    /// Whether to inline it. This is no forecast of what LLVM does. `None` is no opinion.
    pub advice: Option<Advice>,
    /// How far the count can be trusted.
    pub quality: Quality,
    fields: Fields,
}

/// A count, held against the thresholds that LLVM takes from its whole program's profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hotness {
    /// Among the counts that make up 99% of all.
    Hot,
    /// Neither hot nor cold.
    Warm,
    /// Among those that make up the last 0.0001%.
    Cold,
}

/// What to do with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Advice {
    /// The callee is small enough for how often this runs.
    Inline,
    /// It is not.
    Keep,
    /// Something forbids inlining, such as `noinline` or a callee in another module.
    Cannot,
}

macro_rules! fields_by_name {
    ($($row:ident),*) => {$(
        impl $row {
            /// Any field that the program's CSV has for this row, such as `work` or `quality`.
            /// `None` if it has no field of that name.
            pub fn field(&self, name: &str) -> Option<&Field> {
                self.fields.get(name)
            }
        }
    )*};
}

fields_by_name!(Loop, Block, Call);

impl Quality {
    fn new(quality: llheat_model::Quality) -> Self {
        match quality {
            llheat_model::Quality::Exact => Self::Exact,
            llheat_model::Quality::LowerBound(_) => Self::LowerBound,
            llheat_model::Quality::Inferred(_) => Self::Inferred,
            llheat_model::Quality::Estimated => Self::Estimated,
        }
    }
}

impl Site {
    fn new(site: &llheat_model::Site) -> Self {
        Self {
            program: site.program.to_string(),
            function: site.function.to_string(),
            symbol: site.symbol.to_string(),
            file: site.file.as_deref().map(Into::into),
            line: site.line,
            column: site.column,
            is_system: site.is_system,
        }
    }
}

/// As in the JSON, but without the tiny values that have lost digits.
fn number(rate: Rate) -> Option<f64> {
    llheat_report::decimal::number(rate, None).filter(|number| !number.is_subnormal())
}

impl Loop {
    pub(super) fn new(row: &LoopRow, fields: Fields) -> Self {
        let (counts, (min_trip, max_trip)) = (row.counts.as_ref(), row.range());
        let bucket = |&llheat_model::Bucket { from, to, entries }| Bucket {
            min: from,
            max: to,
            count: entries,
        };
        Self {
            site: Site::new(&row.id.site),
            header: row.header.to_string(),
            depth: row.depth,
            is_irreducible: row.irreducible,
            is_merged: row.is_merged,
            work: row.work.counted(),
            entries: counts.map(|counts| counts.entries),
            iterations: counts.and_then(|counts| counts.iterations),
            header_count: counts.map(|counts| counts.header_count),
            unfinished: counts.and_then(|counts| counts.unfinished),
            min_trip,
            mean_trip: row.mean_trip().and_then(number),
            max_trip,
            histogram: row.trips().map(|trips| trips.histogram.iter().map(bucket).collect()),
            share: row.share,
            quality: Quality::new(row.quality()),
            fields,
        }
    }
}

impl Block {
    pub(super) fn new(row: &BlockRow, fields: Fields) -> Self {
        Self {
            site: Site::new(&row.site),
            name: row.block.to_string(),
            count: row.count,
            frequency: row.frequency.and_then(number),
            quality: Quality::new(row.quality),
            fields,
        }
    }
}

impl Call {
    pub(super) fn new(row: &CallRow, fields: Fields) -> Self {
        Self {
            site: Site::new(&row.site),
            callee: row.callee.as_ref().map(|callee| callee.function.to_string()),
            count: row.count,
            hotness: row.hotness.map(|hotness| match hotness {
                llheat_analysis::Hotness::Hot => Hotness::Hot,
                llheat_analysis::Hotness::Warm => Hotness::Warm,
                llheat_analysis::Hotness::Cold => Hotness::Cold,
            }),
            advice: match row.advice() {
                calls::Advice::Inline => Some(Advice::Inline),
                calls::Advice::Keep => Some(Advice::Keep),
                calls::Advice::Cannot => Some(Advice::Cannot),
                calls::Advice::NoOpinion => None,
            },
            quality: Quality::new(row.quality),
            fields,
        }
    }
}
