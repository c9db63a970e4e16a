//! What a link of counted code needs besides its own arguments.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use llheat_count::link::Inputs;
use llheat_count::runtime::{OWN_ENTRY, START, is_counted};

use crate::build_log::{self, Note};
use crate::jobs::{Job, Listing};
use crate::{Clang, Error, Language, process};

/// The objects, archives and shared libraries that are not the system's, in the linker's order,
/// each with its place among the arguments.
pub fn inputs(link: &Job) -> impl Iterator<Item = (usize, PathBuf)> {
    let joined = link.arguments.iter().filter_map(|argument| argument.to_str()?.strip_prefix("-L"));
    let is_own = |path: &Path| !path.starts_with("/usr") && !path.starts_with("/lib");
    let folders: Vec<&Path> = joined
        .map(OsStr::new)
        .chain(link.values("-L"))
        .map(Path::new)
        .filter(|folder| is_own(folder))
        .collect();
    let file =
        move |argument: &OsString| match argument.to_str().and_then(|text| text.strip_prefix("-l"))
        {
            Some(name) => {
                let mut files = folders.iter().flat_map(|folder| {
                    ["so", "a"].map(|ending| folder.join(format!("lib{name}.{ending}")))
                });
                files.find(|file| file.is_file())
            }
            None => {
                let ending = Path::new(argument).extension()?;
                let is_input = is_shared(argument.as_ref())
                    || ["o", "a", "obj", "lo", "bc"].iter().any(|known| ending == *known);
                (is_input && Some(argument.as_os_str()) != link.output()).then(|| argument.into())
            }
        };
    link.arguments
        .iter()
        .enumerate()
        .filter_map(move |(at, argument)| Some((at, file(argument)?)))
        .filter(move |(_, file)| is_own(file))
}

fn is_shared(file: &Path) -> bool {
    file.file_name()
        .and_then(OsStr::to_str)
        .is_some_and(|name| name.split('.').skip(1).any(|part| part == "so"))
}

/// An object file or archive that has counters.
pub fn counted_input(link: &Job) -> Option<PathBuf> {
    inputs(link)
        .map(|(_, file)| file)
        .find(|file| !is_shared(file) && fs::read(file).is_ok_and(|bytes| is_counted(&bytes)))
}

/// Whether it makes an executable that begins somewhere else than in the C library.
pub fn lacks_start_files(link: &Job) -> bool {
    !link.has("-shared")
        && !link.arguments.iter().any(|argument| argument.to_string_lossy().ends_with("crt1.o"))
}

/// Counted code needs thread-local storage, which the runtime then has to make first.
pub fn entry_arguments(link: &Job) -> Vec<OsString> {
    let named = link.values("-e").chain(link.values("--entry")).last().or(link.joined("--entry="));
    let entry = named.map_or("_start".into(), OsStr::to_string_lossy);
    vec![format!("--entry={START}").into(), format!("--defsym={OWN_ENTRY}={entry}").into()]
}

/// Looks at the inputs without counters. Returns an object that tells the recording of them, if any is needed.
pub fn describe_inputs(
    clang: &Clang,
    listing: &Listing,
    link: &Job,
    scratch: &Path,
    log: Option<&Path>,
    counts_bitcode: bool,
) -> Result<Option<PathBuf>, Error> {
    let mut found = Inputs::default();
    for (_, file) in inputs(link) {
        let is_being_compiled = listing
            .jobs
            .iter()
            .any(|job| job.makes_code() && job.output() == Some(file.as_os_str()));
        let bytes = if file.is_file() && !is_being_compiled {
            fs::read(&file).unwrap_or_default()
        } else {
            Vec::new()
        };
        if is_being_compiled
            || (counts_bitcode && has_bitcode(&bytes))
            || (is_counted(&bytes) && !is_shared(&file))
        {
            found.add_counted();
        } else if !is_counted(&bytes) {
            found.add_plain(&bytes);
            // Objects left from a build without llheat would make a table look whole when it is not.
            if let Some(log) = log.filter(|_| {
                link.arguments.iter().any(|argument| *argument == file)
                    && is_of_the_build(&file)
                    && is_compiled(&bytes)
            }) {
                build_log::note(log, Note::PlainObject, file.as_os_str());
            }
        }
    }
    let Some(assembly) = found.into_assembly() else { return Ok(None) };
    let (source, object) = (scratch.join("llheat-link.s"), scratch.join("llheat-link.o"));
    fs::write(&source, assembly).map_err(Error::io(&source))?;
    let mut command = clang.command(Language::C);
    command
        .arg(format!("--target={}", listing.triple))
        .arg("-c")
        .arg(&source)
        .arg("-o")
        .arg(&object);
    let output = process::output(&mut command)?;
    match output.status.success() {
        true => Ok(Some(object)),
        false => Err(Error::Runtime(String::from_utf8_lossy(&output.stderr).trim_end().into())),
    }
}

/// Start-up files and installed archives are named by their full paths.
fn is_of_the_build(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if file.is_absolute() {
        name.ends_with(".o") && !name.contains("crt")
    } else {
        name.ends_with(".o") || name.ends_with(".a")
    }
}

/// Assembly and embedded data can have no counters, and lack the sections that compilers add.
fn is_compiled(bytes: &[u8]) -> bool {
    has_bitcode(bytes)
        || [b".comment\0", &b".llvm_addrsig\0"[..]]
            .iter()
            .any(|sign| memchr::memmem::find(bytes, sign).is_some())
}

/// Whether it is an object of LTO, or an archive with one.
pub fn has_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xC0\xDE")
        || (bytes.starts_with(b"!<arch>")
            && memchr::memmem::find(bytes, b"`\nBC\xC0\xDE").is_some())
}
