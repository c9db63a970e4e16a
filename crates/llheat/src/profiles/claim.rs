//! Decides whether a command's paths are profiles, or the recordings and IR that it also reads.

use std::fs;
use std::path::{Path, PathBuf};

use llheat_count::recording;
use llheat_ir::Detail;
use llheat_ir::container::{self, Content};
use rayon::prelude::*;

use super::find::{format_by_name, format_of, head, is_folder, origin_in_folder};
use crate::failure::warn;
use crate::inputs::text;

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
    let has_rival = has_recording || rivals == Rivals::RecordingsAndIr && any(has_ir);
    if let Some(profile) = named_profile.filter(|_| has_rival) {
        let profile = profile.display();
        warn(&format!("{profile} is an LLVM profile, which is read only among other profiles"));
    }
    !has_rival
}

/// What cannot be listed is reported later, by the search that reads the files.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_path_buf()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder { &mut folders } else { &mut files }.push(entry.path());
        }
    }
    files
}

fn is_recording(file: &Path) -> bool {
    file.is_file() && recording::is_counts_file(file)
}

fn has_ir(file: &Path) -> bool {
    let head = head(file);
    match container::sniff(&head) {
        Some(container::Kind::Bitcode) => true,
        Some(_) => container::read(&fs::read(file).unwrap_or_default(), Detail::Blocks)
            .iter()
            .any(|part| matches!(part.content, Ok(Content::Module(_)))),
        None if format_of(&head).is_some() => false,
        None => {
            file.extension().is_some_and(|it| it == "ll" || it == "bc")
                || llheat_ir::text::sniff(&text::decode_ir(&head))
        }
    }
}
