//! Tells what a path holds, for the commands that take every kind of input.

use std::path::{Path, PathBuf};

use llheat_count::recording;
use llheat_ir::Detail;
use llheat_ir::container::{self, Content};
use rayon::prelude::*;

use super::{files, text};
use crate::passes::input::{Likelihood, likelihood};
use crate::tree::load::is_perf_input;

pub const WHAT_TO_GIVE: &str = "give recordings, IR, timing reports, traces or perf profiles";

const TELLING_BYTES: u64 = 64 << 10;

/// Of what a folder holds, the earlier is the likelier to be meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Recording,
    Perf,
    Timings,
    Ir,
    Profile,
    /// It may yet be a log, in which a report comes late.
    Unknown,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Recording => "a recording",
            Self::Perf => "a perf profile",
            Self::Timings => "a timing report or trace",
            Self::Ir => "LLVM IR",
            Self::Profile => "an LLVM profile",
            Self::Unknown => "of no kind that llheat knows",
        }
    }

    /// What to do with an input that was given where counts are wanted.
    pub fn other_use(self) -> Option<&'static str> {
        match self {
            Self::Perf => Some("give it to `llheat tree` or `llheat annotate`"),
            Self::Timings => Some("give it to `llheat passes`"),
            Self::Profile => Some("it has no code; make a recording of it with `llheat import`"),
            Self::Recording | Self::Ir | Self::Unknown => None,
        }
    }

    pub fn has_counts(self) -> bool {
        matches!(self, Self::Recording | Self::Ir)
    }

    pub fn may_have_timings(self) -> bool {
        matches!(self, Self::Timings | Self::Unknown)
    }

    /// A pipe can be read only once, and so has none.
    pub fn of_file(file: &Path) -> Option<Self> {
        let head = file.is_file().then(|| files::head(file, TELLING_BYTES))?.ok()?;
        let holds_ir = || {
            let parts = container::read(&files::whole(file).unwrap_or_default(), Detail::Blocks);
            parts.iter().any(|part| matches!(part.content, Ok(Content::Module(_))))
        };
        match container::sniff(&head) {
            _ if recording::is_counts_file(file) => Some(Self::Recording),
            Some(container) => {
                (container == container::Kind::Bitcode || holds_ir()).then_some(Self::Ir)
            }
            None if crate::profiles::format_of(&head).is_some() => Some(Self::Profile),
            None if llheat_ir::text::sniff(&text::decode_ir(&head)) => Some(Self::Ir),
            None if likelihood(&head) == Likelihood::Likely => Some(Self::Timings),
            None if is_perf_input(&head) => Some(Self::Perf),
            None => file.extension().is_some_and(|it| it == "ll" || it == "bc").then_some(Self::Ir),
        }
    }
}

/// What cannot be listed is reported later, by the search that reads the files.
pub fn files_in(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() { files::below(path, |_, _| ()) } else { vec![path.into()] }
}

/// Sorted, and never empty.
pub fn kinds(path: &Path) -> Vec<Kind> {
    let mut kinds: Vec<Kind> =
        files_in(path).par_iter().filter_map(|file| Kind::of_file(file)).collect();
    kinds.sort_unstable();
    kinds.dedup();
    if kinds.is_empty() { vec![Kind::Unknown] } else { kinds }
}

/// `perf record --threads` writes a folder as one profile, and perf keeps the run before as `.old`.
pub fn perf_profiles(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() || path.join("data").is_file() {
        return vec![path.into()];
    }
    let mut files = files_in(path);
    files.retain(|file| Kind::of_file(file) == Some(Kind::Perf));
    let is_current = |file: &PathBuf| file.extension().is_none_or(|it| it != "old");
    if files.iter().any(is_current) {
        files.retain(is_current);
    }
    files
}
