//! What a link of counted code needs besides its own arguments.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use llheat_count::link::Inputs;
use llheat_count::runtime::{OWN_ENTRY, START, is_counted};
use object::read::archive::{ArchiveFile, ArchiveMember};

use crate::build_log::{self, Note};
use crate::jobs::{Job, Listing};
use crate::{Clang, Error, Language, process};

const BITCODE: &[u8; 4] = b"BC\xC0\xDE";
/// Of the files that [`with_objects_replaced`] writes.
pub const INPUT_ENDING: &str = "input";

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
    let mut is_static = false;
    let mut file = move |argument: &OsString| {
        let text = argument.to_string_lossy();
        match text.trim_start_matches('-') {
            "Bstatic" | "static" | "dn" if text.starts_with('-') => is_static = true,
            "Bdynamic" | "dy" if text.starts_with('-') => is_static = false,
            _ => {}
        }
        let Some(name) = text.strip_prefix("-l") else {
            let path = Path::new(argument);
            let has_ending = path.extension().is_some_and(|ending| {
                ["o", "a", "obj", "lo", "bc"].iter().any(|known| ending == *known)
            });
            let is_input = has_ending
                || is_shared(path)
                || (!text.starts_with('-')
                    && is_own(path)
                    && head_of(path).is_some_and(|it| is_object_head(&it)));
            return (is_input && Some(argument.as_os_str()) != link.output())
                .then(|| argument.into());
        };
        let names = match name.strip_prefix(':') {
            Some(exact) => vec![exact.to_owned()],
            None => ["so", "a"][usize::from(is_static)..]
                .iter()
                .map(|ending| format!("lib{name}.{ending}"))
                .collect(),
        };
        folders
            .iter()
            .flat_map(|folder| names.iter().map(|name| folder.join(name)))
            .find(|file| file.is_file())
    };
    link.arguments
        .iter()
        .enumerate()
        .filter_map(move |(at, argument)| Some((at, file(argument)?)))
        .filter(move |(_, file)| is_own(file))
}

fn head_of(file: &Path) -> Option<[u8; 4]> {
    let mut head = [0; 4];
    fs::File::open(Some(file).filter(|file| file.is_file())?).ok()?.read_exact(&mut head).ok()?;
    Some(head)
}

/// Whether a file that starts so is one that a compiler, an archiver or a linker makes.
pub fn is_object_head(head: &[u8; 4]) -> bool {
    [BITCODE, b"\x7fELF", b"!<ar", b"!<th"].contains(&head)
}

/// The objects in an archive, thin or not, or else the file itself.
pub fn objects_in(file: &Path) -> Vec<Vec<u8>> {
    let bytes = fs::read(file).unwrap_or_default();
    let Ok(archive) = ArchiveFile::parse(&*bytes) else { return vec![bytes] };
    let content = |member: ArchiveMember| match member.is_thin() {
        true => fs::read(file.parent()?.join(OsStr::from_bytes(member.name()))).ok(),
        false => member.data(&*bytes).ok().map(Vec::from),
    };
    archive.members().map_while(Result::ok).filter_map(content).collect()
}

/// The link, with each input that has bitcode taken apart into files in `folder`. `replace` gives
/// what stands for one object, if anything. Also returns the place of the first such input, and
/// `None` if there is none.
pub fn with_objects_replaced(
    link: &Job,
    folder: &Path,
    replace: impl Fn(Vec<u8>) -> Option<Vec<u8>>,
) -> Result<Option<(Job, usize)>, Error> {
    let mut inputs = inputs(link).filter(|(_, file)| !is_shared(file)).peekable();
    let (mut job, mut first, mut is_whole) =
        (Job { arguments: Vec::new(), ..link.clone() }, None, false);
    for (at, argument) in link.arguments.iter().enumerate() {
        let flag = argument.to_string_lossy();
        is_whole =
            (is_whole || flag.ends_with("-whole-archive")) && !flag.ends_with("-no-whole-archive");
        let input =
            inputs.next_if(|&(place, _)| place == at).map(|(_, file)| (objects_in(&file), file));
        let Some((objects, file)) =
            input.filter(|(objects, _)| objects.iter().any(|it| is_bitcode(it)))
        else {
            job.arguments.push(argument.clone());
            continue;
        };
        first.get_or_insert(job.arguments.len());
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let is_lazy = !is_whole && head_of(&file).is_some_and(|head| head.starts_with(b"!<"));
        job.arguments.extend(is_lazy.then(|| "--start-lib".into()));
        for (number, object) in objects.into_iter().filter_map(&replace).enumerate() {
            let path = folder.join(format!("{at:06}-{number:06}.{INPUT_ENDING}"));
            fs::write(&path, object).map_err(Error::io(&path))?;
            job.arguments.push(path.into());
        }
        job.arguments.extend(is_lazy.then(|| "--end-lib".into()));
    }
    Ok(first.map(|first| (job, first)))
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
            || (counts_bitcode && has_bitcode(&file))
            || (is_counted(&bytes) && !is_shared(&file))
        {
            found.add_counted();
        } else if !is_counted(&bytes) {
            found.add_plain(&bytes);
            // Objects left from a build without llheat would make a table look whole when it is not.
            if let Some(log) = log.filter(|_| {
                link.arguments.iter().any(|argument| *argument == file)
                    && is_of_the_build(&file)
                    && (is_compiled(&bytes) || has_bitcode(&file))
            }) {
                build_log::note(log, Note::PlainObject, file.as_os_str());
            }
        }
    }
    let mut compiler = clang.command(Language::C);
    compiler.arg(format!("--target={}", listing.triple));
    assemble(found, compiler, scratch)
}

/// Returns an object that tells the recording what was found, if there is anything to tell.
pub fn assemble(
    found: Inputs,
    mut compiler: Command,
    scratch: &Path,
) -> Result<Option<PathBuf>, Error> {
    let Some(assembly) = found.into_assembly() else { return Ok(None) };
    let (source, object) = (scratch.join("llheat-link.s"), scratch.join("llheat-link.o"));
    fs::write(&source, assembly).map_err(Error::io(&source))?;
    let output = process::output(compiler.arg("-c").arg(&source).arg("-o").arg(&object))?;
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
    [b".comment\0", &b".llvm_addrsig\0"[..]]
        .iter()
        .any(|sign| memchr::memmem::find(bytes, sign).is_some())
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(BITCODE)
}

/// Whether it is an object of LTO, or an archive with one.
fn has_bitcode(file: &Path) -> bool {
    objects_in(file).iter().any(|object| is_bitcode(object))
}
