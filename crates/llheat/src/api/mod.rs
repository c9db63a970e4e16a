//! The library's API. Its types are apart from the inner crates', which are free to change.

pub mod counts;
pub mod field;
pub mod times;

use std::path::{Path, PathBuf};

use llheat_analysis::block_rows;
use llheat_ir::Detail;
use llheat_load::{Inputs, Subject, is_stdio};
use llheat_model::{Diagnostic, Diagnostics};
use llheat_query::Counts;
use llheat_report::{Options, Row, Table};

use counts::{Block, Call, Loop, Rows};
use field::Fields;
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
    Ok(Input { path: checked(path.as_ref())?, remarks: Vec::new() })
}

fn checked(path: &Path) -> Result<PathBuf, Error> {
    let unreadable = |error| {
        Error(Diagnostic::error(error, "check the path and its permissions").about(path.display()))
    };
    path.metadata().map_err(unreadable)?;
    // A library has no claim on standard input.
    Ok(if is_stdio(path) { Path::new(".").join(path) } else { path.into() })
}

/// A path that has been [`open`]ed.
///
/// A question fails if the path holds nothing that could answer it, or if any file that it needs
/// cannot be read. So an answer never lacks a file in silence.
#[derive(Clone, Debug)]
pub struct Input {
    path: PathBuf,
    remarks: Vec<PathBuf>,
}

impl Input {
    /// Joins LLVM's optimisation remarks in a file or folder to the loops and calls, whose
    /// [fields](Loop::field) `vectorized`, `inlined` and `remark` then say what LLVM did.
    pub fn with_remarks(mut self, path: impl AsRef<Path>) -> Result<Self, Error> {
        self.remarks.push(checked(path.as_ref())?);
        Ok(self)
    }

    /// The loops of a recording, or of IR as text or bitcode; those with the most work first.
    ///
    /// ```
    /// # std::env::set_current_dir("tests/released")?;
    /// let loops = llheat::open("counted")?.loops()?.rows;
    /// assert_eq!(loops[0].site.function, "digits");
    /// assert_eq!(loops[0].entries, Some(2000));
    /// assert_eq!((loops[0].min_trip, loops[0].max_trip), (Some(1), Some(3)));
    /// assert_eq!(loops[0].field("backedges"), Some(&llheat::Field::Integer(3780)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn loops(&self) -> Result<Rows<Loop>, Error> {
        self.rows(Detail::Blocks, |counts, diagnostics| counts.loops(diagnostics).rows, Loop::new)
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
        self.rows(Detail::Blocks, |counts, _| counts.rows(block_rows), Block::new)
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
        self.rows(
            Detail::Calls,
            |counts, diagnostics| counts.calls(Default::default(), diagnostics).rows,
            Call::new,
        )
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
        let (timings, warnings) = self.ask(Subject::Timings, |inputs, diagnostics| {
            inputs.timings(&Default::default(), diagnostics, &())
        })?;
        Ok(Passes::new(timings.sum.passes(), warnings))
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
        let (stacks, warnings) = self.ask(Subject::Perf, |inputs, diagnostics| {
            inputs.list[0].perf_input()?.stacks(
                &Default::default(),
                Default::default(),
                diagnostics,
            )
        })?;
        Ok(Tree::new(&stacks.profile.simplified(), warnings))
    }

    fn rows<R: Row, T>(
        &self,
        detail: Detail,
        rows_of: impl FnOnce(&Counts, &mut Diagnostics) -> Vec<R>,
        convert: fn(&R, Fields) -> T,
    ) -> Result<Rows<T>, Error> {
        let (rows, warnings) = self.ask(Subject::Ir, |mut inputs, diagnostics| {
            inputs.add_remarks(&self.remarks, diagnostics);
            let rows = rows_of(
                &Counts::read(&inputs, Default::default(), detail, diagnostics)?,
                diagnostics,
            );
            let mut table = Table::new(&rows);
            table.sort(None);
            let columns =
                R::columns(Options { remarks: inputs.has_remarks(), edges: true, ..table.options });
            Ok(table.rows.into_iter().map(|row| convert(row, Fields::new(&columns, row))).collect())
        })?;
        Ok(Rows { rows, warnings })
    }

    /// Returns the answer and its warnings, or else the first error.
    fn ask<T>(
        &self,
        wanted: Subject,
        answer: impl FnOnce(Inputs, &mut Diagnostics) -> Result<T, Diagnostic>,
    ) -> Result<(T, Vec<String>), Error> {
        let mut diagnostics = Diagnostics::default();
        let input =
            llheat_load::Input::open(&self.path, wanted, &mut diagnostics).map_err(Error)?;
        let answer = answer(Inputs::new(vec![input]), &mut diagnostics);
        let answer = diagnostics.errors().next().cloned().map_or(answer, Err).map_err(Error)?;
        Ok((answer, diagnostics.warnings().map(ToString::to_string).collect()))
    }
}

/// What could not be read, with its file and position. The wording may change between versions.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(Diagnostic);

impl Error {
    /// What a user can do about it.
    pub fn help(&self) -> &str {
        &self.0.help
    }
}
