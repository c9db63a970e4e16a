//! Sorts the user's paths by the kind of input that they hold.

use std::path::{Path, PathBuf};

use llheat_timing::Query;

use crate::diff::Sides;
use crate::failure::Failure;
use crate::inputs::Reader;
use crate::inputs::kinds::{Kind, WHAT_TO_GIVE, files_in, kinds, perf_profiles};
use crate::passes::input::{Content, Input};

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
        let files = files_in(&path);
        if files.is_empty() {
            return Err(Failure::new(format!("{} holds no file", named.display()), WHAT_TO_GIVE));
        }
        let kinds = kinds(&path);
        if kinds == [Kind::Profile] {
            return Err(Failure::new(
                format!("{} is {}, which has no code", named.display(), Kind::Profile.name()),
                "make a recording of it with `llheat import`",
            ));
        }
        if kinds == [Kind::Unknown] && !files.into_iter().any(|file| may_be_a_log(file, &path)) {
            let message = format!("{} is {}", named.display(), Kind::Unknown.name());
            return Err(Failure::new(message, WHAT_TO_GIVE));
        }
        self.counts.extend(kinds.iter().any(|kind| kind.has_counts()).then(|| path.clone()));
        self.timings.extend(kinds.iter().any(|it| it.may_have_timings()).then(|| path.clone()));
        if kinds.contains(&Kind::Perf) {
            self.perf.extend(perf_profiles(&path));
        }
        Ok(())
    }
}

/// A timing report may come too late in a log for its start to tell. If the file cannot be read,
/// the reader of timings says why.
fn may_be_a_log(file: PathBuf, named: &Path) -> bool {
    let is_named = file == named;
    match Input::new(file, 0, is_named).and_then(|input| input.read(None, &Query::default())) {
        Ok(Content::Log(it)) => it.tables.is_some() || it.timers.is_some() || it.others.is_some(),
        Ok(_) => false,
        Err(_) => true,
    }
}
