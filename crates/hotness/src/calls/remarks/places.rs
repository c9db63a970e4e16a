//! Finds the rows that stand where a remark does.

use std::sync::Arc;

use llheat_outline::file_name;
use llheat_remarks::{Location, Remark};
use rustc_hash::FxHashMap;

use super::Tally;
use crate::Site;

pub struct Places {
    /// By the file's name without its folders, and by line.
    files: FxHashMap<String, FxHashMap<u32, Vec<Place>>>,
    pub tally: Tally,
}

struct Place {
    row: usize,
    path: String,
    column: Option<u32>,
    symbol: Arc<str>,
}

impl Places {
    pub fn new<'a>(sites: impl Iterator<Item = &'a Site>) -> Self {
        let mut files: FxHashMap<String, FxHashMap<_, Vec<_>>> = FxHashMap::default();
        for (row, Site { file, line, column, symbol, .. }) in sites.enumerate() {
            if let (Some(path), Some(line)) = (file, line) {
                let place =
                    Place { row, path: path.clone(), column: *column, symbol: symbol.clone() };
                files
                    .entry(file_name(path).into())
                    .or_default()
                    .entry(*line)
                    .or_default()
                    .push(place);
            }
        }
        Self { files, tally: Tally::default() }
    }

    /// Of the rows at its position that `suits` accepts, those whose file and function fit best.
    pub fn rows(&self, remark: &Remark, suits: impl Fn(usize) -> bool) -> Vec<usize> {
        let Some(Location { file, line, column }) = &remark.location else { return Vec::new() };
        let places = self.files.get(file_name(file)).and_then(|lines| lines.get(line));
        let places = places.into_iter().flatten().filter(|place| {
            (*column == 0 || place.column.is_none_or(|own| own == *column)) && suits(place.row)
        });
        let fit = |place: &Place| {
            let is_home = is_same_function(&place.symbol, &remark.function);
            Some(((shared_parts(&place.path, file)?, is_home), place.row))
        };
        let fits: Vec<_> = places.filter_map(fit).collect();
        let best = fits.iter().map(|&(fit, _)| fit).max();
        fits.into_iter().filter(|&(fit, _)| Some(fit) == best).map(|(_, row)| row).collect()
    }

    pub fn count(&mut self, remark: &Remark, is_matched: bool) {
        let is_known = |at: &Location| self.files.contains_key(file_name(&at.file));
        match () {
            () if is_matched => self.tally.matched += 1,
            () if remark.location.as_ref().is_some_and(|at| at.line == 0) => self.tally.merged += 1,
            () if remark.location.as_ref().is_some_and(is_known) => self.tally.unmatched += 1,
            () => self.tally.elsewhere += 1,
        }
    }
}

/// The optimiser gives its clones of a function suffixes such as `.llvm.7`.
pub fn is_same_function(one: &str, other: &str) -> bool {
    one.split('.').next() == other.split('.').next()
}

/// How many parts the two paths end in alike. A relative path of a remark must agree in all, while
/// an absolute one may be from another machine.
fn shared_parts(ours: &str, theirs: &str) -> Option<usize> {
    fn parts(path: &str) -> impl Iterator<Item = &str> {
        path.rsplit('/').filter(|part| !matches!(*part, "" | ".")).take_while(|part| *part != "..")
    }
    let pairs = || parts(ours).zip(parts(theirs));
    let shared = pairs().take_while(|(ours, theirs)| ours == theirs).count();
    (theirs.starts_with('/') || shared == pairs().count()).then_some(shared)
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_compared_from_their_ends() {
        let theirs = ["u.c", "./x/u.c", "../x/u.c", "lib/../u.c", "y/u.c", "/else/u.c"];
        let shared = theirs.map(|path| super::shared_parts("/p/x/u.c", path));
        assert_eq!(shared, [Some(1), Some(2), Some(2), Some(1), None, Some(1)]);
    }
}
