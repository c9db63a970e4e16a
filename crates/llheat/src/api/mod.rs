//! The library's API. Its types are apart from the inner crates', which are free to change.

pub mod counts;
pub mod times;

use std::fmt;
use std::path::{Path, PathBuf};

use llheat_analysis::thresholds::Policy;
use llheat_ir::Detail;

use crate::arguments::{Inputs, Selection};
use crate::failure::Failure;
use crate::found::Found;
use crate::inputs::{self, Reader, STDIN};
use crate::tree::load;
use crate::{calls, passes};
use counts::{Block, Call, Loop, Rows};
use times::{Passes, Tree};

/// Opens a file, or a folder to search through. What it holds is told from its content.
///
/// Only the path is checked here. Each question to the [`Input`] reads what it needs, anew.
///
/// ```
/// let error = llheat::open("no/such/recording").unwrap_err();
/// assert!(error.to_string().starts_with("no/such/recording: "));
/// ```
pub fn open(path: impl AsRef<Path>) -> Result<Input, Error> {
    let path = path.as_ref();
    path.metadata().map_err(|error| Error(inputs::unreadable(path, &error)))?;
    // A library has no claim on standard input.
    let path = if path == Path::new(STDIN) { Path::new(".").join(path) } else { path.into() };
    Ok(Input { path })
}

/// A path that has been [`open`]ed.
///
/// A question fails if the path holds nothing that could answer it, or if any file that it needs
/// cannot be read. So an answer never lacks a file in silence.
#[derive(Clone, Debug)]
pub struct Input {
    path: PathBuf,
}

impl Input {
    /// The loops of a recording, or of IR as text or bitcode; those with the most work first.
    ///
    /// ```
    /// # std::env::set_current_dir("tests/released")?;
    /// let loops = llheat::open("counted")?.loops()?.rows;
    /// assert_eq!(loops[0].site.function, "digits");
    /// assert_eq!(loops[0].entries, Some(2000));
    /// assert_eq!((loops[0].min_trip, loops[0].max_trip), (Some(1), Some(3)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn loops(&self) -> Result<Rows<Loop>, Error> {
        let mut found = self.read(Detail::Blocks, llheat_analysis::loop_rows)?;
        found.sort(|a, b| b.work.compare(a.work));
        Ok(Rows::new(&found, Loop::new))
    }

    /// The basic blocks of a recording or of IR; function by function, each in its own order.
    ///
    /// ```
    /// # std::env::set_current_dir("tests/released")?;
    /// let blocks = llheat::open("imported")?.blocks()?.rows;
    /// let body = blocks.iter().find(|block| block.name == "do.body").unwrap();
    /// assert_eq!((body.count, body.frequency), (Some(2890), Some(2.89)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn blocks(&self) -> Result<Rows<Block>, Error> {
        Ok(Rows::new(&self.read(Detail::Blocks, llheat_analysis::block_rows)?, Block::new))
    }

    /// The call sites of a recording or of IR, judged by LLVM's default thresholds; those that ran
    /// most often first.
    ///
    /// ```
    /// # std::env::set_current_dir("tests/released")?;
    /// let calls = llheat::open("counted")?.calls()?.rows;
    /// assert_eq!(calls[0].callee.as_deref(), Some("digits"));
    /// assert_eq!((calls[0].count, calls[0].hotness), (Some(2000), Some(llheat::Hotness::Hot)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn calls(&self) -> Result<Rows<Call>, Error> {
        let mut judged = calls::policy::Judged::default();
        let mut found = self.read(Detail::Calls, |program| {
            let calls = llheat_analysis::calls::calls(program, Policy::default());
            judged.add_calls(program, &calls);
            calls.rows
        })?;
        judged.tell(&mut found, &Selection::default());
        found.sort(|a, b| b.count.cmp(&a.count));
        Ok(Rows::new(&found, Call::new))
    }

    /// Compile time by pass, summed over timing reports or traces.
    ///
    /// ```
    /// # std::env::set_current_dir("tests/released")?;
    /// // What `opt -time-passes` printed, in which a pass has a row for each place in the pipeline.
    /// let passes = llheat::open("report.txt")?.passes()?;
    /// assert_eq!(passes.rows[0].name, "InstCombinePass");
    /// assert_eq!(passes.rows[0].instances, Some(2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn passes(&self) -> Result<Passes, Error> {
        let mut reader = Reader::new();
        let paths = std::slice::from_ref(&self.path);
        let timings = passes::read(paths, &passes::Request::default(), &mut reader);
        let timings = self.unless_failed(timings, &reader)?;
        Ok(Passes::new(timings.sum.passes(), timings.warnings))
    }

    /// The call tree of a perf.data, of what `perf script` or `perf report` printed, or of folded
    /// stacks. It has inline frames and short names, as that of `llheat tree`, and is not pruned.
    ///
    /// ```
    /// # std::env::set_current_dir("tests/released")?;
    /// let tree = llheat::open("new.folded")?.tree()?;
    /// let main = &tree.roots[0];
    /// assert_eq!((&*main.function, main.total), ("main", 1.0));
    /// assert_eq!((&*main.children[0].function, main.children[0].total), ("emit", 0.6));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tree(&self) -> Result<Tree, Error> {
        let loaded = load::load(&self.path, &Default::default(), load::Detail::default());
        let loaded = loaded.map_err(Error)?;
        Ok(Tree::new(&loaded.profile.simplified(), loaded.warnings))
    }

    fn read<R: llheat_report::Row>(
        &self,
        detail: Detail,
        rows_of: impl FnMut(&llheat_model::Program) -> Vec<R>,
    ) -> Result<Found<R>, Error> {
        let inputs = Inputs { paths: vec![self.path.clone()], ..Inputs::default() };
        let everything = Selection { all_code: true, ..Selection::default() };
        let found = Found::read_any(&inputs, detail, &everything, rows_of);
        self.unless_failed((!found.programs.is_empty()).then_some(()), &found.reader)?;
        Ok(found)
    }

    fn unless_failed<T>(&self, read: Option<T>, reader: &Reader) -> Result<T, Error> {
        let empty = || {
            let message = format!("{} holds nothing that answers this", self.path.display());
            Error(Failure::new(message, inputs::kinds::WHAT_TO_GIVE))
        };
        reader.first_failure.clone().map_or(read.ok_or_else(empty), |failure| Err(Error(failure)))
    }
}

/// What could not be read, with its file and position. The wording may change between versions.
#[derive(Clone, Debug)]
pub struct Error(Failure);

impl Error {
    /// What a user can do about it.
    pub fn help(&self) -> &str {
        self.0.help()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.0.message())
    }
}

impl std::error::Error for Error {}
