//! Finds the row of the source loop that a machine loop of a binary was made of.

use std::sync::Arc;

use llheat_model::names::demangle;
use llheat_model::time::{Frame, SampledFunction, SampledLoop};
use llheat_model::{LoopIdentity, Site};
use rustc_hash::FxHashMap;

use crate::LoopRow;
use crate::calls::remarks::shared_parts;
use crate::spans::Spans;

/// The part of their lines that a recorded copy and a loop of the binary must have in common.
const LEAST_LIKENESS: f64 = 0.3;

/// The counted loops of one program.
pub struct Catalogue {
    /// Of source counts, those that ran.
    spans: Spans,
    /// Of machine counts, each row and copy by the function that holds it.
    copies: FxHashMap<Arc<str>, Vec<(usize, usize)>>,
}

/// A row, and whether it stands for instances of a template that the debug information does not tell apart.
pub type Found = (usize, bool);

impl Catalogue {
    pub fn new(rows: &[LoopRow], own: &[usize]) -> Self {
        let mut copies: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &row in own {
            for (at, copy) in
                rows[row].machine.iter().flat_map(|machine| &machine.copies).enumerate()
            {
                copies.entry(copy.function.clone()).or_default().push((row, at));
            }
        }
        let ran = own.iter().map(|&row| (row, &rows[row])).filter(|(_, row)| {
            row.machine.is_none()
                && row.counts.as_ref().is_none_or(|counts| counts.header_count > 0)
        });
        Self { spans: Spans::new(ran), copies }
    }

    /// For each of the function's loops.
    pub fn rows_of(&self, function: &SampledFunction, rows: &[LoopRow]) -> Vec<Option<Found>> {
        let copies = self.copies.get(&*demangle(&function.symbol));
        let find = |(id, own): (usize, &SampledLoop)| match copies {
            Some(copies) => {
                Some((by_lines(own, function.outwards(Some(id)).count(), copies, rows)?, false))
            }
            None => self.by_branches(own, rows),
        };
        function.loops.iter().enumerate().map(find).collect()
    }

    /// The source loops around an instruction, through its inline chain, outermost first.
    pub fn around(&self, chain: &[Frame], rows: &[LoopRow]) -> Vec<Found> {
        let of_frame = |frame: &Frame| {
            let site = |row: usize| &rows[row].id.site;
            let around = self.spans.around(&frame.file, frame.line, frame.column);
            let fits = around.filter_map(|row| {
                Some((shared_parts(site(row).file.as_ref()?, &frame.file)?, row))
            });
            let mut fits: Vec<(usize, usize)> = fits.collect();
            let best = fits.iter().map(|&(fit, _)| fit).max();
            fits.retain(|&(fit, _)| Some(fit) == best);
            let is_twin = |a: &(usize, usize), b: &(usize, usize)| {
                (site(a.1).line, site(a.1).column) == (site(b.1).line, site(b.1).column)
            };
            let choose = |twins: &[(usize, usize)]| {
                let rank = |row: usize| {
                    (site(row).symbol == frame.symbol, site(row).function.contains(&*frame.symbol))
                };
                let best = twins.iter().map(|&(_, row)| rank(row)).max()?;
                let equals =
                    || twins.iter().map(|&(_, row)| row).filter(move |&row| rank(row) == best);
                Some((
                    equals().max_by(|&a, &b| rows[a].work.compare(rows[b].work))?,
                    equals().count() > 1,
                ))
            };
            fits.chunk_by(is_twin).rev().filter_map(choose).collect::<Vec<_>>()
        };
        chain.iter().flat_map(of_frame).collect()
    }

    /// Clang gives a loop's test the position of its keyword. Without one, it is the loop around all its branches.
    fn by_branches(&self, own: &SampledLoop, rows: &[LoopRow]) -> Option<Found> {
        let at_keyword = own.tests.iter().filter_map(|chain| {
            let (around, last) = (self.around(chain, rows), chain.last()?);
            let site = &rows[around.last()?.0].id.site;
            Some((around.len(), *around.last()?))
                .filter(|_| (site.line, site.column) == (Some(last.line), Some(last.column)))
        });
        at_keyword.min().map(|(_, found)| found).or_else(|| {
            let paths = own
                .branches()
                .map(|chain| self.around(chain, rows))
                .filter(|path| !path.is_empty());
            paths
                .reduce(|common, path| {
                    common
                        .into_iter()
                        .zip(path)
                        .take_while(|(a, b)| a == b)
                        .map(|(a, _)| a)
                        .collect()
                })?
                .pop()
        })
    }
}

/// The recording has the very code of the binary, so the copy with the same lines is the one.
fn by_lines(
    own: &SampledLoop,
    depth: usize,
    copies: &[(usize, usize)],
    rows: &[LoopRow],
) -> Option<usize> {
    let test = own
        .branches()
        .next()
        .and_then(|chain| chain.last())
        .map(|frame| (Some(frame.line), Some(frame.column)));
    let rank = |&(row, at): &(usize, usize)| {
        let (copy, site) = (&rows[row].machine.as_ref()?.copies[at], &rows[row].id.site);
        let common = own.lines.iter().filter(|line| copy.lines.binary_search(line).is_ok()).count();
        let likeness = common as f64 / (own.lines.len() + copy.lines.len() - common).max(1) as f64;
        // Of loops on one line, it is the last that starts before its test.
        let start = Some((site.line, site.column)).filter(|&start| Some(start) <= test);
        (likeness >= LEAST_LIKENESS)
            .then_some(((likeness.to_bits(), copy.depth as usize == depth, start), row))
    };
    copies.iter().filter(|_| !own.lines.is_empty()).filter_map(rank).max().map(|(_, row)| row)
}

/// Makes rows of machine loops, where there is no recording. Those at one line of one function are one row.
#[derive(Default)]
pub struct Maker(FxHashMap<Key, usize>);

/// The program, the function, the file, and the line or else the address.
type Key = (Arc<str>, Arc<str>, Arc<str>, u64);

impl Maker {
    pub fn rows_of(
        &mut self,
        program: &Arc<str>,
        function: &SampledFunction,
        rows: &mut Vec<LoopRow>,
    ) -> Vec<Option<Found>> {
        let mut found: Vec<Option<Found>> = Vec::new();
        for own in &function.loops {
            let start = start(own);
            let symbol = start
                .map(|frame| &frame.symbol)
                .filter(|symbol| !symbol.is_empty())
                .unwrap_or(&function.symbol);
            let parent = own.parent.and_then(|id| *found.get(id)?).map(|(row, _)| row);
            let file = start.map_or("".into(), |frame| frame.file.clone());
            let key = (
                program.clone(),
                symbol.clone(),
                file,
                start.map_or(own.header, |frame| frame.line.into()),
            );
            let row = *self.0.entry(key).or_insert_with(|| {
                let site = Site {
                    program: program.clone(),
                    function: demangle(symbol).into(),
                    symbol: symbol.clone(),
                    file: start.map(|frame| {
                        llheat_model::resolve_path((*frame.file).as_ref()).to_string_lossy().into()
                    }),
                    line: start.map(|frame| frame.line),
                    column: None,
                    is_system: start.is_some_and(|frame| {
                        frame.file.contains("/include/c++/")
                            || frame.file.starts_with("/usr/")
                            || frame.file.starts_with("/rustc/")
                    }),
                    is_machine: false,
                };
                let depth = parent
                    .filter(|&row| rows[row].id.site.symbol == *symbol)
                    .map_or(1, |row| rows[row].depth + 1);
                let id = LoopIdentity {
                    site,
                    ordinal: if start.is_some() { 0 } else { own.header as usize },
                    within: None,
                };
                rows.push(LoopRow::uncounted(id, format!("{:#x}", own.header), depth));
                rows.len() - 1
            });
            let (column, site) = (
                start.map(|frame| frame.column).filter(|&column| column > 0),
                &mut rows[row].id.site,
            );
            site.column = site.column.into_iter().chain(column).min();
            parent
                .filter(|&parent| parent != row)
                .into_iter()
                .for_each(|parent| rows[parent].is_innermost = false);
            found.push(Some((row, false)));
        }
        found
    }
}

/// The first test or exit of the loop, in the innermost function that has them all.
fn start(own: &SampledLoop) -> Option<&Frame> {
    let chains = if own.tests.is_empty() { &own.other_branches } else { &own.tests };
    let first = chains.first()?;
    let common = |chain: &Vec<Frame>| {
        first
            .iter()
            .zip(chain)
            .take(first.len().min(chain.len()).saturating_sub(1))
            .take_while(|(a, b)| a == b)
            .count()
    };
    let level = chains.iter().map(common).min()?;
    chains
        .iter()
        .filter_map(|chain| chain.get(level))
        .filter(|frame| frame.line > 0)
        .min_by_key(|frame| (frame.line, frame.column))
}
