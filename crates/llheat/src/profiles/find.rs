//! Finds the profiles that the user's paths lead to.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use llheat_profile::Foreign;
use llheat_profile::Format;
use rayon::prelude::*;

use crate::failure::Failure;
use crate::inputs::{Reader, STDIN, text};

/// Enough for comments, and for the long names that a text profile may open with.
const HEAD_BYTES: u64 = 16 << 10;

pub struct Input {
    pub path: PathBuf,
    /// What its counts are multiplied by.
    pub weight: u64,
}

pub fn head(path: &Path) -> Vec<u8> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    // Whoever reads the whole file reports what is wrong with it.
    _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    head
}

pub fn format_of(head: &[u8]) -> Option<Format> {
    llheat_profile::sniff(head).or_else(|| llheat_profile::sniff(&text::decode_ir(head)))
}

/// A file of such a name that is no profile is damaged, and must not go missing in silence.
pub fn is_named_as_profile(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "profraw" || it == "profdata" || it == "proftext")
}

/// Whether a search takes it. gcov's files are no business of ours unless the user names them.
pub fn is_profile(file: &Path) -> bool {
    is_named_as_profile(file)
        || format_of(&head(file)).is_some_and(|it| it != Format::Foreign(Foreign::Gcov))
}

/// A file that the user names is taken whatever it holds, and as often as it is named, as
/// llvm-profdata takes it. One that a search finds is taken once, and only if it is a profile.
pub fn find<'a>(
    paths: impl IntoIterator<Item = (&'a Path, u64)>,
    reader: &mut Reader,
) -> Vec<Input> {
    let paths: Vec<_> = paths.into_iter().collect();
    let is_folder = |path: &Path| path != Path::new(STDIN) && path.is_dir();
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let mut seen = HashSet::new();
    if paths.iter().any(|it| is_folder(it.0)) {
        seen.extend(paths.iter().map(|it| identity(it.0)));
    }
    let mut inputs = Vec::new();
    for (path, weight) in paths {
        if !is_folder(path) {
            inputs.push(Input { path: path.into(), weight });
            continue;
        }
        let files: Vec<PathBuf> =
            reader.files_below(path).into_par_iter().filter(|file| is_profile(file)).collect();
        if files.is_empty() {
            reader.fail(Failure::new(
                format!("{} holds no LLVM profile", path.display()),
                "run a program built with -fprofile-generate or -fprofile-instr-generate; \
                 LLVM_PROFILE_FILE says where it writes",
            ));
        }
        let new = files.into_iter().filter(|file| seen.insert(identity(file)));
        inputs.extend(new.map(|path| Input { path, weight }));
    }
    inputs
}
