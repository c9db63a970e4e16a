//! Links what rustc asks for, with each of its objects replaced by one with counters.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use llheat_count::link::Inputs;
use object::read::archive::ArchiveFile;
use rayon::prelude::*;

use super::compilation::{Crate, RECORD_ENDING, VARIABLE, with_ending};
use super::llvm::Llvm;
use super::units::Unit;
use super::{Settings, read_json, remarks};
use crate::pipeline::stderr_of;
use crate::{Error, cache, process, runtime};

struct Link<'a> {
    own: &'a Crate,
    settings: &'a Settings,
    llvm: Llvm,
    scratch: &'a Path,
}

pub(super) fn link(_: &Path, settings: &Settings, args: &[OsString]) -> Result<ExitStatus, Error> {
    let own: Crate =
        serde_json::from_str(&std::env::var(VARIABLE).unwrap_or_default()).map_err(|error| {
            Error::Tool {
                what: "the linker was not started by llheat's rustc".into(),
                why: error.to_string(),
            }
        })?;
    let (linker, scratch) = (own.value("-Clinker=").unwrap_or("cc"), cache::scratch()?);
    let args = Vec::from_iter(args.iter().flat_map(expanded));
    // A program without the C library's start-up code has no thread-local storage.
    if args.iter().any(|word| word == "-nostartfiles")
        && !args.iter().any(|word| word.as_bytes().ends_with(b"crt1.o"))
    {
        return process::status(Command::new(linker).args(args));
    }
    let link = Link { own: &own, settings, llvm: Llvm::of(&own.rustc)?, scratch: scratch.path() };
    let replace = |(at, word): (usize, &OsString)| link.replace(at, word.as_ref());
    let replaced: Vec<_> =
        args.par_iter().with_max_len(1).enumerate().map(replace).collect::<Result<_, Error>>()?;

    let mut found = Inputs::default();
    found.link.program = (!args.iter().any(|word| word == "-shared")).then(|| own.program.clone());
    let stems = args.iter().filter_map(|word| library_stem(word.as_ref())).chain(own.stem());
    let remarks =
        stems.map(|stem| with_ending(&stem, remarks::ENDING)).filter(|file| file.exists());
    found.link.remarks = remarks.map(|file| file.to_string_lossy().into()).collect();
    let triple = own.value("--target=").unwrap_or(&link.llvm.host);
    let version = process::output(Command::new(linker).arg("--version"))?.stdout;
    let run_folder = settings.task.links.as_deref().map(Path::new);
    let runtime = runtime::compiled_by(
        Command::new(linker),
        &String::from_utf8_lossy(&version),
        triple,
        run_folder,
    )?;

    let words = [runtime].into_iter().chain(crate::link::assemble(
        found,
        Command::new(linker),
        link.scratch,
    )?);
    let words = words
        .chain(args.iter().zip(replaced).map(|(word, replaced)| replaced.unwrap_or(word.into())));
    let escaped = |word: PathBuf| {
        let bytes = word.as_os_str().as_bytes().iter();
        Vec::from_iter(
            bytes
                .flat_map(|&byte| {
                    b" \\'\"\t\n".contains(&byte).then_some(b'\\').into_iter().chain([byte])
                })
                .chain([b'\n']),
        )
    };
    let list = link.scratch.join("arguments");
    fs::write(&list, Vec::from_iter(words.flat_map(escaped))).map_err(Error::io(&list))?;
    process::status(Command::new(linker).arg(OsString::from_iter(["@".as_ref(), list.as_os_str()])))
}

/// Rustc puts a long command line in a file: a word a line, with backslashes before spaces.
fn expanded(word: &OsString) -> Vec<OsString> {
    match word.as_bytes().strip_prefix(b"@").map(|path| fs::read_to_string(OsStr::from_bytes(path)))
    {
        Some(Ok(text)) => {
            text.lines().map(|line| line.replace("\\ ", " ").replace("\\\\", "\\").into()).collect()
        }
        _ => vec![word.clone()],
    }
}

fn library_stem(file: &Path) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?.strip_prefix("lib")?.strip_suffix(".rlib")?;
    Some(file.with_file_name(name))
}

impl Link<'_> {
    /// `None` for what is no code of ours, such as the standard library.
    fn replace(&self, place: usize, file: &Path) -> Result<Option<PathBuf>, Error> {
        let bitcode = file.with_extension("bc");
        if file.as_os_str().as_bytes().ends_with(b".rcgu.o") && bitcode.exists() {
            let (object, plain) =
                (self.scratch.join(format!("{place}.o")), fs::read(file).map_err(Error::io(file))?);
            Unit { own: self.own, settings: self.settings, llvm: &self.llvm, bitcode }
                .count(&plain, &object)?;
            return Ok(Some(object));
        }
        match library_stem(file).filter(|stem| with_ending(stem, RECORD_ENDING).exists()) {
            Some(stem) => self.counted_library(file, &stem).map(Some),
            None => Ok(None),
        }
    }

    /// It is made once, and stays beside the library until that is compiled again.
    fn counted_library(&self, library: &Path, stem: &Path) -> Result<PathBuf, Error> {
        let (record, counted) =
            (with_ending(stem, RECORD_ENDING), with_ending(stem, ".rcgu.counted.a"));
        // Other links wait for this one's work, instead of repeating it.
        let _lock = File::open(&record)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(Error::io(&record))?;
        if counted.exists() {
            return Ok(counted);
        }
        let (own, scratch): (Crate, _) = (read_json(&record)?, cache::scratch()?);
        let bytes = fs::read(library).map_err(Error::io(library))?;
        let members =
            ArchiveFile::parse(&*bytes).into_iter().flat_map(|archive| archive.members()).flatten();
        let members = members.filter_map(|member| {
            Some((Path::new(OsStr::from_bytes(member.name())), member.data(&*bytes).ok()?))
        });
        // Under LTO its members are bitcode, and become code in the last crate.
        let members = Vec::from_iter(members.filter(|(_, plain)| !crate::link::is_bitcode(plain)));
        let count = |&(name, plain): &(&Path, &[u8])| {
            let (bitcode, object) =
                (library.with_file_name(name).with_extension("bc"), scratch.path().join(name));
            let unit = bitcode.exists().then_some(Unit {
                own: &own,
                settings: self.settings,
                llvm: &self.llvm,
                bitcode,
            })?;
            Some(unit.count(plain, &object).map(|()| object))
        };
        // A pool of its own, since a thread of the outer one could take up a link that waits for a lock.
        let pool = rayon::ThreadPoolBuilder::new()
            .build()
            .map_err(|error| Error::io(library)(std::io::Error::other(error)))?;
        let counting =
            || pool.install(|| members.par_iter().filter_map(count).collect::<Result<Vec<_>, _>>());
        let objects = std::thread::scope(|scope| {
            scope.spawn(counting).join().expect("counting does not panic")
        })?;
        let draft = scratch.path().join("library.a");
        fs::write(&draft, &bytes).map_err(Error::io(&draft))?;
        stderr_of(Command::new("ar").arg("rs").arg(&draft).args(objects))?;
        cache::write(&counted, &fs::read(&draft).map_err(Error::io(&draft))?, 0o644)
            .map(|()| counted)
    }
}
