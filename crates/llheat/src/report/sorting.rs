//! Sorts the user's paths by the kind of input that they hold.

use std::path::{Path, PathBuf};

use crate::diff::Sides;
use crate::failure::Failure;
use crate::inputs::Reader;
use crate::inputs::kinds::{Kind, files_in, kinds};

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
            let help = "give recordings, IR, timing reports, traces or perf profiles";
            return Err(Failure::new(format!("{} holds no file", named.display()), help));
        }
        let kinds = kinds(&path);
        if kinds == [Kind::Profile] {
            return Err(Failure::new(
                format!("{} is {}, which has no code", named.display(), Kind::Profile.name()),
                "make a recording of it with `llheat import`",
            ));
        }
        self.counts.extend(kinds.iter().any(|kind| kind.has_counts()).then(|| path.clone()));
        self.timings.extend(kinds.contains(&Kind::Timings).then(|| path.clone()));
        if kinds.contains(&Kind::Perf) {
            self.perf.extend(profiles_in(path));
        }
        Ok(())
    }
}

/// `perf record --threads` writes a folder as one profile, and perf keeps the run before as `.old`.
fn profiles_in(path: PathBuf) -> Vec<PathBuf> {
    if path.is_file() || path.join("data").is_file() {
        return vec![path];
    }
    let mut files = files_in(&path);
    files.retain(|file| Kind::of_file(file) == Some(Kind::Perf));
    if files.len() > 1 {
        files.retain(|file| file.extension().is_none_or(|it| it != "old"));
    }
    files
}
