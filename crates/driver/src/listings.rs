//! Keeps what `clang -###` said of one file for the others that a build compiles alike.
//!
//! Asking takes as long as compiling a small file, since it starts clang.

use std::ffi::{OsStr, OsString};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::jobs::Listing;
use crate::{Language, cache};

/// The driver's flags that name a file's own outputs, each with its `-cc1` flag.
const NAMING_FLAGS: [(&str, &str); 3] = [("-o", "-o"), ("-MF", "-dependency-file"), ("-MT", "-MT")];
const MAIN_FILE: &str = "-main-file-name";

/// A command line that compiles one source.
pub struct Kept<'a> {
    /// The same for all that differ only in `names` and `source`.
    file: PathBuf,
    /// Each with the `-cc1` flag that it follows.
    names: Vec<(&'static str, &'a OsStr)>,
    source: &'a Path,
}

impl<'a> Kept<'a> {
    /// `folder` lasts as long as the build.
    pub fn new(folder: &Path, driver: &Command, arguments: &'a [OsString]) -> Option<Self> {
        let (mut names, mut sources, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let path = Path::new(word);
            match (NAMING_FLAGS.iter().find(|(flag, _)| word == flag), word.as_encoded_bytes()) {
                (Some(&(_, flag)), _) => names.push((flag, words.next()?.as_os_str())),
                (_, [first, ..]) if *first != b'-' && Language::of(path).is_some() => {
                    sources.push(path)
                }
                _ => {}
            }
            // The place of each word matters, as does a source's kind.
            others.push(if sources.last() == Some(&path) { path.extension()? } else { word });
        }
        let &[source] = &sources[..] else { return None };
        names.push((MAIN_FILE, source.file_name()?));
        let mut key = xxhash_rust::xxh3::Xxh3::new();
        let environment = Vec::from_iter(env::vars_os());
        (format!("{driver:?}"), others, env::current_dir().ok()?, environment).hash(&mut key);
        let file = folder.join(format!("listing-{:032x}", key.digest128()));
        // A response file may change, and a forced header may get or lose its precompiled form.
        let mut words = arguments.iter().map(|word| word.to_string_lossy());
        let reads_files =
            words.any(|word| ["@", "-include", "--include"].iter().any(|it| word.starts_with(it)));
        // The driver has its own words for a source that is missing.
        (source.is_file() && !reads_files).then_some(Self { file, names, source })
    }

    pub fn get(&self) -> Option<Listing> {
        let mut listing: Listing = serde_json::from_slice(&fs::read(&self.file).ok()?).ok()?;
        let arguments = &mut listing.jobs.first_mut()?.arguments;
        for (at, name) in self.places(arguments)? {
            arguments[at] = name.into();
        }
        Some(listing)
    }

    /// Keeps `listing` unless the driver may have made more of the names than we know of.
    pub fn put(&self, listing: &Listing) -> Option<()> {
        let [job] = &listing.jobs[..] else { return None };
        let mut rest = job.arguments.clone();
        for (at, name) in self.places(&job.arguments)? {
            (std::mem::take(&mut rest[at]) == name).then_some(())?;
        }
        for (_, name) in &self.names {
            // The driver escapes other characters, which would hide the name.
            let stem = Path::new(name).file_name()?.to_str()?.split('.').next()?;
            let is_plain =
                stem.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
            let is_derived = |word: &OsString| word.to_string_lossy().contains(stem);
            (is_plain && !rest.iter().any(is_derived)).then_some(())?;
        }
        let is_silent =
            listing.diagnostics(&["warning: ", "error: ", "note: ", "remark: "]).next().is_none();
        // For CUDA and HIP it hashes the source's path.
        let is_plain = job.values("-x").any(|language| language == "c" || language == "c++");
        (is_silent && is_plain && job.makes_code()).then_some(())?;
        cache::write(&self.file, &serde_json::to_vec(listing).ok()?, 0o600).ok()
    }

    /// Where each name stands among a job's arguments. `None` if a flag is missing or repeated.
    fn places(&self, arguments: &[OsString]) -> Option<Vec<(usize, &'a OsStr)>> {
        let place = |&(flag, name): &(&str, &'a OsStr)| {
            let mut places = (1..arguments.len()).filter(|at| arguments[at - 1] == flag);
            places.next().filter(|_| places.next().is_none()).map(|at| (at, name))
        };
        let source = arguments.len().checked_sub(1).map(|at| (at, self.source.as_os_str()));
        self.names.iter().map(place).chain([source]).collect()
    }
}
