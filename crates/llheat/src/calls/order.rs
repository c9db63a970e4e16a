//! In what order to show calls.

use std::cmp::{Ordering, Reverse};

use clap::ValueEnum;
use llheat_analysis::Rate;
use llheat_analysis::calls::CallRow;
use rayon::slice::ParallelSliceMut;

use crate::found::falling;

#[derive(Clone, Copy, ValueEnum)]
pub enum CallKey {
    #[value(alias = "hotness", alias = "entries")]
    Count,
    Frequency,
    Size,
    Advice,
    #[value(alias = "function", alias = "name")]
    Caller,
    Callee,
    #[value(alias = "file", alias = "line", alias = "program")]
    Source,
}

/// What orders most rows. Sorting these spares moving the rows, and comparing their paths.
struct Rank {
    /// What ran ranks above what is estimated, and that above what never ran.
    count: Reverse<(u64, bool, Option<u64>)>,
    /// Of a call that has no hotness.
    frequency: Option<f64>,
    /// The rank of its program and file, its line and its column.
    source: (usize, Option<u32>, Option<u32>),
    row: usize,
}

impl CallKey {
    /// Puts the first `top` rows in order. Those that tie come by count, and then in source order.
    pub fn sort(self, rows: &mut [CallRow], top: Option<usize>) {
        let compare = |a: &Rank, b: &Rank| {
            let (ours, theirs) = (&rows[a.row], &rows[b.row]);
            self.compare(ours, theirs)
                .then_with(|| a.count.cmp(&b.count))
                .then_with(|| falling(a.frequency, b.frequency))
                .then_with(|| a.source.cmp(&b.source))
                .then_with(|| ours.site.symbol.cmp(&theirs.site.symbol))
                .then_with(|| ours.number.cmp(&theirs.number))
        };
        let mut ranks = ranks(rows);
        if let Some(top) = top.filter(|&top| top < rows.len()) {
            ranks.select_nth_unstable_by(top, compare);
            ranks.truncate(top);
        }
        ranks.par_sort_unstable_by(compare);
        move_to_front(rows, ranks.iter().map(|rank| rank.row).collect());
    }

    fn compare(self, a: &CallRow, b: &CallRow) -> Ordering {
        let size = |row: &CallRow| row.reason.size().map(|size| size.instructions);
        match self {
            Self::Count => Ordering::Equal,
            Self::Frequency => falling(a.frequency.map(Rate::log10), b.frequency.map(Rate::log10)),
            Self::Size => size(b).cmp(&size(a)),
            Self::Advice => a.advice().cmp(&b.advice()),
            Self::Caller => a.site.function.cmp(&b.site.function),
            Self::Callee => callee(a).cmp(&callee(b)),
            Self::Source => a.site.order().cmp(&b.site.order()),
        }
    }
}

/// For an indirect call, its commonest target that has a name.
fn callee(row: &CallRow) -> Option<&str> {
    let target = || row.targets.iter().find_map(|target| target.name.as_ref());
    row.callee.as_ref().or_else(target).map(|it| &*it.function)
}

fn ranks(rows: &[CallRow]) -> Vec<Rank> {
    fn file(row: &CallRow) -> (&str, Option<&str>) {
        (&row.site.program, row.site.file.as_deref())
    }
    let runs: Vec<&[CallRow]> = rows.chunk_by(|a, b| file(a) == file(b)).collect();
    let mut files: Vec<_> = runs.iter().map(|run| file(&run[0])).collect();
    files.sort_unstable();

    let mut ranks = Vec::with_capacity(rows.len());
    for run in runs {
        let file_rank = files.partition_point(|&other| other < file(&run[0]));
        for CallRow { site, count, block_count, hotness, frequency, .. } in run {
            ranks.push(Rank {
                count: Reverse((count.unwrap_or(0), hotness.is_none(), *block_count)),
                frequency: frequency.filter(|_| hotness.is_none()).map(Rate::log10),
                source: (file_rank, site.line, site.column),
                row: ranks.len(),
            });
        }
    }
    ranks
}

/// Makes `rows` start with those that stood at `places`, with one swap for each.
fn move_to_front<R>(rows: &mut [R], mut places: Vec<usize>) {
    for at in 0..places.len() {
        // A row that stood further up has been swapped away, and its place says where to.
        while places[at] < at {
            places[at] = places[places[at]];
        }
        rows.swap(at, places[at]);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chosen_rows_come_first_and_none_is_lost() {
        let mut rows = ['a', 'b', 'c', 'd', 'e'];
        super::move_to_front(&mut rows, vec![2, 0, 4, 1]);
        assert_eq!(rows, ['c', 'a', 'e', 'b', 'd']);
    }
}
