//! Writes a sum as a recording of its own.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::Path;

use tempfile::TempPath;
use xxhash_rust::xxh3::xxh3_64;

use super::{Build, ENDINGS, Error, Recording, counts_file, folder};

impl Recording {
    /// Replaces the recording in `out`, which may be one of those that were summed. Its counts go
    /// only when all of the new ones are on the disk.
    pub fn write(&self, out: &Path) -> Result<(), Error> {
        for name in [folder::MAPS, folder::COUNTS] {
            fs::create_dir_all(out.join(name)).map_err(Error::io(out))?;
        }
        for (&id, loaded) in &self.maps {
            publish(draft(out, &loaded.bytes)?, &folder::map_path(out, id))?;
        }
        let mut names = HashSet::new();
        let mut drafts = Vec::new();
        for (bytes, ending) in self.counts_files() {
            // Two copies of one import count twice, here as in a table.
            let id = xxh3_64(&bytes);
            let mut name = format!("{id:016x}{ending}");
            if !names.insert(name.clone()) {
                name = format!("{id:016x}.{}{ending}", drafts.len());
            }
            drafts.push((draft(out, &bytes)?, name));
        }
        for name in self.losses.iter().filter_map(|mark| mark.file_name()) {
            drafts.push((draft(out, &[])?, name.to_string_lossy().into()));
        }
        folder::counts_files(out)?.iter().try_for_each(|old| folder::remove(old))?;
        for (draft, name) in drafts {
            publish(draft, &out.join(folder::COUNTS).join(name))?;
        }
        Ok(())
    }

    /// The content of each, and the ending of its name.
    fn counts_files(&self) -> impl Iterator<Item = (Vec<u8>, &'static str)> {
        let counted = self.builds.iter().flat_map(encode).map(|bytes| (bytes, ".counts"));
        counted.chain(self.imported.iter().map(|program| (program.encode(), folder::IMPORTED)))
    }
}

/// A file for each image and way of ending. The first holds the number of runs.
fn encode(build: &Build) -> impl Iterator<Item = Vec<u8>> {
    let mut runs = build.runs;
    (build.images.iter().flat_map(|image| ENDINGS.map(|ending| (image, ending))))
        .filter(|&(image, ending)| !image.sums[ending as usize].is_empty())
        .map(move |(image, ending)| {
            counts_file::encode(build, image, ending, std::mem::take(&mut runs))
        })
}

fn draft(folder: &Path, bytes: &[u8]) -> Result<TempPath, Error> {
    let write = || {
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.suffix(".draft").make_in(folder, |path| fs::File::create_new(path))?;
        file.as_file_mut().write_all(bytes)?;
        Ok(file.into_temp_path())
    };
    write().map_err(Error::io(folder))
}

fn publish(draft: TempPath, path: &Path) -> Result<(), Error> {
    draft.persist(path).map_err(|failed| Error::io(path)(failed.error))
}
