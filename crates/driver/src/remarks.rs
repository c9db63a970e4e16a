//! Gets the remarks of the plain code, from a compilation or an LTO link of its own.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use crate::compile::capture;
use crate::jobs::{Job, Listing};
use crate::{Error, directory, link};

/// `twins` is a folder that lasts as long as the build. It holds the plain bitcode for each object of LTO.
pub struct Remarks<'a> {
    pub job: &'a Job,
    pub listing: &'a Listing,
    pub scratch: &'a Path,
    pub twins: &'a Path,
}

impl Remarks<'_> {
    fn plain_output(&self) -> PathBuf {
        self.scratch.join("plain.out")
    }

    fn twin(&self, object: &[u8]) -> PathBuf {
        self.twins.join(format!("{:032x}", xxh3_128(object)))
    }

    /// Runs before the job itself, which then writes any other files anew. Returns the files of remarks.
    pub fn make(&self) -> Result<Vec<PathBuf>, Error> {
        let folder = self.scratch.join("remarks");
        _ = fs::remove_dir_all(&folder);
        _ = fs::remove_file(self.plain_output());
        fs::create_dir(&folder).map_err(Error::io(&folder))?;
        let plain = if self.job.is_link() {
            self.link(&folder.join("all"))?
        } else {
            self.compilation(&folder.join("all"))
        };
        let Some(mut plain) = plain else { return Ok(Vec::new()) };
        plain.arguments.extend(["-o".into(), self.plain_output().into()]);
        let made = capture(&plain, None)?;
        if !made.status.success() {
            // A compilation fails again at once, and says why. The real link may well succeed.
            if self.job.is_link() {
                crate::compiler::warn(&format!(
                    "the link has no remarks: {}",
                    crate::machine::first_line(&made.stderr)
                ));
            }
            return Ok(Vec::new());
        }
        let names = directory::files_in(&folder).map_err(Error::io(&folder))?;
        Ok(names.into_iter().map(|name| folder.join(name)).collect())
    }

    /// Runs after the job.
    pub fn keep_twin(&self) -> Result<(), Error> {
        let is_for_lto = self.job.is_clang_proper()
            && self.job.joined("-flto").is_some()
            && self.plain_output().exists();
        let Some(object) =
            self.job.output().filter(|_| is_for_lto).and_then(|file| fs::read(file).ok())
        else {
            return Ok(());
        };
        fs::create_dir_all(self.twins)
            .and_then(|()| fs::copy(self.plain_output(), self.twin(&object)))
            .map(drop)
            .map_err(Error::io(self.twins))
    }

    /// With -save-temps, one job makes IR and the next optimises it. The first then does both.
    fn compilation(&self, file: &Path) -> Option<Job> {
        let compilations = || self.listing.jobs.iter().filter(|other| other.makes_code());
        if compilations().any(|earlier| earlier.output() == Some(self.job.source())) {
            return None;
        }
        let is_first_half = compilations().any(|later| self.job.output() == Some(later.source()));
        let mut job = self.job.without(|argument| match argument {
            "-o" | "-opt-record-file" | "-opt-record-format" | "-opt-record-passes" => 2,
            "-disable-llvm-passes" => is_first_half.into(),
            _ => 0,
        });
        job.arguments.extend(["-opt-record-file".into(), file.into()]);
        Some(job)
    }

    fn link(&self, file: &Path) -> Result<Option<Job>, Error> {
        let plain = |object: Vec<u8>| Some(fs::read(self.twin(&object)).unwrap_or(object));
        let replaced = link::with_objects_replaced(self.job, &self.scratch.join("plain"), plain)?;
        Ok(replaced.map(|(job, _)| {
            let is_users = |argument: &str| {
                ["opt-remarks-", "thinlto-cache"].iter().any(|part| argument.contains(part))
            };
            let mut job = job
                .without(|argument| if argument == "-o" { 2 } else { is_users(argument).into() });
            job.arguments.push(OsString::from_iter([
                "-plugin-opt=opt-remarks-filename=".as_ref(),
                file.as_os_str(),
            ]));
            job
        }))
    }
}
