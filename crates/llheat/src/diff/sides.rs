//! The runs of the two sides, and the kind of input that they have in common.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::failure::Failure;
use crate::inputs::kinds::{Kind, kinds};
use crate::inputs::{STDIN, Spool};

pub struct Sides {
    /// Each run's paths.
    pub old: Vec<Vec<PathBuf>>,
    pub new: Vec<Vec<PathBuf>>,
    /// Of pipes, since a kind is told before the input is read.
    copies: Vec<(PathBuf, Spool)>,
}

impl Sides {
    /// Each path is a run, or with `are_folders_of_runs` each entry of it.
    pub fn new(
        old: Vec<PathBuf>,
        new: Vec<PathBuf>,
        are_folders_of_runs: bool,
    ) -> Result<Self, Failure> {
        let mut copies = Vec::new();
        let mut runs = |paths: Vec<PathBuf>| -> Result<Vec<Vec<PathBuf>>, Failure> {
            let mut runs = Vec::new();
            for path in paths {
                let found = runs_in(&path, are_folders_of_runs, &mut copies);
                let found = found.map_err(|error| {
                    Failure::new(format!("{}: {error}", path.display()), "check the path")
                })?;
                runs.extend(found.into_iter().map(|run| vec![run]));
            }
            Ok(runs)
        };
        Ok(Self { old: runs(old)?, new: runs(new)?, copies })
    }

    /// Each side's paths are one run together.
    pub fn of_single_runs(old: Vec<PathBuf>, new: Vec<PathBuf>) -> Self {
        Self { old: vec![old], new: vec![new], copies: Vec::new() }
    }

    pub fn name(&self, path: &Path) -> String {
        match self.copies.iter().find(|copy| copy.1.path == path) {
            Some((named, _)) if named == Path::new(STDIN) => "standard input".into(),
            Some((named, _)) => named.display().to_string(),
            None => path.display().to_string(),
        }
    }

    /// Those that every run has, the likeliest to be meant first. Recordings and IR go together.
    pub fn common_kinds(&self) -> Result<Vec<Kind>, Failure> {
        let all: Vec<(&PathBuf, Vec<Kind>)> =
            self.old.iter().chain(&self.new).flatten().map(|path| (path, kinds(path))).collect();
        let is_like = |a: Kind, b: Kind| {
            a == b
                || (a.has_counts() && b.has_counts())
                || (a.may_have_timings() && b.may_have_timings())
        };
        let Some((first, mut common)) = all.first().cloned() else { return Ok(Vec::new()) };
        for (path, kinds) in &all {
            let ours = common[0];
            common.retain(|&kind| kinds.iter().any(|&other| is_like(kind, other)));
            if common.is_empty() {
                let (first, path) = (self.name(first), self.name(path));
                return Err(Failure::new(
                    format!("{first} is {}, but {path} is {}", ours.name(), kinds[0].name()),
                    "compare two inputs of one kind",
                ));
            }
        }
        Ok(common)
    }
}

fn runs_in(
    path: &Path,
    is_folder_of_runs: bool,
    copies: &mut Vec<(PathBuf, Spool)>,
) -> io::Result<Vec<PathBuf>> {
    if Spool::is_needed(path) {
        let copy = Spool::new(path)?;
        let run = copy.path.clone();
        copies.push((path.into(), copy));
        return Ok(vec![run]);
    }
    if fs::metadata(path)?.is_file() || !is_folder_of_runs {
        return Ok(vec![path.into()]);
    }
    let mut entries: Vec<PathBuf> =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    entries.retain(|entry| {
        !entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    entries.sort();
    if entries.is_empty() { Err(io::Error::other("it is empty")) } else { Ok(entries) }
}
