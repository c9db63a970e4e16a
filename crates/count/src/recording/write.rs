//! Writes a sum as a recording of its own.

use std::fs;
use std::io::Write;
use std::path::Path;

use tempfile::TempPath;
use xxhash_rust::xxh3::xxh3_64;

use super::{ENDINGS, Error, Recording, counts_file, folder};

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
        let mut drafts = Vec::new();
        for build in &self.builds {
            let mut runs = build.runs;
            for image in &build.images {
                for ending in ENDINGS.into_iter().filter(|&it| !image.sums[it as usize].is_empty())
                {
                    let bytes =
                        counts_file::encode(build, image, ending, std::mem::take(&mut runs));
                    drafts.push((draft(out, &bytes)?, format!("{:016x}.counts", xxh3_64(&bytes))));
                }
            }
        }
        for bytes in self.imported.iter().map(|program| program.encode()) {
            drafts.push((
                draft(out, &bytes)?,
                format!("{:016x}{}", xxh3_64(&bytes), folder::IMPORTED),
            ));
        }
        folder::counts_files(out)?.iter().try_for_each(|old| folder::remove(old))?;
        for (draft, name) in drafts {
            publish(draft, &out.join(folder::COUNTS).join(name))?;
        }
        Ok(())
    }
}

fn draft(folder: &Path, bytes: &[u8]) -> Result<TempPath, Error> {
    let write = || {
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.suffix(".draft").make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(bytes)?;
        Ok(file.into_temp_path())
    };
    write().map_err(Error::io(folder))
}

fn publish(draft: TempPath, path: &Path) -> Result<(), Error> {
    draft.persist(path).map_err(|failed| Error::io(path)(failed.error))
}
