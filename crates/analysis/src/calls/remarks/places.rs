//! Finds the rows that stand where a remark does.

use std::ops::RangeInclusive;
use std::sync::Arc;

use llheat_model::file_name;
use llheat_model::names::original_symbol;
use llheat_remarks::{Location, Remark};
use rustc_hash::FxHashMap;

use super::RemarkCounts;
use crate::Site;

pub struct Places {
    /// By the file's name without its folders. Each list is sorted by line and subject.
    files: FxHashMap<String, Vec<Place>>,
    pub counts: RemarkCounts,
}

/// A hash of what a row is about. It spares a search the other rows of a macro or a template.
pub type Subject = u64;
pub const NO_SUBJECT: Subject = 0;

struct Place {
    row: usize,
    line: u32,
    subject: Subject,
    path: String,
    column: Option<u32>,
    symbol: Arc<str>,
}

impl Places {
    pub fn new<'a>(sites: impl Iterator<Item = (&'a Site, Subject)>) -> Self {
        let mut files: FxHashMap<String, Vec<Place>> = FxHashMap::default();
        for (row, (site, subject)) in sites.enumerate() {
            let Site { file, line, column, symbol, .. } = site;
            let Some((path, line)) = file.clone().zip(*line) else { continue };
            let places = files.entry(file_name(&path).into()).or_default();
            places.push(Place {
                row,
                line,
                subject,
                path,
                column: *column,
                symbol: symbol.clone(),
            });
        }
        files
            .values_mut()
            .for_each(|places| places.sort_by_key(|place| (place.line, place.subject)));
        Self { files, counts: RemarkCounts::default() }
    }

    fn at(&self, at: &Location, subjects: RangeInclusive<Subject>) -> impl Iterator<Item = &Place> {
        let places = self.files.get(file_name(&at.file)).map_or(&[][..], Vec::as_slice);
        let (first, last) = ((at.line, *subjects.start()), (at.line, *subjects.end()));
        let start = places.partition_point(|place| (place.line, place.subject) < first);
        let end = places.partition_point(|place| (place.line, place.subject) <= last);
        let is_there =
            |place: &&Place| at.column == 0 || place.column.is_none_or(|own| own == at.column);
        places[start..end].iter().filter(is_there)
    }

    /// Whether a row of any subject stands at its position.
    pub fn has_any(&self, remark: &Remark) -> bool {
        remark.location.as_ref().is_some_and(|at| {
            self.at(at, 0..=Subject::MAX).any(|place| shared_parts(&place.path, &at.file).is_some())
        })
    }

    /// Of the rows at its position that `suits` accepts, those whose file and function fit best, in
    /// their order.
    pub fn rows(
        &self,
        remark: &Remark,
        subject: Subject,
        suits: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let Some(at @ Location { file, .. }) = &remark.location else { return Vec::new() };
        let places = self.at(at, subject..=subject).filter(|place| suits(place.row));
        let fit = |place: &Place| {
            let is_in_own_function = is_same_function(&place.symbol, &remark.function);
            Some((
                (
                    shared_parts(&place.path, file)?,
                    is_in_own_function,
                    *place.symbol == *remark.function,
                ),
                place.row,
            ))
        };
        let fits: Vec<_> = places.filter_map(fit).collect();
        let best = fits.iter().map(|&(fit, _)| fit).max();
        fits.into_iter().filter(|&(fit, _)| Some(fit) == best).map(|(_, row)| row).collect()
    }

    pub fn count(&mut self, remark: &Remark, is_matched: bool) {
        match &remark.location {
            _ if is_matched => self.counts.matched += 1,
            Some(at) if at.line == 0 => self.counts.merged += 1,
            Some(at) if self.files.contains_key(file_name(&at.file)) => self.counts.unmatched += 1,
            _ => self.counts.elsewhere += 1,
        }
    }
}

/// The optimiser gives its clones of a function suffixes such as `.llvm.7`.
pub fn is_same_function(one: &str, other: &str) -> bool {
    original_symbol(one) == original_symbol(other)
}

/// How many parts the two paths end in alike. A relative path of a remark must agree in all, while
/// an absolute one may be from another machine.
pub fn shared_parts(ours: &str, theirs: &str) -> Option<usize> {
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
