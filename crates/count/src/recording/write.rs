//! Writes a sum as a recording of its own.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use xxhash_rust::xxh3::xxh3_64;

use super::{Build, ENDINGS, Recording, counts_file, folder, parts};

impl Recording {
    /// Writes into the empty folder `draft`, whose files will be moved to `destination`.
    pub fn write(&self, draft: &Path, destination: &Path) -> io::Result<()> {
        for name in [folder::MAPS, folder::COUNTS] {
            fs::create_dir_all(draft.join(name))?;
        }
        for (&id, loaded) in &self.maps {
            fs::write(folder::map_path(draft, id), &loaded.bytes)?;
        }
        let (counts, mut names) = (draft.join(folder::COUNTS), HashSet::new());
        for (bytes, ending) in self.counts_files() {
            let mut id = xxh3_64(&bytes);
            while !names.insert(id) {
                id = id.wrapping_add(1);
            }
            fs::write(counts.join(format!("{id:016x}{ending}")), bytes)?;
        }
        for name in self.losses.iter().filter_map(|mark| mark.file_name()) {
            fs::write(counts.join(name), [])?;
        }
        if self.parts.is_empty() {
            return Ok(());
        }
        fs::write(
            counts.join(folder::SUM),
            parts::encode(&self.parts, &destination.canonicalize()?)?,
        )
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
