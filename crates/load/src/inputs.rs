//! The user's paths, with the classified files that each leads to.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use llheat_ir::Detail;
use llheat_ir::container::{self, Content};
use llheat_model::{DRAFT_PREFIX, Diagnostic, Diagnostics, PENDING};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::file::{self, File, is_stdio};
use crate::{Kind, Subject};

/// Where counted programs record when nothing else is said.
pub fn default_recording() -> PathBuf {
    let named = std::env::var_os("LLHEAT_OUT").filter(|name| !name.is_empty());
    named.unwrap_or("llheat-out".into()).into()
}

/// One of the user's paths.
pub struct Input {
    pub path: PathBuf,
    /// The file itself, or all that are below the folder, sorted.
    pub files: Vec<File>,
    /// Whether some file below it could not be opened, which has been reported.
    is_incomplete: bool,
}

/// Paths that are read together.
#[derive(Default)]
pub struct Inputs {
    /// A path that does not exist has left an error instead.
    pub list: Vec<Arc<Input>>,
    /// The places in `list` of those whose remarks are joined.
    pub(crate) for_remarks: Vec<usize>,
    /// The places of those that were given for their remarks alone.
    only_for_remarks: Vec<usize>,
}

impl Input {
    /// `wanted` only chooses the advice for a path that does not exist.
    pub fn open(
        path: &Path,
        wanted: Subject,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        if is_stdio(path) || !path.is_dir() {
            let file = File::open(path).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => {
                    Diagnostic::error(error, format!("check the path, or {}", wanted.how_to_make()))
                        .about(path.display())
                }
                _ => file::unreadable(path, &error),
            })?;
            // An empty profile or file of remarks is what some runs and compilations leave.
            if file.is_empty
                && matches!(file.kind, Kind::Text | Kind::IrText)
                && wanted != Subject::Remarks
            {
                return Err(Diagnostic::error(
                    format!("{} is empty", file.name()),
                    wanted.how_to_make(),
                ));
            }
            return Ok(Self { path: path.into(), files: vec![file], is_incomplete: false });
        }
        let root = path.canonicalize().map_err(|error| file::unreadable(path, &error))?;
        let open = |found: PathBuf| {
            let identity = match found.strip_prefix(path) {
                Ok(below) if !found.is_symlink() => root.join(below),
                _ => found.canonicalize().unwrap_or_else(|_| found.clone()),
            };
            File::new(found.clone(), identity, false, None).map_err(|error| (found, error))
        };
        let mut errors = Diagnostics::default();
        let opened: Vec<_> = files_below(path, &mut errors).into_par_iter().map(open).collect();
        let mut files = Vec::new();
        for result in opened {
            match result {
                Ok(file) => files.push(file),
                // A program that is running has renamed its draft.
                Err((_, error)) if error.kind() == io::ErrorKind::NotFound => {}
                Err((found, error)) => errors.push(file::unreadable(&found, &error)),
            }
        }
        let is_incomplete = errors.has_errors();
        diagnostics.extend(errors);
        Ok(Self { path: path.into(), files, is_incomplete })
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        file::name_of(&self.path)
    }

    /// `None` for a folder.
    pub fn named_file(&self) -> Option<&File> {
        self.files.first().filter(|file| file.is_named)
    }

    /// Its files, without those that an earlier path led to.
    pub(crate) fn new_files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| !file.is_repeat)
    }

    pub fn holds(&self, subject: Subject) -> bool {
        self.files.iter().any(|file| file.kind.subject() == Some(subject))
            || subject == Subject::Ir && self.files.par_iter().any(embeds_bitcode)
    }

    pub fn holds_counts(&self) -> bool {
        self.holds(Subject::Recording) || self.holds(Subject::Ir)
    }

    /// The error for a path that gave nothing of what is `wanted`, which `lack` words. `None` if an
    /// error explains that already, or its files were read under an earlier path.
    pub(crate) fn lacks(&self, wanted: Subject, lack: &str) -> Option<Diagnostic> {
        let is_explained = self.is_incomplete || self.files.iter().any(|file| file.is_repeat);
        let empty =
            || Diagnostic::error(format!("{} holds {lack}", self.name()), wanted.how_to_make());
        let wrong_kind = || self.named_file().and_then(|file| file.wrong_kind(wanted));
        (!is_explained).then(|| wrong_kind().unwrap_or_else(empty))
    }
}

/// An object file's start does not tell, so it is read whole.
fn embeds_bitcode(file: &File) -> bool {
    let has_module = |bytes: Vec<u8>| {
        let parts = container::read(&bytes, Detail::Blocks);
        parts.iter().any(|part| matches!(part.content, Ok(Content::Module(_) | Content::Elsewhere)))
    };
    matches!(file.kind, Kind::Object(_)) && file.read().is_ok_and(has_module)
}

impl Inputs {
    /// `wanted` only chooses the advice for a path that does not exist.
    pub fn open(paths: &[PathBuf], wanted: Subject, diagnostics: &mut Diagnostics) -> Self {
        let open = |path: &PathBuf| {
            let mut errors = Diagnostics::default();
            let input = Input::open(path, wanted, &mut errors);
            (errors.ok(input), errors)
        };
        let (inputs, errors): (Vec<_>, Vec<_>) = paths.par_iter().map(open).unzip();
        diagnostics.extend(errors.into_iter().flatten());
        Self::new(inputs.into_iter().flatten().collect())
    }

    /// A path that holds remarks and no counts is taken for its remarks. Beside counts they are left
    /// alone, as a recording keeps its own.
    pub fn new(mut list: Vec<Input>) -> Self {
        let mut seen = HashSet::new();
        for file in list.iter_mut().flat_map(|input| &mut input.files) {
            file.is_repeat = !seen.insert(&file.identity);
        }
        let is_remarks = |&at: &usize| list[at].holds(Subject::Remarks) && !list[at].holds_counts();
        let for_remarks: Vec<usize> = (0..list.len()).filter(is_remarks).collect();
        Self {
            only_for_remarks: for_remarks.clone(),
            for_remarks,
            list: list.into_iter().map(Arc::new).collect(),
        }
    }

    /// Adds paths whose remarks are joined whatever else they hold.
    pub fn add_remarks(&mut self, paths: &[PathBuf], diagnostics: &mut Diagnostics) {
        for path in paths {
            let mut place = self.list.iter().position(|input| input.path == *path);
            if place.is_none() {
                let opened = Input::open(path, Subject::Remarks, diagnostics);
                let Some(input) = diagnostics.ok(opened) else { continue };
                place = Some(self.list.len());
                self.only_for_remarks.extend(place);
                self.list.push(Arc::new(input));
            }
            self.for_remarks.extend(place.filter(|at| !self.for_remarks.contains(at)));
        }
    }

    pub fn has_remarks(&self) -> bool {
        !self.for_remarks.is_empty()
    }

    /// Those that were not given for their remarks alone.
    pub fn without_remarks(&self) -> impl Iterator<Item = &Input> {
        let places = (0..self.list.len()).filter(|at| !self.only_for_remarks.contains(at));
        places.map(|at| &*self.list[at])
    }

    /// The inputs that `keep` accepts, with all the remarks.
    pub fn only(&self, keep: impl Fn(&Input) -> bool) -> Self {
        let mut kept = Self::default();
        for (at, input) in self.list.iter().enumerate() {
            let (is_kept, has_remarks) = (keep(input), self.for_remarks.contains(&at));
            kept.for_remarks.extend(has_remarks.then_some(kept.list.len()));
            kept.only_for_remarks.extend((has_remarks && !is_kept).then_some(kept.list.len()));
            kept.list.extend((is_kept || has_remarks).then(|| input.clone()));
        }
        kept
    }

    /// When the newest file was written.
    pub fn last_written(&self) -> Option<SystemTime> {
        self.list.iter().flat_map(|input| &input.files).filter_map(File::modified).max()
    }

    pub fn holds(&self, subject: Subject) -> bool {
        self.list.iter().any(|input| input.holds(subject))
    }
}

/// The plain files below a folder, sorted. Links to folders are not followed, since they may go
/// round in circles. Drafts are left out, and so is what a [`PENDING`] folder replaces.
pub fn files_below(folder: &Path, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = Vec::new();
    let is_draft = |entry: &walkdir::DirEntry| {
        entry.depth() > 0
            && entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes())
    };
    for entry in WalkDir::new(folder).into_iter().filter_entry(|entry| !is_draft(entry)) {
        match entry {
            Ok(entry) if entry.file_name() == PENDING && entry.depth() > 0 => {
                pending.push(entry.into_path())
            }
            Ok(entry)
                if entry.file_type().is_file()
                    || entry.path_is_symlink() && entry.path().is_file() =>
            {
                files.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_path_buf();
                diagnostics.extend(error.io_error().map(|error| file::unreadable(&path, error)));
            }
        }
    }
    for new in pending {
        files.retain(|file| {
            file.starts_with(&new) || !new.parent().is_some_and(|old| file.starts_with(old))
        });
    }
    files.sort();
    files
}
