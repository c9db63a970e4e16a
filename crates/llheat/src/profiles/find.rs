//! Finds the profiles that the user's paths lead to.

use std::collections::HashSet;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use llheat_profile::{Foreign, Format};
use rayon::prelude::*;

use crate::failure::Failure;
use crate::inputs::{self, Reader, STDIN, text};

/// Enough for comments, and for the long names that a text profile may open with.
const HEAD_BYTES: u64 = 16 << 10;

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// What its counts are multiplied by.
    pub weight: u64,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Named,
    /// In a folder, as a run left it.
    FoundRaw,
    /// In a folder, and already the sum of some runs.
    FoundMerged,
}

impl Input {
    pub fn name(&self) -> String {
        match self.path == Path::new(STDIN) {
            true => "standard input".into(),
            false => self.path.display().to_string(),
        }
    }
}

/// Nothing is used up: standard input keeps what it has buffered, and other pipes are left alone.
/// Whoever reads the whole file reports what is wrong with it.
pub fn head(path: &Path) -> Vec<u8> {
    if path == Path::new(STDIN) {
        return io::stdin().lock().fill_buf().map(<[u8]>::to_vec).unwrap_or_default();
    }
    path.is_file().then(|| inputs::head(path, HEAD_BYTES).ok()).flatten().unwrap_or_default()
}

pub fn format_of(head: &[u8]) -> Option<Format> {
    llheat_profile::sniff(head).or_else(|| llheat_profile::sniff(&text::decode_ir(head)))
}

/// A file of such a name that is no profile is damaged, and must not go missing in silence.
pub fn format_by_name(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()? {
        "profraw" => Some(Format::Raw),
        "profdata" => Some(Format::Indexed),
        "proftext" => Some(Format::Text),
        _ => None,
    }
}

/// `None` if a search passes over it, as it does over the files of gcov.
pub fn origin_in_folder(file: &Path) -> Option<Origin> {
    let (head, by_name) = (head(file), format_by_name(file));
    match format_of(&head).or(by_name)? {
        Format::Foreign(Foreign::Gcov) => None,
        Format::Text if by_name.is_none() && !is_surely_text_profile(&head) => None,
        Format::Raw => Some(Origin::FoundRaw),
        _ => Some(Origin::FoundMerged),
    }
}

/// A column of numbers below a title begins just as one does.
fn is_surely_text_profile(head: &[u8]) -> bool {
    let text = text::decode_ir(head);
    text.starts_with(b":")
        || memchr::memmem::find(&text, b"# Func Hash").is_some()
        || llheat_profile::read(&text).is_ok()
}

pub fn is_folder(path: &Path) -> bool {
    path != Path::new(STDIN) && path.is_dir()
}

/// A file that the user names is taken whatever it holds, and as often as it is named, as
/// llvm-profdata takes it. One that a search finds is taken once, and only if it is a profile
/// other than the `output`.
pub fn find(paths: &[(&Path, u64)], output: Option<&Path>, reader: &mut Reader) -> Vec<Input> {
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let mut seen = HashSet::new();
    if paths.iter().any(|it| is_folder(it.0)) {
        seen.extend(paths.iter().map(|it| it.0).chain(output).map(identity));
    }
    let mut inputs = Vec::new();
    for &(path, weight) in paths {
        if !is_folder(path) {
            inputs.push(Input { path: path.into(), weight, origin: Origin::Named });
            continue;
        }
        let take = |path: PathBuf| {
            let origin = origin_in_folder(&path)?;
            Some((identity(&path), Input { path, weight, origin }))
        };
        let found: Vec<_> = reader.files_below(path).into_par_iter().filter_map(take).collect();
        let output = output.map(identity);
        if found.iter().all(|it| Some(&it.0) == output.as_ref()) {
            reader.fail(Failure::new(
                format!("{} holds no LLVM profile to read", path.display()),
                "run a program built with -fprofile-generate or -fprofile-instr-generate; \
                 LLVM_PROFILE_FILE says where it writes",
            ));
        }
        inputs.extend(found.into_iter().filter_map(|(id, it)| seen.insert(id).then_some(it)));
    }
    inputs
}
