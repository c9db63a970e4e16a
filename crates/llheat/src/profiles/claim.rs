//! Decides whether a command's paths are profiles, or the recordings and IR that it also reads.

use std::path::{Path, PathBuf};

use llheat_count::recording;
use rayon::prelude::*;

use super::find::{format_by_name, format_of, head, is_folder, origin_in_folder};
use crate::failure::warn;
use crate::inputs::kinds::{Kind, files_in};

/// What the command would rather read, since it says more than a profile does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rivals {
    Recordings,
    RecordingsAndIr,
}

/// Whether the paths lead to a profile, and to none of the rivals.
pub fn are_profiles(paths: &[PathBuf], rivals: Rivals) -> bool {
    let (folders, named): (Vec<&Path>, Vec<&Path>) =
        paths.iter().map(PathBuf::as_path).partition(|path| is_folder(path));
    let found: Vec<PathBuf> = folders.into_iter().flat_map(files_in).collect();
    let any = |test: fn(&Path) -> bool| {
        named.par_iter().copied().chain(found.par_iter().map(PathBuf::as_path)).any(test)
    };
    let named_profile = named.iter().find(|path| {
        // Only a profile can come to `merge` through a pipe.
        let is_pipe = rivals == Rivals::Recordings && path.exists() && !path.is_file();
        is_pipe || format_of(&head(path)).or_else(|| format_by_name(path)).is_some()
    });
    let has_recording = any(is_recording);
    let is_found = || found.par_iter().any(|file| origin_in_folder(file).is_some());
    if named_profile.is_none() && (has_recording || !is_found()) {
        return false;
    }
    let has_rival = has_recording
        || rivals == Rivals::RecordingsAndIr && any(|file| Kind::of_file(file) == Some(Kind::Ir));
    if let Some(profile) = named_profile.filter(|_| has_rival) {
        let profile = profile.display();
        warn(&format!("{profile} is an LLVM profile, which is read only among other profiles"));
    }
    !has_rival
}

fn is_recording(file: &Path) -> bool {
    file.is_file() && recording::is_counts_file(file)
}
