//! Sorts the user's paths by the kind of input that they hold.

use std::path::{Path, PathBuf};

use crate::diff::Sides;
use crate::failure::Failure;
use crate::inputs::Reader;
use crate::inputs::kinds::{Kind, WHAT_TO_GIVE, files_in, kinds, perf_profiles};

/// A folder is under each kind that it holds.
#[derive(Default)]
pub struct Sorted {
    pub counts: Vec<PathBuf>,
    pub timings: Vec<PathBuf>,
    /// One profile each.
    pub perf: Vec<PathBuf>,
    /// They own the copies of pipes, which are read more than once.
    spools: Vec<Sides>,
}

impl Sorted {
    pub fn new(paths: &[PathBuf], reader: &mut Reader) -> Self {
        let mut sorted = Self::default();
        for path in paths {
            if let Err(failure) = sorted.add(path) {
                reader.fail(failure);
            }
        }
        sorted
    }

    fn add(&mut self, named: &Path) -> Result<(), Failure> {
        let spool = Sides::new(Vec::new(), vec![named.into()], false)?;
        let path = spool.new.concat().remove(0);
        self.spools.push(spool);
        if files_in(&path).is_empty() {
            return Err(Failure::new(format!("{} holds no file", named.display()), WHAT_TO_GIVE));
        }
        let kinds = kinds(&path);
        if kinds == [Kind::Profile] {
            return Err(Failure::new(
                format!("{} is {}, which has no code", named.display(), Kind::Profile.name()),
                "make a recording of it with `llheat import`",
            ));
        }
        self.counts.extend(kinds.iter().any(|kind| kind.has_counts()).then(|| path.clone()));
        self.timings.extend(kinds.iter().any(|it| it.may_have_timings()).then(|| path.clone()));
        if kinds.contains(&Kind::Perf) {
            self.perf.extend(perf_profiles(&path));
        }
        Ok(())
    }
}
