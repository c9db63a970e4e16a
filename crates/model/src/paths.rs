//! Gives files and programs one name each, and a short one.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

/// No longer path can be opened.
pub const MAX_PATH_BYTES: usize = 4096;
/// A file or folder whose name starts so is still being written, and is no input.
pub const DRAFT_PREFIX: &str = ".llheat-draft-";
/// A folder of this name is whole, and is about to replace what lies beside it.
pub const PENDING: &str = ".llheat-new";
/// A file of this name lies among the timings of a build that failed.
pub const FAILED_BUILD: &str = ".llheat-failed";

pub fn checksum(text: &[u8]) -> llheat_ir::Checksum {
    llheat_ir::Checksum::from_be_bytes(<md5::Md5 as md5::Digest>::digest(text).into())
}

/// Whether its name is that of source code, or of a file that describes a build.
pub fn is_source_name(path: &Path) -> bool {
    const ENDINGS: &str = "c cc cp cpp cxx c++ cppm h hh hpp hxx h++ inc inl ipp tcc def i ii m mm cu cuh cl \
        s asm f for f90 f95 f03 f08 rs go zig swift y yy l td py sh cmake mk ninja toml";
    const NAMES: [&str; 6] = [
        "Makefile",
        "makefile",
        "CMakeLists.txt",
        "meson.build",
        "configure",
        "compile_commands.json",
    ];
    let ending = path.extension().unwrap_or_default();
    ENDINGS.split(' ').any(|known| ending.eq_ignore_ascii_case(known))
        || NAMES.iter().any(|name| path.ends_with(name))
}

/// Takes out `.` and `..`, so that one header has one name however it was included.
pub fn resolve_path(path: &Path) -> PathBuf {
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return path.into();
    }
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => {
                // Above a symbolic link, such as /lib, lies the parent of its target.
                if resolved.is_absolute() && resolved.is_symlink() {
                    resolved = resolved.canonicalize().unwrap_or(resolved);
                }
                resolved.pop();
            }
            _ => resolved.push(part),
        }
    }
    resolved
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file name of each path, with as many folders as it takes to tell it from the others.
pub fn short_names(paths: &[&str]) -> Vec<String> {
    fn tails(path: &str) -> impl Iterator<Item = &str> {
        let tails = path.rmatch_indices('/').map(move |(at, _)| &path[at + 1..]);
        tails.take_while(|tail| tail.len() <= MAX_PATH_BYTES).chain([path])
    }
    // `None` where two paths end so.
    let mut owners: HashMap<&str, Option<&str>> = HashMap::new();
    for &path in paths {
        for tail in tails(path) {
            let owner = owners.entry(tail).or_insert(Some(path));
            *owner = owner.filter(|&owner| owner == path);
        }
    }
    let shorten = |path| tails(path).find(|tail| owners[tail].is_some()).unwrap_or(path).to_owned();
    paths.iter().copied().map(shorten).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_as_short_as_stays_unique() {
        let names = short_names(&["/a/x/t", "/b/x/t", "/b/y/t", "/b/u", "/t", "/b/u"]);
        assert_eq!(names, ["a/x/t", "b/x/t", "y/t", "u", "/t", "u"]);
    }
}
